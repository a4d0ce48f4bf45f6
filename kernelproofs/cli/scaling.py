"""Which numbers `fit` scales, unless it is told."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from sklearn.base import is_outlier_detector

from kernelproofs.datafiles.columns import Array
from kernelproofs.estimators import kernels
from kernelproofs.estimators.inputs import spread_of
from kernelproofs.formula.kernel import NAMED_KERNELS

_OF_DISTANCES = ("rbf", "laplacian")
_OF_PRODUCTS = ("linear", "poly", "polynomial", "sigmoid")


def reason_to_keep_units(model: Any) -> str | None:
    """Why scaling the features would change what the user asked for, if it would."""
    if kernels.is_precomputed(model.kernel):
        return "they are the kernel's values"
    if model.kernel not in NAMED_KERNELS:
        return "the formula is written for them"
    if not isinstance(kernels.formula_parameters(model).get("gamma", model.gamma), str):
        return "gamma is given for them"
    # A one-class machine separates the rows from the origin, which centring would put among them.
    if model.kernel not in _OF_DISTANCES and (model.kernel not in _OF_PRODUCTS or is_outlier_detector(model)):
        return "the kernel depends on where 0 is"
    return None


def scale_target(model: Any, y: Array, explicit: Collection[str], *, are_features_scaled: bool) -> float:
    """Set a regressor's options so that it fits as if the target had variance 1, and return its standard deviation.

    Multiplying y, C and epsilon by s multiplies the solution by s, and the intercept absorbs the mean. So the model,
    its predictions and its certificate all stay in the user's units.
    `explicit` names the options that the user set. They are kept as they are, unless the features are scaled and
    epsilon is not among them.
    """
    spread = spread_of(y)
    is_relative = are_features_scaled and "epsilon" not in explicit
    # The solver itself tightens tol where the spread is below 1.
    factors = {"C": spread, "epsilon": spread, "tol": max(1.0, spread) if is_relative or "C" not in explicit else 1.0}
    for name, value in model.get_params().items():
        if name in factors and (is_relative or name not in explicit):
            model.set_params(**{name: value * factors[name]})
    return spread
