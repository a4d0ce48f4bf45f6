"""Shrinking: variables that seem settled at a bound are set aside, so that later rounds need not score them."""

from __future__ import annotations

from typing import Any

import numpy as np

from kernelproofs_solvers.matrices.gram import KernelMatrix
from kernelproofs_solvers.matrices.rowcache import RowCache
from kernelproofs_solvers.matrices.tiles import MAX_SOURCES, Array
from kernelproofs_solvers.qp.problem import Iterate
from kernelproofs_solvers.qp.selection import is_free, mark_sides, mark_staying, select

_WORTH_LEAVING = 1 / 16  # setting aside a smaller share would not repay copying the arrays


class Remaining:
    """The `variables` that are not set aside, and the `score` and `sides` of each. `block` holds positions in these.

    `targets` are their distinct points. If variables share points, `place` gives each one's position in `targets`.
    `has_jammed` says that in some block most variables could not move, so later blocks are partly drawn at random.
    """

    def __init__(self, iterate: Iterate) -> None:
        self.iterate, self.variables = iterate, iterate.everything
        self.score, self.sides = iterate.score.copy(), iterate.sides()
        self.targets, self.place = iterate.points, iterate.point_of
        self.block, self.has_jammed = self.variables[:0], False

    def shrink(self, ends: Array, margin: float) -> None:
        stays = np.zeros(len(self.score), bool)
        if mark_staying(self.score, self.sides, ends, margin, stays) > (1 - _WORTH_LEAVING) * len(stays):
            return
        kept = np.flatnonzero(stays)
        self.block = np.searchsorted(kept, self.block[stays[self.block]])
        self.variables, self.score, self.sides = self.variables[kept], self.score[kept], self.sides[kept]
        if self.place is None:
            self.targets = self.targets[kept]
        else:
            place, used = self.place[kept], np.zeros(len(self.targets), bool)
            used[place] = True
            self.targets, self.place = self.targets[used], (np.cumsum(used) - 1)[place]

    def next_block(self, ends: Array) -> Array:
        """The variables to work on. Their scores in the iterate are brought up to date."""
        if len(self.score) <= MAX_SOURCES:
            self.block = np.arange(len(self.score))
        else:
            chosen = np.empty(MAX_SOURCES, int)
            seed = self.iterate.steps << 12 if self.has_jammed else 0
            self.block = chosen[: select(self.score, self.sides, ends, self.block, seed, chosen)]
        members = self.variables[self.block]
        self.iterate.score[members] = self.score[self.block]
        return members

    def update(self, gram: KernelMatrix | RowCache, members: Array, change: Array, dtype: Any) -> None:
        """Bring the scores and sides up to date, after the block's variables have moved by `change`."""
        mark_sides(self.block, members, *self.iterate.arrays[1:], self.sides)
        moved = np.flatnonzero(change)
        self.has_jammed |= len(moved) < len(change) / 2
        sums = gram.times(self.targets, self.iterate.problem.rows[members[moved]], change[moved], dtype)
        self.score -= sums if self.place is None else sums[self.place]
        if isinstance(gram, RowCache):
            gram.release(self.iterate.problem.rows[members[~is_free(self.sides[self.block])]])
