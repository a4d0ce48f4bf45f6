"""Strategies for kernels of one real feature that are built from its minimum and maximum."""

from __future__ import annotations

from kernelproofs.algebra import factoring, rebuild
from kernelproofs.algebra.display import as_tree
from kernelproofs.algebra.terms import Scalar, product, raised, separate, symbol
from kernelproofs.algebra.terms import constant as rational
from kernelproofs.algebra.translate import Translator
from kernelproofs.formula.kernel_trees import formula, has_points, is_mixed, mirrored, replaced
from kernelproofs.formula.tree import Apply, Name, Node, number, substitute
from kernelproofs.psd.proofs.matching import coordinates
from kernelproofs.psd.proofs.parts import calls, factors_of, feature_of, mixes, terms_of, unclipped
from kernelproofs.psd.proofs.prover import Candidates, Prover, admitted
from kernelproofs.psd.proofs.separable import peeled

_LATER = "#later"
_MAX_ORDER = 4


def features(p: Prover, node: Node) -> list[Node]:
    """Each u that the formula compares with its mirror image."""
    found = []
    for call in calls(node, "min", "max", "abs"):
        if call.op != "abs":
            found += [arg for arg in call.args if "z" not in arg.names and mirrored(arg) in call.args]
        elif not any(map(mixes, (value := p.value(call.args[0])).split())):
            u = feature_of(value)
            found.append(as_tree(-u if p.facts.side(u) == -1 else u))
    return list(dict.fromkeys([*found, *coordinates(p, node)])) if found else []


def by_minimum(p: Prover, node: Node) -> Candidates:
    if isinstance(node, Apply) and node.op == "min":
        fixed = [arg for arg in node.args if "z" not in arg.names]
        yield p.apply("minimum", f=fixed[0] if len(fixed) == 1 else Apply("min", tuple(fixed))) if fixed else None


def _in_order(p: Prover, node: Node, u: Node) -> tuple[Scalar, Translator] | None:
    """The formula in t = u(x) and a later u(z), inside the range of u."""
    t = p.space.t
    profile = replaced(replaced(node, u, t), mirrored(u), Name(_LATER))
    if has_points(profile):
        return None
    scope, reach = p.space.translator(), p.facts.bounds(p.value(u))
    for variable in (t.name, _LATER):
        for side, end in ((">", reach.low), ("<", reach.high)):
            if not isinstance(end, float):
                scope.facts.assume(symbol(variable) - end, side)
    scope.facts.assume(symbol(_LATER) - symbol(t.name), ">")
    return admitted(profile, scope), scope


def by_markov(p: Prover, node: Node) -> Candidates:
    """Where the kernel is a product p(x) q(z) for x < z."""
    t = p.space.t.name
    for u in features(p, node):
        if not (found := _in_order(p, node, u)) or not found[0]:
            continue
        content, sums = factoring.factor(found[0])
        early, late = separate(content, _LATER)
        early *= product(raised(part, rational(k)) for part, k in sums if _LATER not in part.free)
        late *= product(raised(part, rational(k)) for part, k in sums if _LATER in part.free)
        if t not in late.free:
            late = rebuild.substitute(late, {_LATER: symbol(t)}, found[1].facts)
            for sign in (1, -1):
                yield p.apply("gauss-markov", f=u, p=as_tree(early * sign), q=as_tree(late * sign))


def by_splines(wanted: str, p: Prover, node: Node) -> Candidates:
    kinks = {base for base, _ in p.value(node).factors() if mixes(base)} if node.uses("min", "max", "abs") else set()
    if not kinks or any(base.kind != "abs" for base in kinks):
        return
    for u in features(p, node):
        if len(calls(node, "min", "max", "abs")) > 1:
            yield peeled(wanted, p, node, p.apply("circle", f=u))
        for m in reversed(range(_MAX_ORDER)):
            for rule in ("spline", "periodic-spline"):
                yield peeled(wanted, p, node, p.apply(rule, f=u, m=number(m)))


def by_pinned_power(p: Prover, node: Node) -> Candidates:
    """Fractional Brownian motion of any feature that stands alone in an absolute value."""
    parts = [
        f for term in terms_of(node) for f in factors_of(p, term) if isinstance(f.base, Apply) and f.base.op == "abs"
    ]
    if any(is_mixed(f.base) for f in parts):
        for f in (f for f in parts if "x" in f.base.names and "z" not in f.base.names):
            yield peeled("psd", p, node, p.apply("pinned-power", f=f.base.children[0], a=as_tree(f.exponent)))


def by_polya_in_logarithms(p: Prover, node: Node) -> Candidates:
    """Where the kernel depends only on the ratio of two positive numbers."""
    node, t = unclipped(node), p.space.t
    for u in features(p, node):
        if p.shows(u, ">") and not has_points(pair := replaced(replaced(node, u, t), mirrored(u), formula("1"))):
            f = admitted(
                substitute(pair, {t.name: formula("exp(t)", t=t)}), p.space.translator([formula("t > 0", t=t)])
            )
            yield p.apply("polya", [p.apply("distance", f=formula("log(u)", u=u))], f=as_tree(f))
