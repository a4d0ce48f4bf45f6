"""Differentiation of normal forms, in a scalar, a vector or a matrix.

The facts passed in must hold on a neighbourhood (`Facts.near`). Each rule checks that it is away
from the points where it would fail.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from kernelproofs.algebra import elementary, factoring, inverses, matrices, powers, sums
from kernelproofs.algebra.terms import (
    HALF,
    ONE,
    ZERO,
    Atom,
    E,
    Scalar,
    Stuck,
    collect,
    fresh,
    monomial,
    of,
    separate,
    total,
)
from kernelproofs.formula.functions import row
from kernelproofs.formula.tree import Shape

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts
    from kernelproofs.algebra.matrices import Matrix, Word


def derivative(value: Scalar, name: str, facts: Facts) -> Scalar:
    return Derivative(name, None, facts).scalar(value)


def gradient(value: Scalar, variable: Matrix, facts: Facts) -> Matrix:
    """The G with d value = <G, d variable>. For a symmetric variable, the symmetric such G."""
    assert variable.letter
    probe = matrices.named(fresh("h", value.free), variable.shape)
    change = Derivative(variable.letter.args[0], probe, facts).scalar(value)
    result = represented(change, probe, facts)
    return (result + result.T) * HALF if variable == variable.T else result


def represented(value: Scalar, probe: Matrix, facts: Facts) -> Matrix:
    """The M with <M, probe> = value, for a value that is linear in the probe."""
    assert probe.letter
    name, parts = probe.letter.args[0], []
    for fixed, varying in (separate(term, name) for term in value.split()):
        parts.append(_represented_atom(varying.atom, probe.letter, probe.shape, facts) * fixed)
    return matrices.added(probe.shape, parts)


def _represented_atom(atom: Atom | None, probe: Atom, shape: Shape, facts: Facts) -> Matrix:
    if atom is not None and atom.kind == "sum":
        body, index, inner = sums.opened(atom, facts)
        return sums.summed_matrix(
            represented(body, matrices.of_word((probe,)), inner), index, atom.args[1], atom.args[2], facts
        )
    for word in (atom.args, matrices.transposed(atom.args)) if atom is not None and atom.kind == "trace" else ():
        if probe in word:
            k = word.index(probe)
            rest = matrices.of_word(word[k + 1 :] + word[:k], shape[0])
            if probe.args[0] not in rest.free:
                return rest.T
    raise Stuck("a value is not linear in a vector or matrix")


class Derivative:
    """The rate of change as the variable moves along `direction`, or for a scalar, as it grows."""

    def __init__(self, name: str, direction: Matrix | None, facts: Facts) -> None:
        self.name, self.direction, self.facts = name, direction, facts

    def scalar(self, value: Scalar) -> Scalar:
        terms = []
        for factors, coefficient in value.ordered:
            for k, (base, exponent) in enumerate(factors):
                if self.name in base.free | exponent.free:
                    change = self.power(base, exponent, value)
                    terms.append(change * monomial(factors[:k] + factors[k + 1 :], coefficient))
        return total(terms)

    def power(self, base: Atom, exponent: Scalar, whole: Scalar) -> Scalar:
        facts, result = self.facts, ZERO
        if self.name in exponent.free:
            inner = powers.base_value(base)
            rate = ONE if base == E else elementary.apply("log", [inner], facts)
            result = monomial([(base, exponent)]) * rate * self.scalar(exponent)
        if self.name in base.free:
            if not facts.shows(exponent - 1, ">="):
                facts.require(of(base), "!=", "a derivative")
            change = self.kink(base, exponent, whole) if base.kind == "abs" else self.atom(base)
            result += exponent * monomial([(base, exponent - 1)]) * change
        return result

    def kink(self, base: Atom, exponent: Scalar, whole: Scalar) -> Scalar:
        """|u| has the derivative u' sign u, except at 0; there |u|^p with p > 1, and u |u|, are still smooth."""
        (inner,) = base.args
        if not self.facts.shows(exponent - 1, ">") and not _divides(inner, collect(whole, base)[exponent]):
            self.facts.require(inner, "!=", "a derivative")
        return elementary.sign(inner, self.facts) * self.scalar(inner)

    def atom(self, atom: Atom) -> Scalar:
        match atom.kind, atom.args:
            case "name", _:
                return ONE
            case "trace", word:
                return self.word(word).trace()
            case "det", (matrix,):
                return of(atom) * (inverses.checked_inverse(matrix, self.facts) @ self.matrix(matrix)).trace()
            case "sum" | "prod", (_, first, last, _) if self.name not in first.free | last.free:
                body, index, inner = sums.opened(atom, self.facts)
                change = Derivative(self.name, self.direction, inner).scalar(body)
                if atom.kind == "sum":
                    return sums.summed(change, index, first, last, self.facts)
                return of(atom) * sums.summed(powers.divide(change, body, inner), index, first, last, self.facts)
            case "group", (inner,):
                return self.scalar(inner)
        function = row(atom.kind)
        if function.derivative is None or any(self.name in arg.free for arg in atom.args[:-1]):
            raise Stuck(f"the derivative of {atom.kind}", atom.args[0] if atom.kind in ("sign", "sinc") else None, "!=")
        # Where the function is analytic on all its domain, the derivative has a value because the function has.
        arithmetic = elementary.arithmetic(self.facts, checked=function.domain != (function.analytic,))
        return arithmetic.value(function.derivative, function, atom.args) * self.scalar(atom.args[-1])

    def matrix(self, matrix: Matrix) -> Matrix:
        parts = [matrices.Matrix(matrix.shape, {word: self.scalar(c)}) for word, c in matrix.terms.items()]
        return matrices.added(matrix.shape, parts + [self.word(word) * c for word, c in matrix.terms.items() if word])

    def word(self, word: Word) -> Matrix:
        parts = (
            matrices.of_word(word[:k], letter.shape[0])
            @ self.letter(letter)
            @ matrices.of_word(word[k + 1 :], letter.shape[1])
            for k, letter in enumerate(word)
            if self.name in letter.free
        )
        return matrices.added((word[0].shape[0], word[-1].shape[1]), parts)

    def letter(self, letter: Atom) -> Matrix:
        match letter.kind, letter.args:
            case "name", _ if self.direction is not None:
                return self.direction.T if letter.transposed else self.direction
            case "inverse", (inner,):
                return -(matrices.of_word((letter,)) @ self.matrix(inner) @ matrices.of_word((letter,)))
            case "sum", (_, first, last, _) if self.name not in first.free | last.free:
                body, index, inner = sums.opened_letter(letter, self.facts)
                change = Derivative(self.name, self.direction, inner).matrix(body)
                return sums.summed_matrix(change, index, first, last, self.facts)
        raise Stuck("a declared function cannot be differentiated")


def _divides(part: Scalar, value: Scalar) -> bool:
    """Whether `value` is `part` times a polynomial."""
    content, factors = factoring.factor(value)
    is_polynomial = all(b.kind not in ("abs", "group") and (b == E or (e.whole or 0) > 0) for b, e in value.factors())
    return is_polynomial and any(
        found in (part, -part) for found in [*dict(factors), *(of(b) for b, _ in content.factors())]
    )
