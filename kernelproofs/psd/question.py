"""One question about a kernel, and the verdicts that searches give it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

from kernelproofs import budget
from kernelproofs.checker.kernel.witness import describe_witness
from kernelproofs.checker.records import Record, Status, Verdict
from kernelproofs.checker.setbacks import SETBACKS
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.formula.tree import Node
from kernelproofs.psd.argument import argument, obstacles, reading
from kernelproofs.psd.conditional import find_conditional_witness
from kernelproofs.psd.example import find_example
from kernelproofs.psd.proofs.search import ProofSearch
from kernelproofs.psd.witnesses import find_witness


class Question:
    def __init__(self, claim: str, dim: object, domain: str, assume: Sequence[str], kind: str = "psd") -> None:
        self.kernel = read_kernel(claim, dim, domain, assume)
        self.claim, self.assume, self.kind = claim, list(assume), kind

    def but(self, **changes: Any) -> Question:
        kernel = self.kernel
        own = {
            "claim": self.claim,
            "dim": kernel.dim,
            "domain": kernel.domain,
            "assume": self.assume,
            "kind": self.kind,
        }
        return Question(**{**own, **changes})

    @cached_property
    def proofs(self) -> ProofSearch | None:
        with suppress(*SETBACKS):
            if example := find_example(self.kernel):
                return ProofSearch(self.kernel, self.kind, example)
        return None

    def proved(self, steps: int) -> Verdict | None:
        """A checked proof, if the search finds one in this many more steps."""
        proofs = self.proofs
        with budget.within(steps=steps), suppress(*SETBACKS):
            if proofs and (found := proofs.run()):
                return self._verdict("proved", found[0], argument(found[1], self.kernel, self.kind))
        return None

    def missing_conditions(self) -> list[Node]:
        return self.proofs.missing_conditions() if self.proofs else []

    def refuted(self, effort: Literal["quick", "full"]) -> Verdict | None:
        search = find_conditional_witness if self.kind == "conditional" else find_witness
        with suppress(*SETBACKS):
            if (witness := search(self.kernel, effort)) is not None:
                return self._verdict("refuted", {"witness": witness}, describe_witness(self.kernel, witness))
        return None

    def unknown(self, *, timed_out: bool) -> Verdict:
        lines = (
            ["The time limit ran out; a longer timeout may help."] if timed_out else ["No counterexample was found."]
        )
        if proofs := vars(self).get("proofs"):
            with suppress(*SETBACKS):
                lines += obstacles(proofs)
        elif not timed_out:
            lines = ["No values that meet the assumptions were found, and a proof needs an example; simplify them."]
        return self._verdict("unknown", {}, lines)

    def _verdict(self, status: Status, evidence: Record, lines: Sequence[str]) -> Verdict:
        kernel = self.kernel
        question = {"claim": self.claim, "dim": kernel.dim, "domain": kernel.domain, "assume": self.assume}
        question["definiteness"] = self.kind
        return Verdict("kernel", status, question, reading(kernel, self.kind), evidence, tuple(lines))
