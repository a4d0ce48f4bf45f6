import pytest
from hypothesis import given, settings

import kernelproofs as kp
from kernelproofs.explanation import html
from kernelproofs.explanation.prose import Prose
from kernelproofs.explanation.sentences import Numeral, Sentence, Written, compared, say
from kernelproofs.formula.claim import read_claim
from kernelproofs.formula.functions import SCALAR_FUNCTIONS
from kernelproofs.formula.parser import parse
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Name, apply
from tests import expressions
from tests.reports.reading import linear, parsed


def marked_up(line):
    return html.sentence(line, Prose())


def typeset(line, times=" "):
    return linear(parsed(marked_up(line)), times)


@settings(max_examples=150)
@given(expressions.scalars(max_leaves=12))
def test_a_typeset_formula_has_the_value_of_its_text(formula):
    line = Sentence(compared("y", "=", parse(formula)))
    assert all(not (child.tail or "").strip() for child in parsed(marked_up(line))), "some of it was left as text"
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
        ("2*√t*|t|", "2 sqrt(t) abs(t)"),
        ("m integer and pi > 3", "m integer and π>3"),
    ],
)
def test_what_the_reader_sees(line, seen):
    assert typeset(Sentence(Written(line))) == seen


def test_a_resolved_formula_looks_like_its_text():
    text = "sum(a[i]*x[i]^2)*pi + det(A + I) + integral(f(t), t, 0, oo) <= dot(x, transpose(A)*x) if t > 0"
    tree = read_claim(text, vectors=["x"], matrices={"A": "spd"}, functions={"f": "scalar"}).tree
    assert marked_up(Sentence(tree)) == marked_up(Sentence(Written(show(tree))))


@pytest.mark.parametrize(("name", "count"), [*SCALAR_FUNCTIONS.items(), ("unheard", 3)])
def test_a_function_needs_no_entry(name, count):
    assert marked_up(Sentence(apply(name, *[Name("t")] * count))).count("<mi>t</mi>") == count


def test_a_bessel_function_has_its_order_as_a_subscript():
    assert typeset(Sentence(apply("besseli", Name("v"), Name("t")))) == "I_(v)(t)"


def test_the_notation_of_verdicts():
    assert typeset(kp.check_psd("-x*z - 1", 1).explanation[-1]) == "Then c_(1)^(2) k(p_(1),p_(1))=-1<0."
    assert typeset(kp.check_psd("-norm(x - z)").explanation[-1]).startswith("Then ∑c_(i) c_(j) k(p_(i),p_(j))=-")
    assert typeset(Sentence(compared("t", "≈", Numeral("-1.5e-7"), "<", "0"))) == "t≈-1.5e-7<0"
    ranges = kp.prove("a*sigma*x == sigma*a*x", vectors=["x"]).statement[1]
    assert typeset(ranges) == "for every n≥1; a, σ real; x in ℝ^(n)"


@pytest.mark.parametrize(
    "line",
    [
        "a squared great-circle distance",
        "x*y + sigma^2",
        say("{} and {}", "$x*y$", "{}"),
        *(Sentence(Written(text)) for text in ["exp(1 + (2*t...", "sum(a, b, c)", "x·z", "<b>x*y</b>"]),
    ],
)
def test_words_and_what_is_no_formula_stay_text(line):
    assert typeset(line) == line
    assert "<math" not in marked_up(line)


@pytest.mark.parametrize("line", ["/".join("t" * 127), "sin(" * 60 + "t" + ")" * 60, "t^(" * 60 + "t" + ")" * 60])
def test_the_deepest_formulas_are_typeset(line):
    assert marked_up(Sentence(Written(line))).count("<mi>t</mi>") == line.count("t")
