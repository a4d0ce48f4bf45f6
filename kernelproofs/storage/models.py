"""A fitted estimator as a document, and back. This file alone ties the format's names to the estimators' attributes.

Compiled loops check no bounds, so `restore` checks every shape and index against the others.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import is_classifier

from kernelproofs.errors import InputError
from kernelproofs.estimators import calibration, inputs, kernels
from kernelproofs.estimators.centroid import KernelNearestCentroid
from kernelproofs.estimators.machine import SupportVectorMachine
from kernelproofs.estimators.neighbors import KernelNeighborsClassifier
from kernelproofs.estimators.oneclass import OneClassSVM
from kernelproofs.estimators.svc import SVC, NuSVC
from kernelproofs.estimators.svr import SVR, NuSVR
from kernelproofs.readers import dispatch
from kernelproofs.storage import values
from kernelproofs.storage.fields import Fields, describe_matrix, refuse
from kernelproofs_solvers.matrices.gram import count
from kernelproofs_solvers.matrices.tiles import Array

_KINDS = SVC, NuSVC, SVR, NuSVR, OneClassSVM, KernelNearestCentroid, KernelNeighborsClassifier
ESTIMATORS: dict[str, Any] = {kind.__name__: kind for kind in _KINDS}  # model files hold these names


def describe(model: Any) -> dict[str, Any]:
    if type(model) not in _KINDS:
        found = f"{type(model).__module__}.{type(model).__name__}"
        raise InputError(f"it must be one of kernelproofs' {', '.join(ESTIMATORS)}, not {found}")
    if not model.__sklearn_is_fitted__():
        raise InputError("it is not fitted; call fit first")
    if kernels.is_function(model.kernel) or kernels.is_function(model.kernel_):
        raise InputError(
            "its kernel is a callable, and a model file holds no code; write the kernel as a formula, "
            "or use kernel='precomputed'"
        )
    return {
        "estimator": type(model).__name__,
        "options": values.describe(_options(model)),
        "kernel": model.kernel_,
        "parameters": values.describe(model.kernel_params_),
        "rows": model.shape_fit_[0],
        "features": model.shape_fit_[1],
        "feature_names": list(map(str, model.feature_names_in_)) if hasattr(model, "feature_names_in_") else None,
        "classes": values.describe(model.classes_) if is_classifier(model) else None,
        "kept": count(model._points),
        "points": describe_matrix(model._points),
        **_solution(model),
    }


def _options(model: Any) -> dict[str, Any]:
    options: dict[str, Any] = model.get_params(deep=False) | {"kernel": dispatch.read(model.kernel).text}
    if not isinstance(options.get("random_state"), int | np.integer | None):
        options["random_state"] = None  # a generator, which only a new fit would draw from
    return options


def _solution(model: Any) -> dict[str, Any]:
    if isinstance(model, KernelNeighborsClassifier):
        return {"labels": model._labels, "squared_norms": model._squared_norms}
    if isinstance(model, KernelNearestCentroid):
        return {"labels": model._labels, "shares": model._shares, "intercepts": model.intercept_}
    return {
        "support": model.support_,
        "support_counts": model.n_support_,
        "coefficients": describe_matrix(model.dual_coef_),
        "intercepts": model.intercept_,
        "hyperplanes": describe_matrix(model._coef),
        "class_weights": model.class_weight_ if is_classifier(model) else None,
        "steps": np.atleast_1d(model.n_iter_),
        "converged": not model.fit_status_,
        "sigmoids": model._sigmoids if is_classifier(model) else None,
    }


def restore(document: Fields) -> Any:
    model = _unfitted(document)
    rows, features = model.shape_fit_ = document.count("rows"), document.count("features")
    model.n_features_in_, model.verdict_ = features, None
    model.kernel_, model.kernel_params_ = _kernel(document, features)
    document.set_feature_names(model, features)
    if is_classifier(model):
        model.classes_ = _classes(document)
    model._points = _points(document, model.kernel_, rows, features)
    if isinstance(model, SupportVectorMachine):
        _restore_machine(document, model)
    else:
        _restore_labelled_points(document, model)
    return model


def _mapping(document: Fields, name: str) -> dict[str, Any]:
    mapping = values.restore(document.get(name, dict))
    if type(mapping) is not dict or any(type(key) is not str for key in mapping):
        refuse(name, "a dict of names")
    return mapping


def _unfitted(document: Fields) -> Any:
    """An option that the file lacks keeps its default, so a later release can add one."""
    kind, options = document.choice("estimator", ESTIMATORS), _mapping(document, "options")
    if unknown := options.keys() - kind().get_params(deep=False).keys():
        raise InputError(f"it is damaged or from a newer release: {kind.__name__} has no option {min(unknown)!r}")
    Fields(options).get("kernel", str)
    inputs.check_options(model := kind(**options))
    weights = options.get("class_weight")
    if isinstance(weights, dict) and not all(isinstance(weight, int | float) for weight in weights.values()):
        refuse("class_weight", "a number for each class")
    return model


def _kernel(document: Fields, features: int) -> tuple[str, dict[str, Any]]:
    text, parameters = document.get("kernel", str), _mapping(document, "parameters")
    kernels.check_values(text, parameters, features)
    if parameters.keys() != set(kernels.described(text, features)[1]):
        refuse("parameters", "those of the kernel")
    return text, parameters


def _classes(document: Fields) -> Array:
    classes = values.restore(document.get("classes", np.ndarray, dict))
    is_list = type(classes) is np.ndarray and classes.ndim == 1 and all(map(np.isscalar, classes))
    if not (is_list and len(set(classes)) == len(classes) > 1):
        refuse("classes", "two or more distinct labels")
    return np.asarray(classes)


def _points(document: Fields, kernel: str, rows: int, features: int) -> Any:
    kept = document.count("kept", 0, rows)
    if kernels.is_precomputed(kernel):
        if rows != features:
            refuse("features", "the number of rows, for a precomputed kernel")
        return document.integers("points", kept, rows)
    points = document.matrix("points", kept, features)
    if sp.issparse(points) and not points.has_canonical_format:
        refuse("columns", "ascending in each row")
    return points


def _restore_labelled_points(document: Fields, model: Any) -> None:
    kept, classes = count(model._points), len(model.classes_)
    model._labels = document.integers("labels", kept, classes)
    if len(np.unique(model._labels)) != classes:
        refuse("labels", "used by every class")
    if isinstance(model, KernelNeighborsClassifier):
        model._squared_norms = document.floats("squared_norms", kept)
    else:
        model._shares, model.intercept_ = document.floats("shares", kept), document.floats("intercepts", classes)


def _restore_machine(document: Fields, model: Any) -> None:
    (rows, features), kept = model.shape_fit_, count(model._points)
    groups = len(model.classes_) if is_classifier(model) else 1
    functions, is_precomputed = max(1, groups * (groups - 1) // 2), kernels.is_precomputed(model.kernel_)
    model.intercept_ = document.floats("intercepts", functions)
    model.support_ = document.integers("support", kept, rows)
    if len(np.unique(model.support_)) != kept or (is_precomputed and (model.support_ != model._points).any()):
        refuse("support", "the distinct rows of the points")
    model.n_support_ = document.integers("support_counts", groups, kept + 1)
    if model.n_support_.sum() != kept:
        refuse("support_counts", "a division of the points")
    model.support_vectors_ = np.empty((0, 0)) if is_precomputed else model._points
    model.dual_coef_ = document.matrix("coefficients", max(1, groups - 1), kept)
    model._coef = document.matrix("hyperplanes", functions, features) if document.has("hyperplanes") else None
    if model._coef is not None and not kernels.as_linear(model.kernel_, model.kernel_params_, model._points):
        refuse("hyperplanes", "null unless the kernel is linear")
    model.fit_status_, steps = int(not document.get("converged", bool)), document.integers("steps", functions)
    model.n_iter_ = steps if is_classifier(model) else int(steps[0])
    if is_classifier(model):
        model.class_weight_ = document.floats("class_weights", groups, positive=True)
        model._sigmoids = None
        if document.entries.get("sigmoids") is not None:  # older files lack it
            model._sigmoids = document.floats("sigmoids", 2, calibration.sigmoid_count(groups))
    if isinstance(model, OneClassSVM):
        model.offset_ = -model.intercept_
