"""Parquet files, as the same table that a CSV file gives."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from kernelproofs.datafiles.columns import TEXT, Column, Origin, Table
from kernelproofs.datafiles.text import MAX_BYTES, tidy
from kernelproofs.errors import InputError

_PANDAS_ROW_LABELS = r"__index_level_\d+__"


def read_parquet(path: Path) -> Table:
    try:
        with path.open("rb") as opened:
            file = pyarrow.parquet.ParquetFile(opened)
            if sum(file.metadata.row_group(k).total_byte_size for k in range(file.num_row_groups)) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than {MAX_BYTES:,} bytes")
            table = file.read(use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read as Parquet: {getattr(error, 'strerror', None) or error}") from None
    if not len(table):
        raise InputError(f"{path} has no rows of data")
    origin = Origin(str(path), np.arange(1, len(table) + 1))
    columns = [
        Column(tidy(name), _cells(column), origin)
        for name, column in zip(table.column_names, table.columns, strict=True)
        if not re.fullmatch(_PANDAS_ROW_LABELS, name)
    ]
    return Table(tuple(columns), origin)


def _cells(column: Any) -> Any:
    """Numbers stay numbers, and the rest is text. What has no text, such as a list, is refused only if it is used."""
    cells = column.combine_chunks()
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if pa.types.is_integer(cells.type):
        return cells
    if pa.types.is_floating(cells.type):
        cells = cells.cast(pa.float64())
        return pc.if_else(pc.is_nan(cells), None, cells)
    try:
        return pc.utf8_trim_whitespace(cells.cast(TEXT))
    except pa.ArrowException:
        return cells
