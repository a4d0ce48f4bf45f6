"""Strategies on the normal form: kernels of finite rank by an exact LDL decomposition, regrouping and factoring."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from kernelproofs.algebra import factoring, trigonometry, zero
from kernelproofs.algebra.display import as_tree
from kernelproofs.algebra.separation import term
from kernelproofs.algebra.terms import ONE, ZERO, Atom, Scalar, Stuck, monomial, product, total
from kernelproofs.checker.kernel.inference import Theorem
from kernelproofs.formula import tree
from kernelproofs.formula.kernel_trees import added, mirrored, multiplied
from kernelproofs.formula.tree import Apply, Node, map_children
from kernelproofs.psd.proofs.closure import scaled
from kernelproofs.psd.proofs.parts import (
    by_mixed_part,
    factored,
    is_separable,
    mixes,
    points_in,
    quotient,
    split,
    splitter,
)
from kernelproofs.psd.proofs.prover import Candidates, Prover
from kernelproofs.search.bilinear import Bilinear, Rows, ldl


def _angle_sum(p: Prover, base: Atom, exponent: Scalar) -> Scalar:
    """cos(a(x) + b(z)) and sin(a(x) + b(z)) by the addition theorems."""
    if base.kind not in ("sin", "cos") or exponent != ONE or not mixes(base) or any(map(mixes, base.args[0].split())):
        return monomial([(base, exponent)])
    return splitter().wave(base.kind, base.args[0], p.facts)


def _unsigned(node: Node, in_wave: bool = False) -> Node:
    """Without the absolute values inside sines and cosines, which an even function does not need."""
    if not isinstance(node, Apply):
        return node
    if node.op == "abs" and in_wave:
        return node.args[0]
    inside = node.op in ("sin", "cos") or (in_wave and node.op in ("*", "/", "neg"))
    return map_children(node, lambda child: _unsigned(child, inside))


def separated(p: Prover, node: Node) -> Scalar:
    if not node.uses("sin", "cos"):
        return p.value(node)
    linear = trigonometry.linearised(p.value(_unsigned(node)), p.facts)
    return total(product(_angle_sum(p, *power) for power in powers) * c for powers, c in linear.ordered)


def squares(p: Prover, value: Scalar) -> list[tuple[Node, Node]]:
    """Pairs (c, f) with value = sum c f(x) f(z), and every c but those of isolated features shown positive."""
    form = Bilinear.of(value, splitter(), lambda g: p.value(mirrored(as_tree(g))), lambda f: term(f).key)
    return [
        (as_tree(weight), as_tree(total(form.basis[i] * ratio for i, ratio in column.items())))
        for weight, column in ldl(form.rows, p.facts, partial(_pivot, p))
    ]


def _pivot(p: Prover, rows: Rows) -> int:
    """The shortest diagonal entry that will do."""
    for i in sorted((i for i, row in rows.items() if i in row), key=lambda i: len(rows[i][i].key)):
        if len(rows[i]) == 1 or p.facts.shows(rows[i][i], ">"):
            return i
    raise Stuck("the coefficient matrix has no positive pivot")


def by_finite_rank(p: Prover, node: Node) -> Candidates:
    value = separated(p, node)
    if is_separable(value):
        pairs = squares(p, value) or [(tree.ZERO, tree.ONE)]
        yield p.apply("sum", (p.apply("inner-product", c=c, f=f) for c, f in pairs))


def by_normal_form(p: Prover, node: Node) -> Candidates:
    value = separated(p, node)
    if not is_separable(value):
        yield from map(p.psd, _forms(value))
    if p.facts.zeros:
        yield p.psd(as_tree(zero.standard(value, p.facts)))


def _forms(value: Scalar) -> Iterator[Node]:
    yield added(multiplied([as_tree(c), as_tree(mixed)]) for mixed, c in by_mixed_part(value).items())
    yield factored(value)


def peeled(wanted: str, p: Prover, node: Node, known: Theorem | None) -> Theorem | None:
    """As the multiple of a PSD kernel that cancels its most intricate term, plus a proof of what is left."""
    if known is None or not (theirs := p.value(known.tree)):
        return None
    mark = max(map(split, theirs.split()), key=lambda s: (s.mixed != ONE, len(s.mixed.key), s.mixed.key))
    mark = replace(mark, constant=ZERO)
    ours, size = (
        total(s.constant for s in map(split, value.split()) if replace(s, constant=ZERO) == mark)
        for value in (p.value(node), theirs)
    )
    c = quotient(p, ours, size)
    if not c or points_in(c):
        return None
    rest = factoring.simplified(p.value(node) - theirs * c) if c.value is None else p.value(node) - theirs * c
    first = scaled(p, known, as_tree(c)) if wanted == "psd" else p.apply("negation", [scaled(p, known, as_tree(-c))])
    if first is None or zero.is_zero(rest, p.facts):
        return first
    return p.apply("sum", [first, p.prove(wanted, as_tree(rest))])
