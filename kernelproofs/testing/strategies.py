"""Strategies for valid kernels, awkward points, and training problems made of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from kernelproofs.certificate.problems import FORMULATIONS, SETTINGS
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.testing.cases import Array, Case

KernelChoice = tuple[str, dict[str, Any]]

# Each is positive semidefinite in every dimension when a and b are positive.
_ATOMS = (
    "exp(-a*norm(x - z)^2)",
    "dot(x, z)",
    "(a*dot(x, z) + b)^2",
    "exp(-a*norm1(x - z))",
    "(1 + a*norm(x - z)^2)^(-b)",
    "sum(min(abs(x[i]), abs(z[i])))",
    "(1 + a*norm(x - z))*exp(-a*norm(x - z))",
    "prod(cos(a*(x[i] - z[i])))",
)
# Each keeps that: a sum, a product, a positive multiple, and f(x) k(x, z) f(z).
_CLOSURES = ("({0}) + ({1})", "({0})*({1})", "b*({0})", "({0})/sqrt((1 + dot(x, x))*(1 + dot(z, z)))")


def _magnitudes(least: int, most: int) -> st.SearchStrategy[float]:
    return st.builds(lambda digit, power: digit * 10.0**power, st.sampled_from([1, 2.5, 7]), st.integers(least, most))


@st.composite
def valid_kernels(draw: st.DrawFn, max_operations: int = 2) -> KernelChoice:
    """A PSD formula and its `kernel_params`. Each new formula is compiled; with no operations there are only eight."""
    formula = draw(st.sampled_from(_ATOMS))
    for closure in draw(st.lists(st.sampled_from(_CLOSURES), max_size=max_operations)):
        formula = closure.format(formula, draw(st.sampled_from(_ATOMS)))
    return formula, {name: draw(_magnitudes(-2, 0)) for name in read_kernel(formula).parameters}


@st.composite
def point_sets(draw: st.DrawFn, min_rows: int = 2, max_rows: int = 10, max_features: int = 3) -> Array:
    """Rows that may be duplicated, nearly so, or collinear, with features on scales from 10^-6 to 10^3."""
    count, features = draw(st.integers(min_rows, max_rows)), draw(st.integers(1, max_features))
    X = draw(arrays(float, (count, features), elements=st.integers(-24, 24), fill=st.nothing())) / 8
    row = st.integers(0, count - 1)
    # A row is moved along the line between two others: onto one, next to it, between them or beyond.
    for i, j, k, share in draw(st.lists(st.tuples(row, row, row, st.sampled_from([0, 1e-9, 0.5, 3])), max_size=4)):
        X[i] = X[j] + share * (X[k] - X[j])
    scales = st.lists(_magnitudes(-6, 2), min_size=features, max_size=features)
    return X * draw(st.just(1.0) | scales)


@st.composite
def cases(
    draw: st.DrawFn,
    formulations: Sequence[str] = FORMULATIONS,
    kernels: st.SearchStrategy[KernelChoice] | None = None,
    points: st.SearchStrategy[Array] | None = None,
) -> Case:
    """A feasible training problem with two classes or a real target, and weights that may be zero or fractions."""
    formulation = draw(st.sampled_from(formulations))
    formula, kernel_params = draw(valid_kernels() if kernels is None else kernels)
    X = draw(point_sets() if points is None else points)

    def column(elements: st.SearchStrategy[float]) -> Array:
        return draw(arrays(float, len(X), elements=elements, fill=st.nothing()))

    weights = column(st.sampled_from([1, 2, 0, 3, 0.25, 100])) if draw(st.booleans()) else np.ones(len(X))
    weights[:2] += weights[:2] == 0
    if formulation.endswith("SVR"):
        y = column(st.integers(-16, 16)) / 8 * draw(_magnitudes(-2, 2))
    else:
        y = np.array([1.0, -1.0, *column(st.sampled_from([1, -1]))[2:]])
    most = 2 * min(weights[y > 0].sum(), weights[y < 0].sum()) / weights.sum() if formulation == "NuSVC" else 1
    choices = {
        "C": _magnitudes(-3, 3),
        "nu": st.integers(1, 15 if formulation == "NuSVC" else 16).map(lambda k: float(k / 16 * most)),
        "epsilon": st.sampled_from([0.1, 0.0, 1.0]),
    }
    settings = {name: draw(choices[name]) for name in SETTINGS[formulation]}
    return Case(formulation, formula, kernel_params, X, y, weights, settings)
