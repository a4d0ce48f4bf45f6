"""Turns an entry into the questions that it asks: one, or one for each step of a chain."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from kernelproofs.ambiguity import resolution
from kernelproofs.ambiguity.asked import Asked
from kernelproofs.ambiguity.points import named_points
from kernelproofs.derivations.reader import Entry, located
from kernelproofs.derivations.relevance import names_in, relevant
from kernelproofs.errors import FormulaError, InputError
from kernelproofs.formula.kernel import NAMED_KERNELS, POINTS
from kernelproofs.formula.limits import constant
from kernelproofs.formula.parser import parse, words
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Apply, number
from kernelproofs.readers.source import Source
from kernelproofs.verdicts import Verdict
from kernelproofs_solvers import tasks


@dataclass(frozen=True)
class FileQuestion:
    """`ask(timeout=...)` gives the verdict. The question has been read, so it is well formed."""

    id: str
    line: int
    entry: Entry
    ask: Callable[..., Verdict]


def questions(entry: Entry) -> list[FileQuestion]:
    if entry.kind != "claim":
        with located(entry.file, entry.line):
            return [FileQuestion(entry.id, entry.line, entry, _about_kernel(entry))]
    from kernelproofs.identities.prove import prove

    whole = _asked(entry)
    steps = [(replace(whole, claim=text), line) for text, line in _steps(whole.claim, entry.line)]
    shared = _shared(steps, entry.file) if len(steps) > 1 else ()
    found = []
    for place, (step, line) in enumerate(steps, 1):
        with located(entry.file, line):
            asked = resolution.clarified(replace(step, assume=(*step.assume, *shared)))
        name = entry.id if len(steps) == 1 else f"{entry.id}.{place}"
        found.append(FileQuestion(name, line, entry, partial(prove, **asked.question)))
    return found


def _asked(entry: Entry) -> Asked:
    """The whole claim, respelled at once so that a name means the same in every step of a chain."""
    context = entry.context
    with _pointing(entry, []):
        assume = relevant(entry, entry.text)
        names = names_in(entry.text).union(*map(names_in, assume))
        declared = {"dim": context.dim, "vectors": context.vectors, "matrices": dict(context.matrices)}
        functions = {name: kind for name, kind in context.functions if names_in(name) & names}
        asked = Asked.of({"claim": entry.text, **declared, "functions": functions, "assume": assume})
    with _pointing(entry, context.assume):
        return resolution.clarified(asked, with_shapes=False)


@contextmanager
def _pointing(entry: Entry, assume: Sequence[tuple[str, int]]) -> Iterator[None]:
    """Gives an error the line of the assumption, or of the claim's own line, that it is about."""
    try:
        yield
    except FormulaError as error:
        line = dict(assume).get(error.text or "") or entry.line + (error.text or "").count("\n", 0, error.position or 0)
        raise InputError(f"{entry.file}:{line}: {error.in_its_line()}") from None
    except InputError as error:
        raise InputError(f"{entry.file}:{entry.line}: {error}") from None


def _steps(text: str, line: int) -> list[tuple[str, int]]:
    """The text and line of each link of a chain, or of the whole claim if it is no chain."""
    cuts = [word for word in words(text) if word.kind == "RELATION"]
    if len(cuts) < 2 or any(word.kind in ("AND", "IF", "SEMICOLON") for word in words(text)):
        return [(" ".join(text.split()), line)]
    starts, ends = [0, *(cut.end for cut in cuts)], [*(cut.start for cut in cuts), len(text)]
    return [
        (" ".join(text[starts[k] : ends[k + 1]].split()), line + text.count("\n", 0, cut.start))
        for k, cut in enumerate(cuts)
    ]


def _shared(steps: list[tuple[Asked, int]], file: str) -> list[str]:
    """What only some steps of a chain imply, and all must assume: that a limit is whole, or an index fixed."""
    readings = []
    for step, line in steps:
        with located(file, line):
            readings.append(resolution.clarified(step).literal)
    settings = [setting for _, setting in readings]
    whole = [c for setting in settings for c in setting.conditions if isinstance(c, Apply) and c.op == "integer"]
    shared = [show(c) for c in dict.fromkeys(whole) if not all(c in setting.conditions for setting in settings)]
    every = [c.children[1] for setting in settings for c in setting.conditions if c.uses("forall")]
    fixed = {name for index in every for name in index.names} & {name for tree, _ in readings for name in tree.names}
    return [*shared, *(f"{name} fixed" for name in sorted(fixed))]


def _about_kernel(entry: Entry) -> Callable[..., Verdict]:
    text, context = " ".join(entry.text.split()), entry.context
    points = [name for name in named_points(text) or POINTS if name in POINTS]
    assume = relevant(entry, NAMED_KERNELS.get(text, [text])[0], points)
    if "points" in entry.options:
        if entry.kind != "shatters" or assume:
            raise InputError("points belong under 'shatters', with a kernel that has numbers for its parameters")
        from kernelproofs.capacity.verdicts import shatters

        return partial(shatters, read_points(entry.options["points"]), text, domain=context.domain)
    resolution.clarified(Asked.kernel(Source(text), context.dim, context.domain, assume))
    if entry.kind == "shatters":
        from kernelproofs.capacity.strict import shatters_every_set

        return partial(shatters_every_set, text, context.dim, context.domain, assume)
    tasks.load("numpy")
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
