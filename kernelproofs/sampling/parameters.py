"""Finds parameter values that meet a kernel's assumptions, by evaluation alone."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction

from flint import arb

from kernelproofs.formula import balls, families
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.instance import Instance, Parameter, parameters_of
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.ranges import stays_within
from kernelproofs.formula.tree import RELATIONS, SCALAR, Apply, Name, Node, Number
from kernelproofs.rejection import Rejected

Values = dict[str, Fraction]  # one number stands for every member of a family

_ORDINARY = [Fraction(text) for text in ("1", "2", "1/2", "3", "-1", "0", "-2", "-1/2")]
_OFFSETS = [Fraction(text) for text in ("1", "1/10", "1/1000", "1/1000000")]
_REPAIRS = 50
# Indexed parameters are at least this long, for sums such as sum(w[k], k, 1, 3).
_SPARE_LENGTH = 12


class Chooser:
    """Finds allowed values in one dimension, and moves one parameter at a time among them."""

    def __init__(self, kernel: Kernel, n: int) -> None:
        self.kernel, self.n = kernel, n
        self.indexed = parameters_of(kernel)
        self.random = random.Random(0)
        parts = [part for condition in kernel.setting.conditions for part in condition.walk()]
        self.relations = [p for p in parts if isinstance(p, Apply) and p.op in RELATIONS and p.args[0].shape == SCALAR]
        self.length = max(n, _SPARE_LENGTH) if any(self.indexed.values()) and not self._stays_at_coordinates() else n

    def _stays_at_coordinates(self) -> bool:
        """Whether every index in the formula is from 1 to n."""
        tree = self.kernel.tree
        sums = [node for node in tree.walk() if isinstance(node, Apply) and node.op in ("sum", "prod")]
        by_coordinate = all(stays_within(node.args[2], node.args[3], self.n, self.n) for node in sums)
        return by_coordinate and all(isinstance(member.args[1], Name) for member in families.members_in(tree))

    def instance(self, values: Values) -> Instance:
        return Instance(
            self.kernel, self.n, {k: (v,) * self.length if self.indexed[k] else v for k, v in values.items()}
        )

    def uneven(self, base: Values) -> Iterator[Instance]:
        """Allowed instances in which a family's members differ."""
        even = self.instance(base)
        for factor in (Fraction(2), Fraction(1, 2), Fraction(-1)) if any(self.indexed.values()) else ():
            params: dict[str, Parameter] = {
                name: tuple(entry * factor ** (k % 3) for k, entry in enumerate(v)) if isinstance(v, tuple) else v
                for name, v in even.params.items()
            }
            if is_allowed(instance := Instance(self.kernel, self.n, params)):
                yield instance

    def base(self, start: Values | None = None) -> Values | None:
        """From all ones, or from `start`, repairs a broken assumption at a time."""
        values = start or dict.fromkeys(self.indexed, Fraction(1))
        for attempt in range(_REPAIRS + 2 * len(values)):
            faults = list(_unmet(self.instance(values)))
            if not faults:
                return values
            names = sorted(self.random.choice(faults).names & values.keys())
            if not names:
                return None
            name = self.random.choice(names)
            trials = [{**values, name: value} for value in (*_ORDINARY, *self.interior(values, name))]
            best = min(trials, key=lambda trial: len(list(_unmet(self.instance(trial)))))
            values = self.random.choice(trials) if best == values and attempt % 2 else best
        return None

    def interior(self, values: Values, name: str) -> list[Fraction]:
        """Numbers between, beside and at the parameter's boundaries. They need not be allowed."""
        roots = sorted(self.boundaries(values, name))
        middles = [(low + high) / 2 for low, high in itertools.pairwise(roots)]
        beside = [root + side * offset for offset in _OFFSETS for root in roots for side in (1, -1)]
        return [*middles, *beside, *roots, *(Fraction(root // 1 + k) for root in roots for k in (0, 1))]

    def at_ends(self, values: Values, name: str) -> Iterator[Values]:
        """With one parameter moved to each of its boundaries, or just inside it."""
        for root in sorted(self.boundaries(values, name), key=lambda root: root == 0):
            size = min(Fraction(1), abs(root)) or 1
            close = (size * Fraction(1, 1000 if root else 10), Fraction(1, 10**7), Fraction(1, 10**15), 1)
            trials = [root, *(root + side * step for step in close for side in (-1, 1))]
            yield from itertools.islice(self.allowed(values, name, trials), 1)

    def allowed(self, values: Values, name: str, trials: Iterable[Fraction]) -> Iterator[Values]:
        """With each of these values that the parameter may take, after solving each equation for another one."""
        for value in trials:
            moved = {**values, name: value}
            for relation in (relation for relation in self.relations if relation.op == "=="):
                others = sorted(relation.names & values.keys() - {name})
                if others and (root := self._root(relation, moved, others[-1])) is not None:
                    moved[others[-1]] = root
            if is_allowed(self.instance(moved)):
                yield moved

    def moved(self, values: Values, name: str, trials: Iterable[Fraction]) -> Values:
        """With the first of these values that the parameter may take, or unchanged."""
        return next(self.allowed(values, name, trials), values)

    def boundaries(self, values: Values, name: str) -> list[Fraction]:
        relations = [relation for relation in self.relations if name in relation.names]
        roots = (self._root(relation, values, name, side) for relation in relations for side in _sides(relation, name))
        return list(dict.fromkeys(root for root in roots if root is not None))

    def _root(self, relation: Apply, values: Values, name: str, side: int = 1) -> Fraction | None:
        """Where the two sides meet as this parameter varies, by the secant method. A linear relation is exact."""

        def gap(value: Fraction) -> Fraction:
            indices = dict.fromkeys(relation.names - values.keys(), balls.exact(1))
            evaluator = Evaluator(self.n, {**indices, **self.instance({**values, name: value}).values})
            difference = evaluator(relation.args[0]) - evaluator(relation.args[1])
            return balls.fraction(difference) if balls.is_exact(difference) else Fraction(float(arb(difference)))

        with suppress(ArithmeticError, Rejected), balls.precision(128):
            (a, at_a), (b, at_b) = ((start, gap(start)) for start in (Fraction(side), Fraction(2 * side)))
            for step in range(30):
                root = b - at_b * (b - a) / (at_b - at_a)
                root = Fraction(float(root)) if step else root
                a, at_a, b, at_b = b, at_b, root, gap(root)
                if at_b == 0 or abs(b - a) < 1e-12:
                    return b.limit_denominator(10**4) if step else b
        return None


def _sides(relation: Apply, name: str) -> tuple[int, ...]:
    """Where to start the secant method. A parameter that stands alone on one side has one boundary."""
    return (1,) if [side for side in relation.args if name in side.names] == [Name(name)] else (1, -1)


def _unmet(instance: Instance) -> Iterator[Node]:
    """The assumptions that do not certainly hold."""
    evaluator, members = Evaluator(instance.n, instance.values), range(1, instance.length + 1)
    for condition in instance.kernel.setting.conditions:
        with suppress(ArithmeticError, Rejected), balls.precision(128):
            if evaluator.holds(condition, members):
                continue
        yield condition


def is_allowed(instance: Instance) -> bool:
    return not any(_unmet(instance))


def named_dimensions(conditions: Iterable[Node]) -> list[int]:
    """The dimensions at and beside each number in the assumptions that involve n."""
    parts = [part for condition in conditions if "n" in condition.names for part in condition.walk()]
    near = (int(part.value) + step for part in parts if isinstance(part, Number) for step in (0, 1, -1))
    return [n for n in near if n > 0]
