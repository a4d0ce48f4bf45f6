"""The one-class support vector machine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from kernelproofs.estimators import inputs
from kernelproofs.estimators.machine import SingleProblemMachine
from kernelproofs_solvers.matrices.gram import count
from kernelproofs_solvers.matrices.tiles import Array
from kernelproofs_solvers.qp import dual, formulations


@dataclass(kw_only=True, eq=False, repr=False)
class OneClassSVM(OutlierMixin, SingleProblemMachine):
    """Separates all but a share nu of the weight from the origin of feature space, by the widest margin.

    The options are scikit-learn's, and `kernel` may also be a formula with values in `kernel_params`.
    """

    nu: float = 0.5

    @property
    def _is_movable(self) -> bool:
        return False

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        earlier = self._earlier_rows()
        X = self._read(X)
        weights = inputs.read_weights(sample_weight, count(X))
        self._fit(X, weights, earlier, lambda sample: formulations.one_class(sample, float(self.nu)))
        self.offset_ = -self.intercept_
        return self._finish(X)

    def decision_function(self, X: Any) -> Array:
        """Positive for an inlier."""
        return self._single_function(X)

    def score_samples(self, X: Any) -> Array:
        return np.asarray(self.decision_function(X) + self.offset_)

    def predict(self, X: Any) -> Array:
        """1 for an inlier and -1 for an outlier."""
        return np.where(self.decision_function(X) > 0, 1, -1)

    def _shortfall(self, solution: dual.Solution) -> str:
        if abs(solution.levels[0]) <= 100 * solution.noise:
            return (
                "the data surrounds the origin of feature space, so the decision function is 0 to rounding error "
                "and predictions mean nothing. Raise nu, or use a kernel such as 'rbf'"
            )
        return super()._shortfall(solution)
