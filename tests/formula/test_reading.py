import time

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

import kernelproofs as kp
from kernelproofs.formula.claim import read_claim
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.formula.printer import show
from kernelproofs.readers import dispatch
from tests import expressions


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("exp(-γ‖x−z‖²)", "exp(-gamma*norm(x - z)^2)"),
        ("exp(-||x-y||^2/(2σ²))", "exp(-norm(x - z)^2/(2*sigma^2))"),
        ("(⟨x,z⟩+1)²", "(dot(x, z) + 1)^2"),
        ("1 + x·x'", "1 + dot(x, z)"),
        ("2‖x‖‖z‖", "2*norm(x)*norm(z)"),
        ("||x-z||_1 + ‖x‖₁", "norm1(x - z) + norm1(x)"),
        ("xᵀz + x^T z", "transpose(x)*z + transpose(x)*z"),
        ("k(x,y) = exp(-|x-y|)", "exp(-norm(x - z))"),
        ("γ*gamma(dot(x,z))", "γ*gamma(dot(x, z))"),
        ("sum(xᵢzᵢ)", "sum(x[i]*z[i])"),
        ("lambda*E*N*S*beta*dot(x,z)", "lambda*E*N*S*beta*dot(x, z)"),
        ("dot(x,z)**2**3 + 1e-3", "dot(x, z)^(2^3) + 0.001"),
        ("-a^2*dot(x,z)", "-a^2*dot(x, z)"),
        ("\ufeffdot(x,\u00a0z)", "dot(x, z)"),
        ("rbf", "exp(-gamma*norm(x - z)^2)"),
    ],
)
def test_a_kernel_reads_as(text, reading):
    assert show(read_kernel(text).tree) == reading


@pytest.mark.parametrize("other", ["y", "x'"])
def test_the_second_point_has_the_same_name_in_assumptions(other):
    assert show(read_kernel("exp(-r)", assume=[f"r = max(0, norm(x - {other}))"]).tree) == "exp(-max(0, norm(x - z)))"
    with pytest.raises(kp.InputError, match="constrains a point"):
        read_kernel(f"min(x, {other})", dim=1, assume=[f"{other} > 0"])


def test_coordinates_need_a_dimension():
    assert show(read_kernel("√2 x₁z_2", dim=2).tree) == "sqrt(2)*x[1]*z[2]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('__import__("os")', "'_' is not part of the formula language"),
        ("9^9^9^9", "too large"),
        ("factorial(10^9)", "too large"),
        ("1e999999999", "more than 1,000 digits"),
        pytest.param("(" * 10_000 + "x" + ")" * 10_000, "nested more than 64 deep", id="brackets"),
        pytest.param("-" * 5_000 + "1", "more than 128 operations deep", id="signs"),
        pytest.param("1+" * 60_000 + "1", "longer than 100,000 characters", id="length"),
        ("foo(x)", "unknown function 'foo'"),
        ("expp(dot(x,z))", "did you mean exp"),
        ("exp(1, 2)", "exp takes 1 argument, not 2"),
        ("exp(-r/2σ²)", r"ambiguous: write -r/\(2\*sigma\^2\) or"),
        ("xz + 1", "ambiguous: write x\\*z"),
        ("gamma*gamma(dot(x,z))", "ambiguous: gamma is also a parameter"),
        ("e^(-dot(x,z))", "ambiguous: write exp"),
        ("√2π", "ambiguous"),
        ("sin^2(a)", "brackets follow its name"),
        ("x + 1", "x is a vector of length n and 1 is a scalar"),
        ("x*z", "write dot"),
        ("(x-z)^2", "write norm"),
        ("x - z", "a kernel is a scalar"),
        ("x1*z1", "needs a number for dim"),
        ("x[i]", "outside any sum"),
        ("dot(x,z", "never closed"),
        ("dot(x,z))", "no matching opening bracket"),
        ("1 +", "ends too soon"),
        ("  ", "empty"),
        ("gaussian", "unknown kernel"),
    ],
)
def test_a_bad_kernel_gets_a_prompt_error(text, message):
    start = time.process_time()
    with pytest.raises(kp.InputError, match=message):
        read_kernel(text)
    assert time.process_time() - start < 1


def test_an_error_points_at_the_place():
    with pytest.raises(kp.FormulaError) as caught:
        read_kernel("1 + dot(x, z) * foo(x)")
    _, formula, mark = str(caught.value).splitlines()
    assert formula[mark.index("^") :].startswith("foo")


@pytest.mark.parametrize(
    ("claim", "context", "message"),
    [
        ("A + x == x", {"vectors": ["x"], "matrices": {"A": "spd"}}, "A is a matrix of size n by n and x is a vector"),
        ("dot([1, 2], [1, 2, 3]) == 1", {}, "length 2 and .* length 3"),
        ("x3 == 0", {"vectors": ["x"], "dim": 2}, "no coordinate 3"),
        ("sum(x[k], k, 0, n) == 0", {"vectors": ["x"]}, "coordinates run from 1 to n"),
        ("f(3) == 0", {"vectors": ["x"], "dim": 2, "assume": ["f(j) = x[j]"]}, "no coordinate 3"),
        ("y[n] > 0", {"vectors": {"y": "m"}}, "not the length"),
        ("sum(a*X[i], i, 1, m) == 0", {"assume": ["a = X[i]"]}, "ambiguous: a mentions i"),
        ("f(t) == 2*t", {"assume": ["f(u) = diff(u*t, t)"]}, "variable of a derivative"),
        ("a == 1", {"assume": ["a = b + 1", "b = 2"]}, "define it first"),
        ("a[1] == a", {}, "both with an index and without"),
        ("f(t) == f(t, s)", {"functions": {"f": "scalar"}}, "different numbers or shapes"),
        ("A' > 0", {"matrices": {"A": "spd"}, "dim": 1}, "does not inherit"),
        ("t == t", {"assume": ["i = 1"]}, "cannot be defined"),
        ("t + 1", {}, "compares two sides"),
        ("t == t", {"assume": ["t + 1"]}, "an assumption is a comparison"),
        ("t == t", {"matrices": {"A": "psd"}}, "choose from spd"),
        ("t == t", {"vectors": ["n"]}, "reserved"),
        ("t == t", {"vectors": ["A"], "matrices": {"A": "spd"}}, "declared twice"),
        ("t == t", {"dim": 0}, "dim must be"),
        ("t == t", {"assume": [1]}, "list of strings"),
    ],
)
def test_a_bad_claim_gets_an_error(claim, context, message):
    with pytest.raises(kp.InputError, match=message):
        read_claim(claim, **context)


def test_definitions_cannot_grow_without_limit():
    doubling = ["d0 = t + t", *(f"d{k + 1} = d{k} + d{k}" for k in range(60))]
    with pytest.raises(kp.InputError, match="more than 50,000 parts"):
        read_claim("d60 == 0", assume=doubling)


def test_an_argument_is_not_captured():
    claim = read_claim("f(i) == 0", assume=["f(u) = sum(u*i, i, 1, 3)"])
    assert show(claim.tree) == "sum(i*i', i', 1, 3) == 0"


@given(expressions.scalars())
def test_printing_keeps_the_value(text):
    printed = show(read_claim(f"{text} == 0").tree.args[0])
    point = {"s": 0.75, "t": -1.25}
    assert expressions.agree(expressions.value(printed, point), expressions.value(text, point))


@given(st.text("xzabn012.+-*/^()[]|,<>=! √‖²γ;", max_size=14))
def test_any_text_reads_or_gets_a_clear_error(text):
    try:
        assert read_kernel(text).tree.shape == (1, 1)
    except kp.InputError as error:
        assert str(error)  # noqa: PT017


def test_a_sympy_expression_brings_its_assumptions():
    x, z, width = *sp.symbols("x z"), sp.Symbol("l", positive=True)
    source = dispatch.read(sp.exp(-((x - z) ** 2) / (2 * width**2)) + 0.1)
    assert source.assume == ("l > 0",)
    assert kp.prove(f"{source.text} == 1/10 + exp(-(x - z)^2/(2*l^2))", assume=source.assume)


def test_sympy_relations_and_matrices_are_claims():
    t, n = sp.symbols("t n")
    A, B = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n)
    assert kp.prove(sp.Eq(sp.Integral(sp.exp(-(t**2)), (t, -sp.oo, sp.oo)), sp.sqrt(sp.pi)))
    assert kp.prove(sp.Eq(sp.Trace(A * B), sp.Trace(B * A)))
    assert kp.prove(sp.Eq(A * B, B * A)).status == "refuted"
