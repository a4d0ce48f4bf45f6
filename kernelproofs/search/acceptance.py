"""Whatever is reported comes through here: the checker accepts it, and then the second opinion may object."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from kernelproofs import budget
from kernelproofs.algebra.hints import Adviser, Hint, advised_by
from kernelproofs.checker.features.record import Map
from kernelproofs.checker.identity.witnesses import CheckedPoint
from kernelproofs.checker.kernel.record import CheckedKernel
from kernelproofs.checker.records import FORMAT_VERSION, Record
from kernelproofs.checker.replay import check_record
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted
from kernelproofs.opinion import features, identities, kernels
from kernelproofs.rejection import OutOfTime, Rejected
from kernelproofs.search.adviser import Recorder
from kernelproofs.search.map_size import require_small_record

Checked = TypeVar("Checked")
# What a damaged record can raise on its way through a checker.
_MALFORMED = (ArithmeticError, AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def objection(record: Record, *, timeout: float | None = 60) -> str | None:
    """Why the record does not replay, or None if it does."""
    rejected = rejection(record, timeout=timeout)
    return None if rejected is None else str(rejected)


def rejection(record: Record, *, timeout: float | None = 60) -> Rejected | None:
    """The objection as an exception, whose class says what went wrong."""
    version = record.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        newest = f"this release reads up to {FORMAT_VERSION}"
        raise InputError(f"the record has format {quoted(version)}, and {newest}; upgrade")
    with budget.within(budget.read_timeout(timeout)):
        try:
            replayed(record)
        except Rejected as rejected:
            return rejected
        except InputError as error:
            return Rejected(f"the record is malformed: {error}")
        except _MALFORMED as error:
            return Rejected(f"the record is malformed: {type(error).__name__}: {', '.join(map(quoted, error.args))}")
        return None
    return OutOfTime("the time limit ran out")


def replayed(record: Record) -> tuple[object, Record]:
    """What the checker accepts of a record, and the hints that it followed. Raises `Rejected`.

    A record of this release is accepted on its own hints. Those of another release may be missing, or name other
    normal forms. So before a record is rejected, its hints are searched for again.
    """
    if record.get("kind") == "features" and record.get("version") == FORMAT_VERSION:
        require_small_record(record)
    check, listed = partial(check_record, record), record.get("hints", {})
    try:
        checked = advised_by(Adviser(listed), check)
    except (Rejected, InputError):
        return accepted(check)
    _second_opinion(checked)
    return checked, {"hints": listed}


def accepted(check: Callable[[], Checked]) -> tuple[Checked, Record]:
    """What a check of new evidence returns, and the field "hints" that its record needs.

    The check runs once to collect hints, and then as replay will run it, on those hints alone.
    """
    found: dict[str, list[Hint]] = {}
    advised_by(Recorder(found), check)
    checked = advised_by(Adviser(found), check)
    _second_opinion(checked)
    return checked, {"hints": found}


def _second_opinion(checked: object) -> None:
    match checked:
        case list():
            identities.confirm_proof(checked)
        case CheckedPoint():
            identities.confirm_counterexample(checked)
        case CheckedKernel():
            kernels.confirm_proof(checked)
        case Map():
            features.confirm_map(checked)
