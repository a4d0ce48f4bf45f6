import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

import kernelproofs as kp
from kernelproofs.codegen.sparse.compiled import compile_sparse
from kernelproofs.estimators.kernels import formula
from kernelproofs_solvers.matrices.sparse import SparseGram

FEATURES = 400
SCALES = np.linspace(0.5, 2, FEATURES)


def chi_squared(x, z):
    return ((x - z) ** 2 / np.where(x + z > 0, x + z, 1)).sum(-1)


# The formula, its values, the same in NumPy, and whether it can skip columns.
KERNELS = [
    ("exp(-norm(x-z)^2/n) + dot(x,z)", {}, lambda x, z: np.exp(-((x - z) ** 2).mean(-1)) + (x * z).sum(-1), True),
    ("chi2", {"gamma": 0.3}, lambda x, z: np.exp(-0.3 * chi_squared(x, z)), True),
    (
        "sum(exp(-abs(x[i]-z[i]))) + prod(1.001 + x[i]*z[i])",
        {},
        lambda x, z: np.exp(-abs(x - z)).sum(-1) + (1.001 + x * z).prod(-1),
        True,
    ),
    (
        "c*sum(abs(x[i]-z[i])*l[i]/i) + w[2]*x3*z3 + norm(x-z)",
        {"l": SCALES, "c": 2, "w": [1, 5]},
        lambda x, z: (
            2 * (abs(x - z) * SCALES / np.arange(1, FEATURES + 1)).sum(-1)
            + 5 * x[..., 2] * z[..., 2]
            + np.sqrt(((x - z) ** 2).sum(-1))
        ),
        True,
    ),
    ("sum(cos(x[i]-z[i])*l[i])/n", {"l": SCALES}, lambda x, z: (np.cos(x - z) * SCALES).mean(-1), False),
]


def sparse_matrix(kernel, values, points):
    compiled, layout = compile_sparse(kernel, values, FEATURES)
    return SparseGram(compiled, points, layout)


def awkward_rows(rng, count):
    """An empty row, twins, a column that every row uses, and one row with no zeros."""
    X = rng.random((count, FEATURES)) * (rng.random((count, FEATURES)) < 0.02)
    X[:, 7], X[::3, 2] = rng.random(count), 0.5
    X[0], X[2], X[-1] = 0, X[1], rng.random(FEATURES) / 9
    return X


@pytest.mark.parametrize(("text", "values", "reference", "skips"), KERNELS, ids=[row[0] for row in KERNELS])
def test_sparse_values_are_the_dense_ones(rng, text, values, reference, skips):
    X, queries = awkward_rows(rng, 600), awkward_rows(rng, 20)
    gram = sparse_matrix(formula(text, FEATURES), values, sp.csr_array(X))
    assert skips == (not gram.layout or gram.layout[1] < FEATURES)
    everything, weights = np.arange(600), rng.normal(size=600)
    for targets in (everything[:40], everything[-3:]):
        assert_allclose(gram.values(targets, everything), reference(X[targets, None], X), rtol=1e-11, atol=1e-13)
    assert_allclose(gram.block(everything[:33], np.float64)[:, :33], reference(X[:33, None], X[:33]), atol=1e-10)
    for container in (sp.csr_array, np.asarray):
        got = gram.expansion(container(queries[:-1]), everything, weights)
        assert_allclose(got, reference(queries[:-1, None], X) @ weights, rtol=1e-9)
    assert_allclose(gram.own_values(sp.csr_array(queries)), reference(queries, queries), rtol=1e-11, atol=1e-13)


def test_a_huge_shared_column_does_not_spoil_distances(rng):
    X = awkward_rows(rng, 50)
    shifted = X + 1.7e9 * (np.arange(FEATURES) == 100) - X * (np.arange(FEATURES) == 100)
    X[:, 100] = shifted[-1, 100] = 0
    gram = sparse_matrix(formula("rbf", FEATURES), {"gamma": 0.5}, sp.csr_array(shifted))
    assert_allclose(gram.values(np.arange(49), np.arange(49)), rbf_kernel(X[:49], gamma=0.5), rtol=1e-10)


@pytest.mark.parametrize("kernel", ["rbf", "chi2"])
def test_memory_does_not_grow_with_the_features(rng, kernel):
    narrow = sp.csr_array(awkward_rows(rng, 300)[:-1])
    columns = np.sort(rng.choice(10**9, FEATURES, replace=False))
    wide = sp.csr_array((narrow.data, columns[narrow.indices], narrow.indptr), (299, 10**9))
    y = narrow[:, [7]].toarray().ravel() > 0.5
    want = kp.SVC(kernel=kernel, gamma=0.5).fit(narrow, y).decision_function(narrow)
    kp.SVC(kernel=kernel, gamma=0.5).fit(wide, y)
    tracemalloc.start()
    got = kp.SVC(kernel=kernel, gamma=0.5).fit(wide, y).decision_function(wide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert_allclose(got, want, atol=1e-9)


def test_unsorted_and_repeated_indices_are_read_as_scipy_reads_them():
    X = sp.csr_matrix(([1.0, 2, 3, 4, 5, 1], [30, 2, 30, 9, 1, 2], [0, 3, 5, 6]), (3, 100_000))
    before = X.indices.copy()
    got = kp.SVR(gamma=0.1).fit(X, [0, 1, 2]).predict(X)
    assert_allclose(got, kp.SVR(gamma=0.1).fit(X.toarray(), [0, 1, 2]).predict(X.toarray()))
    assert (X.indices == before).all()


@pytest.mark.parametrize("estimator", [kp.SVC, kp.SVR, kp.KernelNearestCentroid])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_timestamp_column_in_sparse_data_is_harmless(rng, estimator, kernel):
    X = np.pad(np.round(awkward_rows(rng, 200) * 256) / 256, ((0, 0), (0, 2000)))
    y, far = X[:, 7] > 0.5, sp.csr_array(X + 1.7e9 * (np.arange(X.shape[1]) == 7))
    near_model, far_model = (estimator(kernel=kernel, gamma=0.5).fit(data, y) for data in (X, far))
    method = "predict" if estimator is kp.SVR else "decision_function"
    assert_allclose(getattr(far_model, method)(far), getattr(near_model, method)(X), atol=1e-5)
