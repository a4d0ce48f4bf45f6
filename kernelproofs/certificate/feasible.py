"""Moves a model's multipliers to a point that meets the dual's constraints exactly, and encloses that point."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from kernelproofs.certificate.intervals import Intervals, enclose, point, where
from kernelproofs.certificate.matrix import Array
from kernelproofs.certificate.problems import FittedProblem
from kernelproofs.errors import InputError

_NU_ROUNDING = Fraction(1, 2**48)
_NEAR_OVERFLOW = 1e307


def side_total(problem: FittedProblem) -> Fraction:
    """What the problem's `rule` asks, or allows, the multipliers of one sign to sum to; 0 if it is "balanced"."""
    if problem.rule == "balanced":
        return Fraction(0)
    capacities = [_capacity(problem, problem.sides == side) for side in np.unique(problem.sides)]
    total = Fraction(problem.nu) * sum(capacities) / (1 if problem.rule == "whole" else 2)
    if problem.rule != "halves":
        return Fraction(total)
    room = min(capacities) if len(capacities) == 2 else Fraction(0)
    # The largest feasible nu, such as 2/5, may have been rounded up.
    if total > room * (1 + _NU_ROUNDING):
        raise InputError(f"nu={problem.nu} is infeasible for {problem.name} with these labels and weights")
    return min(Fraction(total), room)


def nearest_feasible(problem: FittedProblem, beta: Array, total: Fraction) -> Intervals:
    """Clip to the box, then bring each sign's sum to its goal. Sums and ratios are exact rationals."""
    is_full = abs(beta) >= problem.bounds.lo
    members = {side: (side * beta > 0) & (problem.sides != -side) for side in (1, -1)}
    sums = {s: _exact_sum(abs(beta[own & ~is_full])) + _capacity(problem, own & is_full) for s, own in members.items()}
    goal = {"balanced": min(sums.values()), "budget": min(*sums.values(), total)}.get(problem.rule, total)
    (lo, hi), clipped = np.zeros((2, len(beta))), where(is_full, problem.bounds, point(abs(beta)))
    for side in (1,) if problem.rule == "whole" else (1, -1):
        own, have = members[side], sums[side]
        if have >= goal:
            sizes = clipped[own] if have == goal else enclose(goal / have) * clipped[own]
        else:
            # Make up what is missing in proportion to the room that each row has.
            own = own if _capacity(problem, own) >= goal else own | (problem.sides == side)
            share, start = (goal - have) / (_capacity(problem, own) - have), where(members[side], clipped, point(0.0))
            sizes = enclose(1 - share) * start[own] + enclose(share) * problem.bounds[own]
        signed = sizes if side > 0 else -sizes
        lo[own], hi[own] = signed.lo, signed.hi
    return Intervals(lo, hi)


def _capacity(problem: FittedProblem, chosen: Array) -> Fraction:
    """The sum of these rows' bounds. With C = inf it is called only on rows that have no weight."""
    weights, factors = problem.weights[chosen], problem.class_weights[chosen]
    total = sum((Fraction(c) * _exact_sum(weights[factors == c]) for c in np.unique(factors)), Fraction(0))
    return total and total * Fraction(problem.C)


def _exact_sum(values: Array) -> Fraction:
    """`fsum` rounds the exact sum, so what it leaves over can be summed in turn, until nothing is left."""
    terms, total = values.tolist(), Fraction(0)
    if float(values.max(initial=0.0)) * len(terms) > _NEAR_OVERFLOW:
        return sum(map(Fraction, terms), total)
    while part := math.fsum(terms):
        total += Fraction(part)
        terms.append(-part)
    return total
