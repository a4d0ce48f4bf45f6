"""Rules that give a series its value: Bernoulli's Fourier series, the binomial theorem, and splitting."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from kernelproofs.algebra import (
    elementary,
    powers,
    special,
    sums,
    trigonometry,
    zero,
)
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.terms import (
    MINUS_ONE,
    ONE,
    PI,
    ZERO,
    Atom,
    E,
    I,
    Scalar,
    collect,
    constant,
    monomial,
    of,
    separate,
    symbol,
    total,
)
from kernelproofs.algebra.translate import Value
from kernelproofs.checker.identity.integrals import polynomial
from kernelproofs.checker.identity.integrands import MINUS_INFINITY, linearly
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import INFINITY, SCALAR, Name, apply, substitute
from kernelproofs.formula.tree import ONE as ONE_TREE
from kernelproofs.formula.tree import ZERO as ZERO_TREE
from kernelproofs.rejection import require

if TYPE_CHECKING:
    from kernelproofs.checker.identity.lemmas import Use

MAX_HEAD = 30


@dataclass(frozen=True)
class Summation:
    """`outer` is the scope around the sum. An infinite upper limit is None."""

    name: str
    first: Scalar
    last: Scalar | None
    outer: Facts


def evaluated(use: Use, evaluate: Callable[[Summation, Scalar, Facts], Scalar]) -> Value:
    require(use.node.op == "sum", "the rule is about sums")
    body, index, first, last = use.node.args
    assert isinstance(index, Name)
    outer = use.translator
    require(not first.uses("oo"), "the sum must start somewhere")
    low, *high = outer.whole_limits([first] if last == INFINITY else [first, last])
    if high:
        outer.facts.require(high[0] - low, ">=", "a sum that may be empty")
    inner = outer.facts.ranging(index.name, low, high[0] if high else None)
    summed = Summation(index.name, low, high[0] if high else None, outer.facts)

    def each(value: Scalar, facts: Facts) -> Scalar:
        terms = (separate(term, index.name) for term in trigonometry.exponential(value, index.name).split())
        return trigonometry.parts(total(fixed * evaluate(summed, varying, facts) for fixed, varying in terms), facts)[0]

    return linearly(outer.within(inner)(body), index.name, inner, each)


def geometric_part(term: Scalar, name: str) -> tuple[list[tuple[Atom, Scalar, Scalar]], Scalar]:
    """The factors base^(slope k + intercept), and the product of the others."""
    found, others = [], []
    for base, exponent in term.factors():
        if name in exponent.free and name not in base.free:
            line = polynomial(exponent, name)
            require(max(line) == 1, "an exponent is not linear in the index")
            found.append((base, line[1], line.get(0, ZERO)))
        else:
            others.append((base, exponent))
    return found, monomial(others)


def checked_power(base: Atom, exponent: Scalar, facts: Facts) -> Scalar:
    if base == E:
        return elementary.exp(exponent, facts)
    return powers.checked_power(powers.base_value(base), exponent, facts)


def fourier_series(use: Use) -> Value:
    return evaluated(use, _fourier_series)


def _fourier_series(summed: Summation, term: Scalar, facts: Facts) -> Scalar:
    """A term exp(ikt)/k^p. Only one of its two parts has a closed form, so the other is a new unknown."""
    found, rest = geometric_part(term, summed.name)
    (degree, unit), *_ = collect(rest, Atom("name", summed.name)).items()
    order = -(degree.whole or 0)
    require(
        summed.last is None and summed.first == ONE and unit == ONE and 2 <= order <= MAX_HEAD,
        "the series has another form",
    )
    angle, scale = ZERO, ONE
    for base, slope, intercept in found:
        growth, turn = (ZERO, slope * PI) if base == MINUS_ONE else trigonometry.parts(slope, facts)
        require(base in (E, MINUS_ONE) and not growth and (base == E or slope.whole), "the series has another form")
        angle, scale = angle + turn, scale * checked_power(base, intercept, facts)
    side = facts.side(angle) or 0
    size = angle * side if side else powers.absolute(angle, facts)
    facts.require(PI * 2 - size, ">=", "the range of a Fourier series")
    turns = size * powers.reciprocal(PI * 2, facts)
    known = (PI * 2) ** order * sums.bernoulli(order, turns) * (-1) ** (order // 2 - 1) / (2 * math.factorial(order))
    at_zero = of(Atom("call", "#zeta", constant(order))) if order % 2 else ZERO
    other = of(Atom("call", "#clausen", constant(order), size)) if size else at_zero
    cosines, sines = (other, known) if order % 2 else (known, other)
    return scale * (cosines + I * sines * elementary.sign(angle, facts))


def binomial_theorem(use: Use) -> Value:
    return evaluated(use, _binomial_theorem)


def _binomial_theorem(summed: Summation, term: Scalar, facts: Facts) -> Scalar:
    """With [k]_j = k(k-1)...(k-j+1), the sum of [k]_j a^k b^(d-k)/(k! (d-k)!) is [d]_j a^j (a + b)^(d-j)/d!."""
    k, d, start = symbol(summed.name), summed.last, summed.first.whole
    require(d is not None and start in (0, 1), "the sum must run from 0 or 1 to the top of its binomial coefficient")
    assert d is not None
    found, rest = geometric_part(term, summed.name)
    weight = zero.standard(rest * special.gamma(k + 1, facts) * special.gamma(d - k + 1, facts), facts)
    a, b, scale = ONE, ONE, ONE
    for base, slope, intercept in found:
        falls = base != E and facts.side(slope) == -1
        a, b = (a, b * checked_power(base, -slope, facts)) if falls else (a * checked_power(base, slope, facts), b)
        scale *= checked_power(base, intercept + slope * d if falls else intercept, facts)
    coefficients, outer = polynomial(weight, summed.name), summed.outer
    differences = [total(c * j**degree for degree, c in coefficients.items()) for j in range(max(coefficients) + 1)]
    terms = [-differences[0] * powers.checked_power(b, d, outer)] if start else []
    for j in range(len(differences)):
        if differences[0]:
            moment = special.rising(d - j + 1, j) * a**j * powers.checked_power(a + b, d - j, outer)
            terms.append(differences[0] * moment / math.factorial(j))
        differences = [after - before for before, after in pairwise(differences)]
    return scale * total(terms) * powers.reciprocal(special.gamma(d + 1, facts), facts)


def split(use: Use) -> Value:
    """At a point within the range or, by subtraction, past its end."""
    require(use.node.op == "sum", "the rule is about sums")
    body, index, first, last = use.node.args
    middle, translator = use.formula("at"), use.translator
    require(
        middle.shape == SCALAR and index not in middle.free and not first.uses("oo"), "the cut must be a whole number"
    )
    low, cut, *high = translator.whole_limits([first, middle] if last == INFINITY else [first, middle, last])
    translator.facts.require(cut - low + 1, ">=", "the order of a sum's limits")
    head = build("sum", body, index, first, middle)
    if not high or translator.facts.shows(high[0] - cut, ">="):
        return translator(build("+", head, build("sum", body, index, apply("+", middle, ONE_TREE), last)))
    translator.facts.require(cut - high[0], ">=", "the order of a sum's limits")
    translator.facts.require(high[0] - low + 1, ">=", "the order of a sum's limits")
    return translator(head) - translator(build("sum", body, index, apply("+", last, ONE_TREE), middle))


def two_sided(use: Use) -> Value:
    require(use.node.op == "sum" and use.node.args[2:] == (MINUS_INFINITY, INFINITY), "the sum has other limits")
    body, index = use.node.args[:2]
    assert isinstance(index, Name)
    halves = (body, ZERO_TREE), (substitute(body, {index.name: apply("neg", index)}), ONE_TREE)
    return use.translator(build("+", *(build("sum", term, index, first, INFINITY) for term, first in halves)))
