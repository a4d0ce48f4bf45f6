"""Seeded instances of a setting: ordinary values, boundary values and coincidences, at several sizes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from itertools import cycle, islice, pairwise
from typing import Any

from flint import arb, fmpq, fmpq_mat

from kernelproofs import budget
from kernelproofs.checker.records import Record
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real, Undecided
from kernelproofs.formula.evaluate import identity
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import SCALAR, Apply, Name, Node, Shape, comparison_in
from kernelproofs.opinion.calculus import CALCULUS, CalculusEvaluator
from kernelproofs.opinion.edges import edges, greater_first
from kernelproofs.opinion.sampling import Condition, Draw, DrawSpace, shift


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
_FEW = [_numbers(text) for text in ("1", "0 1", "0", "0 1 -1", "3/5 4/5 -4/5", "1 -1", "-1")]
_SIZES = (2, 1, 3, 5, 4, 2, 1, 3, 2, 7, 1, 2, 3, 6, 2, 1, 4)
_OTHER_SIZES = _numbers("3 2 1 4 5")  # these take turns out of step with n, so that the sizes mostly differ
_SCALES = _numbers("1 1/4 1/16")
_SIGNED_SCALES = _numbers("1 -1 1/5 1/40")
_REPAIRS = _DESCENTS = 3
_MAX_MARKED = 12


class Instances(DrawSpace):
    """`example` is a point at which the checker found the conditions to hold."""

    def __init__(
        self, setting: Setting, statements: Sequence[Node], functions: dict[str, str], example: Record | None = None
    ) -> None:
        whole = [core.args[0] for core in map(comparison_in, setting.conditions) if core.op == "integer"]
        heads = {node.args[0] if isinstance(node, Apply) and node.op == "member" else node for node in whole}
        super().__init__(setting, setting.conditions, statements, functions, lambda name: Name(name) in heads)
        self.example, self.decks = example, {name: self._deck(name) for name in self.variables}
        weak = [c for c in self.conditions if c.core.op in ("<=", ">=") and len(c.names) > 1 and c.node is c.core]
        places = dict.fromkeys(edge for statement in statements for edge in edges(statement))
        aims = [*weak, *map(Condition, places)]
        self.aims = cycle([aim for aim in aims if set(aim.names) <= self.roles.keys()] or [None])
        self.gaps = cycle([Condition(gap) for node in statements if (gap := greater_first(node))] or [None])
        self.sizes = self._sizes([*setting.conditions, *statements])
        self.wide_counts = all(role != "member" for role, _ in self.variables.values())

    def _sizes(self, nodes: Sequence[Node]) -> Sequence[int]:
        if self.setting.dim != "n":
            return [self.setting.dim]
        if not any("n" in node.sizes | node.names for node in nodes):
            return [1]
        on_size = [condition for condition in self.conditions if not condition.names]
        near = [int(mark) + step for mark in self.marks if mark.q == 1 and 7 <= mark <= 40 for step in (0, 1)]
        return [n for n in (*_SIZES, *near) if _Instance(self, n).meets(on_size)] or [1]

    def _deck(self, name: str) -> Iterator[Real]:
        limits = [part for c in self.own[name] for part in c.core.args if not part.free]
        ends: list[Real] = []
        with suppress(ArithmeticError):
            ends = sorted(set(filter(balls.is_exact, map(CalculusEvaluator(1, {}), limits))))
        if name in self.size_names:
            near = [end + k for end in ends for k in (0, 1, -1) if 5 < end <= 40]
            order = [*_OTHER_SIZES, *near]
            yield from islice(cycle(order), self.size_names.index(name), None)
        if name in self.counts:
            first, second, third = _WHOLE_TIERS
            inside, marks = [end + k for end in ends for k in (1, -1, 2)], self.landmarks
        else:
            first, second, third = _REAL_TIERS
            inside = [(2 * a + b) / 3 for a, b in pairwise(ends)]
            inside += [end + fmpq(1, k) for end in ends for k in (8, -8, 200, -200)]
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
            if instance.repaired(next(self.aims) if turn % 4 == 2 else None):
                if turn % 4 == 0 and (gap := next(self.gaps)):
                    for _ in range(_DESCENTS):
                        instance.descend(gap)
                return instance
        return self._near_example(turn) if self.example else None

    def generic(self, turn: int) -> Draw | None:
        """An instance whose real numbers are so random that nothing holds among them but the assumed equations."""
        instance = _Generic(self, self.sizes[turn % len(self.sizes)])
        with suppress(ArithmeticError):
            return instance if instance.complete() else None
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
        """Numerical calculus cannot confirm an equation, so its names keep the values that the checker confirmed.

        So do the sizes, which the example's vectors and matrices have.
        """
        hard = [condition for condition in self.conditions if condition.core.uses(*CALCULUS)]
        kept = {*self.size_names, *(name for condition in hard for name in condition.names)}
        free = [name for name in self.variables if name not in kept]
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

    def repaired(self, aim: Condition | None) -> bool:
        """Like `complete`, but draws again where a condition fails. The sides of `aim` should be equal here."""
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
            # The families of a new count have other members, and the arrays of a new size another shape.
            stale = [other for other, value in self.values.items() if isinstance(value, dict) and name in space.counts]
            stale += [other for other in self.values if name in space.variables[other].shape]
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
        """Also those that a number in the formulas, or a count below 1, may point at."""
        space = self.space
        counts = [int(self.values[name]) for name in space.counts if space.variables[name][0] == "name"]
        low = max(min([1, *counts]) - 2 * space.spare, -_MAX_MARKED)
        marked = [int(mark) + 1 for mark in space.marks if mark.q == 1 and mark <= _MAX_MARKED]
        return range(low, max([super().members().stop, *marked]))

    def shared(self, name: str) -> Sequence[Condition]:
        """The inequalities whose other names have their values. A family is drawn one member at a time."""

        def is_ready(condition: Condition) -> bool:
            others = [other for other in condition.names if other != name and other in self.space.variables]
            if self.space.variables[name].role == "member":
                is_for_each_member = condition.node.children[0] is condition.core and len(condition.node.children) == 2
                if not is_for_each_member or any(self.space.roles[other].role == "member" for other in others):
                    return False
            return bool(others) and all(other in self.values for other in others)

        return [c for c in self.space.conditions if name in c.names and c.core.op != "==" and is_ready(c)]

    def propose(self, name: str, shape: Shape, attempt: int) -> Any:
        space, pool = self.space, self.few if attempt < 2 else None
        if shape == SCALAR:
            # Counts mostly keep to their decks, so that long sums get equal terms too.
            if pool and name not in space.size_names and (name not in space.counts or pool == [0]):
                return self.random.choice(pool)
            value = next(space.decks[name])
            return value if space.wide_counts or name not in space.counts or value < 9 else next(space.decks[name])
        kind = space.kind(name)
        alike = [other for other in self.values if other != name and space.variables[other] == ("name", shape)]
        if self.few and attempt == 2 and alike and space.kind(alike[0]) == kind:
            return deepcopy(self.values[alike[0]])
        if kind == "spd" and not pool:
            budget.tick((n := self.size(shape[0])) ** 2)
            # With few columns it is nearly singular.
            columns = self.random.choice((1, n, n))
            root = fmpq_mat(n, columns, self.random.choices(_ENTRIES, k=n * columns))
            return ((root * root.transpose() + identity(n) / 2) * self.random.choice(_SCALES)).tolist()
        if attempt and attempt % 3 == 0:
            return self._structured(shape, kind)
        if attempt > 1:
            # One sign, or small entries, meet a condition on each coordinate.
            scale = self.random.choice(_SIGNED_SCALES)
            pool = [scale * abs(entry) for entry in _ENTRIES] + (_FEW[1] if attempt % 2 else [])
        return self.array(name, shape, pool or _ENTRIES)

    def _structured(self, shape: Shape, kind: str | None) -> list[Any]:
        """A unit vector, or an orthogonal, idempotent or nilpotent matrix. Random entries would never give one."""
        height, width = map(self.size, shape)
        budget.tick((n := max(height, width)) ** 2)
        one = identity(n)
        u, v = (fmpq_mat(n, 1, self.random.choices(_ENTRIES, k=n)) for _ in range(2))
        onto_u, onto_v = (w * w.transpose() / (w.transpose() * w)[0, 0] for w in (u, v))
        mirror, nilpotent = one - 2 * onto_u, onto_u * onto_v * (one - onto_u)
        choices = [mirror, -mirror]
        if kind != "symmetric":
            choices += [mirror * (one - 2 * onto_v)] * 2
        if kind in ("symmetric", "general"):
            choices += [onto_u] if kind == "symmetric" else [onto_u, onto_u + nilpotent, nilpotent]
        rows: list[Any] = self.random.choice(choices).tolist()
        return list(rows[0]) if shape[1] == 1 else [row[:width] for row in rows[:height]]

    def descend(self, gap: Condition) -> None:
        """Moves one entry to where the left side is least beside the right, if that is allowed.

        The difference is taken for a parabola in the entry.
        """
        names = [name for name in gap.names if name in self.space.variables and name not in self.space.counts]
        if not names:
            return
        slots, heights = self.random.choice(self.unknowns(self.random.choice(names))), []
        before = [container[key] for container, key in slots]
        with suppress(ArithmeticError):
            for step in (0, -1, 2):
                shift(slots, fmpq(step, 8))
                left, right = map(self.evaluator(gap.names), gap.core.args)
                heights.append(_rational(left - right))
            here, behind, ahead = heights
            slope, bend = 4 * (ahead - behind), 64 * (ahead - 2 * here + behind)
            shift(slots, fmpq(-1, 8) + (-slope / bend if bend > 0 else -8 if slope > 0 else 8))
            if self.is_as_declared() and self.meets(self.space.conditions):
                return
        for (container, key), value in zip(slots, before, strict=True):
            container[key] = value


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
        rows = [[number() for _ in range(self.size(shape[1]))] for _ in range(self.size(shape[0]))]
        value, kind = fmpq_mat(rows), self.space.kind(name)
        if kind in ("spd", "symmetric"):
            value = value * value.transpose() if kind == "spd" else value + value.transpose()
        return list(value.entries() if shape[1] == 1 else value.tolist())


def _rational(value: Real) -> Real:
    """Roughly, if it is no short fraction already."""
    if balls.is_exact(value) and value.height_bits() <= 200:
        return value
    if not abs(value) < 2**100:
        raise Undecided("the value is too large")
    return fmpq((arb(value) * 2**40).mid().floor().unique_fmpz(), 2**40)


def _read(value: Any) -> Any:
    if isinstance(value, dict):
        return {int(index): _read(entry) for index, entry in value.items()}
    return list(map(_read, value)) if isinstance(value, list) else fmpq(value)
