"""Tells a quoted cell with line breaks from rows that stray quotes have swallowed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from kernelproofs.datafiles import numbers
from kernelproofs.datafiles.columns import Array, Column, Origin
from kernelproofs.errors import InputError

QUOTED = r'"(?:[^"]++|"")*+"'
_NUMERIC = re.compile(f"{numbers.LOOKS_NUMERIC}|(?i:{numbers.MISSING})")


def refuse_stray_quotes(text: str, delimiter: str, cells: list[Any], origin: Origin) -> None:
    """`cells` are the untrimmed columns that were read from `text`, and `origin` numbers all of their rows."""
    breaks = np.zeros(len(origin.rows), int)
    for column in cells:
        breaks += pc.count_substring(column, "\n").to_numpy()
    if not breaks.any():
        return
    lines, mark = text.split("\n"), re.escape(delimiter)
    cell = rf'(?: *{QUOTED} *|(?!")[^{mark}\n]*+)'
    well_quoted = re.compile(rf"{cell}(?:{mark}{cell})*+")
    starts: Array = origin.rows - (origin.below or 1) + np.cumsum(breaks) - breaks
    numeric = [k for k, own in enumerate(cells) if numbers.is_numeric(Column("", pc.utf8_trim_whitespace(own), origin))]
    for row in np.flatnonzero(breaks):
        own = lines[starts[row] : starts[row] + breaks[row] + 1]
        if not well_quoted.fullmatch("\n".join(own)):
            fault = "a quote is opened and not closed at the end of a cell, so it would swallow the rows below"
            origin.refuse(int(row), f"{fault}; remove the stray quote")
        if are_rows(own, delimiter, len(cells), numeric):
            raise swallowed(origin.name, origin.rows[row], len(own))


def are_rows(lines: list[str], delimiter: str, width: int, numeric: Sequence[int] = ()) -> bool:
    """Whether the lines would be rows if there were no quotes.

    Most must have numbers in the `numeric` columns. If there are no such columns, all must have the table's width.
    """
    rows = [line.replace('"', "").split(delimiter) for line in lines if line.strip()]
    fitting = sum(len(row) == width and all(_NUMERIC.fullmatch(row[k].strip()) for k in numeric) for row in rows)
    return 2 * fitting > len(rows) if numeric else fitting == len(rows)


def swallowed(file: str, row: int, lines: int) -> InputError:
    return InputError(
        f"{file}, row {row}: quotes join {lines:,} lines that each look like a row; "
        "remove the stray quotes or, if it is one cell, its line breaks"
    )
