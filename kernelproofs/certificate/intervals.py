"""Interval arithmetic on float64 arrays. Each result holds the exact value for all operands in its arguments.

NumPy rounds to nearest, so each end is moved outwards afterwards. An exact zero stays exact.
An end is NaN where the value may be undefined.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from kernelproofs_solvers.ballmath import EPS as EPS
from kernelproofs_solvers.ballmath import TINY as TINY

_CANNOT_OVERFLOW = 2.0**960


@dataclass(frozen=True)
class Intervals:
    lo: Any
    hi: Any

    def __getitem__(self, key: Any) -> Intervals:
        return Intervals(self.lo[key], self.hi[key])

    def __neg__(self) -> Intervals:
        return Intervals(-self.hi, -self.lo)

    def __add__(self, other: Intervals) -> Intervals:
        # A sum that underflows is exact.
        return outward(self.lo + other.lo, self.hi + other.hi, EPS, 0.0)

    def __sub__(self, other: Intervals) -> Intervals:
        return self + -other

    def __mul__(self, other: Intervals) -> Intervals:
        products = [a * b for a in (self.lo, self.hi) for b in (other.lo, other.hi)]
        underflow = np.where(self.is_zero | other.is_zero, 0.0, TINY)
        return outward(reduce(np.minimum, products), reduce(np.maximum, products), EPS, underflow)

    def __truediv__(self, other: Intervals) -> Intervals:
        """Next to zero the reciprocal is unbounded, on the one side if the divisor has one sign."""
        straddles = (other.lo < 0) & (other.hi >= 0)
        lo, hi = np.divide(1.0, other.hi + 0.0), np.divide(1.0, other.lo + 0.0)
        return self * outward(np.where(straddles, -np.inf, lo), np.where(straddles, np.inf, hi), EPS, TINY)

    def __abs__(self) -> Intervals:
        return Intervals(np.maximum(0.0, np.maximum(self.lo, -self.hi)), self.size)

    def sum(self) -> Intervals:
        """Of a vector. Terms that could overflow are added by halves."""
        if np.max(self.size, initial=0.0) < _CANNOT_OVERFLOW:
            # `fsum` rounds once, and a sum that underflows is exact.
            lo, hi = (np.float64(math.fsum(end[end != 0].tolist())) for end in (self.lo, self.hi))
            return outward(lo, hi, 2 * EPS, 0.0)
        half = len(self.lo) // 2
        return (self[:half] + self[half : 2 * half]).sum() + self[2 * half :].sum() if half else self[0]

    @property
    def size(self) -> Any:
        return np.maximum(-self.lo, self.hi)

    @property
    def is_zero(self) -> Any:
        return np.equal(self.lo, 0) & np.equal(self.hi, 0)


def point(value: Any) -> Intervals:
    value = np.asarray(value, float)[()]
    return Intervals(value, value)


def enclose(value: Fraction) -> Intervals:
    if abs(value) > (largest := float(np.finfo(float).max)):
        return Intervals(np.float64(largest), np.float64(np.inf)) if value > 0 else -enclose(-value)
    near = np.float64(float(value))
    return point(near) if float(near) == value else Intervals(np.nextafter(near, -np.inf), np.nextafter(near, np.inf))


def outward(lo: Any, hi: Any, relative: float, absolute: Any) -> Intervals:
    """Widen ends whose errors are at most half of `relative` (at least `EPS`) times their size, plus underflow.

    An infinite end may have overflowed, so it bounds nothing on its inner side.
    """
    largest = np.finfo(float).max
    lo, hi = np.minimum(lo, largest), np.maximum(hi, -largest)
    return Intervals(lo - (relative * np.abs(lo) + absolute), hi + (relative * np.abs(hi) + absolute))


def where(condition: Any, chosen: Intervals, other: Intervals) -> Intervals:
    return Intervals(np.where(condition, chosen.lo, other.lo), np.where(condition, chosen.hi, other.hi))
