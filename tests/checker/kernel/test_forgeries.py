"""Hand-made records of false claims, with true ones of the same form to show that the form is right."""

import pytest

import kernelproofs as kp
from kernelproofs.psd.question import KernelQuestion
from kernelproofs.search.acceptance import objection


def step(rule, claim, *premises, **data):
    return {"rule": rule, "claim": claim, "premises": list(premises), "data": data}


def record(status, claim, dim, assume, **evidence):
    question = {"claim": claim, "dim": dim, "domain": "real", "assume": list(assume)}
    return {"version": 2, "kind": "kernel", "status": status, **question, **evidence}


def proved(proof, dim, assume=(), **params):
    example = {"n": 1 if dim == "n" else dim, "params": params}
    return record("proved", proof["claim"][5:], dim, assume, proof=proof, proof_domain="real", example=example)


SQUARE = step("distance", "cnd: norm(x-z)^2", f="x")
CURVE = "(x[1]-z[1])^2 + (x[1]^2-z[1]^2)^2 + (x[1]^3-z[1]^3)^2"


def on_a_curve(profile, everywhere):
    """The profile of a squared distance in three dimensions, by Gneiting's rule."""
    premises = step("additive", "cnd: 1", f="1/2"), step("distance", f"cnd: {CURVE}", f="[x[1], x[1]^2, x[1]^3]")
    return step("gneiting", f"psd: {profile.format(CURVE)}", *premises, everywhere, f=profile.format("t"))


def test_a_profile_that_holds_in_every_dimension_holds_on_a_curve():
    gaussian = step("schoenberg", "psd: exp(-norm(x-z)^2)", SQUARE)
    assert kp.replay(proved(on_a_curve("exp(-({}))", gaussian), 2, ["u = x"]))


@pytest.mark.parametrize(("m", "assume", "params"), [("m", ["m >= trace(I)"], {"m": "1"}), ("trace(I)", [], {})])
def test_a_profile_cannot_learn_the_dimension_from_a_size(m, assume, params):
    askey = step("askey", f"psd: max(1-norm(x-z),0)^{m}", SQUARE, m=m)
    assert not kp.replay(proved(on_a_curve(f"max(1-sqrt({{}}),0)^{m}", askey), "n", assume, **params))


def test_a_definition_does_not_carry_a_fixed_dimension_into_every_dimension():
    planar = step("bessel-0", "psd: besselj(0, norm(u-v))", step("distance", "cnd: norm(u-v)^2", f="u"))
    moved = step("combination", "psd: besselj(0, norm(x-z))", planar, weights=["1"], points=["x"], domain="real")
    assert not kp.replay(proved(on_a_curve("besselj(0, sqrt({}))", moved), 2, ["u = x", "v = z"]))


def test_a_coordinate_that_does_not_exist_separates_no_points():
    constant = step("sum", "cnd: a", step("distance", "cnd: 0", f="x[k]"), step("additive", "cnd: a", f="a/2"))
    proof = step("scale", "psd: sign(a) - 1", step("exp-ratio", "psd: (1-exp(-a))/a", constant), c="0")
    assert "leave the coordinates" in objection(proved(proof, 2, ["k == 3", "a >= 0"], k="3", a="0"))


@pytest.mark.parametrize(("first", "last", "holds"), [("1", "2", True), ("1", "3", False), ("0", "n", False)])
def test_an_index_stays_among_the_coordinates(first, last, holds):
    term = step("inner-product", "psd: x[i]*z[i]", c="1", f="x[i]")
    proof = step("indexed-sum", "psd: dot(x,z)", term, index="i", first=first, last=last)
    assert kp.replay(proved(proof, 2)) == holds


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("1 + diff(abs(x-z)^2, x)", False),
        ("exp(-abs(x-z)) + diff(exp(-abs(x-z)^2), x)", False),
        ("diff(diff(exp(-abs(x-z)), x), z)", False),
        ("-diff(diff(exp(-abs(x-z)^2), x), z)", False),
        ("exp(-abs(x-z)) + diff(diff(x^2*z^2, x), z)", True),
    ],
)
def test_a_length_varies_inside_a_derivative(claim, holds):
    assert bool(KernelQuestion(claim, 1, "real", []).proved(60_000)) == holds


WAVE, WAVES = "sin(a*x)*sin(a*z)/a^2", "sum(sin(a[i]*x[i])*sin(a[i]*z[i])/a[i]^2)"


@pytest.mark.parametrize(
    ("claim", "assume", "params", "holds"),
    [
        (WAVES, ["a[i] >= 0"], {"a": ["0"]}, False),
        (WAVE, ["0 <= a <= 1e-30"], {"a": "0"}, False),
        (WAVE, ["a + b == 1"], {"a": "0", "b": "1"}, False),
        ("sum(x[i]*z[i]/a[i]^2)", ["a[i] >= 0"], {"a": ["0"]}, False),
        (WAVE, ["a integer"], {"a": "0"}, True),
        (WAVE, ["a == 0"], {"a": "0"}, True),
        (WAVES, ["a[i] integer"], {"a": ["0"]}, True),
    ],
)
def test_a_singularity_in_a_parameter_refutes_only_where_the_value_is_isolated(claim, assume, params, holds):
    witness = {"n": 1, "params": params, "points": [["1"], ["1"]], "undefined": True}
    assert kp.replay(record("refuted", claim, 1, assume, witness=witness)) == holds


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("exp(-norm(x-z)^2) + 0*sqrt(exp(-1e-60) - 1)", False),
        ("exp(-norm(x-z)^2) + 0*acos(exp(1e-3000))", False),
        ("exp(-norm(x-z)^2) + 0*sqrt(exp(1e-60) - 1)", True),
        ("pi - acos(dot(x,z)/(norm(x)*norm(z)))", True),
    ],
)
def test_only_a_kernel_with_real_values_shatters(claim, holds):
    question = {"kind": "shattering", "bias": False, "params": {}, "points": [["1", "2"], ["3", "1"]]}
    assert kp.replay({**record("proved", claim, 2, []), **question, "proof": step("independent-features", "")}) == holds
