"""Unsound changes are planted in the checker, one at a time. The second opinion stops the false claims they prove."""

import subprocess
import sys
from dataclasses import replace

import pytest

import kernelproofs as kp
from kernelproofs import budget
from kernelproofs.algebra import conditions
from kernelproofs.checker.identity import goals
from kernelproofs.checker.kernel import inference, line, spectrum
from kernelproofs.checker.kernel.inference import ALL
from kernelproofs.checker.kernel.rules import LAWS
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.printer import show
from kernelproofs.opinion import kernels
from kernelproofs.psd.question import KernelQuestion
from kernelproofs.psd.validity import _attempt
from kernelproofs.search.acceptance import objection
from tests.checker.kernel.test_forgeries import step

SQUARE = step("distance", "cnd: norm(x-z)^2", f="x")
INNER = step("inner-product", "psd: dot(x,z)", c="1", f="x")


def grants_every_condition(patch):
    patch.setattr(conditions, "holds", lambda *args: True)


def forgets_every_condition(patch):
    """As if a row of a table had none, so that only the property itself can show the fault."""
    patch.setattr(inference.Inference, "need", lambda *args, **parts: None)


def finds_everything_equal(patch):
    patch.setattr(inference, "is_equal", lambda *args: True)


def concludes(rule, **changes):
    law = LAWS[rule]
    return lambda patch: patch.setitem(LAWS, rule, replace(law, check=lambda step: replace(law.check(step), **changes)))


def sets(target, name, value):
    return lambda patch: patch.setattr(target, name, value)


def scaled(c):
    return step("scale", f"psd: ({c})*dot(x,z)", INNER, c=c)


def radial(rule, claim, **data):
    return step(rule, f"psd: {claim.replace('R', 'norm(x-z)')}", SQUARE, **data)


def restating(claim, premise=INNER):
    return step("rearrangement", f"psd: {claim}", premise)


def each(term, **limits):
    claim = f"psd: sum({term['claim'][5:]}, i, {limits['first']}, {limits['last']})"
    return step("indexed-sum", claim, term, index="i", **limits)


GAUSSIAN = radial("schoenberg", "exp(-R^2)")
FIRST_ONLY = step("schoenberg", "psd: exp(-(x1-z1)^2)", step("distance", "cnd: (x1-z1)^2", f="x1"))
POWERED = step(
    "schoenberg", "psd: exp(-norm(x-z)^(2*a))", step("fractional-power", "cnd: norm(x-z)^(2*a)", SQUARE, a="a")
)
BIT = step("inner-product", "psd: (n-i-1)*x[i]*z[i]", c="n-i-1", f="x[i]")
ONE = {"a": "1"}
PLANTED = {
    "a sign at one end": (grants_every_condition, scaled("a - 1/10^30"), {"assume": ["a >= 0"], "params": ONE}),
    "mixed signs": (grants_every_condition, scaled("a*b"), {"dim": 2, "params": {"a": "1", "b": "1"}}),
    "a large dimension": (grants_every_condition, scaled("50 - n"), {}),
    "one dimension": (grants_every_condition, scaled("(n-2)^2 - 1/2"), {}),
    "a far value": (grants_every_condition, scaled("200 - a"), {"assume": ["a > 0"], "params": ONE}),
    "the last index": (grants_every_condition, each(BIT, first="1", last="n"), {}),
    "a power past 2": (forgets_every_condition, POWERED, {"assume": ["0 < a <= 1.01"], "params": ONE}),
    "a fractional power": (
        forgets_every_condition,
        step("power", "psd: dot(x,z)^2.5", INNER, m="2.5"),
        {"domain": "positive"},
    ),
    "the minimum": (forgets_every_condition, step("minimum", "psd: min(x,z)", f="x"), {"dim": 1}),
    "askey in the plane": (forgets_every_condition, radial("askey", "max(1-R,0)^1.4", m="1.4"), {"dim": 2}),
    "askey in all dimensions": (forgets_every_condition, radial("askey", "max(1-R,0)^3", m="3"), {}),
    "wendland": (forgets_every_condition, radial("wendland-2", "max(1-R,0)^4*(1+4*R)", m="4"), {"dim": 4}),
    "the wave": (forgets_every_condition, radial("wave", "sinc(R)"), {"assume": ["n <= 4"]}),
    "bessel": (forgets_every_condition, radial("bessel", "besselj(1,R)/R", nu="1"), {"dim": 5}),
    "a damped wave": (forgets_every_condition, radial("damped-cosine", "exp(-R)*cos(1.2*R)", b="1.2"), {"dim": 2}),
    "a spectrum": (
        sets(spectrum, "_is_nonnegative", lambda *args: True),
        radial("bochner", "(1-R/2)*exp(-R)", f="(1-t/2)*exp(-t)", d="3"),
        {"dim": 3},
    ),
    "convexity": (
        sets(line.derivatives, "derivative", lambda value, *args: value * 0),
        radial("polya", "max(1-R^1.001,0)", f="1-t^1.001"),
        {"dim": 1},
    ),
    "a tiny difference": (finds_everything_equal, restating("exp(-norm(x-z)^2) - 1/10^30", GAUSSIAN), {}),
    "a root of a square": (finds_everything_equal, restating("abs(dot(x,z))"), {}),
    "a difference far away": (finds_everything_equal, restating("min(dot(x,z), 100)"), {"dim": 2}),
    "no value on the boundary": (finds_everything_equal, restating("x*z*x/x"), {"dim": 1, "domain": "nonnegative"}),
    "a pole between samples": (finds_everything_equal, restating("x*z*(7*x-1)/(7*x-1)"), {"dim": 1}),
    "legendre on a larger sphere": (
        finds_everything_equal,
        step("gegenbauer", "psd: 3*dot(x,z)^2 - 1", m="2"),
        {"dim": 4, "domain": "sphere"},
    ),
    "strictness": (concludes("distance", separates=frozenset([ALL])), FIRST_ONLY, {"dim": 2, "definiteness": "strict"}),
    "a finite rank": (concludes("inner-product", strict=True), INNER, {"domain": "positive", "definiteness": "strict"}),
    "a wider domain": (
        lambda patch: patch.setitem(DOMAINS, "ball", replace(DOMAINS["ball"], within=("unit",))),
        step("minimum", "psd: min(x,z)", f="x"),
        {"dim": 1, "domain": "ball", "proof_domain": "unit"},
    ),
    "a thick set": (
        sets(goals, "is_thin", lambda *args: True),
        scaled("1/a^2"),
        {"assume": ["a integer"], "params": ONE, "excluded": ["a"]},
    ),
}


def record_of(proof, params=(), **fields):
    dim, domain = fields.get("dim", "n"), fields.get("domain", "real")
    question = {"claim": proof["claim"][5:], "dim": dim, "domain": domain, "assume": []}
    evidence = {
        "proof": proof,
        "proof_domain": domain,
        "example": {"n": 3 if dim == "n" else dim, "params": dict(params)},
    }
    return {"version": 2, "kind": "kernel", "status": "proved", **question, **evidence, **fields}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_fault_is_stopped(name, monkeypatch):
    plant, proof, fields = PLANTED[name]
    record = record_of(proof, **fields)
    assert "bug report" not in objection(record)
    plant(monkeypatch)
    assert "bug report" in objection(record)
    monkeypatch.setattr(kernels, "confirm_proof", lambda *args: None)
    assert kp.replay(record)


def test_a_disagreement_leaves_every_kind_of_question_unknown(monkeypatch):
    concludes("distance", separates=frozenset([ALL]))(monkeypatch)
    kernel = "exp(-(x1-z1)^2)"
    for verdict in (kp.check_psd(kernel, 2, kind="strict"), kp.shatters_every_set(kernel, 2)):
        assert verdict.status == "unknown"
        assert "bug report" in str(verdict)
    assert _attempt.__wrapped__(kernel, 2, "real", (), "strict")[0] is None


def test_a_remark_gets_a_second_opinion(monkeypatch):
    asked = []
    monkeypatch.setattr(kernels, "confirm_proof", lambda checked: asked.append(checked.theorem.space))
    assert len(kp.check_psd("cosine").notes) == 2
    assert [(own.domain, list(map(show, own.excluded))) for own in asked] == [
        ("real", ["dot(x, x) != 0", "dot(z, z) != 0"]),
        ("positive", []),
    ]


def test_the_second_opinion_takes_no_steps_from_the_search(monkeypatch):
    def steps_taken():
        with budget.within(steps=10**6) as limit:
            assert KernelQuestion("exp(-sum(abs(x[i]-z[i])/l[i]))", "n", "real", ["l[i] > 0"]).proved(10**5)
        return 10**6 - limit.steps

    steps_taken()  # fills the caches
    with_opinion = steps_taken()
    monkeypatch.setattr(kernels, "confirm_proof", lambda *args: None)
    assert steps_taken() == with_opinion


def test_the_second_opinion_loads_no_normal_forms():
    script = "import sys, kernelproofs.opinion.kernels; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "kernelproofs.opinion.kernels.gram" in loaded
    assert not [name for name in loaded if name.startswith("kernelproofs.algebra")]
