"""Rules that give an integral its value. Each shows that it converges absolutely."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from kernelproofs.algebra import (
    definiteness,
    derivatives,
    elementary,
    inverses,
    matrices,
    powers,
    quadratics,
    rebuild,
    zero,
)
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.matrices import Matrix
from kernelproofs.algebra.terms import (
    HALF,
    ONE,
    PI,
    ZERO,
    Atom,
    Scalar,
    Stuck,
    collect,
    of,
    separate,
    total,
)
from kernelproofs.algebra.translate import Translator, Value
from kernelproofs.checker.identity import asymptotics
from kernelproofs.checker.identity.integrands import Term, limits_of, read_integral, termwise
from kernelproofs.formula.properties import is_continuous_in
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import SCALAR, Apply, Name, Node, apply, substitute
from kernelproofs.formula.tree import ZERO as ZERO_TREE
from kernelproofs.rejection import require

if TYPE_CHECKING:
    from kernelproofs.checker.identity.lemmas import Use

_MAX_DEGREE = 200
# The atoms, other than functions, that are continuous in their parts.
_CONTINUOUS = ("name", "group", "sum", "prod", "trace", "det", "inverse", "unit")


def gaussian(use: Use) -> Value:
    integral = read_integral(use.node, use.translator)
    require(integral.low is None and integral.high is None, "the Gaussian integral runs over all space")
    if integral.variable.shape == SCALAR:
        return integral.evaluated(termwise(integral.name, partial(_on_the_line, integral.name)))
    return integral.evaluated(termwise(integral.name, partial(_in_space, integral.inner(integral.variable))))


def polynomial(value: Scalar, name: str) -> dict[int, Scalar]:
    """The coefficients by degree."""
    parts = collect(value, Atom("name", name))
    if any(degree.whole is None or degree.whole < 0 or name in part.free for degree, part in parts.items()):
        raise Stuck(f"a factor is not a polynomial in {name}")
    if any(degree.constant_term > _MAX_DEGREE for degree in parts):
        raise Stuck(f"a polynomial has a degree above {_MAX_DEGREE}")
    return {int(degree.constant_term): part for degree, part in parts.items()}


def _on_the_line(name: str, term: Term, facts: Facts) -> Scalar:
    edge = _erf_argument(term)
    exponent, factor = polynomial(term.exponent, name), polynomial(ONE if edge else term.rest, name)
    require(max(exponent, default=0) == 2, "the exponent is not quadratic")
    precision, slope = exponent[2] * -2, exponent.get(1, ZERO)
    facts.require(precision, ">", "the convergence of a Gaussian integral")
    variance = powers.reciprocal(precision, facts)
    mean = slope * variance
    moments = [ONE, mean]
    for k in range(1, max(factor)):
        moments.append(mean * moments[k] + variance * moments[k - 1] * k)
    mass = powers.power(PI * 2 * variance, HALF, facts) * elementary.exp(slope * mean / 2, facts)
    if edge:
        line = polynomial(edge, name)
        require(max(line) == 1, "the argument of erf is not linear")
        return mass * _mean_erf(line[1] * mean + line.get(0, ZERO), line[1] * line[1] * variance, facts)
    return mass * total(coefficient * moments[degree] for degree, coefficient in factor.items())


def _erf_argument(term: Term) -> Scalar | None:
    return term.rest.atom.args[0] if term.rest.atom and term.rest.atom.kind == "erf" else None


def _mean_erf(mean: Scalar, variance: Scalar, facts: Facts) -> Scalar:
    """For a real Gaussian u, E erf(u) = erf(E u/sqrt(1 + 2 Var u))."""
    facts.learn(variance, ">=")
    return elementary.apply("erf", [mean * powers.power(1 + variance * 2, -HALF, facts)], facts)


def _in_space(variable: Matrix, term: Term, facts: Facts) -> Scalar:
    """For a polynomial p and w ~ N(m, S), E p(w) is exp(D/2) p at m, where D p = trace(S Hessian p)."""
    assert variable.letter
    name, size = variable.letter.args[0], matrices.size_of(variable.shape[0])
    edge = _erf_argument(term)
    require(quadratics.is_polynomial(edge or term.rest, name), "a factor is not a polynomial")
    curvature, slope, _ = quadratics.coefficients(term.exponent, variable, facts)
    definiteness.require_definite(-curvature, facts, "the precision matrix of a Gaussian integral")
    covariance = inverses.inverse(-curvature, facts)
    mean = covariance @ slope
    volume = powers.power(PI * 2, size / 2, facts) * powers.power(inverses.determinant(-curvature, facts), -HALF, facts)
    mass = volume * elementary.exp(slope.dot(mean) / 2, facts)
    if edge:
        bend, direction, offset = quadratics.coefficients(edge, variable, facts)
        require(not bend, "the argument of erf is not linear")
        return mass * _mean_erf(direction.dot(mean) + offset, direction.dot(covariance @ direction), facts)
    series = [term.rest]
    while name in series[-1].free:
        series.append((covariance @ quadratics.hessian(series[-1], variable, facts)).trace() / (2 * len(series)))
    return mass * rebuild.substitute(total(series), {name: mean}, facts)


def antiderivative(use: Use) -> Value:
    """With data["everywhere"], F' = f on the whole line, and finite limits may come in either order."""
    everywhere, outer = use.data.get("everywhere") is True, use.translator.facts
    integral = read_integral(use.node, use.translator, on_whole_line=everywhere)
    require(integral.variable.shape == use.node.shape == SCALAR, "an antiderivative is a scalar function of a scalar")
    name, inner = integral.name, integral.inner
    integrand, primitive = inner.scalar(integral.body), inner.scalar(use.formula("antiderivative"))
    slope = derivatives.derivative(primitive, name, inner.facts)
    require(zero.is_zero(slope - integrand, inner.facts), "the derivative is not the integrand")
    if everywhere and integral.low is not None and integral.high is not None:
        low, high = (rebuild.substitute(primitive, {name: end}, outer) for end in (integral.low, integral.high))
        return high - low
    values = []
    for end, side in ((integral.low, -1), (integral.high, 1)):
        if _continued(integrand, name, end, outer) is None:
            moved, stretch, growth = asymptotics.at_end(integrand, name, end, side, outer)
            growth.require_integrable(moved * stretch)
        values.append(
            total(_limit(part, name, end, side, outer) for part in _by_continuity(primitive, name, end, outer)) * side
        )
    return total(values)


def _by_continuity(value: Scalar, name: str, end: Scalar | None, facts: Facts) -> list[Scalar]:
    """The terms that are continuous at the end, and the others."""
    continuous = total(term for term in value.split() if _continued(term, name, end, facts) is not None)
    return [continuous, value - continuous]


def _limit(value: Scalar, name: str, end: Scalar | None, side: int, facts: Facts) -> Scalar:
    if (found := _continued(value, name, end, facts)) is not None:
        return found
    moved, _, growth = asymptotics.at_end(value, name, end, side, facts)
    return growth.limit(moved)


def _continued(value: Scalar, name: str, end: Scalar | None, facts: Facts) -> Scalar | None:
    """The value at a finite end, if it is defined there and made of continuous functions."""
    if end is None or not _is_continuous(value, name, facts):
        return None
    try:
        return rebuild.substitute(value, {name: end}, facts, checked=True)
    except Stuck:
        return None


def _is_continuous(value: Scalar, name: str, facts: Facts) -> bool:
    """On its domain. A power with a varying exponent needs a fixed positive base, as 0^t jumps."""
    for base, exponent in value.powers():
        if (
            name in exponent.free
            and base.kind not in ("e", "prime")
            and (name in base.free or not facts.shows(of(base), ">"))
        ):
            return False
    return all(
        atom.kind != "call" and is_continuous_in(atom.kind, [name in arg.free for arg in atom.args])
        for atom in value.atoms()
        if name in atom.free and atom.kind not in _CONTINUOUS
    )


def split(use: Use) -> Value:
    body, variable = use.node.args[:2]
    first, last = limits_of(use.node)
    middle = use.formula("at")
    require(use.node.op == "integral" and variable.shape == middle.shape == SCALAR, "the cut must be a scalar")
    require(variable not in middle.free, "the cut involves the variable")
    pieces = (build("integral", body, variable, *limits) for limits in ((first, middle), (middle, last)))
    return use.translator(build("+", *pieces))


def orientation(use: Use) -> Value:
    require(use.node.op == "integral" and len(use.node.args) == 4, "the integral needs limits")
    body, variable, first, last = use.node.args
    if (
        not first.uses("oo")
        and not last.uses("oo")
        and use.translator.facts.shows(use.translator(build("+", first, build("neg", last))), "==")
    ):
        return ZERO if body.shape == SCALAR else Matrix(body.shape, {})
    return -use.translator(build("integral", body, variable, last, first))


def reflection(use: Use) -> Value:
    body, variable = use.node.args[:2]
    require(use.node.op == "integral" and variable.shape == SCALAR, "the variable must be a scalar")
    assert isinstance(variable, Name)
    first, last = map(_negated, limits_of(use.node))
    return use.translator(
        build("integral", substitute(body, {variable.name: apply("neg", variable)}), variable, last, first)
    )


def _negated(limit: Node) -> Node:
    if isinstance(limit, Apply) and limit.op == "neg":
        return limit.args[0]
    return limit if limit == ZERO_TREE else apply("neg", limit)


def even_extension(use: Use) -> Value:
    integral = read_integral(use.node, use.translator)
    require(integral.low == ZERO and integral.high is None, "the integral must run from 0 to oo")
    whole = use.translator.within(use.translator.facts.without(integral.name))
    mirrored = substitute(integral.body, {integral.name: apply("neg", integral.variable)})
    gap = whole(build("+", integral.body, build("neg", mirrored)))
    require(isinstance(gap, Scalar) and zero.is_zero(gap, whole.facts), "the integrand is not even")
    return use.translator(build("integral", integral.body, integral.variable)) * HALF


def assumed(use: Use) -> Value:
    integral = read_integral(use.node, use.translator)

    def evaluate(value: Scalar, facts: Facts) -> Scalar:
        return total(_from_assumption(term, use, integral.inner.within(facts)) for term in value.split())

    return integral.evaluated(evaluate)


def _from_assumption(term: Scalar, use: Use, inner: Translator) -> Scalar:
    variable = use.node.args[1]
    assert isinstance(variable, Name)
    fixed, varying = separate(term, variable.name)
    for condition in use.conditions:
        instances = [condition]
        if isinstance(condition, Apply) and condition.op == "forall" and not condition.uses("coordinate"):
            (index,) = condition.args[1].names
            instances = [substitute(condition.args[0], {index: Name(name)}) for name in sorted(varying.free)]
        for instance in instances:
            match instance:
                case Apply("==", (Apply("integral", (body, *rest)), value)) if tuple(rest) == use.node.args[1:]:
                    if use.translator.facts.shadowed.isdisjoint(condition.names) and variable not in value.free:
                        if value.shape == SCALAR and inner(body) == varying:
                            return fixed * inner.scalar(value)
    raise Stuck("no assumption gives the integral")
