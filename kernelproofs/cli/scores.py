"""How good predictions are, beside those that need no model."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils.class_weight import compute_sample_weight

from kernelproofs.datafiles.columns import Array
from kernelproofs.estimators import kernels

FOLDS = 5
MAX_CROSS_VALIDATED = 2000  # rows; beyond them one smaller model is fitted
_TRAINING_SHARE, _MAX_HELD_OUT = 0.1, 5000
_CHANCE = 2  # a gain of fewer standard errors may be chance


@dataclass(frozen=True)
class Score:
    """`baseline` is the measure's value for always predicting the commonest class, or the mean.

    For a one-class model it is nu. `method` says which rows were predicted, and by what.
    """

    measure: str
    value: float
    baseline: float
    beats_baseline: bool | None
    method: str = ""

    @property
    def trivial_rule(self) -> str:
        answer = {"accuracy": "the commonest class", "RMSE": "the mean"}.get(self.measure, "one class")
        return f"always predicting {answer}"

    def __str__(self) -> str:
        if self.beats_baseline is None:
            return f"{self.value:.1%} {self.measure}, where nu asks for {self.baseline:.1%}"
        if self.measure != "RMSE":
            return f"{self.measure} {self.value:.1%}, against {self.baseline:.1%} for {self.trivial_rule}"
        ratio = self.value / self.baseline if self.baseline else None
        explained = "" if ratio is None else f" (R^2 {1 - ratio * ratio:.3f})"
        return f"RMSE {self.value:.4g}{explained}, against {self.baseline:.4g} for {self.trivial_rule}"


def of_classes(y: Array, is_right: Array, *, is_balanced: bool) -> Score:
    """`is_balanced` gives every class the same weight."""
    codes, counts = np.unique(y, return_inverse=True, return_counts=True)[1:]
    weights = _weights(y, is_balanced)
    is_commonest = codes == counts.argmax()
    losses = np.where(is_right, 0, weights), np.where(is_commonest, 0, weights)
    value, baseline = (float(np.average(hits, weights=weights)) for hits in (is_right, is_commonest))
    return Score("balanced accuracy" if is_balanced else "accuracy", value, baseline, _is_better(*losses))


def _weights(y: Array, is_balanced: bool) -> Array:
    return np.asarray(compute_sample_weight("balanced" if is_balanced else None, y))


def of_values(y: Array, predictions: Array) -> Score:
    unit = float(max(abs(y).max(), abs(predictions).max())) or 1.0  # so that no square overflows
    losses = np.square(y / unit - predictions / unit), np.square(y / unit - np.mean(y / unit))
    value, baseline = (unit * float(np.sqrt(loss.mean())) for loss in losses)
    return Score("RMSE", value, baseline, _is_better(*losses))


def _is_better(losses: Array, trivial: Array) -> bool:
    """Whether the model halves the loss, or lowers it by more than chance would."""
    return bool(2 * losses.sum() < trivial.sum() or _significance(trivial - losses) > _CHANCE)


def _significance(gains: Array) -> float:
    """Their mean, in standard errors."""
    return float(gains.mean() * np.sqrt(len(gains)) / (gains.std() or np.finfo(float).eps))


def estimate(model: Any, features: Any, y: Array | None) -> Score:
    """The score of copies of the model on rows that they were not fitted to."""
    rows, predictions, method = _held_out(model, features, y)
    if y is None:
        return Score("outliers", float(np.mean(predictions < 0)), model.nu, None, method)
    if is_regressor(model):
        return replace(of_values(y[rows], predictions), method=method)
    return replace(of_classes(y[rows], y[rows] == predictions, is_balanced=is_balanced(model)), method=method)


def advantage(model: Any, features: Any, fewer: Any, y: Array) -> float:
    """How much better the model predicts from `features` than from `fewer`, in standard errors."""
    rows, full, _ = _held_out(model, features, y)
    reduced, y = _held_out(model, fewer, y)[1], y[rows]
    if is_regressor(model):
        return _significance((abs(y - reduced) - abs(y - full)) / (abs(y).max() or 1.0))
    return _significance(((full == y).astype(int) - (reduced == y)) * _weights(y, is_balanced(model)))


def _held_out(model: Any, features: Any, y: Array | None) -> tuple[Array, Array, str]:
    """Some rows, their predictions by copies of the model that did not see them, and the method in words."""
    splits, method = _splits(features.shape[0], y if is_classifier(model) else None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the real fit gives the same warnings
        predictions = np.concatenate([_predictions(model, features, y, *split) for split in splits])
    return np.concatenate([test for _, test in splits]), predictions, method


def is_balanced(model: Any) -> bool:
    return getattr(model, "class_weight", None) == "balanced"


def _splits(count: int, labels: Array | None) -> tuple[list[tuple[Array, Array]], str]:
    """Rows to fit and rows to predict, each with its share of every class, and the method in words."""
    order = np.random.default_rng(0).permutation(count)
    if labels is not None:
        order = order[np.argsort(np.unique(labels, return_inverse=True)[1][order], kind="stable")]
    folds = np.arange(count) % FOLDS
    splits = [(order[folds != fold], order[folds == fold]) for fold in range(min(FOLDS, count))]
    if count <= MAX_CROSS_VALIDATED:
        return splits, f"{len(splits)}-fold cross-validation"
    train, test = splits[-1]
    train = _thinned(train, max(MAX_CROSS_VALIDATED, int(_TRAINING_SHARE * count)), labels)
    test = _thinned(test, _MAX_HELD_OUT, None)
    return [(train, test)], f"{len(test):,} held-out rows, for a model of {len(train):,} others"


def _thinned(rows: Array, most: int, labels: Array | None) -> Array:
    """About `most` of them, evenly spaced, with at least one for each of the labels."""
    places = np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)
    if labels is not None:
        places = np.union1d(places, np.unique(labels[rows], return_index=True)[1])
    return np.asarray(rows[places])


def _predictions(model: Any, features: Any, y: Array | None, train: Array, test: Array) -> Array:
    seen, unseen = features[train], features[test]
    if kernels.is_precomputed(model.kernel):
        seen, unseen = seen[:, train], unseen[:, train]
    return np.asarray(clone(model).fit(seen, None if y is None else y[train]).predict(unseen))
