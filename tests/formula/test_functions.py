"""Every row of the table of functions against mpmath: each field that it claims, and each back end."""

import contextlib
import itertools
import json
import operator
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import arb

import kernelproofs as kp
from kernelproofs.algebra import conditions, display
from kernelproofs.algebra.terms import Stuck
from kernelproofs.certificate.intervals import point
from kernelproofs.certificate.matrix import formula_matrix
from kernelproofs.checker.kernel.expansions import EXPANSIONS
from kernelproofs.checker.kernel.series import UNIT, Series
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.functions import FUNCTIONS
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.formula.properties import Arithmetic
from kernelproofs.formula.to_sympy import X, Z, to_sympy
from kernelproofs.formula.tree import Name, apply, number
from kernelproofs.psd.features.rounding import rounded
from kernelproofs.readers.sympy_text import text_of
from kernelproofs.sampling.floats import FloatEvaluator
from tests.codegen.reference import compiled_matrix

mp = mpmath.mp.clone()
mp.dps = 60

each_row = pytest.mark.parametrize("row", FUNCTIONS.values(), ids=list(FUNCTIONS))
# All are exact in float32.
GRID = sorted(sign * t for sign in (1, -1) for t in (0.125, 0.5, 0.875, 1, 1.5, 2, 3.25, 6))
GRID.insert(len(GRID) // 2, 0)
OTHERS = [0, 1, 2, -1, 0.5, -0.5, 2.25]
TINY = mp.mpf(10) ** -40
OPERATIONS = {
    "+": lambda *terms: sum(terms),
    "*": lambda *factors: mp.fprod(factors),
    "/": operator.truediv,
    "^": operator.pow,
    "neg": operator.neg,
    "pi": lambda: +mp.pi,
    "abs": abs,
    "integer": mp.isint,
    "and": lambda *parts: all(parts),
    "==": operator.eq,
    "!=": lambda a, b: abs(a - b) > TINY,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def operate(op, *args):
    return (OPERATIONS.get(op) or getattr(mp, op))(*args)


def real(compute, *args):
    """None where mpmath has no finite real value."""
    try:
        value = compute(*args)
    except (ValueError, ZeroDivisionError):
        return None
    if isinstance(value, bool):
        return value
    return mp.re(value) if mp.isfinite(value) and abs(mp.im(value)) < TINY else None


def true(row, args):
    if row.name == "binomial" and mp.isint(args[1]):  # the language's convention, where mpmath takes limits
        return mp.ff(args[0], args[1]) / mp.factorial(args[1]) if args[1] >= 0 else mp.zero
    return real(operate, row.name, *map(mp.mpf, args))


def stated(text, row, args=()):
    arithmetic = Arithmetic(lambda value: mp.mpf(value.numerator) / value.denominator, operate)
    return real(arithmetic.value, text, row, [mp.mpf(arg) for arg in args])


def places(row):
    return list(itertools.product(*(GRID if name == "t" else OTHERS for name in row.arguments)))


def values(row):
    return {args: value for args in places(row) if (value := true(row, args)) is not None}


def moved(row, args, name, to):
    return [to if own == name else arg for own, arg in zip(row.arguments, args, strict=True)]


def close(found, value, error=1e-30):
    return found is not None and abs(found - value) <= error * (1 + abs(value))


def from_ball(ball):
    return mp.mpf(arb(ball).mid().str(50, radius=False))


@each_row
def test_the_domain_and_the_definition(row):
    for args in places(row):
        value = true(row, args)
        if row.domain:
            assert any(stated(case, row, args) for case in row.domain) == (value is not None), args
        if row.pole and stated(row.pole, row, args) == 0:
            assert value is None, args
        if row.definition:
            defined = stated(row.definition, row, args)
            assert defined is None if value is None else close(defined, value), args


@each_row
def test_the_values(row):
    known = values(row)
    for args, value in known.items():
        t = args[row.arguments.index("t")]
        if row.parity:
            assert close(true(row, moved(row, args, "t", -t)), row.parity * value), args
        if row.sign:
            assert mp.sign(stated(row.sign, row, args)) == mp.sign(value), args
        for end, side in ((row.range.low, 1), (row.range.high, -1)):
            if end is not None:
                room = side * (value - stated(end, row))
                assert room > 0 if row.range.is_open else room >= 0, args
        if row.bessel and t > 0 and args[0] >= 0:
            order, half = mp.mpf(args[0]), mp.mpf(t) / 2
            assert close(half**order * mp.hyp0f1(order + 1, row.bessel * half**2) / mp.gamma(order + 1), value)
    if row.is_increasing:
        assert all(a < b for a, b in itertools.pairwise(known.values()))
        assert [t for (t,) in known] == [t for t in GRID if (t,) >= min(known) and (t,) <= max(known)]
    if row.at_infinity:
        assert close(true(row, [10**40]), stated(row.at_infinity, row))


@each_row
def test_continuity_and_the_derivative(row):
    for args, value in values(row).items():
        for name, step in itertools.product(row.continuous, (TINY, -TINY)):
            near = true(row, moved(row, args, name, args[row.arguments.index(name)] + step))
            assert near is None or close(near, value, 1e-9), (args, name)
        is_analytic = row.is_meromorphic or (row.analytic and stated(row.analytic, row, args))
        slope = row.derivative and stated(row.derivative, row, args)
        if is_analytic or slope is not None:
            t, step = args[row.arguments.index("t")], mp.mpf(10) ** -25
            sides = [true(row, moved(row, args, "t", t + side * step)) for side in (1, -1)]
            if is_analytic:
                assert close((sides[0] - value) / step, (value - sides[1]) / step, 1e-15), args
            if row.derivative and None not in sides:
                assert close(slope, (sides[0] - sides[1]) / (2 * step), 1e-15), args


@each_row
def test_a_meromorphic_function_has_no_cut(row):
    """A cut of one of these functions would lie on an axis."""
    for t, turn in itertools.product(GRID, (1, 1j)) if row.is_meromorphic else ():
        sides = [operate(row.name, (t + 0.03 + side * TINY * 1j) * turn) for side in (1, -1)]
        assert close(*sides, 1e-20)


@each_row
def test_arb(row):
    for args in places(row):
        with balls.precision(200):
            arguments = [balls.exact(Fraction(arg)) for arg in args]
            if (value := true(row, args)) is None:
                with pytest.raises(balls.Undefined):
                    balls.FUNCTIONS[row.name](*arguments)
            else:
                assert close(from_ball(balls.FUNCTIONS[row.name](*arguments)), value), args


@each_row
def test_numpy(row):
    known, node = values(row), apply(row.name, *map(Name, row.arguments))
    columns = dict(zip(row.arguments, np.array(list(known), float).T, strict=True))
    with np.errstate(all="ignore"):
        found, (bounded, errors) = FloatEvaluator(1, columns, 1)(node), rounded(node, columns)
    for k, (args, value) in enumerate(known.items()):
        is_scipys_convention = row.name == "binomial" and args[0] < 0
        assert is_scipys_convention or close(found[k], value, 1e-13), args
        if np.ndim(bounded) and np.isfinite(bounded[k] + errors[k]):
            assert abs(bounded[k] - value) <= errors[k], args


@each_row
def test_normal_forms(row):
    """The value, its bounds and its derivative, wherever the algebra gives them."""
    decided = 0
    for args, value in values(row).items():
        translator = conditions.scope(1, {}, [])
        try:
            form = translator.scalar(apply(row.name, *(number(Fraction(arg)) for arg in args)))
        except Stuck:
            continue
        decided += 1
        with balls.precision(200):
            assert close(from_ball(Evaluator(1, {})(display.as_tree(form))), value), args
        reach = translator.facts.bounds(form)
        assert float(reach.low) - 1e-12 <= value <= float(reach.high) + 1e-12, args
    assert decided > len(values(row)) / 2
    for args in set(places(row)) - set(values(row)):
        with pytest.raises(Stuck):
            conditions.scope(1, {}, []).scalar(apply(row.name, *(number(Fraction(arg)) for arg in args)))


@each_row
def test_expansions(row):
    """At 1/2 + t and at t, as t falls to 0. A function may give up, but may not be wrong."""
    step = mp.mpf(10) ** -6
    for centre in (Fraction(1, 2), Fraction(0)):
        path = Series.of([(UNIT, balls.exact(centre)), ((Fraction(1), 0), balls.exact(1))])
        try:
            with balls.precision(200):
                series = EXPANSIONS[row.name](
                    *moved(row, [Series.constant(balls.exact(2))] * len(row.arguments), "t", path)
                )
                terms = [from_ball(c) * step ** float(a) * (-mp.log(step)) ** k for (a, k), c in series.terms.items()]
        except ArithmeticError:
            continue
        value = true(row, moved(row, [2] * len(row.arguments), "t", float(centre) + step))
        assert abs(sum(terms) - value) <= 1e4 * step ** float(min(series.order, 6))


def kernel_of(row):
    """t is x*z, so that the function is computed for each pair. Any other argument is the parameter a."""
    return f"{row.name}({', '.join('x*z' if name == 't' else 'a' for name in row.arguments)})"


@each_row
def test_sympy_in_and_out(row):
    expression = to_sympy(read_kernel(kernel_of(row), 1).tree).xreplace({X[1]: sp.Symbol("x"), Z[1]: sp.Symbol("z")})
    back = read_kernel(text_of(expression), 1).tree
    given = {"x": Fraction(1, 2), "z": Fraction(1), "a": Fraction(2)}
    value = true(row, moved(row, [2] * len(row.arguments), "t", 0.5))
    assert close(mp.mpf(expression.subs({s: given[s.name] for s in expression.free_symbols}).evalf(40)), value)
    with balls.precision(200):
        assert close(from_ball(Evaluator(1, {name: balls.exact(v) for name, v in given.items()})(back)), value)


@each_row
def test_generated_code_and_the_certificate(row):
    points, everything = np.array([[t] for t in GRID], float), np.arange(len(GRID))
    column = GRID.index(1)
    for other in (2, 0.5) if len(row.arguments) > 1 else (None,):
        parameters = {} if other is None else {"a": other}
        wanted = [true(row, moved(row, [other] * len(row.arguments), "t", t)) for t in GRID]
        for dtype, error in ((np.float64, 1e-13), (np.float32, 1e-5)):
            found = compiled_matrix(read_kernel(kernel_of(row), 1), parameters, points, dtype)[:, column]
            for t, one, value in zip(GRID, found.tolist(), wanted, strict=True):
                assert not np.isfinite(one) if value is None else close(one, value, error), (t, dtype)
        inside = everything[[value is not None for value in wanted]]
        matrix = formula_matrix(kernel_of(row), parameters, points)
        with np.errstate(all="ignore"):
            enclosed = matrix.times(inside, everything[column : column + 1], point([[1.0, 1.0]]))
        for k, low, high in zip(inside, enclosed.lo[:, 0], enclosed.hi[:, 0], strict=True):
            assert low <= wanted[k] <= high, GRID[k]
            assert high - low <= 1e-6 * (1 + abs(wanted[k])), GRID[k]


def test_expm1_is_accurate_near_zero():
    kernel = read_kernel("expm1(x*z)/(x*z)", 1)
    for dtype, error in ((np.float64, 1e-15), (np.float32, 1e-6)):
        assert compiled_matrix(kernel, {}, [[1e-10], [0.0]], dtype) == pytest.approx(np.ones((2, 2)), rel=error)
    assert FloatEvaluator(1, {"x": np.float64(1e-10), "z": np.float64(1e-10)}, 0)(kernel.tree) == pytest.approx(1)
    with balls.precision(64):
        assert balls.FUNCTIONS["expm1"](balls.exact(Fraction(1, 10**40))).rel_accuracy_bits() > 50


@pytest.mark.parametrize(
    ("claim", "assume", "status"),
    [
        ("expm1(2*t) == expm1(t)*(expm1(t) + 2)", [], "proved"),
        ("expm1(t) == t", [], "refuted"),
        ("diff(besseli(0, t), t) == besseli(1, t)", [], "proved"),
        ("besseli(2, t) == besseli(0, t) - 2*besseli(1, t)/t", ["t > 0"], "proved"),
        ("besseli(2, t) == 2*besseli(1, t)/t - besseli(0, t)", ["t > 0"], "refuted"),
        ("besseli(1/2, t) == sqrt(2/(pi*t))*sinh(t)", ["t > 0"], "proved"),
        ("sum(t^(2*k)/factorial(k)^2, k, 0, oo) == besseli(0, 2*t)", [], "proved"),
        ("expm1(a) > 0", ["expm1(a) > 1"], "proved"),
        # A name that is not reserved keeps the meaning that the question gives it.
        ("expm1(a) == 2*a", ["expm1(t) = 2*t"], "proved"),
        ("besseli(a) == a + expm1", ["besseli(t) = t + expm1"], "proved"),
        ("2 expm1 a == 2*a*expm1", [], "proved"),
    ],
)
def test_claims(claim, assume, status):
    assert kp.prove(claim, assume=assume).status == status


def test_a_declared_function_is_not_the_built_in_one():
    assert kp.prove("expm1(0) == 0", functions={"expm1": "scalar"}).status != "proved"
    assert kp.prove("besseli(t)^2 >= 0", functions={"besseli": "scalar"}).status == "proved"


@pytest.mark.parametrize(
    ("formula", "status"),
    [
        ("expm1(dot(x,z))", "proved"),
        ("expm1(-norm(x-z)^2)", "refuted"),
        ("besseli(0, dot(x,z))", "proved"),
        ("besseli(1, norm(x-z))/norm(x-z)", "refuted"),
    ],
)
def test_kernels(formula, status):
    assert kp.check_psd(formula).status == status


def test_nothing_is_assumed_of_a_bare_row():
    """In a new process, since the back ends read the table when they are imported."""
    script = Path(__file__).with_name("bare_row.py")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == []


@pytest.mark.parametrize(
    "name", [name for name, row in FUNCTIONS.items() if row.definition and not row.name_in("ballmath")]
)
@pytest.mark.parametrize("t", [1e8, -1e8, 1e-8, -1e-8])
def test_a_definition_that_certificates_use_does_not_cancel(name, t):
    row = FUNCTIONS[name]
    with balls.precision(53), contextlib.suppress(balls.Undefined):
        value = arb(balls.ARITHMETIC.value(row.definition, row, [balls.exact(Fraction(t))] * len(row.arguments)))
        assert value.rad() <= 1e-6 * (1 + abs(value.mid()))
