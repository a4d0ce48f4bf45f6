"""Proofs as plain data."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from kernelproofs.rejection import Rejected, require

FORMAT_VERSION = 2
READING_VERSION = 1  # of the rules that looked for other readings of the question
VERSIONS = {"version": FORMAT_VERSION, "reading_version": READING_VERSION}
MAX_PROOF_DEPTH = 100

Record = Mapping[str, Any]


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
