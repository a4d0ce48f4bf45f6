"""Real numbers as exact rationals where possible and as Arb balls otherwise.

No function here guesses: it returns an enclosure, or raises `Undefined` or `Undecided`.
"""

from __future__ import annotations

import math
import operator
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from fractions import Fraction
from functools import partial
from typing import Any

from flint import arb, ctx, fmpq, fmpz

from kernelproofs.formula import functions, properties
from kernelproofs_solvers import forks
from kernelproofs_solvers.changes import Change

Real = Any  # fmpq or arb

_EXACT_BITS = 20_000
MAX_BESSEL_ORDER = 10**12  # past it, one call of Arb can outlast any time limit
_HIGH_ORDER, _HIGH_ORDER_BITS = 20_000, 128  # and so can one at such an order with more bits
_QUADRATURE_BITS = 512
_precision_lock: Any = threading.RLock()
_resting_bits: int | None = None  # while the lock is held, the precision from before it was taken


class Undefined(ArithmeticError):
    """The value is certainly not a real number."""


class Singular(Undefined):
    """The value is undefined by a division by zero or a pole, so a limit may still exist."""


class Undecided(ArithmeticError):
    """The precision or the method does not suffice."""


class _Precision(Change[None]):
    """Only a thread's outermost block takes the lock, so `undo` can tell whether it is still to be released."""

    previous: int | None = None
    is_outermost = False

    def __init__(self, bits: int) -> None:
        self.bits = bits

    def __enter__(self) -> None:
        global _resting_bits
        self.is_outermost = not _precision_lock._is_owned()
        if self.is_outermost:
            _precision_lock.acquire()
            _resting_bits = ctx.prec
        self.previous = ctx.prec
        ctx.prec = self.bits

    def undo(self) -> None:
        global _resting_bits
        if _precision_lock._is_owned():
            if self.previous is not None:
                ctx.prec = self.previous
            if self.is_outermost:
                _resting_bits = None
                _precision_lock.release()


def precision(bits: int) -> AbstractContextManager[None]:
    """Arb's precision is global to the process, so it changes under a lock."""
    return _Precision(bits)


def _after_fork() -> None:
    """The thread that had changed the precision does not exist in the child, unless it is this one."""
    global _precision_lock, _resting_bits
    if not _precision_lock._is_owned():
        ctx.prec = _resting_bits or ctx.prec
        _precision_lock, _resting_bits = threading.RLock(), None


forks.in_child(_after_fork)


def exact(value: Fraction | int) -> Real:
    return fmpq(value.numerator, value.denominator)


def fraction(value: Real) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def is_exact(value: Real) -> bool:
    return isinstance(value, fmpq)


def tidy(value: Real) -> Real:
    """Rationals too long to carry become balls, a ball that is exactly zero becomes exact."""
    if is_exact(value):
        return arb(value) if value.height_bits() > _EXACT_BITS else value
    if not value.is_finite():
        raise Undecided("the enclosure is unbounded")
    return fmpq(0) if value.is_zero() else value


def sign(value: Real) -> int:
    if value > 0:
        return 1
    if value < 0:
        return -1
    if value == 0:
        return 0
    raise Undecided("the sign is not decided at this precision")


def whole(value: Real) -> int | None:
    """The value if it is an integer, None if it certainly is not."""
    if is_exact(value):
        return int(value.p) if value.q == 1 else None
    if value.contains_integer():
        raise Undecided("the value may be an integer")
    return None


def divide(top: Real, bottom: Real) -> Real:
    if sign(bottom) == 0:
        raise Singular("division by zero")
    return top / bottom


def power(base: Real, exponent: Real) -> Real:
    if is_exact(exponent) and exponent.q == 1:
        if exponent <= 0:
            return divide(fmpq(1), power(base, -exponent)) if exponent else fmpq(1)
        if is_exact(base) and base.height_bits() * exponent <= _EXACT_BITS:
            return base ** int(exponent.p)
        if exponent == 2:
            return base * base
        if not is_exact(base) and base.mid().is_zero():  # python-flint gives such a ball no power
            return arb(0, 1) * base.abs_upper() ** arb(exponent)
        return arb(base) ** arb(exponent)
    match sign(base):
        case -1:
            whole(exponent)
            raise Undefined("a root or fractional power of a negative number")
        case 0:
            if sign(exponent) < 0:
                raise Singular("a negative power of zero")
            return fmpq(0 if sign(exponent) else 1)
    if is_exact(base) and is_exact(exponent) and exponent.q <= 64:
        root = fmpq(base.p.root(int(exponent.q)), base.q.root(int(exponent.q)))
        if root ** int(exponent.q) == base:
            return power(root, fmpq(exponent.p))
    return fmpq(1) if base == 1 else arb(base) ** arb(exponent)


def _log(value: Real) -> Real:
    if sign(value) <= 0:
        raise Singular("the logarithm of zero") if value == 0 else Undefined("the logarithm of a negative number")
    return arb(value).log()


def _from_row(function: functions.Function) -> Callable[..., Real]:
    method = function.name_in("arb")

    def value(*args: Real) -> Real:
        if method is None and function.definition is not None:
            return ARITHMETIC.value(function.definition, function, args)
        if method is None:
            raise Undecided(f"{function.name} cannot be evaluated")
        if function.bessel and not args[1] > 0 and whole(args[0]) is None:
            return power(args[1], args[0])  # zero or undefined, as the leading term of the series is
        if function.domain and not function.is_total:
            _require_domain(function, args)
        result = getattr(arb(args[-1]), method)(*map(arb, args[:-1]))
        return fmpq(result.unique_fmpz()) if args[-1] == 0 and result.is_integer() else result

    return value


def _require_domain(function: functions.Function, args: tuple[Real, ...]) -> None:
    """On the edge of a domain that leaves the edge out, a limit may still exist."""
    failure: type[ArithmeticError] = Undefined
    for case in properties.domain(function):
        try:
            gaps = [(ARITHMETIC.value(gap, function, args), relation) for gap, relation in case]
            unmet = [gap for gap, relation in gaps if not _RELATIONS[relation](gap)]
        except Undecided:
            failure = Undecided
            continue
        if not unmet:
            return
        if failure is Undefined and all(gap == 0 for gap in unmet):
            failure = Singular
    raise failure(f"{function.name} outside its domain ({' or '.join(function.domain)})")


def _gamma(value: Real) -> Real:
    if is_exact(value) and value.q == 1 and 0 < value <= 1000:
        return fmpq(fmpz.fac_ui(int(value.p) - 1))
    if not value > 0 and whole(value) is not None:
        raise Singular("a pole of the gamma function")
    return arb(value).gamma()


def _binomial(top: Real, bottom: Real) -> Real:
    """The falling factorial over k! for whole k, which is 0 for k < 0; else by the gamma function."""
    count = whole(bottom)
    if count is not None and count <= 1000:
        return math.prod(((top - j) / (j + 1) for j in range(count)), start=fmpq(int(count >= 0)))
    if count is not None and not top > -1:
        raise Undecided("the binomial coefficient has too many factors")
    return _gamma(top + 1) * arb(bottom + 1).rgamma() * arb(top - bottom + 1).rgamma()


def _besselk(order: Real, value: Real) -> Real:
    if sign(value) <= 0:
        raise Singular("besselk at zero") if value == 0 else Undefined("besselk of a negative number")
    if not abs(order) <= MAX_BESSEL_ORDER:
        raise Undecided("the order of besselk is too large")
    # Where its series lose accuracy Arb turns to quadrature, which takes very long at a high precision.
    bits = _QUADRATURE_BITS if _series_lose_accuracy(order, value) else ctx.prec
    with precision(min(ctx.prec, _HIGH_ORDER_BITS if abs(order) > _HIGH_ORDER else bits)):
        return arb(value).bessel_k(arb(order))


def _series_lose_accuracy(order: Real, value: Real) -> bool:
    """Of besselk: between the ranges of its two series, beside a whole order, or with an argument that is rough."""
    slack = ctx.prec // 8
    is_whole = arb(order).is_integer()
    is_beside = not is_whole and (arb(order) + arb(0, 1) / 2**slack).contains_integer()
    is_rough = any(arb(given).rel_accuracy_bits() < ctx.prec - slack for given in (order, value))
    return bool(slack < value < ctx.prec or is_beside or is_rough)


def _greatest(*values: Real) -> Real:
    for value in values:
        if all(other is value or value >= other for other in values):
            return value
    best = arb(values[0])
    for value in values[1:]:
        best = best.max(arb(value))
    return best


FUNCTIONS: dict[str, Callable[..., Real]] = {
    **{name: _from_row(function) for name, function in functions.FUNCTIONS.items()},
    "pi": arb.pi,
    "+": lambda *terms: sum(terms),
    "*": lambda *factors: math.prod(factors),
    "neg": operator.neg,
    "/": divide,
    "^": power,
    "sqrt": lambda value: power(value, fmpq(1, 2)),
    "log": _log,
    "abs": abs,
    "sign": lambda value: fmpq(sign(value)),
    "max": _greatest,
    "min": lambda *values: -_greatest(*(-value for value in values)),
    "gamma": _gamma,
    "binomial": _binomial,
    "besselk": _besselk,
}
ARITHMETIC = properties.Arithmetic[Real](exact, lambda op, *args: tidy(FUNCTIONS[op](*args)))
_RELATIONS: dict[str, Callable[[Real], bool]] = {
    ">": lambda gap: sign(gap) > 0,
    ">=": lambda gap: sign(gap) >= 0,
    "!=": lambda gap: sign(gap) != 0,
    "integer": lambda value: whole(value) is not None,
}


def _power_if_defined(base: Real, exponent: Real) -> Real:
    """t^e increases from 0 when e > 0, so a ball around 0 goes into [0, max^e]."""
    if is_exact(base) or not base.contains(0) or not exponent > 0 or arb(exponent).contains_integer():
        return power(base, exponent)
    return arb(0).union(power(base.abs_upper(), exponent))


def _arc_if_defined(name: str, value: Real) -> Real:
    """asin and acos are monotone, so the ends of the part of a ball inside [-1, 1] bound them."""
    if is_exact(value) or abs(value) < 1 or abs(value) > 1:
        return FUNCTIONS[name](value)
    low, high = (getattr(end, name)() for end in (value.lower().max(arb(-1)), value.upper().min(arb(1))))
    return low.union(high)


# These enclose the value if there is one, where `FUNCTIONS` would first have to decide that there is.
FUNCTIONS_IF_DEFINED: dict[str, Callable[..., Real]] = {
    **FUNCTIONS,
    **{name: partial(_arc_if_defined, name) for name in ("asin", "acos")},
    "^": _power_if_defined,
    "sqrt": lambda value: _power_if_defined(value, fmpq(1, 2)),
}
