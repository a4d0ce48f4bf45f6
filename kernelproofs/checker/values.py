"""Exact values in records, and the precisions at which statements about them are tried.

A number is a rational string, a vector a list of them, and a matrix a list of rows.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, TypeVar

from flint import fmpq

from kernelproofs.formula import balls, evaluate
from kernelproofs.formula.evaluate import Value
from kernelproofs.formula.tree import SCALAR, Shape
from kernelproofs.rejection import Rejected, require

Answer = TypeVar("Answer")
MAX_DIGITS = 4_000
PRECISIONS = (128, 512, 2048, 8192)


def rational(given: object, digits: int = MAX_DIGITS) -> Fraction:
    """FLINT reads numbers of any length, which Python declines to."""
    if not isinstance(given, str) or not re.fullmatch(rf"-?[0-9]{{1,{digits}}}(/[1-9][0-9]{{0,{digits}}})?", given):
        raise Rejected('numbers in a record are rational strings, such as "-3/4"')
    return balls.fraction(fmpq(given))


def rationals(given: object, digits: int = MAX_DIGITS) -> tuple[Fraction, ...]:
    if not isinstance(given, list):
        raise Rejected("points, weights and indexed parameters are lists")
    return tuple(rational(entry, digits) for entry in given)


def shaped(given: Any, shape: Shape, sizes: Mapping[str, Any], kind: str | None = None) -> Value:
    """A number, vector or matrix of this shape and kind. `sizes` has the value of each named size."""
    if shape == SCALAR:
        return balls.exact(rational(given))
    height, width = (sizes[size] if isinstance(size, str) else size for size in shape)
    require(max(height, width) <= evaluate.MAX_SIDE, f"a point has at most {evaluate.MAX_SIDE} coordinates")
    rows = [(entry,) for entry in rationals(given)] if shape[1] == 1 else list(map(rationals, given))
    require(rows and len(rows) == height and all(0 < len(row) == width for row in rows), "a value has the wrong size")
    value = evaluate.matrix([list(map(balls.exact, row)) for row in rows])
    require(is_of_kind(value, kind), f"a matrix is not {kind}, as declared")
    return value


def is_of_kind(value: Value, kind: str | None) -> bool:
    if kind == "invertible":
        return bool(value.det() != 0)
    return evaluate.is_positive_definite(value) if kind == "spd" else kind != "symmetric" or value == value.transpose()


def decided(compute: Callable[[], Answer], precisions: tuple[int, ...] = PRECISIONS) -> Answer:
    """The answer at the first precision that gives one."""
    for bits in precisions:
        try:
            with balls.precision(bits):
                return compute()
        except balls.Undecided as error:
            reason = str(error)
    raise Rejected(f"the record is not confirmed at {precisions[-1]} bits: {reason}")
