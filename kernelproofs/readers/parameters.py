"""The `params` argument, which gives values to a kernel's parameters."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted


def values_by_name(params: object, names: Collection[str]) -> dict[str, object]:
    """The values as given, once each is known to belong to one of these parameters."""
    if params is not None and not isinstance(params, Mapping):
        raise InputError(f"params must map each parameter's name to its value, not {quoted(params)}")
    given = by_formula_names(params or {})
    if stray := [name for name in given if name not in names]:
        known = f"its parameters are {', '.join(names)}" if names else "it has none"
        raise InputError(f"params names {quoted(stray[0])}, which is not a parameter of the kernel; {known}")
    return given


def by_formula_names(params: Mapping[Any, Any]) -> dict[Any, Any]:
    """With the letter γ under the name that it has in a formula."""
    return {"gamma" if name == "γ" else name: value for name, value in params.items()}
