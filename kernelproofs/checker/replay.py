"""Checks a stored record again, without searching."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module

from kernelproofs import budget
from kernelproofs.checker.records import FORMAT_VERSION, OutOfTime, Record, Rejected, require
from kernelproofs.errors import InputError
from kernelproofs.formula.parser import with_products_marked
from kernelproofs.formula.quoting import quoted

# Each module has `check_record(record)`, which returns only if the evidence establishes the status.
_CHECKERS = {
    "features": "kernelproofs.checker.features.record",
    "identity": "kernelproofs.checker.identity.record",
    "kernel": "kernelproofs.checker.kernel.record",
    "shattering": "kernelproofs.checker.shattering",
}
# What a damaged record can raise on its way through a checker.
_MALFORMED = (ArithmeticError, AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def replay(record: object, *, timeout: float | None = 60) -> bool:
    """Whether the record's evidence establishes its status for the question that it states."""
    return objection(record, timeout=timeout) is None


def objection(record: object, *, timeout: float | None = 60) -> str | None:
    """Why the record does not replay, or None if it does."""
    rejected = rejection(record, timeout=timeout)
    return None if rejected is None else str(rejected)


def rejection(record: object, *, timeout: float | None = 60) -> Rejected | None:
    """The objection as an exception, whose class says what went wrong."""
    if not isinstance(record, Mapping):
        raise InputError(f"a record is the dictionary that to_dict() returns, not {type(record).__name__}")
    record = with_head(record)
    version = record.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        newest = f"this release reads up to {FORMAT_VERSION}"
        raise InputError(f"the record has format {quoted(version)}, and {newest}; upgrade")
    with budget.within(budget.read_timeout(timeout)):
        try:
            require(version == FORMAT_VERSION, "the record has no known format version")
            require(record["status"] in ("proved", "refuted"), "the record claims neither a proof nor a refutation")
            import_module(_CHECKERS[record["kind"]]).check_record(upgraded(record))
        except Rejected as rejected:
            return rejected
        except InputError as error:
            return Rejected(f"the record is malformed: {error}")
        except _MALFORMED as error:
            return Rejected(f"the record is malformed: {type(error).__name__}: {', '.join(map(quoted, error.args))}")
        return None
    return OutOfTime("the time limit ran out")


def with_head(record: Record) -> Record:
    """Release 0.2.0 wrote a feature map with no version, kind or status."""
    is_bare_map = "features" in record and "kind" not in record
    return {"version": 1, "kind": "features", "status": "proved", **record} if is_bare_map else record


def upgraded(record: Record) -> Record:
    """The record, with its question spelled as today's parser needs it in order to mean the same."""

    def spelled(field: object) -> object:
        if isinstance(field, list):
            return list(map(spelled, field))
        return with_products_marked(field) if isinstance(field, str) and "[" in field else field

    fields = {key: spelled(record[key]) for key in ("claim", "kernel", "features", "assume") if key in record}
    match record.get("proof"):
        case {"data": {"given": given} as data}:
            fields["proof"] = {**record["proof"], "data": {**data, "given": spelled(given)}}
    return {**record, **fields}
