"""Recognises a formula that is a multiple of dot(x, z) plus a constant, however it is written.

Its decision functions are hyperplanes. They can be fitted on centred data, and evaluated without the kernel.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from kernelproofs.codegen.cache import remembered
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.tree import Apply, Node
from kernelproofs_solvers import tasks

Line = tuple[float, float]  # a multiple of the dot product, and a constant
Arithmetic = Any  # a number, a parameter's name, `_DOT`, or a tuple of "Add", "Mul" or "Pow" and its operands

_ARITHMETIC = {"+", "neg", "*", "/", "^", "dot", "transpose", "sum", "coordinate"}
_DOT = "#dot"


def linear_form(kernel: Kernel, values: Mapping[str, Any], features: int) -> Line | None:
    """The multiple and the constant, or None. `values` must be valid for the kernel."""
    if any(isinstance(node, Apply) and node.op not in _ARITHMETIC for node in kernel.tree.walk()):
        return None
    arithmetic = _in_terms_of_dot(kernel.tree, features)
    try:
        line = None if arithmetic is None else _line(arithmetic, values)
    except (OverflowError, ValueError):
        return None
    return line if line and all(map(math.isfinite, line)) else None


def _line(arithmetic: Arithmetic, values: Mapping[str, Any]) -> Line:
    """Raises ValueError if the arithmetic is not a line, or is not real."""
    if arithmetic == _DOT:
        return 1.0, 0.0
    if not isinstance(arithmetic, tuple):
        return 0.0, float(values[arithmetic] if isinstance(arithmetic, str) else arithmetic)
    operation, (slopes, constants) = arithmetic[0], zip(*(_line(part, values) for part in arithmetic[1:]), strict=True)
    if operation == "Add":
        return sum(slopes), sum(constants)
    if operation == "Mul" and sum(map(bool, slopes)) <= 1:
        slope = math.prod(slope or constant for slope, constant in zip(slopes, constants, strict=True))
        return slope if any(slopes) else 0.0, math.prod(constants)
    if operation == "Pow" and not slopes[1] and (not slopes[0] or constants[1] in (0, 1)):
        return slopes[0] if constants[1] else 0.0, math.pow(*constants)
    raise ValueError("not a line")


@remembered
def _in_terms_of_dot(tree: Node, features: int) -> Arithmetic | None:
    """The formula in terms of `_DOT`, if it is arithmetic on that alone."""
    tasks.load("sympy")
    import sympy as sp

    from kernelproofs.formula.to_sympy import N, X, Z, parameter, to_sympy

    dot = sp.Dummy(real=True)
    leaves = {**{parameter(name): name for name in tree.names}, dot: _DOT, N: features}

    def is_dot(e: Any) -> bool:
        return isinstance(e, sp.Sum) and e.limits == ((i := e.variables[0], 1, N),) and e.function == X[i] * Z[i]

    def plain(e: Any) -> Arithmetic:
        if e.is_number:
            return float(e) if e.is_real else math.nan
        return leaves.get(e, math.nan) if e.is_Atom else (type(e).__name__, *map(plain, e.args))

    arithmetic = to_sympy(tree).replace(is_dot, lambda _: dot)
    arithmetic = arithmetic.subs(X[1] * Z[1], dot) if features == 1 else arithmetic
    return None if arithmetic.has(sp.Indexed, sp.Sum) else plain(sp.expand_mul(arithmetic, deep=False))
