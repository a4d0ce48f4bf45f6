"""Exact numbers as floats that can be drawn, however large they are or close together."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Context
from fractions import Fraction

import numpy as np

from kernelproofs.plots.canvas import Floats

_ORDINARY = 10**5


def drawable(values: Sequence[Fraction], name: str, *, movable: bool = True) -> tuple[Floats, str]:
    """The values, moved and scaled if need be, and a formula in `name` for what they then are."""
    low, high = min(values), max(values)
    if movable and 0 < (high - low) * _ORDINARY < abs(low):
        origin = min(values, key=lambda value: value.denominator)
        values, name = [v - origin for v in values], f"({name} {'−' if origin > 0 else '+'} {written(abs(origin))})"
    largest = max(map(abs, values))
    if largest and not Fraction(1, _ORDINARY) <= largest <= _ORDINARY:
        power = math.floor(math.log10(largest.numerator) - math.log10(largest.denominator))
        values, name = [v / Fraction(10) ** power for v in values], f"{name} / 1e{power}"
    return np.array(values, dtype=np.float64), name


def written(value: Fraction) -> str:
    """In full if that is short, and otherwise marked as rounded."""
    if max(abs(value.numerator), value.denominator) < _ORDINARY:
        return str(value)
    return f"≈{Context(prec=4).divide(value.numerator, value.denominator):g}"
