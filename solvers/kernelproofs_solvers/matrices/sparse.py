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

    Beyond the first `pinned`, its value is unchanged by reordering the coordinates together with its
    `arrays` per-feature parameters, and by leaving out coordinates where both points are 0. Or, if
    `counter` is the number of one of those parameters, by giving their count in it for one of them.
    In the kernel's parameters, those arrays follow `scalars` numbers.
    """

    pinned: int
    scalars: int
    arrays: int
    counter: int = -1


class SparseGram(KernelMatrix):
    """`points` is a CSR matrix with sorted, distinct indices. A kernel with no `layout` reads no coordinates."""

    def __init__(self, kernel: CompiledKernel, points: Any, layout: SkipPromise | None) -> None:
        self.centre = _far_columns(points) if kernel.is_stationary and points.nnz else None
        self.kernel, self.matrix, self.points = kernel, points, _rows(self.centred(points))
        self.arguments = cache(kernel.arguments)
        self.features, nonzeros = points.shape[1], points.nnz / max(1, points.shape[0])
        self.value_cost = VALUE_COST + 2 * nonzeros
        self.layout: tuple[int, ...] = ()
        if layout:
            self.reads_coordinates = True
            narrow = layout.arrays > (layout.counter >= 0) or layout.pinned > LANES
            self.layout = self.features, *astuple(layout), LANES * (1 if narrow else 2)
            self.value_cost += 4 * min(self.features, layout.pinned + nonzeros * (LANES if narrow else 3))

    def centred(self, points: Any) -> Any:
        """The points as the kernel sees them."""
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
    """The first row, in just those columns that stay near its value in every row. Subtracting it costs no sparsity."""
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
