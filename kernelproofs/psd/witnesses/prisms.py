"""Witnesses in many dimensions, from Schoenberg's theorem.

A radial kernel f(|x - z|^2) is valid in every dimension only if f is completely monotone: each alternating
difference D(t) = sum_j (-1)^j C(k, j) f(t + j h) is nonnegative. Take a k-cube of squared side h, with alternating
signs, at each of the q corners of a simplex of squared side t. The form is a multiple of D(0) + (q - 1) D(t).
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from kernelproofs.psd.witnesses.pointsets import grid, octaves
from kernelproofs.psd.witnesses.sampled import in_place
from kernelproofs.psd.witnesses.target import Target, Witness
from kernelproofs.sampling.floats import Array

MAX_DIMENSION = 200
_MAX_POINTS = 1024
_MAX_WORK = 20_000_000  # squared points times dimension


def on_prisms(target: Target) -> Witness | None:
    if not target.region.has_interior or not target.is_radial:
        return None
    lengths = octaves(target.scale - 5, target.scale + 4, 8)
    prisms = [prism for k in range(min(target.n, 10) + 1) if (prism := _smallest(target, lengths, k))]
    for _, k, q, side, arm in sorted(prisms)[:2]:
        cube, simplex = grid(2, k), np.eye(q) if q > 1 else np.zeros((1, 0))
        shape = np.array([[*side * corner, *arm * vertex] for corner in cube for vertex in simplex])
        signs = np.repeat(np.sign(cube).prod(axis=1), q).astype(int).tolist()
        if witness := in_place(_narrowed(target, shape.shape[1]), shape, signs):
            return witness
    return None


def _smallest(target: Target, lengths: Array, k: int) -> tuple[int, int, int, float, float] | None:
    """The number of points, k, q, the cube's side, and the distance of the simplex's corners from the origin."""
    arms = np.append(0, lengths)
    distances = np.sqrt(2 * arms[None, :, None] ** 2 + lengths[:, None, None] ** 2 * np.arange(k + 1))
    terms = target.profile(distances) * [(-1) ** j * math.comb(k, j) for j in range(k + 1)]
    differences = terms.sum(axis=-1) + 1e-11 * abs(terms).sum(axis=-1)
    corners = np.where(differences < 0, np.maximum(1, np.floor(differences[:, :1] / -differences) + 2), np.inf)
    corners[differences[:, 0] < 0] = 1
    side, arm = np.unravel_index(np.argmin(np.nan_to_num(corners, nan=np.inf)), corners.shape)
    q = corners[side, arm]
    size, n = 2**k * q, k + q if q > 1 else k
    if not (0 < n <= target.n and size <= _MAX_POINTS and size * size * n <= _MAX_WORK):
        return None
    return int(size), k, int(q), lengths[side], arms[arm]


def _narrowed(target: Target, n: int) -> Target:
    """The same kernel in just the dimensions needed, unless its dimension is fixed or matters to it."""
    kernel = target.instance.kernel
    narrow = Target(replace(target.instance, n=n), target.check)
    probes = 2.0 ** (target.scale + np.arange(-3, 3))
    is_free = kernel.dim == "n" and narrow.instance.is_allowed()
    return narrow if is_free and np.allclose(narrow.profile(probes), target.profile(probes)) else target
