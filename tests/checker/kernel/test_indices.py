"""Proofs, examples and witnesses agree on the indices that exist."""

import pytest

import kernelproofs as kp
from kernelproofs.opinion import kernels
from kernelproofs.psd.question import KernelQuestion
from kernelproofs.search.acceptance import objection
from tests.checker.kernel.test_forgeries import proved, record, step


@pytest.fixture(autouse=True)
def _without_the_second_opinion(monkeypatch):
    """The rules must be right by themselves."""
    monkeypatch.setattr(kernels, "confirm_proof", lambda *args: None)


@pytest.mark.parametrize(("index", "bound"), [("-1", "c*i"), ("0", "c*(2*i - 1)"), ("1/2", "c*(4*i - 3)")])
def test_an_assumption_is_not_used_at_an_index_that_does_not_exist(index, bound):
    proof = step("inner-product", "psd: -c*dot(x,z)", c=f"-c + 0*l[{index}]", f="x")
    assert "is not shown" in objection(proved(proof, "n", [f"0 <= l[i] <= {bound}"], c="1", l=["1"]))


def test_an_assumption_is_not_used_beyond_the_features():
    kernel = "sum(l[i]*x[i]*z[i]) + sum((20-k)*dot(x,z)^k, k, 1, m)"
    assert KernelQuestion(kernel, 2, "real", ["0 <= l[i] <= 20 - i"]).proved(20_000) is None


@pytest.mark.parametrize(
    ("kernel", "assume"),
    [
        ("sum(w[k]*dot(x,z)^k, k, 0, m)", "w[k] >= 0"),
        ("sum((k - w[k])*dot(x,z)^k, k, 1, m)", "w[k] <= k"),
        ("sum((i - l[i])*x[i]*z[i])", "l[i] <= i"),
        ("(7 - l[7])*dot(x,z)", "l[i] <= i"),
    ],
)
def test_an_assumption_covers_the_members_that_the_formula_reads(kernel, assume):
    assert kp.replay(KernelQuestion(kernel, "n", "real", [assume]).proved(20_000).to_dict())


@pytest.mark.parametrize(("length", "reason"), [(2, "lacks a member"), (4, "do not meet")])
def test_a_witness_has_the_members_that_the_formula_reads(length, reason):
    """The formula reads w[4] only after it has met the square root."""
    witness = {"n": 1, "params": {"m": "4", "w": ["0"] * length}, "points": [["0"], ["0"]], "undefined": True}
    claim = "sqrt(3 - m) + sum(w[k]*x*z, k, 1, m)"
    assert reason in objection(record("refuted", claim, 1, ["0 <= w[k] <= 3 - k"], witness=witness))


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("c <= 0 + 0*a[-1]", "0 <= a[i] <= c*i"),
        ("c <= 0 + 0*a[-1/2]", "0 <= a[i] <= c*i"),
        ("a[0] == 0", "0 <= a[i] <= i"),
        ("a[m] >= m", "a[i] >= i"),
        ("a[0] > 0", "a[i] > 0"),
        ("a[-1] > 1", "a[i] > 0"),
        ("a[1/2] > 1", "a[i] > 0"),
    ],
)
def test_an_identity_agrees(claim, assume):
    """An assumption with the index only as a subscript holds at every index; another proves nothing below 1."""
    status = kp.prove(claim, assume=[assume], timeout=None).status
    assert (status == "proved") == (claim == "a[0] > 0")


@pytest.mark.parametrize(
    ("kernel", "options", "status"),
    [
        ("sum(x[i]*z[i], i, 1, n-1)", {}, "proved"),
        ("sum(x[i]*z[i], i, n, n)", {}, "proved"),
        ("sum((i-2)*x[i]*z[i], i, 2, n)", {}, "proved"),
        ("sum(min(x[i],z[i]), i, 2, n)", {"domain": "nonnegative"}, "proved"),
        ("exp(-sum((x[i]-z[i])^2, i, 3, n))", {}, "proved"),
        ("prod(1+x[i]*z[i], i, 1, n-1)", {"dim": 1}, "proved"),
        ("-sum(x[i]*z[i], i, 2, n)", {}, "refuted"),
        # These fail only where the range is empty.
        ("sum(x[i]*z[i], i, 1, n-1) - x[1]*z[1]", {}, "refuted"),
        ("sum(1/(n-1), i, 2, n) - 1", {}, "refuted"),
        ("n - 2 - sum(1, i, 3, n)", {}, "refuted"),
    ],
)
def test_a_sum_over_some_of_the_coordinates(kernel, options, status):
    question = KernelQuestion(kernel, options.get("dim", "n"), options.get("domain", "real"), [])
    verdicts = [verdict for verdict in (question.proved(10_000), question.refuted("quick")) if verdict is not None]
    assert [verdict.status for verdict in verdicts] == [status]
    assert kp.replay(verdicts[0].to_dict())


@pytest.mark.parametrize("limits", ["1, n-1", "2, n"])
def test_some_of_the_coordinates_do_not_separate_points(limits):
    assert KernelQuestion(f"exp(-sum((x[i]-z[i])^2, i, {limits}))", "n", "real", [], "strict").proved(10_000) is None
