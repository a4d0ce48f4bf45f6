"""Parameter values that meet the assumptions: ordinary ones first, then boundaries and extremes."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator
from fractions import Fraction

from flint import arb

from kernelproofs.checker.kernel.instance import Instance, Parameter, parameters_of
from kernelproofs.checker.kernel.witness import MAX_COORDINATES
from kernelproofs.checker.records import Rejected
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.tree import RELATIONS, SCALAR, Apply, Node

Values = dict[str, Fraction]

_ORDINARY = [Fraction(text) for text in ("1", "2", "1/2", "3", "-1", "0", "-2", "-1/2")]
_OTHERS = [Fraction(text) for text in ("4", "1/8", "-1", "16", "3", "1/2", "0", "2", "1/100", "3/2", "-4", "100")]
_EXTREMES = [Fraction(text) for text in ("5/2", "8", "-1/100", "1/10000", "10000", "-100", "1/1000000000")]
_OFFSETS = [Fraction(text) for text in ("0", "1", "1/10", "1/1000", "1/1000000")]
_ATTEMPTS = 150
# Indexed parameters are at least this long, for sums such as sum(w[k], k, 1, 3).
_SPARE_LENGTH = 12


def instances(kernel: Kernel, n: int) -> Iterator[Instance]:
    """Distinct allowed choices, in the order in which to try them. There may be none."""
    chooser, seen = _Chooser(kernel, n), []
    if n > MAX_COORDINATES and any(chooser.indexed.values()):
        return
    for instance in chooser.choices():
        if instance.params not in seen:
            seen.append(instance.params)
            yield instance


class _Chooser:
    def __init__(self, kernel: Kernel, n: int) -> None:
        self.kernel, self.n = kernel, n
        self.indexed = parameters_of(kernel)
        self.random = random.Random(0)
        parts = [part for condition in kernel.setting.conditions for part in condition.walk()]
        self.relations = [p for p in parts if isinstance(p, Apply) and p.op in RELATIONS and p.args[0].shape == SCALAR]
        self.length = n if self._fits(n) else max(n, _SPARE_LENGTH)

    def choices(self) -> Iterator[Instance]:
        base = self._base()
        if base is None:
            return
        yield self._instance(base)
        changes = itertools.zip_longest(*(self._changes(base, name) for name in base))
        singles = (values for row in changes for values in row if values)
        mixtures = self._mixtures(base) if len(base) > 1 else iter(())
        yield from map(self._instance, itertools.islice(singles, 2 * len(base)))
        yield from filter(self._is_allowed, self._uneven(base))
        for pair in itertools.zip_longest(singles, mixtures):
            yield from (self._instance(values) for values in pair if values)

    def _fits(self, length: int) -> bool:
        """Whether indexed parameters of this length cover every index in the formula."""
        members = [node for node in self.kernel.tree.walk() if isinstance(node, Apply) and node.op == "member"]
        sums = [node for node in self.kernel.tree.walk() if isinstance(node, Apply) and node.op in ("sum", "prod")]
        by_coordinate = all(node.args[3].names == {"n"} and not node.args[3].children for node in sums)
        return by_coordinate and all(node.args[1].names and not node.args[1].children for node in members)

    def _instance(self, values: Values) -> Instance:
        return Instance(
            self.kernel, self.n, {k: (v,) * self.length if self.indexed[k] else v for k, v in values.items()}
        )

    def _uneven(self, base: Values) -> Iterator[Instance]:
        even = self._instance(base)
        for factor in (Fraction(2), Fraction(1, 2), Fraction(-1)) if any(self.indexed.values()) else ():
            params: dict[str, Parameter] = {
                name: tuple(entry * factor ** (k % 3) for k, entry in enumerate(v)) if isinstance(v, tuple) else v
                for name, v in even.params.items()
            }
            yield Instance(self.kernel, self.n, params)

    def _is_allowed(self, instance: Instance) -> bool:
        try:
            with balls.precision(128):
                return instance.is_allowed()
        except (ArithmeticError, Rejected):
            return False

    def _faults(self, values: Values) -> list[Node]:
        evaluator = Evaluator(self.n, self._instance(values).values)

        def holds(condition: Node) -> bool:
            try:
                return evaluator.holds(condition, self.length)
            except (ArithmeticError, Rejected):
                return False

        with balls.precision(128):
            return [condition for condition in self.kernel.setting.conditions if not holds(condition)]

    def _base(self) -> Values | None:
        """From all ones, repairs a broken assumption at a time."""
        values = dict.fromkeys(self.indexed, Fraction(1))
        for attempt in range(_ATTEMPTS // 3 + 2 * len(values)):
            faults = self._faults(values)
            if not faults:
                return values
            names = sorted(self.random.choice(faults).names & values.keys())
            if not names:
                return None
            name = self.random.choice(names)
            trials = [{**values, name: value} for value in (*_ORDINARY, *self._interior(values, name))]
            best = min(trials, key=lambda trial: len(self._faults(trial)))
            values = self.random.choice(trials) if best == values and attempt % 2 else best
        return None

    def _interior(self, values: Values, name: str) -> list[Fraction]:
        roots = sorted(self._boundaries(values, name))
        middles = [(low + high) / 2 for low, high in itertools.pairwise(roots)]
        beside = [root + side * offset for offset in _OFFSETS[1:] for root in roots for side in (1, -1)]
        return [*middles, *beside, *roots, *(Fraction(root // 1 + k) for root in roots for k in (0, 1))]

    def _changes(self, values: Values, name: str) -> Iterator[Values]:
        """One parameter moved: to each boundary or just inside it, and then through the usual values."""
        roots = self._boundaries(values, name)

        def allowed(trials: list[Fraction]) -> Iterator[Values]:
            return filter(None, (self._moved(values, name, trial) for trial in trials))

        for root in sorted(roots, key=lambda root: root == 0):
            size = min(Fraction(1), abs(root)) or 1
            close = (0, size * Fraction(1, 1000 if root else 10), Fraction(1, 10**7), Fraction(1, 10**15), 1)
            yield from itertools.islice(allowed([root + side * step for step in close for side in (-1, 1)]), 1)
        yield from allowed([*_OTHERS, *self._interior(values, name), *_EXTREMES])

    def _moved(self, values: Values, name: str, value: Fraction) -> Values | None:
        """With this value if it is allowed, after solving each equation for another parameter."""
        moved = {**values, name: value}
        for relation in self.relations:
            others = sorted(relation.names & values.keys() - {name})
            if relation.op == "==" and others and (root := self._root(relation, moved, others[-1])) is not None:
                moved[others[-1]] = root
        return moved if self._is_allowed(self._instance(moved)) else None

    def _mixtures(self, base: Values) -> Iterator[Values]:
        for _ in range(_ATTEMPTS):
            values = base
            for name in self.random.sample(sorted(base), min(len(base), 6)):
                if self.random.random() < 0.4:
                    values = self.random.choice(list(itertools.islice(self._changes(values, name), 2)) or [values])
                else:
                    trials = self.random.sample([*_OTHERS, *_EXTREMES[:2]], 4)
                    values = next(filter(None, (self._moved(values, name, trial) for trial in trials)), values)
            yield values

    def _boundaries(self, values: Values, name: str) -> list[Fraction]:
        relations = [relation for relation in self.relations if name in relation.names]
        roots = (self._root(relation, values, name, side) for relation in relations for side in (1, -1))
        return list(dict.fromkeys(root for root in roots if root is not None))

    def _root(self, relation: Apply, values: Values, name: str, side: int = 1) -> Fraction | None:
        """Where the two sides meet as this parameter varies, by the secant method. A linear relation is exact."""

        def gap(value: Fraction) -> Fraction:
            indices = dict.fromkeys(relation.names - values.keys(), balls.exact(1))
            evaluator = Evaluator(self.n, {**indices, **self._instance({**values, name: value}).values})
            difference = evaluator(relation.args[0]) - evaluator(relation.args[1])
            return balls.fraction(difference) if balls.is_exact(difference) else Fraction(float(arb(difference)))

        try:
            with balls.precision(128):
                (a, at_a), (b, at_b) = ((start, gap(start)) for start in (Fraction(side), Fraction(2 * side)))
                for step in range(30):
                    root = b - at_b * (b - a) / (at_b - at_a)
                    root = Fraction(float(root)) if step else root
                    a, at_a, b, at_b = b, at_b, root, gap(root)
                    if at_b == 0 or abs(b - a) < 1e-12:
                        return b.limit_denominator(10**4) if step else b
        except (ArithmeticError, Rejected):
            pass
        return None
