"""No construct of the language makes a question about a kernel crash."""

from collections import Counter

import pytest

import kernelproofs as kp
from kernelproofs.psd.question import KernelQuestion
from tests.psd.constructs import kernels


def test_every_construct_gets_a_verdict():
    tally = Counter()
    for formula, dim in kernels():
        try:
            question = KernelQuestion(formula, dim, "real", [])
        except kp.InputError:
            tally["refused"] += 1
            continue
        verdicts = (verdict for verdict in (question.proved(1_500), question.refuted("quick")) if verdict is not None)
        tally[next(verdicts, question.unknown(timed_out=False)).status] += 1
        assert question.disagreement is None, formula
    assert tally["proved"] >= 15
    assert tally["refuted"] >= 100
    assert tally["refused"] <= 20


@pytest.mark.parametrize("kernel", ["sum(dot(x,z)^k/k!, k, 0, oo)", "exp(-sum(abs(sign(x[i]-z[i]))))"])
def test_a_valid_kernel_with_a_series_or_a_sign_is_not_refuted(kernel):
    assert kp.check_psd(kernel, timeout=0.5).status in ("proved", "unknown")
