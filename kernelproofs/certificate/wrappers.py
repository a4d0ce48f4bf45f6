"""Finds the machine inside pipelines and searches."""

from __future__ import annotations

from typing import Any

from sklearn.pipeline import Pipeline

from kernelproofs.errors import InputError


def unwrap(model: Any) -> tuple[list[Any], Any]:
    """The transformers that the data passes through, in order, and the estimator that it reaches."""
    transformers = []
    while True:
        if isinstance(model, Pipeline):
            # A step that is switched off is None or "passthrough".
            transformers += [step for _, step in model.steps[:-1] if hasattr(step, "transform")]
            model = model.steps[-1][1]
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        elif hasattr(model, "refit"):
            cause = "it is not fitted" if model.refit else "it has refit=False"
            raise InputError(f"the {type(model).__name__} holds no model to certify, as {cause}")
        else:
            return transformers, model
