"""Looks for evidence, on the user's own rows, that a kernel is not valid there.

Every estimator here is unchanged by moving the origin of feature space, so it needs only c'Kc >= 0 for
vectors c that sum to 0. The search examines a bounded sample of rows: what it finds is real, and finding
nothing is not a proof.
"""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np
import scipy.linalg

from kernelproofs.errors import InputError
from kernelproofs.estimators.messages import MOST_NAMED, DataError, Term
from kernelproofs_solvers.matrices.gram import DenseGram, KernelMatrix, batches
from kernelproofs_solvers.matrices.precomputed import StoredGram
from kernelproofs_solvers.matrices.sparse import SparseGram
from kernelproofs_solvers.matrices.tiles import Array

# For a formula, and for values that the caller supplies: the most rows that are all examined, the size of the sample
# beyond that, and the error allowed in a value, relative to its size. A formula can lose half its digits, as acos does
# near 1, and the caller's values may have passed through float32 or a text file.
_COMPILED, _SUPPLIED = (512, 256, 2.0**-24), (1024, 1024, 2.0**-16)
_GOLDEN_RATIO = 0.6180339887498949
_CAUSES = ". The data is outside the kernel's domain, or its values overflow float64"


def check_kernel(gram: KernelMatrix, rows: Array, allow_indefinite: bool, support: Array | None = None) -> None:
    """Raise if the kernel is found not finite, not symmetric or indefinite on `rows`.

    Call it before a fit and, with the `support` vectors, after: a fit tends to choose the rows that break it.
    """
    whole, size, rounding = _COMPILED if isinstance(gram, DenseGram | SparseGram) else _SUPPLIED
    if len(rows) <= whole:
        sample = rows if support is None else rows[:0]
    elif support is None:
        sample = np.union1d(_spread(rows, size), _unusual(gram, rows))
    else:
        sample = _spread(np.sort(support), size)
    if not len(sample):
        return
    if isinstance(gram, StoredGram) and support is None and len(rows) > whole:
        K, sizes = gram.points, np.sqrt(np.abs(gram.points.diagonal()))
        for batch in batches(len(rows), len(rows)):
            some, rest = rows[batch], rows[batch.start :]
            block, mirror = K[np.ix_(some, rest)], K[np.ix_(rest, some)].T
            _check_values(block, mirror, some, rest, sizes[some], sizes[rest], rounding)
    K = gram.values(sample, sample)
    with np.errstate(all="ignore"):
        sizes = np.sqrt(np.maximum(np.abs(K.diagonal()), np.abs(K).mean(axis=1)))
    _check_values(K, K.T, sample, sample, sizes, sizes, rounding)
    if not allow_indefinite and (found := negative_direction(K, sizes, rounding)):
        _refuse_indefinite(K, sample, *found)


def negative_direction(K: Array, sizes: Array, rounding: float) -> tuple[Array, Array] | None:
    """A few positions and weights c that sum to 0, with c'Kc < -rounding sum (c sizes)^2; or None."""
    sizes = np.where(sizes > 0, sizes, sizes.max() or 1.0)
    if not scipy.linalg.lapack.dpotrf(_projected(K, sizes, rounding).T, overwrite_a=True, clean=False)[1]:
        return None
    positions = np.arange(len(K))
    if (weights := _worst_direction(K, sizes, rounding)) is None:
        return None
    # Drop the rows of least weight for as long as the rest still give a negative value.
    while len(positions) > 2:
        for count in dict.fromkeys([max(2, len(positions) // 2), len(positions) - 1 - len(positions) // 16]):
            fewer = np.sort(positions[np.argsort(-np.abs(weights * sizes[positions]))[:count]])
            if (found := _worst_direction(K[np.ix_(fewer, fewer)], sizes[fewer], rounding)) is not None:
                positions, weights = fewer, found
                break
        else:
            break
    return positions, weights


def _projected(K: Array, sizes: Array, rounding: float) -> Array:
    """K scaled by `sizes` and restricted to sum-zero vectors, plus `rounding` on the diagonal."""
    scale = 1 / sizes
    matrix, unit = K * scale, scale / scale.max()
    matrix *= scale[:, None]
    unit /= np.sqrt(unit @ unit)
    image = matrix @ unit
    image -= unit * (unit @ image) / 2
    matrix -= np.array([unit, image]).T @ np.array([image, unit])
    matrix.flat[:: len(K) + 1] += rounding
    return np.asarray(matrix)


def _worst_direction(K: Array, sizes: Array, rounding: float) -> Array | None:
    values, vectors = scipy.linalg.eigh(_projected(K, sizes, rounding), subset_by_index=(0, 0))
    weights = vectors[:, 0] / sizes
    return weights / weights[np.abs(weights).argmax()] if values[0] < 0 else None


def _refuse_indefinite(K: Array, sample: Array, positions: Array, weights: Array) -> NoReturn:
    value = weights @ K[np.ix_(positions, positions)] @ weights
    listed = f" ({', '.join(f'{weight:.4g}' for weight in weights)})" if len(weights) <= MOST_NAMED else ""
    found = (
        f", weights c{listed} that sum to 0 give c'Kc = {value:.3g}, where a positive semidefinite kernel gives at "
        "least 0. The result would not be an optimum in any feature space. "
        "Change the kernel, its parameters or the data, or "
    )
    raise DataError("the kernel is indefinite on this data: on ", sample[positions], found, Term.ALLOW_INDEFINITE)


def _check_values(K: Array, mirror: Array, rows: Array, columns: Array, *scales: Any) -> None:
    """K holds k(rows, columns), and `mirror` the same with the arguments exchanged."""
    row_sizes, column_sizes, rounding = scales
    with np.errstate(all="ignore"):
        if np.abs(K - mirror).max() <= rounding * row_sizes.min() * column_sizes.min():
            return
    _check_finite(K, rows, columns)
    _check_finite(mirror.T, columns, rows)
    if (wrong := np.abs(K - mirror) > rounding * (np.outer(row_sizes, column_sizes) + np.abs(K))).any():
        i, j = np.argwhere(wrong)[0]
        pair, found = [rows[i], columns[j]], f"the kernel is not symmetric: it is {K[i, j]:.9g} on "
        raise DataError(found, pair, f", but {mirror[i, j]:.9g} on ", pair[::-1])


def _check_finite(K: Array, rows: Array, columns: Array) -> None:
    if (wrong := ~np.isfinite(K)).any():
        i = wrong.sum(axis=1).argmax()
        own = wrong[i] & (columns == rows[i])
        j = (own if own.any() else wrong[i]).argmax()
        place = ([rows[i]], " with itself") if own.any() else ([rows[i], columns[j]],)
        raise DataError(f"the kernel is not finite on this data: it is {K[i, j]} on ", *place, _CAUSES)


def refuse_not_finite(gram: KernelMatrix, rows: Array, suspects: Array) -> NoReturn:
    """Explain sums of kernel values that were not finite. Rows marked in `suspects` are tried first."""
    order = rows[np.argsort(~suspects, kind="stable")]
    for batch in batches(len(rows), len(rows)):
        _check_finite(gram.values(order[batch], rows), order[batch], rows)
    raise InputError("sums of the kernel's values are not finite in float64; rescale the data, or lower C")


def check_predictions(values: Array, first: int = 0) -> Array:
    """`values`, which has a row for each row of X from `first` on, if it is all finite."""
    if not np.isfinite(values).all():
        rows = first + np.flatnonzero(~np.isfinite(values.reshape(len(values), -1)).all(axis=1))
        raise DataError("the kernel is not finite between the training data and ", rows, " of ", Term.DATA, _CAUSES)
    return values


def _spread(rows: Array, size: int) -> Array:
    """A sample of about this size. Its irrational stride cannot fall in step with a pattern in the rows' order."""
    places = (np.arange(size) * _GOLDEN_RATIO % 1 * len(rows)).astype(int)
    return rows if len(rows) <= size else rows[np.unique(places)]


def _unusual(gram: KernelMatrix, rows: Array) -> Array:
    """The rows most likely to lie outside a domain: those with the extreme entries and lengths."""
    X = gram.matrix if isinstance(gram, SparseGram) else gram.points
    if isinstance(gram, StoredGram):
        measures = [X.diagonal()[rows]]
    elif isinstance(gram, DenseGram):
        X = X if len(rows) == len(X) else X[rows]
        lengths = np.einsum("ij,ij->i", X, X)
        return rows[[X.argmin() // X.shape[1], X.argmax() // X.shape[1], lengths.argmin(), lengths.argmax()]]
    elif isinstance(gram, SparseGram):
        lengths = np.asarray(X.multiply(X).sum(axis=1))
        measures = [values.ravel()[rows] for values in (X.min(axis=1).toarray(), X.max(axis=1).toarray(), lengths)]
    else:
        measures = [gram.diagonal(rows)]
    return np.asarray(rows[[end for values in measures for end in (values.argmin(), values.argmax())]])
