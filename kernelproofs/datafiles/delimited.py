"""CSV and TSV files. `csv` finds the delimiter and reads the header; Arrow reads the cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kernelproofs.datafiles import numbers, quotes
from kernelproofs.datafiles.columns import TEXT, Column, Origin, Table, mask
from kernelproofs.datafiles.screening import ID_NAME
from kernelproofs.datafiles.text import listed, name_key, tidy, words
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted

DELIMITERS = ";\t,|"  # where a line has several, the first
MAX_COLUMNS = 100_000
_HEADER_WITHIN = 100
_BLOCK_BYTES = 2**24  # also the longest row
_TOTAL = r"(grand |sub)?totals?:?|sum:?"
# A line, which goes on past a line break inside a short quoted cell.
_LINE = re.compile(r'(?:(?<![^\n,;\t| ])"(?:[^"]|""){0,500}+"(?=[,;\t| ]|$)|[^\n"]++|")*+\n?', re.MULTILINE)
_R_HEADER = r'"[^",;\t]*"(?: "[^"]*")+'  # what R's write.table writes unless it is given a delimiter


@dataclass(frozen=True)
class FileFormat:
    """What the user said about a file. None leaves it to the file."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None


@dataclass(frozen=True)
class NumberedLine:
    number: int
    start: int
    end: int
    delimiter: str
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def read_table(text: str, file: str, layout: FileFormat, wanted: Collection[str] = ()) -> Table:
    """The header is the first line that names the most `wanted` columns. Without one, columns are named 1, 2, ..."""
    lines = list(islice(_first_lines(text, file, layout.delimiter), _HEADER_WITHIN))
    if not lines:
        raise InputError(f"{file} is empty")
    top = lines[0] if layout.header is False else _header(lines, file, layout, wanted)
    names = [str(k) for k in range(1, len(top.cells) + 1)] if layout.header is False else top.cells
    start, row = (top.start, top.number) if layout.header is False else (top.end, top.number + 1)
    header = text[top.start : top.end].rstrip("\n")
    if layout.header is not False and "\n" in header and quotes.are_rows(header.split("\n"), top.delimiter, len(names)):
        raise quotes.swallowed(file, top.number, header.count("\n") + 1)
    if layout.header is not False and _has_row_names(text, top, lines[lines.index(top) + 1 :]):
        # R puts a backslash before a quote in a cell, where other programs double it.
        body = re.sub(rf'\\"(?!{re.escape(top.delimiter)}|\n)', '""', text[start:])
        (_, *cells), origin = _read_cells(body, file, top.delimiter, len(names) + 1, row)
    else:
        cells, origin = _read_cells(text[start:], file, top.delimiter, len(names), row)
    if not len(origin.rows):
        raise InputError(f"{file} has no rows of data below its header")
    origin = replace(origin, decimal=layout.decimal)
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
    cells, origin = _read_cells(text, file, delimiter, len(top.cells), 1)
    origin = replace(origin, mark_advice="write it without a mark between thousands, or with a fourth decimal")
    columns = [numbers.with_points(Column(str(k), own, origin)).to_pylist() for k, own in enumerate(cells, 1)]
    return dict(zip(origin.rows.tolist(), map(list, zip(*filter(any, columns), strict=True)), strict=True))


def _first_lines(text: str, file: str, delimiter: str | None) -> Iterator[NumberedLine]:
    """The lines that hold anything, each read on its own."""
    for number, found in enumerate(_LINE.finditer(text), 1):
        if not re.search(r"[^\s,;|]", line := found[0].rstrip("\n")):
            continue
        mark = delimiter or (" " if re.fullmatch(_R_HEADER, line) else _delimiter(line))
        try:
            cells = _split(line, mark)
        except csv.Error as error:
            raise InputError(f"{file}, row {number}: {error}") from None
        if any(cells):
            yield NumberedLine(number, found.start(), found.end(), mark, cells)


def _split(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [tidy(cell.replace("\n", " ")) for cell in cells]


def _has_row_names(text: str, top: NumberedLine, below: list[NumberedLine]) -> bool:
    """Whether each row starts with a name that has no cell in the header, as R's write.table writes them.

    A header that lacks its last name is as short, so the names must be quoted like the header, or count the rows.
    """
    lines = [text[line.start : line.end].replace('\\"', "").rstrip("\n") for line in below]
    try:
        rows = [_split(line, top.delimiter) for line in lines]
    except csv.Error:
        return False
    if not rows or len(rows[0]) != len(top.cells) + 1 or not any(row[-1] for row in rows):
        return False
    names = [row[0] for row in rows]
    if re.fullmatch(ID_NAME, words(top.cells[0])) and not text.startswith('"', top.start):
        return False
    if text.startswith('"', top.start) and all(line.startswith('"') for line in lines):
        return len(set(names)) == len(names)
    return top.delimiter in "\t " and names == [str(k) for k in range(1, len(rows) + 1)]


def _delimiter(line: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    try:
        # The sniffer's search around quotes takes quadratic time, and what they enclose is no evidence.
        return sniffer.sniff(re.sub(r"\"[^\"]*\"|[\"']", "q", line[:2000]), DELIMITERS).delimiter
    except csv.Error:  # one column
        return ","


def _header(lines: list[NumberedLine], file: str, layout: FileFormat, wanted: Collection[str]) -> NumberedLine:
    keys = set(map(name_key, wanted))

    def named(line: NumberedLine) -> set[str]:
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


def _read_cells(text: str, file: str, delimiter: str, width: int, first_row: int) -> tuple[list[Any], Origin]:
    """Each column's trimmed cells, and where they came from. Rows that hold nothing are left out."""
    if width > MAX_COLUMNS:
        raise InputError(f"{file} has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
    # Arrow reads an empty line as a row of empty cells. With a space in it, it is a row of one cell.
    text = re.sub(r"\n(?=\n)", "\n ", " " + text if text.startswith("\n") else text)
    text = text.rstrip() if width == 1 else text
    table, skipped = _parse(text, file, delimiter, width, first_row)
    rows = first_row + np.delete(np.arange(len(table) + len(skipped)), skipped)
    cells = [column.combine_chunks() for column in table.columns]
    if '"' in text:
        quotes.refuse_stray_quotes(text, delimiter, cells, Origin(file, rows, below=first_row))
        # Arrow keeps quotes that follow a space.
        if f'{delimiter} "' in text:
            cells = [pc.replace_substring_regex(column, r'^ +"([^"]*)" *$', r"\1") for column in cells]
    cells = list(map(pc.utf8_trim_whitespace, cells))
    is_used = np.zeros(len(rows), bool)
    for column in cells:
        is_used |= pc.binary_length(column).to_numpy() > 0
    if not is_used.all():
        cells = [column.filter(pa.array(is_used)) for column in cells]

    @cache
    def has_decimal_commas() -> bool:
        if delimiter == ",":
            return False
        return any(map(numbers.shows_decimal_comma, cells)) or numbers.may_group_with_points(cells, delimiter == ";")

    return cells, Origin(file, rows[is_used], None, has_decimal_commas, first_row, rows[~is_used])


def _parse(text: str, file: str, delimiter: str, width: int, first_row: int) -> tuple[Any, list[int]]:
    """The table, and the places of the rows of another width that were blank."""
    names, skipped, faults = list(map(str, range(width))), [], []

    def uneven(row: Any) -> str:
        if not row.text.replace(delimiter, "").strip():
            skipped.append(row.number - 1)
            return "skip"
        found = f"{quoted(row.text)} has {row.actual_columns} cells separated by {delimiter!r}"
        found += f", but the table has {width} columns"
        if "\n" in row.text:
            found += "; look for a stray quote"
        elif row.number == 1 and row.actual_columns == width + 1:
            found += "; if the rows start with their names, as R writes them, start the header with a delimiter"
        faults.append(f"{file}, row {first_row + row.number - 1}: {found}")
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


def _named(names: list[str], cells: list[Any], origin: Origin) -> Iterator[Column]:
    """A column with no name is left out if it is empty, or is the row labels that pandas and R write first."""
    for place, (name, column) in enumerate(zip(names, cells, strict=True), 1):
        if name:
            yield Column(name, column, origin)
        elif mask(pc.not_equal(column, "")).any() and (place > 1 or len(pc.unique(column)) < len(column)):
            yield Column(f"column {place}", column, origin)


def _refuse_rows_that_are_not_data(table: Table, *, is_headed: bool) -> None:
    if not table.columns:
        return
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
