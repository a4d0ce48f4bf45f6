"""A small training problem, a solver's answer to it, and the adapter for estimators like scikit-learn's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kernelproofs.testing.kernels import precise_gram
from kernelproofs_solvers.lazy import cached_property

Array = Any


@dataclass(frozen=True, eq=False)
class Case:
    """`formulation` is an estimator's name and `settings` its C, nu and epsilon. A classifier's y is -1 or 1."""

    formulation: str
    kernel: str
    kernel_params: Mapping[str, Any]
    X: Array
    y: Array
    weights: Array
    settings: Mapping[str, float] = field(default_factory=dict)
    tol: float = 1e-7

    @cached_property
    def precise_gram(self) -> Array:
        return precise_gram(self.kernel, self.kernel_params, self.X)

    @cached_property
    def gram(self) -> Array:
        """The kernel matrix, correctly rounded. It does not come from generated code."""
        return self.precise_gram.astype(float)

    @property
    def is_regression(self) -> bool:
        return self.formulation.endswith("SVR")

    @property
    def bounds(self) -> Array:
        """The largest size of each row's multiplier."""
        return self.settings.get("C", 1.0) * self.weights

    @property
    def total(self) -> float:
        """What the sizes of the multipliers sum to in the formulations that have a nu."""
        return float(self.settings.get("nu", 0.0) * self.bounds.sum())

    @property
    def target(self) -> Array:
        return np.zeros(len(self.y)) if self.formulation in ("NuSVC", "OneClassSVM") else self.y

    @property
    def variables(self) -> tuple[Array, Array]:
        """The row and the sign of each nonnegative multiplier. Regression has two to a row."""
        rows = np.flatnonzero(self.weights > 0)
        if self.is_regression:
            return np.tile(rows, 2), np.repeat([1.0, -1.0], len(rows))
        return rows, np.ones(len(rows)) if self.formulation == "OneClassSVM" else self.y[rows]

    def on_rows(self, rows: Array) -> Case:
        return replace(self, X=self.X[rows], y=self.y[rows], weights=self.weights[rows])


@dataclass(frozen=True, eq=False)
class Fit:
    """The function sum_i coefficients[i] k(X[i], .) + intercept, scaled as scikit-learn scales it."""

    coefficients: Array
    intercept: float


Solver = Callable[[Case], Fit]


def solver_of(module: Any, *, precomputed: bool = False) -> Solver:
    """A solver from the estimators of a module. Those of `sklearn.svm` read no formula, so need `precomputed`."""

    def solve(case: Case) -> Fit:
        formula = {"kernel": case.kernel, "kernel_params": dict(case.kernel_params)}
        kernel = {"kernel": "precomputed"} if precomputed else formula
        model = getattr(module, case.formulation)(**kernel, **case.settings, tol=case.tol)
        model.fit(case.gram if precomputed else case.X, case.y, sample_weight=case.weights)
        coefficients = np.zeros(len(case.y))
        coefficients[model.support_] = model.dual_coef_[0]
        return Fit(coefficients, float(model.intercept_[0]))

    return solve
