"""The standard form that every formulation takes, and a point on the way to its solution.

    minimise    beta' K beta / 2 - target' beta
    subject to  lower <= beta <= upper, and each group of variables keeps the sum it starts with

The score of a variable is minus its gradient, target - K beta. The KKT violation is the most by which
the score of a variable that can rise exceeds that of one in its group that can fall.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.blas import dnrm2

from kernelproofs_solvers.matrices.gram import KernelMatrix
from kernelproofs_solvers.matrices.tiles import MAX_SOURCES, Array
from kernelproofs_solvers.qp.selection import extremes, mark_sides

EPSILON = float(np.finfo(np.float64).eps)
_AT_BOUND = 1e-12  # a variable this near a bound, relative to the largest, may have missed it by rounding
_HARMLESS = 1e-3  # the share of the tolerance by which putting it there may change a score


@dataclass(frozen=True)
class Problem:
    """Variable v belongs to the point `rows[v]` of the Gram matrix, and to group 0 or 1.

    If there is a `unit`, the tolerance is multiplied by `unit(levels)`, with the `levels` of a `Solution`.
    """

    gram: KernelMatrix
    rows: Array
    target: Array
    lower: Array
    upper: Array
    start: Array
    group: Array
    unit: Callable[[Array], float] | None = None


@dataclass(frozen=True)
class Solution:
    """`score` and `violation` are in float64. `levels` holds the multiplier of each group's equality.

    `noise` estimates the rounding error of a score, and `tolerance` is the violation that was allowed.
    """

    beta: Array
    score: Array
    levels: Array
    violation: float
    steps: int
    noise: float
    tolerance: float

    @property
    def converged(self) -> bool:
        return self.violation + self.noise <= self.tolerance

    def summary(self) -> Solution:
        """Without the long arrays, for keeping many."""
        return replace(self, beta=np.empty(0), score=np.empty(0))


class Iterate:
    """A feasible `beta` and its scores. `magnitude` is the size of a variable's kernel values, or 0 if unknown yet."""

    def __init__(self, problem: Problem, tol: float) -> None:
        self.problem, self.tol, rows = problem, tol, problem.rows
        self.everything = np.arange(len(rows))
        self.groups = int(problem.group.max()) + 1
        self.beta, self.score, self.magnitude = problem.start.copy(), problem.target.copy(), np.zeros(len(rows))
        self.steps = 0
        # In regression two variables share each point, and its kernel values are needed only once.
        self.points = rows
        self.point_of: Array | None = None
        if not (rows[1:] > rows[:-1]).all():
            self.points, self.point_of = np.unique(rows, return_inverse=True)

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array, Array]:
        return self.score, self.beta, self.problem.lower, self.problem.upper, self.problem.group

    def rescore(self, base: Array, change: Array) -> None:
        """Set every score to base - K change, in float64."""
        weights = change if self.point_of is None else np.bincount(self.point_of, change)
        gram, moved = self.problem.gram, weights != 0
        sources, weights = self.points[moved], weights[moved]
        if len(sources) > 2 * MAX_SOURCES:
            sums = np.empty(len(moved))
            sums[moved] = gram.own_times(sources, weights)
            sums[~moved] = gram.times(self.points[~moved], sources, weights, np.float64)
        else:
            sums = gram.times(self.points, sources, weights, np.float64)
        self.score = base - (sums if self.point_of is None else sums[self.point_of])

    def is_free(self) -> Array:
        """Which variables are strictly between their bounds."""
        return np.asarray((self.problem.lower < self.beta) & (self.beta < self.problem.upper))

    def sides(self) -> Array:
        """Which ways each variable can move; see `selection`."""
        sides = np.empty(len(self.beta), np.int8)
        mark_sides(self.everything, self.everything, *self.arrays[1:], sides)
        return sides

    def violation(self, score: Array | None = None, sides: Array | None = None) -> tuple[float, Array]:
        """The violation among some variables, by default all, and the `extremes` that give it."""
        ends = np.empty((self.groups, 2))
        extremes(*((self.score, self.sides()) if score is None else (score, sides)), ends)
        gaps = [top - bottom for top, bottom in ends.tolist()]
        return math.nan if any(map(math.isnan, gaps)) else max(0.0, *gaps), ends

    def tolerance(self, levels: Array) -> float:
        return self.tol * self.problem.unit(levels) if self.problem.unit else self.tol

    def noise(self, levels: Array) -> float:
        """The rounding error of a score near `levels`, with its terms' errors taken as independent."""
        return EPSILON * float(dnrm2(self.beta * self.magnitude) + np.abs(levels).max())

    def snap(self, tolerance: float) -> None:
        """Put on its bound each variable that only rounding kept off it, or it would count as free."""
        beta, lower, upper = self.beta, self.problem.lower, self.problem.upper
        free = np.flatnonzero(self.is_free())
        nearest = np.where(beta[free] - lower[free] < upper[free] - beta[free], lower[free], upper[free])
        distance = np.abs(beta[free] - nearest)
        # One variable can be left with the rounding errors of all the others, as their sum is fixed.
        share = max(_AT_BOUND, 4 * EPSILON * len(beta))
        if (close := distance <= share * np.abs(beta).max()).any():
            # Where kernel values are huge, a tiny multiplier can be the right one.
            harmless = min(share * np.abs(beta * self.magnitude).max(), _HARMLESS * tolerance)
            close &= distance * self.magnitude[free] <= harmless
            beta[free[close]] = nearest[close]

    def levels(self, ends: Array) -> Array:
        """The mean score of each group's free variables or, with none, the middle of the allowed range."""
        levels, free = middles(ends), self.is_free()
        for g in range(self.groups):
            if len(scores := self.score[free & (self.problem.group == g)]):
                levels[g] = scores.sum() / len(scores)
        return levels

    def solution(self) -> Solution:
        violation, ends = self.violation()
        levels = self.levels(ends)
        limits = self.noise(levels), self.tolerance(levels)
        return Solution(self.beta, self.score, levels, violation, self.steps, *limits)


def middles(ends: Array) -> Array:
    """For each group, the middle of its two `extremes`, leaving out one that is infinite."""
    finite = [[end for end in pair if abs(end) < np.inf] for pair in ends.tolist()]
    return np.array([sum(pair) / max(1, len(pair)) for pair in finite])
