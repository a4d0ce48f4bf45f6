"""The results of derivations on a page, each refuted one beside its repair."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from kernelproofs.explanation.blocks import Card, Heading, Panel

if TYPE_CHECKING:
    from kernelproofs.derivations.report import Report, Result

_MAX_REPAIRS = 5


def cards(report: Report, *, has_headings: bool) -> Iterator[Card | Heading]:
    """A heading names each file, if there are several."""
    surprises, names, file = set(map(id, report.surprises)), _file_names(report), None
    for result in report:
        if has_headings and len(names) > 1 and result.entry.file != file:
            yield Heading(names[result.entry.file])
        card, file, options = result.verdict.card(), result.entry.file, result.entry.options
        if result.status == "refuted" and options.get("repair"):
            _add_repair(card, result, report)
        if id(result) in surprises:
            card.remark, card.is_surprise = f"expected to be {result.expected}", True
        elif result.status == result.expected == "refuted":
            card.remark = "as expected"
        yield replace(card, name=result.id, place=f"{names[file]}:{result.line}", note=options.get("note", ""))


def _add_repair(card: Card, result: Result, report: Report) -> None:
    """It goes beside the counterexample, after anything else that holds instead."""
    name = result.entry.options["repair"]
    found = [other for other in report if (other.entry.id, other.entry.file) == (name, result.entry.file)]
    if card.panels[1].folds:
        card.panels.insert(1, Panel("", []))
    panel = card.panels[1]
    panel.title = "Repair" if found and all(other.verdict for other in found) else "Proposed repair"
    panel.blocks += [replace(other.verdict.card(is_brief=True), name=other.id) for other in found[:_MAX_REPAIRS]]
    if not 0 < len(found) <= _MAX_REPAIRS:
        panel.blocks.append(f"The repair is {name}, which is not {'all ' if found else ''}shown here.")


def _file_names(report: Report) -> dict[str, str]:
    """Each file with only the folders that tell it from the others, since a page may be passed on."""
    paths = {result.entry.file: PurePath(result.entry.file).parts for result in report}

    def shortest(parts: tuple[str, ...]) -> str:
        others = set(paths.values()) - {parts}
        tails = (parts[-size:] for size in range(1, len(parts)))
        return str(PurePath(*next((t for t in tails if all(other[-len(t) :] != t for other in others)), parts)))

    return {file: shortest(parts) for file, parts in paths.items()}
