"""The matrix of slope * dot(x, z) + offset. Its product with a vector goes through one weight for each feature."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

import numpy as np

from kernelproofs_solvers.cache import njit
from kernelproofs_solvers.matrices.columns import Rows
from kernelproofs_solvers.matrices.densetiles import centred
from kernelproofs_solvers.matrices.gram import DenseGram, KernelMatrix
from kernelproofs_solvers.matrices.sparse import SparseGram
from kernelproofs_solvers.matrices.tiles import Array

Form = tuple[float, float]  # slope, offset


class _Linear(KernelMatrix):
    is_costly = False

    def __init__(self, *arguments: Any, form: Form) -> None:
        super().__init__(*arguments)
        self.form = form

    @abstractmethod
    def _add_products(self, targets: Array, sources: Array, weights: Array, totals: Array) -> None: ...

    def times(self, targets: Array, sources: Array, weights: Array, dtype: Any) -> Array:
        slope, offset = self.form
        totals = np.full(len(targets), offset * weights.sum())
        self._add_products(targets, sources, slope * weights, totals)
        return totals

    def own_times(self, rows: Array, weights: Array) -> Array:
        return self.times(rows, rows, weights, np.float64)


class LinearGram(_Linear, DenseGram):
    def _add_products(self, targets: Array, sources: Array, weights: Array, totals: Array) -> None:
        _add_dense_products(self.points, self.centre, targets, sources, weights, totals)


class SparseLinearGram(_Linear, SparseGram):
    def _add_products(self, targets: Array, sources: Array, weights: Array, totals: Array) -> None:
        _add_sparse_products(self.points, self.features, targets, sources, weights, totals)


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _add_dense_products(
    points: Array, centre: Array, targets: Array, sources: Array, weights: Array, totals: Array
) -> None:
    normal = np.zeros(len(centre))
    for j in range(len(sources)):
        for c in range(len(centre)):
            normal[c] += weights[j] * centred(points[sources[j], c], centre[c])
    for i in range(len(targets)):
        row, total = np.uint64(targets[i]), 0.0
        for c in range(len(centre)):
            total += normal[c] * centred(points[row, c], centre[c])
        totals[i] += total


@njit(nogil=True, cache=True)
def _add_sparse_products(
    points: Rows, features: int, targets: Array, sources: Array, weights: Array, totals: Array
) -> None:
    (pointers, columns, data), normal = points, np.zeros(features)
    for j in range(len(sources)):
        for k in range(pointers[sources[j]], pointers[sources[j] + 1]):
            normal[columns[k]] += weights[j] * data[k]
    for i in range(len(targets)):
        for k in range(pointers[targets[i]], pointers[targets[i] + 1]):
            totals[i] += normal[columns[k]] * data[k]
