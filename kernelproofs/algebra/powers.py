"""Powers and absolute values, split over the factors of the base."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from flint import fmpz

from kernelproofs.algebra import elementary, factoring, trigonometry
from kernelproofs.algebra.terms import (
    IMAGINARY,
    MINUS_ONE,
    ONE,
    ZERO,
    Atom,
    E,
    I,
    Scalar,
    Stuck,
    constant,
    monomial,
    of,
    product,
    raised,
    rational_power,
    total,
)
from kernelproofs.formula.limits import MAX_EXPANDED_POWER

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts

Power = tuple[Scalar | None, Scalar]  # base, or None for e; exponent


def require_defined(base: Scalar, exponent: Scalar, facts: Facts) -> None:
    """A power is real if its exponent is whole or its base nonnegative, and 0 has no negative power."""
    if exponent.whole is not None and exponent.whole >= 0:
        return
    is_whole = facts.is_integer(exponent)
    if facts.shows(exponent, ">="):
        if not is_whole:
            facts.require(base, ">=", "the base of a root or power")
    elif IMAGINARY in base.free:
        facts.require(trigonometry.squared_modulus(base, facts), "!=", "a divisor")
    else:
        facts.require(base, "!=" if is_whole else ">", "a divisor" if is_whole else "the base of a power")


def checked_power(base: Scalar, exponent: Scalar, facts: Facts) -> Scalar:
    require_defined(base, exponent, facts)
    return power(base, exponent, facts)


def divide(top: Scalar, bottom: Scalar, facts: Facts) -> Scalar:
    return top * checked_power(bottom, -ONE, facts)


def reciprocal(value: Scalar, facts: Facts) -> Scalar:
    """1/value, for a value that the caller knows to be nonzero."""
    return power(value, -ONE, facts)


def power(base: Scalar, exponent: Scalar, facts: Facts) -> Scalar:
    """base^exponent, which the caller knows to be defined."""
    count = exponent.whole
    if count is not None and count >= 0 and (count <= MAX_EXPANDED_POWER or len(base.terms) <= 1):
        return base**count
    if IMAGINARY in base.free | exponent.free:
        return _complex_power(base, count, facts)
    coefficient, powers = _factors(base)
    if not coefficient:
        facts.require(exponent, ">", "a power of zero")
        return ZERO
    if facts.is_integer(exponent):
        oriented = [_whole_power(inner, own, exponent, facts) for inner, own in powers]
        return _rational_power(coefficient, exponent, facts) * product(oriented)
    if exponent.value is not None:
        facts.learn(base, ">=" if exponent.value > 0 else ">")
    elif not facts.shows(base, ">="):
        return raised(base, exponent)
    return _modulus_power(coefficient, powers, exponent, facts)


def absolute(value: Scalar, facts: Facts) -> Scalar:
    if side := facts.side(value):
        return value * side
    coefficient, powers = _factors(value)
    return _modulus_power(coefficient, powers, ONE, facts) if coefficient else ZERO


def _factors(value: Scalar) -> tuple[Fraction, list[Power]]:
    content, sums = factoring.factor(value)
    powers: list[Power] = [(None if base == E else base_value(base), own) for base, own in content.factors()]
    coefficient = content.ordered[0][1] if content else Fraction(0)
    return coefficient, powers + [(part, constant(count)) for part, count in sums]


def base_value(base: Atom) -> Scalar:
    return constant(base.args[0]) if base.kind == "prime" else of(base)


def _plain_power(base: Scalar | None, exponent: Scalar, facts: Facts) -> Scalar:
    if base is None:
        return elementary.exp(exponent, facts)
    return raised(base, exponent) if base.value is None else _rational_power(base.value, exponent, facts)


def _whole_power(base: Scalar | None, own: Scalar, count: Scalar, facts: Facts) -> Scalar:
    """(b^p)^k = b^(pk) for whole k. A sum that is never positive is turned round, as it is under a root."""
    if base is not None and len(base.terms) > 1 and own.whole and facts.side(base) == -1:
        return _rational_power(Fraction(-1), own * count, facts) * raised(-base, own * count)
    return _plain_power(base, own * count, facts)


def _modulus_power(coefficient: Fraction, powers: list[Power], exponent: Scalar, facts: Facts) -> Scalar:
    """|c prod b^p|^q = |c|^q prod |b|^(pq)."""
    factors = [_rational_power(abs(coefficient), exponent, facts)]
    for base, own in powers:
        if base is not None and not (own.value is not None and own.whole is None):
            base = base * side if (side := facts.side(base)) else of(Atom("abs", _led_by_plus(base)))
        factors.append(_plain_power(base, own * exponent, facts))
    return product(factors)


def _led_by_plus(value: Scalar) -> Scalar:
    return value if value.ordered[0][1] > 0 else -value


def _rational_power(base: Fraction, exponent: Scalar, facts: Facts) -> Scalar:
    """Over the primes of the base. If it is negative, the exponent is whole."""
    if exponent.whole is not None:
        return constant(rational_power(base, exponent.whole))
    factors = [(Atom("prime", prime), exponent * count) for prime, count in prime_factors(abs(base))]
    if base < 0:
        even = total(
            Scalar({part: c - c % 2}) for part, c in exponent.ordered if facts.is_integer(Scalar({part: Fraction(1)}))
        )
        factors.append((MINUS_ONE, exponent - even))
    return monomial(factors)


def prime_factors(value: Fraction) -> list[tuple[int, int]]:
    """Of a positive rational. A large cofactor stays whole, which costs completeness only."""
    sides = ((value.numerator, 1), (value.denominator, -1))
    if max(number.bit_length() for number, _ in sides) > 4096:
        raise Stuck("a number is too large to factor")
    return [(int(p), side * int(count)) for number, side in sides for p, count in fmpz(number).factor(trial_limit=200)]


def _complex_power(base: Scalar, count: int | None, facts: Facts) -> Scalar:
    if count is None:
        raise Stuck("a complex number has only whole powers here")
    if count >= 0:
        return base**count
    real, imaginary = trigonometry.parts(base, facts)
    return ((real - I * imaginary) * reciprocal(trigonometry.squared_modulus(base, facts), facts)) ** -count
