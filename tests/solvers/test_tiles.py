"""The compiled loops against SciPy's distances, at the sizes where their blocks, strips and tables end."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist

from kernelproofs.estimators.kernels import kernel_matrix
from kernelproofs_solvers.matrices.sparse import SparseGram

KERNELS = {
    "exp(-norm(x-z)^2/n)": lambda X: np.exp(-cdist(X, X, "sqeuclidean") / X.shape[1]),
    "dot(x,z)*exp(-norm(x-z)/n)+x1*z1": lambda X: (
        X @ X.T * np.exp(-cdist(X, X) / X.shape[1]) + np.outer(X[:, 0], X[:, 0])
    ),
}
PRECISIONS = {np.float32: 2e-4, np.float64: 1e-11}


def assert_agrees(gram, K, rng):
    size = np.abs(K).max()
    for targets, sources in [(1, 1), (5, 33), (7, 96), (37, 257), (49, 513), (600, 600)]:
        rows, columns, weights = rng.choice(len(K), targets), rng.choice(len(K), sources), rng.normal(size=sources)
        expected = K[np.ix_(rows, columns)]
        np.testing.assert_allclose(gram.values(rows, columns), expected, atol=1e-12 * size)
        for dtype, error in PRECISIONS.items():
            np.testing.assert_allclose(gram.times(rows, columns, weights, dtype), expected @ weights, atol=error * size)
            block = gram.block(rows, dtype, columns[:512])[:, : min(sources, 512)]
            np.testing.assert_allclose(block, expected[:, :512], atol=error * size)
    np.testing.assert_allclose(
        gram.own_times(columns, weights), K[np.ix_(columns, columns)] @ weights, atol=1e-11 * size
    )


@pytest.mark.parametrize("formula", KERNELS)
@pytest.mark.parametrize("features", [1, 20, 21, 129, 2100])
def test_dense_points(formula, features, rng):
    X = rng.normal(size=(150, features))
    assert_agrees(kernel_matrix(formula, {}, X, movable=False), KERNELS[formula](X), rng)


@pytest.mark.parametrize("clusters", [2, 40])
def test_tight_clusters_far_apart_keep_their_distances(clusters, rng):
    X = 1e6 * rng.normal(size=(clusters, 30))[np.arange(200) % clusters] + rng.normal(size=(200, 30))
    gram, everything = kernel_matrix("exp(-norm(x-z)^2/n)", {}, X, movable=False), np.arange(200)
    np.testing.assert_allclose(gram.values(everything, everything), KERNELS["exp(-norm(x-z)^2/n)"](X), rtol=1e-8)


@pytest.mark.parametrize("spacing", [1, 2**20], ids=["listed", "hashed"])
def test_sparse_points_with_common_and_rare_columns(spacing, rng):
    X = rng.normal(size=(400, 900)) * (rng.random((400, 900)) < 20 / np.arange(20, 920))
    X[::9] = 0
    stored = sp.csr_array(X)
    spread = sp.csr_array((stored.data, stored.indices.astype(np.int64) * spacing, stored.indptr), (400, 900 * spacing))
    gram = kernel_matrix("exp(-norm(x-z)^2/900)", {}, spread, movable=False)
    assert isinstance(gram, SparseGram)
    assert_agrees(gram, KERNELS["exp(-norm(x-z)^2/n)"](X), rng)


def test_code_for_a_processor_without_wide_registers_is_right():
    program = """
import numpy as np
from scipy.spatial.distance import cdist
from kernelproofs.estimators.kernels import kernel_matrix
X, rows = np.random.default_rng(0).normal(size=(70, 30)), np.arange(70)
found = kernel_matrix("exp(-norm(x-z)^2/30)", {}, X, movable=False).values(rows, rows)
np.testing.assert_allclose(found, np.exp(-cdist(X, X, "sqeuclidean") / 30), rtol=1e-12)
"""
    subprocess.run([sys.executable, "-c", program], env={**os.environ, "NUMBA_CPU_NAME": "generic"}, check=True)
