"""Exact points with a kernel at exact parameter values, and the kernel's values on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

from flint import arb

from kernelproofs.algebra import conditions
from kernelproofs.checker import values
from kernelproofs.checker.kernel.gram import EnclosedGram
from kernelproofs.checker.kernel.singularities import why_undefined
from kernelproofs.checker.records import Record
from kernelproofs.checker.values import PRECISIONS
from kernelproofs.errors import InputError
from kernelproofs.formula import balls, tree
from kernelproofs.formula.balls import Real, Undecided, Undefined
from kernelproofs.formula.evaluate import Value, matrix
from kernelproofs.formula.instance import Instance, Parameter, Point, parameters_of
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import Node
from kernelproofs.rejection import ATTEMPT_FAILURES, Rejected, require
from kernelproofs_solvers.lazy import cached_property

MAX_DIGITS = 200_000


@dataclass(frozen=True)
class PointSet:
    instance: Instance
    points: tuple[Point, ...]
    bias: bool
    limits: set[tuple[int, int]] = field(default_factory=set, init=False, compare=False)  # pairs valued by a limit

    @classmethod
    def from_record(cls, record: Record) -> PointSet:
        require(type(record["bias"]) is bool and type(record["dim"]) is int, "bias is true or false, dim a number")
        kernel = read_kernel(record["claim"], record["dim"], record["domain"])
        indexed, given = parameters_of(kernel), record["params"]
        require(given.keys() == indexed.keys(), "the record must give exactly the kernel's parameters")
        params: dict[str, Parameter] = {
            name: rationals(given[name]) if indexed[name] else rational(given[name]) for name in indexed
        }
        instance, points = Instance(kernel, record["dim"], params), tuple(map(rationals, record["points"]))
        require(isinstance(record["points"], list) and points, "the points are a list that is not empty")
        require(all(len(point) == instance.n for point in points), f"each point needs {instance.n} coordinates")
        require(all(map(instance.contains, points)), f"a point is outside the domain {kernel.domain}")
        return cls(instance, points, record["bias"])

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def formula(self) -> Node:
        """The kernel with the values of its scalar parameters written in."""
        return with_values(self.instance)

    def at(self, row: int, column: int) -> Node:
        """The formula with these two points written in."""
        x, z = (build("list", *map(tree.number, self.points[index])) for index in (row, column))
        return tree.substitute(self.formula, {"x": x, "z": z})

    def values(self, rows: Sequence[int], columns: Sequence[int] | None = None) -> Value:
        """A block of the Gram matrix at the precision in force: exact if every entry is rational."""
        gram, columns = EnclosedGram(self.instance, self.points), range(len(self)) if columns is None else columns
        return matrix([[self._entry(gram, row, column) for column in columns] for row in rows])

    def _entry(self, gram: EnclosedGram, row: int, column: int) -> Real:
        gram.took_limits = gram.assumed_real = False
        try:
            value = gram.entry(row, column)
        except Undefined as error:
            self._require_limit(gram, row, column)
            raise _no_value(self, row, column, f"the formula meets {error}") from None
        except Rejected:
            raise InputError("a parameter with an index has fewer values than the kernel uses") from None
        except Undecided:
            self._require_limit(gram, row, column)
            raise
        self._require_limit(gram, row, column)
        if gram.assumed_real and not gram.took_limits:
            self._require_real(row, column)
        return value

    def _require_real(self, row: int, column: int) -> None:
        """Where balls leave it open, as for acos of a rounded 1, the normal form shows that the value exists."""
        try:
            conditions.scope(self.instance.n, {}, []).scalar(self.at(row, column))
        except ATTEMPT_FAILURES:
            raise Undecided("the kernel may have no real value at these points") from None

    def _require_limit(self, gram: EnclosedGram, row: int, column: int) -> None:
        if gram.took_limits:
            self.limits.add((row, column))
            with suppress(Undecided, Rejected):
                why = why_undefined(self.instance, self.points[row], self.points[column])
                raise _no_value(self, row, column, why)


def with_values(instance: Instance) -> Node:
    scalars = {name: tree.number(value) for name, value in instance.params.items() if isinstance(value, Fraction)}
    return tree.substitute(instance.kernel.tree, scalars)


def _no_value(sample: PointSet, row: int, column: int, why: str) -> InputError:
    return InputError(f"the kernel has no value at {shown(sample.points[row])}, {shown(sample.points[column])}: {why}")


def shown(point: Point) -> str:
    entries = [brief(entry) for entry in point[:8]] + (["..."] if len(point) > 8 else [])
    return entries[0] if len(point) == 1 else f"({', '.join(entries)})"


def brief(value: Fraction) -> str:
    """The number, exactly if it is short."""
    exact = balls.exact(value)
    return str(exact) if exact.height_bits() < 40 else f"≈{arb(exact).str(6, radius=False)}"


def text(value: Fraction) -> str:
    """FLINT writes and reads numbers of any length, which Python declines to."""
    return str(balls.exact(value))


rational, rationals = partial(values.rational, digits=MAX_DIGITS), partial(values.rationals, digits=MAX_DIGITS)


def precisions(count: int = 0) -> Iterator[int]:
    """The precisions to try. Elimination on many points stops earlier, as each try costs count^3."""
    return (bits for bits in PRECISIONS if bits == PRECISIONS[0] or count**3 * bits <= 10**10)
