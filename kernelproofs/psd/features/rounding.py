"""A scalar formula's values in float64, each with an estimate of its rounding error.

The errors of sums and products are bounded. A function's error is how far it moves when its arguments move by theirs.
Where float64 cannot be trusted at all, the value or the error is not finite.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from flint import arb
from scipy import special

from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.functions import FUNCTIONS, Function
from kernelproofs.formula.properties import definition
from kernelproofs.formula.tree import SCALAR, Apply, Name, Node
from kernelproofs_solvers.accuracy import MAX_BESSEL_ORDER, MIN_BESSEL_ARGUMENT, SPECIAL_ERROR

EPS = 2.0**-52
UNDERFLOW = 2.0**-1070  # more than one operation loses to it
CONSTANT_BITS = 2200  # enough for terms that span all of float64's range

_MAX_WHOLE = 2.0**53
_ELEMENTARY_ERROR = 4 * EPS
_BESSEL_UNDERFLOWS = 600  # SciPy's besselk gives 0 too early, a little past this argument


class Rounded(NamedTuple):
    value: Any
    error: Any


def rounded(node: Node, coordinates: Mapping[str, Any]) -> Rounded:
    """`coordinates` has an array of exact values for each name."""
    if not node.free:
        return _constant(node)
    if isinstance(node, Name):
        return Rounded(coordinates[node.name], 0.0)
    assert isinstance(node, Apply)
    if node.op not in (*_FOLDED, "/", "neg", *_ELEMENTARY, *_SPECIAL) or any(a.shape != SCALAR for a in node.args):
        return Rounded(np.nan, np.nan) if (defined := definition(node)) is None else rounded(defined, coordinates)
    args = [rounded(arg, coordinates) for arg in node.args]
    match node.op, args:
        case "neg", [(value, error)]:
            return Rounded(-value, error)
        case "^", [base, (exponent, error)] if not node.args[1].free and not error and _is_natural(exponent):
            return _natural_power(base, exponent)
        case op, _ if op in _FOLDED:
            return reduce(_FOLDED[op], args)
        case "/", [top, bottom]:
            return _multiply(top, _function(np.reciprocal, [bottom], EPS))
        case op, _ if op in _ELEMENTARY:
            return _function(_ELEMENTARY[op], args, _ELEMENTARY_ERROR)
    # Beside a zero, SciPy's error is like that of a slightly moved argument.
    *others, (value, error) = args
    moved = Rounded(value, error + SPECIAL_ERROR / 100 * abs(value))
    return _function(_SPECIAL[node.op], [*others, moved], SPECIAL_ERROR)


@lru_cache(maxsize=4096)
def _constant(node: Node) -> Rounded:
    with balls.precision(CONSTANT_BITS):
        try:
            ball = arb(Evaluator(1, {})(node))
        except ArithmeticError:
            return Rounded(np.nan, np.nan)
        error = abs(ball - float(ball)).upper()
        return Rounded(np.float64(float(ball)), 0.0 if error == 0 else float(error) + UNDERFLOW)


def _is_natural(value: Any) -> bool:
    return bool(value >= 1 and value % 1 == 0)


def _add(left: Rounded, right: Rounded) -> Rounded:
    """Knuth's two-sum gives the exact rounding error, so x - 1 at 1 is an exact zero."""
    value = left.value + right.value
    share = value - left.value
    lost = (left.value - (value - share)) + (right.value - share)
    return Rounded(value, left.error + right.error + abs(lost))


def _multiply(left: Rounded, right: Rounded) -> Rounded:
    value = left.value * right.value
    carried = left.error * (abs(right.value) + right.error) + abs(left.value) * right.error
    return Rounded(value, carried + _rounding(value, left, right))


def _natural_power(base: Rounded, count: Any) -> Rounded:
    value = base.value**count
    slope = count * (abs(base.value) + base.error) ** (count - 1) if np.any(base.error) else 0.0
    return Rounded(value, slope * base.error + _rounding(value, base))


def _rounding(product: Any, *factors: Rounded) -> Any:
    """A product with an exact zero in it is exact, and so is a small product of exact whole numbers."""
    are_whole, has_zero = abs(product) < _MAX_WHOLE, False
    for value, error in factors:
        are_whole = are_whole & (value == np.rint(value)) & (error == 0)
        has_zero = has_zero | ((value == 0) & (error == 0))
    return np.where(are_whole | has_zero, 0.0, EPS * abs(product) + UNDERFLOW)


def _function(function: Callable[..., Any], args: list[Rounded], relative_error: float) -> Rounded:
    values = [arg.value for arg in args]
    value = function(*values)
    is_plain_zero = (value == 0) & ((values[0] == 0) | (values[-1] == 0))
    error = np.where(is_plain_zero, 0.0, relative_error * abs(value) + UNDERFLOW)
    for k, (middle, radius) in enumerate(args):
        if np.any(radius):
            # A step of less than a unit in the last place would be rounded away.
            step = np.where(radius == 0, 0.0, np.maximum(radius, EPS * abs(middle)))
            low, high = (function(*values[:k], middle + side * step, *values[k + 1 :]) for side in (-1, 1))
            # Between ends that are far apart, the function may have a pole or a peak.
            is_near = step <= abs(middle) / 4
            error = error + np.where(is_near, np.maximum(abs(low - value), abs(high - value)), np.inf)
    return Rounded(value, error)


def _special(row: Function, name: str) -> Any:
    """SciPy's function. A Bessel function is NaN except where SciPy is accurate and does not underflow early."""
    function = getattr(special, name)

    def within_range(order: Any, t: Any) -> Any:
        is_moderate = (t == 0) | ((abs(t) >= MIN_BESSEL_ARGUMENT) & (abs(t) <= _BESSEL_UNDERFLOWS))
        value = function(order, t)
        has_underflowed = (value == 0) & (t != 0)
        return np.where(is_moderate & ~has_underflowed & (order >= 0) & (order <= MAX_BESSEL_ORDER), value, np.nan)

    return within_range if row.arguments == ("v", "t") else function


def _extreme(choose: Callable[[Any, Any], Any]) -> Callable[[Rounded, Rounded], Rounded]:
    return lambda left, right: Rounded(choose(left.value, right.value), np.maximum(left.error, right.error))


_FOLDED = {"+": _add, "*": _multiply, "max": _extreme(np.maximum), "min": _extreme(np.minimum)}
_ELEMENTARY: dict[str, Callable[..., Any]] = {
    **{row.name: getattr(np, name) for row in FUNCTIONS.values() if (name := row.name_in("numpy"))},
    "^": operator.pow,
    "sinc": lambda t: np.where(t == 0, 1.0, np.sin(t) / t),
    "erf": special.erf,
}
# The accuracy of SciPy's function is measured if the solver's `ballmath` relies on it.
_SPECIAL = {
    row.name: _special(row, name)
    for row in FUNCTIONS.values()
    if (name := row.name_in("scipy")) and row.name_in("ballmath")
}
