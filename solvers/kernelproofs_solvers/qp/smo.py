"""Sequential minimal optimisation inside one block of variables.

The pair is chosen by the second-order rule of Fan, Chen and Lin (2005). The loops have no branches,
so they vectorise: a variable that cannot move gets a penalty of -inf, and an argmax is an integer
maximum with the index packed into the value's low bits.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from kernelproofs_solvers.cache import njit
from kernelproofs_solvers.matrices.tiles import MAX_SOURCES, Array, aligned
from kernelproofs_solvers.qp.pair import pair_step
from kernelproofs_solvers.vectormath import as_bits, sortable

_INDEX = MAX_SOURCES - 1
_FAST = {"contract", "arcp", "nsz"}
_pair_step = njit(pair_step, cache=True, error_model="numpy")


def _key(value: Any, index: int) -> Any:
    """An integer of the value's width that sorts as the value does, and ends in the index."""
    raise NotImplementedError("only compiled code calls this")


@overload(_key, jit_options={"forceinline": True})
def _compiled_key(value: Any, index: Any) -> Callable[[Any, Any], Any]:
    integer = np.int32 if value == types.float32 else np.int64

    def compiled(value: Any, index: Any) -> Any:
        return integer(sortable(as_bits(value)) & ~_INDEX | integer(index))

    return compiled


@njit(nogil=True, cache=True, error_model="numpy", fastmath=_FAST)
def solve_block(
    K: Array,
    members: Array,
    score: Array,
    beta: Array,
    lower: Array,
    upper: Array,
    group: Array,
    levels: Array,
    tolerance: float,
    max_steps: int,
) -> int:
    """Move `beta[members]` until no pair in a group violates by more than `tolerance`.

    Returns the steps taken. `levels` holds a typical score for each group;
    subtracting it keeps the differences between scores accurate in the precision of `K`.
    """
    (count, width), real, groups = K.shape, K.dtype.type, len(levels)
    work = aligned(2 + 2 * groups, width, K.dtype)
    work[:2].fill(0)
    work[2:].fill(-np.inf)
    s, diagonal, no_rise, no_fall = work[0], work[1], work[2 : 2 + groups], work[2 + groups :]
    largest = 0.0
    for t in range(count):
        v = members[t]
        s[t], diagonal[t] = score[v] - levels[group[v]], K[t, t]
        no_rise[group[v], t] = 0 if beta[v] < upper[v] else -np.inf
        no_fall[group[v], t] = 0 if beta[v] > lower[v] else -np.inf
        largest = max(largest, abs(K[t, t]) if K[t, t] else abs(K[0, t]))
    # A curvature below the rounding error of K is unreliable, and is raised to that error.
    flat = real(max((largest if largest else 1.0) * np.finfo(K.dtype).eps, np.finfo(K.dtype).tiny))

    steps = settled = g = 0
    i = _shift(s, K, 0, 0, real(0), no_rise, g)
    while settled < groups and steps < max_steps:
        j, least = _partner(s, K, diagonal, no_fall, g, i, flat)
        step = 0.0
        if s[i] + no_rise[g, i] - s[least] + no_fall[g, least] > tolerance and s[i] > s[j] and no_fall[g, j] == 0:
            u, v = members[i], members[j]
            curvature = max(np.float64(diagonal[i]) + diagonal[j] - 2.0 * K[i, j], flat)
            rise, fall = _pair_step(np.float64(s[i]), np.float64(s[j]), curvature)
            step = min(rise, -fall, upper[u] - beta[u], beta[v] - lower[v])
            beta[u] = upper[u] if step >= upper[u] - beta[u] else beta[u] + step
            beta[v] = lower[v] if step >= beta[v] - lower[v] else beta[v] - step
            no_rise[g, i], no_fall[g, i] = 0 if beta[u] < upper[u] else -np.inf, 0
            no_rise[g, j], no_fall[g, j] = 0, 0 if beta[v] > lower[v] else -np.inf
            steps, settled = steps + 1, 0
        else:
            i = j = 0
            settled += 1
        g = g + 1 if g + 1 < groups else 0
        i = _shift(s, K, i, j, real(step), no_rise, g)
    return steps


@njit(inline="always")
def _shift(s: Array, K: Array, i: int, j: int, step: Any, no_rise: Array, g: int) -> int:
    """Update the scores for a step, and return the variable of group g that gains most by rising."""
    best = _key(s.dtype.type(-np.inf), 0)
    for t in range(len(s)):
        value = s[t] - step * (K[i, t] - K[j, t])
        s[t] = value
        best = max(best, _key(value + no_rise[g, t], t))
    return int(min(best & _INDEX, len(K) - 1))


@njit(inline="always")
def _partner(s: Array, K: Array, diagonal: Array, no_fall: Array, g: int, i: int, flat: Any) -> tuple[int, int]:
    """The variable whose fall, with the rise of i, gains most; and the one with the least score."""
    real, top, own = s.dtype.type, s[i], diagonal[i]
    best = least = _key(real(-np.inf), 0)
    for t in range(len(s)):
        gap = top - s[t] + no_fall[g, t]
        curvature = own + diagonal[t] - real(2) * K[i, t]
        best = max(best, _key(gap * abs(gap) / (curvature if curvature > flat else flat), t))
        least = max(least, _key(gap, t))
    return best & _INDEX, least & _INDEX
