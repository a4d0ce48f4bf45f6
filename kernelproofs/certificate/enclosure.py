"""Encloses one value of a formula at a time, in exact rationals and Arb's balls.

It gives a program its constants, and takes the rare pairs of points whose value float64 cannot bound.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, fmpq
from scipy import sparse

from kernelproofs import budget
from kernelproofs.certificate.intervals import EPS, TINY, Intervals, enclose, outward, point
from kernelproofs.certificate.loops import Zeros, inputs, zeros
from kernelproofs.codegen.edges import ROUNDING, Edge, Lenient, Unit
from kernelproofs.codegen.plan import DISTANCE, DOT, Plan, Reduction
from kernelproofs.codegen.singularities import RELATIONS, Removed
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real
from kernelproofs.formula.to_sympy import Expression, N, X, Z, row_of

# At the last, cancellation between any two float64 numbers leaves digits over.
_BITS = 128, 512, 4096
_NARROW = 2.0**-48
_ZERO, _ONE = fmpq(0), fmpq(1)
# Each comparison of balls is true only if it is certain.
_CERTAINLY: dict[str, Callable[[Real], bool]] = {
    "==": lambda t: t == 0,
    "!=": lambda t: abs(t) > 0,
    ">": lambda t: t > 0,
    ">=": lambda t: t >= 0,
}
# Our names for SymPy's classes that have no row.
_OPERATIONS = {"Add": "+", "Mul": "*", "Pow": "^", "Min": "min", "Max": "max", "Absolute": "abs"}
# Marks have checked the user's roots, and SymPy's own are defined.
_FUNCTIONS: dict[str, Callable[..., Real]] = {**balls.FUNCTIONS_IF_DEFINED, "cot": lambda t: arb(t).cot()}

Coordinates = Mapping[int, Real]  # those that are not 0, by position


@dataclass(frozen=True)
class Formula:
    """A kernel's plan with checked values of its parameters. An enclosure is NaN where there is none."""

    plan: Plan
    parameters: Mapping[str, Any]
    features: int

    def enclose(self, e: Expression, x: Coordinates, z: Coordinates) -> Intervals:
        found = point(np.nan)
        for bits in _BITS:
            with balls.precision(bits), suppress(ArithmeticError):
                found = _interval(_Pair(self, {X: x, Z: z}).value(e))
            if found.hi - found.lo <= _NARROW * found.size + 4 * TINY:
                break
        return found

    def block(self, x: Any, z: Any) -> Intervals:
        """k(x[i], z[j]) for the rows of two arrays, up to the first value that has no bound."""
        lo, hi = np.full((2, x.shape[0], z.shape[0]), np.nan)
        rows, columns = list(_coordinates(x)), list(_coordinates(z))
        for i, j in np.ndindex(lo.shape):
            value = self.enclose(self.plan.profile, rows[i], columns[j])
            lo[i, j], hi[i, j] = value.lo, value.hi
            if not np.isfinite(value.hi - value.lo):
                break
        return Intervals(lo, hi)


def _exact(value: Any) -> Real:
    return balls.exact(Fraction(float(value)))


def _coordinates(points: Any) -> Iterator[Coordinates]:
    rows = sparse.csr_array(points)
    for start, stop in zip(rows.indptr[:-1], rows.indptr[1:], strict=True):
        yield {int(rows.indices[e]) + 1: _exact(rows.data[e]) for e in range(start, stop)}


def _interval(value: Real) -> Intervals:
    if balls.is_exact(value):
        return enclose(balls.fraction(value))
    return outward(np.float64(float(value.lower())), np.float64(float(value.upper())), 2 * EPS, TINY)


@dataclass(frozen=True)
class _Pair:
    """Inside a loop, `variable` is its counter, and `outer` has the values that do not depend on that."""

    formula: Formula
    points: Mapping[Expression, Coordinates]
    outer: _Pair | None = None
    variable: Expression = None
    known: dict[Expression, Real] = field(default_factory=dict)

    def value(self, e: Expression) -> Real:
        if self.outer is not None and self.variable not in inputs(self.formula.plan, e):
            return self.outer.value(e)
        if e not in self.known:
            self.known[e] = balls.tidy(self.leaf(e) if e.is_Atom or isinstance(e, sp.Indexed) else self.compound(e))
        return self.known[e]

    def compound(self, e: Expression) -> Real:
        if isinstance(e, Removed):
            groups = zip(e.args[2:], RELATIONS, strict=True)
            is_there = all(self.certainly(relation, part) for group, relation in groups for part in group)
            return self.value(e.args[1 if is_there else 0])
        if isinstance(e, Edge):
            return self.within(e)
        name = _OPERATIONS.get(type(e).__name__, row_of(e).name)
        return _FUNCTIONS[name](*map(self.value, e.args)) if name in _FUNCTIONS else _number(e)

    def certainly(self, relation: str, e: Expression) -> bool:
        with suppress(ArithmeticError):
            return _CERTAINLY[relation](self.value(e))
        return False

    def within(self, e: Expression) -> Real:
        """As in generated code, what is outside a domain by no more than rounding is on its edge."""
        t = self.value(e.args[0])
        excess, edge = (abs(t) - 1, _ONE if t > 0 else -_ONE) if isinstance(e, Unit) else (-t, _ZERO)
        if not excess > 0 or (isinstance(e, Lenient) and balls.whole(self.value(e.args[2])) is not None):
            return t
        if excess > self.value(e.args[1]):
            raise balls.Undefined("outside a function's domain")
        return edge

    def leaf(self, e: Expression) -> Real:
        formula, x, z = self.formula, self.points[X], self.points[Z]
        if e.is_number:
            return fmpq(e.p, e.q) if e.is_Rational else _number(e)
        if isinstance(e, sp.Indexed):
            position, points = self.whole(e.indices[0]), self.points.get(e.base)
            if not 1 <= position <= (len(formula.parameters[e.base.name]) if points is None else formula.features):
                raise balls.Undefined("no such entry")
            return (
                _exact(formula.parameters[e.base.name][position - 1]) if points is None else points.get(position, _ZERO)
            )
        if e == DOT:
            return sum((x[c] * z[c] for c in x.keys() & z.keys()), _ZERO)
        if e == DISTANCE:
            return sum(((x.get(c, _ZERO) - z.get(c, _ZERO)) ** 2 for c in x.keys() | z.keys()), _ZERO)
        if loops := formula.plan.used_by(e):
            return self.loop(loops[0])
        named = {N: formula.features, ROUNDING: (formula.features + 32) * EPS}
        return _exact(named[e] if e in named else formula.parameters[e.name])

    def whole(self, e: Expression) -> int:
        if (value := balls.whole(self.value(e))) is None:
            raise balls.Undefined("not a whole number")
        return value

    def loop(self, loop: Reduction) -> Real:
        span = range(self.whole(loop.first), self.whole(loop.last) + 1)
        counts = dict.fromkeys(self.points[X].keys() | self.points[Z].keys(), 1)
        if (kind := zeros(self.formula.plan, loop)) == Zeros.DIFFER:
            counts = dict.fromkeys(span, 1)
        elif kind == Zeros.AGREE and len(counts) < len(span):
            counts[next(c for c in span if c not in counts)] = len(span) - len(counts)
        total = _ONE if loop.is_product else _ZERO
        for counter, count in counts.items():
            budget.tick()
            inner = replace(self, outer=self, variable=loop.variable, known={loop.variable: fmpq(counter)})
            term = inner.value(loop.term)
            total = balls.tidy(total * balls.power(term, fmpq(count)) if loop.is_product else total + count * term)
        return total


def _number(e: Expression) -> Real:
    """A constant that Arb has no rule for here, from SymPy's digits."""
    if not e.is_number:
        raise balls.Undecided(f"{type(e).__name__} cannot be enclosed")
    return arb(str(e.evalf(60))) * arb(1, 1e-50)
