"""Matches a model's support vectors with the rows of the data."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.svm._base import BaseLibSVM
from sklearn.utils.extmath import row_norms

from kernelproofs.certificate.matrix import Array, EnclosedMatrix, kernel_matrix
from kernelproofs.errors import InputError
from kernelproofs.estimators.messages import DataError

# Support vectors further from their rows than this share of the rows' spread mean the wrong data. No bound uses it.
_FARTHEST = 0.5
_ROUNDING = 1e-5  # the least spread, relative to the rows' length, for data whose rows are all equal


def extended(model: Any, matrix: EnclosedMatrix, rows: Array, is_transformed: bool) -> EnclosedMatrix | None:
    """The kernel's matrix on X and the support vectors, or None if those are exactly these rows of X.

    A pipeline is fitted on what `fit_transform` gives, and X comes from `transform`. Where the two differ, the
    model's own vectors follow X in the matrix. So the problem is exactly that on X, and the function exactly the model.
    """
    if (points := matrix.points) is None or not len(rows):
        return None
    stored = model.support_vectors_
    if sparse.issparse(points):
        stored = sparse.csr_array(stored)
    elif sparse.issparse(stored):
        stored = stored.toarray()
    moves = points[rows] - stored
    if not (distances := abs(moves).sum(axis=1)).any():
        return None
    if not (is_transformed and _is_near(moves, points)):
        need = "X and sample_weight must be those given to fit, in the same order"
        if is_transformed:
            need += ", and each step's transform must give about what its fit_transform gave"
        row = rows[distances.argmax() if is_transformed else np.flatnonzero(distances)[0]]
        raise DataError([row], f" is not the support vector that the model holds; {need}")
    both = sparse.vstack([points, stored], "csr") if sparse.issparse(points) else np.vstack([points, stored])
    note = (
        "the problem meant is that on the rows which the pipeline's transform gives; entries of the model's "
        f"support vectors differ from them by up to {abs(moves).max():.2g}, which the gap includes"
    )
    larger = kernel_matrix(model, both)
    return replace(larger, size=matrix.size, assumptions=(*larger.assumptions, note))


def support_rows(model: Any, matrix: EnclosedMatrix, weights: Array) -> Array:
    fitted, shape = model.shape_fit_, (matrix.size, *(() if matrix.points is None else matrix.points.shape[1:]))
    if tuple(fitted[: len(shape)]) != shape:
        raise InputError(f"X must be the training data, whose shape was {tuple(fitted)}, not {shape}")
    support = np.asarray(model.support_, int)
    # scikit-learn counts only the rows that have weight.
    if isinstance(model, BaseLibSVM) and (support < np.count_nonzero(weights)).all():
        return np.flatnonzero(weights)[support]
    return support


def _is_near(moves: Array, points: Array) -> bool:
    """Compares mean squares: of the moves, and of the points' distances from their mean."""
    size, mean = row_norms(points, squared=True).mean(), np.ravel(points.mean(axis=0))
    variance = max(size - mean @ mean, _ROUNDING**2 * size)
    return bool(row_norms(moves, squared=True).mean() <= _FARTHEST**2 * variance)
