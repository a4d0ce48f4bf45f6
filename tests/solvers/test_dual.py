"""The solver against the KKT conditions, recomputed here with NumPy alone."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from kernelproofs.codegen.compiled import compile_kernel
from kernelproofs.formula.kernel import read_kernel
from kernelproofs_solvers.matrices.gram import DenseGram
from kernelproofs_solvers.matrices.precomputed import StoredGram
from kernelproofs_solvers.qp import dual

KERNELS = {
    "rbf": lambda X, gamma: np.exp(-gamma * cdist(X, X, "sqeuclidean")),
    "linear": lambda X, gamma: X @ X.T,
    "poly": lambda X, gamma: (gamma * X @ X.T + 1) ** 2,
    "-norm(x-z)": lambda X, gamma: -cdist(X, X),
}


def gram_of(kernel, X, gamma=1.0):
    values = {"gamma": gamma, "coef0": 1, "degree": 2}
    return DenseGram(compile_kernel(read_kernel(kernel, X.shape[1]), values, X.shape[1]), X)


def assert_kkt(problem, K, solution, tol):
    beta = solution.beta
    assert solution.converged
    assert (problem.lower <= beta).all()
    assert (beta <= problem.upper).all()
    score = problem.target - K[np.ix_(problem.rows, problem.rows)].astype(np.longdouble) @ beta
    for g in np.unique(problem.group):
        own = problem.group == g
        assert abs(beta[own].sum() - problem.start[own].sum()) <= 1e-11 * (np.abs(beta) + np.abs(problem.start)).sum()
        top = score[own & (beta < problem.upper)].max(initial=-np.inf)
        bottom = score[own & (beta > problem.lower)].min(initial=np.inf)
        assert top - bottom <= tol
        assert top - tol <= solution.levels[g] <= bottom + tol


@st.composite
def problems(draw, sizes):
    """Any problem in the standard form, on data with twins, dependent columns and unequal scales."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    count, features = draw(sizes), draw(st.integers(2, 6))
    X = rng.normal(size=(count, features)) * draw(st.sampled_from([1, 10])) ** rng.uniform(-1, 1, features)
    if draw(st.booleans()):
        X[:, 0] = 2 * X[:, 1]
    if draw(st.booleans()):
        X = np.round(X)
    kernel, gamma = draw(st.sampled_from(list(KERNELS))), draw(st.sampled_from([1e-3, 0.1, 1.0]))
    rows = rng.integers(count, size=count) if draw(st.booleans()) else np.arange(count)
    sign = np.where(X[rows, 0] + rng.normal(size=count) > 0, 1.0, -1.0)
    bound = sign * 10.0 ** draw(st.integers(-3, 4)) * rng.choice([1, 1, 0.1, 3], count)
    group = ((sign != sign[0]) & draw(st.booleans())).astype(np.int8)
    start = bound * rng.choice([0, 0.5, 1], count) if group.any() else np.zeros(count)
    target = sign + draw(st.sampled_from([0, 1])) * rng.normal(size=count)
    box = np.minimum(bound, 0), np.maximum(bound, 0)
    return dual.Problem(gram_of(kernel, X, gamma), rows, target, *box, start, group), KERNELS[kernel](X, gamma)


def check(case, tol):
    problem, K = case
    # No float64 answer can be finer than the rounding of the largest sums that the bounds allow.
    tol = max(tol, 1e-14 * np.abs(K).max() * np.linalg.norm(problem.upper - problem.lower))
    assert_kkt(problem, K, dual.solve(problem, tol), tol)


@given(problems(st.integers(1, 512)), st.sampled_from([1e-3, 1e-8]))
def test_kkt_holds_within_one_block(case, tol):
    check(case, tol)


@settings(max_examples=settings().max_examples // 2)
@given(problems(st.integers(513, 1300)), st.sampled_from([1e-3, 1e-8]))
def test_kkt_holds_across_blocks(case, tol):
    check(case, tol)


def classification(gram, sign, C):
    zeros = np.zeros(len(sign))
    box = np.minimum(C * sign, 0), np.maximum(C * sign, 0)
    return dual.Problem(gram, np.arange(len(sign)), sign, *box, zeros, zeros.astype(np.int8))


def overlapping(rng, count, features):
    sign = np.where(np.arange(count) % 2, 1.0, -1.0)
    return rng.normal(size=(count, features)) + 0.4 * sign[:, None], sign


@pytest.mark.parametrize(
    ("kernel", "scales", "gamma", "C"),
    [("linear", [3000, 1, 0.01], 1, 10), ("linear", 1, 1, 1e7), ("rbf", 1, 1e-4, 1e8), ("rbf", 1, 0.5, 1e5)],
)
def test_ill_conditioned_problems_take_few_steps(rng, kernel, scales, gamma, C):
    X, sign = overlapping(rng, 2000, 3)
    X = X * scales
    problem = classification(gram_of(kernel, X, gamma), sign, C)
    assert_kkt(problem, KERNELS[kernel](X, gamma), dual.solve(problem, 1e-3, max_steps=500_000), 1e-3)


def test_small_problems_are_solved_exactly_whatever_the_tolerance(rng):
    X, sign = overlapping(rng, 300, 3)
    problem = classification(gram_of("rbf", X), sign, 10)
    assert_kkt(problem, KERNELS["rbf"](X, 1), dual.solve(problem, 1e-3), 1e-10)


@pytest.mark.parametrize("count", [100, 900])
def test_a_tolerance_beyond_float64_ends_and_is_not_claimed(rng, count):
    X, sign = overlapping(rng, count, 3)
    solution = dual.solve(classification(gram_of("rbf", X), sign, 1), 1e-20)
    assert not solution.converged
    assert solution.violation < 1e-12


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_values_outside_the_range_of_float32(rng, scale):
    X, sign = overlapping(rng, 700, 3)
    K = scale * KERNELS["rbf"](X, 1)
    problem = classification(StoredGram(K), sign, 1 / scale)
    assert_kkt(problem, K, dual.solve(problem, 1e-3), 1e-3)


@pytest.mark.parametrize("options", [dual.Options(shrinking=False), dual.Options(memory=1)])
def test_options_change_only_the_route(rng, options):
    X, sign = overlapping(rng, 1200, 4)
    problem = classification(gram_of("rbf", X), sign, 1e3)
    assert_kkt(problem, KERNELS["rbf"](X, 1), dual.solve(problem, 1e-3, options=options), 1e-3)


@pytest.mark.parametrize("row", [0, 777])
def test_a_point_beyond_float32_is_left_to_float64(rng, row):
    X = rng.normal(size=(1600, 4))
    sign = np.sign(X[:, 0] + rng.normal(size=1600) / 2)
    X[row, 0] = 1e39
    problem = classification(gram_of("rbf", X, 0.1), sign, 1)
    assert_kkt(problem, np.exp(-0.1 * cdist(X, X, "sqeuclidean")), dual.solve(problem, 1e-3), 1e-3)
