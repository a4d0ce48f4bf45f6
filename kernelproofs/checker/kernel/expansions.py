"""The language's scalar functions, applied to asymptotic expansions. Formula numbers are the DLMF's."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce

from flint import arb, arb_series, fmpq

from kernelproofs.checker.kernel.series import ONE, TAYLOR_TERMS, UNIT, Series
from kernelproofs.formula import balls, functions
from kernelproofs.formula.balls import FUNCTIONS, Real, Undecided
from kernelproofs.formula.properties import Arithmetic

_HALF = fmpq(1, 2)
# Stands for "faster than any power", of which any one is true.
_NEGLIGIBLE = Fraction(1000)


def constant_of(series: Series) -> Real:
    if series.order != math.inf or series.terms.keys() - {UNIT}:
        raise Undecided("this argument must not vary with the points")
    return series.constant_term()


def _split(series: Series) -> tuple[Real, Series]:
    """The limit, and the rest, which tends to zero."""
    if not series.is_bounded:
        raise Undecided("a function's argument may have no limit")
    return series.constant_term(), series.without_constant()


def _escapes(series: Series) -> int:
    """1 or -1 if the function tends to that infinity as a power of t, else 0."""
    return series.sign() if series.valuation < 0 else 0


def _taylor(name: str, series: Series) -> Series:
    """For a function that Arb expands. At a point where it is not analytic the coefficients are unbounded."""
    centre, rest = _split(series)
    value, method = FUNCTIONS[name](centre), functions.row(name).name_in("arb")
    if method is None or not hasattr(arb_series, method):
        raise Undecided(f"limits are not taken through {name}")
    expansion = getattr(arb_series([arb(centre), 1], prec=TAYLOR_TERMS), method)()
    if expansion.prec < TAYLOR_TERMS:
        raise Undecided("FLINT's series are capped too short")
    return rest.substituted(lambda degree: expansion[degree] if degree else value)


def _exp(series: Series) -> Series:
    if _escapes(series) < 0:
        return Series.of([], _NEGLIGIBLE)
    centre, rest = _split(series)
    return rest.substituted(lambda degree: fmpq(1, math.factorial(degree))).scaled(FUNCTIONS["exp"](centre))


def _from_row(function: functions.Function, *args: Series) -> Series:
    if function.definition is not None:
        return _ARITHMETIC.value(function.definition, function, args)
    if function.bessel:
        return _bessel(function, *args)
    if len(args) > 1:
        raise Undecided(f"limits are not taken through {function.name}")
    if function.is_total and function.is_bounded and not args[0].is_bounded:
        return Series.of([], Fraction(0))
    return _taylor(function.name, args[0])


def _sigmoid(name: str, series: Series) -> Series:
    """For tanh and erf, which reach their limits faster than any power."""
    if side := _escapes(series):
        return Series.of([(UNIT, fmpq(side))], _NEGLIGIBLE)
    return _from_row(functions.row(name), series)


def _atan(series: Series) -> Series:
    if side := _escapes(series):
        return Series.constant(side * arb.pi() / 2) - _taylor("atan", _divide(ONE, series))
    return _taylor("atan", series)


def _acos(series: Series) -> Series:
    """Near the ends, acos(u) = 2 asin(sqrt((1 - u)/2)) and acos(u) = pi - acos(-u)."""
    centre, _ = _split(series)
    if centre == -1:
        return Series.constant(arb.pi()) - _acos(-series)
    if centre == 1:
        return _taylor("asin", (ONE - series).scaled(_HALF).power(_HALF)).scaled(fmpq(2))
    return _taylor("acos", series)


def _asin(series: Series) -> Series:
    return Series.constant(arb.pi() / 2) - _acos(series) if abs(_split(series)[0]) == 1 else _taylor("asin", series)


def _gamma(series: Series) -> Series:
    centre, _ = _split(series)
    at_pole = -20 < centre <= 0 and balls.whole(centre) is not None
    return _divide(_gamma(series + ONE), series) if at_pole else _taylor("gamma", series)


def _divide(top: Series, bottom: Series) -> Series:
    return top * bottom.power(fmpq(-1))


def _power(base: Series, exponent: Series) -> Series:
    if exponent.order == math.inf and exponent.terms.keys() <= {UNIT}:
        return base.power(constant_of(exponent))
    return _exp(exponent * base.log())


def _bessel_taylor(name: str, down: int, up: int, order: Real, series: Series) -> Series:
    """From 2 f'(v) = down f(v - 1) + up f(v + 1), the k-th derivative is a binomial sum (10.6.7, 10.29.5)."""
    centre, rest = _split(series)
    if not centre > 0:
        raise Undecided("a Bessel function's argument may not be positive")

    def coefficient(k: int) -> Real:
        signs = [down ** (k - j) * up**j for j in range(k + 1)]
        terms = (signs[j] * math.comb(k, j) * FUNCTIONS[name](order - k + 2 * j, centre) for j in range(k + 1))
        return sum(terms, fmpq(0)) / (2**k * math.factorial(k))

    return rest.substituted(coefficient)


def _bessel(function: functions.Function, degree: Series, series: Series) -> Series:
    """Of the first kind. At zero, by the series that defines it (10.2.2, 10.25.2)."""
    order, half, sign = constant_of(degree), series.scaled(_HALF), function.bessel
    assert sign
    if not series.valuation > 0:
        return _bessel_taylor(function.name, 1, sign, order, series)
    tail = (half * half).substituted(lambda k: arb(order + k + 1).rgamma() * fmpq(sign**k, math.factorial(k)))
    return half.power(order) * tail


def _besselk(degree: Series, series: Series) -> Series:
    """At zero, Gamma(v)/2 (u/2)^-v (1 + O(u^min(2, 2v))), or for v = 0 a logarithm (10.27.4, 10.31.1)."""
    order, half = abs(constant_of(degree)), series.scaled(_HALF)
    if not series.valuation > 0:
        return _bessel_taylor("besselk", -1, -1, order, series)
    if not balls.is_exact(order) or series.sign() <= 0:
        raise Undecided("besselk at zero needs a rational order and a positive argument")
    if order == 0:
        return Series.of([(UNIT, -arb.const_euler())], 2 * series.valuation) - half.log()
    accuracy = 2 * min(Fraction(1), balls.fraction(order)) * series.valuation
    return half.power(-order) * Series.of([(UNIT, FUNCTIONS["gamma"](order) / 2)], accuracy)


def _abs(series: Series) -> Series:
    return series.scaled(fmpq(series.sign())) if series.terms else series


def _extreme(side: int, *values: Series) -> Series:
    return reduce(lambda best, value: value if (value - best).sign() == side else best, values)


EXPANSIONS: dict[str, Callable[..., Series]] = {
    **{name: partial(_from_row, function) for name, function in functions.FUNCTIONS.items()},
    **{name: partial(_sigmoid, name) for name in ("tanh", "erf")},
    "+": lambda *terms: reduce(Series.__add__, terms),
    "*": lambda *factors: reduce(Series.__mul__, factors),
    "neg": Series.__neg__,
    "/": _divide,
    "^": _power,
    "pi": lambda: Series.constant(arb.pi()),
    "exp": _exp,
    "log": Series.log,
    "sinc": lambda series: ONE if series.is_zero else _divide(EXPANSIONS["sin"](series), series),
    "asin": _asin,
    "acos": _acos,
    "atan": _atan,
    "abs": _abs,
    "sign": lambda series: Series.constant(fmpq(series.sign())),
    "max": partial(_extreme, 1),
    "min": partial(_extreme, -1),
    "gamma": _gamma,
    "besselk": _besselk,
}
_ARITHMETIC = Arithmetic(lambda value: Series.constant(balls.exact(value)), lambda op, *args: EXPANSIONS[op](*args))
