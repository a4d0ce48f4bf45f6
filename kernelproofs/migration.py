"""Replays a stored record, whichever release made it.

Format 1 has no hints, so they are searched for, and its only size is n. Format 2 adds hints, named sizes and
parameters that are vectors or matrices.

Releases before 0.3 decided the literal reading of a question, whatever was meant. Their records have no
`reading_version`. Such a record stands if its evidence holds and every other reading gets the same verdict.
Where its evidence is of a kind that no longer suffices, the question is decided again.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise

from kernelproofs import budget
from kernelproofs.ambiguity import resolution
from kernelproofs.ambiguity.asked import Asked
from kernelproofs.ambiguity.doubts import Doubt, Weight
from kernelproofs.checker.records import Record
from kernelproofs.errors import InputError
from kernelproofs.formula.parser import words
from kernelproofs.rejection import Outdated, OutOfTime, Rejected
from kernelproofs.search import acceptance
from kernelproofs_solvers import tasks

_TEXTS = ("claim", "kernel", "features", "assume")
_GAMMA_DEFINED = re.compile(r"^(\s*γ\w*\s*):?=(?!=)")


def replay(record: object, *, timeout: float | None = 60) -> bool:
    """Whether the record's evidence establishes its status for the question that it states."""
    return rejection(record, timeout=timeout) is None


def rejection(record: object, *, timeout: float | None = 60) -> Rejected | None:
    """Why the record does not replay, or None if it does."""
    try:
        checked(record, timeout=timeout)
    except Rejected as rejected:
        return rejected
    return None


def checked(record: object, *, timeout: float | None = 60) -> tuple[Record, object]:
    """The record in today's format, and what the checker accepts of it. Raises `Rejected`.

    If only a new decision supports an old record's status, the evidence is that of the new one.
    """
    if not isinstance(record, Mapping):
        raise InputError(f"a record is the dictionary that to_dict() returns, not {type(record).__name__}")
    deadline, current = time.monotonic() + budget.read_timeout(timeout), upgraded(record)
    is_doubted = "reading_version" not in record and current.get("kind") in ("identity", "kernel")
    try:
        accepted, hints = acceptance.replayed(current, timeout)
    except Outdated as outdated:
        if not is_doubted:
            raise
        current = _decided_again(current, outdated, deadline)
        accepted, hints = acceptance.replayed(current, timeout)
    if is_doubted:
        _refuse_misreading(record, current, deadline)
    return {**current, **hints}, accepted


def upgraded(record: Record) -> Record:
    """The record in today's format, with the meaning that it was made with."""
    return _in_format_2(_respelled(record))


def _in_format_2(record: Record) -> Record:
    if record.get("version") != 1:
        return record
    match record.get("proof"):
        case {"data": {"record": dict(inner)} as data}:  # a proof of shattering holds one about its kernel
            record = {**record, "proof": {**record["proof"], "data": {**data, "record": _in_format_2(inner)}}}
    return {**record, "version": 2}


def _respelled(record: Record) -> Record:
    """Records from before release 0.3 read some texts differently."""
    if "reading_version" in record:
        return record

    def spelled(field: object) -> object:
        if isinstance(field, list):
            return list(map(spelled, field))
        return _GAMMA_DEFINED.sub(r"\1==", _with_products_marked(field)) if isinstance(field, str) else field

    fields = {key: spelled(record[key]) for key in _TEXTS if key in record}
    match record.get("proof"):
        case {"data": {"given": given} as data}:
            fields["proof"] = {**record["proof"], "data": {**data, "given": spelled(given)}}
    # A feature map had no version, kind or status.
    head = {"version": 1, "kind": "features", "status": "proved"} if "features" in record else {}
    return {**head, **record, **fields}


def _with_products_marked(text: str) -> str:
    """A square bracket after a closing one was a factor, and is now an index."""
    with suppress(InputError):
        pairs = pairwise(words(text) if "[" in text else ())
        closers = ("_CLOSE", "_CLOSE_LIST", "TRANSPOSE")
        cuts = [word.start for before, word in pairs if word.kind == "OPEN_LIST" and before.kind in closers]
        return "*".join(text[start:end] for start, end in pairwise([0, *cuts, len(text)]))
    return text


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Rejected(f"the question is no longer read: {error}") from None


@_reading()
def _decided_again(record: Record, outdated: Rejected, deadline: float) -> Record:
    verdict = _decider(record)(Asked.of(record), deadline - time.monotonic(), with_remarks=False)
    if verdict.status != record["status"]:
        raise _overruled(f"{outdated}; asked again, it is {verdict.status}", deadline)
    return {**record, **verdict.evidence}


def _overruled(reason: str, deadline: float) -> Rejected:
    return OutOfTime("the time limit ran out") if time.monotonic() > deadline else Rejected(reason)


@_reading()
def _refuse_misreading(stored: Record, current: Record, deadline: float) -> None:
    """Raises if the verdict may not be on what its author meant. Only a question with a doubt takes a search."""
    asked = Asked.of(current)
    found = list(resolution.doubts(asked))
    if defining := next((text for text in stored["assume"] if _GAMMA_DEFINED.match(text)), None):
        meant = replace(asked, assume=tuple(map(_with_products_marked, stored["assume"])))
        found.append(Doubt(Weight.MEANT, words(defining)[0], meant, "γ = ... defines γ", "for an equation, write =="))
    if not found or (dissent := resolution.dissent(found, current["status"], _decider(current), deadline)) is None:
        return
    outcome = {None: "cannot be stated", "unknown": "is not decided"}.get(dissent.status, f"is {dissent.status}")
    raise _overruled(f"the question has another reading, which {outcome}: {dissent.doubt.readings}", deadline)


def _decider(record: Record) -> resolution.Decide:
    """The searches are loaded only for a record that needs one."""
    if record["kind"] == "identity":
        return partial(tasks.load("kernelproofs.identities.prove").decide_literally)
    return partial(tasks.load("kernelproofs.psd.check").decide_literally, kind=record.get("definiteness", "psd"))
