"""Points that no line separates, lifted by a feature map to where a plane does."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.art3d import Poly3DCollection  # type: ignore[import-untyped]

from kernelproofs.errors import InputError
from kernelproofs.plots import canvas
from kernelproofs.plots.boundary import decision_boundary, read_plane
from kernelproofs.plots.canvas import Floats

_ELEVATION, _TURN = 18, 8  # in degrees; the turn opens the plane a little from edge on


def lifted_rings(
    X: Any = None,
    y: Any = None,
    kernel: object = "dot(x,z)^2",
    *,
    params: Mapping[str, Any] | None = None,
    C: float = 100.0,
) -> Figure:
    """Two classes in the plane, by default two rings, beside their images under the kernel's three features.

    An `SVC` with the kernel gives the boundary on the left. The plane on the right is the same function:
    <w, phi> + b = 0, with w = sum_i c_i phi(x_i).
    """
    from sklearn.datasets import make_circles

    from kernelproofs.estimators.svc import SVC
    from kernelproofs.psd.features import feature_map

    if (X is None) != (y is None):
        raise InputError("give both X and y, or neither for two rings")
    if X is None:
        X, y = make_circles(160, noise=0.05, factor=0.45, random_state=0)
    points, model = read_plane(X), SVC(kernel=kernel, kernel_params=params, C=C).fit(X, y)
    if len(model.classes_) != 2:
        raise InputError(f"one plane separates two classes, but y has {len(model.classes_)}")
    phi = feature_map(model.kernel_, 2, params=model.kernel_params_)
    if len(phi) != 3:
        raise InputError(f"the picture has three dimensions, but the kernel has {len(phi)} features in the plane")
    lifted, figure = phi.transform(points), canvas.Picture(11.5, 4.8)
    decision_boundary(model, X, y, ax=figure.add_subplot(1, 2, 1))
    ax: Any = figure.add_subplot(1, 2, 2, projection="3d", proj_type="ortho")
    for index, label in enumerate(model.classes_):
        ax.scatter(*lifted[np.ravel(y) == label].T, s=14, depthshade=False, gid="points", **canvas.style(index))
    normal = np.ravel(model.dual_coef_ @ lifted[model.support_])
    _draw_plane(ax, normal, float(model.intercept_[0]))
    canvas.name_axes(ax, phi.to_dict()["features"])
    canvas.title(ax, "The same points and boundary in feature space")
    return figure


def _draw_plane(ax: Any, normal: Floats, offset: float) -> None:
    """The plane's section of the axes' box, seen nearly edge on so that the two sides are apart."""
    low, high = np.array([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()]).T
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), zlim=(low[2], high[2]))
    ax.set_box_aspect((1, 1, 1), zoom=0.92)
    ax.locator_params(nbins=4)
    slope = normal * (high - low)
    if len(corners := _section(slope, offset + normal @ low)):
        look = {"facecolor": canvas.GREY, "edgecolor": canvas.INK, "alpha": 0.3, "gid": "plane"}
        ax.add_collection3d(Poly3DCollection([low + corners * (high - low)], **look))
        sine = -math.tan(math.radians(_ELEVATION)) * slope[2] / (math.hypot(*slope[:2]) or 1.0)
        azimuth = math.atan2(slope[1], slope[0]) - math.acos(np.clip(sine, -1, 1))
        ax.view_init(_ELEVATION, math.degrees(azimuth) + _TURN)


def _section(normal: Floats, offset: float) -> Floats:
    """Where the plane <normal, u> + offset = 0 cuts the edges of the unit cube, in order around it."""
    cuts = []
    for axis, others in product(np.flatnonzero(normal), product((0.0, 1.0), repeat=2)):
        point = np.insert(others, axis, 0.0)
        point[axis] = -(offset + normal @ point) / normal[axis]
        cuts += [point] if 0 <= point[axis] <= 1 else []
    if len(cuts) < 3:
        return np.empty((0, 3))
    spokes = np.array(cuts) - np.mean(cuts, axis=0)
    angles = np.arctan2(spokes @ np.cross(normal, spokes[0]), spokes @ spokes[0])
    return np.array(cuts)[np.argsort(angles)]
