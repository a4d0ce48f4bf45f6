"""Reads the text of a derivation file into entries. docs/derivations.md describes the format."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike, fspath

from kernelproofs.ambiguity.calls import defined_name
from kernelproofs.datafiles.text import read_text
from kernelproofs.derivations.lines import ENTRIES, OPTIONS, Statement, statements
from kernelproofs.errors import InputError
from kernelproofs.formula.parser import words
from kernelproofs.formula.quoting import quoted

MAX_CHARACTERS = 5_000_000
MAX_DECLARATIONS = 5_000
_MAX_BYTES = 4 * MAX_CHARACTERS  # in UTF-8

_ONLY_UNDER = {"points": "shatters", "definiteness": "kernel"}


@dataclass(frozen=True)
class Context:
    """What has been declared so far. `assume` holds definitions and conditions, each with its line."""

    dim: int | str = "n"
    domain: str = "real"
    vectors: tuple[str, ...] = ()
    matrices: tuple[tuple[str, str], ...] = ()
    functions: tuple[tuple[str, str], ...] = ()
    assume: tuple[tuple[str, int], ...] = ()
    defined: Mapping[str, tuple[str, int]] = field(default_factory=dict)  # by `let`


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


@contextmanager
def located(file: str, line: int) -> Iterator[None]:
    """Puts the file and line before the message of any error about the input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}:{line}: {error}") from None


def read_files(paths: Iterable[str | PathLike[str]]) -> list[Entry]:
    return [entry for path in paths for entry in read_entries(read_text(path, max_bytes=_MAX_BYTES), fspath(path))]


def read_entries(text: str, file: str) -> list[Entry]:
    """Declarations before the first section hold throughout, and those in a section until the next."""
    if not isinstance(text, str):
        raise InputError(f"a derivation is a string, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{file} is longer than {MAX_CHARACTERS:,} characters")
    entries: list[Entry] = []
    context, shared, entry = Context(), None, None
    found = statements(text, file)
    for statement in found:
        with located(file, statement.line):
            if statement.keyword in ENTRIES:
                entries.append(entry := _entry(statement, file, context))
            elif statement.keyword == "section":
                context, shared, entry = shared or context, shared or context, None
            elif statement.keyword in OPTIONS:
                _add_option(entry, statement)
            elif statement.indent and entry is not None:
                entry.context = _declared(entry.context, statement)
            else:
                context, entry = _declared(context, statement), None
    _check_ids(entries, file)
    _refuse_late_conditions(found, file)
    return entries


def _refuse_late_conditions(found: list[Statement], file: str) -> None:
    """An `assume` that no claim takes, below a claim that has its names, was meant for that claim."""
    claim, late, is_in_section = None, None, False
    for statement in [*found, None]:
        if statement is None or statement.keyword == "section":
            if late and (statement is None or is_in_section):
                advice = "indent it to make it part of the claim above, or move it before that claim"
                raise InputError(f"{file}:{late.line}: this condition holds for no claim; {advice}")
            claim, is_in_section = None, True
        elif statement.keyword in ENTRIES:
            claim, late = statement, None
        elif statement.keyword == "assume" and claim and not statement.indent:
            if _letters(statement.text) & _letters(claim.text.partition(":")[2]):
                late = statement


def _letters(text: str) -> set[str]:
    """The runs of letters in a text, which need not be a formula."""
    return set(re.findall(r"[A-Za-z]+|[Α-ω]", text))


def _add_option(entry: Entry | None, statement: Statement) -> None:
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


def _entry(statement: Statement, file: str, context: Context) -> Entry:
    named = re.fullmatch(r"([\w.()' -]++)\s*:(?!=)(.*)", statement.text, re.DOTALL)
    if named is None:
        raise InputError(f"write '{statement.keyword} NAME: FORMULA', with a name of letters, digits and dashes")
    return Entry(statement.keyword, named[1].rstrip(), named[2], file, statement.line, context)


def _declared(context: Context, statement: Statement) -> Context:
    text = " ".join(statement.text.split())
    if sum(map(len, (context.vectors, context.matrices, context.functions, context.assume))) >= MAX_DECLARATIONS:
        raise InputError(f"more than {MAX_DECLARATIONS:,} declarations hold at once; divide the file into sections")
    match statement.keyword:
        case "dim":
            return replace(context, dim=int(text) if re.fullmatch(r"[0-9]{1,12}", text) else text)
        case "domain":
            return replace(context, domain=text)
        case "vectors":
            return replace(context, vectors=tuple(dict.fromkeys([*context.vectors, *listed_vectors(text)])))
        case "matrices":
            return replace(context, matrices=context.matrices + _kinds(text, "general"))
        case "functions":
            return replace(context, functions=context.functions + _kinds(text, "scalar"))
        case "let" if name := defined_name(text):
            _refuse_redefinition(name, text, context)
            context = replace(context, defined={**context.defined, name: (text, statement.line)})
    return replace(context, assume=(*context.assume, (text, statement.line)))


def _refuse_redefinition(name: str, text: str, context: Context) -> None:
    """A second or a circular definition would be read as an equation, and so restrict the other names."""
    advice = "give the new value another name, or for an equation write 'assume' and =="
    if name in context.defined and _spelling(context.defined[name][0]) != _spelling(text):
        raise InputError(f"{name} is already defined on line {context.defined[name][1]}; {advice}")
    if _spelling(text).count(name) > 1:
        raise InputError(f"{name} is defined by itself; {advice}")


def _spelling(text: str) -> list[str]:
    return [word.value for word in words(text)]


def listed_vectors(text: str) -> list[str]:
    """The entries in `x, z` or `y, t: m`."""
    return [f"{name}: {length}" if length else name for name, length in _kinds(text, "")]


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
