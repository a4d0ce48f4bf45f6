"""Floating-point values that can show their own rounding errors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelproofs.formula.tree import Apply, Node
from kernelproofs.sampling.floats import Array, FloatEvaluator

__all__ = ["Array", "Floats"]

_NOISE = np.random.default_rng(0).uniform(1 - 2.0**-51, 1 + 2.0**-51, 1009)


@dataclass(frozen=True)
class Floats(FloatEvaluator):
    """With `noisy`, every result is disturbed by a rounding error, which shows how far the value can be trusted."""

    noisy: bool = False

    def __call__(self, node: Node) -> Any:
        value = super().__call__(node)
        if self.noisy and isinstance(node, Apply) and node.op != "coordinate" and np.ndim(value):
            return value * np.resize(_NOISE, np.shape(value))
        return value
