"""Maps whose functions are no polynomials, or whose terms are far larger than their values."""

import mpmath as mp
import numpy as np
import pytest

import kernelproofs as kp


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        ("exp(cos(x-z))", lambda x, z: mp.exp(mp.cos(x - z))),
        ("exp(sin(x)*sin(z))", lambda x, z: mp.exp(mp.sin(x) * mp.sin(z))),
        ("exp(abs(x)*abs(z))", lambda x, z: mp.exp(abs(x * z))),
    ],
)
def test_a_series_in_other_functions_has_a_bound_that_holds(kernel, reference):
    phi, points = kp.feature_map(kernel, 1, order=3, radius=2), np.linspace(-2, 2, 11)
    features = phi.transform(points)
    errors = features @ features.T - [[float(reference(x, z)) for z in points] for x in points]
    assert abs(errors).max() <= phi.error_bound < 50 * abs(errors).max()


@pytest.mark.parametrize(
    ("kernel", "reference", "points"),
    [
        ("(1 + (x-2000)*(z-2000))^4", lambda x, z: (1 + (x - 2000) * (z - 2000)) ** 4, [1999, 2000.3, 2001, 0]),
        ("(x-1)^20*(z-1)^20", lambda x, z: ((x - 1) * (z - 1)) ** 20, [0.9, 1.3, 2, -1]),
        ("exp(-(x-30)^2 - (z-30)^2)", lambda x, z: mp.exp(-((x - 30) ** 2) - (z - 30) ** 2), [29, 30, 31.5]),
    ],
)
def test_transform_is_accurate_where_terms_cancel_or_overflow(kernel, reference, points):
    features = kp.feature_map(kernel, 1).transform(points)
    gram = np.array([[float(reference(mp.mpf(x), mp.mpf(z))) for z in points] for x in points])
    scales = np.sqrt(np.outer(np.diag(gram), np.diag(gram)))
    assert (abs(features @ features.T - gram) <= 1e-9 * scales).all()


def test_a_counterexample_found_with_the_last_steps_refuses_the_map():
    with pytest.raises(kp.InputError, match="not positive semidefinite"):
        kp.feature_map("3*exp(2*dot(x,z)) + erf(dot(x,z)+1)", 2, order=3)


def test_a_domain_may_have_more_conditions_than_a_question():
    assert len(kp.feature_map("dot(x,z)", 130, domain="unit")) == 130
