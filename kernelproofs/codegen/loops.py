"""How a plan's loops use its parameters."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy as sp

from kernelproofs.codegen.plan import Plan
from kernelproofs.errors import InputError
from kernelproofs.formula.to_sympy import N, is_index, parameter

MAX_TERMS = 100_000


def indexing(steps: Plan, families: frozenset[str]) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
    """The families that run over the coordinates, the others, and whether every loop and index is of that kind."""
    members = [member for member in sp.Tuple(*steps.expressions).atoms(sp.Indexed) if member.base.name in families]
    per_feature = {member.base.name for member in members if is_index(member.indices[0])}
    lists = {member.base.name for member in members} - per_feature
    is_plain = all(is_index(e) for e in [*(m.indices[0] for m in members), *(r.variable for r in steps.reductions)])
    return tuple(sorted(per_feature)), tuple(sorted(lists)), is_plain


def check_loops(steps: Plan, arrays: Mapping[str, Any], features: int) -> None:
    """Try the limits and indices of each loop at both ends of the loops around it."""
    scalars = {parameter(name): sp.Rational(float(value)) for name, value in arrays.items() if not value.ndim}
    pending = [(steps.profile, {N: sp.S(features), **scalars})]
    while pending:
        e, at = pending.pop()
        for member in e.atoms(sp.Indexed):
            name, position = member.base.name, member.indices[0].xreplace(at)
            if name in arrays and position not in range(1, len(arrays[name]) + 1):
                raise InputError(f"the kernel uses {name}[{position}], but has {len(arrays[name])} values of {name}")
        for loop in steps.used_by(e):
            first, last = loop.first.xreplace(at), loop.last.xreplace(at)
            if not (first.is_Integer and last.is_Integer and last - first < max(MAX_TERMS, features)):
                limits, need = f"{sp.N(first, 6)} to {sp.N(last, 6)}", f"whole numbers under {MAX_TERMS:,} apart"
                raise InputError(f"a sum or product runs from {limits}; its limits must be {need}")
            pending += [(loop.term, {**at, loop.variable: end}) for end in {first, last} if first <= last]
