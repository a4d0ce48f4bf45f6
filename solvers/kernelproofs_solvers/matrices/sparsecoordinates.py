"""Evaluates a kernel that loops over coordinates between rows of two CSR matrices.

The cost goes with their nonzeros. The arguments are those of `densetiles.accumulate`.
"""

from __future__ import annotations

import numpy as np

from kernelproofs_solvers.cache import njit
from kernelproofs_solvers.matrices.columns import Rows, by_column, place
from kernelproofs_solvers.matrices.tiles import Array, Needs, Results, call_tile, deliver, fill_lanes

Shape = tuple[int, int, int, int, int, int]  # the features, the fields of `sparse.SkipPromise`, the tile's width

_compiled = njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})


@_compiled
def from_coordinates(
    address: int,
    needs: Needs,
    parameters: Array,
    layout: Shape,
    targets: Rows,
    target_rows: Array,
    sources: Rows,
    source_rows: Array,
    weights: Array,
    results: Results,
) -> None:
    """Fill `results`, leaving out coordinates as `sparse.SkipPromise` allows.

    The kernel's tile (see `tiles`) gets one target, and these coordinates in order: the pinned ones; slots for the
    sources' nonzeros, where the target is 0; the target's nonzeros, to which a source's entry in the same column
    moves from its slot; and one that is 0 in both, for all the rest. Without per-feature parameters a
    slot need not be the same column in every source, so there are only as many as the longest has nonzeros.
    """
    features, least_pinned, _, arrays, counter, width = layout
    dtype, (pointers, columns, data) = parameters.dtype, targets
    shared_slots, longest = arrays > (counter >= 0), 0
    for row in target_rows:
        longest = max(longest, pointers[row + 1] - pointers[row])
    values, distances, lane_weights = np.empty((1, width), dtype), np.empty((1, width), dtype), np.empty(width, dtype)
    for first in range(0, len(source_rows), width):
        rows = fill_lanes(source_rows[first : first + width], weights[first:], lane_weights)
        (keys, codes), starts, lanes, entries = by_column(sources, rows, features)
        slots, used = np.empty(len(lanes), np.int64), 0
        for c in range(len(starts) - 1):
            for e in range(starts[c], starts[c + 1]):
                slots[e] = c if shared_slots else entries[e] - sources[0][rows[lanes[e]]]
                used = max(used, slots[e] + 1)
        whole = least_pinned + used + longest >= features
        pinned, used, most = (
            (features, 0, features) if whole else (least_pinned, used, least_pinned + used + longest + 1)
        )
        x, z, origin = np.zeros(most, dtype), np.zeros((most, width), dtype), np.zeros(0 if whole else most, np.int64)
        gathered = parameters if whole else np.empty(len(parameters) + arrays * (most - features), dtype)
        for k in range(0 if whole else pinned):
            origin[k] = k
        for e in range(len(lanes)):
            column = sources[1][entries[e]]
            slots[e] = column if column < pinned else pinned + slots[e]
            z[slots[e], lanes[e]] = sources[2][entries[e]]
            if not whole:
                origin[slots[e]] = column
        for i in range(len(target_rows)):
            begin, end = pointers[target_rows[i]], pointers[target_rows[i] + 1]
            # The first round writes the target into x and z and calls the tile. The second restores them.
            for undo in range(2):
                n = pinned + used
                for k in range(begin, end):
                    x[columns[k] if columns[k] < pinned else n] = 0 if undo else data[k]
                    if columns[k] >= pinned:
                        c, origin[n] = codes[place(keys, columns[k])], columns[k]
                        for e in range(starts[c], starts[c + 1] if c >= 0 else 0):
                            z[n, lanes[e]], z[slots[e], lanes[e]] = z[slots[e], lanes[e]], z[n, lanes[e]]
                        n += 1
                if not undo:
                    if not whole:
                        n += 1
                        _gather(parameters, layout, origin[:n], gathered)
                    _products(x, z[:n], needs, values[0], distances[0])
                    point = x[:n].reshape(1, n)
                    call_tile(address, (point, z[:n], values, distances, gathered, lane_weights, results[0][i:]))
                    deliver(values, i, first, results)


@_compiled
def _gather(parameters: Array, layout: Shape, origin: Array, gathered: Array) -> None:
    """The parameters for a tile whose coordinate k is the column `origin[k]`."""
    (features, _, scalars, arrays, counter, _), n = layout, len(origin)
    for k in range(scalars):
        gathered[k] = parameters[k]
    for array in range(arrays):
        for k in range(n):
            gathered[scalars + array * n + k] = (
                1 if array == counter else parameters[scalars + array * features + origin[k]]
            )
    for k in range(scalars + arrays * features, len(parameters)):
        gathered[k + arrays * (n - features)] = parameters[k]
    if counter >= 0:
        gathered[scalars + counter * n + n - 1] = features - (n - 1)


@_compiled
def _products(x: Array, z: Array, needs: Needs, dots: Array, distances: Array) -> None:
    for j in range(len(dots)):
        dots[j] = distances[j] = 0
    for k in range(len(z) if needs[0] or needs[1] else 0):
        value, column = x[k], z[k]
        for j in range(len(dots)):
            dots[j] += value * column[j]
            distances[j] += (value - column[j]) * (value - column[j])
