"""Which variables violate the KKT conditions, which to work on next, and which to set aside.

A variable's `sides` has the bit `_RISES` if it is below its upper bound, and `_FALLS` if it is above its lower one.
In group 1 both are shifted left by two. A variable with both is free.

Compiled functions fill arrays that they are given. Returning one runs Python code inside Numba's wrapper,
which turns a pending Ctrl-C into a SystemError.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from kernelproofs_solvers.cache import njit
from kernelproofs_solvers.matrices.tiles import Array
from kernelproofs_solvers.vectormath import as_bits, as_real, inlined, sortable

_RISES, _FALLS, _FREE = 1, 2, 3
_BUCKETS = 1024
_DRAWN = 256  # the buckets that violators are dealt into at random
_SCRAMBLE = 0x9E3779B1


@inlined
def is_free(sides: Any) -> Any:
    return (sides == _FREE) | (sides == _FREE << 2)


@njit(cache=True, _nrt=False)
def mark_sides(
    positions: Array, variables: Array, beta: Array, lower: Array, upper: Array, group: Array, sides: Array
) -> None:
    for t in range(len(positions)):
        v = np.uint64(variables[t])
        sides[np.uint64(positions[t])] = (_RISES * (beta[v] < upper[v]) + _FALLS * (beta[v] > lower[v])) << 2 * group[v]


@njit(cache=True, _nrt=False)
def extremes(score: Array, sides: Array, found: Array) -> None:
    """In each group's row of `found`, the greatest score that can rise and the least that can fall.

    The point is optimal when in no row the first exceeds the second. A score that is not finite gives NaN.
    """
    infinity, none = as_bits(np.inf), sortable(as_bits(-np.inf))
    for g in range(len(found)):
        top, bottom, largest = none, infinity, 0
        for t in range(len(score)):
            key = sortable(as_bits(score[t]))
            top = max(top, key if sides[t] & (_RISES << 2 * g) else none)
            bottom = min(bottom, key if sides[t] & (_FALLS << 2 * g) else infinity)
            largest = max(largest, as_bits(score[t]) & infinity)
        found[g, 0] = as_real(sortable(top)) if largest < infinity else np.nan
        found[g, 1] = as_real(sortable(bottom))


@njit(cache=True, _nrt=False)
def mark_staying(score: Array, sides: Array, ends: Array, margin: float, stays: Array) -> int:
    """Mark in `stays` the variables that shrinking keeps, and count them.

    One at a bound is set aside when its score is short of violating by over `margin` times its group's violation.
    """
    count = 0
    for g in range(len(ends)):
        gap = ends[g, 0] - ends[g, 1]
        floor, ceiling = (ends[g, 1] - margin * gap, ends[g, 0] + margin * gap) if gap > 0 else (-np.inf, np.inf)
        for t in range(len(score)):
            own = sides[t] >> 2 * g
            staying = (own & _RISES != 0) & (score[t] >= floor) | (own & _FALLS != 0) & (score[t] <= ceiling)
            stays[t] = staying | (stays[t] & (g > 0))
            count += staying
    return count


@njit(nogil=True, cache=True, error_model="numpy")
def select(score: Array, sides: Array, ends: Array, previous: Array, seed: int, chosen: Array) -> int:
    """Put the positions of the next working set in `chosen`, and count them. `ends` comes from `extremes`.

    The set keeps the newest of the `previous` one's free variables, and adds the worst violators on each side.
    The worst can all pull the same way, so that most cannot move. With a `seed` other than 0, violators are
    drawn at random instead, as long as few variables stay free.
    """
    size, free, total, counts = len(chosen), 0, np.zeros(len(ends)), np.zeros(len(ends))
    for t in previous:
        if is_free(sides[t]):
            g = int(sides[t] > _FREE)
            chosen[free], free, total[g], counts[g] = t, free + 1, total[g] + score[t], counts[g] + 1
    at_random = seed != 0 and free < size // 2
    count = min(free, size // 4 if at_random else size // 2)
    for k in range(count):
        chosen[k] = chosen[free - count + k]

    slots, unused = np.empty(len(score), np.int32), 2 * len(ends) * _BUCKETS
    slots.fill(unused)
    for g in range(len(ends)):
        level = total[g] / counts[g] if counts[g] else (ends[g, 0] + ends[g, 1]) / 2
        _rank(score, sides, g, ends[g, 0], ends[g, 1], level, at_random, seed, slots)
    for k in range(count):
        slots[chosen[k]] = unused
    quota = np.zeros(unused + 1, np.int32)
    for t in range(len(slots)):
        quota[np.uint64(slots[t])] += 1
    # Turn the counts into how many each bucket may give.
    for first in range(0, unused, _BUCKETS):
        room = (size - count) // (2 * len(ends))
        for slot in range(first, first + _BUCKETS):
            quota[slot] = min(quota[slot], room)
            room -= quota[slot]
    quota[unused] = 0
    for t in range(len(slots)):
        if quota[np.uint64(slots[t])]:
            quota[np.uint64(slots[t])] -= 1
            chosen[count], count = t, count + 1
    return count


@njit(error_model="numpy", _nrt=False)
def _rank(
    score: Array,
    sides: Array,
    g: int,
    top: float,
    bottom: float,
    level: float,
    at_random: bool,
    seed: int,
    slots: Array,
) -> None:
    """Put each variable of group g in a bucket by its score's distance from `top` or `bottom`, which get bucket 0."""
    scale = _BUCKETS / 2 / (top - bottom) if top > bottom else 0.0
    for t in range(len(score)):
        own = sides[t] >> 2 * g
        from_top = top - score[t] if own & _RISES else np.inf
        from_bottom = score[t] - bottom if own & _FALLS else np.inf
        falls, depth = from_bottom < from_top, min(from_top, from_bottom)
        bucket = 1 + np.int32(depth * scale if depth * scale < _BUCKETS - 2 else _BUCKETS - 2)
        drawn = np.uint32(np.uint32(t + seed) * np.uint32(_SCRAMBLE))
        drawn = np.uint32(np.uint32(drawn ^ (drawn >> 15)) * np.uint32(_SCRAMBLE)) >> 24
        if at_random:
            bucket = 1 + np.int32(drawn) if (score[t] < level) == falls else max(bucket, np.int32(1 + _DRAWN))
        slots[t] = (2 * g + falls) * _BUCKETS + (bucket if depth > 0 else 0) if own & _FREE else slots[t]


def select_mixed(
    arrays: tuple[Array, ...], levels: Array, previous: Array, size: int, random: np.random.Generator
) -> Array:
    """A working set for an ill-conditioned problem, of at most `size` variables.

    There the worst violators all pull the same way, and cannot move far unless others balance them. So beside
    the `previous` set's free variables and a few of the worst, it takes violators at random, and the variables
    whose scores are nearest their group's level.
    """
    score, beta, lower, upper, group = arrays
    if len(beta) <= size:
        return np.arange(len(beta))
    rises, falls, gap = beta < upper, beta > lower, score - levels[group]
    sides = np.where(rises, gap, -np.inf), np.where(falls, -gap, -np.inf)
    ends = [np.where(group == g, side, -np.inf).argmax() for g in range(len(levels)) for side in sides]
    kept = previous[(rises & falls)[previous]][: size - size // 16]
    room, violation, distance = size - len(kept) - len(ends), np.maximum(*sides), np.abs(gap)
    distance[kept], share = np.inf, room * 9 // 20
    violators = np.flatnonzero(violation > 0)
    worst, nearest = np.argpartition(-violation, room)[: room - 2 * share], np.argpartition(distance, share)[:share]
    drawn = random.choice(violators, min(share, len(violators)), replace=False)
    return np.unique(np.concatenate([kept, ends, worst, nearest, drawn]))
