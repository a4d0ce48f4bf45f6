"""The compiled descent. All arithmetic is on whole numbers that float64 holds exactly.

`vectors[depth, lane, k]` is the kth vector at that depth. A lane holds residues modulo one prime below 2^25.
If every minor is below 2^25 there is instead one lane, with "prime" 0, that holds the minors themselves
(Bareiss's elimination). Two vectors merge only if they are parallel in every lane; the first lane hashes them.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from kernelproofs_solvers.cache import njit

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Primes = Floats | tuple[float]
Table = NDArray[np.uint64]  # rows of (stamp, key, owner); a row is in use if it has the current stamp

DONE, VANISHED, MERGED = 0, -1, -2
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)

# Nothing here allocates, and with its runtime Numba would count references atomically at every node.
_compiled = njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
_inlined = njit(inline="always", error_model="numpy")


@_inlined
def _reduced(value: float, prime: float) -> float:
    """The residue of least magnitude. Below 2^50 the rounded quotient is the right one."""
    return value - prime * float(np.rint(value * (1 / prime)))


@_inlined
def _slot(key: np.uint64, table: Table) -> np.uint64:
    return np.uint64((((key ^ (key >> np.uint64(32))) * _GOLDEN) >> np.uint64(36)) & np.uint64(len(table) - 1))


@_inlined
def _bits(key: float) -> np.uint64:
    return np.float64(key + 0.0).view(np.uint64)  # adding 0.0 turns -0.0 into 0.0


@_inlined
def _lead(vectors: Floats, depth: int, lane: int, k: int, rank: int) -> int:
    """The first nonzero coordinate, or the last if there is none."""
    lead = rank - 1
    for c in range(rank - 2, -1, -1):
        lead = c if vectors[depth, lane, k, c] else lead
    return max(lead, 0)


@_inlined
def _project(vectors: Floats, primes: Primes, divisors: Floats, depth: int, k: int, rank: int) -> None:
    """Write the vectors before the kth, modulo it, one level down."""
    for lane in range(len(primes)):
        lead = _lead(vectors, depth, lane, k, rank)
        pivot, prime, divisor = vectors[depth, lane, k, lead], primes[lane], divisors[depth]
        divisors[depth + 1] = pivot
        for j in range(k):
            along = vectors[depth, lane, j, np.uint64(lead)]
            for c in range(rank - 1):
                source = np.uint64(c + (c >= lead))
                minor = pivot * vectors[depth, lane, j, source] - along * vectors[depth, lane, k, source]
                vectors[depth + 1, lane, j, c] = _reduced(minor, prime) if prime else minor / divisor


@_inlined
def _parallel(vectors: Floats, primes: Primes, depth: int, i: int, j: int, rank: int) -> bool:
    differ = False
    for lane in range(len(primes)):
        lead = _lead(vectors, depth, lane, i, rank)
        a, b = vectors[depth, lane, i, lead], vectors[depth, lane, j, lead]
        for c in range(rank):
            minor = a * vectors[depth, lane, j, c] - b * vectors[depth, lane, i, c]
            differ |= (_reduced(minor, primes[lane]) if primes[lane] else minor) != 0
    return not differ


@_compiled
def _divide_modulo(keys: Floats, count: int, prime: float) -> None:
    """keys[0] /= keys[1] where that is not 0, by one inversion of the product (Montgomery's trick)."""
    product = 1.0
    for j in range(count):
        keys[0, j] = _reduced(keys[0, j], prime)
        keys[1, j] = _reduced(keys[1, j], prime)
        keys[0, j] = _reduced(keys[0, j] * product, prime)
        product = _reduced(product * keys[1, j], prime) if keys[1, j] else product
    inverse, exponent = 1.0, int(prime) - 2
    while exponent:
        if exponent & 1:
            inverse = _reduced(inverse * product, prime)
        product, exponent = _reduced(product * product, prime), exponent >> 1
    for j in range(count - 1, -1, -1):
        keys[0, j] = _reduced(keys[0, j] * inverse, prime)
        inverse = _reduced(inverse * keys[1, j], prime) if keys[1, j] else inverse


@_inlined
def _hash(vectors: Floats, prime: float, forms: Floats, keys: Floats, depth: int, count: int, rank: int) -> None:
    """The ratio of two linear forms, which parallel vectors share. keys[1] is 0 where there is none."""
    for j in range(count):
        top = bottom = 0.0
        for c in range(rank):
            top += forms[0, c] * vectors[depth, 0, j, c]
            bottom += forms[1, c] * vectors[depth, 0, j, c]
        keys[0, j], keys[1, j] = top if prime else top / bottom, bottom
    if prime:
        _divide_modulo(keys, count, prime)


@_inlined
def _merge(
    vectors: Floats, sizes: Integers, primes: Primes, keys: Floats, table: Table, stamp: np.uint64,
    depth: int, count: int, rank: int,
) -> int:  # fmt: skip
    """Keep the first vector of each parallel class. Returns how many, or VANISHED if one is 0 in the first lane."""
    kept = 0
    for j in range(count):
        if keys[1, j] == 0 and vectors[depth, 0, j, _lead(vectors, depth, 0, j, rank)] == 0:
            return VANISHED
        key = _bits(keys[0, j] if keys[1, j] else np.inf)
        slot = _slot(key, table)
        while table[slot, 0] == stamp:
            if table[slot, 1] == key and _parallel(vectors, primes, depth, table[slot, 2], j, rank):
                sizes[depth, table[slot, 2]] += sizes[depth - 1, j]
                break
            slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
        else:
            table[slot, 0], table[slot, 1], table[slot, 2] = stamp, key, kept
            sizes[depth, kept] = sizes[depth - 1, j]
            for lane in range(len(primes)):
                for c in range(rank):
                    vectors[depth, lane, kept, c] = vectors[depth, lane, j, c]
            kept += 1
    return kept


@_inlined
def _restrict(
    vectors: Floats, sizes: Integers, primes: Primes, forms: Floats, keys: Floats, table: Table, divisors: Floats,
    stamp: np.uint64, depth: int, k: int, rank: int,
) -> int:  # fmt: skip
    _project(vectors, primes, divisors, depth, k, rank)
    _hash(vectors, primes[0], forms, keys, depth + 1, k, rank - 1)
    return int(_merge(vectors, sizes, primes, keys, table, stamp, depth + 1, k, rank - 1))


@_inlined
def _lines(vectors: Floats, table: Table, stamp: np.uint64, depth: int, k: int) -> int:
    """In rank 3 and exact minors, the number of lines that join the kth point to earlier ones.

    Nearly all steps are taken here. Unequal ratios of numbers below 2^25 round to unequal floats.
    """
    lead = _lead(vectors, depth, 0, k, 3)
    a, b, c = np.uint64(lead), np.uint64(lead == 0), np.uint64(2 - (lead == 2))
    x, y, z = vectors[depth, 0, k, a], vectors[depth, 0, k, b], vectors[depth, 0, k, c]
    lines = 0
    for j in range(k):
        along = vectors[depth, 0, j, a]
        slope = (x * vectors[depth, 0, j, b] - y * along) / (x * vectors[depth, 0, j, c] - z * along)
        key = _bits(np.inf if slope == -np.inf else slope)
        slot = _slot(key, table)
        # One rarely taken branch: the row is in use, and by another key.
        while np.uint64(table[slot, 0] == stamp) * (table[slot, 1] ^ key):
            slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
        lines += table[slot, 0] != stamp
        table[slot, 0], table[slot, 1] = stamp, key
    return lines


@_inlined
def _plane(terms: Integers, sizes: Integers, depth: int, count: int) -> None:
    """Z in rank 2: t^(all sizes) - 2 sum (t^size - 1), less the powers that `terms` has no room for."""
    total = 0
    terms[depth, 0] = 2 * count
    for j in range(count):
        total += sizes[depth, j]
        if sizes[depth, j] < terms.shape[1]:
            terms[depth, sizes[depth, j]] -= 2
    if total < terms.shape[1]:
        terms[depth, total] += 1


@_inlined
def _pass_up(terms: Integers, depth: int, size: int) -> None:
    """Add (1 - t^size) times this level's polynomial to the level above, and clear it."""
    for power in range(terms.shape[1]):
        terms[depth - 1, power] += terms[depth, power]
        if power + size < terms.shape[1]:
            terms[depth - 1, power + size] -= terms[depth, power]
        terms[depth, power] = 0


@_compiled
def descend(
    vectors: Floats, sizes: Integers, primes: Floats, may_merge: bool, ranges: Integers, terms: Integers,
    forms: Floats, keys: Floats, table: Table, state: Integers, divisors: Floats,
) -> int:  # fmt: skip
    """Leave in terms[0] the first coefficients of the part of Z whose pivots lie in `ranges`, depth by depth.

    Returns DONE, or VANISHED if the first prime is unlucky, or MERGED if vectors are parallel in every lane
    and `may_merge` is off. The arguments from `forms` on are the hash's coefficients and work space.
    """
    top_rank, stamp, depth = vectors.shape[3], np.uint64(0), 0
    by_lines = primes[0] == 0 and terms.shape[1] == 1
    k, end = ranges[0, 0], min(ranges[0, 1], vectors.shape[2])
    terms[0, 0] = k == 0
    while True:
        depth, k = max(depth, 0), max(k, 0)  # tells the compiler that no index counts from the end
        rank = top_rank - depth
        if rank == 3 and by_lines:
            regions = 0
            for pivot in range(k, end):
                stamp += np.uint64(1)
                regions += max(1, 2 * _lines(vectors, table, stamp, depth, pivot))
            terms[depth, 0] += regions
        elif k < end:
            stamp += np.uint64(1)
            if rank == 4 and by_lines:  # the commonest case gets constants, which unroll its loops
                count = _restrict(vectors, sizes, (0.0,), forms, keys, table, divisors, stamp, depth, k, 4)
            else:
                count = _restrict(vectors, sizes, primes, forms, keys, table, divisors, stamp, depth, k, rank)
            if count == VANISHED or (count < k and not may_merge):
                return VANISHED if count == VANISHED else MERGED
            state[depth, 0], state[depth, 1] = k, end
            depth += 1
            if rank > 3:
                k, end = ranges[depth, 0], min(ranges[depth, 1], count)
                terms[depth, 0] = k == 0
                continue
            _plane(terms, sizes, depth, count)
        if depth == 0:
            return DONE
        _pass_up(terms, depth, sizes[depth - 1, state[depth - 1, 0]])
        depth -= 1
        k, end = state[depth, 0] + 1, state[depth, 1]
