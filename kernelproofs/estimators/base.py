"""What every estimator with a kernel shares."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from kernelproofs.errors import InputError
from kernelproofs.estimators import inputs, kernels
from kernelproofs.estimators.validity import lookup, numerical
from kernelproofs_solvers import threads
from kernelproofs_solvers.matrices.gram import KernelMatrix, count
from kernelproofs_solvers.matrices.tiles import Array

# Compiled code stays outside the estimators, so that their state is plain data and predicting does not change it.
_matrices: WeakKeyDictionary[KernelEstimator, tuple[Any, KernelMatrix]] = WeakKeyDictionary()
_PREFIX = "kernel_params__"


@dataclass(kw_only=True, eq=False, repr=False)
class KernelEstimator(BaseEstimator):
    """The fields of this class and its subclasses are the options, which scikit-learn reads from the constructor.

    After a fit, `kernel_` and `kernel_params_` say which kernel was used, and `verdict_` proves it or is None.
    `_points` holds what `_select` kept of the training rows.
    """

    kernel: Any = "rbf"
    degree: float = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    kernel_params: Mapping[str, Any] | None = None
    allow_indefinite: bool = False
    cache_size: float = 200

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn; `kernel_params__name` sets one of the kernel's parameters."""
        nested = {key.removeprefix(_PREFIX): params.pop(key) for key in list(params) if key.startswith(_PREFIX)}
        super().set_params(**params)
        if nested:
            self.kernel_params = {**(self.kernel_params or {}), **nested}
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = kernels.is_precomputed(self.kernel)
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "shape_fit_" in vars(self)

    @property
    def _is_movable(self) -> bool:
        """Whether results are the same wherever the origin of feature space is."""
        return True

    def _read(self, X: Any, y: Any = inputs.NO_TARGET) -> Any:
        """Begin a fit. The estimator is unfitted from here until `_finish`."""
        self.__dict__.pop("shape_fit_", None)
        _matrices.pop(self, None)
        inputs.check_options(self)
        return self._data(self.kernel, X, y, reset=True)

    def _finish(self, X: Any) -> Self:
        self.shape_fit_ = tuple(X.shape) if hasattr(X, "shape") else (len(X),)
        return self

    def _data(self, kernel: Any, X: Any, y: Any, *, reset: bool) -> Any:
        kinds = {"any_objects": kernels.is_function(kernel), "dense": kernels.is_precomputed(kernel)}
        return inputs.read_data(self, X, y, reset=reset, **kinds)

    def _training_matrix(self, X: Any, weights: Array) -> tuple[KernelMatrix, Array]:
        """The kernel's matrix on X, checked, and the rows that have weight."""
        if kernels.is_precomputed(self.kernel) and X.shape[0] != X.shape[1]:
            raise InputError(f"a precomputed kernel matrix must be square, but X has the shape {X.shape}")
        self.kernel_, self.kernel_params_ = kernels.resolve(self, X, weights)
        rows, memory = np.flatnonzero(weights), self.cache_size * 2**20
        gram = kernels.kernel_matrix(
            self.kernel_, self.kernel_params_, X, used=rows, memory=memory, movable=self._is_movable
        )
        self.verdict_ = lookup.covering_proof(self.kernel_, self.kernel_params_, X, rows)
        self._search(gram, rows)
        return gram, rows

    def _search(self, gram: KernelMatrix, rows: Array, support: Array | None = None) -> None:
        """Look for evidence against a kernel that has no proof."""
        if not self.verdict_:
            with threads.own_cores():
                numerical.check_kernel(gram, rows, self.allow_indefinite, support)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.")

    def _queries(self, X: Any) -> Any:
        self._check_fitted()
        X = self._data(self.kernel_, X, inputs.NO_TARGET, reset=False)
        if self.verdict_ and not self.allow_indefinite:
            lookup.check_domain(self.verdict_, self.kernel_, self.kernel_params_, self._points, X)
        return X

    def _select(self, X: Any, rows: Array) -> Any:
        """What must be kept of these training rows in order to predict."""
        return rows if kernels.is_precomputed(self.kernel_) else kernels.take(X, rows)

    def _fitted_matrix(self) -> tuple[KernelMatrix, Array]:
        """The kernel's matrix on `_points`, and the sources that stand for those rows."""
        points = self._points
        if self not in _matrices or _matrices[self][0] is not points:
            matrix = kernels.kernel_matrix(self.kernel_, self.kernel_params_, points, movable=self._is_movable)
            _matrices[self] = points, matrix
        return _matrices[self][1], points if kernels.is_precomputed(self.kernel_) else np.arange(count(points))
