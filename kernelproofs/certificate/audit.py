"""`certify`, and the certificate that it returns."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np

from kernelproofs.certificate.bounds import bounds
from kernelproofs.certificate.intervals import point
from kernelproofs.certificate.matrix import kernel_matrix
from kernelproofs.certificate.problems import formulation, problems, row_weights
from kernelproofs.certificate.support import extended, support_rows
from kernelproofs.certificate.wrappers import unwrap
from kernelproofs.estimators.inputs import input_errors
from kernelproofs.explanation import text
from kernelproofs.explanation.blocks import MAX_ROWS, Card, Grid, Panel, Shown
from kernelproofs_solvers import threads

_WORST_ROWS = 5
_ARITHMETIC = "float64 arithmetic follows IEEE 754, and BLAS sums products in some order"
_VALIDITY = "the kernel is symmetric and (conditionally) positive semidefinite on these rows, which was not proved"


@dataclass(frozen=True)
class Part:
    """The bounds for one decision function: for a classifier, one pair of classes."""

    name: str
    lower: float
    upper: float
    kkt_violation: float


@dataclass(frozen=True)
class Certificate(Shown):
    """`lower` <= the least value of the primal objective <= `upper`, summed over the pairs of classes.

    `gap` is at least `upper - lower`. `kkt_violation` is in the units of `tol`, and `worst_rows` holds
    (row of X, its violation), worst first. `infeasibility` is the most that any multiplier had to move
    to meet the dual's constraints.
    """

    formulation: str
    lower: float
    upper: float
    gap: float
    kkt_violation: float
    infeasibility: float
    worst_rows: tuple[tuple[int, float], ...]
    parts: tuple[Part, ...]
    assumptions: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data. JSON has no infinity, so a bound that is infinite is None."""
        return dict(json.loads(json.dumps(asdict(self)), parse_constant=lambda _: None))

    def __str__(self) -> str:
        assumed = [f"  - {assumption}" for assumption in self.assumptions]
        return "\n".join(text.lines([self._headline(), self._figures(), "This assumes that:", *assumed]))

    def page_items(self) -> list[Card]:
        panels = [Panel("Distance from the optimum", [self._figures()])]
        panels.append(Panel("This assumes that", [f"• {assumption}" for assumption in self.assumptions]))
        if len(self.parts) > 1:
            rows = [(part.name, bracket(part.lower, part.upper)) for part in self.parts[:MAX_ROWS]]
            table = Grid(("Classes", "The optimum lies in"), rows, len(self.parts) - len(rows))
            panels.append(Panel("Each pair of classes", [table], folds=True))
        return [Card("certificate", self._headline(), panels=panels)]

    def _headline(self) -> str:
        summed = f", summed over {len(self.parts)} pairs of classes," if len(self.parts) > 1 else ""
        return f"The optimal {self.formulation} objective{summed} lies in {bracket(self.lower, self.upper)}."

    def _figures(self) -> Grid:
        rows = [
            ("duality gap", _rounded(self.gap, 3, ROUND_CEILING)),
            ("KKT violation", _rounded(self.kkt_violation, 3, ROUND_CEILING)),
            ("infeasibility", f"{self.infeasibility:.2g}"),
            ("worst rows", ", ".join(f"{row} ({violation:.2g})" for row, violation in self.worst_rows) or "none"),
        ]
        return Grid((), rows)


def certify(model: Any, X: Any, y: Any = None, sample_weight: Any = None) -> Certificate:
    """Bound the optimum of the problem that a fitted SVM was asked to solve, and say how near the model is to it.

    The model is ours or scikit-learn's, and the data and weights are those that `fit` was given.
    A search stands for its best estimator, and a pipeline for its last step, on what the others' `transform` gives.
    """
    transformers, model = unwrap(model)
    kind = formulation(model)
    with input_errors():
        for transformer in transformers:
            X = transformer.transform(X)
    matrix = kernel_matrix(model, X)
    weights = row_weights(sample_weight, matrix.size)
    support = support_rows(model, matrix, weights)
    with_moved = extended(model, matrix, support, is_transformed=bool(transformers))
    matrix = with_moved or matrix
    parts, violations, infeasibility = [], np.zeros(matrix.size), 0.0
    with np.errstate(all="ignore"), threads.own_cores():
        for problem in problems(model, support, y, weights, is_moved=with_moved is not None):
            found = bounds(problem, matrix)
            parts.append(Part(problem.name, found.lower, found.upper, found.kkt_violation))
            violations[problem.rows] = np.maximum(violations[problem.rows], found.violations)
            infeasibility = max(infeasibility, found.infeasibility)
        lower = float(point([part.lower for part in parts]).sum().lo)
        upper = float(point([part.upper for part in parts]).sum().hi)
        gap = float((point(upper) - point(lower)).hi)
    rows = np.argsort(-violations, kind="stable")[:_WORST_ROWS]
    worst = tuple((int(row), float(violations[row])) for row in rows if violations[row] > 0)
    unproved = () if matrix.is_proved else (_VALIDITY,)
    assumptions = (*unproved, _ARITHMETIC, *matrix.assumptions)
    kkt = max(part.kkt_violation for part in parts)
    return Certificate(kind, lower, upper, gap, kkt, infeasibility, worst, tuple(parts), assumptions)


def bracket(lower: float, upper: float) -> str:
    return f"[{_rounded(lower, 13, ROUND_FLOOR)}, {_rounded(upper, 13, ROUND_CEILING)}]"


def _rounded(value: float, digits: int, direction: str) -> str:
    """Rounded away from the optimum, so that what is printed is a bound too."""
    return f"{float(Context(digits, direction).create_decimal(Decimal(value))):.{digits}g}"
