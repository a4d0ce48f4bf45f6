"""What `fit` decides unless it is told: which columns are features, and which numbers are scaled."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_outlier_detector

from kernelproofs.cli import shared
from kernelproofs.datafiles import screening
from kernelproofs.datafiles.columns import Array, Column
from kernelproofs.datafiles.screening import Action, Finding
from kernelproofs.errors import InputError
from kernelproofs.estimators import kernels
from kernelproofs.formula.kernel import NAMED_KERNELS
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.tree import Apply

_OF_DISTANCES = ("rbf", "laplacian")
_OF_PRODUCTS = ("linear", "poly", "polynomial", "sigmoid")


def reason_to_keep_units(model: Any) -> str | None:
    """Why scaling the features would change what the user asked for, if it would."""
    if kernels.is_precomputed(model.kernel):
        return "they are the kernel's values"
    if model.kernel not in NAMED_KERNELS:
        return "the formula is written for them"
    if not isinstance((model.kernel_params or {}).get("gamma", model.gamma), str) or "γ" in (model.kernel_params or {}):
        return "gamma is given for them"
    # A one-class machine separates the rows from the origin, which centring would put among them.
    if model.kernel not in _OF_DISTANCES and (model.kernel not in _OF_PRODUCTS or is_outlier_detector(model)):
        return "the kernel depends on where 0 is"
    return None


def spread_of(y: Array) -> float:
    """The standard deviation, or 1 for a constant. No square overflows or underflows."""
    deviations = y - y[0]
    reach = float(abs(deviations).max())
    return reach * float(np.std(deviations / reach)) if reach else 1.0


def scale_target(model: Any, y: Array, given: Collection[str], *, are_features_scaled: bool) -> float:
    """Set a regressor's options so that it fits as if the target had variance 1, and return its standard deviation.

    Multiplying y, C and epsilon by s multiplies the solution by s, and the intercept absorbs the mean. So the model,
    its predictions and its certificate all stay in the user's units.
    `given` names the options that the user set. Those are taken as they are, except C and tol where all is scaled.
    """
    spread = spread_of(y)
    is_relative = are_features_scaled and "epsilon" not in given
    # The solver itself tightens tol where the spread is below 1.
    factors = {"C": spread, "epsilon": spread, "tol": max(1.0, spread) if is_relative or "C" not in given else 1.0}
    for name, value in model.get_params().items():
        if name in factors and (is_relative or name not in given):
            model.set_params(**{name: value * factors[name]})
    return spread


def left_out(
    columns: list[Column], kept: Collection[str], model: Any, y: Array | None, *, is_scaled: bool
) -> dict[str, str]:
    """What each of the `columns` that is no feature looks like. Those named in `kept` are not questioned."""
    if kernels.is_precomputed(model.kernel):
        return {}
    found: dict[str, str] = {}
    for column in (column for column in columns if column.name not in kept):
        finding = screening.screen(column, y, has_classes=is_classifier(model), is_alone=len(columns) == 1)
        if finding is not None and _is_left_out(column, finding, model, len(columns)):
            found[column.name] = finding.kind
        # A constant teaches nothing and has no scale, so another value in a later file would swamp the other columns.
        elif is_scaled and model.kernel in NAMED_KERNELS and y is not None and screening.is_constant(column):
            found[column.name] = "a constant"
    if columns and len(found) == len(columns):
        name, kind = next(iter(found.items()))
        raise InputError(
            f"{columns[0].origin.name} has no column to use as a feature: {quoted(name)} looks like {kind}; "
            f"pass --numeric {quoted(name)} to use it"
        )
    return found


def _is_left_out(column: Column, finding: Finding, model: Any, count: int) -> bool:
    name = quoted(column.name)
    found = f"the column {name} looks like {finding.kind}"
    if finding.action is Action.KEEP:
        advice = f"if it measures nothing, pass --ignore {name}"
        shared.print_lines([f"warning: {found}, but is used, as the target varies with it; {advice}"], err=True)
        return False
    if finding.action is Action.ASK:
        doubt = "the target is sorted by it"
    elif _counts_features(model, count):
        doubt = "the kernel refers to features by their place"
    else:
        return True
    advice = f"pass --ignore {name} to leave it out, or --numeric {name} if it is a feature"
    raise InputError(f"{column.origin.name}: {found}, and {doubt}; {advice}")


def _counts_features(model: Any, count: int) -> bool:
    """Whether leaving out a column would change the meaning of `x[2]`, or of a parameter's list of values."""
    if any(isinstance(value, list) for value in (model.kernel_params or {}).values()):
        return True
    tree = kernels.formula(model.kernel, count)[0].tree
    coordinates = (node for node in tree.walk() if isinstance(node, Apply) and node.op == "coordinate")
    return any(node.args[1].names <= {"n"} for node in coordinates)
