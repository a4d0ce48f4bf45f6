"""A sentence as runs of words and of laid-out formulas, ready for HTML or LaTeX."""

from __future__ import annotations

from collections.abc import Iterator

from kernelproofs.explanation.blocks import MAX_TEXT, plain
from kernelproofs.explanation.layout import Pieces, Typesetter, row
from kernelproofs.explanation.sentences import Chain, Part, Sentence, Written, as_text, joined, say
from kernelproofs.formula.parser import parse
from kernelproofs.formula.tree import Apply, Node, apply

MAX_TYPESET = 20_000  # characters of one item's sentences; its later ones are plain text, cut to MAX_PLAIN
MAX_PLAIN = 300
_UNBROKEN = 24  # characters of a formula that is never split over lines


class Prose:
    """Lays out the sentences of one item, within that item's share of a page."""

    def __init__(self) -> None:
        self.left = MAX_TYPESET

    def runs(self, line: str) -> list[str | Pieces]:
        if not isinstance(line, Sentence):
            return [plain(line)]
        if len(line) > min(self.left, MAX_TEXT):
            return [plain(line, MAX_PLAIN)]
        self.left -= len(line)
        return list(_runs(line))


def _runs(sentence: Sentence) -> Iterator[str | Pieces]:
    for part in sentence.parts:
        try:
            runs = [plain(part)] if isinstance(part, str) else list(_formula(part))
        except (ValueError, RecursionError):  # text that is no formula, or one with no typeset form
            runs = [plain(as_text(part))]
        yield from runs


def _formula(part: Part) -> Iterator[str | Pieces]:
    """The words within a statement stay words, so that a line can break there."""
    match tree := _tree(part):
        case Apply("and", parts):
            yield from _runs(joined("; " if tree.uses("if") else " and ", parts))
        case Apply("if", parts):
            yield from _runs(say("{} if {}", *parts))
        case Apply("forall", (condition, index, *_)):
            yield from _runs(say("{} for every {}", condition, index))
        case Apply("integer", parts):
            yield from _runs(say("{} integer", *parts))
        case _:
            pieces = Typesetter(tree).at(tree)
            yield pieces if len(as_text(part)) > _UNBROKEN else [row(pieces)]


def _tree(part: Part) -> Node:
    match part:
        case Written(text, meaning):
            return _tree(meaning or text)
        case Chain(sides, relations):
            tree = _tree(sides[0])
            for relation, side in zip(relations, sides[1:], strict=True):
                tree = apply(relation, tree, _tree(side))
            return tree
    return parse(part) if isinstance(part, str) else part
