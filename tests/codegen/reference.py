"""A kernel's value in mpmath, straight from the syntax tree. It shares nothing with SymPy or the generator."""

import math
import random

import mpmath
import numpy as np

from kernelproofs.codegen.compiled import compile_kernel, load
from kernelproofs.codegen.source import generate
from kernelproofs.formula.tree import Name, Number
from kernelproofs_solvers.matrices.gram import DenseGram

mp = mpmath.mp.clone()
mp.dps = 250
NUDGE = mp.mpf(10) ** -100

FUNCTIONS = {
    "+": lambda *terms: sum(terms[1:], terms[0]),
    "neg": lambda value: -value,
    "*": lambda *factors: scalar(math.prod(factors)),
    "/": lambda top, bottom: top / bottom,
    "^": lambda base, exponent: base**exponent,
    "pi": lambda: +mp.pi,
    "abs": abs,
    "min": min,
    "max": max,
    "dot": lambda u, v: mp.fdot(u, v),
    "norm": lambda u: mp.norm(u, 2),
    "norm1": lambda u: mp.norm(u, 1),
    "coordinate": lambda u, i: u[int(i) - 1],
    "list": lambda *rows: mp.matrix([list(row) if isinstance(row, mp.matrix) else row for row in rows]),
    "transpose": lambda value: value.T,
    "inv": lambda value: value**-1,
    "trace": lambda value: sum(value[k, k] for k in range(value.rows)),
    "normal": lambda p, m, c: mp.exp(-mp.fdot(p - m, c**-1 * (p - m)) / 2) / mp.sqrt(mp.det(2 * mp.pi * c)),
}


def scalar(value):
    return value[0] if isinstance(value, mp.matrix) and value.rows == value.cols == 1 else value


def evaluate(node, names, noise):
    if isinstance(node, Number):
        return mp.mpf(node.value.numerator) / node.value.denominator
    if isinstance(node, Name):
        return names[node.name]
    if node.op == "I":
        return mp.eye(int(names["n"]))
    if node.op == "member":
        family = names[node.args[0].name]
        return family[int(evaluate(node.args[1], names, exact)) - 1] if isinstance(family, mp.matrix) else family
    if node.op in ("sum", "prod"):
        body, variable, *limits = node.args
        first, last = (int(evaluate(limit, names, exact)) for limit in limits)
        terms = [evaluate(body, {**names, variable.name: mp.mpf(k)}, noise) for k in range(first, last + 1)]
        return noise(mp.fsum(terms) if node.op == "sum" else mp.fprod(terms))
    args = [evaluate(arg, names, noise) for arg in node.args]
    if node.op.startswith("bessel") or node.op in ("gamma", "binomial", "factorial"):
        with mp.workdps(30):
            return noise(getattr(mp, node.op)(*args))
    return noise((FUNCTIONS.get(node.op) or getattr(mp, node.op))(*args))


def exact(value):
    return value


def value_at(kernel, values, x, z, noise=exact):
    """At a singular point, the value very near it."""
    names = {name: mp.matrix(list(v)) if np.ndim(v) else mp.mpf(v) for name, v in values.items()} | {"n": len(x)}
    for nudge in (0, NUDGE):
        for name, point, speed in (("x", x, 1), ("z", z, mp.e)):
            moved = [noise(mp.mpf(t)) + nudge * speed * mp.sqrt(k + 2) ** speed for k, t in enumerate(point)]
            names[name] = scalar(mp.matrix(moved)) if kernel.dim == 1 else mp.matrix(moved)
        try:
            if mp.isfinite(value := evaluate(kernel.tree, names, noise)):
                return value
        except ZeroDivisionError:
            continue
    return mp.nan


def tolerance(kernel, values, x, z, dtype):
    """How far rounding moves the value: the change when every step errs at random by 16 epsilons, four times over."""
    draw, eps = random.Random(0), float(np.finfo(dtype).eps)

    def noise(value):
        is_whole = not isinstance(value, mp.matrix) and mp.isint(value)
        return value if is_whole else value * (1 + mp.mpf(16 * eps * draw.uniform(-1, 1)))

    true = value_at(kernel, values, x, z)
    change = max(abs(value_at(kernel, values, x, z, noise) - true) for _ in range(6))
    return float(4 * change + 16 * eps * abs(true)) + 1e-30


def compiled_matrix(kernel, values, points, dtype=np.float64):
    points = np.asarray(points, float)
    gram = DenseGram(compile_kernel(kernel, values, points.shape[1]), points)
    return gram.block(np.arange(len(points)), dtype)[:, : len(points)]


def interpreted_matrix(kernel, values, points, dtype=np.float64):
    """The generated source, run by Python. It tests the generator without the wait for a compiler."""
    x = np.asarray(points, dtype)
    matrix, distances = x @ x.T, np.square(x[:, None] - x).sum(axis=2)
    parameters = compile_kernel(kernel, values, x.shape[1]).parameters.astype(dtype)
    with np.errstate(all="ignore"):
        load(generate(kernel).text).tile(
            x, x.T, matrix, distances, parameters, np.ones(len(x), dtype), np.zeros(len(x))
        )
    return matrix


def assert_matches(matrix, kernel, values, points):
    for (i, j), found in np.ndenumerate(matrix):
        true = value_at(kernel, values, points[i], points[j])
        error = abs(float(found) - true)
        is_close = error <= 4 * np.finfo(matrix.dtype).eps * abs(true)
        assert is_close or error <= tolerance(kernel, values, points[i], points[j], matrix.dtype), (
            f"k({points[i]}, {points[j]}) is {mp.nstr(true, 17)}, not {found}, in {matrix.dtype}"
        )
