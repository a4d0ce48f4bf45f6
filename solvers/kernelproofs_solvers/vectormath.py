"""Functions that compiled loops can vectorise. A call into libm would make the loop scalar.

Each is free of branches and tables, and is specialised to float32 or float64 by its argument.
Outside compiled code each is NumPy's function.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Context
from fractions import Fraction
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload, register_jitable
from numpy.polynomial import Chebyshev, Polynomial

_LOG_2 = Fraction(Context(prec=60).ln(2))
_HALF_PI = Fraction("1.57079632679489661923132169163975144209858469968755291048747")
# Without reassociation, which would undo the order that keeps the reductions exact.
_OPTIONS = {"fastmath": {"contract"}, "error_model": "numpy", "forceinline": True}

inlined = register_jitable(**_OPTIONS)


def _reinterpreter(kinds: dict[Any, Any]) -> Any:
    @intrinsic
    def reinterpret(_: Any, value: Any) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> Any:
            return builder.bitcast(args[0], context.get_value_type(signature.return_type))

        return kinds[value](value), generate

    return reinterpret


as_bits = _reinterpreter({types.float32: types.int32, types.float64: types.int64})
as_real = _reinterpreter({types.int32: types.float32, types.int64: types.float64})


def _kinds(t: Any) -> tuple[Any, Any]:
    return (np.float32, np.int32) if t == types.float32 else (np.float64, np.int64)


def sortable(bits: Any) -> Any:
    """From a real's bits, an integer that sorts as the real does; and back. Integer maxima vectorise."""
    raise NotImplementedError("only compiled code calls this")


@overload(sortable, jit_options=_OPTIONS)
def _compiled_sortable(bits: Any) -> Callable[[Any], Any]:
    integer = np.int32 if bits == types.int32 else np.int64
    sign, magnitude = np.iinfo(integer).bits - 1, np.iinfo(integer).max

    def compiled(bits: Any) -> Any:
        return integer(bits ^ ((bits >> sign) & magnitude))

    return compiled


def _split(value: Fraction, real: Any, parts: int) -> tuple[Any, ...]:
    """Numbers that sum to `value`. All but the last have half the digits, so small multiples of them are exact."""
    if parts == 1:
        return (real(float(value)),)
    unit = Fraction(2) ** (math.frexp(value)[1] - np.finfo(real).nmant // 2)
    head = round(value / unit) * unit
    return (real(float(head)), *_split(value - head, real, parts - 1))


@inlined
def _horner(coefficients: Any, t: Any) -> Any:
    value = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        value = value * t + coefficient
    return value


def exp(t: Any) -> Any:
    """e^t within a few units in the last place. Results near or below the least normal number are 0."""
    return np.exp(t)


@overload(exp, jit_options=_OPTIONS)
def _compiled_exp(t: Any) -> Callable[[Any], Any]:
    """e^t = 2^k e^r with |r| <= log(2)/2, and a polynomial for e^r."""
    real, integer = _kinds(t)
    digits, top = np.finfo(real).nmant, np.finfo(real).maxexp
    # Adding this rounds to an integer and leaves k, with the exponent's bias, in the low bits.
    shift = real(1.5 * 2**digits + top - 2)
    scale, least, most = real(1 / math.log(2)), real((3 - top) * math.log(2)), real((top + 0.25) * math.log(2))
    log_high, log_low = _split(_LOG_2, real, 2)
    # 2^(k-1) is always a normal number, so the polynomial carries the other factor of 2.
    coefficients = tuple(real(2 * c) for c in _exp_polynomial(5 if real is np.float32 else 11))

    def compiled(t: Any) -> Any:
        bounded = most if t > most else t
        shifted = bounded * scale + shift
        k = shifted - shift
        value = _horner(coefficients, bounded - k * log_high - k * log_low)
        value *= as_real(integer(as_bits(shifted) << integer(digits)))
        return real(0) if t < least else value

    return compiled


def _exp_polynomial(degree: int) -> list[float]:
    """Near-minimax coefficients for e^r, lowest first: 1 + r q(r), with q a Taylor series economised."""
    half = math.log(2) / 2
    taylor = np.array([1 / math.factorial(k + 1) for k in range(degree + 8)])
    tail = Polynomial(np.where(np.arange(len(taylor)) >= degree, taylor, 0))
    folded = tail.convert(domain=[-half, half], kind=Chebyshev).cutdeg(degree - 1).convert(kind=Polynomial)
    return [1.0, *(taylor[:degree] + folded.coef)]


def log(t: Any) -> Any:
    """The natural logarithm within a few units in the last place."""
    return np.log(t)


@overload(log, jit_options=_OPTIONS)
def _compiled_log(t: Any) -> Callable[[Any], Any]:
    """t = 2^k m with m within a factor sqrt(2) of 1, and log(m) = 2 atanh(s) for s = (m - 1)/(m + 1)."""
    real, integer = _kinds(t)
    digits, tiny = np.finfo(real).nmant, np.finfo(real).tiny
    lift, root_half = real(2.0**digits), real(math.sqrt(0.5)).view(integer)
    log_high, log_low = _split(_LOG_2, real, 2)
    coefficients = tuple(real(2 / (2 * k + 1)) for k in range(5 if real is np.float32 else 10))

    def compiled(t: Any) -> Any:
        bits = as_bits(t * lift if t < tiny else t)
        shift = integer(integer(bits - root_half) >> integer(digits))
        m = as_real(integer(bits - (shift << integer(digits))))
        k = real(np.int32(shift)) - (real(digits) if t < tiny else real(0))
        s = (m - real(1)) / (m + real(1))
        value = k * log_high + (k * log_low + s * _horner(coefficients, s * s))
        value = value if t < real(np.inf) else t
        return value if t > real(0) else (real(-np.inf) if t == real(0) else real(np.nan))

    return compiled


def power(base: Any, exponent: Any) -> Any:
    """base^exponent, with 0^0 = 1. The error is that of moving the exponent by a few units in its last place."""
    return np.power(base, exponent)


@overload(power, jit_options=_OPTIONS)
def _compiled_power(base: Any, exponent: Any) -> Callable[[Any, Any], Any]:
    """LLVM may copy a loop for each test in it on parameters alone, so masks and arithmetic replace all but one."""
    real, integer = _kinds(base)

    def compiled(base: Any, exponent: Any) -> Any:
        one, fraction = real(1), exponent - np.floor(exponent)
        # A polynomial kernel's degree takes multiplications only: square, and multiply by the base or by 1.
        if exponent == np.floor(min(abs(exponent), real(15))):
            value = one
            for place in (3, 2, 1, 0):
                mask = -((integer(np.int32(exponent)) >> place) & 1)
                value = value * value * as_real(integer(as_bits(one) ^ ((as_bits(one) ^ as_bits(base)) & mask)))
            return value
        parity = exponent - real(2) * np.floor(exponent / real(2))
        # The root is 0 for a whole exponent, and NaN for any other.
        sign = one - real(2) * parity + np.sqrt(-fraction)
        return exp(exponent * log(abs(base))) * (sign if base < real(0) else one)

    return compiled


def tanh(t: Any) -> Any:
    """The hyperbolic tangent within a few units in the last place."""
    return np.tanh(t)


@overload(tanh, jit_options=_OPTIONS)
def _compiled_tanh(t: Any) -> Callable[[Any], Any]:
    """tanh|t| = -m/(2 + m) for m = e^(-2|t|) - 1. Near 0, m = u(u + 2) for u = e^-|t| - 1 avoids cancellation."""
    real, _ = _kinds(t)
    coefficients = tuple(map(real, _exp_polynomial(6 if real is np.float32 else 12)[1:]))
    near = real(math.log(2) / 2)

    def compiled(t: Any) -> Any:
        r = -abs(t)
        u, far = r * _horner(coefficients, r), exp(r + r) - real(1)
        m = u * (u + real(2)) if r > -near else far
        return math.copysign(m / (real(2) + m), t)

    return compiled


def _turned_sine(t: Any, quarters: int) -> Any:
    """sin(t + quarters pi/2)."""
    return np.cos(t) if quarters else np.sin(t)


@overload(_turned_sine, jit_options=_OPTIONS)
def _compiled_turned_sine(t: Any, quarters: Any) -> Callable[[Any, Any], Any]:
    """t = k pi/2 + r with |r| <= pi/4; k's last two bits choose among the series of +-sin(r) and +-cos(r)."""
    real, integer = _kinds(t)
    shift, scale = real(1.5 * 2 ** np.finfo(real).nmant), real(2 / math.pi)
    first, second, third, fourth = _split(_HALF_PI, real, 4)
    terms = range(5 if real is np.float32 else 9)
    sines, cosines = (tuple(real((-1) ** k / math.factorial(2 * k + odd)) for k in terms) for odd in (1, 0))

    def compiled(t: Any, quarters: Any) -> Any:
        shifted = t * scale + shift
        k, quadrant = shifted - shift, integer(as_bits(shifted) + quarters)
        r = t - k * first - k * second - k * third - k * fourth
        # Where t is too large to fix an angle, the result must still lie in [-1, 1].
        r = math.copysign(real(1), r) if abs(r) > real(1) else r
        sine, cosine = r * _horner(sines, r * r), _horner(cosines, r * r)
        value = cosine if quadrant & 1 else sine
        return -value if quadrant & 2 else value

    return compiled


@inlined
def sin(t: Any) -> Any:
    """Within a few units in the last place for |t| < 6000 (float32) or 10^8; beyond, as if t had moved by as much."""
    return _turned_sine(t, 0)


@inlined
def cos(t: Any) -> Any:
    """As accurate as `sin`."""
    return _turned_sine(t, 1)


@inlined
def sinc(t: Any) -> Any:
    ratio = sin(t) / t
    return type(t)(1) if t == 0 else ratio
