"""Sentences made of words and formulas."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import LiteralString, Self

from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Name, Node, apply

_MARKS = re.compile(r"(\{\}|\$[^$]+\$)")


@dataclass(frozen=True)
class Written:
    """A formula that is held as text, as in a record. It is parsed only when it is typeset.

    If the text is not in the formula language, `meaning` is typeset in its place.
    """

    text: str
    meaning: Node | str | None = None


@dataclass(frozen=True)
class Numeral(Name):
    """A number that is typeset with the digits that it has, such as -1.5e-7."""


@dataclass(frozen=True)
class Chain:
    """Formulas with a relation between each and the next, such as a = b < 0."""

    sides: tuple[Node | Written, ...]
    relations: tuple[str, ...]


Part = str | Node | Written | Chain  # a `str` is words, and is never taken for a formula


class Sentence(str):
    """A line of text that keeps its parts, so that its formulas can be typeset. An f-string keeps only the text."""

    parts: tuple[Part, ...]

    def __new__(cls, *parts: Part) -> Self:
        sentence = super().__new__(cls, "".join(map(as_text, parts)))
        sentence.parts = tuple(own for part in parts for own in (part.parts if isinstance(part, Sentence) else [part]))
        return sentence

    def __getstate__(self) -> tuple[list[Node], tuple[Part, ...]]:
        """Every node comes before its parent, so that pickling or copying a deep tree needs no deep recursion."""
        sides = (side for part in self.parts for side in (part.sides if isinstance(part, Chain) else [part]))
        return [node for side in sides if isinstance(side, Node) for node in side.walk()][::-1], self.parts

    def __setstate__(self, state: tuple[list[Node], tuple[Part, ...]]) -> None:
        self.parts = state[1]


def as_text(part: Part) -> str:
    match part:
        case Node():
            return show(part)
        case Written(text):
            return text
        case Chain((first, *others), relations):
            return as_text(first) + "".join(f" {r} {as_text(side)}" for r, side in zip(relations, others, strict=True))
    return str(part)


def say(template: LiteralString, *values: Part) -> Sentence:
    """Each {} takes the next value. What stands between dollar signs in the template itself is a formula."""
    pieces, given = _MARKS.split(template), iter(values)
    marked = [next(given) if mark == "{}" else Written(mark.strip("$")) for mark in pieces[1::2]]
    return Sentence(pieces[0], *(part for pair in zip(marked, pieces[2::2], strict=True) for part in pair))


def joined(joint: str, parts: Iterable[Part]) -> Sentence:
    return Sentence(*[own for part in parts for own in (joint, part)][1:])


def compared(*items: Node | Written | str) -> Chain:
    """Sides and relations in turn. A side that is a `str` is the text of a formula."""
    sides = (Written(side) if isinstance(side, str) else side for side in items[::2])
    return Chain(tuple(sides), tuple(map(str, items[1::2])))


def any_zero(formulas: Iterable[str]) -> Sentence:
    return joined(" or ", (compared(text, "=", "0") for text in formulas))


def bracketed(numbers: Sequence[str], most: int = 12) -> Written:
    """The first numbers of a list, as in (1, 2, ...)."""
    shown = [*numbers[:most], "..."] if len(numbers) > most else numbers
    return Written(f"({', '.join(shown)})", apply("tuple", *map(Numeral, shown)))
