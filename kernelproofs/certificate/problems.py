"""Reads a fitted model, ours or scikit-learn's, as one training problem for each decision function."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from kernelproofs.certificate.intervals import Intervals, point
from kernelproofs.certificate.matrix import Array
from kernelproofs.certificate.support import Support
from kernelproofs.errors import InputError
from kernelproofs_solvers.lazy import cached_property

FORMULATIONS = ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM")
SETTINGS = {"SVC": ["C"], "NuSVC": ["nu"], "SVR": ["C", "epsilon"], "NuSVR": ["C", "nu"], "OneClassSVM": ["nu"]}
RULES: dict[str, Any] = dict(zip(FORMULATIONS, ("balanced", "halves", "balanced", "budget", "whole"), strict=True))


@dataclass(frozen=True)
class FittedProblem:
    """The dual problem on some rows, and the model's answer to it, f = sum_i coefficients[i] k(x_i, .) + intercept.

        maximise    target' beta - epsilon |beta|_1 - beta' K beta / 2
        subject to  |beta_i| <= C weights[i] class_weights[i], and beta_i has the sign sides[i] unless that is 0

    `rule` constrains the positive part's sum P and the negative part's N, given T = nu sum_i bound_i:
    "balanced" is P = N, "budget" is P = N <= T/2, "halves" is P = N = T/2, and "whole" is P = T.

    The model's x_i is point `centres[i]` of the kernel's matrix. That is `rows[i]`, unless a pipeline moved the row.
    """

    name: str
    rule: Literal["balanced", "budget", "halves", "whole"]
    rows: Array
    centres: Array
    sides: Array
    target: Array
    weights: Array
    class_weights: Array
    coefficients: Array
    intercept: float
    C: float = 1.0
    nu: float = 0.0
    epsilon: float = 0.0

    @cached_property
    def bounds(self) -> Intervals:
        if math.isinf(self.C):
            return point(np.where((self.weights > 0) & (self.class_weights > 0), np.inf, 0.0))
        return (point(self.C) * point(self.weights) * point(self.class_weights)).shaped(self.rows.shape)


def formulation(model: Any) -> str:
    names = [kind.__name__ for kind in type(model).__mro__ if kind.__name__ in FORMULATIONS]
    if not names:
        raise InputError(f"the model must be one of {', '.join(FORMULATIONS)}, not {type(model).__name__}")
    check_is_fitted(model)
    return names[0]


def problems(model: Any, located: Support, y: Any, weights: Array) -> Iterator[FittedProblem]:
    kind, support, centres = formulation(model), located.rows, np.arange(len(weights))
    centres[support] = located.centres
    table = model.dual_coef_.toarray() if sparse.issparse(model.dual_coef_) else np.asarray(model.dual_coef_, float)
    if table.shape[1] != len(support) or not (np.isfinite(table).all() and np.isfinite(model.intercept_).all()):
        raise InputError("dual_coef_ and intercept_ must be finite, with one column of dual_coef_ for each of support_")
    settings = {name: float(getattr(model, name)) for name in SETTINGS[kind]}
    # With C = inf, NuSVR's tube has no width and its multipliers no budget.
    rule = RULES["SVR" if kind == "NuSVR" and math.isinf(model.C) else kind]
    is_live = weights > 0
    is_live[support] = True

    def problem(
        name: str, rows: Array, sides: Array, target: Array, factors: Array, at: Array, k: int
    ) -> FittedProblem:
        """`at` gives, for each support vector, its row of the table, or -1 if it takes no part."""
        coefficients, (taking,) = np.zeros(len(rows)), np.nonzero(at >= 0)
        np.add.at(coefficients, np.searchsorted(rows, support[taking]), table[at[taking], taking])
        data = rows, centres[rows], sides, target, weights[rows], factors, coefficients
        return FittedProblem(name, rule, *data, float(model.intercept_[k]), **settings)

    if kind in ("SVC", "NuSVC"):
        labels = _labels(model, y, is_live)
        factors = np.asarray(model.class_weight_, float)
        if len(table) != len(factors) - 1:
            cause = "scikit-learn leaves it so when a whole class has weight 0"
            raise InputError(f"dual_coef_ does not fit the model's {len(factors)} classes; {cause}")
        members, owners = [np.flatnonzero(labels == label) for label in range(len(factors))], labels[support]
        for k, (i, j) in enumerate(itertools.combinations(range(len(model.classes_)), 2)):
            rows = np.sort(np.concatenate([members[i], members[j]]), kind="stable")
            # Positive means the second of two classes, but the first of a pair among more.
            sides = np.where(labels[rows] == (j if len(model.classes_) == 2 else i), 1.0, -1.0)
            at = np.where(owners == i, j - 1, np.where(owners == j, i, -1))
            name = f"{model.classes_[i]} against {model.classes_[j]}"
            yield problem(name, rows, sides, sides * (kind == "SVC"), factors[labels[rows]], at, k)
    else:
        rows = np.flatnonzero(is_live)
        ones, is_regression = np.ones(len(rows)), kind != "OneClassSVM"
        target = _finite("y", y, len(weights))[rows] if is_regression else 0 * ones
        yield problem(kind, rows, ones * (not is_regression), target, ones, np.zeros(len(support), int), 0)


def _column(name: str, values: Any, size: int) -> Array:
    column = np.asarray(values)
    if column.shape not in ((size,), (size, 1)):
        raise InputError(f"{name} must hold one value for each of the {size} rows of X, but has shape {column.shape}")
    return column.ravel()


def _finite(name: str, values: Any, size: int) -> Array:
    try:
        return np.asarray_chkfinite(_column(name, values, size).astype(float))
    except (TypeError, ValueError) as error:
        raise error if isinstance(error, InputError) else InputError(f"{name} must hold finite numbers") from None


def row_weights(given: Any, size: int) -> Array:
    """As in scikit-learn, a row whose weight is not positive is left out."""
    given = 1.0 if given is None else given
    return np.maximum(0, _finite("sample_weight", np.full(size, given) if np.ndim(given) == 0 else given, size))


def _labels(model: Any, y: Any, is_live: Array) -> Array:
    """Each row's place in `classes_`, or -1 for one that takes no part."""
    y, labels = _column("y", y, len(is_live)), np.full(len(is_live), -1)
    for k, label in enumerate(model.classes_):
        labels[is_live & (y == label)] = k
    # A class of weight 0 is not among our `classes_`.
    factors = model.class_weight if isinstance(model.class_weight, Mapping) else {}
    is_live = is_live & ~np.isin(y, [label for label, factor in factors.items() if factor == 0])
    if len(strangers := np.flatnonzero(is_live & (labels < 0))):
        raise InputError(f"row {strangers[0]} has the label {y[strangers[0]]}, which the model does not know")
    return labels
