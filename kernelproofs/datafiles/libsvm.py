"""LIBSVM files: on each line a label, then index:value for the features that are not 0."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass
from io import BytesIO
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from sklearn.datasets import load_svmlight_file

from kernelproofs.datafiles.columns import TEXT, Column, Origin, mask
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted

MAX_INDEX = 10**8
_LABEL = r"^(?P<label>[^\s:]+(?:\s|$))?"


@dataclass(frozen=True)
class Rows:
    """Column k of `matrix` holds the features that the file numbers k."""

    matrix: Any
    labels: Column

    @property
    def has_index_0(self) -> bool:
        return bool((self.matrix.indices == 0).any())

    @property
    def last_index(self) -> int:
        return int(self.matrix.indices.max(initial=0))

    def features(self, first_index: int, count: int) -> Any:
        """Those from `first_index` on. The file may lack some of them, or have more."""
        if first_index and self.has_index_0:
            self.refuse(self.matrix.indices == 0, "there is a feature 0, but they count from 1; pass --first-index 0")
        matrix = self.matrix[:, first_index : first_index + count]
        return sp.csr_array((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], count))

    def refuse(self, entries: Any, fault: str) -> NoReturn:
        origin, place = self.labels.origin, np.searchsorted(self.matrix.indptr, entries.argmax(), "right") - 1
        raise InputError(f"{origin.name}, row {origin.rows[place]}: {fault}")


def read_rows(text: str, file: str) -> Rows:
    """Labels are kept as text, and may be absent."""
    lines = pc.split_pattern(pa.array([text], TEXT), "\n").flatten()
    lines = pc.utf8_trim_whitespace(pc.replace_substring_regex(lines, "#.*", "") if "#" in text else lines)
    is_used = mask(pc.not_equal(lines, ""))
    if not is_used.any():
        raise InputError(f"{file} is empty")
    lines, origin = lines.filter(pa.array(is_used)), Origin(file, 1 + np.flatnonzero(is_used))
    pieces = pc.extract_regex(lines, _LABEL)
    labels = Column("label", pc.utf8_trim_whitespace(pieces.field("label")), origin)
    if not pc.any(pc.match_substring(lines, ":")).as_py():
        advice = "for a table, name its --target or pass --format csv"
        raise InputError(f"{file} has no index:value, so it is not in LIBSVM's format; {advice}")
    labels.forbid(labels.matches(".*,.*"), "but a row has one label, with no comma")
    # The reader takes only a number as a label, so each row is given 0.
    relabelled = pc.replace_substring_regex(lines, _LABEL + "(.*)", r"0 \2")
    rows = Rows(_matrix(relabelled, lines, origin), labels)
    if (wrong := ~np.isfinite(rows.matrix.data)).any():
        rows.refuse(wrong, "a value is missing or not finite")
    if (wrong := rows.matrix.indices > MAX_INDEX).any():
        rows.refuse(wrong, f"an index is above the limit of {MAX_INDEX:,}")
    return rows


def _matrix(lines: Any, shown: Any, origin: Origin) -> Any:
    if not isinstance(found := _parsed(lines), Exception):
        return found
    place = bisect_left(range(len(lines)), True, key=lambda last: isinstance(_parsed(lines[: last + 1]), Exception))
    need = "a label and then index:value pairs, with ascending indices"
    raise InputError(f"{origin.name}, row {origin.rows[place]}: {quoted(shown[place].as_py())} is not {need} ({found})")


def _parsed(lines: Any) -> Any:
    """The matrix, or the reader's objection, which names no line."""
    whole = pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), pa.scalar("\n", TEXT))
    try:
        return load_svmlight_file(BytesIO(whole[0].as_buffer()), zero_based=True)[0]
    except (ValueError, OverflowError, IndexError) as error:
        return error
