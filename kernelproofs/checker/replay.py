"""Checks a record against the literal reading of its question, without searching."""

from __future__ import annotations

from collections.abc import Mapping

from kernelproofs import budget
from kernelproofs.checker.records import FORMAT_VERSION, OutOfTime, Rejected, require
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted
from kernelproofs_solvers import tasks

# Each module has `check_record(record)`, which returns only if the evidence establishes the status.
_CHECKERS = {
    "features": "kernelproofs.checker.features.record",
    "identity": "kernelproofs.checker.identity.record",
    "kernel": "kernelproofs.checker.kernel.record",
    "shattering": "kernelproofs.checker.shattering",
}
# What a damaged record can raise on its way through a checker.
_MALFORMED = (ArithmeticError, AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def objection(record: object, *, timeout: float | None = 60) -> str | None:
    """Why the record does not replay, or None if it does."""
    rejected = rejection(record, timeout=timeout)
    return None if rejected is None else str(rejected)


def rejection(record: object, *, timeout: float | None = 60) -> Rejected | None:
    """The objection as an exception, whose class says what went wrong."""
    if not isinstance(record, Mapping):
        raise InputError(f"a record is the dictionary that to_dict() returns, not {type(record).__name__}")
    version = record.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        newest = f"this release reads up to {FORMAT_VERSION}"
        raise InputError(f"the record has format {quoted(version)}, and {newest}; upgrade")
    with budget.within(budget.read_timeout(timeout)):
        try:
            require(version == FORMAT_VERSION, "the record has no known format version")
            require(record["status"] in ("proved", "refuted"), "the record claims neither a proof nor a refutation")
            tasks.load(_CHECKERS[record["kind"]]).check_record(record)
        except Rejected as rejected:
            return rejected
        except InputError as error:
            return Rejected(f"the record is malformed: {error}")
        except _MALFORMED as error:
            return Rejected(f"the record is malformed: {type(error).__name__}: {', '.join(map(quoted, error.args))}")
        return None
    return OutOfTime("the time limit ran out")
