"""Searches for separators and dependencies. The checker confirms what is found."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from flint import fmpq, fmpq_mat

from kernelproofs.capacity import irrational
from kernelproofs.capacity.separation import nearest
from kernelproofs.capacity.span import Span, numerators
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real
from kernelproofs.formula.evaluate import Value
from kernelproofs_solvers.lazy import cached_property


@dataclass(frozen=True)
class Dependency:
    """Weights on points that take every function to 0. If they are irrational, only their signs are held."""

    weights: dict[int, int]
    is_rational: bool = True


@dataclass(frozen=True)
class Separator:
    """Whole weights for the rows of a span, and that function's sign at each point: 0 where it is in doubt."""

    weights: list[int]
    signs: list[int]


@dataclass(frozen=True)
class Finder:
    span: Span

    @cached_property
    def rational(self) -> Value | None:
        return self.span.rows if self.span.is_exact else irrational.rational_rows(self.span, rescale=False)

    def dependencies(self) -> list[Dependency]:
        """Candidates for why the points are not shattered, shortest first."""
        if self.rational is None:
            others = [point for point in range(len(self.span.sample)) if point not in self.span.centres]
            found = filter(None, (irrational.circuit(self.span, [*self.span.centres, point]) for point in others))
            return [Dependency(signs, False) for signs in sorted(found, key=len)]
        # The first column without a pivot holds its own coordinates in the columns before it.
        reduced, rank = self.rational.rref()
        last = next(k for k in range(rank + 1) if k == rank or not reduced[k, k])
        weights = [*(reduced[k, last] for k in range(last)), fmpq(-1)]
        first = next(filter(None, weights))
        return [_whole({point: weight / first for point, weight in enumerate(weights)})]

    def decide(self, labels: Mapping[int, int]) -> Separator | Dependency | None:
        """For labels on some of the points. A dependency that is not rational is only a candidate."""
        if not self.span.is_full and self.rational is not None:
            direction, weights = nearest(self.rational, labels)
            if not any(direction.entries()):
                return _whole({point: weight * labels[point] for point, weight in weights.items()})
            if self.span.is_exact:
                return self._rounded(direction, labels)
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
        direction, weights = nearest(rows, labels)
        if any(direction.entries()) and (separator := self._rounded(direction, labels)):
            return separator
        signs = irrational.circuit(self.span, sorted(weights, key=weights.__getitem__, reverse=True))
        if signs is None or len({labels[point] * sign for point, sign in signs.items()}) > 1:
            return None
        return Dependency({point: labels[point] for point in signs}, False)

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
        largest = max(map(abs, entries))
        roundings = ([int((entry / largest * 2**2**k).round()) for entry in entries] for k in range(10))
        with balls.precision(self.span.bits):
            for weights in (*roundings, numerators(entries)):
                values = (type(rows)([weights]) * rows).entries()
                if all(values[point] * label > 0 for point, label in labels.items()):
                    return Separator(weights, [1 if value > 0 else -1 if value < 0 else 0 for value in values])
        return None


def _whole(weights: Mapping[int, Real]) -> Dependency:
    """As coprime integers with the same signs."""
    used = {point: weight for point, weight in sorted(weights.items()) if weight}
    whole = numerators(list(used.values()))
    divisor = math.gcd(*whole)
    return Dependency({point: weight // divisor for point, weight in zip(used, whole, strict=True)})
