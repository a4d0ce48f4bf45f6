"""Indexes some rows of a CSR matrix by column: in a hash table if the features are many, so no cost grows with them."""

from __future__ import annotations

import numpy as np

from kernelproofs_solvers.cache import njit
from kernelproofs_solvers.matrices.tiles import Array

Rows = tuple[Array, Array, Array]  # a CSR matrix's indptr, indices and data


@njit(cache=True)
def by_column(points: Rows, rows: Array, features: int) -> tuple[tuple[Array, Array], Array, Array, Array]:
    """A table from a column to its number c, or -1, and that column's nonzeros in starts[c] : starts[c + 1].

    The table is a pair: see `place` for the keys, and the codes hold c. For each nonzero, the last two arrays give
    its row's position in `rows`, and its own position in the matrix's data.
    """
    (pointers, columns, _), total, size, distinct = points, 0, 64, 0
    for row in rows:
        total += pointers[row + 1] - pointers[row]
    while size < 3 * total:
        size *= 2
    is_hashed = features > 8 * size
    keys, codes = np.full(size if is_hashed else 0, -1), np.full(size if is_hashed else features, -1, np.int32)
    starts = np.zeros(total + 2, np.int64)
    for row in rows:
        for k in range(np.uint64(pointers[row]), np.uint64(pointers[row + 1])):
            h = place(keys, columns[k])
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
            following = np.uint64(codes[place(keys, columns[k])] + 1)
            e = starts[following]
            lanes[np.uint64(e)], entries[np.uint64(e)], starts[following] = j, k, e + 1
    return (keys, codes), starts[: distinct + 1], lanes, entries


@njit(forceinline=True, _nrt=False)
def place(keys: Array, column: int) -> np.uint64:
    """Where the column is in the table, or the empty place where it would go. With no keys, column k is at k."""
    if not len(keys):
        return np.uint64(column)
    mask = len(keys) - 1
    h = (column * 0x1E3779B97F4A7C15 >> 29) & mask
    while (keys[np.uint64(h)] != column) & (keys[np.uint64(h)] >= 0):
        h = (h + 1) & mask
    return np.uint64(h)
