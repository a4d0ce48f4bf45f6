"""Inverses and determinants. Products are taken apart, and updates of low rank are written out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from kernelproofs.algebra import explicit, matrices, powers
from kernelproofs.algebra.terms import ONE, ZERO, Atom, Scalar, Stuck, of, product

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts
    from kernelproofs.algebra.matrices import Matrix, Word

_MAX_RANK = 3


def is_invertible(matrix: Matrix, facts: Facts) -> bool:
    return facts.shows(determinant(matrix, facts), "!=")


def checked_inverse(matrix: Matrix, facts: Facts) -> Matrix:
    facts.require(determinant(matrix, facts), "!=", "an inverse")
    return inverse(matrix, facts)


def inverse(matrix: Matrix, facts: Facts) -> Matrix:
    """Of a matrix that the caller knows to be invertible."""
    if not matrix:
        raise Stuck("the zero matrix has no inverse")
    if explicit.is_explicit(matrix):
        rows = explicit.entries(matrix)
        return explicit.from_entries(explicit.adjugate(rows)) * powers.reciprocal(explicit.determinant(rows), facts)
    if update := _as_update(matrix, facts):
        return update.inverse(facts)
    (word, coefficient), *others = matrix.terms.items()
    if others or not _is_square(word):
        return matrices.of_word((Atom("inverse", matrix, shape=matrix.shape),))
    result = matrices.identity(matrix.shape[0]) * powers.reciprocal(coefficient, facts)
    for letter in word:
        result = letter_inverse(letter) @ result
    return result


def letter_inverse(letter: Atom) -> Matrix:
    if letter.kind == "inverse":
        inner: Matrix = letter.args[0]
        return inner
    return matrices.of_word((Atom("inverse", matrices.of_word((letter,)), shape=letter.shape),))


def determinant(matrix: Matrix, facts: Facts) -> Scalar:
    if not matrix:
        return ZERO
    if explicit.is_explicit(matrix):
        return explicit.determinant(explicit.entries(matrix))
    if update := _as_update(matrix, facts):
        return determinant(update.base, facts) * explicit.determinant(update.capacitance)
    (word, coefficient), *others = matrix.terms.items()
    if others or not _is_square(word):
        return of(Atom("det", min(matrix, matrix.T, key=lambda form: form.key)))
    scale = powers.power(coefficient, matrices.size_of(matrix.shape[0]), facts)
    return scale * product(_letter_determinant(letter, facts) for letter in word)


def _letter_determinant(letter: Atom, facts: Facts) -> Scalar:
    if letter.kind == "inverse":
        return powers.reciprocal(determinant(letter.args[0], facts), facts)
    matrix = matrices.of_word((letter,))
    return of(Atom("det", min(matrix, matrix.T, key=lambda form: form.key)))


def _is_square(word: Word) -> bool:
    return all(letter.shape[0] == letter.shape[1] for letter in word)


@dataclass(frozen=True)
class _Update:
    """G + U R for an invertible G, with `left` the columns of G^-1 U and `right` the rows of R G^-1.

    With the capacitance C = I + R G^-1 U, the determinant is det G det C, and by Woodbury's
    identity the inverse is G^-1 - G^-1 U C^-1 R G^-1.
    """

    base: Matrix
    base_inverse: Matrix
    left: list[Matrix]
    right: list[Matrix]
    capacitance: explicit.Rows

    def inverse(self, facts: Facts) -> Matrix:
        scale = powers.reciprocal(explicit.determinant(self.capacitance), facts)
        weights = explicit.adjugate(self.capacitance)
        terms = ((u @ v) * (weights[r][c] * scale) for r, u in enumerate(self.left) for c, v in enumerate(self.right))
        return self.base_inverse - matrices.added(self.base.shape, terms)


def _as_update(matrix: Matrix, facts: Facts) -> _Update | None:
    rows: dict[Word, list[Matrix]] = {}
    for word, coefficient in matrix.terms.items():
        for k, letter in enumerate(word, 1):
            if letter.shape[1] == 1:
                rows.setdefault(word[:k], []).append(matrices.of_word(word[k:]) * coefficient)
    base = matrices.Matrix(
        matrix.shape, {word: c for word, c in matrix.terms.items() if all(l.shape[1] != 1 for l in word)}
    )
    if not 0 < len(rows) <= _MAX_RANK or not base or not is_invertible(base, facts):
        return None
    base_inverse = inverse(base, facts)
    left = [base_inverse @ matrices.of_word(column) for column in rows]
    right = [matrices.added(parts[0].shape, parts) for parts in rows.values()]
    capacitance = [
        [(v @ u).trace() + (ONE if r == c else ZERO) for c, u in enumerate(left)] for r, v in enumerate(right)
    ]
    return _Update(base, base_inverse, left, [v @ base_inverse for v in right], capacitance)
