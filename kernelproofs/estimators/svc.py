"""The support vector classifiers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import ClassifierMixin

from kernelproofs import cluster
from kernelproofs.errors import InputError
from kernelproofs.estimators import inputs, kernels, validity
from kernelproofs.estimators.machine import SupportVectorMachine
from kernelproofs.estimators.onevsone import Contests, pairs_of
from kernelproofs_solvers import dual, formulations, threads
from kernelproofs_solvers.formulations import Formulation, Sample
from kernelproofs_solvers.gram import KernelMatrix
from kernelproofs_solvers.tiles import MAX_SOURCES, Array

_PAIRS_PER_CORE = 3  # with fewer, cores would idle at the end, and it is better that each pair uses them all
_LEAST_MARGIN = 100  # in rounding errors

_PairFit = tuple[tuple[Array, Array], Array, float, dual.Solution]  # place in the table, coefficients, intercept


class _Classifier(ClassifierMixin, SupportVectorMachine, ABC):
    """One machine for each pair of classes."""

    class_weight: Any
    decision_function_shape: str
    break_ties: bool

    @abstractmethod
    def _formulate(self, sample: Sample, sign: Array, name: str) -> Formulation: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        earlier = self._earlier_rows()
        X, y = self._read(X, y)
        weights = inputs.read_weights(sample_weight, len(y))
        classes, factors, labels = inputs.read_classes(y, weights, self.class_weight)
        table = np.zeros((len(classes) - 1, len(y)))
        if earlier == len(y) and np.array_equal(classes, self.classes_):
            table[:, self.support_] = self._coefficients()
        self.classes_: Array = classes
        self.class_weight_ = factors
        gram, rows = self._training_matrix(X, weights * (labels >= 0))
        with threads.own_cores():
            intercepts, solutions = self._fit_pairs(X, gram, labels, weights * factors[labels], table)
            support = np.flatnonzero(table.any(axis=0) & (labels >= 0))
            support = support[np.argsort(labels[support], kind="stable")]
            self._store(X, gram, rows, support, table[:, support])
        self.n_support_ = np.bincount(labels[support], minlength=len(classes)).astype(np.int32)
        self.n_iter_ = np.array([solution.steps for solution in solutions])
        pairs, coefficients = pairs_of(len(classes)), self._coefficients()
        self._store_intercepts(gram, intercepts, lambda points: pairs.matrix(coefficients, self.n_support_) @ points)
        self._report(solutions)
        return self._finish(X)

    def _fit_pairs(
        self, X: Any, gram: KernelMatrix, labels: Array, weights: Array, table: Array
    ) -> tuple[Array, list[Any]]:
        """`table` holds guesses in the layout of `dual_coef_`, with a column for every row, and gets the answers."""
        contests = Contests(labels, weights, table)
        sizes, cores = contests.sizes, threads.available()
        together = len(sizes) >= _PAIRS_PER_CORE * cores and sizes.mean() > MAX_SOURCES / 4
        share = cores if together else 1
        intercepts = np.empty(len(sizes))
        outcomes: list[Any] = [None] * len(sizes)

        def keep(pair: int, fit: _PairFit) -> None:
            place, table[place], intercepts[pair], outcomes[pair] = fit

        def fit_pair(pair: int) -> None:
            keep(pair, self._fit_pair(gram, contests, pair, share))

        if len(sizes) > 1 and kernels.is_formula(self.kernel_) and (workers := cluster.workers()) > 1:
            batches = contests.batches(_PAIRS_PER_CORE * workers)
            data = sp.csr_matrix(X) if sp.issparse(X) else X  # older Dask sends a csr_array again with every task
            fits = cluster.answers(_fit_batch, batches, self._bare(), share, data, labels, weights, table.copy())
            for pair, fit in enumerate(chain.from_iterable(fits)):
                keep(pair, fit)
        elif together:
            gram.spread(fit_pair, np.argsort(-sizes, kind="stable").tolist())
        else:
            for pair in range(len(sizes)):
                fit_pair(pair)
        return intercepts, outcomes

    def _fit_pair(self, gram: KernelMatrix, contests: Contests, pair: int, share: int) -> _PairFit:
        i, j, binary = contests.pairs.first[pair], contests.pairs.second[pair], len(self.classes_) == 2
        _, rows = place = contests.place(pair)
        sign = np.where(contests.labels[rows] == (j if binary else i), 1.0, -1.0)
        name = "" if binary else f" for the classes {self.classes_[i]} and {self.classes_[j]}"
        formulation = self._formulate(Sample(gram, rows, contests.weights[rows], contests.table[place]), sign, name)
        solution = self._solve(formulation, name, share)
        return place, formulation.coefficients(solution), formulation.intercept(solution), solution.summary()

    def _bare(self) -> _Classifier:
        """What a worker needs, without an earlier fit's arrays or a user's subclass, which it might not import."""
        bare = SVC() if isinstance(self, SVC) else NuSVC()
        options = {name: getattr(self, name) for name in bare.get_params()}
        bare.set_params(
            **options | {"kernel": self.kernel_, "kernel_params": self.kernel_params_, "class_weight": None}
        )
        bare.classes_ = np.array([f"{label}" for label in self.classes_])
        return bare

    def decision_function(self, X: Any) -> Array:
        """With two classes, positive means `classes_[1]`. With more, a column for each class or each pair."""
        self._check_fitted()
        if len(self.classes_) == 2:
            return self._single_function(X)
        by_class = self.decision_function_shape == "ovr"
        return self._pair_functions(X, pairs_of(len(self.classes_)).scores if by_class else lambda values: values)

    def predict(self, X: Any) -> Array:
        self._check_fitted()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise InputError("break_ties must be False when decision_function_shape is 'ovo'")
        if len(self.classes_) == 2:
            return self.classes_.take((self._single_function(X) >= 0).astype(int))
        pairs = pairs_of(len(self.classes_))
        rank = pairs.scores if self.break_ties else pairs.votes
        return self.classes_[self._pair_functions(X, lambda values: rank(values).argmax(axis=1))]

    def _pair_functions(self, X: Any, finish: Callable[[Array], Array]) -> Array:
        """`finish` applied to every pair's decision values. Each kernel value is computed once for all pairs."""
        X = self._queries(X)
        if self._coef is not None:
            return finish(validity.check_predictions(self._linear_values(X)))
        gram, sources = self._fitted_matrix()
        pairs, coefficients = pairs_of(len(self.classes_)), self._coefficients()

        def reduce(values: Array, part: slice) -> Array:
            with np.errstate(over="ignore", invalid="ignore"):
                sums = pairs.sums(values, coefficients, self.n_support_) + self.intercept_
            return finish(validity.check_predictions(sums, part.start))

        return gram.map_values(X, sources, reduce)


def _fit_batch(batch: range, model: _Classifier, share: int, X: Any, *arrays: Array) -> list[_PairFit]:
    """On a worker, which compiles the kernel from its formula."""
    contests = Contests(*arrays)
    used = np.flatnonzero(contests.labels >= 0)
    gram = kernels.kernel_matrix(model.kernel, model.kernel_params, X, used=used, movable=model._is_movable)
    with threads.own_cores():
        return [model._fit_pair(gram, contests, pair, share) for pair in batch]


class SVC(_Classifier):
    """C-support vector classification: minimise |w|^2 / 2 + C sum_i weight_i max(0, 1 - y_i f(x_i)).

    The options are scikit-learn's, and `kernel` may also be a formula with values in `kernel_params`.
    `C=inf` is the hard margin.
    """

    C: float

    def __init__(
        self,
        *,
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
        class_weight: Mapping[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def _formulate(self, sample: Sample, sign: Array, name: str) -> Formulation:
        return formulations.classification(sample, sign, float(self.C))

    def _conflict(self, rows: str) -> str:
        return (
            f"C=inf needs separable classes, but {rows} conflict: with this kernel they are inseparable, "
            "or the margin is too narrow for float64. Use a finite C"
        )


class NuSVC(_Classifier):
    """Nu-support vector classification: margin errors have at most nu of the weight, support vectors at least nu.

    The options are scikit-learn's, and `kernel` may also be a formula with values in `kernel_params`.
    """

    nu: float

    def __init__(
        self,
        *,
        nu: float = 0.5,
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
        class_weight: Mapping[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    def _formulate(self, sample: Sample, sign: Array, name: str) -> Formulation:
        largest = 2 * min(sample.weights[sign > 0].sum(), sample.weights[sign < 0].sum()) / sample.weights.sum()
        if self.nu > largest * (1 + 1e-14):
            raise InputError(
                f"specified nu is infeasible{name}: it is {self.nu}, and can be at most {largest:.6g}, "
                "twice the smaller class's share of the weight"
            )
        return formulations.nu_classification(sample, sign, min(float(self.nu), largest))

    def _solve(self, formulation: Formulation, name: str = "", share: int = 1) -> dual.Solution:
        solution = super()._solve(formulation, name, share)
        if not formulation.divisor(solution) > _LEAST_MARGIN * solution.noise:
            if 0 <= self.max_iter <= solution.steps:
                raise InputError(f"max_iter={self.max_iter} ended the fit{name} before it found a margin; raise it")
            raise InputError(
                f"nu={self.nu} is too small{name}: the classes overlap so much that the margin is 0 to rounding "
                "error, and no classifier is defined. Raise nu, rescale the data, or use a more flexible kernel"
            )
        return solution
