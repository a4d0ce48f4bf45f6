"""Sums over features for a strip of neighbouring sources at once, kept in vector registers.

LLVM vectorises only an innermost loop, so by itself it would load and store these sums for every feature.
A `Strip` is a plain LLVM vector, which it fits to whatever registers the processor has.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, register_model

from kernelproofs_solvers.cache import njit
from kernelproofs_solvers.matrices.tiles import Array

ROWS = 6
# The size of a strip. The sums of `ROWS` rows, and the strip being added to them, must fit in the registers.
_BYTES = 128 if "+avx512f" in (config.CPU_FEATURES or codegen.get_host_cpu_features()) else 64
_FUSED = ("contract",)


class Strip(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, 8 * _BYTES // dtype.bitwidth
        super().__init__(f"Strip({dtype})")


@register_model(Strip)
class _StripModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Strip) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count))


def _address(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    array, index = context.make_array(kind)(context, builder, args[0]), cgutils.unpack_tuple(builder, args[1])
    first = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(first, context.get_value_type(Strip(kind.dtype)).as_pointer())


def _repeated(builder: ir.IRBuilder, value: Any, kind: ir.VectorType) -> Any:
    first = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))


@intrinsic
def _zeros(_: Any, like: Any) -> Any:
    kind = Strip(like.dtype)
    return kind(like), lambda context, *_: context.get_constant_null(kind)


@intrinsic
def _length(_: Any, like: Any) -> Any:
    """The number of entries in a strip, as a constant. An array's `itemsize` is known only at run time."""
    return types.intp(like), lambda context, *_: context.get_constant(types.intp, Strip(like.dtype).count)


@intrinsic
def _load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return Strip(array.dtype)(array, index), generate


@intrinsic
def _store(_: Any, array: Any, index: Any, strip: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=1)
        return context.get_dummy_value()

    return types.void(array, index, Strip(array.dtype)), generate


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start reading an entry into the outer caches."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [address, *map(cgutils.int32_t, (0, 2, 1))])
        return context.get_dummy_value()

    return types.void(array, index), generate


@intrinsic
def _add_product(_: Any, total: Any, value: Any, strip: Any) -> Any:
    """total + value * strip."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        product = builder.fmul(_repeated(builder, args[1], args[2].type), args[2], flags=_FUSED)
        return builder.fadd(args[0], product, flags=_FUSED)

    return strip(strip, strip.dtype, strip), generate


@intrinsic
def _add_square(_: Any, total: Any, value: Any, strip: Any) -> Any:
    """total + (value - strip)^2."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
        gap = builder.fsub(_repeated(builder, args[1], args[2].type), args[2])
        return builder.fadd(args[0], builder.fmul(gap, gap, flags=_FUSED), flags=_FUSED)

    return strip(strip, strip.dtype, strip), generate


@njit(_nrt=False)
def pack(rows: Array, panel: Array) -> None:
    """Transpose a `padded` number of points a strip at a time, so that each strip's features lie together."""
    features, length = rows.shape[1], _length(rows)
    for s in range(len(rows) // length):
        for k in range(features):
            for j in range(length):
                panel[np.uint64((s * features + k) * length + j)] = rows[np.uint64(s * length + j), k]


def _over_features(name: str, add: Any) -> Any:
    def fill(x: Array, panel: Array, sums: Array, points: Array, upcoming: Array) -> None:
        """sums[i, j] from the rows of x, six at a time, and the points in the `panel`.

        Meanwhile the `upcoming` rows of `points` are fetched from memory.
        """
        features, length, last, fetched = x.shape[1], _length(x), len(x) - 1, 0
        for j in range(0, sums.shape[1], length):
            for i in range(0, len(x), ROWS):
                rows = i, min(i + 1, last), min(i + 2, last), min(i + 3, last), min(i + 4, last), min(i + 5, last)
                a = b = c = d = e = f = _zeros(x)
                one, other = upcoming[min(fetched, len(upcoming) - 1)], upcoming[min(fetched + 1, len(upcoming) - 1)]
                fetched += 2
                for k in range(features):
                    _prefetch(points, (one, k))
                    _prefetch(points, (other, k))
                    strip = _load(panel, (j * features + k * length,))
                    a, b = add(a, x[np.uint64(rows[0]), k], strip), add(b, x[np.uint64(rows[1]), k], strip)
                    c, d = add(c, x[np.uint64(rows[2]), k], strip), add(d, x[np.uint64(rows[3]), k], strip)
                    e, f = add(e, x[np.uint64(rows[4]), k], strip), add(f, x[np.uint64(rows[5]), k], strip)
                _store(sums, (rows[0], j), a)
                _store(sums, (rows[1], j), b)
                _store(sums, (rows[2], j), c)
                _store(sums, (rows[3], j), d)
                _store(sums, (rows[4], j), e)
                _store(sums, (rows[5], j), f)

    fill.__name__ = fill.__qualname__ = name
    return njit(fill, _nrt=False)


dot_products = _over_features("dot_products", _add_product)
squared_distances = _over_features("squared_distances", _add_square)


@njit(_nrt=False)
def add_sparse_products(pointers: Array, columns: Array, data: Array, matrix: Array, sums: Array) -> None:
    """sums += A @ matrix, for A in CSR form. `sums` has a `padded` width, and `matrix` may be wider."""
    length = _length(matrix)
    last = sums.shape[1] - length
    for j in range(0, sums.shape[1], 4 * length):
        at = j, min(j + length, last), min(j + 2 * length, last), min(j + 3 * length, last)
        for i in range(len(sums)):
            a, b = _load(sums, (i, at[0])), _load(sums, (i, at[1]))
            c, d = _load(sums, (i, at[2])), _load(sums, (i, at[3]))
            for k in range(np.uint64(pointers[i]), np.uint64(pointers[i + 1])):
                row, value = columns[k], data[k]
                a = _add_product(a, value, _load(matrix, (row, at[0])))
                b = _add_product(b, value, _load(matrix, (row, at[1])))
                c = _add_product(c, value, _load(matrix, (row, at[2])))
                d = _add_product(d, value, _load(matrix, (row, at[3])))
            _store(sums, (i, at[0]), a)
            _store(sums, (i, at[1]), b)
            _store(sums, (i, at[2]), c)
            _store(sums, (i, at[3]), d)
