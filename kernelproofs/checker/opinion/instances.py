"""Seeded instances of a setting: ordinary values, boundary values and coincidences, at several sizes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import cycle, pairwise
from typing import Any

from flint import fmpq, fmpq_mat

from kernelproofs import budget
from kernelproofs.checker.opinion.calculus import CALCULUS
from kernelproofs.checker.opinion.sampling import Condition, Draw, Space
from kernelproofs.checker.records import Record
from kernelproofs.formula.balls import Real, Undecided
from kernelproofs.formula.evaluate import identity
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import BINDERS, SCALAR, ZERO, Apply, Name, Node, Shape, apply


def _numbers(text: str) -> list[Real]:
    return list(map(fmpq, text.split()))


# A scalar goes through each tier in a shuffled order, so a few draws already show each sign and each end.
_REAL_TIERS = (
    _numbers("2/3 -1/2 0 1 -1 5/2 -7/3"),
    _numbers("2 -2 1/2 3 -3 4 1/5 -4/5 3/2 -3/2 7 -6"),
    _numbers("1/1000 -1/1000 41/3 -35/2 100 -100 3/5 4/5 9/10 11/10 12345 -12345"),
)
_WHOLE_TIERS = (_numbers("0 1 2 3 5 -1 -2"), _numbers("4 6 7 -3"), _numbers("8 13 -6 2 3 34"))
_ENTRIES = _numbers("1 2 3 -1 -2 -3 1/2 -3/2 5 -4 2/3 7/5")
_FEW = (_numbers("0 1"), _numbers("0"), _numbers("1 -1"), _numbers("1"), _numbers("0 1 -1"), _numbers("-1"))
_SIZES = (2, 1, 3, 5, 4, 2, 1, 3, 2, 7, 1, 2, 3, 6, 2, 1, 4)
_SCALES = _numbers("1 1/4 1/16")
_REPAIRS = 3
_EDGES = ("abs", "sign", "sqrt", "log", "^", "gamma", "sinc")


class Instances(Space):
    """`example` is a point at which the checker found the conditions to hold."""

    def __init__(
        self, setting: Setting, statements: Sequence[Node], functions: dict[str, str], example: Record | None = None
    ) -> None:
        cores = [Condition(condition).core for condition in setting.conditions]
        whole = [core.args[0] for core in cores if core.op == "integer"]
        heads = {node.args[0] if isinstance(node, Apply) and node.op == "member" else node for node in whole}
        super().__init__(setting, setting.conditions, statements, functions, lambda name: Name(name) in heads)
        self.example, self.decks = example, {name: self._deck(name) for name in self.variables}
        weak = [c for c in self.conditions if c.core.op in ("<=", ">=") and len(c.names) > 1 and not c.indices]
        edges = dict.fromkeys(edge for statement in statements for edge in _edges(statement))
        aims = [*weak, *map(Condition, edges)]
        self.aims = cycle([aim for aim in aims if set(aim.names) <= self.roles.keys()] or [None])
        self.sizes = self._sizes([*setting.conditions, *statements])
        self.wide_counts = all(role != "member" for role, _ in self.variables.values())

    def _sizes(self, nodes: Sequence[Node]) -> Sequence[int]:
        if self.setting.dim != "n":
            return [self.setting.dim]
        if not any("n" in part.shape or part == Name("n") for node in nodes for part in node.walk()):
            return [1]
        on_size = [condition for condition in self.conditions if not condition.names]
        near = [int(mark) + step for mark in self.marks if mark.q == 1 and 7 <= mark <= 40 for step in (0, 1)]
        return [n for n in (*_SIZES, *near) if _Instance(self, n).meets(on_size)] or [1]

    def _deck(self, name: str) -> Iterator[Real]:
        limits = [part for c in self.own[name] for part in c.core.args if not part.free]
        ends: list[Real] = []
        with suppress(ArithmeticError):
            ends = sorted(
                {value for part in limits if isinstance(value := _Instance(self, 1).evaluator([])(part), fmpq)}
            )
        if name in self.counts:
            first, second, third = _WHOLE_TIERS
            inside, marks = [end + k for end in ends for k in (1, -1, 2)], self.landmarks
        else:
            first, second, third = _REAL_TIERS
            inside = [(2 * a + b) / 3 for a, b in pairwise(ends)] + [e + fmpq(k, 8) for e in ends for k in (1, -1)]
            marks = self.landmarks + [mark + fmpq(1, 3) for mark in self.landmarks[::12]]
        marks = self.random.sample(marks, min(len(marks), 12))
        for tier in cycle([first + ends, second + inside, third + marks]):
            values = [value for value in dict.fromkeys(tier) if value.q == 1 or name not in self.counts]
            yield from self.random.sample(values, len(values))

    def draw(self, turn: int) -> Draw | None:
        """An instance that certainly meets the conditions, if this turn finds one."""
        few = _FEW[turn // 4 % len(_FEW)] if turn % 4 == 3 else None
        with suppress(ArithmeticError):
            instance = _Instance(self, self.sizes[turn % len(self.sizes)], few)
            if instance.complete(next(self.aims) if turn % 4 == 2 else None):
                return instance
        return self._near_example(turn) if self.example else None

    def generic(self, turn: int) -> Draw | None:
        """An instance whose real numbers are so random that no coincidence holds among them."""
        instance = _Generic(self, self.sizes[turn % len(self.sizes)])
        with suppress(ArithmeticError):
            instance.fill()
            return instance if instance.meets(self.conditions) else None
        return None

    def at_example(self, without: Sequence[str] = ()) -> Draw:
        assert self.example is not None
        instance = _Instance(self, self.example["n"])
        given = self.example["values"]
        conditioned = {name for condition in self.conditions for name in condition.names} & self.variables.keys()
        instance.values = {name: _read(given[name]) for name in sorted(conditioned) if name not in without}
        instance.fill()
        return instance

    def _near_example(self, turn: int) -> Draw | None:
        """Numerical calculus cannot confirm an equation, so its names keep the values that the checker confirmed."""
        hard = [condition for condition in self.conditions if condition.core.uses(*CALCULUS)]
        free = [name for name in self.variables if not any(name in condition.names for condition in hard)]
        with suppress(ArithmeticError):
            instance = self.at_example([free[turn % len(free)]] if free and turn % 3 else [])
            return instance if instance.meets(c for c in self.conditions if c not in hard) else None
        return None


class _Instance(Draw):
    """With `few`, all values come from that short list if they can, which makes them coincide."""

    space: Instances

    def __init__(self, space: Instances, n: int, few: Sequence[Real] | None = None) -> None:
        super().__init__(space, n)
        self.few = few

    def complete(self, aim: Condition | None) -> bool:
        """`aim` is a comparison whose sides should be equal here."""
        space = self.space
        self.fill()
        for _ in range(_REPAIRS):
            if aim or not self.meets(space.equations):
                with suppress(Undecided):
                    self.solve([*space.equations, aim] if aim else space.equations)
                if not self.is_as_declared() and not self._shifted():
                    return False
            failed = next((condition for condition in space.conditions if not self.meets([condition])), None)
            if failed is None:
                return True
            if not (names := [name for name in failed.names if name in self.values]):
                return False
            name, aim, self.few = self.random.choice(names), None, None
            # The families of a new count have other members.
            stale = [other for other, value in self.values.items() if isinstance(value, dict) and name in space.counts]
            self.values = {other: value for other, value in self.values.items() if other not in (name, *stale)}
            self.fill()
        return self.meets(space.conditions)

    def _shifted(self) -> bool:
        """Adds a large multiple of I to each definite matrix, which keeps equations such as A B = B A."""
        for name, rows in self.values.items():
            if self.space.kind(name) == "spd":
                shift = max(sum(map(abs, row)) for row in rows) + 1
                for k, row in enumerate(rows):
                    row[k] += shift
        return self.is_as_declared()

    def members(self) -> range:
        """Also those that a number in the formulas, or a negative count, may point at."""
        usual, space = super().members(), self.space
        if not space.spare:
            limits = [int(mark) + 1 for mark in space.marks if mark.q == 1 and mark <= 8]
            return range(usual.start, max([usual.stop, *limits]))
        return range(-2, max(usual.stop, 7))

    def propose(self, name: str, shape: Shape, attempt: int) -> Any:
        pool = self.few if attempt < 2 else None
        if shape == SCALAR:
            if pool:
                return self.random.choice(pool)
            deck = self.space.decks[name]
            value = next(deck)
            return value if self.space.wide_counts or name not in self.space.counts or value < 9 else next(deck)
        if attempt and attempt % 3 == 0 and self.space.kind(name) in (None, "general", "invertible"):
            return self._of_unit_size(shape, is_projection=attempt % 2 == 0 and self.space.kind(name) == "general")
        if self.space.kind(name) == "spd" and not pool:
            budget.tick(self.n**2)
            root = fmpq_mat(self.n, self.n, self.random.choices(_ENTRIES, k=self.n**2))
            scale = self.random.choice(_SCALES)
            return ((root * root.transpose() + identity(self.n)) * scale).tolist()
        if attempt > 1:
            # One sign, or small entries, meet a condition on each coordinate.
            scale = self.random.choice(_numbers("1 -1 1/5 1/40"))
            pool = [scale * abs(entry) for entry in _ENTRIES] + _numbers("0 1" if attempt % 2 else "")
        return self.array(name, shape, pool or _ENTRIES)

    def _of_unit_size(self, shape: Shape, *, is_projection: bool) -> list[Any]:
        """A rational unit vector, orthogonal matrix or projection. Random entries would never give one."""
        u, v = (fmpq_mat(self.n, 1, self.random.choices(_ENTRIES, k=self.n)) for _ in range(2))
        onto_u, onto_v = (w * w.transpose() / (w.transpose() * w)[0, 0] for w in (u, v))
        turn = (identity(self.n) - 2 * onto_u) * (identity(self.n) - 2 * onto_v) * self.random.choice((1, -1))
        rows: list[Any] = (onto_u if is_projection else turn).tolist()
        return list(rows[0]) if shape[1] == 1 else rows


class _Generic(Draw):
    space: Instances

    def propose(self, name: str, shape: Shape, attempt: int) -> Any:
        def number() -> Real:
            return next(self.space.decks[name]) + fmpq(self.random.randrange(-(2**60), 2**60), 2**63)

        if name in self.space.counts:
            return next(self.space.decks[name])
        if shape == SCALAR:
            return number()
        # Each entry is drawn afresh: two equal ones would be a coincidence.
        rows = [[number() for _ in range(self.n)] for _ in range(1 if shape[1] == 1 else self.n)]
        value = fmpq_mat(rows)
        kind = self.space.kind(name)
        value = (
            value * value.transpose() if kind == "spd" else value + value.transpose() if kind == "symmetric" else value
        )
        return rows[0] if shape[1] == 1 else value.tolist()


def _edges(node: Node, bound: frozenset[Node] = frozenset()) -> Iterator[Node]:
    """Equations that say where a part of the statement vanishes, changes its form, or only just holds."""
    if not isinstance(node, Apply):
        return
    match node:
        case Apply("min" | "max" | "<" | ">" | "!=", (left, right, *_)):
            sides = left, right
        case Apply("integral", (_, _, left, right)):
            sides = left, right
        case Apply("/", (_, part)):
            sides = part, ZERO
        case Apply("inv", (part,)):
            sides = apply("det", part), ZERO
        case _:
            sides = node.args[0] if node.op in _EDGES else ZERO, ZERO
    edge = apply("==", *sides)
    if edge.free and not edge.free & bound and not edge.uses(*CALCULUS):
        yield edge
    for position, child in enumerate(node.args):
        yield from _edges(child, bound | {node.args[1]} if node.op in BINDERS and position == 0 else bound)


def _read(value: Any) -> Any:
    if isinstance(value, dict):
        return {int(index): _read(entry) for index, entry in value.items()}
    return list(map(_read, value)) if isinstance(value, list) else fmpq(value)
