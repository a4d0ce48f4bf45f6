"""A kernel's matrix on a set of points. It is never stored: each use computes the part it needs.

The rows of such a part are called its targets, and the columns its sources.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import scipy.sparse as sp

from kernelproofs_solvers import threads
from kernelproofs_solvers.matrices import densetiles, tiles
from kernelproofs_solvers.matrices.tiles import Array, Results

# Work is counted in multiply-adds, with a kernel value costing this many besides its features.
VALUE_COST, _COORDINATE_COST = 24, 3  # the second for each feature, if the formula loops over them
_LEAST_JOB, _LARGEST_JOB = 6e6, 2e9  # a smaller job is not worth a thread; a larger one would delay Ctrl-C
_COSTLY = 160  # from here a value costs more to compute than to store and read back
BATCH_ENTRIES, _BATCH_ROWS = 2**21, 256
_MAPPED_ENTRIES = 2**20  # a batch of values that is read several times should stay in the last cache
_MIRRORED_PIECES, _MATRIX_PENALTY = 32, 2
_NONE, _NO_MATRIX = np.empty(0), np.empty((0, 0))


@dataclass(frozen=True)
class CompiledKernel:
    """`address(dtype)` locates the tile function of that precision; see `tiles`."""

    address: Callable[[Any], int]
    parameters: Array
    needs: tiles.Needs
    is_stationary: bool

    def arguments(self, dtype: Any) -> tuple[int, tiles.Needs, Array]:
        """What a compiled loop needs in order to call the tile."""
        with np.errstate(over="ignore"):
            return self.address(dtype), self.needs, self.parameters.astype(dtype)


class KernelMatrix(ABC):
    """K[i, j] = k(points[i], points[j]), however the points are held. A subclass supplies `_fill`."""

    points: Any
    value_cost: float = VALUE_COST
    is_parallel, reads_coordinates = True, False

    @abstractmethod
    def _fill(self, points: Any, targets: Array, sources: Array, weights: Array, results: Results) -> None:
        """With V[i, j] = k(points[targets[i]], self.points[sources[j]]), fill the `results`.

        The results' matrix sets the precision. Any columns that it has beyond V's get values that are finite if V is.
        """

    @abstractmethod
    def _readable(self, queries: Any, part: slice) -> Any:
        """Those rows of `queries`, in the form that `_fill` takes."""

    @property
    def is_costly(self) -> bool:
        return self.value_cost > _COSTLY

    def block(self, rows: Array, dtype: Any, columns: Array | None = None) -> Array:
        """K[rows][:, columns or rows] for at most `tiles.MAX_SOURCES` columns, widened to `tiles.padded`."""
        columns = rows if columns is None else columns
        matrix: Array = tiles.aligned.py_func(len(rows), tiles.padded(len(columns)), dtype)
        self._accumulate(self.points, rows, columns, np.zeros(len(columns)), matrix)
        return matrix

    def values(self, targets: Array, sources: Array) -> Array:
        """K[targets][:, sources] in float64."""
        matrix = np.empty((len(targets), len(sources)))
        self._accumulate(self.points, targets, sources, np.zeros(len(sources)), matrix)
        return matrix

    def diagonal(self, rows: Array) -> Array:
        pieces = parts(len(rows), tiles.LANES)
        return np.concatenate([self.values(rows[part], rows[part]).diagonal().copy() for part in pieces])

    def own_values(self, queries: Any) -> Array:
        """k(query, query) for each row of `queries`."""
        values = []
        for part in parts(count(queries), min(self._batch(queries), BATCH_ENTRIES)):
            other = copy(self)
            other.points = self._readable(queries, part)
            values.append(other.diagonal(np.arange(part.stop - part.start)))
        return np.concatenate(values)

    def times(self, targets: Array, sources: Array, weights: Array, dtype: Any) -> Array:
        """K[targets][:, sources] @ weights, computed in `dtype`."""
        return self._accumulate(self.points, targets, sources, weights, np.empty((0, 0), dtype))

    def own_times(self, rows: Array, weights: Array) -> Array:
        """K[rows][:, rows] @ weights in float64, computing only one triangle of the symmetric matrix."""
        pieces = parts(len(rows), max(tiles.MAX_SOURCES // 2, tiles.padded(len(rows) // _MIRRORED_PIECES)))
        sums = np.zeros((len(pieces), len(rows)))

        def work(number: int) -> None:
            own, totals = pieces[number], sums[number]
            totals[own] = self.times(rows[own], rows[own], weights[own], np.float64)
            height = int(self._largest_job / (own.stop - own.start) / self.value_cost) + 1
            for start in range(own.stop, len(rows), height):
                later = slice(start, start + height)
                threads.checkpoint()
                results = totals[later], _NO_MATRIX, weights[later], totals[own]
                self._fill(self.points, rows[later], rows[own], weights[own], results)

        self.spread(work, list(range(len(pieces))))
        return np.asarray(sums.sum(axis=0))

    def expansion(self, queries: Any, sources: Array, weights: Array) -> Array:
        """sum_j weights[j] k(query, points[sources[j]]) for each row of `queries`, in float64."""

        def work(part: slice) -> Array:
            rows = np.arange(part.stop - part.start)
            return self._accumulate(self._readable(queries, part), rows, sources, weights, _NO_MATRIX)

        with self._cores(count(queries) * len(sources)):
            return np.concatenate([work(part) for part in parts(count(queries), self._batch(queries))])

    def map_values(self, queries: Any, sources: Array, reduce: Callable[[Array, slice], Array]) -> Array:
        """Stack `reduce(values, part)` over batches of queries, with values[i, j] = k(queries[part][i], source j)."""
        height = min(_BATCH_ROWS, self._batch(queries), _MAPPED_ENTRIES // max(1, len(sources)) + 1)
        pieces, results = parts(count(queries), height), {}

        def work(part: slice) -> None:
            matrix = np.empty((part.stop - part.start, len(sources)))
            points = self._readable(queries, part)
            self._accumulate(points, np.arange(len(matrix)), sources, np.zeros(len(sources)), matrix)
            results[part.start] = reduce(matrix, part)

        with self._cores(count(queries) * len(sources)):
            self.spread(work, pieces)
        return np.concatenate([results[part.start] for part in pieces])

    def spread(self, work: Callable[[threads.Job], object], jobs: list[threads.Job]) -> None:
        """Do jobs that use this matrix, across the cores if it allows that."""
        if self.is_parallel and len(jobs) > 1:
            threads.spread(work, jobs)
        else:
            for job in jobs:
                work(job)

    @property
    def _largest_job(self) -> float:
        """Larger for long dot products, whose multiply-adds are quick while each job must copy the sources anew."""
        return _LARGEST_JOB * (1 if self.reads_coordinates else min(5, 1 + self.value_cost // _COSTLY))

    def _batch(self, queries: Any) -> int:
        """How many queries `_readable` may convert at once, within a bounded amount of memory."""
        return count(queries)

    def _cores(self, values: int) -> AbstractContextManager[None]:
        return threads.own_cores() if self.is_parallel and values * self.value_cost > _LEAST_JOB / 8 else nullcontext()

    def _accumulate(self, points: Any, targets: Array, sources: Array, weights: Array, matrix: Array) -> Array:
        totals = np.zeros(len(targets))
        if not len(targets) or not len(sources):
            return totals

        def work(part: slice) -> None:
            self._fill(points, targets[part], sources, weights, (totals[part], matrix[part], _NONE, _NONE))

        cost, cores = len(targets) * len(sources) * self.value_cost, threads.available()
        # A matrix that another core wrote is slow to read, so filling one takes more work to be worth a thread.
        least = _LEAST_JOB * (_MATRIX_PENALTY if len(matrix) else 1)
        jobs = int(max(1, cost / self._largest_job, min(cost / least, cores)))
        jobs += -jobs % cores if jobs > 1 else 0
        self.spread(work, parts(len(targets), -(-len(targets) // jobs)))
        return totals


class DenseGram(KernelMatrix):
    """A compiled kernel on dense points. `used` lists the rows that matter, if not all do."""

    def __init__(self, kernel: CompiledKernel, points: Array, used: Array | None = None) -> None:
        self.kernel, self.points = kernel, frozen(points, np.float64)
        self.arguments, self.reads_coordinates = cache(kernel.arguments), kernel.needs[2]
        self.value_cost = VALUE_COST + points.shape[1] * (_COORDINATE_COST if self.reads_coordinates else 1)
        self.centre = np.zeros(points.shape[1])
        # Centring keeps distances accurate far from the origin. A few rows place the centre well enough.
        if kernel.is_stationary and len(points):
            sample = self.points[:: len(points) // 255 + 1] if used is None else points[used[:: len(used) // 255 + 1]]
            self.centre += np.partition(sample, len(sample) // 2, axis=0)[len(sample) // 2]

    def centred(self, points: Any) -> Array:
        """The points minus the centre that is subtracted before the kernel is evaluated."""
        return np.asarray(self._readable(points, slice(None)) - self.centre)

    def _fill(self, points: Any, targets: Array, sources: Array, weights: Array, results: Results) -> None:
        fixed = self.arguments(results[1].dtype)
        densetiles.accumulate(*fixed, self.centre, points, targets, self.points, sources, weights, results)

    def _readable(self, queries: Any, part: slice) -> Array:
        return frozen(queries[part].toarray() if sp.issparse(queries) else queries[part], np.float64)

    def _batch(self, queries: Any) -> int:
        return BATCH_ENTRIES // len(self.centre) + 1 if sp.issparse(queries) else len(queries)


def count(points: Any) -> int:
    return int(points.shape[0]) if hasattr(points, "shape") else len(points)


def frozen(array: Array, dtype: Any) -> Array:
    """A contiguous, read-only view. Numba would compile again for each other kind of array."""
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view


def parts(length: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def batches(height: int, width: int) -> list[slice]:
    """Runs of rows that cover a matrix of this shape, each with about `BATCH_ENTRIES` entries."""
    return parts(height, BATCH_ENTRIES // width + 1)
