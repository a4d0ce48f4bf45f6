"""Kernel matrices whose values come from the caller: a stored matrix, or a function of two sets of rows."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelproofs_solvers.matrices.gram import VALUE_COST, KernelMatrix, batches
from kernelproofs_solvers.matrices.tiles import Array, Results


class _Supplied(KernelMatrix):
    value_cost = 8 * VALUE_COST

    @abstractmethod
    def _entries(self, points: Any, targets: Array, sources: Array) -> Array: ...

    def _fill(self, points: Any, targets: Array, sources: Array, weights: Array, results: Results) -> None:
        totals, matrix, target_weights, mirrored = results
        matrix[:, len(sources) :] = 0
        for part in batches(len(targets), len(sources)):
            values = self._entries(points, targets[part], sources)
            with np.errstate(over="ignore", invalid="ignore"):
                totals[part] += values @ weights
                if len(mirrored):
                    mirrored += target_weights[part] @ values
                if len(matrix):
                    matrix[part, : len(sources)] = values


class StoredGram(_Supplied):
    """A point is its row of kernel values, with a column for each training row."""

    def __init__(self, matrix: Array) -> None:
        self.points = matrix

    def _entries(self, points: Any, targets: Array, sources: Array) -> Array:
        if points is self.points and len(sources) < len(targets):
            # The matrix is symmetric, and a few long rows are quicker to read than a few long columns.
            return np.asarray(points[sources[:, None], targets].T)
        return np.asarray(points[targets[:, None], sources])

    def _readable(self, queries: Any, part: slice) -> Any:
        return queries[part]


class CalledGram(_Supplied):
    """`function(A, B)` returns the kernel's values between two sets of rows, and `take(points, rows)` makes a set."""

    is_parallel = False  # the function may not be safe to call from several threads

    def __init__(self, function: Callable[[Any, Any], Array], take: Callable[[Any, Any], Any], points: Any) -> None:
        self.function, self.take, self.points = function, take, points

    def _entries(self, points: Any, targets: Array, sources: Array) -> Array:
        return self.function(self.take(points, targets), self.take(self.points, sources))

    def _readable(self, queries: Any, part: slice) -> Any:
        return self.take(queries, np.arange(part.start, part.stop))
