"""Looks for a witness in batches of floating-point Gram matrices, then makes it small and exact."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction

import numpy as np

from kernelproofs import budget
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.instance import Point
from kernelproofs.psd.witnesses import spectra
from kernelproofs.psd.witnesses.target import Target, Witness
from kernelproofs.psd.witnesses.undefined import among, at_pairs
from kernelproofs.sampling.floats import Array
from kernelproofs.sampling.points import avoids_origin, exact_points, placed

_CANDIDATES = 4
_ASYMMETRY = 1e-12
# Larger batches go one set at a time, so that memory stays small and a time limit is noticed.
_MAX_ENTRIES = 1_000_000


def in_batches(batches: Callable[[str, int], Iterable[Array]], target: Target) -> Witness | None:
    for batch in batches(target.domain, target.n):
        for sets in [batch] if batch.size * batch.shape[1] <= _MAX_ENTRIES else batch[:, None]:
            if 0 < sets.size * sets.shape[1] <= 20 * _MAX_ENTRIES and (witness := _in_batch(target, sets)):
                return witness
    return None


def _in_batch(target: Target, sets: Array) -> Witness | None:
    budget.tick(60)
    grams = target.gram(sets)
    witness = _asymmetric(target, sets, grams) or _negative(target, sets, grams)
    which, rows, columns = np.nonzero(~np.isfinite(grams))
    return witness or at_pairs(target, sets[which, rows], sets[which, columns], tries=2)


def _asymmetric(target: Target, sets: Array, grams: Array) -> Witness | None:
    gaps = asymmetries(grams)
    if gaps.max() < _ASYMMETRY:
        return None
    which, *pair = np.unravel_index(np.argmax(gaps), gaps.shape)
    for points in roundings(target.domain, sets[which, pair]):
        floats = np.array(points, dtype=float)
        gram = target.gram(floats)
        gap, error = abs(gram[0, 1] - gram[1, 0]), abs(gram - target.gram(floats, noisy=True)).max()
        if gap > 10 * error and asymmetries(gram).max() >= _ASYMMETRY:
            return target.confirmed(points, asymmetric=True)
    return None


def asymmetries(grams: Array) -> Array:
    """|k(p, q) - k(q, p)|, relative to the larger of 1 and the set's values."""
    gaps = abs(grams - grams.swapaxes(-1, -2)) / (1 + abs(grams).max(axis=(-1, -2), keepdims=True))
    return np.where(np.isfinite(gaps), gaps, 0)


def _negative(target: Target, sets: Array, grams: Array) -> Witness | None:
    least = spectra.least_eigenvalues(spectra.balanced(grams))
    suspects = least < -spectra.ROUNDING * sets.shape[1]
    if not suspects.any():
        return None
    sets, grams, least = sets[suspects], grams[suspects], least[suspects]
    doubts = spectra.doubt(grams, target.gram(sets, noisy=True))
    # Clear violations near unit scale give the most readable witnesses.
    merit = np.log(-least) - abs(np.log(abs(sets).max(axis=(1, 2)) + 1e-30))
    clear = [index for index in np.argsort(-merit, kind="stable") if least[index] < -doubts[index]]
    attempts: list[tuple[list[Point], list[int]]] = []
    for index in clear[: _CANDIDATES if sets.shape[1] <= 40 else 1]:
        margin = max(doubts[index], -least[index] * 1e-3)
        points = sets[index, spectra.pruned(spectra.balanced(grams[index]), margin)]
        attempts += itertools.islice(_exact(target, points, doubts[index]), 2)
    attempts.sort(key=lambda attempt: len(str(attempt)))
    return next(filter(None, (weighted(target, *attempt) for attempt in attempts)), None)


def _exact(target: Target, points: Array, doubt: float) -> Iterator[tuple[list[Point], list[int]]]:
    """Roundings of the points that keep a negative direction, each with whole weights along it."""
    for exact in roundings(target.domain, points):
        floats = np.array(exact, dtype=float)
        if np.isfinite(gram := target.gram(floats)).all():
            margin = max(doubt / 2, float(spectra.doubt(gram, target.gram(floats, noisy=True))))
            matrix = spectra.balanced(gram, scales := spectra.balance(gram))
            if spectra.least_eigenvalues(matrix) < -margin:
                for weights in spectra.whole_multiples(spectra.least_eigenvector(matrix), matrix, scales, margin):
                    yield exact, weights


def weighted(target: Target, points: list[Point], weights: list[int]) -> Witness | None:
    """The confirmed witness, in order, without the points of weight zero."""
    kept = sorted((point, weight) for point, weight in zip(points, weights, strict=True) if weight)
    # If the kernel has no limit at a pair of these points, report that and not the weights.
    if witness := among(target, np.array([point for point, _ in kept[:30]], dtype=float), tries=2):
        return witness
    unit = math.gcd(*weights) * (1 if kept[0][1] > 0 else -1)
    return target.confirmed([point for point, _ in kept], weights=[str(weight // unit) for _, weight in kept])


def in_place(target: Target, shape: Array, weights: list[int]) -> Witness | None:
    """The confirmed witness on a shape whose coordinates are exact, moved into a flat domain if it fits."""
    sets = placed(target.domain, target.n, shape, np.ones(1), centre=1 if avoids_origin(target.domain) else 0)
    return weighted(target, [tuple(map(Fraction, point)) for point in sets[0].tolist()], weights) if len(sets) else None


def roundings(domain: str, points: Array) -> Iterator[list[Point]]:
    """The points on ever finer binary grids. Where the domain allows, each grid also tries them moved to the origin."""
    extent = float(np.ptp(points, axis=0).max()) or float(abs(points).max()) or 1.0
    top = min(math.ceil(math.log2(extent)), 0 if DOMAINS[domain].norm else 2000)
    places = [points] if DOMAINS[domain].conditions else [points - points[np.lexsort(points.T[::-1])[0]], points]
    fine = (top - bits for bits in (0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 17, 24, 34, 52, 100))
    seen = []
    for exponent in (*([0] if top > 0 else []), *fine):
        for place in places:
            budget.tick(2 * points.size)
            exact = exact_points(domain, place, Fraction(2) ** exponent)
            if exact and exact not in seen and len(set(exact)) == len(exact):
                seen.append(exact)
                yield exact
