"""Sines and cosines, and the passage to complex exponentials and back that makes their products linear."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

from kernelproofs.algebra import elementary, factoring, powers
from kernelproofs.algebra.terms import (
    HALF,
    IMAGINARY,
    ONE,
    PI,
    ZERO,
    Atom,
    E,
    I,
    Scalar,
    Stuck,
    collect,
    monomial,
    of,
    product,
    total,
)
from kernelproofs.formula.limits import MAX_EXPANDED_POWER

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts

Wave = tuple[Scalar, Scalar]  # cosine and sine of one angle
_PER_PI = monomial([(Atom("pi"), -ONE)])


def _added(first: Wave, second: Wave) -> Wave:
    return first[0] * second[0] - first[1] * second[1], first[1] * second[0] + first[0] * second[1]


def _multiple(unit: Wave, count: int) -> Wave:
    result = ONE, ZERO
    for _ in range(abs(count)):
        result = _added(result, (unit[0], unit[1] if count > 0 else -unit[1]))
    return result


@cache
def _twelfths(count: int) -> Wave:
    """At count * pi/12, from cos(pi/12) = (√6 + √2)/4 and sin(pi/12) = (√6 - √2)/4."""
    root2, root3 = (monomial([(Atom("prime", prime), HALF)]) for prime in (2, 3))
    return _multiple((root2 * (root3 + 1) / 4, root2 * (root3 - 1) / 4), count)


def wave(angle: Scalar, facts: Facts) -> Wave:
    """The cosine and sine, with the parts of the angle that have exact values taken out."""
    known, rest = (ONE, ZERO), []
    for term in angle.split():
        if (part := _exact_wave(term, facts)) is None:
            rest.append(term)
        else:
            known = _added(known, part)
    if not (angle := total(rest)):
        return known
    return _added(known, (of(Atom("cos", angle if angle.ordered[0][1] > 0 else -angle)), elementary.odd("sin", angle)))


def _exact_wave(term: Scalar, facts: Facts) -> Wave | None:
    turns = term * _PER_PI
    if (count := (turns * 12).whole) is not None:
        return _twelfths(count % 24)
    if facts.is_integer(turns):
        return powers.power(-ONE, turns, facts), ZERO
    ((factors, multiple),) = term.terms.items()
    atom = Scalar({factors: Fraction(1)}).atom
    if atom and atom.kind in ("asin", "atan") and multiple.denominator == 1 and abs(multiple) <= MAX_EXPANDED_POWER:
        return _multiple(_arc_wave(atom.kind, atom.args[0], facts), multiple.numerator)
    return None


def _arc_wave(kind: str, value: Scalar, facts: Facts) -> Wave:
    if kind == "asin":
        return powers.power(1 - value * value, HALF, facts), value
    cosine = powers.power(1 + value * value, -HALF, facts)
    return cosine, value * cosine


def arc(kind: str, value: Scalar, facts: Facts) -> Scalar:
    """asin or atan."""
    if not value.free:
        for count in range(-6, 7):
            cosine, sine = _twelfths(count % 24)
            if factoring.vanishes(sine - (value if kind == "asin" else value * cosine)):
                return PI * Fraction(count, 12)
    inner: list[Scalar] = [base.args[0] for base, _ in value.factors() if base.kind in ("sin", "cos")]
    for own in inner:
        for angle in (own, PI / 2 - own, PI / 2 + own):
            cosine, sine = wave(angle, facts)
            ratio = value if kind == "asin" else value * cosine
            if ratio in (sine, -sine) and facts.shows(PI / 2 - angle, ">=") and facts.shows(PI / 2 + angle, ">="):
                return angle if ratio == sine else -angle
    return elementary.odd(kind, value)


def standard_arc(kind: str, value: Scalar, facts: Facts) -> Scalar:
    """The angle as an arcsine: of its sine or, as asin(s) = pi/2 - asin(c) for s >= 0, of its cosine."""
    cosine, sine = map(factoring.simplified, _arc_wave(kind, value, facts))
    if (side := facts.side(value)) and cosine.key < (sine * side).key:
        return (PI / 2 - arc("asin", cosine, facts)) * side
    return arc("asin", sine, facts)


def sinc(value: Scalar, facts: Facts) -> Scalar:
    found = facts.signs(value)
    if found == {0}:
        return ONE
    if 0 not in found:
        return wave(value, facts)[1] * powers.reciprocal(value, facts)
    return of(Atom("sinc", value if value.ordered[0][1] > 0 else -value))


def exponential(value: Scalar, name: str | None = None) -> Scalar:
    """Whole positive powers of sin and cos by Euler's formula; with a name, only those that involve it."""

    def converted(base: Atom, exponent: Scalar) -> Scalar:
        count = math.floor(exponent.value or 0)
        if base.kind not in ("sin", "cos") or count < 1 or (name is not None and name not in base.free):
            return monomial([(base, exponent)])
        up, down = (monomial([(E, I * base.args[0] * side)]) for side in (1, -1))
        euler = (up + down) / 2 if base.kind == "cos" else (down - up) * I / 2
        return euler**count * monomial([(base, exponent - count)])

    return total(product(converted(*power) for power in factors) * c for factors, c in value.ordered)


def parts(value: Scalar, facts: Facts) -> tuple[Scalar, Scalar]:
    """The real and the imaginary part."""
    terms = []
    for exponent, coefficient in collect(value, E).items():
        growth, angle = parts(exponent, facts) if IMAGINARY in exponent.free else (exponent, ZERO)
        cosine, sine = wave(angle, facts)
        terms.append(coefficient * elementary.exp(growth, facts) * (cosine + I * sine))
    return _split(total(terms))


def _split(value: Scalar) -> tuple[Scalar, Scalar]:
    by_power = collect(value, Atom("i"))
    real, imaginary = by_power.get(ZERO, ZERO), by_power.get(ONE, ZERO)
    if IMAGINARY in real.free | imaginary.free:
        raise Stuck("a complex number is nested too deeply")
    return real, imaginary


def squared_modulus(value: Scalar, facts: Facts) -> Scalar:
    real, imaginary = parts(value, facts)
    modulus = linearised(real * real + imaginary * imaginary, facts)
    strictly = facts.shows(real, "!=") or facts.shows(imaginary, "!=")
    facts.learn(modulus, ">" if strictly else ">=")
    return modulus


def linearised(value: Scalar, facts: Facts) -> Scalar:
    """A real value with its products of sines and cosines written as sums."""
    if all(base.kind not in ("sin", "cos") for base, _ in value.factors()):
        return value
    return parts(exponential(value), facts)[0]
