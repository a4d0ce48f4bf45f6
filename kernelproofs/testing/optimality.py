"""The KKT conditions of a case, recomputed from its exact kernel matrix, and the check of its certificate."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kernelproofs.certificate.bounds import bounds
from kernelproofs.certificate.matrix import formula_matrix
from kernelproofs.certificate.problems import RULES, FittedProblem
from kernelproofs.testing.cases import Array, Case, Fit
from kernelproofs.testing.kernels import require
from kernelproofs.testing.reference import ACCURACY, optimum

# The relative error allowed where only rounding is at work.
ROUNDING = 2.0**-40


def unscaled(case: Case, fit: Fit) -> tuple[Fit, float]:
    """The fit in the units of its dual problem, and the factor. NuSVC divides its solution by the margin."""
    size = abs(fit.coefficients).sum()
    rho = case.total / size if case.formulation == "NuSVC" and size else 1.0
    return Fit(rho * fit.coefficients, rho * fit.intercept), rho


def allowance(case: Case, fit: Fit) -> float:
    """How far a KKT condition may be off: `tol`, and what float64 cannot resolve in the function's values."""
    sizes = np.sqrt(abs(case.gram.diagonal()))
    largest = sizes.max() * (sizes @ abs(unscaled(case, fit)[0].coefficients)) + abs(case.target).max()
    return float(case.tol + ROUNDING * largest)


def allowed_gap(case: Case, fit: Fit) -> float:
    """Each multiplier adds to the duality gap at most its bound times its violation."""
    return float(4 * allowance(case, fit) * case.bounds.sum())


def assert_feasible(case: Case, fit: Fit) -> None:
    """The multipliers have the right signs, lie within their bounds, and meet the equality constraints."""
    require(np.isfinite([*fit.coefficients, fit.intercept]).all(), "the solution is not finite")
    beta, (rows, signs) = unscaled(case, fit)[0].coefficients, case.variables
    require(case.is_regression or (signs * beta[rows] >= 0).all(), "a multiplier has the wrong sign")
    row = np.argmax(excess := abs(beta) - case.bounds * (1 + ROUNDING))
    require(excess[row] <= 0, f"row {row} has the multiplier {beta[row]}, beyond its bound {case.bounds[row]}")
    slack, size = ROUNDING * case.bounds.sum(), abs(beta).sum()
    if case.formulation != "OneClassSVM":
        require(abs(beta.sum()) <= slack, f"the signed multipliers sum to {beta.sum()}, not 0")
    if "nu" in case.settings:
        # NuSVR may leave part of its total unspent; complementary slackness then closes the tube.
        is_met = case.total - slack <= size or case.formulation == "NuSVR"
        require(is_met and size <= case.total + slack, f"the multipliers sum to {size}, not {case.total}")


def assert_stationary(case: Case, fit: Fit) -> None:
    """A row whose multiplier is strictly between its bounds lies on the margin."""
    state = _state(case, fit)
    state.require(state.can_rise & state.can_fall, abs(state.shortfall), "is free, but off the margin")


def assert_complementary(case: Case, fit: Fit) -> None:
    """A row with no multiplier has no loss, and one whose multiplier is at its bound is not clear of the margin."""
    state = _state(case, fit)
    state.require(~state.can_fall, state.shortfall, "has no multiplier, but violates the margin")
    state.require(~state.can_rise, -state.shortfall, "is at its bound, but clears the margin")


def assert_optimal(case: Case, fit: Fit) -> None:
    """All of the KKT conditions."""
    assert_feasible(case, fit)
    assert_stationary(case, fit)
    assert_complementary(case, fit)


def assert_certified(case: Case, fit: Fit, *, is_tight: bool = True) -> None:
    """The fit's certificate encloses the high-precision optimum, and is as narrow as `tol` implies."""
    count = len(case.y)
    sides = case.y if case.formulation.endswith("SVC") else np.full(count, float(not case.is_regression))
    rows = np.arange(count)
    data = rows, rows, sides, case.target, case.weights, np.ones(count), fit.coefficients, fit.intercept
    problem = FittedProblem(case.formulation, RULES[case.formulation], *data, **case.settings)
    found, best = bounds(problem, formula_matrix(case.kernel, case.kernel_params, case.X)), optimum(case)
    holds = found.lower - ACCURACY <= best <= found.upper + ACCURACY
    require(holds, f"the optimum {float(best)!r} is outside the certificate [{found.lower!r}, {found.upper!r}]")
    gap, allowed = found.upper - found.lower, allowed_gap(case, fit)
    require(gap <= allowed or not is_tight, f"the duality gap is {gap:.3g}, where tol allows {allowed:.3g}")


@dataclass(frozen=True)
class _State:
    """For each multiplier: its row, whether it can move, and how far its row falls short of the margin."""

    rows: Array
    can_rise: Array
    can_fall: Array
    shortfall: Array
    allowed: float

    def require(self, chosen: Array, errors: Array, fault: str) -> None:
        worst = np.argmax(errors := np.where(chosen, errors, 0))
        message = f"row {self.rows[worst]} {fault} by {errors[worst]:.3g}, where tol allows {self.allowed:.3g}"
        require(errors[worst] <= self.allowed, message)


def _state(case: Case, fit: Fit) -> _State:
    (plain, rho), (rows, signs) = unscaled(case, fit), case.variables
    alpha = np.maximum(0, signs * plain.coefficients[rows])
    can_rise, can_fall = alpha < case.bounds[rows] * (1 - ROUNDING), alpha > 0
    shortfall = signs * (case.target - case.gram @ plain.coefficients - plain.intercept)[rows]
    margin = -rho if case.formulation == "NuSVC" else case.settings.get("epsilon", 0.0)
    if case.formulation == "NuSVR" and alpha.sum() >= case.total * (1 - 1e-9):
        # The model does not give its tube's width, so take the middle of the widths that the multipliers allow.
        margin = max(0, (shortfall[can_rise].max() + shortfall[can_fall].min()) / 2)
    return _State(rows, can_rise, can_fall, shortfall - margin, allowance(case, fit))
