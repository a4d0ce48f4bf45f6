"""Intervals with rational or infinite ends, each open or closed. Every operation encloses its true range."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from kernelproofs.formula import balls
from kernelproofs_solvers.lazy import cached_property

End = Fraction | float  # a float only for an infinity
Signs = frozenset[int]

ANY_SIGN: Signs = frozenset([-1, 0, 1])
SIGNS: dict[str, Signs] = {
    "==": frozenset([0]),
    "!=": frozenset([-1, 1]),
    "<": frozenset([-1]),
    "<=": frozenset([-1, 0]),
    ">": frozenset([1]),
    ">=": frozenset([0, 1]),
}
_FAR = 1000  # beyond this, exp and powers are bounded by their value here or at infinity


def sign_product(left: Signs, right: Signs) -> Signs:
    return frozenset(a * b for a in left for b in right)


@dataclass(frozen=True)
class Interval:
    low: End = -math.inf
    high: End = math.inf
    has_low: bool = False
    has_high: bool = False

    @classmethod
    def point(cls, value: Fraction | int) -> Interval:
        return cls(Fraction(value), Fraction(value), True, True)

    @classmethod
    def of_signs(cls, signs: Signs) -> Interval:
        low, high = -math.inf if -1 in signs else Fraction(0), math.inf if 1 in signs else Fraction(0)
        return cls(low, high, low == 0 and 0 in signs, high == 0 and 0 in signs)

    @classmethod
    def spanning(cls, ends: list[tuple[End, bool]]) -> Interval:
        low, high = min(end for end, _ in ends), max(end for end, _ in ends)
        return cls(low, high, (low, True) in ends, (high, True) in ends)

    @property
    def ends(self) -> list[tuple[End, bool]]:
        return [(self.low, self.has_low), (self.high, self.has_high)]

    @property
    def is_empty(self) -> bool:
        return self.low > self.high or (self.low == self.high and not (self.has_low and self.has_high))

    @cached_property
    def signs(self) -> Signs:
        return frozenset(sign for sign, occurs in ((-1, self.low < 0), (0, 0 in self), (1, self.high > 0)) if occurs)

    def __contains__(self, value: Fraction | int) -> bool:
        return self.low < value < self.high or (value, True) in self.ends

    def __and__(self, other: Interval) -> Interval:
        low, open_low = max((self.low, not self.has_low), (other.low, not other.has_low))
        high, has_high = min((self.high, self.has_high), (other.high, other.has_high))
        return Interval(low, high, not open_low, has_high)

    def __or__(self, other: Interval) -> Interval:
        return Interval.spanning(self.ends + other.ends)

    def __add__(self, other: Interval) -> Interval:
        low, high = _plus(self.low, other.low), _plus(self.high, other.high)
        return Interval(low, high, self.has_low and other.has_low, self.has_high and other.has_high)

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low, self.has_high, self.has_low)

    def affine(self, scale: Fraction, offset: Fraction | int = 0) -> Interval:
        """The range of scale * t + offset, for a nonzero scale."""
        source, size = (self, scale) if scale > 0 else (-self, -scale)
        low, high = (end if isinstance(end, float) else end * size + offset for end in (source.low, source.high))
        return Interval(low, high, source.has_low, source.has_high)

    def __mul__(self, other: Interval) -> Interval:
        if (self == REAL and other.low != other.high) or (other == REAL and self.low != self.high):
            return REAL
        ends = [(_times(a, b), has_a and has_b) for a, has_a in self.ends for b, has_b in other.ends]
        return Interval.spanning([*ends, (Fraction(0), True)] if 0 in self or 0 in other else ends)

    def __abs__(self) -> Interval:
        return (self | -self) & NONNEGATIVE if self.low < 0 < self.high else -self if self.low < 0 else self

    def maximum(self, other: Interval) -> Interval:
        hull, floor = self | other, self & other
        return Interval(floor.low, hull.high, floor.has_low, hull.has_high)

    def reciprocal(self) -> Interval:
        """The range of 1/t over the nonzero t here."""
        if self.low < 0 < self.high or self.low == self.high == 0:
            return REAL
        if self.low < 0:
            return -(-self).reciprocal()
        low = Fraction(0) if self.high == math.inf else 1 / self.high
        return Interval(low, 1 / self.low if self.low else math.inf, self.has_high, self.has_low and self.low > 0)

    def power(self, exponent: Fraction) -> Interval:
        """The range of t^exponent over the t here where it is defined."""
        if exponent < 0:
            return self.power(-exponent).reciprocal()
        if exponent.denominator == 1 and exponent.numerator % 2 and self.low < 0:
            below = -(-self & NONNEGATIVE).power(exponent)
            return below | (self & NONNEGATIVE).power(exponent) if self.high > 0 else below
        base = abs(self) if exponent.denominator == 1 else self & NONNEGATIVE
        if base.is_empty or not 0 < exponent <= _FAR:
            return NONNEGATIVE
        return base.increasing("^", NONNEGATIVE, exponent)

    def increasing(self, function: str, image: Interval, *extra: Fraction) -> Interval:
        """The range under a strictly increasing function, which takes its values in `image`."""
        ends: list[tuple[End, bool]] = []
        for side, (end, attained) in zip((-1, 1), self.ends, strict=True):
            if function == "exp" and -side * end > _FAR:
                end, attained = Fraction(-side * _FAR), False
            if isinstance(end, float) or (function == "exp" and abs(end) > _FAR) or (function == "log" and end <= 0):
                ends.append((side * math.inf, False))
            else:
                ends.append((_bound(function, side, end, *extra), attained))
        (low, has_low), (high, has_high) = ends
        return Interval(low, high, has_low, has_high) & image

    def whole(self) -> Interval:
        """The hull of the integers here."""
        low, high = self.low, self.high
        if not isinstance(low, float):
            low = Fraction(math.ceil(low) if self.has_low else math.floor(low) + 1)
        if not isinstance(high, float):
            high = Fraction(math.floor(high) if self.has_high else math.ceil(high) - 1)
        return Interval(low, high, low > -math.inf, high < math.inf)


REAL = Interval()
NONNEGATIVE, POSITIVE = Interval.of_signs(SIGNS[">="]), Interval.of_signs(SIGNS[">"])
UNIT = Interval(Fraction(-1), Fraction(1), True, True)


def _plus(a: End, b: End) -> End:
    return a if isinstance(a, float) else b if isinstance(b, float) else a + b


def _times(a: End, b: End) -> End:
    if a and b and (isinstance(a, float) or isinstance(b, float)):
        return math.inf if (a > 0) == (b > 0) else -math.inf
    return a * b if a and b else Fraction(0)


def _bound(function: str, side: int, *args: Fraction) -> Fraction:
    """A rational at or beyond the function's value, on the given side."""
    with balls.precision(128):
        value = balls.FUNCTIONS[function](*map(balls.exact, args))
        if balls.is_exact(value):
            return balls.fraction(value)
        mantissa, exponent = (arb(value).upper() if side > 0 else arb(value).lower()).man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def around(function: str, *args: Fraction) -> Interval:
    """An enclosure of one value of a function."""
    return Interval(_bound(function, -1, *args), _bound(function, 1, *args), True, True)
