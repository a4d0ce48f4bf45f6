"""Searches for separators and dependencies. The checker confirms what is found."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from flint import fmpq, fmpq_mat

from kernelproofs.capacity import irrational
from kernelproofs.capacity.separation import nearest
from kernelproofs.capacity.span import Span
from kernelproofs.checker.shattering.rank import block, coordinates, pivot_columns
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real
from kernelproofs.formula.evaluate import Value
from kernelproofs_solvers.arrangements.configuration import primitive
from kernelproofs_solvers.lazy import cached_property


@dataclass(frozen=True)
class Dependency:
    """Weights on points that take every function to 0. If they are irrational, only their signs are held."""

    weights: dict[int, int]
    is_rational: bool = True


@dataclass(frozen=True)
class Separator:
    """Whole weights for the rows of a span."""

    weights: list[int]


@dataclass(frozen=True)
class Finder:
    span: Span

    @cached_property
    def rational(self) -> Value | None:
        return self.span.rows if self.span.is_exact else irrational.rational_rows(self.span, rescale=False)

    def dependencies(self) -> list[Dependency]:
        """Candidates for why the points are not shattered, shortest first."""
        if self.rational is None:
            found = [
                Dependency(dict(zip(*pair, strict=True)), False) for pair in irrational.circuits(self.span) if pair
            ]
            return sorted(found, key=lambda dependency: len(dependency.weights))
        rows, basis = self.rational, pivot_columns(self.rational)
        extra = next(point for point in range(rows.ncols()) if point not in basis)
        weights = coordinates(block(rows, list(range(len(basis))), [*basis, extra]).transpose()) if basis else []
        found_weights = dict(zip([*basis, extra], [*weights, fmpq(-1)], strict=True))
        first = next(weight for _, weight in sorted(found_weights.items()) if weight)
        return [_whole({point: weight / first for point, weight in found_weights.items()})]

    def decide(self, labels: Mapping[int, int]) -> Separator | Dependency | None:
        """For labels on some of the points. A dependency that is not rational is only a candidate."""
        if not self.span.is_full and self.rational is not None:
            found = nearest(self.rational, labels)
            if not found.separates:
                return _whole({point: weight * labels[point] for point, weight in found.weights.items()})
            if self.span.is_exact:
                return self._rounded(found.point, labels)
        for bits in dict.fromkeys([64, min(512, self.span.bits), self.span.bits]):
            if evidence := self._decide_nearby(self._approximate_rows(bits), labels):
                return evidence
        return None

    def _decide_nearby(self, rows: Value, labels: Mapping[int, int]) -> Separator | Dependency | None:
        if self.span.is_full:
            values = fmpq_mat(rows.ncols(), 1, [labels.get(point, 0) for point in range(rows.ncols())])
            with suppress(ZeroDivisionError):
                return self._rounded(rows.transpose().solve(values), labels)
            return None
        found = nearest(rows, labels)
        if found.separates and (separator := self._rounded(found.point, labels)):
            return separator
        pair = irrational.circuit(self.span, sorted(found.weights, key=found.weights.__getitem__, reverse=True))
        if pair is None or len({labels[point] * sign for point, sign in zip(*pair, strict=True)}) > 1:
            return None
        return Dependency({point: labels[point] for point in pair[0]}, False)

    def _approximate_rows(self, bits: int) -> Value:
        rows = self.span.rows
        if self.span.is_exact:
            return rows
        with balls.precision(bits):
            parts = [(+entry).mid().man_exp() for entry in rows.entries()]
        return fmpq_mat(rows.nrows(), rows.ncols(), [digits * fmpq(2) ** int(power) for digits, power in parts])

    def _rounded(self, direction: Value, labels: Mapping[int, int]) -> Separator | None:
        """The coarsest rounding of the direction that certainly separates; at worst, the direction itself."""
        entries, rows = direction.entries(), self.span.rows
        largest, exact = max(map(abs, entries)), [int(entry) for entry in direction.numer_denom()[0].entries()]
        roundings = ([int((entry / largest * 2**2**k).round()) for entry in entries] for k in range(10))
        with balls.precision(self.span.bits):
            for weights in (*roundings, exact):
                values = (type(rows)([weights]) * rows).entries()
                if all(values[point] * label > 0 for point, label in labels.items()):
                    return Separator(weights)
        return None


def _whole(weights: Mapping[int, Real]) -> Dependency:
    """As coprime integers with the same signs."""
    used = {point: weight for point, weight in sorted(weights.items()) if weight}
    numerators = [int(entry) for entry in fmpq_mat([list(used.values())]).numer_denom()[0].entries()]
    side = 1 if numerators[0] > 0 else -1
    return Dependency({point: side * weight for point, weight in zip(used, primitive(numerators), strict=True)})
