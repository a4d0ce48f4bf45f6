"""Weak duality, in interval arithmetic.

Any feasible beta bounds the optimum from below by its dual objective. Any function
f = sum_i beta_i k(x_i, .), on any points, feasible or not, with any intercept b and margin m, bounds it from above by

    beta' K beta / 2 + sum_i bound_i max(0, side_i (target_i - f(x_i) - b) - m) + the rule's own term,

where a row of side 0 takes the worse side. The names are those of `FittedProblem`, and m and the rule's term are:
epsilon and nothing ("balanced"); the tube's half-width and T m ("budget"); -rho and T m ("halves"); 0 and T b
("whole").
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from kernelproofs.certificate.feasible import nearest_feasible, side_total
from kernelproofs.certificate.intervals import EPS, Intervals, enclose, point, where
from kernelproofs.certificate.matrix import Array, EnclosedMatrix
from kernelproofs.certificate.problems import FittedProblem
from kernelproofs_solvers.lazy import cached_property

# A multiplier this close to its bound, relatively, is at it: rescaling and merging rows both round.
_AT_BOUND = 1e-12
_UNSPENT = 1e-9  # if NuSVR's multipliers fall this share short of their allowed sum, its tube has width 0
_HALF = point(0.5)


@dataclass(frozen=True)
class Bounds:
    """`violations` holds, for each of the problem's rows, how far it is from its optimality condition."""

    lower: float
    upper: float
    kkt_violation: float
    infeasibility: float
    violations: Array


def bounds(problem: FittedProblem, matrix: EnclosedMatrix) -> Bounds:
    total, size = side_total(problem), float(abs(problem.coefficients).sum())
    # NuSVC stores its solution divided by the margin rho.
    scale = float(2 * total) / size if problem.rule == "halves" and size else 1.0
    beta, intercept = scale * problem.coefficients, scale * problem.intercept
    feasible = nearest_feasible(problem, beta, total)
    (support,) = np.nonzero((beta != 0) | ~feasible.is_zero)
    weights = Intervals(*(np.column_stack([beta[support], end[support]]) for end in (feasible.lo, feasible.hi)))
    sums = matrix.times(problem.rows, problem.rows[support], weights)
    repaired = _Function(problem, feasible, sums[:, 1], _HALF * (feasible * sums[:, 1]).sum(), intercept)
    at_centres, centres = sums[support], problem.centres[support]
    if (problem.centres != problem.rows).any():
        sums, at_centres = (matrix.times(points, centres, weights) for points in (problem.rows, centres))
    own = _Function(problem, point(beta), sums[:, 0], _HALF * (weights[:, 0] * at_centres[:, 0]).sum(), intercept)

    rises, falls = own.pulls()
    margin = _margin(problem, total, scale, size, rises, falls)
    margins = np.array([[margin], [-margin]])
    rises, falls = rises - margins, falls + margins
    violations = np.maximum(0, np.maximum(rises, falls).max(axis=0))
    # `tol` bounds the violation of the worst pair that could trade weight. With a nu, such a pair has one sign.
    axis = None if problem.rule == "balanced" else 1
    worst_pair = np.max(rises.max(axis=axis) + falls.max(axis=axis))
    kkt = max(worst_pair, violations.max()) + 8 * EPS * violations.max()
    # The model's own objective is a bound for a PSD kernel, the repaired one for a conditionally PSD kernel too.
    upper = max(function.primal(margin, total) for function in (own, repaired))
    moved = abs(beta - (feasible.lo / 2 + feasible.hi / 2)).max()
    return Bounds(repaired.dual(), upper, float(kkt), float(moved), violations)


def _margin(problem: FittedProblem, total: Fraction, scale: float, size: float, rises: Array, falls: Array) -> float:
    """The model's m. NuSVR does not store its tube's width, so it gets the one that fits its multipliers best."""
    if problem.rule != "budget":
        return -scale if problem.rule == "halves" else problem.epsilon
    if size < 2 * total * (1 - _UNSPENT):
        return 0.0
    at_least, at_most = max(rises[0].max(), falls[1].max()), -max(falls[0].max(), rises[1].max())
    return float(max(0.0, (at_least + min(at_least, at_most)) / 2))


@dataclass(frozen=True)
class _Function:
    """`values` encloses sum_i beta_i k(x_i, .) on the problem's rows, and `half_norm` encloses beta' K beta / 2."""

    problem: FittedProblem
    beta: Intervals
    values: Intervals
    half_norm: Intervals
    intercept: float

    @cached_property
    def residuals(self) -> Intervals:
        return point(self.problem.target) - self.values - point(self.intercept)

    def dual(self) -> float:
        gains = point(self.problem.target) * self.beta - point(self.problem.epsilon) * abs(self.beta)
        lower = float((gains.sum() - self.half_norm).lo)
        return -math.inf if math.isnan(lower) else lower

    def primal(self, margin: float, total: Fraction) -> float:
        problem, residuals = self.problem, self.residuals
        signed = where(problem.sides == 0, abs(residuals), where(problem.sides > 0, residuals, -residuals))
        shortfalls, limits = signed - point(margin), problem.bounds
        is_short = ~(shortfalls.hi <= 0) & (limits.hi > 0)
        loss = (point(limits.hi[is_short]) * point(shortfalls.hi[is_short])).sum()
        own = enclose(total) * (point(self.intercept) if problem.rule == "whole" else point(2 * margin))
        uppers = [(self.half_norm + loss + own).hi]
        if problem.rule == "balanced" and problem.sides.all() and is_short.any():
            # Divided by its least margin, a separating function has no loss at all, however large C is.
            if (reach := point(1.0) - point(shortfalls.hi[is_short].max())).lo > 0:
                uppers.append((self.half_norm / (reach * reach)).hi)
        return float(np.fmin.reduce([*uppers, math.inf]))

    def pulls(self) -> tuple[Array, Array]:
        """Upper bounds on the residual where beta_i could rise, and on its negative where it could fall.

        The first row of each is for beta's positive part and the second for its negative part.
        """
        beta, sides, residuals = self.beta.lo, self.problem.sides, self.residuals
        full = self.problem.bounds.lo * (1 - _AT_BOUND)
        can_rise = [(sides >= 0) & (np.maximum(beta, 0) < full), beta < 0]
        can_fall = [beta > 0, (sides <= 0) & (np.maximum(-beta, 0) < full)]
        return np.where(can_rise, residuals.hi, -np.inf), np.where(can_fall, -residuals.lo, -np.inf)
