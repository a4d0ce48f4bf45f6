"""Decides a claim: a quick look for a counterexample, then a proof, then a longer look."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from kernelproofs import budget
from kernelproofs.ambiguity import resolution
from kernelproofs.ambiguity.asked import Asked
from kernelproofs.checker.identity import goals
from kernelproofs.checker.identity.record import check_record
from kernelproofs.checker.identity.witnesses import CheckedPoint, check_counterexample
from kernelproofs.checker.records import Record
from kernelproofs.errors import InputError
from kernelproofs.formula.claim import Claim
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import Apply
from kernelproofs.identities import explain
from kernelproofs.identities.diagnosis import diagnose
from kernelproofs.identities.point_search import find_counterexample
from kernelproofs.identities.proof_search import NoExample, Unproved, find_proof
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.readers import dispatch
from kernelproofs.rejection import ATTEMPT_FAILURES
from kernelproofs.search.acceptance import accepted
from kernelproofs.verdicts import Verdict

_QUICK_DRAWS, _LONG_DRAWS = 10, 600


def prove(
    claim: Any,
    *,
    dim: int | str = "n",
    vectors: Iterable[str] | Mapping[str, str | int] = (),
    matrices: Mapping[str, str] | None = None,
    assume: Iterable[str] = (),
    functions: Mapping[str, str] | None = None,
    timeout: float | None = 10,
) -> Verdict:
    """Prove or refute an identity or inequality, given as text or as a SymPy relation.

    Names are real scalars unless declared: `vectors` (`"x[i]"` for a family), `matrices` (each "spd",
    "symmetric", "invertible" or "general") or `functions` (each "scalar" or "vector"). Their size is n, unless
    it is given as in `vectors={"y": "m"}` and `matrices={"U": "n x m", "K": "m x m spd"}`. `assume` holds
    conditions such as `"s > 0"` and definitions such as `"D = inv(A + B)"`.
    """
    source = dispatch.read(claim, is_claim=True)
    asked = Asked.identity(source, dim=dim, vectors=vectors, matrices=matrices, functions=functions, assume=assume)
    verdict = resolution.decided(asked, decide_literally, budget.read_timeout(timeout))
    if (witness := verdict.witness) and (doubt := source.doubt({**witness["values"], "n": witness["n"]})):
        return verdict.withdrawn(doubt)
    return verdict


def decide_literally(asked: Asked, seconds: float, *, with_remarks: bool) -> Verdict:
    tree, setting = asked.literal
    assert isinstance(tree, Apply)
    search = _Search(Claim(tree, setting), asked.question, seconds)
    with budget.within(seconds), suppress(*ATTEMPT_FAILURES):
        try:
            search.run()
            if with_remarks:
                search.explain_refutation()
        except Disagreement as disagreement:
            return search.verdict.withdrawn(str(disagreement))
    return search.verdict


class _Search:
    """`verdict` is right at every moment, so the time limit may stop the search anywhere."""

    def __init__(self, claim: Claim, question: Record, seconds: float) -> None:
        self.claim, self.question, self.seconds = claim, question, seconds
        self.checked: CheckedPoint | None = None
        notes = ("The time limit ran out. A longer timeout, or smaller steps, may help.",)
        self.verdict = Verdict("identity", "unknown", question, explain.reading(claim, question), notes=notes)

    def run(self) -> None:
        with budget.within(self.seconds / 4):
            self.refute(_QUICK_DRAWS, 128)
        failed_in = self.claim.setting
        if self.verdict.status == "unknown":
            with budget.within(self.seconds * 0.7):
                failed_in = self.prove() or failed_in
        for setting in dict.fromkeys([failed_in.conditions, self.claim.setting.conditions]):
            if self.verdict.status == "unknown":
                self.refute(_LONG_DRAWS, 2048, setting)

    def explain_refutation(self) -> None:
        if (witness := self.verdict.witness) and self.checked:
            self.verdict = replace(self.verdict, explanation=explain.counterexample(witness, self.claim, self.checked))
            self.verdict = replace(self.verdict, notes=tuple(diagnose(self.claim, self.question, witness)))

    def refute(self, draws: int, bits: int, within: tuple[Any, ...] = ()) -> None:
        try:
            if witness := find_counterexample(self.claim.tree, self.claim.setting, draws, bits, within):
                check = partial(check_counterexample, witness, self.claim.tree, self.claim.setting)
                self.checked, hints = accepted(check)
                self.verdict = replace(self.verdict, status="refuted", evidence={"witness": witness, **hints}, notes=())
        except Disagreement:
            raise
        except ATTEMPT_FAILURES:
            return

    def prove(self) -> Setting | None:
        """On failure, the setting of the case that resisted."""
        try:
            proof = find_proof(self.claim.tree, self.claim.setting)
            proof = replace(proof, data={**proof.data, "given": self.question["assume"]})
            proved = replace(self.verdict, status="proved", evidence={"proof": proof.to_dict()}, notes=())
            proved = proved.with_evidence(accepted(partial(check_record, proved.to_dict()))[1])
        except Unproved as failure:
            if isinstance(failure, NoExample):
                _refuse_contradiction(failure.setting, self.claim.setting)
            self.verdict = replace(self.verdict, notes=("No proof was found. Smaller steps may help.",))
            with suppress(*ATTEMPT_FAILURES):
                self.verdict = replace(self.verdict, notes=tuple(explain.failure_lines(failure, self.claim)))
            return failure.resisting
        except Disagreement:
            raise
        except ATTEMPT_FAILURES as rejection:
            self.verdict = replace(self.verdict, notes=(f"The checker did not accept the proof found: {rejection}",))
            return None
        steps = explain.proof(proof)
        self.verdict = replace(proved, explanation=(steps,))
        self.verdict = replace(proved, explanation=(steps, *explain.common_form(proof, self.claim)))
        return None


def _refuse_contradiction(setting: Setting, given: Setting) -> None:
    """Names a set of conditions that contradict each other, and would not without any one of them."""
    if not goals.is_contradictory(setting):
        return
    for condition in setting.conditions:
        fewer = replace(setting, conditions=tuple(c for c in setting.conditions if c != condition))
        setting = fewer if goals.is_contradictory(fewer) else setting
    listed = " and ".join(map(show, setting.conditions))
    if set(setting.conditions) <= set(given.conditions):
        raise InputError(f"the assumptions are contradictory: nothing satisfies {listed}")
    raise InputError(f"the claim is vacuous or nowhere defined: nothing satisfies {listed}")
