"""LIBSVM files: on each line a label, then index:value for the features that are not 0."""

from __future__ import annotations

import re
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
from kernelproofs.datafiles.numbers import NUMBER
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted

MAX_INDEX = 10**8
PRECOMPUTED = (
    "LIBSVM's layout for a precomputed kernel, where feature 0 numbers the rows, is not read; "
    "save the matrix as a table and fit it with --kernel precomputed"
)
_TOO_HIGH = f"an index is above the limit of {MAX_INDEX:,}"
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

    @property
    def is_precomputed(self) -> bool:
        """Whether it has LIBSVM's layout for a kernel matrix: feature 0 numbers the row, and the rest are k(x, x_j)."""
        count = self.matrix.shape[0]
        if count < 2 or self.last_index < count or np.count_nonzero(self.matrix.indices == 0) < count:
            return False
        serials = np.sort(self.matrix.data[self.matrix.indices == 0])
        return bool((serials == np.arange(1, count + 1)).all())

    def features(self, first_index: int, count: int) -> Any:
        """The `count` features from `first_index` on. The file may lack some of them, or have more."""
        if first_index and self.has_index_0:
            self.refuse(self.matrix.indices == 0, "there is a feature 0, but they count from 1; pass --first-index 0")
        matrix = self.matrix[:, first_index : first_index + count]
        return sp.csr_array((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], count))

    def refuse(self, entries: Any, fault: str) -> NoReturn:
        self.labels.origin.refuse(int(np.searchsorted(self.matrix.indptr, entries.argmax(), "right")) - 1, fault)


def read_rows(text: str, file: str) -> Rows:
    """Labels are kept as text, and may be absent."""
    lines = pc.split_pattern(pa.array([text], TEXT), "\n").flatten()
    is_blank = mask(pc.equal(pc.utf8_trim_whitespace(lines), ""))
    lines = pc.utf8_trim_whitespace(pc.replace_substring_regex(lines, "#.*", "") if "#" in text else lines)
    is_used = mask(pc.not_equal(lines, ""))
    if not is_used.any():
        raise InputError(f"{file} is empty")
    if not pc.any(pc.match_substring_regex(lines, r"^[^\s:]+(?:\s|$)")).as_py():
        # Where rows have no labels, one with no features is a blank line.
        first, last = np.flatnonzero(is_used)[[0, -1]]
        is_used = is_used | (is_blank & (first < np.arange(len(lines))) & (np.arange(len(lines)) < last))
    lines, origin = lines.filter(pa.array(is_used)), Origin(file, 1 + np.flatnonzero(is_used))
    pieces = pc.extract_regex(lines, _LABEL)
    labels = Column("label", pc.utf8_trim_whitespace(pieces.field("label")), origin)
    has_features = pc.any(pc.match_substring(lines, ":")).as_py()
    if not has_features and not Column("", lines, origin).matches(NUMBER).all():
        advice = "for a table, name its --target or pass --format csv"
        raise InputError(f"{file} has no index:value, so it is not in LIBSVM's format; {advice}")
    labels.forbid(labels.matches(".*,.*"), "but a row has one label, with no comma")
    # scikit-learn's reader takes only a number as a label, so each row is given 0.
    relabelled = pc.replace_substring_regex(lines, _LABEL + "(.*)", r"0 \2")
    if isinstance(matrix := _parsed(relabelled), Exception):
        _refuse_first_bad_line(relabelled, lines, origin, matrix)
    rows = Rows(matrix, labels)
    if (wrong := ~np.isfinite(rows.matrix.data)).any():
        rows.refuse(wrong, "a value is missing or not finite")
    if (wrong := rows.matrix.indices > MAX_INDEX).any():
        rows.refuse(wrong, _TOO_HIGH)
    return rows


def _refuse_first_bad_line(lines: Any, shown: Any, origin: Origin, error: Exception) -> NoReturn:
    place = bisect_left(range(len(lines)), True, key=lambda last: isinstance(_parsed(lines[: last + 1]), Exception))
    line = shown[place].as_py()
    fault = f"{quoted(line)} is not a label and then index:value pairs, with ascending indices ({error})"
    if re.search(r"(^|\s)0*[1-9][0-9]{9,}:", line):
        fault = _TOO_HIGH
    elif re.search(r"(^|\s)0:\?", line):
        fault = PRECOMPUTED
    origin.refuse(place, fault)


def _parsed(lines: Any) -> Any:
    """The matrix, or the error of scikit-learn's reader, which names no line."""
    whole = pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), pa.scalar("\n", TEXT))
    try:
        return load_svmlight_file(BytesIO(whole[0].as_buffer()), zero_based=True)[0]
    except (ValueError, OverflowError, IndexError) as error:
        return error
