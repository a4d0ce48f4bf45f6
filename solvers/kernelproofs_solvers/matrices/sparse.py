"""A compiled kernel's matrix on sparse points."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from kernelproofs_solvers.matrices.columns import Rows
from kernelproofs_solvers.matrices.gram import BATCH_ENTRIES, VALUE_COST, CompiledKernel, KernelMatrix, frozen
from kernelproofs_solvers.matrices.sparsecoordinates import from_coordinates
from kernelproofs_solvers.matrices.sparseproducts import from_products
from kernelproofs_solvers.matrices.tiles import LANES, Array, Results


@dataclass(frozen=True)
class SkipPromise:
    """What a kernel that loops over coordinates promises, so that columns of zeros can be left out.

    Beyond the first `pinned` coordinates, its value is unchanged by reordering the coordinates together with its
    per-feature parameters, and by leaving out coordinates where both points are 0. With a `counter`, one such
    coordinate must stay, and the per-feature parameter of that number says how many it stands for.
    The kernel's array of parameters starts with `scalars` numbers, and then has `arrays` per-feature parameters.
    """

    pinned: int
    scalars: int
    arrays: int
    counter: int = -1


class SparseGram(KernelMatrix):
    """`points` is a CSR matrix with sorted, distinct indices. A kernel with no `promise` reads no coordinates."""

    def __init__(self, kernel: CompiledKernel, points: Any, promise: SkipPromise | None) -> None:
        self.centre = _far_columns(points) if kernel.is_stationary and points.nnz else None
        self.kernel, self.matrix, self.points = kernel, points, _rows(self.centred(points))
        self.arguments = cache(kernel.arguments)
        self.features, nonzeros = points.shape[1], points.nnz / max(1, points.shape[0])
        self.value_cost = VALUE_COST + 2 * nonzeros
        self.layout: tuple[int, ...] = ()
        if promise:
            self.reads_coordinates = True
            narrow = promise.arrays > (promise.counter >= 0) or promise.pinned > LANES
            self.layout = self.features, *astuple(promise), LANES * (1 if narrow else 2)
            self.value_cost += 4 * min(self.features, promise.pinned + nonzeros * (LANES if narrow else 3))

    def centred(self, points: Any) -> Any:
        """The points minus the centre that is subtracted before the kernel is evaluated."""
        return points if self.centre is None else points - self.centre[np.zeros(points.shape[0], int)]

    def _fill(self, points: Any, targets: Array, sources: Array, weights: Array, results: Results) -> None:
        fixed = self.arguments(results[1].dtype)
        if self.layout:
            loop = partial(from_coordinates, *fixed, self.layout)
        else:
            loop = partial(from_products, *fixed, self.features)
        loop(points, targets, self.points, sources, weights, results)

    def _readable(self, queries: Any, part: slice) -> Rows:
        if self.centre is not None or not sp.issparse(queries):
            return _rows(self.centred(sp.csr_array(queries[part])))
        pointers = queries.indptr[part.start : part.stop + 1]
        own = slice(pointers[0], pointers[-1])
        return _frozen(pointers - pointers[0], queries.indices[own], queries.data[own])

    def _batch(self, queries: Any) -> int:
        return int(queries.shape[0] if sp.issparse(queries) else BATCH_ENTRIES // self.features + 1)


def _far_columns(points: Any) -> sp.csr_array | None:
    """A centre that adds no nonzeros when subtracted: the first row, in the columns where every row is near it."""
    columns, values = (array[: points.indptr[1]] for array in (points.indices, points.data))
    # A few rows rule out nearly every column, cheaply.
    for rows in (range(0, points.shape[0], points.shape[0] // 8 + 1), None):
        if not len(columns):
            return None
        some = points if rows is None else points[rows]
        place = np.minimum(np.searchsorted(columns, some.indices), len(columns) - 1)
        near = (columns[place] == some.indices) & (np.abs(some.data - values[place]) < np.abs(values[place]) / 2)
        always = np.bincount(place[near], minlength=len(columns)) == some.shape[0]
        columns, values = columns[always], values[always]
    return sp.csr_array((values, columns, [0, len(columns)]), (1, points.shape[1])) if len(columns) else None


def _rows(points: Any) -> Rows:
    return _frozen(points.indptr, points.indices, points.data)


def _frozen(pointers: Array, columns: Array, data: Array) -> Rows:
    return frozen(pointers, np.int64), frozen(columns, np.int64), frozen(data, np.float64)
