"""Which loops of a formula may pass over the coordinates where both points are 0."""

from __future__ import annotations

from enum import Enum, auto
from functools import lru_cache

import sympy as sp

from kernelproofs.codegen.plan import Plan, Reduction, needed
from kernelproofs.codegen.singularities import RELATIONS, Removed
from kernelproofs.formula.to_sympy import Expression, X, Z, is_index


class Zeros(Enum):
    """What a loop's terms do at those coordinates."""

    AGREE = auto()  # they are all the same, so one stands for the rest
    VANISH = auto()  # each is 0 in a sum or 1 in a product
    DIFFER = auto()


@lru_cache(maxsize=4096)
def inputs(plan: Plan, e: Expression) -> frozenset[Expression]:
    return frozenset(plan.inputs(e))


@lru_cache(maxsize=256)
def zeros(plan: Plan, loop: Reduction) -> Zeros:
    c = loop.variable
    inner = [r for r in needed(loop.term, plan.reductions) if c in inputs(plan, r.symbol)]
    if not is_index(c) or any(c in inputs(plan, end) for r in inner for end in (r.first, r.last)):
        return Zeros.DIFFER
    parts = sp.Tuple(loop.term, *(r.term for r in inner))
    if not parts.xreplace({X[c]: sp.Dummy(real=True), Z[c]: sp.Dummy(real=True)}).has(c):
        return Zeros.AGREE
    reads_others = any(e.base in (X, Z) and e.has(c) and e.indices != (c,) for e in parts.atoms(sp.Indexed))
    return Zeros.VANISH if not reads_others and _at_zero(loop.term, c) == int(loop.is_product) else Zeros.DIFFER


def _at_zero(e: Expression, c: Expression) -> Expression:
    """SymPy's value of a term where both coordinates are 0, or NaN."""
    if e.is_Atom or isinstance(e, sp.Indexed):
        return sp.S.Zero if e in (X[c], Z[c]) else e
    if isinstance(e, Removed):
        groups = zip(e.args[2:], RELATIONS, strict=True)
        is_there = all(relation == "==" and _at_zero(part, c) == 0 for group, relation in groups for part in group)
        return _at_zero(e.args[1], c) if is_there else sp.nan
    args = [_at_zero(arg, c) for arg in e.args]
    return sp.nan if any(arg.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I) for arg in args) else e.func(*args)
