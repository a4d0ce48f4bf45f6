"""The target column, as values to regress on or as labels."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from kernelproofs.datafiles import categories, numbers
from kernelproofs.datafiles.columns import Array, Column
from kernelproofs.datafiles.text import listed
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted

MAX_CLASSES = 1000
MAX_ASSUMED_CLASSES = 30  # with more different whole numbers, a target may be a count or a price
_RARE = 0.05
_CODE = r"[-+]?0[0-9]+|[0-9]{16,}"  # 007 is not 7, and float64 would merge long ones
_DIGITS = r"[-+−]?[0-9.,]+(?:e[-+]?[0-9]+)?"
_NO_TARGET = "so the row has no target; remove the row or fill it in"


def read_values(column: Column) -> Array:
    values = numbers.read_numbers(column, ", and regression needs numbers")
    column.forbid(np.isnan(values), _NO_TARGET)
    return values


def read_labels(column: Column, *, as_written: bool, is_assumed: bool) -> tuple[Array, dict[int, str]]:
    """Each row's label and, if labels are whole numbers, the file's usual spelling of each class.

    `is_assumed` says that nobody asked for classification, so a target that may be continuous is refused.
    """
    column.forbid(column.matches(""), _NO_TARGET)
    texts, places = column.distinct
    values = None if as_written else _values(column)
    if is_assumed and values is not None:
        _refuse_continuous(column, values)
    if len(texts) > MAX_CLASSES:
        found = f"the column {quoted(column.name)} has {len(texts):,} different labels"
        raise InputError(f"{column.origin.name}: {found}, and the limit is {MAX_CLASSES:,} classes")
    if values is None or (values % 1).any() or abs(values).max() >= 2**53 or column.matches(_CODE).any():
        categories.refuse_slips(column, as_written=as_written)
        return np.array(texts, object)[places], {}
    labels = values.astype(np.int64)
    rarest_first = np.unique(places, return_index=True)[1][np.argsort(np.bincount(places), kind="stable")]
    return labels, {int(labels[row]): texts[places[row]] for row in rarest_first}


def _values(column: Column) -> Array | None:
    """None for text. Words among numbers are labels like any other if they are common, and mistakes if rare."""
    if not numbers.is_numeric(column):
        return None
    is_name = column.matches(_CODE) | ~column.matches(f"{_DIGITS}|{numbers.MISSING}")
    if _are_few(len(column.distinct[0]), len(is_name)) and is_name.sum() > max(1, _RARE * len(is_name)):
        return None
    advice = f"; if it is a label, pass --nominal {quoted(column.name)}"
    values = numbers.read_numbers(column, advice)
    column.forbid(np.isnan(values), _NO_TARGET + advice)
    return values


def _are_few(labels: int, rows: int) -> bool:
    return labels <= min(MAX_ASSUMED_CLASSES, max(3, rows // 2))


def _refuse_continuous(column: Column, values: Array) -> None:
    distinct = len(np.unique(values))
    if (values % 1).any() or not _are_few(distinct, len(values)):
        raise InputError(
            f"{column.origin.name}: the column {quoted(column.name)} looks continuous, with {distinct:,} different "
            f"numbers such as {listed(column.distinct[0][:3])}; pass --estimator svr for regression, "
            "or --estimator svc if they are classes"
        )


def known_labels(column: Column, classes: Array) -> Array:
    """The column in terms of a fitted model's classes."""
    if classes.dtype.kind in "iuf":
        values = numbers.read_numbers(column)
        places = np.where(np.isin(values, classes), np.searchsorted(classes, values), -1)
    else:
        places = categories.places_among(column, spelled(classes, {}))
    column.forbid(places < 0, f"which is not among the model's classes, {listed(spelled(classes, {}))}")
    return np.asarray(classes[places])


def spelled(classes: Array, spellings: Mapping[int, str]) -> list[str]:
    """Each class as the training file wrote it."""
    return [spellings.get(label, str(label)) for label in classes]
