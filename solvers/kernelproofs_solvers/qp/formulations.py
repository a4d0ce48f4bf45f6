"""The five formulations, each as a `Problem` and a way to read its solution as f(x) = sum_i c_i k(x_i, x) + b.

A row's weight multiplies its bound, and counts as that many rows wherever nu sets a sum. `guess` holds the
coefficients of an earlier fit, or zeros; it is made feasible and used as the start.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kernelproofs_solvers.matrices.gram import KernelMatrix
from kernelproofs_solvers.matrices.tiles import Array
from kernelproofs_solvers.qp.problem import Problem, Solution


@dataclass(frozen=True)
class WeightedRows:
    """Rows of a kernel matrix, with a positive weight and a guessed coefficient for each."""

    gram: KernelMatrix
    rows: Array
    weights: Array
    guess: Array


@dataclass(frozen=True)
class Formulation:
    """`shift` was subtracted from the targets. With `unit_margin`, f is divided by the solution's `margin`.

    With `encloses_free_rows`, f > 0 on every row below its upper bound, so rounding makes none of them an outlier.
    """

    sample: WeightedRows
    problem: Problem
    shift: float = 0.0
    unit_margin: bool = False
    encloses_free_rows: bool = False

    def coefficients(self, solution: Solution) -> Array:
        return np.asarray(solution.beta.reshape(-1, len(self.sample.rows)).sum(axis=0) / self.divisor(solution))

    def intercept(self, solution: Solution) -> float:
        if self.encloses_free_rows:
            level = solution.score[solution.beta < self.problem.upper].max(initial=solution.levels[0])
            return float(level + min(16 * solution.noise, max(0.0, solution.tolerance - solution.violation) / 2))
        return float(solution.levels.sum() / len(solution.levels) / self.divisor(solution) + self.shift)

    def divisor(self, solution: Solution) -> float:
        return margin(solution.levels) if self.unit_margin else 1.0


def margin(levels: Array) -> float:
    """In nu-classification, half the difference of f between the two classes' free rows."""
    return float(levels[0] - levels[1]) / 2


def classification(sample: WeightedRows, sign: Array, C: float) -> Formulation:
    """0 <= sign beta <= C weight and sum beta = 0, with target `sign`."""
    bound = C * sample.weights * sign
    lower, upper = np.minimum(bound, 0), np.maximum(bound, 0)
    start, group = _balanced(sample.guess, lower, upper), np.zeros(len(sign), np.int8)
    return Formulation(sample, Problem(sample.gram, sample.rows, sign, lower, upper, start, group))


def nu_classification(sample: WeightedRows, sign: Array, nu: float) -> Formulation:
    """0 <= sign beta <= weight, summing to nu W / 2 in each class, where W is the total weight.

    The tolerance is relative to the margin, so that it holds for f as returned.
    """
    bound, start, total = sample.weights * sign, np.zeros(len(sign)), nu * sample.weights.sum() / 2
    for side in (-1, 1):
        own = sign == side
        start[own] = side * _filled(side * sample.guess[own], sample.weights[own], total)
    box = np.minimum(bound, 0), np.maximum(bound, 0)
    group, target = (sign > 0).astype(np.int8), np.zeros(len(sign))
    problem = Problem(sample.gram, sample.rows, target, *box, start, group, lambda b: max(0.0, margin(b)))
    return Formulation(sample, problem, unit_margin=True)


def one_class(sample: WeightedRows, nu: float) -> Formulation:
    """0 <= beta <= weight, summing to nu W. The tolerance is relative to the offset where that is below 1."""
    zeros, start = np.zeros(len(sample.rows)), _filled(sample.guess, sample.weights, nu * sample.weights.sum())
    box, group = (zeros, sample.weights), zeros.astype(np.int8)
    problem = Problem(sample.gram, sample.rows, zeros, *box, start, group, lambda b: min(1.0, abs(float(b[0]))))
    return Formulation(sample, problem, encloses_free_rows=True)


def regression(sample: WeightedRows, y: Array, C: float, epsilon: float) -> Formulation:
    """Each row has a variable in [0, C weight] with target y - epsilon, and its mirror with target y + epsilon."""
    bound = C * sample.weights
    net = _balanced(sample.guess, -bound, bound)
    return _tube(sample, y, bound, epsilon, (np.maximum(net, 0), np.minimum(net, 0)), (0, 0))


def nu_regression(sample: WeightedRows, y: Array, C: float, nu: float) -> Formulation:
    """As `regression` with epsilon = 0, and the variables on each side summing to C nu W / 2."""
    bound = C * sample.weights
    above, below = (_filled(side * sample.guess, bound, nu * bound.sum() / 2) for side in (1, -1))
    return _tube(sample, y, bound, 0.0, (above, -below), (0, 1))


def _tube(
    sample: WeightedRows, y: Array, bound: Array, epsilon: float, start: tuple[Array, Array], groups: tuple[int, int]
) -> Formulation:
    """The tolerance is relative to the standard deviation of y where that is below 1."""
    shift = float(np.partition(y, len(y) // 2)[len(y) // 2])
    y, zeros, share = y - shift, np.zeros(len(y)), sample.weights / sample.weights.sum()
    reach = float(np.abs(y).max())
    spread = reach and reach * float(np.sqrt(share @ np.square((y - share @ y) / reach)))
    unit = min(1.0, spread) or 1.0
    target, lower, upper = map(np.concatenate, [(y - epsilon, y + epsilon), (zeros, -bound), (bound, zeros)])
    rows, group = np.tile(sample.rows, 2), np.repeat(np.array(groups, np.int8), len(y))
    problem = Problem(sample.gram, rows, target, lower, upper, np.concatenate(start), group, lambda _: unit)
    return Formulation(sample, problem, shift)


def _balanced(guess: Array, lower: Array, upper: Array) -> Array:
    """The guess within its bounds, with its heavier side scaled down so that it sums to 0."""
    if not guess.any():
        return guess
    start = np.clip(guess, lower, upper)
    up, down = start[start > 0].sum(), -start[start < 0].sum()
    if abs(up - down) > 1e-14 * max(up, down):
        start[start > 0 if up > down else start < 0] *= min(up, down) / max(up, down)
    return np.asarray(start)


def _filled(guess: Array, bound: Array, total: float) -> Array:
    """A point of [0, bound] that sums to `total`: the guess scaled and clipped, then topped up row by row."""
    start = np.maximum(guess, 0)
    if start.any():
        start *= total / start.sum()
        start = np.where(start > (1 - 1e-14) * bound, bound, start)
    room = bound - start
    missing = total - start.sum() - (np.cumsum(room) - room)
    # A remainder that is only rounding error must not move a variable off its bound.
    slack = 1e-14 * total
    return np.where((missing > slack) & (missing >= room - slack), bound, start + np.where(missing > slack, missing, 0))
