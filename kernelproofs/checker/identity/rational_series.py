"""Series whose term is a rational function of the index with rational poles, by partial fractions."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from flint import fmpq, fmpq_poly

from kernelproofs.algebra import elementary, factoring, zero
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.terms import PI, Scalar, constant, of, total
from kernelproofs.checker.identity.integrals import polynomial
from kernelproofs.formula.balls import exact, fraction
from kernelproofs.formula.tree import INFINITY, SCALAR, Name
from kernelproofs.rejection import require

if TYPE_CHECKING:
    from kernelproofs.checker.identity.lemmas import Use

_MAX_DEGREE, _MAX_SHIFT = 24, 200
# digamma(1) - digamma(a) as multiples of log 2 and pi, by Gauss's digamma theorem.
_DIGAMMA = {Fraction(1): (0, 0), Fraction(1, 2): (2, 0), Fraction(1, 4): (3, 1), Fraction(3, 4): (3, -1)}


def rational_series(use: Use) -> Scalar:
    require(use.node.op == "sum" and use.node.args[3] == INFINITY and use.node.shape == SCALAR, "it is no series")
    body, index, first, _ = use.node.args
    assert isinstance(index, Name)
    require(
        not first.uses("oo") and (start := use.translator.scalar(first).whole) is not None, "it must start at a number"
    )
    assert start is not None
    inner = use.translator.facts.ranging(index.name, constant(start), None)
    top, bottom = _quotient(zero.standard(use.translator.within(inner).scalar(body), inner), index.name)
    require(top.degree() + 2 <= bottom.degree(), "the series does not converge absolutely")
    return total(_hurwitz(order, start - pole, inner) * c for pole, order, c in _partial_fractions(top, bottom))


def _quotient(value: Scalar, name: str) -> tuple[Any, Any]:
    def as_polynomial(part: Scalar) -> Any:
        coefficients = {degree: c.value for degree, c in polynomial(part, name).items()}
        require(None not in coefficients.values(), "the term has a parameter")
        return fmpq_poly([exact(coefficients.get(k) or 0) for k in range(max(coefficients, default=0) + 1)])

    content, parts = factoring.factor(value)
    require(content, "the term is zero")
    top, bottom = fmpq_poly([exact(content.ordered[0][1])]), fmpq_poly([1])
    for base, count in [*((of(b), e.whole) for b, e in content.factors()), *parts]:
        require(count is not None and abs(count) <= _MAX_DEGREE, "the term is not a rational function")
        assert count is not None
        top, bottom = top * as_polynomial(base) ** max(count, 0), bottom * as_polynomial(base) ** max(-count, 0)
        require(max(top.degree(), bottom.degree()) <= _MAX_DEGREE, "the degree is too high")
    return top, bottom


def _partial_fractions(top: Any, bottom: Any) -> Iterator[tuple[Fraction, int, Fraction]]:
    """(r, p, c) for each term c/(k - r)^p. The highest order at a pole is read off, subtracted and cancelled."""
    roots = bottom.roots()
    require(sum(count for _, count in roots) == bottom.degree(), "a pole is not rational")
    for root, count in roots:
        line = fmpq_poly([-root, 1])
        rest, numerator = bottom // line**count, top
        for order in range(count, 0, -1):
            coefficient = numerator(root) / rest(root)
            numerator = (numerator - rest * coefficient) // line
            if coefficient:
                yield fraction(root), order, fraction(coefficient)


def _hurwitz(order: int, a: Fraction, facts: Facts) -> Scalar:
    """The sum over k >= 0 of 1/(k + a)^order. For order 1 it is less the harmonic series, which cancels overall."""
    shift = math.ceil(a) - 1
    base = a - shift
    require(abs(shift) <= _MAX_SHIFT and (shift >= 0 or base != 1), "a pole is in the range, or far from it")
    extra = sum((a + k) ** -order for k in range(-shift)) - sum((base + k) ** -order for k in range(shift))
    if order == 1:
        require(base in _DIGAMMA, "the digamma function has no tabled value there")
        logs, half_turns = _DIGAMMA[base]
        return elementary.log(constant(2), facts) * logs + PI * Fraction(half_turns, 2) + extra
    require(order % 2 == 0 and base.denominator <= 2, "the zeta function has no closed form there")
    zeta = (PI * 2) ** order * abs(fraction(fmpq.bernoulli(order))) / (2 * math.factorial(order))
    return zeta * (1 if base == 1 else 2**order - 1) + extra
