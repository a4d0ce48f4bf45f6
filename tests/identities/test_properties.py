"""Changed identities and changed records."""

import copy
import re
from functools import cache

import mpmath as mp
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import kernelproofs as kp
from kernelproofs import budget
from kernelproofs.checker.identity import goals
from kernelproofs.formula.claim import read_claim
from kernelproofs.identities.point_search import find_counterexample
from kernelproofs.identities.proof_search import Unproved, find_proof
from kernelproofs.rejection import Rejected

CONTEXT = {"vectors": ["x", "z"], "matrices": {"A": "spd", "B": "spd"}, "assume": ["s > 0", "0 < t < 1"]}
# Each is also Python, given the names of `reference` below.
IDENTITIES = [
    "norm(x - z)**2 == dot(x, x) - 2*dot(x, z) + dot(z, z)",
    "exp(-s*norm(x - z)**2) == exp(-s*norm(x)**2)*exp(2*s*dot(x, z))*exp(-s*norm(z)**2)",
    "dot(x, inv(inv(A) + inv(B))*z) == dot(x, A*z) - dot(x, A*inv(A + B)*A*z)",
    "det(A + B)*det(inv(inv(A) + inv(B))) == det(A)*det(B)",
    "det(A + x*transpose(z)) == (1 + dot(z, inv(A)*x))*det(A)",
    "trace(A*inv(A + s*I)) == n - s*trace(inv(A + s*I))",
    "normal(x, z, 2*s**2*I) == (4*pi*s**2)**(-n/2)*exp(-norm(x - z)**2/(4*s**2))",
    "integral(u**2*exp(-s*u**2 + t*u), u) == sqrt(pi/s)*exp(t**2/(4*s))*(2*s + t**2)/(4*s**2)",
    "integral(exp(-s*u)*cos(t*u), u, 0, oo) == s/(s**2 + t**2)",
    "sum(k*t**k, k, 1, oo) == t/(1 - t)**2",
    "sum(s**(2*k + 1)/factorial(2*k + 1), k, 0, oo) == (exp(s) - exp(-s))/2",
    "max(s - t, 0) + min(s, t) == s",
    "cos(s - t) + cos(s + t) == 2*cos(s)*cos(t)",
]
CHANGES = {
    "+": "-",
    "-": "+",
    "0": "1",
    "1": "2",
    "2": "3",
    "4": "2",
    "x": "z",
    "z": "x",
    "A": "B",
    "B": "A",
    "s": "t",
    "t": "s",
}


@st.composite
def changed(draw):
    text = draw(st.sampled_from(IDENTITIES))
    start = draw(st.sampled_from([m.start() for m in re.finditer(r"(?<= )[-+]|\b[0124xzABst]\b", text)]))
    return text[:start] + CHANGES[text[start]] + text[start + 1 :]


def reference(side, seed):
    """By mpmath's matrices, quadrature and summation. The text is this file's own."""
    rng, n = np.random.default_rng(seed), 3
    A, B = (mp.matrix((root @ root.T + np.eye(n)).tolist()) for root in rng.normal(size=(2, n, n)))
    x, z = (mp.matrix(row.tolist()) for row in rng.normal(size=(2, n)))
    names = {name: getattr(mp, name) for name in ("exp", "sqrt", "cos", "pi", "det", "norm", "factorial")}
    names |= {"A": A, "B": B, "x": x, "z": z, "n": mp.mpf(n), "I": mp.eye(n), "oo": mp.inf, "inv": mp.inverse}
    names |= {"s": mp.mpf(rng.uniform(0.5, 0.9)), "t": mp.mpf(rng.uniform(0.1, 0.9)), "transpose": lambda m: m.T}
    names["dot"] = lambda u, v: (u.T * v)[0]
    names["trace"] = lambda m: mp.fsum(m[k, k] for k in range(n))
    names["normal"] = lambda u, v, S: mp.exp(-((u - v).T * S**-1 * (u - v))[0] / 2) / mp.sqrt(mp.det(2 * mp.pi * S))
    names["integral"] = lambda f, *ends: mp.quad(f, mp.linspace(ends[0] if ends else -60, 300, 120))
    names["sum"] = lambda f, first, _: mp.fsum(f(mp.mpf(k)) for k in range(first, 600))
    code = (
        re.sub(r", [uk](?=[,)])", "", side)
        .replace("integral(", "integral(lambda u: ")
        .replace("sum(", "sum(lambda k: ")
    )
    return eval(code, names)


def is_proved(text):
    """Without the search for a counterexample, which would hide a fault in a rule."""
    claim = read_claim(text, **CONTEXT)
    with budget.within(steps=60_000):
        try:
            goals.check(find_proof(claim.tree, claim.setting), claim.tree, claim.setting)
        except (Unproved, Rejected):
            return False
        return True
    return False


def is_refuted(text):
    claim = read_claim(text, **CONTEXT)
    return find_counterexample(claim.tree, claim.setting, draws=8, bits=128) is not None


def holds_numerically(text):
    return all(mp.almosteq(*(reference(side, seed) for side in text.split("==")), 1e-9) for seed in (0, 1))


def test_the_identities_are_proved_and_the_reference_agrees():
    assert [text for text in IDENTITIES if not (is_proved(text) and holds_numerically(text))] == []


def test_a_changed_identity_is_proved_only_if_it_holds():
    decided = []

    @settings(max_examples=100)
    @given(changed())
    def check(text):
        proved = is_proved(text)
        assert not proved or holds_numerically(text)
        decided.append(proved or is_refuted(text))

    check()
    assert sum(decided) >= 80


@cache
def record_of(text):
    return kp.prove(text, **CONTEXT, timeout=120).to_dict()


def steps_of(step):
    return [step, *(inner for premise in step["premises"] for inner in steps_of(premise))]


@settings(max_examples=120)
@given(st.sampled_from(IDENTITIES), st.data())
def test_a_changed_record_does_not_replay(text, data):
    record = copy.deepcopy(record_of(text))
    assert record["status"] == "proved"
    step = data.draw(st.sampled_from(steps_of(record["proof"])))
    match data.draw(st.sampled_from(["claim", "assumption", "rule", "statement", "premises", "example"])):
        case "claim":
            record["claim"] = data.draw(changed())
        case "assumption":
            record["assume"] = data.draw(st.sampled_from([[], ["s > 0"], ["s < 0", "0 < t < 1"], ["s > 0", "t > 0"]]))
        case "rule":
            step["rule"] = data.draw(st.sampled_from(["contradiction", "each-part", "beta-integral", "because"]))
        case "statement":
            step["claim"] += " + 1"
        case "premises":
            step["premises"] = [] if step["premises"] else [copy.deepcopy(step)]
        case "example":
            record["proof"]["data"]["example"]["values"]["s"] = "-1"
    assert not kp.replay(record)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 3) | st.sampled_from(["", "t", "1/0", "proved", "t > 0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["n", "values", "t", "rule"]), inner),
    max_leaves=4,
)


@settings(max_examples=200)
@given(st.sampled_from(["abs(t) == t", "max(s, t) + min(s, t) == s + t"]), st.data())
def test_a_damaged_record_raises_nothing(text, data):
    record = place = copy.deepcopy(_unassumed(text))
    key = data.draw(st.sampled_from([key for key in record if key != "version"]))
    while isinstance(place[key], dict | list) and place[key] and data.draw(st.booleans()):
        place = place[key]
        key = data.draw(st.sampled_from(list(place) if isinstance(place, dict) else range(len(place))))
    place[key] = data.draw(json_values)
    assert kp.replay(record) in (True, False)


@cache
def _unassumed(text):
    return kp.prove(text, timeout=120).to_dict()
