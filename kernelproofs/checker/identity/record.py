"""Checks the record of a verdict on an identity."""

from __future__ import annotations

from kernelproofs.checker.identity import goals, witnesses
from kernelproofs.checker.identity.lemmas import VALUE_RULES
from kernelproofs.checker.opinion import identities
from kernelproofs.checker.records import Record, Step, require
from kernelproofs.formula.claim import Claim, read_claim

RULES = {rule.name: rule for rule in [*goals.GOAL_RULES, *VALUE_RULES]}


def read_question(record: Record) -> Claim:
    context = {key: record[key] for key in ("dim", "vectors", "matrices", "assume")}
    return read_claim(record["claim"], **context, functions=record.get("functions"))


def check_record(record: Record) -> None:
    claim = read_question(record)
    if record["status"] == "refuted":
        check_witness(record["witness"], claim)
        return
    proof = Step.from_dict(record["proof"])
    require(proof.rule == "assumptions", "a proof starts from its assumptions and an example")
    require(proof.data["given"] == record["assume"], "the proof was made under other assumptions")
    check_proof(proof, claim)


def check_proof(proof: Step, claim: Claim) -> None:
    """The rules, and then the second opinion. Whatever is reported as proved comes through here."""
    identities.confirm_proof(goals.check(proof, claim.tree, claim.setting))


def check_witness(witness: Record, claim: Claim) -> witnesses.CheckedPoint:
    checked = witnesses.check_counterexample(witness, claim.tree, claim.setting)
    identities.confirm_counterexample(witness, checked.point, checked.statements, checked.closed)
    return checked
