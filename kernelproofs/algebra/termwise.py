"""Reasons about a combination of finite sums through a single term of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kernelproofs.algebra import matrices, rebuild
from kernelproofs.algebra.terms import ONE, Atom, Scalar, fresh, monomial, symbol, total

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts


@dataclass(frozen=True)
class Merged:
    """A value as `rest` plus the sum of `term` over one range, in the scope `inner`."""

    term: Scalar
    inner: Facts
    rest: Scalar


def mergings(value: Scalar, facts: Facts) -> Iterator[Merged]:
    """For each range that occurs. Over the coordinates, also with inner products and n read as sums."""
    ranges = dict.fromkeys(base.args[1:3] for base, _ in value.factors() if base.kind == "sum")
    index = fresh("k", value.free)
    for first, last in ranges:
        inner = facts.ranging(index, first, last)
        for widely in (False, True) if first == ONE and facts.shows(last, ">") else (False,):
            terms, rest = [], []
            for part in value.split():
                options = (
                    (base, _summand(base, index, first, last, inner, widely)) for base, e in part.factors() if e == ONE
                )
                base, summand = max(options, key=lambda o: (o[1] is not None, o[0].kind == "sum"), default=(None, None))
                if base is None or summand is None:
                    rest.append(part)
                else:
                    terms.append(part * monomial([(base, -ONE)]) * summand)
            yield Merged(total(terms), inner, total(rest))


def _summand(atom: Atom, index: str, first: Scalar, last: Scalar, inner: Facts, widely: bool) -> Scalar | None:
    if atom.kind == "sum" and atom.args[1:3] == (first, last):
        return rebuild.renamed(atom.args[0], atom.args[3], index, inner)
    if widely and atom == last.atom:
        return ONE
    if widely and atom.kind == "trace" and len(atom.args) == 2 and atom.args[0].shape[0] == 1:
        row, column = (matrices.of_word((letter,)) for letter in atom.args)
        if matrices.size_of(column.shape[0]) == last and all(letter.kind != "unit" for letter in atom.args):
            unit = matrices.unit(symbol(index), column.shape[0])
            return unit.dot(row.T) * unit.dot(column)
    return None
