"""Limits at singular pairs, and shared values in a Gram matrix, against mpmath."""

import itertools
from fractions import Fraction

import mpmath as mp
import pytest
from flint import arb

from kernelproofs.checker.kernel.gram import EnclosedGram
from kernelproofs.checker.kernel.singularities import limit_if_any
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import read_kernel

R = "norm(x-z)"


def limit(text, domain, first, second):
    first, second = (tuple(map(Fraction, point.split(","))) for point in (first, second))
    with balls.precision(128):
        return arb(limit_if_any(Instance(read_kernel(text, len(first), domain), len(first), {}), first, second))


def assert_close(ball, expected):
    assert ball.rad() < 1e-25
    assert float(ball) == pytest.approx(float(expected), rel=1e-11, abs=1e-14)


@pytest.mark.parametrize(
    ("text", "domain", "first", "second", "expected"),
    [
        (f"sin({R})/{R}", "real", "1,2", "1,2", 1),
        (f"(1-cos({R}))/{R}^2", "ball", "0,0", "0,0", 1 / 2),
        (f"(sin({R})-{R}*cos({R}))/{R}^3", "real", "1,2,3", "1,2,3", 1 / 3),
        (f"besselj(1,{R})/{R}", "real", "0,0", "0,0", 1 / 2),
        (f"besselj(1.5,{R})/{R}^1.5", "unit", "1,1", "1,1", 2**-1.5 / mp.gamma(2.5)),
        (f"{R}^0.3*besselk(0.3,{R})", "real", "0,0", "0,0", 2**-0.7 * mp.gamma(0.3)),
        (f"{R}^2*besselk(2,3*{R})", "real", "0", "0", 2 / 9),
        (f"besselk(0,{R})+log({R})", "real", "1", "1", mp.log(2) - mp.euler),
        (f"{R}^2*log({R})", "real", "1", "1", 0),
        (f"{R}^pi/{R}^3", "real", "1", "1", 0),
        (f"exp({R}*log({R}))", "real", "1", "1", 1),
        (f"1-exp(-1/{R})", "real", "1", "1", 1),
        (f"atan(1/{R})+tanh(1/{R})+erf(-1/{R})", "real", "1", "1", mp.pi / 2),
        (f"{R}*gamma({R})+{R}*sin(1/{R})", "real", "1", "1", 1),
        ("sum((x[i]-z[i])^2/(x[i]+z[i]))", "nonnegative", "0,1", "0,3", 1),
        ("sum(x[i]*log((x[i]+z[i])/x[i]))", "simplex", "0,1", "1/2,1/2", mp.log(1.5)),
        ("acos(dot(x,z))/sqrt(1-dot(x,z)^2)", "sphere", "3/5,4/5", "3/5,4/5", 1),
        ("norm(x-z)^2/(1-dot(x,z))", "sphere", "0,0,1", "0,0,1", 2),
        ("norm(x)*norm(z)*acos(dot(x,z)/(norm(x)*norm(z)))", "real", "0,0", "1,1", 0),
        ("(log(x)-log(z))/(x-z)", "positive", "3", "3", 1 / 3),
        ("prod((x[i]-z[i])/(exp(x[i])-exp(z[i])))", "real", "1,0", "1,1", 1 / (mp.e * (mp.e - 1))),
        (f"min({R},2*{R})/max({R},3*{R})", "real", "0", "0", 1 / 3),
    ],
)
def test_limits(text, domain, first, second, expected):
    assert_close(limit(text, domain, first, second), expected)


FUNCTIONS = {
    **{f"{name}(@)": getattr(mp, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh")},
    **{f"{name}(@)": getattr(mp, name) for name in ("tanh", "asin", "acos", "atan", "erf", "sinc", "gamma")},
    "factorial(@)": mp.factorial,
    "besselj(1.5,@)": lambda t: mp.besselj(1.5, t),
    "besselk(2,@)": lambda t: mp.besselk(2, t),
    "(@)^(-2.5)": lambda t: t**-2.5,
    "(@)^(@)": lambda t: t**t,
}


@pytest.mark.parametrize("text", FUNCTIONS)
def test_third_differences_tend_to_the_third_derivative(text):
    terms = [f"({c})*{text.replace('@', f'x+{k}*(z-x)')}" for k, c in enumerate((-1, 3, -3, 1))]
    with mp.workdps(40):
        expected = mp.diff(FUNCTIONS[text], mp.mpf(1) / 3, 3)
    assert_close(limit(f"({'+'.join(terms)})/(z-x)^3", "real", "1/3", "1/3"), expected)


@pytest.mark.parametrize(
    "text",
    [
        f"exp(-{R})*cos(x1-z1)",
        "exp(-sum((x[i]-z[i])^2))+exp(-dot(z-x,z-x))",
        "sum((x[i]-z[i])^2, i, 1, 1)",
        "sum(i*(x[i]-z[i])^2)",
        "sum(sum((x[j]-z[j])^2, i, 1, n), j, 2, 2)",
        "exp(x1-z2)",
        "dot(x-z,x+z)*norm1(x-z)",
        f"exp(x1)*{R}*z2",
        "abs(x1-z1)",
    ],
)
def test_sharing_changes_no_value(text):
    points = [tuple(map(Fraction, point)) for point in itertools.product((0, 1, "1/2"), (0, 1))]
    instance, weights = Instance(read_kernel(text, 2), 2, {}), [Fraction(k * k - 7, 3) for k in range(6)]
    with balls.precision(128):
        direct = sum(
            arb(balls.exact(a * b)) * Evaluator(2, instance.at(p, q))(instance.kernel.tree)
            for (a, p), (b, q) in itertools.product(zip(weights, points, strict=True), repeat=2)
        )
        assert_close(arb(EnclosedGram(instance, points).quadratic_form(weights)), direct)
