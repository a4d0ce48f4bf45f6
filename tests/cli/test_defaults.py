"""What `fit` decides without options, and its score."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn import svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import dump_svmlight_file, load_iris, load_wine
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kernelproofs as kp
from kernelproofs.cli import scores

RNG = np.random.default_rng(0)
IRIS, WINE = (
    load(as_frame=True).frame.rename(columns={"target": "y"}).reset_index(drop=True) for load in (load_iris, load_wine)
)
SHUFFLED = IRIS.sample(frac=1, random_state=0).reset_index(drop=True)
HOUSES = pd.DataFrame({"area": RNG.integers(40, 200, 120), "rooms": RNG.integers(1, 7, 120)})
HOUSES["y"] = 2.4 * HOUSES.area + 9 * HOUSES.rooms + RNG.normal(0, 8, 120)
COUNT = np.arange(150)
DAYS = pd.date_range("2024-01-01", periods=150)


@pytest.fixture
def fit(command):
    def run(frame, options="", status=0):
        frame.to_csv("d.csv", index=False)
        result = command(f"fit d.csv --target y -o m --json {options}", status)
        return result.stderr if status else json.loads(result.stdout) | {"stderr": result.stderr}

    return run


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_columns_are_standardised(fit, unit):
    assert fit(WINE[::2].assign(alcohol=WINE.alcohol * unit))["scaled"]
    X, new = WINE[::2].drop(columns="y"), WINE[1::2].drop(columns="y")
    reference = make_pipeline(StandardScaler(), svm.SVC(tol=1e-8)).fit(X, WINE.y[::2])
    found = kp.load("m").decision_function(new.assign(alcohol=new.alcohol * unit))
    assert found == pytest.approx(reference.decision_function(new), abs=1e-4)


@pytest.mark.parametrize(
    ("options", "is_scaled"),
    [
        *((options, True) for options in ("-C 5", "--gamma auto", "--kernel linear", "--estimator oneclass")),
        *((options, True) for options in ("--kernel poly --degree 2", "--gamma 1 --scale")),
        *((options, False) for options in ("--no-scale", "--gamma 0.5", "--param gamma=2", "--kernel chi2")),
        *((options, False) for options in ("--kernel 'dot(x,z)'", "--kernel linear --estimator oneclass")),
    ],
)
def test_units_are_kept_where_the_question_depends_on_them(fit, options, is_scaled):
    assert fit(IRIS, f"--no-score {options}")["scaled"] == is_scaled
    assert np.array_equal(kp.load("m")[0].transform(IRIS), IRIS.drop(columns="y")) != is_scaled


@pytest.mark.parametrize(("unit", "offset"), [(1e-60, 0), (1e-6, 0), (1, 1e9), (1e3, 0), (1e60, 0)])
@pytest.mark.parametrize(("name", "kind"), [("svr", svm.SVR), ("nusvr", svm.NuSVR)])
def test_regression_is_that_of_a_standardised_target(fit, command, name, kind, unit, offset):
    summary = fit(HOUSES.assign(y=HOUSES.y * unit + offset), f"--estimator {name} -C 2")
    X = HOUSES.drop(columns="y")
    reference = make_pipeline(StandardScaler(), kind(C=2, tol=1e-8))
    expected = TransformedTargetRegressor(reference, transformer=StandardScaler()).fit(X, HOUSES.y).predict(X)
    assert (kp.load("m").predict(X) - offset) / unit == pytest.approx(expected, abs=0.2)
    assert summary["score"]["beats_baseline"]
    assert "R^2 0.9" in command("predict m d.csv").stderr
    command("certify m d.csv")


def test_a_given_epsilon_keeps_the_targets_units(fit):
    fit(HOUSES, "--estimator svr --epsilon 5")
    assert (kp.load("m")[-1].epsilon, kp.load("m")[-1].C) == (5, pytest.approx(HOUSES.y.std(ddof=0)))
    fit(HOUSES, "--estimator svr --epsilon 5 -C 300")
    assert kp.load("m")[-1].get_params() == kp.SVR(epsilon=5, C=300).get_params()
    fit(HOUSES, "--estimator svr --no-scale")
    assert kp.load("m")[-1].get_params() == kp.SVR().get_params()


def test_a_constant_target_is_predicted(fit, command):
    fit(HOUSES.assign(y=0.1), "--estimator svr")
    assert kp.load("m").predict(HOUSES) == pytest.approx(0.1)
    command("certify m d.csv")


@pytest.mark.parametrize(
    ("frame", "name", "values"),
    [
        (IRIS, "id", 1000 + 7 * COUNT),
        (IRIS, "PassengerId", RNG.permutation(10**4)[:150]),
        (IRIS, "patient_id", COUNT // 3),
        (IRIS, "Unnamed: 0", COUNT),
        (IRIS, "S.No", COUNT + 1.0),
        (IRIS, "when", DAYS.strftime("%Y%m%d")),
        (IRIS, "seen", DAYS.strftime("%Y%m%d1230")),
        (IRIS, "order date", 45000 + COUNT // 2),
        (IRIS, "time", 1.7e9 + 60.5 * COUNT),
        (IRIS, "period", DAYS.strftime("%Y%m")),
        (IRIS, "sold", DAYS.strftime("%d%m%Y").astype(int)),
        (IRIS.sort_values("petal length (cm)"), "flower", COUNT),
        (IRIS, "batch", 5000),
        (SHUFFLED, "logged", 1_700_000_000_000 + 86_400_123 * COUNT),
        (SHUFFLED, "flower", COUNT),
        (SHUFFLED, "flower", RNG.permutation(400)[:150]),
        (SHUFFLED, "customer", RNG.choice(np.arange(10**5, 10**6), 150, replace=False)),
    ],
)
def test_what_measures_nothing_is_left_out(fit, frame, name, values):
    assert list(fit(frame.assign(**{name: values}), "--no-score")["left_out"]) == [name]
    assert kp.load("m").score(frame, frame.y) > 0.95
    assert fit(frame.assign(**{name: values}), f"--no-score --numeric '{name}'")["features"] == 5


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("load", np.arange(120)),
        ("load", RNG.permutation(120) * 5),
        ("load", np.sort(RNG.uniform(size=120))),
        ("takings", RNG.choice(np.arange(10**5, 10**6), 120, replace=False)),
        ("takings", RNG.uniform(1e9, 2e9, 120).round()),
        ("year", np.arange(1900, 2020)),
        ("price index", np.arange(120) + 100),
        ("sales to date", RNG.integers(10**4, 10**6, 120)),
        ("humid", RNG.permutation(1000)[:120]),
    ],
)
@pytest.mark.parametrize("estimator", ["svr", "svc"])
def test_a_feature_that_is_sorted_or_unique_stays(fit, name, values, estimator):
    y = (values - values.mean()) / values.std() + HOUSES.rooms / 4
    frame = pd.DataFrame({name: values, "rooms": HOUSES.rooms, "y": y if estimator == "svr" else y > 1})
    assert fit(frame, f"--no-score --estimator {estimator}")["left_out"] == {}


@pytest.mark.parametrize(
    ("frame", "options", "doubt"),
    [
        (IRIS.assign(flower=COUNT), "", "the target is sorted by it"),
        (IRIS.assign(flower=COUNT).sample(100, random_state=0), "", "the target is sorted by it"),
        (IRIS.assign(id=COUNT), "--kernel 'x[2]*z[2]'", "by their place"),
        (IRIS.assign(id=COUNT)[["id", "y"]], "", "no other column to use"),
    ],
)
def test_a_doubt_is_put_to_the_user(fit, frame, options, doubt):
    assert doubt in (error := fit(frame, options, 2))
    assert "--numeric" in error


def test_ranks_and_features_that_matter_together_stay(fit):
    assert fit(SHUFFLED.rank(method="first").set_axis(list("abcdy"), axis=1).assign(y=SHUFFLED.y))["left_out"] == {}
    a, b = np.random.default_rng(1).permuted([COUNT, COUNT], axis=1)
    assert fit(pd.DataFrame({"a": a, "b": b, "y": (a > 75) ^ (b > 75)}))["left_out"] == {}


def test_novelty_detection_drops_an_id_but_watches_a_constant(fit):
    summary = fit(IRIS.assign(flower=COUNT, alarm=0), "--estimator oneclass --nu 0.2")
    assert summary["left_out"] == {"flower": "a row counter"}
    assert summary["score"]["value"] == pytest.approx(0.2, abs=0.08)
    assert set(kp.load("m").predict(IRIS.assign(alarm=50))) == {-1}


def test_a_libsvm_file_is_scaled_as_its_density_allows(command):
    X = WINE.drop(columns="y").to_numpy()
    dump_svmlight_file(X, WINE.y, "dense.svm", zero_based=False)
    command("fit dense.svm -o m")
    assert kp.load("m")[0].transform(X) == pytest.approx(StandardScaler().fit_transform(X))
    command("certify m dense.svm")
    Path("more.svm").write_text("1:13 20:1\n")
    assert len(command("predict m more.svm").stdout.split()) == 1
    X = sp.diags_array([0.5] * 9 + [400.0]).tocsr()
    dump_svmlight_file(X, np.arange(10) % 2, "sparse.svm", zero_based=False)
    command("fit sparse.svm -o m")
    assert kp.load("m")[0].transform(X).data.tolist() == [0.5] * 9 + [1]


def test_the_score_is_of_rows_that_were_not_fitted(fit):
    summary = fit(IRIS)
    expected = cross_val_score(make_pipeline(StandardScaler(), svm.SVC()), IRIS.drop(columns="y"), IRIS.y).mean()
    assert summary["score"]["value"] == pytest.approx(expected, abs=0.025)
    assert (summary["score"]["baseline"], summary["stderr"]) == (pytest.approx(1 / 3), "")
    noise = pd.DataFrame(RNG.normal(size=(80, 6)), columns=list("abcdef"))
    assert (
        "no better than always predicting the commonest class"
        in fit(noise.assign(y=noise.index % 2), "-C inf")["stderr"]
    )
    assert (
        "no better than always predicting the mean"
        in fit(noise.rename(columns={"a": "y"}), "--estimator svr")["stderr"]
    )


def test_balanced_classes_get_a_balanced_score():
    score = scores.of_classes(np.array([0, 0, 0, 1]), np.array([True, True, True, False]), is_balanced=True)
    assert (score.value, score.baseline, score.beats_baseline) == (pytest.approx(0.5), pytest.approx(0.5), False)


def test_the_score_of_values_is_scikit_learns():
    score = scores.of_values(y := HOUSES.y.to_numpy(), predictions := 2.7 * HOUSES.area.to_numpy())
    assert 1 - (score.value / score.baseline) ** 2 == pytest.approx(r2_score(y, predictions))


def test_a_large_file_is_scored_by_one_small_model(monkeypatch):
    sizes, fit = [], kp.SVC.fit
    monkeypatch.setattr(kp.SVC, "fit", lambda self, X, y: sizes.append((len(X), len(set(y)))) or fit(self, X, y))
    X = RNG.normal(size=(50_000, 2))
    y = np.where(np.arange(len(X)) < 3, 1, 2 * (X[:, 0] > 0))
    assert scores.estimate(kp.SVC(), X, y).value > 0.98
    assert sizes == [(pytest.approx(5000, abs=3), 3)]


def test_a_model_is_saved_even_if_it_has_no_score(fit):
    summary = fit(pd.DataFrame({"a": [1, 2, 9], "y": list("uuv")}))
    assert (summary["score"], kp.load("m")[-1].classes_.tolist()) == (None, ["u", "v"])
    assert "no score" in summary["stderr"]


def test_a_precomputed_matrix_is_scored_and_left_as_it_is(fit):
    X = SHUFFLED.drop(columns="y").to_numpy()[:60]
    summary = fit(pd.DataFrame(X @ X.T).add_prefix("k").assign(y=SHUFFLED.y), "--kernel precomputed")
    assert (summary["scaled"], summary["score"]["value"] > 0.85) == (False, True)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("day", DAYS.strftime("%Y-%m-%d"), "a date"),
        ("seen", DAYS.strftime("%Y-%m-%dT10:00:00Z"), "a date"),
        ("customer_id", [f"C{k:04}" for k in COUNT], "an id"),
        ("t", 1.7e9 + 60.25 * COUNT, "a timestamp"),
        ("X", COUNT + 1, "a row counter"),
    ],
)
def test_other_labels_of_rows_are_left_out(fit, name, values, kind):
    assert fit(SHUFFLED.assign(**{name: list(values)}))["left_out"] == {name: kind}


def test_the_codes_of_a_few_groups_are_categories(fit):
    stores = HOUSES.assign(store_id=COUNT[:120] % 5)
    assert fit(stores, "--estimator svr")["nominal"] == {"store_id": 5}
    assert fit(stores, "--estimator svr --numeric store_id")["nominal"] == {}


def test_a_sentinel_is_no_class(fit):
    frame = SHUFFLED.assign(y=np.where(COUNT % 10, SHUFFLED.y, -999))
    assert "usually marks a missing label" in fit(frame, status=2)
    assert len(fit(frame, "--nominal y")["classes"]) == 4


def test_many_numbered_classes_get_a_warning(fit):
    assert "--estimator svr" in fit(SHUFFLED.assign(y=COUNT % 20))["stderr"]
    assert "--estimator svr" not in fit(SHUFFLED.assign(y=COUNT % 20), "--estimator svc")["stderr"]


@pytest.mark.parametrize(
    ("delimiter", "cells", "other", "is_refused"),
    [
        (";", ["838", "1.421", "2.005", "12.300"], "1", True),
        ("\t", ["838", "1.421", "2.005", "12.300"], "1", True),
        (";", ["1.838", "1.421", "2.005", "12.300"], "1", True),
        ("\t", ["1.838", "1.421", "2.005", "12.300"], "1", False),
        (";", ["838", "1.421", "2.005", "12.300"], "0.5", False),
        (";", ["838", "1.42", "2.005", "12.300"], "1", False),
    ],
)
def test_points_that_may_mark_thousands(command, delimiter, cells, other, is_refused):
    rows = [["a", "b", "y"], *([cell, other, label] for cell, label in zip(cells, "uuvv", strict=True))]
    Path("d.csv").write_text("".join(delimiter.join(row) + "\n" for row in rows))
    result = command("fit d.csv --target y -o m --no-score", 2 if is_refused else 0)
    assert ("--decimal" in result.stderr) == is_refused
