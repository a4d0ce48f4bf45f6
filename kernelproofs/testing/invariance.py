"""Changes to a case that must not change its solution. Multipliers need not be unique, but the function is."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from kernelproofs.codegen.plan import plan
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.testing.cases import Array, Case, Fit, Solver
from kernelproofs.testing.kernels import require
from kernelproofs.testing.optimality import allowed_gap, assert_optimal, unscaled


def assert_ignores_row_order(solver: Solver, case: Case) -> None:
    order = np.random.default_rng(0).permutation(len(case.y))
    _assert_same(solver, case, _gathered(solver(case.on_rows(order)), order, case), "reordering the rows")


def assert_weights_are_copies(solver: Solver, case: Case) -> None:
    """Weight k equals k copies of the row, so weight 0 equals no row. A fraction is shared among its copies."""
    counts = np.ceil(np.minimum(case.weights, 4)).astype(int)
    rows = np.repeat(np.arange(len(counts)), counts)
    copies = replace(case.on_rows(rows), weights=case.weights[rows] / counts[rows])
    _assert_same(solver, case, _gathered(solver(copies), rows, case), "copying rows in place of weighting them")


def assert_scales_with_y(solver: Solver, case: Case, factor: float = 2.0**-30) -> None:
    """In regression, new units for y, C and epsilon give the same function in those units, at the same `tol`."""
    if case.is_regression:
        # For a small y, `tol` is relative to its spread.
        spread = float(np.ptp(case.y[case.weights > 0]))
        settings = {name: value * (1 if name == "nu" else factor) for name, value in case.settings.items()}
        fit = solver(replace(case, y=case.y * factor, settings=settings))
        scaled_back = Fit(fit.coefficients / factor, fit.intercept / factor)
        _assert_same(solver, replace(case, tol=case.tol * max(1, spread)), scaled_back, "changing the units of y")


def assert_ignores_shift(solver: Solver, case: Case) -> None:
    """A kernel of x - z alone gives the same function when all the points move far from the origin."""
    if plan(read_kernel(case.kernel, case.X.shape[1]).tree).is_stationary:
        shift = 2.0**24 * (abs(case.X).max(axis=0) + 1)
        # Moving there and back rounds the points, so that both cases have exactly the same differences.
        near = replace(case, X=case.X + shift - shift)
        _assert_same(solver, near, solver(replace(case, X=case.X + shift)), "shifting the points")


def _gathered(fit: Fit, rows: Array, case: Case) -> Fit:
    return Fit(np.bincount(rows, fit.coefficients, len(case.y)), fit.intercept)


def _assert_same(solver: Solver, case: Case, other: Fit, change: str) -> None:
    """A function whose duality gap is g lies within sqrt(2 g) of the optimal one, in the kernel's norm."""
    try:
        assert_optimal(case, other)
    except AssertionError as error:
        raise AssertionError(f"after {change}, {error}") from None
    fits = solver(case), other
    first, second = (case.gram @ unscaled(case, fit)[0].coefficients for fit in fits)
    allowed = sum(math.sqrt(2 * allowed_gap(case, fit) * abs(case.gram).max()) for fit in fits)
    distance = abs(first - second).max()
    require(distance <= allowed, f"{change} moves the function by {distance:.3g}, where tol allows {allowed:.3g}")
