"""Reads the entries of an untrusted document, each with its type, shape and range checked."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np
import scipy.sparse as sp

from kernelproofs.errors import InputError
from kernelproofs_solvers.matrices.tiles import Array

MAX_COUNT = 2**31 - 1  # of rows, and of features
_INTERFACES = {"matrix": sp.csr_matrix, "array": sp.csr_array}


def refuse(name: str, need: str) -> NoReturn:
    raise InputError(f"it is damaged: {name!r} must be {need}")


def _check_unicode(name: str, text: str) -> None:
    """JSON can spell half of a surrogate pair, which nothing can print."""
    if re.search("[\ud800-\udfff]", text):
        refuse(name, "valid Unicode")


def describe_matrix(matrix: Any) -> Any:
    """The inverse of `Fields.matrix`."""
    if not sp.issparse(matrix):
        return matrix
    arrays = {"pointers": matrix.indptr, "columns": matrix.indices, "values": matrix.data}
    return {"sparse": "matrix" if sp.isspmatrix(matrix) else "array", **arrays}


class Fields:
    def __init__(self, entries: object) -> None:
        self.entries: dict[str, Any] = entries if isinstance(entries, dict) else {}

    def get(self, name: str, *types: type) -> Any:
        if name not in self.entries or type(self.entries[name]) not in types:
            refuse(name, f"present, with the type {' or '.join(kind.__name__ for kind in types)}")
        if type(self.entries[name]) is str:
            _check_unicode(name, self.entries[name])
        return self.entries[name]

    def has(self, name: str) -> bool:
        """False only if the entry is null. A missing one counts, so that reading it reports the damage."""
        return name not in self.entries or self.entries[name] is not None

    def choice(self, name: str, choices: Mapping[str, Any]) -> Any:
        if (key := self.get(name, str)) not in choices:
            refuse(name, f"one of {', '.join(choices)}")
        return choices[key]

    def count(self, name: str, least: int = 1, most: int = MAX_COUNT) -> int:
        if not least <= (value := self.get(name, int)) <= most:
            refuse(name, f"from {least} to {most:,}")
        return int(value)

    def texts(self, name: str) -> list[str]:
        if any(type(text) is not str for text in self.get(name, list)):
            refuse(name, "a list of strings")
        _check_unicode(name, "".join(self.entries[name]))
        return list(self.entries[name])

    def set_feature_names(self, step: Any, features: int) -> None:
        """Give an estimator or scaler its `feature_names_in_`, if it had them."""
        if self.has("feature_names"):
            step.feature_names_in_ = np.array(self.texts("feature_names"), object)
            if len(step.feature_names_in_) != features:
                refuse("feature_names", "one for each feature")

    def floats(self, name: str, *shape: int | None, positive: bool = False) -> Array:
        array = self._array(name, shape)
        if array.dtype != np.float64 or not np.isfinite(array).all() or (positive and (array <= 0).any()):
            refuse(name, "finite float64 numbers above 0" if positive else "finite float64 numbers")
        return array

    def integers(self, name: str, size: int | None, below: int = 2**63) -> Array:
        array = self._array(name, (size,))
        if array.dtype not in (np.int32, np.int64) or (len(array) and (array.min() < 0 or int(array.max()) >= below)):
            refuse(name, f"integers from 0 to {below - 1:,}")
        return array

    def matrix(self, name: str, height: int, width: int) -> Any:
        """An array, or a CSR matrix whose indices are all within it."""
        if type(self.get(name, np.ndarray, dict)) is np.ndarray:
            return self.floats(name, height, width)
        own = Fields(self.entries[name])
        columns = own.integers("columns", None, width)
        pointers = own.integers("pointers", height + 1)
        if pointers[0] or pointers[-1] != len(columns) or (np.diff(pointers) < 0).any():
            refuse("pointers", "ascending, from 0 to the number of values")
        kind = own.choice("sparse", _INTERFACES)
        return kind((own.floats("values", len(columns)), columns, pointers), shape=(height, width))

    def _array(self, name: str, shape: tuple[int | None, ...]) -> Array:
        """None stands for any size."""
        array: Array = self.get(name, np.ndarray)
        if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
            refuse(name, f"of the shape {shape}, not {array.shape}")
        return array
