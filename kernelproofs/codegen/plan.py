"""Splits a kernel's SymPy expression into the dot product and distance that a tile is given, loops, and a profile."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import sympy as sp

from kernelproofs.codegen import edges
from kernelproofs.codegen.singularities import Orders, removed, vanishing_orders
from kernelproofs.errors import InputError
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.setting import declare
from kernelproofs.formula.to_sympy import Expression, N, X, Z, is_index, to_sympy
from kernelproofs.formula.tree import Node

DOT = sp.Symbol("#dot", real=True)
DISTANCE = sp.Symbol("#distance2", nonnegative=True)

MAX_PARTS = 5_000
_UNROLLED = 6  # a longer sum compiles faster as a loop


@dataclass(frozen=True)
class Reduction:
    """A sum or product of `term` as `variable` runs from `first` to `last`. It may use the reductions before it."""

    symbol: Expression
    term: Expression
    is_product: bool
    variable: Expression
    first: Expression
    last: Expression


@dataclass(frozen=True, eq=False)
class Plan:
    """The kernel is `profile`, in terms of `DOT`, `DISTANCE`, the reductions and single coordinates."""

    profile: Expression
    reductions: tuple[Reduction, ...]
    is_stationary: bool

    @property
    def expressions(self) -> list[Expression]:
        return [self.profile, *(e for r in self.reductions for e in (r.term, r.first, r.last))]

    def uses(self, symbol: Expression) -> bool:
        return any(e.has(symbol) for e in self.expressions)

    def used_by(self, e: Expression) -> list[Reduction]:
        return [reduction for reduction in self.reductions if e.has(reduction.symbol)]

    def inputs(self, e: Expression) -> set[Expression]:
        """Which of the points `X` and `Z`, and of the loops' variables, a value depends on."""
        found = {X, Z} if e.has(DOT, DISTANCE) else {point for point in (X, Z) if e.has(point)}
        for r in self.reductions:
            if e.has(r.symbol):
                found |= (self.inputs(r.term) - {r.variable}) | self.inputs(r.first) | self.inputs(r.last)
            if e.has(r.variable):
                found.add(r.variable)
        return found


def plan(kernel: Kernel) -> Plan:
    return _plan(kernel.tree)


@lru_cache(maxsize=256)
def _plan(tree: Node) -> Plan:
    if tree.size > MAX_PARTS:
        raise InputError(f"a formula of more than {MAX_PARTS:,} parts is not compiled; write it with sum or prod")
    planner = _Planner()
    try:
        expression = to_sympy(Kernel(tree, declare("n", ()), "real"), edges.FUNCTIONS, _UNROLLED)
    except (TypeError, ValueError, ZeroDivisionError) as error:
        raise error if isinstance(error, InputError) else InputError(f"the formula is not real: {error}") from None
    if expression.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
        raise InputError("the formula holds a constant that is not a finite real number")
    profile = planner.guarded(planner.lowered(edges.with_slack(expression)))
    return Plan(profile, needed(profile, tuple(planner.reductions.values())), _is_stationary(expression))


def needed(value: Expression, reductions: tuple[Reduction, ...]) -> tuple[Reduction, ...]:
    """Those that a value uses, directly or not, in order."""
    kept: list[Reduction] = []
    for reduction in reversed(reductions):
        if any(e.has(reduction.symbol) for e in [value, *(e for r in kept for e in (r.term, r.first, r.last))]):
            kept.insert(0, reduction)
    return tuple(kept)


def _is_stationary(expression: Expression) -> bool:
    """Whether the points appear only as x - z, so that the solver may move the origin."""
    shifted = expression.xreplace({x: x + Z[x.indices] for x in expression.atoms(sp.Indexed) if x.base == X})
    return not shifted.replace(lambda e: e.is_Add, lambda e: sp.Add(*map(_distributed, e.args))).has(Z)


def _distributed(term: Expression) -> Expression:
    """(x + z)/l as x/l + z/l. A product of several sums is left alone, as it could grow without bound."""
    sums = [factor for factor in sp.Mul.make_args(term) if factor.is_Add and factor.has(Z)]
    return sp.Add(*(term / sums[0] * part for part in sums[0].args)) if len(sums) == 1 else term


class _Planner:
    def __init__(self) -> None:
        self.reductions: dict[tuple[object, ...], Reduction] = {}
        self.varying = {DOT, DISTANCE}
        one, two = sp.S.One, sp.S(2)
        self.orders: Orders = [{DOT: one}, {DOT: one}, {DOT: two, DISTANCE: two}, {DISTANCE: two}]

    def guarded(self, e: Expression) -> Expression:
        return removed(e, self.varying, self.orders)

    def lowered(self, e: Expression) -> Expression:
        if isinstance(e, sp.Sum | sp.Product):
            term = self.lowered(e.function)
            for variable, first, last in e.limits:
                term = self.reduced(term, isinstance(e, sp.Product), variable, self.lowered(first), self.lowered(last))
            return term
        return e if isinstance(e, sp.Indexed) else edges.rebuilt(e, [self.lowered(arg) for arg in e.args])

    def reduced(self, term: Expression, is_product: bool, variable: Expression, *limits: Expression) -> Expression:
        """A symbol, or a multiple of one, for the sum or product of `term` over `variable`."""
        factor = sp.S.One
        if is_index(variable):
            moving = [variable, *(r.symbol for r in self.reductions.values() if variable in self.free(r))]
            if not term.has(*moving):
                return term**N if is_product else N * term
            if not is_product:
                factor, term = _common_factor(term, moving)
                if term == X[variable] * Z[variable]:
                    return factor * DOT
                if term in ((X[variable] - Z[variable]) ** 2, (Z[variable] - X[variable]) ** 2):
                    return factor * DISTANCE
        key = term, is_product, variable, *limits
        if key not in self.reductions:
            name = f"#{'product' if is_product else 'sum'}{len(self.reductions) + 1}"
            symbol = sp.Symbol(name, real=True, nonnegative=edges.is_nonnegative(term) or None)
            self.reductions[key] = Reduction(symbol, self.guarded(term), is_product, variable, *limits)
            self.note(symbol, term, is_product)
        return factor * self.reductions[key].symbol

    def free(self, reduction: Reduction) -> set[Expression]:
        """The symbols that a reduction depends on, through the reductions that it uses too."""
        symbols = sp.Tuple(reduction.term, reduction.first, reduction.last).free_symbols
        inner = (self.free(other) for other in self.reductions.values() if other.symbol in symbols)
        return set(symbols).union(*inner) - {reduction.variable}

    def note(self, symbol: Expression, term: Expression, is_product: bool) -> None:
        if term.has(X, Z, *self.varying):
            self.varying.add(symbol)
            for event, order in zip(self.orders, vanishing_orders(term, self.orders), strict=True):
                if order is not None and not is_product:
                    event[symbol] = order


def _common_factor(term: Expression, moving: list[Expression]) -> tuple[Expression, Expression]:
    """Split off what is the same in every term, looking inside sums such as x[i]/l - z[i]/l."""
    factor, rest = sp.S.One, sp.S.One
    for part in sp.Mul.make_args(term):
        fixed, moved = (part if part.atoms(sp.Function) else sp.factor_terms(part)).as_independent(
            *moving, as_Add=False
        )
        factor, rest = factor * fixed, rest * moved
    return factor, rest
