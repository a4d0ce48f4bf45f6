"""A primal active-set method for one block of variables. Conditioning does not slow it, and it ends exactly.

Each pivot takes Newton's step on the variables of a basis, with the others fixed. A variable that meets
a bound leaves the basis; after a full step, the worst violator enters. The Hessian is

    M[s, t] = K[s, t] + offset[s] + offset[t] + penalty [s and t share a group],

which acts as K on every feasible direction. The offsets move the origin of feature space to one of the
points, so M is positive semidefinite even if K is only conditionally so. Its Cholesky factor is
updated as the basis changes. A shift of the diagonal at the level of rounding error keeps a singular M
factorable: the step along a flat direction is then very long, and ends at a bound.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg.lapack import dpstrf

from kernelproofs_solvers.cache import njit
from kernelproofs_solvers.matrices.tiles import Array
from kernelproofs_solvers.qp.problem import EPSILON

_SHIFT = 16 * EPSILON
_INDEPENDENT = 1e3  # a variable starts in the basis only if its pivot is this many times the shift
_WORK_PER_CALL = 3e8  # multiply-adds; Ctrl-C is seen between calls
_OUT, _IN, _BARRED = range(3)  # of the basis; a barred variable may not enter until another has moved
_compiled = njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})


class ActiveSet:
    """The arrays are those of the block alone. `beta` and `score` change in place."""

    def __init__(self, K: Array, score: Array, beta: Array, lower: Array, upper: Array, group: Array) -> None:
        count, diagonal = len(K), K.diagonal()
        anchor = np.abs(diagonal).argmin()
        offset = diagonal[anchor] / 2 - K[anchor, :count]
        spread = np.abs(diagonal + 2 * offset)
        self.penalty = float(np.partition(spread, count // 2)[count // 2] or spread.max() or 1.0)
        self.magnitude = np.maximum(np.abs(diagonal), np.abs(K[anchor, :count]))
        shift = _SHIFT * (self.magnitude + spread + self.penalty)
        # The shift limits how far one step can move a variable. One whose bounds are further apart could grow for
        # ever, so it gets a larger magnitude. Its growth then counts as rounding error, which ends the solve.
        self.magnitude += self.penalty * ((upper - lower) * shift > np.abs(score).max())
        self.variables = np.array([score, beta, lower, upper, offset, shift])
        self.score, self.beta = self.variables[:2]
        self.K, self.group = K, group.astype(np.int64)
        self.factor, self.basis, self.status = np.empty((count, count)), np.empty(count, int), np.zeros(count, int)
        self.rank = self._start(np.flatnonzero((lower < beta) & (beta < upper)), offset, shift)

    def _start(self, free: Array, offset: Array, shift: Array) -> int:
        """Fill the basis with as many free variables as are clearly independent, by pivoted Cholesky."""
        group, offset, root = self.group[free], offset[free], np.sqrt(shift[free])
        M = self.K[free][:, free]
        M += offset
        M += offset[:, None]
        np.add(M, self.penalty, out=M, where=group == group[:, None])
        M /= root
        M /= root[:, None]
        M.flat[:: len(M) + 1] += 1
        if not M.diagonal().max(initial=0) > _INDEPENDENT:
            return 0
        lower_factor, order, rank, _ = dpstrf(M.T, tol=_INDEPENDENT, lower=True, overwrite_a=True)
        chosen = order[:rank] - 1
        np.multiply(lower_factor[:rank, :rank].T, root[chosen], out=self.factor[:rank, :rank])
        self.basis[:rank], self.status[free[chosen]] = free[chosen], _IN
        return int(rank)

    def pivots(self, tolerance: float, limit: float) -> Iterator[int]:
        """Pivot until no score violates by more than `tolerance` or rounding error. Yields the pivots of each run."""
        while limit > 0:
            hessian = self.K, self.variables, self.group, self.penalty
            basis = self.factor, self.basis, self.status, self.rank
            self.rank, steps, done = _pivot(*hessian, *basis, tolerance, int(limit))
            limit = 0 if done else limit - steps
            yield steps


@_compiled
def _pivot(
    K: Array,
    variables: Array,
    group: Array,
    penalty: float,
    R: Array,
    basis: Array,
    status: Array,
    rank: int,
    tolerance: float,
    limit: int,
) -> tuple[int, int, bool]:
    """Returns the basis's size, the pivots made, and whether the block is solved."""
    count, scratch = len(K), np.empty((5, len(K)))
    steps, work, noise, entered, balanced = 0, 0.0, 0.0, -1, rank == 0
    while steps < limit and work < _WORK_PER_CALL:
        steps += 1
        work += (rank + 4.0) * (count + 2.0 * rank)
        if balanced:
            floor = max(tolerance, noise / 8)
            entered, imbalance = _price(variables, group, status, floor / 2)
            if entered >= 0:
                basis[rank], status[entered] = entered, _IN
                _append(K, variables, group, penalty, R, basis, rank, scratch[0])
                rank += 1
            elif not imbalance > floor:
                return rank, steps - 1, True
        _direction(variables[0], group, R, basis, rank, scratch)
        blocker, moved = _step(K, variables, basis, rank, scratch[3], scratch[4])
        noise = math.hypot(noise, moved)
        if moved > 0:
            for t in range(count):
                status[t] = _OUT if status[t] == _BARRED else status[t]
        elif balanced and entered < 0:
            return rank, steps, True
        balanced = blocker < 0
        if not balanced:
            # Rounding can make a variable leave as soon as it enters. Unless barred, it would do so for ever.
            status[basis[blocker]] = _BARRED if basis[blocker] == entered and moved == 0 else _OUT
            _remove(R, basis, rank, blocker)
            rank -= 1
    return rank, steps, False


@_compiled
def _price(variables: Array, group: Array, status: Array, least: float) -> tuple[int, float]:
    """The variable outside the basis that violates most, or -1; and the spread of the scores inside."""
    score, beta, lower, upper = variables[0], variables[1], variables[2], variables[3]
    worst, imbalance = -1, 0.0
    for g in range(2):
        top, bottom = -np.inf, np.inf
        for t in range(len(score)):
            if group[t] == g and status[t] == _IN:
                top, bottom = max(top, score[t]), min(bottom, score[t])
        imbalance = max(imbalance, top - bottom)
        for t in range(len(score)):
            if group[t] == g and status[t] == _OUT:
                if top < bottom:
                    return t, imbalance  # the basis has none of this group yet, so any will do
                if beta[t] < upper[t] and score[t] - top > least:
                    worst, least = t, score[t] - top
                if beta[t] > lower[t] and bottom - score[t] > least:
                    worst, least = t, bottom - score[t]
    return worst, imbalance


@_compiled
def _direction(score: Array, group: Array, R: Array, basis: Array, rank: int, scratch: Array) -> None:
    """Solve R'R d = score - levels, up to a positive factor, with each group of d summing to 0.

    A group's level is the multiplier of its equality. Leaves d in scratch[3], and in scratch[4] each score minus
    one score of its group.
    """
    u, v, y, d, relative = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    first = second = reach = 0.0
    for k in range(rank):
        first, second = (first, score[basis[k]]) if group[basis[k]] else (score[basis[k]], second)
    for k in range(rank):
        g = group[basis[k]]
        u[k], v[k] = 1 - g, g
        relative[k] = score[basis[k]] - (second if g else first)
        reach = max(reach, abs(relative[k]))
    # Only d's direction matters. Scaling the right side to 1 keeps d times the scores from overflowing.
    for k in range(rank):
        y[k] = relative[k] / reach if reach > 0 else 0.0
    for k in range(rank):
        for side in range(3):
            _eliminate(R, scratch[side], k, rank)
    _project(v, u, rank)
    _project(y, u, rank)
    _project(y, v, rank)
    for k in range(rank - 1, -1, -1):
        d[k] = (y[k] - _dot(R[k, k + 1 : rank], d[k + 1 : rank])) / R[k, k]
    # The sums must hold to rounding error, however inexact the solve was.
    for g in range(2):
        total, largest = 0.0, -1
        for k in range(rank):
            if group[basis[k]] == g and (largest < 0 or abs(d[k]) > abs(d[largest])):
                largest = k
        for k in range(rank):
            total += d[k] if group[basis[k]] == g and k != largest else 0.0
        if largest >= 0:
            d[largest] = -total


@_compiled
def _step(K: Array, variables: Array, basis: Array, rank: int, d: Array, spare: Array) -> tuple[int, float]:
    """Move to the least objective along d. Returns the position that met a bound or -1, and the rounding error."""
    score, beta, lower, upper, shift = variables[0], variables[1], variables[2], variables[3], variables[5]
    slope = _dot(spare[:rank], d[:rank])
    if not 0 < slope < np.inf:
        return -1, 0.0
    for t in range(len(spare)):
        spare[t] = 0.0
    for k in range(rank):
        _add(spare, d[k], K[basis[k]])
    curvature = flat = variance = 0.0
    for k in range(rank):
        curvature += d[k] * spare[basis[k]]
        flat += d[k] * d[k] * shift[basis[k]]
    length, blocker = slope / max(curvature, flat / 4), -1
    if not length < np.inf:
        return -1, 0.0
    for k in range(rank):
        room = (upper[basis[k]] if d[k] > 0 else lower[basis[k]]) - beta[basis[k]]
        if d[k] != 0 and room / d[k] <= length:
            length, blocker = room / d[k], k
    for k in range(rank):
        t = basis[k]
        value = min(max(beta[t] + length * d[k], lower[t]), upper[t])
        beta[t] = (upper[t] if d[k] > 0 else lower[t]) if k == blocker else value
        variance += (d[k] * shift[t]) ** 2
    _add(score, -length, spare)
    return blocker, length * math.sqrt(variance)


@_compiled
def _append(
    K: Array, variables: Array, group: Array, penalty: float, R: Array, basis: Array, rank: int, column: Array
) -> None:
    """Give R a column for basis[rank]."""
    t = basis[rank]
    offset, shift = variables[4], variables[5, t]
    for k in range(rank + 1):
        column[k] = K[t, basis[k]] + offset[t] + offset[basis[k]] + (penalty if group[basis[k]] == group[t] else 0.0)
    for k in range(rank):
        _eliminate(R, column, k, rank)
        R[k, rank] = column[k]
    pivot = column[rank] + shift - _dot(column[:rank], column[:rank])
    R[rank, rank] = math.sqrt(max(abs(pivot), shift))


@_compiled
def _remove(R: Array, basis: Array, rank: int, position: int) -> None:
    """Delete a column of R, and make it triangular again by Givens rotations."""
    for k in range(rank):
        row = R[k, max(position, k - 1) : rank]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for k in range(position, rank - 1):
        basis[k] = basis[k + 1]
        above, below = R[k, k : rank - 1], R[k + 1, k : rank - 1]
        radius = math.hypot(above[0], below[0])
        cosine, sine = above[0] / radius, below[0] / radius
        for j in range(len(above)):
            above[j], below[j] = cosine * above[j] + sine * below[j], cosine * below[j] - sine * above[j]


@_compiled
def _eliminate(R: Array, y: Array, k: int, rank: int) -> None:
    """Step k of forward substitution, which overwrites y with the solution x of R' x = y."""
    y[k] /= R[k, k]
    _add(y[k + 1 : rank], -y[k], R[k, k + 1 : rank])


@_compiled
def _project(y: Array, u: Array, rank: int) -> None:
    """Take from y its part along u."""
    square = _dot(u[:rank], u[:rank])
    if square > 0:
        _add(y[:rank], -_dot(y[:rank], u[:rank]) / square, u)


@_compiled
def _dot(u: Array, v: Array) -> float:
    total = 0.0
    for k in range(len(u)):
        total += u[k] * v[k]
    return total


@_compiled
def _add(y: Array, factor: float, u: Array) -> None:
    for k in range(len(y)):
        y[k] += factor * u[k]
