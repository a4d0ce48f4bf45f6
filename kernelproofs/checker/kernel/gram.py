"""Enclosures of a kernel's values on finitely many exact points.

Each enclosure holds provided that the kernel is real and finite on its domain, after removable
singularities take their limits. A refutation may assume so, since otherwise the kernel is invalid anyway.
"""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from flint import fmpq

from kernelproofs import budget
from kernelproofs.checker.kernel.singularities import limit_if_any
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real, Singular, Undecided
from kernelproofs.formula.evaluate import Evaluator, Value
from kernelproofs.formula.instance import Instance, Point
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.tree import BINDERS, Apply, Name, Node, Number


@lru_cache(maxsize=4096)
def dependence(node: Node) -> str:
    """What fixes the node's value: "nothing", "x", "z", the "distance", the "difference" x - z, or the "pair"."""
    match node:
        case Name("x" | "z" as name):
            return name
        case Apply(op, (_, Name("x" | "z"), *_)) if op in BINDERS:
            return "pair"
        case Apply("dot", (left, right)) if left == right and _is_difference(left):
            return "distance"
        case Apply("sum", (Apply("^", (gap, Number(2))), index, Number(1), Name("n"))) if _is_gap(gap, index):
            return "distance"
        case Apply("norm" | "abs", (vector,)) if _is_difference(vector):
            return "distance"
        case Apply("+", (a, Apply("neg", (b,)))) if _opposite(a, b):
            return "difference"
    kinds = {dependence(child) for child in node.children} - {"nothing"}
    if len(kinds) <= 1:
        return kinds.pop() if kinds else "nothing"
    return "difference" if kinds == {"distance", "difference"} else "pair"


def _is_difference(node: Node) -> bool:
    match node:
        case Apply("+", (Name() as a, Apply("neg", (b,)))):
            return _opposite(a, b)
    return False


def _is_gap(node: Node, index: Node) -> bool:
    match node:
        case Apply("+", (Apply("coordinate", (_, used)) as a, Apply("neg", (b,)))):
            return used == index and _opposite(a, b)
    return False


def _opposite(first: Node, second: Node) -> bool:
    """Whether these are x and z, or the same coordinate of each."""
    match first, second:
        case Name(one), Name(other):
            return {one, other} == {*POINTS}
        case Apply("coordinate", (one, index)), Apply("coordinate", (other, same)):
            return index == same and _opposite(one, other)
    return False


class EnclosedGram:
    """The Gram matrix, at the precision in force. Pairs that agree in what a part depends on share its value."""

    def __init__(self, instance: Instance, points: Sequence[Point]) -> None:
        self.instance, self.points = instance, points
        self.took_limits = False
        self.assumed_real = False  # an argument's ball reached past the end of a function's domain
        self.known: dict[Hashable, Value] = {}
        self._columns = [instance.point(point) for point in points]
        unit = math.lcm(*(entry.denominator for point in points for entry in point))
        self._whole = [[int(entry * unit) for entry in point] for point in points]
        self._squares = [sum(entry * entry for entry in point) for point in self._whole]
        self.kinds = {id(node): dependence(node) for node in _unbound(instance.kernel.tree) if node.children}

    def entry(self, row: int, column: int) -> Real:
        try:
            return self._plain(row, column)
        except Singular:
            self.took_limits = True
            return limit_if_any(self.instance, self.points[row], self.points[column])

    def quadratic_form(self, weights: Sequence[Fraction]) -> Real:
        unit = math.lcm(*(weight.denominator for weight in weights))
        whole = [int(weight * unit) for weight in weights]
        kind = dependence(self.instance.kernel.tree)
        totals, values, form = Counter[Hashable](), dict[Hashable, Real](), fmpq(0)
        for row, left in enumerate(whole):
            budget.tick(len(whole) * (10 + self.instance.n) // 40)
            for column, right in enumerate(whole):
                key = self.key(kind, row, column)
                try:
                    if key not in values:
                        values[key] = self._plain(row, column)
                    totals[key] += left * right
                except Singular:
                    form += left * right * self.entry(row, column)
        for key, total in totals.items():
            form = balls.tidy(form + total * values[key])
        return balls.tidy(form / unit**2)

    def key(self, kind: str, row: int, column: int) -> Hashable:
        """Equal for two pairs only if every node of this kind has one value on both."""
        if kind == "distance":
            inner: int = sum(map(operator.mul, self._whole[row], self._whole[column]))
            return self._squares[row] + self._squares[column] - 2 * inner
        if kind == "difference":
            return tuple(map(operator.sub, self._whole[row], self._whole[column]))
        return {"nothing": None, "x": row, "z": column, "pair": (row, column)}[kind]

    def _plain(self, row: int, column: int) -> Real:
        values = {**self.instance.values, "x": self._columns[row], "z": self._columns[column]}
        return _Sharing(self.instance.n, values, self, row, column)(self.instance.kernel.tree)


def _unbound(tree: Node) -> list[Node]:
    """The nodes that occur nowhere inside a sum or product, whose index could change their value."""
    binders = [node for node in tree.walk() if isinstance(node, Apply) and node.op in BINDERS]
    inside = {id(node) for binder in binders for node in binder.args[0].walk()}
    return [node for node in tree.walk() if id(node) not in inside]


@dataclass(frozen=True)
class _Sharing(Evaluator):
    gram: EnclosedGram
    row: int
    column: int

    def __call__(self, node: Node) -> Value:
        kind = self.gram.kinds.get(id(node), "pair")
        if kind == "pair":
            return super().__call__(node)
        key = id(node), self.gram.key(kind, self.row, self.column)
        if key not in self.gram.known:
            self.gram.known[key] = super().__call__(node)
        return self.gram.known[key]

    def operate(self, op: str, *args: Value) -> Value:
        try:
            return super().operate(op, *args)
        except Undecided:
            if balls.FUNCTIONS_IF_DEFINED.get(op) is balls.FUNCTIONS.get(op):
                raise
        self.gram.assumed_real = True
        return balls.FUNCTIONS_IF_DEFINED[op](*args)
