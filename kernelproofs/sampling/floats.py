"""A formula's values on arrays of points, in floating point. They only guide a search, and decide nothing."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, cast

import numpy as np
from flint import arb
from numpy.typing import NDArray

from kernelproofs import budget
from kernelproofs.formula.balls import Undecided, exact
from kernelproofs.formula.evaluate import MAX_TERMS
from kernelproofs.formula.functions import FUNCTIONS, Function
from kernelproofs.formula.instance import Instance, Parameter
from kernelproofs.formula.properties import Arithmetic
from kernelproofs.formula.tree import SCALAR, ZERO, Apply, Name, Node, Number, size_node
from kernelproofs_solvers import tasks

Array = NDArray[Any]

_ROUNDING = 2.0**-48
_NOISE = np.random.default_rng(0).uniform(1 - 2.0**-51, 1 + 2.0**-51, 1009)
# Array entries that one budget step pays for.
_PER_STEP = {"gamma": 60, "erf": 60, "^": 300, "sin": 200, "cos": 200, "sinc": 150}


@dataclass(frozen=True)
class FloatEvaluator:
    """Evaluates with broadcasting. A vector or matrix has its rows and columns as the first two axes.

    With `noisy`, every result is disturbed by a rounding error, which shows how far the value can be trusted.
    """

    n: int
    values: Mapping[str, Any]
    axes: int = 3
    noisy: bool = False

    def __call__(self, node: Node) -> Any:
        value = self._value(node)
        if isinstance(node, Apply) and node.op != "coordinate":
            budget.tick(1 + np.size(value) // _PER_STEP.get(node.op, 1200))
            # Negation is exact. Were it disturbed, x - z would not be 0 on the diagonal, where white noise lies.
            if self.noisy and node.op != "neg" and np.ndim(value):
                return value * np.resize(_NOISE, np.shape(value))
        return value

    def given(self, name: str, value: Any) -> FloatEvaluator:
        return replace(self, values={**self.values, name: value})

    def _value(self, node: Node) -> Any:
        match node:
            case Number(value) if node.shape == SCALAR:
                return np.float64(value if value < 1e308 else math.inf)
            case Name(name):
                return np.float64(self.n) if name == "n" else self.values[name]
            case Number() | Apply("I"):
                rows, columns = (int(self(size_node(size))) for size in node.shape)
                entries = np.eye(rows, columns) if isinstance(node, Apply) else np.zeros((rows, columns))
                return entries.reshape(rows, columns, *[1] * self.axes)
            case Apply("member", (Name(name), index)):
                return self.values[name][self._whole(index, len(self.values[name])) - 1]
            case Apply("coordinate", (vector, index)):
                entries = self(vector)
                return entries[self._whole(index, len(entries)) - 1, 0]
            case Apply("sum" | "prod", _):
                return self._repeated(node)
            case Apply("*", factors) if sum(factor.shape != SCALAR for factor in factors) > 1:
                product = reduce(self._chain, map(self, factors))
                # In one dimension any product of two shaped factors comes back as a number.
                if np.ndim(product) > self.axes:
                    return product[0, 0] if node.shape == SCALAR else product
                return product if node.shape == SCALAR else product[None, None]
            case Apply("list", rows):
                return self._stacked([self(row) for row in rows], rows[0].shape == SCALAR)
            case Apply("+", terms) if node.shape == SCALAR:
                return _cancelling([self(term) for term in terms])
            case Apply(op, args) if op in _OPERATIONS:
                return _OPERATIONS[op](*map(self, args))
        raise Undecided("the formula has no floating-point form")

    def _whole(self, node: Node, most: int, least: int = 1) -> int:
        value = self(node)
        if np.ndim(value) or not least <= value <= most or value % 1:
            raise Undecided("an index or a limit is not a small whole number")
        return int(value)

    def _repeated(self, node: Apply) -> Any:
        body, index, *limits = node.args
        assert isinstance(index, Name)
        first, last = (self._whole(limit, MAX_TERMS, -MAX_TERMS) for limit in limits)
        terms = (self.given(index.name, np.float64(k))(body) for k in range(first, last + 1))
        if node.op == "prod":
            return math.prod(terms, start=np.float64(1))
        return sum(terms, self._value(replace(ZERO, shape=node.shape)))

    def _chain(self, left: Any, right: Any) -> Any:
        if min(np.ndim(left), np.ndim(right)) <= self.axes:
            return left * right
        product = np.einsum("ij...,jk...->ik...", left, right)
        return product[0, 0] if product.shape[:2] == (1, 1) else product

    def _stacked(self, rows: list[Any], scalars: bool) -> Array:
        stacked = np.stack(np.broadcast_arrays(np.zeros([1] * self.axes), *rows)[1:])
        return stacked[:, None] if scalars else stacked[:, :, 0]


def float_values(instance: Instance, x: Array, z: Array) -> dict[str, Any]:
    """The value of every name. The points have their coordinates along the last of at most four axes."""
    values = {name: _rounded(value) for name, value in instance.params.items()}
    for name, points in (("x", x), ("z", z)):
        columns = np.ascontiguousarray(np.array(points, ndmin=4, copy=None).transpose(3, 0, 1, 2))
        values[name] = columns[0] if instance.kernel.dim == 1 else columns[:, None]
    return values


def _rounded(value: Parameter) -> Any:
    """Through Arb, which rounds a huge value to infinity."""
    return np.array([*map(_rounded, value)]) if isinstance(value, tuple) else np.float64(arb(exact(value)))


def _cancelling(terms: list[Any]) -> Any:
    """A sum that is lost in rounding is taken as zero, since a root of it would magnify the error."""
    total = reduce(operator.add, terms)
    budget.tick(2 + np.size(total) // 300)
    return np.where(abs(total) < _ROUNDING * abs(terms[0]), 0.0, total)


def _onto_ends(value: Any) -> Any:
    return np.where(abs(abs(value) - 1) < _ROUNDING, np.sign(value), value)


def _dot(left: Array, right: Array) -> Any:
    product = np.einsum("ij...,ij...->...", left, right)
    budget.tick(len(left) * product.size // 1500)
    return product


def _special(name: str) -> Callable[..., Any]:
    return lambda *args: getattr(tasks.load("scipy.special"), name)(*args)


def _bessel(name: str) -> Callable[[Any, Any], Any]:
    """These are slow, and the distances within a regular set repeat."""

    def function(order: Any, value: Any) -> Any:
        distinct, which = np.unique(value, return_inverse=True) if np.ndim(order) == 0 else (value, ...)
        budget.tick(np.size(distinct) // 4 + np.size(value) // 60)
        return np.asarray(_special(name)(order, distinct))[which]

    return function


def _gamma(value: Any) -> Any:
    # A constant such as gamma(nu) is not worth loading SciPy for.
    return np.float64(math.gamma(value)) if np.ndim(value) == 0 and 1e-300 < value < 171 else _special("gamma")(value)


def _matrices(value: Array) -> Array:
    return np.moveaxis(value, (0, 1), (-2, -1))


def _inverse(value: Array) -> Array:
    matrices = _matrices(value)
    regular = abs(np.linalg.det(matrices))[..., None, None] > 0
    inverses = np.linalg.inv(np.where(regular, matrices, np.eye(len(value))))
    return np.moveaxis(np.where(regular, inverses, np.nan), (-2, -1), (0, 1))


def _normal(point: Any, mean: Any, covariance: Any) -> Any:
    gap = point - mean
    if np.ndim(gap) <= 3:
        return np.exp(-(gap**2) / (2 * covariance)) / np.sqrt(2 * np.pi * covariance)
    distance = np.einsum("ik...,ij...,jk...->...", gap, _inverse(covariance), gap)
    return np.exp(-distance / 2) / np.sqrt(np.linalg.det(2 * np.pi * _matrices(covariance)))


def _from_row(function: Function) -> Callable[..., Any] | None:
    """SciPy comes after Python's own functions, as it is slow to load."""
    if name := function.name_in("numpy"):
        return cast("Callable[..., Any]", getattr(np, name))
    if name := function.name_in("math"):
        return np.vectorize(getattr(math, name), otypes=[float])
    if name := function.name_in("scipy"):
        return _bessel(name) if function.arguments == ("v", "t") else _special(name)
    if text := function.definition:
        return lambda *args: _ARITHMETIC.value(text, function, args)
    return None


_ARITHMETIC = Arithmetic[Any](np.float64, lambda op, *args: _OPERATIONS[op](*args))
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{name: found for name, function in FUNCTIONS.items() if (found := _from_row(function))},
    "asin": lambda value: np.asin(_onto_ends(value)),
    "acos": lambda value: np.acos(_onto_ends(value)),
    "sinc": lambda value: np.sinc(value / np.pi),
    "gamma": _gamma,
    "pi": lambda: np.float64(np.pi),
    "+": lambda *terms: reduce(operator.add, terms),
    "*": lambda *factors: reduce(operator.mul, factors),
    "neg": operator.neg,
    "/": operator.truediv,
    "^": operator.pow,
    "max": lambda *values: reduce(np.maximum, values),
    "min": lambda *values: reduce(np.minimum, values),
    "dot": _dot,
    "norm": lambda vector: np.sqrt(_dot(vector, vector)),
    "norm1": lambda vector: abs(vector).sum(axis=(0, 1)),
    "transpose": lambda value: value.swapaxes(0, 1),
    "inv": _inverse,
    "det": lambda value: np.linalg.det(_matrices(value)),
    "trace": np.trace,
    "normal": _normal,
}
