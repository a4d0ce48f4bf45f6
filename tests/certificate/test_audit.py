import copy
import itertools
import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import kernelproofs as kp
from kernelproofs.testing import Case, optimum

RBF = "exp(-gamma*norm(x-z)^2)"
SETTINGS = {
    "SVC": {"C": 3.0},
    "NuSVC": {"nu": 0.4},
    "SVR": {"C": 3.0, "epsilon": 0.2},
    "NuSVR": {"C": 3.0, "nu": 0.4},
    "OneClassSVM": {"nu": 0.4},
}
X = np.random.default_rng(1).normal(size=(12, 3)) * (np.random.default_rng(2).random((12, 3)) < 0.7)
LABELS = np.tile([1.0, -1.0], 6)
WEIGHTS = np.array([1, 0, 2, 0.5, 1, 3, 0, 1, 1, 2, 0.1, 1])
CASES = {
    name: Case(name, RBF, {"gamma": 0.5}, X, LABELS + X[:, 0] * name.endswith("SVR"), WEIGHTS, settings)
    for name, settings in SETTINGS.items()
}
each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def fitted(case, module=kp, data=X, **options):
    model = getattr(module, case.formulation)(**{"gamma": 0.5, "tol": 1e-9, **case.settings, **options})
    return model.fit(data, case.y, sample_weight=case.weights)


def assert_encloses(certificate, value, gap):
    assert certificate.lower <= value <= certificate.upper
    assert certificate.upper - certificate.lower <= certificate.gap <= gap


@each_case
@pytest.mark.parametrize("kind", [np.array, sparse.csr_matrix, pd.DataFrame])
@pytest.mark.parametrize(("module", "accuracy"), [(kp, 1e-9), (svm, 1e-6)])
def test_every_formulation(case, kind, module, accuracy):
    certificate = kp.certify(fitted(case, module, kind(X)), kind(X), case.y, case.weights)
    assert_encloses(certificate, optimum(case), 50 * accuracy)
    assert certificate.kkt_violation <= accuracy
    assert certificate.infeasibility < 1e-12


@each_case
@pytest.mark.parametrize("tamper", ["double", "halve", "negate", "zero", "one", "noise", "intercept"])
def test_a_tampered_model_still_encloses_the_optimum(case, tamper, rng):
    model = copy.deepcopy(fitted(case))
    factors = {"double": 2, "halve": 0.5, "negate": -1, "zero": 0, "noise": rng.normal(size=model.dual_coef_.shape)}
    model.dual_coef_ = model.dual_coef_ * factors.get(tamper, 1)
    model.dual_coef_[0, 0] += 5 * (tamper == "one")
    model.intercept_ = model.intercept_ + (tamper == "intercept")
    certificate = kp.certify(model, X, case.y, case.weights)
    assert_encloses(certificate, optimum(case), np.inf)
    assert certificate.gap > 1e-3
    assert certificate.kkt_violation > 1e-3


def test_the_worst_row_is_the_one_whose_target_changed():
    case = CASES["SVR"]
    model, y = fitted(case), case.y.copy()
    row = model.support_[np.argmin(abs(model.dual_coef_[0]) / WEIGHTS[model.support_])]
    y[row] += 0.125
    certificate = kp.certify(model, X, y, WEIGHTS)
    assert certificate.worst_rows[0] == (row, pytest.approx(0.125))
    assert certificate.kkt_violation == pytest.approx(0.125)


@pytest.mark.parametrize(("module", "name"), [(kp, "SVC"), (kp, "NuSVC"), (svm, "SVC")])
def test_many_classes_with_class_weights(module, name):
    y, factors = np.array(list("cab") * 4), {"a": 2.0, "b": 0.75, "c": 1.0}
    case = replace(CASES[name], y=y)
    certificate = kp.certify(fitted(case, module, class_weight=factors), X, y, WEIGHTS)
    weighted, total = replace(case, weights=WEIGHTS * [factors[label] for label in y]), 0
    for part, (first, second) in zip(certificate.parts, itertools.combinations("abc", 2), strict=True):
        best = optimum(replace(weighted, y=np.where(y == first, 1.0, -1.0)).on_rows(np.isin(y, [first, second])))
        assert (part.name, part.lower <= best <= part.upper) == (f"{first} against {second}", True)
        total += best
    assert_encloses(certificate, total, 1e-4)


def test_a_class_without_weight():
    y = np.where(np.arange(12) < 3, 7, LABELS)
    case = replace(CASES["SVC"], y=y)
    certificate = kp.certify(fitted(case, class_weight={7: 0}), X, y, WEIGHTS)
    assert_encloses(certificate, optimum(case.on_rows(y != 7)), 1e-7)
    case = replace(case, weights=WEIGHTS * (y != 7))
    with pytest.raises(kp.InputError, match="does not fit the model's 3 classes"):
        kp.certify(fitted(case, svm), X, y, case.weights)


@pytest.mark.parametrize("module", [kp, svm])
@pytest.mark.parametrize("C", [np.inf, 1e12])
def test_hard_margin(module, C):
    points, y = np.array([[0.0, 0], [-1, 5], [3, 0], [4, 1]]), [0, 0, 1, 1]
    model = module.SVC(kernel="linear", C=C, tol=1e-9).fit(points, y)
    assert_encloses(kp.certify(model, points, y), 2 / 9, 1e-6)
    model.intercept_ = model.intercept_ + 2
    assert kp.certify(model, points, y).upper >= C


@pytest.mark.parametrize("module", [kp, svm])
def test_callables_and_matrices(module):
    case, words = replace(CASES["SVC"], weights=np.ones(12)), [str(row) for row in range(12)]

    def by_name(first, second):
        return case.gram[np.ix_([int(word) for word in first], [int(word) for word in second])]

    for kernel, data in ("precomputed", case.gram), (lambda A, B: rbf_kernel(A, B, gamma=0.5), X), (by_name, words):
        certificate = kp.certify(fitted(case, module, data, kernel=kernel), data, case.y)
        assert_encloses(certificate, optimum(case), 1e-5)
        assert "exact kernel" in certificate.assumptions[-1]


def test_a_conditionally_positive_kernel_with_unbalanced_coefficients():
    case = replace(CASES["SVC"], kernel="-norm(x-z)^2/2 - 100", kernel_params={})
    model = fitted(case, svm, case.gram, kernel="precomputed")
    model.dual_coef_ = model.dual_coef_ + 1
    assert_encloses(kp.certify(model, case.gram, case.y, WEIGHTS), optimum(replace(case, kernel="linear")), np.inf)


@pytest.mark.parametrize("module", [kp, svm])
def test_validity_is_assumed_unless_proved(module):
    case = CASES["SVC"]
    assert "positive semidefinite" not in str(kp.certify(fitted(case, module), X, LABELS, WEIGHTS))
    model = fitted(case, module, case.gram, kernel="precomputed")
    assert "positive semidefinite" in str(kp.certify(model, case.gram, LABELS, WEIGHTS))


def test_a_stale_verdict_is_not_trusted():
    model = fitted(CASES["SVC"])
    model.kernel_params_["gamma"] = -0.1
    assert model.verdict_
    assert "positive semidefinite" in str(kp.certify(model, X, LABELS, WEIGHTS))


def test_text_and_record():
    points, y = load_iris(return_X_y=True)
    certificate = kp.certify(kp.SVC().fit(points, y), points, y)
    record = json.loads(json.dumps(certificate.to_dict(), allow_nan=False))
    assert (record["lower"], record["gap"], len(record["parts"])) == (certificate.lower, certificate.gap, 3)
    lower, upper = json.loads(str(certificate).splitlines()[0].split("lies in ")[1][:-1])
    assert lower <= certificate.lower <= certificate.upper <= upper
    assert replace(certificate, upper=np.inf).to_dict()["upper"] is None
    assert "inf]" in str(replace(certificate, upper=np.inf))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X[::-1], LABELS, WEIGHTS), "is not the support vector"),
        ((X[:5], LABELS[:5]), "must be the training data"),
        ((X[:, :2], LABELS), "must be the training data"),
        ((X * np.nan, LABELS), "NaN"),
        ((X, LABELS[:5]), "one value for each of the 12 rows"),
        ((X, None), "one value for each"),
        ((X, LABELS * 3), "does not know"),
        ((X, LABELS, WEIGHTS * np.nan), "sample_weight must hold finite numbers"),
    ],
)
def test_other_data_is_refused(arguments, message):
    with pytest.raises(kp.InputError, match=message):
        kp.certify(fitted(CASES["SVC"]), *arguments)


def test_other_models_are_refused():
    with pytest.raises(kp.InputError, match="not LinearSVC"):
        kp.certify(svm.LinearSVC().fit(X, LABELS), X, LABELS)
    with pytest.raises(NotFittedError):
        kp.certify(kp.SVC(), X, LABELS)


def test_memory_is_far_below_the_kernel_matrix(rng):
    points = rng.normal(size=(3000, 2))
    model = svm.OneClassSVM().fit(points)
    kp.certify(model, points)  # loading the code is no part of it
    tracemalloc.start()
    with threadpool_limits(1):
        kp.certify(model, points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(points) * len(model.support_) / 4


def test_a_pipeline_stands_for_its_last_step():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), make_pipeline(kp.SVC())).fit(X, y)
    assert kp.certify(pipeline, X, y) == kp.certify(pipeline[-1][-1], StandardScaler().fit_transform(X), y)
