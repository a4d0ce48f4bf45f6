"""The value of a typed tree at exact inputs, in exact or ball arithmetic."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

from flint import arb, arb_mat, fmpq, fmpq_mat

from kernelproofs import budget
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real, Singular, Undecided, Undefined
from kernelproofs.formula.tree import SCALAR, ZERO, Apply, Name, Node, Number, Size

Value = Any  # a Real, or an fmpq_mat or arb_mat; vectors are columns

MAX_SIDE = 200
MAX_TERMS = 5_000
_SPECIAL = frozenset(["+", "I", "member", "call", "^", "norm", "sum", "prod", "integral", "diff"])
_MATRICES, _BALLS = (fmpq_mat, arb_mat), (arb, arb_mat)
_SIGNS = {"==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


@dataclass(frozen=True)
class Evaluator:
    """Evaluates at one point, at the precision in force (`balls.precision`).

    `n` is the dimension. `values` holds each other size and each free name: a number, a matrix, or for a
    family or a declared function a callable. Integrals, derivatives and infinite sums are `Undecided`.
    """

    n: int
    values: Mapping[str, Value]

    def __call__(self, node: Node) -> Value:
        budget.tick()
        value = self._value(node)
        if node.shape == SCALAR:
            return balls.tidy(value)
        # Where a size is 1, a product of vectors or matrices comes back as a number.
        return value if is_matrix(value) else matrix([[value]])

    def holds(self, condition: Node, members: Sequence[int] = ()) -> bool:
        """Whether a statement is true. `members` are the indices at which the families have values."""
        match condition:
            case Apply("and", parts):
                return all(self.holds(part, members) for part in parts)
            case Apply("if", (conclusion, hypothesis)):
                return not self.holds(hypothesis, members) or self.holds(conclusion, members)
            case Apply("forall", (part, *_)):
                return all(each.holds(part, members) for each in self.each_index(condition, members))
            case Apply("integer", (value,)):
                return balls.whole(self(value)) is not None
            case Apply(op, (left, right)) if left.shape == SCALAR:
                return balls.sign(self(left) - self(right)) in _SIGNS[op]
            case Apply(op, (left, right)):
                gaps = _combine(operator.sub, self(left), self(right)).entries()
                differ = any(gap > 0 or gap < 0 for gap in gaps) or any(map(balls.sign, gaps))
                return differ == (op == "!=")
        raise TypeError(f"not a condition: {condition}")

    def given(self, name: str, value: Value) -> Self:
        return replace(self, values={**self.values, name: value})

    def operate(self, op: str, *args: Value) -> Value:
        """One operation on values. Subclasses change the arithmetic here."""
        return (_OPERATIONS.get(op) or balls.FUNCTIONS[op])(*args)

    def _size(self, size: Size) -> int:
        count = balls.whole(self(Name(size))) if isinstance(size, str) else size
        if count is None or count < 1:
            raise Undefined(f"the size {size} is not a whole number from 1 on")
        if count > MAX_SIDE:
            raise Undecided("a matrix is too large to write out")
        return count

    def _value(self, node: Node) -> Value:
        # The common nodes come before the patterns, which are slow.
        if isinstance(node, Name):
            return fmpq(self.n) if node.name == "n" else self.values[node.name]
        if isinstance(node, Number):
            return balls.exact(node.value) if node.shape == SCALAR else fmpq_mat(*map(self._size, node.shape))
        assert isinstance(node, Apply)
        if node.op not in _SPECIAL:
            return self.operate(node.op, *map(self, node.args))
        if node.op == "+":
            total = self.operate("+", *map(self, node.args))
            return fmpq(0) if isinstance(total, arb) and total.contains(0) and self._cancel(node.args) else total
        match node:
            case Apply("I"):
                return identity(self._size(node.shape[0]))
            case Apply("member" | "call", (Name(name), *args)):
                return self.values[name](*map(self, args))
            case Apply("^", (Apply("norm", (vector,)), exponent)):
                value = self(vector)
                return self.operate("^", self.operate("dot", value, value), self.operate("/", self(exponent), fmpq(2)))
            case Apply("norm", (vector,)):
                value = self(vector)
                return self.operate("sqrt", self.operate("dot", value, value))
            case Apply("sum" | "prod", (_, _, first, last)) if not (first.uses("oo") or last.uses("oo")):
                return self._repeated(node)
            case Apply("sum" | "prod" | "integral" | "diff"):
                raise Undecided(f"{node.op} needs a closed form")
        return self.operate(node.op, *map(self, node.args))

    def _repeated(self, node: Apply) -> Value:
        terms = (evaluator(node.args[0]) for evaluator in self.each_index(node))
        return (
            self.operate("*", fmpq(1), *terms)
            if node.op == "prod"
            else self.operate("+", self(replace(ZERO, shape=node.shape)), *terms)
        )

    def each_index(self, binder: Apply, members: Sequence[int] = ()) -> Iterator[Self]:
        """An evaluator for each value of the index. One without limits runs over `members`."""
        _, index, *limits = binder.args
        if limits:
            first, last = (balls.whole(self(limit)) for limit in limits)
            if first is None or last is None:
                raise Undefined(f"the limits of {binder.op} are not whole numbers")
            if last - first > MAX_TERMS and binder.op != "forall":
                raise Undecided(f"{binder.op} has too many terms")
            members = range(first, last + 1)
        return (self.given(min(index.names), fmpq(k)) for k in members)

    def _cancel(self, terms: Sequence[Node]) -> bool:
        """Whether the terms cancel in pairs, as log(x) - log(z) does at x = z, where no ball shows it."""
        counts = Counter[Hashable]()
        for term in terms:
            negated = isinstance(term, Apply) and term.op == "neg"
            counts[self._recipe(term.children[0] if negated else term)] += -1 if negated else 1
        return not any(counts.values())

    def _recipe(self, node: Node) -> Hashable:
        """How the value is computed from exact numbers. Equal recipes have equal values."""
        value = self(node)
        match node:
            case _ if isinstance(value, fmpq_mat):
                return value.nrows(), *value.entries()
            case _ if balls.is_exact(value):
                return balls.fraction(value)
            case Apply("member" | "call", (name, *args)):
                return name, *map(self._recipe, args)
            case Apply("sum" | "prod" as op, (body, *_)):
                return op, *(each._recipe(body) for each in self.each_index(node))
            case Apply(op, args):
                return op, *map(self._recipe, args)
        return node


def identity(size: int) -> Value:
    return fmpq_mat(size, size, [int(row == column) for row in range(size) for column in range(size)])


def matrix(rows: list[list[Real]]) -> Value:
    return fmpq_mat(rows) if all(balls.is_exact(entry) for row in rows for entry in row) else arb_mat(rows)


def is_matrix(value: Value) -> bool:
    return isinstance(value, _MATRICES)


def is_positive_definite(value: Value) -> bool:
    """Symmetry and Sylvester's criterion."""
    rows = value.tolist()
    if any(balls.sign(rows[r][c] - rows[c][r]) for r in range(len(rows)) for c in range(r)):
        return False
    for size in range(1, len(rows) + 1):
        budget.tick(size**3 // 100)
        if balls.sign(matrix([row[:size] for row in rows[:size]]).det()) <= 0:
            return False
    return True


def _combine(operation: Callable[[Value, Value], Value], left: Value, right: Value) -> Value:
    if type(left) is not type(right) and (isinstance(left, _BALLS) or isinstance(right, _BALLS)):
        left, right = (arb_mat(v) if is_matrix(v) else arb(v) for v in (left, right))
    return operation(left, right)


def _add(*terms: Value) -> Value:
    if not is_matrix(terms[0]):
        return reduce(operator.add, terms)
    return reduce(lambda left, right: _combine(operator.add, left, right), terms)


def _times(left: Value, right: Value) -> Value:
    product = _combine(operator.mul, left, right)
    if is_matrix(product):
        return product[0, 0] if product.nrows() == product.ncols() == 1 else product
    return balls.tidy(product)


def _dot(left: Value, right: Value) -> Real:
    return _times(left.transpose(), right)


def _coordinate(vector: Value, index: Real) -> Real:
    position = balls.whole(index)
    if position is None or not 1 <= position <= vector.nrows():
        raise Undefined("an index that is no coordinate")
    return vector[position - 1, 0]


def _inverse(value: Value) -> Value:
    if balls.sign(value.det()) == 0:
        raise Singular("the inverse of a singular matrix")
    try:
        return value.inv()
    except ZeroDivisionError:
        raise Undecided("the matrix may be singular") from None


def _normal(point: Value, mean: Value, covariance: Value) -> Real:
    if not is_matrix(point):
        point, mean, covariance = (matrix([[value]]) for value in (point, mean, covariance))
    if not is_positive_definite(covariance):
        raise Undefined("the covariance is not positive definite")
    gap = _combine(operator.sub, point, mean)
    distance = _dot(gap, _combine(operator.mul, _inverse(covariance), gap))
    return arb(-distance / 2).exp() / ((2 * arb.pi()) ** point.nrows() * covariance.det()).sqrt()


_OPERATIONS: dict[str, Callable[..., Value]] = {
    "+": _add,
    "neg": operator.neg,
    "*": lambda *factors: reduce(_times, factors),
    "/": lambda top, bottom: _times(top, balls.divide(fmpq(1), bottom)),
    "list": lambda *rows: matrix([row.entries() if is_matrix(row) else [row] for row in rows]),
    "coordinate": _coordinate,
    "dot": _dot,
    "norm1": lambda vector: sum(map(abs, vector.entries()), fmpq(0)),
    "transpose": lambda value: value.transpose(),
    "inv": _inverse,
    "det": lambda value: value.det(),
    "trace": lambda value: sum((value[k, k] for k in range(value.nrows())), fmpq(0)),
    "normal": _normal,
}
