"""Rewrites matrix words by the relations P P^-1 = I and by assumed equations.

The rules come from a bounded noncommutative Gröbner completion. Each is a true equation, so
stopping early loses only completeness.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TYPE_CHECKING

from kernelproofs.algebra import equations, matrices, powers
from kernelproofs.algebra.terms import Atom, Scalar, total

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts
    from kernelproofs.algebra.matrices import Matrix, Word

_MAX_RULES, _MAX_LENGTH, _MAX_PAIRS = 70, 7, 600


def relations_for(atoms: Iterable[Atom], facts: Facts) -> Relations:
    """The rules for the inverses among these atoms, whose bound indices must all be open."""
    assumed = equations.matrix_relations(facts)
    letters = {a for a in [*atoms, *(a for m in assumed for a in m.atoms())] if a.kind == "inverse"}
    closed = {form for letter in letters for form in (letter, *matrices.transposed((letter,)))}
    # An inverse inside a sum belongs to that sum's scope.
    ordered = tuple(sorted((a for a in closed if not any(map(is_bound, a.free))), key=lambda a: (len(a.key), a.key)))
    if ("relations", ordered) not in facts.memo:
        facts.memo["relations", ordered] = Relations(ordered, assumed, facts)
    found: Relations = facts.memo["relations", ordered]
    return found


def is_bound(name: str) -> bool:
    return name[0] == "#" and name[1:].isdigit()


class Relations:
    def __init__(self, inverses: tuple[Atom, ...], assumed: list[Matrix], facts: Facts) -> None:
        self.facts = facts
        self.rules: dict[Word, Matrix] = {}
        self._reduced: dict[Word, Matrix] = {}
        pending = [*assumed, *(relation.T for relation in assumed)]
        for letter in inverses:
            inner, outer, one = letter.args[0], matrices.of_word((letter,)), matrices.identity(letter.shape[0])
            if inner.letter:
                self.rules[letter, inner.letter] = self.rules[inner.letter, letter] = one
            else:
                pending += [inner @ outer - one, outer @ inner - one]
        self._complete(pending)

    def _complete(self, relations: list[Matrix]) -> None:
        serial = count()
        queue = [(0, next(serial), relation) for relation in relations]
        for _ in range(_MAX_PAIRS):
            if not queue or len(self.rules) >= _MAX_RULES:
                return
            relation = self.reduced(heapq.heappop(queue)[2])
            if not relation:
                continue
            lead, coefficient = list(relation.terms.items())[-1]
            if not 0 < len(lead) <= _MAX_LENGTH or not self.facts.shows(coefficient, "!="):
                continue
            for word in [word for word in self.rules if _find(lead, word) is not None]:
                heapq.heappush(queue, (0, next(serial), matrices.of_word(word) - self.rules.pop(word)))
            rest = relation - matrices.Matrix(relation.shape, {lead: coefficient})
            self.rules[lead] = matrices.tidied(rest * -powers.reciprocal(coefficient, self.facts))
            self._reduced.clear()
            for length, overlap in self._overlaps(lead):
                heapq.heappush(queue, (length, next(serial), overlap))

    def _overlaps(self, lead: Word) -> Iterator[tuple[int, Matrix]]:
        """Where two rules overlap in a word, the difference of the two ways to rewrite it."""
        for left, right in dict.fromkeys(pair for other in self.rules for pair in ((lead, other), (other, lead))):
            for shared in range(1, min(len(left), len(right))):
                length = len(left) + len(right) - shared
                if left[-shared:] == right[:shared] and length <= _MAX_LENGTH:
                    before, after = matrices.of_word(left[:-shared]), matrices.of_word(right[shared:])
                    yield length, self.rules[left] @ after - before @ self.rules[right]

    def reduced(self, matrix: Matrix) -> Matrix:
        if not self.rules:
            return matrix
        parts = (
            self._word(word) * c if word else matrices.identity(matrix.shape[0]) * c for word, c in matrix.terms.items()
        )
        return matrices.tidied(matrices.added(matrix.shape, parts))

    def _word(self, word: Word) -> Matrix:
        if word not in self._reduced:
            self._reduced[word] = self._rewritten(word)
        return self._reduced[word]

    def _rewritten(self, word: Word) -> Matrix:
        for lead, replacement in self.rules.items():
            if (start := _find(lead, word)) is not None:
                before = matrices.of_word(word[:start], replacement.shape[0])
                return self.reduced(
                    before @ replacement @ matrices.of_word(word[start + len(lead) :], replacement.shape[1])
                )
        return matrices.of_word(word)

    def trace(self, word: Word) -> Scalar:
        """The trace of a word, with no rotation left that a rule would make smaller."""
        forms = matrices.variants(word)
        if word[0].shape[0] == 1:
            # u' W v and v' W' u reduce differently. The ends choose between them, unless they are alike.
            return total(map(self._form, forms)) / 2 if forms[0][0] == forms[1][0] else self._form(word)
        for form in forms:
            result = self.reduced(matrices.of_word(form))
            if all(_cyclic_order(part) < _cyclic_order(word) for part in result.terms):
                size = matrices.size_of(result.shape[0])
                return total((self.trace(part) if part else size) * c for part, c in result.terms.items())
        return matrices.of_word(word).trace()

    def _form(self, word: Word) -> Scalar:
        rows = self._word(word[:-1]).terms.items()
        return total((matrices.of_word(w[:1]) @ self._word(w[1:] + word[-1:])).trace() * c for w, c in rows)


def _cyclic_order(word: Word) -> matrices.Order:
    return min(map(matrices.word_order, matrices.variants(word) if word else [word]))


def _find(part: Word, word: Word) -> int | None:
    return next((k for k in range(len(word) - len(part) + 1) if word[k : k + len(part)] == part), None)
