from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.metrics import pairwise

import kernelproofs as kp
from kernelproofs.certificate import matrix as matrices
from kernelproofs.certificate.feasible import _exact_sum
from kernelproofs.certificate.intervals import Intervals, point
from kernelproofs.formula.kernel import read_kernel
from tests.codegen.reference import mp, value_at

PROFILES = [
    ("rbf", {"gamma": 0.3}),
    ("rbf", {"gamma": 1e4}),
    ("linear", {}),
    ("sigmoid", {"gamma": 0.1, "coef0": -0.5}),
    *[("poly", {"gamma": 0.1, "coef0": 0.7, "degree": degree}) for degree in (0, 1, 2, 7)],
    ("norm(x-z)^2", {}),
    ("-norm(x-z)", {}),
    ("exp(-norm(x-z)^a/3)", {"a": 1.3}),
    ("(1+sqrt(3)*norm(x-z)/l)*exp(-sqrt(3)*norm(x-z)/l)", {"l": 0.7}),
    ("(1+norm(x-z)^2/(2*a))^(-a)", {"a": 0.3}),
    ("1/sqrt(1+norm(x-z)^2) + abs(dot(x,z)-1)/n", {}),
    ("max(0, 1-norm(x-z)/3)^4*(4*norm(x-z)/3+1)", {}),
    ("norm(x-z)^2*log(norm(x-z))", {}),
    ("(1-exp(-norm(x-z)^2))/norm(x-z)^2", {}),
    ("2^(-norm(x-z)^2)*sum(w[k]*k, k, 1, 2)", {"w": [0.1, 0.2]}),
]


def awkward_points(rng):
    points = rng.normal(size=(8, 20)) * (rng.random((8, 20)) < 0.15)
    points[1], points[2], points[3] = points[0], points[0] * 1.001, 0
    points[2, 7] += 1e-3
    return points


def assert_encloses_each_value(formula, values, points, kind, width):
    matrix, everything = matrices.formula_matrix(formula, values, kind(points)), np.arange(len(points))
    kernel = read_kernel(formula, points.shape[1])
    assert matrix.profile.points.shape[0] == len(points)
    assert sparse.issparse(matrix.profile.points) == (kind is not np.array)
    for j in everything:
        with np.errstate(all="ignore"):
            found = matrix.times(everything, everything[j : j + 1], point([[1.0, -0.5]]))
        for i in everything:
            true = mp.re(value_at(kernel, values, points[i].tolist(), points[j].tolist()))
            for k, weight in enumerate((1, -0.5)):
                assert found.lo[i, k] - mp.mpf(1e-24) <= weight * true <= found.hi[i, k] + mp.mpf(1e-24)
            assert found.hi[i, 0] - found.lo[i, 0] <= width * (1 + abs(true))


@pytest.mark.parametrize(("formula", "values"), PROFILES)
@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
def test_values_against_high_precision(formula, values, kind, rng):
    assert_encloses_each_value(formula, values, awkward_points(rng), kind, 1e-7)


def test_close_points_far_from_the_origin(rng):
    points = 1e9 + rng.normal(size=(5, 3))
    points[1], points[3] = points[0] + 1e-6, points[3] + 1e9
    assert_encloses_each_value("rbf", {"gamma": 0.3}, points, np.array, 1e-11)


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
@pytest.mark.parametrize("formula", ["linear", "a*dot(x,z)", "sum(w[i]*x[i]*z[i])"])
def test_long_sums_with_uncertain_weights_that_cancel(kind, formula, rng):
    points = rng.integers(-9, 9, (700, 30)) * (rng.random((700, 30)) < 0.2)
    weights = rng.normal(size=(700, 2)) * 10.0 ** rng.integers(-8, 8, (700, 1))
    matrix, rows = matrices.formula_matrix(formula, {"a": 1, "w": 1}, kind(points)), np.arange(700)
    for spread in (0, 1e-3):
        found = matrix.times(rows, rows, Intervals(weights, weights + spread))
        for i in (0, 511, 512, 699):
            K = (points @ points[i]).tolist()
            true = sum(k * Fraction(w + spread * (k > 0)) for k, w in zip(K, weights[:, 1], strict=True))
            assert float(found.lo[i, 1]) <= true <= float(found.hi[i, 1]) <= true + 1e-2 + 1e5 * spread


def test_an_undefined_value_is_an_error(rng):
    matrix = matrices.formula_matrix("sqrt(dot(x,z))", {}, [[1.0, 1], [-1, 0]])
    with pytest.raises(kp.InputError, match="undefined"):
        matrix.times(np.arange(2), np.arange(2), point(np.ones((2, 2))))


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("kernel", "reference"),
    [("rbf", pairwise.rbf_kernel), ("laplacian", pairwise.laplacian_kernel), ("chi2", pairwise.chi2_kernel)],
)
def test_a_certificate_leaves_no_pair_to_arb(kernel, reference, kind, rng, monkeypatch):
    X = rng.random((600, 20)) * (rng.random((600, 20)) < 0.15)
    y, K = rng.random(600) < 0.5, reference(X, gamma=0.5)
    given = kp.certify(svm.SVC(kernel="precomputed", tol=1e-9).fit(K, y), K, y)
    model = kp.SVC(kernel=kernel, gamma=0.5, tol=1e-7).fit(X, y)
    monkeypatch.delattr(matrices.EnclosedMatrix, "_product")
    found = kp.certify(model, kind(X), y)
    assert (found.lower, found.upper) == pytest.approx((given.lower, given.upper), abs=1e-4)


def test_sums_are_exact(rng):
    for values in rng.random(200) * 10.0 ** rng.integers(-320, 300, 200), np.full(9, 1e308), np.empty(0):
        assert _exact_sum(values) == sum(map(Fraction, values))


@pytest.mark.parametrize(("formula", "values"), PROFILES)
def test_balls_meet_arb_at_every_scale(formula, values, rng):
    rows, weights = np.arange(8), point(rng.normal(size=(8, 2)))
    for scale in 10.0 ** np.array([-300, -160, -20, -8, 1, 3, 15]):
        matrix = matrices.formula_matrix(formula, values, scale * (awkward_points(rng) + rng.integers(2)))
        with np.errstate(all="ignore"), suppress(kp.InputError):
            slow, quick = (m.times(rows, rows, weights) for m in (replace(matrix, profile=None), matrix))
            assert (np.maximum(slow.lo, quick.lo) <= np.minimum(slow.hi, quick.hi)).all()


@pytest.mark.parametrize("added", [0, 1])
def test_a_weighted_term_with_a_limit_at_0_is_right_where_sparse_rows_store_nothing(added):
    X, w = np.eye(6, 12) + 2 * np.eye(6, 12, 1), np.arange(1.0, 13)
    tops, bottoms = X[:, None] * X, X[:, None] + X
    expected = ((tops / np.where(bottoms > 0, bottoms, 1) + added) @ w).sum(axis=1)
    matrix = matrices.formula_matrix(f"sum(w[i]*(x[i]*z[i]/(x[i]+z[i]) + {added}))", {"w": w}, sparse.csr_array(X))
    found = matrix.times(np.arange(6), np.arange(6), point(np.ones((6, 2))))
    np.testing.assert_allclose([found.lo[:, 0], found.hi[:, 0]], [expected, expected], rtol=1e-12)
