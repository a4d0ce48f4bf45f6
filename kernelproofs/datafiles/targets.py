"""The target column, as values to regress on or as labels."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kernelproofs.datafiles import categories, numbers
from kernelproofs.datafiles.columns import TEXT, Array, Column
from kernelproofs.datafiles.text import listed
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted

MAX_CLASSES = 1000
MAX_ASSUMED_CLASSES = 30  # with more different whole numbers, a target may be a count or a price
_RARE = 0.05
_LONG = r"[0-9]{16,}"  # float64 would merge these
_CODE = rf"[-+]?0[0-9]+|{_LONG}"  # in a table, 007 is not 7
_DIGITS = r"[-+−]?[0-9.,]+(?:e[-+]?[0-9]+)?"
_NO_TARGET = "so the row has no target; remove the row or fill it in"
_MARKS_MISSING = (
    "which usually marks a missing label; remove the row or fill it in, or pass --nominal {} if it is a class"
)
_NO_LABEL = (
    rf"{numbers.MISSING}|\?+|[–—_]+|n\.a\.?|#[a-z/0]+[!?]|nat|nil"
    r"|[(<\[]?(?:na|null|none|blank|empty|missing|unknown|undefined|unlabell?ed|not available)[)>\]]?"
)
_SENTINELS = (-99, -999, -9999)
_MANY_CLASSES = 12
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f"}
_REGIONS = {"EU", "EMEA", "APAC", "LATAM"}


def read_values(column: Column) -> Array:
    values = numbers.read_numbers(column, ", and regression needs numbers")
    column.forbid(np.isnan(values), _NO_TARGET)
    return values


def read_labels(
    column: Column, *, as_written: bool, is_task_assumed: bool, by_value: bool = False
) -> tuple[Array, dict[int, str]]:
    """Each row's label and, if labels are whole numbers, the file's usual spelling of each class.

    `is_task_assumed` says that no estimator was named, so a target that may be continuous is refused.
    `by_value` says that labels which are equal as numbers are one class, as they are to LIBSVM.
    """
    column.forbid(column.matches(""), _NO_TARGET)
    code = _LONG if by_value else _CODE
    values = None if as_written else _values(column, code)
    if by_value and values is not None and not column.matches(code).any():
        usual = _usual_spellings(column, values)
        column = replace(column, cells=pa.array([usual[value] for value in values.tolist()], TEXT))
    texts, places = column.distinct
    if is_task_assumed and values is not None:
        _refuse_continuous(column, values)
    if len(texts) > MAX_CLASSES:
        found = f"the column {quoted(column.name)} has {len(texts):,} different labels"
        raise InputError(f"{column.origin.name}: {found}, and the limit is {MAX_CLASSES:,} classes")
    if values is None or (values % 1).any() or abs(values).max() >= 2**53 or column.matches(code).any():
        if not as_written:
            _refuse_missing(column)
            categories.refuse_slips(column)
        return np.array(texts, object)[places], {}
    if not by_value and values.min() in _SENTINELS and np.unique(values)[1:].min(initial=0) >= -1:
        column.refuse(values == values.min(), _MARKS_MISSING.format(quoted(column.name)))
    return values.astype(np.int64), {int(value): text for value, text in _usual_spellings(column, values).items()}


def _usual_spellings(column: Column, values: Array) -> dict[float, str]:
    texts, places = column.distinct
    rarest_first = np.unique(places, return_index=True)[1][np.argsort(np.bincount(places), kind="stable")]
    return {float(values[row]): texts[places[row]] for row in rarest_first}


def _refuse_missing(column: Column) -> None:
    texts, places = column.distinct
    for place, text in enumerate(texts):
        if not re.fullmatch(_NO_LABEL, text, re.IGNORECASE):
            continue
        is_own, name = places == place, quoted(column.name)
        if not _is_class(text, [other for other in texts if other != text], is_own):
            column.refuse(is_own, _MARKS_MISSING.format(name))
        if text != "-":
            found = f"{quoted(text)} in the column {name} is taken as a class"
            warnings.warn(f"{found}; if it marks a missing label, remove those rows", stacklevel=1)


def _is_class(text: str, others: list[str], is_own: Array) -> bool:
    """Whether a mark of a missing value belongs with the other labels, as `None` does with `Mild` and `Severe`."""
    if text == "-":
        return "+" in others
    if text != "NA" and text.lower() not in ("none", "unknown"):
        return False
    if len(others) == 1:
        return True
    if {other.lower() for other in others} <= _ANSWERS:
        return False
    if text == "NA":
        return bool(_REGIONS & set(others)) or all(re.fullmatch("[A-Z]{2}", other) for other in others)
    is_written_alike = all(other[0].isalpha() and other[0].isupper() == text[0].isupper() for other in others)
    return is_written_alike and _is_common(is_own)


def _is_common(rows: Array) -> bool:
    return bool(rows.sum() > max(1, _RARE * len(rows)))


def _values(column: Column, code: str) -> Array | None:
    """The labels as numbers, or None if they are text. Words among numbers are labels if common, and else mistakes."""
    if not numbers.is_numeric(column):
        return None
    is_name = column.matches(code) | ~column.matches(f"{_DIGITS}|{numbers.MISSING}")
    if _are_few(len(column.distinct[0]), len(is_name)) and _is_common(is_name):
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
    if distinct > _MANY_CLASSES:
        found = f"the {distinct} numbers in the column {quoted(column.name)} are taken as classes"
        warnings.warn(f"{found}; if they measure something, pass --estimator svr", stacklevel=1)


def places_among(column: Column, classes: Array) -> Array:
    """Each row's place among a fitted model's classes, or -1. Labels match by spelling, or else as numbers."""
    if classes.dtype.kind in "iuf":
        places, by_value = np.full(len(column.cells), -1), {value: k for k, value in enumerate(classes.tolist())}
    else:
        names = spelled(classes, {})
        places, by_value = categories.places_among(column, names), {_number(name): k for k, name in enumerate(names)}
    by_value.pop(None, None)
    if (places >= 0).all() or not by_value:
        return places
    texts, own = replace(column, cells=numbers.with_points(column)).distinct
    return np.where(places >= 0, places, np.array([by_value.get(_number(text), -1) for text in texts], int)[own])


def _number(text: str) -> float | None:
    if re.fullmatch(r"[-+]?[0-9]{1,100}", text):
        return int(text)
    return float(text) if re.fullmatch(numbers.NUMBER, text) else None


def is_missing(column: Column) -> Array:
    """Which rows have a mark of a missing label."""
    return column.matches(_NO_LABEL)


def as_classes(column: Column, classes: Array) -> Array:
    """The column in terms of a fitted model's classes."""
    places = places_among(column, classes)
    column.forbid(places < 0, f"which is not among the model's classes, {listed(spelled(classes, {}))}")
    return np.asarray(classes[places])


def spelled(classes: Array, spellings: Mapping[int, str]) -> list[str]:
    """Each class as the training file wrote it."""
    return [spellings.get(label, str(label)) for label in classes]
