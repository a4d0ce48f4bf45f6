"""The one door for formulas: whatever form the caller holds one in, it leaves here as a `Source`."""

from __future__ import annotations

import sys
from typing import cast

from kernelproofs.errors import InputError
from kernelproofs.readers.source import Source
from kernelproofs_solvers import tasks

# A library's module, the base class of its objects, and our module whose `source_of` reads them.
_READERS = (
    ("sympy", "Basic", "kernelproofs.readers.sympy_text"),
    ("sklearn.gaussian_process.kernels", "Kernel", "kernelproofs.readers.sklearn_kernels"),
)


def try_read(given: object, *, is_claim: bool = False) -> Source | None:
    """None if no reader knows this kind of object."""
    for library, base, reader in _READERS:
        # Whoever holds such an object has loaded its library, and nobody else should wait for that.
        if isinstance(given, getattr(sys.modules.get(library), base, ())):
            return cast("Source | None", tasks.load(reader).source_of(given, is_claim))
    return Source(given) if isinstance(given, str) else None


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
