"""Splits a count of regions into independent parts, and counts each by its own vectors or by their duals."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from flint import fmpz_mat, nmod_mat

from kernelproofs_solvers import tasks
from kernelproofs_solvers.arrangements.configuration import EXACT_BELOW, Configuration, Vector, most_steps
from kernelproofs_solvers.lazy import cached_property

Matrix = Any  # an fmpz_mat

SHORT_STEPS = 60_000  # finishing these in Python costs less than loading Numba
_ESTIMATE_FROM = 300_000_000
_MODULAR_COST = 8
_MAX_DUAL_RANK = 28  # each level at most doubles a job's coefficients, so they stay within 64 bits
_PRIME = 4_611_686_018_326_724_609


@dataclass(frozen=True)
class CountingPlan:
    """One connected part. Its number of regions is |Z(t)|: t is 0, or 2 if the vectors are the dual ones."""

    original: Configuration
    t: int

    @cached_property
    def steps(self) -> int:
        """An upper bound on the steps of the count. A step projects one vector."""
        return most_steps(len(self.original), self.original.rank)

    @cached_property
    def configuration(self) -> Configuration:
        """The same dependencies in small numbers: a reduced basis of all integer vectors in the row space."""
        columns, rank = fmpz_mat([list(vector) for vector in self.original.vectors]), self.original.rank
        lattice = fmpz_mat(columns.hnf().tolist()[:rank])
        rows, _ = lattice.transpose().solve(columns.transpose()).numer_denom()
        return Configuration.merging(rank, _columns(rows.lll()), self.original.sizes)

    @cached_property
    def largest_minor(self) -> int:
        """Hadamard's bound on minors of every size, by rows or by columns."""
        vectors = self.configuration.vectors
        by_columns = sorted(map(_square, vectors))[-self.original.rank :]
        return math.isqrt(min(math.prod(by_columns), math.prod(map(_square, zip(*vectors, strict=True)))))

    def work(self, limit: float) -> int:
        """The cost, in steps without modular arithmetic. Far above the limit it is only some number above it."""
        if self.steps <= SHORT_STEPS:
            return self.steps
        steps = self.steps if self.steps < min(_ESTIMATE_FROM, limit) else self.original.estimated_steps(limit)
        if steps > limit or (self.t == 0 and self.largest_minor < EXACT_BELOW):
            return steps
        return steps * _MODULAR_COST

    def regions(self, work: int, n_jobs: int | None, report: Callable[[float], object]) -> int:
        if self.steps <= SHORT_STEPS:
            return abs(self.original.value(self.t))
        tasks.load("kernelproofs_solvers.arrangements.jobs")
        from kernelproofs_solvers.arrangements.jobs import run

        return abs(run(self.configuration, self.largest_minor, self.t, work, n_jobs, report))


def plans(vectors: Sequence[Sequence[int]], modulus: int = 0) -> list[CountingPlan]:
    """Parts whose counts multiply to the number of regions. No vector may be zero."""
    distinct = Configuration.merging(len(vectors[0]), vectors, [1] * len(vectors), modulus)
    rows = fmpz_mat([list(vector) for vector in distinct.vectors]).transpose()
    reduced, *_, rank = (nmod_mat(rows, modulus) if modulus else rows).rref()
    columns = [column[:rank] for column in _columns(reduced)]
    return [_cheaper([[columns[j][i] for i in axes] for j in members], modulus) for axes, members in _parts(columns)]


def least_rank(vectors: Sequence[Sequence[int]]) -> int:
    """The rank modulo a prime, which is quick, never above the rank, and very likely equal to it."""
    return int(nmod_mat(fmpz_mat([list(vector) for vector in vectors]), _PRIME).rank())


def is_hopeless(vectors: Sequence[Sequence[int]], limit: float) -> bool:
    """Whether the steps are estimated above the limit, without the cost of exact elimination."""
    if most_steps(len(vectors), min(len(vectors[0]), len(vectors) // 2)) <= limit:
        return False
    return sum(plan.original.estimated_steps(limit) for plan in plans(vectors, _PRIME)) > limit


def _parts(columns: list[Vector]) -> list[tuple[list[int], list[int]]]:
    """The coordinates and the columns of each block of a reduced echelon form. Blocks are direct summands."""
    blocks: list[tuple[set[int], list[int]]] = []
    for j, column in enumerate(columns):
        axes, members = {i for i, entry in enumerate(column) if entry}, list[int]()
        for block in [block for block in blocks if not axes.isdisjoint(block[0])]:
            blocks.remove(block)
            block[1].extend(members)
            axes, members = axes | block[0], block[1]
        members.append(j)
        blocks.append((axes, members))
    return [(sorted(axes), sorted(members)) for axes, members in blocks]


def _cheaper(columns: list[list[int]], modulus: int) -> CountingPlan:
    """The null space of [I, A] is spanned by the rows of [A^T, -I]. Scaling a column does not change the count."""
    rank, ones = len(columns[0]), [1] * len(columns)
    primal = CountingPlan(Configuration.merging(rank, columns, ones, modulus), 0)
    free = [column for column in columns if sum(map(bool, column)) > 1]
    if not 0 < len(free) <= min(rank, _MAX_DUAL_RANK):
        return primal
    units = [[int(i == j) for i in range(len(free))] for j in range(len(free))]
    dual = CountingPlan(Configuration.merging(len(free), [*zip(*free, strict=True), *units], ones, modulus), 2)
    return dual if dual.steps * (_MODULAR_COST if dual.steps > SHORT_STEPS else 1) < primal.steps else primal


def _columns(matrix: Matrix) -> list[Vector]:
    return [tuple(map(int, column)) for column in matrix.transpose().tolist()]


def _square(vector: Sequence[int]) -> int:
    return sum(entry * entry for entry in vector)
