"""Decides the entries of derivation files, and reports what came out as expected."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import Any

from kernelproofs import cluster
from kernelproofs.derivations.cards import cards
from kernelproofs.derivations.questions import FileQuestion, questions
from kernelproofs.derivations.reader import Entry, located, read_entries, read_files
from kernelproofs.errors import InputError
from kernelproofs.explanation.blocks import Item, Shown
from kernelproofs.search.acceptance import objection
from kernelproofs.verdicts import Status, Verdict
from kernelproofs_solvers import forks

_one_claim = threading.Lock()


def _after_fork() -> None:
    global _one_claim
    _one_claim = threading.Lock()


forks.in_child(_after_fork)


@dataclass(frozen=True)
class Result(Shown):
    """The verdict on one claim, or on one step of a chain, whose id then ends in its number."""

    id: str
    line: int
    entry: Entry
    verdict: Verdict

    @property
    def status(self) -> Status:
        return self.verdict.status

    @property
    def expected(self) -> str:
        return self.entry.options.get("expect", "proved")

    def to_dict(self) -> dict[str, Any]:
        """The verdict's record, which replays, with where it came from."""
        options = self.entry.options
        remarks: dict[str, str] = {key: options[key] for key in ("note", "repair") if key in options}
        place = {"id": self.id, "file": self.entry.file, "line": self.line, "expected": self.expected}
        return {**place, **remarks, **self.verdict.to_dict()}

    def page_items(self) -> list[Item]:
        return Report((self,)).page_items()

    def lines(self, *, detailed: bool = False) -> Iterator[str]:
        """One line, and the argument too unless the claim was simply proved."""
        remark = "" if self.expected == "proved" else ", as expected" if self.status == "refuted" else ", not refuted"
        yield f"{self.entry.file}:{self.line}: {self.id}: {self.status}{remark}"
        if detailed or not self.status == self.expected == "proved":
            options, verdict = self.entry.options, self.verdict
            note = [options["note"]] if "note" in options else []
            repair = [f"Repaired by: {options['repair']}"] if "repair" in options else []
            yield from (f"    {line}" for line in [*note, *verdict.reading, *verdict.argument, *verdict.notes, *repair])
            if self.expected == "proved" != self.status and not set(options.get("note", "")).isdisjoint("=<>≤≥≠"):
                yield "    A note is never assumed. If it states a condition, write that after 'assume'."


@dataclass(frozen=True, repr=False)
class Report(Shown):
    """True when every entry came out as it expects, so a test can `assert` it. Index it by id."""

    results: tuple[Result, ...]

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __getitem__(self, name: str) -> Result:
        return {result.id: result for result in self.results}[name]

    def __bool__(self) -> bool:
        return not self.surprises

    @property
    def surprises(self) -> list[Result]:
        """A chain that is expected to fail needs only one refuted step."""
        refuted = {id(result.entry) for result in self.results if result.status == "refuted"}
        return [
            r for r in self.results if (r.status != "proved" if r.expected == "proved" else id(r.entry) not in refuted)
        ]

    def summary(self) -> str:
        statuses = [result.status for result in self.results]
        counts = ", ".join(f"{statuses.count(status)} {status}" for status in ("proved", "refuted", "unknown"))
        surprises = ", ".join(result.id for result in self.surprises)
        return f"{counts}; " + (f"not as expected: {surprises}" if surprises else "all as expected")

    def __str__(self) -> str:
        return "\n".join([*(line for result in self.results for line in result.lines()), self.summary()])

    def page_items(self) -> list[Item]:
        return list(cards(self, has_headings=True))

    def __repr__(self) -> str:
        places = "".join(f"; {r.entry.file}:{r.line} is {r.status}" for r in self.surprises)
        return f"<Report: {self.summary()}{places}>"


def decided(entries: Iterable[Entry], timeout: float | None = 10) -> Iterator[Result]:
    """Every entry is read before the first is decided, so a typing error shows at once."""
    asked = [question for entry in entries for question in questions(entry)]
    if len(asked) > 1 and cluster.workers() > 1:
        verdicts = map(_checked_here, cluster.answers(_ask_alone, asked, timeout))
    else:
        verdicts = map(partial(_ask, timeout=timeout), asked)
    for question, verdict in zip(asked, verdicts, strict=True):
        yield Result(question.id, question.line, question.entry, verdict)


def _ask(question: FileQuestion, timeout: float | None) -> Verdict:
    with located(question.entry.file, question.line):
        return question.ask(timeout=timeout)


def _ask_alone(question: FileQuestion, timeout: float | None) -> Verdict:
    """A worker's threads share one interpreter, so claims decided together would use up each other's time."""
    with _one_claim:
        return _ask(question, timeout)


def _checked_here(verdict: Verdict) -> Verdict:
    """A worker may run another release, so its word is not enough."""
    if verdict.status == "unknown" or (reason := objection(verdict.to_dict(), timeout=None)) is None:
        return replace(verdict, nearby=tuple(filter(None, map(_checked_here, verdict.nearby))))
    note = f"A worker answered '{verdict.status}', but the checker here did not accept its record: {reason}"
    return verdict.withdrawn(note)


def verify(*paths: str | PathLike[str], text: str | None = None, timeout: float | None = 10) -> Report:
    """Decide every claim in these derivation files, or in `text`. `timeout` is for each claim."""
    entries = read_files(paths) + ([] if text is None else read_entries(text, "<text>"))
    if not entries:
        raise InputError("give the path of a derivation file, or text=...")
    return Report(tuple(decided(entries, timeout)))
