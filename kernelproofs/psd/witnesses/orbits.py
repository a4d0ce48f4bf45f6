"""Large symmetric sets, searched through small matrices.

Signed permutations of the coordinates split a lattice into orbits. If the kernel is invariant under them, a
weight for each orbit leaves a form with one row for each orbit, so that a thousand points cost little.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from kernelproofs import budget
from kernelproofs.psd.witnesses import spectra
from kernelproofs.psd.witnesses.pointsets import octaves
from kernelproofs.psd.witnesses.sampled import in_place
from kernelproofs.psd.witnesses.target import Target, Witness
from kernelproofs.sampling.floats import Array
from kernelproofs.sampling.points import placed
from kernelproofs_solvers.lazy import cached_property

# "signed" is the lattice of odd coordinates, with the product of their signs in each weight.
LATTICES = ("cubic", "signed", "checkerboard", "holes", "centred")
_MAX_ORBITS = 100
_MAX_DIMENSION = 64


class Design:
    """Whole points, in order of their orbits, which are in order of size from the origin."""

    def __init__(self, orbits: list[list[list[int]]], is_signed: bool) -> None:
        self.points = np.concatenate(orbits, dtype=float)
        self.signs = np.sign(self.points).prod(axis=1) if is_signed else np.ones(len(self.points))
        self.sizes = np.array([len(orbit) for orbit in orbits])
        self.orbit = np.repeat(np.arange(len(orbits)), self.sizes)  # of each point
        self.leaders = np.cumsum(self.sizes) - self.sizes  # the first point of each orbit
        self._factors = self.sizes * self.signs[self.leaders]

    @cached_property
    def distances(self) -> tuple[Array, Array]:
        """The squared distances that occur, and for each the signed count of pairs between any two orbits."""
        squares = ((self.points[self.leaders, None] - self.points[None]) ** 2).sum(axis=-1)
        distinct, which = np.unique(squares, return_inverse=True)
        count = len(self.sizes)
        counts = np.zeros((len(distinct), count, count))
        np.add.at(counts, (which, np.arange(count)[:, None], self.orbit), np.outer(self._factors, self.signs))
        return distinct, counts

    def reduced(self, values: Array) -> Array:
        """The small matrices, from the kernel between each orbit's first point and all points."""
        sums: Array = np.add.reduceat(values * self.signs, self.leaders, axis=-1) * self._factors[:, None]
        return sums


def designs(d: int, most: int) -> Iterator[Design]:
    for lattice in LATTICES[: 2 if d == 1 else 3 if d == 2 else None]:
        budget.tick(most)
        if found := _design(lattice, d, most):
            yield found


@lru_cache(maxsize=128)
def _design(lattice: str, d: int, most: int) -> Design | None:
    orbits: list[list[list[int]]] = []
    for pattern in itertools.islice(_patterns(lattice, d), _MAX_ORBITS):
        repeats = Counter(pattern).values()
        size = math.factorial(d) // math.prod(map(math.factorial, repeats)) * 2 ** sum(map(bool, pattern))
        if size + sum(map(len, orbits)) > most:
            break
        orbits.append(_orbit(pattern))
    return Design(orbits, lattice == "signed") if orbits else None


def _patterns(lattice: str, d: int) -> Iterator[tuple[int, ...]]:
    """One point of each orbit, with coordinates decreasing and nonnegative, outwards from the origin."""
    step = 2 if lattice in ("signed", "centred") else 1
    frontier = {"signed": {(1,) * d}, "centred": {(0,) * d, (1,) * d}}.get(lattice, {(0,) * d})
    while True:
        pattern = min(frontier, key=lambda point: (sum(entry * entry for entry in point), point))
        frontier.remove(pattern)
        rising = [k for k in range(d) if k == 0 or pattern[k - 1] > pattern[k]]
        frontier |= {(*pattern[:k], pattern[k] + step, *pattern[k + 1 :]) for k in rising}
        if sum(pattern) % 2 != {"checkerboard": 1, "holes": 0}.get(lattice):
            yield pattern


def _orbit(pattern: tuple[int, ...]) -> list[list[int]]:
    points = [[0] * len(pattern)]
    for value, count in Counter(filter(None, pattern)).items():
        points = [
            [dict(zip(places, entries, strict=True)).get(k, entry) for k, entry in enumerate(point)]
            for point in points
            for places in itertools.combinations([k for k, entry in enumerate(point) if not entry], count)
            for entries in itertools.product((value, -value), repeat=count)
        ]
    return points


def on_lattices(target: Target, most: int, each: int) -> Witness | None:
    """Tries each lattice with up to `most` points, at `each` spacings to an octave."""
    if not target.region.has_interior:
        return None
    radial = target.is_radial
    if not radial and (target.region.sign or target.region.is_nonzero or most * target.n > 2500):
        return None
    for design in designs(min(target.n, _MAX_DIMENSION), most):
        spacings = _spacings(target, design, each if radial else 2)
        if len(spacings) and (witness := _in_design(target, design, spacings)):
            return witness
    return None


def _spacings(target: Target, design: Design, each: int) -> Array:
    """Fine steps about the kernel's own scale, and coarse ones far from it."""
    centre = target.scale if target.is_radial else 0
    each = max(2, each * 24 // max(24, len(design.sizes)))
    fine = octaves(centre - 2 - math.log2(1 + abs(design.points).max()), centre + 2, 2 ** int(math.log2(each)))
    spacings = np.unique([*fine, *octaves(centre - 9, centre + 6 if target.is_radial else centre)])
    # In a cube the design starts at a corner, and in a ball it lies about the centre.
    reach = np.ptp(design.points) if target.region.sign else np.linalg.norm(design.points[-1])
    fitting: Array = spacings[spacings * reach < 1] if target.region.norm else spacings
    return fitting


def _matrices(target: Target, design: Design, spacings: Array, noisy: bool = False) -> Array:
    if target.is_radial:
        squares, counts = design.distances
        budget.tick(len(spacings) * counts.size // 30_000)
        matrices: Array = np.tensordot(target.profile(np.outer(spacings, np.sqrt(squares)), noisy), counts, 1)
    else:
        sets = placed("real", target.n, design.points, spacings)
        matrices = np.array([design.reduced(target.values(s[design.leaders, None], s[None], noisy)) for s in sets])
    return matrices


def _in_design(target: Target, design: Design, spacings: Array) -> Witness | None:
    matrices = _matrices(target, design, spacings)
    # Scaled so, the eigenvalues are among those of the whole Gram matrix with unit diagonal.
    leaders = placed("real", target.n, design.points[design.leaders], spacings)
    scales = 1 / np.sqrt(design.sizes * np.maximum(abs(target.values(leaders, leaders)), 1e-280))
    scaled = np.nan_to_num(matrices * scales[:, :, None] * scales[:, None, :], nan=0, posinf=0, neginf=0)
    least = spectra.least_eigenvalues(scaled)
    doubt = 10 * spectra.ROUNDING * len(design.points) + abs(scaled - scaled.swapaxes(1, 2)).sum(axis=(1, 2))
    suspects = np.flatnonzero(least < -doubt)
    if not len(suspects):
        return None
    errors = (_matrices(target, design, spacings[suspects], noisy=True) - matrices[suspects]) * scales[suspects, None]
    doubt[suspects] += 10 * abs(errors * scales[suspects, :, None]).sum(axis=2).max(axis=1)
    suspects = np.flatnonzero(least < -doubt)
    for count in range(1, len(design.sizes) + 1) if len(suspects) else ():
        least = spectra.least_eigenvalues(scaled[suspects, :count, :count])
        if (least < -doubt[suspects]).any():
            best = suspects[np.argmin(least / doubt[suspects])]
            weights = _weights(scaled[best, :count, :count], scales[best, :count], doubt[best])
            return spread_out(target, design, spacings[best], weights)
    return None


def _weights(matrix: Array, scales: Array, doubt: float) -> list[int]:
    kept, direction = spectra.pruned(matrix, doubt), np.zeros(len(matrix))
    direction[kept] = spectra.least_eigenvector(matrix[np.ix_(kept, kept)])
    return next(spectra.whole_multiples(direction, matrix, scales, doubt / 2), [])


def spread_out(target: Target, design: Design, spacing: float, weights: list[int]) -> Witness | None:
    """The confirmed witness that has these weights on the first orbits."""
    chosen = [k for k, orbit in enumerate(design.orbit) if orbit < len(weights) and weights[orbit]]
    signed = [weights[design.orbit[k]] * int(design.signs[k]) for k in chosen]
    return in_place(target, design.points[chosen] * spacing, signed) if chosen else None
