"""Normal forms of a kernel in its coordinates: a finite sum of products f(x) g(z), or its restriction to a line."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product

from flint import fmpq_mat

from kernelproofs import budget
from kernelproofs.algebra import conditions, display, trigonometry, zero
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.separation import BOTH, Splitter
from kernelproofs.algebra.terms import IMAGINARY, ONE, Monomial, Scalar, Stuck, monomial, total
from kernelproofs.capacity.irrational import is_positive_constant
from kernelproofs.checker.features.coordinates import names
from kernelproofs.checker.kernel.instance import Instance, Point
from kernelproofs.checker.shattering.dependencies import as_vector, cofactors
from kernelproofs.checker.shattering.sample import with_values
from kernelproofs.formula import balls, tree
from kernelproofs.formula.domains import DOMAINS, membership
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Name, Node

_STEPS = 1_500_000
_MAX_DIMENSION = 64
_MAX_CENTRES = 6
_LINES = 4


class Symbolic:
    """A kernel in the coordinates of two points of its domain."""

    def __init__(self, instance: Instance) -> None:
        n, kernel = instance.n, instance.kernel
        self.formula = _in_numbers(instance)
        self.names = {point: names(point, n) for point in POINTS}
        self.points = {point: as_vector([Name(name) for name in own]) for point, own in self.names.items()}
        inside = [c for point in POINTS for c in membership(kernel.domain, point, kernel.setting)]
        self.translator = conditions.scope(n, {}, [part for c in inside for part in _spelled(c, self.points, n)])

    def value(self, **fixed: Point) -> Scalar:
        numbers = {name: as_vector([tree.number(entry) for entry in point]) for name, point in fixed.items()}
        return self.translator.scalar(tree.substitute(self.formula, {**self.points, **numbers}))


def spanning_functions(instance: Instance, bias: bool) -> list[str] | None:
    """Functions of x whose span holds each k(., z), and the constant with a bias; None if no such list is found."""
    if instance.n > _MAX_DIMENSION:
        return None
    with budget.within(steps=_STEPS), suppress(Stuck):
        kernel = Symbolic(instance)
        facts, splitter = kernel.translator.facts, Splitter(*kernel.names.values())
        found = (_basis(form, splitter, bias) for form in _forms(kernel.value(), facts))
        if bases := [basis for basis in found if basis is not None]:
            return _written(min(bases, key=len), facts)
    return None


def functions_centred_at(instance: Instance, points: Sequence[Point], bias: bool) -> list[str] | None:
    """The functions k(., p), plus 1 with a bias, if they are proved to span. The points must be independent.

    The Gram matrix bordered by a free point and any function of the kernel must have determinant 0.
    """
    if instance.n > _MAX_DIMENSION or len(points) > _MAX_CENTRES:
        return None
    with budget.within(steps=_STEPS), suppress(Stuck):
        kernel = Symbolic(instance)
        functions = [kernel.value(z=point) + int(bias) for point in points]
        weights = cofactors([*([kernel.value(x=p, z=q) + int(bias) for q in points] for p in points), functions])
        borders = [[*(kernel.value(x=point) for point in points), kernel.value()]]
        if bias:
            borders.append([ONE] * len(weights))
        if all(zero.is_zero(total(map(operator.mul, weights, border)), kernel.translator.facts) for border in borders):
            return [display.as_text(function) for function in functions]
    return None


def on_lines(instance: Instance) -> Iterator[tuple[str, str]]:
    """Rays p(x) in the domain, each with the formula of k(p(x), p(z)) for x, z > 0."""
    n, domain = instance.n, DOMAINS[instance.kernel.domain]
    if n > _MAX_DIMENSION or not domain.has_orthant:
        return
    axes = [tuple(Fraction(i == axis) for i in range(n)) for axis in range(min(n, _LINES) if n > 1 else 0)]
    for is_root, direction in product((False, True), (*filter(instance.contains, axes), [1] * n)):
        along = {point: tree.apply("sqrt", Name(point)) if is_root else Name(point) for point in POINTS}
        points = {point: as_vector([along[point] if step else tree.ZERO for step in direction]) for point in POINTS}
        formula = None
        with budget.within(steps=_STEPS), suppress(Stuck):
            translator = conditions.scope(n, {}, [tree.apply(">", Name(point), tree.ZERO) for point in POINTS])
            formula = display.as_text(translator.scalar(tree.substitute(_in_numbers(instance), points)))
        if formula is not None:
            yield show(points["x"]), formula


def _in_numbers(instance: Instance) -> Node:
    """The kernel with every parameter's value written in, those with an index as a list."""

    def written(node: Node) -> Node:
        match node:
            case tree.Apply("member", (Name(name), index)) if isinstance(values := instance.params[name], tuple):
                listed = as_vector([tree.number(value) for value in values])
                return tree.apply("coordinate", listed, written(index)) if len(values) > 1 else listed
        return tree.map_children(node, written)

    return written(with_values(instance))


def _spelled(condition: Node, points: dict[str, Node], n: int) -> list[Node]:
    match condition:
        case tree.Apply("forall", (part, Name(index))):
            return [tree.substitute(part, {**points, index: tree.number(i + 1)}) for i in range(n)]
    return [tree.substitute(condition, points)]


def _forms(value: Scalar, facts: Facts) -> Iterator[Scalar]:
    """Complex exponentials separate sines of sums, and leave the dimension of the span as it is."""
    yield value
    yield trigonometry.exponential(value)
    yield (standard := zero.standard(value, facts))
    yield trigonometry.exponential(standard)


def _basis(value: Scalar, splitter: Splitter, bias: bool) -> list[Scalar] | None:
    """Collect the terms by their factor without x. The factors with x, so combined, span the functions."""
    rows = defaultdict[Monomial, list[Scalar]](list)
    for factors, coefficient in value.terms.items():
        parts = splitter.parts(factors)
        # b^(x + z) is b^x b^z only for a positive b.
        if parts.both or any(splitter.side(e.free) == BOTH and not is_positive_constant(b) for b, e in factors):
            return None
        for fixed, scale in monomial(parts.constant + parts.second, coefficient).terms.items():
            rows[fixed].append(monomial(parts.first, scale))
    return _echelon([*map(total, rows.values()), *([ONE] if bias else [])])


def _echelon(functions: list[Scalar]) -> list[Scalar]:
    """A basis of their rational combinations."""
    terms = list(dict.fromkeys(term for function in functions for term in function.terms))
    budget.tick(len(functions) * len(terms))
    entries = [balls.exact(function.terms.get(term, 0)) for function in functions for term in terms]
    reduced, count = fmpq_mat(len(functions), len(terms), entries).rref()
    return [Scalar(dict(zip(terms, map(balls.fraction, row), strict=True))) for row in reduced.tolist()[:count]]


def _written(functions: list[Scalar], facts: Facts) -> list[str]:
    """By their real and imaginary parts, unless those are more."""
    if all(IMAGINARY not in function.free for function in functions):
        return list(map(display.as_text, functions))
    parts = [trigonometry.parts(function, facts) for function in functions]
    real = _echelon([part for pair in parts for part in pair])
    if len(real) == len(functions):
        return list(map(display.as_text, real))
    return [f"{display.as_text(first)} + i*({display.as_text(second)})" for first, second in parts]
