import re

import pytest
import sympy as sp

import kernelproofs as kp
from kernelproofs.ambiguity import resolution
from kernelproofs.ambiguity.asked import Asked
from kernelproofs.identities.prove import decide_literally
from tests.ambiguity.cases import CLAIMS, KERNELS

CASES = [(kp.prove, *case) for case in CLAIMS] + [(kp.check_psd, *case) for case in KERNELS]
DECIDED = [case for case in CASES if case[3] in ("proved", "refuted")]
REFUSED = [case for case in CASES if case not in DECIDED]


@pytest.mark.parametrize(("ask", "text", "options", "status"), DECIDED, ids=[case[1] for case in DECIDED])
def test_what_is_plain_gets_its_verdict(ask, text, options, status):
    verdict = ask(text, **options, timeout=60)
    assert verdict.status == status
    assert kp.replay(verdict.to_dict())


@pytest.mark.parametrize(("ask", "text", "options", "message"), REFUSED, ids=[case[1] for case in REFUSED])
def test_what_is_ambiguous_gets_the_readings(ask, text, options, message):
    with pytest.raises(kp.InputError, match=message) as caught:
        ask(text, **options, timeout=60)
    assert str(caught.value).startswith("ambiguous")
    # Where it offers an assumption for the literal reading, that must settle this doubt.
    if offered := re.search(r'assume "([^"]* (?:scalar|fixed))"', caught.value.reason):
        again = None
        try:
            ask(text, **options | {"assume": [*options.get("assume", []), offered[1]]}, timeout=0.05)
        except kp.InputError as error:
            again = str(error)
        assert offered[1] not in (again or "")


def test_a_verdict_is_withdrawn_if_a_likely_reading_is_undecided():
    verdict = kp.prove("besselj(0, e)*0 + sum(1/k^3, k, 1, oo)*(e - exp(1)) + e^2 == exp(2)", timeout=60)
    assert verdict.status == "unknown"
    assert "write exp(1)" in verdict.notes[-1]


def test_each_other_reading_is_decided_once():
    claims = []

    def decide(asked, seconds, *, with_remarks):
        claims.append(asked.claim)
        return decide_literally(asked, seconds, with_remarks=with_remarks)

    assert resolution.decided(Asked("sinc(1) == 2"), decide, 60).status == "refuted"
    assert claims == ["sinc(1) == 2", "sinc(pi*(1)) == 2"]


def test_a_verdict_is_withdrawn_if_no_time_is_left_for_another_reading():
    def decide(asked, seconds, *, with_remarks):
        return decide_literally(asked, 60, with_remarks=with_remarks)

    verdict = resolution.decided(Asked("A*B == B*A"), decide, 0)
    assert verdict.status == "unknown"
    assert "may be a matrix" in verdict.notes[0]


def test_the_record_states_the_question_as_it_was_meant():
    record = kp.prove("integral(exp[-t], t, 0, inf) == 1").to_dict()
    assert record["claim"] == "integral(exp(-t), t, 0, oo) == 1"


def test_sympy_symbols_are_what_they_seem():
    a, b, ab, e, s, t = sp.symbols("a b ab e s t")
    assert kp.prove(sp.Eq(ab, a * b)).status == "refuted"
    assert kp.prove(sp.Eq(sp.log(e), 1)).status == "refuted"
    with pytest.raises(kp.InputError, match="neither point"):
        kp.check_psd(sp.exp(-((s - t) ** 4)), dim=1)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("min(x, y)", "for points on a line, give dim=1"),
        ("k(x) =", "ends too soon"),
        ("(1 + x'*x)^2", r"write dot\(u, v\)"),
        ("np.exp(1)", "exp for np.exp"),
        ("x @ z", "multiplies matrices"),
        ("sigmoid(dot(x, z))", r'define it by assuming "sigmoid\(t\) = ..."(?!.*\*)'),
    ],
)
def test_an_error_says_what_to_write(kernel, message):
    with pytest.raises(kp.InputError, match=message):
        kp.check_psd(kernel)


@pytest.mark.parametrize("claim", ["sin^2(t)^3 == sin(t)^6", "√n(n + 1) <= n + 1/2"])
def test_shorthand_is_not_written_out_where_that_would_regroup_it(claim):
    with pytest.raises(kp.InputError, match="function"):
        kp.prove(claim)


def test_many_lists_of_conditions_are_split_at_once():
    asked = Asked("a1 > 0", tuple(f"a{k}, b{k} > 0" for k in range(200)))
    assert len(next(resolution.doubts(asked)).other.assume) == 400


def test_a_vector_cannot_be_called_a_scalar():
    with pytest.raises(kp.InputError, match="cannot be a scalar"):
        kp.prove("x == x", vectors=["x"], assume=["x scalar"])


def test_scalar_and_fixed_are_names_elsewhere():
    assert kp.prove("2*scalar + fixed == fixed + scalar + scalar")


@pytest.mark.parametrize(
    "term", ["a_{k}*b{k}", "c[{k}]*c_{k}", "t^2s*p{k}", "normal(t, {k}, sigma)", "A{k}*B{k}", "ab{k}*dot(u, u)"]
)
def test_a_long_formula_is_rewritten_only_a_few_times(term, monkeypatch):
    rewrites, respelled = [], Asked.respelled
    monkeypatch.setattr(Asked, "respelled", lambda *args: rewrites.append(1) or respelled(*args))
    resolution.clarified(Asked(" + ".join(term.format(k=k) for k in range(1, 500)) + " == 0", vectors=("u",)))
    assert 0 < len(rewrites) < 100
