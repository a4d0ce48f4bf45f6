"""The support vector regressors."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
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
_NO_FUNCTION = "there is none, or none that float64 can hold. Use a finite C"


@dataclass(kw_only=True, eq=False, repr=False)
class _Regressor(RegressorMixin, SingleProblemMachine, ABC):
    C: float = 1.0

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


@dataclass(kw_only=True, eq=False, repr=False)
class SVR(_Regressor):
    """Epsilon-support vector regression: minimise |w|^2 / 2 + C sum_i weight_i max(0, |y_i - f(x_i)| - epsilon).

    The options are scikit-learn's, and `kernel` may also be a formula with values in `kernel_params`.
    """

    epsilon: float = 0.1
    _conflict = "a function within epsilon of every target", f"{_NO_FUNCTION} or a larger epsilon"

    def _formulate(self, sample: WeightedRows, y: Array) -> Formulation:
        return formulations.regression(sample, y, float(self.C), float(self.epsilon))


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVR(_Regressor):
    """Nu-support vector regression: epsilon is chosen so that at most nu of the weight lies outside the tube.

    The options are scikit-learn's, and `kernel` may also be a formula with values in `kernel_params`.
    """

    nu: float = 0.5
    _conflict = "a function through every target", _NO_FUNCTION

    def _formulate(self, sample: WeightedRows, y: Array) -> Formulation:
        if math.isinf(self.C):
            # The objective charges C nu for the tube's width, so with C = inf that width is 0.
            return formulations.regression(sample, y, math.inf, 0.0)
        formulation = formulations.nu_regression(sample, y, float(self.C), float(self.nu))
        total = np.abs(formulation.problem.start).sum()
        rounding = EPSILON * total * kernel_size(sample)
        if not rounding > _NEGLIGIBLE * self.tol * min(1.0, np.ptp(y)):
            return formulation
        # If the best tube has width 0, the multipliers can reach their fixed sum only by huge pairs that cancel, which
        # loses digits. SVR with epsilon = 0 then has the same solution, and needs no such pairs.
        narrowest = formulations.regression(sample, y, float(self.C), 0.0)
        sample = replace(sample, guess=narrowest.coefficients(self._solve(narrowest)))
        if np.abs(sample.guess).sum() <= total:
            return formulations.regression(sample, y, float(self.C), 0.0)
        return formulations.nu_regression(sample, y, float(self.C), float(self.nu))
