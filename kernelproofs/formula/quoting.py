"""A caller's value in an error message."""

from __future__ import annotations

import reprlib


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother = 2, 80, 80

    def repr_int(self, x: int, level: int) -> str:
        # Python declines to write out a long number.
        return super().repr_int(x, level) if x.bit_length() < 1000 else f"a number of {x.bit_length():,} bits"


def quoted(value: object) -> str:
    """Like `repr`, but short, however large or deeply nested the value is."""
    return _Brief().repr(value)
