"""Finds independent rows of a Gram matrix, and refuses one that is not positive semidefinite."""

from __future__ import annotations

from contextlib import suppress
from itertools import combinations, count
from typing import NamedTuple

from flint import arb_mat, fmpq_mat

from kernelproofs import budget
from kernelproofs.checker.shattering.sample import PointSet, precisions
from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Undecided
from kernelproofs.formula.evaluate import Value
from kernelproofs.rejection import Rejected

_INVALID = "the kernel is not valid on these points: its Gram matrix is not {}"


class Independent(NamedTuple):
    """Points whose feature vectors are certainly independent, and the Gram matrix at the bits that showed it."""

    points: list[int]
    gram: Value
    bits: int


def independent(sample: PointSet) -> Independent:
    """As many as any precision finds. The constant counts as a feature if there is a bias."""
    found = None
    for bits in precisions(len(sample)):
        with balls.precision(bits), suppress(Undecided):
            gram = sample.values(range(len(sample)))
            found = Independent(_basis(gram), gram, bits)
            if len(found.points) == len(sample) or isinstance(gram, fmpq_mat):
                break
    if found is None:
        raise Rejected("the kernel's values on these points cannot be enclosed")
    if not sample.bias or len(found.points) == len(sample):
        return found
    with balls.precision(found.bits):
        return found._replace(points=_basis(with_constant(found.gram)))


def basis(gram: Value, bias: bool) -> list[int]:
    """Rows of K, or of K + 1 with a bias, that are certainly independent. They span if K is exact."""
    rows = _basis(gram)
    return _basis(with_constant(gram)) if bias and len(rows) < gram.nrows() else rows


def with_constant(gram: Value) -> Value:
    return gram + type(gram)(gram.nrows(), gram.ncols(), [1] * (gram.nrows() * gram.ncols()))


def pivot_columns(exact: Value) -> list[int]:
    reduced, rank = exact.rref()
    columns = iter(range(exact.ncols()))
    return [next(column for column in columns if reduced[row, column] != 0) for row in range(rank)]


def block(whole: Value, rows: list[int], columns: list[int]) -> Value:
    return type(whole)(len(rows), len(columns), [whole[row, column] for row in rows for column in columns])


def coordinates(rows: Value) -> list[Value]:
    """The weights that give the last of n + 1 rows of length n from the others, which must be independent."""
    others = list(range(rows.ncols()))
    try:
        weights = block(rows, others, others).transpose().solve(block(rows, [len(others)], others).transpose())
    except ZeroDivisionError:
        raise Undecided("the rows may be dependent") from None
    return list(weights.entries())


def _basis(gram: Value) -> list[int]:
    """A symmetric matrix is semidefinite exactly when its block on a basis of its rows is definite."""
    if any(gap > 0 or gap < 0 for gap in (gram - gram.transpose()).entries()):
        raise InputError(_INVALID.format("symmetric"))
    if isinstance(gram, arb_mat):
        return _positive_pivots(gram)
    rows = pivot_columns(gram)
    square = block(gram, rows, rows)
    # This ends: the block is nonsingular, so enough bits show either every pivot or a negative direction.
    for doublings in count():
        with balls.precision(128 << doublings):
            if len(_positive_pivots(arb_mat(square))) == len(rows):
                break
    return rows


def _positive_pivots(gram: Value) -> list[int]:
    """Cholesky's elimination in balls, largest pivot first, for as long as one is certainly positive."""
    left, pivots = list(range(gram.nrows())), []
    while left:
        budget.tick(gram.nrows() ** 2 // 20)
        best = max(left, key=lambda row: gram[row, row].lower())
        if not gram[best, best] > 0 or any(gram[row, row] < 0 for row in left):
            break
        everything = list(range(gram.nrows()))
        gram = gram - block(gram, everything, [best]) * (block(gram, [best], everything) / gram[best, best])
        left.remove(best)
        pivots.append(best)
    negative_pairs = (gram[i, j] * gram[j, i] > gram[i, i] * gram[j, j] for i, j in combinations(left, 2))
    if any(gram[row, row] < 0 for row in left) or any(negative_pairs):
        raise InputError(_INVALID.format("positive semidefinite"))
    return sorted(pivots)
