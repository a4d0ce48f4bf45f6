"""Strategies that subtract a multiple of a known kernel, or pin one at a point, and prove what is left."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from kernelproofs.algebra import factoring, terms
from kernelproofs.algebra.display import as_tree
from kernelproofs.algebra.terms import collect
from kernelproofs.checker.kernel.closure import combined
from kernelproofs.checker.kernel.inference import Theorem
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.kernel_trees import added, diagonal, formula, has_points, negated
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import (
    ONE,
    ZERO,
    Apply,
    Node,
    number,
    substitute,
)
from kernelproofs.psd.proofs.parts import (
    Power,
    calls,
    factors_of,
    feature_of,
    is_separable,
    joined,
    mixes,
    points_in,
    quotient,
    terms_of,
)
from kernelproofs.psd.proofs.prover import Candidates, Prover, admitted
from kernelproofs.psd.proofs.separable import peeled

_MAX_PLACES = 4


def coordinates(p: Prover, node: Node) -> list[Node]:
    """The scalar coordinates of x that the formula uses, outside its own sums."""
    if p.space.dim == 1:
        return [p.space.x]
    found = (part for part in node.walk() if isinstance(part, Apply) and part.op == "coordinate")
    return [part for part in dict.fromkeys(found) if "x" in part.names and part.names <= node.names]


def with_limit(p: Prover, node: Node, prove: Callable[[Prover], Theorem | None]) -> Theorem | None:
    """A proof away from the origin, or from the zero of a coordinate, extended by its limit."""
    if p.space.excluded:
        return None
    for point in dict.fromkeys([*coordinates(p, node), p.space.x]):
        away = p.inside("vanishing-limit", point=point)
        if known := prove(away):
            bound = as_tree(factoring.simplified(admitted(diagonal(known.tree), away.scope)))
            if theorem := p.apply("vanishing-limit", [known], point=point, b=bound):
                return theorem
    return None


def by_limit(p: Prover, node: Node) -> Candidates:
    if not p.space.excluded and _is_singular_off_the_diagonal(p, node):
        yield with_limit(p, node, lambda away: away.psd(node))


def _is_singular_off_the_diagonal(p: Prover, node: Node) -> bool:
    """Whether a divisor may vanish, and not just because x = z."""
    try:
        p.space.translator()(node)
    except terms.Stuck as stuck:
        if (
            stuck.about is not None
            and stuck.relation in (">", "!=")
            and points_in(stuck.about)
            and stuck.about.free <= node.names | {"n"}
        ):
            return bool(p.value(diagonal(as_tree(stuck.about))))
    return False


def _sum_features(p: Prover, node: Node) -> list[Node]:
    """Each u for which a function or a power is applied to u(x) + u(z), plus a constant."""
    found = []
    for call in calls(node, "gamma", "factorial", "binomial", "log", "^", "sqrt"):
        for value in [p.value(factor.base) for factor in factors_of(p, call.args[0])]:
            if mixes(value) and not any(map(mixes, value.split())):
                shift = terms.total(t for t in value.split() if not t.free & {"x", "z"})
                shift += int(call.op in ("factorial", "binomial"))
                found.append(as_tree(feature_of(value) + shift / 2))
    return list(dict.fromkeys(found))


def by_sum_of_features(wanted: str, p: Prover, node: Node) -> Candidates:
    for u in _sum_features(p, node):
        if node.uses("gamma", "factorial", "binomial"):
            yield peeled(wanted, p, node, p.apply("euler-integral", f=u))
        if node.uses("log"):
            entropy = partial(Prover.apply, rule="entropy", f=u)
            yield peeled(wanted, p, node, entropy(p) or with_limit(p, node, entropy))
        for a in dict.fromkeys(f.exponent for call in calls(node, "^") for f in factors_of(p, call)):
            if a.whole is None:
                yield peeled(wanted, p, node, p.apply("superadditive-power", f=u, a=as_tree(a)))


def by_bifractional(p: Prover, node: Node) -> Candidates:
    parts = [[f for f in factors_of(p, term) if has_points(f.base)] for term in terms_of(node)]
    if len(parts) != 2:
        return
    for first, second in (parts, parts[::-1]):
        if len(first) == 1 and first[0].exponent.whole is None and not any(map(mixes, p.value(first[0].base).split())):
            s, a = first[0].base, first[0].exponent
            g = joined(Power(f.base, quotient(p, f.exponent, a)) for f in second)
            f = as_tree(feature_of(p.value(s)))
            yield peeled("psd", p, node, p.apply("bifractional", [p.psd(added([s, negated(g)]))], f=f, a=as_tree(a)))


def by_root_series(p: Prover, node: Node) -> Candidates:
    """A constant less a fractional power of a kernel, as in the Dagum family."""
    varying = [term for term in terms_of(node) if has_points(term)]
    if len(varying) != 1 or len(terms_of(node)) < 2:
        return
    factors = [f for f in factors_of(p, varying[0]) if has_points(f.base)]
    written = [p.value(call.args[1]) for call in calls(varying[0], "^")[-1:] if not has_points(call.args[1])]
    exponents = [e if p.facts.side(e) != -1 else -e for e in (*written, *(f.exponent for f in factors))]
    for a in dict.fromkeys(e / k for k in (1, 2) for e in exponents):
        if p.facts.shows(a, ">") and p.facts.shows(1 - a, ">=") and a != terms.ONE:
            base = joined(Power(f.base, quotient(p, f.exponent, a)) for f in factors)
            yield peeled("psd", p, node, p.apply("root-series", [p.psd(formula("1 - b", b=base))], a=as_tree(a)))


def by_gegenbauer(wanted: str, p: Prover, node: Node) -> Candidates:
    if DOMAINS[p.space.domain].is_sphere and (cosine := p.value(p.space.setting.read("dot(x, z)")).atom):
        if degree := max((exponent.whole or 0 for exponent in collect(p.value(node), cosine)), default=0):
            yield peeled(wanted, p, node, p.apply("gegenbauer", m=number(degree)))


def by_pinning(p: Prover, node: Node) -> Candidates:
    """Fractional Brownian motions, bridges, posteriors and reflected kernels, from a kernel on a larger domain."""
    parts = terms_of(node)
    mixed = [part for part in parts if not is_separable(p.value(part))]
    if len(parts) < 2 or not mixed or len(mixed) > 3:
        return
    for core in dict.fromkeys([added(mixed), *mixed]):
        for domain in (*DOMAINS[p.space.domain].within[:2], p.space.domain):
            wide = p.inside("combination", domain=domain)
            known = wide.psd(core) or wide.cnd(negated(core))
            if known and not known.generic:
                for weights, points in _combinations(
                    p, known, [part for part in parts if part not in mixed], len(mixed)
                ):
                    yield _combined(p, node, known, weights, points, domain)
                break


def _combined(
    p: Prover, node: Node, known: Theorem, weights: list[Node], points: list[Node], domain: str
) -> Theorem | None:
    total = combined(known.tree, weights, points)
    try:
        claim = as_tree(p.space.translator().scalar(total) * (1 if known.says.property == "psd" else -1))
    except terms.Stuck:
        return None
    return peeled("psd", p, node, p.apply("combination", [known], claim, weights=weights, points=points, domain=domain))


def _constants(node: Node) -> list[Node]:
    """The largest parts without a point, the deepest first."""
    if not has_points(node):
        return [node.args[0] if isinstance(node, Apply) and node.op == "neg" else node]
    return [c for child in sorted(node.children, key=lambda child: -child.depth) for c in _constants(child)]


def _combinations(p: Prover, known: Theorem, rest: list[Node], mixed: int) -> Iterator[tuple[list[Node], list[Node]]]:
    x, is_psd = p.space.x, known.says.property == "psd"
    origin = build("*", ZERO, x)
    if mixed > 1:
        yield [ONE, number(-1)], [x, negated(x)]
        yield ([ONE, ONE], [x, negated(x)]) if is_psd else ([ONE, ONE, number(-2)], [x, negated(x), origin])
    constants = (c for term in rest for c in _constants(term))
    places = [c for c in dict.fromkeys([ONE, *constants]) if c != ZERO][:_MAX_PLACES] if p.space.dim == 1 else []
    for place in [origin, *places, *map(negated, places)] if rest else ():
        if is_psd:
            beside, at = substitute(known.tree, {"z": place}), substitute(known.tree, {"x": place, "z": place})
            try:
                yield [ONE, as_tree(p.space.translator().scalar(formula("-k/c", k=beside, c=at)))], [x, place]
            except terms.Stuck:
                continue
        yield [ONE, number(-1)], [x, place]
