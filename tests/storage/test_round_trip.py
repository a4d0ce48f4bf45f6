import os
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn.svm
import sympy
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import kernelproofs as kp
from tests.storage.cases import DATA, ESTIMATORS, X, Y, fitted, outputs


@pytest.fixture
def reloaded(tmp_path):
    def run(model):
        kp.save(model, tmp_path / "model")
        return kp.load(str(tmp_path / "model"))

    return run


def assert_same(first, second, data):
    for a, b in zip(outputs(first, data), outputs(second, data), strict=True):
        assert (a.dtype, a.tolist()) == (b.dtype, b.tolist())


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize(
    ("form", "kernel"),
    [("dense", "rbf"), ("dense", "linear"), ("sparse", "rbf"), ("matrix", "linear"), ("precomputed", None)],
)
def test_a_loaded_model_is_the_same_model(reloaded, kind, form, kernel):
    model, data = fitted(kind, form, kernel), DATA[form]
    loaded = reloaded(model)
    assert {name: type(v) for name, v in vars(loaded).items()} == {name: type(v) for name, v in vars(model).items()}
    assert (loaded.get_params(), loaded.verdict_) == (model.get_params(), model.verdict_)
    assert_same(model, loaded, data)
    if hasattr(model, "support_"):
        assert kp.certify(loaded, data, Y) == kp.certify(model, data, Y)
    assert_same(model, clone(loaded).fit(data, Y), data)
    assert_same(model, loaded.fit(data, Y), data)


LABELS = [
    np.array([True, False]),
    np.array([-5, 2**62]),
    np.array([1, 255], np.uint8),
    np.array([1, 2], np.float32),
    np.array([1, 2], ">i4"),
    np.array(["007", "né\n😀"]),
    np.array(["NA", ""], object),
    np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
]


@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: str(labels.dtype))
def test_labels_and_class_weights_keep_their_type(reloaded, labels):
    weights = None if labels.dtype.kind == "M" else {labels[0]: 2, labels[1]: np.float32(0.5)}
    model = kp.SVC(class_weight=weights).fit(X, labels[Y % 2])
    loaded = reloaded(model)
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert (loaded.classes_.dtype, loaded.class_weight) == (labels.dtype.newbyteorder("="), weights)


@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "exp(-sum((x[i]-z[i])^2/l[i]))", "kernel_params": {"l": np.array([1.0, 2, 3])}},
        {"kernel": "exp(-sum((x[i]-z[i])^2/l[i]))", "kernel_params": {"l": (Fraction(1, 3), 2, 3)}},
        {"kernel": "exp(-sum((x[i]-z[i])^2/l[i]))", "kernel_params": {"l": 2}},
        {"kernel": "chi2", "C": np.inf, "random_state": np.random.RandomState(0)},
        {"kernel": "-norm(x-z)", "break_ties": True},
        {"kernel": "sigmoid", "allow_indefinite": True},
    ],
)
def test_kernels_keep_their_parameters_and_verdict(reloaded, options):
    model = kp.SVC(**options).fit(X, Y)
    loaded = reloaded(model)
    assert loaded.verdict_ == model.verdict_
    assert_same(model, loaded, X)
    assert_same(model, clone(loaded).fit(X, Y), X)


def test_a_sympy_kernel_is_kept_as_text(reloaded):
    model = kp.SVR(kernel=sympy.Symbol("x") * sympy.Symbol("z")).fit(X[:, :1], Y)
    assert_same(model, reloaded(model).fit(X[:, :1], Y), X[:, :1])


def test_wide_sparse_points_stay_sparse(reloaded):
    data = sp.random_array((30, 10**5), density=1e-4, format="csr", random_state=0)
    model = kp.SVC().fit(data, Y)
    loaded = reloaded(model)
    assert sp.issparse(loaded.support_vectors_)
    assert_same(model, loaded, data)


@pytest.mark.parametrize("form", ["dense", "sparse", "precomputed"])
def test_a_model_may_have_no_support_vectors(reloaded, form):
    model = kp.SVR(epsilon=10, kernel=form if form == "precomputed" else "rbf").fit(DATA[form], Y)
    assert not len(model.support_)
    assert_same(model, reloaded(model), DATA[form])


def test_feature_names_are_still_checked(reloaded):
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    loaded = reloaded(kp.SVC().fit(frame, Y))
    assert loaded.feature_names_in_.tolist() == ["a", "b", "c"]
    with pytest.raises(kp.InputError, match="feature names"):
        loaded.predict(frame[["c", "b", "a"]])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: kp.SVC(kernel=lambda A, B: A @ B.T).fit(X, Y), "callable"),
        (kp.SVC, "not fitted"),
        (lambda: sklearn.svm.SVC().fit(X, Y), "not sklearn"),
        (lambda: make_pipeline(PolynomialFeatures(), kp.SVC()).fit(X, Y), "not PolynomialFeatures"),
        (lambda: fitted(kp.SVC).set_params(C=-1), "C must be"),
    ],
)
def test_a_refused_model_leaves_the_old_file(tmp_path, make, cause):
    (path := tmp_path / "model").write_text("old")
    with pytest.raises(kp.InputError, match=cause):
        kp.save(make(), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(kp.InputError, match="No space"):
        kp.save(fitted(kp.SVC), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_saving_keeps_permissions(tmp_path):
    (path := tmp_path / "model").touch(0o640)
    mode = path.stat().st_mode
    kp.save(fitted(kp.SVC), path)
    assert path.stat().st_mode == mode
