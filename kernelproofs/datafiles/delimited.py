"""CSV and TSV files. `csv` finds the delimiter and reads the header; Arrow reads the cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kernelproofs.datafiles import numbers
from kernelproofs.datafiles.columns import TEXT, Array, Column, Origin, Table, mask
from kernelproofs.datafiles.text import listed, name_key, tidy
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted

DELIMITERS = ";\t,|"  # where a line has several, the first
MAX_COLUMNS = 100_000
_HEADER_WITHIN = 100
_BLOCK_BYTES = 2**24  # also the longest row
_TOTAL = r"(grand |sub)?totals?:?|sum:?"


@dataclass(frozen=True)
class Layout:
    """What the user said about a file. None leaves it to the file."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None


@dataclass(frozen=True)
class Line:
    number: int
    start: int
    end: int
    delimiter: str
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def read_table(text: str, file: str, layout: Layout, wanted: Collection[str] = ()) -> Table:
    """The header is the first line that names the most `wanted` columns. Without one, columns are named 1, 2, ..."""
    lines = list(islice(_first_lines(text, file, layout.delimiter), _HEADER_WITHIN))
    if not lines:
        raise InputError(f"{file} is empty")
    top = lines[0] if layout.header is False else _header(lines, file, layout, wanted)
    names = [str(k) for k in range(1, len(top.cells) + 1)] if layout.header is False else top.cells
    start, row = (top.start, top.number) if layout.header is False else (top.end, top.number + 1)
    cells, rows = _read_cells(text[start:], file, top.delimiter, len(names), row)
    if not len(rows):
        raise InputError(f"{file} has no rows of data below its header")

    @cache
    def has_decimal_commas() -> bool:
        return top.delimiter != "," and any(numbers.shows_decimal_comma(column) for column in cells)

    origin = Origin(file, rows, layout.decimal, has_decimal_commas, row)
    table = Table(tuple(_named(names, cells, origin)), origin)
    _refuse_rows_that_are_not_data(table, is_headed=layout.header is not False)
    return table


def read_grid(text: str, file: str) -> dict[int, list[str]]:
    """The numbers in each row of a file with no header, as exact text.

    They are separated by semicolons if the file has any, or else by tabs, commas or spaces, in that order.
    """
    delimiter = next((mark for mark in ";\t," if mark in text), " ")
    text = re.sub(" +", " ", "\n".join(line.strip().rstrip(delimiter + " \t") for line in text.split("\n")))
    if (top := next(_first_lines(text, file, delimiter), None)) is None:
        return {}
    cells, rows = _read_cells(text, file, delimiter, len(top.cells), 1)
    columns = [texts for column in cells if any(texts := column.to_pylist())]
    if delimiter != ",":
        columns = [list(map(numbers.exact_text, column)) for column in columns]
    return dict(zip(rows.tolist(), map(list, zip(*columns, strict=True)), strict=True))


def _first_lines(text: str, file: str, delimiter: str | None) -> Iterator[Line]:
    """The lines that hold anything, each read on its own."""
    number, seen = 1, 0
    for found in re.finditer(r"^.*?[^\s,;|].*\n?", text, re.MULTILINE):
        number, seen, line = number + text.count("\n", seen, found.start()), found.start(), found[0].rstrip("\n")
        mark = delimiter or _delimiter(line)
        try:
            cells = next(csv.reader([line], delimiter=mark, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{file}, row {number}: {error}") from None
        if any(cells := list(map(tidy, cells))):
            yield Line(number, found.start(), found.end(), mark, cells)


def _delimiter(line: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    try:
        # The sniffer's search around quotes takes quadratic time, and what they enclose is no evidence.
        return sniffer.sniff(re.sub(r"\"[^\"]*\"|[\"']", "q", line[:2000]), DELIMITERS).delimiter
    except csv.Error:  # one column
        return ","


def _header(lines: list[Line], file: str, layout: Layout, wanted: Collection[str]) -> Line:
    keys = set(map(name_key, wanted))

    def named(line: Line) -> set[str]:
        return keys & set(map(name_key, line.filled))

    top = max(lines, key=lambda line: (len(named(line)), len(line.filled) > 1))
    evidence = named(top) or top.filled
    if layout.header is None and all(re.fullmatch(numbers.LOOKS_NUMERIC, cell) for cell in evidence):
        raise InputError(
            f"{file}, row {top.number}: {listed(top.filled)} may be names or data; "
            "pass --header, or --no-header to name the columns 1, 2, ..."
        )
    for line in lines[: lines.index(top)]:
        if len(line.filled) >= len(top.filled) > 1 and not line.cells[0].startswith("#"):
            found = f"row {top.number} names the column {listed(c for c in top.filled if name_key(c) in keys)}"
            raise InputError(f"{file}: {found}, but row {line.number} above it is a full row too; keep one header")
    return top


def _read_cells(text: str, file: str, delimiter: str, width: int, first_row: int) -> tuple[list[Any], Array]:
    """Each column's trimmed cells, and the numbers of their rows. Blank rows are left out."""
    if width > MAX_COLUMNS:
        raise InputError(f"{file} has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
    table, skipped = _parse(text, file, delimiter, width, first_row)
    rows = first_row + np.delete(np.arange(len(table) + len(skipped)), skipped)
    cells = [column.combine_chunks() for column in table.columns]
    if '"' in text:
        _refuse_open_quote(text, cells, file, rows)
        # Arrow keeps quotes that follow a space.
        if f'{delimiter} "' in text:
            cells = [pc.replace_substring_regex(column, r'^ +"([^"]*)" *$', r"\1") for column in cells]
    cells = list(map(pc.utf8_trim_whitespace, cells))
    is_used = np.zeros(len(rows), bool)
    for column in cells:
        is_used |= pc.binary_length(column).to_numpy() > 0
    return (cells, rows) if is_used.all() else ([column.filter(pa.array(is_used)) for column in cells], rows[is_used])


def _parse(text: str, file: str, delimiter: str, width: int, first_row: int) -> tuple[Any, list[int]]:
    """The table, and the places of the rows of another width that were blank."""
    names, skipped, faults = list(map(str, range(width))), [], []

    def uneven(row: Any) -> str:
        if not row.text.replace(delimiter, "").strip():
            skipped.append(row.number - 1)
            return "skip"
        found = f"{quoted(row.text)} has {row.actual_columns} cells separated by {delimiter!r}"
        faults.append(f"{file}, row {first_row + row.number - 1}: {found}, but the table has {width} columns")
        return "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode() or b"\n"),
            # Arrow numbers the rows only when it reads on one thread.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=uneven
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        raise InputError(faults[0] if faults else f"{file} has an open quote or an overlong row: {error}") from None
    return table, skipped


def _refuse_open_quote(text: str, cells: list[Any], file: str, rows: Array) -> None:
    """Arrow lets a quote that is never closed swallow the rest of the file, which ends up in the last cell."""
    if len(rows) and text.count('"') % 2 and "\n" in cells[-1][-1].as_py():
        raise InputError(f"{file}, row {rows[-1]}: a quote is opened and never closed")


def _named(names: list[str], cells: list[Any], origin: Origin) -> Iterator[Column]:
    """A column with no name is left out if it is empty, or is the row labels that pandas and R write first."""
    for place, (name, column) in enumerate(zip(names, cells, strict=True), 1):
        if name:
            yield Column(name, column, origin)
        elif mask(pc.not_equal(column, "")).any() and (place > 1 or len(pc.unique(column)) < len(column)):
            yield Column(f"column {place}", column, origin)


def _refuse_rows_that_are_not_data(table: Table, *, is_headed: bool) -> None:
    first = table.columns[0]
    if re.fullmatch(_TOTAL, first.text[-1].as_py(), re.IGNORECASE) and len(table) > 2:
        if (is_total := first.matches(_TOTAL)).sum() == 1:
            first.refuse(is_total, "so the last row is a row of totals; remove it")
    is_header = np.full(len(table), is_headed and len(table.columns) > 1)
    for column in table.columns:
        if is_header.any():
            is_header &= mask(pc.equal(column.text, column.name))
    if not re.fullmatch(numbers.LOOKS_NUMERIC, first.name):
        first.forbid(is_header, "so the row repeats the header; remove it")
