"""The growth function: the most labelings that a kernel realises on m points of its domain."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations

from kernelproofs import budget
from kernelproofs.capacity import spaces
from kernelproofs.capacity.bounds import cover_count
from kernelproofs.capacity.counting import count_labelings
from kernelproofs.capacity.dimension import DimensionSearch
from kernelproofs.capacity.errors import BoundedError, UndecidedError
from kernelproofs.capacity.inputs import Params, read_count
from kernelproofs.formula.instance import Point

_MAX_SUBSETS = 20_000
_MAX_TRIED_POINTS = 128
_TRIAL_WORK = 10**9


def growth_function(
    kernel: object,
    m: int,
    dim: object = "n",
    domain: str = "real",
    bias: bool = True,
    *,
    params: Params = None,
    assume: Iterable[str] = (),
    timeout: float | None = 60,
) -> int:
    """The largest `count_labelings` over all lists of m points, or `UndecidedError` with proved bounds.

    Up to the VC dimension d it is 2^m. Beyond, it is at most Cover's count for d. A polynomial kernel attains that on
    an infinite domain: each is irreducible, so the product of all the d by d minors is not 0 throughout.
    """
    m, search = read_count("m", m), DimensionSearch(kernel, dim, domain, bias, params, assume)
    m = min(m, search.size or m)
    if not m:
        return 1
    least, most, seconds = 0.0, math.inf, budget.read_timeout(timeout) / 2
    with budget.within(seconds), suppress(UndecidedError):
        least = most = search.dimension()
    shattered, rank = int(min(m, max(least, search.lower))), int(min(m, most, search.upper))
    lower, upper = cover_count(shattered, shattered) if shattered else 0, cover_count(m, rank)
    with budget.within(seconds):
        if lower == upper or (least == most and search.expansion and not search.size):
            return upper
        sets, is_exhaustive = _candidates(search, m)
        for points in sets:
            budget.tick()
            try:
                lower = max(lower, _count(search, points))
            except BoundedError as error:
                lower, is_exhaustive = max(lower, error.lower), False
            if lower == upper:
                break
        if is_exhaustive or lower == upper:
            return lower
    raise UndecidedError(
        f"no {m:,} points were found that attain the upper bound, and not all were tried", lower, upper
    )


def _count(search: DimensionSearch, points: Sequence[Point]) -> int:
    assert search.instance
    params = search.instance.params
    return count_labelings(points, search.claim, search.bias, params=params, domain=search.domain, max_work=_TRIAL_WORK)


def _candidates(search: DimensionSearch, m: int) -> tuple[Iterable[Sequence[Point]], bool]:
    """Sets to count on, and whether no other has more.

    Adding a point never lowers a count unless every function is 0 there, so the best set has no such point, and
    as many others as it can.
    """
    if search.instance is None or search.dim == "n" or m > _MAX_TRIED_POINTS:
        return [], False
    n = search.dim
    if search.size and search.size <= _MAX_TRIED_POINTS:
        points = [point for point in spaces.all_points(search.domain, n) if _count(search, [point])]
        if math.comb(len(points), m) <= _MAX_SUBSETS:
            return combinations(points, min(m, len(points))), True
    return (spaces.some_points(search.domain, n, m, reach * m) for reach in (10, 100, 1000)), False
