"""The points that a map speaks about: those of its domain, up to the radius if it has one."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from flint import fmpq

from kernelproofs.checker.features.problem import MapQuestion
from kernelproofs.checker.kernel.instance import Instance, Point
from kernelproofs.errors import InputError
from kernelproofs.formula import balls

THIN_DOMAINS = ("sphere", "simplex", "binary")  # these have no interior
_GRID = 2**20
_DRAWS = 12


def covering_radius(problem: MapQuestion) -> Fraction | None:
    """A radius that takes in the whole domain, if that is bounded."""
    if problem.domain in ("unit", "binary"):
        # The root of the dimension, rounded up to tenths.
        return Fraction(math.isqrt(100 * problem.dim - 1) + 1, 10)
    return Fraction(1) if problem.domain in ("sphere", "simplex", "ball") else None


def require_points_within(problem: MapQuestion, radius: Fraction) -> None:
    least_squared = Fraction(1, problem.dim) if problem.domain == "simplex" else 1
    if problem.domain in THIN_DOMAINS and radius**2 < least_squared:
        raise InputError(
            f"a bound for the radius {str(radius)[:40]} covers no nonzero point of the domain {problem.domain}; "
            f"the radius {covering_radius(problem)} covers them all"
        )


def sample(problem: MapQuestion, radius: Fraction | None) -> Iterator[Point]:
    """Seeded points of the domain within the radius, some of them on it. One may come more than once."""
    instance = Instance(problem.given, problem.dim, {})
    for point in _candidates(problem.domain, problem.dim, radius):
        if (radius is None or sum(entry * entry for entry in point) <= radius**2) and instance.contains(point):
            yield point


def _candidates(domain: str, dim: int, radius: Fraction | None) -> Iterator[Point]:
    source, length = random.Random(1), radius or Fraction(1)
    if domain == "ball":
        length = min(length, 1 - Fraction(1, _GRID))
    for draw in range(_DRAWS):
        direction = list(map(balls.fraction, random_point("sphere", dim, source)))
        # A series is usually worst on the radius, at z = x or at z = -x.
        yield tuple(length * abs(entry) for entry in direction)
        yield tuple(map(balls.fraction, random_point(domain, dim, source)))
        yield tuple(-length * abs(entry) for entry in direction)
        yield tuple(length * entry * Fraction(_DRAWS - draw, _DRAWS) for entry in direction)
        # Binary points with as many ones as fit, and the simplex's centre, may be all that a small radius admits.
        ones = set(source.sample(range(dim), min(dim, math.floor(length**2))))
        yield tuple(Fraction(int(k in ones)) for k in range(dim))
        yield (Fraction(1, dim),) * dim


def random_point(domain: str, dim: int, source: random.Random) -> list[Any]:
    """With rational coordinates, and of any length that the domain allows."""
    unit = [fmpq(source.randrange(1, _GRID), _GRID) for _ in range(dim)]
    signed, scale = [2 * u - 1 for u in unit], source.choice((1, 2, 2, 4, 16, 128))
    match domain:
        case "binary":
            density = fmpq(source.randrange(1, 8), 8)
            return [fmpq(int(u < density)) for u in unit]
        case "simplex":
            return [u / sum(unit) for u in unit]
        case "sphere":
            # The reflection of a pole in a random plane is rational.
            step = 2 * signed[0] / sum(s * s for s in signed)
            return [(int(k == 0) - step * s) * source.choice((1, -1)) for k, s in enumerate(signed)]
        case "ball":
            return [s / dim for s in signed]
    return unit if domain == "unit" else [scale * entry for entry in (signed if domain == "real" else unit)]
