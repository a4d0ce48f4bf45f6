"""Strategies on the normal form: kernels of finite rank by an exact LDL decomposition, regrouping and factoring."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from kernelproofs.algebra import factoring, trigonometry, zero
from kernelproofs.algebra.display import as_tree
from kernelproofs.algebra.terms import ONE, ZERO, Atom, Scalar, Stuck, monomial, product, total
from kernelproofs.checker.kernel.inference import Theorem
from kernelproofs.formula import tree
from kernelproofs.formula.kernel_trees import added, mirrored, multiplied, negated
from kernelproofs.formula.tree import Apply, Node, map_children
from kernelproofs.psd.proofs.closure import scaled
from kernelproofs.psd.proofs.parts import (
    by_mixed_part,
    factored,
    feature_of,
    is_separable,
    mixes,
    points_in,
    quotient,
    split,
)
from kernelproofs.psd.proofs.prover import Candidates, Prover


def _angle_sum(p: Prover, base: Atom, exponent: Scalar) -> Scalar:
    """cos(a(x) + b(z)) and sin(a(x) + b(z)) by the addition theorems."""
    if base.kind not in ("sin", "cos") or exponent != ONE or not mixes(base) or any(map(mixes, base.args[0].split())):
        return monomial([(base, exponent)])
    left = feature_of(base.args[0])
    (c, s), (other_c, other_s) = (trigonometry.wave(angle, p.facts) for angle in (left, base.args[0] - left))
    return c * other_c - s * other_s if base.kind == "cos" else s * other_c + c * other_s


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
    rows: dict[Scalar, dict[Scalar, Scalar]] = {}
    for part in map(split, value.split()):
        for image in map(split, p.value(mirrored(as_tree(part.right))).split()):
            row = rows.setdefault(part.left, {})
            row[image.left] = row.get(image.left, ZERO) + part.constant * image.constant
    found = []
    while rows := {f: kept for f, row in rows.items() if (kept := {g: c for g, c in row.items() if c})}:
        pivot = _pivot(p, rows)
        row = rows.pop(pivot)
        ratios = {f: quotient(p, c, row[pivot]) for f, c in row.items()}
        found.append((as_tree(row[pivot]), as_tree(total(f * ratio for f, ratio in ratios.items()))))
        for other in rows.values():
            if weight := other.pop(pivot, None):
                for f in ratios.keys() - {pivot}:
                    other[f] = factoring.simplified(other.get(f, ZERO) - weight * ratios[f])
    return found


def _pivot(p: Prover, rows: dict[Scalar, dict[Scalar, Scalar]]) -> Scalar:
    diagonal = sorted((f for f, row in rows.items() if f in row), key=lambda f: (len(rows[f][f].key), f.key))
    for f in diagonal:
        if len(rows[f]) == 1 or p.facts.shows(rows[f][f], ">"):
            return f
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


def negation(p: Prover, node: Node) -> Theorem | None:
    return p.apply("negation", [p.psd(negated(node))])
