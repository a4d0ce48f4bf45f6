"""Ball arithmetic on single numbers, for loops that vectorise.

A ball (m, r) holds every t with |t - m| <= r; a second is (n, s), and holds u. Each function returns a ball that
holds its exact value for all such t and u. Where it cannot, the radius is not finite, and every later one is not
either. Each docstring bounds how far the value can move from that at the middles; `_ball` adds the rounding.

An exact zero, (0, 0), stays exact where it can, which lets a removable singularity be recognised.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from kernelproofs_solvers import special, vectormath
from kernelproofs_solvers.accuracy import MAX_BESSEL_ARGUMENT, MAX_BESSEL_ORDER, MIN_BESSEL_ARGUMENT
from kernelproofs_solvers.accuracy import SPECIAL_ERROR as SPECIAL_ERROR

Ball = tuple[float, float]
_F = TypeVar("_F")

inlined: Callable[[_F], _F] = vectormath.inlined

EPS = 2.0**-52
# Far more than underflow can lose, and far enough from it to keep arithmetic on the bounds fast.
TINY = 2.0**-960
LIBM_ULPS = 8
GROWTH = 1 + 32 * EPS

_LIBM, _SPECIAL = (LIBM_ULPS + 1) * EPS, 2 * SPECIAL_ERROR
_EXP_IS_TINY = -750.0
_MAX_WHOLE = 2.0**53
# SciPy's besseli gives 0 once its value times its argument underflows, which loses under TINY / argument.
_MIN_BESSELI_ARGUMENT = 1e-100


@inlined
def _ball(middle: float, radius: float, rounding: float) -> Ball:
    """`rounding` is EPS / 2 or more above the relative error of `middle`, or 0 if that is exact.

    `radius` comes from under 60 operations on nonnegative numbers, each with a relative error of EPS / 2, which
    `GROWTH` covers. If one underflows, it loses 2^-1075: that is within the spare EPS |middle| / 2 when `middle`
    is above 2^-1000, and otherwise the caller adds `TINY`. If `middle` is not finite, nor is the result's radius.
    """
    return middle, (rounding * abs(middle) + radius) * GROWTH


@inlined
def _underflow(size: float) -> float:
    return TINY if size > 0 else 0.0


@inlined
def is_whole(m: float, r: float) -> bool:
    return bool((r == 0) & (m == np.floor(m)) & (abs(m) < _MAX_WHOLE))


@inlined
def add(m: float, r: float, n: float, s: float) -> Ball:
    """By r + s. A sum below 2^-1021 is exact; above, EPS times it rounds to at least 3/4 of itself."""
    return _ball(m + n, r + s, EPS)


@inlined
def subtract(m: float, r: float, n: float, s: float) -> Ball:
    return add(m, r, -n, s)


@inlined
def multiply(m: float, r: float, n: float, s: float) -> Ball:
    """t u - m n = (t - m) u + m (u - n). Nothing underflows if either factor is exactly 0."""
    size = abs(n) + s
    return _ball(m * n, r * size + (abs(m) * s + _underflow(min(abs(m) + r, size))), EPS)


@inlined
def inverse(m: float, r: float) -> Ball:
    """With q = r / |m| <= 1/2, by q / (1 - q) <= q (1 + 2 q) of the value."""
    value = 1 / m
    share = r * abs(value)
    return _ball(value, abs(value) * (share * (1 + 2 * share)) + TINY if share <= 0.5 else np.nan, EPS)


@inlined
def greatest(m: float, r: float, n: float, s: float) -> Ball:
    """By no more than either ball reaches above the greater middle. Half of a rounded gap is under the gap."""
    value = max(m, n)
    return _ball(value, max(r - 0.5 * (value - m), s - 0.5 * (value - n)) + 0 * (r + s), 0.0)


@inlined
def least(m: float, r: float, n: float, s: float) -> Ball:
    value, radius = greatest(-m, r, -n, s)
    return -value, radius


@inlined
def absolute(m: float, r: float) -> Ball:
    return abs(m), r


@inlined
def sign(m: float, r: float) -> Ball:
    return np.sign(m), 0.0 if (abs(m) > r) | (r == 0) else 2 + 0 * r


@inlined
def nonnegative(m: float, r: float, n: float, s: float) -> Ball:
    """max(t, 0), or t if the exponent u is whole. A ball that holds t and reaches 0 holds both."""
    return m, r if (m >= -r) | is_whole(n, s) else np.nan


@inlined
def unit(m: float, r: float) -> Ball:
    """t, clipped to [-1, 1]. A ball that holds t and reaches that range holds the result."""
    return m, r if (abs(m) <= 1) | ((abs(m) <= 2) & (abs(m) - 1 <= r)) else np.nan


@inlined
def root(m: float, r: float) -> Ball:
    """t is known not to be negative. By |t - m| / (sqrt t + sqrt m); or if m <= r, the value is under 2 sqrt r."""
    value = math.sqrt(max(m, r))
    return _ball(value, (r / value if m > r else value) if m >= -r else np.nan, EPS)


@inlined
def exp(m: float, r: float) -> Ball:
    """By e^r - 1 of the value, which is under r (1 + r) for r <= 1. Or else the whole ball gives under TINY."""
    value = vectormath.exp(m)
    return _ball(value, value * (r * (1 + r)) + TINY if (r <= 1) | (m + r < _EXP_IS_TINY) else np.nan, _LIBM)


@inlined
def log(m: float, r: float) -> Ball:
    """The slope is at most 1 / (m - r). The value is 0 only at m = 1, where the quotient is at least r."""
    return _ball(vectormath.log(m), r / (m - r) if m > r else np.nan, _LIBM)


@inlined
def power(m: float, r: float, n: float, s: float) -> Ball:
    """Away from 0, |t|^u = exp(u log |t|). Around 0 and for u > 0, it is at most (|m| + r)^u. And t^0 is 1."""
    is_clear = abs(m) > 2 * r
    base, spread = log(abs(m) if is_clear else (abs(m) + r) * GROWTH, r if is_clear else 0.0)
    base, spread = multiply(base, spread, n, s)
    value, radius = exp(base, spread)
    if not is_clear:
        value, radius = 0.0, ((0.0 if abs(m) + r == 0 else (value + radius) * GROWTH) if n > s else np.nan)
    if (m < 0) & (n != 2 * np.floor(n / 2)):
        value = -value
    if (n == 0) & (s == 0):
        value, radius = 1.0, 0 * r
    return value, radius if (m >= -r) | is_whole(n, s) else np.nan


@inlined
def sin(m: float, r: float) -> Ball:
    """The slope is at most 1. Reducing a large argument moves it by a few units in its last place."""
    return _ball(vectormath.sin(m), r + _LIBM * abs(m) + _underflow(abs(m)), _LIBM)


@inlined
def cos(m: float, r: float) -> Ball:
    """As for `sin`."""
    return _ball(vectormath.cos(m), r + _LIBM * abs(m) + TINY, _LIBM)


@inlined
def sinc(m: float, r: float) -> Ball:
    """The slope is under 1. The error of `sin`, divided by m, is under 2 _LIBM."""
    return _ball(vectormath.sinc(m), r + 2 * _LIBM, EPS)


@inlined
def _sigmoid(value: float, m: float, r: float, rounding: float) -> Ball:
    """For a slope of at most 2 / (1 + t^2), which is under 2 / |m| where |t| > |m| / 2."""
    return _ball(value, 2 * r / (max(abs(m), 1.0) if abs(m) > 2 * r else 1.0) + _underflow(abs(m)), rounding)


@inlined
def tanh(m: float, r: float) -> Ball:
    return _sigmoid(vectormath.tanh(m), m, r, _LIBM)


@inlined
def atan(m: float, r: float) -> Ball:
    return _sigmoid(math.atan(m), m, r, _LIBM)


@inlined
def erf(m: float, r: float) -> Ball:
    return _sigmoid(math.erf(m), m, r, _SPECIAL)


@inlined
def _hyperbolic(value: float, m: float, r: float) -> Ball:
    """Each derivative at m is at most cosh m <= |value| + 1, so by Taylor's series, e^r - 1 times that."""
    return _ball(value, (abs(value) + 1) * (r * (1 + r)) + _underflow(abs(m)) if r <= 1 else np.nan, _LIBM)


@inlined
def sinh(m: float, r: float) -> Ball:
    return _hyperbolic(math.sinh(m), m, r)


@inlined
def cosh(m: float, r: float) -> Ball:
    return _hyperbolic(math.cosh(m), m, r)


@inlined
def _arc(value: float, m: float, r: float) -> Ball:
    """t is known to lie in [-1, 1]. The slope is at most 1 / sqrt(1 - |t|), and 1 - |t| is over half of `room`.

    Anywhere, a step of r moves the value by at most acos(1 - r) <= pi sqrt(r / 2).
    """
    room = 1 - abs(m)
    radius = 1.5 * r / math.sqrt(room) if room > 2 * r else 2.3 * math.sqrt(r)
    return _ball(value, radius + _underflow(min(abs(value) + r, room)) if room >= -r else np.nan, _LIBM)


@inlined
def asin(m: float, r: float) -> Ball:
    return _arc(math.asin(max(-1.0, min(m, 1.0))), m, r)


@inlined
def acos(m: float, r: float) -> Ball:
    return _arc(math.acos(max(-1.0, min(m, 1.0))), m, r)


@inlined
def gamma(m: float, r: float) -> Ball:
    """For t > 0, log t - 1/t < (log Gamma)' < log t, so its size is under t + 2/t. The rest is as for `exp`."""
    if not m > 2 * r:
        return np.nan, np.nan
    value, step = math.gamma(m), r * (m + r + 2 / (m - r))
    return _ball(value, value * (step * (1 + step)) if step <= 1 else np.nan, _SPECIAL)


@inlined
def _ends(m: float, r: float) -> tuple[float, float]:
    """The spare EPS |m| covers the rounding of each."""
    reach = _ball(m, r, EPS)[1] if r else 0.0
    return m - reach, m + reach


@inlined
def besselk(m: float, r: float, n: float, s: float) -> Ball:
    """K(t, u) grows with |t| and falls with u > 0, so its extremes are at two corners."""
    (low, high), (near, far) = _ends(abs(m), r), _ends(n, s)
    if not (high <= MAX_BESSEL_ORDER and near >= MIN_BESSEL_ARGUMENT and far <= MAX_BESSEL_ARGUMENT):
        return np.nan, np.nan
    top = special.besselk(high, near)
    return _ball(top, abs(top - special.besselk(max(low, 0.0), far)) + TINY, _SPECIAL)


@inlined
def besseli(m: float, r: float, n: float, s: float) -> Ball:
    """For an exact order v >= 0, |I(v, u)| grows with |u|. It keeps its sign, unless u passes 0 and v is odd."""
    near, far = _ends(abs(n), s)
    is_measured = n == 0 or abs(n) >= _MIN_BESSELI_ARGUMENT
    if not (is_measured and r == 0 and 0 <= m <= MAX_BESSEL_ORDER and far <= MAX_BESSEL_ARGUMENT):
        return np.nan, np.nan
    top = special.besseli(m, max(far, _MIN_BESSELI_ARGUMENT) if far else 0.0)
    bottom = special.besseli(m, near) if near >= _MIN_BESSELI_ARGUMENT else 1.0 if m == 0 else -top
    return _ball(special.besseli(m, n), abs(top - bottom) + 2 * _SPECIAL * top + TINY / _MIN_BESSELI_ARGUMENT, EPS)


@inlined
def _envelope(order: float, size: float) -> float:
    """For v >= 0, |J(v, u)| <= min(1, |u/2|^v / Gamma(v + 1)). The factor of 2 covers rounding."""
    return 2 * min(1.0, math.pow(size, order) / (math.pow(2.0, order) * math.gamma(order + 1)) + TINY)


@inlined
def besselj(m: float, r: float, n: float, s: float) -> Ball:
    """For an exact order v >= 0, the slope is J' = v J(v, u)/u - J(v + 1, u).

    For v = 0 or v >= 1, also |J'| = |J(v - 1, u) - J(v + 1, u)| / 2 <= 1.
    """
    is_measured = n == 0 or MIN_BESSEL_ARGUMENT <= abs(n) <= MAX_BESSEL_ARGUMENT
    if not (is_measured and r == 0 and 0 <= m <= MAX_BESSEL_ORDER and s < np.inf):
        return np.nan, np.nan
    near, far = _ends(abs(n), s)
    bound = _envelope(m, far)
    slope = _envelope(m + 1, far) + m * bound / near if near > 0 else np.inf
    slope = min(slope, 1.0) if m == 0 or m >= 1 else slope
    return _ball(special.besselj(m, n), (slope * s if s else 0.0) + _SPECIAL * bound + TINY, EPS)
