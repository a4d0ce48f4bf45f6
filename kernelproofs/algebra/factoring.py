"""Common denominators and factorisation, treating distinct atoms as independent variables."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache

from flint import fmpq, fmpq_mpoly_ctx

from kernelproofs import budget
from kernelproofs.algebra.terms import (
    MINUS_ONE,
    ONE,
    ZERO,
    Atom,
    Monomial,
    Scalar,
    constant,
    monomial,
    product,
    raised,
    total,
)
from kernelproofs.formula.balls import fraction

# FLINT cannot be interrupted, so it gets only what it factors in milliseconds.
_MAX_TERMS, _MAX_VARIABLES, _MAX_DEGREE, _MAX_BITS = 300, 30, 40, 400

Generator = tuple[Atom, Scalar]


def cleared(value: Scalar) -> tuple[Scalar, Scalar]:
    """(numerator, scale) with value = numerator * scale, and no sum left in a denominator of the first."""
    scale = ONE
    while below := [(b, e.value) for b, e in value.factors() if b.kind == "group" and e.value and e.value < 0]:
        group = max((base for base, _ in below), key=lambda base: len(base.key))
        count = constant(-min(math.floor(exponent) for base, exponent in below if base == group))
        value = total(monomial((*factors, (group, count)), c) for factors, c in value.terms.items())
        scale *= monomial([(group, -count)])
    return _aligned(value), scale


def vanishes(value: Scalar) -> bool:
    """Whether the value is zero as a rational function of its atoms."""
    return not cleared(value)[0]


def _least_exponents(value: Scalar) -> dict[Generator, Scalar]:
    """For each power, the least that occurs among those that differ from it by a whole number.

    That one is defined, since it occurs; a lower one might not be.
    """
    classes: dict[Generator, list[Scalar]] = {}
    for base, exponent in value.factors():
        classes.setdefault((base, exponent - math.floor(exponent.constant_term)), []).append(exponent)
    least = {}
    for (base, rest), exponents in classes.items():
        sometimes_absent = [ZERO] if not rest and len(exponents) < len(value.terms) else []
        lowest = min(exponents + sometimes_absent, key=lambda exponent: exponent.constant_term)
        least.update({(base, exponent): lowest for exponent in exponents})
    return least


def _aligned(value: Scalar) -> Scalar:
    """g^(p+k) becomes g^p times g^k multiplied out."""
    if all(base.kind != "group" for base, _ in value.factors()):
        return value
    least = _least_exponents(value)

    def lowered(base: Atom, exponent: Scalar) -> Scalar:
        if base.kind != "group":
            return monomial([(base, exponent)])
        inner: Scalar = base.args[0]
        return monomial([(base, least[base, exponent])]) * inner ** int(
            (exponent - least[base, exponent]).constant_term
        )

    if all(base.kind != "group" or lowest == exponent for (base, exponent), lowest in least.items()):
        return value
    return total(product(lowered(*factor) for factor in factors) * c for factors, c in value.terms.items())


@lru_cache(maxsize=2048)
def factor(value: Scalar) -> tuple[Scalar, tuple[tuple[Scalar, int], ...]]:
    """(content, factors): a single term, and sums with their multiplicities. Their product is the value."""
    numerator, scale = cleared(value) if len(value.terms) > 1 else (value, ONE)
    if len(numerator.terms) <= 1:
        result = numerator * scale
        return (result, ()) if len(result.terms) <= 1 else (ONE, ((result, 1),))
    generators, rows = _as_polynomial(numerator)
    shift = [min(column) for column in zip(*rows, strict=True)]
    rows = {tuple(k - low for k, low in zip(row, shift, strict=True)): c for row, c in rows.items()}
    content = [*zip(generators, shift, strict=True), *((power, 1) for power in scale.factors())]
    common = monomial((base, exponent * k) for (base, exponent), k in content)
    unit, parts = _irreducible(rows)
    found = []
    for part, count in parts:
        terms = (
            monomial([(b, e * k) for (b, e), k in zip(generators, row, strict=True)], c) for row, c in part.items()
        )
        size, primitive = _primitive(total(terms), common)
        unit *= size**count
        found.append((primitive, count))
    return _merged(common * unit, found)


def _merged(content: Scalar, factors: list[tuple[Scalar, int]]) -> tuple[Scalar, tuple[tuple[Scalar, int], ...]]:
    """Cancel factors against the denominators of the content."""
    if len(content.terms) > 1:
        content, factors = ONE, [*factors, (content, 1)]
    kept = []
    for part, count in sorted(factors, key=lambda item: item[0].key):
        group = Atom("group", part)
        below = math.floor(dict(content.factors()).get(group, ZERO).value or 0)
        cancelled = min(count, max(0, -below))
        content = total(monomial((*m, (group, constant(cancelled))), c) for m, c in content.terms.items())
        if count > cancelled:
            kept.append((part, count - cancelled))
    return content, tuple(kept)


def simplified(value: Scalar) -> Scalar:
    """One numerator over one denominator, with common factors cancelled."""
    if all(base.kind != "group" for base, _ in value.factors()):
        return value
    content, factors = factor(value)
    return content * product(raised(part, constant(count)) for part, count in factors)


def _as_polynomial(value: Scalar) -> tuple[list[Generator], dict[tuple[int, ...], Fraction]]:
    """Powers that generate the monomials, and each monomial's whole exponents in them."""
    least = _least_exponents(value)
    shares = [_shares(factors, least) for factors, _ in value.ordered]
    steps: dict[Generator, int] = {}
    for share in shares:
        for generator, amount in share.items():
            steps[generator] = math.lcm(steps.get(generator, 1), amount.denominator)
    rows = [tuple(int(share.get(generator, 0) * step) for generator, step in steps.items()) for share in shares]
    generators = [(base, exponent / step) for (base, exponent), step in steps.items()]
    return generators, dict(zip(rows, (c for _, c in value.ordered), strict=True))


def _shares(factors: Monomial, least: dict[Generator, Scalar]) -> dict[Generator, Fraction]:
    shares = {}
    for base, exponent in factors:
        if exponent.value is not None or (base.kind in ("e", "pi", "prime") and base != MINUS_ONE):
            shares.update({(base, Scalar({part: Fraction(1)})): c for part, c in exponent.ordered})
        else:
            shares[base, least[base, exponent]] = Fraction(1)
            shares[base, ONE] = (exponent - least[base, exponent]).constant_term
    return shares


Polynomial = dict[tuple[int, ...], Fraction]


def _irreducible(rows: Polynomial) -> tuple[Fraction, list[tuple[Polynomial, int]]]:
    variables, degree = len(next(iter(rows))), max(map(sum, rows))
    bits = max(c.numerator.bit_length() + c.denominator.bit_length() for c in rows.values())
    if degree < 2 or len(rows) > _MAX_TERMS or variables > _MAX_VARIABLES or degree > _MAX_DEGREE or bits > _MAX_BITS:
        return Fraction(1), [(rows, 1)]
    budget.tick(10 * len(rows))
    ring = fmpq_mpoly_ctx.get(("v", variables), "lex")
    unit, parts = ring.from_dict({row: fmpq(c.numerator, c.denominator) for row, c in rows.items()}).factor()
    return fraction(unit), [
        ({tuple(map(int, row)): fraction(c) for row, c in part.to_dict().items()}, int(count)) for part, count in parts
    ]


def _primitive(value: Scalar, beside: Scalar) -> tuple[Fraction, Scalar]:
    """(size, p) with coprime whole coefficients in p, led by a positive one unless -p is a base in `beside`."""
    coefficients = [c for _, c in value.ordered]
    if not coefficients:
        return Fraction(0), ONE
    size = Fraction(math.gcd(*(c.numerator for c in coefficients)), math.lcm(*(c.denominator for c in coefficients)))
    size *= 1 if coefficients[0] > 0 else -1
    if Atom("group", value / -size) in {base for base, _ in beside.factors()}:
        size = -size
    return size, value / size
