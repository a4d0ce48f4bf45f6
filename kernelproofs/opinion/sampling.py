"""Draws exact values for the names in some statements. Evaluation alone says whether they meet the conditions.

The search for counterexamples and the second opinion propose different values, so each has its subclass of `Draw`.
"""

from __future__ import annotations

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from flint import fmpq, fmpq_mat

from kernelproofs import budget
from kernelproofs.checker.identity import points
from kernelproofs.checker.records import Record
from kernelproofs.checker.values import is_of_kind
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real
from kernelproofs.formula.evaluate import MAX_SIDE, MAX_TERMS, Value
from kernelproofs.formula.limits import constant
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import ONE, SCALAR, Apply, Name, Node, Shape, Size, comparison_in, is_vector, variables
from kernelproofs.opinion.calculus import CalculusEvaluator
from kernelproofs.rejection import Rejected
from kernelproofs.sampling.texts import as_texts

Slot = tuple[Any, Any]  # a container and a key in it

_RETRIES, _SHARED_RETRIES = 24, 12
_MAX_MEMBERS = _MAX_UNKNOWNS = 40


class Condition:
    """`core` is the comparison under any `forall`."""

    def __init__(self, node: Node) -> None:
        self.node, self.core, self.names = node, comparison_in(node), list(variables([node]))


class DrawSpace:
    """What all draws share. `landmarks` are numbers near which something may change."""

    def __init__(
        self,
        setting: Setting,
        conditions: Sequence[Node],
        statements: Sequence[Node],
        functions: dict[str, str],
        is_whole: Callable[[str], bool],
    ) -> None:
        self.setting, self.functions, self.random = setting, functions, random.Random(0)
        self.conditions, self.roles = list(map(Condition, conditions)), variables([*conditions, *statements])
        self.variables = {name: found for name, found in self.roles.items() if found[0] != "call"}
        parts = [node for statement in [*conditions, *statements] for node in statement.walk()]
        numbers = {abs(value) for node in parts if node.size <= 5 and not node.free and (value := constant(node))}
        self.marks = [balls.exact(value) for value in sorted(numbers) if value.denominator < 10**400 > value]
        near = [v for m in self.marks for v in (m, m + 1, 2 * m, m / 2, 1 / m, m * m)]
        self.landmarks = [sign * v for v in near for sign in (1, -1)]
        nodes = [node for node in parts if isinstance(node, Apply)]
        indices = [node.args[1] for node in nodes if node.op == "member"]
        self.size_names = list(filter(setting.words.is_size, self.variables))
        self.counts = {name for name in self.variables if is_whole(name) or Name(name) in indices} | {*self.size_names}
        # Families get a member beyond each end only where an index may reach it.
        starts = [node.args[2] for node in nodes if node.op in ("sum", "prod")]
        self.spare = int(any(not isinstance(index, Name) for index in indices) or any(start != ONE for start in starts))
        self.own = {name: [c for c in self.conditions if c.names == [name]] for name in self.variables}
        self.equations = [c for c in self.conditions if c.core.op == "=="]
        self.symmetric = frozenset(name for name, kind in setting.kinds.items() if kind in ("spd", "symmetric"))
        self.tried: dict[tuple[Any, ...], bool] = {}

    def kind(self, name: str) -> str | None:
        return self.setting.kinds.get(name.rstrip("'")) if self.variables[name][1][1] != 1 else None


class Draw(ABC):
    """A value is a number, a list of them, a list of rows, or for a family a dictionary of such values."""

    def __init__(self, space: DrawSpace, n: int) -> None:
        self.space, self.n, self.random, self.values = space, n, space.random, dict[str, Any]()

    @abstractmethod
    def propose(self, name: str, shape: Shape, attempt: int) -> Any:
        """A value for the name, or for one member of it."""

    def record(self) -> dict[str, Any]:
        """In the form that `points.Point` reads."""
        functions = {"functions": self.space.functions} if self.space.functions else {}
        return {"n": self.n, "values": as_texts(self.values), **functions}

    def size(self, size: Size) -> int:
        return size if isinstance(size, int) else self.n if size == "n" else int(self.values[size])

    def members(self) -> range:
        """The indices at which families get values."""
        space = self.space
        counts = [int(self.values[name]) for name in space.counts if space.variables[name][0] == "name"]
        top = max([3 if space.spare else 1, *(min(count + space.spare, _MAX_MEMBERS) for count in counts)])
        # A longer sum is never evaluated.
        return range(1 - space.spare, (max(top, self.n) if self.n <= MAX_TERMS else top) + 1)

    def complete(self) -> bool:
        """Gives every name a value and solves the equations. Returns whether the conditions then hold."""
        self.fill()
        if not self.meets(self.space.equations):
            self.solve(self.space.equations)
            if not self.is_as_declared():
                return False
        return self.meets(self.space.conditions)

    def fill(self) -> None:
        """Gives a value to each name that has none."""
        for name in self.space.size_names:
            if name not in self.values:
                self.choose((self.values, name), name, SCALAR)
        missing = {name: found for name, found in self.space.variables.items() if name not in self.values}
        if not all(1 <= self.size(size) <= MAX_SIDE for _, shape in missing.values() for size in shape):
            raise balls.Undecided("a vector is too long to write out")
        for name, (role, shape) in missing.items():
            if role == "name":
                self.choose((self.values, name), name, shape)
        for name, (role, shape) in missing.items():
            if role == "member":
                members: dict[int, Any] = {}
                for index in self.members():
                    self.values[name] = {}
                    self.choose((self.values[name], index), name, shape)
                    members |= self.values[name]
                self.values[name] = members

    def choose(self, slot: Slot, name: str, shape: Shape) -> None:
        """A value that meets the conditions on this variable alone, if a few tries find one."""
        own, tried, shared = self.space.own[name], self.space.tried, self.shared(name)
        for attempt in range(_RETRIES):
            budget.tick()
            slot[0][slot[1]] = value = self.propose(name, shape, attempt)
            if own and (key := (name, slot[1], self.n, str(value))) not in tried:
                tried[key] = self.meets(own)
            if (not own or tried[key]) and (not shared or attempt >= _SHARED_RETRIES or self.meets(shared)):
                return

    def shared(self, name: str) -> Sequence[Condition]:
        """Conditions on this name and others, which `choose` also tries to meet."""
        return ()

    def array(self, name: str, shape: Shape, pool: Sequence[Real]) -> list[Any]:
        size, columns = (range(self.size(side)) for side in shape)
        budget.tick(len(size) * len(columns))
        if shape[1] == 1:
            return [self.random.choice(pool) for _ in size]
        rows = [[self.random.choice(pool) for _ in columns] for _ in size]
        if self.space.kind(name) in ("spd", "symmetric"):
            rows = [[rows[min(r, c)][max(r, c)] for c in size] for r in size]
        while not is_of_kind(fmpq_mat(rows), self.space.kind(name)):
            for k in size:
                rows[k][k] = abs(rows[k][k]) * 2 if abs(rows[k][k]) > 3 else abs(rows[k][k]) + 1
        return rows

    def evaluator(self, names: Iterable[str]) -> CalculusEvaluator:
        space, values = self.space, {}
        for name in names:
            if space.roles[name][0] == "call":
                values[name] = partial(points.vector_function, space.functions, name, self.n, space.setting.dim)
            else:
                values[name] = _evaluated(self.values[name])
        return CalculusEvaluator(self.n, values, space.symmetric)

    def each_index(self, condition: Condition) -> Iterator[CalculusEvaluator]:
        evaluator = self.evaluator(condition.names)
        families = [value for name in condition.names if isinstance(value := self.values.get(name), dict)]
        members = sorted(set().union(*families))

        def under(node: Node, outer: CalculusEvaluator) -> Iterator[CalculusEvaluator]:
            if isinstance(node, Apply) and node.op == "forall":
                for inner in outer.each_index(node, members):
                    yield from under(node.args[0], inner)
            else:
                yield outer

        return under(condition.node, evaluator)

    def meets(self, conditions: Iterable[Condition]) -> bool:
        """Whether they certainly hold."""
        try:
            return all(evaluator.holds(c.core) for c in conditions for evaluator in self.each_index(c))
        except (ArithmeticError, Rejected):
            return False

    def solve(self, equations: Sequence[Condition]) -> None:
        """One exact Newton step in a few variables, which makes the sides equal if they are linear in them."""
        space = self.space
        shared = [c for c in equations if len(c.names) > 1 or any(self._residual([c]))]
        names = sorted({name for c in shared for name in c.names} & space.variables.keys() - space.counts)
        names = [name for name in names if not set(space.own[name]) & set(space.equations) - set(shared)]
        chosen = self.random.sample(names, min(len(names), self.random.randint(1, len(shared) + 1)))
        unknowns = [slots for name in chosen for slots in self.unknowns(name)]
        if not 0 < len(unknowns) <= _MAX_UNKNOWNS:
            return
        residual, columns = self._residual(shared), []
        for slots in unknowns:
            shift(slots, 1)
            columns.append([after - before for after, before in zip(self._residual(shared), residual, strict=True)])
            shift(slots, -1)
        reduced, rank = fmpq_mat([*columns, residual]).transpose().rref()
        for row in reduced.tolist()[:rank]:
            if (pivot := next(k for k, entry in enumerate(row) if entry)) < len(unknowns):
                shift(unknowns[pivot], -row[-1])

    def is_as_declared(self) -> bool:
        """Solving may leave a matrix singular or indefinite."""
        kinds = {name: kind for name in self.space.variables if (kind := self.space.kind(name))}
        return all(is_of_kind(fmpq_mat(self.values[name]), kind) for name, kind in kinds.items())

    def unknowns(self, name: str) -> list[list[Slot]]:
        """The entries of a value. In a symmetric matrix they move in pairs."""
        if self.space.kind(name) not in ("spd", "symmetric"):
            return [[slot] for slot in _slots(self.values, name)]
        rows = self.values[name]
        return [
            [(rows[r], c), (rows[c], r)] if r != c else [(rows[r], r)] for r in range(len(rows)) for c in range(r + 1)
        ]

    def _residual(self, equations: Sequence[Condition]) -> list[Real]:
        entries: list[Real] = []
        for condition in equations:
            for evaluator in self.each_index(condition):
                left, right = map(evaluator, condition.core.args)
                if not all(isinstance(side, fmpq | fmpq_mat) for side in (left, right)):
                    raise balls.Undecided("an equation is not rational")
                entries += [left - right] if balls.is_exact(left) else (left - right).entries()
        return entries


def labelled(point: Record) -> dict[str, str]:
    """Each value in the record of a point as text, under the name that the reader knows it by."""
    values = point["values"]
    texts = {"n": str(point["n"])} if point["n"] > 1 or any(not isinstance(v, str) for v in values.values()) else {}
    for name, value in values.items():
        members = {f"{name}[{k}]": entry for k, entry in value.items()} if isinstance(value, dict) else {name: value}
        texts |= {label: listed(entry) for label, entry in members.items()}
    return texts | {f"{name}(u1, ...)": formula for name, formula in point.get("functions", {}).items()}


def listed(value: Any) -> str:
    return value if isinstance(value, str) else f"[{', '.join(map(listed, value))}]"


def interpretations(statements: list[Node]) -> Iterator[dict[str, str]]:
    """Formulas for the declared functions: lopsided polynomials, then Gaussian densities."""
    calls = [
        node for statement in statements for node in statement.walk() if isinstance(node, Apply) and node.op == "call"
    ]
    polynomials, densities = {}, {}
    for offset, (name, call) in enumerate({show(call.args[0]): call for call in calls}.items(), 1):
        args = {f"u{k}": arg.shape for k, arg in enumerate(call.args[1:], 1)}
        sizes = [
            u if shape == SCALAR else f"dot({u}, {u})" if is_vector(shape) else f"trace({u})"
            for u, shape in args.items()
        ]
        polynomials[name] = " + ".join(f"({size} + {k + offset})^2" for k, size in enumerate(sizes))
        mean = "u2" if args.get("u2") == args["u1"] else "0"
        densities[name] = f"normal(u1, {mean}, {'1' if args['u1'] == SCALAR else 'I'})"
        if call.shape != SCALAR:
            polynomials[name] = densities[name] = f"i*({polynomials[name]}) - i^2"
    yield from [densities, polynomials] if calls and any(s.uses("integral") for s in statements) else [polynomials]


def shift(slots: Iterable[Slot], amount: Real) -> None:
    for container, key in slots:
        container[key] += amount


def _slots(container: Any, key: Any) -> list[Slot]:
    value = container[key]
    if balls.is_exact(value):
        return [(container, key)]
    return [
        slot for inner in (value if isinstance(value, dict) else range(len(value))) for slot in _slots(value, inner)
    ]


def _evaluated(value: Any) -> Value:
    if isinstance(value, dict):
        return partial(points.member, {index: _evaluated(entry) for index, entry in value.items()})
    if isinstance(value, list):
        return fmpq_mat(value) if isinstance(value[0], list) else fmpq_mat(len(value), 1, value)
    return value
