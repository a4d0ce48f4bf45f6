"""Checks a record against the literal reading of its question, without searching."""

from __future__ import annotations

from kernelproofs.checker.records import FORMAT_VERSION, Record
from kernelproofs.rejection import require
from kernelproofs_solvers import tasks

# Each module has `check_record(record)`, which returns only if the evidence establishes the status.
_CHECKERS = {
    "features": "kernelproofs.checker.features.record",
    "identity": "kernelproofs.checker.identity.record",
    "kernel": "kernelproofs.checker.kernel.record",
    "shattering": "kernelproofs.checker.shattering",
}


def check_record(record: Record) -> object:
    """What the evidence was shown to establish. Raises `Rejected` if that is not the record's status."""
    require(record.get("version") == FORMAT_VERSION, "the record has no known format version")
    require(record["status"] in ("proved", "refuted"), "the record claims neither a proof nor a refutation")
    return tasks.load(_CHECKERS[record["kind"]]).check_record(record)
