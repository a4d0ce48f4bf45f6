"""Whether the limits of a sum keep its index among a vector's coordinates."""

from __future__ import annotations

from fractions import Fraction

from kernelproofs.formula.limits import constant
from kernelproofs.formula.tree import DIMENSION, Apply, Name, Node, Size


def stays_within(first: Node, last: Node, length: Size, dim: Size) -> bool:
    """Whether `first` is at least 1 and `last` at most `length`, for all sizes that `dim` allows."""
    low, high = _linear(first, length, dim), _linear(last, length, dim)
    if low is None or high is None:
        return False
    slope, offset = (1, 0) if isinstance(length, str) else (0, length)
    return _is_nonnegative(low[0], low[1] - 1) and _is_nonnegative(slope - high[0], offset - high[1])


def _linear(limit: Node, length: Size, dim: Size) -> tuple[int, Fraction] | None:
    """(a, b) if the limit is a*s + b, where s is the length if that is named, and otherwise n."""
    if limit == DIMENSION and isinstance(dim, int):
        return 0, Fraction(dim)
    if limit == (Name(length) if isinstance(length, str) else DIMENSION):
        return 1, Fraction(0)
    match limit:
        case Apply("+", terms) if limit.free:
            parts = [part for term in terms if (part := _linear(term, length, dim)) is not None]
            if len(parts) == len(terms):
                return sum(a for a, _ in parts), sum((b for _, b in parts), Fraction(0))
    return None if (value := constant(limit)) is None else (0, value)


def _is_nonnegative(slope: int, offset: Fraction) -> bool:
    """Of slope*s + offset, for every s >= 1."""
    return slope >= 0 and slope + offset >= 0
