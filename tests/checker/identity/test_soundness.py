"""Claims that are false, or undefined somewhere, put straight to the proof search and the checker.

`prove` looks for a counterexample first, which would hide a fault in a rule.
"""

import pytest

import kernelproofs as kp
from kernelproofs import budget
from kernelproofs.checker.identity import goals
from kernelproofs.checker.identity.record import RULES
from kernelproofs.checker.records import Step
from kernelproofs.formula.claim import read_claim
from kernelproofs.identities.proof_search import Unproved, find_proof
from kernelproofs.rejection import Rejected
from kernelproofs.search.acceptance import objection
from tests.identities.cases import from_json, from_line, from_table

NOT_THEOREMS = """
sqrt(t)^2 == t
exp(log(t)) == t
log(s*t) == log(s) + log(t) | | s*t > 0
(s*t)^(1/2) == s^(1/2)*t^(1/2) | | s*t >= 0
t^s*t^(-s) == 1 | | t >= 0; s > 0
sum(t^k, k, 0, oo) == 1/(1 - t)
sum(t^k, k, 0, oo) == 1/(1 - t) | | -1 <= t < 1
sum((-1)^(k + 1)/k, k, 1, oo) == log(2)
sum(1/(k - 3)^2, k, 1, oo) == pi^2/6 + 5/4
sum(1/k - 1/(2*k + 1), k, 1, oo) == 1 - log(2)
sum(cos(k*t)/k^2, k, 1, oo) == pi^2/6 - pi*t/2 + t^2/4
sum(k*binomial(d, k), k, 0, d - 1) == d*2^(d - 1) | | d >= 1
integral(exp(a*t^2), t) == sqrt(-pi/a) | | a != 0
integral(exp(-dot(w, A*w)), w) == sqrt(pi^n/det(A)) | w A:symmetric | det(A) > 0
integral(t/(1 + t^2), t) == 0
integral(sin(t)/t, t) == pi
integral(1/t^2, t, -1, 1) == -2
integral(1/t, t, -1, 1) == 0
integral(t^(a - 1)*exp(-t), t, 0, oo) == gamma(a) | | -1 < a < 0
integral(t^a, t, 0, 1) == 1/(a + 1)
integral(exp(-a*t), t, 0, oo) == 1/a
integral(cos(k*t), t, 0, 2*pi) == 0 | | k integer
integral(t, t, -1, 1) == 1 | | t > 0
integral(integral((s^2 - t^2)/(s^2 + t^2)^2, t, 0, 1), s, 0, 1) == -pi/4
sum(integral(cos((k - j)*t), t, 0, 2*pi), k, 1, m) == 0 | | m >= 1; j integer; 1 <= j <= m
diff(abs(t), t) == 1 | | t >= 0
diff(t^2, t) == 0 | | t == 1
sum(sum(abs(k + j), j, 0, m), k, -m, m) == sum(sum(k + j, j, 0, m), k, -m, m) | | k >= 0; m >= 200
sum(diff(k*t, t), k, t, t + 1) == 4*t + 1
sum((k/factorial(k))^2, k, 0, m) + sum(1/gamma(k)^4, k, 1, p) > 0 | | m >= 0
sum(sum(1, j, 1, k), k, 1, m)*0 + sin(pi*k) == 0
sum(1/m, k, 1, m) == 1 | | m >= 0
det(I + S*transpose(S) + u*transpose(u)) == 1 + dot(u, u) | u x[i] | S = sum(x[i]*transpose([1, 2, 3]), i, 1, m)
(abs(t) + t)/(abs(t) + t) == 1
t*s/s == 0 | | s*t == 0
binomial(3, k)/binomial(3, k) == 1 | | k integer
D/D == 1 | | D = exp(sqrt(1 - cos(t)^2)) - exp(sin(t))
sign(t)^2 == 1
normal(x, 0, A*B) > 0 | x A:spd B:spd
dot(x, A*x) > 0 | x A:spd
atan(t) + atan(1/t) == pi/2 | | t != 0
"""
FALSE = [case for case in from_json("corpus.jsonl") + from_table("textbook.txt") if not case[0]]
CASES = [from_line(f"F | {line}") for line in NOT_THEOREMS.strip().splitlines()] + FALSE


@pytest.mark.parametrize(("text", "context"), [case[1:] for case in CASES], ids=[case[1] for case in CASES])
def test_no_proof_is_accepted(text, context):
    claim, accepted = read_claim(text, **context), False
    with budget.within(steps=150_000):
        try:
            goals.check(find_proof(claim.tree, claim.setting), claim.tree, claim.setting)
            accepted = True
        except (Unproved, Rejected):
            pass
    assert not accepted


def leaf(claim, *lemmas):
    return Step("algebra", claim, lemmas)


def root(claim, premise, values, assume, excluded=()):
    data = {"excluded": list(excluded), "example": {"n": 1, "values": values}, "given": assume}
    return Step("assumptions", claim, (premise,), data)


def record(claim, assume, **evidence):
    status = "proved" if "proof" in evidence else "refuted"
    question = {"claim": claim, "dim": 1, "vectors": [], "matrices": {}, "assume": assume}
    return {"version": 2, "kind": "identity", "status": status, **question, **evidence}


def proved(claim, premise, values=None, assume=(), excluded=()):
    return record(claim, list(assume), proof=root(claim, premise, values or {}, list(assume), excluded).to_dict())


def by_factor(claim, left, factor, right):
    premises = leaf(f"{left} == {factor}*{right}"), leaf(f"{factor} != 0")
    return Step("proportional", claim, premises, {"factor": factor})


def test_a_hand_made_proof_replays():
    cases = Step("cases", "abs(t) >= t", (leaf("abs(t) >= t"),) * 2, {"on": "t", "relations": [">=", "<"]})
    assert kp.replay(proved("abs(t) >= t", cases))
    cases = Step(
        "cases", "t > 0", (leaf("t > 0"), Step("contradiction", "t > 0")), {"on": "t", "relations": [">", "<="]}
    )
    assert kp.replay(proved("t > 0", cases, {"t": "2"}, ["t > 1"]))
    assert not kp.replay(proved("t > 0", cases, {"t": "2"}, ["t > -1"]))


PROPORTIONAL = "proportional(abs(t), t, t)"
STEP = root("1/((m + 1) - 5) < 0", leaf("1/((m + 1) - 5) < 0"), {"m": "0"}, [], ["(m + 1) - 5"])
FORGERIES = {
    "a missing case": proved(
        "abs(t) == t", Step("cases", "abs(t) == t", (leaf("abs(t) == t"),), {"on": "t", "relations": [">="]})
    ),
    "an exclusion that is no denominator": proved("sign(t)^2 == 1", leaf("sign(t)^2 == 1"), {"t": "1"}, excluded=["t"]),
    "an example that fails": proved("1 == 2", Step("contradiction", "1 == 2"), {"t": "1"}, ["t > 0", "t < 0"]),
    "a wrong antiderivative": proved(
        "integral(t, t, 0, 1) == 1",
        leaf(
            "integral(t, t, 0, 1) == 1",
            Step("antiderivative", "integral(t, t, 0, 1) == 1", (), {"antiderivative": "t^2"}),
        ),
    ),
    "a factor for each case": proved(
        PROPORTIONAL,
        Step(
            "cases",
            PROPORTIONAL,
            tuple(by_factor(PROPORTIONAL, "abs(t)", c, "t") for c in ("1", "(-1)")),
            {"on": "t", "relations": [">", "<"]},
        ),
        {"t": "1"},
        ["t != 0"],
    ),
    "a hole in an induction": proved(
        "1/(m - 5) < 0",
        Step("induction", "1/(m - 5) < 0", (leaf("1/(0 - 5) < 0"), STEP), {"on": "m", "from": 0}),
        {"m": "0"},
        ["m integer", "m >= 0"],
    ),
    "tails that cancel": record(
        "sum(1/2^k, k, 0, oo) - sum(1/(2^k*factorial(k)), k, 0, oo) > 0",
        [],
        witness={"n": 1, "values": {}, "tail": {"terms": 0, "ratio": "1/2"}},
    ),
    "a family with no members": record("C >= 0", ["0 <= a[i] <= C"], witness={"n": 1, "values": {"C": "-1", "a": {}}}),
    "a witness outside the assumptions": record("abs(t) == t", ["t > 0"], witness={"n": 1, "values": {"t": "-1"}}),
    "a witness where a side is undefined": record("t/t == 1", [], witness={"n": 1, "values": {"t": "0"}}),
}


@pytest.mark.parametrize("forgery", FORGERIES.values(), ids=FORGERIES)
def test_a_forgery_does_not_replay(forgery):
    assert not kp.replay(forgery)


def test_a_matrix_cannot_be_moved_along_the_line():
    text = "sign(dot(u, A*u)) == -1"
    claim = read_claim(text, vectors=["u"], matrices={"A": "spd"}, assume=["u != 0"])
    premises = leaf("diff(sign(dot(u, A*u)), A) == diff(-1, A)"), leaf("sign(dot(u, (-1)*u)) == -1")
    with pytest.raises(Rejected, match="not a scalar variable"):
        goals.check(Step("constant-difference", text, premises, {"on": "A", "at": "-1"}), claim.tree, claim.setting)


def test_every_rule_states_its_theorem():
    assert all(rule.statement.endswith(".") and rule.source for rule in RULES.values())


@pytest.mark.parametrize("bound", ["x[1]", "sum(x[k]^2, k, 1, n)", "x[j]"])
def test_a_counterexample_meets_a_condition_past_the_last_coordinate(bound):
    question = {"vectors": ["x"], "assume": [f"a[i] > {bound}"], "dim": 2, "timeout": 0.3}
    claim = f"a[3] > {bound.replace('j', '2')}"
    assert kp.prove(claim, **question).status != "refuted"
    record = kp.prove(claim, **{**question, "assume": [], "timeout": 10}).to_dict()
    record["assume"] = question["assume"]
    record["witness"]["values"] = {"x": ["0", "0"], "a": {"1": "1", "2": "1", "3": "-1"}}
    assert not kp.replay(record)
    assert kp.replay(record | {"assume": ["a[i] > x[i]"]})
    assert kp.prove("a[3] < 0", **{**question, "timeout": 10}).status == "refuted"


def test_a_tail_with_a_vast_exponent_is_rejected():
    record = kp.prove("a == 1").to_dict()
    record["witness"]["tail"] = {"terms": 3, "ratio": "1e-9999999999999"}
    assert not kp.replay(record)


@pytest.mark.parametrize(
    ("claim", "body", "values"),
    [
        ("integral(f(t), t, 0, 1) == integral(f(s), s, 0, 1)", "u1[1]", {"t": {"1": "1"}, "s": {"1": "2"}}),
        ("diff(t*f(x, 1/2), t) == 0", "u1[u2]", {"x": ["1", "2"], "t": "0"}),
    ],
)
def test_a_declared_function_is_a_function_of_its_arguments(claim, body, values):
    """As `u1[1]`, f(t) and f(s) would be members of two families; `u1[u2]` could be a coordinate that x lacks."""
    ends = [(name, f"{name}[1]") for name in values] if "integral" in claim else []
    lemmas = [
        Step("antiderivative", f"integral({f}, {v}, 0, 1) == {f}", (), {"antiderivative": f"{v}*{f}"}).to_dict()
        for v, f in ends
    ]
    record = kp.prove("f(a) == 0", functions={"f": "scalar"}, vectors=["x"], dim=2).to_dict()
    witness = {"n": 2, "values": values, "functions": {"f": body}, "lemmas": lemmas}
    assert "index" in objection(record | {"claim": claim, "witness": witness})


def test_the_reading_gives_a_dimension_that_only_an_assumption_uses():
    assert "n = 5" in kp.prove("a > 4", dim=5, assume=["a > n"]).reading[1]
