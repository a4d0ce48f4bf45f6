"""The second opinion on identities, with the checker's algebra out of the way or broken on purpose."""

import pytest

import kernelproofs as kp
from kernelproofs.algebra import powers
from kernelproofs.checker.identity import goals, lemmas
from kernelproofs.checker.identity.goals import Checked
from kernelproofs.checker.records import Step
from kernelproofs.formula.claim import read_claim
from kernelproofs.identities.point_search import find_example
from kernelproofs.opinion import identities
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.search.acceptance import objection
from tests.identities.cases import from_line, from_table

FALSE = from_table("../opinion/false_claims.txt")


def accepted(text, context, *steps, excluded=()):
    """As if the checker had accepted the claim, and then these steps in the same setting."""
    claim = read_claim(text, **context)
    example = find_example(goals.opened(claim.tree, claim.setting, [])[1])
    root = Step("assumptions", text, (), {"excluded": list(excluded), "example": example})
    return [
        Checked(root, claim.tree, claim.setting),
        *(Checked(s, claim.setting.read(s.claim), claim.setting) for s in steps),
    ]


@pytest.mark.parametrize(("text", "context"), [case[1:] for case in FALSE], ids=[case[1] for case in FALSE])
def test_a_false_claim_is_stopped(text, context):
    with pytest.raises(Disagreement):
        identities.confirm_proof(accepted(text, context))


def lemma(claim, equation):
    return Step("algebra", claim, (Step("antiderivative", equation),))


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (Step("algebra", "t > 2"), "t > 2 is false"),
        (Step("contradiction", "t > 0"), "rules out"),
        (Step("cases", "t > 0", (), {"on": "t - 5", "relations": [">", "<"]}), "t - 5 == 0, occurs"),
        (lemma("0*integral(w, w, 0, t) == 0", "integral(w, w, 0, t) == t^2"), r"== t\^2 is false"),
        (lemma("sum(0*integral(k, w, 0, t), k, 1, m) == 0", "integral(k, w, 0, t) == t"), "== t is false"),
    ],
)
def test_a_false_step_under_a_true_claim_is_stopped(step, reason):
    with pytest.raises(Disagreement, match=reason):
        identities.confirm_proof(accepted("t > 0", {"assume": ["t > 1", "m integer"]}, step))


def test_a_nested_integral_is_tried_on_the_inner_closed_form():
    inner = "integral(exp(-s - w), w, 0, oo)"
    step = lemma(f"integral({inner}, s, 0, oo) == 2", f"{inner} == exp(-s)")
    with pytest.raises(Disagreement, match="== 2 is false"):
        identities.confirm_proof(accepted("1 == 1", {}, step))


@pytest.mark.parametrize(
    ("line", "excluded"),
    [
        ("(m - 2)/(m - 2) == 1 | | m integer", "m - 2"),
        ("(abs(t) + t)/(abs(t) + t) == 1", "abs(t) + t"),
        ("inv(A - A^T)*(A - A^T) == I | A:general | n >= 2", "det(A - A^T)"),
        ("t*s/s == 0 | | s*t == 0", "s"),
        ("sign(t)^2 == 1", "t"),
    ],
)
def test_a_set_that_may_not_be_left_out_is_stopped(line, excluded):
    with pytest.raises(Disagreement):
        identities.confirm_proof(accepted(*from_line(f"? | {line}")[1:], excluded=[excluded]))


@pytest.mark.parametrize(
    "line",
    [
        "integral(normal(w, 1000*m, 1/10^6) + normal(w, 0, 1), w) == 2",
        "integral(w^2*normal(w, m, v/10^8), w) == m^2 + v/10^8 | | v > 0",
        "integral(max(0, 1 - 1000*abs(w - a)) + exp(-w^2), w) == 1/1000 + sqrt(pi)",
        "integral(w^(s - 1), w, 0, 1) == 1/s | | 0 < s < 1/1000",
        "integral(exp(-a*w/10^12), w, 0, oo) == 10^12/a | | a > 0",
        "integral(cos(1000*w)*exp(-w^2), w) == sqrt(pi)*exp(-250000)",
        "integral(cos(m*w)^2, w, 0, 2*pi) == pi | | m integer; m >= 1",
        "integral(cos(1024*w), w, 0, 2*pi) == 0",
        "integral(w^60*exp(-w^2), w) == gamma(61/2)",
        "sum(t^k, k, 0, oo) == 1/(1 - t) | | 0.99 < t < 1",
        "sum((100*t)^k/k!, k, 0, oo) == exp(100*t)",
        "sum(1/2^k + 3000^k/k!/exp(3000), k, 0, oo) == 3",
        "sum((1 + 3000^k/exp(3000))/k!, k, 0, oo) == exp(1) + 1",
        "integral((1 + w^9000/9000!)*exp(-w), w, 0, oo) == 2",
        "integral(sum(normal(w, 100*k^2, 1/10^4) + normal(w, 0, 1), k, 1, m), w) == 2*m | | m >= 0",
        "sum(1/k^2 + 10^6/((k + 10^6)*(k + 10^6 + 1)), k, 1, oo) == pi^2/6 + 10^6/(10^6 + 1)",
        "sum(cos(k*t)/k^2, k, 1, oo) == pi^2/6 - pi*t/2 + t^2/4 | | 0 <= t <= 1/100",
        "diff(sqrt(t^2 + 1/10^40), t) == t/sqrt(t^2 + 1/10^40)",
        "diff(sin(10^15*t), t) == 10^15*cos(10^15*t)",
        "diff(log(t), t) == 1/t | | 0 < t < 1/10^30",
        "diff(abs(t)^3, t) == 3*t*abs(t)",
        "diff(diff(t^2*abs(t), t), t) == 6*abs(t)",
    ],
)
def test_a_true_claim_that_is_hard_for_numerics_passes(line):
    assert identities.confirm_proof(accepted(*from_line(f"? | {line}")[1:])) is None


def test_a_fault_in_the_algebra_gives_unknown_and_fails_replay(monkeypatch):
    monkeypatch.setattr(powers, "checked_power", powers.power)
    with monkeypatch.context() as unguarded:
        unguarded.setattr(identities, "confirm_proof", lambda checked: None)
        record = kp.prove("sqrt(t)^2 == t").to_dict()
        assert kp.replay(record)
    verdict = kp.prove("sqrt(t)^2 == t")
    assert verdict.status == "unknown"
    for reason in (verdict.notes[0], objection(record)):
        assert "sqrt(t)^2 == t is undefined" in reason
        assert "at t = -" in reason
        assert "bug report" in reason


def test_a_counterexample_that_rests_on_a_wrong_closed_form_is_withdrawn(monkeypatch):
    claim, rule = "integral(exp(-t^2), t) == sqrt(pi)", lemmas._BY_NAME["gaussian-integral"]
    monkeypatch.setitem(lemmas._BY_NAME, "gaussian-integral", lambda use: rule(use) * 2)
    with monkeypatch.context() as unguarded:
        unguarded.setattr(identities, "confirm_counterexample", lambda *given: None)
        record = kp.prove(claim).to_dict()
        assert record["status"] == "refuted"
    verdict = kp.prove(claim)
    assert verdict.status == "unknown"
    assert "bug report" in verdict.notes[0]
    assert "bug report" in objection(record)


def test_a_remark_gets_the_second_opinion(monkeypatch):
    monkeypatch.setattr(powers, "checked_power", powers.power)
    notes = " ".join(kp.prove("sqrt(t)^2 == 2*t").notes)
    assert "off by a factor" not in notes
    assert "bug report" in notes
