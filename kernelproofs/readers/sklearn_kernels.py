"""The formula of a `sklearn.gaussian_process.kernels` object, at its present hyperparameters.

Each number is written as the shortest decimal that rounds to it. Where a formula is singular, the language takes the
limit of the whole of it, and so loses any jump there. Beside a part that jumps, singular parts are therefore written
with their value in place.
"""

from __future__ import annotations

import math
import numbers
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelproofs.errors import InputError
from kernelproofs.readers.source import Source

_MODULE = "sklearn.gaussian_process.kernels"
_APART = "sign(norm(x - z))"
_SAME = f"(1 - {_APART})"
_CHI_SQUARED = "sum((x[i] - z[i])^2/(x[i] + z[i]))"
_FILLED_CHI_SQUARED = "sum((x[i] - z[i])^2/(x[i] + z[i] + 1 - sign(x[i] + z[i])))"
_MAX_EXPANDED = 30
# scikit-learn leaves a zero vector as it is, so its cosine kernel is 0 there, not undefined.
_COSINE = "dot(x, z)/((norm(x) + 1 - sign(norm(x)))*(norm(z) + 1 - sign(norm(z))))"
_OPERANDS = {"Sum": ("k1", "k2"), "Product": ("k1", "k2"), "Exponentiation": ("kernel",)}
# These are positive everywhere, and 1 on the diagonal.
_NORMALISED = ("RBF", "Matern", "RationalQuadratic", "ExpSineSquared", "rbf", "laplacian", "chi2")
_METRICS = {
    "linear": "dot(x, z)",
    "poly": "({gamma}*dot(x, z) + {coef0})^{degree}",
    "polynomial": "({gamma}*dot(x, z) + {coef0})^{degree}",
    "rbf": "exp(-{gamma}*norm(x - z)^2)",
    "laplacian": "exp(-{gamma}*norm1(x - z))",
    "sigmoid": "tanh({gamma}*dot(x, z) + {coef0})",
    "chi2": "exp(-{gamma}*{chi_squared})",
    "additive_chi2": "-{chi_squared}",
    "cosine": _COSINE,
}


def source_of(obj: object, is_claim: bool = False) -> Source | None:
    if is_claim or (text := formula_of(obj)) is None:
        return None
    return Source(
        text,
        dim=dimension_of(obj),
        counted="length scales",
        needs_nonnegative=bool(_parts(obj, "chi2", "additive_chi2")),
        has_noise=_added(obj) is not None,
        runnable=obj,
    )


def formula_of(obj: object) -> str | None:
    """The formula, or None if the object or a part of it is not one of scikit-learn's own kernels.

    `WhiteKernel` is the noise level where x = z and 0 elsewhere, as `kernel(X)` is on distinct rows.
    """
    if not all(map(_kind, _parts(obj))):
        return None
    return _formula(obj, _filled if _parts(obj, "WhiteKernel", "cosine") else _plain)


def without_noise(obj: object) -> str:
    """The formula of `kernel(X, Y)`, in which white noise is 0. Its singular parts stand for their limits."""
    return _noiseless(obj) or "0"


def noise_of(obj: object) -> str | None:
    """The formula of what `kernel(X)` adds to that on the diagonal, or None if the object has no white noise."""
    added = _added(obj)
    return None if added is None else f"({added})*{_SAME}"


def may_divide_by_zero(obj: object) -> bool:
    """Whether it has a negative power of something that is not plainly positive."""
    powers = [part for part in _parts(obj, "Exponentiation") if part.exponent < 0]
    return any(not _is_positive(part) for power in powers for part in _parts(power.kernel))


def dimension_of(obj: object) -> int | None:
    """The dimension that per-feature length scales fix, if there are any."""
    counts = {len(_length_scales(part)) for part in _parts(obj, "RBF", "Matern")} - {1}
    if len(counts) > 1:
        raise InputError(f"the kernel's parts have length scales for different numbers of features: {sorted(counts)}")
    return counts.pop() if counts else None


def _kind(obj: Any) -> str:
    """The scikit-learn class whose `__call__` the object runs, or a `PairwiseKernel`'s metric. Empty for any other."""
    # Whoever holds such an object has loaded scikit-learn; nobody else should wait for it.
    module = sys.modules.get(_MODULE)
    if module is None or not isinstance(obj, module.Kernel):
        return ""
    if type(obj).__call__ is module.PairwiseKernel.__call__:
        return obj.metric if isinstance(obj.metric, str) and obj.metric in _METRICS else ""
    return next((name for name in (*_OPERANDS, *_WRITERS) if type(obj).__call__ is getattr(module, name).__call__), "")


def _operands(obj: Any) -> list[Any]:
    return [getattr(obj, attribute) for attribute in _OPERANDS.get(_kind(obj), ())]


def _parts(obj: Any, *kinds: str) -> list[Any]:
    """The object and everything under it, or only those of these kinds."""
    own = [obj] if not kinds or _kind(obj) in kinds else []
    return own + [part for operand in _operands(obj) for part in _parts(operand, *kinds)]


def _is_positive(part: Any) -> bool:
    """Of a sum, product or power: given that its operands are."""
    return _kind(part) in (*_OPERANDS, *_NORMALISED) or (_kind(part) == "ConstantKernel" and part.constant_value > 0)


def _formula(obj: Any, leaf: Callable[[Any], str]) -> str:
    operands = [_formula(operand, leaf) for operand in _operands(obj)]
    return _joined(obj, operands) if operands else leaf(obj)


def _joined(obj: Any, operands: list[str]) -> str:
    if _kind(obj) == "Sum":
        return " + ".join(operands)
    if _kind(obj) == "Exponentiation":
        return f"({operands[0]})^{_number(obj.exponent, 'exponent')}"
    are_bare = [_kind(operand) in ("ConstantKernel", "RBF") for operand in _operands(obj)]
    return "*".join(text if is_bare else f"({text})" for text, is_bare in zip(operands, are_bare, strict=True))


def _plain(obj: Any) -> str:
    return _pairwise(obj) if _kind(obj) in _METRICS else _WRITERS[_kind(obj)](obj)


def _filled(obj: Any) -> str:
    """With no singular point."""
    if _kind(obj) == "Matern":
        return _matern(obj, is_filled=True)
    return _pairwise(obj, _FILLED_CHI_SQUARED) if _kind(obj) in _METRICS else _plain(obj)


def _noiseless(obj: Any) -> str | None:
    """None stands for 0. A factor beside 0 stays if it has a power, which may be undefined."""
    if not (operands := list(map(_noiseless, _operands(obj)))):
        return None if _kind(obj) == "WhiteKernel" else _plain(obj)
    if _kind(obj) == "Sum":
        return " + ".join(filter(None, operands)) or None
    if None in operands and not _parts(obj, "Exponentiation"):
        return None
    return _joined(obj, [operand or "0" for operand in operands])


def _on_diagonal(obj: Any) -> str:
    """A formula with no singular part that has, where x = z, the value without noise."""

    def leaf(part: Any) -> str:
        name = _kind(part)
        return "1" if name in _NORMALISED else "0" if name in ("WhiteKernel", "additive_chi2") else _plain(part)

    return f"({_formula(obj, leaf)})"


def _added(obj: Any) -> str | None:
    """What white noise adds on the diagonal. It is multiplied out, so that a proof can see the sign of each term."""
    if _kind(obj) == "WhiteKernel":
        return _number(obj.noise_level, "noise_level")
    added = list(map(_added, _operands(obj)))
    if _kind(obj) == "Sum" or not any(added):
        return " + ".join(filter(None, added)) or None
    if _kind(obj) == "Product":
        (first, second), (to_first, to_second) = map(_on_diagonal, _operands(obj)), added
        pairs = [(to_first, second), (first, to_second), (to_first, to_second)]
        return " + ".join(f"({left})*({right})" for left, right in pairs if left and right)
    base, noise, exponent = _on_diagonal(obj.kernel), f"({added[0]})", _number(obj.exponent, "exponent")
    if not (exponent.isdecimal() and 1 <= (count := int(exponent)) <= _MAX_EXPANDED):
        return f"({base} + {noise})^{exponent} - {base}^{exponent}"
    mixed = [f"{math.comb(count, k)}*{base}^{count - k}*{noise}^{k}" for k in range(1, count)]
    return " + ".join([*mixed, f"{noise}^{count}"])


def _number(value: Any, name: str) -> str:
    entries = np.ravel(value)
    if len(entries) != 1 or not isinstance(entries[0], numbers.Real) or not math.isfinite(entries[0]):
        raise InputError(f"the kernel's {name} must be one finite number, not {value!r}")
    if name == "nu" and entries[0] <= 0:
        raise InputError(f"the kernel's nu must be positive, not {value!r}")
    if name in ("length_scale", "periodicity", "alpha") and entries[0] == 0:
        raise InputError(f"the kernel divides by its {name}, which must not be 0")
    text = repr(float(entries[0])).removesuffix(".0")
    return f"({text})" if text.startswith("-") else text


def _template(text: str, *names: str) -> Callable[[Any], str]:
    return lambda obj: text.format(*(_number(getattr(obj, name), name) for name in names))


def _length_scales(obj: Any) -> list[str]:
    scales = np.squeeze(obj.length_scale)
    if scales.ndim > 1 or not scales.size:
        raise InputError(f"length_scale must be a number or one for each feature, not {obj.length_scale!r}")
    return [_number(scale, "length_scale") for scale in np.atleast_1d(scales)]


def _squared_distance(obj: Any) -> str:
    scales = _length_scales(obj)
    if len(scales) == 1:
        return f"norm(x - z)^2/{scales[0]}^2"
    return f"({' + '.join(f'(x{k} - z{k})^2/{scale}^2' for k, scale in enumerate(scales, 1))})"


def _rbf(obj: Any) -> str:
    return f"exp(-{_squared_distance(obj)}/2)"


def _matern(obj: Any, *, is_filled: bool = False) -> str:
    if obj.nu == math.inf:
        return _rbf(obj)
    scales, nu = _length_scales(obj), _number(obj.nu, "nu")
    # The distance is taken after scaling, so the sign of a length scale does not matter.
    r = f"norm(x - z)/{scales[0].strip('(-)')}" if len(scales) == 1 else f"sqrt{_squared_distance(obj)}"
    closed_forms = {
        "0.5": f"exp(-{r})",
        "1.5": f"(1 + sqrt(3)*{r})*exp(-sqrt(3)*{r})",
        "2.5": f"(1 + sqrt(5)*{r} + 5*{_squared_distance(obj)}/3)*exp(-sqrt(5)*{r})",
    }
    if is_filled and nu not in closed_forms:
        return f"{_APART}*{_bessel_form(nu, f'({r} + {_SAME})')} + {_SAME}"
    return closed_forms.get(nu, _bessel_form(nu, r))


def _bessel_form(nu: str, r: str) -> str:
    return f"2^(1 - {nu})/gamma({nu})*(sqrt(2*{nu})*{r})^{nu}*besselk({nu}, sqrt(2*{nu})*{r})"


def _pairwise(obj: Any, chi_squared: str = _CHI_SQUARED) -> str:
    given = {"coef0": 1, "degree": 3, **(obj.pairwise_kernels_kwargs or {})}
    values = {name: _number(given[name], name) for name in ("coef0", "degree")}
    by_default = obj.gamma is None and obj.metric != "chi2"
    gamma = "(1/n)" if by_default else _number(obj.gamma, "gamma")
    return _METRICS[obj.metric].format(gamma=gamma, chi_squared=chi_squared, **values)


_WRITERS: dict[str, Callable[[Any], str]] = {
    "ConstantKernel": _template("{}", "constant_value"),
    "WhiteKernel": _template(f"{{}}*{_SAME}", "noise_level"),
    "DotProduct": _template("dot(x, z) + {}^2", "sigma_0"),
    "RationalQuadratic": _template("(1 + norm(x - z)^2/(2*{0}*{1}^2))^(-{0})", "alpha", "length_scale"),
    "ExpSineSquared": _template("exp(-2*sin(pi*norm(x - z)/{})^2/{}^2)", "periodicity", "length_scale"),
    "RBF": _rbf,
    "Matern": _matern,
}
