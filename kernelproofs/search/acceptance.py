"""Whatever is reported comes through here: the checker accepts it, and then the second opinion may object."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from kernelproofs import budget
from kernelproofs.algebra.hints import Adviser, advised_by
from kernelproofs.checker.interface import CheckedKernel, CheckedPoint, Map, check_record
from kernelproofs.checker.records import FORMAT_VERSION, Record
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
    """Why a record in today's format does not replay, or None if it does."""
    try:
        replayed(record, timeout)
    except Rejected as rejected:
        return str(rejected)
    return None


def replayed(record: Record, timeout: float | None = 60) -> tuple[object, Record]:
    """What the checker accepts of a record in today's format, and its field "hints". Raises `Rejected`."""
    if isinstance(version := record.get("version"), int) and version > FORMAT_VERSION:
        newest = f"this release reads up to {FORMAT_VERSION}"
        raise InputError(f"the record has format {quoted(version)}, and {newest}; upgrade")
    with budget.within(budget.read_timeout(timeout)):
        try:
            if record.get("kind") == "features" and version == FORMAT_VERSION:
                require_small_record(record)
            return accepted(partial(check_record, record), record.get("hints"))
        except InputError as error:
            raise Rejected(f"the record is malformed: {error}") from None
        except _MALFORMED as error:
            details = ", ".join(map(quoted, error.args))
            raise Rejected(f"the record is malformed: {type(error).__name__}: {details}") from None
    raise OutOfTime("the time limit ran out")


def accepted(check: Callable[[], Checked], hints: Record | None = None) -> tuple[Checked, Record]:
    """What the check returns when it is run on hints alone, and the field "hints" that its record needs.

    Most evidence needs none. If those given do not suffice, they are searched for: the hints of another release may
    be missing, or name other normal forms.
    """
    listed = dict(hints or {})
    try:
        checked = advised_by(Adviser(listed), check)
    except (Rejected, InputError):
        listed = {}
        advised_by(Recorder(listed), check)
        checked = advised_by(Adviser(listed), check)
    _second_opinion(checked)
    return checked, {"hints": listed}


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
