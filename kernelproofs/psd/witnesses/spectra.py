"""Negative directions of floating-point Gram matrices, and the few points and small weights that keep one."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from kernelproofs import budget
from kernelproofs.sampling.floats import Array

# Below this, times the size, an eigenvalue of a balanced matrix may be rounding error.
ROUNDING = 2e-15
# What the largest of a set of whole weights may be.
SIZES = np.array(
    [*range(1, 33), 50, *np.outer(10.0 ** np.arange(2, 16), (1, 2, 5)).flat, *10.0 ** np.arange(16, 300, 4)]
)


def balance(grams: Array) -> Array:
    """Row scales that bring every entry to at most 1 in size, and a positive definite matrix to unit diagonal."""
    diagonal = abs(np.diagonal(grams, axis1=-2, axis2=-1))
    peaks = abs(grams).max(axis=-1)
    scales = 1 / np.sqrt(np.where(diagonal > 1e-280, diagonal, np.where(peaks > 1e-280, peaks, 1)))
    excess = abs(grams * scales[..., :, None] * scales[..., None, :]).max(axis=-1)
    balanced: Array = scales / np.sqrt(np.clip(excess, 1, 1e300))
    return balanced


def balanced(grams: Array, scales: Array | None = None) -> Array:
    """The symmetric part, scaled. A point with a value that is not finite is left out, as zeros."""
    finite = np.isfinite(grams)
    if not finite.all():
        kept = np.diagonal(finite, axis1=-2, axis2=-1)
        kept = kept & (finite | ~kept[..., None, :]).all(axis=-1)
        grams = np.where(kept[..., :, None] & kept[..., None, :] & finite, grams, 0)
    scales = balance(grams) if scales is None else scales
    grams = np.clip(grams * scales[..., :, None] * scales[..., None, :], -2, 2)
    budget.tick(15 + grams.size // 200)
    symmetric: Array = (grams + grams.swapaxes(-1, -2)) / 2
    return symmetric


def least_eigenvalues(matrices: Array) -> Array:
    size = matrices.shape[-1]
    budget.tick(5 + matrices.size // 60 + matrices.size * size // 20_000)
    return np.linalg.eigvalsh(matrices)[..., 0]


def least_eigenvector(matrix: Array) -> Array:
    budget.tick(8 + matrix.size // 30 + matrix.size * len(matrix) // 8_000)
    vector: Array = np.linalg.eigh(matrix)[1][:, 0]
    return vector


def doubt(grams: Array, disturbed: Array) -> Array:
    """How negative an eigenvalue of the balanced matrices must be to outweigh their errors."""
    scales = balance(np.where(np.isfinite(grams), grams, 0))
    errors = np.nan_to_num(abs(grams - disturbed) * scales[..., :, None] * scales[..., None, :], nan=0, posinf=0)
    bound: Array = ROUNDING * grams.shape[-1] + 10 * errors.sum(axis=-1).max(axis=-1)
    return bound


def pruned(matrix: Array, margin: float) -> Array:
    """Indices of a small principal submatrix that still has an eigenvalue below -margin."""
    diagonal = np.diagonal(matrix)
    if diagonal.min() < -margin:
        return np.array([np.argmin(diagonal)])
    pairs = np.add.outer(diagonal, diagonal) / 2 - np.hypot(np.subtract.outer(diagonal, diagonal) / 2, matrix)
    np.fill_diagonal(pairs, 0)
    if pairs.min() < -margin:
        return np.array(np.unravel_index(np.argmin(pairs), pairs.shape))
    kept, drop = np.arange(len(matrix)), len(matrix) // 2
    order = np.argsort(abs(least_eigenvector(matrix)))
    while drop and len(kept) > 3:
        trials = (
            kept[order[drop:]][None] if len(kept) > 24 else np.array([np.delete(kept, k) for k in range(len(kept))])
        )
        least = least_eigenvalues(matrix[trials[:, :, None], trials[:, None, :]])
        if least.min() < -margin:
            kept = np.sort(trials[np.argmin(least)])
            order = np.argsort(abs(least_eigenvector(matrix[np.ix_(kept, kept)])))
            drop = min(drop, len(kept) // 2)
        else:
            drop = drop // 2 if len(kept) > 24 else 0
    return kept


def whole_multiples(direction: Array, matrix: Array, scales: Array, margin: float) -> Iterator[list[int]]:
    """Whole weights along a negative direction of a balanced matrix: the smallest that work, then accurate ones."""
    weights = direction * scales
    trials = np.round(np.outer(SIZES, weights / weights[np.argmax(abs(weights))]))
    units = trials / SIZES[:, None] * (scales.min() / scales)
    units /= abs(units).max(axis=1, keepdims=True)
    budget.tick(30 + len(matrix) * 5)
    negative = np.flatnonzero(((units @ matrix) * units).sum(axis=1) < -margin * (units**2).sum(axis=1))
    for index in (*negative[:1], *negative[SIZES[negative] > 1e14][:1]):
        yield [int(weight) for weight in trials[index]]
