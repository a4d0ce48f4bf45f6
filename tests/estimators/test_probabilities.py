import pickle

import joblib
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.model_selection import PredefinedSplit

import kernelproofs as kp
from kernelproofs.estimators.calibration import assign_folds
from tests.storage.cases import edit

X, Y = load_iris(return_X_y=True)
CLASSIFIERS = [kp.SVC, kp.NuSVC]


@pytest.mark.parametrize("name", ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"])
def test_the_options_of_scikit_learns_twin_give_its_model(name):
    theirs = getattr(svm, name)(tol=1e-7)
    ours = getattr(kp, name)(**theirs.get_params())
    method = "decision_function" if hasattr(theirs, "decision_function") else "predict"
    assert_allclose(getattr(ours.fit(X, Y), method)(X), getattr(theirs.fit(X, Y), method)(X), atol=1e-3)
    assert not hasattr(ours, "predict_proba")


@pytest.mark.parametrize("rows", [slice(50, None), slice(None)], ids=["two classes", "three"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_they_are_those_of_scikit_learns_calibration(rows, is_weighted):
    data, y = X[rows], np.unique(Y[rows], return_inverse=True)[1]
    folds, weights = assign_folds(y, 3), np.ones(len(y))
    if is_weighted:
        weights[np.lexsort([y, folds])] = np.resize([0.5, 1.5], len(y))  # the same total in every fold of a class
    ours = kp.SVC(gamma=0.3, tol=1e-8, probability=True, random_state=3).fit(data, y, weights)
    # Four fifths of the rows carry the whole weight.
    reference = CalibratedClassifierCV(svm.SVC(C=1.25, gamma=0.3, tol=1e-8), cv=PredefinedSplit(folds), ensemble=False)
    reference.fit(data, y, sample_weight=weights)
    reference.calibrated_classifiers_[0].estimator.set_params(C=1).fit(data, y, weights)
    assert_allclose(ours.predict_proba(data), reference.predict_proba(data), atol=1e-4)


def test_they_are_near_the_true_probabilities():
    random = np.random.default_rng(0)
    data = random.normal(size=(4000, 2))
    truth = 1 / (1 + np.exp(1 - 2 * data[:, 0]))
    y = random.random(len(data)) < truth
    for options in [{}, {"class_weight": "balanced"}, {"C": 1e-6, "class_weight": "balanced"}]:
        model = kp.SVC(kernel="linear", probability=True, **options).fit(data, y)
        assert np.abs(model.predict_proba(data)[:, 1] - truth).mean() < 0.03


def test_rounding_does_not_tip_the_intercept_of_balanced_classes():
    """Every multiplier is at its bound, so any intercept from -1 to 1 is optimal. Only the middle is of use."""
    random = np.random.default_rng(2)
    data = random.normal(size=(30_000, 2))
    y = random.random(len(data)) < 1 / (1 + np.exp(1 - 2 * data[:, 0]))
    for weights in (None, np.full(len(y), 0.1)):
        model = kp.SVC(kernel="linear", C=1e-3 / len(y), class_weight="balanced").fit(data, y, weights)
        assert abs(model.intercept_[0]) < 0.01


def test_a_machine_that_memorises_noise_is_not_confident():
    random = np.random.default_rng(0)
    data, y = random.normal(size=(200, 5)), np.tile([0, 1], 100)
    model = kp.SVC(C=100, gamma=1, probability=True).fit(data, y)
    assert model.score(data, y) == 1
    assert np.abs(model.predict_proba(data) - 0.5).max() < 0.15


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_the_machine_is_unchanged(kind):
    plain, model = kind().fit(X, Y), kind(probability=True).fit(X, Y)
    assert_array_equal(model.decision_function(X), plain.decision_function(X))
    assert_array_equal(model.n_iter_, plain.n_iter_)
    assert kp.certify(model, X, Y) == kp.certify(plain, X, Y)
    by_pair = kind(probability=True, decision_function_shape="ovo").fit(X, Y)
    assert_array_equal(by_pair.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_every_form_of_a_kernel_gives_the_same(kind):
    expected = kind(kernel="laplacian", gamma=0.5, probability=True).fit(X, Y).predict_proba(X)
    function = {"kernel": laplacian_kernel, "kernel_params": {"gamma": 0.5}}
    for options, data in [
        ({"kernel": "exp(-norm1(x-z)/l)", "kernel_params": {"l": 2}}, sp.csr_array(X)),
        ({"kernel": "precomputed"}, laplacian_kernel(X, gamma=0.5)),
        (function, X),
        (function | {"cache_size": 0.01}, X),
    ]:
        assert_allclose(kind(probability=True, **options).fit(data, Y).predict_proba(data), expected, atol=1e-5)


def test_workers_give_the_same_for_a_linear_kernel_far_from_the_origin(monkeypatch):
    expected = kp.SVC(kernel="linear", probability=True).fit(X + 1e4, Y).predict_proba(X + 1e4)
    monkeypatch.setattr("kernelproofs.cluster.workers", lambda: 2)
    with joblib.parallel_config("threading", n_jobs=2):
        model = kp.SVC(kernel="linear", probability=True).fit(X + 1e4, Y)
    assert_allclose(model.predict_proba(X + 1e4), expected, atol=1e-6)


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize("sizes", [(1, 1), (2, 2), (1, 3), (1, 1, 1), (2, 3, 6), (4, 1, 2, 3)], ids=str)
def test_small_classes(kind, sizes):
    y = np.repeat(list("abcd")[: len(sizes)], sizes)
    data = np.repeat(np.eye(len(sizes)), sizes, axis=0) + np.random.default_rng(0).normal(0, 0.01, (len(y), len(sizes)))
    model = kind(probability=True, **({"C": 10} if kind is kp.SVC else {"nu": 0.4})).fit(data, y)
    probabilities = model.predict_proba(data)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], y)
    assert probabilities.max() < 0.95


def test_a_nu_at_its_limits_holds_in_every_fold():
    rows = np.r_[50:57, 100:133]
    assert kp.NuSVC(nu=14 / 40, probability=True).fit(X[rows], Y[rows]).predict_proba(X[rows])[0, 0] > 0.5
    # One fold has no margin here, although the whole has.
    data, y = make_classification(40, 3, n_redundant=0, flip_y=0.3, random_state=0)
    model = kp.NuSVC(nu=0.7, kernel="linear", probability=True).fit(data, y)
    assert np.corrcoef(model.predict_proba(data)[:, 1], model.decision_function(data))[0, 1] > 0.9


def test_rows_and_classes_without_weight_take_no_part():
    weights = (Y > 0) * np.resize([1.0, 0, 2], len(Y))
    kept = weights > 0
    expected = kp.SVC(probability=True).fit(X[kept], Y[kept], weights[kept]).predict_proba(X)
    assert_allclose(kp.SVC(probability=True).fit(X, Y, weights).predict_proba(X), expected, atol=1e-6)
    assert_allclose(kp.SVC(C=1e4, probability=True).fit(X, Y, weights / 1e4).predict_proba(X), expected, atol=1e-6)
    assert kp.SVC(probability=True, class_weight={0: 0}).fit(X, Y).predict_proba(X).shape == (150, 2)


def test_logarithms_stay_finite_far_away():
    model = kp.SVC(kernel="linear", probability=True).fit(X[50:], Y[50:])
    logarithms = model.predict_log_proba([[0, 0, 1e6, 1e6]])
    assert -np.inf < logarithms[0, 0] < -1e5
    assert logarithms[0, 1] == 0


def test_the_seed_draws_the_folds():
    seeds = [None, 0, np.random.RandomState(0), 1]
    *same, other = (kp.SVC(probability=True, random_state=seed).fit(X, Y).predict_proba(X) for seed in seeds)
    assert all(np.array_equal(same[0], probabilities) for probabilities in same)
    assert not np.array_equal(same[0], other)


def test_they_are_there_only_when_asked_for():
    model = kp.SVC(probability=True).fit(X, Y).set_params(probability=False).fit(X, Y)
    assert not hasattr(model, "predict_proba")
    assert not hasattr(model, "predict_log_proba")
    for unready in (kp.SVC(probability=True), model.set_params(probability=True)):
        with pytest.raises(NotFittedError):
            unready.predict_proba(X)
    with pytest.raises(kp.InputError, match="probability must be True or False, not 'no'"):
        kp.SVC(probability="no").fit(X, Y)
    with pytest.raises(kp.InputError, match="cannot be used to seed"):
        kp.SVC(probability=True, random_state="a").fit(X, Y)


def test_a_fold_that_misses_tol_warns():
    model = kp.SVC(warm_start=True).fit(X, Y).set_params(probability=True, max_iter=1)
    with pytest.warns(ConvergenceWarning, match="in a fit for the probabilities") as caught:
        model.fit(X, Y)
    assert (model.fit_status_, caught[0].filename) == (0, __file__)


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize("rows", [slice(50, None), slice(None)], ids=["two classes", "three"])
def test_they_survive_pickling_and_saving(kind, rows, tmp_path):
    model, path = kind(probability=True).fit(X[rows], Y[rows]), tmp_path / "model.kpm"
    kp.save(model, path)
    for copy in (kp.load(path), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    edit(path, lambda document: document["sigmoids"].update(shape=[1, 2 * document["sigmoids"]["shape"][1]]))
    with pytest.raises(kp.InputError, match="'sigmoids' must be of the shape"):
        kp.load(path)
