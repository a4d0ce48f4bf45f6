"""The range of a scalar by interval arithmetic, narrowed by the ranges already known."""

from __future__ import annotations

import math
import operator
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache, reduce
from typing import TYPE_CHECKING

from kernelproofs import budget
from kernelproofs.algebra.intervals import NONNEGATIVE, POSITIVE, REAL, UNIT, Interval, around
from kernelproofs.algebra.terms import IMAGINARY, MINUS_ONE, Atom, E, Monomial, Scalar, of
from kernelproofs.formula import balls
from kernelproofs.formula.functions import FUNCTIONS, Function

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts

_PI = around("pi")


def standardised(value: Scalar) -> tuple[Fraction, Scalar, Fraction]:
    """(a, core, b) with value = a core + b. Known ranges are filed under the core."""
    offset, scale = value.constant_term, value.ordered[0][1]
    if scale == 1 and not offset:
        return scale, value, offset
    if len(value.terms) == 1 + bool(offset):
        return scale, _unit(value.ordered[0][0]), offset
    return scale, Scalar({factors: c / scale for factors, c in value.terms.items() if factors}), offset


def bounds(value: Scalar, facts: Facts) -> Interval:
    if value.value is not None:
        return Interval.point(value.value)
    if IMAGINARY in value.free:
        return REAL
    if value not in facts.enclosures:
        budget.tick(5 * len(value.terms))
        facts.enclosures[value] = _enclosure(value, facts)
    return facts.enclosures[value]


def _enclosure(value: Scalar, facts: Facts) -> Interval:
    scale, core, offset = standardised(value)
    if core is not value:
        return bounds(core, facts).affine(scale, offset)
    if len(core.terms) == 1:
        return _narrowed(_monomial_bounds(core.ordered[0][0], facts), core, facts)
    terms = (bounds(_unit(factors), facts).affine(coefficient) for factors, coefficient in core.ordered)
    return _narrowed(reduce(operator.add, terms), core, facts)


@lru_cache(maxsize=4096)
def _unit(factors: Monomial) -> Scalar:
    return Scalar({factors: Fraction(1)})


def _narrowed(interval: Interval, core: Scalar, facts: Facts) -> Interval:
    """An empty result means that the facts contradict each other; the wider interval is still right."""
    narrow = interval & facts.ranges[core] if core in facts.ranges else interval
    if core in facts.nonzeros and 0 in (narrow.low, narrow.high):
        narrow &= POSITIVE if narrow.low == 0 else -POSITIVE
    if all(exponent.whole for _, exponent in core.factors()) and facts.is_integer(core):
        narrow = narrow.whole()
    return interval if narrow is interval or narrow.is_empty else narrow


def _monomial_bounds(factors: Monomial, facts: Facts) -> Interval:
    if len(factors) > 1:
        return reduce(operator.mul, (bounds(_unit((factor,)), facts) for factor in factors))
    ((base, exponent),) = factors
    if base == E:
        return bounds(exponent, facts).increasing("exp", POSITIVE)
    if base == MINUS_ONE:
        return UNIT
    if exponent.value == 1 and base.kind != "group":
        return _own_bounds(base, facts)
    return power_bounds(_own_bounds(base, facts) if base.kind == "prime" else bounds(of(base), facts), exponent, facts)


def power_bounds(base: Interval, exponent: Scalar, facts: Facts) -> Interval:
    """The range of a power over the part of the base's range where it is defined."""
    if exponent.value is not None:
        return base if exponent.value == 1 else base.power(exponent.value) if exponent else Interval.point(1)
    size, reach = abs(base), bounds(exponent, facts)
    interval = Interval.point(0) | Interval.point(int(0 in reach))
    if size.high > 0:
        positive = ((size & POSITIVE).increasing("log", REAL) * reach).increasing("exp", POSITIVE)
        interval = interval | positive if 0 in base else positive
    return interval if base.low >= 0 or facts.is_integer(exponent / 2) else interval | -interval


def _own_bounds(atom: Atom, facts: Facts) -> Interval:
    match atom.kind, atom.args:
        case "prime", (value,):
            return Interval.point(value)
        case "pi", _:
            return _PI
        case "name", ("n",):
            return NONNEGATIVE + Interval.point(1)
        case "abs", (inner,):
            return abs(bounds(inner, facts))
        case kind, args if kind in FUNCTIONS:
            return _function_bounds(FUNCTIONS[kind], args, facts)
        case "trace", word if len(word) == 2 and word[0].args == word[1].args and word[0].shape[0] == 1:
            return NONNEGATIVE if word[0].kind == word[1].kind else REAL
    return REAL


def _function_bounds(function: Function, args: tuple[Scalar, ...], facts: Facts) -> Interval:
    image = _image(function)
    if function.is_increasing and len(args) == 1:
        reach = bounds(args[0], facts)
        for half in (
            Interval(low=reach.low, has_low=reach.has_low),
            Interval(high=reach.high, has_high=reach.has_high),
        ):
            with suppress(ArithmeticError, ValueError):  # an end outside the domain bounds nothing
                image = half.increasing(function.name, image)
        return _image(function) if image.is_empty else image
    if len(numbers := [arg.value for arg in args if arg.value is not None and abs(arg.value) < 1000]) == len(args):
        with suppress(ArithmeticError, ValueError):
            return around(function.name, *numbers)
    return POSITIVE if function.name == "gamma" and bounds(args[0], facts).signs == {1} else image


@cache
def _image(function: Function) -> Interval:
    """The range in the function's row, with its ends rounded outwards."""

    def end(text: str | None, side: int) -> Fraction | float:
        if text is None:
            return side * math.inf
        with balls.precision(128):
            value = balls.ARITHMETIC.value(text, function, ())
            return balls.fraction(value if balls.is_exact(value) else (value * side).upper().fmpq() * side)

    low, high, is_open = function.range
    return Interval(end(low, -1), end(high, 1), bool(low) and not is_open, bool(high) and not is_open)
