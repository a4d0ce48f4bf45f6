"""Gives numerical values to derivatives, integrals and infinite sums."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Self

from flint import arb, ctx, fmpq

from kernelproofs import budget
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real, Undecided, Undefined
from kernelproofs.formula.evaluate import Evaluator, Value, is_matrix, matrix
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import BINDERS, INFINITY, SCALAR, ZERO, Apply, Name, Node, apply, map_children
from kernelproofs.opinion import integrands, numerics, quadrature
from kernelproofs.opinion.numerics import Entries

CALCULUS = ("diff", "integral", "oo")
MAX_INTEGRAL_DIMENSION = 3
_GRID = [fmpq(3 * k + 1, 59) for k in range(20)]  # where to look for a change of sign
_SEARCHED = 8
_APART = 2.0**-100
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
        if not isinstance(node, Apply) or node.op not in ("diff", "integral", "sum", "inv", "det"):
            return super()._value(node)
        if node.op in ("inv", "det"):
            budget.tick(self._size(node.args[0].shape[0]) ** 3 // 8)  # exact elimination cannot be interrupted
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

        def summed(part: Node) -> Entries:
            inner, term = self._prepared(part, index)
            is_smooth = not term.uses(*integrands.ROUGH)

            def at(start: float, direction: int, k: Real) -> Entries:
                return inner._at(term, index, [int(start) + direction * k])

            return numerics.total(numerics.series(partial(at, *ray), self.bits, is_smooth=is_smooth) for ray in rays)

        return self._termwise(summed, body, index)

    def _termwise(self, method: Callable[[Node], Entries], body: Node, variable: Name) -> Entries:
        """Term by term, since a narrow or distant peak can hide beside another one."""
        budget.tick(5 * body.size)
        terms = integrands.terms(body, variable, self._indices)
        if len(terms) > 1:
            # The terms may diverge where their sum does not.
            with suppress(Undefined):
                return numerics.total(map(method, terms))
        return method(terms[0] if len(terms) == 1 else body)

    def _indices(self, node: Apply) -> list[int]:
        return [int(each.values[show(node.args[1])]) for each in self.each_index(node)]

    def _integral(self, body: Node, variable: Name, limits: Sequence[Node]) -> Entries:
        low, high = map(self._limit, limits) if limits else (-math.inf, math.inf)
        if self._size(variable.shape[0]) > MAX_INTEGRAL_DIMENSION:
            raise Undecided("an integral has too many dimensions")
        if (limits and limits[0] == limits[1]) or low == high:
            return _entries(self(replace(ZERO, shape=body.shape)))
        if _is_before(high, low):
            return [-entry for entry in self._integral(body, variable, limits[::-1])]

        def integrated(part: Node) -> Entries:
            inner, integrand = self._prepared(part, variable)
            return inner._quadrature(integrand, variable, low, high)

        return self._termwise(integrated, body, variable)

    def _quadrature(self, body: Node, variable: Name, low: Real | float, high: Real | float) -> Entries:
        dimension = self._size(variable.shape[0])
        if isinstance(low, float) and isinstance(high, float) and integrands.is_bump(body, variable):
            with suppress(Undecided):
                return quadrature.gaussian_integral(lambda w: self._at(body, variable, w), dimension, self.bits)
        if dimension > 1:
            raise Undecided("an integral over vectors needs a Gaussian factor")
        cuts = self._cuts(body, variable, low, high)
        ends = [low, *(cuts or ([fmpq(0)] if isinstance(low, float) and isinstance(high, float) else [])), high]
        return numerics.total(self._piece(body, variable, *pair) for pair in pairwise(ends))

    def _piece(self, body: Node, variable: Name, start: Real | float, stop: Real | float) -> Entries:
        """Over a range inside which the integrand is smooth. One that starts at -oo is mirrored."""
        side = -1 if isinstance(start, float) else 1
        start, stop = (-stop, math.inf) if side < 0 else (start, stop)

        def at(node: Node, t: Real) -> Entries:
            return self._at(node, variable, [side * t])

        integrand, wave = partial(at, body), integrands.only_wave(body, variable)
        if isinstance(stop, float) and wave is not None:
            # The angle in half turns, counted from a zero of the wave.
            here, ahead = (at(wave.args[0], start + t)[0] / arb.pi() + fmpq(wave.op == "cos", 2) for t in (0, 1))
            if direction := balls.sign(ahead - here):
                half_period, phase = 1 / abs(ahead - here), (direction * here).mid()
                zero = start + half_period * ((phase + fmpq(5, 4)).floor() - phase)
                near = quadrature.integral(integrand, start, zero, self.bits)
                return numerics.total([near, quadrature.wave_integral(integrand, zero, half_period, self.bits)])
        return quadrature.integral(integrand, start, stop, self.bits)

    def _cuts(self, body: Node, variable: Name, low: Real | float, high: Real | float) -> list[Real]:
        """The places inside the range where the integrand may have a corner, a pole or a narrow peak, in order."""

        def value(part: Node, t: Real) -> Real:
            return self._at(part, variable, [t])[0]

        roots, known = list[Real](), {*self.values, variable.name, "n"}
        for part in dict.fromkeys(integrands.linear_parts(body, variable)):
            with suppress(ArithmeticError):
                if part.names <= known:
                    roots.append(balls.divide(start := value(part, fmpq(0)), start - value(part, fmpq(1))))
        # An infinite range is searched only near the places found so far.
        marks = sorted(root for root in roots if _is_inside(root, low, high))
        near = [end for end in (low, *marks, high) if not isinstance(end, float)] or [fmpq(0)]
        first = near[0] - _SEARCHED if isinstance(low, float) else low
        last = near[-1] + _SEARCHED if isinstance(high, float) else high
        for part in dict.fromkeys(integrands.curved_parts(body, variable)):
            grid = sorted(arb(t).mid() for t in [*(first + (last - first) * share for share in _GRID), *marks])
            with suppress(ArithmeticError):
                for (a, at_a), (b, at_b) in pairwise((t, value(part, t)) for t in grid if part.names <= known):
                    roots += [numerics.root(partial(value, part), a, b)] if at_a * at_b < 0 else []
        cuts: list[Real] = []
        for root in roots:
            if all(abs(arb(root) - arb(other)) > _APART for other in cuts) and _is_inside(root, low, high):
                cuts.append(root)
        return sorted(cuts)


def _entries(value: Value) -> Entries:
    return list(value.entries()) if is_matrix(value) else [value]


def _shaped(entries: Entries, columns: int) -> Value:
    return matrix([entries[start : start + columns] for start in range(0, len(entries), columns)])


def _is_before(first: Real | float, second: Real | float) -> bool:
    if isinstance(first, float) or isinstance(second, float):
        return -math.inf in (first, -second)
    return balls.sign(second - first) > 0


def _is_inside(cut: Real, low: Real | float, high: Real | float) -> bool:
    return all(isinstance(end, float) or (arb(cut) - end) * side > _APART for end, side in ((low, 1), (high, -1)))
