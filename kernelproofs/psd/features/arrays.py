"""Evaluates a feature map on the rows of an array, in float64, and in balls where that would fail."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from kernelproofs.checker.algebra import display
from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Apply, Node
from kernelproofs.psd.features.separation import term
from kernelproofs.psd.features.shells import ball
from kernelproofs.psd.features.squares import Square
from kernelproofs.psd.witnesses.floats import Floats

Array = NDArray[np.float64]

_BLOCK_ENTRIES, _MIN_BLOCK_ROWS = 2**17, 256
_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
# Rows scaled onto the sphere or the simplex in float32 are this close to it.
_EQUALITY_TOLERANCE = 1e-6
_MAX_CANCELLATION = 1e5
_BITS, _TOLERANCE = 2200, 2.0**-60  # enough bits for terms that span all of float64's range


class ArrayMap:
    """Each distinct factor is computed once; the basis is their products, and the features its combinations."""

    def __init__(self, squares: Sequence[Square], names: Sequence[str], conditions: Sequence[Node]) -> None:
        from scipy.sparse import csr_array

        self.names, self.conditions = names, conditions
        basis = {f: k for k, f in enumerate(dict.fromkeys(f for square in squares for _, f in square.terms))}
        factors = {f: k + 1 for k, f in enumerate(dict.fromkeys(f for function in basis for f in function.factors()))}
        self.factors = [display.as_tree(term((factor,))) for factor in factors]
        # Row 0 of the factors' values is 1, and pads the shorter products.
        self.table = np.zeros((max([1, *(len(list(f.factors())) for f in basis)]), len(basis)), dtype=np.intp)
        for function, k in basis.items():
            places = [factors[factor] for factor in function.factors()]
            self.table[: len(places), k] = places
        with balls.precision(_BITS):
            roots = [ball(square.weight).nonnegative_part().sqrt() for square in squares]
            self.entries = [root * ball(c) for root, s in zip(roots, squares, strict=True) for c, _ in s.terms]
        entries = list(map(float, self.entries))
        self.columns = [basis[function] for square in squares for _, function in square.terms]
        self.starts = list(accumulate((len(square.terms) for square in squares), initial=0))
        self.weights = csr_array(
            (entries, self.columns, self.starts), shape=(len(squares), len(basis)), dtype=np.float64
        )
        self.sizes = csr_array((np.abs(entries), self.columns, self.starts), shape=self.weights.shape)

    def __call__(self, X: Any) -> Array:
        points = _read_points(X, len(self.names))
        result = np.empty((len(points), self.weights.shape[0]))
        step = max(_MIN_BLOCK_ROWS, _BLOCK_ENTRIES // max(1, *self.weights.shape))
        with np.errstate(all="ignore"):
            for start in range(0, len(points), step):
                result[start : start + step] = self._block(points[start : start + step], start).T
        return result

    def _block(self, points: Array, start: int) -> Any:
        floats = Floats(len(self.names), dict(zip(self.names, np.ascontiguousarray(points.T), strict=True)), 1)
        for condition in self.conditions:
            _require(_meets(condition, floats), start, f"is outside the domain, which needs {show(condition)[:80]}")
        values = np.stack([np.ones(len(points)), *map(floats, self.factors)])
        basis = values[self.table[0]]
        for places in self.table[1:]:
            basis *= values[places]
        features = self.weights @ basis
        for row in np.flatnonzero(self._is_doubtful(features, basis)):
            features[:, row] = self._in_balls(points[row])
            if not np.isfinite(features[:, row]).all():
                raise InputError(f"row {start + row} of X has a feature that is undefined, or too large for float64")
        return features

    def _is_doubtful(self, features: Array, basis: Array) -> Any:
        """The points at which a part has overflowed, or terms have cancelled, as those of (x - 100)^8 do near 100."""
        doubtful = ~np.isfinite(features).all(axis=0)
        if self.weights.nnz > len(features):
            doubtful |= (self.sizes @ abs(basis)).max(axis=0) > _MAX_CANCELLATION * abs(features).max(axis=0)
        return doubtful

    def _in_balls(self, point: Array) -> list[float]:
        """The features of one point, with NaN for each if one has no value."""
        exact = {name: balls.exact(Fraction(entry)) for name, entry in zip(self.names, point.tolist(), strict=True)}
        with balls.precision(_BITS):
            try:
                values = [arb(1), *map(Evaluator(len(self.names), exact), self.factors)]
            except ArithmeticError:
                return [math.nan] * self.weights.shape[0]
            basis = [math.prod(values[place] for place in places) for places in self.table.T.tolist()]
            terms = [entry * basis[k] for entry, k in zip(self.entries, self.columns, strict=True)]
            sums = [sum(terms[first:last]) for first, last in pairwise(self.starts)]
            return [float(s) if s.rad() <= _TOLERANCE * max(1, abs(s.mid())) else math.nan for s in map(arb, sums)]


def _meets(condition: Node, floats: Floats) -> Any:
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
