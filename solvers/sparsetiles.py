"""Evaluates a compiled kernel between rows of two CSR matrices, at a cost that goes with their nonzeros.

The arguments are those of `solvers.tiles.accumulate`, with points as (indptr, indices, data). Each block
of sources is indexed by column, in a hash table if there are many, so no cost grows with the number of features.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from solvers import strips
from solvers.cache import njit
from solvers.tiles import (
    CANCELLATION,
    MAX_SOURCES,
    Array,
    Needs,
    Results,
    aligned,
    block_width,
    call_tile,
    deliver,
    fill_lanes,
)

Rows = tuple[Array, Array, Array]
Shape = tuple[int, int, int, int, int, int]  # the features, the fields of `solvers.sparse.Layout`, the tile's width

_STAGGER = 16  # keeps the rows of a matrix from all falling in the same sets of the cache
_HEIGHT = 48
# A column that one source in so many uses is quicker to add as a dense row: while those fit in the cache, and always.
_COMMON, _VERY_COMMON, _MOST_COMMON = 128, 16, 300
_compiled = njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
# Without reference counts, whose atomic updates on shared arrays make threads wait for each other.
_inner = njit(error_model="numpy", fastmath={"contract"}, _nrt=False)


@_compiled
def from_products(
    address: int,
    needs: Needs,
    parameters: Array,
    features: int,
    targets: Rows,
    target_rows: Array,
    sources: Rows,
    source_rows: Array,
    weights: Array,
    results: Results,
) -> None:
    """For a kernel that reads only dot products and distances."""
    dtype = parameters.dtype
    width = block_width(len(source_rows), MAX_SOURCES)
    dots, distances = aligned(_HEIGHT, width, dtype), aligned(_HEIGHT, width, dtype)
    x, z = np.empty((_HEIGHT, 0), dtype), np.empty((0, width), dtype)
    lane_weights, norms, own_norms = aligned(1, width, dtype)[0], aligned(1, width, dtype)[0], np.empty(_HEIGHT, dtype)
    for first in range(0, len(source_rows), width):
        rows = fill_lanes(source_rows[first : first + width], weights[first:], lane_weights)
        index = _indexed(sources, rows, features, norms)
        block, buffers = (sources, rows, norms, z, lane_weights), (x, own_norms, dots, distances)
        _sweep(address, needs, parameters, targets, target_rows, first, index, block, buffers, results)


@_compiled
def _indexed(sources: Rows, rows: Array, features: int, norms: Array) -> tuple[Any, ...]:
    """The sources by column, with the commonest columns as rows of a matrix. Fills their squared `norms`.

    Such a column's code becomes -2 less its row. Last come buffers for a tile's entries in those columns.
    """
    (keys, codes), starts, lanes, entries = _by_column(sources, rows, features)
    least, dtype = -(-len(rows) // _COMMON), norms.dtype
    while True:
        common = 0
        for c in range(len(starts) - 1):
            common += starts[c + 1] - starts[c] >= least
        if common <= _MOST_COMMON or least * _VERY_COMMON > len(rows):
            break
        least += least // 2 + 1
    dense, values, used = aligned(common, len(rows) + _STAGGER, dtype), np.empty(len(lanes), dtype), 0
    dense.fill(0)
    norms.fill(0)
    for e in range(len(lanes)):
        values[e] = sources[2][np.uint64(entries[e])]
        norms[lanes[e]] += values[e] * values[e]
    for c in range(len(starts) - 1):
        if starts[c + 1] - starts[c] >= least:
            for e in range(starts[c], starts[c + 1]):
                dense[used, lanes[e]] = values[e]
            codes[_place(keys, sources[1][entries[starts[c]]])], used = -2 - used, used + 1
    noted = np.zeros(_HEIGHT + 1, np.int64), np.empty(_HEIGHT * common, np.int64), np.empty(_HEIGHT * common, dtype)
    return (keys, codes), starts, lanes, values, dense, noted


@_inner
def _sweep(
    address: int,
    needs: Needs,
    parameters: Array,
    targets: Rows,
    target_rows: Array,
    first: int,
    index: tuple[Any, ...],
    block: tuple[Any, ...],
    buffers: tuple[Array, ...],
    results: Results,
) -> None:
    """Every target against one block of sources."""
    (sources, rows, norms, z, weights), (x, own_norms, dots, distances) = block, buffers
    for start in range(0, len(target_rows), len(x)):
        own = target_rows[start : start + len(x)]
        _dots(targets, own, index, dots, own_norms)
        if needs[1]:
            _distances(targets, own, own_norms, sources, rows, norms, dots, distances)
        call_tile(address, (x[: len(own)], z, dots[: len(own)], distances, parameters, weights, results[0][start:]))
        deliver(dots[: len(own)], start, first, results)


@_inner
def _dots(targets: Rows, rows: Array, index: tuple[Any, ...], dots: Array, norms: Array) -> None:
    """Columns held as lists are added at once. Those held as rows of `dense` are noted, and added for all targets."""
    (pointers, columns, data), ((keys, codes), starts, lanes, values, dense, noted) = targets, index
    (ends, dense_rows, factors), real, count = noted, dots.dtype.type, 0
    for i in range(len(rows)):
        sums, norm, row = dots[i], real(0), np.uint64(rows[i])
        for j in range(len(sums)):
            sums[j] = 0
        for k in range(np.uint64(pointers[row]), np.uint64(pointers[row + np.uint64(1)])):
            code, value = codes[_place(keys, columns[k])], real(data[k])
            norm += value * value
            if code < -1:
                dense_rows[np.uint64(count)], factors[np.uint64(count)], count = -2 - code, value, count + 1
            elif code >= 0:
                for e in range(np.uint64(starts[np.uint64(code)]), np.uint64(starts[np.uint64(code + 1)])):
                    sums[np.uint64(lanes[e])] += value * values[e]
        norms[i], ends[i + 1] = norm, count
    if count:
        strips.add_sparse_products(ends, dense_rows, factors, dense, dots[: len(rows)])


@_inner
def _distances(
    targets: Rows, own: Array, own_norms: Array, sources: Rows, rows: Array, norms: Array, dots: Array, distances: Array
) -> None:
    """From the dot products, except where cancellation would spoil that: there by merging the two rows."""
    for i in range(len(own)):
        norm, doubtful = own_norms[i], np.int32(0)
        floor = dots.dtype.type(CANCELLATION) * norm
        for j in range(len(norms)):
            distance = norm + norms[j] - (dots[i, j] + dots[i, j])
            distances[i, j] = distance
            doubtful = np.int32(doubtful + (not distance >= floor))
        for j in range(len(norms) if doubtful else 0):
            if not distances[i, j] >= floor:
                distances[i, j] = _merged_distance(targets, own[i], sources, rows[j])


@_inner
def _merged_distance(targets: Rows, row: int, sources: Rows, source: int) -> float:
    a, b, total = targets[0][row], sources[0][source], 0.0
    a_end, b_end = targets[0][row + 1], sources[0][source + 1]
    while a < a_end or b < b_end:
        in_a = b == b_end or (a < a_end and targets[1][a] <= sources[1][b])
        in_b = a == a_end or (b < b_end and sources[1][b] <= targets[1][a])
        gap = (targets[2][a] if in_a else 0.0) - (sources[2][b] if in_b else 0.0)
        a, b, total = a + in_a, b + in_b, total + gap * gap
    return total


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
    """For a kernel that loops over coordinates; `solvers.sparse.Layout` says what makes this exact.

    The tile gets one target, and these coordinates in order: the pinned ones; slots for the sources'
    nonzeros, where the target is 0; the target's nonzeros, to which a source's entry in the same column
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
        (keys, codes), starts, lanes, entries = _by_column(sources, rows, features)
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
            for undo in range(2):
                n = pinned + used
                for k in range(begin, end):
                    x[columns[k] if columns[k] < pinned else n] = 0 if undo else data[k]
                    if columns[k] >= pinned:
                        c, origin[n] = codes[_place(keys, columns[k])], columns[k]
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


@_compiled
def _by_column(points: Rows, rows: Array, features: int) -> tuple[tuple[Array, Array], Array, Array, Array]:
    """A table from a column to its number c, or -1, and that column's nonzeros in starts[c] : starts[c + 1].

    Each nonzero has its position in `rows` and its position in the matrix's data.
    """
    (pointers, columns, _), total, size, distinct = points, 0, 64, 0
    for row in rows:
        total += pointers[row + 1] - pointers[row]
    while size < 3 * total:
        size *= 2
    is_hashed = features > 8 * size
    keys, codes = np.full(size * is_hashed, -1), np.full(size if is_hashed else features, -1, np.int32)
    starts = np.zeros(total + 2, np.int64)
    for row in rows:
        for k in range(np.uint64(pointers[row]), np.uint64(pointers[row + 1])):
            h = _place(keys, columns[k])
            if codes[h] < 0:
                codes[h], distinct = distinct, distinct + 1
                if is_hashed:
                    keys[h] = columns[k]
            starts[np.uint64(codes[h] + 2)] += 1
    for c in range(distinct):
        starts[c + 2] += starts[c + 1]
    lanes, entries = np.empty(total, np.uint16), np.empty(total, np.int64)
    for j in range(len(rows)):
        for k in range(np.uint64(pointers[rows[j]]), np.uint64(pointers[rows[j] + 1])):
            following = np.uint64(codes[_place(keys, columns[k])] + 1)
            e = starts[following]
            lanes[np.uint64(e)], entries[np.uint64(e)], starts[following] = j, k, e + 1
    return (keys, codes), starts[: distinct + 1], lanes, entries


@njit(forceinline=True, _nrt=False)
def _place(keys: Array, column: int) -> np.uint64:
    """Where the column is in the table, or the empty place where it would go. With no keys, each has its own."""
    if not len(keys):
        return np.uint64(column)
    mask = len(keys) - 1
    h = (column * 0x1E3779B97F4A7C15 >> 29) & mask
    while (keys[np.uint64(h)] != column) & (keys[np.uint64(h)] >= 0):
        h = (h + 1) & mask
    return np.uint64(h)
