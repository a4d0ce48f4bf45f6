"""Turns an entry into the questions that it asks: one, or one for each step of a chain."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from kernelproofs.checker.records import Verdict
from kernelproofs.derivations.reader import Entry, located
from kernelproofs.errors import FormulaError, InputError
from kernelproofs.formula.claim import read_claim
from kernelproofs.formula.kernel import NAMED_KERNELS, POINTS, read_kernel
from kernelproofs.formula.limits import constant
from kernelproofs.formula.parser import parse
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Apply, Name, Node, conjuncts, number

_RELATION = re.compile(r"[=!<>:]=|.")


@dataclass(frozen=True)
class Question:
    """`ask(timeout=...)` gives the verdict. The question has been read, so it is well formed."""

    id: str
    line: int
    entry: Entry
    ask: Callable[..., Verdict]


def questions(entry: Entry) -> list[Question]:
    if entry.kind != "claim":
        with located(entry.file, entry.line):
            return [Question(entry.id, entry.line, entry, _about_kernel(entry))]
    from kernelproofs.identities.prove import prove

    steps, context, found = _steps(entry), entry.context, []
    for place, (text, line) in enumerate(steps, 1):
        assume = _relevant(entry, text)
        names = _names(parse(text)).union(*(_names(parse(given)) for given in assume))
        declared = {
            "dim": context.dim,
            "vectors": list(context.vectors),
            "matrices": dict(context.matrices),
            "functions": {name: kind for name, kind in context.functions if name in names},
            "assume": assume,
        }
        with located(entry.file, line):
            read_claim(text, **declared)  # type: ignore[arg-type]
        name = entry.id if len(steps) == 1 else f"{entry.id}.{place}"
        found.append(Question(name, line, entry, partial(prove, text, **declared)))  # type: ignore[arg-type]
    return found


def _steps(entry: Entry) -> list[tuple[str, int]]:
    """The text and line of each link of a chain, or of the whole claim if it is no chain."""
    text = entry.text

    def line_of(position: int | None) -> int:
        return entry.line + text.count("\n", 0, position or 0)

    try:
        links = conjuncts(parse(text))
    except FormulaError as error:
        raise InputError(f"{entry.file}:{line_of(error.position)}: {error.in_its_line()}") from None
    if len(links) == 1 or not all(a.children[-1] is b.children[0] for a, b in pairwise(links)):
        return [(" ".join(text.split()), entry.line)]
    cuts = [match.span() for link in links if (match := _RELATION.match(text, link.position or 0))]
    edges = [(0, 0), *cuts, (len(text), len(text))]
    return [(" ".join(text[edges[k][1] : edges[k + 2][0]].split()), line_of(cut[0])) for k, cut in enumerate(cuts)]


def _names(parsed: Node) -> set[str]:
    """With a coordinate such as x1 or x_i standing also for x."""
    names = {node.name.replace("γ", "gamma") for node in parsed.walk() if isinstance(node, Name)}
    return names | {re.sub(r"(_?(?<!\d)\d++|_[ijk])$", "", name.rstrip("'")) for name in names}


def _relevant(entry: Entry, text: str, ignored: tuple[str, ...] = ()) -> list[str]:
    """The definitions that the text uses, and the conditions that share a name with it or with one of those."""
    triggers = {}
    for given, line in entry.context.assume:
        with located(entry.file, line):
            parsed = parse(given)
        head = parsed.children[0] if isinstance(parsed, Apply) and parsed.op == "=" else parsed
        head = head.children[0] if isinstance(head, Apply) and head.op == "call" else head
        indices = {part.children[1] for part in parsed.walk() if isinstance(part, Apply) and part.op == "index"}
        own = _names(head if isinstance(head, Name) else parsed) - {*ignored, "pi", "I", "oo"}
        triggers[given] = own - {index.name for index in indices if isinstance(index, Name)}, _names(parsed)
    names, chosen = _names(parse(text)) | {"n"}, set[str]()
    while fresh := [
        given for given, (own, every) in triggers.items() if given not in chosen and (own & names or not every)
    ]:
        chosen.update(fresh)
        names = names.union(*(triggers[given][1] for given in fresh))
    return [given for given in triggers if given in chosen]


def _about_kernel(entry: Entry) -> Callable[..., Verdict]:
    text, context = " ".join(entry.text.split()), entry.context
    assume = _relevant(entry, NAMED_KERNELS.get(text, [text])[0], POINTS)
    if "points" in entry.options:
        if entry.kind != "shatters" or assume:
            raise InputError("points belong under 'shatters', with a kernel that has numbers for its parameters")
        from kernelproofs.capacity.verdicts import shatters

        return partial(shatters, read_points(entry.options["points"]), text, domain=context.domain)
    read_kernel(text, context.dim, context.domain, assume)
    if entry.kind == "shatters":
        from kernelproofs.capacity.strict import shatters_every_set

        return partial(shatters_every_set, text, context.dim, context.domain, assume)
    from kernelproofs.psd.check import check_psd

    return partial(check_psd, text, context.dim, context.domain, assume, kind=entry.options.get("definiteness", "psd"))


def read_points(text: str) -> list[list[str]]:
    """Points typed as `[[0, 0], [1, 1/2]]`, or on the line as `[0, 1]`."""
    match parse(text):
        case Apply("list", rows):
            points = [
                [constant(e) for e in (row.args if isinstance(row, Apply) and row.op == "list" else [row])]
                for row in rows
            ]
            exact = [[show(number(entry)) for entry in point if entry is not None] for point in points]
            if list(map(len, exact)) == list(map(len, points)):
                return exact
    raise InputError("points are a list of lists of numbers, such as [[0, 0], [1, 1/2]]")
