"""One question about a kernel, and the verdicts that searches give it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from kernelproofs import budget
from kernelproofs.checker.kernel.exclusions import left_out, without_zeros
from kernelproofs.checker.kernel.record import check_refutation
from kernelproofs.checker.records import Record
from kernelproofs.errors import InputError
from kernelproofs.explanation.blocks import Block
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.formula.tree import Node
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.psd.argument import argument, describe_witness, obstacles, reading
from kernelproofs.psd.conditional import find_conditional_witness
from kernelproofs.psd.example import find_example
from kernelproofs.psd.proofs.search import ProofSearch
from kernelproofs.psd.witnesses import find_witness
from kernelproofs.rejection import ATTEMPT_FAILURES
from kernelproofs.search.acceptance import accepted
from kernelproofs.verdicts import Status, Verdict
from kernelproofs_solvers.lazy import cached_property


class KernelQuestion:
    def __init__(self, claim: str, dim: object, domain: str, assume: Sequence[str], kind: str = "psd") -> None:
        self.kernel = read_kernel(claim, dim, domain, assume)
        self.claim, self.assume, self.kind = claim, list(assume), kind
        self.disagreement: Disagreement | None = None  # once there is one, the question stays unknown

    def but(self, **changes: Any) -> KernelQuestion:
        kernel = self.kernel
        own = {"claim": self.claim, "dim": kernel.dim, "domain": kernel.domain, "assume": self.assume}
        return KernelQuestion(**{**own, "kind": self.kind, **changes})

    @cached_property
    def excluded(self) -> list[Node]:
        """The question leaves out the parameters at which one of these is 0."""
        return left_out(self.kernel)

    @cached_property
    def proofs(self) -> ProofSearch | None:
        with suppress(*ATTEMPT_FAILURES):
            example = find_example(self.kernel)
            if example and self.excluded:
                try:
                    example = find_example(without_zeros(self.kernel, self.excluded))
                except InputError:  # the user's own assumptions can be met
                    return None
            if example:
                return ProofSearch(self.kernel, self.kind, example, self.excluded)
        return None

    def proved(self, steps: int) -> Verdict | None:
        """A checked proof, if the search finds one in this many more steps."""
        proofs = self.proofs
        with budget.within(steps=steps), suppress(*ATTEMPT_FAILURES):
            try:
                if proofs and not self.disagreement and (found := proofs.run()):
                    return self._verdict("proved", found[0], argument(found[1], self.kernel, self.kind))
            except Disagreement as disagreement:
                self.disagreement = disagreement
        return None

    def missing_conditions(self) -> list[Node]:
        return self.proofs.missing_conditions() if self.proofs else []

    def refuted(self, effort: Literal["quick", "full"]) -> Verdict | None:
        search = find_conditional_witness if self.kind == "conditional" else find_witness
        if self.disagreement:
            return None
        with suppress(*ATTEMPT_FAILURES):
            if (witness := search(without_zeros(self.kernel, self.excluded), effort, self.check)) is not None:
                violation, hints = accepted(partial(check_refutation, self.kernel, self.kind, witness))
                return self._verdict("refuted", {"witness": witness, **hints}, describe_witness(witness, violation))
        return None

    def check(self, witness: Record) -> None:
        """Raises `Rejected` unless the witness answers this question."""
        check_refutation(self.kernel, self.kind, witness)

    def unknown(self, *, timed_out: bool) -> Verdict:
        if self.disagreement:
            return self._verdict("unknown", {}, [str(self.disagreement)])
        lines = (
            ["The time limit ran out; a longer timeout may help."] if timed_out else ["No counterexample was found."]
        )
        if proofs := vars(self).get("proofs"):
            with suppress(*ATTEMPT_FAILURES):
                lines += obstacles(proofs)
        elif not timed_out:
            lines = ["No values that meet the assumptions were found, and a proof needs an example; simplify them."]
        return self._verdict("unknown", {}, lines)

    def _verdict(self, status: Status, evidence: Record, blocks: Sequence[Block]) -> Verdict:
        kernel = self.kernel
        question = {"claim": self.claim, "dim": kernel.dim, "domain": kernel.domain, "assume": self.assume}
        question["definiteness"] = self.kind
        # The time may have run out, so the excluded set is stated only if it has been found already.
        read = reading(kernel, self.kind, vars(self).get("excluded", []))
        return Verdict("kernel", status, question, read, evidence, tuple(blocks))
