"""What generated kernels need besides `vectormath`: special functions, and the edges of domains.

The special functions are SciPy's. They work in float64, and make the loop that calls them scalar.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import get_cython_function_address, overload
from scipy import special
from scipy.special import cython_special

from kernelproofs_solvers.vectormath import inlined

_MAX_FACTORS = 1000


def _linked(name: str) -> Callable[[Any, Any], Any]:
    """SciPy's function of two reals. It is linked by name, as an address could not be cached."""
    (export,) = (
        export
        for export, capsule in cython_special.__pyx_capi__.items()
        if re.fullmatch(rf"(__pyx_fuse_\d+)?{name}", export) and '"double (double, double, int' in repr(capsule)
    )
    binding.add_symbol(f"kernelproofs_{name}", get_cython_function_address(cython_special.__name__, export))
    external = types.ExternalFunction(f"kernelproofs_{name}", types.float64(types.float64, types.float64, types.intc))

    def function(first: Any, second: Any) -> Any:
        return getattr(special, name)(first, second)

    def compiled(first: Any, second: Any) -> Any:
        return external(first, second, 0)

    # Numba names machine code after the function.
    compiled.__qualname__ = name
    overload(function, strict=False)(lambda first, second: compiled)
    return function


besseli, besselj, besselk, _binom = map(_linked, ("iv", "jv", "kv", "binom"))


@inlined
def binomial(top: Any, bottom: Any) -> Any:
    """The falling factorial over k! for whole k, which is 0 for k < 0; else by the gamma function."""
    if bottom != np.floor(bottom) or bottom > _MAX_FACTORS:
        return _binom(top, bottom)
    value = 1.0 if bottom >= 0 else 0.0
    for j in range(int(max(bottom, 0))):
        value = value * (top - j) / (j + 1)
    return value


@inlined
def nonnegative(t: Any, slack: Any) -> Any:
    """t, where it is not negative; 0, where rounding by `slack` explains that it is; else NaN."""
    return t if t >= 0 else type(t)(0 if t >= -slack else np.nan)


@inlined
def unit(t: Any, slack: Any) -> Any:
    """t in [-1, 1]; the end, where rounding by `slack` explains that it lies beyond; else NaN.

    The last few numbers before an end count as the end too, since acos would turn their rounding
    error into its square root, and k(x, x) would depend on the order of a sum.
    """
    real = type(t)
    if abs(t) < real(1) - real(4) * np.finfo(real).eps:
        return t
    return real(math.copysign(1, t) if abs(t) <= real(1) + slack else np.nan)


@inlined
def entry(family: Any, position: Any) -> Any:
    """The entry at a position that counts from 1, or NaN where there is none."""
    if 1 <= position <= len(family) and position == np.floor(position):
        return family[int(position) - 1]
    return family.dtype.type(np.nan)


@inlined
def lenient(base: Any, slack: Any, exponent: Any) -> Any:
    """The base of a power, which may be negative only if the exponent is whole."""
    least = type(base)(-np.inf if exponent == np.floor(exponent) else 0)
    return base if base >= least else nonnegative(base, slack)
