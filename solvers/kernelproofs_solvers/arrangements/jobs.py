"""Cuts a long count into jobs for the compiled loop, and runs them through joblib."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from flint import fmpz

from kernelproofs_solvers import resubmit
from kernelproofs_solvers.arrangements import loop
from kernelproofs_solvers.arrangements.configuration import EXACT_BELOW, Configuration
from kernelproofs_solvers.arrangements.loop import Floats

Ranges = tuple[tuple[int, int], ...]  # the pivots to take at each depth; all of them at depths not listed

_ALL = 2**62
_JOB_WORK = 40_000_000  # short enough that an interruption soon takes effect
_LEAST_JOB_WORK = 500_000
_LEAST_JOBS = 24
_TRIAL_LANES = 2


def run(
    root: Configuration, largest_minor: int, t: int, work: int, n_jobs: int | None, report: Callable[[float], object]
) -> int:
    """The package's polynomial Z, at t. `work` estimates the cost, and `report` is given each job's part of that."""
    lanes = Lanes(root, largest_minor)
    share = min(_JOB_WORK, max(_LEAST_JOB_WORK, work // _LEAST_JOBS)) / max(work, 1)
    powers = sum(root.sizes) + 1 if t else 1

    def jobs() -> Iterator[tuple[Lanes, int, Ranges, float]]:
        return ((lanes, powers, *part) for part in split(root, 1.0, share))

    # Dask's back end ignores n_jobs, so work for one thread must also ask to stay in this process.
    place = {"n_jobs": n_jobs} if share < 1 and n_jobs != 1 else {"n_jobs": 1, "require": "sharedmem"}
    answers = resubmit.answers(_job, jobs, **place, prefer="threads", return_as="generator_unordered", batch_size=1)
    total = 0
    for terms, part in answers:
        total += sum(term * t**power for power, term in enumerate(terms))
        report(part * work)
    return total


def split(node: Configuration, share: float, most: float, above: Ranges = ()) -> Iterator[tuple[Ranges, float]]:
    """Ranges that cover the node once, with their shares of the whole, heaviest pivots first.

    The constant term of a node belongs to the range that starts at pivot 0, which is never cut further.
    """
    weights = [weight - 1 for weight in node.weights()] or [0]
    whole, end, gathered = max(1, sum(weights)), _ALL, 0.0
    for k in range(len(node) - 1, 0, -1):
        part = share * (weights[k] / whole)
        if part > 2 * most and node.rank > 3 and not gathered:
            yield from split(node.restricted(k), part, most, (*above, (k, k + 1)))
            end = k
        elif (gathered := gathered + part) >= most:
            yield (*above, (k, end)), gathered
            end, gathered = k, 0.0
    yield (*above, (0, end)), gathered if len(node) > 1 else share


class Lanes:
    """The vectors modulo primes whose product exceeds every minor, one lane for each prime.

    If all minors are small, one lane holds the vectors as they are, and its "prime" is 0.
    """

    def __init__(self, root: Configuration, largest_minor: int, below: int = EXACT_BELOW) -> None:
        self.root, self.largest_minor = root, largest_minor
        self.primes = [0] if largest_minor < EXACT_BELOW else list(_primes(largest_minor, below))
        self.entries = np.array(root.vectors, dtype=object)
        self.trial = self.residues(_TRIAL_LANES)
        self.complete: Floats | None = None

    def __sizeof__(self) -> int:
        """By this joblib sees what is large enough to send to a Dask cluster once, and not with every job."""
        return self.entries.nbytes + self.trial.nbytes

    def residues(self, count: int) -> Floats:
        """By lane, vector and coordinate."""
        lanes = ((self.entries + p // 2) % p - p // 2 if p else self.entries for p in self.primes)
        return np.array([lane.astype(np.float64) for lane in islice(lanes, count)])

    def all_residues(self) -> Floats:
        if self.complete is None:
            self.complete = self.residues(len(self.primes))
        return self.complete


def _primes(bound: int, below: int) -> Iterator[int]:
    product, candidate = 1, below
    while product <= bound:
        candidate -= 1
        if fmpz(candidate).is_prime():
            product *= candidate
            yield candidate


def _job(lanes: Lanes, powers: int, ranges: Ranges, share: float) -> tuple[list[int], float]:
    """Try a few primes first. Vectors that are not parallel modulo a prime are not parallel, so that often does."""
    outcome, terms = _descend(lanes, lanes.trial, powers, ranges)
    if outcome == loop.MERGED:
        outcome, terms = _descend(lanes, lanes.all_residues(), powers, ranges)
    if outcome == loop.VANISHED:
        return _job(Lanes(lanes.root, lanes.largest_minor, below=lanes.primes[0]), powers, ranges, share)
    return terms, share


def _descend(lanes: Lanes, residues: Floats, powers: int, ranges: Ranges) -> tuple[int, list[int]]:
    used, count, rank = residues.shape
    vectors, sizes = np.empty((rank - 1, used, count, rank)), np.empty((rank - 1, count), np.int64)
    vectors[0], sizes[0] = residues, lanes.root.sizes
    terms = np.zeros((rank - 1, powers), np.int64)
    outcome = loop.descend(
        vectors,
        sizes,
        np.array(lanes.primes[:used], np.float64),
        used == len(lanes.primes),
        np.array([*ranges, *[(0, _ALL)] * (rank - len(ranges))], np.int64),
        terms,
        np.random.default_rng(0).integers(1, 2**24 // rank, (2, rank)).astype(np.float64),
        np.empty((2, count)),
        np.zeros((max(1024, 4 << count.bit_length()), 3), np.uint64),
        np.empty((rank, 2), np.int64),
        np.ones(rank),
    )
    return outcome, terms[0].tolist()
