"""Strategies for sums and products over an index, above all over the coordinates."""

from __future__ import annotations

from kernelproofs.formula import tree
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.kernel_trees import added, formula, has_points, is_mixed, mirrored, multiplied, negated
from kernelproofs.formula.tree import (
    DIMENSION,
    INDEX,
    ONE,
    Apply,
    Name,
    Node,
    apply,
    map_children,
    number,
    substitute,
    unused,
)
from kernelproofs.psd.proofs.parts import Power, entry, factors_of, joined, terms_of
from kernelproofs.psd.proofs.prover import Candidates, Prover
from kernelproofs.psd.proofs.separable import peeled

_MAX_SPELLED = 8


def by_index(wanted: str, p: Prover, node: Node) -> Candidates:
    match node:
        case Apply("norm1", (vector,)):
            index = Name(unused("i", p.space.constants))
            yield p.prove(wanted, apply("sum", apply("abs", entry(vector, index)), index, ONE, DIMENSION))
        case Apply("sum" | "prod" as op, (term, Name(name), first, last)) if op == "sum" or wanted == "psd":
            rule, index = "indexed-sum" if op == "sum" else "indexed-product", Name(unused(name, p.space.constants))
            limits = {"index": index, "first": first, "last": last}
            yield p.apply(
                rule, [p.inside(rule, 0, **limits).prove(wanted, substitute(term, {name: index}))], None, **limits
            )


def by_symmetric_sums(wanted: str, p: Prover, node: Node) -> Candidates:
    """ANOVA kernels and centred inner products."""
    sums = [part for part in node.walk() if isinstance(part, Apply) and part.op == "sum"]
    bodies = [substitute(s.args[0], {min(s.args[1].names): INDEX}) for s in sums if s.args[2:] == (ONE, DIMENSION)]
    if (domain := DOMAINS[p.space.domain]).on_surface and domain.norm == 1:
        bodies.append(apply("coordinate", p.space.x, INDEX))  # the domain's own sum
    if not bodies or len(terms_of(node)) < 2 or p.space.indices or p.space.dim == 1:
        return
    own = apply("coordinate", p.space.x, INDEX)
    limits = {"index": INDEX, "first": ONE, "last": DIMENSION}
    for f in dict.fromkeys(body for body in bodies if "z" not in body.names):
        yield peeled(wanted, p, node, p.apply("centring", f=f, index=INDEX))
    mixed = sorted((body for body in bodies if body.names >= {"x", "z"}), key=lambda body: body.size)
    products = [multiplied([own, mirrored(own)])] if node.uses("dot") else []
    for k in products + mixed[:1] if mixed else ():
        for m in (4, 3, 2):
            premise = p.inside("anova", 0, **limits).psd(k)
            yield peeled(wanted, p, node, p.apply("anova", [premise], None, m=number(m), **limits))


def by_coordinates(wanted: str, p: Prover, node: Node) -> Candidates:
    """In a small fixed dimension, with sums over coordinates written out."""
    if p.space.dim != "n" and 1 < p.space.dim <= _MAX_SPELLED and node.uses("coordinate", "list"):
        yield p.prove(wanted, _spelled(node, p.space.dim))


def _spelled(node: Node, n: int) -> Node:
    def entries(vector: Node) -> list[Node]:
        if isinstance(vector, Apply) and vector.op == "list":
            return list(vector.args)
        return [entry(vector, number(k + 1)) for k in range(n)]

    match node:
        case Apply("^", (Apply("norm", (vector,)), tree.Number(exponent))) if exponent == 2:
            return added(formula("e^2", e=e) for e in entries(_spelled(vector, n)))
    match node := map_children(node, lambda child: _spelled(child, n)):
        case Apply("dot", (left, right)):
            return added(map(multiplied, zip(entries(left), entries(right), strict=False)))
        case Apply("norm", (vector,)):
            return apply("sqrt", added(formula("e^2", e=e) for e in entries(vector)))
        case Apply("sum" | "prod" as op, (term, Name(index), tree.ONE, tree.DIMENSION)):
            return (added if op == "sum" else multiplied)(substitute(term, {index: number(k + 1)}) for k in range(n))
    return node


def by_one_sum(wanted: str, p: Prover, node: Node) -> Candidates:
    """Several sums over the coordinates, and a constant, as one."""
    if p.space.dim == 1 or p.space.indices or len(parts := terms_of(node)) < 2:
        return
    own, bodies = apply("coordinate", p.space.x, INDEX), []
    unit = formula("(u + v)/2", u=own, v=mirrored(own))
    for part in parts:
        factors = factors_of(p, part)
        body = _summand([f for f in factors if has_points(f.base)])
        if body is None:
            return
        bodies.append((joined(f for f in factors if not has_points(f.base)), body))
    for share in (unit, formula("1/n")) if any(body == ONE for _, body in bodies) else (ONE,):
        whole = apply(
            "sum", added(multiplied([c, share if body == ONE else body]) for c, body in bodies), INDEX, ONE, DIMENSION
        )
        if any(body != ONE for _, body in bodies) and not p.sample.differ(whole, node):
            yield p.prove(wanted, whole)


def _summand(factors: list[Power]) -> Node | None:
    match [(factor.base, factor.exponent.whole) for factor in factors]:
        case []:
            return ONE
        case [(Apply("sum", (term, Name(index), tree.ONE, tree.DIMENSION)), 1)]:
            return substitute(term, {index: INDEX})
        case [(Apply("norm1", (vector,)), 1)]:
            return apply("abs", entry(vector, INDEX))
        case [(Apply("norm", (vector,)), 2)]:
            return formula("e^2", e=entry(vector, INDEX))
        case [(Apply("dot", vectors), 1)]:
            return multiplied(entry(vector, INDEX) for vector in vectors)
    return None


def by_product_increment(p: Prover, node: Node) -> Candidates:
    products = [part for part in node.walk() if isinstance(part, Apply) and part.op == "prod" and is_mixed(part)]
    if not 1 <= len(products) <= 2 or len(terms_of(node)) < 2:
        return
    for whole, other in zip(products, products[::-1], strict=True):
        body, index, first, last = whole.args
        part = ONE if other is whole else substitute(other.args[0], {min(other.args[1].names): index})
        limits = {"index": index, "first": first, "last": last}
        inner = p.inside("product-increment", 0, **limits)
        premises = map(inner.psd, [added([body, negated(part)]), part])
        yield peeled("psd", p, node, p.apply("product-increment", premises, None, **limits))
