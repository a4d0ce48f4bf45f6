import itertools
import operator
from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from flint import arb
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from kernelproofs.certificate import profiles
from kernelproofs.certificate.enclosure import Formula
from kernelproofs.certificate.intervals import Intervals, point
from kernelproofs.certificate.matrix import EnclosedMatrix, formula_matrix, kernel_matrix
from kernelproofs.codegen.parameters import layout
from kernelproofs.formula.balls import precision
from kernelproofs.formula.kernel import read_kernel
from tests.codegen import cases
from tests.codegen.reference import mp, value_at

# The reference finds a limit by stepping aside, and special functions to 30 digits.
REFERENCE_ERROR = mp.mpf(10) ** -24


def enclosures(kernel, values, rows):
    """The matrix from Arb, and from the dense and the sparse program; and how many values those left to Arb."""
    formula = Formula(layout(kernel).steps, layout(kernel).checked(values, rows.shape[1]), rows.shape[1])
    exact, everything, left = formula.block(rows, rows), np.arange(len(rows)), []

    def block(i, j):
        left.extend(j)
        return exact[np.ix_(i, j)]

    found = [exact]
    for kind in np.array, sparse.csr_array:
        with patch.object(profiles, "_DENSE_ENOUGH", 2):
            matrix = EnclosedMatrix(len(rows), block, (), rows, profile=profiles.BallProgram(formula, kind(rows)))
        parts = [matrix.times(everything, everything, point(np.outer(unit, [1, 1]))) for unit in np.eye(len(rows))]
        found.append(Intervals(*(np.array([getattr(p, end)[:, 0] for p in parts]).T for end in ("lo", "hi"))))
    return found, len(left) // len(rows)


def check(kernel, values, points, width=1e-6):
    found, left = enclosures(kernel, values, np.array(points, float))
    for i, j in np.ndindex(len(points), len(points)):
        value = value_at(kernel, values, points[i], points[j])
        # Just off the sphere the reference is complex, and as far from the value at the edge as it is from real.
        true, error = mp.re(value), REFERENCE_ERROR + 2 * abs(mp.im(value))
        for K in found:
            lo, hi = mp.mpf(K.lo[i, j]), mp.mpf(K.hi[i, j])
            assert lo - error <= true <= hi + error
            assert hi - lo <= width * (1 + abs(true))
    return left


@pytest.mark.parametrize("case", cases.CATALOGUE, ids=lambda case: case["id"])
def test_catalogue(case, rng):
    # A root of the angle between nearly equal points is that ill-conditioned.
    assert check(*cases.instance(case, rng), width=1e-2 if "acos" in case["kernel"] else 1e-9) == 0


@pytest.mark.parametrize(("formula", "values", "points"), cases.SINGULAR + cases.STRUCTURED)
def test_limits_loops_and_matrices(formula, values, points):
    check(cases.read(formula, points), values, points, width=1e-5)


@given(cases.formulas(), arrays(float, (3, 2), elements=st.floats(-3, 3)))
def test_random_formulas(formula, points):
    check(cases.read(formula, points), {"a": 0.7, "w": [0.3, 2.1]}, points, width=1e-2)


@pytest.mark.parametrize("formula", ["rbf", "laplacian", "chi2"])
def test_close_points_far_from_the_origin(formula, rng):
    points = 1e9 + rng.normal(size=(4, 3))
    points[1], points[3] = points[0] + 1e-6, points[3] + 1e9
    check(cases.read(formula, points), {"gamma": 0.3}, points, width=1e-11)


@pytest.mark.parametrize(("formula", "values", "points"), cases.SINGULAR[:12] + cases.STRUCTURED[:17])
def test_programs_take_limits_and_whole_powers_themselves(formula, values, points):
    assert enclosures(cases.read(formula, points), values, np.array(points, float))[1] == 0


@pytest.mark.parametrize(
    "formula",
    [
        "norm1(x-z)",
        "sum((x[i]-z[i])^2/(abs(x[i])+abs(z[i])))",
        "sum(min(x[i],z[i])) - sum(max(x[i],z[i])/w[i])",
        "sum(1 + x[i]*z[i]) - n",
        "prod(1/2 + abs(x[i]-z[i])/(1+abs(x[i])+abs(z[i])))",
        "sum(abs(x[i]-z[i])^w[i]/(1+norm(x)))",
        "sum(x[k]*z[k], k, 2, n)",
    ],
)
@pytest.mark.parametrize("scales", [(0, 0), (-320, -290), (-170, -150), (-100, 100)])
def test_programs_hold_exact_values_at_every_scale(formula, scales, rng):
    rows = rng.normal(size=(5, 40)) * 10 ** rng.uniform(*scales, (5, 40)) * (rng.random((5, 40)) < 0.3)
    rows[1], rows[2], rows[3] = np.nextafter(rows[0], 2 * rows[0]), -rows[0], 0
    (exact, *programs), _ = enclosures(cases.read(formula, rows), {"w": rng.uniform(0.5, 1, 40)}, rows)
    for K in programs:
        assert ((K.lo <= exact.hi) & (exact.lo <= K.hi)).all()


@pytest.mark.parametrize(
    ("formula", "true"),
    [
        ("norm1(x-z)", lambda x, z: abs(x - z).sum()),
        ("sum(w[i]*abs(x[i]-z[i]))", lambda x, z: 2 * abs(x - z).sum()),
        ("sum(1 + min(x[i],z[i]))", lambda x, z: 10**7 + x.minimum(z).sum()),
        ("prod(1 + x[i]*z[i])", lambda x, z: np.prod(1 + (x * z).data)),
    ],
)
def test_ten_million_sparse_features(formula, true, rng, monkeypatch):
    """A loop over them all would not end."""
    monkeypatch.setattr("kernelproofs.certificate.matrix.covering_proof", lambda *_: None)
    columns = rng.choice(rng.integers(10**7, size=40), 1500)
    X = sparse.csr_array((np.ones(1500), (rng.integers(300, size=1500), columns)), shape=(300, 10**7))
    matrix, rows, weights = formula_matrix(formula, {"w": 2}, X), np.arange(300), np.zeros((300, 2))
    weights[[7, 290], [0, 1]] = 1
    found, exact = matrix.times(rows, rows, point(weights)), matrix.block(rows[:9], [7, 290])
    for i, (k, j) in itertools.product(range(9), enumerate([7, 290])):
        for K in found, exact:
            assert K.lo[i, k] <= true(X[[i]], X[[j]]) <= K.hi[i, k] < K.lo[i, k] + 1e-5


def test_features_that_no_sparse_row_uses_still_count():
    points = [[0, 1.5, 0, 0, 0], [0, 0.1, 0, 3, 0]]
    formula = "prod(w[i] + x[i]*z[i]) + sum(cos(i*x[i] - z[i] + w[i]*dot(x,z)))"
    check(cases.read(formula, points), {"w": [1, 2, 3, 4, 5]}, points, width=1e-12)


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
@given(arrays(float, (2, 2, 3), elements=st.floats(allow_nan=False, allow_infinity=False)))
def test_arithmetic_is_outward_at_every_scale(operation, ends):
    a, b = (Intervals(*np.sort(pair, axis=0)) for pair in ends)
    with np.errstate(all="ignore"):
        result = operation(a, b)
    for s, t, k in np.ndindex(2, 2, 3):
        if not (operation is operator.truediv and b.lo[k] <= 0 <= b.hi[k]):
            true = operation(Fraction(ends[0, s, k]), Fraction(ends[1, t, k]))
            assert not float(result.lo[k]) > true
            assert not float(result.hi[k]) < true


def test_products_with_weights_that_cancel(rng):
    class Model:
        kernel = "precomputed"

    K = rng.normal(size=(300, 300)) * 10.0 ** rng.integers(-8, 8, 300)
    weights = np.linalg.solve(K, np.ones((300, 2)))
    found = kernel_matrix(Model, K).times(np.arange(5), np.arange(300), point(weights))
    for i in range(5):
        true = sum(Fraction(k) * Fraction(w) for k, w in zip(K[i], weights[:, 0], strict=True))
        assert float(found.lo[i, 0]) < true < float(found.hi[i, 0]) < true + 1e-7


@pytest.mark.parametrize(
    ("name", "order", "size"), [("j", 0, 3e16), ("j", 1 / 64, 1e-307), ("k", 1 / 4, 1e-307), ("k", 5000, 3300.0)]
)
def test_bessel_functions_where_scipy_is_inexact(name, order, size):
    with precision(30_000):
        true = float(getattr(arb(size), f"bessel_{name}")(order))
    for K in enclosures(read_kernel(f"bessel{name}({order}, x)", 1), {}, np.array([[size], [size]]))[0]:
        assert K.lo[0, 1] <= true <= K.hi[0, 1]
