"""What the rules for integrals share: the range, linearity, and the shape of one term."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from kernelproofs.algebra import derivatives, elementary, matrices, powers, sums, trigonometry
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.intervals import Interval
from kernelproofs.algebra.terms import (
    ONE,
    Atom,
    E,
    Scalar,
    fresh,
    monomial,
    separate,
    symbol,
    total,
)
from kernelproofs.algebra.translate import Translator, Value
from kernelproofs.formula.tree import INFINITY, Apply, Name, Node, apply
from kernelproofs.rejection import require

Evaluate = Callable[[Scalar, Facts], Scalar]
MINUS_INFINITY = apply("neg", INFINITY)


@dataclass(frozen=True)
class Integral:
    """An infinite limit is None. `inner` is the scope of the integrand, on the open range."""

    body: Node
    variable: Name
    low: Scalar | None
    high: Scalar | None
    inner: Translator

    @property
    def name(self) -> str:
        return self.variable.name

    def evaluated(self, evaluate: Evaluate) -> Value:
        return linearly(self.inner(self.body), self.name, self.inner.facts, evaluate)


def limits_of(node: Apply) -> tuple[Node, Node]:
    return (node.args[2], node.args[3]) if len(node.args) == 4 else (MINUS_INFINITY, INFINITY)


def read_integral(node: Apply, outer: Translator, *, on_whole_line: bool = False) -> Integral:
    """Its lower limit must be provably below its upper one, unless the scope is to be the whole line."""
    require(node.op == "integral", "the rule is about integrals")
    body, variable = node.args[:2]
    assert isinstance(variable, Name)
    first, last = limits_of(node)
    require(first != INFINITY and last != MINUS_INFINITY, "the limits are in descending order")
    low, high = (None if limit in (INFINITY, MINUS_INFINITY) else outer.scalar(limit) for limit in (first, last))
    facts, t = outer.facts.without(variable.name), symbol(variable.name)
    if on_whole_line:
        return Integral(body, variable, low, high, outer.within(facts))
    if low is not None and high is not None:
        outer.facts.require(high - low, ">", "the order of an integral's limits")
    if low is not None:
        facts.assume(t - low, ">")
        facts.note(t, Interval(low=facts.bounds(low).low))
    if high is not None:
        facts.assume(high - t, ">")
        facts.note(t, Interval(high=facts.bounds(high).high))
    return Integral(body, variable, low, high, outer.within(facts))


def linearly(value: Value, name: str, facts: Facts, evaluate: Evaluate) -> Value:
    """Extend a linear operation in `name` to matrices, and move it inside finite sums."""
    if not isinstance(value, Scalar):
        probe = matrices.named(fresh("p", value.free), value.shape)
        return derivatives.represented(linearly(probe.dot(value), name, facts, evaluate), probe, facts)
    plain, results = [], []
    for term in value.split():
        if (atom := _inner_sum(term, name)) is None:
            plain.append(term)
            continue
        body, index, inner = sums.opened(atom, facts, term.free)
        each = linearly(term * monomial([(atom, -ONE)]) * body, name, inner, evaluate)
        results.append(sums.summed(each, index, atom.args[1], atom.args[2], facts))
    return total([*results, *([evaluate(total(plain), facts)] if plain else [])])


def _inner_sum(term: Scalar, name: str) -> Atom | None:
    for base, exponent in term.factors():
        if base.kind == "sum" and name in base.free and (exponent.whole or 0) > 0:
            if name not in base.args[1].free | base.args[2].free:
                return base
    return None


@dataclass(frozen=True)
class Term:
    """fixed * exp(exponent) * rest, where only `fixed` is free of the variable. It may be complex."""

    fixed: Scalar
    exponent: Scalar
    rest: Scalar


def terms_of(value: Scalar, name: str, facts: Facts) -> list[Term]:
    """With sines, cosines and powers of constants written as exponentials."""
    terms = []
    for fixed, varying in (separate(term, name) for term in trigonometry.exponential(value, name).split()):
        exponents, rest = [], []
        for base, exponent in varying.factors():
            if name in base.free:
                rest.append((base, exponent))
            else:
                inner = powers.base_value(base)
                exponents.append(exponent if base == E else exponent * elementary.apply("log", [inner], facts))
        steady = total(part for part in total(exponents).split() if name not in part.free)
        terms.append(Term(fixed * elementary.exp(steady, facts), total(exponents) - steady, monomial(rest)))
    return terms


def termwise(name: str, evaluate: Callable[[Term, Facts], Scalar]) -> Evaluate:
    """Apply a linear operation to each term of a real value. Imaginary parts cancel, so they are dropped."""

    def whole(value: Scalar, facts: Facts) -> Scalar:
        return trigonometry.parts(total(t.fixed * evaluate(t, facts) for t in terms_of(value, name, facts)), facts)[0]

    return whole
