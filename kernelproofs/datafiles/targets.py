"""The target column, as values to regress on or as labels."""

from __future__ import annotations

import re

import numpy as np

from kernelproofs.datafiles import categories, numbers
from kernelproofs.datafiles.columns import Array, Column
from kernelproofs.datafiles.text import listed, quoted
from kernelproofs.errors import InputError

MAX_CLASSES = 1000
MAX_ASSUMED_CLASSES = 30  # with more different whole numbers, a target may be a count or a price
_RARE = 0.05
_CODE = r"[-+]?0[0-9]+|[0-9]{16,}"  # 007 is not 7, and float64 would merge long ones
_NO_TARGET = "so the row has no target; remove the row or fill it in"


def read_values(column: Column) -> Array:
    values = numbers.read_numbers(column, ", and regression needs numbers")
    column.forbid(np.isnan(values), _NO_TARGET)
    return values


def read_labels(column: Column, *, as_written: bool, is_assumed: bool) -> tuple[Array, tuple[str, ...]]:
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
        return np.array(texts, object)[places], ()
    labels = values.astype(np.int64)
    return labels, tuple(texts[np.bincount(places[labels == label]).argmax()] for label in np.unique(labels))


def _values(column: Column) -> Array | None:
    """None for text. Words among numbers are labels like any other if they are common, and mistakes if rare."""
    words = ~column.matches(numbers.LOOKS_NUMERIC)
    texts, count = column.distinct[0], words.sum()
    has_units = any(re.search(r"[a-df-z]", text, re.IGNORECASE) for text in texts)
    is_few = len(texts) <= min(MAX_ASSUMED_CLASSES, len(words) / 2)
    if not numbers.is_numeric(column) or (is_few and count > max(1, _RARE * len(words))):
        return None
    if is_few and has_units and column.matches(r".*[a-df-z].*").mean() > _RARE and not count:
        return None
    advice = f"; if it is a label, pass --nominal {quoted(column.name)}"
    values = numbers.read_numbers(column, advice)
    column.forbid(np.isnan(values), _NO_TARGET + advice)
    return values


def _refuse_continuous(column: Column, values: Array) -> None:
    distinct = len(np.unique(values))
    if (values % 1).any() or distinct > min(MAX_ASSUMED_CLASSES, max(3, len(values) / 2)):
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
        places = categories.places_among(column, spelled(classes, ()))
    column.forbid(places < 0, f"which is not among the model's classes, {listed(spelled(classes, ()))}")
    return np.asarray(classes[places])


def spelled(classes: Array, spellings: tuple[str, ...]) -> list[str]:
    """Each class as the training file wrote it."""
    if len(spellings) == len(classes):
        return list(spellings)
    return [label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label) for label in classes]
