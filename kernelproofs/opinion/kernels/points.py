"""Seeded sets of exact points in each domain: landmarks, clouds and lines, from close together to far apart."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from kernelproofs.formula.instance import Point
from kernelproofs.sampling.floats import Array
from kernelproofs.sampling.points import folded
from kernelproofs_solvers.lazy import cached_property

LANDMARKS, ORDINARY, LINE = 0, 1, 2  # positions among the sets

_SIZE, _LARGE_SIZE = 12, 56
_UNIT = 256
_WIDE = 24  # beyond this dimension, only the three sets named above are made


@dataclass(frozen=True)
class PointSets:
    """Whole numerators by set, point and coordinate, over one denominator for each point."""

    numerators: Array
    denominators: Array

    @cached_property
    def floats(self) -> Array:
        return np.asarray(self.numerators / self.denominators)

    def exact(self, which: int, position: int) -> Point:
        below = int(self.denominators[which, position, 0])
        return tuple(Fraction(entry, below) for entry in self.numerators[which, position].tolist())


@lru_cache(maxsize=128)
def point_sets(domain: str, n: int, seed: int, is_large: bool = False) -> PointSets:
    """Points of all of R^n, in units of 1/256, are folded into the domain. Some of them land on its boundary."""
    points = np.rint((_large if is_large and n <= _WIDE else _small)(n, seed) * _UNIT).astype(np.int64)
    return PointSets(*folded(domain, points, _UNIT))


def _large(n: int, seed: int) -> Array:
    """Two clouds, for kernels of a higher rank than a small set can exceed."""
    scales = np.array([2.5, 1.0])[:, None, None] / n**0.5
    return np.asarray(np.random.default_rng(seed).normal(size=(2, _LARGE_SIZE, n)) * scales)


def _small(n: int, seed: int) -> Array:
    random = np.random.default_rng(seed)
    first, last, ones = np.eye(1, n)[0], np.eye(1, n, n - 1)[0], np.ones(n)
    landmarks = [0 * ones, first, -first, last / 2, ones, 2 * first, first + last, -ones / 2, ones + first, 3 * last]
    landmarks += [ones - 2 * last, first / _UNIT]

    def cloud(scale: float) -> Array:
        return random.uniform(-scale / n**0.25, scale / n**0.25, (_SIZE, n))

    def line(direction: Array, step: float) -> Array:
        return np.outer(np.arange(_SIZE) - seed % 2 * 4, direction) * step

    sets = [np.array(landmarks), cloud(1.25), line(first, 3 / 8)]
    if n <= _WIDE:
        grid = random.integers(-1, 2, (_SIZE, n)) * (0.75, 0.5, 1.5)[seed % 3]
        sets += [cloud(0.5), cloud(4), grid, line(last, 1 / 16), line(ones, 1.25), cloud((24, 0.1, 200)[seed % 3])]
    return np.array(sets)
