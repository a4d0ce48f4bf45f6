"""What `predict` adds on standard error."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_outlier_detector

from kernelproofs.cli import scores
from kernelproofs.cli.datasets import Examples
from kernelproofs.cli.shared import print_lines, warn
from kernelproofs.datafiles import numbers, targets
from kernelproofs.datafiles.columns import Array, Column, Origin
from kernelproofs.datafiles.encoding import ColumnEncoder
from kernelproofs.datafiles.text import listed
from kernelproofs.errors import InputError
from kernelproofs.estimators.messages import name_rows

_DISTANT = 10  # standard deviations


def warn_of_rows(origin: Origin, *, can_fill: bool) -> None:
    if len(gaps := origin.gaps):
        found = f"{origin.name} has no data in {name_rows(gaps)}, and no prediction is printed there"
        warn(f"{found}, so later predictions do not line up with its rows")
    if len(origin.empty_rows) and not can_fill:
        warn(f"{origin.name} has only empty cells in {name_rows(origin.empty_rows)}, so the prediction is empty there")


def warn_of_distant_values(encoder: Any, estimator: Any, examples: Examples) -> None:
    """Warn if most values of a feature are far from the training data, as when its units differ or it is an id."""
    if not isinstance(encoder, ColumnEncoder) or encoder.scales_ is None or is_outlier_detector(estimator):
        return
    features = examples.features
    is_distant = 2 * (abs(features) > _DISTANT).sum(axis=0) > features.shape[0]
    if is_distant.any():
        found = f"most values of {listed(encoder.get_feature_names_out()[is_distant])} in {examples.origin.name}"
        warn(f"{found} are over {_DISTANT} standard deviations from the training mean, so predictions may be poor")


def print_score(estimator: Any, column: Column | None, predictions: Array) -> None:
    """Rows without a target do not count. The predictions stand even if the target cannot be read."""
    if column is None or is_outlier_detector(estimator):
        return
    try:
        score, count = _score(estimator, column, predictions)
    except InputError as error:
        warn(f"there is no score: {error}")
        return
    if score is not None:
        print_lines([f"score on {count:,} rows with a target: {score}"], err=True)


def _score(estimator: Any, column: Column, predictions: Array) -> tuple[scores.Score | None, int]:
    if not is_classifier(estimator):
        values = numbers.read_numbers(column)
        rows = np.flatnonzero(~np.isnan(values))
        return scores.of_values(values[rows], predictions[rows]) if len(rows) else None, len(rows)
    places = targets.places_among(column, estimator.classes_)
    rows = np.flatnonzero((places >= 0) | ~targets.is_missing(column))
    if not len(rows):
        return None, 0
    places, predictions = places[rows], predictions[rows]
    if (is_new := places < 0).any():
        texts, own = column.distinct
        found = f"the model has no class {listed(texts[place] for place in np.unique(own[rows][is_new]))}"
        if is_new.all():
            raise InputError(found)
        warn(f"{found}, so those rows count as wrong")
        places = np.where(is_new, -1 - own[rows], places)
    is_right = ~is_new & (estimator.classes_[np.maximum(places, 0)] == predictions)
    return scores.of_classes(places, is_right, is_balanced=scores.is_balanced(estimator)), len(rows)
