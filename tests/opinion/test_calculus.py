"""Numerical calculus against values known from the literature."""

import pkgutil
import subprocess
import sys

import pytest
from flint import arb, fmpq, fmpq_mat

from kernelproofs import opinion
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import is_matrix
from kernelproofs.formula.setting import declare
from kernelproofs.opinion.calculus import CalculusEvaluator

SETTING = declare("n", ["x", "w"], {"A": "general", "S": "spd"})
VALUES = {"t": fmpq(3, 2), "o": fmpq(0), "x": fmpq_mat([[1], [-2]])}
VALUES |= {"A": fmpq_mat([[1, 2], [-3, 5]]), "S": fmpq_mat([[2, 1], [1, 3]])}


def entries(text):
    with balls.precision(128):
        value = CalculusEvaluator(2, VALUES, frozenset("S"))(SETTING.read(text))
    return value.entries() if is_matrix(value) else [value]


@pytest.mark.parametrize(
    ("text", "expected", "accuracy"),
    [
        ("diff(sin(t), t)", "cos(t)", 1e-6),
        ("diff(10^9*o^3, o)", "0", 1e-6),
        ("diff(diff(diff(exp(2*t), t), t), t)", "8*exp(2*t)", 1e-5),
        ("diff(t^2*x, t)", "2*t*x", 1e-6),
        ("diff(dot(x, A*x), x)", "(A + A^T)*x", 1e-6),
        ("diff(log(det(A)), A)", "inv(A)^T", 1e-6),
        ("diff(trace(A*S), S)", "(A + A^T)/2", 1e-6),
        ("diff(integral(exp(-t*u), u, 0, oo), t)", "-1/t^2", 1e-4),
        ("integral(u^2, u, 2, -1)", "-3", 1e-3),
        ("integral(1/u, u, t, t)", "0", 0),
        ("integral(1/sqrt(u*(1 - u)), u, 0, 1)", "pi", 1e-3),
        ("integral(sin(u), u, 0, pi)", "2", 1e-3),
        ("integral(exp(u), u, -oo, t)", "exp(t)", 1e-3),
        ("integral(exp(-u), u, oo, 0)", "-1", 1e-3),
        ("integral(1/(1 + u^2), u)", "pi", 1e-3),
        ("integral(exp(-abs(u - t)), u)", "2", 1e-3),
        ("integral(min(u, t), u, 0, 2)", "15/8", 1e-3),
        ("integral(max(0, 1 - abs(u - 40)), u)", "1", 1e-3),
        ("integral(cos(t*u)/(1 + u^2), u)", "pi*exp(-t)", 1e-3),
        ("integral(cos(o*u)/(1 + u^2), u)", "pi", 1e-3),
        ("integral(sin(1 - 3*u)*exp(-u), u, 0, oo)", "(sin(1) - 3*cos(1))/10", 1e-3),
        ("integral(abs(sin(u)), u, 0, 2*pi)", "4", 1e-3),
        ("integral(normal(u, 0, 1) + normal(u, 100, 0.0001), u)", "2", 1e-3),
        ("integral(u*(normal(u, 0, 1) + normal(u, 30, 0.01)), u)", "30", 0.1),
        ("integral(cos(t*u)*exp(-u^2/2), u)", "sqrt(2*pi)*exp(-t^2/2)", 1e-3),
        ("integral(w*w^T*normal(w, x, S), w)", "S + x*x^T", 1e-2),
        ("integral(exp(-dot(w, S*w)/2 + dot(x, w)), w)", "2*pi/sqrt(det(S))*exp(dot(x, inv(S)*x)/2)", 1e-2),
        ("sum(t^k/k!, k, 0, oo)", "exp(t)", 1e-4),
        ("sum(1/k^2, k, 1, oo)", "pi^2/6", 1e-3),
        ("sum(binomial(k, 20)/2^k, k, 0, oo)", "2", 1e-3),
        ("sum(2^(-abs(k)), k, -oo, oo)", "3", 1e-4),
        ("sum(2^k*x, k, -oo, 0)", "2*x", 1e-4),
    ],
)
def test_the_ball_holds_the_value_and_is_small(text, expected, accuracy):
    for found, wanted in zip(entries(text), entries(expected), strict=True):
        assert arb(found).overlaps(arb(wanted))
        assert arb(found).rad() <= accuracy


@pytest.mark.parametrize(
    "text",
    [
        "diff(abs(o), o)",
        "diff(sign(o), o)",
        "diff(sqrt(o), o)",
        "integral(1/(u^2 - 2), u, 0, 2)",
        "integral(exp(u), u, 0, oo)",
        "integral(1/u, u, 1, oo)",
        "integral(1/u^2, u, -1, 1)",
        "integral(log(u), u, -1, 1)",
        "integral(exp(dot(w, w)), w)",
        "sum(t^k, k, 0, oo)",
        "sum((-1)^k/k, k, 1, oo)",
        "sum(1/k^2, k, 0, oo)",
    ],
)
def test_what_diverges_is_undefined(text):
    with pytest.raises(balls.Undefined):
        entries(text)


@pytest.mark.parametrize(
    "text",
    ["sum(1/k^1.001, k, 1, oo)", "integral(u^(-1.001), u, 1, oo)", "sum(900^k/k!, k, 0, oo)"],
)
def test_what_converges_too_slowly_is_undecided(text):
    with pytest.raises(balls.Undecided):
        entries(text)


def test_the_second_opinion_does_not_load_the_algebra():
    modules = [module.name for module in pkgutil.walk_packages(opinion.__path__, f"{opinion.__name__}.")]
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert len(modules) > 3
    assert set(modules) <= set(loaded)
    assert [name for name in loaded if "kernelproofs.algebra" in name] == []
