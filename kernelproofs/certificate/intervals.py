"""Interval arithmetic on float64 arrays. Each result holds the exact value for all operands in its arguments.

NumPy rounds to nearest, so each end is moved outwards afterwards. An exact zero stays exact.
An end is NaN where the value may be undefined.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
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
        if self.is_number and other.is_number:
            return enclose(self.fraction + other.fraction)
        # A sum that underflows is exact.
        return outward(self.lo + other.lo, self.hi + other.hi, EPS, 0.0)

    def __sub__(self, other: Intervals) -> Intervals:
        return self + -other

    def __mul__(self, other: Intervals) -> Intervals:
        if self.is_number and other.is_number:
            return enclose(self.fraction * other.fraction)
        if self.is_number and abs(self.lo) == 1:
            return other if self.lo > 0 else -other
        if other.is_number:
            return other * self
        if self.is_number:
            lo, hi = (self.lo * end for end in (other.lo, other.hi)[:: 1 if self.lo >= 0 else -1])
        else:
            lo, hi = extremes([a * b for a in self.ends for b in other.ends])
        zeros = self.is_zero | other.is_zero
        return outward(lo, hi, EPS, TINY * ~zeros if zeros.any() else TINY)

    def __truediv__(self, other: Intervals) -> Intervals:
        return self * other.inverse()

    def __abs__(self) -> Intervals:
        return Intervals(np.maximum(0.0, np.maximum(self.lo, -self.hi)), self.size)

    def inverse(self) -> Intervals:
        """Next to zero the result is unbounded, on the one side if the interval has one sign."""
        if self.is_number and self.lo != 0:
            return enclose(1 / self.fraction)
        straddles = (self.lo < 0) & (self.hi >= 0)
        lo, hi = np.divide(1.0, self.hi + 0.0), np.divide(1.0, self.lo + 0.0)
        return outward(np.where(straddles, -np.inf, lo), np.where(straddles, np.inf, hi), EPS, TINY)

    def shaped(self, shape: tuple[int, ...]) -> Intervals:
        """Broadcast. Exact arithmetic on single values returns scalars, whatever their shape was."""
        return Intervals(np.broadcast_to(self.lo, shape), np.broadcast_to(self.hi, shape))

    def fold(self, operation: Callable[[Intervals, Intervals], Intervals]) -> Intervals:
        """Combine along the first axis, which must not be empty, by halves."""
        if (count := len(self.lo)) == 1:
            return self[0]
        half = count // 2
        folded = operation(self[:half], self[half : 2 * half]).shaped(self.lo[:half].shape).fold(operation)
        return operation(folded, self[-1]) if count % 2 else folded

    def sum(self) -> Intervals:
        ends = np.ravel(self.lo), np.ravel(self.hi)
        if not np.max(self.size, initial=0.0) < _CANNOT_OVERFLOW:
            return Intervals(*ends).fold(Intervals.__add__)
        # `fsum` rounds once, and a sum that underflows is exact.
        lo, hi = (np.float64(math.fsum(end[end != 0].tolist())) for end in ends)
        return outward(lo, hi, 2 * EPS, 0.0)

    @property
    def ends(self) -> tuple[Any, ...]:
        return (self.lo,) if self.lo is self.hi else (self.lo, self.hi)

    @property
    def size(self) -> Any:
        return np.maximum(-self.lo, self.hi)

    @property
    def is_zero(self) -> Any:
        return np.equal(self.lo, 0) & np.equal(self.hi, 0)

    @property
    def is_number(self) -> bool:
        """Whether this is one exactly known, finite value. Arithmetic on those is exact, so d + 1 stays whole."""
        return np.size(self.lo) == 1 and bool(self.lo == self.hi and np.isfinite(self.lo))

    @property
    def fraction(self) -> Fraction:
        return Fraction(np.asarray(self.lo).item())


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
    bottom, top = np.min(lo, initial=largest), np.max(hi, initial=-largest)
    # Most blocks have one sign and no overflow, and then take half the work.
    if -largest <= bottom and top <= largest and (bottom >= 0 or top <= 0):
        inward = relative if bottom >= 0 else -relative
        return Intervals(lo * (1 - inward) - absolute, hi * (1 + inward) + absolute)
    lo, hi = np.minimum(lo, largest), np.maximum(hi, -largest)
    return Intervals(lo - (relative * np.abs(lo) + absolute), hi + (relative * np.abs(hi) + absolute))


def extremes(candidates: list[Any]) -> tuple[Any, Any]:
    lo = hi = candidates[0]
    for candidate in candidates[1:]:
        lo, hi = np.minimum(lo, candidate), np.maximum(hi, candidate)
    return lo, hi


def where(condition: Any, chosen: Intervals, other: Intervals) -> Intervals:
    return Intervals(np.where(condition, chosen.lo, other.lo), np.where(condition, chosen.hi, other.hi))
