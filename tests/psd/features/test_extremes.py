"""Maps whose functions are no polynomials, or whose terms are far larger than their values."""

import mpmath as mp
import numpy as np
import pytest

import kernelproofs as kp
from kernelproofs.psd.features.arrays import ArrayMap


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


SHAPES = [
    ("1/(1 + {})", lambda t: 1 / (1 + t)),
    ("sqrt(1 + {})", lambda t: mp.sqrt(1 + t)),
    ("(2 + {})^(-5/2)", lambda t: (2 + t) ** -2.5),
    ("log(1 + {})", mp.log1p),
    ("exp(-{})", lambda t: mp.exp(-t)),
    ("2^(1/(1 + {}))", lambda t: 2 ** (1 / (1 + t))),
    ("atan({})", mp.atan),
    ("erf({})", mp.erf),
    ("sinc({})", mp.sinc),
    ("besselj(0, {})", lambda t: mp.besselj(0, t)),
    ("gamma(1 + 1/(1 + {}))", lambda t: mp.gamma(1 + 1 / (1 + t))),
    ("(1 - cos(atan({})))", lambda t: 1 - mp.cos(mp.atan(t))),
]


@pytest.mark.parametrize(("shape", "reference"), SHAPES, ids=[shape for shape, _ in SHAPES])
def test_a_feature_is_accurate_whatever_cancels_inside_it(shape, reference, rng):
    phi = kp.feature_map("*".join(shape.format(f"({point}-2020)^4") for point in "xz"), 1)
    points = np.r_[2020 + rng.normal(size=12) * 10 ** rng.uniform(-6, 1, 12), 2019.7, 2021, 0, 1e6]
    with mp.workdps(120):
        true = [float(abs(reference((mp.mpf(x) - 2020) ** 4))) for x in points]
    np.testing.assert_allclose(abs(phi.transform(points)[:, 0]), true, rtol=1e-9, atol=1e-200)


def test_a_small_feature_beside_a_large_one_keeps_its_digits():
    features = kp.feature_map("1 + (x1-3)^8*(z1-3)^8*x2*z2", 2).transform([[3.01, 1]])
    np.testing.assert_allclose(abs(features), [[1, (3.01 - 3) ** 8]], rtol=1e-9)


@pytest.mark.parametrize(
    ("kernel", "options"),
    [
        ("(1 + (x1-x2)*(z1-z2) + x3*z3)^3", {}),
        ("rbf", {"order": 6, "params": {"gamma": 0.3}}),
        ("(dot(x,z)+1)/sqrt((dot(x,x)+1)*(dot(z,z)+1))", {}),
        ("cos(x1-z1)*exp(-norm1(x)-norm1(z)) + abs(x2-1)*abs(z2-1)", {}),
    ],
)
def test_ordinary_rows_stay_in_float64(kernel, options, rng, monkeypatch):
    phi, slow, in_balls = kp.feature_map(kernel, 3, **options), [], ArrayMap._in_balls
    monkeypatch.setattr(ArrayMap, "_in_balls", lambda *args: slow.append(1) or in_balls(*args))
    phi.transform(np.vstack([rng.normal(size=(500, 3)), 100 * rng.normal(size=(500, 3)), rng.integers(0, 3, (500, 3))]))
    assert len(slow) <= 1500 / 20
