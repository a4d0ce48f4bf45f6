"""Checks of an estimator's options, data and weights."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from kernelproofs.errors import InputError
from kernelproofs_solvers.matrices.tiles import Array

Rule = tuple[Callable[[Any], bool], str]


def _number(test: Callable[[Any], bool], need: str, kind: type = Real) -> Rule:
    return lambda value: isinstance(value, kind) and test(value), need


def _choice(*names: str) -> Rule:
    return lambda value: isinstance(value, str) and value in names, " or ".join(map(repr, names))


def _either(first: Rule, second: Rule) -> Rule:
    return lambda value: first[0](value) or second[0](value), f"{first[1]}, or {second[1]}"


_FLAG: Rule = (lambda value: isinstance(value, bool | np.bool_), "True or False")
_MAPPING: Rule = (lambda value: value is None or isinstance(value, Mapping), "a dict or None")
_POSITIVE = _number(lambda value: 0 < value < math.inf, "a finite number above 0")
_NONNEGATIVE = _number(lambda value: 0 <= value < math.inf, "a finite number, at least 0")
_RULES: dict[str, Rule] = {
    "C": _number(lambda value: value > 0, "a number above 0"),
    "nu": _number(lambda value: 0 < value <= 1, "a number above 0 and at most 1"),
    "gamma": _either(_choice("scale", "auto"), _NONNEGATIVE),
    "coef0": _number(math.isfinite, "a finite number"),
    "max_iter": _number(lambda value: value >= -1, "a whole number, or -1 for no limit", Integral),
    "n_neighbors": _number(lambda value: value >= 1, "a whole number, at least 1", Integral),
    "verbose": _either(_FLAG, _number(lambda value: value >= 0, "a whole number", Integral)),
    "class_weight": _either(_choice("balanced"), _MAPPING),
    # "deprecated" is scikit-learn's default since 1.9, and means False.
    "probability": (_either(_FLAG, _choice("deprecated"))[0], _FLAG[1]),
    "kernel_params": _MAPPING,
    "decision_function_shape": _choice("ovr", "ovo"),
    "weights": _choice("uniform", "distance"),
    **dict.fromkeys(["tol", "cache_size"], _POSITIVE),
    **dict.fromkeys(["epsilon", "degree"], _NONNEGATIVE),
    **dict.fromkeys(["shrinking", "break_ties", "warm_start", "allow_indefinite", "bias"], _FLAG),
}
NO_TARGET = "no_validation"  # scikit-learn's marker


def check_options(estimator: Any) -> None:
    for name, value in vars(estimator).items():
        if name in _RULES and not _RULES[name][0](value):
            raise InputError(f"{name} must be {_RULES[name][1]}, not {value!r}")


@contextmanager
def input_errors() -> Iterator[None]:
    """Raise scikit-learn's `ValueError`s as `InputError`s, with the same message."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error


def read_data(estimator: Any, X: Any, y: Any = NO_TARGET, *, reset: bool, any_objects: bool, dense: bool) -> Any:
    """X, or X and y. X becomes a float64 array or canonical CSR matrix, unless it may hold `any_objects` and does."""
    if np.ma.is_masked(X) or np.ma.is_masked(y):
        raise InputError("the data has masked entries, which are missing values; fill them or drop their rows")
    with input_errors():
        if any_objects and not _is_table(X):
            return _objects(X, y)
        data = validate_data(estimator, X, y, reset=reset, accept_sparse="csr", dtype=np.float64, order="C")
    return (_canonical(data[0], dense), data[1]) if isinstance(data, tuple) else _canonical(data, dense)


def _is_table(X: Any) -> bool:
    if sp.issparse(X):
        return True
    try:
        array = np.asarray(X)
    except ValueError:  # rows of different lengths
        return False
    return array.ndim == 2 and array.dtype.kind in "biuf"


def _objects(X: Any, y: Any) -> Any:
    if not len(X):
        raise InputError("X has 0 samples, and at least 1 is required")
    if y is NO_TARGET:
        return X
    y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
    check_consistent_length(X, y)
    return X, y


def _canonical(X: Any, dense: bool) -> Any:
    if sp.issparse(X) and dense:
        return X.toarray()
    if sp.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def read_targets(y: Any) -> Array:
    with input_errors():
        y = np.asarray(y, dtype=np.float64)
    if not np.isfinite(y).all():
        raise InputError("y contains NaN or infinity")
    return np.asarray(y)


def spread_of(y: Array) -> float:
    """The standard deviation, or 1 for a constant. No square overflows or underflows."""
    deviations = y - y[0]
    reach = float(abs(deviations).max())
    return reach * float(np.std(deviations / reach)) if reach else 1.0


def read_weights(sample_weight: Any, count: int) -> Array:
    """A weight for each row. As in scikit-learn, a negative one counts as 0."""
    if sample_weight is None:
        return np.ones(count)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(count, sample_weight)
    with input_errors():
        weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (count,):
        raise InputError(f"sample_weight must have the shape ({count},), not {weights.shape}")
    if not (weights > 0).any():
        raise InputError("every sample weight is zero or negative, so there are no rows to fit")
    if not float(weights.max()) * count < math.inf:
        raise InputError("the sum of sample_weight overflows float64; rescale it")
    return np.asarray(np.maximum(weights, 0))


def read_classes(y: Array, weights: Array, class_weight: Any = None) -> tuple[Array, Array, Array]:
    """The classes that have weight, the multiplier of each, and each row's class: -1 for a row with no weight."""
    if y.dtype.kind not in "biu":
        with input_errors():
            check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    totals, factors = np.bincount(labels, weights), np.ones(len(classes))
    if class_weight == "balanced":
        totals = class_totals(labels, weights)
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    elif class_weight:
        factors = _class_factors(classes, class_weight)
    kept = (totals > 0) & (factors > 0)
    if kept.sum() < 2:
        found = f"{kept.sum()} class{'' if kept.any() else 'es'}{'' if kept.all() else ' with weight above zero'}"
        raise InputError(f"the number of classes has to be greater than one; y has {found}")
    return classes[kept], factors[kept], np.where(kept[labels] & (weights > 0), (np.cumsum(kept) - 1)[labels], -1)


def class_totals(labels: Array, weights: Array) -> Array:
    """Summed more exactly than by `np.bincount`. With a small C, rounding between equal totals moves the intercept."""
    return np.array([weights[labels == label].sum() for label in range(labels.max() + 1)])


def _class_factors(classes: Array, class_weight: Mapping[Any, Any]) -> Array:
    names = classes.tolist()
    for name, factor in class_weight.items():
        if not _NONNEGATIVE[0](factor):
            raise InputError(f"class_weight[{name!r}] must be {_NONNEGATIVE[1]}, not {factor!r}")
    # A fold of the data may lack one of the named classes. But if a class is also unnamed, the name is misspelt.
    if (stray := [name for name in class_weight if name not in names]) and set(names) - set(class_weight):
        raise InputError(f"class_weight names {stray[0]!r}, which is not among the classes {names}")
    return np.array([class_weight.get(name, 1.0) for name in names], dtype=float)
