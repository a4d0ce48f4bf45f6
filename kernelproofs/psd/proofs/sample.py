"""A few numerical values of a formula, which spare the search from goals that are plainly false."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import cache

from flint import arb

from kernelproofs.checker.kernel.space import Space
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator, Value, matrix
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.tree import Node
from kernelproofs.rejection import Rejected
from kernelproofs.sampling.points import generic_points

_POINTS = 4
_MAX_DIMENSION = 32
_TOLERANCE = 1e-9


class _IfDefined(Evaluator):
    """Gives a value at the edge of a function's domain too, as for acos(dot(x, x)) on the sphere."""

    def operate(self, op: str, *args: Value) -> Value:
        if op in ("asin", "acos", "sqrt", "^"):
            return balls.FUNCTIONS_IF_DEFINED[op](*args)
        return super().operate(op, *args)


class SpotCheck:
    """Where a formula has no value at the sample, nothing is concluded."""

    def __init__(self, space: Space, example: Instance) -> None:
        self.n = example.n if space.dim == "n" else space.dim
        self.values: dict[str, Value] = dict(example.values)
        for name, first, _ in space.indices:
            self.values[name] = balls.exact(1)
            with balls.precision(192), suppress(ArithmeticError, Rejected):
                self.values[name] = Evaluator(self.n, self.values)(first)
        points = generic_points(space.domain, self.n, _POINTS) if self.n <= _MAX_DIMENSION else []
        columns = [[[balls.exact(entry)] for entry in point] for point in points]
        self.points = [column[0][0] if space.dim == 1 else matrix(column) for column in columns]
        self.at = cache(self._evaluated)

    def _evaluated(self, node: Node, first: int, second: int) -> float:
        if not self.points:
            return math.nan
        try:
            with balls.precision(192):
                values = {**self.values, "x": self.points[first], "z": self.points[second]}
                value = arb(_IfDefined(self.n, values)(node))
                return float(value) if value.rad() < _TOLERANCE * 1e-3 else math.nan
        except (ArithmeticError, Rejected):
            return math.nan

    def differ(self, left: Node, right: Node) -> bool:
        values = ((self.at(left, *pair), self.at(right, *pair)) for pair in ((0, 1), (2, 0), (3, 1)))
        return any(abs(a - b) > _TOLERANCE * (abs(a) + abs(b) + 1) for a, b in values)

    def is_proportional(self, left: Node, right: Node) -> bool:
        (a, b), (c, d) = ((self.at(left, *pair), self.at(right, *pair)) for pair in ((0, 1), (2, 0)))
        return not abs(abs(a * d) - abs(b * c)) > _TOLERANCE * (abs(a * d) + _TOLERANCE)

    def refutes(self, wanted: str, node: Node) -> bool:
        gram = [[self.at(node, a, b) for b in range(a + 1)] for a in range(_POINTS)]
        slack = _TOLERANCE * (1 + max(abs(entry) for row in gram for entry in row))
        if abs(gram[1][0] - self.at(node, 0, 1)) > slack:
            return True
        if wanted == "cnd":
            rest = range(1, _POINTS)
            gram = [[gram[a][0] + gram[b][0] - gram[a][b] - gram[0][0] for b in range(1, a + 1)] for a in rest]
        return _has_negative_pivot(gram, slack)


def _has_negative_pivot(lower: list[list[float]], slack: float) -> bool:
    """Elimination can find one before it meets a missing value."""
    for k, row in enumerate(lower):
        pivot = row[k] + slack
        if pivot <= 0:
            return True
        for a in range(k + 1, len(lower)):
            for b in range(k + 1, a + 1):
                lower[a][b] -= lower[a][k] * lower[b][k] / pivot
    return False
