"""Strategies for conditionally negative definite kernels."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from kernelproofs.algebra import factoring, powers, rebuild, terms
from kernelproofs.algebra.display import as_tree
from kernelproofs.algebra.terms import Scalar, Stuck, total
from kernelproofs.checker.kernel.inference import Theorem
from kernelproofs.formula.kernel_trees import added, formula, has_points, is_mixed, mirrored, multiplied, negated
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import ONE, SCALAR, ZERO, Apply, Node, apply
from kernelproofs.psd.proofs.closure import scaled
from kernelproofs.psd.proofs.parts import (
    Power,
    by_mixed_part,
    factored,
    factors_of,
    feature_of,
    mixes,
    points_in,
    quotient,
    split,
)
from kernelproofs.psd.proofs.prover import Candidates, Prover
from kernelproofs.psd.proofs.separable import separated, squares


def _additive(p: Prover, value: Scalar) -> Theorem | None:
    constant = total(term for term in value.split() if not points_in(term))
    return p.apply("additive", f=as_tree(feature_of(value) + constant / 2))


def by_additive(p: Prover, node: Node) -> Candidates:
    if not any(map(is_mixed, node.children)) and not any(map(mixes, p.value(node).split())):
        yield _additive(p, p.value(node))


def _square(p: Prover, base: Node) -> Theorem | None:
    """For the square of a length or of a difference."""
    inner = base.args[0] if isinstance(base, Apply) and base.op in ("norm", "abs") else base
    if inner.shape != SCALAR:
        vector = p.scope(inner)
        left = rebuild.Rebuilder(p.facts, {"z": p.scope(build("*", ZERO, p.space.x))}).matrix(vector)
        if len(left.terms) == 1 and not points_in(c := next(iter(left.terms.values()))) and not inner.uses("list"):
            return scaled(p, p.apply("distance", f=p.space.x), as_tree(c * c))
        halves = inner.args if isinstance(inner, Apply) and inner.op == "+" else ()
        return p.apply("distance", f=next((half for half in halves if "z" not in half.names), as_tree(left)))
    value = p.value(inner)
    if any(map(mixes, value.split())) or not (f := feature_of(value)):
        return None
    c = split(f).constant if len(f.terms) == 1 else terms.ONE
    return scaled(p, p.apply("distance", f=as_tree(quotient(p, f, c))), as_tree(c * c))


def by_power(p: Prover, node: Node) -> Candidates:
    match factors_of(p, node):
        case [Power(base, exponent)] if is_mixed(base):
            is_length = isinstance(base, Apply) and base.op in ("norm", "abs")
            if exponent.value == 2:
                yield _square(p, base)
            elif is_length:
                square = formula("b^2", b=base.args[0] if isinstance(base, Apply) and base.op == "abs" else base)
                yield p.apply("fractional-power", [p.cnd(square)], a=as_tree(exponent / 2))
            if exponent != terms.ONE and not is_length and not p.facts.shows(exponent, "<"):
                yield p.apply("fractional-power", [p.cnd(base)], a=as_tree(exponent))
        case [_, _, *_] as factors:
            # A power that was distributed over a quotient, such as (g/(1 + g))^a.
            for a in dict.fromkeys(f.exponent for f in factors if f.exponent.whole is None):
                base = multiplied(Power(f.base, quotient(p, f.exponent, a)).tree for f in factors)
                if p.facts.shows(a, ">") and p.facts.shows(1 - a, ">="):
                    yield p.apply("fractional-power", [p.cnd(base)], a=as_tree(a))
    match node:
        case Apply("^", (base, written)) if not has_points(written) and p.value(written).whole is None:
            yield p.apply("fractional-power", [p.cnd(base)], a=written)
        case Apply("sqrt", (base,)):
            yield p.apply("fractional-power", [p.cnd(base)], a=formula("1/2"))


def by_function(p: Prover, node: Node) -> Candidates:
    match node:
        case Apply("log", (Apply("cosh", (r,)),)):
            yield p.apply("log-cosh", [p.cnd(formula("r^2", r=r))])
        case Apply("log", (g,)):
            yield p.apply("logarithm", [p.cnd(g)])
        case Apply("max", (Apply("abs", (a,)), Apply("abs", (b,)))):
            yield p.cnd(formula("abs(a + b)/2 + abs(a - b)/2", a=a, b=b))


def by_quadratic_form(p: Prover, node: Node) -> Candidates:
    """Terms -c <f(x), f(z)> are squared distances, up to terms in one point. Other terms are taken one by one."""
    value = separated(p, node)
    groups = by_mixed_part(total(term for term in value.split() if mixes(term)))
    pairs = squares(p, -groups.pop(terms.ONE, terms.ZERO))
    inner = p.value(build("dot", p.space.x, mirrored(p.space.x)))
    if inner in groups and not points_in(groups[inner]):
        pairs.append((as_tree(-groups.pop(inner)), p.space.x))
    found = [scaled(p, p.apply("distance", f=f), as_tree(p.value(c) / 2)) for c, f in pairs]
    others = [multiplied([as_tree(c), as_tree(mixed)]) for mixed, c in groups.items()]
    if all(found) and all(map(p.cnd, others)):
        rest = total(term for term in value.split() if not mixes(term))
        rest -= total(t for k in found if k for t in p.value(k.tree).split() if not mixes(t))
        yield p.apply("sum", [*found, *map(p.cnd, others), *([_additive(p, rest)] if rest or not value else [])])


def by_negation(p: Prover, node: Node) -> Candidates:
    yield p.apply("negation", [p.psd(negated(node))])


def by_complement(p: Prover, node: Node) -> Candidates:
    """As f(x) + f(z) - k for a PSD kernel k."""
    value = p.value(node)
    for ceiling in _ceilings(p, node, value):
        for k in (added([as_tree(ceiling), apply("neg", node)]), factored(ceiling - value)):
            if known := p.psd(k):
                yield p.apply("sum", [_additive(p, ceiling), p.apply("negation", [known])])


def _ceilings(p: Prover, node: Node, value: Scalar) -> Iterator[Scalar]:
    """The bound of a bounded function, the limit of a quotient, and the values against the origin."""
    match node:
        case Apply("min", args):
            yield from (p.value(arg) for arg in args if not has_points(arg))
        case Apply("erf" | "tanh" | "sign"):
            yield terms.ONE
        case Apply("atan" | "acos"):
            yield terms.PI / 2
    top, scale = factoring.cleared(value)
    if mixes(scale):
        above, below = by_mixed_part(top), by_mixed_part(powers.reciprocal(scale, p.facts))
        for mixed in below.keys() & above.keys() - {terms.ONE}:
            if not points_in(limit := quotient(p, above[mixed], below[mixed])):
                yield limit
        with suppress(Stuck):
            origin = p.scope(build("*", ZERO, p.space.x))
            edge = factoring.simplified(rebuild.substitute(value, {"z": origin}, p.facts.copy()))
            yield edge + p.value(mirrored(as_tree(edge))) - rebuild.substitute(edge, {"x": origin}, p.facts.copy())
        yield p.value(ONE)
