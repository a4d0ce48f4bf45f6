"""The dual solver, for the standard form of `problem`.

A round solves for a block of the variables that violate the KKT conditions most, and updates the others' scores.
A pass is a run of rounds, after which every score is computed again in float64. Only such scores can end the solve.

Rounds use SMO, in float32 while that helps. When SMO crawls, and to finish a small problem exactly, they use the
active-set method, whose steps are called pivots. A variable is free if it is strictly between its bounds.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelproofs_solvers import threads
from kernelproofs_solvers.lazy import cached_property
from kernelproofs_solvers.matrices.gram import KernelMatrix
from kernelproofs_solvers.matrices.rowcache import RowCache
from kernelproofs_solvers.matrices.tiles import MAX_SOURCES, Array
from kernelproofs_solvers.qp.activeset import ActiveSet
from kernelproofs_solvers.qp.problem import Iterate, middles
from kernelproofs_solvers.qp.problem import Problem as Problem
from kernelproofs_solvers.qp.problem import Solution as Solution
from kernelproofs_solvers.qp.selection import select_mixed
from kernelproofs_solvers.qp.shrinking import Remaining
from kernelproofs_solvers.qp.smo import solve_block

_BLOCK_ACCURACY = 0.1  # a round of SMO need only reduce its block's violation to this share of the problem's
_STEPS_PER_MEMBER, _PIVOTS_PER_MEMBER = 100, 20  # the most in one round, for each variable of the block
_SHRINK_MARGIN = 0.15  # see `selection.mark_staying`
_PIVOT_AIM = 0.9  # the share of the tolerance at which a pass of pivots stops
# The shares of the tolerance at which a pass of SMO stops, and at which each of its rounds does. The first pass stops
# well inside the tolerance, so that a second is rarely needed. A pass that starts within `_NEAR` tolerances stops just
# inside, because each variable that it moves costs a row of kernel values in float64.
_FIRST_AIMS, _LATER_AIMS, _NEAR = (0.75, 0.5), (0.97, 0.9), 10
_EXACT = 1e-8  # the share of the tolerance that a small problem aims for
_PATIENCE, _MOST_EXTRA_STEPS = 20, 300_000  # SMO's steps for each variable, and in addition; see `is_crawling`
_STEP_COST = 30_000  # pivots in large blocks give way to SMO once they average this many multiply-adds a step
_NEWCOMERS = 448  # places in a block beyond those of the free variables
_LARGEST_BLOCK, _BYTES_PER_ENTRY = 4096, 32  # memory holds a block's matrix, its factor, and two temporary copies
_STALLS = 3  # the solver gives up after this many passes in float64 that make no progress


@dataclass(frozen=True)
class Options:
    """`memory` is in bytes. Each round calls `watch(steps, violation, how many variables it looked at)`."""

    shrinking: bool = True
    memory: float = 200 * 2**20
    watch: Callable[[int, float, int], None] | None = None


def solve(problem: Problem, tol: float, max_steps: float = math.inf, options: Options | None = None) -> Solution:
    """Solve until the KKT violation is at most `tol`.

    The violation returned is larger if `max_steps` ran out or float64 cannot do better, and NaN if
    the kernel is not finite on the data.
    """
    with threads.own_cores(), np.errstate(all="ignore"):
        return _Solver(problem, tol, max_steps, options or Options()).run()


class _Solver(Iterate):
    def __init__(self, problem: Problem, tol: float, max_steps: float, options: Options) -> None:
        super().__init__(problem, tol)
        self.max_steps, self.options = max_steps, options
        self.margin = _SHRINK_MARGIN if options.shrinking else math.inf
        self.patience = _PATIENCE * len(self.beta)
        self.members = self.everything[:0]
        self.rank = self.work = 0
        self.dtype: Any = np.float32 if len(self.beta) > 2 * MAX_SOURCES else np.float64

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def run(self) -> Solution:
        self.rescore(self.problem.target, self.beta)
        is_small = len(self.beta) <= MAX_SOURCES
        if is_small:
            self.solve_small()
        now, stalls, least = self.solution(), 0, math.inf
        while not (now.converged or math.isnan(now.violation) or self.steps >= self.max_steps or stalls >= _STALLS):
            before, self.beta, self.score = now, self.beta.copy(), self.score.copy()
            pivoting = is_small or stalls > 0 or self.is_crawling()
            now = self.pivot_pass(before) if pivoting else self.smo_pass(before)
            gained, halved = self.has_gained(before, now), now.violation < min(before.violation, least) / 2
            if pivoting or self.dtype is np.float64:
                stalls += not (gained or halved) or now.violation <= 4 * now.noise
                least = min(least, now.violation)
            elif not (gained or now.converged):
                # float32 was too coarse, or overflowed. Undo the pass, and go on in float64.
                self.beta, self.score, self.dtype = before.beta, before.score, np.float64
                self.magnitude[~np.isfinite(self.magnitude)] = 0
                now = self.solution()
            elif not halved and not self.is_crawling():
                self.dtype = np.float64
        return now

    def is_crawling(self) -> bool:
        """Whether SMO has taken so many steps that pivots should take over.

        Beyond `patience` it gets a step for each pair of free variables, which is about what starting to pivot costs.
        """
        if self.steps < self.patience:
            return False
        free = int(np.count_nonzero(self.is_free()))
        return self.steps >= self.patience + min(free * free // 2, _MOST_EXTRA_STEPS)

    def smo_pass(self, before: Solution) -> Solution:
        is_near = before.violation < _NEAR * before.tolerance
        self.smo_rounds(self.dtype, before.noise, *(_LATER_AIMS if is_near else _FIRST_AIMS))
        self.snap(before.tolerance)
        self.rescore(before.score, self.beta - before.beta)
        return self.solution()

    def pivot_pass(self, before: Solution) -> Solution:
        self.pivot_rounds()
        self.snap(before.tolerance)
        self.rescore(self.problem.target, self.beta)
        return self.solution()

    def has_gained(self, before: Solution, now: Solution) -> bool:
        """Whether the objective fell by more than the error of the scores could explain."""
        change = now.beta - before.beta
        gain = change @ ((before.score + now.score) / 2 - now.levels[self.problem.group])
        return bool(gain > 4 * now.noise * np.abs(change).sum())

    def solve_small(self) -> None:
        """SMO gets near, cheaply, and the active-set method finishes."""
        everything, levels = self.everything, middles(self.violation()[1])
        K = self.problem.gram.block(self.problem.rows, np.float64)
        allowed = int(min(self.patience, self.max_steps))
        self.steps = solve_block(K, everything, *self.arrays, levels, self.tolerance(levels) / 2, allowed)
        self.score -= K[:, : len(K)] @ (self.beta - self.problem.start)
        levels = middles(self.violation()[1])
        self.pivot_block(K, everything, max(_EXACT * self.tolerance(levels), self.noise(levels)))
        self.snap(self.tolerance(levels))
        self.score = self.problem.target - K[:, : len(K)] @ self.beta

    def smo_rounds(self, dtype: Any, noise: float, share: float, block_share: float) -> None:
        """Rounds, until the variables not set aside look optimal, their scores are mostly rounding, or SMO crawls."""
        remaining, variance, epsilon = Remaining(self), 0.0, float(np.finfo(dtype).eps)
        gram: KernelMatrix | RowCache = self.problem.gram
        if dtype is np.float32 and self.problem.gram.is_costly:
            gram = RowCache(self.problem.gram, self.points, self.options.memory)
        while self.steps < self.max_steps and not self.is_crawling():
            violation, ends, levels = self.measure(remaining.score, remaining.sides)
            aim = self.tolerance(levels) - noise
            if not violation > max(share * aim, epsilon * math.sqrt(variance)):
                return
            accuracy = block_share * aim
            if len(remaining.score) > MAX_SOURCES:
                accuracy = max(accuracy, _BLOCK_ACCURACY * violation)
                remaining.shrink(ends, self.margin)
            members = self.members = remaining.next_block(ends)
            start = self.beta[members]
            K = gram.block(self.problem.rows[members], dtype)
            allowed = int(min(_STEPS_PER_MEMBER * MAX_SOURCES, self.max_steps - self.steps))
            steps = solve_block(K, members, *self.arrays, levels, accuracy, allowed)
            if not steps:
                return
            self.steps, change = self.steps + steps, self.beta[members] - start
            self.magnitude[members] = diagonal = K.diagonal()
            variance += float(np.square(change * diagonal).sum())
            remaining.update(gram, members, change, dtype)

    def pivot_rounds(self) -> None:
        """Rounds whose block grows to hold every free variable. SMO resumes if they outgrow their memory or work."""
        everything = self.everything
        largest = max(MAX_SOURCES, min(int(math.sqrt(self.options.memory / _BYTES_PER_ENTRY)), _LARGEST_BLOCK))
        for _ in range(16 + len(everything) // 32):
            violation, ends, _ = self.measure(self.score, self.sides())
            levels, steps = self.levels(ends), self.steps
            noise = self.noise(levels)
            aim = self.tolerance(levels) - noise
            if not violation > max(_PIVOT_AIM * aim, noise) or steps >= self.max_steps:
                return
            size = min(max(MAX_SOURCES, self.rank + _NEWCOMERS), largest)
            members = self.members = select_mixed(self.arrays, levels, self.members, size, self.random)
            rows, start = self.problem.rows[members], self.beta.copy()
            self.pivot_block(self.problem.gram.values(rows, rows), members, max(aim / 2, noise))
            self.rescore(self.score, self.beta - start)
            self.work += (self.steps - steps) * self.rank * (size + 2 * self.rank)
            crowded = largest < min(len(everything), self.rank + _NEWCOMERS // 2)
            if crowded or (self.work > _STEP_COST * self.steps and size > MAX_SOURCES):
                self.patience = 2 * self.steps
                return
            if self.steps == steps:
                return

    def pivot_block(self, K: Array, members: Array, accuracy: float) -> None:
        """Solve for `members` with the others fixed. `rank` becomes the number that are free and independent."""
        if not np.isfinite(K).all():
            self.beta[members[~np.isfinite(K).all(axis=1)]] = np.nan
            return
        block = ActiveSet(K, *(array[members] for array in self.arrays))
        self.magnitude[members] = block.magnitude
        limit = min(_PIVOTS_PER_MEMBER * len(members), self.max_steps - self.steps)
        for steps in block.pivots(accuracy, limit):
            self.steps += steps
            threads.checkpoint()
        self.beta[members], self.rank = block.beta, block.rank

    def measure(self, score: Array, sides: Array) -> tuple[float, Array, Array]:
        violation, ends = self.violation(score, sides)
        threads.checkpoint()
        if self.options.watch:
            self.options.watch(self.steps, violation, len(score))
        return violation, ends, middles(ends)
