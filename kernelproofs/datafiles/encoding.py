"""The transformers that turn a data file's columns into features. They are stored with the model."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from kernelproofs.datafiles import categories, numbers
from kernelproofs.datafiles.columns import Array, Column, Table, as_table
from kernelproofs.datafiles.text import listed
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted

MAX_CATEGORIES, MAX_ASSUMED_CATEGORIES = 100_000, 1000
_FEW_CATEGORIES = 10
_DENSE_WIDTH = 4  # up to this many features for each column, a dense matrix is at most about twice a sparse one
_FULL_ENOUGH = 0.25  # from this share of nonzeros, a LIBSVM file is scaled like a table
_MISSING = "which is a missing value; fill it in, remove the row, or fit with --fill-missing"


class Encoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The `fit` command sets `spellings_`, how its file wrote whole-number classes, and the data's `fingerprint_`."""

    scales_: Array | None
    spellings_: dict[int, str]
    fingerprint_: str | None

    def _forget_file(self) -> None:
        self.spellings_, self.fingerprint_ = {}, None


class ColumnEncoder(Encoder):
    """Gives a feature for each column of numbers, and one for each category of the others, in the columns' order.

    X is a data frame or a mapping, whose columns are matched by name, or an array of `feature_names_in_`.
    `scale` standardises the numbers. `fill_missing` puts a column's mean for a missing number, and no category for
    an empty cell; `allow_unseen` puts none for one that `fit` did not see.
    """

    categories_: dict[str, list[str] | None]  # None for a column of numbers
    means_: Array

    def __init__(
        self,
        *,
        target: str | None = None,
        nominal: Sequence[str] = (),
        ignore: Sequence[str] = (),
        scale: bool = False,
        fill_missing: bool = False,
        allow_unseen: bool = False,
    ) -> None:
        self.target, self.nominal, self.ignore = target, nominal, ignore
        self.scale, self.fill_missing, self.allow_unseen = scale, fill_missing, allow_unseen

    @classmethod
    def of_numbers(cls, names: Iterable[str], means: Array | None = None) -> Self:
        """Passes these columns on as they are, with `means` for missing values if they are given."""
        encoder = cls(fill_missing=means is not None)
        encoder.categories_, encoder.scales_ = dict.fromkeys(names), None
        encoder.means_ = np.zeros(encoder.n_features_in_) if means is None else means
        return encoder

    @property
    def feature_names_in_(self) -> Array:
        return np.array(list(self.categories_), object)

    @property
    def n_features_in_(self) -> int:
        return len(self.categories_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        groups = ([name] if own is None else [f"{name}={c}" for c in own] for name, own in self.categories_.items())
        return np.array([name for group in groups for name in group], object)

    def fit(self, X: Any, y: Any = None) -> Self:
        self._forget_file()
        table = as_table(X)
        left_out = [name for name in (self.target, *self.ignore) if name is not None and table.has(name)]
        named = {table[name].name for name in self.nominal if name not in left_out}
        columns = [table[column.name] for column in table.without(left_out)]  # which refuses a repeated name
        if not columns:
            raise InputError(f"{table.origin.name} has no column to use as a feature")
        self.categories_ = {column.name: self._categories(column, column.name in named) for column in columns}
        self.means_, self.scales_ = _moments(self._numbers(table), self.scale)
        return self

    def transform(self, X: Any) -> Any:
        """A dense array, or a CSR matrix if there are many categories."""
        check_is_fitted(self, "categories_")
        table = as_table(X, list(self.categories_))
        if len({id(table[name]) for name in self.categories_}) < len(self.categories_):
            raise InputError(f"{table.origin.name} must have each of the columns {listed(self.categories_)} once")
        values = self._numbers(table)
        np.copyto(values, self.means_, where=np.isnan(values))
        if self.scales_ is not None:
            with np.errstate(over="ignore"):
                values = (values - self.means_) / self.scales_
        return values if values.shape[1] == len(self.categories_) else self._with_indicators(table, values)

    def _categories(self, column: Column, is_named: bool) -> list[str] | None:
        place, name = f"{column.origin.name}: the column {quoted(column.name)}", quoted(column.name)
        if all(part.matches("" if is_named else numbers.MISSING).all() for part in (column.head, column)):
            raise InputError(f"{place} has no values; pass --ignore {name}")
        if not is_named and numbers.is_numeric(column):
            return None
        found = [text for text in column.distinct[0] if text]
        assumed = min(MAX_ASSUMED_CATEGORIES, max(_FEW_CATEGORIES, len(column.cells) // 2))
        if len(found) > (MAX_CATEGORIES if is_named else assumed):
            raise InputError(
                f"{place} has {len(found):,} categories in {len(column.cells):,} rows, as an id, date or free text "
                f"has; pass --ignore {name}, or --nominal {name} to encode up to {MAX_CATEGORIES:,}"
            )
        if not is_named:
            categories.refuse_slips(column)
        return found

    def _numbers(self, table: Table) -> Array:
        names = [name for name, own in self.categories_.items() if own is None]
        values = np.empty((len(names), len(table)))
        for own, name in zip(values, names, strict=True):
            own[:] = numbers.read_numbers(table[name], numbers.feature_advice(name))
            if not self.fill_missing:
                table[name].forbid(np.isnan(own), _MISSING)
        return np.ascontiguousarray(values.T)

    def _places(self, column: Column, seen: list[str]) -> Array:
        places = categories.places_among(column, seen)
        if (places < 0).any():
            is_empty = column.matches("")
            if not self.fill_missing:
                column.forbid(is_empty, _MISSING)
            if not self.allow_unseen:
                advice = "pass --allow-unseen to count it as none of them"
                column.forbid((places < 0) & ~is_empty, f"which is not among the categories {listed(seen)}; {advice}")
        return places

    def _with_indicators(self, table: Table, values: Array) -> Any:
        """The numbers, with a 0 or 1 for each category among them. Each cell gives at most one nonzero."""
        shape = len(table), len(self.categories_)
        entries, features, remaining, width = np.empty(shape), np.empty(shape, np.int64), iter(values.T), 0
        for k, (name, seen) in enumerate(self.categories_.items()):
            if seen is None:
                entries[:, k], features[:, k] = next(remaining), width
            else:
                places = self._places(table[name], seen)
                entries[:, k], features[:, k] = places >= 0, width + np.maximum(places, 0)
            width += 1 if seen is None else len(seen)
        pointers = shape[1] * np.arange(len(table) + 1)
        matrix = sp.csr_array((entries.ravel(), features.ravel(), pointers), (len(table), width))
        matrix.eliminate_zeros()
        return matrix.toarray() if width <= max(64, _DENSE_WIDTH * shape[1]) else matrix


class IndexEncoder(Encoder):
    """For a LIBSVM file: column 0 of X is the feature that the file numbers `first_index`.

    `scale=True` divides each feature by its standard deviation, without centring it, so that zeros stay zeros.
    `scale="auto"` standardises dense data, as for a table. In sparse data, where that would inflate the rare features,
    it only shrinks those that leave [-1, 1].
    """

    n_features_in_: int
    means_: Array | None

    def __init__(self, *, first_index: int = 1, scale: bool | Literal["auto"] = False) -> None:
        self.first_index, self.scale = first_index, scale

    def fit(self, X: Any, y: Any = None) -> Self:
        self._forget_file()
        X = self._read(X, reset=True)
        self.means_, self.scales_ = None, None
        if self.scale == "auto":
            self._fit_to_density(sp.csr_array(X))
        elif self.scale:
            self.scales_ = _moments(X, True)[1]
        return self

    def _fit_to_density(self, X: Any) -> None:
        rows, features = X.shape
        if X.nnz >= _FULL_ENOUGH * rows * features:
            self.means_, self.scales_ = _moments(X.toarray(), True)
        # A scale for each feature must not cost much more memory than the data does.
        elif features <= max(X.nnz, 2**16) and abs(X.data).max(initial=0) > 1:
            self.scales_ = np.ones(features)
            np.maximum.at(self.scales_, X.indices, abs(X.data))

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        X = self._read(X, reset=False)
        if self.scales_ is None:
            return X
        if self.means_ is not None:
            X = (X.toarray() if sp.issparse(X) else X) - self.means_
        if not sp.issparse(X):
            return X / self.scales_
        return type(X)((X.data / self.scales_[X.indices], X.indices, X.indptr), X.shape)

    def _read(self, X: Any, *, reset: bool) -> Any:
        try:
            return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)
        except ValueError as error:
            raise InputError(str(error)) from error


def _moments(X: Any, scale: bool) -> tuple[Array, Array | None]:
    """Each column's mean and, if wanted, its standard deviation, or 1 where it is constant. NaN is left out."""
    if not X.shape[1]:
        return np.zeros(0), np.zeros(0) if scale else None
    # Dividing by a power of 2 is exact, and keeps the squares of tiny and huge numbers within float64.
    units = 1.0 if sp.issparse(X) else np.ldexp(0.5, np.frexp(np.fmax.reduce(abs(X), axis=0))[1])
    with np.errstate(all="ignore"):
        scaler = StandardScaler(with_mean=not sp.issparse(X), with_std=scale).fit(X if sp.issparse(X) else X / units)
    if not np.isfinite(scaler.var_ if scale else scaler.mean_).all():
        raise InputError("the numbers are too large: their mean or variance overflows float64")
    if not scale:
        return scaler.mean_ * units, None
    return scaler.mean_ * units, np.where(scaler.scale_ == np.sqrt(scaler.var_), scaler.scale_ * units, 1.0)


def fingerprint(features: Any, y: Array | None) -> str:
    """The SHA-256 of a training problem's values. Model files hold it, so it must never change."""
    entries = sp.csr_array(features, copy=True)
    entries.eliminate_zeros()
    arrays = [entries.indptr, entries.indices, entries.data]
    if y is not None:
        arrays.append(y if y.dtype.kind in "iuf" else np.unique(y.astype(str), return_inverse=True)[1])
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array + 0.0, "<f8").data)  # adding 0 turns -0 into 0
    return digest.hexdigest()
