"""The arithmetic steps of the programs that `balls` runs. Each is one vector loop, compiled when first used.

Steps work on registers, which hold a ball for every column of a block: `R[k, 0]` has the middles and `R[k, 1]` the
radii. A step writes the register `out` from the registers a, b and c, in the first `width` columns. It is either a
function of `ballmath`, or one of the loops here.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from functools import cache as memoized
from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray, types
from numba.extending import intrinsic

from kernelproofs_solvers import ballmath, cache
from kernelproofs_solvers.matrices.tiles import Array
from kernelproofs_solvers.vectormath import as_bits, as_real, inlined

Step = Callable[..., Any]

WIDTH = 256  # the most columns in a block

_LINE = 8  # numbers in a line of the cache
_STRIDE = WIDTH + _LINE  # the spare line keeps rows from competing for the same places in the cache
_SHAPE = 2**31, 2, _STRIDE  # a step is not told how many registers there are
_SIGNATURE = types.void(types.CPointer(types.float64), *[types.int64] * 5)


def registers(constants: Array) -> Array:
    """A register for each (middle, radius), with that ball in every column. Rows start on lines of the cache."""
    space = np.empty((size := constants.size * _STRIDE) + _LINE)
    R = space[-space.ctypes.data // space.itemsize % _LINE :][:size].reshape(-1, 2, _STRIDE)
    R[:] = constants[:, :, None]
    return R


@memoized
def address(step: Step) -> int:
    """Of the machine code, for `call`. It lasts as long as the process."""
    return int(cache.compiling(_compiled, step).address)


@intrinsic
def call(_: Any, address: Any, R: Any, out: Any, a: Any, b: Any, c: Any, width: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        values = [context.make_array(R)(context, builder, args[1]).data, *args[2:]]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(args[0], kind.as_pointer()), values)
        return context.get_dummy_value()

    return types.void(types.int64, R, *[types.int64] * 5), generate


@memoized
def _compiled(step: Step) -> Any:
    def unary(start: Any, out: int, a: int, b: int, c: int, width: int) -> None:
        R = carray(start, _SHAPE)
        for j in range(width):
            R[out, 0, j], R[out, 1, j] = step(R[a, 0, j], R[a, 1, j])

    def binary(start: Any, out: int, a: int, b: int, c: int, width: int) -> None:
        R = carray(start, _SHAPE)
        for j in range(width):
            R[out, 0, j], R[out, 1, j] = step(R[a, 0, j], R[a, 1, j], R[b, 0, j], R[b, 1, j])

    def whole(start: Any, out: int, a: int, b: int, c: int, width: int) -> None:
        step(carray(start, _SHAPE), out, a, b, c, width)

    loop = {2: unary, 4: binary, 6: whole}[len(inspect.signature(step).parameters)]
    # Numba names machine code after the function.
    loop.__qualname__ = f"step_{step.__name__}"
    content = cache.sources("accuracy", "ballmath", "ballsteps", "special", "vectormath")
    return cache.cfunc(loop, _SIGNATURE, content, "the certificate", error_model="numpy", fastmath={"contract"})


@inlined
def copy(R: Array, out: int, a: int, b: int, c: int, width: int) -> None:
    for j in range(width):
        R[out, 0, j], R[out, 1, j] = R[a, 0, j], R[a, 1, j]


@inlined
def spread(R: Array, out: int, a: int, b: int, c: int, width: int) -> None:
    """The first ball of `out`, into all its columns."""
    middle, radius = R[out, 0, 0], R[out, 1, 0]
    for j in range(width):
        R[out, 0, j], R[out, 1, j] = middle, radius


# A loop that had one register under two names would not run in vectors, so these three name `out` twice.
@inlined
def add_to(R: Array, out: int, a: int, b: int, c: int, width: int) -> None:
    for j in range(width):
        R[out, 0, j], R[out, 1, j] = ballmath.add(R[out, 0, j], R[out, 1, j], R[a, 0, j], R[a, 1, j])


@inlined
def multiply_into(R: Array, out: int, a: int, b: int, c: int, width: int) -> None:
    for j in range(width):
        R[out, 0, j], R[out, 1, j] = ballmath.multiply(R[out, 0, j], R[out, 1, j], R[a, 0, j], R[a, 1, j])


@inlined
def add_gap_to(R: Array, out: int, a: int, b: int, c: int, width: int) -> None:
    """out += |a - b|, for exact a and the first ball of an exact b. This is the whole loop of `norm1(x - z)`."""
    x = R[b, 0, 0]
    for j in range(width):
        gap, radius = ballmath.subtract(R[a, 0, j], -0.0, x, -0.0)  # the compiler drops a term of -0
        R[out, 0, j], R[out, 1, j] = ballmath.add(R[out, 0, j], R[out, 1, j], abs(gap), radius)


@inlined
def exact_if_whole(R: Array, out: int, a: int, b: int, c: int, width: int) -> None:
    """`out` is the sum, difference or product of a and b. Of whole numbers, one that is below 2^53 is exact."""
    for j in range(width):
        are_whole = ballmath.is_whole(R[a, 0, j], R[a, 1, j]) & ballmath.is_whole(R[b, 0, j], R[b, 1, j])
        R[out, 1, j] = 0.0 if are_whole & ballmath.is_whole(R[out, 0, j], 0.0) else R[out, 1, j]


@inlined
def _choose(R: Array, out: int, holds: bool, b: int, c: int, j: int) -> None:
    """By masks, as LLVM would turn a choice between two loads into one load that it cannot vectorise."""
    mask = -np.int64(holds)
    R[out, 0, j] = as_real(as_bits(R[b, 0, j]) & mask | as_bits(R[c, 0, j]) & ~mask)
    R[out, 1, j] = as_real(as_bits(R[b, 1, j]) & mask | as_bits(R[c, 1, j]) & ~mask)


@inlined
def if_zero(R: Array, out: int, a: int, b: int, c: int, width: int) -> None:
    """b where a is certainly 0, and else c."""
    for j in range(width):
        _choose(R, out, abs(R[a, 0, j]) + R[a, 1, j] == 0, b, c, j)


@inlined
def if_positive(R: Array, out: int, a: int, b: int, c: int, width: int) -> None:
    for j in range(width):
        _choose(R, out, R[a, 0, j] > R[a, 1, j], b, c, j)


@inlined
def if_nonnegative(R: Array, out: int, a: int, b: int, c: int, width: int) -> None:
    for j in range(width):
        _choose(R, out, (R[a, 0, j] >= R[a, 1, j]) & (R[a, 1, j] < math.inf), b, c, j)
