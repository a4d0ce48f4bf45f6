"""Counterexamples to conditional definiteness, whose weights add to 0."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Literal

from kernelproofs.formula.instance import Point
from kernelproofs.formula.kernel import POINTS, Kernel
from kernelproofs.formula.kernel_trees import formula
from kernelproofs.formula.printer import show
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import number, substitute
from kernelproofs.psd.witnesses import find_witness
from kernelproofs.psd.witnesses.pointsets import MAX_DIMENSION
from kernelproofs.psd.witnesses.target import Check, Witness
from kernelproofs.sampling.points import generic_points

_DIMENSIONS = {"quick": (1, 2), "full": (1, 2, 3, 5)}


def find_conditional_witness(kernel: Kernel, effort: Literal["quick", "full"], check: Check) -> Witness | None:
    """k is conditionally PSD exactly when k(x, z) - k(x, p) - k(p, z) + k(p, p) is PSD, for any one point p."""
    for n in _DIMENSIONS[effort] if kernel.dim == "n" else [kernel.dim]:
        if n > MAX_DIMENSION:
            break
        fixed = _in_dimension(kernel, n)
        (point,) = generic_points(kernel.domain, n, 1)
        p, k = build("list", *map(number, point)), fixed.tree
        pinned = formula(
            "k - a - b + c",
            k=k,
            a=substitute(k, {"z": p}),
            b=substitute(k, {"x": p}),
            c=substitute(k, {"x": p, "z": p}),
        )
        for tree in (pinned, k) if effort == "quick" else (pinned,):
            if found := find_witness(replace(fixed, tree=tree), effort, partial(_check_balanced, check, point)):
                return _balanced(found, point)
    return None


def _balanced(witness: Witness, point: Point) -> Witness:
    """With one more point, whose weight brings the sum to 0."""
    if "weights" not in witness:
        return witness
    points = [*witness["points"], list(map(str, point))]
    weights = [*witness["weights"], str(-sum(map(Fraction, witness["weights"])))]
    return witness | {"points": points, "weights": weights}


def _check_balanced(check: Check, point: Point, witness: Witness) -> None:
    check(_balanced(witness, point))


def _in_dimension(kernel: Kernel, n: int) -> Kernel:
    words = replace(kernel.setting.words, dim=n, shapes=dict.fromkeys(POINTS, (n, 1)))
    setting = replace(kernel.setting, words=words)
    return replace(kernel, setting=setting, tree=setting.read(show(kernel.tree)))
