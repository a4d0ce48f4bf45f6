"""Inputs that once hung a reader, crashed it, or were misread."""

import itertools

import mpmath as mp
import numpy as np
import pytest
import sympy as sp
from flint import arb, fmpq

import kernelproofs as kp
from kernelproofs import budget
from kernelproofs.algebra import display
from kernelproofs.algebra.terms import Stuck, symbol, total
from kernelproofs.formula import balls, limits
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.formula.setting import declare
from kernelproofs.formula.to_sympy import to_sympy
from tests.fuzz.inputs import RECORDS, nested

x, z, k = sp.symbols("x z k")
VAST = "*".join(["9^99999"] * 40)
CHAIN = ["f0 = a", *(f"f{i + 1} = f{i}" for i in range(499))]


def shared_parts():
    e = x
    for _ in range(40):
        e = sp.Basic.__new__(sp.Add, e, sp.Basic.__new__(sp.sin, e))
    return e


REFUSED = {
    "large through a definition": ("f(9^99) == a", {"assume": ["f(t) = 1 + 2^t"]}, "too large"),
    "factorial through a definition": ("a^f(9^99) == a", {"assume": ["f(t) = 1 + t!"]}, "too large"),
    "deep definitions": ("f499 == a", {"assume": CHAIN}, "too deeply"),
    "long coordinate": ("u[10^5000] == 1", {"vectors": ["u"], "dim": 2}, "no coordinate 1000"),
    "subscript on brackets": ("(a + b)ᵢ == a", {}, "only a name or a vector takes an index"),
    "index on brackets": (
        "sum((u - v)[i]^2) >= 0",
        {"vectors": ["u", "v"], "dim": 1},
        "only a name or a vector takes an index",
    ),
    "index through a definition": ("g(t + 1) == 0", {"assume": ["g(u) = u[1]"]}, "takes no index"),
    "two indices": ("a[i][j] == a[i]*j", {}, "only a name or a vector takes an index"),
    "unassigned letter": ("\u03a2 == a", {}, "not part of the formula language"),
    "long dim": ("a == a", {"dim": 10**5000}, "a number of 16,610 bits"),
    "nested dim": ("a == a", {"dim": nested(5000)}, "dim must be"),
    "endless assumptions": ("a == a", {"assume": itertools.repeat("")}, "500,000 entries"),
    "array of no dimension": ("a == a", {"assume": np.array("a > 0")}, "list of strings"),
    "array for a kind": ("A == A", {"matrices": {"A": np.eye(2)}}, "choose from spd"),
    "long timeout": ("a == a", {"timeout": 10**400}, "timeout must be"),
    "shared parts": (shared_parts(), {}, "50,000 parts"),
    "large float": (sp.Float(10) ** 10**9 * x, {}, "1,000 digits"),
    "symbolic order": (sp.Derivative(x * z, (x, k)), {}, "order of a derivative"),
    "large order": (sp.Derivative(sp.exp(x), (x, 10**9)), {}, "128 operations"),
    "large matrix": (sp.ImmutableSparseMatrix(10**5, 10**5, {}), {}, "50,000 parts"),
    "name that reads as a product": (sp.Eq(sp.Symbol("αβ"), x), {}, "plain name"),
    "two spellings": (sp.Eq(sp.Symbol("σ"), sp.Symbol("sigma")), {}, "two different symbols named sigma"),
    "captured name": (sp.Eq(sp.Sum(k * sp.Dummy("k"), (k, 1, 2)), 5), {}, "two different symbols named k"),
    "imaginary": (sp.Ge(sp.Symbol("a", imaginary=True) ** 2, -(x**2), evaluate=False), {}, "not to be real"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_the_error_names_the_cause(name):
    claim, options, message = REFUSED[name]
    with pytest.raises(kp.InputError, match=message):
        kp.prove(claim, **options)


@pytest.mark.parametrize(
    ("claim", "assume", "status"),
    [
        (f"{VAST} == 1", [], "refuted"),
        ("2^300000 + 2^300000 == 2^300001", [], "proved"),
        ("besselk(30000, 1) < 0", [], "refuted"),
        ("a > 0", [f"a >{' ' * 90_000}{bound}" for bound in range(6)], "proved"),
    ],
    ids=["product", "sum", "order", "assumptions"],
)
def test_what_each_limit_allows_may_be_combined(claim, assume, status):
    verdict = kp.prove(claim, assume=assume, timeout=60)
    assert verdict.status == status
    assert kp.replay(verdict.to_dict())


def test_vast_numbers_are_not_multiplied_out():
    assert limits.constant(declare(1).read(VAST)) is None


def test_a_definition_indexes_a_family_or_a_vector_of_one_coordinate():
    assert kp.prove("g(a) + g(u) == a[1] + u", assume=["g(t) = t[1]"], vectors=["u"], dim=1)


def test_square_brackets_still_group():
    assert kp.prove("(a + b)[a - b] == a^2 - b^2")


def test_a_float_too_small_for_float64_is_not_zero():
    assert kp.prove(sp.Ne(sp.Float("1e-400") + x, x, evaluate=False))


def test_a_counterexample_has_the_parity_of_its_symbol():
    verdict = kp.prove(sp.Eq(sp.Symbol("m", even=True) ** 2, sp.Symbol("m", even=True) * 2))
    assert int(verdict.witness["values"]["m"]) % 2 == 0


@pytest.mark.parametrize(
    ("kernel", "options"),
    [
        ("sum(l[i]*x[i]*z[i])", {"dim": 10**12}),
        ("tanh(dot(x,z))", {"dim": 10**12, "kind": "conditional"}),
        ("besselk(1e18, 1 + (x - z)^2)", {"dim": 1}),
    ],
)
def test_a_kernel_too_large_to_evaluate_is_not_refuted(kernel, options):
    assert kp.check_psd(kernel, timeout=0.2, **options).status == "unknown"


def test_a_family_in_a_vast_dimension_has_a_short_counterexample():
    assert kp.prove("a == 2*a", dim=10**12, assume=["l[i] > a"]).status == "refuted"


@pytest.mark.parametrize(
    "constant", ["sinc(exp(1e9))", "min(1, exp(exp(1e5)))", "sin(2^exp(100))", VAST], ids=lambda text: text[:24]
)
def test_a_vast_constant_does_not_reach_sympy(constant):
    with pytest.raises(kp.InputError, match="too large to compute with"):
        to_sympy(read_kernel(f"dot(x,z) + {constant}").tree)


@pytest.mark.parametrize("exponent", [1, 3, 4])
def test_a_ball_centred_on_zero_has_powers(exponent):
    power = balls.power(arb(0, 2), fmpq(exponent))
    assert power.contains(2**exponent)
    assert power.contains((-2) ** exponent)
    assert abs(power) < 2**exponent + 1


@pytest.mark.parametrize(("order", "value"), [("1", 1), ("1", 400), ("5/2", 1000), ("1/3", 50), ("200", 3000)])
def test_besselk_is_accurate_at_a_high_precision(order, value):
    with balls.precision(2048), mp.workdps(40):
        ball = balls.FUNCTIONS["besselk"](fmpq(order), fmpq(value))
        assert ball.rel_accuracy_bits() > (200 if 256 < value < 2048 else 1800)
        assert abs(ball / arb(str(mp.besselk(mp.mpf(order), value))) - 1) < 1e-30


def test_besselk_beside_a_whole_order():
    with balls.precision(8192):
        ball = balls.FUNCTIONS["besselk"](arb(2).sqrt() ** 2, fmpq(1))
    assert float(ball) == pytest.approx(float(mp.besselk(2, 1)), rel=1e-14)


@pytest.mark.parametrize("write", [display.as_tree, display.as_text, display.factored_tree])
def test_a_normal_form_beyond_the_limits_is_stuck(write, monkeypatch):
    value = total(symbol(f"a{i}") for i in range(30))
    monkeypatch.setattr(limits, "MAX_NODES", 20)
    with pytest.raises(Stuck, match="too large to write down"):
        write(value)


@pytest.mark.parametrize(
    ("ask", "status"),
    [
        (lambda: kp.prove("integral((a + b + c + t)^4, t, 0, 1) == 0", timeout=0.3), "refuted"),
        (lambda: kp.prove("diff((a + b + t)^5, t) == 5*(a + b + t)^4", timeout=0.3), "proved"),
        (lambda: kp.check_psd("(x*z + x + z)^3", dim=1, kind="conditional", timeout=0.3), "refuted"),
        (lambda: kp.check_psd("(x*z + x + z + 1)^3", dim=1, timeout=0.3), "proved"),
    ],
)
def test_trees_of_our_own_beyond_the_limits_give_no_error(ask, status, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NODES", 22)
    assert ask().status in (status, "unknown")


def test_a_number_of_our_own_beyond_the_limits_gives_no_error():
    assert kp.prove("integral(999!, t, 0, 1) == b", timeout=0.3).status in ("refuted", "unknown")
    assert kp.prove("sinc(b - 9999!) <= 1e-999", timeout=0.3).status in ("refuted", "unknown")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("claim a: 1 == 1\n" + " + 0\n" * 50_000, "longer than 100,000"),
        ("assume a > 0\n" * 6_000, "5,000 declarations"),
        ("claim a" + " " * 200_000 + "a", "write 'claim NAME"),
        ("claim" + " " * 200_000 + "= a", "cannot follow the keyword"),
        ("#" * 5_000_001, "longer than 5,000,000"),
        (b"claim a: 1 == 1", "not bytes"),
        ("shatters a: linear\n points [[10^5000]]", "point 1"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_derivation_error_names_the_cause(text, message):
    with pytest.raises(kp.InputError, match=message):
        kp.verify(text=text)


@pytest.mark.parametrize("end", ["\r", "\r\n", "\u2028"])
def test_any_line_end_closes_a_comment(end):
    report = kp.verify(text=f"\ufeffclaim a: 1 == 1  # true{end}claim b: 1 == 2")
    assert [result.status for result in report] == ["proved", "refuted"]


def test_a_constant_without_an_enclosure_gives_no_map():
    with pytest.raises(kp.InputError, match="cannot be evaluated"):
        kp.feature_map("(dot(x,z) + 1)^(exp(exp(1e5)) - 3)", 2, order=2, radius="1e-999", domain="ball")


def test_reading_a_formula_notices_the_time_limit():
    with budget.within(seconds=-1) as limit:
        declare("n").read("a + b")
    assert limit.reached


def test_vast_numbers_in_the_head_of_a_record():
    assert kp.replay(RECORDS[0] | {"kind": 10**5000}) is False
    with pytest.raises(kp.InputError, match="upgrade"):
        kp.replay(RECORDS[0] | {"version": 10**5000})
