"""Pictures of fitted models, against scikit-learn's fits and hand-written feature maps."""

from itertools import combinations
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from matplotlib.colors import to_rgb
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from sklearn import svm
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kernelproofs as kp
from kernelproofs import plots
from tests.plots.artists import drawn, labels_of

X, y = make_moons(60, noise=0.2, random_state=0)
OPTIONS = {"gamma": 1.0, "tol": 1e-8}


def vertices(figure, name):
    return np.vstack([path.vertices for contour in drawn(figure, name) for path in contour.get_paths()])


def rows(points):
    return sorted(map(tuple, np.asarray(points).tolist()))


def support(figure):
    return rows(drawn(figure, "support")[0].get_offsets())


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, pd.DataFrame])
def test_two_classes(form):
    reference = svm.SVC(C=5, **OPTIONS).fit(X, y)
    figure = plots.decision_boundary(kp.SVC(C=5, **OPTIONS).fit(form(X), y), form(X), y)
    np.testing.assert_allclose(reference.decision_function(vertices(figure, "boundary")), 0, atol=1e-3)
    assert set(reference.decision_function(vertices(figure, "margin")).round(2)) == {-1, 1}
    assert support(figure) == rows(reference.support_vectors_)
    assert [rows(dots.get_offsets()) for dots in drawn(figure, "points")] == [rows(X[y == 0]), rows(X[y == 1])]


def test_several_classes():
    points, labels = make_blobs(80, centers=[(0, 0), (4, 0), (0, 4), (5, 5)], random_state=0)
    reference = svm.SVC(kernel="linear", tol=1e-8, decision_function_shape="ovo").fit(points, labels)
    model = kp.SVC(kernel="linear", tol=1e-8).fit(points, labels)
    figure = plots.decision_boundary(model, points, labels)
    assert model.decision_function_shape == "ovr"
    margins, (image,) = drawn(figure, "margin"), drawn(figure, "regions")
    left, right, bottom, top = image.get_extent()
    height, width, _ = (pixels := np.asarray(image.get_array())).shape
    grid = np.stack(np.meshgrid(np.linspace(left, right, width), np.linspace(bottom, top, height)), -1)[::7, ::7]
    colours = np.array([to_rgb(dots.get_facecolor()[0]) for dots in drawn(figure, "points")])
    np.testing.assert_allclose(pixels[::7, ::7, :3].reshape(-1, 3), colours[reference.predict(grid.reshape(-1, 2))])
    assert len(margins) == 4
    for label, margin in enumerate(margins):
        signs = np.array([(i == label) - (j == label) for i, j in combinations(range(4), 2)])
        values = reference.decision_function(margin.get_paths()[0].vertices) * signs
        np.testing.assert_allclose(values[:, signs != 0].min(axis=1), 1, atol=0.03)


def test_one_class():
    reference = svm.OneClassSVM(nu=0.2, **OPTIONS).fit(X)
    figure = plots.decision_boundary(kp.OneClassSVM(nu=0.2, **OPTIONS).fit(X), X)
    np.testing.assert_allclose(reference.decision_function(vertices(figure, "boundary")), 0, atol=1e-3)
    assert labels_of(figure) == ["inlier", "outlier", "boundary", "support vector"]


def test_a_search_over_a_pipeline_is_drawn_in_the_users_units():
    wide = X * [1000, 1]
    reference = make_pipeline(StandardScaler(), svm.SVC(C=5, **OPTIONS)).fit(wide, y)
    search = GridSearchCV(make_pipeline(StandardScaler(), kp.SVC(**OPTIONS)), {"svc__C": [5]}, cv=2).fit(wide, y)
    figure = plots.decision_boundary(search, wide, y)
    np.testing.assert_allclose(reference.decision_function(vertices(figure, "boundary")), 0, atol=2e-3)
    assert support(figure) == rows(wide[reference[-1].support_])


@pytest.mark.parametrize("model", [kp.SVC(), svm.SVC(), kp.SVC(kernel=lambda A, B: A @ B.T)])
def test_support_vectors_are_the_training_rows_when_other_points_are_shown(model):
    assert support(plots.decision_boundary(model.fit(X, y), X[::-1] + 0.1)) == rows(X[model.support_])


def test_a_model_without_margins():
    figure = plots.decision_boundary(kp.KernelNearestCentroid(kernel="linear").fit(X, y), X, y)
    gaps = [np.linalg.norm(vertices(figure, "boundary") - X[y == label].mean(axis=0), axis=1) for label in (0, 1)]
    np.testing.assert_allclose(*gaps, atol=0.02)
    assert labels_of(figure) == ["0", "1", "boundary"]


def test_the_grid_stays_in_the_kernels_domain():
    positive = X - X.min(axis=0)
    model = kp.SVC(kernel=lambda A, B: np.where((A < 0).any(axis=1)[:, None], np.nan, A @ B.T)).fit(positive, y)
    left, _, bottom, _ = drawn(plots.decision_boundary(model, positive, y), "regions")[0].get_extent()
    assert (left, bottom) == (0, 0)


def test_users_text_stays_text():
    table, names = pd.DataFrame(X, columns=[r"$\oops{$", "$ and $"]), np.array(["$1_$", "_hidden"])[y]
    figure = plots.decision_boundary(kp.SVC().fit(table, names), table, names)
    assert figure._repr_png_().startswith(b"\x89PNG")  # as mathematics, these would fail to parse
    assert labels_of(figure)[:2] == ["$1_$", "_hidden"]
    assert [figure.axes[0].get_xlabel(), figure.axes[0].get_ylabel()] == list(table.columns)


@pytest.mark.parametrize("kernel", ["dot(x,z)^2", "x1*z1 + x2*z2 + norm(x)^2*norm(z)^2"])
def test_the_lifted_plane_is_the_boundary(kernel, monkeypatch):
    polygon = Mock(wraps=Poly3DCollection)  # Matplotlib has no public way to read its corners back
    monkeypatch.setattr("kernelproofs.plots.lifting.Poly3DCollection", polygon)
    points, labels = make_circles(60, noise=0.05, factor=0.4, random_state=1)
    a, b = points.T
    features = np.column_stack([a * a, 2**0.5 * a * b, b * b] if kernel == "dot(x,z)^2" else [a, b, a * a + b * b])
    figure = plots.lifted_rings(points, labels, kernel)
    lifted = np.empty((len(points), 3))
    for label, dots in enumerate(drawn(figure, "points")[2:]):
        lifted[labels == label] = np.transpose(dots._offsets3d)
    np.testing.assert_allclose(lifted @ lifted.T, features @ features.T, atol=1e-12)
    assert len(drawn(figure, "plane")) == 1
    (corners,) = polygon.call_args.args[0]
    reference = svm.SVC(kernel="linear", C=100, tol=1e-8).fit(lifted, labels)
    assert len(corners) >= 3
    np.testing.assert_allclose(reference.decision_function(corners), 0, atol=1e-3)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.decision_boundary(kp.SVC().fit(np.c_[X, X], y), np.c_[X, X], y), "exactly two features.* 4"),
        (lambda: plots.decision_boundary(kp.SVC().fit(np.c_[X, X], y), X, y), "expecting 4 features"),
        (lambda: plots.decision_boundary(kp.SVC().fit(X, y), X, y[1:]), "60 rows, but y has 59"),
        (lambda: plots.decision_boundary(kp.SVC().fit(X, y), X * np.nan), "NaN"),
        (lambda: plots.decision_boundary(kp.SVR().fit(X, y), X, y), "not SVR"),
        (lambda: plots.decision_boundary("rbf", X, y), "not str"),
        (lambda: plots.lifted_rings(X), "both X and y"),
        (lambda: plots.lifted_rings(X, np.arange(60) % 3), "two classes"),
        (lambda: plots.lifted_rings(kernel="linear"), "has 2 features"),
    ],
)
def test_bad_input(draw, message):
    with pytest.raises(kp.InputError, match=message):
        draw()
