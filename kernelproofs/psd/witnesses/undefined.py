"""Looks for a pair of points at which the kernel has no real value and no finite limit."""

from __future__ import annotations

import itertools
from fractions import Fraction

import numpy as np

from kernelproofs.psd.witnesses.pointsets import landmarks
from kernelproofs.psd.witnesses.target import Target, Witness
from kernelproofs.sampling.floats import Array
from kernelproofs.sampling.points import exact_points


def at_landmarks(target: Target) -> Witness | None:
    return among(target, landmarks(target.domain, target.n), tries=3)


def at_any_landmark(target: Target) -> Witness | None:
    """Also finds a jump at the origin, and parameters that leave the formula without a value."""
    return at_pairs(target, *_singular_pairs(target, landmarks(target.domain, target.n)), tries=4)


def among(target: Target, points: Array, tries: int) -> Witness | None:
    """Tries the singular pairs where floating point sees no limit."""
    x, z = _singular_pairs(target, points)
    if not len(x):
        return None
    suspects = target.jumps(x, z)
    return at_pairs(target, x[suspects], z[suspects], tries)


def _singular_pairs(target: Target, points: Array) -> tuple[Array, Array]:
    rows, columns = np.nonzero(~np.isfinite(target.raw(points[:, None], points[None])))
    order = np.argsort(np.maximum(rows, columns), kind="stable")
    return points[rows[order]], points[columns[order]]


def at_pairs(target: Target, x: Array, z: Array, tries: int) -> Witness | None:
    """Tries the first few pairs, and where one is a witness, coarser roundings of it."""
    for pair in itertools.islice(zip(x, z, strict=True), tries):
        if witness := _rounded(target, np.array(pair), 60):
            simpler = (_rounded(target, np.array(pair), bits) for bits in (0, 1, 2, 4, 8))
            is_short = all(len(entry) < 5 for point in witness["points"] for entry in point)
            return witness if is_short else next(filter(None, simpler), witness)
    return None


def _rounded(target: Target, pair: Array, bits: int) -> Witness | None:
    points = exact_points(target.domain, pair, Fraction(1, 2**bits))
    return target.confirmed(points, undefined=True) if points else None
