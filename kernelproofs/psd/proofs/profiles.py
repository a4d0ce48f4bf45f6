"""Writes a kernel as a function of one inner kernel: its profile."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from kernelproofs.algebra import factoring, terms
from kernelproofs.algebra.display import as_tree
from kernelproofs.algebra.terms import Atom, E, Scalar, Stuck, separate, total
from kernelproofs.formula.functions import SCALAR_FUNCTIONS
from kernelproofs.formula.kernel_trees import formula, has_points, is_mixed, mirrored, multiplied
from kernelproofs.formula.tree import BINDERS, SCALAR, Apply, Node, apply, substitute
from kernelproofs.psd.proofs.parts import calls, points_in, quotient, split
from kernelproofs.psd.proofs.prover import Prover, admitted

_MAX_INNER = 8


@dataclass(frozen=True)
class Profile:
    """The kernel is `outer` with `inner` in place of t. `outer` may still hold functions of one point."""

    inner: Node
    outer: Node


def lengths(p: Prover, node: Node) -> list[Node]:
    """The distances that the formula may be a function of."""
    found: list[Node] = [*calls(node, "norm", "abs", "acos")]
    for part in calls(node, "+"):
        if part.shape == SCALAR and not any(map(is_mixed, part.args)) and not p.value(part) + p.value(mirrored(part)):
            found.append(apply("abs", part))
    found += [root for root in calls(node, "sqrt") if not root.args[0].uses("norm", "abs", "acos")]
    return list(dict.fromkeys(found))


def profiles(p: Prover, node: Node) -> Iterator[Profile]:
    arguments = [call.args[-1] for call in calls(node, *SCALAR_FUNCTIONS) if call.op not in ("abs", "sqrt")]
    bases = [call.args[0] for call in calls(node, "^", "sqrt") if is_root(p, call)]
    inners = [
        *lengths(p, node),
        *calls(node, "dot", "sum", "norm1"),
        *arguments,
        *(formula("1 - b", b=b) for b in bases),
    ]
    inners += [call.args[1] for call in calls(node, "^")]
    inners += [formula("1 - b", b=call.args[0]) for call in calls(node, "log")]
    inners += [call.args[1] for call in calls(node, "/")]
    count, seen = 0, set()
    for inner in filter(is_mixed, inners):
        if inner != node and inner.shape == SCALAR and (value := p.value(inner)) not in seen and count < _MAX_INNER:
            seen.add(value)
            if outer := in_terms_of(p, node, inner):
                count += 1
                yield Profile(inner, outer)


def is_root(p: Prover, call: Apply) -> bool:
    return call.op == "sqrt" or p.value(call.args[1]).whole is None


def in_terms_of(p: Prover, node: Node, inner: Node, *, partly: bool = False) -> Node | None:
    """The formula with t for the inner kernel. Unless `partly`, nothing else may involve both points."""
    if node == inner:
        return p.space.t
    if not is_mixed(node):
        return node
    match node:
        case Apply("^", (base, exponent)) if not has_points(base):
            node = formula("exp(log(b)*e)", b=base, e=exponent)
    assert isinstance(node, Apply)
    if partly and (whole := _multiple(p, node, inner)):
        return whole
    mixed = [child for child in node.args if is_mixed(child)]
    if mixed and node.op not in BINDERS and all(child.shape == SCALAR for child in mixed):
        children = [in_terms_of(p, child, inner, partly=partly) for child in node.args]
        if all(children):
            return apply(node.op, *filter(None, children))
    is_outer_product = not mixed and node.op in ("*", "/")
    return _multiple(p, node, inner) or (node if partly or (is_outer_product and inner.uses("/")) else None)


def _multiple(p: Prover, node: Node, inner: Node) -> Node | None:
    """The node as c t, c t^2 or 1 + c t. A difference counts as its absolute value, for the checker to confirm.

    If the inner kernel is a quotient, such as a cosine, c may be a function of x times one of z.
    """
    forms = [
        (node, inner, "c*t"),
        (node, formula("u^2", u=inner), "c*t^2"),
        (formula("v - 1", v=node), inner, "1 + c*t"),
    ]
    if isinstance(inner, Apply) and inner.op == "abs":
        forms.insert(0, (node, inner.args[0], "c*t"))
    is_normalised = (
        isinstance(inner, Apply) and inner.op == "/" and has_points(inner.args[1]) and node in inner.args[0].walk()
    )
    for top, bottom, form in forms:
        if (is_normalised or p.sample.is_proportional(top, bottom)) and p.value(top) and p.value(bottom):
            c = quotient(p, p.value(top), p.value(bottom))
            if not points_in(c) or (is_normalised and len(c.terms) == 1 and split(c).mixed == terms.ONE):
                return formula(form, c=as_tree(c), t=p.space.t)
    return None


def scales(p: Prover, outer: Node) -> list[tuple[Scalar, Scalar]]:
    """Each (c, e) such that a function in the profile is applied to c t^e, or has a kink or pole at c t^e = 1."""
    t = p.space.t
    scope = p.scope.within(p.facts.copy())
    scope.facts.assume(terms.symbol(t.name), ">")
    value = admitted(outer, scope)
    arguments = [(exponent, False) for base, exponent in value.factors() if base == E]
    arguments += [(scope.scalar(part.children[0]), False) for part in outer.walk() if _is_hyperbolic(part)]
    arguments += [
        (a.args[-1], a.kind in ("group", "abs", "log")) for a in value.atoms() if t.name in a.free and a.kind != "name"
    ]
    arguments += [(part, True) for part, _ in factoring.factor(value)[1]] if _is_polynomial(value, t.name) else []
    found = []
    for argument, relative in arguments:
        if not isinstance(argument, Scalar):
            continue
        offset = total(term for term in argument.split() if t.name not in term.free)
        match list(coefficients(argument - offset, t.name).items()):
            case [(power, c)] if [base for base, _ in power.factors()] == [Atom("name", t.name)]:
                c = quotient(p, c, offset) if relative and offset else c
                found.append((c if c.ordered[0][1] > 0 else -c, next(power.factors())[1]))
    return list(dict.fromkeys([*found, (terms.ONE, terms.ONE)]))


def _is_polynomial(value: Scalar, t: str) -> bool:
    return all(
        base.kind == "name" and exponent.whole for base, exponent in value.factors() if t in base.free | exponent.free
    )


def _is_hyperbolic(node: Node) -> bool:
    return isinstance(node, Apply) and node.op in ("tanh", "sinh", "cosh")


def coefficients(value: Scalar, t: str) -> dict[Scalar, Scalar]:
    """The value as a combination of functions of t."""
    found: dict[Scalar, Scalar] = {}
    for fixed, varying in (separate(term, t) for term in value.split()):
        found[varying] = found.get(varying, terms.ZERO) + fixed
    return found


def rescaled(p: Prover, profile: Profile) -> Iterator[Profile]:
    """The profile with each scale moved into the inner kernel."""
    t = p.space.t
    for c, e in scales(p, profile.outer):
        try:
            if not p.facts.shows(c, ">="):
                c = p.value(apply("abs", as_tree(c)))
            power = profile.inner if e == terms.ONE else apply("^", profile.inner, as_tree(e))
            back = multiplied([as_tree(quotient(p, terms.ONE, c)), t])
            back = back if e == terms.ONE else apply("^", back, as_tree(quotient(p, terms.ONE, e)))
        except Stuck:
            continue
        yield Profile(multiplied([as_tree(c), power]), substitute(profile.outer, {t.name: back}))


def degree(value: Scalar, t: str) -> int:
    exponents = (exponent.value or Fraction(0) for base, exponent in value.factors() if base == Atom("name", t))
    return int(max(exponents, default=0))
