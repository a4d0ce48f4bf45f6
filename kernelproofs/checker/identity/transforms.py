"""Classical definite integrals: Euler's gamma and beta integrals, and two that give Bessel functions."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

from kernelproofs.algebra import elementary, powers, special, trigonometry
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.terms import HALF, ONE, PI, ZERO, Atom, Scalar, collect, constant, of, symbol, total
from kernelproofs.algebra.translate import Value
from kernelproofs.checker.identity.integrals import polynomial
from kernelproofs.checker.identity.integrands import Term, read_integral, termwise
from kernelproofs.rejection import require

if TYPE_CHECKING:
    from kernelproofs.checker.identity.lemmas import Use

_MAX_POLE = 20


def _gamma(value: Scalar, facts: Facts) -> Scalar:
    facts.require(value, ">", "the convergence of an integral")
    return special.gamma(value, facts)


def _by_power(value: Scalar, name: str) -> dict[Scalar, Scalar]:
    parts = collect(value, Atom("name", name))
    require(all(name not in p.free | c.free for p, c in parts.items()), "a factor is not a sum of powers")
    return parts


def _shape(rest: Scalar, name: str) -> tuple[Scalar, Scalar, Scalar]:
    """(s, g, q) with rest = t^s g^q for a sum g; g is 1 and q is 0 if there is none."""
    factors = dict(rest.factors())
    degree = factors.pop(Atom("name", name), ZERO)
    require(len(factors) <= 1 and all(base.kind == "group" for base in factors), "the integrand has another form")
    base, exponent = next(((of(base), exponent) for base, exponent in factors.items()), (ONE, ZERO))
    require(name not in degree.free | exponent.free, "an exponent involves the variable")
    return degree, base, exponent


def half_line(use: Use) -> Value:
    integral = read_integral(use.node, use.translator)
    require(integral.low == ZERO and integral.high is None, "the integral must run from 0 to oo")
    return integral.evaluated(termwise(integral.name, partial(_on_half_line, integral.name)))


def _on_half_line(name: str, term: Term, facts: Facts) -> Scalar:
    degree, base, exponent = _shape(term.rest, name)
    parts = _by_power(base if exponent else -term.exponent, name)
    require(not (exponent and term.exponent), "the integrand has another form")
    for coefficient in parts.values():
        facts.require(coefficient, ">", "the convergence of an integral")
    rates = sorted((p for p in parts if p), key=lambda p: -(p.value or 0))
    require(
        rates and (set(parts) == {rates[0], ZERO if exponent else -rates[0]} or len(parts) == 1),
        "the integrand has another form",
    )
    # Substituting u = t^p leaves p = 1.
    order, a = powers.divide(degree + 1, rates[0], facts), parts[rates[0]]
    stretch = powers.reciprocal(powers.absolute(rates[0], facts), facts)
    if exponent:
        scale = powers.power(parts[ZERO], exponent + order, facts) * powers.power(a, -order, facts)
        return stretch * scale * _beta(order, -exponent - order, facts)
    if len(parts) == 1:
        return stretch * _gamma(order, facts) * powers.power(a, -order, facts)
    b = parts[-rates[0]]
    ratio = powers.power(b, order / 2, facts) * powers.power(a, -order / 2, facts)
    return stretch * ratio * special.besselk(order, powers.power(a * b * 4, HALF, facts), facts) * 2


def _beta(a: Scalar, b: Scalar, facts: Facts) -> Scalar:
    return _gamma(a, facts) * _gamma(b, facts) * powers.reciprocal(special.gamma(a + b, facts), facts)


def beta(use: Use) -> Value:
    integral = read_integral(use.node, use.translator)
    require(integral.low == ZERO and integral.high == ONE, "the integral must run from 0 to 1")

    def evaluate(term: Term, facts: Facts) -> Scalar:
        degree, base, exponent = _shape(term.rest, integral.name)
        require(not term.exponent and base in (ONE, 1 - symbol(integral.name)), "the integrand has another form")
        return _beta(degree + 1, exponent + 1, facts)

    return integral.evaluated(termwise(integral.name, evaluate))


def matern_spectrum(use: Use) -> Value:
    integral = read_integral(use.node, use.translator)
    require(integral.low is None and integral.high is None, "the integral must run over the whole line")
    return integral.evaluated(termwise(integral.name, partial(_fourier, integral.name)))


def _fourier(name: str, term: Term, facts: Facts) -> Scalar:
    """Of exp(i w t) (c + b w^2)^-v, which is b^-v exp(i w t) (a^2 + w^2)^-v."""
    degree, base, exponent = _shape(term.rest, name)
    quadratic, wave = polynomial(base, name), polynomial(term.exponent, name)
    require(not degree and set(quadratic) == {0, 2} and set(wave) <= {1}, "the integrand has another form")
    damping, frequency = trigonometry.parts(wave.get(1, ZERO), facts)
    require(not damping, "the integrand grows")
    for value in (quadratic[0], quadratic[2], -exponent - HALF):
        facts.require(value, ">", "the convergence of an integral")
    a = powers.power(quadratic[0] * powers.reciprocal(quadratic[2], facts), HALF, facts)
    lag, scale = a * powers.absolute(frequency, facts), powers.power(quadratic[2], exponent, facts)
    scale *= powers.power(a, exponent * 2 + 1, facts)
    if exponent.whole is not None and (m := -exponent.whole - 1) <= _MAX_POLE:
        f = math.factorial
        series = total((lag * 2) ** k * f(2 * m - k) / (f(k) * f(m - k)) for k in range(m + 1))
        return scale * PI * elementary.exp(-lag, facts) * series / (f(m) << 2 * m)
    order = -exponent - HALF
    if facts.shows(frequency, "=="):
        return scale * _beta(HALF, order, facts)
    facts.require(frequency, "!=", "the argument of besselk")
    profile = powers.power(lag / 2, order, facts) * special.besselk(order, lag, facts) * constant(2)
    return scale * powers.power(PI, HALF, facts) * profile * powers.reciprocal(special.gamma(-exponent, facts), facts)
