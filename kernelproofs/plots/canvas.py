"""What the pictures share: a figure outside pyplot, colours and markers, and text that stays text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from kernelproofs.errors import InputError
from kernelproofs.outputs import one_line

Floats = NDArray[np.float64]

# Okabe and Ito's palette for colour-blind readers. Shape repeats what colour says, and 7 and 8 are coprime.
BLUE, ORANGE, GREEN, SKY = "#0072B2", "#E69F00", "#009E73", "#56B4E9"
COLOURS = BLUE, ORANGE, GREEN, "#CC79A7", SKY, "#D55E00", "#F0E442"
MARKERS = "o^sDvPX*"
INK, GREY = "#222222", "#999999"
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_LINE, _LONGEST_LINES, _LABEL = 64, 3, 48


class Picture(Figure):
    """Jupyter shows a plain figure only after pyplot has chosen a back end. This one shows itself."""

    def __init__(self, width: float = 7.4, height: float = 4.8) -> None:
        super().__init__((width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        self.savefig(image := BytesIO(), format="png")
        return image.getvalue()


def panel(ax: Axes | None, *size: float) -> tuple[Figure, Axes]:
    """The caller's axes with their figure, or new ones."""
    if ax is None:
        ax = Picture(*size).add_subplot()
    elif not isinstance(ax, Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}")
    return ax.figure.figure, ax  # a subfigure's figure is the whole one


def style(index: int) -> dict[str, Any]:
    """The colour and marker of a class."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def title(ax: Axes, *lines: str) -> None:
    wrapped = (textwrap.fill(line, _LINE, max_lines=_LONGEST_LINES, placeholder=" …") for line in lines if line)
    ax.set_title("\n".join(wrapped), fontsize="medium", **PLAIN)


def name_axes(ax: Axes, names: Iterable[object]) -> None:
    for letter, name in zip("xyz", names, strict=False):
        getattr(ax, f"set_{letter}label")(brief(name), **PLAIN)


def legend(ax: Axes, entries: Sequence[tuple[Artist, object]], **options: Any) -> None:
    """Beside the axes, unless placed. Labels are set afterwards, as Matplotlib hides one that starts with `_`."""
    beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + len(entries) // 20}
    options |= {} if "loc" in options else beside
    box = ax.legend([artist for artist, _ in entries], ["label"] * len(entries), frameon=False, **options)
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set(text=brief(label), **PLAIN)


def brief(label: object) -> str:
    text = one_line(" ".join(str(label).split()))
    return text if len(text) <= _LABEL else text[: _LABEL - 1] + "…"
