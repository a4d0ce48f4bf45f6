"""The answer to a question, as users hold it."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from kernelproofs.checker.records import VERSIONS, Record

Status = Literal["proved", "refuted", "unknown"]


@dataclass(frozen=True, repr=False)
class Verdict:
    """The answer to a question. It is true only when proved, and prints as the argument.

    `question` holds the question as given, and `reading` how it was read. `evidence` holds what
    replay checks, such as a "proof" or a "witness". `argument` and `notes` are text for the reader.
    """

    kind: Literal["identity", "kernel", "shattering"]
    status: Status
    question: Record
    reading: tuple[str, ...]
    evidence: Record = field(default_factory=dict)
    argument: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.status == "proved"

    def __repr__(self) -> str:
        return f"<Verdict {self.status}: {self.reading[0]}>"

    def __str__(self) -> str:
        lines = [*self.reading[1:], *self.argument, *self.notes]
        return "\n".join([f"{self.status}: {self.reading[0]}", *(f"  {line}" for line in lines)])

    def _repr_html_(self) -> str:
        from kernelproofs.reports import fragment

        return fragment(self)

    @property
    def witness(self) -> Record | None:
        return self.evidence.get("witness")

    def with_evidence(self, more: Record) -> Verdict:
        return replace(self, evidence={**self.evidence, **more})

    def withdrawn(self, reason: str) -> Verdict:
        """The same question, left unknown."""
        return replace(self, status="unknown", evidence={}, argument=(), notes=(reason,))

    def to_dict(self) -> dict[str, Any]:
        """A JSON record that `kernelproofs.replay` checks."""
        head = {**VERSIONS, "kind": self.kind, "status": self.status}
        text = {"reading": list(self.reading), "notes": list(self.notes)}
        return copy.deepcopy({**head, **self.question, **self.evidence, **text})
