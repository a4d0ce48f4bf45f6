import numpy as np
import pytest

from kernelproofs_solvers.qp.selection import extremes, mark_sides, mark_staying, select


def state(rng, groups, share_free):
    score, group = rng.normal(size=3000), rng.integers(groups, size=3000).astype(np.int8)
    beta = np.where(rng.random(3000) < share_free, 0.5, rng.integers(2, size=3000))
    sides, everything, ends = np.empty(3000, np.int8), np.arange(3000), np.empty((groups, 2))
    mark_sides(everything, everything, beta, np.zeros(3000), np.ones(3000), group, sides)
    extremes(score, sides, ends)
    return score, beta, group, sides, ends


@pytest.mark.parametrize("groups", [1, 2])
def test_extremes_and_shrinking_follow_their_definitions(rng, groups):
    score, beta, group, sides, ends = state(rng, groups, 0)
    score += 3 * (beta - 0.5)
    extremes(score, sides, ends)
    expected = [[score[(group == g) & (beta < 1)].max(), score[(group == g) & (beta > 0)].min()] for g in range(groups)]
    assert ends.tolist() == expected
    stays, (top, bottom) = np.zeros(3000, bool), ends[group].T
    count = mark_staying(score, sides, ends, 0.1, stays)
    reach = np.where(beta == 0, top - score, score - bottom) / (top - bottom)
    assert stays.tolist() == (reach <= 1.1).tolist()
    assert 0 < count == stays.sum() < 3000


@pytest.mark.parametrize("bad", [np.nan, -np.nan, np.inf, -np.inf])
def test_a_score_that_is_not_finite_poisons_the_violation(rng, bad):
    score, _, _, sides, ends = state(rng, 1, 0)
    score[1234] = bad
    extremes(score, sides, ends)
    assert np.isnan(ends[0, 0])


@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize("share_free", [0, 0.2, 0.9])
def test_a_block_is_distinct_and_holds_each_worst_pair(rng, groups, share_free):
    score, _, _, sides, ends = state(rng, groups, share_free)
    chosen = np.empty(512, int)
    count = select(score, sides, ends, rng.choice(3000, 512, replace=False), 7, chosen)
    assert 500 < count == len(set(chosen[:count]))
    assert set(ends.ravel()) <= set(score[chosen[:count]])
