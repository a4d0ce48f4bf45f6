"""Pipelines of scalers come back equal."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, Normalizer, RobustScaler, StandardScaler

import kernelproofs as kp

X = np.random.default_rng(0).normal(size=(30, 3)) * [1, 50, 0] + 2
Y = (X[:, 0] > 2).astype(int)
FRAME = pd.DataFrame(X, columns=list("abc"))


def document(path):
    with zipfile.ZipFile(path) as file:
        return json.loads(file.read("model.json"))


@pytest.mark.parametrize(
    ("steps", "data"),
    [
        ([], X),
        ([StandardScaler()], FRAME),
        ([StandardScaler(with_mean=False, with_std=False)], X),
        ([StandardScaler(with_mean=False), MaxAbsScaler()], sp.csr_array(X)),
        ([MinMaxScaler((-1, 1), clip=True)], X.astype(np.float32)),
        ([RobustScaler(quantile_range=(10, 90), unit_variance=True), Normalizer("l1")], X),
        ([RobustScaler(with_centering=False).set_output(transform="pandas"), "passthrough", None], FRAME),
    ],
)
def test_a_pipeline_comes_back_equal(tmp_path, steps, data):
    model = Pipeline([(f"step{k}", step) for k, step in enumerate([*steps, kp.SVC()])]).fit(data, Y)
    kp.save(model, tmp_path / "m")
    loaded = kp.load(tmp_path / "m")
    assert repr(loaded) == repr(model)
    for own, original in zip(loaded[:-1], steps, strict=True):
        np.testing.assert_equal(getattr(own, "__dict__", own), getattr(original, "__dict__", original))
    for other in (loaded, clone(loaded).fit(data, Y)):
        assert np.array_equal(other.decision_function(2 * data), model.decision_function(2 * data))
    assert loaded[-1].verdict_
    kp.save(loaded, tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()


def test_only_what_needs_format_2_has_it(tmp_path):
    model = make_pipeline(StandardScaler(), kp.SVC()).fit(X, Y)
    for saved, version in [(model, 2), (model[-1], 1)]:
        kp.save(saved, tmp_path / "m")
        assert document(tmp_path / "m")["version"] == version


@pytest.mark.parametrize(
    "change",
    [
        {"kind": "os.system"},
        {"mean_": None},
        {"scale_": [1, 1, 1]},
        {"options": {"dict": [["with_mean", "yes"]]}},
        {"options": {"dict": [["new", 1]]}},
        {"feature_names": ["a"]},
        {"output": "other"},
    ],
)
def test_a_damaged_scaler_is_refused(tmp_path, change):
    kp.save(make_pipeline(StandardScaler(), kp.SVC()).fit(X, Y), tmp_path / "m")
    edited = document(tmp_path / "m")
    edited["pipeline"]["scalers"][0] |= change
    with zipfile.ZipFile(tmp_path / "m") as old, zipfile.ZipFile(tmp_path / "new", "w") as new:
        for name in old.namelist():
            new.writestr(name, json.dumps(edited) if name == "model.json" else old.read(name))
    with pytest.raises(kp.InputError, match="damaged"):
        kp.load(tmp_path / "new")


def test_a_scaler_must_fit_its_estimator(tmp_path):
    for scaler, cause in [(StandardScaler(), "not fitted"), (StandardScaler().fit(X[:, :2]), "each feature")]:
        with pytest.raises(kp.InputError, match=cause):
            kp.save(make_pipeline(scaler, kp.SVC().fit(X, Y)), tmp_path / "m")
