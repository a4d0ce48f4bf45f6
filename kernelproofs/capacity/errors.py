"""The two ways in which a sound question gets bounds in place of a number."""

from __future__ import annotations

import math

from kernelproofs.errors import InputError


class BoundedError(InputError):
    """The answer is proved to lie from `lower` to `upper`."""

    def __init__(self, reason: str, lower: int, upper: float) -> None:
        super().__init__(reason, lower, upper)
        self.reason, self.lower, self.upper = reason, lower, upper

    @property
    def bounds(self) -> str:
        return f"the answer is at least {amount(self.lower)} and at most {amount(self.upper)}"

    def __str__(self) -> str:
        return f"{self.reason}; {self.bounds}"


class UndecidedError(BoundedError):
    """No method here decides the question."""


class TooMuchWorkError(BoundedError):
    """The count would take more steps than allowed."""

    def __str__(self) -> str:
        return self.worded("max_work=None")

    def worded(self, option: str) -> str:
        return f"{self.reason}, a limit that {option} lifts. The rank and Cover's count give bounds; {self.bounds}"


def amount(value: float) -> str:
    """A count in full, or beyond 30 digits as a rounded power of ten."""
    if value == math.inf:
        return "infinity"
    return f"{int(value):,}" if value < 10**30 else f"about 10^{math.log10(value):.1f}"
