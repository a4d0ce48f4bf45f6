"""A stored record as a verdict again, and on a page.

The checker reads a record's question and evidence, and not its "reading" or "notes", which could say anything.
So every word here is made afresh from what was checked.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

from kernelproofs import migration
from kernelproofs.ambiguity.asked import Asked
from kernelproofs.capacity import wording as shattering
from kernelproofs.checker.interface import ANY, PointSet
from kernelproofs.checker.records import Record, Step
from kernelproofs.errors import InputError
from kernelproofs.explanation.blocks import Block, Card, Grid, Panel, Shown, plain
from kernelproofs.explanation.prose import MAX_PLAIN
from kernelproofs.formula.claim import Claim
from kernelproofs.formula.tree import Apply
from kernelproofs.identities import explain
from kernelproofs.psd import argument
from kernelproofs.psd.features.wording import wording
from kernelproofs.rejection import Rejected
from kernelproofs.verdicts import Verdict

_Words = tuple[tuple[Block, ...], tuple[Block, ...]]  # the statement and the explanation
_MAX_NEARBY = 5


@dataclass(frozen=True)
class Replayed(Shown):
    """A record with the checker's objection to it. If there is none, `checked` is what the checker accepted."""

    record: Record
    objection: Rejected | None = None
    checked: Any = None

    @classmethod
    def of(cls, record: Record, timeout: float | None = 60) -> Replayed:
        try:
            current, checked = migration.checked(record, timeout=timeout)
        except Rejected as rejected:
            return cls(record, rejected)
        return cls(current, None, checked)

    def page_items(self) -> list[Card]:
        """A record has its status only if it replays."""
        record = self.record
        if self.objection is not None:
            claim, status = _text(record.get("claim", record.get("kernel"))), _text(record.get("status"))
            table = Grid(
                (), [("Its claim", claim), ("Its status, unconfirmed", status), ("Objection", str(self.objection))]
            )
            headline = "This record does not replay, so it establishes nothing."
            card = Card("rejected", headline, panels=[Panel("", [table])])
        elif record["kind"] == "features":
            card = wording(self.checked).card()
        else:
            card = replace(self.verdict(), nearby=_nearby(record)).card()
        return [replace(card, name=_text(record.get("id", "")))]

    def verdict(self) -> Verdict:
        assert self.objection is None
        record = self.record
        if record["kind"] == "features":
            raise InputError("the record is a feature map, not a verdict")
        words = {"identity": _identity, "kernel": _kernel, "shattering": _shattering}[record["kind"]]
        stated, told = words(record, self.checked)
        key = "proof" if record["status"] == "proved" else "witness"
        # A question about given points has no assumptions, so the checker has not read that field.
        is_about_points = record["kind"] == "shattering" and record["points"] != ANY
        question = {**record, "assume": []} if is_about_points else record
        return Verdict(record["kind"], record["status"], question, stated, {key: record[key]}, told)


def _text(value: object) -> str:
    """A field of a record that was not checked, which may hold anything."""
    return plain(value, MAX_PLAIN) if isinstance(value, str) else "(not text)"


def _nearby(record: Record) -> tuple[Verdict, ...]:
    """The proved neighbours of a refuted kernel. Its own replay does not cover them, so each is checked here."""
    others, verdicts = record.get("nearby"), []
    for other in others[:_MAX_NEARBY] if isinstance(others, list) else ():
        with suppress(InputError):
            if (replayed := Replayed.of(other)).objection is None and other.get("status") == "proved":
                verdicts.append(replayed.verdict())
    return tuple(verdicts)


def _identity(record: Record, checked: Any) -> _Words:
    tree, setting = Asked.of(record).literal
    claim = Claim(cast("Apply", tree), setting)
    if record["status"] == "refuted":
        return explain.reading(claim, record), explain.counterexample(record["witness"], claim, checked)
    proof = Step.from_dict(record["proof"])
    return explain.reading(claim, record), (explain.proof(proof), *explain.common_form(proof, claim))


def _kernel(record: Record, checked: Any) -> _Words:
    kind = record.get("definiteness", "psd")
    if record["status"] == "refuted":
        return argument.reading(checked.kernel, kind), argument.describe_witness(record["witness"], checked)
    return argument.reading(checked.kernel, kind), argument.argument(checked.theorem, checked.kernel, kind)


def _shattering(record: Record, checked: Any) -> _Words:
    if record["status"] == "refuted":
        stated = shattering.statement(PointSet.from_record(record), record, record["witness"])
        return stated, (shattering.FORBIDDEN, shattering.LIMITS)
    proof, told = Step.from_dict(record["proof"]), list[Block]()
    if proof.rule == "strict-kernel-shatters":
        told += ["The kernel is strictly positive definite:", *_kernel(proof.data["record"], checked)[1]]
    if proof.rule == "separator":
        terms = [f"({w})*k(x, p{i + 1})" for i, w in zip(proof.data["support"], proof.data["weights"], strict=True)]
        told.append(shattering.separates(f"{' + '.join(terms)} + ({proof.data['offset']})"))
    told.append(shattering.follows_by(proof.rule))
    if record["points"] != ANY:
        return shattering.statement(PointSet.from_record(record), record), (*told, shattering.LIMITS)
    kernel = checked.kernel
    return (shattering.shatters_any(kernel), *argument.reading(kernel, "strict")[1:]), tuple(told)
