import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics.pairwise import rbf_kernel

import kernelproofs as kp
from kernelproofs.estimators.kernels import kernel_matrix
from kernelproofs_solvers import threads
from kernelproofs_solvers.matrices.rowcache import RowCache


@pytest.mark.parametrize("rows_that_fit", [0, 1100, 3000])
def test_blocks_and_products_match_the_matrix_as_the_live_set_shrinks(rng, rows_that_fit):
    X = rng.normal(size=(3200, 6))
    K, live = rbf_kernel(X, gamma=0.1), np.sort(rng.choice(3200, 3000, replace=False))
    cache = RowCache(kernel_matrix("exp(-0.1*norm(x-z)^2)", {}, X, movable=True), live, 4 * 3000 * rows_that_fit)
    with threads.own_cores():
        for turn in range(24):
            live = live if turn < 8 else np.sort(rng.choice(live, len(live) * 7 // 8, replace=False))
            members = rng.choice(live, 300, replace=False)
            np.testing.assert_allclose(
                cache.block(members, np.float32)[:, :300], K[np.ix_(members, members)], atol=1e-5
            )
            cache.release(members[250:])
            moved, weights = rng.choice(members, 200), rng.normal(size=200)
            np.testing.assert_allclose(
                cache.times(live, moved, weights, np.float32), K[np.ix_(live, moved)] @ weights, atol=1e-4
            )


def test_the_mirrored_product_matches_the_matrix(rng):
    X, rows, weights = rng.normal(size=(1500, 6)), np.arange(100, 1400), rng.normal(size=1300)
    gram = kernel_matrix("exp(-0.1*norm(x-z)^2)", {}, X, movable=True)
    np.testing.assert_allclose(gram.own_times(rows, weights), rbf_kernel(X[rows], gamma=0.1) @ weights, atol=1e-11)


@pytest.mark.parametrize("estimator", [kp.SVC, kp.SVR])
def test_a_wide_fit_meets_tol_at_any_cache_size(rng, estimator):
    X = rng.normal(size=(1500, 160))
    y = np.sign(X[:, 0] + rng.normal(size=1500))
    for megabytes in (0.01, 7, 200):
        assert kp.certify(estimator(cache_size=megabytes).fit(X, y), X, y).kkt_violation <= 1e-3


@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
def test_a_linear_product_matches_the_matrix(rng, container):
    X = sp.random(700, 600, density=0.02, random_state=0).toarray()
    gram = kernel_matrix("3*dot(x,z) + 2", {}, container(X), movable=False)
    targets, sources, weights = np.arange(0, 700, 2), np.arange(5, 300), rng.normal(size=295)
    np.testing.assert_allclose(
        gram.times(targets, sources, weights, np.float64), (3 * X[targets] @ X[sources].T + 2) @ weights
    )
