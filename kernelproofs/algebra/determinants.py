"""A standard form for the determinant of a sum: the simplest matrix that hints lead to by exact moves.

The moves are det(QM) = det Q det M, det M' = det M, and Sylvester's det(cI + XR) = det(cI + RX).
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kernelproofs.algebra import definiteness, hints, inverses, matrices, powers, relations
from kernelproofs.algebra.terms import ONE, Atom, Scalar, product

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts
    from kernelproofs.algebra.matrices import Matrix

Cost = tuple[int, int, int, int, str]
Moved = tuple["Matrix", tuple[Atom, ...]]


def standard(matrix: Matrix, facts: Facts) -> Scalar:
    """det(matrix), in terms of the determinants of simpler matrices where possible."""
    if ("det", matrix) not in facts.memo:
        facts.memo["det", matrix] = inverses.determinant(matrix, facts)
        if len(matrix.terms) > 1:
            hints.adviser().advise(inquiry := DeterminantInquiry(matrix, facts))
            best, factors = inquiry.best
            letters = product(_letter(letter, facts) for letter in factors)
            facts.memo["det", matrix] = letters * _scaled(best, facts)
    found: Scalar = facts.memo["det", matrix]
    return found


def _letter(letter: Atom, facts: Facts) -> Scalar:
    if letter.kind == "inverse":
        return powers.reciprocal(standard(letter.args[0], facts), facts)
    return inverses.determinant(matrices.of_word((letter,)), facts)


def _scaled(matrix: Matrix, facts: Facts) -> Scalar:
    """With a nonzero coefficient taken out."""
    if len(matrix.terms) == 1:
        ((word, coefficient),) = matrix.terms.items()
        if all(letter.shape == matrix.shape for letter in word):
            scale = powers.power(coefficient, matrices.size_of(matrix.shape[0]), facts)
            return scale * product(_letter(letter, facts) for letter in word)
    lead = next((c for c in reversed(matrix.terms.values()) if facts.shows(c, "!=")), ONE)
    unit = matrices.tidied(matrix * powers.reciprocal(lead, facts))
    return powers.power(lead, matrices.size_of(matrix.shape[0]), facts) * inverses.determinant(unit, facts)


def cost(matrix: Matrix) -> Cost:
    letters = [letter for word in matrix.terms for letter in word]
    inverted = [letter for letter in letters if letter.kind == "inverse"]
    compound = {letter for letter in inverted if not letter.args[0].letter}
    words = "+".join("".join(letter.key for letter in word) for word in matrix.terms)
    return len(matrix.terms) > 1, sum(len(letter.key) for letter in compound), len(letters), len(inverted), words


class DeterminantInquiry:
    """A hint names the matrices on a path from `start`.

    `best` is the simplest that was reached, with letters whose determinants, times its own, give that of `start`.
    """

    def __init__(self, start: Matrix, facts: Facts) -> None:
        self.start, self.facts, self.subject = start, facts, f"det {start.key}"
        self.rules = relations.relations_for(start.atoms(), facts)
        self.best: Moved = start, ()

    def follow(self, hint: hints.Hint) -> bool:
        matrix, factors = self.start, tuple[Atom, ...]()
        for name in hint:
            step = next((m for m in moves(matrix, self.rules, self.facts) if hints.digest(m[0].key) == name), None)
            if step is None:
                return False
            matrix, factors = step[0], factors + step[1]
        if is_simpler := cost(matrix) < cost(self.best[0]):
            self.best = matrix, factors
        return is_simpler


def moves(matrix: Matrix, rules: relations.Relations, facts: Facts) -> Iterator[Moved]:
    yield rules.reduced(matrix), ()
    yield matrix.T, ()
    size, words = matrix.shape[0], [word for word in matrix.terms if word]
    for end, side in ((0, slice(1, None)), (-1, slice(None, -1))):
        for letter in dict.fromkeys(word[end] for word in words if word[end].shape == matrix.shape):
            if all(word[end] == letter for word in words):
                rest = matrices.added(matrix.shape, (matrices.of_word(w[side], size) * matrix.terms[w] for w in words))
                if () not in matrix.terms:
                    yield rest, (letter,)
                    continue
                factor = matrices.of_word((letter,))
                yield matrices.identity(size) * matrix.terms[()] + (factor @ rest if end else rest @ factor), ()
            if definiteness.is_invertible_letter(letter, facts):
                undo = inverses.letter_inverse(letter)
                moved = matrix @ undo if end else undo @ matrix
                yield moved, (letter,)
                yield rules.reduced(moved), (letter,)
