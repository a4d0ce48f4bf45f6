"""Which labelings a kernel realises, and how their number grows."""

from __future__ import annotations

from collections import Counter
from itertools import product
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from kernelproofs.capacity import listing
from kernelproofs.capacity.bounds import cover_count
from kernelproofs.capacity.counting import count_labelings
from kernelproofs.capacity.errors import UndecidedError
from kernelproofs.capacity.inputs import Params, read_sample
from kernelproofs.capacity.irrational import has_proved_rank
from kernelproofs.capacity.span import Span, distinct
from kernelproofs.capacity.strict import span_or_proof
from kernelproofs.checker.interface import PointSet
from kernelproofs.errors import InputError
from kernelproofs.formula.printer import show
from kernelproofs.plots import canvas
from kernelproofs.plots.canvas import Floats

MAX_LABELED = 8
MAX_BITS = 900  # Matplotlib's axes hold floats
_COUNTS = 32
_FRAME = 0.46 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_CELLS: dict[str, dict[str, Any]] = {
    "realised": {"facecolor": "white", "edgecolor": canvas.GREY, "linewidth": 0.6},
    "impossible": {"facecolor": "#D4D4D4", "edgecolor": canvas.INK, "linewidth": 1.8},
}


def labelings(
    points: Any,
    kernel: object = "linear",
    bias: bool = True,
    *,
    params: Params = None,
    domain: str = "real",
    ax: Axes | None = None,
) -> Figure:
    """All 2^m labelings of the points in lexicographic order, with those that the kernel cannot realise shaded."""
    sample, _ = read_sample(points, kernel, bias, params, domain)
    if (count := len(sample)) > MAX_LABELED:
        raise InputError(f"the grid shows the labelings of up to {MAX_LABELED} points, not {count:,}")
    realised = set(listing.labelings(sample.points, kernel, bias, params=params, domain=domain))
    every, width = list(product((-1, 1), repeat=count)), 2 ** ((count + 1) // 2)
    centres = np.array([(index % width, -(index // width)) for index in range(len(every))])
    inches = max(5.0, 0.62 * width)
    figure, ax = canvas.panel(ax, inches + 2.2, inches * len(every) / width**2 + 0.9)
    entries: list[tuple[Artist, object]] = []
    is_realised = np.array([labels in realised for labels in every])
    for (name, look), own in zip(_CELLS.items(), (is_realised, ~is_realised), strict=True):
        ax.add_collection(PolyCollection(list(centres[own, None] + _FRAME), gid=name, zorder=0, **look))
        entries.append((Patch(**look), name))
    xs, ys = np.moveaxis(centres[:, None] + 0.6 * _flattened(sample), 2, 0)
    area = min(60, 56 * (inches / width) ** 2)
    for index, label in enumerate((1, -1)):
        own, name = np.array(every) == label, f"{label:+}"
        entries.append((ax.scatter(xs[own], ys[own], area, linewidths=0, gid=name, **canvas.style(index)), name))
    ax.set(xlim=(-0.5, width - 0.5), ylim=(centres[-1, 1] - 0.5, 0.5), aspect="equal")
    ax.set_axis_off()
    canvas.legend(ax, entries)
    seen = f", projected from {sample.instance.n} dimensions" if sample.instance.n > 2 else ""
    canvas.title(ax, _heading(sample), f"realises {len(realised)} of the {len(every)} labelings{seen}")
    return figure


def _flattened(sample: PointSet) -> Floats:
    """The points within a square of side 1 about the origin. A repeat lies a little beside the first."""
    columns = list(zip(*sample.points, strict=True))
    reach = max(max(column) - min(column) for column in columns) or 1
    scaled = np.array([[(entry - min(column)) / reach for entry in column] for column in columns], dtype=np.float64).T
    # Further axes run obliquely, at lengths and angles that keep the corners of a cube apart.
    further = [0.55 * 0.8**k * np.exp(1j * (0.6 + 2.4 * k)) for k in range(len(columns) - 2)]
    places, met = scaled @ np.array([1, 1j, *further])[: len(columns)], Counter[object]()
    for index, point in enumerate(sample.points):
        places[index] += 0.14 * met[point] * (1 + 1j)
        met[point] += 1
    flat = np.column_stack([places.real, places.imag])
    return np.asarray((flat - (flat.min(axis=0) + flat.max(axis=0)) / 2) / (np.ptp(flat, axis=0).max() or 1))


def counts_against_cover(
    points: Any,
    kernel: object = "linear",
    bias: bool = True,
    *,
    params: Params = None,
    domain: str = "real",
    ax: Axes | None = None,
) -> Figure:
    """The exact number of labelings of the first m points, against 2^m and Cover's bound.

    The bound is for the rank d of all the points' features. Points in general position attain it.
    """
    sample, _ = read_sample(points, kernel, bias, params, domain)
    rank = _rank(distinct(sample)[0])
    if (bits := cover_count(len(sample), rank).bit_length()) > MAX_BITS:
        raise InputError(f"the picture holds counts up to 2^{MAX_BITS}, and these reach 2^{bits - 1}; use fewer points")
    # The largest count comes first, so that one that is too long is refused at once.
    sizes = sorted({round(size) for size in np.linspace(1, len(sample), _COUNTS)}, reverse=True)
    counts = [count_labelings(sample.points[:m], kernel, bias, params=params, domain=domain) for m in sizes]
    figure, ax = canvas.panel(ax)

    def line(name: str, across: Any, values: Any, **look: Any) -> tuple[Artist, object]:
        return ax.plot(across, list(map(float, values)), gid=name, **look)[0], name

    doubling = range(1, min(len(sample), bits + 1) + 1)
    entries = [
        line("all labelings", doubling, [2**m for m in doubling], color=canvas.GREY, linestyle="dashed"),
        line(f"Cover's bound, d = {rank}", sizes, [cover_count(m, rank) for m in sizes], color=canvas.ORANGE),
        line("exact count", sizes, counts, color=canvas.BLUE, marker="o", markersize=5, linestyle="none"),
    ]
    if all(counts):
        ax.set_yscale("log", base=2)
    else:
        ax.set_yscale("symlog", base=2, linthresh=1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    canvas.legend(ax, entries, loc="best")
    canvas.name_axes(ax, ["the first m points", "labelings"])
    canvas.title(ax, _heading(sample))
    return figure


def _rank(sample: PointSet) -> int:
    span = span_or_proof(sample)
    if not isinstance(span, Span):
        return len(sample)
    if not has_proved_rank(span):
        raise UndecidedError("Cover's bound needs the rank, which is not proved", len(span.centres), len(sample))
    return len(span.centres)


def _heading(sample: PointSet) -> str:
    return f"k(x, z) = {show(sample.formula)}, {'with' if sample.bias else 'without'} a bias"
