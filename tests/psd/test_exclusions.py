"""A verdict leaves out a thin set of parameters at which the kernel is defined nowhere, and nothing else."""

import json

import pytest

import kernelproofs as kp
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.psd.question import KernelQuestion
from kernelproofs.psd.validity import allows, proof_for_fit
from kernelproofs.reports import fragment
from kernelproofs.reports.stored import Replayed
from kernelproofs.search.acceptance import objection

RBF = "exp(-norm(x-z)^2/(2*sigma^2))"
PER_FEATURE = "exp(-sum((x[i]-z[i])^2/l[i]^2))"
MATERN = "2^(1-nu)/gamma(nu)*(norm(x-z)/l)^nu*besselk(nu, norm(x-z)/l)"


@pytest.mark.parametrize(
    ("kernel", "options", "excluded"),
    [
        (RBF, {}, ["sigma"]),
        (RBF, {"kind": "strict"}, ["sigma"]),
        (RBF, {"assume": ["sigma > 0"]}, None),
        ("-norm(x-z)/s^2", {"kind": "conditional"}, ["s"]),
        ("exp(-norm(x-z)/l)", {"assume": ["l >= 0"]}, ["l"]),
        (PER_FEATURE, {}, ["prod(l[i])"]),
        (PER_FEATURE, {"assume": ["l[i] > 0"]}, None),
        ("exp(-(x1-z1)^2/l[1]^2 - (x2-z2)^2/l[2]^2)", {"dim": 2}, ["l[1]", "l[2]"]),
        ("sum(x[i]*z[i]/s^2, i, 1, n-1)", {}, ["prod(s, i, 1, n - 1)"]),
        ("dot(x,z)/(a-b)^2", {}, ["a - b"]),
        ("dot(x,z)/(1+1/a)^2", {}, ["a", "1 + 1/a"]),
        ("(1+norm(x-z)^2/(2*alpha*l^2))^(-alpha)", {"assume": ["alpha >= 0"]}, ["alpha", "l"]),
        ("exp(-2*sin(pi*(x-z)/p)^2/l^2)", {"dim": 1}, ["p", "l"]),
        ("exp(-l^(-2)*norm(x-z)^2)", {}, ["l"]),
        ("rbf", {"assume": ["gamma = 1/(2*sigma^2)"]}, ["sigma"]),
        ("normal(x, z, s^2*I)", {}, ["s"]),
        (MATERN, {"assume": ["nu >= 0", "l >= 0"]}, ["nu", "l"]),
    ],
)
def test_a_proof_lists_the_thin_set(kernel, options, excluded):
    record = json.loads(json.dumps(kp.check_psd(kernel, **options, timeout=None).to_dict()))
    assert (record["status"], record.get("excluded")) == ("proved", excluded)
    assert kp.replay(record)
    assert not excluded or not kp.replay({**record, "excluded": []})


def test_the_reading_and_the_page_say_what_is_left_out():
    verdict = kp.check_psd(RBF)
    assert verdict.reading[0].endswith("is positive semidefinite for sigma != 0")
    assert "thin set" in fragment(verdict)
    assert Replayed.of(verdict.to_dict()).page_items()[0].headline == verdict.reading[0]
    assert "l[i] != 0 (every i from 1 to n)" in kp.check_psd(PER_FEATURE).reading[0]


def test_shattering_says_what_is_left_out():
    verdict = kp.shatters_every_set(RBF)
    assert verdict.reading[0].endswith("for sigma != 0")
    assert "sigma = 0" in " ".join(Replayed.of(verdict.to_dict()).verdict().reading)


NOT_THIN = [
    ("dot(x,z)/d^2", ["d integer"], "d"),
    ("dot(x,z)/(l*(n-1))^2", [], "n - 1"),
    ("dot(x,z)/l^2", ["l == 0"], "l"),
    ("dot(x,z)/l^2", ["l >= 0", "l <= 0"], "l"),
    ("dot(x,z)/l^2", ["0 <= l <= n - 1"], "l"),
    ("dot(x,z)/(a-b)^2", ["a == b"], "a - b"),
    ("dot(x,z)/max(c,0)", [], "max(c, 0)"),
    ("sum(x[i]*z[i]/l[i]^2)", ["l[i] integer"], "prod(l[i])"),
    ("sqrt(c)*dot(x,z)", [], "c"),
    ("dot(x,z)/a^2", ["prod(1 - sign(a)^2 + max(a - 1, 0), i, 1, n) != 0"], "a"),
]


def test_other_members_of_a_family_can_make_a_set_thick():
    """With l = (0, -1), only a = 0 is allowed."""
    kernel, assume = "dot(x,z)/(a - l[1])^2", ["l[i] integer", "l[i] <= a", "a <= l[i] + 1"]
    record = {**kp.check_psd(RBF).to_dict(), "claim": kernel, "assume": assume, "excluded": ["a - l[1]"]}
    assert "more than a thin set" in objection(record)
    assert kp.check_psd("sum(x[i]*z[i]/(l[i] - c))", assume=["l[i] >= c"]).status == "proved"


@pytest.mark.parametrize(("kernel", "assume"), [row[:2] for row in NOT_THIN])
def test_a_set_that_is_not_thin_refutes(kernel, assume):
    question = KernelQuestion(kernel, "n", "real", assume)
    assert question.proved(5_000) is None
    assert question.refuted("full").witness["undefined"]


@pytest.mark.parametrize(("kernel", "assume", "divisor"), NOT_THIN)
def test_the_checker_refuses_to_leave_out_a_set_that_is_not_thin(kernel, assume, divisor):
    record = {**kp.check_psd(RBF).to_dict(), "claim": kernel, "assume": assume, "excluded": [divisor]}
    assert any(reason in objection(record) for reason in ("more than a thin set", "may have a value"))


def test_the_checker_refuses_to_leave_out_values_at_which_the_kernel_is_defined():
    kernel = "(sign(s^2) - 1/2)*dot(x,z) + sum(x[i]*z[i]/s^2, i, 1, n-1)"
    assert "may have a value" in objection({**kp.check_psd(RBF).to_dict(), "claim": kernel, "excluded": ["s"]})


def test_a_negative_length_scale_still_refutes():
    verdict = kp.check_psd("exp(-norm(x-z)/l)")
    assert verdict.witness["params"]["l"].startswith("-")
    assert "It is valid for l > 0." in verdict.notes


@pytest.mark.parametrize(
    ("kernel", "params"),
    [(RBF, {"sigma": "0"}), (PER_FEATURE, {"l": ["0"]}), ("normal(x, z, s^2*I)", {"s": "0"})],
)
def test_a_witness_in_the_thin_set_is_rejected_with_the_reason(kernel, params):
    witness = {"n": 1, "params": params, "points": [["0"], ["0"]], "undefined": True}
    question = {"claim": kernel, "dim": "n", "domain": "real", "assume": []}
    assert "thin set" in objection(
        {"version": 2, "kind": "kernel", "status": "refuted", **question, "witness": witness}
    )


@pytest.mark.parametrize(
    ("kernel", "inside", "outside"),
    [
        (RBF, {"sigma": -2.0}, {"sigma": 0.0}),
        (PER_FEATURE, {"l": [1.0, -1.0]}, {"l": [1.0, 0.0]}),
        ("dot(x,z)/(a-b)^2", {"a": 1.0, "b": 2.0}, {"a": 1.0, "b": 1.0}),
    ],
)
def test_no_proof_covers_a_fit_in_the_thin_set(kernel, inside, outside):
    assert "excluded" not in proof_for_fit(kernel, 2, inside).to_dict()
    assert proof_for_fit(kernel, 2, outside, kinds=["psd"]) is None
    # A stored model may bring a proof that has no assumptions.
    assert allows(read_kernel(kernel), 2, inside)
    assert not allows(read_kernel(kernel), 2, outside)
