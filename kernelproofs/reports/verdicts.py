"""The card of a verdict, of a stored record, and of a derivation's result."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

from kernelproofs.checker import shattering
from kernelproofs.checker.records import Record
from kernelproofs.checker.shattering.record import ANY
from kernelproofs.derivations.report import Report, Result
from kernelproofs.errors import InputError
from kernelproofs.formula.parser import parse
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import strings
from kernelproofs.formula.tree import Apply
from kernelproofs.reports import proofs
from kernelproofs.reports.cards import MAX_ROWS, Card, Grid, Line, Panel
from kernelproofs.reports.prose import MAX_PLAIN, Prose, plain
from kernelproofs.reports.stored import Replayed
from kernelproofs.verdicts import Verdict

_MAX_COORDINATES = 12
_MAX_DIGITS = 60
_MAX_REPAIRS = 5
_REJECTED = "This record does not replay, so it establishes nothing."


def verdict_card(verdict: Verdict, prose: Prose | None = None) -> Card:
    prose = prose or Prose()
    card = Card(verdict.status, verdict.reading[0], prose(verdict.reading[0]), list(map(prose, _scope(verdict))))
    points = [_sample(verdict, prose)] if _has_points(verdict) else []
    notes = proofs.sentences(verdict.notes, prose)
    if verdict.status == "proved":
        card.panels += [Panel("Points", [*points], folds=True, is_main=True)] * bool(points)
        card.panels.append(Panel("Proof", [*proofs.proof(verdict, prose), *notes], folds=True, is_main=True))
    elif verdict.status == "refuted":
        card.panels.append(Panel("Counterexample", [*points, *_counterexample(verdict, prose)]))
        instead: list[Line | Grid | Card] = [*notes, *_nearby(verdict, prose)]
        card.panels += [Panel("What holds instead", instead)] * bool(instead)
    else:
        said = [*proofs.sentences(verdict.argument, prose), *notes]
        card.panels.append(Panel("Neither proved nor refuted", [*points, *said]))
    card.panels.append(Panel("As plain text", [_as_text(verdict)], folds=True))
    return card


def _has_points(verdict: Verdict) -> bool:
    return verdict.kind == "shattering" and verdict.question["points"] != ANY


def _scope(verdict: Verdict) -> list[str]:
    """All that qualifies the headline."""
    lines = [line for line in verdict.reading[1:] if not line.startswith("p1 = ")]  # points get a table
    lines += [line for line in verdict.argument if verdict and "its limit" in line]
    if verdict.kind == "identity":
        lines += [*(proofs.exclusions(verdict) if verdict else ()), *_as_written(verdict.question)]
    return lines


def record_card(replayed: Replayed) -> Card:
    """A record has its status only if it replays."""
    record = replayed.record
    if replayed.objection is None:
        card = verdict_card(replayed.verdict())
    else:
        facts = [("Its claim", record.get("claim")), ("Its status, unconfirmed", record.get("status"))]
        table = Grid((), [*((label, _text(value)) for label, value in facts), ("Objection", replayed.objection)])
        card = Card("rejected", _REJECTED, _REJECTED, panels=[Panel("", [table])])
    return replace(card, name=_text(record.get("id", "")))


def result_cards(report: Report) -> list[Card]:
    surprises = set(map(id, report.surprises))
    names = file_names(report)
    return [
        replace(
            _result_card(result, report, is_surprise=id(result) in surprises),
            place=f"{names[result.entry.file]}:{result.line}",
        )
        for result in report
    ]


def file_names(report: Report) -> dict[str, str]:
    """Each file with only the folders that tell it from the others. A page may be passed on."""
    paths = {result.entry.file: PurePath(result.entry.file).parts for result in report}

    def shortest(parts: tuple[str, ...]) -> str:
        others = set(paths.values()) - {parts}
        tails = (parts[-size:] for size in range(1, len(parts)))
        return str(PurePath(*next((t for t in tails if all(other[-len(t) :] != t for other in others)), parts)))

    return {file: shortest(parts) for file, parts in paths.items()}


def _result_card(result: Result, report: Report, *, is_surprise: bool) -> Card:
    prose, entry = Prose(), result.entry
    card = verdict_card(result.verdict, prose)
    if result.status == "refuted" and (name := entry.options.get("repair")):
        found = [other for other in report if (other.entry.id, other.entry.file) == (name, entry.file)]
        repairs = [replace(_brief(other.verdict, prose), name=other.id) for other in found[:_MAX_REPAIRS]]
        missing = [Line(f"The repair is {name}, which is not {'all ' * bool(found)}shown here.")]
        if card.panels[1].folds:
            card.panels.insert(1, Panel("", []))
        card.panels[1].title = "Repair" if found and all(other.verdict for other in found) else "Proposed repair"
        card.panels[1].blocks += [*repairs, *missing * (not 0 < len(found) <= _MAX_REPAIRS)]
    is_awaited = result.status == result.expected == "refuted"
    remark = f"expected to be {result.expected}" if is_surprise else "as expected" * is_awaited
    return replace(card, name=result.id, note=entry.options.get("note", ""), remark=remark, is_surprise=is_surprise)


def _brief(verdict: Verdict, prose: Prose) -> Card:
    """For a card within a card: the statement, and its proof if it has one."""
    card = verdict_card(replace(verdict, evidence={**verdict.evidence, "nearby": []}), prose)
    return replace(card, panels=[panel for panel in card.panels if panel.title in ("Points", "Proof")])


def _nearby(verdict: Verdict, prose: Prose) -> list[Card]:
    """The proved neighbours of a refuted kernel. Its own replay does not cover them, so each is checked here."""
    records, cards = verdict.evidence.get("nearby"), []
    for record in records[:_MAX_REPAIRS] if isinstance(records, list) else ():
        with suppress(InputError):
            if (replayed := Replayed.of(record)).objection is None and record["status"] == "proved":
                cards.append(_brief(replayed.verdict(), prose))
    return cards


def _counterexample(verdict: Verdict, prose: Prose) -> list[Line | Grid]:
    if verdict.kind == "kernel":
        witness, (opening, *_, violation) = verdict.evidence["witness"], verdict.argument
        has_weights = not (witness.get("asymmetric") or witness.get("undefined"))
        columns = {"Weight": dict(enumerate(witness["weights"]))} if has_weights else {}
        return [Line(prose(opening)), _points(witness["points"], columns, prose), Line(prose(violation))]
    if verdict.kind == "shattering":
        told = proofs.sentences([" ".join(verdict.argument)] * bool(verdict.argument), prose)
        return [*told, Line("No function of the kernel has these labels as its signs.", shattering.RULES["dependency"])]
    return [
        *proofs.sentences([re.sub(r"^Counterexample: (?=\S+ =)", "Take ", line) for line in verdict.argument], prose)
    ]


def _as_written(question: Record) -> list[str]:
    """The reading has its definitions written out, after which the author may not recognise the claim."""
    parsed = [parse(text) for text in (question["claim"], *strings("assume", question["assume"]))]
    definitions = [show(tree) for tree in parsed[1:] if isinstance(tree, Apply) and tree.op == "="]
    where = f", where {'; '.join(definitions)}" * bool(definitions)
    return [f"written as {show(parsed[0])}{where}"] * (bool(definitions) or parsed[0].uses("operations"))


def _sample(verdict: Verdict, prose: Prose) -> Grid:
    """The points of a shattering question, with the labels in question and the weights of a dependency."""
    witness: Record = verdict.witness or {}
    columns = {}
    if labels := witness.get("labels") or verdict.question.get("labels"):
        columns["Label"] = {index: "+" if label > 0 else "−" for index, label in enumerate(labels)}
    if witness.get("weights"):
        columns["Weight"] = dict(zip(witness["support"], witness["weights"], strict=True))
    return _points(verdict.question["points"], columns, prose)


def _points(points: Sequence[Sequence[str]], columns: Mapping[str, Mapping[int, str]], prose: Prose) -> Grid:
    rows = [
        [prose(f"p{index + 1}"), _point(point), *(_number(column.get(index, "0")) for column in columns.values())]
        for index, point in enumerate(points[:MAX_ROWS])
    ]
    return Grid(["Point", "Coordinates", *columns], rows, len(points) - len(rows))


def _point(point: Sequence[str]) -> str:
    more = [f"… {len(point) - _MAX_COORDINATES:,} more"] * (len(point) > _MAX_COORDINATES)
    listed = ", ".join([*map(_number, point[:_MAX_COORDINATES]), *more])
    return listed if len(point) == 1 else f"({listed})"


def _number(text: str) -> str:
    return plain(text.replace("-", "−"), _MAX_DIGITS)


def _as_text(verdict: Verdict) -> Grid:
    question = verdict.question
    assumed = None if _has_points(verdict) else strings("assume", question["assume"])
    given = [("Given", question["claim"]), *([("With", "; ".join(assumed))] if assumed else [])]
    return Grid((), [*given, ("Read as", verdict.reading[0])])


def _text(value: object) -> str:
    """A field of a record that was not checked, which may hold anything."""
    return plain(value, MAX_PLAIN) if isinstance(value, str) else "(not text)"
