"""Gives numerical values to derivatives, integrals and infinite sums."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise
from typing import Self

from flint import arb, ctx, fmpq

from kernelproofs.checker.opinion import numerics
from kernelproofs.checker.opinion.numerics import Entries
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real, Undecided, Undefined
from kernelproofs.formula.degrees import degree
from kernelproofs.formula.evaluate import Evaluator, Value, is_matrix, matrix
from kernelproofs.formula.tree import BINDERS, INFINITY, SCALAR, ZERO, Apply, Name, Node, apply, map_children

CALCULUS = ("diff", "integral", "oo")
MAX_INTEGRAL_DIMENSION = 3
_MINUS_INFINITY = apply("neg", INFINITY)


@dataclass(frozen=True)
class CalculusEvaluator(Evaluator):
    """An evaluator whose balls for calculus have estimated radii, so they may object but never prove.

    `symmetric` names the matrices whose gradient is the symmetric one. `bits` is the accuracy aimed at.
    What clearly diverges, and a derivative at a corner, is `Undefined`; what does not converge is
    `Undecided`. Nested calculus is slow, so set a limit with `budget.within(steps=...)`.
    """

    symmetric: frozenset[str] = frozenset()
    bits: int = 20
    # Results so far, each beside its inputs, which keeps their ids from being used again.
    known: dict[Hashable, tuple[Value, list[Value]]] = field(default_factory=dict, compare=False, repr=False)

    def _value(self, node: Node) -> Value:
        if not isinstance(node, Apply) or node.op not in ("diff", "integral", "sum"):
            return super()._value(node)
        if node.op == "sum" and not any(limit in (INFINITY, _MINUS_INFINITY) for limit in node.args[2:]):
            return super()._value(node)
        inputs = [self.values.get(name) for name in sorted(node.names)]
        if (key := (node, self.n, self.bits, *map(id, inputs))) not in self.known:
            self.known[key] = self._calculus(node), inputs
        return self.known[key][0]

    def _calculus(self, node: Apply) -> Value:
        match node:
            case Apply("diff", (body, Name() as variable)):
                entries = self._derivative(body, variable)
            case Apply("integral", (body, Name() as variable, *limits)):
                with balls.precision(max(ctx.prec, 256 + 2 * self.bits)):
                    entries = self._integral(body, variable, limits)
            case Apply("sum", (body, Name() as index, first, last)):
                entries = self._series(body, index, first, last)
        return entries[0] if node.shape == SCALAR else _shaped(entries, self._size(node.shape[1]))

    def _cancel(self, terms: Sequence[Node]) -> bool:
        return not any(term.uses(*CALCULUS) for term in terms) and super()._cancel(terms)

    def _prepared(self, body: Node, variable: Name) -> tuple[Self, Node]:
        """With each part that the variable does not change evaluated once, and a new name in its place."""
        values = dict(self.values)

        def named(node: Node) -> Node:
            if not isinstance(node, Apply):
                return node
            if variable in node.free:
                return node if node.op in (*BINDERS, "diff") else map_children(node, named)
            name = f"#{len(values)}"
            values[name] = self(node)
            return Name(name, shape=node.shape)

        return replace(self, values=values), named(body)

    def _at(self, body: Node, variable: Name, entries: Entries) -> Entries:
        value = entries[0] if variable.shape == SCALAR else _shaped(entries, self._size(variable.shape[1]))
        return _entries(self.given(variable.name, value)(body))

    def _derivative(self, body: Node, variable: Name) -> Entries:
        point, columns = _entries(self(variable)), self._size(variable.shape[1])
        step = fmpq(1, 2 ** (self.bits + 20))
        inner, slopes = replace(self, bits=2 * self.bits + 24), list[Real]()
        with balls.precision(max(ctx.prec, 2 * inner.bits + 64)):
            here = _entries(inner(body))
            for position in range(len(point)):
                row, column = divmod(position, columns)
                mirror = column * columns + row if variable.name.rstrip("'") in self.symmetric else position

                def moved(h: Real, places: tuple[int, int] = (position, mirror)) -> Entries:
                    return inner._at(body, variable, [x + h * places.count(k) / 2 for k, x in enumerate(point)])

                slopes += [slopes[mirror]] if mirror < position else numerics.derivative(moved, here, step)
        return slopes

    def _limit(self, limit: Node) -> Real | float:
        return math.inf if limit == INFINITY else -math.inf if limit == _MINUS_INFINITY else self(limit)

    def _series(self, body: Node, index: Name, first: Node, last: Node) -> Entries:
        low, high = (end if isinstance(end, float) else balls.whole(end) for end in map(self._limit, (first, last)))
        if low is None or high is None:
            raise Undefined("the limits of sum are not whole numbers")
        if high == -math.inf:
            return _entries(self(replace(ZERO, shape=body.shape)))
        rays = [(low, 1)] if math.isfinite(low) else [(high, -1)] if math.isfinite(high) else [(0, 1), (-1, -1)]

        inner, term = self._prepared(body, index)

        def ray(start: float, direction: int) -> Entries:
            return numerics.series(lambda k: inner._at(term, index, [int(start) + direction * k]), self.bits)

        return numerics.total(ray(*each) for each in rays)

    def _integral(self, body: Node, variable: Name, limits: Sequence[Node]) -> Entries:
        low, high = map(self._limit, limits) if limits else (-math.inf, math.inf)
        if self._size(variable.shape[0]) > MAX_INTEGRAL_DIMENSION:
            raise Undecided("an integral has too many dimensions")
        if (limits and limits[0] == limits[1]) or low == high:
            return _entries(self(replace(ZERO, shape=body.shape)))
        if _is_before(high, low):
            return [-entry for entry in self._integral(body, variable, limits[::-1])]
        inner, integrand = self._prepared(body, variable)
        return inner._quadrature(integrand, variable, low, high)

    def _quadrature(self, body: Node, variable: Name, low: Real | float, high: Real | float) -> Entries:
        dimension = self._size(variable.shape[0])
        if isinstance(low, float) and isinstance(high, float):
            if isinstance(body, Apply) and body.op == "+" and all(_is_bump(term, variable) for term in body.args):
                # The terms may diverge where their sum does not.
                with suppress(Undefined):
                    return numerics.total(self._quadrature(term, variable, low, high) for term in body.args)
            if _is_bump(body, variable):
                with suppress(Undecided):
                    return numerics.gaussian_integral(lambda w: self._at(body, variable, w), dimension, self.bits)
        if dimension > 1:
            raise Undecided("an integral over vectors needs a Gaussian factor")
        cuts = [cut for cut in self._landmarks(body, variable) if _is_inside(cut, low, high)]
        ends = [low, *(cuts or ([fmpq(0)] if isinstance(low, float) and isinstance(high, float) else [])), high]

        def piece(start: Real | float, stop: Real | float) -> Entries:
            if isinstance(start, float):
                return numerics.integral(lambda t: self._at(body, variable, [-t]), -stop, math.inf, self.bits)
            return numerics.integral(lambda t: self._at(body, variable, [t]), start, stop, self.bits)

        return numerics.total(piece(*pair) for pair in pairwise(ends))

    def _landmarks(self, body: Node, variable: Name) -> list[Real]:
        """Where the integrand may have a corner, a pole or a narrow peak: the roots of its linear parts, in order."""
        roots: list[Real] = []
        for part in dict.fromkeys(_linear_parts(body, variable)):
            if not part.names <= {*self.values, variable.name, "n"}:
                continue
            with suppress(ArithmeticError):
                at_zero, at_one = (self._at(part, variable, [fmpq(t)])[0] for t in (0, 1))
                root = balls.divide(at_zero, at_zero - at_one)
                if all(root < other or root > other for other in roots):
                    roots.append(root)
        return sorted(roots)


def _entries(value: Value) -> Entries:
    return list(value.entries()) if is_matrix(value) else [value]


def _shaped(entries: Entries, columns: int) -> Value:
    return matrix([entries[start : start + columns] for start in range(0, len(entries), columns)])


def _is_before(first: Real | float, second: Real | float) -> bool:
    if isinstance(first, float) or isinstance(second, float):
        return -math.inf in (first, -second)
    return balls.sign(second - first) > 0


def _is_inside(cut: Real, low: Real | float, high: Real | float) -> bool:
    return bool(arb(cut) > arb(low) and arb(cut) < arb(high))


def _degree(node: Node, variable: Name) -> float:
    return degree(node, variable.names)


def _is_bump(node: Node, variable: Name) -> bool:
    """Whether it is a product of Gaussians, polynomials and waves, so that no second peak can hide in it."""
    match node:
        case _ if _degree(node, variable) < math.inf:
            return True
        case Apply("*" | "neg", factors):
            return all(_is_bump(factor, variable) for factor in factors)
        case Apply("/" | "^", (first, second)) if variable not in second.free:
            return _is_bump(first, variable) and (node.op == "/" or first.uses("exp", "normal"))
        case Apply("exp", (exponent,)):
            return _degree(exponent, variable) <= 2
        case Apply("sin" | "cos", (angle,)):
            return _degree(angle, variable) <= 1
        case Apply("normal", (point, mean, covariance)):
            return max(_degree(point, variable), _degree(mean, variable)) <= 1 and variable not in covariance.free
    return False


def _linear_parts(node: Node, variable: Name) -> Iterator[Node]:
    if variable not in node.free or not isinstance(node, Apply):
        return
    parts: Sequence[Node] = () if node.op in ("+", "neg", "*", "sin", "cos", "exp") else node.args
    if node.op in ("min", "max", "normal"):
        pairs = combinations(node.args[:2] if node.op == "normal" else node.args, 2)
        parts = [apply("+", a, apply("neg", b, shape=b.shape), shape=a.shape) for a, b in pairs]
    yield from (part for part in parts if _degree(part, variable) == 1)
    if node.op in ("*", "exp"):
        # As in 1/(t*(t + 1)) and exp(-(t - m)*(t - m)).
        yield from (part for part in node.args if part.uses("+") and _degree(part, variable) == 1)
    for child in node.args:
        if _degree(child, variable) > 1:
            yield from _linear_parts(child, variable)
