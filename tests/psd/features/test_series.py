"""Power series: the error bound holds, and is close to the worst error."""

import math
from functools import cache

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics.pairwise import rbf_kernel

import kernelproofs as kp

# Each kernel is scale(|x|^2) scale(|z|^2) profile(dot(x, z)); the last entry is a radius at which it converges.
KERNELS = [
    ("exp(dot(x,z))", mp.exp, lambda q: 1, 2),
    ("exp(-norm(x-z)^2/2)", mp.exp, lambda q: mp.exp(-q / 2), 2),
    ("1/(1-dot(x,z))", lambda s: 1 / (1 - s), lambda q: 1, 0.9),
    ("sinh(dot(x,z))", mp.sinh, lambda q: 1, 1.5),
    ("-log(1-dot(x,z))", lambda s: -mp.log(1 - s), lambda q: 1, 0.9),
    ("(1-dot(x,z))^(-3/2)", lambda s: (1 - s) ** -1.5, lambda q: 1, 0.8),
    ("asin(dot(x,z))", mp.asin, lambda q: 1, 0.8),
    ("tan(dot(x,z))", mp.tan, lambda q: 1, 0.9),
    ("2^dot(x,z) + dot(x,z)*cosh(dot(x,z))", lambda s: 2**s + s * mp.cosh(s), lambda q: 1, 1),
    ("exp(exp(dot(x,z)))", lambda s: mp.exp(mp.exp(s)), lambda q: 1, 1),
    ("3/(1-dot(x,z)) + erf(dot(x,z)+1)", lambda s: 3 / (1 - s) + mp.erf(s + 1), lambda q: 1, 0.7),
    ("1/(1-dot(x,z)) + atan(dot(x,z))", lambda s: 1 / (1 - s) + mp.atan(s), lambda q: 1, 0.7),
    ("(1+dot(x,x))*(1+dot(z,z))*exp(dot(x,z))/(2-dot(x,z))", lambda s: mp.exp(s) / (2 - s), lambda q: 1 + q, 1),
]


def series(profile, order):
    with mp.workdps(40):
        return mp.taylor(profile, 0, order)


@cache
def mapped(kernel, order, radius):
    return kp.feature_map(kernel, 2, order=order, radius=radius)


@pytest.mark.parametrize(("kernel", "profile", "scale", "reach"), KERNELS, ids=[row[0] for row in KERNELS])
@settings(max_examples=2, deadline=None)
@given(order=st.integers(1, 6), share=st.sampled_from([1, 0.5, 0.25]), seed=st.integers(0, 99))
def test_the_bound_holds_and_is_not_loose(kernel, profile, scale, reach, order, share, seed):
    radius, rng = reach * share, np.random.default_rng(seed)
    phi, coefficients = mapped(kernel, order, radius), series(profile, order)
    angles = np.r_[0, np.pi, rng.uniform(0, 7, 4)]
    X = radius * np.r_[1, 1, rng.uniform(size=4)][:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    dots, features, errors = X @ X.T, phi.transform(X), []
    with mp.workdps(40):
        for i, j in np.ndindex(6, 6):
            s, factor = mp.mpf(dots[i, j]), scale(dots[i, i]) * scale(dots[j, j])
            kept = factor * sum(c * s**k for k, c in enumerate(coefficients))
            assert features[i] @ features[j] == pytest.approx(float(kept), rel=1e-11, abs=1e-12)
            errors.append(abs(factor * profile(s) - kept))
    # The points themselves are rounded, and may lie a hair outside the radius.
    assert max(errors) * (1 - 1e-12) <= phi.error_bound <= 10 * max(errors)


@pytest.mark.parametrize(
    ("kernel", "params", "gram"),
    [
        ("rbf", {"gamma": 0.3}, lambda X: rbf_kernel(X, gamma=0.3)),
        ("exp(-sum((x[i]-z[i])^2/l[i]^2))", {"l": [2, 3]}, lambda X: rbf_kernel(X / [2, 3], gamma=1)),
        ("exp(-norm(x-z)^2/4) + exp(-norm(x-z)^2/3)", {}, lambda X: sum(rbf_kernel(X, gamma=1 / k) for k in (3, 4))),
        ("exp(-sin((x1-z1)/2)^2)", {}, lambda X: np.exp(-(np.sin((X[:, :1] - X[:, 0]) / 2) ** 2))),
        ("cos(x1-z1)*exp(dot(x,z))", {}, lambda X: np.cos(X[:, :1] - X[:, 0]) * np.exp(X @ X.T)),
        (
            "(1+x1^2+z1^2+x1^2*z1^2)*exp(x1*z1)",
            {},
            lambda X: np.outer(*[1 + X[:, 0] ** 2] * 2) * np.exp(X[:, :1] * X[:, 0]),
        ),
    ],
)
def test_other_series_within_the_default_radius(kernel, params, gram):
    phi, angles = kp.feature_map(kernel, 2, order=5, params=params), np.linspace(0, 2 * np.pi, 17)
    X = np.vstack([length * np.column_stack([np.cos(angles), np.sin(angles)]) for length in (1, 0.6, 0)])
    features = phi.transform(X)
    assert (phi.radius, phi.order) == (1, 5)
    assert abs(features @ features.T - gram(X)).max() <= phi.error_bound < 0.02
    assert kp.replay(phi.proof.to_dict())
    assert kp.replay(phi.to_dict())


def test_the_default_radius_shrinks_to_where_the_series_converges():
    phi = kp.feature_map("1/(1 - 5*dot(x,z))", 3, order=2)
    assert (len(phi), phi.radius) == (math.comb(5, 2), 0.25)
    assert phi.error_bound == pytest.approx((5 / 16) ** 3 / (1 - 5 / 16), rel=1e-3)
    assert "<= 0.0444 for norm(x), norm(z) <= 1/4" in str(phi)


def test_a_symbolic_series_has_features_but_no_bound():
    phi = kp.feature_map("(1-x*z)^(-a)", 1, order=2, assume=["a > 0"])
    assert phi.error_bound is None
    assert [(f**2).subs({"a": 3, "x": 1}) for f in phi.features] == [1, 3, 6]


@pytest.mark.parametrize(
    ("domain", "farthest"), [("sphere", [1, 0, 0]), ("simplex", [1, 0, 0]), ("binary", [1, 1, 1]), ("unit", [1, 1, 1])]
)
def test_the_default_radius_covers_a_bounded_domain(domain, farthest):
    phi = kp.feature_map("exp(dot(x,z))", 3, order=3, domain=domain)
    features = phi.transform([farthest])[0]
    assert sum(farthest) <= phi.radius**2
    assert abs(np.exp(sum(farthest)) - features @ features) <= phi.error_bound
    assert kp.replay(phi.to_dict())


@pytest.mark.parametrize("domain", ["sphere", "simplex", "binary"])
def test_a_bound_that_would_miss_the_domain_is_refused(domain):
    with pytest.raises(kp.InputError, match=r"does not cover the domain|not positive semidefinite"):
        kp.feature_map("asin(dot(x,z))", 2, order=3, domain=domain)
    with pytest.raises(kp.InputError, match="covers no nonzero point"):
        kp.feature_map("exp(dot(x,z))", 2, order=3, domain=domain, radius=0.7)


def test_a_radius_may_cover_part_of_a_domain():
    assert kp.feature_map("1/(1-dot(x,z))", 2, order=3, domain="ball").radius == 0.5
    assert kp.replay(kp.feature_map("exp(dot(x,z))", 4, order=1, domain="simplex", radius="1/2").to_dict())
