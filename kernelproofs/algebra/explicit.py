"""Matrices of a fixed size, written out in their entries."""

from __future__ import annotations

from kernelproofs.algebra import matrices
from kernelproofs.algebra.terms import ONE, Scalar, constant, total
from kernelproofs.formula.tree import Size

Rows = list[list[Scalar]]


def is_explicit(matrix: matrices.Matrix) -> bool:
    letters = [letter for word in matrix.terms for letter in word]
    in_units = all(letter.kind == "unit" and letter.args[0].whole for letter in letters)
    return bool(letters) and in_units and "n" not in matrix.shape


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
    """By expansion along the first row."""
    return total(entry * _cofactor(rows, 0, k) for k, entry in enumerate(rows[0]) if entry) if rows else ONE


def adjugate(rows: Rows) -> Rows:
    return [[_cofactor(rows, c, r) for c in range(len(rows))] for r in range(len(rows))]


def _cofactor(rows: Rows, row: int, column: int) -> Scalar:
    minor = [line[:column] + line[column + 1 :] for k, line in enumerate(rows) if k != row]
    return determinant(minor) * (-1 if (row + column) % 2 else 1)
