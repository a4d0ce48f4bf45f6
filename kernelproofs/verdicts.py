"""The answer to a question, as users hold it."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from kernelproofs.checker.records import VERSIONS, Record
from kernelproofs.explanation import text
from kernelproofs.explanation.blocks import Block, Card, Grid, Panel, Qualification, Shown, first_steps, in_full
from kernelproofs.formula.setting import strings

Status = Literal["proved", "refuted", "unknown"]


@dataclass(frozen=True, repr=False)
class Verdict(Shown):
    """The answer to a question. It is true only when proved, and prints as the argument.

    `question` holds the question as given. `evidence` holds what replay checks, such as a "proof" or a "witness".
    `reading` (how the question was read), `argument` and `notes` are lines of text for the reader; `statement` and
    `explanation` hold the first two as data. `nearby` holds what was proved near a refuted claim.
    """

    kind: Literal["identity", "kernel", "shattering"]
    status: Status
    question: Record
    statement: tuple[Block, ...]
    evidence: Record = field(default_factory=dict)
    explanation: tuple[Block, ...] = ()
    notes: tuple[str, ...] = ()
    nearby: tuple[Verdict, ...] = ()

    def __bool__(self) -> bool:
        return self.status == "proved"

    def __repr__(self) -> str:
        return f"<Verdict {self.status}: {self.reading[0]}>"

    def __str__(self) -> str:
        lines = [*self.reading[1:], *self.argument, *self.notes]
        return "\n".join([f"{self.status}: {self.reading[0]}", *(f"  {line}" for line in lines)])

    @property
    def reading(self) -> tuple[str, ...]:
        return tuple(text.lines(self.statement))

    @property
    def argument(self) -> tuple[str, ...]:
        return tuple(text.lines(self.explanation))

    @property
    def witness(self) -> Record | None:
        return self.evidence.get("witness")

    def with_evidence(self, more: Record) -> Verdict:
        return replace(self, evidence={**self.evidence, **more})

    def withdrawn(self, reason: str) -> Verdict:
        """The same question, left unknown."""
        return replace(self, status="unknown", evidence={}, explanation=(), notes=(reason,), nearby=())

    def to_dict(self) -> dict[str, Any]:
        """A JSON record that `kernelproofs.replay` checks."""
        head = {**VERSIONS, "kind": self.kind, "status": self.status}
        words = {"reading": list(self.reading), "notes": text.lines(self.notes)}
        return copy.deepcopy({**head, **self.question, **self.evidence, **words})

    def page_items(self) -> list[Card]:
        return [self.card()]

    def card(self, *, is_brief: bool = False) -> Card:
        """A brief one, to stand within another, has only the statement and any proof."""
        stated, told = in_full(self.statement), in_full(self.explanation)
        headline, *scope = [line for line in stated if isinstance(line, str)]
        scope += [line for line in told if isinstance(line, Qualification)]
        points = [table for table in stated if isinstance(table, Grid)]
        steps = first_steps([block for block in told if not isinstance(block, Qualification)])
        panels = []
        if self.status == "proved":
            parts: dict[str, list[Block | Card]] = {"Points": [*points], "Proof": [*steps, *self.notes]}
            panels = [Panel(title, blocks, folds=True, is_main=True) for title, blocks in parts.items() if blocks]
        if is_brief:
            return Card(self.status, headline, scope, panels)
        if self.status == "unknown":
            panels = [Panel("Neither proved nor refuted", [*points, *steps, *self.notes])]
        if self.status == "refuted":
            panels = [Panel("Counterexample", [*points, *steps])]
            if self.notes or self.nearby:
                panels.append(Panel("What holds instead", [*self.notes, *(v.card(is_brief=True) for v in self.nearby)]))
        assumed = "; ".join(strings("assume", self.question.get("assume", ())))
        texts = [("Given", self.question["claim"]), ("With", assumed), ("Read as", str(headline))]
        as_text = Panel("As plain text", [Grid((), [row for row in texts if row[1]])], folds=True)
        return Card(self.status, headline, scope, [*panels, as_text])
