"""The certificate's loop: weighted sums of a kernel's values, in ball arithmetic.

A kernel is a short program. It runs on one row of a block at a time, so that each step is a vector loop in the
cache and one compilation serves every formula. A step is a row (operation, out, a, b, c, is_wide), whose operation
is an `Op` or the address of one in `ballsteps`. A step that is not wide computes the first column only.
"""

from __future__ import annotations

import math
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from kernelproofs_solvers.ballmath import EPS, GROWTH, TINY
from kernelproofs_solvers.cache import njit
from kernelproofs_solvers.enclosures.ballsteps import call
from kernelproofs_solvers.matrices.tiles import Array
from kernelproofs_solvers.vectormath import inlined

DOT, DISTANCE, INPUTS = range(3)  # the first registers

_CANCELLATION = 2.0**-10  # below this share of |x|^2 + |z|^2, a distance comes from the differences
_compiled = njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"}, _nrt=False)


class Op(IntEnum):
    """The steps that need more than the registers. Positions and counters start at 1."""

    WHILE = auto()  # if the counter `out` is above a, skip the next c steps; b is the loop's total
    REPEAT = auto()  # add 1 to the counter `out`, and go c steps back
    ENTRY = auto()  # of the list of parameters that starts at b and has the length c, at the position a
    X = auto()  # the coordinate at the position a, which is not wide
    Z = auto()
    X_SIDE = auto()  # value number c of those that were computed for each point beforehand
    Z_SIDE = auto()
    SHARP_DOT = auto()  # the dot product a, exactly 0 where the points have no nonzero coordinate in common
    UNSTORED = auto()  # how many coordinates neither sparse point stores; it must run before the last two
    X_STORED = auto()  # how many x stores
    Z_STORED = auto()  # the most that any z stores
    X_POSITION = auto()  # of x's stored coordinate number a
    Z_POSITION = auto()  # of z's, or 0 if it has no more or x stores that one too
    Z_VALUE = auto()  # the coordinate there


class Code(NamedTuple):
    """`entries` holds the lists of parameters, and the register `result` ends up with the kernel's values."""

    steps: Array
    entries: Array
    result: int
    reads_dots: bool
    reads_distances: bool


class Points(NamedTuple):
    """Point i is values[starts[i]:stops[i]], in those sorted `columns`. Dense points list no columns.

    `norms` has the squared lengths of the points less a common centre, which is 0 if the code reads `DOT`.
    `sides[k, :, i]` is the ball of the point's value number k.
    """

    starts: Array
    stops: Array
    columns: Array
    values: Array
    norms: Array
    sides: Array


class Tile(NamedTuple):
    """The points z by coordinate. If they are dense, `values` is their transpose and the rest is empty.

    Otherwise entry e, in the order of `columns`, is that of point `owners[e]`. It is number `places[e]` in the
    order of the points, where those of point j begin at `offsets[j]`.
    """

    values: Array
    columns: Array
    owners: Array
    places: Array
    offsets: Array
    features: int


@njit(nogil=True, cache=True, error_model="numpy")
def add_sums(
    code: Code,
    registers: Array,
    points: tuple[Points, Points, Tile],
    dots: Array,
    left: int,
    error: float,
    weights: Array,
    sums: Array,
    failed: Array,
) -> bool:
    """Add to sums[i] two weighted sums of row i of a block, and a radius for both.

    A value with no bound is left out, and marked in `failed`; the result says whether there was one. `registers`
    starts with the constants, and zeros elsewhere. `dots`, from the column `left` on, belongs to the same points as
    the norms. `error` is (t + 8) EPS where those sums have t terms. `_weighted` describes `weights`.
    """
    (x, z, tile), width, has_failed = points, weights.shape[1], False
    lengths, shared = np.empty(width), np.empty(len(tile.places), np.int64)
    for j in range(width):
        lengths[j] = math.sqrt(z.norms[j] + TINY)
    for e in range(len(shared)):
        shared[e] = -1
    ball = registers[code.result]
    for i in range(len(sums)):
        if code.reads_dots:
            _dots(dots[i, left : left + width], error * math.sqrt(x.norms[i] + TINY), lengths, registers[DOT])
        if code.reads_distances:
            if _distances(dots[i, left : left + width], x.norms[i], z.norms, error, registers[DISTANCE]):
                _close_distances(x, i, z, error, registers[DISTANCE])
        _run(code, registers, x, i, z, tile, shared)
        if not _weighted(ball, weights, sums[i]):
            has_failed = True
            for j in range(width):
                failed[i, j] = not ball[1, j] < np.inf
                if failed[i, j]:
                    ball[0, j] = ball[1, j] = 0.0
            if not _weighted(ball, weights, sums[i]):
                for j in range(width):
                    failed[i, j] = True
    return has_failed


@_compiled
def add_sparse_dots(x: tuple[Array, Array, Array], z: tuple[Array, Array, Array], dots: Array) -> None:
    """dots += x z, for two CSR matrices as (indptr, indices, data)."""
    for i in range(len(dots)):
        for a in range(x[0][i], x[0][i + 1]):
            column, value = x[1][a], x[2][a]
            for b in range(np.uint64(z[0][column]), np.uint64(z[0][column + 1])):
                dots[i, np.uint64(z[1][b])] += value * z[2][b]


@_compiled
def _dots(dots: Array, factor: float, lengths: Array, ball: Array) -> None:
    """In any order of summation, <x, z> errs by under t EPS |x| |z|, by Cauchy-Schwarz."""
    for j in range(len(dots)):
        ball[0, j], ball[1, j] = dots[j], (EPS * abs(dots[j]) + factor * lengths[j] + TINY) * GROWTH


@_compiled
def _distances(dots: Array, norm: float, norms: Array, error: float, ball: Array) -> int:
    """|x|^2 + |z|^2 - 2 <x, z> errs by under (t + 4) EPS times its first two terms, centring included.

    Where that is too much of it, the radius is -1. Returns how often.
    """
    doubtful = 0
    for j in range(len(dots)):
        scale = norm + norms[j]
        distance = scale - 2 * dots[j]
        is_clear = (distance > _CANCELLATION * scale) & (distance < np.inf)
        ball[0, j], ball[1, j] = distance, (2 * error * scale + TINY if is_clear else -1.0)
        doubtful += not is_clear
    return doubtful


@_compiled
def _close_distances(x: Points, i: int, z: Points, error: float, ball: Array) -> None:
    """A sum of t squared differences errs by under (t + 2) EPS of itself, plus underflow. Equal points give 0."""
    for j in range(len(z.starts)):
        if ball[1, j] < 0:
            total, differ, _ = _compared(x, i, z, j)
            ball[0, j], ball[1, j] = total, (error * total + TINY * differ) * GROWTH


@inlined
def _compared(x: Points, i: int, z: Points, j: int) -> tuple[float, bool, bool]:
    """The squared distance, whether the points differ, and whether they share a nonzero coordinate."""
    a, b, total, differ, meet = x.starts[i], z.starts[j], 0.0, False, False
    while a < x.stops[i] or b < z.stops[j]:
        in_x, in_z = a < x.stops[i], b < z.stops[j]
        if in_x and in_z and len(x.columns):
            in_x, in_z = x.columns[a] <= z.columns[b], z.columns[b] <= x.columns[a]
        one, other = x.values[a] if in_x else 0.0, z.values[b] if in_z else 0.0
        total += (one - other) * (one - other)
        differ, meet, a, b = differ | (one != other), meet | ((one != 0) & (other != 0)), a + in_x, b + in_z
    return total, differ, meet


@njit(cache=True, fastmath={"reassoc", "contract"}, _nrt=False)
def _products(ball: Array, weights: Array) -> tuple[float, float, float, float]:
    one = other = radius = size = 0.0
    for j in range(weights.shape[1]):
        one += ball[0, j] * weights[0, j]
        other += ball[0, j] * weights[1, j]
        radius += ball[1, j] * weights[2, j] + abs(ball[0, j]) * weights[3, j]
        size += abs(ball[0, j]) * weights[2, j]
    return one, other, radius, size


@_compiled
def _weighted(ball: Array, weights: Array, sums: Array) -> bool:
    """Add two weighted sums and a radius, if that is finite. In any order, w terms err by under w EPS of `size`.

    `weights` has two rows of weights, then bounds on their sizes and on their errors.
    """
    one, other, radius, size = _products(ball, weights)
    one, other, error = one + sums[0], other + sums[1], (weights.shape[1] + 8) * EPS
    radius = (sums[2] + (radius + error * size + TINY) * (1 + error) + EPS * (abs(one) + abs(other))) * GROWTH
    if radius < np.inf:
        sums[0], sums[1], sums[2] = one, other, radius
    return bool(radius < np.inf)


@_compiled
def _run(code: Code, R: Array, x: Points, i: int, z: Points, tile: Tile, shared: Array) -> None:
    """A step that loads exact numbers leaves the radii of its register at 0."""
    steps, k = code.steps, 0
    while k < len(steps):
        op, out, a, b, c = steps[k, 0], steps[k, 1], steps[k, 2], steps[k, 3], steps[k, 4]
        width = len(z.starts) if steps[k, 5] else 1
        if op > Op.Z_VALUE:
            call(op, R, out, a, b, c, width)
        elif op == Op.WHILE:
            k += 0 if _goes_on(R, out, a, b, len(z.starts)) else c
        elif op == Op.REPEAT:
            R[out, 0, 0] += 1
            k -= c + 1
        elif op == Op.ENTRY:
            for j in range(width):
                is_there = 1 <= R[a, 0, j] <= c and R[a, 1, j] == 0 and R[a, 0, j] == np.floor(R[a, 0, j])
                R[out, 0, j], R[out, 1, j] = (code.entries[b + int(R[a, 0, j]) - 1], 0.0) if is_there else (0.0, np.nan)
        elif op <= Op.Z:
            _coordinate(op, R, out, R[a, 0, 0], R[a, 1, 0], x, i, tile, width)
        elif op == Op.X_SIDE:
            R[out, 0, 0], R[out, 1, 0] = x.sides[c, 0, i], x.sides[c, 1, i]
        elif op == Op.Z_SIDE:
            for j in range(width):
                R[out, 0, j], R[out, 1, j] = z.sides[c, 0, j], z.sides[c, 1, j]
        elif op == Op.SHARP_DOT:
            for j in range(width):
                R[out, 0, j], R[out, 1, j] = R[a, 0, j], R[a, 1, j] if R[a, 0, j] or _compared(x, i, z, j)[2] else 0.0
        else:
            _stored(op, R[out, 0], R[a, 0, 0], x, i, z, tile, shared)
        k += 1


@inlined
def _goes_on(R: Array, counter: int, last: int, total: int, width: int) -> bool:
    """The limits are whole numbers. If their balls do not say which, the total has no bound."""
    if R[counter, 1, 0] + R[last, 1, 0] < 0.25:
        return bool(np.rint(R[counter, 0, 0]) <= np.rint(R[last, 0, 0]))
    for j in range(width):
        R[total, 1, j] = np.nan
    return False


@inlined
def _coordinate(
    op: int, R: Array, out: int, at: float, doubt: float, x: Points, i: int, tile: Tile, width: int
) -> None:
    if not (1 <= at <= tile.features and doubt == 0 and at == np.floor(at)):
        for j in range(width):
            R[out, 0, j] = R[out, 1, j] = np.nan
        return
    column, is_dense = int(at) - 1, not len(tile.offsets)
    if op == Op.X and is_dense:
        R[out, 0, 0] = x.values[x.starts[i] + column]
    elif op == Op.X:
        e = _first(x.columns, x.starts[i], x.stops[i], column)
        R[out, 0, 0] = x.values[e] if e < x.stops[i] and x.columns[e] == column else 0.0
    elif is_dense:
        values = tile.values[column * width : (column + 1) * width]
        for j in range(width):
            R[out, 0, j] = values[j]
    else:
        for j in range(width):
            R[out, 0, j] = 0.0
        e = _first(tile.columns, 0, len(tile.columns), column)
        while e < len(tile.columns) and tile.columns[e] == column:
            R[out, 0, tile.owners[e]], e = tile.values[e], e + 1


@inlined
def _stored(op: int, out: Array, counter: float, x: Points, i: int, z: Points, tile: Tile, shared: Array) -> None:
    """`shared` holds i for each entry of the z's, in the order of the points, whose column x stores too."""
    width, offsets, stored = len(z.starts), tile.offsets, x.stops[i] - x.starts[i]
    if op == Op.UNSTORED:
        for j in range(width):
            out[j] = tile.features - stored - (offsets[j + 1] - offsets[j])
        for a in range(x.starts[i], x.stops[i]):
            e = _first(tile.columns, 0, len(tile.columns), x.columns[a])
            while e < len(tile.columns) and tile.columns[e] == x.columns[a]:
                out[tile.owners[e]] += 1
                shared[tile.places[e]], e = i, e + 1
    elif op == Op.X_STORED:
        out[0] = stored
    elif op == Op.Z_STORED:
        out[0] = 0
        for j in range(width):
            out[0] = max(out[0], offsets[j + 1] - offsets[j])
    elif op == Op.X_POSITION:
        out[0] = x.columns[x.starts[i] + int(counter) - 1] + 1
    else:
        for j in range(width):
            e, place = z.starts[j] + int(counter) - 1, offsets[j] + int(counter) - 1
            if e >= z.stops[j] or shared[place] == i:
                out[j] = 0.0
            else:
                out[j] = z.values[e] if op == Op.Z_VALUE else z.columns[e] + 1.0


@inlined
def _first(columns: Array, low: int, high: int, column: int) -> int:
    """`np.searchsorted` on a range, which here may not allocate."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if columns[middle] < column else (low, middle)
    return low
