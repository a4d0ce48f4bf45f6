"""The prover against the search for counterexamples, which shares none of its theorems."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

import kernelproofs as kp
from kernelproofs.psd.question import KernelQuestion
from tests.psd.formulas import REWRITINGS, Case, cases

STEPS = 8_000


def outcomes(case, steps=STEPS):
    """The statuses that either search reaches, run independently."""
    question = KernelQuestion(case.kernel, case.dim, case.domain, case.assume)
    verdicts = [verdict for verdict in (question.proved(steps), question.refuted("quick")) if verdict is not None]
    assert question.disagreement is None
    assert all(kp.replay(verdict.to_dict()) for verdict in verdicts)
    return {verdict.status for verdict in verdicts}


def test_a_quotient_that_cancels_is_searched_without_an_error():
    ratio = "(abs(x-z)/abs(x-z))"
    assert outcomes(Case(f"(1-exp(-{ratio}))/{ratio}", 1, "nonnegative", ())) <= {"proved"}


def test_no_formula_is_both_proved_and_refuted():
    tally = Counter()

    @given(cases())
    def check(case):
        found = outcomes(case)
        assert found != {"proved", "refuted"}
        tally[min(found, default="unknown")] += 1

    check()
    # Searches that give up would pass the check above.
    assert min(tally["proved"], tally["refuted"]) >= tally.total() / 8, tally
    assert tally["unknown"] <= tally.total() / 3, tally


def test_rewriting_never_flips_a_verdict():
    tally = Counter()

    @settings(max_examples=settings().max_examples // 2)
    @given(cases(), st.sampled_from(REWRITINGS))
    def check(case, rewrite):
        before, after = outcomes(case), outcomes(rewrite(case))
        assert before | after != {"proved", "refuted"}
        tally[min(before & after, default="unknown")] += 1

    check()
    assert min(tally["proved"], tally["refuted"]) >= tally.total() / 10, tally
    assert tally["unknown"] <= tally.total() / 2, tally
