"""Which columns hold numbers, and which numbers. The patterns are read by both `re` and Arrow."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kernelproofs.datafiles.columns import Array, Column
from kernelproofs.formula.quoting import quoted

MISSING = r"|na|n/a|nan|null|none|\?|-+|\.|#n/a|<na>|\\n"
_EXPONENT, _SPACES = r"(?:[eE][-+]?[0-9]+)?", " \u00a0\u202f'’"
NUMBER = rf"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}"
_FEW_CELLS = 3  # fewer may all have three decimals by chance
_WITH_COMMA = rf"[-+−]?[0-9]*,[0-9]+{_EXPONENT}"
_THOUSANDS = r"[-+−]?[1-9][0-9]{0,2}[%s][0-9]{3}"
_GROUPED = r"[-+]?[1-9][0-9]{0,2}(?:[%s][0-9]{3})+(?:[%s][0-9]*)?"
_CURRENCY = "$£¥\u20a0-\u20c0"
# Also what is a number to a reader but not to us, such as $1,200, (5), 45% or 12 kg.
LOOKS_NUMERIC = (
    rf"(?:USD|EUR|GBP|CHF|JPY|CNY|INR|[A-Z]{{1,2}}\$)?[-+−–(<>~{_CURRENCY}{_SPACES}]*"
    rf"[.,]?[0-9０-９][0-9０-９.,{_SPACES}]*{_EXPONENT}"
    rf"(?:[-)%*{_CURRENCY}]|[ ]?[a-zA-Zµ°][a-zA-Z/²³]{{0,7}})?|[-+]?inf"
)
_ORDINAL = r"[0-9]+(?:st|nd|rd|th)"


def is_numeric(column: Column) -> bool:
    """Whether the cells that are not missing are mostly numbers. The rest are then mistakes.

    They are if half of them look like numbers, or over two thirds of the different ones: one word, such as `unknown`,
    can fill most rows.
    """
    if _plain(column) is not None:
        return True
    counts = pc.value_counts(column.text)
    distinct, weights = replace(column, cells=counts.field("values")), counts.field("counts").to_numpy()
    looks_numeric = distinct.matches(LOOKS_NUMERIC) & ~distinct.matches(_ORDINAL)
    is_word = ~(looks_numeric | distinct.matches(MISSING))
    by_rows = weights[looks_numeric].sum() >= max(1, weights[is_word].sum())
    return bool(by_rows or looks_numeric.sum() > 2 * is_word.sum())


def read_numbers(column: Column, advice: str = "") -> Array:
    """NaN stands for a missing value. `advice` ends the message if a cell is not a number."""
    values = _plain(column)
    if values is None:
        rewritten = replace(column, cells=with_points(column))
        is_missing = column.matches(MISSING)
        column.forbid(~(is_missing | rewritten.matches(NUMBER)), f"which is not a number{advice}")
        values = np.asarray(pc.if_else(is_missing, "nan", rewritten.cells).cast(pa.float64()).to_numpy())
    elif column.origin.decimal == "," or column.origin.has_decimal_commas():
        values = np.asarray(with_points(column).cast(pa.float64()).to_numpy())
    column.forbid(np.isinf(values), "which is not finite in float64")
    return values


def feature_advice(name: str) -> str:
    return f"; correct it, or fit with --nominal or --ignore {quoted(name)}"


def _plain(column: Column) -> Array | None:
    """The values, if every cell is a number as a program writes it."""
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        column.head.cells.cast(pa.float64(), safe=False)  # Arrow is slow to give up on a long column of words
        return np.asarray(column.cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    return None


def shows_decimal_comma(cells: Any) -> bool:
    """Whether a cell has a comma that cannot be marking thousands."""
    cells = cells.filter(pc.match_substring(cells, ","))
    cells = cells.filter(pc.match_substring_regex(cells, f"^(?:{_WITH_COMMA}|{_GROUPED % ('.' + _SPACES, ',')})$"))
    return not pc.all(pc.match_substring_regex(cells, f"^{_THOUSANDS % ','}$"), min_count=0).as_py()


def may_group_with_points(columns: list[Any], is_expected: bool) -> bool:
    """Whether every point in a file could mark thousands, as in 838 beside 1.421.

    `is_expected` says that the file is of a kind that often does so. If not, some number must have no point.
    """
    is_hinted = False
    for cells in columns:
        for part in (cells[:100], cells):  # the first cells usually show a decimal point
            dotted = part.filter(pc.match_substring(part, "."))
            dotted = dotted.filter(pc.match_substring_regex(dotted, f"^{NUMBER}$"))
            if not pc.all(pc.match_substring_regex(dotted, f"^{_THOUSANDS % '.'}$"), min_count=0).as_py():
                return False
        if len(dotted) >= _FEW_CELLS:
            is_hinted |= is_expected or pc.any(pc.match_substring_regex(cells, r"^[-+]?[0-9]{1,3}$")).as_py()
    return is_hinted


def with_points(column: Column) -> Any:
    """The cells with a point as the decimal mark, and no marks between thousands."""
    mark = column.origin.decimal or _evident_mark(column)
    other = "," if mark == "." else "."
    column = replace(column, cells=pc.replace_substring(column.text, "−", "-"))
    is_grouped = column.matches(_GROUPED % (other + _SPACES, mark))
    if mark == ",":
        column.forbid(column.matches(r".*[0-9]\..*|[-+]?\.[0-9].*") & ~is_grouped, "but the decimal mark is a comma")
    cells = column.text
    if is_grouped.any():
        cells = pc.if_else(is_grouped, pc.replace_substring_regex(cells, f"[{other}{_SPACES}]", ""), cells)
    return pc.replace_substring(cells, mark, ".")


def _evident_mark(column: Column) -> str:
    """1,234 and 1.234 are each two different numbers, unless other cells in the column settle the mark."""
    doubt = f"where the mark may be decimal or between thousands; {column.origin.mark_advice}"
    may_be_grouped = column.matches(_THOUSANDS % ".")
    shows_point = (column.matches(r"[^,]*[0-9]\.[0-9][^,.]*|.*,[0-9]{3}\.[0-9]+") & ~may_be_grouped).any()
    if shows_decimal_comma(column.text):
        if not shows_point:
            return ","
        column.refuse(column.matches(r".*,[^.]*"), "but other rows have a decimal point; use one decimal mark")
    column.forbid(column.matches(_THOUSANDS % ","), doubt)
    if column.origin.has_decimal_commas() and not shows_point:
        column.forbid(may_be_grouped, doubt)
    return "."
