"""Tells a quoted cell with line breaks from rows that stray quotes have swallowed."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyarrow.compute as pc

from kernelproofs.datafiles import numbers
from kernelproofs.datafiles.columns import Array, Column, Origin
from kernelproofs.errors import InputError

QUOTED = r'"(?:[^"]++|"")*+"'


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
    test_for = cache(lambda place: _belongs(Column("", pc.utf8_trim_whitespace(cells[place]), origin)))
    for row in np.flatnonzero(breaks):
        own = lines[starts[row] : starts[row] + breaks[row] + 1]
        if not well_quoted.fullmatch("\n".join(own)):
            raise InputError(
                f"{origin.name}, row {origin.rows[row]}: a quote is opened and not closed at the end of a cell, "
                "so it would swallow the rows below; remove the stray quote"
            )
        if are_rows(own, delimiter, len(cells)):
            pieces = [pair for line in own if line.strip() for pair in enumerate(line.split(delimiter))]
            if all(test_for(place)(piece.strip()) for place, piece in pieces if '"' not in piece):
                raise swallowed(origin.name, origin.rows[row], len(own))


def are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether each line would be a whole row if there were no quotes."""
    return all(line.count(delimiter) == width - 1 for line in lines if line.strip())


def swallowed(file: str, row: int, lines: int) -> InputError:
    return InputError(
        f"{file}, row {row}: quotes join {lines:,} lines that each look like a row; "
        "remove the stray quotes or, if it is one cell, its line breaks"
    )


def _belongs(column: Column) -> Callable[[str], bool]:
    """A test of whether a text could be a cell of the column. Only a column of numbers rules any out."""
    if not numbers.is_numeric(column):
        return lambda _: True
    return lambda text: bool(re.fullmatch(f"{numbers.LOOKS_NUMERIC}|(?i:{numbers.MISSING})", text))
