import math
from itertools import combinations, product

import joblib
import pytest
from flint import fmpz_mat
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelproofs_solvers.arrangements import jobs, loop
from kernelproofs_solvers.arrangements.configuration import Configuration
from kernelproofs_solvers.arrangements.plan import CountingPlan, is_hopeless, plans


def whitney(vectors, t=0):
    """Z(t) from its definition, as a sum over all subsets."""
    subsets = (subset for size in range(1, len(vectors) + 1) for subset in combinations(vectors, size))
    return 1 + sum((-1) ** fmpz_mat(list(subset)).rank() * (t - 1) ** len(subset) for subset in subsets)


def compiled(plan, work=1, n_jobs=1):
    return jobs.run(plan.configuration, plan.largest_minor, plan.t, work, n_jobs, lambda steps: None)


def configuration(vectors):
    return Configuration.merging(len(vectors[0]), vectors, [1] * len(vectors))


@st.composite
def degenerate_vectors(draw):
    """Few distinct entries give many dependencies, and the large ones need residues."""
    rank, large = draw(st.integers(3, 6)), draw(st.sampled_from([2, 2**12, 2**25 - 39, 2**64, 10**40]))
    entry = st.sampled_from([0, 0, 1, -1, large, 1 - large])
    rest = draw(st.lists(st.lists(entry, min_size=rank, max_size=rank).filter(any), min_size=2, max_size=11 - rank))
    return draw(st.permutations([*([int(i == j) for i in range(rank)] for j in range(rank)), *rest]))


@settings(max_examples=120)
@given(degenerate_vectors(), st.sampled_from([0, 2]))
def test_both_descents_compute_the_polynomial(vectors, t):
    plan, expected = CountingPlan(configuration(vectors), t), whitney(vectors, t)
    assert plan.original.value(t) == expected
    assert compiled(plan) == expected


@settings(max_examples=40)
@given(degenerate_vectors(), st.sampled_from([0, 2]), st.sampled_from([0.3, 0.02, 0.0001]))
def test_jobs_cover_the_descent_once(vectors, t, share):
    plan = CountingPlan(configuration(vectors), t)
    lanes, parts = jobs.Lanes(plan.configuration, plan.largest_minor), list(jobs.split(plan.configuration, 1, share))
    results = [jobs._job(lanes, len(vectors) + 1 if t else 1, *part)[0] for part in parts]
    assert sum(term * t**power for terms in results for power, term in enumerate(terms)) == whitney(vectors, t)
    assert sum(part for _, part in parts) == pytest.approx(1)


@settings(max_examples=60)
@given(degenerate_vectors())
def test_parts_and_duals_multiply_to_the_count(vectors):
    assert math.prod(abs(plan.original.value(plan.t)) for plan in plans(vectors)) == whitney(vectors)


@settings(max_examples=40)
@given(degenerate_vectors())
def test_no_minor_exceeds_the_bound(vectors):
    plan = CountingPlan(configuration(vectors), 0)
    for subset in combinations(plan.configuration.vectors, plan.original.rank):
        assert abs(fmpz_mat(list(subset)).det()) <= plan.largest_minor


def test_unlucky_primes_change_nothing():
    first, second, *_ = jobs._primes(2**100, 2**25)
    for multiple in (first, second, first * second):
        vectors = [[1, 0, 0], [0, 1, 0], [1, 1, multiple], [1, multiple, 0], [0, 0, 1], [1, 1, 1], [1, 1, 0]]
        lanes = jobs.Lanes(configuration(vectors), 6 * multiple**3)
        assert (jobs._descend(lanes, lanes.all_residues(), 1, ())[0] == loop.VANISHED) == (multiple != second)
        assert jobs._job(lanes, 1, (), 1)[0] == [whitney(vectors)]


def test_the_braid_arrangement_has_one_region_for_each_order():
    (plan,) = plans([[(k == i) - (k == j) for k in range(9)] for i, j in combinations(range(9), 2)])
    assert compiled(plan, work=10**8, n_jobs=2) == math.factorial(9)


def test_dual_counts_pass_64_bits():
    (plan,) = plans([[t**power for power in range(66)] for t in range(-35, 35)])
    assert plan.t == 2
    assert abs(compiled(plan)) == 2 * sum(math.comb(69, k) for k in range(66))


def test_jobs_run_in_other_processes():
    (plan,) = plans([[1, *corner] for corner in product((0, 1), repeat=5)])
    with joblib.parallel_config(backend="loky"):
        assert compiled(plan, work=10**7, n_jobs=2) == 94572


def test_the_estimate_sees_through_degeneracy():
    cubes = {n: [[1, *corner] for corner in product((0, 1), repeat=n)] for n in (7, 8)}
    assert not is_hopeless(cubes[7], 2 * 10**10)  # in general position it would take 10^11 steps
    assert is_hopeless(cubes[8], 2 * 10**11)
