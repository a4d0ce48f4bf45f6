"""Proposes antiderivatives. The checker differentiates each, so a wrong one costs only time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from kernelproofs.algebra import display, elementary, factoring, powers
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.terms import HALF, ONE, PI, ZERO, Atom, Scalar, collect, monomial, of, symbol, total
from kernelproofs.checker.identity.integrals import polynomial
from kernelproofs.checker.identity.integrands import Term, linearly, termwise
from kernelproofs.formula.printer import show
from kernelproofs.rejection import Rejected, require
from kernelproofs_solvers import tasks


def proposals(integrand: Scalar, name: str, facts: Facts) -> Iterator[str]:
    """Raises `Stuck` where the answer depends on a sign that a case split could settle."""
    with suppress(_OtherForm):
        yield display.as_text(linearly(integrand, name, facts, termwise(name, partial(_of_term, name))))
        return
    tasks.load("sympy")
    from kernelproofs.identities.from_cas import antiderivative

    if (found := antiderivative(factoring.simplified(integrand), name)) is not None:
        yield show(found)


class _OtherForm(Exception):
    """The integrand is not one of the few forms that are quick to integrate."""


def _of_term(name: str, term: Term, facts: Facts) -> Scalar:
    if not term.exponent:
        return _of_power(name, term.rest, facts)
    try:
        exponent, factor = polynomial(term.exponent, name), polynomial(term.rest, name)
        require(max(exponent) <= 2, "the exponent has too high a degree")
    except Rejected:
        raise _OtherForm from None
    t, slope, curvature = symbol(name), exponent.get(1, ZERO), exponent.get(2, ZERO) * 2
    wave, parts = elementary.exp(term.exponent, facts), []
    # Integrate by parts from the top degree down, which leaves a multiple of exp(exponent) at most.
    for degree in range(max(factor), 0 if curvature else -1, -1):
        own = degree - 1 if curvature else degree
        coefficient = powers.divide(factor.get(degree, ZERO), curvature or slope, facts)
        parts.append(coefficient * t**own * wave)
        factor[own - 1] = factor.get(own - 1, ZERO) - coefficient * own
        if curvature:
            factor[own] = factor.get(own, ZERO) - coefficient * slope
    if curvature and factor.get(0):
        rate = powers.checked_power(-curvature / 2, HALF, facts)
        centre = powers.divide(-slope, curvature, facts)
        height = elementary.exp(slope * centre / 2, facts) * powers.power(PI, HALF, facts)
        edge = elementary.apply("erf", [rate * (t - centre)], facts)
        parts.append(powers.divide(factor[0] * height, rate * 2, facts) * edge)
    return total(parts)


def _of_power(name: str, value: Scalar, facts: Facts) -> Scalar:
    """Of (a t + b)^p."""
    factors = list(value.factors()) or [(Atom("name", name), ZERO)]
    base, exponent = factors[0]
    line = collect(of(base), Atom("name", name))
    if len(factors) > 1 or not line.keys() <= {ZERO, ONE} or any(name in c.free for c in [*line.values(), exponent]):
        raise _OtherForm
    if exponent == -ONE:
        return powers.divide(elementary.apply("log", [powers.absolute(of(base), facts)], facts), line[ONE], facts)
    return powers.divide(monomial([(base, exponent + 1)]), line[ONE] * (exponent + 1), facts)
