"""Sizes are named and unrelated, and every index has a range."""

import pytest

import kernelproofs as kp
from kernelproofs.checker.records import FORMAT_VERSION
from kernelproofs.formula.claim import read_claim
from kernelproofs.opinion.instances import Instances
from kernelproofs.search.acceptance import objection
from tests.identities.cases import from_table

CASES = from_table("sizes.txt")


@pytest.mark.parametrize(("is_true", "claim", "context"), CASES, ids=[case[1] for case in CASES])
def test_a_claim_with_several_sizes_is_decided(is_true, claim, context):
    verdict = kp.prove(claim, **context, timeout=60)
    assert verdict.status == ("proved" if is_true else "refuted")
    assert kp.replay(verdict.to_dict())


def test_a_counterexample_gives_each_size():
    record = kp.prove("det(U*V) == det(V*U)", matrices={"U": "n x m", "V": "m x n"}).to_dict()
    n, values = record["witness"]["n"], record["witness"]["values"]
    assert int(values["m"]) != n
    assert (len(values["U"]), len(values["U"][0])) == (n, int(values["m"]))
    values["m"] = str(n)
    assert "wrong size" in objection(record)


def test_lengths_may_be_given_as_a_mapping():
    assert kp.prove("dot(y, y) == sum(y[i]^2)", vectors={"y": "m"}).question["vectors"] == ["y: m"]


def test_the_reading_states_the_sizes():
    reading = kp.prove("dot(U*y, U*y) >= 0", vectors={"y": "m"}, matrices={"U": "n x m"}).reading
    assert reading[1:] == ("for every n >= 1; every m >= 1; U any n by m; y in R^m",)


@pytest.mark.parametrize(
    ("claim", "context", "message"),
    [
        ("U*U == U", {"matrices": {"U": "n x m"}}, "sizes that chain"),
        ("det(U) == 0", {"matrices": {"U": "n x m"}}, "square matrix"),
        ("trace(I) == n", {"matrices": {"U": "n x m"}}, "size of I does not follow"),
        ("U + I == U", {"matrices": {"U": "n x m"}}, "one shape"),
        ("U == U", {"matrices": {"U": "n x m spd"}}, "only a square matrix"),
        ("U == U", {"matrices": {"U": "n x 0"}}, "a size is"),
        ("U == U", {"matrices": {"U": "n x U"}}, "declared twice"),
        ("y == y", {"vectors": ["y: m", "y: d"]}, "declared twice"),
        ("sum(y[1], m, 1, 3) == 0", {"vectors": {"y": "m"}}, "variable's name"),
        ("diff(m*y[1], m) == y[1]", {"vectors": {"y": "m"}}, "variable's name"),
        ("sum(y[i], i, 1, n) == 0", {"vectors": {"y": "m"}}, "may leave that range"),
        ("sum(x[i]*y[i]) == 0", {"vectors": {"x": "n", "y": "m"}}, "may leave that range"),
        ("sum(y[i]) == 0", {"vectors": {"y": "3"}, "dim": 2}, "more than one size"),
        ("y[2] == 0", {"vectors": {"y": "m"}}, "no coordinate 2"),
        ("y[n] == 0", {"vectors": {"y": "m"}}, "not the length"),
        ("y[1] > 0", {"vectors": {"x": "n", "y": "m"}, "assume": ["y[i] > x[i]"]}, "different lengths"),
    ],
)
def test_sizes_that_do_not_fit_are_refused(claim, context, message):
    with pytest.raises(kp.InputError, match=message):
        kp.prove(claim, **context)


def test_there_is_no_induction_on_a_size():
    record = kp.prove("dot(y, y) + m >= 1", vectors={"y": "m"}).to_dict()
    (inner,) = record["proof"]["premises"]
    record["proof"]["premises"] = [{**inner, "rule": "induction", "data": {"on": "m", "from": 1}}]
    assert "not a scalar variable" in objection(record)


def test_the_second_opinion_tries_sizes_that_differ():
    claim = read_claim("trace(U*V) == trace(V*U)", matrices={"U": "n x m", "V": "m x n"})
    draws = map(Instances(claim.setting, [claim.tree], {}).draw, range(8))
    assert {(draw.n > draw.size("m")) - (draw.n < draw.size("m")) for draw in draws} >= {-1, 1}


@pytest.mark.parametrize(
    ("kind", "matrix", "reason"),
    [
        ("symmetric", [["1", "0"], ["0", "-1"]], None),
        ("spd", [["1", "0"], ["0", "-1"]], "not spd"),
        ("symmetric", [["1", "0"], ["0", "1"]], "not negative"),
        ("symmetric", [["-1"]], "wrong size"),
    ],
)
def test_a_witness_about_a_kernel_can_give_a_matrix(kind, matrix, reason):
    question = {"claim": "x^T*A*z", "dim": "n", "domain": "real", "assume": [], "matrices": {"A": kind}}
    witness = {"n": 2, "params": {"A": matrix}, "points": [["0", "1"]], "weights": ["1"]}
    found = objection(
        {"version": FORMAT_VERSION, "kind": "kernel", "status": "refuted", **question, "witness": witness}
    )
    assert found is None if reason is None else reason in found


def test_a_derivation_file_declares_sizes_and_keeps_what_is_assumed_of_them():
    text = "matrices U: n x m\nvectors y, t: m\nassume m == n\nclaim a: trace(U*U^T + I) == trace(U^T*U + I)\n"
    assert kp.verify(text=text + "claim b: dot(U*y, U*t) == y^T*U^T*U*t")
