"""A model's kernel matrix on its training rows, and enclosures of its products with vectors."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from kernelproofs.certificate.enclosure import Formula
from kernelproofs.certificate.intervals import EPS, TINY, Intervals, point
from kernelproofs.certificate.profiles import BallProgram, Product
from kernelproofs.codegen.parameters import layout
from kernelproofs.codegen.singularities import Removed
from kernelproofs.errors import InputError
from kernelproofs.estimators import kernels
from kernelproofs.estimators.inputs import input_errors
from kernelproofs.estimators.messages import DataError
from kernelproofs.estimators.validity.lookup import covering_proof
from kernelproofs.formula.functions import FUNCTIONS
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.readers import dispatch
from kernelproofs_solvers import threads
from kernelproofs_solvers.ballmath import LIBM_ULPS, SPECIAL_ERROR
from kernelproofs_solvers.matrices import gram

Array = Any

_WIDTH = 256
_AREA = 2**15
_SPECIAL = {"erf", "factorial", *(name for name, row in FUNCTIONS.items() if row.name_in("scipy"))}


@dataclass(frozen=True)
class EnclosedMatrix:
    """`block(rows, columns)` encloses that part of the matrix. Only a formula has `points` and a `profile`.

    The profile is the formula as fast loops on balls. Products use it, and `block` only for values it cannot bound.
    `size` counts the rows of the data. Any points after those are a model's own support vectors.
    """

    size: int
    block: Callable[[Array, Array], Intervals]
    assumptions: tuple[str, ...]
    points: Array = None
    is_proved: bool = False
    area: int = _AREA
    profile: BallProgram | None = None

    def times(self, rows: Array, columns: Array, weights: Intervals) -> Intervals:
        """K[rows][:, columns] @ weights, which has two columns."""
        lo, hi = np.zeros((2, len(rows), 2))
        if not len(columns):
            return Intervals(lo, hi)
        if self.profile and self.profile.is_linear:
            found = _linear_product(self.profile, rows, columns, weights)
            if np.isfinite(found.hi - found.lo).all():
                return found
        quick = self.profile and Product(self.profile, columns, weights)
        height = quick.height if quick else self.area // min(_WIDTH, len(columns))

        def by_intervals(rows: Array, place: slice | Array) -> Intervals:
            return self._product(rows, columns[place], weights[place])

        @np.errstate(all="ignore")
        def fill(part: slice) -> None:
            terms = (by_intervals(rows[part], place) for place in gram.parts(len(columns), _WIDTH))
            total = quick.on(rows[part], by_intervals) if quick else sum(terms, point(0.0))
            lo[part], hi[part] = total.lo, total.hi

        parts = gram.parts(len(rows), height)
        # A user's callable may not be safe to call from several threads.
        if not quick:
            for part in parts:
                fill(part)
        else:
            with threads.own_cores():
                threads.spread(fill, parts)
        return Intervals(lo, hi)

    def _product(self, rows: Array, columns: Array, weights: Intervals) -> Intervals:
        K = self.block(rows, columns)
        if not np.isfinite(width := K.hi - K.lo).all():
            i, j = np.argwhere(~np.isfinite(width))[0]
            raise DataError("the kernel is undefined, or cannot be bounded, on ", [rows[i], columns[j]])
        return _times(K.lo, weights, len(columns), width @ weights.size)


def _times(matrix: Array, weights: Intervals, terms: int, extra: Array = 0.0) -> Intervals:
    """Encloses matrix @ weights, widened by `extra`, and by the rounding error of sums of this many `terms`."""
    error, sizes = (terms + 8) * EPS, abs(matrix)
    radius = extra + error * (sizes @ weights.size) + sizes @ (weights.hi - weights.lo)
    middle, radius = matrix @ weights.lo, (1 + error) * radius + TINY
    return Intervals(middle - radius, middle + radius)


def _linear_product(profile: BallProgram, rows: Array, columns: Array, weights: Intervals) -> Intervals:
    """X (Z' weights), which visits no pair of rows."""
    places = gram.parts(len(columns), _WIDTH)
    normal = sum((_times(profile.points[columns[at]].T, weights[at], _WIDTH) for at in places), point(0.0))
    return _times(profile.points[rows], normal, profile.terms)


def kernel_matrix(model: Any, X: Any) -> EnclosedMatrix:
    kernel = getattr(model, "kernel_", model.kernel)
    if kernels.is_precomputed(kernel):
        return _precomputed(X)
    if callable(kernel):
        return _called(partial(kernel, **getattr(model, "kernel_params_", {})), X)
    if hasattr(model, "kernel_params_"):
        return formula_matrix(kernel, model.kernel_params_, X)
    # scikit-learn keeps the gamma that it used in private.
    return formula_matrix(kernel, {"gamma": model._gamma, "degree": model.degree, "coef0": model.coef0}, X)


def formula_matrix(formula: Any, values: Any, X: Any) -> EnclosedMatrix:
    points = _numbers(X)
    text, (count, features) = dispatch.read(formula).text, points.shape
    kernel = read_kernel(text, features)
    bound = Formula(layout(kernel).steps, layout(kernel).checked(values, features), features)
    assumptions = [
        f"compiled elementary functions err by at most {LIBM_ULPS} units in the last place",
        "SymPy's rearrangement of the formula keeps its value",
    ]
    if bound.plan.uses(Removed):
        assumptions.append("the limits at removable singularities are those that `kernelproofs codegen` prints")
    if kernel.tree.uses(*_SPECIAL):
        assumptions.append(
            f"special functions, SciPy's and the C library's, err by at most {SPECIAL_ERROR:g} of their size"
        )

    def block(rows: Array, columns: Array) -> Intervals:
        return bound.block(points[rows], points[columns])

    # The model's own proof is not used, as the model or the data may have changed since `fit`. A cached one may be.
    is_proved = bool(covering_proof(text, {name: values[name] for name in kernel.parameters}, points, np.arange(count)))
    return EnclosedMatrix(count, block, tuple(assumptions), points, is_proved, profile=BallProgram(bound, points))


def _numbers(X: Any) -> Array:
    with input_errors():
        array = check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X")
    if sparse.issparse(array):
        array = sparse.csr_array(array, copy=not array.has_canonical_format)
        array.sum_duplicates()
    return array


def _precomputed(X: Any) -> EnclosedMatrix:
    K = _numbers(X)
    if K.shape[0] != K.shape[1]:
        raise InputError(f"a precomputed kernel matrix must be square, not {K.shape[0]} by {K.shape[1]}")
    return EnclosedMatrix(
        K.shape[0], lambda i, j: point(kernels.dense(K[np.ix_(i, j)])), ("the matrix given is the exact kernel",)
    )


def _called(kernel: Callable[[Any, Any], Any], X: Any) -> EnclosedMatrix:
    X = X.tocsr() if sparse.issparse(X) else X
    if not sparse.issparse(X) and (hasattr(X, "shape") or isinstance(X[0], list)):
        # As in `fit`, a table of numbers reaches the callable as an array, and anything else as it is.
        with suppress(TypeError, ValueError):
            X = np.asarray(X, np.float64)

    def block(rows: Array, columns: Array) -> Intervals:
        values = point(kernels.dense(kernel(kernels.take(X, rows), kernels.take(X, columns))))
        if np.shape(values.lo) != (len(rows), len(columns)):
            raise InputError(f"the kernel returned shape {np.shape(values.lo)}, not {(len(rows), len(columns))}")
        return values

    assumption = "the values that the callable returns are the exact kernel"
    return EnclosedMatrix(gram.count(X), block, (assumption,), area=8 * _AREA)
