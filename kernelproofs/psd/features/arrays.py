"""Evaluates a feature map on the rows of an array, in float64, and in balls where that would fail."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kernelproofs.algebra import display
from kernelproofs.algebra.separation import term
from kernelproofs.checker.features.shells import ball
from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import ONE, Apply, Node
from kernelproofs.psd.features.rounding import CONSTANT_BITS, EPS, rounded
from kernelproofs.psd.features.squares import Square
from kernelproofs.sampling.floats import FloatEvaluator

Array = NDArray[np.float64]

_BLOCK_ENTRIES, _MIN_BLOCK_ROWS = 2**17, 256
_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
# Rows scaled onto the sphere or the simplex in float32 are this close to it.
_EQUALITY_TOLERANCE = 1e-6
_TOLERANCE = 1e-10  # the greatest relative error of a feature in float64
# What underflow loses stays under 1e-200 while the other factors of a term are together below this.
_NEGLIGIBLE, _MAX_AMPLIFICATION = 2.0**-1000, 1e100
_PRECISIONS = (128, 512, CONSTANT_BITS, 10_000, 40_000)


class ArrayMap:
    """Each distinct factor is computed once; the basis is their products, and the features its combinations."""

    def __init__(self, squares: Sequence[Square], names: Sequence[str], conditions: Sequence[Node]) -> None:
        self.squares, self.names, self.conditions = squares, names, conditions
        basis = {f: k for k, f in enumerate(dict.fromkeys(f for square in squares for _, f in square.terms))}
        factors = {f: k + 1 for k, f in enumerate(dict.fromkeys(f for function in basis for f in function.factors()))}
        self.factors = [ONE, *(display.as_tree(term((factor,))) for factor in factors)]
        # Factor 0 pads the shorter products.
        self.table = np.zeros((max([1, *(len(list(f.factors())) for f in basis)]), len(basis)), dtype=np.intp)
        for function, k in basis.items():
            places = [factors[factor] for factor in function.factors()]
            self.table[: len(places), k] = places
        self.columns = [basis[function] for square in squares for _, function in square.terms]
        self.starts = list(accumulate((len(square.terms) for square in squares), initial=0))
        self._exact: dict[tuple[int, int], tuple[Any, list[Any]]] = {}
        with balls.precision(CONSTANT_BITS):
            constants = [self._constants(k, CONSTANT_BITS) for k in range(len(squares))]
        self.roots = np.array([_nearest(root) for root, _ in constants]).reshape(-1, 1)
        entries = np.array([_nearest(entry) for _, row in constants for entry in row])
        self.weights = csr_array((entries, self.columns, self.starts), shape=(len(squares), len(basis)))
        self.scale = np.max(self.roots, initial=1.0) * np.max(abs(entries), initial=1.0)
        # Only a feature with several terms can cancel.
        self.sums = np.flatnonzero(np.diff(self.starts) > 1)
        self.sizes = abs(self.weights[self.sums])

    def _constants(self, k: int, bits: int) -> tuple[Any, list[Any]]:
        """The root of a feature's weight, and the coefficients of its terms. `bits` is the precision in force."""
        if (k, bits) not in self._exact:
            square = self.squares[k]
            self._exact[k, bits] = ball(square.weight).nonnegative_part().sqrt(), [ball(c) for c, _ in square.terms]
        return self._exact[k, bits]

    def __call__(self, X: Any) -> Array:
        points = _read_points(X, len(self.names))
        result = np.empty((len(points), self.weights.shape[0]))
        step = max(_MIN_BLOCK_ROWS, _BLOCK_ENTRIES // max(1, *self.weights.shape))
        with np.errstate(all="ignore"):
            for start in range(0, len(points), step):
                result[start : start + step] = self._block(points[start : start + step], start).T
        return result

    def _block(self, points: Array, start: int) -> Any:
        coordinates = dict(zip(self.names, np.ascontiguousarray(points.T), strict=True))
        floats = FloatEvaluator(len(self.names), coordinates, 1)
        for condition in self.conditions:
            _require(_meets(condition, floats), start, f"is outside the domain, which needs {show(condition)[:80]}")
        values, shares = np.empty((len(self.factors), len(points))), np.zeros(len(points))
        for k, factor in enumerate(self.factors):
            values[k], error = rounded(factor, coordinates)
            if np.any(error):
                shares = np.maximum(shares, np.where(error <= _NEGLIGIBLE, 0.0, error / abs(values[k])))
        basis = values[self.table[0]]
        for places in self.table[1:]:
            basis *= values[places]
        features = self.weights @ basis
        share = len(self.table) * (shares + 2 * EPS)  # the relative error of each term
        is_lost = ~(share <= _TOLERANCE) | ~(self._amplification(values) <= _MAX_AMPLIFICATION)
        cancelled = self._cancelled(features, basis, share, points)
        features *= self.roots
        for row in np.flatnonzero(is_lost | cancelled.any(axis=0)):
            doubtful = np.arange(len(features)) if is_lost[row] else self.sums[cancelled[:, row]]
            features[doubtful, row] = self._in_balls(points[row], doubtful.tolist())
            if not np.isfinite(features[:, row]).all():
                raise InputError(f"row {start + row} of X has a feature that is undefined, or too large for float64")
        return features

    def _amplification(self, values: Array) -> Any:
        """For each point, a bound on any term, and on any product of some of its factors."""
        sizes = np.maximum(abs(values), 1.0)
        bound = self.scale * sizes.max(axis=0) ** len(self.table)
        # That assumes a term made only of the largest factor. Where it is too large, bound each term by itself.
        large = np.flatnonzero(bound > _MAX_AMPLIFICATION)
        terms = math.prod(sizes[:, large][places] for places in self.table)
        bound[large] = self.scale * np.max(terms, axis=0, initial=1.0)
        return bound

    def _cancelled(self, features: Array, basis: Array, share: Array, points: Array) -> Any:
        """Which of the `sums` have lost their digits, as that of (x - 100)^8 does near 100."""
        errors, sums = share * (self.sizes @ abs(basis)), features[self.sums]
        cancelled = errors > _TOLERANCE * abs(sums)
        if cancelled.any():
            # On whole numbers, terms often cancel exactly. Such a zero need only be small beside the rest of its row.
            are_whole = (points == np.rint(points)).all(axis=1)
            is_small = errors * self.roots[self.sums] <= _TOLERANCE * abs(features * self.roots).max(axis=0)
            cancelled &= ~((sums == 0) & are_whole & is_small)
        return cancelled

    def _in_balls(self, point: Array, wanted: list[int]) -> list[float]:
        """These features of one point, at the first precision that gives all their digits; NaN if none does."""
        exact = {name: balls.exact(Fraction(entry)) for name, entry in zip(self.names, point.tolist(), strict=True)}
        found = dict.fromkeys(wanted, math.nan)
        for bits in _PRECISIONS:
            factor = cache(lambda place: Evaluator(len(self.names), exact)(self.factors[place]))
            with balls.precision(bits), suppress(balls.Undecided):
                try:
                    found |= {k: self._feature(k, bits, factor) for k in wanted if math.isnan(found[k])}
                except balls.Undefined:
                    break
            if not any(map(math.isnan, found.values())):
                break
        return list(found.values())

    def _feature(self, k: int, bits: int, factor: Callable[[int], Any]) -> float:
        root, coefficients = self._constants(k, bits)
        products = self.table[:, self.columns[self.starts[k] : self.starts[k + 1]]].T.tolist()
        terms = (c * math.prod(map(factor, places)) for c, places in zip(coefficients, products, strict=True))
        return _nearest(root * sum(terms))


def _nearest(value: Any) -> float:
    """The ball as a float, or NaN if it is too wide to give one."""
    if float(value.abs_upper()) == 0:
        return 0.0
    return float(value) if value.rel_accuracy_bits() > 55 else math.nan


def _meets(condition: Node, floats: FloatEvaluator) -> Any:
    assert isinstance(condition, Apply)
    left, right = map(floats, condition.args)
    return abs(left - right) <= _EQUALITY_TOLERANCE if condition.op == "==" else _COMPARISONS[condition.op](left, right)


def _require(rows: Any, start: int, fault: str) -> None:
    if not rows.all():
        raise InputError(f"row {start + int(np.argmin(rows))} of X {fault}")


def _read_points(X: Any, dim: int) -> Array:
    try:
        given = np.asarray(X.toarray() if hasattr(X, "toarray") else X)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"its entries are of type {given.dtype}")
        points = given.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"X must be an array of real numbers: {error}") from None
    points = points[:, None] if points.ndim == dim == 1 else points
    if points.ndim != 2 or points.shape[1] != dim:
        raise InputError(f"X must have shape (points, {dim}), with a row for each point, not {points.shape}")
    _require(np.isfinite(points).all(axis=1), 0, "contains NaN or infinity")
    return points
