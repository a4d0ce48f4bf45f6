import numpy as np
import pytest
from sklearn import svm
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA, KernelPCA, TruncatedSVD
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import kernelproofs as kp

X, Y = load_iris(return_X_y=True)
TEXTS = [" ".join(f"w{k}" for k in row) for row in np.random.default_rng(0).integers(90, size=(len(Y), 12))]
STEPS = {
    "PCA": (PCA(3, whiten=True, svd_solver="full"), X),
    "float32": (PCA(3, svd_solver="full"), X.astype(np.float32)),
    "KernelPCA": (KernelPCA(kernel="rbf"), X),
    "tf-idf": (TfidfVectorizer(), TEXTS),
    "nested": (make_pipeline(TfidfVectorizer(), TruncatedSVD(5, algorithm="arpack", random_state=0)), TEXTS),
    "columns": (
        ColumnTransformer([("a", PCA(1, svd_solver="full"), [0, 1])], remainder=StandardScaler()).set_output(
            transform="pandas"
        ),
        X,
    ),
}


class Noisy(TransformerMixin, BaseEstimator):
    """Only `fit_transform` adds noise."""

    def __init__(self, size):
        self.size = size

    def fit(self, X, y=None):
        return self

    def fit_transform(self, X, y=None):
        return X + np.random.default_rng(0).normal(0, self.size, X.shape)

    def transform(self, X):
        return X


@pytest.mark.parametrize("name", STEPS)
def test_rounding_in_a_pipeline_leaves_the_certificate_tight(name):
    step, data = STEPS[name]
    certificate = kp.certify(make_pipeline(step, kp.SVC(tol=1e-9)).fit(data, Y), data, Y)
    rows = step.fit_transform(data)
    direct = kp.certify(kp.SVC(tol=1e-9).fit(rows, Y), rows, Y)
    allowed = 1e-3 if name == "float32" else 1e-6
    assert certificate.gap < allowed
    assert certificate.lower == pytest.approx(direct.lower, abs=allowed)


@pytest.mark.parametrize("name", ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"])
@pytest.mark.parametrize("library", [kp, svm], ids=["ours", "theirs"])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_bounds_hold_for_the_rows_of_transform(name, library, kernel):
    options, weights = {"kernel": kernel, "gamma": 0.5, "tol": 1e-6}, np.resize([1, 0, 2.0], len(Y))
    model = Pipeline([("noise", Noisy(0.05)), ("machine", getattr(library, name)(**options))])
    certificate = kp.certify(model.fit(X, Y, machine__sample_weight=weights), X, Y, weights)
    exact = kp.certify(getattr(kp, name)(**options).fit(X, Y, weights), X, Y, weights)
    assert certificate.lower < exact.lower <= exact.upper < certificate.upper
    assert certificate.kkt_violation > 1e-3
    assert "which the pipeline's transform gives" in certificate.assumptions[-1]


def test_the_upper_bound_is_that_of_the_model_itself():
    """The kernel ignores a shift, so the multipliers are still optimal on the shifted rows. The model is not."""
    data, y = X[50:], Y[50:] * 2 - 3
    model = make_pipeline(Noisy(0), kp.SVC(gamma=0.5, tol=1e-9)).fit(data, y)
    beta, vectors = model[-1].dual_coef_[0], model[-1].support_vectors_
    loss = np.maximum(0, 1 - y * model[-1].decision_function(data + 0.2)).sum()
    certificate = kp.certify(model, data + 0.2, y)
    assert certificate.upper == pytest.approx(beta @ rbf_kernel(vectors, gamma=0.5) @ beta / 2 + loss, rel=1e-9)
    assert certificate.lower == pytest.approx(kp.certify(model, data, y).lower, rel=1e-9)
    assert certificate.gap > 1


def test_wrong_data_is_refused_or_shows():
    model = make_pipeline(PCA(3, svd_solver="full"), kp.SVC(tol=1e-9)).fit(X, Y)
    for wrong, message in [(X[::-1], "not the support"), (2 * X, "not the support"), (X[1:], "training data")]:
        with pytest.raises(kp.InputError, match=message):
            kp.certify(model, wrong, Y)
    with pytest.raises(kp.InputError, match="3 features"):
        kp.certify(model, X[:, :3], Y)
    assert kp.certify(model, X.round(), Y).gap > 1
    assert kp.certify(model, X, np.roll(Y, 1)).gap > 1
    with pytest.raises(kp.InputError, match="not the support"):
        kp.certify(kp.SVC().fit(X, Y), X + 1e-12, Y)


def test_searches_and_pipelines_nest():
    inner = RandomizedSearchCV(kp.SVC(tol=1e-9), {"C": [1, 10]}, n_iter=2, cv=2, random_state=0)
    steps = [("off", "passthrough"), ("none", None), ("reduce", PCA(svd_solver="full")), ("search", inner)]
    search = GridSearchCV(Pipeline(steps), {"reduce__n_components": [2, 3]}, cv=2).fit(X, Y)
    best = search.best_estimator_
    certificate = kp.certify(search, X, Y)
    assert certificate == kp.certify(make_pipeline(best["reduce"], best["search"].best_estimator_), X, Y)
    assert certificate.gap < 1e-6


def test_a_wrapper_without_a_model_is_refused():
    with pytest.raises(kp.InputError, match=r"GridSearchCV holds no model .* not fitted"):
        kp.certify(GridSearchCV(kp.SVC(), {"C": [1]}), X, Y)
    with pytest.raises(kp.InputError, match="refit=False"):
        kp.certify(GridSearchCV(kp.SVC(), {"C": [1]}, cv=2, refit=False).fit(X, Y), X, Y)
    with pytest.raises(NotFittedError):
        kp.certify(make_pipeline(PCA(), kp.SVC()), X, Y)
