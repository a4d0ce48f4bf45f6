"""Matrices of a fixed size, written out in their entries."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from kernelproofs.algebra import matrices
from kernelproofs.algebra.terms import ONE, Scalar, constant, total
from kernelproofs.formula.tree import Shape, Size

Rows = list[list[Scalar]]


def is_explicit(matrix: matrices.Matrix) -> bool:
    letters = [letter for word in matrix.terms for letter in word]
    in_units = all(letter.kind == "unit" and letter.args[0].whole for letter in letters)
    return bool(letters) and in_units and is_fixed(matrix.shape)


def is_fixed(shape: Shape) -> bool:
    return all(isinstance(size, int) for size in shape)


def basis(size: Size) -> list[matrices.Matrix]:
    return [matrices.identity(1)] if size == 1 else [matrices.unit(constant(k + 1), size) for k in range(int(size))]


def entries(matrix: matrices.Matrix) -> Rows:
    columns = [matrix @ column for column in basis(matrix.shape[1])]
    return [[row.dot(column) for column in columns] for row in basis(matrix.shape[0])]


def from_entries(rows: Rows) -> matrices.Matrix:
    shape = len(rows), len(rows[0])
    left, right = map(basis, shape)
    return matrices.added(shape, ((u @ v.T) * rows[r][c] for r, u in enumerate(left) for c, v in enumerate(right)))


def determinant(rows: Rows) -> Scalar:
    last = zip(rows, cofactors([row[:-1] for row in rows]), strict=True)
    return total(row[-1] * cofactor for row, cofactor in last) if rows else ONE


def adjugate(rows: Rows) -> Rows:
    """Moving column k to the end takes as many exchanges as there are columns after it."""
    signed = ((cofactors([row[:k] + row[k + 1 :] for row in rows]), len(rows) - 1 - k) for k in range(len(rows)))
    return [[cofactor * (-1) ** exchanges for cofactor in found] for found, exchanges in signed]


def cofactors(rows: Sequence[Sequence[Scalar]]) -> list[Scalar]:
    """For n + 1 rows of length n, the cofactors of a last column, by Laplace's expansion."""

    @cache
    def minor(chosen: tuple[int, ...]) -> Scalar:
        entries = [rows[row][len(chosen) - 1] for row in chosen]
        return total(entry * cofactor(chosen, k) for k, entry in enumerate(entries) if entry) if chosen else ONE

    def cofactor(chosen: tuple[int, ...], k: int) -> Scalar:
        return minor(chosen[:k] + chosen[k + 1 :]) * (1 if (len(chosen) - k) % 2 else -1)

    return [cofactor(tuple(range(len(rows))), k) for k in range(len(rows))]
