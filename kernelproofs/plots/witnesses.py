"""The points and weights that refute a kernel."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from kernelproofs import migration
from kernelproofs.errors import InputError
from kernelproofs.formula.printer import show
from kernelproofs.plots import canvas
from kernelproofs.plots.canvas import Floats
from kernelproofs.plots.exact import drawable, written
from kernelproofs.psd.argument import describe_witness
from kernelproofs.rejection import Rejected
from kernelproofs.verdicts import Verdict

_NAMED = 12
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "small"}
_SIGNS: dict[int, tuple[str, dict[str, Any]]] = {
    1: ("positive weight", {"color": canvas.BLUE, "marker": "o"}),
    -1: ("negative weight", {"color": canvas.ORANGE, "marker": "s"}),
    0: ("no weight", {"color": canvas.INK, "marker": "X"}),
}


def witness(verdict: Verdict, *, ax: Axes | None = None) -> Figure:
    """The counterexample in a refuted verdict of `check_psd`, headed by what the checker finds there.

    On the line, weights are stems. In the plane, they are areas. In more dimensions, each point is a column of
    coordinates under its weight. An asymmetric or undefined value has two points and no weights.
    """
    if not (isinstance(verdict, Verdict) and verdict.kind == "kernel" and verdict.witness):
        found = f"this {verdict.kind} verdict ({verdict.status})" if isinstance(verdict, Verdict) else type(verdict)
        raise InputError(f"only a kernel that check_psd refuted has points to draw, not {found}")
    record = verdict.witness
    try:
        checked: Any = migration.checked(verdict.to_dict())[1]
        kernel, (setting, _, violation) = checked.kernel, describe_witness(record, checked)
    except Rejected as rejection:
        raise InputError(f"the checker does not accept the witness: {rejection}") from None
    columns = [list(map(Fraction, column)) for column in zip(*record["points"], strict=True)]
    weights = list(map(Fraction, record.get("weights", [0] * len(record["points"]))))
    figure, ax = canvas.panel(ax, 7.4, 4.8 if any(weights) or len(columns) > 1 else 2.4)
    if len(columns) == 1:
        _stems(ax, *drawable(columns[0], "x"), weights)
    elif len(columns) == 2:
        _plane(ax, columns, weights)
    else:
        _table(ax, columns, weights)
    canvas.title(ax, f"k(x, z) = {show(kernel.tree)}", f"{setting} these points.", violation)
    return figure


def _stems(ax: Axes, places: Floats, name: str, weights: Sequence[Fraction]) -> None:
    heights, unit = drawable(weights, "weight", movable=False)
    ax.axhline(0, color=canvas.GREY, linewidth=0.8)
    ax.vlines(places, 0, heights, color=canvas.GREY, linewidth=1, zorder=0)
    _mark(ax, places, heights, weights, np.full(len(places), 45.0 if len(places) < 60 else 10.0))
    canvas.name_axes(ax, [name, unit if any(weights) else ""])
    ax.yaxis.set_visible(any(weights))


def _plane(ax: Axes, columns: list[list[Fraction]], weights: Sequence[Fraction]) -> None:
    (xs, across), (ys, up) = drawable(columns[0], "x1"), drawable(columns[1], "x2")
    largest = max(map(abs, weights))
    shares = np.array([abs(weight) / largest if largest else 0.3 for weight in weights], dtype=np.float64)
    _mark(ax, xs, ys, weights, np.maximum(min(300, 25_000 / len(xs)) * shares, 2))
    canvas.name_axes(ax, [across, up])
    if box := ax.get_legend():
        box.set_title("area shows size")
    if (across, up) == ("x1", "x2"):
        ax.set_aspect("equal", adjustable="datalim")


def _table(ax: Axes, columns: list[list[Fraction]], weights: Sequence[Fraction]) -> None:
    """No projection to the plane keeps every witness's points apart, so this shows each coordinate."""
    ax.set_axis_off()
    top, count = ax.inset_axes((0, 0.55, 1, 0.45)), len(weights)
    _stems(top, np.arange(1.0, count + 1), "", weights)
    top.tick_params(labelbottom=False)
    top.set_ymargin(0.35)
    entries, name = drawable([entry for column in columns for entry in column], "coordinate")
    below = ax.inset_axes((0, 0, 1, 0.5), sharex=top)
    box = 0.5, count + 0.5, len(columns) + 0.5, 0.5
    image = below.imshow(entries.reshape(-1, count), "cividis", aspect="auto", extent=box, interpolation="nearest")
    if max(count, len(columns)) <= _NAMED:
        for (row, column), share in np.ndenumerate(np.reshape(image.norm(entries), (-1, count))):
            colour = "white" if share < 0.55 else "black"
            below.text(column + 1, row + 1, written(columns[row][column]), color=colour, **_CENTRED)
    ax.figure.colorbar(image, cax=below.inset_axes((1.03, 0, 0.03, 1)), label=name)
    canvas.name_axes(below, ["point", "dimension"])
    for axis in (below.xaxis, below.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _mark(ax: Axes, xs: Floats, ys: Floats, weights: Sequence[Fraction], areas: Floats) -> None:
    signs = np.array([(weight > 0) - (weight < 0) for weight in weights])
    entries: list[tuple[Artist, object]] = []
    for sign, (label, look) in _SIGNS.items():
        if (own := signs == sign).any():
            ax.scatter(xs[own], ys[own], areas[own], linewidths=0, gid=label, **look)
            entries.append((Line2D([], [], linestyle="none", **look), label))
    if signs.any():
        canvas.legend(ax, entries)
    ax.margins(0.2 if len(weights) <= _NAMED else 0.06)
    names = defaultdict[tuple[float, float], list[str]](list)
    for index, weight in enumerate(weights if len(weights) <= _NAMED else ()):
        names[xs[index], ys[index]].append(f"p{index + 1}: {written(weight)}" if weight else f"p{index + 1}")
    for place, own_names in names.items():
        shift = 0, -14 if place[1] < 0 else 14  # away from the stem
        ax.annotate(", ".join(own_names), place, shift, textcoords="offset points", **_CENTRED)
