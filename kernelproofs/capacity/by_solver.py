"""The number of labelings that the hard-margin solver fits: an experiment to hold against the exact count."""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np

from kernelproofs.capacity.inputs import Params, read_sample
from kernelproofs.capacity.span import distinct, span_of
from kernelproofs.errors import InputError
from kernelproofs.estimators.machine import HardMarginError
from kernelproofs.estimators.svc import SVC

MAX_POINTS = 16


def count_by_solver(points: Any, kernel: object = "linear", params: Params = None) -> int:
    """How many labelings `SVC(C=inf)` realises, with the two constant ones, which the bias realises alone."""
    return 2 + len(fitted_labelings(points, kernel, params))


def fitted_labelings(points: Any, kernel: object = "linear", params: Params = None) -> list[tuple[int, ...]]:
    """The nonconstant labelings that `SVC(C=inf)` fits without an error on any point, by one fit for each."""
    sample, question = read_sample(points, kernel, True, params, "real")
    if len(sample) > MAX_POINTS:
        raise InputError(f"one fit for each labeling is limited to {MAX_POINTS} points; use count_labelings")
    span_of(distinct(sample)[0])  # an invalid kernel is an error, not an inseparable labeling
    X = np.array(sample.points, dtype=float)
    values = {name: np.array(value, dtype=float) for name, value in sample.instance.params.items()}
    model = SVC(kernel=question["claim"], kernel_params=values, C=np.inf)
    return [labels for labels in product((-1, 1), repeat=len(X)) if len(set(labels)) == 2 and _fits(model, X, labels)]


def _fits(model: SVC, X: Any, labels: tuple[int, ...]) -> bool:
    try:
        model.fit(X, labels)
    except HardMarginError:
        return False
    return bool((model.decision_function(X) * labels > 0).all())
