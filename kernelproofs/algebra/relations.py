"""Rewrites matrix words by the relations P P^-1 = I and by assumed equations.

The rules are part of a noncommutative Gröbner basis. Hints say which equations to make into rules. Each is a true
equation, so missing hints lose only completeness.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from kernelproofs.algebra import equations, hints, matrices, powers
from kernelproofs.algebra.terms import Atom, Scalar, total

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts
    from kernelproofs.algebra.matrices import Matrix, Word

MAX_LENGTH = 7  # of the word that a rule rewrites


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
    """A hint names one of the `equations`, or two rules and the number of letters in which their words overlap."""

    def __init__(self, inverses: tuple[Atom, ...], assumed: list[Matrix], facts: Facts) -> None:
        self.facts, self.subject = facts, f"relations {inverses} {assumed}"
        self.rules: dict[Word, Matrix] = {}
        self.every_rule: dict[str, tuple[Word, Matrix]] = {}  # by name, with those that later ones replaced
        self._reduced: dict[Word, Matrix] = {}
        pending = [*assumed, *(relation.T for relation in assumed)]
        for letter in inverses:
            inner, outer, one = letter.args[0], matrices.of_word((letter,)), matrices.identity(letter.shape[0])
            if inner.letter:
                self._add_rule((letter, inner.letter), one)
                self._add_rule((inner.letter, letter), one)
            else:
                pending += [inner @ outer - one, outer @ inner - one]
        self.equations = {hints.digest(relation.key): relation for relation in pending}
        if pending:
            hints.adviser().advise(self)

    def equation(self, hint: hints.Hint) -> Matrix | None:
        """The matrix that the hint shows to be 0. For an overlap, the difference of two ways to rewrite one word."""
        match hint:
            case [first, second, shared] if first in self.every_rule and second in self.every_rule:
                (left, on_left), (right, on_right) = self.every_rule[first], self.every_rule[second]
                if 0 < shared < min(len(left), len(right)) and left[-shared:] == right[:shared]:
                    return on_left @ matrices.of_word(right[shared:]) - matrices.of_word(left[:-shared]) @ on_right
        return self.equations.get(hint[0])

    def follow(self, hint: hints.Hint) -> bool:
        """Solves the equation for its greatest word."""
        if not (relation := self.equation(hint)) or not (relation := self.reduced(relation)):
            return False
        lead, coefficient = list(relation.terms.items())[-1]
        if not 0 < len(lead) <= MAX_LENGTH or not self.facts.shows(coefficient, "!="):
            return False
        for word in [word for word in self.rules if _find(lead, word) is not None]:
            replaced = matrices.of_word(word) - self.rules.pop(word)
            self.equations[hints.digest(f"again {replaced.key}")] = replaced
        rest = relation - matrices.Matrix(relation.shape, {lead: coefficient})
        self._add_rule(lead, matrices.tidied(rest * -powers.reciprocal(coefficient, self.facts)))
        return True

    def _add_rule(self, lead: Word, value: Matrix) -> None:
        self.rules[lead], self.every_rule[hints.digest(repr(lead))] = value, (lead, value)
        self._reduced.clear()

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
