"""The support vector regressors."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from kernelproofs.estimators import inputs
from kernelproofs.estimators.hardmargin import kernel_size
from kernelproofs.estimators.machine import SingleProblemMachine
from kernelproofs_solvers.matrices.tiles import Array
from kernelproofs_solvers.qp import formulations
from kernelproofs_solvers.qp.formulations import Formulation, WeightedRows
from kernelproofs_solvers.qp.problem import EPSILON

_NEGLIGIBLE = 1e-3  # a share of the tolerance


class _Regressor(RegressorMixin, SingleProblemMachine, ABC):
    C: float

    @abstractmethod
    def _formulate(self, sample: WeightedRows, y: Array) -> Formulation: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        earlier = self._earlier_rows()
        X, y = self._read(X, y)
        y, weights = inputs.read_targets(y), inputs.read_weights(sample_weight, len(y))
        self._fit(X, weights, earlier, lambda sample: self._formulate(sample, y[sample.rows]))
        return self._finish(X)

    def predict(self, X: Any) -> Array:
        return self._single_function(X)


class SVR(_Regressor):
    """Epsilon-support vector regression: minimise |w|^2 / 2 + C sum_i weight_i max(0, |y_i - f(x_i)| - epsilon).

    The options are scikit-learn's, and `kernel` may also be a formula with values in `kernel_params`.
    """

    epsilon: float

    def __init__(
        self,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        kernel: Any = "rbf",
        degree: float = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        kernel_params: Mapping[str, Any] | None = None,
        allow_indefinite: bool = False,
        tol: float = 1e-3,
        max_iter: int = -1,
        shrinking: bool = True,
        cache_size: float = 200,
        warm_start: bool = False,
        verbose: bool = False,
    ) -> None:
        self._keep(locals())

    def _formulate(self, sample: WeightedRows, y: Array) -> Formulation:
        return formulations.regression(sample, y, float(self.C), float(self.epsilon))

    def _conflict(self, rows: str) -> str:
        return (
            f"C=inf needs a function within epsilon of every target, but {rows} conflict: with this kernel "
            "there is none, or none that float64 can hold. Use a finite C or a larger epsilon"
        )


class NuSVR(_Regressor):
    """Nu-support vector regression: epsilon is chosen so that at most nu of the weight lies outside the tube.

    The options are scikit-learn's, and `kernel` may also be a formula with values in `kernel_params`.
    """

    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: float = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        kernel_params: Mapping[str, Any] | None = None,
        allow_indefinite: bool = False,
        tol: float = 1e-3,
        max_iter: int = -1,
        shrinking: bool = True,
        cache_size: float = 200,
        warm_start: bool = False,
        verbose: bool = False,
    ) -> None:
        self._keep(locals())

    def _formulate(self, sample: WeightedRows, y: Array) -> Formulation:
        if math.isinf(self.C):
            # The tube's width costs C nu too, so it is 0.
            return formulations.regression(sample, y, math.inf, 0.0)
        formulation = formulations.nu_regression(sample, y, float(self.C), float(self.nu))
        total = np.abs(formulation.problem.start).sum()
        rounding = EPSILON * total * kernel_size(sample)
        if not rounding > _NEGLIGIBLE * self.tol * min(1.0, np.ptp(y)):
            return formulation
        # If the tube's width is 0, the multipliers reach their sum by huge pairs that cancel, and lose their digits.
        # The answer is then that of epsilon = 0, which needs no such pairs.
        narrowest = formulations.regression(sample, y, float(self.C), 0.0)
        sample = replace(sample, guess=narrowest.coefficients(self._solve(narrowest)))
        if np.abs(sample.guess).sum() <= total:
            return formulations.regression(sample, y, float(self.C), 0.0)
        return formulations.nu_regression(sample, y, float(self.C), float(self.nu))

    def _conflict(self, rows: str) -> str:
        return (
            f"C=inf needs a function through every target, but {rows} conflict: with this kernel "
            "there is none, or none that float64 can hold. Use a finite C"
        )
