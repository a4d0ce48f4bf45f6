"""A formula's kernel matrix in high precision, and the test of a kernel against it."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb

from kernelproofs.codegen.compiled import compile_kernel
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.instance import Instance, Point
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.psd.validity import instance_at
from kernelproofs.readers import dispatch
from kernelproofs_solvers.matrices.gram import DenseGram

BITS = 512
_NUDGE = Fraction(1, 2**200)


def require(holds: Any, message: str) -> None:
    """An assertion that `python -O` keeps."""
    if not holds:
        raise AssertionError(message)


def precise_gram(formula: Any, kernel_params: Mapping[str, Any], X: Any) -> Any:
    """An array of Arb's numbers, from the syntax tree. A singular pair takes the value very near it."""
    kernel = read_kernel(dispatch.read(formula).text, X.shape[1])
    instance = instance_at(kernel, X.shape[1], kernel_params)
    points = [tuple(Fraction(float(t)) for t in row) for row in X]
    with balls.precision(BITS):
        return np.array([[_value(instance, x, z) for z in points] for x in points], object)


def assert_valid_kernel(formula: Any, kernel_params: Mapping[str, Any], X: Any, *, tolerance: float = 1e-9) -> None:
    """On these points the kernel is defined, symmetric and PSD, and its compiled code gives its values.

    The compiled values may be off by `tolerance` times the largest one.
    """
    X = np.asarray(X, float)
    try:
        K = precise_gram(formula, kernel_params, X).astype(float)
    except balls.Undefined as reason:
        raise AssertionError(f"the kernel is undefined on these points: {reason}") from None
    size = abs(K).max()
    rounding = 8 * len(K) * np.finfo(float).eps * size
    require(abs(K - K.T).max() <= rounding, f"k(x, z) and k(z, x) differ by {abs(K - K.T).max():.3g}")
    least = np.linalg.eigvalsh(K)[0]
    require(least >= -rounding, f"the kernel matrix has the negative eigenvalue {least:.3g}")
    compiled = compile_kernel(read_kernel(dispatch.read(formula).text, X.shape[1]), kernel_params, X.shape[1])
    error = abs(DenseGram(compiled, X).block(np.arange(len(X)), np.float64)[:, : len(X)] - K).max()
    allowed = tolerance * size + 1e-300
    require(error <= allowed, f"the compiled kernel is off by {error:.3g}, in values up to {size:.3g}")


def _value(instance: Instance, x: Point, z: Point) -> Any:
    def at(x: Point, z: Point) -> Any:
        return arb(Evaluator(instance.n, instance.at(x, z))(instance.kernel.tree)).mid()

    try:
        return at(x, z)
    except balls.Singular:
        return at(tuple(t + _NUDGE for t in x), tuple(t + _NUDGE * (k + 2) for k, t in enumerate(z)))
