"""Evaluates a kernel of dot products and distances between rows of two CSR matrices.

The cost goes with their nonzeros. The arguments are those of `densetiles.accumulate`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from kernelproofs_solvers import strips
from kernelproofs_solvers.cache import njit
from kernelproofs_solvers.matrices import tiles
from kernelproofs_solvers.matrices.columns import Rows, by_column, place
from kernelproofs_solvers.matrices.tiles import CANCELLATION, MAX_SOURCES, Array, Needs, Results

_STAGGER = 16  # keeps the rows of a matrix from all falling in the same sets of the cache
_HEIGHT = 48
# A column is stored densely if one source in `_COMMON` uses it. That bar is raised, but not beyond one in
# `_VERY_COMMON`, until at most `_MOST_COMMON` columns pass it, as that many fit in the cache.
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
    dtype = parameters.dtype
    width = tiles.block_width(len(source_rows), MAX_SOURCES)
    dots, distances = tiles.aligned(_HEIGHT, width, dtype), tiles.aligned(_HEIGHT, width, dtype)
    x, z = np.empty((_HEIGHT, 0), dtype), np.empty((0, width), dtype)
    lane_weights, norms, own_norms = (
        tiles.aligned(1, width, dtype)[0],
        tiles.aligned(1, width, dtype)[0],
        np.empty(_HEIGHT, dtype),
    )
    for first in range(0, len(source_rows), width):
        rows = tiles.fill_lanes(source_rows[first : first + width], weights[first:], lane_weights)
        index = _indexed(sources, rows, features, norms)
        block, buffers = (sources, rows, norms, z, lane_weights), (x, own_norms, dots, distances)
        _sweep(address, needs, parameters, targets, target_rows, first, index, block, buffers, results)


@_compiled
def _indexed(sources: Rows, rows: Array, features: int, norms: Array) -> tuple[Any, ...]:
    """The sources by column, with the commonest columns as rows of a matrix. Fills their squared `norms`.

    The code of the column in row r of that matrix becomes -2 - r. The last item is scratch space for `_dots`.
    """
    (keys, codes), starts, lanes, entries = by_column(sources, rows, features)
    least, dtype = -(-len(rows) // _COMMON), norms.dtype
    while True:
        common = 0
        for c in range(len(starts) - 1):
            common += starts[c + 1] - starts[c] >= least
        if common <= _MOST_COMMON or least * _VERY_COMMON > len(rows):
            break
        least += least // 2 + 1
    dense, values, used = tiles.aligned(common, len(rows) + _STAGGER, dtype), np.empty(len(lanes), dtype), 0
    dense.fill(0)
    norms.fill(0)
    for e in range(len(lanes)):
        values[e] = sources[2][np.uint64(entries[e])]
        norms[lanes[e]] += values[e] * values[e]
    for c in range(len(starts) - 1):
        if starts[c + 1] - starts[c] >= least:
            for e in range(starts[c], starts[c + 1]):
                dense[used, lanes[e]] = values[e]
            codes[place(keys, sources[1][entries[starts[c]]])], used = -2 - used, used + 1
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
        tiles.call_tile(
            address, (x[: len(own)], z, dots[: len(own)], distances, parameters, weights, results[0][start:])
        )
        tiles.deliver(dots[: len(own)], start, first, results)


@_inner
def _dots(targets: Rows, rows: Array, index: tuple[Any, ...], dots: Array, norms: Array) -> None:
    """The targets' dot products with the sources. Entries in the columns of `dense` are gathered, and added last."""
    (pointers, columns, data), ((keys, codes), starts, lanes, values, dense, noted) = targets, index
    (ends, dense_rows, factors), real, count = noted, dots.dtype.type, 0
    for i in range(len(rows)):
        sums, norm, row = dots[i], real(0), np.uint64(rows[i])
        for j in range(len(sums)):
            sums[j] = 0
        for k in range(np.uint64(pointers[row]), np.uint64(pointers[row + np.uint64(1)])):
            code, value = codes[place(keys, columns[k])], real(data[k])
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
