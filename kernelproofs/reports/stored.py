"""A stored record as a verdict again.

The checker reads a record's question and evidence, and not its "reading" or "notes", which could say anything.
So every word here is made afresh from what was checked.
"""

from __future__ import annotations

from dataclasses import dataclass

from kernelproofs.checker.features.record import check_record as checked_map
from kernelproofs.checker.identity.record import read_question
from kernelproofs.checker.kernel.record import check_proof
from kernelproofs.checker.records import Record, Step
from kernelproofs.checker.shattering.record import ANY
from kernelproofs.checker.shattering.sample import PointSet
from kernelproofs.errors import InputError
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.formula.printer import show
from kernelproofs.identities import explain
from kernelproofs.migration import rejection, upgraded
from kernelproofs.psd import argument
from kernelproofs.psd.argument import describe_witness
from kernelproofs.psd.features.wording import Wording, wording
from kernelproofs.verdicts import Verdict

_Words = tuple[tuple[str, ...], tuple[str, ...]]  # the reading and the argument


@dataclass(frozen=True)
class Replayed:
    """A record with the checker's objection to it, which is None if it replays."""

    record: Record
    objection: str | None

    @classmethod
    def of(cls, record: Record, timeout: float | None = 60) -> Replayed:
        rejected = rejection(record, timeout=timeout)
        return cls(record, None if rejected is None else str(rejected))

    @property
    def is_map(self) -> bool:
        """Whether this is a feature map that replays."""
        return self.objection is None and upgraded(self.record)["kind"] == "features"

    def wording(self) -> Wording:
        return wording(checked_map(upgraded(self.record)))

    def verdict(self) -> Verdict:
        assert self.objection is None
        if self.is_map:
            raise InputError("the record is a feature map, not a verdict")
        record = upgraded(self.record)
        reading, lines = {"identity": _identity, "kernel": _kernel, "shattering": _shattering}[record["kind"]](record)
        keys = ("proof",) if record["status"] == "proved" else ("witness", "nearby")
        evidence = {key: record[key] for key in keys if key in record}
        return Verdict(record["kind"], record["status"], record, reading, evidence, lines)


def _identity(record: Record) -> _Words:
    claim = read_question(record)
    if record["status"] == "refuted":
        return explain.reading(claim), tuple(explain.counterexample_lines(record["witness"], claim))
    return explain.reading(claim), tuple(explain.proof_lines(Step.from_dict(record["proof"]), claim))


def _kernel(record: Record) -> _Words:
    kernel = read_kernel(record["claim"], record["dim"], record["domain"], record["assume"])
    kind = record.get("definiteness", "psd")
    if record["status"] == "refuted":
        return argument.reading(kernel, kind), tuple(describe_witness(kernel, record["witness"]))
    return argument.reading(kernel, kind), argument.argument(check_proof(kernel, kind, record).theorem, kernel, kind)


def _shattering(record: Record) -> _Words:
    lines: tuple[str, ...] = ()
    if record["status"] == "proved" and record["proof"]["rule"] == "strict-kernel-shatters":
        lines = ("The kernel is strictly positive definite:", *_kernel(record["proof"]["data"]["record"])[1])
    if record["points"] == ANY:
        kernel = read_kernel(record["claim"], record["dim"], record["domain"], record["assume"])
        where = argument.reading(kernel, "strict")[1:]
        return (f"k(x, z) = {show(kernel.tree)} shatters any m distinct points", *where), lines
    sample = PointSet.from_record(record)
    if record["status"] == "proved" and record["proof"]["rule"] == "separator":
        data = record["proof"]["data"]
        terms = [f"({w})*k(x, p{i + 1})" for i, w in zip(data["support"], data["weights"], strict=True)]
        lines = (f"f(x) = {' + '.join(terms)} + ({data['offset']}) has each point's label as its sign.",)
    lines += ("Where the formula is singular, its limit is taken as its value.",)
    does = "realises the given labels on" if "labels" in record else "shatters"
    claim = f"{show(sample.instance.kernel.tree)} {does} these points, {'with' if sample.bias else 'without'} a bias"
    values = ", ".join(f"{name} = {value}".replace("'", "") for name, value in record["params"].items())
    return (f"k(x, z) = {claim}", *[f"where {values}"] * bool(values)), lines
