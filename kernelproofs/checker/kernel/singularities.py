"""A kernel at a point where its formula is singular, seen along paths that reach the point inside the domain.

If the singularity is removable, every such path gives its limit. So one path gives the value if there is
one, and there is none if the kernel is unbounded along a path, or two paths disagree.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from flint import arb, fmpq

from kernelproofs import budget
from kernelproofs.checker.kernel.expansions import EXPANSIONS
from kernelproofs.checker.kernel.neighbourhood import around
from kernelproofs.checker.kernel.series import UNIT, Series
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real, Singular, Undecided, Undefined
from kernelproofs.formula.domains import DOMAINS, Domain
from kernelproofs.formula.evaluate import Evaluator, Value, is_matrix
from kernelproofs.formula.instance import Instance, Point
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.kernel_trees import has_points, is_continuous
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import ONE, SCALAR, Apply, Node, apply
from kernelproofs.rejection import Outdated, Rejected

Moving = Series | tuple[Series, ...]
# For x and for z: the anchor that it comes from, and the power of t at which it arrives.
_PATHS = (((0, 1), (1, 1)), ((1, 1), (0, 1)), ((2, 1), (0, 1)), ((0, 1), (2, 1)), ((0, 2), (1, 1)), ((1, 1), (1, 2)))


class _DefinedNowhere(Undefined):
    """The parameters alone leave the formula without a value, at every pair of points. `values` has the indices too."""

    def __init__(self, part: Node, values: Mapping[str, Value]) -> None:
        super().__init__(show(part))
        self.part, self.values = part, values


class PerhapsThin(Outdated):
    """The formula has no value at these parameters, but is not shown to have none at those nearby."""

    def __init__(self, why: str) -> None:
        super().__init__(
            f"at the witness's parameters {why}. They may lie in a thin set, such as a length scale of 0, "
            "which a verdict leaves out and which refutes nothing"
        )
        self.why = why


def limit_if_any(instance: Instance, first: Point, second: Point) -> Real:
    """An enclosure of the kernel's limit at this pair, if it has one."""
    for series in _along_paths(instance, first, second):
        if series.is_unbounded:
            raise Undefined("the kernel is unbounded there")
        with suppress(Undecided):
            return series.constant_term()
    raise Undecided("no path gives the limit at a singular point")


def why_undefined(instance: Instance, first: Point, second: Point) -> str:
    """Why the kernel has neither a real value nor a finite limit at this pair. Raises unless that is certain."""
    values = instance.at(first, second)
    try:
        Evaluator(instance.n, values)(instance.kernel.tree)
    except Singular as error:
        try:
            return f"the formula meets {error}, and {_disagreement(_along_paths(instance, first, second))}"
        except _DefinedNowhere as nowhere:
            why = f"the formula meets {error}, and does so at every point, because of {nowhere}"
            if not _is_undefined_nearby(instance, nowhere.part, nowhere.values):
                raise PerhapsThin(why) from None
            return f"{why}; an assumption can exclude this case"
    except Undefined as error:
        if not _is_undefined_nearby(instance, instance.kernel.tree, values):
            raise PerhapsThin(f"the formula meets {error}") from None
        return f"the formula meets {error}"
    raise Rejected("the kernel is defined at these points")


def _is_undefined_nearby(instance: Instance, part: Node, values: Mapping[str, Value]) -> bool:
    """Whether the part has no value at any parameters near the instance's. A removable singularity does not count."""
    # A sum's index may have taken a parameter's name.
    near = {name: value for name, value in around(instance).items() if values[name] is instance.values[name]}
    try:
        _Persevering(instance.n, {**values, **near})(part)
    except Singular:
        return not has_points(part)
    except Undefined:
        return True
    return False


class _Persevering(Evaluator):
    """Goes on past a scalar that it cannot decide, as a later part may certainly be undefined."""

    def __call__(self, node: Node) -> Value:
        try:
            return super().__call__(node)
        except Undecided:
            if node.shape != SCALAR:
                raise
            return arb.nan()


def _disagreement(expansions: Iterator[Series]) -> str:
    limits: list[Real] = []
    for series in expansions:
        if series.is_unbounded:
            return "it is unbounded near these points"
        if series.is_bounded:
            limit = series.constant_term()
            for other in limits:
                if other < limit or other > limit:
                    shown = " and ".join(arb(value).str(4, radius=False, more=True) for value in (other, limit))
                    return f"two paths to these points give different limits, {shown}"
            limits.append(limit)
    raise Rejected("the singularity may be removable")


def _along_paths(instance: Instance, first: Point, second: Point) -> Iterator[Series]:
    if instance.n == 1 and DOMAINS[instance.kernel.domain].on_surface:
        return  # These points are isolated.
    ends = instance.at(first, second)
    for path in _PATHS:
        try:
            x, z = (_approach(instance, point, *way) for point, way in zip((first, second), path, strict=True))
            along = _Along(instance.n, {**instance.values, "x": x, "z": z}, {name: ends[name] for name in POINTS})
            series = _lifted(along(instance.kernel.tree))
        except _DefinedNowhere:
            raise
        except (Undecided, Undefined):
            continue
        assert isinstance(series, Series)
        yield series


def _approach(instance: Instance, point: Point, anchor: int, speed: int) -> Moving:
    """The segment from an anchor to the point, which stays in a convex domain; on the sphere, its projection."""
    start = _anchor(DOMAINS[instance.kernel.domain], point, anchor)
    path = tuple(
        Series.of([(UNIT, balls.exact(end)), ((Fraction(speed), 0), balls.exact(begin - end))])
        for begin, end in zip(start, point, strict=True)
    )
    if DOMAINS[instance.kernel.domain].is_sphere:
        shrink = _dot(path, path).power(fmpq(-1, 2))
        path = tuple(entry * shrink for entry in path)
    return path[0] if instance.kernel.dim == 1 else path


def _anchor(domain: Domain, point: Point, which: int) -> Point:
    """A point in general position inside the domain. Binary points are approached through the unit cube."""
    n = len(point)
    inner = tuple(Fraction((2 + which) * k * k + 3 * which + 1, (5 + 2 * which) * k * k + 12) for k in range(1, n + 1))
    side = -1 if which == 2 else 1
    if not domain.conditions or domain.is_sphere:
        return tuple(end + side * step for end, step in zip(point, inner, strict=True))
    if domain.norm == 2:
        return tuple(side * entry / n for entry in inner)
    if domain.on_surface:
        total = sum(inner)
        return tuple(entry / total for entry in inner)
    return inner


def _dot(left: Sequence[Series], right: Sequence[Series]) -> Series:
    return EXPANSIONS["+"](*map(Series.__mul__, left, right))


def _lifted(value: Value) -> Moving:
    if isinstance(value, Series | tuple):
        return value
    if not is_matrix(value):
        return Series.constant(value)
    if value.ncols() != 1:
        raise Undecided("limits are not taken through matrices")
    return tuple(map(Series.constant, value.entries()))


@dataclass(frozen=True)
class _Along(Evaluator):
    """Evaluates with some names as expansions in t, and vectors as tuples of them. `ends` holds their limits."""

    ends: Mapping[str, Value]

    def __call__(self, node: Node) -> Value:
        budget.tick()
        match node:
            case _ if not self._moves(node):
                try:
                    return Evaluator(self.n, self.values)(node)
                except Undefined:
                    raise _DefinedNowhere(node, self.values) from None
            case Apply("/", (_, bottom)) if not self._moves(bottom) and self(bottom) == 0:
                raise _DefinedNowhere(apply("/", ONE, bottom), self.values)
            case Apply("member" | "sum" | "prod", (_, *indices)) if any(map(self._moves, indices)):
                raise Undecided("an index varies along the path")
        value = self._value(node)
        if isinstance(value, Series) and isinstance(limit := value.terms.get(UNIT), arb) and limit.contains(0):
            return value.without_constant() if self._tends_to_zero(node) else value
        return value

    def _moves(self, node: Node) -> bool:
        return not node.names.isdisjoint(self.ends)

    def _tends_to_zero(self, node: Node) -> bool:
        """Where the formula is continuous, its limit is its value."""
        with suppress(ArithmeticError):
            return is_continuous(node, self.ends) and Evaluator(self.n, {**self.values, **self.ends})(node) == 0
        return False

    def operate(self, op: str, *args: Value) -> Value:
        match op, [_lifted(arg) for arg in args]:
            case "coordinate", [tuple(vector), _]:
                return vector[int(args[1].p) - 1]
            case "dot", [tuple(left), tuple(right)]:
                return _dot(left, right)
            case "norm1", [tuple(vector)]:
                return EXPANSIONS["+"](*map(EXPANSIONS["abs"], vector))
            case "list", entries if all(isinstance(entry, Series) for entry in entries):
                return tuple(entries)
            case _, operands if op in EXPANSIONS:
                return _entrywise(op, operands)
        raise Undecided(f"limits are not taken through {op}")


def _entrywise(op: str, operands: list[Moving]) -> Moving:
    """A scalar operation, a sum of vectors, or a multiple of one vector."""
    vectors = [operand for operand in operands if isinstance(operand, tuple)]
    if not vectors:
        return EXPANSIONS[op](*operands)
    if len(vectors) > 1 and op != "+":
        raise Undecided("limits are not taken through matrices")
    columns = [operand if isinstance(operand, tuple) else (operand,) * len(vectors[0]) for operand in operands]
    return tuple(map(EXPANSIONS[op], *columns))
