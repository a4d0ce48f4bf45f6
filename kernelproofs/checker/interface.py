"""What the checker offers besides `records`. Only the searches, which drive its rules, import its other modules."""

from __future__ import annotations

from collections.abc import Callable

from kernelproofs.checker.features import record as features
from kernelproofs.checker.features.record import Map
from kernelproofs.checker.identity import record as identity
from kernelproofs.checker.identity.witnesses import CheckedPoint
from kernelproofs.checker.kernel import record as kernel
from kernelproofs.checker.kernel import rules
from kernelproofs.checker.kernel.record import CheckedKernel
from kernelproofs.checker.records import FORMAT_VERSION, Record
from kernelproofs.checker.shattering import record as shattering
from kernelproofs.checker.shattering.record import ANY
from kernelproofs.checker.shattering.sample import PointSet
from kernelproofs.rejection import require

__all__ = ["ANY", "RULES", "CheckedKernel", "CheckedPoint", "Map", "PointSet", "check_record"]

RULES = {"identities": identity.RULES, "kernels": rules.RULES, "shattering": shattering.RULES}
_CHECKS: dict[str, Callable[[Record], object]] = {
    "features": features.check_record,
    "identity": identity.check_record,
    "kernel": kernel.check_record,
    "shattering": shattering.check_record,
}


def check_record(record: Record) -> object:
    """What the evidence establishes about the literal reading of the question. Raises `Rejected` if not its status."""
    require(record.get("version") == FORMAT_VERSION, "the record has no known format version")
    require(record["status"] in ("proved", "refuted"), "the record claims neither a proof nor a refutation")
    return _CHECKS[record["kind"]](record)
