"""C = inf. Where no function meets the constraints, the multipliers of the rows that conflict grow without bound."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from kernelproofs_solvers.matrices.tiles import Array
from kernelproofs_solvers.qp.formulations import Formulation, WeightedRows
from kernelproofs_solvers.qp.problem import EPSILON, Problem, Solution

_UNBOUNDED = 1e-4  # rounding error in f, relative to the targets, at which a hard constraint counts as failed
_NEGLIGIBLE = 1e-7  # a multiplier, relative to the largest
_MAX_THINNED, _CANCELS = 512, 1e-13  # the most variables that `_thinned` tries, and the residual that counts as 0


def kernel_size(sample: WeightedRows) -> float:
    """The largest kernel value among a few rows."""
    few = sample.rows[:: len(sample.rows) // 16 + 1]
    return float(np.abs(sample.gram.values(few, few)).max())


def capped(formulation: Formulation) -> Problem:
    """The problem with bounds far beyond any multiplier that float64 could confirm, so that none overflows."""
    problem = formulation.problem
    cap = float(np.abs(problem.target).max()) / EPSILON**2 / (kernel_size(formulation.sample) or 1.0)
    cap = cap if cap > 0 else math.inf
    return replace(problem, lower=np.maximum(problem.lower, -cap), upper=np.minimum(problem.upper, cap))


def conflicting_rows(problem: Problem, solution: Solution) -> Array:
    """The rows whose constraints a `capped` problem could not meet, largest multiplier first. There may be none."""
    sizes = np.abs(solution.beta)
    is_noise = not solution.converged and solution.noise > _UNBOUNDED * np.abs(problem.target).max()
    if not (is_noise or sizes.max() >= (problem.upper - problem.lower).max()):
        return problem.rows[:0]
    grown = np.argsort(-sizes)[: np.count_nonzero(sizes > _NEGLIGIBLE * sizes.max())]
    rows = problem.rows[_thinned(problem, grown, np.sign(solution.beta))]
    return np.array(list(dict.fromkeys(rows.tolist())), int)


def _thinned(problem: Problem, variables: Array, signs: Array) -> Array:
    """A few of the variables that conflict alone, or else all of them.

    They conflict if some beta of their signs has K beta = 0, sum 0 and target' beta = 1 (Farkas).
    Nonnegative least squares finds one on independent columns.
    """
    tried = variables[:_MAX_THINNED]
    K, target = problem.gram.values(problem.rows[tried], problem.rows[tried]), problem.target[tried]
    system = np.vstack([K / (np.abs(K).max() or 1.0), np.ones(len(K)), target / np.abs(problem.target).max()])
    with suppress(RuntimeError):  # its limit on iterations
        weights, residual = nnls(system * signs[tried], np.append(np.zeros(len(K) + 1), 1.0))
        if residual < _CANCELS * weights.sum():
            return np.asarray(tried[np.argsort(-weights)[: np.count_nonzero(weights)]])
    return variables
