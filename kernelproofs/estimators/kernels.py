"""From an estimator's `kernel` option to plain data, and from that to a kernel matrix."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import _safe_indexing  # public, despite the name

from kernelproofs.codegen.cache import remembered
from kernelproofs.codegen.compiled import compile_kernel
from kernelproofs.codegen.linear import linear_form
from kernelproofs.codegen.parameters import layout
from kernelproofs.codegen.sparse.compiled import compile_sparse
from kernelproofs.errors import InputError
from kernelproofs.estimators.messages import DataError, Term
from kernelproofs.formula.kernel import Kernel, read_kernel
from kernelproofs.formula.printer import show
from kernelproofs.readers import dispatch
from kernelproofs.readers.parameters import by_formula_names
from kernelproofs_solvers import threads
from kernelproofs_solvers.matrices.gram import DenseGram, KernelMatrix, batches, count
from kernelproofs_solvers.matrices.linear import LinearGram, SparseLinearGram
from kernelproofs_solvers.matrices.precomputed import CalledGram, StoredGram
from kernelproofs_solvers.matrices.sparse import SparseGram
from kernelproofs_solvers.matrices.tiles import Array

PRECOMPUTED = "precomputed"
_DENSE_ENOUGH = 0.25  # from this share of nonzeros, a dense copy is at most twice the size, and faster
_SMALL = 2**18  # up to this many entries, sparsity cannot repay compiling its loops
_LEAST_VARIANCE = 2.0**-1000


def is_precomputed(kernel: Any) -> bool:
    return isinstance(kernel, str) and kernel == PRECOMPUTED


def is_function(kernel: Any) -> bool:
    return callable(kernel) and not ("sympy" in sys.modules and isinstance(kernel, sys.modules["sympy"].Basic))


def is_formula(kernel: Any) -> bool:
    return not (is_precomputed(kernel) or is_function(kernel))


def as_linear(kernel: Any, values: Mapping[str, Any], X: Any) -> tuple[float, float] | None:
    """(a, b) if the kernel is a*dot(x, z) + b, in the dimension of X."""
    return linear_form(formula(kernel, X.shape[1]), values, X.shape[1]) if is_formula(kernel) else None


@remembered
def formula(text: str, features: int) -> Kernel:
    return read_kernel(text, features)


@lru_cache(maxsize=256)
def described(text: str, features: int) -> tuple[str, tuple[str, ...]]:
    """A kernel's text as it is read, and its parameters."""
    if is_precomputed(text):
        return text, ()
    return show(formula(text, features).tree), tuple(formula(text, features).parameters)


def check_values(text: str, values: Mapping[str, Any], features: int) -> None:
    """Raise unless each of a kernel's parameters has a valid value."""
    if not is_precomputed(text):
        parameters = layout(formula(text, features))
        if missing := [name for name in parameters.names if name not in values]:
            raise DataError(f"the kernel's parameter {missing[0]} has no value; give it ", Term.IN_PARAMETERS)
        parameters.checked(values, features)


def formula_parameters(options: Any) -> dict[str, Any]:
    """An estimator's `kernel_params`, under the names that a formula has for them once it is read."""
    return by_formula_names(options.kernel_params or {})


def resolve(options: Any, X: Any, weights: Array) -> tuple[Any, dict[str, Any]]:
    """An estimator's `kernel_` and `kernel_params_`, with a valid value for each of a formula's parameters."""
    if is_function(options.kernel):
        return options.kernel, dict(options.kernel_params or {})
    text, names = described(dispatch.read(options.kernel).text, X.shape[1])
    if stray := [name for name in formula_parameters(options) if name not in names]:
        hint = f"its parameters are {', '.join(names)}" if names else "it has none"
        raise DataError(Term.PARAMETERS, f" names {stray[0]!r}, which is not a parameter of {text}; {hint}")
    values = {"gamma": options.gamma, "degree": options.degree, "coef0": options.coef0, **formula_parameters(options)}
    if "gamma" in names and isinstance(rule := values["gamma"], str) and rule in ("scale", "auto"):
        values["gamma"] = 1 / X.shape[1] if rule == "auto" else _scale_gamma(X, weights)
    values = {name: _plain(values[name]) for name in names if name in values}
    check_values(text, values, X.shape[1])
    return text, values


def _plain(value: Any) -> Any:
    """A copy, so that the model does not change with the caller's array."""
    return value.item() if isinstance(value, np.generic) else np.array(value) if np.iterable(value) else value


def _scale_gamma(X: Any, weights: Array) -> float:
    """1 / (features * the weighted variance of all entries), or 1 if they are all equal."""
    features, used = X.shape[1], np.flatnonzero(weights)
    share, width = weights / weights.sum(), X.nnz // len(weights) + 1 if sp.issparse(X) else features
    parts = [used[batch] for batch in batches(len(used), width)]
    # Measuring from one of the entries makes the variance of equal entries exactly 0.
    origin = float(X[used[0], 0])
    # BLAS is kept to one thread, as its idle threads would go on spinning on the cores that the fit needs.
    with threads.own_cores(), np.errstate(over="ignore", invalid="ignore"):
        mean = origin + sum(share[rows] @ _power_sums(X[rows], origin, 1) for rows in parts) / features
        total = float(sum(share[rows] @ _power_sums(X[rows], mean, 2) for rows in parts))
    if _LEAST_VARIANCE < total < np.inf:
        return 1 / total
    if all(X[rows].min() == origin == X[rows].max() for rows in parts):
        return 1.0
    fault = "underflows" if total <= _LEAST_VARIANCE else "overflows"
    raise DataError("the variance of ", Term.DATA, f" {fault} float64, so gamma='scale' is undefined; rescale the data")


def _power_sums(X: Any, origin: float, power: int) -> Array:
    """For each row, the sum of (entry - origin)^power."""
    if not sp.issparse(X):
        return np.asarray((X - origin) ** power @ np.ones(X.shape[1]))
    stored = np.diff(X.indptr)
    sums = np.bincount(np.repeat(np.arange(len(stored)), stored), (X.data - origin) ** power, len(stored))
    return np.asarray(sums + (X.shape[1] - stored) * np.float64(-origin) ** power)


def kernel_matrix(
    kernel: Any, values: Mapping[str, Any], X: Any, *, used: Array | None = None, memory: float = 0, movable: bool
) -> KernelMatrix:
    """The matrix of `kernel_` on X. A function's values are kept if they fit in `memory` bytes.

    `movable` says that the caller does not mind where the origin of feature space is. A linear kernel's
    points are then centred like a stationary kernel's, which keeps data far from the origin accurate.
    """
    if is_precomputed(kernel):
        return StoredGram(X)
    if is_function(kernel):
        function = partial(_checked_call, kernel, values)
        return StoredGram(function(X, X)) if 8 * count(X) ** 2 <= memory else CalledGram(function, take, X)
    read, form = formula(kernel, X.shape[1]), as_linear(kernel, values, X)
    if sp.issparse(X) and max(1, X.shape[0]) * X.shape[1] > max(X.nnz / _DENSE_ENOUGH, _SMALL):
        compiled, promise = compile_sparse(read, values, X.shape[1])
        kind: Callable[..., KernelMatrix] = partial(SparseLinearGram, form=form) if form else SparseGram
        arguments: tuple[Any, Any] = X, promise
    else:
        compiled = compile_kernel(read, values, X.shape[1])
        kind = partial(LinearGram, form=form) if form else DenseGram
        arguments = X.toarray() if sp.issparse(X) else X, used
    return kind(replace(compiled, is_stationary=True) if movable and form else compiled, *arguments)


def dense(matrix: Any) -> Array:
    return np.asarray(matrix.toarray() if sp.issparse(matrix) else matrix)


def take(X: Any, rows: Array) -> Any:
    return X[rows] if isinstance(X, np.ndarray) or sp.issparse(X) else _safe_indexing(X, rows)


def _checked_call(function: Callable[..., Any], values: Mapping[str, Any], A: Any, B: Any) -> Array:
    matrix = dense(function(A, B, **values))
    if matrix.shape != (count(A), count(B)) or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"the kernel function must return a real matrix of shape {(count(A), count(B))}, one value for each pair "
            f"of rows, but it returned {matrix.dtype} of shape {matrix.shape}"
        )
    return matrix.astype(np.float64, copy=False)
