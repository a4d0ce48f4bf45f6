"""Reads a fitted model, ours or scikit-learn's, as one training problem for each decision function."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn.utils.validation import check_is_fitted

from kernelproofs.certificate.intervals import Intervals, point
from kernelproofs.certificate.matrix import Array
from kernelproofs.errors import InputError
from kernelproofs.estimators.inputs import spread_of
from kernelproofs.estimators.kernels import dense
from kernelproofs.estimators.messages import DataError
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
        # Every product widens its result, so the usual C = 1 is left out.
        scaled = point(self.weights) if self.C == 1 else point(self.C) * point(self.weights)
        return scaled * point(self.class_weights)

    @property
    def tol_unit(self) -> float:
        """What our estimators measure `tol` in: NuSVC's margin, a small offset, a target's small spread, or else 1."""
        if self.rule == "halves":
            # The coefficients were divided by the margin. Before that, their sizes summed to T.
            size = abs(self.coefficients).sum()
            return float(self.nu * (self.weights @ self.class_weights) / size) if size else 0.0
        if self.rule == "whole":
            return min(1.0, abs(self.intercept))
        return 1.0 if self.sides.any() else min(1.0, spread_of(self.target))


def formulation(model: Any) -> str:
    names = [kind.__name__ for kind in type(model).__mro__ if kind.__name__ in FORMULATIONS]
    if not names:
        raise InputError(f"the model must be one of {', '.join(FORMULATIONS)}, not {type(model).__name__}")
    check_is_fitted(model)
    return names[0]


def problems(model: Any, support: Array, y: Any, weights: Array, *, is_moved: bool = False) -> Iterator[FittedProblem]:
    """`support` has the row of each support vector. If the vectors were moved, they follow the data in the matrix."""
    kind, centres = formulation(model), np.arange(len(weights))
    if is_moved:
        centres[support] = len(weights) + np.arange(len(support))
    table = np.asarray(dense(model.dual_coef_), float)
    if table.shape[1] != len(support) or not (np.isfinite(table).all() and np.isfinite(model.intercept_).all()):
        raise InputError("dual_coef_ and intercept_ must be finite, with one column of dual_coef_ for each of support_")
    settings = {name: float(getattr(model, name)) for name in SETTINGS[kind]}
    # With C = inf, NuSVR's tube has no width and its multipliers no budget.
    rule = RULES["SVR" if kind == "NuSVR" and math.isinf(model.C) else kind]
    takes_part = weights > 0
    takes_part[support] = True

    def problem(
        name: str, rows: Array, sides: Array, target: Array, factors: Array, at: Array, k: int
    ) -> FittedProblem:
        """`at` gives, for each support vector, its row of the table, or -1 if it takes no part."""
        coefficients, (taking,) = np.zeros(len(rows)), np.nonzero(at >= 0)
        np.add.at(coefficients, np.searchsorted(rows, support[taking]), table[at[taking], taking])
        data = rows, centres[rows], sides, target, weights[rows], factors, coefficients
        return FittedProblem(name, rule, *data, float(model.intercept_[k]), **settings)

    if kind in ("SVC", "NuSVC"):
        labels = _labels(model, y, takes_part)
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
            target = sides if kind == "SVC" else np.zeros(len(rows))
            yield problem(name, rows, sides, target, factors[labels[rows]], at, k)
    else:
        rows = np.flatnonzero(takes_part)
        zeros, ones = np.zeros(len(rows)), np.ones(len(rows))
        sides, target = (ones, zeros) if kind == "OneClassSVM" else (zeros, _finite("y", y, len(weights))[rows])
        yield problem(kind, rows, sides, target, ones, np.zeros(len(support), int), 0)


def allowed_violations(model: Any, y: Any) -> list[float]:
    """The `kkt_violation` that `tol` allows each part of a certificate, for a model of ours with no sample weights."""
    return [model.tol * part.tol_unit for part in problems(model, model.support_, y, np.ones(model.shape_fit_[0]))]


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


def row_weights(sample_weight: Any, size: int) -> Array:
    """As in scikit-learn, a row whose weight is not positive is left out."""
    weights = 1.0 if sample_weight is None else sample_weight
    return np.maximum(0, _finite("sample_weight", weights if np.ndim(weights) else np.full(size, weights), size))


def _labels(model: Any, y: Any, takes_part: Array) -> Array:
    """Each row's place in `classes_`, or -1 for one that takes no part."""
    y, labels = _column("y", y, len(takes_part)), np.full(len(takes_part), -1)
    for k, label in enumerate(model.classes_):
        labels[takes_part & (y == label)] = k
    # A class of weight 0 is not among our `classes_`.
    factors = model.class_weight if isinstance(model.class_weight, Mapping) else {}
    takes_part = takes_part & ~np.isin(y, [label for label, factor in factors.items() if factor == 0])
    if len(strangers := np.flatnonzero(takes_part & (labels < 0))):
        raise DataError(strangers[:1], f" has the label {y[strangers[0]]}, which the model does not know")
    return labels
