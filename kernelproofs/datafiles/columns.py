"""Named columns whose cells know their row, so that every refusal can point to one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kernelproofs.datafiles.text import listed, name_key, tidy
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted
from kernelproofs_solvers.lazy import cached_property

Array = NDArray[Any]
TEXT = pa.large_string()


@dataclass(frozen=True)
class Origin:
    """Where cells came from. `rows` numbers them as an editor or spreadsheet does.

    `decimal` is the decimal mark if the user named one. `has_decimal_commas()` says whether the cells hint at one.
    `below` is the row after the header, if there is one. `empty_rows` have cells but nothing in them, and are not
    among `rows`. `mark_advice` says how to settle a doubt about the decimal mark.
    """

    name: str
    rows: Array
    decimal: str | None = None
    has_decimal_commas: Callable[[], bool] = bool
    below: int | None = None
    empty_rows: Array = field(default_factory=lambda: np.zeros(0, int))
    mark_advice: str = "pass --decimal . or --decimal ,"

    @property
    def gaps(self) -> Array:
        """The lines without cells, between the header or the first row and the last."""
        rows = np.union1d(self.rows, self.empty_rows) if len(self.empty_rows) else self.rows
        return np.setdiff1d(np.arange(self.below or rows[0], rows[-1]), rows, assume_unique=True)

    def refuse(self, place: int, fault: str) -> NoReturn:
        """Raise an error about the row at this place among `rows`."""
        raise InputError(f"{self.name}, row {self.rows[place]}: {fault}")


@dataclass(frozen=True)
class Column:
    """`cells` is an Arrow array of trimmed text, or of numbers that were never text."""

    name: str
    cells: Any
    origin: Origin

    @cached_property
    def text(self) -> Any:
        try:
            return pc.fill_null(self.cells.cast(TEXT), "")
        except pa.ArrowException:
            found = f"the column {quoted(self.name)} holds {self.cells.type}"
            raise InputError(f"{self.origin.name}: {found}, which is neither numbers nor text") from None

    @property
    def head(self) -> Column:
        """The first cells, which settle most questions cheaply."""
        return replace(self, cells=self.cells[:100])

    def matches(self, pattern: str) -> Array:
        """Which cells match whole, in any case."""
        return mask(pc.match_substring_regex(self.text, f"^(?:{pattern})$", ignore_case=True))

    @cached_property
    def distinct(self) -> tuple[list[str], Array]:
        """The different texts in order, and each cell's place among them."""
        encoded = pc.dictionary_encode(self.text)
        texts = [tidy(text) for text in encoded.dictionary.to_pylist()]
        places = {text: place for place, text in enumerate(sorted(set(texts)))}
        return list(places), np.array([places[text] for text in texts], int)[encoded.indices.to_numpy()]

    def refuse(self, wrong: Array, fault: str) -> NoReturn:
        first, count = int(wrong.argmax()), int(np.count_nonzero(wrong))
        cell, others = self.text[first].as_py(), f" (the first of {count:,} such rows)" if count > 1 else ""
        found = f"has {quoted(cell)}" if cell else "is empty"
        self.origin.refuse(first, f"the column {quoted(self.name)} {found}{others}, {fault}")

    def forbid(self, wrong: Array, fault: str) -> None:
        if wrong.any():
            self.refuse(wrong, fault)


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    origin: Origin

    def __len__(self) -> int:
        return len(self.origin.rows)

    def __getitem__(self, name: str) -> Column:
        """The one column of that name or, failing that, of that name in another case or spacing."""
        found = self._named(name)
        if len(found) > 1:
            raise InputError(f"{self.origin.name} has {len(found)} columns named {quoted(name)}; rename all but one")
        if not found:
            names = listed(column.name for column in self.columns)
            is_unsplit = len(self.columns) == 1 and name in self.columns[0].name
            advice = "; if that is several, pass --delimiter" if is_unsplit else ""
            raise InputError(f"{self.origin.name} has no column {quoted(name)}; its columns are {names}{advice}")
        return found[0]

    def without(self, names: Iterable[str]) -> list[Column]:
        left_out = {id(column) for name in names for column in self._named(name) or [self[name]]}
        return [column for column in self.columns if id(column) not in left_out]

    def has(self, name: str) -> bool:
        return bool(self._named(name))

    def _named(self, name: str) -> list[Column]:
        similar = self._by_key.get(name_key(name), [])
        return [column for column in similar if column.name == tidy(name)] or similar

    @cached_property
    def _by_key(self) -> dict[str, list[Column]]:
        groups = defaultdict(list)
        for column in self.columns:
            groups[name_key(column.name)].append(column)
        return groups


def mask(booleans: Any) -> Array:
    return np.asarray(booleans.to_numpy(zero_copy_only=False), bool)


def as_table(X: Any, names: list[str] | None = None) -> Table:
    """From a data frame, a mapping of names to columns, or an array whose columns have these `names`."""
    if isinstance(X, Table):
        return X
    if isinstance(X, Mapping) or hasattr(X, "columns"):
        named = list(X.items()) if hasattr(X, "items") else [(name, X[name]) for name in X.columns]
        if names is not None and not any(isinstance(name, str) for name, _ in named) and len(named) == len(names):
            named = [(name, values) for name, (_, values) in zip(names, named, strict=True)]
    else:
        array = X if isinstance(X, np.ndarray) else np.array(X, object)
        if array.ndim != 2 or (names is not None and array.shape[1] != len(names)):
            raise InputError(f"X must be a data frame, or an array with the columns {listed(names or [])}")
        named = list(zip(names or range(1, array.shape[1] + 1), array.T, strict=True))
    cells = [(tidy(str(name)), _cells(values)) for name, values in named]
    if len(lengths := {len(column) for _, column in cells}) != 1:
        raise InputError("X must have at least one column, and all of one length")
    origin = Origin("X", np.arange(lengths.pop()))
    return Table(tuple(Column(name, column, origin) for name, column in cells), origin)


def _cells(values: Any) -> Any:
    array = np.atleast_1d(np.asarray(values))
    if array.dtype.kind in "iuf":
        return pa.array(array, from_pandas=True)
    texts = ["" if text in ("None", "nan", "<NA>", "NaT") and not isinstance(value, str) else text.strip()
             for value, text in zip(array, map(str, array), strict=True)]  # fmt: skip
    return pa.array(texts, TEXT)
