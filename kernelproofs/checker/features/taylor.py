"""The exact Taylor coefficients of a profile, as polynomials in the names of its pieces."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, reduce

from kernelproofs.algebra import elementary, powers
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.terms import ONE, PI, ZERO, Scalar, Stuck, constant, symbol, total
from kernelproofs.checker.features.profile import SeriesProfile
from kernelproofs.formula.functions import row
from kernelproofs.formula.properties import Arithmetic
from kernelproofs.formula.tree import Apply, Name, Node

Series = Callable[[int], Scalar]  # the coefficient of each power of t; ask for them in increasing order


def taylor(profile: SeriesProfile) -> Series:
    """Raises `Stuck` where a function is not shown to be analytic at t = 0."""
    operate = _Operations(profile.separator.facts)

    def series(node: Node) -> Series:
        match node:
            case Name(name) if name in profile.constants:
                return _single(profile.constants[name], 0)
            case Name(name):
                return _single(symbol(name), profile.pieces[name].degree)
        assert isinstance(node, Apply)
        return operate(node.op, *map(series, node.args))

    return series(profile.tree)


def _single(value: Scalar, degree: int) -> Series:
    return lambda k: value if k == degree else ZERO


def _times(left: Series, right: Series) -> Series:
    return cache(lambda k: total(left(j) * right(k - j) for j in range(k + 1) if left(j)))


def _chain(start: Scalar, inner: Series, rate: Series) -> Series:
    """The f with f(0) = start and f' = rate * inner'."""
    return cache(lambda k: total(inner(j) * j * rate(k - j) for j in range(1, k + 1) if inner(j)) / k if k else start)


def _power(base: Series, exponent: Scalar, facts: Facts) -> Series:
    if (count := exponent.whole) is not None and count > 0:
        return reduce(_times, [base] * count)
    facts.require(base(0), "!=" if facts.is_integer(exponent) else ">", "the base of a power at the origin")
    inverse = powers.reciprocal(base(0), facts)

    @cache
    def result(k: int) -> Scalar:
        """From base * result' = exponent * base' * result."""
        if k == 0:
            return powers.power(base(0), exponent, facts)
        return total(base(j) * (exponent * j + j - k) * result(k - j) for j in range(1, k + 1) if base(j)) * inverse / k

    return result


class _Operations:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.known: dict[tuple[str, Series], Series] = {}

    def __call__(self, op: str, *args: Series) -> Series:
        match op, args:
            case "pi", _:
                return _single(PI, 0)
            case "+", _:
                return cache(lambda k: total(part(k) for part in args))
            case "*", _:
                return reduce(_times, args)
            case "neg", (inner,):
                return lambda k: -inner(k)
            case "/", (top, bottom):
                return _times(top, _power(bottom, -ONE, self.facts))
            case "^", (base, exponent):
                return _power(base, exponent(0), self.facts)
            case "abs", (inner,):
                if not self.facts.shows(inner(0), "!=") or not (side := self.facts.side(inner(0))):
                    raise Stuck("an absolute value has a kink at the origin")
                return _times(_single(ONE * side, 0), inner)
        return self.known.get((op, args[0])) or self.function(op, *args)

    def function(self, name: str, *args: Series) -> Series:
        """The series is stored before its derivative is expanded, since that may mention the function again."""
        function, arithmetic = row(name), Arithmetic(lambda value: _single(constant(value), 0), self)
        if function.definition is not None:
            return arithmetic.value(function.definition, function, args)
        if function.derivative is None or len(args) > 1:
            raise Stuck(f"the Taylor series of {name}")
        start = elementary.apply(name, [args[0](0)], self.facts)
        self.known[name, args[0]] = _chain(start, args[0], lambda k: rate(k))
        rate: Series = arithmetic.value(function.derivative, function, args)
        return self.known[name, args[0]]
