"""Limits on a formula's size, checked before anything is computed from it."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache
from typing import TypeVar

from kernelproofs import budget
from kernelproofs.errors import FormulaError
from kernelproofs.formula.tree import Apply, Node, Number

MAX_CHARACTERS = 100_000
MAX_LISTED = 500_000
MAX_BRACKETS = 64
MAX_DEPTH = 128
MAX_NODES = 50_000
MAX_DIGITS = 1_000
MAX_BITS = 1_000_000
MAX_DIMENSION = 10**12
MAX_EXPANDED_POWER = 32  # a higher power of a sum is not multiplied out

AnyNode = TypeVar("AnyNode", bound=Node)


def checked(node: AnyNode) -> AnyNode:
    """The node, if it is within the limits. Its children must have been checked already."""
    if node.depth > MAX_DEPTH:
        raise FormulaError(f"the formula is nested more than {MAX_DEPTH} operations deep", node.position)
    if node.size > MAX_NODES:
        raise FormulaError(f"the formula has more than {MAX_NODES:,} parts when written out", node.position)
    if isinstance(node, Apply) and node.op in ("^", "factorial", "gamma", "binomial") and _bits(node) > MAX_BITS:
        raise FormulaError(f"this value is too large: it needs more than {MAX_BITS:,} bits", node.position)
    return node


def constant(node: Node) -> Fraction | None:
    """The value of a rational expression in literals, or None for anything else and for one that is too large."""
    if isinstance(node, Number):
        return node.value
    if not isinstance(node, Apply) or node.free or node.op not in ("+", "*", "/", "^", "neg", "factorial"):
        return None
    if joins_vast_numbers(node):
        return None
    budget.tick(0)  # a formula may hold thousands of long powers
    values = [value for value in map(constant, node.args) if value is not None]
    match node.op, values:
        case _ if len(values) < len(node.args):
            return None
        case "+", _:
            return sum(values, Fraction(0))
        case "*", _:
            return math.prod(values, start=Fraction(1))
        case "neg", [value]:
            return -value
        case "/", [top, bottom] if bottom:
            return top / bottom
        case "^", [base, exponent] if exponent.denominator == 1 and (base or exponent >= 0):
            return base**exponent.numerator if _length(base) * abs(exponent) <= 2 * MAX_BITS else None
        case "factorial", [value] if value.denominator == 1 and value >= 0 and _bits(node) <= MAX_BITS:
            return Fraction(math.factorial(value.numerator))
    return None


def joins_vast_numbers(node: Node) -> bool:
    """Whether this sum, product or quotient has constants too long to combine exactly. Balls can still enclose it."""
    is_arithmetic = isinstance(node, Apply) and node.op in ("+", "*", "/")
    return is_arithmetic and sum(_bits(arg) for arg in node.children if not arg.free) > 2 * MAX_BITS


def _length(value: Fraction) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length() - 1


@lru_cache(maxsize=1024)
def _bits(node: Node) -> int:
    """A rough bound on the size of the numbers that expanding the node would make."""
    match node:
        case Number(literal):
            return _length(literal)
        case Apply("^", (base, exponent)) if (value := constant(exponent)) is not None:
            return _bits(base) * max(1, math.ceil(abs(value)))
        case Apply("factorial" | "gamma" | "binomial", (top, *_)) if (value := constant(top)) is not None:
            return math.ceil(abs(value)) * math.ceil(abs(value)).bit_length()
    return max(1, sum(map(_bits, node.children)))
