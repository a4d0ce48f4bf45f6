"""Draws points of a domain, carries shapes into it, and makes floating-point members exact.

Each function is steered by the fields of `Domain`. The coordinates of a point are the last axis of an array.
"""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from kernelproofs.formula.domains import DOMAINS, Domain
from kernelproofs.formula.instance import Point
from kernelproofs.sampling.floats import Array


def freedom(name: str, n: int) -> int:
    """The dimension of the domain as a manifold."""
    return n - 1 if DOMAINS[name].on_surface else n


def avoids_origin(name: str) -> bool:
    """Whether a shape must be moved off the origin. On a surface, the chart does that."""
    return DOMAINS[name].is_nonzero and not DOMAINS[name].on_surface


def fits(name: str, points: Array) -> Array:
    """Which points, of floats or fractions, are in the domain. A surface's equation is taken to hold."""
    domain, inside = DOMAINS[name], np.ones(points.shape, dtype=bool)
    if domain.sign:
        inside &= points > 0 if domain.sign == ">" else points >= 0
    if domain.is_whole:
        inside &= points % 1 == 0
    if domain.is_nonzero:
        inside &= (points != 0).any(axis=-1, keepdims=True)
    if domain.norm == math.inf:
        inside &= abs(points) <= 1
    elif domain.norm and not domain.on_surface:
        inside &= (abs(points) ** domain.norm).sum(axis=-1, keepdims=True) < 1
    return np.asarray(inside.all(axis=-1))


def chart(name: str, coordinates: Array, axis: int = 0) -> Array:
    """Points with `freedom` coordinates, floats or fractions. On a surface, the one at `axis` is solved for."""
    if DOMAINS[name].is_sphere:
        numerators, denominators = _stereographic(coordinates, 1, axis)
        return np.asarray(numerators / denominators)
    if DOMAINS[name].on_surface:
        return np.insert(coordinates, [axis], 1 - coordinates.sum(axis=-1, keepdims=True), axis=-1)
    return coordinates


def _stereographic(numerators: Array, unit: int, axis: int) -> tuple[Array, Array]:
    """The inverse stereographic projection of numerators/unit, as a quotient. It keeps rational points rational."""
    squares = (numerators**2).sum(axis=-1, keepdims=True)
    return np.insert(2 * unit * numerators, [axis], unit**2 - squares, axis=-1), unit**2 + squares


def folded(name: str, numerators: Array, unit: int) -> tuple[Array, Array]:
    """Folds the points numerators/unit into the domain, as whole numerators over a denominator for each point."""
    domain, n = DOMAINS[name], numerators.shape[-1]
    units = np.full((*numerators.shape[:-1], 1), unit)
    if domain.is_sphere:
        signs = np.where(numerators < 0, -unit, unit)
        return _stereographic(numerators[..., :-1], unit, n - 1) if n > 1 else (signs, units)
    if domain.is_whole and domain.norm:
        return np.where(numerators > 0, unit, 0), units
    if domain.sign:
        numerators = np.maximum(abs(numerators), 1) if domain.sign == ">" else abs(numerators)
    numerators = _off_origin(domain, numerators // unit * unit if domain.is_whole else numerators)
    if domain.on_surface:
        return numerators, numerators.sum(axis=-1, keepdims=True)
    if domain.norm == math.inf:
        return numerators % (unit + 1), units
    if domain.norm:
        units = np.maximum(units, np.linalg.norm(numerators, domain.norm, axis=-1, keepdims=True).astype(np.int64) + 1)
    return numerators, units


def _off_origin(domain: Domain, points: Array) -> Array:
    first_axis = np.eye(1, points.shape[-1], dtype=points.dtype)
    return np.where(points.any(axis=-1, keepdims=True), points, first_axis) if domain.is_nonzero else points


def rational_points(name: str, numerators: Array, unit: int) -> list[Point]:
    """The rows of numerators/unit, folded into the domain."""
    tops, bottoms = (array.tolist() for array in folded(name, numerators, unit))
    return [tuple(Fraction(top, bottom) for top in row) for row, (bottom,) in zip(tops, bottoms, strict=True)]


def generic_points(name: str, n: int, count: int) -> list[Point]:
    """A few points in general position, with short coordinates. Each is about twice as long as the one before."""
    which, k = np.ogrid[:count, :n]
    return rational_points(name, (2 * ((7 + 13 * which + (5 + 11 * which) * k * k) % 29) - 29) * 2**which, 62)


def random_points(name: str, n: int, count: int) -> list[Point]:
    """Seeded points of many lengths. Their coordinates lean to one sign, so binary points vary in density."""
    random, unit = np.random.default_rng(0), 2**16
    cloud = random.uniform(-1, 1, (count, n)) + random.uniform(-0.75, 0.75, (count, 1))
    scales = random.choice((1 / n, 1, 2, 2, 4, 16, 128), (count, 1))
    return rational_points(name, np.rint(cloud * scales * unit).astype(np.int64), unit)


def scattered(name: str, n: int, sets: int, size: int, seed: int = 0, reach: int = 4) -> Array:
    """Random sets of floating-point points, each with a scale of its own between 2^-reach and 2^reach."""
    domain, random, shape = DOMAINS[name], np.random.default_rng([seed, n, size]), (sets, size, n)

    def each(low: float, high: float) -> Array:
        return random.uniform(low, high, (sets, 1, 1))

    if domain.is_whole and domain.norm:
        return (random.random(shape) < each(0.15, 0.85)).astype(float)
    # Points on a coarse grid share coordinates and distances, which many counterexamples need.
    coarse = np.floor(each(1, 4))
    cloud = np.where(each(0, 1) < 0.4, np.round(random.uniform(-1, 1, shape) * coarse), random.normal(size=shape))
    scales = 2 ** np.round(each(-reach, reach))
    centres = random.normal(size=(sets, 1, n)) * 2 ** each(-2, reach) * (each(0, 1) < 0.4)
    points: Array = centres + scales * cloud
    if domain.sign:
        points = np.where(each(0, 1) < 0.3, scales * 2 ** (cloud * each(0.2, reach / 2)), abs(points))
    if domain.sign == ">":
        points = np.where(points > 0, points, scales / 16)
    return _shrunk(domain, _off_origin(domain, np.round(points) if domain.is_whole else points))


def _shrunk(domain: Domain, sets: Array) -> Array:
    """Scaled to meet the domain's bound on the norm."""
    if not domain.norm:
        return sets
    lengths = np.linalg.norm(sets, domain.norm, axis=-1, keepdims=True)
    if domain.on_surface:
        return np.asarray(sets / lengths)
    if domain.norm < math.inf:
        return np.asarray(sets / np.sqrt(1 + np.minimum(lengths, 1e6) ** 2) / np.maximum(1, lengths / 1e6))
    sets = sets / np.maximum(1, lengths.max(axis=-2, keepdims=True))
    sets[1::3] = 1 - sets[1::3]  # these lie at the cube's far corner
    return np.asarray(sets)


def placed(name: str, n: int, shape: Array, spacings: Array, centre: float = 0) -> Array:
    """Copies of a shape with at most `freedom` coordinates, one for each spacing that fits.

    With `centre` 0 it lies about the origin, or in the corner there.
    """
    shape, spacings = np.pad(shape, ((0, 0), (0, freedom(name, n) - shape.shape[1]))), spacings[:, None, None]
    if DOMAINS[name].sign or avoids_origin(name):
        margin = 1 if avoids_origin(name) and not centre else 0
        copies = chart(name, spacings * (shape - shape.min(axis=0) + margin) + abs(centre))
    else:
        copies = chart(name, spacings * shape + centre * np.eye(1, shape.shape[1]))
    return np.asarray(copies[fits(name, copies).all(axis=1)])


def exact_points(name: str, points: Array, grid: Fraction) -> list[Point] | None:
    """Rational members of the domain near these points, built from multiples of `grid`. None if rounding leaves it."""
    exact = np.array([_rounded(name, point, grid) for point in points])
    return [tuple(map(Fraction, point)) for point in exact] if fits(name, exact).all() else None


def _rounded(name: str, point: Array, grid: Fraction) -> Array:
    """On a surface, the largest coordinate is solved for, as the chart is most accurate there."""
    domain, axis = DOMAINS[name], int(np.argmax(abs(point)))
    free = np.delete(point, axis) if domain.on_surface else point
    if domain.is_sphere:
        free = free / (1 + abs(point[axis]))
    exact = chart(name, np.array([round(Fraction(value) / grid) * grid for value in free.tolist()], object), axis)
    if domain.is_sphere and point[axis] < 0:
        exact[axis] *= -1
    return exact
