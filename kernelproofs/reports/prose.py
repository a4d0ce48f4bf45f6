"""A line of a verdict, with its formulas typeset and its words left as they are.

A run of text counts as a formula only if it parses and prints back the same, brackets aside. So what is typeset is
the formula that the verdict printed, and whatever else a line holds stays text.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from markupsafe import Markup

from kernelproofs.errors import InputError
from kernelproofs.formula.functions import ARITIES
from kernelproofs.formula.parser import parse
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Apply, Node, is_statement
from kernelproofs.reports.mathml import LETTERS, Pieces, Typesetter, infix, row, tag

MAX_TEXT = 4_000  # characters of one line
MAX_TYPESET = 20_000  # characters of one item's lines; its later lines are plain text, cut to MAX_PLAIN
MAX_PLAIN = 300
_GAP = 40  # what the mention of a cut takes
_UNBROKEN = 24  # characters of a formula that is never split over lines

_RELATIONS = {"==": "=", "=": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">", "≈": "≈"}
_JOINTS = {"+", "-", *_RELATIONS}
# The verdicts' notation that is not in the formula language. It would read `pi` as π.
_NOTATION = {
    "Σ ci cj k(pi, pj)": "c[i]*c[j]*k(p[i], p[j])",
    "Σ ci cj g(pi, pj)": "c[i]*c[j]*g(p[i], p[j])",
    "Σ ci": "c[i]",
    "c1² k(p1, p1)": "c1^2*k(p1, p1)",
    "|k(x, z) - <phi(x), phi(z)>|": "abs(k(x, z) - dot(phi(x), phi(z)))",
    "<phi(x), phi(z)>": "dot(phi(x), phi(z))",
}
_NO_BRACKETS = str.maketrans("", "", "()")
_KNOWN = re.compile("|".join(map(re.escape, _NOTATION)))
_SPACE = re.compile(r"(?<= in )R\^(n|\d+)")
_ROUNDED = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
_ARTICLE = re.compile(
    r"[aA] (?!(real|in|integer|is|and|any|positive definite|symmetric \w+ by|invertible|commute)\b)\w"
)


def plain(text: str, most: int = MAX_TEXT) -> str:
    """Without its middle if it is long, and with controls, surrogates and marks that reorder text spelled out."""
    if len(text) > most + _GAP:
        text = f"{text[: most - most // 3]}… ({len(text) - most:,} characters left out) …{text[-(most // 3) :]}"
    return "".join(c if c.isprintable() or c in "\t\n\xa0" else ascii(c)[1:-1] for c in text)


class Prose:
    """Typesets the lines of one item, within that item's share of a page."""

    def __init__(self) -> None:
        self.left = MAX_TYPESET

    def __call__(self, line: str) -> Markup:
        if len(line) > min(self.left, MAX_TEXT):
            return tag("span", plain(line, MAX_PLAIN))
        self.left -= len(line)
        parts, done = list[str](), 0
        for start, words in _runs(line):
            text = " ".join(words)
            if pieces := _space(line, start) or (not _ARTICLE.match(line, start) and _statement(words)):
                parts += [plain(line[done:start]), _math(pieces if len(text) > _UNBROKEN else [row(pieces)])]
                done = start + len(text)
        return Markup().join([*parts, plain(line[done:])])


def _math(pieces: Pieces) -> Markup:
    return Markup("<wbr>").join(tag("math", piece, displaystyle="true") for piece in pieces)


def _words(line: str) -> Iterator[tuple[int, str]]:
    """Each with its position. A space inside brackets, or inside the verdicts' notation, ends no word."""
    masked = _KNOWN.sub(lambda found: "_" * len(found[0]), line)
    start = depth = 0
    for position, character in enumerate(masked):
        depth += (character in "([") - (character in ")]")
        if character == " " and depth <= 0:
            yield start, line[start:position]
            start, depth = position + 1, 0
    yield start, line[start:]


def _runs(line: str) -> Iterator[tuple[int, list[str]]]:
    """Words that operators join, without the punctuation after the last."""
    runs: list[tuple[int, list[str]]] = []
    for start, word in _words(line):
        if runs and (word in _JOINTS or runs[-1][1][-1] in _JOINTS):
            runs[-1][1].append(word)
        else:
            runs.append((start, [word]))
    for start, (*words, last) in runs:
        yield start, [*words, last[:-1] if last.endswith((".", ",", ";", ":")) else last]


def _space(line: str, start: int) -> Pieces | None:
    found = _SPACE.match(line, start)
    return [tag("msup", tag("mi", "ℝ"), tag("mi", found[1]))] if found else None


def _statement(words: list[str]) -> Pieces | None:
    """A formula, or a chain of comparisons."""
    if len(words) == 1 and not _is_symbolic(words[0]):
        return None
    cuts = [-1, *(place for place, word in enumerate(words) if word in _RELATIONS), len(words)]
    sides = [" ".join(words[cuts[k] + 1 : cuts[k + 1]]) for k in range(len(cuts) - 1)]
    trees = [_tree(_NOTATION.get(side, side)) for side in sides]
    typesetter, pieces = Typesetter(tree for tree in trees if tree), Pieces()
    for cut, side, tree in zip(cuts, sides, trees, strict=False):
        if not (own := _side(side, tree, typesetter)):
            return None
        pieces += [infix(_RELATIONS[words[cut]]) + own[0], *own[1:]] if pieces else own
    return pieces


def _side(text: str, tree: Node | None, typesetter: Typesetter) -> Pieces | None:
    if _ROUNDED.fullmatch(text):
        return [tag("mn", text.replace("-", "−"))]
    if text.startswith("(") and text.endswith(")") and (point := _tree(f"[{text[1:-1]}]")) and point.children[1:]:
        return typesetter.listed(point.children)
    match tree:
        case None:
            return None
        case Apply("proportional", (left, right, *variables)):
            first, *others = typesetter.at(right)
            named = [tag("mtext", "\xa0as functions of\xa0") + row(typesetter.listed(variables))]
            return [*typesetter.at(left), infix("∝") + first, *others, *named]
    return [row([tag("mo", "∑"), *typesetter.at(tree)])] if text.startswith("Σ") else typesetter.at(tree)


def _is_symbolic(word: str) -> bool:
    """Whether a word that stands alone is mathematics: not English, and not a number that reads well as it is."""
    stem = word.rstrip("0123456789'")
    is_name = stem in LETTERS or (len(stem) == 1 and stem.isalpha())
    return is_name or any(mark in word for mark in "([*/^Σ")


def _tree(text: str) -> Node | None:
    try:
        tree = parse(text)
    except (InputError, RecursionError):
        return None
    applied = [node for node in tree.walk() if isinstance(node, Apply)]
    is_formula = not any((is_statement(node) and node.op != "proportional") or node.op == "·" for node in applied)
    is_complete = all(len(node.args) in ARITIES[node.op] for node in applied if node.op in ARITIES)
    return (
        tree
        if is_formula and is_complete and show(tree).translate(_NO_BRACKETS) == text.translate(_NO_BRACKETS)
        else None
    )
