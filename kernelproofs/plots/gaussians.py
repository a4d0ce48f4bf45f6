"""The product of two Gaussian densities, drawn from the ledger's claim about it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kernelproofs import ledger
from kernelproofs.ambiguity.asked import Asked
from kernelproofs.capacity.inputs import read_number
from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator, matrix
from kernelproofs.formula.tree import Node
from kernelproofs.plots import canvas

_REACH, _SAMPLES = 4, 101  # standard deviations on each side of a mean, and points across them
_LARGEST = 10**100


def gaussian_product(a: Any = -0.5, A: Any = 1, b: Any = 1, B: Any = 0.5, *, ax: Axes | None = None) -> Figure:
    """Two densities on the line, with means a, b and variances A, B, and their product.

    The identity is normal(c, a, A) normal(c, b, B) = normal(a, b, A + B) normal(c, d, D), with 1/D = 1/A + 1/B and
    d = D (a/A + b/B). It is proved first, and each curve is a part of the proved formula, evaluated in balls.
    """
    given = {name: read_number(value, name) for name, value in {"a": a, "A": A, "b": b, "B": B}.items()}
    if not (min(given["A"], given["B"]) * _LARGEST >= 1 and max(map(abs, given.values())) <= _LARGEST):
        raise InputError("the variances A and B must be from 1e-100 to 1e100, and the means at most 1e100 in size")
    verdict = ledger.verify("gaussian-product", timeout=None)["gaussian-product"].verdict
    left, right = Asked.of(verdict.question).literal[0].children
    (first, second), (scale, joint) = left.children, right.children
    places = np.unique([_across(density, given) for density in (first, second, joint)])
    figure, ax = canvas.panel(ax)

    def curve(node: Node, name: str, **look: Any) -> tuple[Any, str]:
        heights = [_value(node, {**given, "c": Fraction(place)}) for place in places]
        return ax.plot(places, heights, gid=name, **look)[0], name

    factor = f"{_value(scale, given):.3g}"
    entries = [
        curve(first, _name(first, given), color=canvas.BLUE),
        curve(second, _name(second, given), color=canvas.ORANGE, linestyle="dashdot"),
        curve(joint, _name(joint, given), color=canvas.GREEN, linestyle="dotted"),
        curve(left, "product of the first two", color=canvas.SKY, linewidth=4),
        curve(right, f"{factor} × the third", color=canvas.INK, linestyle="dashed", linewidth=1.2),
    ]
    canvas.legend(ax, entries)
    canvas.name_axes(ax, ["c", "density"])
    canvas.title(ax, f"A product of Gaussians is a scaled Gaussian ({verdict.status})")
    return figure


def _value(node: Node, given: Mapping[str, Fraction]) -> float:
    with balls.precision(128):
        value = Evaluator(1, {name: matrix([[balls.exact(number)]]) for name, number in given.items()})(node)
        return float(value.entries()[0] if hasattr(value, "entries") else value)


def _moments(density: Node, given: Mapping[str, Fraction]) -> list[float]:
    return [_value(part, given) for part in density.children[1:]]


def _across(density: Node, given: Mapping[str, Fraction]) -> canvas.Floats:
    mean, variance = _moments(density, given)
    return mean + math.sqrt(variance) * np.linspace(-_REACH, _REACH, _SAMPLES)


def _name(density: Node, given: Mapping[str, Fraction]) -> str:
    return "normal(c, {:.3g}, {:.3g})".format(*_moments(density, given))
