"""Proofs and verdicts as plain data."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

FORMAT_VERSION = 1
READING_VERSION = 1  # of the rules that looked for other readings of the question
VERSIONS = {"version": FORMAT_VERSION, "reading_version": READING_VERSION}
MAX_PROOF_DEPTH = 100

Status = Literal["proved", "refuted", "unknown"]
Record = Mapping[str, Any]


class Rejected(Exception):
    """The checker does not accept a step or a witness. That says nothing about the claim's truth."""


class OutOfTime(Rejected):
    """The check did not finish, so the record is neither accepted nor shown to be wrong."""


class Outdated(Rejected):
    """Evidence of this kind satisfied an earlier release, and does not show that the verdict is right."""


class Disagreement(Rejected):
    """Evaluation contradicts what the checker accepted. `what` says how, and `where` gives the values."""

    def __init__(self, what: str, where: str) -> None:
        super().__init__(what, where)
        self.what, self.where = what, where

    def __str__(self) -> str:
        return (
            f"A numerical check disagrees with the checker: {self.what} at {self.where}. "
            "This is a fault in kernelproofs, not in your input. Please send a bug report with this question."
        )


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


@dataclass(frozen=True)
class Rule:
    """A theorem that the checker trusts."""

    name: str
    statement: str
    source: str


@dataclass(frozen=True)
class Step:
    """`claim` follows from the premises by `rule`. `data` holds the rule's other inputs, as JSON."""

    rule: str
    claim: str
    premises: tuple[Step, ...] = ()
    data: Record = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        premises = [premise.to_dict() for premise in self.premises]
        return {"rule": self.rule, "claim": self.claim, "premises": premises, "data": copy.deepcopy(dict(self.data))}

    @classmethod
    def from_dict(cls, record: object, depth: int = 0) -> Step:
        require(depth <= MAX_PROOF_DEPTH, f"the proof is more than {MAX_PROOF_DEPTH} steps deep")
        match record:
            case {"rule": str(rule), "claim": str(claim), "premises": list(premises), "data": dict(data)}:
                return cls(rule, claim, tuple(cls.from_dict(premise, depth + 1) for premise in premises), data)
        raise Rejected("a step needs a rule, a claim, premises and data")

    def walk(self) -> Iterator[Step]:
        """Premises first, in the order that a reader needs them."""
        for premise in self.premises:
            yield from premise.walk()
        yield self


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

    def withdrawn(self, reason: str) -> Verdict:
        """The same question, left unknown."""
        return replace(self, status="unknown", evidence={}, argument=(), notes=(reason,))

    def to_dict(self) -> dict[str, Any]:
        """A JSON record that `kernelproofs.replay` checks."""
        head = {**VERSIONS, "kind": self.kind, "status": self.status}
        text = {"reading": list(self.reading), "notes": list(self.notes)}
        return copy.deepcopy({**head, **self.question, **self.evidence, **text})
