"""Keeps float32 rows of a kernel matrix, for kernels that cost more to compute than to read from memory."""

from __future__ import annotations

from typing import Any

import numpy as np

from kernelproofs_solvers import threads
from kernelproofs_solvers.cache import njit
from kernelproofs_solvers.matrices import tiles
from kernelproofs_solvers.matrices.gram import KernelMatrix, parts
from kernelproofs_solvers.matrices.tiles import MAX_SOURCES, Array

# Rows are shortened when the share of their columns still in use falls below this: if the cache is full, and if not.
_COMPACT_BELOW = 0.85, 0.5
_EMPTY, _RELEASED, _NEEDED = -(2**62), -(2**61), 1  # values of a slot's `worth`; the lowest is reused first
_JOB = 8192
_compiled = njit(nogil=True, cache=True, _nrt=False)


class RowCache:
    """`block` and `times` as in `KernelMatrix`, provided that each call uses only targets of the last call to `times`.

    A stored row has a column for each point of the `frame`, but only the targets of the call that stored it are filled.
    `slot` and `column` give each point's row and column in `rows`, and `owner` gives each row's point.
    """

    def __init__(self, gram: KernelMatrix, points: Array, memory: float) -> None:
        self.gram, self.frame, size = gram, points, int(points[-1]) + 1
        self.store = np.zeros(int(min(memory // 4, len(points) ** 2)), np.float32)
        self.column, self.slot = np.zeros(size, int), np.full(size, -1)
        self.clock = 0
        self._lay_out(points[:0], points[:0])

    def _lay_out(self, owners: Array, worth: Array) -> None:
        """For the current frame, with the rows of `owners` in the first slots."""
        width = len(self.frame)
        capacity = min(len(self.store) // width, width)
        self.rows = self.store[: capacity * width].reshape(capacity, width)
        self.owner, self.worth = np.full(capacity, -1), np.full(capacity, _EMPTY)
        self.owner[: len(owners)], self.worth[: len(owners)] = owners, worth
        self.slot[:] = -1
        self.slot[owners], self.column[self.frame] = np.arange(len(owners)), np.arange(width)

    def _narrow(self, frame: Array) -> None:
        slots = np.sort(self.slot[frame])
        slots = slots[slots >= 0]
        _compact(self.store, len(self.frame), slots, self.column[frame])
        self.frame = frame
        self._lay_out(self.owner[slots], self.worth[slots])

    def block(self, rows: Array, dtype: Any) -> Array:
        slots = self.slot[rows]
        if (slots < 0).all():
            return self.gram.block(rows, dtype)
        matrix, missing = np.zeros((len(rows), tiles.padded(len(rows))), dtype), rows[slots < 0]
        _gather(self.rows, slots, self.column[rows], self.gram.block(missing, dtype), matrix)
        return matrix

    def times(self, targets: Array, sources: Array, weights: Array, dtype: Any) -> Array:
        """`targets` are distinct and ascending."""
        if len(targets) < _COMPACT_BELOW[int(self.worth.min(initial=0) <= _RELEASED // 2)] * len(self.frame):
            self._narrow(targets)
        if len(self.rows) < min(len(self.frame), 2 * MAX_SOURCES):
            return self.gram.times(targets, sources, weights, dtype)
        missing = self._make_room(sources)
        new_slots, slots, columns = self.slot[missing], self.slot[sources], self.column[targets]
        totals, weights = np.empty(len(targets)), weights.astype(np.float32)

        def work(part: slice) -> None:
            if len(missing):
                _scatter(self.gram.block(targets[part], dtype, missing), new_slots, columns[part], self.rows)
            _combine(self.rows, slots, weights, columns[part], totals[part])

        cores = threads.available()
        jobs = cores * -(-len(targets) // (_JOB * cores))
        self.gram.spread(work, parts(len(targets), -(-len(targets) // jobs)))
        return totals

    def release(self, points: Array) -> None:
        """These points' variables are at bounds, so their rows are unlikely to be needed again."""
        slots = self.slot[points]
        self.worth[slots[slots >= 0]] = _RELEASED + self.clock

    def _make_room(self, sources: Array) -> Array:
        """Give slots to those sources that have none, and return them.

        Released rows are evicted first, and then the most recently used. The solver visits variables in turn, so
        those rows are the last to be needed again.
        """
        self.clock += 1
        slots = self.slot[sources]
        self.worth[slots[slots >= 0]] = _NEEDED
        missing = np.unique(sources[slots < 0])
        freed = np.argsort(self.worth, kind="stable")[: len(missing)]
        self.slot[self.owner[freed][self.owner[freed] >= 0]] = -1
        self.slot[missing], self.owner[freed] = freed, missing
        self.worth[self.slot[sources]] = -self.clock
        return missing


@_compiled
def _compact(store: Array, width: int, slots: Array, columns: Array) -> None:
    """Keep just these rows and columns, in place. Both ascend, so nothing is overwritten before it is read."""
    for k in range(len(slots)):
        old, new = store[slots[k] * width :], store[k * len(columns) :]
        for j in range(len(columns)):
            new[j] = old[np.uint64(columns[j])]


@_compiled
def _gather(rows: Array, slots: Array, columns: Array, among_missing: Array, matrix: Array) -> None:
    for i in range(len(slots)):
        if slots[i] >= 0:
            row = rows[slots[i]]
            for j in range(len(slots)):
                matrix[i, j] = row[np.uint64(columns[j])]
    own = 0
    for i in range(len(slots)):
        if slots[i] < 0:
            other = 0
            for j in range(len(slots)):
                matrix[i, j] = matrix[j, i] if slots[j] >= 0 else among_missing[own, other]
                other += slots[j] < 0
            own += 1


@_compiled
def _scatter(values: Array, slots: Array, columns: Array, rows: Array) -> None:
    """A transposition, in strips that stay in the cache."""
    for start in range(0, len(columns), 64):
        strip, places = values[start : start + 64], columns[start : start + 64]
        for j in range(len(slots)):
            row = rows[slots[j]]
            for i in range(len(places)):
                row[np.uint64(places[i])] = strip[i, j]


@njit(nogil=True, cache=True, fastmath={"contract"})
def _combine(rows: Array, slots: Array, weights: Array, columns: Array, totals: Array) -> None:
    first, stop = columns[0], columns[-1] + 1
    sums = np.zeros(stop - first, np.float32)
    for j in range(len(slots)):
        row, weight = rows[slots[j], first:stop], weights[j]
        for i in range(len(sums)):
            sums[i] += weight * row[i]
    for i in range(len(columns)):
        totals[i] = sums[columns[i] - first]
