"""Groups the lines of a derivation file into statements, each of which starts with a keyword."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass

from kernelproofs.errors import InputError

ENTRIES = ("claim", "kernel", "shatters")
OPTIONS = ("expect", "repair", "note", "points", "definiteness")
_KEYWORDS = (*ENTRIES, *OPTIONS, "dim", "domain", "vectors", "matrices", "functions", "assume", "let", "section")
_SINGULARS = {"vector": "vectors", "matrix": "matrices", "function": "functions"}
_KEYWORD = re.compile(r"([A-Za-z]+)(?:\s++|$)")
_RELATIONS = (*"=<>≤≥≠", "!=")
_OPERATORS = (*_RELATIONS, *"+*/^")
_ANY_OPERATOR = (*_OPERATORS, *"-−–·×")
_WANTS_OPERAND = (*_ANY_OPERATOR, *"([⟨,:;", " and", " if")
_PROSE = re.compile(r"\b(?!and\b|if\b)[A-Za-z]{2,}+\.?\s++(?!and\b|if\b|integer\b)\w")  # a word, and then no operator


@dataclass
class Statement:
    keyword: str
    rows: list[str]  # one for each line of the file from `line` on
    line: int
    indent: int

    @property
    def text(self) -> str:
        return "\n".join(self.rows)


def statements(text: str, file: str) -> list[Statement]:
    found: list[Statement] = []
    rows = text.removeprefix("\ufeff").splitlines()
    lines = [(number, line.partition("#")[0].rstrip()) for number, line in enumerate(rows, 1)]
    lines = [(number, line) for number, line in lines if line]
    margin = min((len(line) - len(line.lstrip()) for _, line in lines), default=0)
    last = entry = None  # the statement of the line before, and the claim that it is or stands under
    for number, line in lines:
        content, indent = line.lstrip(), len(line) - len(line.lstrip()) - margin
        word = _KEYWORD.match(content)
        keyword = _SINGULARS.get(word[1].lower(), word[1].lower()) if word else ""
        rest = content[word.end() :] if word else ""
        place = f"{file}:{number}"
        if keyword in _KEYWORDS and not (rest.startswith(_OPERATORS) and indent and _is_name(keyword, last)):
            if rest.startswith(_OPERATORS) and keyword not in ("note", "section"):
                raise InputError(f"{place}: '{rest[0]}' cannot follow the keyword '{keyword}'")
            found.append(last := Statement(keyword, [rest], number, indent))
            is_under = keyword in OPTIONS or (indent and keyword != "section")
            entry = last if keyword in ENTRIES else entry if is_under else None
        elif last and (indent or content.startswith(_ANY_OPERATOR)) and not _is_misspelt(content, indent, last):
            last = _continued(content, indent, last, entry, place)
            last.rows += [""] * (number - last.line - len(last.rows)) + [content]
        else:
            close = difflib.get_close_matches(content.split()[0].lower(), _KEYWORDS, n=1)
            hint = f"did you mean '{close[0]}'?" if close else "a claim is written 'claim NAME: a == b'"
            raise InputError(f"{place}: this line starts with no keyword; {hint}")
    return found


def _is_name(keyword: str, last: Statement | None) -> bool:
    """Whether a keyword with an operator after it is a name in the statement before, as in `2*` and then `dim + 1`.

    It is not if that statement is complete, since it would be read as a further factor and change the claim.
    """
    if last is None:
        return False
    return keyword != "note" if last.keyword == "note" else last.rows[-1].endswith(_WANTS_OPERAND)


def _is_misspelt(content: str, indent: int, last: Statement) -> bool:
    """Whether a line such as `asume t > 0` would vanish into a note or a title."""
    is_like_keyword = difflib.get_close_matches(content.split()[0].lower(), _KEYWORDS, n=1, cutoff=0.85)
    has_formula = any(relation in content for relation in _RELATIONS) and content.split()[0].lower() not in _KEYWORDS
    return last.keyword in ("note", "section") and bool(is_like_keyword) and has_formula and bool(indent)


def _continued(content: str, indent: int, last: Statement, entry: Statement | None, place: str) -> Statement:
    """The statement that a line without a keyword belongs to. Notes and conditions may stand inside a chain."""
    if last is entry or not content.startswith(_ANY_OPERATOR):
        return last
    if last.keyword in ("note", "section") and _PROSE.search(content):
        return last
    if last.keyword == "section":
        raise InputError(f"{place}: this line goes on with a formula, but a section's title comes before it")
    if entry is None:
        return last
    if last.keyword in ("assume", "let"):
        is_whole = any(relation in last.text for relation in _RELATIONS) or last.text.endswith("integer")
        if not (is_whole and content.startswith(_RELATIONS)) or (indent > last.indent and content[0] != "="):
            return last
    elif content.startswith(_RELATIONS):
        return entry
    raise InputError(
        f"{place}: this line may go on with the claim or with the '{last.keyword}' before it; "
        f"put the '{last.keyword}' on one line, below the whole claim"
    )
