"""Bounds what a truncated series leaves out, for all x and z up to a given length.

The first terms left out are known exactly and bounded one by one. For the rest, a majorant M(T) >= sum |k_d| T^d
with T > 1 shows that the series converges to the kernel, and that the terms from degree L on add to at most M(T)/T^L.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import count
from typing import Any

from flint import arb

from kernelproofs import budget
from kernelproofs.algebra.terms import Scalar
from kernelproofs.checker.features.profile import SeriesProfile
from kernelproofs.checker.features.separation import term
from kernelproofs.checker.features.shells import Shells, ball, enclosure
from kernelproofs.formula import balls
from kernelproofs.formula.functions import row
from kernelproofs.formula.properties import Arithmetic
from kernelproofs.formula.tree import Apply, Name, Node

_SPLITS = 60
_STRETCHES = [1 + 2.0 ** (k / 2) for k in range(-24, 60)]
_BITS = 128


@dataclass(frozen=True)
class _Majorant:
    """A series whose constant term is in `start`, and whose other terms have sum |k_d| T^d <= `rest`."""

    start: Any
    rest: Any

    def __add__(self, other: _Majorant) -> _Majorant:
        return _Majorant(self.start + other.start, self.rest + other.rest)

    def __mul__(self, other: _Majorant) -> _Majorant:
        return _Majorant(self.start * other.start, self.rest * other.size + self.start.abs_upper() * other.rest)

    @property
    def size(self) -> Any:
        return self.start.abs_upper() + self.rest

    @property
    def margin(self) -> Any:
        """1 - rest/|start|. While it is positive the series has no zero for |t| <= T."""
        if not (margin := 1 - self.rest / abs(self.start)) > 0:
            raise balls.Undecided("the series may not converge")
        return margin

    def power(self, exponent: Any) -> _Majorant:
        """|binomial(p, k)| is at most the coefficient of u^k in (1 - u)^-|p|."""
        if exponent.is_integer() and exponent > 0:
            return reduce(_Majorant.__mul__, [self] * int(exponent.unique_fmpz()))
        start = self.start**exponent
        return _Majorant(start, abs(start) * (self.margin ** -abs(exponent) - 1))

    def function(self, op: str) -> _Majorant:
        start, rest = arb(balls.FUNCTIONS[op](self.start)), self.rest
        match op:
            case "exp":
                return _Majorant(start, start * rest.expm1())
            case "log":
                return _Majorant(start, -self.margin.log())
            case "abs":
                return _Majorant(start, abs(self.start) * (1 - self.margin))
            case "sin" | "cos":
                slope = self.start.cos() if op == "sin" else self.start.sin()
                return _Majorant(start, abs(start) * (rest.cosh() - 1) + abs(slope) * rest.sinh())
        function = row(op)
        if function.definition is not None:
            return _ARITHMETIC.value(function.definition, function, [self])
        if function.derivative is None:
            raise balls.Undecided(f"{op} has no known series")
        # f(c + u) - f(c) is majorised by u times any majorant of f'(c + u).
        return _Majorant(start, rest * _ARITHMETIC.value(function.derivative, function, [self]).size)


def _operate(op: str, *args: _Majorant) -> _Majorant:
    match op, args:
        case "pi", _:
            return _Majorant(arb.pi(), arb(0))
        case "+" | "*", _:
            return reduce(_Majorant.__add__ if op == "+" else _Majorant.__mul__, args)
        case "neg", (inner,):
            return _Majorant(-inner.start, inner.rest)
        case "/", (top, bottom):
            return top * bottom.power(arb(-1))
        case "^", (base, exponent):
            return base.power(exponent.start)
    return args[0].function(op)


_ARITHMETIC = Arithmetic(lambda value: _Majorant(arb(balls.exact(value)), arb(0)), _operate)


def error_bound(profile: SeriesProfile, omitted: Sequence[Scalar], order: int, radius: Fraction) -> float:
    """`omitted` are the coefficients that follow the order. Infinite if convergence is not shown.

    The pair of shells with the worst bound is halved, as factors such as exp(-|x|^2) are small where the tail is large.
    """
    with balls.precision(_BITS):
        remainder, ties = _Remainder(profile, omitted, order), count()
        whole = arb(0), arb(balls.exact(radius))
        pending = [(-remainder.on((whole, whole)), next(ties), (whole, whole))]
        for _ in range(_SPLITS):
            worst, _, shells = heapq.heappop(pending)
            for part in _quarters(shells):
                heapq.heappush(pending, (max(worst, -remainder.on(part)), next(ties), part))
        return -pending[0][0]


def _quarters(shells: Shells) -> list[Shells]:
    first, second = ([(low, (low + high) / 2), ((low + high) / 2, high)] for low, high in shells)
    return [(of_x, of_z) for of_x in first for of_z in second]


class _Remainder:
    def __init__(self, profile: SeriesProfile, omitted: Sequence[Scalar], order: int) -> None:
        separator = profile.separator
        self.profile, self.first_unknown = profile, order + len(omitted) + 1
        self.constants = {name: _Majorant(ball(value), arb(0)) for name, value in profile.constants.items()}
        self.pieces = {name: enclosure(piece.value, separator) for name, piece in profile.pieces.items()}
        self.provisos = [(enclosure(about, separator), relation) for about, relation in separator.provisos]
        self.known = [
            (
                abs(ball(term(tuple(f for f in factors if not f[0].free), c))),
                [(b.args[0], e.whole) for b, e in factors if b.free],
            )
            for coefficient in omitted
            for factors, c in coefficient.terms.items()
        ]

    def on(self, shells: Shells) -> float:
        budget.tick(len(self.known))
        try:
            if not all(
                (abs(about(shells)) if relation == "!=" else about(shells)) > 0 for about, relation in self.provisos
            ):
                return math.inf
            sizes = {name: piece(shells).abs_upper() for name, piece in self.pieces.items()}
        except ArithmeticError:
            return math.inf
        known = sum(scale * math.prod(sizes[name] ** power for name, power in powers) for scale, powers in self.known)
        return _rounded_up(known + self._far_terms(sizes))

    def _far_terms(self, sizes: Mapping[str, Any]) -> Any:
        """M(T)/T^L has one minimum, so bisection finds the best stretch T. Any other would be valid too."""
        low, high = 0, len(_STRETCHES) - 1
        while low < high:
            middle = (low + high) // 2
            here, beyond = (self._stretched(sizes, arb(_STRETCHES[k])) for k in (middle, middle + 1))
            low, high = (middle + 1, high) if beyond < here else (low, middle)
        return self._stretched(sizes, arb(_STRETCHES[low]))

    def _stretched(self, sizes: Mapping[str, Any], stretch: Any) -> Any:
        leaves = dict(self.constants)
        for name, piece in self.profile.pieces.items():
            size = sizes[name] * stretch**piece.degree
            leaves[name] = _Majorant(arb(0), size) if piece.degree else _Majorant(arb(0, 1) * size, arb(0))
        try:
            bound = _majorant(self.profile.tree, leaves).rest / stretch**self.first_unknown
        except ArithmeticError:
            return arb.pos_inf()
        return bound.upper() if bound.is_finite() else arb.pos_inf()


def _majorant(node: Node, leaves: Mapping[str, _Majorant]) -> _Majorant:
    budget.tick()
    if isinstance(node, Name):
        return leaves[node.name]
    assert isinstance(node, Apply)
    return _operate(node.op, *(_majorant(arg, leaves) for arg in node.args))


def _rounded_up(value: Any) -> float:
    return math.nextafter(float(value.upper()), math.inf) if value.is_finite() else math.inf
