"""Which of a file's definitions and conditions a claim takes."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from kernelproofs.ambiguity.asked import WordInText
from kernelproofs.ambiguity.calls import BUILT_IN, defined_name
from kernelproofs.ambiguity.joined import letters, plain_spelling
from kernelproofs.derivations.reader import MAX_DECLARATIONS, Entry, located
from kernelproofs.formula.functions import CONSTANTS
from kernelproofs.formula.parser import words
from kernelproofs.formula.setting import declare


def names_in(text: str) -> frozenset[str]:
    """With x1 or x_i standing also for x, eps for epsilon, and ab for a and b."""
    names = {word.value for word in words(text) if word.kind in ("NAME", "FUNCTION")}
    stems = {re.sub(r"(_?(?<!\d)\d++|_[a-z])$", "", name.rstrip("'")) for name in names}
    return frozenset(names | stems).union(map(plain_spelling, names), *map(letters, names - BUILT_IN - {*CONSTANTS}))


@dataclass(frozen=True)
class _Given:
    """`head` is the name that it may define. `subjects` are the names that it says something about."""

    head: str | None
    names: frozenset[str]
    subjects: frozenset[str]


@lru_cache(maxsize=2 * MAX_DECLARATIONS)
def _given(text: str) -> _Given:
    row, head = words(text), defined_name(text)
    places = [WordInText(row, at) for at in range(len(row))]
    indices = {place[0].value for place in places if place[-1].kind == "_INDEX" and place[1].kind == "_CLOSE_LIST"}
    equals = next((word.start for word in row if word.kind == "RELATION"), 0)
    parameters = {word.value for word in row[1:] if head and word.start < equals}
    functions = {word.value for word in row if word.kind == "FUNCTION"} & BUILT_IN
    return _Given(head, names_in(text), names_in(text).difference(indices, parameters, functions, CONSTANTS))


def relevant(entry: Entry, text: str, ignored: Collection[str] = ()) -> list[str]:
    """The definitions that the text uses, and the conditions that share a name with it or with one of those."""
    context, read = entry.context, {}
    for own, line in context.assume:
        with located(entry.file, line):
            read[own] = _given(own)
    known = declare(context.dim, context.vectors, dict(context.matrices), dict(context.functions)).words
    declared = {*known.shapes, *known.functions}
    behind: dict[str, frozenset[str]] = {}  # what each defined name stands for
    triggers: dict[str, frozenset[str]] = {}
    for own, given in read.items():
        if given.head is not None and given.head not in declared:
            triggers[own] = frozenset([given.head])
            behind[given.head] = _through(given.subjects, behind)
    for own, given in read.items():
        triggers.setdefault(own, _through(given.subjects, behind).difference(ignored))
    names, chosen = names_in(text).union(["n"], map(str, known.other_sizes)), set[str]()
    while fresh := [own for own in read if own not in chosen and (triggers[own] & names or not read[own].subjects)]:
        chosen.update(fresh)
        names = names.union(*(read[own].names for own in fresh))
    return [own for own in read if own in chosen]


def _through(names: frozenset[str], behind: dict[str, frozenset[str]]) -> frozenset[str]:
    return names.union(*(behind[name] for name in names & behind.keys()))
