"""Strategies that hand a whole profile to a theorem: Bochner's, Pólya's and Gneiting's."""

from __future__ import annotations

from itertools import islice

from kernelproofs.algebra import factoring, terms, zero
from kernelproofs.algebra.display import as_tree
from kernelproofs.formula.kernel_trees import formula, has_points, is_mixed, multiplied
from kernelproofs.formula.tree import Apply, Node, apply, substitute
from kernelproofs.psd.proofs.parts import Power, calls, factored, factors_of, joined, points_in, quotient, unclipped
from kernelproofs.psd.proofs.profiles import in_terms_of, lengths, profiles, scales
from kernelproofs.psd.proofs.prover import Candidates, Prover, admitted
from kernelproofs.psd.proofs.tables import families


def _distances(p: Prover, node: Node) -> list[Node]:
    return [
        *lengths(p, node),
        *(apply("sqrt", square) for square in calls(node, "sum", "dot", "+") if _is_square(square)),
    ]


def _is_square(node: Apply) -> bool:
    """Whether this looks like a sum of squared differences."""
    return node.uses("neg") and (node.op == "dot" or (node.uses("^") and not node.uses("exp", "norm", "abs", "sqrt")))


def by_spectrum(p: Prover, node: Node) -> Candidates:
    for r in _distances(p, node):
        f = in_terms_of(p, node, r)
        g = p.cnd(formula("r^2", r=r)) if f and not has_points(f) else None
        if not (f and g and g.says.rank):
            continue
        d, present = as_tree(p.value(g.says.rank)), families(f, p.space.t.name)
        if "exp" in present and present <= {"exp", "wave"}:
            for dimension in [d, formula("d + 1", d=d)] if "wave" in present else [d]:
                yield p.apply("bochner", [g], f=f, d=dimension)
        yield p.apply("polya", [g], f=unclipped(f))


def by_gneiting(p: Prover, node: Node) -> Candidates:
    """Where a distance is divided by a length scale that depends on the points."""
    t = p.space.t
    arguments = (call.args[-1 if call.op != "^" else 0] for call in calls(node, "exp", "besselk", "^"))
    if not any(_has_varying_scale(argument) for argument in arguments):
        return
    for r in _distances(p, node):
        varying = [f for f in factors_of(p, node) if t.name in _profile(p, f.tree, r).names]
        outer = _profile(p, joined(varying), r)
        for c, e in scales(p, outer) if varying else ():
            if points_in(c) and (distance := p.cnd(formula("r^2", r=r))) and distance.says.rank:
                parts = [f for f in factors_of(p, as_tree(c)) if has_points(f.base)]
                g = joined(Power(f.base, quotient(p, f.exponent * -2, e)) for f in parts)
                rest = joined(f for f in factors_of(p, node) if f not in varying)
                yield from _with_scale(p, substitute(outer, {t.name: formula("sqrt(t*g)", t=t, g=g)}), r, g, rest)


def _has_varying_scale(node: Node) -> bool:
    """Whether it may hold a difference of the points that is divided by another function of both."""
    divisors = [call.args[1] for call in calls(node, "/")]
    divisors += [call.args[0] for call in calls(node, "^") if call.args[1].uses("neg")]
    return node.uses("neg") and any(map(is_mixed, divisors))


def by_simpler_profile(p: Prover, node: Node) -> Candidates:
    """The profile in factors and multiplied out, with the inner kernel left as it is written."""
    t = p.space.t
    for profile in islice(profiles(p, node), 1):
        positive = [formula("t > 0", t=t)] if profile.inner in lengths(p, node) else []
        value = admitted(profile.outer, p.space.translator(positive))
        if not profile.outer.uses("min", "max", "abs"):
            yield from (p.psd(substitute(form, {t.name: profile.inner})) for form in (factored(value), as_tree(value)))


def _profile(p: Prover, node: Node, r: Node) -> Node:
    return in_terms_of(p, node, r, partly=True) or node


def _with_scale(p: Prover, outer: Node, r: Node, g: Node, rest: Node) -> Candidates:
    t, scope = p.space.t, p.scope.within(p.facts.copy())
    scope.facts.assume(terms.symbol(t.name), ">")
    scope.facts.assume(p.value(g), ">")
    value = zero.standard(admitted(outer, scope), scope.facts)
    distance = p.cnd(formula("r^2", r=r))
    if points_in(value) or not (distance and distance.says.rank):
        return
    f, everywhere = as_tree(value), p.inside("gneiting", 2)
    radial = substitute(f, {t.name: everywhere.space.setting.read("norm(x - z)^2")})
    scale = p.cnd(g)
    known = scale and p.apply("gneiting", [scale, distance, everywhere.psd(radial)], f=f)
    if known:
        left = admitted(multiplied([rest, formula("g^(d/2)", g=g, d=distance.says.rank)]), scope)
        left = factoring.simplified(left)
        yield known if left == terms.ONE else p.apply("product", [known, p.psd(as_tree(left))])
