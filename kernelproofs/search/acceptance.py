"""Whatever is reported comes through here: the checker accepts it, and then the second opinion may object."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from kernelproofs import budget
from kernelproofs.algebra.hints import Adviser, Hint, advised_by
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
            return _on_its_hints(record)
        except InputError as error:
            raise Rejected(f"the record is malformed: {error}") from None
        except _MALFORMED as error:
            details = ", ".join(map(quoted, error.args))
            raise Rejected(f"the record is malformed: {type(error).__name__}: {details}") from None
    raise OutOfTime("the time limit ran out")


def _on_its_hints(record: Record) -> tuple[object, Record]:
    """The hints of another release may be missing, or name other normal forms. Then they are searched for again."""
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
