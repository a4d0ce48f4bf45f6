"""Splits a kernel's SymPy expression into the dot product and distance that a tile is given, loops, and a profile."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy as sp

from kernelproofs.codegen import edges
from kernelproofs.codegen.singularities import Remover
from kernelproofs.errors import InputError
from kernelproofs.formula.to_sympy import Expression, N, X, Z, is_index, parameter, to_sympy
from kernelproofs.formula.tree import Node

DOT = sp.Symbol("#dot", real=True)
DISTANCE = sp.Symbol("#distance2", nonnegative=True)

MAX_PARTS = 5_000
MAX_TERMS = 100_000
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

    @property
    def parts(self) -> Expression:
        return sp.Tuple(self.term, self.first, self.last)


@dataclass(frozen=True, eq=False)
class Plan:
    """The kernel is `profile`, in terms of `DOT`, `DISTANCE`, the reductions and single coordinates."""

    profile: Expression
    reductions: tuple[Reduction, ...]
    is_stationary: bool

    @property
    def parts(self) -> Expression:
        return sp.Tuple(self.profile, *(reduction.parts for reduction in self.reductions))

    def uses(self, *symbols: Expression) -> bool:
        return bool(self.parts.has(*symbols))

    def used_by(self, e: Expression) -> list[Reduction]:
        return [reduction for reduction in self.reductions if e.has(reduction.symbol)]

    def inputs(self, e: Expression) -> set[Expression]:
        """Which of the points `X` and `Z`, and of the loops' variables, a value depends on."""
        return _inputs(e, self.reductions)

    def indexing(self, families: frozenset[str]) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
        """The families that run over the coordinates, the others, and whether every loop and index is of that kind."""
        members = [member for member in self.parts.atoms(sp.Indexed) if member.base.name in families]
        per_feature = {member.base.name for member in members if is_index(member.indices[0])}
        lists = {member.base.name for member in members} - per_feature
        is_plain = all(map(is_index, [*(m.indices[0] for m in members), *(r.variable for r in self.reductions)]))
        return tuple(sorted(per_feature)), tuple(sorted(lists)), is_plain

    def check_loops(self, arrays: Mapping[str, Any], features: int) -> None:
        """Try the limits and indices of each loop at both ends of the loops around it."""
        scalars = {parameter(name): sp.Rational(float(value)) for name, value in arrays.items() if not value.ndim}
        pending = [(self.profile, {N: sp.S(features), **scalars})]
        while pending:
            e, at = pending.pop()
            for member in e.atoms(sp.Indexed):
                name, position = member.base.name, member.indices[0].xreplace(at)
                if name in arrays and position not in range(1, (count := len(arrays[name])) + 1):
                    raise InputError(f"the kernel uses {name}[{position}], but has {count} values of {name}")
            for loop in self.used_by(e):
                first, last = loop.first.xreplace(at), loop.last.xreplace(at)
                if not (first.is_Integer and last.is_Integer and last - first < max(MAX_TERMS, features)):
                    limits, need = f"{sp.N(first, 6)} to {sp.N(last, 6)}", f"whole numbers under {MAX_TERMS:,} apart"
                    raise InputError(f"a sum or product runs from {limits}; its limits must be {need}")
                pending += [(loop.term, {**at, loop.variable: end}) for end in {first, last} if first <= last]


def _inputs(e: Expression, reductions: Collection[Reduction]) -> set[Expression]:
    found = {X, Z} if e.has(DOT, DISTANCE) else {point for point in (X, Z) if e.has(point)}
    # `to_sympy` gives the variables of loops these names.
    found |= {symbol for symbol in e.atoms(sp.Symbol) if symbol.name.startswith(("i#", "k#"))}
    return found.union(*(_inputs(r.parts, reductions) - {r.variable} for r in reductions if e.has(r.symbol)))


@lru_cache(maxsize=256)
def plan(tree: Node) -> Plan:
    if tree.size > MAX_PARTS:
        raise InputError(f"a formula of more than {MAX_PARTS:,} parts is not compiled; write it with sum or prod")
    planner = _Planner()
    try:
        expression = to_sympy(tree, edges.FUNCTIONS, _UNROLLED)
    except (TypeError, ValueError, ZeroDivisionError) as error:
        raise error if isinstance(error, InputError) else InputError(f"the formula is not real: {error}") from None
    if expression.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
        raise InputError("the formula holds a constant that is not a finite real number")
    profile = planner.remover.removed(planner.lowered(edges.with_slack(expression)))
    return Plan(profile, needed(profile, tuple(planner.reductions.values())), _is_stationary(expression))


def needed(value: Expression, reductions: tuple[Reduction, ...]) -> tuple[Reduction, ...]:
    """Those that a value uses, directly or not, in order."""
    kept: list[Reduction] = []
    for reduction in reversed(reductions):
        if value.has(reduction.symbol) or any(user.parts.has(reduction.symbol) for user in kept):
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
        one, two = sp.S.One, sp.S(2)
        self.remover = Remover([{DOT: one}, {DOT: one}, {DOT: two, DISTANCE: two}, {DISTANCE: two}])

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
            loops = self.reductions.values()
            moving = [variable, *(r.symbol for r in loops if variable in _inputs(r.symbol, loops))]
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
            self.reductions[key] = Reduction(symbol, self.remover.removed(term), is_product, variable, *limits)
            self.remover.note(symbol, term, is_product)
        return factor * self.reductions[key].symbol


def _common_factor(term: Expression, moving: list[Expression]) -> tuple[Expression, Expression]:
    """Split off what is the same in every term, looking inside sums such as x[i]/l - z[i]/l."""
    factor, rest = sp.S.One, sp.S.One
    for part in sp.Mul.make_args(term):
        factored = part if part.atoms(sp.Function) else sp.factor_terms(part)
        fixed, moved = factored.as_independent(*moving, as_Add=False)
        factor, rest = factor * fixed, rest * moved
    return factor, rest
