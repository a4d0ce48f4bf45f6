"""Negative directions far below floating-point rounding, found by elimination at high precision.

On closely spaced points these are finite differences, which see a wrong sign in any derivative.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

import numpy as np
from flint import arb, arb_mat

from kernelproofs import budget
from kernelproofs.checker.kernel.gram import EnclosedGram
from kernelproofs.formula import balls
from kernelproofs.formula.instance import Point
from kernelproofs.psd.witnesses.orbits import designs, spread_out
from kernelproofs.psd.witnesses.pointsets import jet, line, polygon
from kernelproofs.psd.witnesses.sampled import weighted
from kernelproofs.psd.witnesses.target import Target, Witness
from kernelproofs.sampling.floats import Array
from kernelproofs.sampling.points import exact_points, freedom, placed

_BITS = 640
_MAX_ORBITS = 14


def on_fine_sets(target: Target) -> Witness | None:
    """Short progressions and small simplices of points, down to very small spacings."""
    d = freedom(target.domain, target.n)
    if target.region.is_whole or not d:
        return None
    shape = line(10) if d == 1 else jet(d, {2: 4, 3: 3}.get(d, 2)) if d <= 6 else jet(min(d, 20), 1)
    exponents = (-3, -10, -24, -70) if d == 1 else (-4, -16)
    return _first(target, _copies(target, shape, exponents))


def on_long_sets(target: Target) -> Witness | None:
    """Long progressions and great circles, for a spectrum that is negative only where it is tiny."""
    d = freedom(target.domain, target.n)
    if target.region.is_whole or not d or (d > 1 and target.instance.kernel.dim == "n"):
        return None
    circles = [polygon(target.n, size) for size in (40, 96)] if target.region.is_sphere else []
    return _first(target, itertools.chain(circles, _copies(target, line(40), (-2, -6, 0, -4, -1, -3))))


def on_fine_lattices(target: Target) -> Witness | None:
    """Symmetric sets, for a radial kernel whose fault in this dimension is too small for floating point."""
    if not target.region.has_interior or target.n == 1 or not target.is_radial:
        return None
    for design in itertools.islice(designs(min(target.n, 24), 400), 2):
        counts = design.distances[1][:, :_MAX_ORBITS, :_MAX_ORBITS]
        used = np.flatnonzero(counts.any(axis=(1, 2)))
        gaps = (design.points[design.leaders, None] - design.points[None]).reshape(-1, design.points.shape[1])
        examples = gaps[np.unique((gaps**2).sum(axis=1), return_index=True)[1][used]]
        for spacing in (2.0**-1, 2.0**-3, 2.0**-8, 2.0**-24):
            points = [tuple(map(Fraction, p)) for p in placed("real", target.n, examples, np.array([spacing]))[0]]
            weights = _weights(partial(_reduced, target, points, counts[used]))
            if weights and (witness := spread_out(target, design, spacing, weights)):
                return witness
    return None


def _reduced(target: Target, points: list[Point], counts: Array) -> arb_mat:
    """The first point is the origin, and each of the others stands for its distance from it."""
    gram, size = EnclosedGram(target.instance, points), counts.shape[1]
    total = arb_mat(size, size)
    for index, count in enumerate(counts):
        budget.tick(size * size // 4 + _surcharge(target))
        total += arb_mat(count.tolist()) * arb(gram.entry(0, index))
    return total


def _copies(target: Target, shape: Array, exponents: tuple[int, ...]) -> Iterator[Array]:
    centres = (0,) if target.is_radial else (0, 0.25) if target.region.norm else (0, 1)
    for exponent, centre in itertools.product(exponents, centres):
        if not centre or exponent > -45:
            yield from placed(target.domain, target.n, shape, np.array([2.0**exponent]), centre)


def _first(target: Target, sets: Iterator[Array]) -> Witness | None:
    for floats in sets:
        gap = float(abs(floats[0] - floats[1]).max())
        grid = Fraction(2) ** (math.frexp(gap)[1] - (8 if target.region.is_sphere else 90))
        if (points := exact_points(target.domain, floats, grid)) and (witness := on_points(target, points)):
            return witness
    return None


def on_points(target: Target, points: list[Point]) -> Witness | None:
    weights = _weights(partial(_gram, target, points))
    return weighted(target, points, weights) if weights else None


def _surcharge(target: Target) -> int:
    """Steps for one value at high precision, beyond those that the evaluator counts."""
    tree = target.instance.kernel.tree
    return 100 if tree.uses("besselk") else 25 if tree.uses("besselj", "gamma", "erf") else 8


def _gram(target: Target, points: list[Point]) -> arb_mat:
    gram, size, surcharge = EnclosedGram(target.instance, points), len(points), _surcharge(target)
    matrix = arb_mat(size, size)
    for row, column in itertools.combinations_with_replacement(range(size), 2):
        known = len(gram.known)
        matrix[row, column] = matrix[column, row] = gram.entry(row, column)
        budget.tick(2 + surcharge if len(gram.known) > known or not target.is_radial else 2)
    return matrix


def _weights(build: Callable[[], arb_mat]) -> list[int] | None:
    with balls.precision(_BITS):
        try:
            matrix = build()
        except ArithmeticError:
            return None
        support = _negative_minor(matrix)
        return _whole(matrix, support) if support else None


def _negative_minor(matrix: arb_mat) -> list[int] | None:
    """Indices, of which all but the last have a positive definite matrix and the last has a negative pivot."""
    size = matrix.nrows()
    error = max(entry.rad() for entry in matrix.entries())
    scale = max(abs(entry.mid()) for entry in matrix.entries())
    noise = (error + scale * arb(2) ** -_BITS).mid() * 2**40
    rest, chosen = matrix.mid(), list[int]()
    while left := [k for k in range(size) if k not in chosen]:
        budget.tick(10 + size * size // 8)
        pivots = {k: rest[k, k] for k in left}
        least, greatest = min(left, key=pivots.__getitem__), max(left, key=pivots.__getitem__)
        if pivots[least] < -noise:
            return [*chosen, least]
        if not pivots[greatest] > noise:
            break
        column = arb_mat(size, 1, [rest[k, greatest] for k in range(size)])
        rest = (rest - column * (column.transpose() / pivots[greatest])).mid()
        chosen.append(greatest)
    return None


def _whole(matrix: arb_mat, support: list[int]) -> list[int] | None:
    """The vector that elimination reaches, rounded as coarsely as keeps the form negative."""
    *head, last = support
    budget.tick(len(support) ** 3 // 10)
    direction = {last: arb(1)}
    if head:
        block = arb_mat([[matrix[row, column] for column in head] for row in head])
        solved = block.solve(arb_mat([[-matrix[row, last]] for row in head]), algorithm="approx")
        direction.update(zip(head, solved.entries(), strict=True))
    for factor in (*range(1, 13), *(2**bits for bits in (4, 6, 8, 12, 16, 24, *range(32, _BITS, 16)))):
        budget.tick(matrix.nrows() * 3)
        weights = [int((direction.get(k, arb(0)) * factor + 0.5).mid().floor().fmpz()) for k in range(matrix.nrows())]
        row = arb_mat([weights])
        if (row * matrix * row.transpose())[0, 0] < 0:
            return weights
    return None
