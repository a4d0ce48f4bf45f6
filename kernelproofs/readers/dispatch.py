"""A formula as the caller holds it, text or a SymPy expression, turned into text."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from kernelproofs.errors import InputError
from kernelproofs.formula.parser import words


def as_text(formula: object, *, is_claim: bool = False) -> tuple[str, list[str]]:
    """The text of a kernel or a claim, and the assumptions that a SymPy expression's symbols carry."""
    if isinstance(formula, str):
        return formula, []
    # Whoever holds a SymPy expression has loaded SymPy; nobody else should wait for it.
    if "sympy" in sys.modules and isinstance(formula, sys.modules["sympy"].Basic):
        from kernelproofs.readers.sympy_symbols import assumptions_of, refuse_matrix_parameters
        from kernelproofs.readers.sympy_text import text_of

        text = text_of(formula)
        if not is_claim:
            refuse_matrix_parameters(formula)
        return text, assumptions_of(formula)
    raise InputError(f"a formula must be a string or a SymPy expression, not {type(formula).__name__}")


def symbols_in(formula: object, text: str) -> frozenset[str]:
    """The names in `text` that were a SymPy expression's symbols, and so are exactly what they seem."""
    return frozenset() if isinstance(formula, str) else frozenset(w.value for w in words(text) if w.kind == "NAME")


def dimension_in(formula: object) -> int | None:
    """The length that a SymPy expression gives its vectors. `as_text` must have accepted the formula."""
    if isinstance(formula, str):
        return None
    from kernelproofs.readers.sympy_symbols import size_of

    return size_of(formula)


def doubt_about(formula: object, counterexample: Mapping[str, Any]) -> str | None:
    """Why values that refute the text may not refute the SymPy expression that it came from."""
    if isinstance(formula, str):
        return None
    from kernelproofs.readers.sympy_symbols import broken_declaration

    if name := broken_declaration(formula, counterexample):
        return (
            f"A counterexample was found, but {name} there may not be what its SymPy symbol declares. "
            "Stating the declaration in assume, or as a domain, may help."
        )
    return None
