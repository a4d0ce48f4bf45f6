"""Evaluates a compiled kernel between rows of two arrays, in tiles that stay in the cache."""

from __future__ import annotations

from typing import Any

import numpy as np

from kernelproofs_solvers import strips
from kernelproofs_solvers.cache import njit
from kernelproofs_solvers.matrices import tiles
from kernelproofs_solvers.matrices.tiles import CANCELLATION, LANES, MAX_SOURCES, Array, Needs, Results

# A tile's size is set in bytes, so that it stays in the cache at either precision.
_ROW_BYTES, _TILE_HEIGHT = 2048, 6 * strips.ROWS
_PANEL_BYTES = 2**23
_WIDE = 128  # with more features than this, reading the targets again costs more than a large tile
_MOST_SUBTRACTED = 20  # up to this many features, a distance is summed from differences


@njit(nogil=True, cache=True, error_model="numpy")
def accumulate(
    address: int,
    needs: Needs,
    parameters: Array,
    centre: Array,
    targets: Array,
    target_rows: Array,
    sources: Array,
    source_rows: Array,
    weights: Array,
    results: Results,
) -> None:
    """Fill `results` from the values k(targets[target_rows[i]], sources[source_rows[j]]).

    Arithmetic has the precision of `parameters`, on points less `centre`.
    """
    features, dtype, matrix = len(centre), parameters.dtype, results[1]
    most = MAX_SOURCES if len(matrix) or features > _WIDE else _ROW_BYTES // parameters.itemsize
    fitting = tiles.padded(_PANEL_BYTES // (features * parameters.itemsize) + 1)
    width = tiles.block_width(len(source_rows), min(most, fitting))
    height = min(_TILE_HEIGHT, len(target_rows))
    x, x_norms = np.empty((height, features), dtype), np.empty(height, dtype)
    z, z_rows = tiles.aligned(features, width, dtype), np.empty((LANES, features), dtype)
    scratch, distances = tiles.aligned(height, width, dtype), tiles.aligned(height, width, dtype)
    z_norms, lane_weights = tiles.aligned(1, width, dtype)[0], tiles.aligned(1, width, dtype)[0]
    panel = tiles.aligned(1, features * width, dtype)[0]
    for first in range(0, len(source_rows), width):
        rows = tiles.fill_lanes(source_rows[first : first + width], weights[first:], lane_weights)
        for j in range(0, width, LANES):
            _pack(sources, rows[j : j + LANES], centre, z_rows, z_norms[j:])
            if needs[0] or needs[1]:
                strips.pack(z_rows, panel[j * features :])
            if needs[2]:
                _transpose(z_rows, z, j)
        block, buffers = (sources, rows, z, panel, z_norms, lane_weights), (x, x_norms, scratch, distances)
        _sweep(address, needs, parameters, centre, targets, target_rows, first, block, buffers, results)


@njit(error_model="numpy", _nrt=False)
def _sweep(
    address: int,
    needs: Needs,
    parameters: Array,
    centre: Array,
    targets: Array,
    target_rows: Array,
    first: int,
    block: tuple[Array, ...],
    buffers: tuple[Array, ...],
    results: Results,
) -> None:
    """Every target against one block of sources. Compiled without reference counts, which cost as much as a tile."""
    (sources, source_rows, z, panel, z_norms, weights), (x, x_norms, scratch, distances) = block, buffers
    totals, matrix = results[0], results[1]
    in_place = len(matrix) > 0 and matrix.shape[1] == len(weights)
    for start in range(0, len(target_rows), len(x)):
        rows = target_rows[start : start + len(x)]
        tile_x, size = x[: len(rows)], len(rows)
        values = matrix[start : start + size] if in_place else scratch[:size]
        _pack(targets, rows, centre, tile_x, x_norms)
        upcoming = target_rows[start + size - 1 : start + 2 * size]
        from_dots = needs[1] and len(z) > _MOST_SUBTRACTED
        if needs[0] or from_dots:
            strips.dot_products(tile_x, panel, values, targets, upcoming)
        if from_dots:
            from_dots = _from_dots(tile_x, x_norms, sources, source_rows, centre, z_norms, values, distances)
        if needs[1] and not from_dots:
            strips.squared_distances(tile_x, panel, distances, targets, upcoming)
        tiles.call_tile(address, (tile_x, z, values, distances, parameters, weights, totals[start : start + size]))
        if not in_place:
            tiles.deliver(values, start, first, results)


@njit(fastmath={"reassoc", "contract"}, _nrt=False)
def _pack(points: Array, rows: Array, centre: Array, x: Array, norms: Array) -> None:
    for i in range(len(rows)):
        row, norm = np.uint64(rows[i]), x.dtype.type(0)
        for c in range(len(centre)):
            value = x.dtype.type(centred(points[row, c], centre[c]))
            x[i, c] = value
            norm += value * value
        norms[i] = norm


@njit(_nrt=False)
def _transpose(rows: Array, columns: Array, first: int) -> None:
    for c in range(len(columns)):
        for j in range(LANES):
            columns[c, np.uint64(first + j)] = rows[j, c]


@njit(fastmath={"contract"}, _nrt=False)
def _from_dots(
    x: Array, x_norms: Array, sources: Array, rows: Array, centre: Array, z_norms: Array, dots: Array, distances: Array
) -> bool:
    """Squared distances from dot products, or from differences where those cancel. False if too many cancel."""
    real, width = x.dtype.type, len(rows)
    for i in range(len(x)):
        norm, doubtful, positions = x_norms[i], np.int32(0), np.int32(0)
        floor = real(CANCELLATION) * norm
        for j in range(width):
            distance = norm + z_norms[j] - real(2) * dots[i, j]
            distances[i, j] = distance
            doubtful = np.int32(doubtful + (not distance > floor))
            positions = np.int32(positions + (0 if distance > floor else np.int32(j)))
        if doubtful > max(1, width // 8):
            return False
        if doubtful:
            # Usually just one is doubtful, the point's distance to itself. Then `positions` is its position.
            for j in range(positions, positions + 1) if doubtful == 1 else range(width):
                if not distances[i, j] > floor:
                    distances[i, j] = _squared_distance(x, i, sources, rows[j], centre)
    return True


@njit(fastmath={"reassoc", "contract"}, _nrt=False)
def _squared_distance(x: Array, i: int, points: Array, row: int, centre: Array) -> Any:
    distance = x.dtype.type(0)
    for c in range(len(centre)):
        distance += (x[i, c] - x.dtype.type(centred(points[np.uint64(row), c], centre[c]))) ** 2
    return distance


@njit(fastmath=False, forceinline=True)
def centred(value: float, centre: float) -> float:
    """A function of its own, so that the caller's fast math cannot reorder the subtraction and lose its accuracy."""
    return value - centre
