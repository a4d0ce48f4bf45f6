"""How a compiled kernel is called, and what the dense and the sparse loops around it share.

A kernel is one function with the signature `tile_signature`:

    tile(x, z, values, distances, parameters, weights, totals)

It evaluates the kernel between a few points, the targets, and many others, the sources. Each source has a lane of
the vector registers. `x` holds the targets as rows and `z` the sources as columns. On entry `values[i, j]` is their
dot product and `distances[i, j]` their squared distance. Each is filled only if the kernel `Needs` it. The tile
overwrites `values` with the kernel's values and adds `values @ weights` to `totals`.
It is called through its address, since Numba cannot cache a loop that takes a function.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from kernelproofs_solvers.cache import njit

Array = NDArray[Any]
Needs = tuple[bool, bool, bool]  # whether the tile reads dot products, distances, coordinates
# With V the kernel's values: totals += V @ weights; a matrix that has rows receives V, without a copy if its width
# is `padded` and at most `MAX_SOURCES`; and, unless they are empty, mirrored += target_weights @ V.
Results = tuple[Array, Array, Array, Array]  # totals, matrix, target_weights, mirrored

MAX_SOURCES = 512
LANES = 32
_LINE = 64
# |x|^2 + |z|^2 - 2<x,z> loses at most ten bits while it exceeds this share of |x|^2.
CANCELLATION = 2.0**-10


def tile_signature(dtype: Any) -> Any:
    real = from_dtype(np.dtype(dtype))
    return types.void(*[real[:, ::1]] * 4, real[::1], real[::1], types.float64[::1])


@intrinsic
def call_tile(_: Any, address: Any, arrays: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [context.get_value_type(array) for array in arrays])
        tile = builder.inttoptr(args[0], kind.as_pointer())
        builder.call(tile, [builder.extract_value(args[1], k) for k in range(len(arrays))])
        return context.get_dummy_value()

    return types.void(address, arrays), generate


@njit(cache=True)
def padded(count: int) -> int:
    """The width at which `count` sources fill whole vector registers."""
    return -(-count // LANES) * LANES


@njit(cache=True)
def block_width(count: int, most: int) -> int:
    """The width that splits `count` sources evenly into as few blocks as hold at most `most` each."""
    return int(padded(-(-count // -(-count // most))))


@njit(cache=True)
def aligned(height: int, width: int, dtype: Any) -> Array:
    """An empty matrix that starts on a line of the cache, so that no vector load straddles two."""
    spare = np.empty(height * width + _LINE, dtype)
    skip = -np.int64(spare.ctypes.data) % _LINE // spare.itemsize
    return spare[skip : skip + height * width].reshape(height, width)


@njit(fastmath={"contract"}, _nrt=False)
def deliver(values: Array, start: int, first: int, results: Results) -> None:
    """Hand over a tile, whose corner is target `start` and source `first`, to all `results` but the totals."""
    _, matrix, target_weights, mirrored = results
    for i in range(len(values) if len(matrix) else 0):
        row = matrix[start + i, first:]
        for j in range(min(values.shape[1], len(row))):
            row[j] = values[i, j]
    for i in range(len(values) if len(mirrored) else 0):
        sums, weight = mirrored[first:], target_weights[start + i]
        for j in range(min(values.shape[1], len(sums))):
            sums[j] += weight * values[i, j]


@njit(cache=True)
def fill_lanes(rows: Array, weights: Array, lane_weights: Array) -> Array:
    """Each lane's source. Spare lanes repeat real ones with weight 0, so that they stay inside the kernel's domain."""
    lanes = np.empty(len(lane_weights), np.int64)
    for j in range(len(lanes)):
        lanes[j], lane_weights[j] = (rows[j], weights[j]) if j < len(rows) else (rows[j % len(rows)], 0.0)
    return lanes
