"""The gamma function, binomial coefficients and Bessel functions (DLMF chapters 5 and 10)."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING

from kernelproofs.algebra import elementary, powers
from kernelproofs.algebra.terms import HALF, ONE, PI, ZERO, Atom, Scalar, Stuck, of, product
from kernelproofs.formula.functions import Function

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts

_MAX_SHIFT = 2_000
_MAX_ORDER = 20


def rising(value: Scalar, count: int) -> Scalar:
    """value (value + 1) ... (value + count - 1), which is gamma(value + count)/gamma(value)."""
    return product(value + k for k in range(count))


def gamma(value: Scalar, facts: Facts) -> Scalar:
    if value.value is None or value.value > _MAX_SHIFT:
        return of(Atom("gamma", value))
    shift = math.ceil(value.value) - 1
    start = value - shift
    if shift < -_MAX_SHIFT or (shift < 0 and start == ONE):
        raise Stuck("the argument of gamma", value, ">")
    base = ONE if start == ONE else powers.power(PI, HALF, facts) if start == HALF else of(Atom("gamma", start))
    return base * (rising(start, shift) if shift >= 0 else powers.reciprocal(rising(value, -shift), facts))


def binomial(top: Scalar, bottom: Scalar, facts: Facts) -> Scalar:
    if facts.is_integer(bottom) and facts.shows(bottom, "<"):
        return ZERO
    if bottom.whole is not None and bottom.whole <= (_MAX_ORDER if top.value is None else _MAX_SHIFT):
        return rising(top - bottom + 1, bottom.whole) / math.factorial(bottom.whole)
    shifted = top + 1, bottom + 1, top - bottom + 1
    if all(facts.shows(value, ">") for value in shifted):
        whole, chosen, rest = (gamma(value, facts) for value in shifted)
        return whole * powers.reciprocal(chosen * rest, facts)
    if facts.is_integer(top) and facts.is_integer(bottom) and facts.shows(top, ">=") and facts.shows(top - bottom, "<"):
        return ZERO
    return of(Atom("binomial", top, bottom))


def bessel(function: Function, order: Scalar, value: Scalar, facts: Facts) -> Scalar:
    """A function of the first kind: J if the sign in its row is -1, and I if it is 1."""
    sign, count = function.bessel, order.whole
    assert sign
    if not value and (not order or facts.shows(order, ">")):
        return ZERO if order else ONE
    if count is not None and value and (facts.side(value) or value.ordered[0][1]) < 0 and facts.side(-value) != -1:
        return bessel(function, order, -value, facts) * (-1 if count % 2 else 1)
    if order.value is not None and abs(order.value) <= _MAX_ORDER:
        if count is not None and count < 0:
            return bessel(function, -order, value, facts) * (sign if count % 2 else 1)
        if facts.shows(value, ">") and abs(order.value) == Fraction(1, 2):
            even, odd = ("cos", "sin") if sign < 0 else ("cosh", "sinh")
            wave = elementary.apply(odd if order.value > 0 else even, [value], facts)
            return powers.power(PI * value / 2, -HALF, facts) * wave
        if facts.shows(value, "!=") and order.value > 1 and (count or facts.shows(value, ">")):
            ratio = (order - 1) * 2 * powers.reciprocal(value, facts)
            below, lowest = (bessel(function, order - step, value, facts) for step in (1, 2))
            return (lowest - ratio * below) * sign
    return of(Atom(function.name, order, value))


def besselk(order: Scalar, value: Scalar, facts: Facts) -> Scalar:
    order = order if not order or order.ordered[0][1] > 0 else -order
    if order == HALF:
        return powers.power(value * 2 * powers.reciprocal(PI, facts), -HALF, facts) * elementary.exp(-value, facts)
    if order.value is not None and 1 < order.value <= _MAX_ORDER:
        ratio = (order - 1) * 2 * powers.reciprocal(value, facts)
        return ratio * besselk(order - 1, value, facts) + besselk(order - 2, value, facts)
    return of(Atom("besselk", order, value))
