"""Reads the text of a derivation file into entries. docs/derivations.md describes the format."""

from __future__ import annotations

import difflib
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike, fspath

from kernelproofs.datafiles.text import read_text
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted

MAX_CHARACTERS = 5_000_000
MAX_DECLARATIONS = 5_000
_MAX_BYTES = 4 * MAX_CHARACTERS  # in UTF-8

_ENTRIES = ("claim", "kernel", "shatters")
_DECLARATIONS = ("dim", "domain", "vectors", "matrices", "functions", "assume", "let")
_OPTIONS = ("expect", "repair", "note", "points", "definiteness")
_ONLY_UNDER = {"points": "shatters", "definiteness": "kernel"}
_SINGULARS = {"vector": "vectors", "matrix": "matrices", "function": "functions"}
_CONTINUES = re.compile(r"\s|[=<>≤≥≠+−*/-]")
_KEYWORD = re.compile(r"([A-Za-z]+)(?:\s++|$)")
_OPERATORS = tuple("=<>≤≥≠+*/^")
_WANTS_OPERAND = (*_OPERATORS, *"-−·×([⟨,:")


@dataclass(frozen=True)
class Context:
    """What has been declared so far. `assume` holds definitions and conditions, each with its line."""

    dim: int | str = "n"
    domain: str = "real"
    vectors: tuple[str, ...] = ()
    matrices: tuple[tuple[str, str], ...] = ()
    functions: tuple[tuple[str, str], ...] = ()
    assume: tuple[tuple[str, int], ...] = ()


@dataclass
class Entry:
    """`text` has one line for each line of the file from `line` on, so a position in it gives a line."""

    kind: str
    id: str
    text: str
    file: str
    line: int
    context: Context
    options: dict[str, str] = field(default_factory=dict)


@dataclass
class _Statement:
    keyword: str
    rows: list[str]  # one for each line of the file from `line` on
    line: int
    is_indented: bool

    @property
    def text(self) -> str:
        return "\n".join(self.rows)


@contextmanager
def located(file: str, line: int) -> Iterator[None]:
    """Puts the file and line before the message of any error about the input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}:{line}: {error}") from None


def read_file(path: str | PathLike[str]) -> list[Entry]:
    return read_entries(read_text(path, max_bytes=_MAX_BYTES), fspath(path))


def read_entries(text: str, file: str) -> list[Entry]:
    """Declarations before the first section hold throughout, and those in a section until the next."""
    if not isinstance(text, str):
        raise InputError(f"a derivation is a string, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{file} is longer than {MAX_CHARACTERS:,} characters")
    entries: list[Entry] = []
    context, shared, entry = Context(), None, None
    for statement in _statements(text, file):
        with located(file, statement.line):
            if statement.keyword in _ENTRIES:
                entries.append(entry := _entry(statement, file, context))
            elif statement.keyword == "section":
                context, shared, entry = shared or context, shared or context, None
            elif statement.keyword in _OPTIONS:
                _add_option(entry, statement)
            elif statement.is_indented and entry is not None:
                entry.context = _declared(entry.context, statement)
            else:
                context, entry = _declared(context, statement), None
    _check_ids(entries, file)
    return entries


def _add_option(entry: Entry | None, statement: _Statement) -> None:
    """An option that has no effect, or undoes an earlier one, is probably a slip."""
    name, value = statement.keyword, " ".join(statement.text.split())
    if entry is None:
        raise InputError(f"'{name}' belongs under a claim")
    place = f"{entry.file}:{statement.line}"
    if _ONLY_UNDER.get(name, entry.kind) != entry.kind:
        warnings.warn(f"{place}: '{name}' belongs under '{_ONLY_UNDER[name]}', not '{entry.kind}'", stacklevel=1)
    if name == "note" and name in entry.options:
        value = f"{entry.options[name]} {value}"
    elif entry.options.get(name, value) != value:
        warnings.warn(f"{place}: '{name}' is given twice for {quoted(entry.id)}, and the last holds", stacklevel=1)
    entry.options[name] = value


def _statements(text: str, file: str) -> list[_Statement]:
    statements: list[_Statement] = []
    rows = text.removeprefix("\ufeff").splitlines()
    lines = [(number, line.partition("#")[0].rstrip()) for number, line in enumerate(rows, 1)]
    lines = [(number, line) for number, line in lines if line]
    margin = min((len(line) - len(line.lstrip()) for _, line in lines), default=0)
    known = (*_ENTRIES, *_DECLARATIONS, *_OPTIONS, "section")
    for number, line in ((number, line[margin:]) for number, line in lines):
        word = _KEYWORD.match(line.lstrip())
        keyword = _SINGULARS.get(word[1].lower(), word[1].lower()) if word else ""
        rest = line.lstrip()[word.end() :] if word else ""
        if keyword in known and not (rest.startswith(_OPERATORS) and _is_name(keyword, statements, line)):
            if rest.startswith(_OPERATORS) and keyword not in ("note", "section"):
                raise InputError(f"{file}:{number}: '{rest[0]}' cannot follow the keyword '{keyword}'")
            statements.append(_Statement(keyword, [rest], number, line[0].isspace()))
        elif statements and _CONTINUES.match(line):
            last = statements[-1]
            last.rows += [""] * (number - last.line - len(last.rows)) + [line.strip()]
        else:
            close = difflib.get_close_matches(line.split()[0].lower(), known, n=1)
            hint = f"did you mean '{close[0]}'?" if close else "a claim is written 'claim NAME: a == b'"
            raise InputError(f"{file}:{number}: this line starts with no keyword; {hint}")
    return statements


def _is_name(keyword: str, before: list[_Statement], line: str) -> bool:
    """Whether a keyword with an operator after it is part of the statement before, as in `2*` and then `dim + 1`.

    After a whole formula it would be read as a factor, and change the claim.
    """
    if not (before and line[0].isspace()):
        return False
    if before[-1].keyword == "note":
        return keyword != "note"
    return before[-1].rows[-1].endswith(_WANTS_OPERAND)


def _entry(statement: _Statement, file: str, context: Context) -> Entry:
    named = re.fullmatch(r"([\w.()' -]++)\s*:(?!=)(.*)", statement.text, re.DOTALL)
    if named is None:
        raise InputError(f"write '{statement.keyword} NAME: FORMULA', with a name of letters, digits and dashes")
    return Entry(statement.keyword, named[1].rstrip(), named[2], file, statement.line, context)


def _declared(context: Context, statement: _Statement) -> Context:
    text = " ".join(statement.text.split())
    if sum(map(len, (context.vectors, context.matrices, context.functions, context.assume))) >= MAX_DECLARATIONS:
        raise InputError(f"more than {MAX_DECLARATIONS:,} declarations hold at once; divide the file into sections")
    match statement.keyword:
        case "dim":
            return replace(context, dim=int(text) if re.fullmatch(r"[0-9]{1,12}", text) else text)
        case "domain":
            return replace(context, domain=text)
        case "vectors":
            return replace(context, vectors=tuple(dict.fromkeys([*context.vectors, *text.replace(",", " ").split()])))
        case "matrices":
            return replace(context, matrices=context.matrices + _kinds(text, "general"))
        case "functions":
            return replace(context, functions=context.functions + _kinds(text, "scalar"))
    return replace(context, assume=(*context.assume, (text, statement.line)))


def _kinds(text: str, default: str) -> tuple[tuple[str, str], ...]:
    names, _, kind = text.partition(":")
    return tuple((name, kind.strip() or default) for name in names.replace(",", " ").split())


def _check_ids(entries: list[Entry], file: str) -> None:
    if not entries:
        raise InputError(f"{file} holds no claim; write one as 'claim NAME: a == b'")
    first = {entry.id: entry for entry in reversed(entries)}
    for entry in entries:
        with located(file, entry.line):
            if first[entry.id] is not entry:
                raise InputError(f"the name {entry.id} is already used on line {first[entry.id].line}")
            if entry.options.get("repair", entry.id) not in first:
                raise InputError(f"the repair {entry.options['repair'][:80]} is not in this file")
            if entry.options.get("expect", "proved") not in ("proved", "refuted"):
                raise InputError("write 'expect proved' or 'expect refuted'")
