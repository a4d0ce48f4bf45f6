import re

import numpy as np
import pytest
from hypothesis import given, settings
from numba.core import event

from kernelproofs.codegen.compiled import compile_kernel, compile_tile
from kernelproofs.codegen.source import generate
from kernelproofs.formula.kernel import read_kernel
from tests.codegen import cases
from tests.codegen.reference import assert_matches, compiled_matrix

# Between them these use every kind of statement, and every function, that the generator prints.
SAMPLE = [
    (f"{cases.MATERN} + besselj(1, norm(x-z))/norm(x-z) + binomial(dot(x,x), 2)", {"nu": 40.5, "l": 2}),
    (f"{cases.ARC_COSINE} + sum(w[k]*prod(cos(k*(x[i]-z[i])/l[i])), k, 1, q)", {"w": [1, 2], "l": [1, 2, 4], "q": 2}),
    ("sum(min(log(1+x[i]^2), log(1+z[i]^2))) + sinc(x1-z1) + tanh(x2*z2) + (3+sign(dot(x,z)))^a", {"a": 0.5}),
    # Nested powers of x alone, left in the inner loop, stall LLVM's vectoriser for many minutes.
    ("exp(-abs((1 + abs(x1)^a)^b - (1 + abs(z1)^a)^b))", {"a": 0.5, "b": 3}),
]


def check(kernel, values, points):
    for dtype in (np.float64, np.float32):
        assert_matches(compiled_matrix(kernel, values, points, dtype), kernel, values, points)


@pytest.mark.parametrize(("formula", "values"), SAMPLE)
def test_sample(formula, values):
    check(read_kernel(formula, 3), values, cases.WITH_ORIGIN[:3])


@settings(max_examples=settings.default.max_examples // 12)
@given(cases.formulas(), cases.grids())
def test_random_formulas(formula, points):
    kernel, values = cases.read(formula, points), {"a": 0.75, "w": [0.5, 2.0]}
    assert_matches(compiled_matrix(kernel, values, points), kernel, values, points)


@pytest.mark.skipif(settings.default.derandomize, reason="minutes of compiling; use --hypothesis-profile=explore")
def test_every_case(rng):
    for case in cases.CATALOGUE:
        check(*cases.instance(case, rng))
    for formula, values, points in cases.SINGULAR + cases.STRUCTURED:
        check(cases.read(formula, points), values, points)


def test_rounding_is_forgiven_but_a_violation_is_not():
    points = [[1 + 2e-16, 0], [1 + 1e-12, 0]]
    matrix = compiled_matrix(read_kernel("acos(dot(x,z)) + max(sqrt(1-dot(x,z)), 1)", 2), {}, points)
    assert matrix[0, 0] == 1
    assert np.isnan(matrix[1]).all()


def test_a_new_gamma_compiles_nothing():
    first = compile_kernel(read_kernel("rbf"), {"gamma": 1}, 1)
    compiled_matrix(read_kernel("rbf"), {"gamma": 1}, [[0], [1]])
    with event.install_recorder("numba:run_pass") as passes:
        second = compile_kernel(read_kernel("rbf"), {"gamma": 3}, 1)
        matrix = compiled_matrix(read_kernel("rbf"), {"gamma": 3}, [[0], [1]])
    assert not passes.buffer
    assert first.address(np.float64) == second.address(np.float64)
    assert matrix[0, 1] == pytest.approx(np.exp(-3), rel=1e-15)


@pytest.mark.parametrize(("dtype", "name"), [(np.float32, "float"), (np.float64, "double")])
def test_the_inner_loop_is_vectorised(dtype, name, tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELPROOFS_CACHE", str(tmp_path))
    formula = "exp(-dot(x,z)^2) + log(2 + sin(dot(x,z))) + tanh(dot(x,z)) + (2 + cos(dot(x,z)))^a"
    kernel = read_kernel(formula)
    code = compile_tile(kernel, generate(kernel).text, dtype).inspect_llvm()
    assert re.search(rf"fdiv [a-z ]*<\d+ x {name}>", code)
    assert not re.search(r"@(llvm\.)?(exp|log|sin|cos|tanh|pow)f?[.(]", code)
    assert name == "double" or not re.search(r"fmul [a-z ]*(<\d+ x )?double", code)
