"""The exact Taylor coefficients of a profile, as polynomials in the names of its pieces."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, reduce

from kernelproofs.algebra import elementary, powers
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.terms import HALF, ONE, PI, ZERO, Scalar, Stuck, symbol, total
from kernelproofs.checker.features.profile import SeriesProfile
from kernelproofs.formula.tree import Apply, Name, Node

Series = Callable[[int], Scalar]  # the coefficient of each power of t; ask for them in increasing order


def taylor(profile: SeriesProfile) -> Series:
    """Raises `Stuck` where a function is not shown to be analytic at t = 0."""
    facts = profile.separator.facts

    def series(node: Node) -> Series:
        match node:
            case Name(name) if name in profile.constants:
                return _single(profile.constants[name], 0)
            case Name(name):
                return _single(symbol(name), profile.pieces[name].degree)
            case Apply("+", terms):
                parts = list(map(series, terms))
                return cache(lambda k: total(part(k) for part in parts))
            case Apply("*", factors):
                return reduce(_times, map(series, factors))
            case Apply("^", (base, Name(exponent))):
                return _power(series(base), profile.constants[exponent], facts)
        assert isinstance(node, Apply)
        return _function(node.op, series(node.args[0]), facts)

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


def _function(op: str, inner: Series, facts: Facts) -> Series:
    start, square = elementary.apply(op, [inner(0)], facts), _times(inner, inner)
    result: Series
    match op:
        case "exp":
            result = _chain(start, inner, lambda k: result(k))
        case "sin" | "cos":
            sine: Series = _chain(elementary.apply("sin", [inner(0)], facts), inner, lambda k: cosine(k))
            cosine: Series = _chain(elementary.apply("cos", [inner(0)], facts), inner, lambda k: -sine(k))
            result = sine if op == "sin" else cosine
        case "abs":
            if not facts.shows(inner(0), "!=") or not (side := facts.side(inner(0))):
                raise Stuck("an absolute value has a kink at the origin")
            result = _times(_single(ONE * side, 0), inner)
        case "log":
            result = _chain(start, inner, _power(inner, -ONE, facts))
        case "atan":
            result = _chain(start, inner, _power(lambda k: square(k) + int(k == 0), -ONE, facts))
        case "asin":
            result = _chain(start, inner, _power(lambda k: int(k == 0) - square(k), -HALF, facts))
        case _:
            bell, scale = _function("exp", lambda k: -square(k), facts), powers.power(PI, -HALF, facts) * 2
            result = _chain(start, inner, lambda k: bell(k) * scale)
    return result
