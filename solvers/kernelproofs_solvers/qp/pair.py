"""The two-variable step, in plain arithmetic: the solver compiles it and the ledger proves it."""

from __future__ import annotations

from typing import Any


def pair_step(score_i: Any, score_j: Any, curvature: Any) -> tuple[Any, Any]:
    """The changes to beta_i and beta_j, before clipping to their bounds.

    A score is the derivative of the dual in that variable, and the curvature is K_ii + K_jj - 2 K_ij.
    """
    step = (score_i - score_j) / curvature
    return step, -step
