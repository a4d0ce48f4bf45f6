import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import kernelproofs as kp
from kernelproofs import ledger
from kernelproofs.checker.identity.record import RULES
from kernelproofs.checker.records import Step
from tests.identities.cases import from_json, from_line, from_table

CASES = from_json("corpus.jsonl") + from_table("textbook.txt") + from_table("unseen.txt")


def prove(line, **options):
    _, claim, context = from_line(f"? | {line}")
    return kp.prove(claim, **context, **{"timeout": 120, **options})


@pytest.mark.parametrize(("truth", "claim", "context"), CASES, ids=[case[1] for case in CASES])
def test_the_verdict_is_right_and_replays(truth, claim, context):
    verdict = kp.prove(claim, **context, timeout=120)
    assert verdict.status == ("proved" if truth else "refuted"), str(verdict)
    record = json.loads(json.dumps(verdict.to_dict()))
    assert kp.replay(record)
    assert not kp.replay({**record, "status": "refuted" if truth else "proved"})


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("orientation", "integral(exp(-t), t, oo, 0) == -1"),
        ("reflection", "integral(sqrt(-t)*exp(t), t, -oo, 0) == sqrt(pi)/2"),
        ("even-integrand", "integral(cos(s*t)/(1 + t^2), t, 0, oo) == pi*exp(-abs(s))/2"),
        ("basset-integral", "integral(cos(t)/(1 + t^2)^(3/2), t) == 2*besselk(1, 1)"),
        ("euler-integral", "integral(t^2*exp(-t^3), t, 0, oo) == 1/3"),
        ("bernoulli-series", "sum((-1)^k/k^4, k, 1, oo) == -7*pi^4/720"),
        ("split-sum", "sum(binomial(d, k), k, 0, oo) == 2^d | | d integer; d >= 0"),
        ("induction", "prod(k/(k + 1), k, 1, m) == 1/(m + 1) | | m >= 1"),
    ],
)
def test_a_rule_is_used(rule, line):
    verdict = prove(line)
    assert verdict, str(verdict)
    assert rule in RULES
    assert rule in {step.rule for step in Step.from_dict(verdict.to_dict()["proof"]).walk()}


@pytest.mark.parametrize(
    ("line", "remark"),
    [
        ("norm(x + z)^2 == 2*(norm(x)^2 + 2*dot(x, z) + norm(z)^2) | x z", "the left side is 1/2 times the right"),
        ("norm(x - z)^2 == norm(x)^2 + 2*dot(x, z) + norm(z)^2 | x z", "off by the sign of"),
        ("det(c*A) == c*det(A) | A:general", "true for n = 1"),
        ("atan(t) + atan(1/t) == pi/2", "true for t >"),
        ("inv(inv(A) + inv(B)) == A*B*inv(A + B) | A:spd B:spd", "true if A and B commute"),
        ("diff(dot(x, A*x), x) == 2*A*x | x A:general", "true for symmetric A"),
    ],
)
def test_a_refutation_says_how_the_claim_is_off(line, remark):
    assert remark in " ".join(prove(line).notes)


@pytest.mark.parametrize(
    ("line", "remark"),
    [
        ("abs(t)/t == 1", "It is true for t > 0."),
        ("abs(t)/(s*t) == 1/s", "It is true for t > 0, except where s = 0."),
        ("det(c*A)/c == det(A) | A:general", "It is true for n = 1, except where c = 0."),
        ("(s - t)/t == s/t + 1", "It is off by the sign of 1: (s - t)/t == s/t - 1, except where t = 0."),
        ("t + 1 == 2*t", "It is off by a factor: the left side is (t + 1)/(2*t) times the right, except where t = 0."),
    ],
)
def test_a_remark_does_not_reach_where_its_claim_is_undefined(line, remark):
    assert remark in prove(line).notes


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("sqrt(t)^2 == t", "could not be shown that t >= 0"),
        ("integral(exp(-t^4 - t), t) > 0", "No rule evaluates integral(exp(-t^4 - t), t)"),
    ],
)
def test_unknown_names_what_resisted(line, advice):
    verdict = prove(line)
    assert verdict.status == "unknown"
    assert advice in str(verdict)


def test_a_proof_lists_the_thin_set_that_it_leaves_out():
    assert "thin set where t - 1 = 0" in str(prove("(t^2 - 1)/(t - 1) == t + 1"))


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("sum(sin(k)/k^2, k, 1, oo) == 1", "unknown"),
        ("sum(diff(k^2, k), k, 1, 3) == 12", "proved"),
        ("integral(diff(exp(t), t), t, -oo, 0) == 1", "proved"),
        ("sum(sum(integral(k[i]*k[j]*t, t, 0, 1), j, 1, i), i, 1, m) == 0", "refuted"),
        ("det(2*I) == 2 | | | 1000000000", "unknown"),
        ("integral(t^(10^6)*exp(-t^2), t) == 0", "unknown"),
    ],
)
def test_an_awkward_claim_gets_a_verdict(line, status):
    assert prove(line).status == status


@pytest.mark.parametrize(
    ("assume", "named"),
    [
        ("t > 1; s > 0; t < 0", "t > 1 and t < 0$"),
        ("s < t; t < r; r < s", "s < t and t < r and r < s$"),
        ("d integer; 0 < d < 1", "d integer and 0 < d and d < 1$"),
        ("t^2 < 0", r"t\^2 < 0$"),
    ],
)
def test_contradictory_assumptions_are_named(assume, named):
    with pytest.raises(kp.InputError, match=f"contradictory: nothing satisfies {named}"):
        prove(f"t == t | | {assume}")


@pytest.mark.parametrize(
    "line",
    [
        "(a + b + c + d + f + g + h)^32 == (a + b + c + d + f + g + h)^31*(a + b + c + d + f + g + h)",
        "integral(exp(t)*sin(t)^9*log(1 + t^2)^4/(1 + t^7), t, 0, 1) > 0",
        "det(A + B + C + A*B*C) == det(transpose(A + B + C + A*B*C)) + sqrt(t) - sqrt(t) | A:spd B:spd C:spd | | 150",
    ],
)
def test_the_time_limit_holds_off_the_main_thread(line):
    def timed():
        start = time.thread_time()
        return prove(line, timeout=0.5).status, time.thread_time() - start

    with ThreadPoolExecutor(1) as pool:
        status, seconds = pool.submit(timed).result()
    assert status == "unknown"
    assert seconds < 2


def test_the_ledger_loads_neither_scikit_learn_nor_numba_and_replays_in_another_process():
    program = "import json, sys; from kernelproofs import ledger; r = ledger.verify(timeout=120); "
    program += "print(json.dumps([[x.to_dict() for x in r], sorted({'sklearn', 'numba'} & set(sys.modules))]))"
    records, loaded = json.loads(
        subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    )
    assert loaded == []
    assert [record["id"] for record in records] == [entry.id for entry in ledger.entries()]
    assert [record["id"] for record in records if record["status"] != record["expected"] or not kp.replay(record)] == []
