"""Finds the columns that name a row and measure nothing: ids, row counters, dates and timestamps.

A model that uses one learns the order of the file, and fails on new rows, whose values lie beyond those it saw.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kernelproofs.datafiles import numbers
from kernelproofs.datafiles.columns import Array, Column, mask
from kernelproofs.datafiles.text import words

# These match a name's words, which are in lower case with a space between them.
ID_NAME = (
    r"(.* )?(id|uid|uuid|guid|identifier|(row|user|customer|patient|sample|record|order|item)id)|id .*"
    r"|(row|record|case|obs|serial|line|s|sr|sl) ?(no|nr|num|number|names?|index)"
    r"|index|idx|key|pk|row|no|nr|#|unnamed 0|level 0"
)
_NUMBERING_NAME = r"(.* )?(no|nr|num|number|nummer|numero|code|key|ref|serial)"
_TIME_NAME = r"(.* )?((?<!to )date|datum|fecha|datetime|time ?stamp|ts|dob)( .*)?|(created|updated|modified)( at| on)?"
_MONTH, _DAY, _YEAR = "(0[1-9]|1[0-2])", "(0[1-9]|[12][0-9]|3[01])", "(19|20)[0-9]{2}"
# Such as 20240405 with or without a time, 202404, and 05042024 in either order, which loses its first 0.
_DATES = (
    f"{_YEAR}{_MONTH}{_DAY}([0-9]{{2}}){{0,3}}",
    _YEAR + _MONTH,
    f"([1-9]|{_DAY}){_DAY}(19[5-9]|20[0-4])[0-9]",
)
_ISO_DATE = rf"{_YEAR}[-/]{_MONTH}[-/]{_DAY}(?:[ T][0-9:.]+ ?(?:Z|UTC|[-+][0-9:]+)?)?"
_QUANTITY_NAME = (
    r"[xt] ?\d*|(.* )?(age|years?|months?|weeks?|days?|hours?|minutes?|seconds?|time|dose|size|area|length|width"
    r"|height|depth|weight|mass|volume|distance|speed|temp|temperature|pressure|angle|price|cost|income|salary"
    r"|revenue|amount|population|count|score|kg|mg|km|cm|mm)( .*)?"
)
_FEW = 10  # fewer values than this show no pattern
_LONG = 10_000  # a smaller number is no date
_UNIX_SECONDS = 946_684_800, 2_208_988_800  # the years 2000 to 2040
_SURPRISING_TIES = 4.0
_SIGNIFICANT = 2.5  # standard errors


class Evidence(Enum):
    """CERTAIN if a column's name or its dates show it. The others say how the target goes with a suspect column."""

    CERTAIN = auto()
    UNRELATED = auto()
    RELATED = auto()
    RELATED_IN_FILE_ORDER = auto()  # the column ascends, so the pattern may be no more than the order of the rows
    SORTED = auto()  # a file that was sorted by its target and then numbered, or a feature that decides the target


@dataclass(frozen=True)
class Finding:
    """`kind` completes "it looks like"."""

    kind: str
    evidence: Evidence


def screen(column: Column, y: Array | None, *, has_classes: bool) -> Finding | None:
    """None for an ordinary feature."""
    name = words(column.name)
    if kind := _kind_of_text(column, name):
        return Finding(kind, Evidence.CERTAIN)
    if not _may_label_rows(column.head, name) or not numbers.is_numeric(column):
        return None
    values = numbers.read_numbers(column, numbers.feature_advice(column.name))
    has_value = ~np.isnan(values)
    values = values[has_value]
    if not len(values) or values.min() < 0:
        return None
    if kind := _evident_kind(name, values):
        return Finding(kind, Evidence.CERTAIN)
    # R calls its row names X when it reads them back.
    if (re.fullmatch(_QUANTITY_NAME, name) and column.name != "X") or not (kind := _suspected_kind(name, values)):
        return None
    return Finding(kind, Evidence.UNRELATED if y is None else _relation(values, y[has_value], has_classes))


def _kind_of_text(column: Column, name: str) -> str | None:
    """What a column of text looks like. With few different values, even dates and ids are categories."""
    is_date = column.head.matches(f"{_ISO_DATE}|{numbers.MISSING}").all() and column.head.matches(_ISO_DATE).any()
    is_id = re.fullmatch(ID_NAME, name) and not numbers.is_numeric(column.head)
    if not (is_date or is_id) or (distinct := len(column.distinct[0])) <= _FEW:
        return None
    if is_id:
        return "an id" if distinct > 0.9 * len(column.cells) else None
    return "a date" if column.matches(f"{_ISO_DATE}|{numbers.MISSING}").all() else None


def is_group_code(column: Column) -> bool:
    """Such as store_id: a few whole numbers that name groups of rows, so that their order means nothing."""
    if words(column.name).split()[-1:] != ["id"] or not column.matches("[0-9]+").all():
        return False
    return 2 < len(column.distinct[0]) <= min(_FEW, len(column.cells) // 2)


def _relation(values: Array, y: Array, has_classes: bool) -> Evidence:
    along = y[np.argsort(values, kind="stable")]
    if _is_sorted(along, has_classes):
        return Evidence.SORTED if _is_counter(values) or _ascends(values) else Evidence.RELATED
    if not _has_pattern(along, has_classes):
        return Evidence.UNRELATED
    return Evidence.RELATED_IN_FILE_ORDER if _ascends(values) else Evidence.RELATED


def is_constant(column: Column) -> bool:
    """Whether it holds one number throughout."""
    if any(len(pc.unique(part.text)) > 1 for part in (column.head, column)):
        return False
    return numbers.is_numeric(column.head) and not column.head.matches(numbers.MISSING).any()


def _may_label_rows(head: Column, name: str) -> bool:
    """The first cells rule out most columns, which saves reading them whole."""
    if re.fullmatch(f"{ID_NAME}|{_TIME_NAME}", name):
        return True
    return bool(head.matches(rf"[0-9]+(?:[.,]0+)?|[0-9]{{9}}.*|[0-9.]+e\+?[0-9]+|{numbers.MISSING}").all())


def _evident_kind(name: str, values: Array) -> str | None:
    is_whole, distinct = not (values % 1).any(), len(np.unique(values))
    if is_whole and re.fullmatch(ID_NAME, name):
        is_unique = distinct == len(values)
        if is_unique or (distinct > _FEW and "id" in name.split()) or distinct > max(_FEW, 0.9 * len(values)):
            return "an id"
    if (re.fullmatch(_TIME_NAME, name) and values.min() >= _LONG) or (is_whole and _are_dates(values)):
        return "a date"
    if re.search(r"\b(t|time|epoch|unix|at)\b", name) and _are_timestamps(values):
        return "a timestamp"
    return None


def _suspected_kind(name: str, values: Array) -> str | None:
    if len(values) < _FEW:
        return None
    if values.min() < values.max() and _are_timestamps(values):
        return "a timestamp"
    if (values % 1).any() or len(np.unique(values)) < len(values):
        return None
    if _is_counter(values):
        return "a row counter"
    digits = len(f"{values.min():.0f}")
    is_code = digits == len(f"{values.max():.0f}") and digits >= (5 if _ascends(values) else 6)
    return "an id" if is_code or re.fullmatch(_NUMBERING_NAME, name) else None


def _are_dates(values: Array) -> bool:
    if values.min() < 1900_01 or values.max() >= 1e14:
        return False
    texts = pa.array(values.astype(np.int64)).cast(pa.string())
    return any(mask(pc.match_substring_regex(texts, f"^{pattern}$")).all() for pattern in _DATES)


def _are_timestamps(values: Array) -> bool:
    """In seconds since 1970, or their thousandths, millionths or billionths."""
    first, last = _UNIX_SECONDS
    return any(first * unit <= values.min() and values.max() <= last * unit for unit in (1, 1e3, 1e6, 1e9))


def _is_counter(values: Array) -> bool:
    """Whether different whole numbers lie so close together that measurements would have had ties."""
    gaps = np.diff(np.unique(values))
    if len(gaps) < len(values) - 1 or (gaps % 1).any() or gaps.max() >= 2**53:
        return False
    places = gaps.sum() / np.gcd.reduce(gaps.astype(np.int64)) + 1
    return bool(len(values) * len(gaps) / 2 / places >= _SURPRISING_TIES)


def _ascends(values: Array) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def _is_sorted(y: Array, has_classes: bool) -> bool:
    """Classes count as sorted if each is in one block or two, as when two sorted files are joined."""
    if has_classes:
        return bool(np.count_nonzero(y[1:] != y[:-1]) < 2 * len(np.unique(y)))
    return _ascends(y) or _ascends(y[::-1])


def _has_pattern(y: Array, has_classes: bool) -> bool:
    """Whether neighbours are more alike, or the trend is steeper, than chance would make them."""
    codes, counts = np.unique(y, return_inverse=True, return_counts=True)[1:]
    ranks = (np.cumsum(counts) - counts / 2)[codes]
    correlations = [abs(np.corrcoef(ranks, np.arange(len(y)))[0, 1])]
    if has_classes:
        chance = float(np.square(counts / len(y)).sum())
        correlations.append((np.mean(codes[1:] == codes[:-1]) - chance) / np.sqrt(chance * (1 - chance)))
    else:
        correlations.append(np.corrcoef(ranks[1:], ranks[:-1])[0, 1])
    return bool(max(correlations) * np.sqrt(len(y)) > _SIGNIFICANT)
