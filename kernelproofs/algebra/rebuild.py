"""Builds a normal form again from the inside out, with values in place of variables."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from kernelproofs.algebra import elementary, inverses, matrices, powers, sums
from kernelproofs.algebra.terms import (
    Atom,
    E,
    Monomial,
    Scalar,
    constant,
    fresh,
    monomial,
    of,
    product,
    symbol,
    total,
)

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts
    from kernelproofs.algebra.matrices import Matrix, Word


def substitute(value: Scalar, values: Mapping[str, Any], facts: Facts, *, checked: bool = False) -> Scalar:
    """Replace variables at once. Unless `checked`, the caller knows that the result is defined."""
    return Rebuilder(facts, values, checked=checked).scalar(value)


def renamed(value: Scalar, old: str, new: str, facts: Facts) -> Scalar:
    return value if old == new else Rebuilder(facts, {old: symbol(new)}, renaming=True).scalar(value)


class Rebuilder:
    """`facts` describe the result's variables. When only `renaming`, powers keep their bases."""

    def __init__(self, facts: Facts, values: Mapping[str, Any], *, checked: bool = False, renaming: bool = False):
        self.facts, self.values, self.checked, self.renaming = facts, values, checked, renaming
        self.done: dict[Atom, Scalar] = {}

    def touches(self, part: Atom | Scalar | Matrix) -> bool:
        return not part.free.isdisjoint(self.values)

    def scalar(self, value: Scalar) -> Scalar:
        if not self.touches(value):
            return value
        return total(self.monomial(factors) * coefficient for factors, coefficient in value.ordered)

    def monomial(self, factors: Monomial) -> Scalar:
        same = [factor for factor in factors if not (self.touches(factor[0]) or self.touches(factor[1]))]
        return monomial(same) * product(self.power(*factor) for factor in factors if factor not in same)

    def power(self, base: Atom, exponent: Scalar) -> Scalar:
        exponent = self.scalar(exponent)
        if base == E:
            return elementary.exp(exponent, self.facts)
        if base not in self.done:
            self.done[base] = self.atom(base)
        value = self.done[base]
        if self.renaming and value.atom and exponent.whole is None:
            return monomial([(value.atom, exponent)])
        return (powers.checked_power if self.checked else powers.power)(value, exponent, self.facts)

    def atom(self, atom: Atom) -> Scalar:
        match atom.kind, atom.args:
            case "prime", (value,):
                return constant(value)
            case _ if not self.touches(atom) or not atom.args:
                return of(atom)
            case "name", (name,):
                result: Scalar = self.values.get(name, of(atom))
                return result
            case "group", (inner,):
                return self.scalar(inner)
            case "call", (name, *args):
                return of(Atom("call", name, *map(self.argument, args)))
            case "trace", word:
                return self.trace(word)
            case "det", (matrix,):
                return self.determinant(self.matrix(matrix))
            case "sum" | "prod", (body, *_):
                inner, limits = self.inside(atom)
                return (sums.summed if atom.kind == "sum" else sums.multiplied)(inner.scalar(body), *limits, self.facts)
        return self.function(atom.kind, [self.scalar(arg) for arg in atom.args])

    def function(self, kind: str, args: list[Scalar]) -> Scalar:
        return elementary.apply(kind, args, self.facts, checked=self.checked)

    def trace(self, word: Word) -> Scalar:
        return self.word(word).trace()

    def determinant(self, matrix: Matrix) -> Scalar:
        return inverses.determinant(matrix, self.facts)

    def argument(self, value: Scalar | Matrix) -> Scalar | Matrix:
        return self.scalar(value) if isinstance(value, Scalar) else self.matrix(value)

    def inside(self, atom: Atom) -> tuple[Self, tuple[str, Scalar, Scalar]]:
        """The rebuilder for the body of a sum or product, and its new index and limits."""
        first, last = self.scalar(atom.args[1]), self.scalar(atom.args[2])
        index = fresh("k", atom.free, frozenset(self.values), *(value.free for value in self.values.values()))
        inner = copy.copy(self)
        inner.facts, inner.done = self.facts.ranging(index, first, last), {}
        inner.values = {**self.values, atom.args[3]: symbol(index)}
        return inner, (index, first, last)

    def matrix(self, matrix: Matrix) -> Matrix:
        if not self.touches(matrix):
            return matrix
        one = matrices.identity(matrix.shape[0])
        return matrices.added(
            matrix.shape, ((self.word(w) if w else one) * self.scalar(c) for w, c in matrix.terms.items())
        )

    def word(self, word: Word) -> Matrix:
        result = self.letter(word[0])
        for letter in word[1:]:
            result @= self.letter(letter)
        return result

    def letter(self, letter: Atom) -> Matrix:
        match letter.kind, letter.args:
            case "name", (name, _) if name in self.values:
                value: Matrix = self.values[name]
                return value.T if letter.transposed else value
            case kind, _ if kind == "name" or not self.touches(letter):
                return matrices.of_word((letter,))
            case "inverse", (inner,):
                return (inverses.checked_inverse if self.checked else inverses.inverse)(self.matrix(inner), self.facts)
            case "sum", (body, *_):
                inner, limits = self.inside(letter)
                return sums.summed_matrix(inner.matrix(body), *limits, self.facts)
        args = [arg if isinstance(arg, str) else self.argument(arg) for arg in letter.args]
        return matrices.of_word((Atom(letter.kind, *args, shape=letter.shape, transposed=letter.transposed),))
