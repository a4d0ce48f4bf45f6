"""What the five support vector machines share: solving, judging the result, and the fitted attributes."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning

from kernelproofs import cluster
from kernelproofs.estimators import hardmargin, kernels
from kernelproofs.estimators.base import KernelEstimator
from kernelproofs.estimators.messages import DataError
from kernelproofs.estimators.validity import numerical
from kernelproofs_solvers import threads
from kernelproofs_solvers.matrices.gram import DenseGram, KernelMatrix, count
from kernelproofs_solvers.matrices.sparse import SparseGram
from kernelproofs_solvers.matrices.tiles import Array
from kernelproofs_solvers.qp import dual
from kernelproofs_solvers.qp.formulations import Formulation, WeightedRows

_SECONDS_BETWEEN_REPORTS = 1.0


class HardMarginError(DataError):
    """With C=inf, no function of the kernel meets every row's constraint. The message names rows that conflict."""


@dataclass(kw_only=True, eq=False, repr=False)
class SupportVectorMachine(KernelEstimator):
    tol: float = 1e-3
    max_iter: int = -1
    shrinking: bool = True
    warm_start: bool = False
    verbose: bool = False
    _conflict: ClassVar[tuple[str, str]]  # for a `HardMarginError`: what C=inf needs, and why there is none

    @property
    def coef_(self) -> Any:
        """The weight of each feature, for a linear kernel: a row for each decision function."""
        self._check_fitted()
        if self._coef is None:
            raise AttributeError("coef_ is only available when using a linear kernel")
        coef = self._coef.copy()
        (coef.data if sp.issparse(coef) else coef).flags.writeable = False
        return coef

    @property
    def _gamma(self) -> float:
        """Where scikit-learn keeps the value of gamma."""
        return float(self.kernel_params_.get("gamma", 0.0))

    def _earlier_rows(self) -> int:
        """With `warm_start`, how many rows the last fit had. Otherwise 0."""
        return self.shape_fit_[0] if self.warm_start and self.__sklearn_is_fitted__() else 0

    def _coefficients(self) -> Array:
        return kernels.dense(self.dual_coef_)

    def _solve(self, formulation: Formulation, name: str = "", share: int = 1) -> dual.Solution:
        """Solve with 1/`share` of the memory, or raise if there is no solution. `name` says which classes it is for."""
        title = type(self).__name__ + name
        watch = _reporter(title) if self.verbose else None
        options = dual.Options(self.shrinking, self.cache_size * 2**20 / share, watch)
        is_hard = np.isinf(formulation.problem.upper).any()
        problem = hardmargin.capped(formulation) if is_hard else formulation.problem
        limit = math.inf if self.max_iter < 0 else self.max_iter
        solution = dual.solve(problem, float(self.tol), limit, options)
        if not math.isfinite(solution.noise) or math.isnan(solution.violation):
            suspects = (solution.beta != 0).reshape(-1, len(formulation.sample.rows)).any(axis=0)
            numerical.refuse_not_finite(problem.gram, formulation.sample.rows, suspects)
        if self.verbose:
            print(f"{title}: finished after {solution.steps} steps, KKT violation {solution.violation:.3g}", flush=True)
        if is_hard and len(rows := hardmargin.conflicting_rows(problem, solution)):
            need, cause = self._conflict
            raise HardMarginError(f"C=inf needs {need}, but ", rows, f" conflict: with this kernel {cause}")
        return solution

    def _report(self, solutions: Sequence[dual.Solution], stacklevel: int = 3) -> None:
        """The default `stacklevel` names the line that called `fit`, if `fit` calls this."""
        failed = [solution for solution in solutions if not solution.converged]
        self.fit_status_ = int(bool(failed))
        if failed:
            worst = max(failed, key=lambda solution: solution.violation + solution.noise)
            cluster.warn(self._shortfall(worst), ConvergenceWarning, stacklevel)

    def _shortfall(self, solution: dual.Solution) -> str:
        found = f"the KKT violation is {solution.violation:.3g}, and {solution.tolerance:.3g} is allowed"
        if 0 <= self.max_iter <= solution.steps:
            return f"Solver terminated early (max_iter={self.max_iter}): {found}"
        return (
            f"float64 cannot confirm tol on this problem: {found}, with rounding errors of about "
            f"{solution.noise:.3g}. Rescale the data, lower C, or raise tol"
        )

    def _store(self, X: Any, gram: KernelMatrix, rows: Array, support: Array, coefficients: Array) -> None:
        """Set the attributes that describe the support vectors."""
        self._search(gram, rows, support)
        self.support_, self._points = support.astype(np.int32), self._select(X, support)
        is_formula = kernels.is_formula(self.kernel_)
        self.support_vectors_ = self._points if is_formula else np.empty((0, 0))
        self.dual_coef_: Any = type(X)(coefficients) if sp.issparse(X) and is_formula else coefficients

    def _store_intercepts(self, gram: KernelMatrix, intercepts: Array, weigh: Callable[[Any], Any]) -> None:
        """`weigh(points)` applies each decision function's coefficients to the support vectors."""
        self.intercept_ = intercepts
        self._coef: Any = None
        points = self.support_vectors_
        form = kernels.as_linear(self.kernel_, self.kernel_params_, points)
        # A linear kernel gets `coef_`. Its added constant cancels only in machines whose coefficients sum to 0.
        if form and isinstance(gram, DenseGram | SparseGram) and (self._is_movable or not form[1]):
            coef = form[0] * weigh(gram.centred(points))
            at_origin = coef @ gram.centred(sp.csr_array((1, points.shape[1]))).T
            self.intercept_ = intercepts + kernels.dense(at_origin)[:, 0]
            self._coef = type(points)(coef) if sp.issparse(points) else coef

    def _linear_values(self, X: Any) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            values = X @ self._coef.T
        return np.asarray(kernels.dense(values) + self.intercept_)

    def _single_function(self, X: Any) -> Array:
        """f(X), where the model has one decision function."""
        X = self._queries(X)
        if self._coef is not None:
            return numerical.check_predictions(self._linear_values(X)[:, 0])
        gram, sources = self._fitted_matrix()
        weights = np.array(self._coefficients()[0])
        return numerical.check_predictions(gram.expansion(X, sources, weights) + self.intercept_[0])


class SingleProblemMachine(SupportVectorMachine):
    """Regression and novelty detection, which have no classes."""

    def _fit(self, X: Any, weights: Array, earlier: int, formulate: Callable[[WeightedRows], Formulation]) -> None:
        guess = np.zeros(count(X))
        if earlier == count(X):
            guess[self.support_] = self._coefficients()[0]
        gram, rows = self._training_matrix(X, weights)
        with threads.own_cores():
            formulation = formulate(WeightedRows(gram, rows, weights[rows], guess[rows]))
            solution = self._solve(formulation)
            coefficients = formulation.coefficients(solution)
            self._store(X, gram, rows, rows[coefficients != 0], coefficients[None, coefficients != 0])
        self.n_support_, self.n_iter_ = np.array([len(self.support_)], np.int32), solution.steps
        intercepts = np.array([formulation.intercept(solution)])
        self._store_intercepts(gram, intercepts, lambda points: sp.csr_array(self.dual_coef_) @ points)
        self._report([solution], stacklevel=4)


def _reporter(title: str) -> Callable[[int, float, int], None]:
    due = 0.0

    def report(steps: int, violation: float, remaining: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
            print(f"{title}: {steps} steps, KKT violation {violation:.3g} among {remaining} variables", flush=True)

    return report
