"""A statement about a kernel as plain data, and the values of its formulas at one choice of parameters."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import Context
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import arb

from kernelproofs import budget
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real, Singular
from kernelproofs.formula.evaluate import Evaluator, Value, is_matrix, matrix
from kernelproofs.formula.instance import Instance, Point
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.tree import SCALAR, Apply, Name, Node
from kernelproofs.opinion.calculus import CalculusEvaluator
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.opinion.kernels.points import ORDINARY, PointSets, point_sets
from kernelproofs.rejection import ATTEMPT_FAILURES
from kernelproofs.sampling.floats import Array, FloatEvaluator, float_values
from kernelproofs_solvers.lazy import cached_property

if TYPE_CHECKING:
    from kernelproofs.checker.kernel.space import Space

Pair = tuple[int, int, int]  # a set of points, and the positions of x and z in it

_SIGNS: dict[str, Callable[[Array, Any], Array]] = {
    "==": lambda gap, noise: np.abs(gap) <= noise,
    "!=": lambda gap, _: gap != 0,
    ">": lambda gap, _: gap > 0,
    "<": lambda gap, _: gap < 0,
    ">=": lambda gap, noise: gap >= -noise,
    "<=": lambda gap, noise: gap <= noise,
}
_NUDGE, _NUDGE_BITS = Fraction(1, 2**100), 384
_SEEDS = 6
_SHOWN = 8


@contextmanager
def unless_undecided() -> Iterator[None]:
    """Ends a check quietly if it meets something that cannot be evaluated. Only a disagreement passes through."""
    try:
        yield
    except Disagreement:
        raise
    except (ArithmeticError, *ATTEMPT_FAILURES, np.linalg.LinAlgError):
        pass


def apart(steps: int, work: Callable[..., object], *args: object) -> None:
    """Do the work outside the caller's limits, and give up after this many steps."""

    def limited() -> None:
        with budget.within(steps=steps), unless_undecided():
            work(*args)

    Context().run(limited)


@dataclass(frozen=True)
class KernelStatement:
    """`tree` has the `property`. Where the `generic` conditions hold, it equals its `earlier` forms, and the
    `conditions` are true. Elsewhere its value is a limit.
    """

    name: str
    space: Space
    property: str
    tree: Node
    earlier: tuple[Node, ...] = ()
    conditions: tuple[Node, ...] = ()
    generic: tuple[Node, ...] = ()
    strict: bool = False
    is_radial: bool = False


@dataclass(frozen=True)
class _Balls(Evaluator):
    """Keeps the value of each part, since the steps of a proof share most of them."""

    known: dict[Node, Value] = field(default_factory=dict, init=False)

    def __call__(self, node: Node) -> Value:
        if node not in self.known:
            is_derivative = isinstance(node, Apply) and node.op == "diff"
            evaluate = CalculusEvaluator(self.n, self.values) if is_derivative else super().__call__
            self.known[node] = evaluate(node)
        return self.known[node]


@dataclass(frozen=True)
class _Floats(FloatEvaluator):
    known: dict[Node, Any] = field(default_factory=dict, init=False)

    def __call__(self, node: Node) -> Any:
        if node not in self.known:
            self.known[node] = super().__call__(node)
        return self.known[node]


def sites(space: Space, instance: Instance, seed: int, is_large: bool) -> list[Site]:
    """One for each end of each range of indices; none if a range is empty."""
    # A premise may be about every dimension although the question is about one.
    n = instance.n if space.dim == instance.kernel.dim else (4, 1, 7)[seed % 3]
    kernel = Kernel(instance.kernel.tree, space.setting, space.domain)
    found = [Instance(kernel, n, instance.params)]
    for name, *limits in space.indices:
        outermost = found if len(found) <= 4 else [*found[:2], *found[-2:]]
        ranges = [(outer, [*map(Evaluator(n, outer.values), limits)]) for outer in outermost]
        found = [
            replace(outer, params={**outer.params, name: balls.fraction(end)})
            for outer, (first, last) in ranges
            if balls.is_exact(first) and balls.is_exact(last) and first <= last
            for end in ((first,) if first == last else (first, last))
        ]
    return [Site(each, space, seed, is_large) for each in found]


@dataclass(eq=False)
class Site:
    """A dimension, values for the parameters and indices, and sets of points. Arrays have an entry for each pair."""

    instance: Instance
    space: Space
    seed: int
    is_large: bool
    tested: set[Hashable] = field(default_factory=set)
    _evaluators: dict[Hashable, Evaluator] = field(default_factory=dict)

    @cached_property
    def constants(self) -> Evaluator:
        return _Balls(self.instance.n, self.instance.values)

    @cached_property
    def sets(self) -> PointSets:
        return point_sets(self.space.domain, self.instance.n, self.seed % _SEEDS, self.is_large)

    @property
    def usual_pairs(self) -> list[Pair]:
        """Those that balls evaluate unasked: one in general position, and one of landmarks."""
        return [(ORDINARY, 0, 1), (0, self.seed % 3, 2 * self.seed % 5)]

    def points_of(self, pair: Pair) -> tuple[Point, Point]:
        return self.sets.exact(pair[0], pair[1]), self.sets.exact(pair[0], pair[2])

    def instance_of(self, tree: Node) -> Instance:
        return replace(self.instance, kernel=replace(self.instance.kernel, tree=tree))

    def at(self, pair: Pair) -> Evaluator:
        if pair not in self._evaluators:
            self._evaluators[pair] = self._between(*self.points_of(pair))
        return self._evaluators[pair]

    def _between(self, first: Point, second: Point) -> Evaluator:
        return _Balls(self.instance.n, self.instance.at(first, second))

    def beside(self, pair: Pair, tree: Node, way: int = 0) -> Real:
        """The value a tiny step away, in one of two directions. It estimates a limit."""
        if (pair, way) not in self._evaluators:
            x, z = self.points_of(pair)
            x = tuple(entry + _NUDGE * (1 + way * k) for k, entry in enumerate(x, 1))
            z = tuple(entry + _NUDGE * (k + 1 if way == 0 else Fraction(1, 3 * k)) for k, entry in enumerate(z, 1))
            self._evaluators[pair, way] = self._between(x, z)
        with balls.precision(_NUDGE_BITS):
            return self._evaluators[pair, way](tree)

    def is_singular_around(self, pair: Pair, tree: Node) -> bool:
        """Whether the formula is singular at all the pairs near this one, so that it has no limit there."""
        radius, values = arb(0, 2.0**-40), self.instance.at(*self.points_of(pair))
        for name in ("x", "z"):
            point = values[name]
            values[name] = matrix([[e + radius] for e in point.entries()]) if is_matrix(point) else point + radius
        try:
            Evaluator(self.instance.n, values)(tree)
        except Singular:
            return True
        return False

    @cached_property
    def _floats(self) -> FloatEvaluator:
        points = self.sets.floats
        return _Floats(self.instance.n, float_values(self.instance, points[:, :, None], points[:, None]))

    @cached_property
    def _everywhere(self) -> Array:
        count, size, _ = self.sets.floats.shape
        return np.ones((count, size, size), bool)

    def floats(self, tree: Node) -> Array | None:
        """The values at all pairs, or None if floating point cannot evaluate the formula."""
        with suppress(ArithmeticError):
            return np.broadcast_to(self._floats(tree), self._everywhere.shape)
        return None

    def where(self, conditions: Sequence[Node]) -> Array:
        """The pairs at which the conditions seem to hold. One that floating point cannot evaluate is passed over."""
        found = self._everywhere
        for condition in conditions:
            with suppress(ArithmeticError):
                found = found & self._seems_true(condition, self._floats)
        return found

    def _seems_true(self, condition: Node, evaluator: FloatEvaluator) -> Array:
        match condition:
            case Apply("forall", (part, Name(index), *_)):
                each = (evaluator.given(index, np.float64(k + 1)) for k in range(self.instance.n))
                return reduce(np.logical_and, (self._seems_true(part, one) for one in each))
            case Apply(op, (left, right)) if op in _SIGNS and left.shape == SCALAR:
                a, b = evaluator(left), evaluator(right)
                return _SIGNS[op](a - b, 1e-12 * (abs(a) + abs(b)))
        return self._everywhere

    def pairs(self, marked: Array, scores: Array | None = None) -> list[Pair]:
        """Of each set that has a marked pair, its first or the one with the highest score."""
        if not marked.any():
            return []
        marked = marked & self.where(self.space.excluded)
        ranks = (marked if scores is None else np.where(marked, scores, -1)).reshape(len(marked), -1)
        best = enumerate(divmod(position, marked.shape[1]) for position in ranks.argmax(axis=1).tolist())
        return [(which, row, column) for which, (row, column) in best if marked[which, row, column]]

    def objection(self, what: str, pair: Pair | None = None) -> Disagreement:
        points = dict(zip("xz", self.points_of(pair), strict=True)) if pair else {}
        return objection(what, self.instance.n, {**self.instance.params, **points})


def objection(what: str, n: int, values: Mapping[str, Fraction | Point]) -> Disagreement:
    def shown(value: Fraction | Point) -> str:
        if not isinstance(value, tuple):
            return str(value)
        return f"({', '.join([*map(str, value[:_SHOWN]), *(['...'] if len(value) > _SHOWN else [])])})"

    return Disagreement(what, ", ".join([f"n = {n}", *(f"{name} = {shown(value)}" for name, value in values.items())]))
