"""Nearest neighbours in feature space."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import ClassifierMixin

from kernelproofs.errors import InputError
from kernelproofs.estimators import inputs, kernels
from kernelproofs.estimators.base import KernelEstimator
from kernelproofs.estimators.validity import numerical
from kernelproofs_solvers.matrices.tiles import Array

_ROUNDING = 2.0**-44  # of a squared distance, relative to the kernel values that it is the difference of


@dataclass(kw_only=True, eq=False, repr=False)
class KernelNeighborsClassifier(ClassifierMixin, KernelEstimator):
    """A vote among the nearest rows, by |phi(x) - phi(z)|^2 = k(x, x) - 2 k(x, z) + k(z, z).

    Rows that tie for the last place share it, so the order of the rows does not matter.
    `weights="distance"` divides each vote by its distance.
    """

    n_neighbors: int = field(default=5, kw_only=False)
    weights: str = "uniform"

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._read(X, y)
        if self.weights == "distance":
            self._check_has_distances(self.kernel)
        self.classes_, _, self._labels = inputs.read_classes(y, np.ones(len(y)))
        gram, rows = self._training_matrix(X, np.ones(len(y)))
        self._points, self._squared_norms = self._select(X, rows), gram.diagonal(rows)
        if not (finite := np.isfinite(self._squared_norms)).all():
            numerical.refuse_not_finite(gram, rows, ~finite)
        return self._finish(X)

    def kneighbors(self, X: Any, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """For each row of X, the distances in feature space and the indices of its neighbours, nearest first."""
        X, k = self._queries(X), self.n_neighbors if n_neighbors is None else n_neighbors

        def nearest(keys: Array, part: slice) -> Array:
            chosen = np.sort(np.argpartition(keys, k - 1, axis=1)[:, :k], axis=1)
            chosen = np.take_along_axis(chosen, np.argsort(np.take_along_axis(keys, chosen, 1), kind="stable"), 1)
            return np.stack([np.take_along_axis(keys, chosen, 1), chosen], axis=1)

        found = self._map_keys(X, k, nearest)
        indices = found[:, 1].astype(int)
        if not return_distance:
            return indices
        return np.sqrt(np.maximum(found[:, 0] + self._offsets(X)[:, None], 0)), indices

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the vote."""
        X, k = self._queries(X), self.n_neighbors
        offsets = self._offsets(X) if self.weights == "distance" else None

        def shares(keys: Array, part: slice) -> Array:
            i, j, sizes, tied = self._nearest(keys, k)
            votes = np.where(tied, ((k - np.bincount(i, ~tied)) / np.bincount(i, tied))[i], 1.0)
            if offsets is not None:
                squares = keys[i, j] + offsets[part][i]
                touching = squares <= _ROUNDING * (sizes + np.abs(offsets[part][i]))
                votes *= np.where(np.bincount(i, touching)[i], touching, np.where(touching, 1, squares) ** -0.5)
            totals = sp.coo_array((votes, (i, self._labels[j])), (len(keys), len(self.classes_))).toarray()
            return np.asarray(totals / totals.sum(axis=1)[:, None])

        return self._map_keys(X, k, shares)

    def predict(self, X: Any) -> Array:
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def _nearest(self, keys: Array, k: int) -> tuple[Array, Array, Array, Array]:
        """Each query's k nearest rows and all that tie with the last: query, row, its key's size, and whether tied."""
        edge, excess = np.partition(keys, k - 1, axis=1)[:, k - 1], self._excess()
        reach = edge + _ROUNDING * (2 * excess.max() + np.abs(edge))
        i, j = np.divmod(np.flatnonzero(keys <= reach[:, None]), keys.shape[1])
        near, slack = keys[i, j], np.zeros(len(keys))
        sizes = excess[j] + np.abs(excess[j] - near)
        np.maximum.at(slack, i, _ROUNDING * sizes * (near == edge[i]))
        kept = near <= (edge + slack)[i]
        return i[kept], j[kept], sizes[kept], (near >= (edge - slack)[i])[kept]

    def _excess(self) -> Array:
        """k(z, z) for each training row, minus the least of them."""
        return np.asarray(self._squared_norms - self._squared_norms.min())

    def _map_keys(self, X: Any, k: int, reduce: Callable[[Array, slice], Array]) -> Array:
        """Stack `reduce(keys, part)`. A key is a squared distance minus the query's entry of `_offsets`.

        Leaving the offset out keeps the order exact far from the data, where k(x, z) is tiny beside k(x, x).
        """
        if not (isinstance(k, int | np.integer) and 1 <= k <= len(self._labels)):
            raise InputError(f"n_neighbors must be from 1 to the {len(self._labels)} training rows, not {k!r}")
        (gram, sources), excess = self._fitted_matrix(), self._excess()

        def keyed(values: Array, part: slice) -> Array:
            keys = numerical.check_predictions(values, part.start)
            keys *= -2
            keys += excess
            return reduce(keys, part)

        return gram.map_values(X, sources, keyed)

    def _offsets(self, X: Any) -> Array:
        """k(x, x) for each row of X, plus the least k(z, z)."""
        self._check_has_distances(self.kernel_)
        own = self._fitted_matrix()[0].own_values(X)
        return numerical.check_predictions(own + self._squared_norms.min())

    @staticmethod
    def _check_has_distances(kernel: Any) -> None:
        if kernels.is_precomputed(kernel):
            raise InputError("distances need k(x, x) for each new row, which a precomputed matrix does not hold")
