"""The nearest-centroid classifier in feature space, which without its bias is Parzen's rule."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from kernelproofs.estimators import inputs, kernels
from kernelproofs.estimators.base import KernelEstimator
from kernelproofs.estimators.validity import numerical
from kernelproofs_solvers.matrices.tiles import Array


@dataclass(kw_only=True, eq=False, repr=False)
class KernelNearestCentroid(ClassifierMixin, KernelEstimator):
    """Predicts the class c whose mean m_c in feature space is nearest, by the score

        <phi(x), m_c> - |m_c|^2 / 2,  where <phi(x), m_c> is the mean of k(x, x_i) over the class.

    `bias=False` drops the second term. For a kernel of mass 1 the rule then compares density estimates.
    """

    bias: bool = True

    @property
    def _is_movable(self) -> bool:
        return self.bias

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = self._read(X, y)
        weights = inputs.read_weights(sample_weight, len(y))
        self.classes_, _, labels = inputs.read_classes(y, weights)
        gram, rows = self._training_matrix(X, weights)
        self._points, self._labels = self._select(X, rows), labels[rows]
        self._shares = weights[rows] / np.bincount(self._labels, weights[rows])[self._labels]
        self.intercept_ = np.zeros(len(self.classes_))
        for label in range(len(self.classes_) if self.bias else 0):
            own = self._labels == label
            means = self._mean_values(kernels.take(X, rows[own]), label)
            if not np.isfinite(means).all():
                numerical.refuse_not_finite(gram, rows[own], ~np.isfinite(means))
            self.intercept_[label] = -self._shares[own] @ means / 2
        return self._finish(X)

    def decision_function(self, X: Any) -> Array:
        """With two classes, the second's score less the first's. With more, each score less the mean score."""
        scores = self._scores(X)
        return np.asarray(scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores - scores.mean(1)[:, None])

    def predict(self, X: Any) -> Array:
        winners = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def _scores(self, X: Any) -> Array:
        X = self._queries(X)
        means = np.column_stack([self._mean_values(X, label) for label in range(len(self.classes_))])
        return numerical.check_predictions(means + self.intercept_)

    def _mean_values(self, X: Any, label: int) -> Array:
        (gram, sources), own = self._fitted_matrix(), self._labels == label
        return gram.expansion(X, sources[own], self._shares[own])
