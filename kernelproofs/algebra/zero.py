"""The zero test. It answers True only for zero; False means that it could not tell."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kernelproofs.algebra import (
    coordinates,
    determinants,
    equations,
    factoring,
    matrices,
    rebuild,
    relations,
    special,
    termwise,
    trigonometry,
)
from kernelproofs.algebra.terms import Atom, Scalar, constant, fresh, monomial, product, total

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts
    from kernelproofs.algebra.matrices import Matrix, Word

_MAX_PASSES = 3
_MAX_SPLITS = 4
_MAX_SHIFT = 12


def is_zero(value: Scalar, facts: Facts) -> bool:
    for form, scope in forms(value, facts):
        if not (numerator := _numerator(form, scope)):
            return True
    merged = termwise.mergings(numerator, scope)
    return any(
        is_zero(m.rest, scope) and _is_zero_in_each_case(m.term, m.inner)
        for m in merged
        if m.term or m.rest != numerator
    )


def _is_zero_in_each_case(value: Scalar, facts: Facts, splits: int = _MAX_SPLITS) -> bool:
    """A proof cannot take cases on the index of a sum, so that is done here."""
    if is_zero(value, facts):
        return True
    kinks = [atom.args[0] for atom in value.atoms() if atom.kind == "abs"]
    kinks = [kink for kink in kinks if not any(map(relations.is_bound, kink.free))]
    if not splits or not kinks:
        return False
    for relation in (">=", "<"):
        case = facts.copy()
        case.assume(min(kinks, key=lambda kink: len(kink.key)), relation)
        if not _is_zero_in_each_case(standard(value, case), case, splits - 1):
            return False
    return True


def is_zero_matrix(matrix: Matrix, facts: Facts) -> bool:
    return is_zero(probed(matrix), facts)


def probed(matrix: Matrix) -> Scalar:
    """u' M v for new variables u and v, which is always zero exactly when M is."""
    u, v = (
        matrices.identity(1) if size == 1 else matrices.named(fresh(prefix, matrix.free), (size, 1))
        for prefix, size in zip("uv", matrix.shape, strict=True)
    )
    return u.dot(matrix @ v)


def forms(value: Scalar, facts: Facts) -> Iterator[tuple[Scalar, Facts]]:
    """Equal forms of the value, each more standard and more costly than the one before, with their facts."""
    yield value, facts
    yield from ((form, facts) for form in _standard_forms(value, facts))
    if coordinates.applies(value):
        value, facts = coordinates.written_out(value, facts)
        yield value, facts
        yield from ((form, facts) for form in _standard_forms(value, facts))


def standard(value: Scalar, facts: Facts) -> Scalar:
    """The most standard form that does not spell out coordinates."""
    return [value, *_standard_forms(value, facts)][-1]


def _standard_forms(value: Scalar, facts: Facts) -> Iterator[Scalar]:
    for _ in range(_MAX_PASSES):
        value, before = _Standardiser(facts, value).scalar(value), value
        yield value
        if value == before:
            return


def _numerator(value: Scalar, facts: Facts) -> Scalar:
    """The value times something nonzero."""
    value = factoring.cleared(value)[0]
    lowest: dict[Atom, int] = {}
    for base, exponent in value.factors():
        if exponent.value is not None and exponent.value < 0:
            lowest[base] = min(lowest.get(base, 0), math.floor(exponent.value))
    value *= monomial((base, constant(-count)) for base, count in lowest.items())
    value = equations.rewritten(value, equations.solved(facts), facts) if facts.zeros else value
    return factoring.cleared(trigonometry.linearised(value, facts))[0]


class _Standardiser(rebuild.Rebuilder):
    """Rebuilds everything, using the equations at hand and what the atoms present say of one another."""

    def __init__(self, facts: Facts, whole: Scalar) -> None:
        super().__init__(facts, equations.solved(facts).values if facts.zeros else {})
        self.present = list(dict.fromkeys(atom for part in [whole, *facts.zeros] for atom in part.atoms()))

    def touches(self, part: Atom | Scalar | Matrix) -> bool:
        return not isinstance(part, Scalar) or part.value is None

    def scalar(self, value: Scalar) -> Scalar:
        if value.value is not None:
            return value
        value = super().scalar(value)
        if self.facts.zeros:
            value = equations.rewritten(value, equations.solved(self.facts), self.facts)
        return factoring.simplified(trigonometry.linearised(factoring.simplified(value), self.facts))

    def atom(self, atom: Atom) -> Scalar:
        if atom.kind == "gamma":
            shift = max(gap for gap in self.gaps(atom, 0) if not gap or self.facts.shows(atom.args[0] - gap, ">"))
            start = self.scalar(atom.args[0] - shift)
            return special.gamma(start, self.facts) * special.rising(start, shift)
        if atom.kind in ("sum", "prod") and (peeled := self.peeled(atom)) is not None:
            return peeled
        return super().atom(atom)

    def gaps(self, atom: Atom, position: int, side: int = 1) -> list[int]:
        """The whole amounts by which one argument exceeds that of a like atom."""
        alike = [other for other in self.present if other.kind == atom.kind and other.shape == atom.shape]
        alike = [other for other in alike if position == 0 or other.args[0] == atom.args[0]]
        gaps = [((atom.args[position] - other.args[position]) * side).whole for other in alike]
        return [0, *(gap for gap in gaps if gap and gap <= _MAX_SHIFT)]

    def peeled(self, atom: Atom) -> Scalar | None:
        """A sum or product with the terms at its ends that a like one lacks written apart."""
        body, first, last, bound = atom.args
        low, high = max(self.gaps(atom, 1, -1)), max(self.gaps(atom, 2))
        if not (low or high) or not self.facts.shows(last - first + 1 - low - high, ">="):
            return None
        ends = [first + k for k in range(low)] + [last - k for k in range(high)]
        terms = [self.scalar(rebuild.substitute(body, {bound: index}, self.facts)) for index in ends]
        terms.append(super().atom(Atom(atom.kind, body, first + low, last - high, bound)))
        return total(terms) if atom.kind == "sum" else product(terms)

    def function(self, kind: str, args: list[Scalar]) -> Scalar:
        if kind in ("asin", "atan"):
            return trigonometry.standard_arc(kind, args[0], self.facts)
        return super().function(kind, args)

    def trace(self, word: Word) -> Scalar:
        traces = super().trace(word)
        rules = relations.relations_for([*self.present, *traces.atoms()], self.facts)
        return _EachTrace(self.facts, rules).scalar(traces) if rules.rules else traces

    def determinant(self, matrix: Matrix) -> Scalar:
        return determinants.standard(matrix, self.facts)


class _EachTrace(rebuild.Rebuilder):
    def __init__(self, facts: Facts, rules: relations.Relations) -> None:
        super().__init__(facts, {})
        self.rules = rules

    def touches(self, part: Atom | Scalar | Matrix) -> bool:
        return not isinstance(part, Atom) or part.kind == "trace"

    def trace(self, word: Word) -> Scalar:
        return self.rules.trace(word)
