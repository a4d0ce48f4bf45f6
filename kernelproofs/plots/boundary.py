"""A fitted model's regions in the plane, with its margins and support vectors."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from kernelproofs.errors import InputError
from kernelproofs.plots import canvas
from kernelproofs.plots.canvas import Floats

_SIDE = 300
_PADDING = 0.12
_TINT = 0.16
_CROWD = 400  # markers shrink beyond this many points


def decision_boundary(model: Any, X: Any, y: Any = None, *, ax: Axes | None = None) -> Figure:
    """The regions of a fitted classifier or one-class model on two features, over the points X with labels y.

    Dashed lines are margins: where a class's least decision value against another class is 1. Rings are support
    vectors. The model may be a pipeline or a search. Without y, points have the colour of their prediction.
    """
    fitted, points = _Fitted(model, X), read_plane(X)
    predicted = fitted.model.predict(X)  # which also checks the number and the names of the columns
    labels = predicted if y is None else np.asarray(y).ravel()
    if len(labels) != len(points):
        raise InputError(f"X has {len(points):,} rows, but y has {len(labels):,} labels")
    support = fitted.support(points)
    xs, ys, regions = _regions(fitted, np.vstack([points, support]))
    figure, ax = canvas.panel(ax)
    lines = _draw_regions(ax, fitted, xs, ys, regions)
    zoom = max(0.3, min(1.0, _CROWD / len(points)) ** 0.5)
    size = 26 * zoom**2
    entries: list[tuple[Artist, object]] = []
    for index, label in enumerate(dict.fromkeys([*fitted.classes, *labels.tolist()])):
        across, up = points[labels == label].T
        dots = ax.scatter(across, up, size, linewidths=0, gid="points", **canvas.style(index))
        entries.append((dots, fitted.name(label)))
    if len(support):
        across, up = support.T
        rings = ax.scatter(
            across, up, 4 * size, color="none", edgecolors=canvas.INK, linewidths=0.6 * zoom, gid="support"
        )
        lines.append((rings, "support vector"))
    canvas.legend(ax, entries + lines, markerscale=1 / zoom)
    canvas.name_axes(ax, getattr(X, "columns", getattr(fitted.model, "feature_names_in_", ("x1", "x2"))))
    name, kernel = type(fitted.last).__name__, getattr(fitted.last, "kernel_", None)
    canvas.title(ax, f"{name} with k(x, z) = {kernel}" if isinstance(kernel, str) else name)
    return figure


def read_plane(X: Any) -> Floats:
    from sklearn.utils import check_array

    from kernelproofs.estimators.inputs import input_errors

    with input_errors():
        table = check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X")
    if table.shape[1] != 2:
        raise InputError(f"this picture needs exactly two features, but X has {table.shape[1]:,}; fit on two columns")
    return _dense(table)


class _Fitted:
    """`model` takes the user's columns, and `last` is its final step."""

    def __init__(self, model: Any, X: Any) -> None:
        from sklearn.base import BaseEstimator, is_classifier, is_outlier_detector
        from sklearn.pipeline import Pipeline
        from sklearn.utils.validation import check_is_fitted

        self.model, self.X = getattr(model, "best_estimator_", model), X
        self.steps = [step for _, step in self.model.steps] if isinstance(self.model, Pipeline) else [self.model]
        self.last = self.steps[-1]
        if not (isinstance(self.last, BaseEstimator) and (is_classifier(self.last) or is_outlier_detector(self.last))):
            raise InputError(f"a boundary needs a classifier or a one-class model, not {type(self.last).__name__}")
        check_is_fitted(self.last)
        self.is_one_class, self.is_machine = is_outlier_detector(self.last), hasattr(self.last, "support_")
        self.classes = [1, -1] if self.is_one_class else self.last.classes_.tolist()

    def name(self, label: object) -> object:
        names: dict[object, str] = {1: "inlier", -1: "outlier"} if self.is_one_class else {}
        return names.get(label, label)

    def seen(self, points: Floats) -> Any:
        """The points as the last step receives them."""
        rows = type(self.X)(dict(zip(self.X.columns, points.T, strict=True))) if hasattr(self.X, "columns") else points
        return self.model[:-1].transform(rows) if len(self.steps) > 1 else rows

    def on_grid(self, function: Callable[[Any], Any], xs: Floats, ys: Floats) -> Any:
        values = function(self.seen(np.column_stack([part.ravel() for part in np.meshgrid(xs, ys)])))
        return values.reshape(len(ys), len(xs), *values.shape[1:])

    def support(self, points: Floats) -> Floats:
        """A pipeline's steps need have no inverse, so its support vectors are looked for among the points."""
        from scipy.spatial import KDTree

        if not self.is_machine:
            return points[:0]
        vectors = _dense(getattr(self.last, "_points", self.last.support_vectors_))
        if len(self.steps) == 1 or not len(vectors):
            return vectors.reshape(-1, 2)
        distances, _ = KDTree(vectors).query(_dense(self.seen(points)))
        return np.asarray(points[distances <= 1e-12 * np.abs(vectors).max()])

    def leads(self, xs: Floats, ys: Floats) -> list[Floats]:
        """For each class, its least decision value against another."""
        if len(self.classes) == 2:
            values = self.on_grid(self.last.decision_function, xs, ys)
            return [-values, values]
        by_pairs = copy(self.last).set_params(decision_function_shape="ovo")
        values, leads = self.on_grid(by_pairs.decision_function, xs, ys), [np.inf] * len(self.classes)
        for pair, (i, j) in enumerate(combinations(range(len(self.classes)), 2)):
            leads[i], leads[j] = np.minimum(leads[i], values[..., pair]), np.minimum(leads[j], -values[..., pair])
        return list(map(np.asarray, leads))


def _regions(fitted: _Fitted, points: Floats) -> tuple[Floats, Floats, Any]:
    """A grid and its predictions. It reaches beyond the points unless that leaves the kernel's domain."""

    def within(padding: float) -> tuple[Floats, Floats, Any]:
        low, high = points.min(axis=0), points.max(axis=0)
        room = np.where(high > low, padding * (high - low), np.abs(low) / 2 + (low == 0))
        xs, ys = np.linspace(low - room, high + room, _SIDE).T
        return xs, ys, fitted.on_grid(fitted.last.predict, xs, ys)

    with suppress(InputError):
        return within(_PADDING)
    try:
        return within(0)
    except InputError as error:
        raise InputError(f"the model has no value on part of the rectangle around the points: {error}") from None


def _draw_regions(ax: Axes, fitted: _Fitted, xs: Floats, ys: Floats, regions: Any) -> list[tuple[Artist, object]]:
    from scipy.ndimage import gaussian_filter

    owners = np.stack([regions == label for label in fitted.classes])
    tints = to_rgba_array([canvas.style(index)["color"] for index in range(len(owners))], _TINT)
    box = xs[0], xs[-1], ys[0], ys[-1]
    ax.imshow(tints[owners.argmax(axis=0)], extent=box, origin="lower", aspect="auto", gid="regions")

    def line(name: str, fields: Any, level: float, width: float, dashes: Any) -> tuple[Artist, object]:
        for field in fields:
            if field.min() < level < field.max():
                ax.contour(xs, ys, field, [level], colors=canvas.INK, linewidths=width, linestyles=dashes).set_gid(name)
        return Line2D([], [], color=canvas.INK, linewidth=width, linestyle=dashes), name

    leads = fitted.leads(xs, ys) if fitted.is_machine else []
    # Votes among more than two classes can tie, so there the predictions give the boundary, smoothed over one cell.
    fields = leads[1:] if len(leads) == 2 else gaussian_filter(owners - 0.5, (0, 1, 1))
    entries = [line("boundary", fields, 0, 1.4, "solid")]
    if leads and not fitted.is_one_class:
        entries.append(line("margin", leads, 1, 0.8, "dashed"))
    return entries


def _dense(table: Any) -> Floats:
    return np.asarray(table.toarray() if hasattr(table, "toarray") else table, dtype=np.float64)
