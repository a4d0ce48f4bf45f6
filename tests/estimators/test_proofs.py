import pickle

import numpy as np
import pytest
import scipy.sparse as sp

import kernelproofs as kp
from kernelproofs.estimators.validity import numerical
from kernelproofs.estimators.validity.lookup import covering_proof

ESTIMATORS = [
    kp.SVC,
    kp.NuSVC,
    kp.SVR,
    kp.NuSVR,
    kp.OneClassSVM,
    kp.KernelNearestCentroid,
    kp.KernelNeighborsClassifier,
]
X = np.random.default_rng(0).uniform(0.1, 2, (30, 3))
Y = (X[:, 0] > 1).astype(int)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_proved_kernel_is_not_searched_and_keeps_its_proof(estimator, monkeypatch):
    monkeypatch.delattr(numerical, "check_kernel")
    model = pickle.loads(pickle.dumps(estimator().fit(X, Y)))
    assert kp.replay(model.verdict_.to_dict())
    assert len(model.predict(-X)) == len(X)


@pytest.mark.parametrize(
    ("options", "data"),
    [
        ({"kernel": "poly", "coef0": -1.0}, X - 1),
        ({"kernel": "exp(-norm(x-z)^a)", "kernel_params": {"a": 3}}, X),
        ({"kernel": "sum(w[i]*x[i]*z[i])", "kernel_params": {"w": [1, -1, 1]}}, X),
        ({"kernel": "sigmoid", "gamma": 1.0}, X),
    ],
)
def test_values_outside_a_proof_are_searched(options, data):
    with pytest.raises(kp.InputError, match="indefinite"):
        kp.SVC(**options).fit(data, Y)
    assert kp.SVC().fit(X, Y).set_params(allow_indefinite=True, **options).fit(data, Y).verdict_ is None


@pytest.mark.parametrize("kind", [np.array, sp.csr_array])
def test_predict_keeps_to_the_widest_domain_proved(kind):
    model, queries = kp.SVC(kernel="chi2").fit(kind(X), Y), X[:4].copy()
    queries[0, 0] = 0
    assert len(model.predict(kind(queries))) == 4
    queries[2, 1] = -0.01
    with pytest.raises(kp.InputError, match="domain leaves out row 2 of X"):
        model.predict(kind(queries))
    assert len(model.set_params(allow_indefinite=True).predict(kind(queries))) == 4


@pytest.mark.parametrize("kind", [np.array, sp.csr_array])
@pytest.mark.parametrize(
    ("formula", "inside", "outside"),
    [("1/(1-dot(x,z))", [0.6, -0.7], [1, 0]), ("sum(1/(x[i]+z[i]))", [1, 2], [1, 0]), ("chi2", [0, 0], [0, -1])],
)
def test_only_the_rows_that_have_weight_must_be_in_the_domain(formula, inside, outside, kind):
    points = kind(np.array([inside, outside], float))
    assert covering_proof(formula, {"gamma": 1}, points, np.array([0]))
    assert not covering_proof(formula, {"gamma": 1}, points, np.array([0, 1]))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_kernel_may_be_valid_beyond_its_proof(estimator):
    model = estimator(kernel="cosine").fit(X, Y)
    assert model.verdict_.question["domain"] != "real"
    assert len(model.predict([[0, 1, 1], [-1, 2, 1]])) == 2
    with pytest.raises(kp.InputError, match="row 0 of X"):
        model.predict([[0, 0, 0]])


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("rows", [30, 900])
def test_overflow_of_a_proved_kernel_is_an_error(estimator, rows):
    data = np.tile(X, (rows // 30, 1))
    data[7] = 1e120
    with pytest.raises(kp.InputError, match="not finite"):
        estimator(kernel="poly", gamma=1.0).fit(data, np.tile(Y, rows // 30))
