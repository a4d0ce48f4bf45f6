"""What SVC and NuSVC share: a machine for each pair of classes, their votes, and probabilities."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.metaestimators import available_if

from kernelproofs import cluster
from kernelproofs.errors import InputError
from kernelproofs.estimators import calibration, inputs, kernels
from kernelproofs.estimators.machine import SupportVectorMachine
from kernelproofs.estimators.onevsone import Contests, pairs_of, support_of
from kernelproofs.estimators.validity import numerical
from kernelproofs_solvers import threads
from kernelproofs_solvers.matrices.gram import KernelMatrix
from kernelproofs_solvers.matrices.tiles import MAX_SOURCES, Array
from kernelproofs_solvers.qp import dual
from kernelproofs_solvers.qp.formulations import Formulation, WeightedRows

_PAIRS_PER_CORE = 3  # from this many, each core fits pairs of its own; with fewer, all cores work on each pair

_PairFit = tuple[tuple[Array, Array], Array, float, dual.Solution]  # place in the table, coefficients, intercept


class NoMarginError(InputError):
    """Nu-classification found a margin of 0, so it defines no classifier."""


@dataclass(kw_only=True, eq=False, repr=False)
class PairwiseClassifier(ClassifierMixin, SupportVectorMachine, ABC):
    """One machine for each pair of classes."""

    class_weight: Mapping[Any, float] | str | None = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    probability: bool | str = False
    random_state: Any = None

    @abstractmethod
    def _formulate(self, sample: WeightedRows, sign: Array, name: str) -> Formulation: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        earlier = self._earlier_rows()
        X, y = self._read(X, y)
        weights = inputs.read_weights(sample_weight, len(y))
        classes, factors, labels = inputs.read_classes(y, weights, self.class_weight)
        folds = calibration.assign_folds(labels, self.random_state) if self._wants_probabilities() else None
        table = np.zeros((len(classes) - 1, len(y)))
        if earlier == len(y) and np.array_equal(classes, self.classes_):
            table[:, self.support_] = self._coefficients()
        self.classes_: Array = classes
        self.class_weight_ = factors
        gram, rows = self._training_matrix(X, weights * (labels >= 0))
        with threads.own_cores():
            intercepts, solutions = self._fit_pairs(X, gram, rows, labels, weights * factors[labels], table)
            support = support_of(table, labels)
            self._store(X, gram, rows, support, table[:, support])
        self.n_support_ = np.bincount(labels[support], minlength=len(classes)).astype(np.int32)
        self.n_iter_ = np.array([solution.steps for solution in solutions])
        pairs, coefficients = pairs_of(len(classes)), self._coefficients()
        self._store_intercepts(gram, intercepts, lambda points: pairs.matrix(coefficients, self.n_support_) @ points)
        self._report(solutions)
        self._sigmoids: Array | None = None
        if folds is not None:
            with threads.own_cores():
                scores = self._held_out_scores(X, gram, folds, labels, weights * factors[labels], table, intercepts)
                self._sigmoids = calibration.fit_sigmoids(scores[rows], labels[rows], weights[rows])
        return self._finish(X)

    def _held_out_scores(
        self, X: Any, gram: KernelMatrix, folds: Array, labels: Array, weights: Array, table: Array, intercepts: Array
    ) -> Array:
        """Each row's scores by a machine fitted without its fold. Where there is none, the full machine gives them."""
        rows, is_scored = np.flatnonzero(labels >= 0), labels < 0
        scores, failed = np.zeros((len(labels), calibration.sigmoid_count(len(self.classes_)))), []
        for held_out, own_labels, own_weights in calibration.training_sets(folds, labels, weights):
            own_table = table.copy()  # the full machine is a good start
            with suppress(NoMarginError):
                own_intercepts, solutions = self._fit_pairs(X, gram, rows, own_labels, own_weights, own_table)
                scores[held_out] = calibration.scores(gram, held_out, own_labels, own_table, own_intercepts)
                is_scored[held_out] = True
                failed += [solution for solution in solutions if not solution.converged]
        if len(rest := np.flatnonzero(~is_scored)):
            scores[rest] = calibration.scores(gram, rest, labels, table, intercepts)
        if failed and not self.fit_status_:
            cluster.warn(f"in a fit for the probabilities: {self._shortfall(failed[0])}", ConvergenceWarning, 3)
        return numerical.check_predictions(scores)

    def _fit_pairs(
        self, X: Any, gram: KernelMatrix, used: Array, labels: Array, weights: Array, table: Array
    ) -> tuple[Array, list[Any]]:
        """`table` holds guesses in the layout of `dual_coef_`, with a column for every row, and gets the answers.

        `used` are the rows for which `gram` was made. They set the origin to which the intercepts refer.
        """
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
            shared = self._bare(), share, data, used, labels, weights, table.copy()
            fits = cluster.answers(_fit_batch, batches, *shared)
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
        formulation = self._formulate(
            WeightedRows(gram, rows, contests.weights[rows], contests.table[place]), sign, name
        )
        solution = self._solve(formulation, name, share)
        return place, formulation.coefficients(solution), formulation.intercept(solution), solution.summary()

    def _bare(self) -> PairwiseClassifier:
        """A copy for a worker: without a fit's arrays, and of our own class, as a user's subclass may not import."""
        bare: PairwiseClassifier = next(k for k in type(self).__mro__ if k.__module__.startswith("kernelproofs."))()
        options = {name: getattr(self, name) for name in bare.get_params()}
        options.update(kernel=self.kernel_, kernel_params=self.kernel_params_, class_weight=None, random_state=None)
        bare.set_params(**options)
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

    def _wants_probabilities(self) -> bool:
        return self.probability != "deprecated" and bool(self.probability)

    def _offers_probabilities(self) -> bool:
        if not self._wants_probabilities():
            raise AttributeError("predict_proba and predict_log_proba need probability=True")
        return True

    @available_if(_offers_probabilities)
    def predict_proba(self, X: Any) -> Array:
        """A column for each of `classes_`. Near a boundary, the likeliest class need not be that of `predict`."""
        return np.asarray(np.exp(self.predict_log_proba(X)))

    @available_if(_offers_probabilities)
    def predict_log_proba(self, X: Any) -> Array:
        self._check_fitted()
        if self._sigmoids is None:
            raise NotFittedError("predict_proba is not available when fitted with probability=False; fit again")
        if len(self.classes_) == 2:
            return calibration.log_probabilities(self._sigmoids, self._single_function(X)[:, None])
        scores = self._pair_functions(X, pairs_of(len(self.classes_)).scores)
        return calibration.log_probabilities(self._sigmoids, scores)

    def _pair_functions(self, X: Any, finish: Callable[[Array], Array]) -> Array:
        """`finish` applied to every pair's decision values. Each kernel value is computed once for all pairs."""
        X = self._queries(X)
        if self._coef is not None:
            return finish(numerical.check_predictions(self._linear_values(X)))
        gram, sources = self._fitted_matrix()
        pairs, coefficients = pairs_of(len(self.classes_)), self._coefficients()

        def reduce(values: Array, part: slice) -> Array:
            with np.errstate(over="ignore", invalid="ignore"):
                sums = pairs.sums(values, coefficients, self.n_support_) + self.intercept_
            return finish(numerical.check_predictions(sums, part.start))

        return gram.map_values(X, sources, reduce)


def _fit_batch(
    batch: range, model: PairwiseClassifier, share: int, X: Any, used: Array, *arrays: Array
) -> list[_PairFit]:
    """On a worker, which compiles the kernel from its formula."""
    contests = Contests(*arrays)
    gram = kernels.kernel_matrix(model.kernel, model.kernel_params or {}, X, used=used, movable=model._is_movable)
    with threads.own_cores():
        return [model._fit_pair(gram, contests, pair, share) for pair in batch]
