"""Checks the record of a verdict on an identity."""

from __future__ import annotations

from kernelproofs.checker.identity import goals, witnesses
from kernelproofs.checker.identity.lemmas import VALUE_RULES
from kernelproofs.checker.records import Record, Step
from kernelproofs.formula.claim import Claim, read_claim
from kernelproofs.rejection import require

RULES = {rule.name: rule for rule in [*goals.GOAL_RULES, *VALUE_RULES]}


def read_question(record: Record) -> Claim:
    context = {key: record[key] for key in ("dim", "vectors", "matrices", "assume")}
    return read_claim(record["claim"], **context, functions=record.get("functions"))


def check_record(record: Record) -> list[goals.Checked] | witnesses.CheckedPoint:
    claim = read_question(record)
    if record["status"] == "refuted":
        return witnesses.check_counterexample(record["witness"], claim.tree, claim.setting)
    proof = Step.from_dict(record["proof"])
    require(proof.rule == "assumptions", "a proof starts from its assumptions and an example")
    require(proof.data["given"] == record["assume"], "the proof was made under other assumptions")
    return goals.check(proof, claim.tree, claim.setting)
