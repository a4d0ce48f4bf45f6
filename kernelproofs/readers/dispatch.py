"""The one door for formulas: whatever form the caller holds one in, it leaves here as a `Source`."""

from __future__ import annotations

import sys

from kernelproofs.errors import InputError
from kernelproofs.readers import sklearn_kernels
from kernelproofs.readers.source import Source


def _from_text(given: object, is_claim: bool) -> Source | None:
    return Source(given) if isinstance(given, str) else None


def _from_sympy(given: object, is_claim: bool) -> Source | None:
    # Whoever holds a SymPy expression has loaded SymPy, and nobody else should wait for it.
    if "sympy" not in sys.modules or not isinstance(given, sys.modules["sympy"].Basic):
        return None
    from kernelproofs.readers import sympy_text

    return sympy_text.source_of(given, is_claim)


_READERS = (_from_text, _from_sympy, sklearn_kernels.source_of)


def try_read(given: object, *, is_claim: bool = False) -> Source | None:
    """None if no reader knows this kind of object."""
    return next((source for reader in _READERS if (source := reader(given, is_claim))), None)


def read(given: object, *, is_claim: bool = False) -> Source:
    """For a caller that needs the formula to say all that the object does."""
    if (source := try_read(given, is_claim=is_claim)) is None:
        kinds = (
            "a string or a SymPy expression" if is_claim else "a string, a SymPy expression or a scikit-learn kernel"
        )
        raise InputError(f"a formula must be {kinds}, not {type(given).__name__}")
    if source.has_noise:
        raise InputError("white noise belongs to a row, not to a point, so only check_psd takes it; leave it out here")
    return source
