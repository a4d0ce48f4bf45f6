"""Takes formulas apart into terms and factors, as written and as normal forms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from kernelproofs.algebra import factoring, terms
from kernelproofs.algebra.display import as_tree
from kernelproofs.algebra.separation import Splitter
from kernelproofs.algebra.terms import HALF, Atom, Scalar, monomial, total
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.kernel_trees import has_points, is_mixed, multiplied, negated
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import ONE, SCALAR, ZERO, Apply, Node, apply
from kernelproofs.psd.proofs.prover import Prover
from kernelproofs.search import bilinear

MINUS_ONE = negated(ONE)


def calls(node: Node, *ops: str) -> list[Apply]:
    """The distinct parts with these operations that involve both points and no index bound in the formula."""
    found = (part for part in node.walk() if isinstance(part, Apply) and part.op in ops and is_mixed(part))
    return sorted((part for part in dict.fromkeys(found) if part.names <= node.names), key=lambda part: part.size)


def unclipped(node: Node) -> Node:
    """f, from max(f, 0)."""
    if isinstance(node, Apply) and node.op == "max" and len(node.args) == 2 and ZERO in node.args:
        return node.args[1] if node.args[0] == ZERO else node.args[0]
    return node


def terms_of(node: Node) -> list[Node]:
    """With constant factors and signs distributed over sums."""
    match node:
        case Apply("+", parts):
            return [term for part in parts for term in terms_of(part)]
        case Apply("neg", (part,)):
            return list(map(negated, terms_of(part)))
        case Apply("/", (top, bottom)) if not has_points(bottom):
            return [apply("/", term, bottom) for term in terms_of(top)]
        case Apply("*", parts) if len(varying := [part for part in parts if has_points(part)]) == 1:
            if len(inner := terms_of(varying[0])) > 1:
                return [multiplied([*(part for part in parts if part is not varying[0]), term]) for term in inner]
    return [node]


@dataclass(frozen=True)
class Power:
    base: Node
    exponent: Scalar

    @property
    def tree(self) -> Node:
        if self.exponent == terms.ONE:
            return self.base
        return (
            apply("/", ONE, self.base) if self.exponent.value == -1 else apply("^", self.base, as_tree(self.exponent))
        )


def joined(factors: Iterable[Power]) -> Node:
    return multiplied(factor.tree for factor in factors)


def factors_of(p: Prover, node: Node) -> list[Power]:
    """With powers distributed over products, and equal bases merged."""
    merged: dict[Node, Scalar] = {}
    for factor in _factors(p, node, terms.ONE):
        merged[factor.base] = merged.get(factor.base, terms.ZERO) + factor.exponent
    return [Power(base, exponent) for base, exponent in merged.items() if exponent and base != ONE]


def _factors(p: Prover, node: Node, exponent: Scalar) -> Iterator[Power]:
    match node:
        case _ if not has_points(node):
            yield Power(node, exponent)
        case Apply("*", parts) if all(part.shape == SCALAR for part in parts):
            for part in parts:
                yield from _factors(p, part, exponent)
        case Apply("/", (top, bottom)):
            yield from _factors(p, top, exponent)
            yield from _factors(p, bottom, -exponent)
        case Apply("neg", (part,)):
            yield Power(MINUS_ONE, exponent)
            yield from _factors(p, part, exponent)
        case Apply("sqrt", (base,)):
            yield from _raised(p, base, HALF, exponent)
        case Apply("^", (base, own)) if not has_points(own):
            yield from _raised(p, base, p.value(own), exponent)
        case Apply("abs", (Apply("*" | "/" | "neg") as inner,)):
            yield from (Power(_modulus(p, f.base), f.exponent) for f in _factors(p, inner, exponent))
        case Apply("norm" | "norm1" as op, (Apply("/", (vector, size)),)):
            yield from _factors(p, apply("/", build(op, vector), apply("abs", size)), exponent)
        case _:
            yield Power(node, exponent)


def _raised(p: Prover, base: Node, own: Scalar, outer: Scalar) -> Iterator[Power]:
    factors = list(_factors(p, base, terms.ONE))
    is_plain = p.facts.is_integer(own) or (len(factors) == 1 and factors[0].exponent == terms.ONE)
    for factor in factors:
        yield Power(factor.base if is_plain else _modulus(p, factor.base), factor.exponent * own * outer)


def _modulus(p: Prover, node: Node) -> Node:
    if isinstance(node, Apply) and node.op in ("norm", "norm1", "abs", "exp"):
        return node
    return node if p.shows(node, ">=") else apply("abs", node)


def points_in(value: Scalar | Atom) -> frozenset[str]:
    return value.free.intersection(POINTS)


def mixes(value: Scalar | Atom) -> bool:
    return len(points_in(value)) == 2


@dataclass(frozen=True)
class Split:
    """One term as a constant, times a function of x, of z, and of both."""

    constant: Scalar
    left: Scalar
    right: Scalar
    mixed: Scalar


def splitter() -> Splitter:
    return Splitter(["x"], ["z"])


def split(term: Scalar) -> Split:
    ((factors, coefficient),) = term.terms.items()
    constant, left, right, mixed = map(monomial, splitter().parts(factors))
    return Split(constant * coefficient, left, right, mixed)


def by_mixed_part(value: Scalar) -> dict[Scalar, Scalar]:
    """The value as a sum of inseparable factors, each with its coefficient of finite rank."""
    groups: dict[Scalar, list[Scalar]] = {}
    for part in map(split, value.split()):
        groups.setdefault(part.mixed, []).append(part.constant * part.left * part.right)
    return {mixed: total(coefficients) for mixed, coefficients in groups.items()}


def is_separable(value: Scalar) -> bool:
    return splitter().is_finite(value)


def feature_of(value: Scalar) -> Scalar:
    """The terms in x alone."""
    return total(term for term in value.split() if points_in(term) == {"x"})


def quotient(p: Prover, top: Scalar, bottom: Scalar) -> Scalar:
    return bilinear.quotient(top, bottom, p.facts)


def factored(value: Scalar) -> Node:
    content, factors = factoring.factor(value)
    return multiplied([as_tree(content), *(Power(as_tree(part), terms.constant(k)).tree for part, k in factors)])


def entry(vector: Node, index: Node) -> Node:
    """One coordinate of a linear combination of the points."""
    if vector.shape == SCALAR:
        return vector
    if not isinstance(vector, Apply) or vector.op not in ("+", "neg", "*", "/"):
        return apply("coordinate", vector, index)
    return apply(vector.op, *(entry(part, index) for part in vector.args))
