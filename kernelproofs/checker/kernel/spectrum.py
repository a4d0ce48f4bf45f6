"""Bochner's theorem, for profiles whose Fourier transform has a closed form."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import pairwise

from flint import fmpq_poly

from kernelproofs.algebra import derivatives, factoring, rebuild, trigonometry
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.terms import (
    IMAGINARY,
    ZERO,
    Atom,
    E,
    Scalar,
    collect,
    monomial,
    separate,
    symbol,
    total,
)
from kernelproofs.algebra.translate import Translator
from kernelproofs.checker.kernel.inference import Conclusion, Inference, Law, laws_into
from kernelproofs.checker.kernel.radial import euclidean
from kernelproofs.formula import balls
from kernelproofs.formula.kernel_trees import formula
from kernelproofs.formula.tree import Name, Node, substitute
from kernelproofs.rejection import Rejected, require

LAWS: list[Law] = []
law = laws_into(LAWS)

_RATE, _FREQUENCY = "#rate", "#frequency"
_MAX_DEGREE = 12
# The Fourier transforms in d dimensions of exp(-a r) and of exp(-a r^2), at the squared frequency s.
_TRANSFORMS = {
    1: "2^d*pi^((d - 1)/2)*gamma((d + 1)/2)*a*(a^2 + s)^(-(d + 1)/2)",
    2: "(pi/a)^(d/2)*exp(-s/(4*a))",
}


@law(
    "bochner",
    "A sum of terms r^j exp(-a r), r^(2j) exp(-a r^2) and, for odd d, r^j exp(-a r) times cos(b r) or sin(b r), is PSD "
    "for a distance r in d dimensions if its Fourier transform there is nonnegative.",
    "Bochner (1933); Stein and Weiss (1971), Introduction to Fourier Analysis on Euclidean Spaces",
)
def bochner(step: Inference) -> Conclusion:
    (g,), f, t = step.given("cnd"), step.profile("f"), step.space.t
    r, rank = euclidean(step, g)
    d = step.constant("d")
    step.need("d integer", d=d)
    step.need("d >= rank", d=d, rank=rank)
    scope = step.space.translator([formula("t >= 0", t=t)])
    terms = trigonometry.exponential(scope.scalar(f), t.name).split()
    scope.facts.assume(symbol(_RATE), ">")
    scope.facts.assume(symbol(_FREQUENCY), ">=")
    density = total(_transform(term, t.name, d, scope) for term in terms)
    require(_is_nonnegative(trigonometry.parts(density, scope.facts)[0], scope.facts), "the spectrum may be negative")
    return Conclusion("psd", substitute(f, {t.name: r}))


def _transform(term: Scalar, t: str, d: Node, scope: Translator) -> Scalar:
    """Each factor of r, or of r^2 beside a Gaussian, is a derivative in -a."""
    facts, (fixed, varying) = scope.facts, separate(term, t)
    powers = dict(varying.factors())
    degree, decay = powers.pop(Atom("name", t), ZERO).whole, collect(-powers.pop(E, ZERO), Atom("name", t))
    if powers or degree is None or len(decay) != 1 or not 0 <= degree <= _MAX_DEGREE:
        raise Rejected("a term has no known Fourier transform")
    ((exponent, rate),) = decay.items()
    order = exponent.whole or 0
    require(
        order in _TRANSFORMS and degree % order == 0 and t not in rate.free, "a term has no known Fourier transform"
    )
    require(order == 1 or IMAGINARY not in rate.free, "a Gaussian must be real")
    facts.require(trigonometry.parts(rate, facts)[0], ">", "a rate of decay")
    value = scope.scalar(formula(_TRANSFORMS[order], a=Name(_RATE), s=Name(_FREQUENCY), d=d))
    for _ in range(degree // order):
        value = -derivatives.derivative(value, _RATE, facts)
    # A complex a with positive real part keeps a^2 + s from 0, and the algebra refuses its fractional powers.
    return fixed * rebuild.substitute(value, {_RATE: rate}, facts)


def _is_nonnegative(density: Scalar, facts: Facts) -> bool:
    if facts.shows(density, ">="):
        return True
    numerator, scale = factoring.cleared(density)
    if not facts.shows(scale, ">"):
        return False
    by_rate: dict[Scalar, Scalar] = {}
    for exponent, coefficient in collect(numerator, E).items():
        fixed, varying = separate(monomial([(E, exponent)]), _FREQUENCY)
        rate = dict(varying.factors()).get(E, ZERO)
        by_rate[rate] = by_rate.get(rate, ZERO) + fixed * coefficient
    doubtful = [rate for rate, part in by_rate.items() if not _is_nonnegative_polynomial(part, facts)]
    if len(doubtful) != 1:
        return not doubtful
    # Divide by the doubtful term's exponential. Those that then grow are at least their Taylor polynomials.
    rest = by_rate.pop(doubtful[0])
    growing = {rate - doubtful[0]: part for rate, part in by_rate.items() if facts.shows(rate - doubtful[0], ">=")}
    return any(
        _is_nonnegative_polynomial(rest + total(part * _taylor(rate, terms) for rate, part in growing.items()), facts)
        for terms in (1, 2, 3, _MAX_DEGREE)
    )


def _taylor(exponent: Scalar, terms: int) -> Scalar:
    return total(exponent**j / math.factorial(j) for j in range(terms))


def _is_nonnegative_polynomial(value: Scalar, facts: Facts) -> bool:
    """For s >= 0. Lowering each coefficient to a rational only lowers the value."""
    parts = collect(value, Atom("name", _FREQUENCY))
    if all(facts.shows(part, ">=") for part in parts.values()):
        return True
    lows = {exponent.whole: facts.bounds(part).low for exponent, part in parts.items()}
    degrees = [degree for degree in lows if degree is not None and 0 <= degree <= 4 * _MAX_DEGREE]
    if len(degrees) == len(parts) and all(isinstance(low, Fraction) for low in lows.values()):
        lower = fmpq_poly([balls.exact(Fraction(lows.get(j, 0))) for j in range(max(degrees) + 1)])
        if _keeps_its_sign(lower) and lower.leading_coefficient() >= 0:
            return True
    return facts.shows(value, ">=")


def _keeps_its_sign(polynomial: fmpq_poly) -> bool:
    """Whether no factor of odd multiplicity has a positive root, by Sturm's theorem."""
    for factor, count in polynomial.factor()[1]:
        if count % 2 and factor(0):
            chain = [factor, factor.derivative()]
            while chain[-1].degree() > 0:
                chain.append(-(chain[-2] % chain[-1]))
            ends = ([p(0) for p in chain if p(0)], [p.leading_coefficient() for p in chain])
            if len({sum(a * b < 0 for a, b in pairwise(values)) for values in ends}) > 1:
                return False
    return True
