"""Normal forms of a kernel in its coordinates: a finite sum of products f(x) g(z), or its restriction to a line."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product

from flint import fmpq_mat

from kernelproofs import budget
from kernelproofs.algebra import conditions, display, trigonometry, zero
from kernelproofs.algebra.explicit import cofactors
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.separation import BOTH, Splitter
from kernelproofs.algebra.terms import IMAGINARY, ONE, Monomial, Scalar, Stuck, monomial, total
from kernelproofs.capacity.irrational import is_positive_constant
from kernelproofs.checker.features.problem import MapQuestion
from kernelproofs.checker.shattering.dependencies import as_vector
from kernelproofs.errors import InputError
from kernelproofs.formula import balls, tree
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.instance import Instance, Point
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Name, Node

_STEPS = 1_500_000
_MAX_DIMENSION = 64
_MAX_CENTRES = 6
_LINES = 4


def _in_coordinates(instance: Instance) -> MapQuestion:
    """Without the assumptions of a named kernel, which the values need not meet."""
    kernel = replace(instance.kernel, setting=replace(instance.kernel.setting, conditions=()))
    return MapQuestion(kernel, {name: list(v) if isinstance(v, tuple) else v for name, v in instance.params.items()})


def _value(kernel: MapQuestion, x: Point = (), z: Point = ()) -> Scalar:
    """The normal form, at the points that are given."""
    fixed = [*zip(kernel.xs, x, strict=False), *zip(kernel.zs, z, strict=False)]
    return kernel.translator.scalar(tree.substitute(kernel.flat, {name: tree.number(entry) for name, entry in fixed}))


def spanning_functions(instance: Instance, bias: bool) -> list[str] | None:
    """Functions of x whose span holds each k(., z), and the constant with a bias; None if no such list is found."""
    if instance.n > _MAX_DIMENSION:
        return None
    with budget.within(steps=_STEPS), suppress(Stuck, InputError):
        kernel = _in_coordinates(instance)
        facts, splitter = kernel.translator.facts, Splitter(kernel.xs, kernel.zs)
        found = (_basis(form, splitter, bias) for form in _forms(_value(kernel), facts))
        if bases := [basis for basis in found if basis is not None]:
            return _written(min(bases, key=len), facts)
    return None


def functions_centred_at(instance: Instance, points: Sequence[Point], bias: bool) -> list[str] | None:
    """The functions k(., p), plus 1 with a bias, if they are proved to span. The points must be independent.

    The Gram matrix bordered by a free point and any function of the kernel must have determinant 0.
    """
    if instance.n > _MAX_DIMENSION or len(points) > _MAX_CENTRES:
        return None
    with budget.within(steps=_STEPS), suppress(Stuck, InputError):
        kernel = _in_coordinates(instance)
        functions = [_value(kernel, z=point) + int(bias) for point in points]
        weights = cofactors([*([_value(kernel, x=p, z=q) + int(bias) for q in points] for p in points), functions])
        borders = [[*(_value(kernel, x=point) for point in points), _value(kernel)]]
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
    kernel = _in_coordinates(instance)
    for is_root, direction in product((False, True), (*filter(instance.contains, axes), [1] * n)):
        along = [tree.apply("sqrt", Name(point)) if is_root else Name(point) for point in POINTS]
        entries: list[Node] = [length if step else tree.ZERO for length in along for step in direction]
        formula = None
        with budget.within(steps=_STEPS), suppress(Stuck, InputError):
            on_ray = tree.substitute(kernel.flat, dict(zip(kernel.xs + kernel.zs, entries, strict=True)))
            translator = conditions.scope(n, {}, [tree.apply(">", Name(point), tree.ZERO) for point in POINTS])
            formula = display.as_text(translator.scalar(on_ray))
        if formula is not None:
            yield show(as_vector(entries[:n])), formula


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
