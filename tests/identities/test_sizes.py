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
        ("sum(x[i]*y[i]) == 0", {"vectors": {"x": "n", "y": "m"}}, "more than one size"),
        ("sum(x[i]*y[i]) == 0", {"vectors": {"x": 3, "y": 2}, "dim": 3}, "more than one size"),
        ("sum(x[i]*y[i]) == 0", {"vectors": {"x": "n", "y": "m"}, "dim": 1}, "only.* coordinate"),
        ("sum(a[i]*y[i]) == 1", {"vectors": {"y": "m"}, "assume": ["sum(a[i]) == 1"]}, "more than one size"),
        ("sum(y[i]) == n*y[1]", {"vectors": {"y": 1}}, "it is a scalar"),
        ("x == x", {"vectors": {"x": "positive"}}, "a size is"),
        ("x == x", {"vectors": {"x": None}}, "a size is"),
        ("U == U", {"matrices": {"U": "n x symmetric"}}, "a size is"),
        ("trace(x^T*U*y*I) == 0", {"vectors": {"x": "n", "y": "m"}, "matrices": {"U": "n x m"}}, "size of I"),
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


def test_the_reading_keeps_sizes_and_limits_that_cannot_go_unsaid():
    claim = "trace(I(3)) + sum(a[i], i, 1, n) == trace(I(2)) + 1 + sum(a[i], i, 1, n)"
    verdict = kp.prove(claim, matrices={"W": "3 x 2"})
    assert (verdict.status, verdict.reading[0]) == ("proved", claim)


def test_a_size_in_a_counterexample_is_whole():
    claim = {
        "claim": "diff(abs(t), t) == sign(t)",
        "dim": "n",
        "vectors": ["y: p"],
        "matrices": {},
        "assume": ["t != 0"],
    }
    witness = {"n": 1, "values": {"t": "-1/8", "p": "3/2"}, "case": ["t > trace(I(p)) - p + 1/4"]}
    record = {"version": FORMAT_VERSION, "kind": "identity", "status": "refuted", **claim, "witness": witness}
    assert "a size is a whole number" in objection(record)


def test_a_proof_cannot_take_cases_on_a_coordinate_that_may_not_exist():
    record = kp.prove("dot(y, y) + k^2 >= 0", vectors={"y": "m"}).to_dict()
    (inner,) = record["proof"]["premises"]
    cases = {"on": "sum(diff(y[k], y)[i]^2) - 1", "relations": ["=="]}
    record["proof"]["premises"] = [{**inner, "rule": "cases", "data": cases, "premises": [inner]}]
    assert "stands outside any sum" in objection(record)
