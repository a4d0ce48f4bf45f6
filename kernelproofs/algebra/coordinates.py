"""Writes vectors and matrices of a small fixed size in their entries."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kernelproofs.algebra import explicit, rebuild
from kernelproofs.algebra.terms import Atom, Scalar, product, total

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts
    from kernelproofs.algebra.matrices import Matrix

_MAX_VECTOR, _MAX_MATRIX = 64, 4


def applies(value: Scalar | Matrix) -> bool:
    return any(atom.shape != (1, 1) and _fits(atom) for atom in value.atoms())


def written_out(value: Scalar, facts: Facts) -> tuple[Scalar, Facts]:
    """The value in coordinates, and the facts with what they say of the coordinates."""
    writer, inner = _Coordinates(facts, {}), facts.copy()
    inner.zeros = {}
    for core, interval in list(facts.ranges.items()):
        if applies(core):
            inner.given.setdefault(written := writer.scalar(core), ())
            inner.note(written, interval)
    for equation in list(facts.zeros):
        if isinstance(equation, Scalar) or not applies(equation) or not explicit.is_fixed(equation.shape):
            inner.assume_zero(writer.argument(equation))
        else:
            for entry in (entry for row in explicit.entries(writer.matrix(equation)) for entry in row):
                inner.assume(entry, "==")
    return writer.scalar(value), inner


def _fits(letter: Atom) -> bool:
    sizes = [size for size in letter.shape if isinstance(size, int)]
    return len(sizes) == 2 and max(sizes) <= (_MAX_VECTOR if 1 in sizes else _MAX_MATRIX)


class _Coordinates(rebuild.Rebuilder):
    def touches(self, part: Atom | Scalar | Matrix) -> bool:
        return not isinstance(part, Scalar) or part.value is None

    def atom(self, atom: Atom) -> Scalar:
        count = (atom.args[2] - atom.args[1]).whole if atom.kind in ("sum", "prod") else None
        if count is None or count >= _MAX_VECTOR:
            return super().atom(atom)
        body, first, _, bound = atom.args
        terms = [rebuild.substitute(body, {bound: first + k}, self.facts) for k in range(count + 1)]
        return self.scalar(total(terms) if atom.kind == "sum" else product(terms))

    def letter(self, letter: Atom) -> Matrix:
        result = super().letter(letter)
        return result if letter.kind == "unit" or not _fits(letter) else explicit.from_entries(explicit.entries(result))
