"""Draws points that meet a setting's conditions, the simplest first. The draws are seeded."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from flint import fmpq_mat

from kernelproofs import budget
from kernelproofs.checker.algebra.facts import Facts
from kernelproofs.checker.algebra.intervals import Interval
from kernelproofs.checker.algebra.terms import symbol
from kernelproofs.checker.identity import points
from kernelproofs.checker.records import Rejected
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import MAX_TERMS
from kernelproofs.formula.limits import constant
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import ONE, SCALAR, Apply, Name, Node, Shape, apply

Slot = tuple[Any, Any]  # a container and a key in it
Values = dict[str, Any]

_BINARY = [Fraction(0), Fraction(1)]
_SMALL = [Fraction(k) for k in (1, 2, 0, -1)]
_MIXED = [Fraction(text) for text in ("1", "2", "3", "1/2", "-1", "-2", "-1/2", "1/3", "3/2", "-3", "0")]
_WIDE = [sign * Fraction(base) ** k for sign in (1, -1) for base in (2, 10) for k in range(-4, 5)]
_RETRIES = 24


class Sampler:
    """`conditions` must need no calculus. `landmarks` are numbers near which something may change."""

    def __init__(self, setting: Setting, conditions: Sequence[Node], statements: Sequence[Node], facts: Facts) -> None:
        self.setting, self.conditions, self.facts = setting, conditions, facts
        self.variables = {n: v for n, v in points.variables([*conditions, *statements]).items() if v[0] != "call"}
        self.random = random.Random(0)
        parts = [node for statement in [*conditions, *statements] for node in statement.walk() if node.size <= 5]
        marks = sorted(
            {abs(value) for node in parts if (value := constant(node)) and value.denominator < 10**400 > abs(value)}
        )
        self.landmarks = [sign * v for m in marks for v in (m, m + 1, 2 * m, m / 2, 1 / m, m * m) for sign in (1, -1)]
        nodes = [
            node for statement in [*conditions, *statements] for node in statement.walk() if isinstance(node, Apply)
        ]
        indices = [node.args[1] for node in nodes if node.op == "member"]
        self.counts = {name for name in self.variables if facts.is_integer(symbol(name)) or Name(name) in indices}
        # Families get a member beyond each end only where an index may reach it.
        starts = [node.args[2] for node in nodes if node.op in ("sum", "prod")]
        self.spare = int(any(not isinstance(index, Name) for index in indices) or any(start != ONE for start in starts))
        self.own = {name: [c for c in conditions if points.variables([c]).keys() == {name}] for name in self.variables}
        self.equations = [c for c in conditions if _equation(c) is not None]

    def draws(self, functions: dict[str, str]) -> Iterator[dict[str, Any] | None]:
        """Records of points, and None for each draw that missed the conditions."""
        least = max(1, math.ceil(self.facts.bounds(symbol("n")).low))
        missed = False
        for turn in count():
            reach = (1, 1, 1, 2, 2, 2, 2, 2, 3, 3)[turn] if turn < 10 else self.random.choice((1, 2, 2, 3, 3, 4, 6))
            n = least + reach - 1 if self.setting.dim == "n" else self.setting.dim
            pool = _SMALL[:2] if turn in (0, 3) else _SMALL if turn in (1, 4, 5) else _MIXED
            if turn >= 10:
                pool = self.random.choice([_SMALL, _MIXED, _MIXED, _MIXED + _WIDE, _MIXED + self.landmarks])
            if missed and turn % 2:
                # Tight conditions are most often met at the simplest values, in the least dimension.
                n, pool, reach = least if self.setting.dim == "n" else n, _BINARY, turn // 2 % 2 - 1
            draw = _Draw(self, n, pool, functions)
            try:
                missed = not draw.complete(reach)
            except (ArithmeticError, Rejected):
                missed = True
            yield None if missed else draw.record()


def _equation(condition: Node) -> Apply | None:
    while isinstance(condition, Apply) and condition.op == "forall":
        condition = condition.args[0]
    return condition if isinstance(condition, Apply) and condition.op == "==" else None


class _Draw:
    def __init__(self, sampler: Sampler, n: int, pool: list[Fraction], functions: dict[str, str]) -> None:
        self.sampler, self.n, self.pool, self.functions = sampler, n, pool, functions
        self.random, self.values = sampler.random, Values()

    def record(self) -> dict[str, Any]:
        return {"n": self.n, "values": _texts(self.values), **({"functions": self.functions} if self.functions else {})}

    def complete(self, reach: int) -> bool:
        variables, top = self.sampler.variables, 3 if self.sampler.spare else 1
        if self.n > points.MAX_DIMENSION and any(shape != SCALAR for _, shape in variables.values()):
            return False
        for name, (role, shape) in variables.items():
            if role == "name":
                self.choose((self.values, name), name, shape, reach)
                if name in self.sampler.counts:
                    top = max(top, min(int(self.values[name]) + self.sampler.spare, 40))
        top = max(top, self.n) if self.n <= MAX_TERMS else top  # a longer sum is never evaluated
        for name, (role, shape) in variables.items():
            if role == "member":
                members: dict[int, Any] = {}
                for index in range(1 - self.sampler.spare, top + 1):
                    self.values[name] = {}
                    self.choose((self.values[name], index), name, shape, reach)
                    members |= self.values[name]
                self.values[name] = members
        if not self.meets(self.sampler.equations):
            self.solve()
        return self.meets(self.sampler.conditions)

    def choose(self, slot: Slot, name: str, shape: Shape, reach: int) -> None:
        """A value that meets the conditions on this variable alone, if a few tries find one."""
        for attempt in range(_RETRIES):
            budget.tick()
            pool = self.pool if attempt < 4 else _MIXED if attempt < 16 else _MIXED + self.sampler.landmarks
            slot[0][slot[1]] = self.scalar(name, pool, reach) if shape == SCALAR else self.array(name, shape, pool)
            if self.meets(self.sampler.own[name]):
                return

    def scalar(self, name: str, pool: list[Fraction], reach: int) -> Fraction:
        facts, value = self.sampler.facts, self.random.choice(pool)
        allowed = facts.bounds(symbol(name))
        low, high = (None if isinstance(end, float) else end for end in (allowed.low, allowed.high))
        if name in self.sampler.counts:
            step = self.random.randint(max(0, reach - 2), reach + 1)
            allowed = allowed.whole() if facts.is_integer(symbol(name)) else Interval(Fraction(1))
            low, high = (None if isinstance(end, float) else end for end in (allowed.low, allowed.high))
            return low + step if low is not None else high - step if high is not None else Fraction(round(value))
        if value in allowed:
            return value
        if low is not None and high is not None:
            return low + (high - low) / (1 + abs(value))
        return low + abs(value) if low is not None else (high or 0) - abs(value)

    def array(self, name: str, shape: Shape, pool: list[Fraction]) -> list[Any]:
        size = range(self.n)
        if shape[1] == 1:
            return [self.random.choice(pool) for _ in size]
        kind = self.sampler.setting.kinds.get(name.rstrip("'"))
        rows = [[self.random.choice([*pool, Fraction(0)]) for _ in size] for _ in size]
        if kind in ("spd", "symmetric"):
            rows = [[rows[min(r, c)][max(r, c)] for c in size] for r in size]
        while not points.is_of_kind(fmpq_mat([list(map(balls.exact, row)) for row in rows]), kind):
            for k in size:
                rows[k][k] = abs(rows[k][k]) * 2 if abs(rows[k][k]) > 3 else abs(rows[k][k]) + 1
        return rows

    def point(self, statements: Sequence[Node]) -> points.Point:
        return points.Point(self.record(), self.sampler.setting, statements)

    def meets(self, conditions: Sequence[Node]) -> bool:
        if not conditions:
            return True
        try:
            point = self.point(conditions)
            return all(points.holds(condition, point.evaluator, sorted(point.indices)) for condition in conditions)
        except (ArithmeticError, Rejected):
            return False

    def solve(self) -> None:
        """One exact Newton step in a few variables, which meets equations that are linear in them."""
        sampler = self.sampler
        shared = [c for c in sampler.equations if not self.meets([c]) or len(points.variables([c])) > 1]
        names = [name for name in points.variables(shared) if name in sampler.variables]
        names = [
            name for name in names if name not in sampler.counts and not set(sampler.own[name]) & set(sampler.equations)
        ]
        chosen = self.random.sample(names, min(len(names), self.random.randint(1, len(shared) + 1)))
        slots = [slot for name in chosen for slot in _slots(self.values, name)]
        if not 0 < len(slots) <= 40:
            return
        residual, columns = self.residual(shared), []
        for container, key in slots:
            container[key] += 1
            columns.append([after - before for after, before in zip(self.residual(shared), residual, strict=True)])
            container[key] -= 1
        reduced, rank = fmpq_mat([*columns, residual]).transpose().rref()
        for row in reduced.tolist()[:rank]:
            pivot = next(k for k, entry in enumerate(row) if entry)
            if pivot < len(slots):
                slots[pivot][0][slots[pivot][1]] -= balls.fraction(row[-1])

    def residual(self, equations: list[Node]) -> list[Any]:
        point, entries = self.point(equations), list[Any]()
        for condition in equations:
            equation = _equation(condition)
            assert equation is not None
            (left, right), indices = equation.args, equation.names - condition.names
            gap = apply("+", left, apply("neg", right, shape=right.shape), shape=left.shape)
            every = range(1, self.n + 1) if equation.uses("coordinate") else sorted(point.indices)
            for k in every if indices else [0]:
                evaluator = point.evaluator
                for index in indices:
                    evaluator = evaluator.given(index, balls.exact(k))
                entries += [evaluator(gap)] if left.shape == SCALAR else evaluator(gap).entries()
        if not all(map(balls.is_exact, entries)):
            raise balls.Undecided("an equation is not rational")
        return entries


def _slots(container: Any, key: Any) -> list[Slot]:
    value = container[key]
    if isinstance(value, Fraction):
        return [(container, key)]
    return [
        slot for inner in (value if isinstance(value, dict) else range(len(value))) for slot in _slots(value, inner)
    ]


def _texts(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _texts(entry) for key, entry in value.items()}
    return [_texts(entry) for entry in value] if isinstance(value, list) else str(balls.exact(value))
