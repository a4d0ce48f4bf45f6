"""Bad input, and kernels that have no map, get errors that name the cause."""

import numpy as np
import pytest

import kernelproofs as kp


@pytest.mark.parametrize(
    ("kernel", "dim", "options", "message"),
    [
        ("(dot(x,z)-1)^2", 2, {}, "not positive semidefinite.*negative weight -2"),
        ("cosh(x-z)", 1, {}, "not positive semidefinite"),
        ("x*z + x", 1, {}, "not symmetric"),
        ("(dot(x,z)+c)^2", 2, {}, "not positive semidefinite"),
        ("cos(dot(x,z))", 2, {"order": 1}, "not positive semidefinite"),
        ("1/(1+dot(x,z))", 2, {"order": 0}, "not positive semidefinite"),
        ("rbf", 2, {}, "give an order"),
        ("laplacian", 2, {"order": 2}, "neither as a finite sum"),
        ("poly", 2, {}, "depends on degree"),
        ("1/(1-dot(x,z))", 2, {"order": 2, "radius": 1}, "no finite error bound"),
        ("exp(x*z)*sqrt(1-x^2)*sqrt(1-z^2)", 1, {"order": 2, "radius": 2}, "no finite error bound"),
        ("(dot(x,z)+1)^10", 100, {}, "46,897,636,623,981 features"),
        ("rbf", 50, {"order": 10}, "75,394,027,566 features"),
        ("linear", 10**9, {}, "dim is 1,000,000,000, and the limit is 5,000"),
        ("(dot(x,z)+1)^5", 10, {"timeout": 1e-3}, "raise the timeout"),
        ("linear", "n", {}, "whole number for dim"),
        ("rbf", 2, {"order": -1}, "order must be"),
        ("rbf", 2, {"order": 2, "radius": 0}, "radius must be positive"),
        ("rbf", 2, {"order": 2, "params": {"gamma": -1}}, "break the assumption gamma >= 0"),
        ("rbf", 2, {"order": 2, "params": {"gamma": float("nan")}}, "finite number"),
        ("rbf", 2, {"order": 2, "params": {"sigma": 1}}, "its parameters are gamma"),
        ("sum(l[i]*x[i]*z[i])", 3, {"params": {"l": [1, 2]}}, "one value or 3"),
    ],
)
def test_no_map(kernel, dim, options, message):
    with pytest.raises(kp.InputError, match=message):
        kp.feature_map(kernel, dim, **options)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([1, 2], r"shape \(points, 2\)"),
        ([[1, 2, 3]], r"shape \(points, 2\)"),
        ([[1, 2], [3]], "real numbers"),
        ([["a", "b"]], "real numbers"),
        ([[1j, 2]], "real numbers"),
        ([[1, 2], [np.nan, 0]], "row 1 of X contains NaN"),
        ([[1, 2], [0, 0]], "row 1 of X has a feature that is undefined"),
    ],
)
def test_bad_arrays(X, message):
    with pytest.raises(kp.InputError, match=message):
        kp.feature_map("cosine", 2).transform(X)
