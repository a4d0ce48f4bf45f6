"""Work on a real Dask cluster of two processes, on loopback, gives what it gives in this process."""

import os
import threading
import time
import warnings
from contextlib import contextmanager
from dataclasses import replace

import joblib
import numpy as np
import pytest
import scipy.sparse as sp
from distributed import Client, LocalCluster, get_task_stream
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV

import kernelproofs as kp
from kernelproofs import cluster, ledger
from kernelproofs.capacity import families
from kernelproofs.derivations import report
from kernelproofs.estimators.machine import HardMarginError
from kernelproofs_solvers import cache
from kernelproofs_solvers.arrangements import loop
from kernelproofs_solvers.qp import dual
from tests.test_docs import ROOT, blocks

X, y = make_blobs(900, 4, centers=6, cluster_std=3, random_state=0)
LEDGER = "quadratic-map", "monomial-map-is-quadratic", "gaussian-product"
DERIVATION = """
claim square: (a + b)^2 == a^2 + 2*a*b + b^2 == a^2 + b^2
kernel cubic: exp(-abs(x - z)^3)
    dim 1
shatters line: dot(x, z)
    points [[0, 0], [0, 1], [1, 0]]
"""


@pytest.fixture(scope="module")
def client():
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": quiet, "memory_limit": None}
    with LocalCluster(n_workers=2, threads_per_worker=2, processes=True, **options) as local, Client(local) as client:
        assert os.getpid() not in client.run(os.getpid).values()
        yield client


@pytest.fixture
def on_cluster(client, monkeypatch):
    """Gives the names of the tasks that workers ran. Meanwhile this process can neither solve nor count."""

    @contextmanager
    def using():
        while any(client.processing().values()):  # what an earlier error left running
            time.sleep(0.01)
        names = []
        with monkeypatch.context() as patch, get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
            patch.delattr(dual, "solve")
            patch.delattr(loop, "descend")
            yield names
        names += [task["key"] for task in stream.data]

    return using


@pytest.fixture
def sent(client, monkeypatch):
    """What was sent to the workers as data, apart from any task."""
    objects, scatter = [], client.scatter
    monkeypatch.setattr(client, "scatter", lambda data, **options: objects.append(data) or scatter(data, **options))
    return objects


def assert_same_fit(first, second):
    for name in ("support_", "n_support_", "n_iter_", "intercept_", "classes_"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
    np.testing.assert_array_equal(first._coefficients(), second._coefficients())


@pytest.mark.parametrize(
    ("kind", "options", "form"),
    [
        (kp.SVC, {"C": 3, "class_weight": "balanced"}, np.asarray),
        (kp.NuSVC, {"nu": 0.7, "tol": 1e-5}, sp.csr_array),
        (kp.SVC, {"kernel": "linear", "C": 0.1}, np.asarray),
    ],
)
def test_pairs_are_fitted_on_workers_from_one_copy_of_the_data(on_cluster, sent, rng, kind, options, form):
    data, weights, names = form(X), rng.integers(0, 3, len(y)), np.array(list("abcdef"))[y]
    with on_cluster() as tasks:
        remote = kind(**options).fit(data, names, weights)
    assert_same_fit(remote, kind(**options).fit(data, names, weights))
    assert len(tasks) > 1
    assert [part.shape for part in sent].count(X.shape) == 1


def test_a_warm_start_reaches_the_workers(on_cluster):
    remote, local = (kp.SVC(warm_start=True).fit(X, y).set_params(C=1.1) for _ in range(2))
    with on_cluster():
        remote.fit(X, y)
    assert_same_fit(remote, local.fit(X, y))
    assert remote.n_iter_.sum() != kp.SVC(C=1.1).fit(X, y).n_iter_.sum()


def test_workers_compile_the_formula_into_their_own_cache(client, on_cluster, tmp_path):
    model = kp.SVC(kernel="1/(1 + norm(x-z)^2/l)", kernel_params={"l": 30})
    usual = str(cache.directory().parent)
    client.run(lambda: os.environ.update(KERNELPROOFS_CACHE=str(tmp_path)))
    try:
        with on_cluster():
            model.fit(X, y)
    finally:
        client.run(lambda: os.environ.update(KERNELPROOFS_CACHE=usual))
    assert list((tmp_path / "compiled").iterdir())
    assert_same_fit(model, kp.SVC(**model.get_params()).fit(X, y))


@pytest.mark.parametrize(
    ("model", "kind"), [(kp.NuSVC(nu=0.9), kp.InputError), (kp.SVC(kernel="linear", C=np.inf), HardMarginError)]
)
def test_a_pairs_error_is_the_one_that_a_local_fit_raises(on_cluster, model, kind):
    weights = (y[:200] + 1.0) ** 2
    with pytest.raises(kind, match="classes") as local:
        model.fit(X[:200], y[:200], weights)
    with pytest.raises(kind) as remote, on_cluster():
        model.fit(X[:200], y[:200], weights)
    assert str(remote.value) == str(local.value)


def test_a_fits_warning_points_at_the_caller_as_it_does_locally(on_cluster):
    with pytest.warns(ConvergenceWarning) as local:
        kp.SVC(max_iter=3).fit(X, y)
    with pytest.warns(ConvergenceWarning) as remote, on_cluster():
        kp.SVC(max_iter=3).fit(X, y)
    seen = [
        [(str(w.message), w.filename) for w in each if w.category is ConvergenceWarning] for each in (local, remote)
    ]
    assert seen[0] == seen[1] == [(seen[0][0][0], __file__)]


def test_a_grid_searchs_fits_stay_on_their_workers(on_cluster):
    def search():
        return GridSearchCV(kp.SVC(), {"C": [0.1, 1, 10]}, cv=2, refit=False, error_score="raise").fit(X, y)

    with on_cluster() as tasks:
        remote = search()
    np.testing.assert_array_equal(remote.cv_results_["mean_test_score"], search().cv_results_["mean_test_score"])
    assert tasks
    assert all("_fit_and_score" in name for name in tasks)


def test_a_warning_within_a_grid_search_reaches_the_client(on_cluster):
    arrived = threading.Event()
    with warnings.catch_warnings(), on_cluster():
        warnings.simplefilter("always", ConvergenceWarning)
        warnings.showwarning = lambda message, category, *_: category is ConvergenceWarning and arrived.set()
        GridSearchCV(kp.SVC(), {"max_iter": [3, -1]}, cv=[(np.arange(500), np.arange(500, 900))], refit=False).fit(X, y)
        assert arrived.wait(30)


def test_a_long_count_runs_on_workers(on_cluster, sent):
    shares = []
    with on_cluster() as tasks:
        assert kp.count_labelings(families.cube(6), progress=shares.append) == 15_028_134  # OEIS A000609
    assert len(tasks) > 10
    assert len(sent) == 1
    assert shares == sorted(shares)


def test_a_count_within_a_task_stays_on_its_worker(on_cluster):
    with on_cluster() as tasks:
        counts = joblib.Parallel()(joblib.delayed(kp.count_labelings)(families.random(m, 3)) for m in (170, 171))
    assert counts == [kp.cover_count(170, 4), kp.cover_count(171, 4)]
    assert tasks
    assert all("count_labelings" in name for name in tasks)


def test_what_cannot_gain_stays_here(client):
    lock = threading.Lock()  # which does not pickle

    def kernel(A, B):
        with lock:
            return A @ B.T

    with get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
        kp.SVC(kernel=kernel, C=0.01).fit(X[:90], y[:90])
        kp.SVC(kernel="precomputed", C=0.01).fit(X[:90] @ X[:90].T, y[:90])
        kp.SVC().fit(X, y > 2)
        assert kp.count_labelings(families.cube(5)) == 94_572
        assert kp.count_labelings(families.cube(6), n_jobs=1) == 15_028_134
    assert stream.data == []


@pytest.mark.parametrize(
    ("config", "workers"),
    [
        ({}, 1),
        ({"n_jobs": 3}, 1),
        ({"n_jobs": 3, "prefer": "processes"}, 1),
        ({"backend": "threading", "n_jobs": 3}, 1),
        ({"backend": "multiprocessing", "n_jobs": 3}, 1),
        ({"backend": "loky", "n_jobs": 3}, 3),
        ({"backend": "dask"}, 4),
    ],
)
def test_only_a_chosen_back_end_takes_work_away(client, config, workers):
    with joblib.parallel_config(**config):
        assert cluster.workers() == workers


@pytest.mark.parametrize("verify", [lambda: kp.verify(text=DERIVATION), lambda: ledger.verify(*LEDGER)])
def test_claims_are_decided_on_workers(on_cluster, verify):
    with on_cluster() as tasks:
        remote = verify()
    local = verify()
    assert [result.to_dict() for result in remote] == [result.to_dict() for result in local]
    assert (str(remote), bool(remote)) == (str(local), bool(local))
    assert tasks


def test_the_first_claims_error_is_reported_with_its_line(on_cluster):
    text = "claim fine: a == a\n" + "".join(f"claim {n}: {n} > 0\n    assume {n} < 0 and {n} > 1\n" for n in "bcd")
    with pytest.raises(kp.InputError, match="<text>:2: the assumptions are contradictory"), on_cluster():
        kp.verify(text=text)


def test_a_workers_proof_of_something_false_is_not_reported(on_cluster, monkeypatch):
    def faulty(question, timeout):
        return replace(kp.prove("a == a"), question=question.ask().question)

    monkeypatch.setattr(report, "_ask_alone", faulty)
    with on_cluster():
        results = kp.verify(text="claim right: a == a\nclaim wrong: a == 2*a")
    assert [result.status for result in results] == ["proved", "unknown"]
    assert "did not accept" in str(results)


def test_verdicts_come_back_from_plain_joblib(on_cluster):
    calls = [
        joblib.delayed(kp.prove)("sin(t)^2 + cos(t)^2 == 1"),
        joblib.delayed(kp.prove)("exp(t) == 1 + t"),
        joblib.delayed(kp.check_psd)("exp(-norm(x-z)^2)"),
        joblib.delayed(kp.check_psd)("tanh(x*z)", dim=1),
    ] * 2
    with on_cluster() as tasks:
        remote = joblib.Parallel()(calls)
    assert remote == joblib.Parallel()(calls)
    assert [verdict.status for verdict in remote] == ["proved", "refuted"] * 4
    assert all(kp.replay(verdict.to_dict()) for verdict in remote)
    assert tasks


def test_a_formulas_error_comes_back_with_its_place(on_cluster):
    with pytest.raises(kp.FormulaError) as local:
        kp.prove("a + == b")
    with pytest.raises(kp.FormulaError) as remote, on_cluster():
        joblib.Parallel()([joblib.delayed(kp.prove)("a + == b")])
    assert str(remote.value) == str(local.value)


def test_the_manuals_example(on_cluster, capsys):
    page, names = ROOT / "docs" / "cluster.md", {}
    exec(*blocks(page, "python"), names)
    with on_cluster():
        names["work"]()
    assert [capsys.readouterr().out] == blocks(page, "text")
