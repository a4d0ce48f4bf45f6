"""With a bug in the trusted code, the search proves a false claim and the checker agrees. The second opinion must not.

The claims go straight to the proof search, because `prove` and `check_psd` might find a counterexample first.
"""

import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest

import kernelproofs as kp
from kernelproofs.checker.identity import record as identity_record
from kernelproofs.identities.point_search import find_counterexample
from kernelproofs.identities.proof_search import find_proof
from kernelproofs.migration import rejection
from kernelproofs.opinion import identities, kernels
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.psd.proofs.sample import SpotCheck
from kernelproofs.psd.question import KernelQuestion
from kernelproofs.verdicts import Verdict
from tests.opinion import identity_bugs, kernel_bugs


def clear_caches():
    """The formula package keeps its own: it cannot import the checker, and its parser is slow to build."""
    for name, module in list(sys.modules.items()):
        if name.startswith("kernelproofs.") and not name.startswith("kernelproofs.formula"):
            for value in list(vars(module).values()):
                if hasattr(value, "cache_clear") and value.__module__ == name:
                    value.cache_clear()


@contextmanager
def planted(bug):
    clear_caches()
    try:
        with pytest.MonkeyPatch.context() as patch:
            bug.plant(patch)
            yield
    finally:
        clear_caches()


@contextmanager
def no_second_opinion():
    with pytest.MonkeyPatch.context() as patch:
        for module in (identities, kernels):
            patch.setattr(module, "confirm_proof", lambda *args, **options: None)
        yield


def identity_proof(question):
    claim = identity_record.read_question(question)
    proof = find_proof(claim.tree, claim.setting)
    proof = replace(proof, data={**proof.data, "given": question["assume"]})
    return Verdict("identity", "proved", question, (), {"proof": proof.to_dict()})


def kernel_proof(question):
    """The search drops a goal that fails at a few points. Left on, that would admit only the subtle bugs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SpotCheck, "refutes", lambda *args: False)
        patch.setattr(SpotCheck, "differ", lambda *args: False)
        return KernelQuestion(**question).proved(200_000)


def is_refuted(bug):
    if bug.kind == "kernel":
        question = KernelQuestion(**bug.question)
        return any(question.refuted(effort) is not None for effort in ("quick", "full"))
    claim = identity_record.read_question(bug.question)
    return find_counterexample(claim.tree, claim.setting, 600, 128, ()) is not None


@pytest.mark.parametrize("bug", identity_bugs.BUGS + kernel_bugs.BUGS, ids=lambda bug: bug.plant.__name__)
def test_the_second_opinion_stops_a_planted_bug(bug):
    with planted(bug), no_second_opinion():
        verdict = (kernel_proof if bug.kind == "kernel" else identity_proof)(bug.question)
        assert verdict, "the bug does not mislead the search"
        record = verdict.to_dict()
        assert kp.replay(record), "the bug does not mislead the checker"

    with no_second_opinion():
        assert not kp.replay(record), "the proof does not need the bug"
        if bug.refutable:
            assert is_refuted(bug), "the claim is not shown to be false"

    with planted(bug):
        assert isinstance(rejection(record), Disagreement), "the second opinion misses the bug"
