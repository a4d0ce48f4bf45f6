"""Builds nodes with their shapes, and refuses operands that do not fit."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

from kernelproofs.errors import FormulaError
from kernelproofs.formula.limits import checked, constant
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import (
    INFINITY,
    ONE,
    SCALAR,
    UNPLACED,
    ZERO,
    Apply,
    Node,
    Shape,
    Size,
    describe,
    is_vector,
    map_children,
)

MAX_MATRIX_POWER = 64


def build(op: str, *args: Node) -> Node:
    """`op` applied to typed operands. Linear algebra on scalars becomes plain arithmetic."""
    if all(arg.shape == SCALAR for arg in args):
        match op, args:
            case "det" | "trace" | "transpose", (value,):
                return value
            case "inv", (value,):
                return build("/", ONE, value)
            case "list", (value,):
                return value
        op = {"dot": "*", "·": "*", "norm": "abs", "norm1": "abs", "|": "abs"}.get(op, op)
    match op, args:
        case "·", (left, right):
            return build("dot" if is_vector(left.shape) and is_vector(right.shape) else "*", left, right)
        case "|", (value,):
            return build("norm" if is_vector(value.shape) else "det", value)
        case "^", (base, exponent) if base.shape[0] == base.shape[1] != 1:
            return _matrix_power(base, exponent)
        case "+" | "==" | "!=" | "dot", _:
            size = next((arg.shape[0] for arg in args if arg.shape[0] not in (1, UNPLACED)), 1)
            args = _with_shaped_zeros(tuple(_placed(arg, size) for arg in args))
        case "*", _ if any(UNPLACED in arg.shape for arg in args):
            args = tuple(_placed(arg, _size_beside(args[:k], args[k + 1 :])) for k, arg in enumerate(args))
        case "normal", (point, mean, covariance):
            args = (*_with_shaped_zeros((point, mean)), _placed(covariance, point.shape[0]))
    return checked(Apply(op, args, shape=_shape(op, args)))


def _placed(node: Node, size: Size) -> Node:
    """A formula in `I` that has no size yet gets this one."""
    if UNPLACED not in node.shape or size == 1:
        return node
    return replace(map_children(node, lambda child: _placed(child, size)), shape=(size, size))


def _size_beside(before: tuple[Node, ...], after: tuple[Node, ...]) -> Size:
    """The size that a square factor needs between these others, or 1 if they leave it open."""
    left, right = ([n for n in side if n.shape != SCALAR and UNPLACED not in n.shape] for side in (before, after))
    sizes = [*(node.shape[1] for node in left[-1:]), *(node.shape[0] for node in right[:1])]
    return next((size for size in sizes if size != 1), 1)


def _with_shaped_zeros(args: tuple[Node, ...]) -> tuple[Node, ...]:
    shape = next((arg.shape for arg in args if arg != ZERO), SCALAR)
    return tuple(replace(arg, shape=shape) if arg == ZERO else arg for arg in args)


def _matrix_power(base: Node, exponent: Node) -> Node:
    count = constant(exponent)
    if count is None or count.denominator != 1 or not 0 < abs(count) <= MAX_MATRIX_POWER:
        raise FormulaError(f"a power of a matrix must be a nonzero whole number, at most {MAX_MATRIX_POWER} in size")
    factor = base if count > 0 else build("inv", base)
    return factor if abs(count) == 1 else build("*", *[factor] * abs(count.numerator))


def _mismatch(need: str, *args: Node) -> FormulaError:
    found = " and ".join(f"{show(arg)[:80]} is {describe(arg.shape)}" for arg in args)
    return FormulaError(f"mismatched shapes: {need}, but {found}")


def _common(need: str, args: tuple[Node, ...]) -> Shape:
    for arg in args:
        if arg.shape != args[0].shape:
            raise _mismatch(need, args[0], arg)
    return args[0].shape


def _scalars(need: str, *args: Node) -> Shape:
    for arg in args:
        if arg.shape != SCALAR:
            raise _mismatch(need, arg)
    return SCALAR


def _times(left: Node, right: Node) -> Node:
    if SCALAR in (left.shape, right.shape):
        shape = right.shape if left.shape == SCALAR else left.shape
    elif left.shape[1] == right.shape[0]:
        shape = (left.shape[0], right.shape[1])
    else:
        hint = " (for an inner product write dot(u, v))" if is_vector(left.shape) else ""
        raise _mismatch(f"* needs sizes that chain{hint}", left, right)
    return Apply("*", (*left.args, right) if isinstance(left, Apply) and left.op == "*" else (left, right), shape=shape)


def _shape(op: str, args: tuple[Node, ...]) -> Shape:
    match op, args:
        case "+", _:
            return _common("terms of a sum need one shape", args)
        case "==" | "!=", _:
            _common(f"the sides of {op} need one shape", args)
            return SCALAR
        case "proportional", (left, right, *_):
            return _scalars("proportional compares scalars", left, right)
        case "neg", (value,):
            return value.shape
        case "*", _:
            shaped = [arg for arg in args if arg.shape != SCALAR]
            return reduce(_times, shaped).shape if shaped else SCALAR
        case "/", (top, bottom):
            _scalars("a divisor must be a scalar (for a matrix write inv)", bottom)
            return top.shape
        case "^", (base, _) if is_vector(base.shape):
            raise _mismatch(f"only scalars and matrices have powers (write norm({show(base)[:40]})^2)", base)
        case "transpose", (value,):
            return value.shape[1], value.shape[0]
        case "inv" | "det" | "trace", (value,):
            if value.shape[0] != value.shape[1]:
                raise _mismatch(f"{op} needs a square matrix", value)
            return value.shape if op == "inv" else SCALAR
        case "dot" | "norm" | "norm1", _:
            if not is_vector(_common(f"{op} needs vectors of one length", args)):
                raise _mismatch(f"{op} needs a vector", args[0])
            return SCALAR
        case "list", _:
            length, columns = _common("entries of a list need one shape", args)
            if columns != 1 or isinstance(length, str):
                raise _mismatch("a list holds scalars, or lists as the rows of a matrix", args[0])
            return len(args), length
        case "normal", (point, mean, covariance):
            size, columns = _common("a point and its mean need one shape", (point, mean))
            if columns != 1 or covariance.shape != (size, size):
                raise _mismatch("the covariance must match the point (for a multiple write s*I)", point, covariance)
            return SCALAR
        case "sum" | "prod" | "integral", (body, variable, *limits):
            _scalars(f"the limits and variable of {op} must be scalars", *([*limits, variable] if limits else []))
            if variable.shape[1] != 1:
                raise _mismatch("an integral runs over a scalar or a vector", variable)
            if op != "integral" and limits[0] == INFINITY:
                raise FormulaError(f"{op} cannot start at oo")
            return _scalars("prod multiplies scalars", body) if op == "prod" else body.shape
        case "diff", (body, variable):
            if SCALAR not in (body.shape, variable.shape):
                raise _mismatch("diff needs a scalar function or a scalar variable", body, variable)
            return variable.shape if body.shape == SCALAR else body.shape
    hint = " (for a length write norm, and for the sum of absolute values norm1)" if op == "abs" else ""
    return _scalars(f"{op} needs scalars{hint}", *args)
