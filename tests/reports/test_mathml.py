import pytest
from hypothesis import given, settings
from kernelproofs.reports.prose import Prose

from kernelproofs.formula.parser import parse
from kernelproofs.formula.printer import show
from tests import expressions
from tests.reports.reading import linear, parsed


def typeset(line, times=" "):
    return linear(parsed(Prose()(line)), times)


@settings(max_examples=150)
@given(expressions.scalars(max_leaves=12))
def test_a_typeset_formula_has_the_value_of_its_text(formula):
    line = f"y = {show(parse(formula))}"
    assert all(not (child.tail or "").strip() for child in parsed(Prose()(line))), "some of it was left as text"
    seen = typeset(line, "*").removeprefix("y=")
    for point in ({"s": "0.7", "t": "1.3"}, {"s": "-0.4", "t": "2.1"}):
        assert expressions.agree(expressions.value(seen, point), expressions.value(formula, point)), seen


LONG = "a*b*c*d + a*b*c*e + a*b*d*e + a*c*d*e + b*c*d*e + a*a*a*a + b*b*b*b + c*c*c*c"
SEEN = LONG.replace(" ", "").replace("*", " ")


@pytest.mark.parametrize(
    ("line", "seen"),
    [
        ("a - (b - c)", "a-(b-c)"),
        ("(-a)^2", "(-a)^(2)"),
        ("-a^2", "-a^(2)"),
        ("(a^b)^c", "(a^(b))^(c)"),
        ("(a/b)^2", "(((a)/(b)))^(2)"),
        ("(-a/b)^2", "(-((a)/(b)))^(2)"),
        ("sqrt(t)^2", "(sqrt(t))^(2)"),
        ("t^(-n/2)", "t^(-n/2)"),
        ("2*3", "2*3"),
        ("2*(1/3)", "2*((1)/(3))"),
        ("f*(a + b)", "f*(a+b)"),
        ("a*(-b)", "a*(-b)"),
        ("rate*time", "rate*time"),
        ("factorial(2*k)", "(2 k)!"),
        ("inv(A*B)", "(A B)^(-1)"),
        ("transpose(inv(A))", "(A^(-1))^(⊤)"),
        ("gamma(γ)", "Γ(γ)"),
        ("xi*x[i]", "ξ x_(i)"),
        ("x1^2 + x[i]^2", "x_(1)^(2)+x_(i)^(2)"),
        ("a1 + a_1 == a[1]", "a1+a_1=a_(1)"),
        ("norm1(x - z)^2", "‖x-z‖_(1)^(2)"),
        ("sum(x[i] + 1)", "∑_(i=1)^(n)(x_(i)+1)"),
        ("sum(x[i])*c", "(∑_(i=1)^(n)x_(i)) c"),
        ("prod(x[i])^2", "(∏_(i=1)^(n)x_(i))^(2)"),
        ("-sum(k, k, 0, oo)*c", "(-∑_(k=0)^(∞)k) c"),
        ("diff(t*t, t)*t", "(((∂)/(∂t))(t t)) t"),
        ("integral(t + 1, t, 0, 1)", "∫_(0)^(1)(t+1)dt"),
        ("besselk(v, t)", "K_(v)(t)"),
        (f"({LONG})/(2*a)*b", f"(({SEEN})/(2 a)) b"),
        (f"b*(({LONG})/a)", f"b*({SEEN})/a"),
        (f"sqrt({LONG})", f"sqrt({SEEN})"),
        ("Then Σ ci cj k(pi, pj) ≈ -1.5e-7 < 0.", "Then ∑c_(i) c_(j) k(p_(i),p_(j))≈-1.5e-7<0."),
        ("for a, sigma real; x in R^n", "for a, σ real; x in ℝ^(n)"),
    ],
)
def test_what_the_reader_sees(line, seen):
    assert typeset(line) == seen


@pytest.mark.parametrize(
    "line",
    ["a squared great-circle distance", "with a bias", "exp(1 + (2*t...", "dot(x)", "<b>x*y</b>"],
)
def test_what_is_no_formula_stays_text(line):
    assert typeset(line) == line
    assert "<math" not in Prose()(line)


@pytest.mark.parametrize("line", ["/".join("t" * 127), "sin(" * 60 + "t" + ")" * 60, "t^(" * 60 + "t" + ")" * 60])
def test_the_deepest_formulas_are_typeset(line):
    assert Prose()(line).count("<mi>t</mi>") == line.count("t")
