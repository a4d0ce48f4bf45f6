"""Probabilities from a classifier's scores, as `CalibratedClassifierCV(ensemble=False)` makes them.

Each row is scored by a machine that was fitted without it. scikit-learn then fits Platt's sigmoid
1 / (1 + exp(slope * score + offset)) to those scores: one for each class, or a single one for two classes.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import log_expit, log_softmax
from sklearn.utils import check_random_state

from kernelproofs.estimators.inputs import class_totals, input_errors
from kernelproofs.estimators.onevsone import pairs_of, support_of
from kernelproofs_solvers.matrices.gram import KernelMatrix, batches
from kernelproofs_solvers.matrices.tiles import Array

FOLDS = 5
NO_FOLD = -1
_LEAST_SPREAD = 1e-6  # of scores, in units of the margin; a smaller one may be rounding error


def sigmoid_count(classes: int) -> int:
    return 1 if classes == 2 else classes


def assign_folds(labels: Array, random_state: Any) -> Array:
    """Each row's fold. A class's only row has none, so every fold's machine knows every class."""
    with input_errors():
        random = check_random_state(0 if random_state is None else random_state)
    folds = np.full(len(labels), NO_FOLD)
    for label in range(labels.max() + 1):
        if len(rows := np.flatnonzero(labels == label)) > 1:
            folds[random.permutation(rows)] = np.arange(len(rows)) % FOLDS
    return folds


def training_sets(folds: Array, labels: Array, weights: Array) -> Iterator[tuple[Array, Array, Array]]:
    """For each fold: its rows, and the labels and weights with which to fit the others. Label -1 leaves a row out.

    Each class keeps its total weight. So a feasible nu stays feasible, and a small class is not outweighed.
    """
    totals = class_totals(labels, weights)
    for fold in range(folds.max() + 1):
        own_labels = np.where(folds == fold, -1, labels)
        shares = class_totals(own_labels, weights) / totals
        yield np.flatnonzero(folds == fold), own_labels, np.where(own_labels < 0, 0, weights) / shares[labels]


def scores(gram: KernelMatrix, rows: Array, labels: Array, table: Array, intercepts: Array) -> Array:
    """A machine's decision function on some training rows, with a column for each sigmoid.

    `table` holds its coefficients in the layout of `dual_coef_`, with a column for every row.
    """
    classes = len(table) + 1
    pairs, support = pairs_of(classes), support_of(table, labels)
    coefficients, counts = table[:, support], np.bincount(labels[support], minlength=classes)
    parts = []
    for batch in batches(len(rows), max(len(support), classes**2)):
        decisions = pairs.sums(gram.values(rows[batch], support), coefficients, counts) + intercepts
        parts.append(decisions if classes == 2 else pairs.scores(decisions))
    return np.concatenate(parts)


def fit_sigmoids(scores: Array, labels: Array, weights: Array) -> Array:
    """The slopes and the offsets, as two rows."""
    # Platt's method reads the weights as counts of rows, so they must average 1.
    weights = weights / weights.mean()
    classes = [1] if scores.shape[1] == 1 else range(scores.shape[1])
    return np.column_stack([_sigmoid(own, labels == k, weights) for k, own in zip(classes, scores.T, strict=True)])


def _sigmoid(scores: Array, is_member: Array, weights: Array) -> tuple[float, float]:
    # This is slow to import. `CalibratedClassifierCV` calls it too, but refuses small classes and hides the result.
    from sklearn.calibration import _sigmoid_calibration

    # Its optimiser stops early on scores that hardly vary, as a small C makes them.
    centre, spread = scores.mean(), max(scores.std(), _LEAST_SPREAD)
    slope, offset = _sigmoid_calibration((scores - centre) / spread, is_member.astype(int), weights)
    if slope > 0:
        # By chance, higher scores went with other classes. A constant is better than contradicting the machine.
        slope, offset = _sigmoid_calibration(np.zeros(len(scores)), is_member.astype(int), weights)
    return slope / spread, offset - slope * centre / spread


def log_probabilities(sigmoids: Array, scores: Array) -> Array:
    """A column for each class."""
    logits = -(sigmoids[0] * scores + sigmoids[1])
    if logits.shape[1] == 1:
        return np.asarray(log_expit(np.hstack([-logits, logits])))
    return np.asarray(log_softmax(log_expit(logits), axis=1))
