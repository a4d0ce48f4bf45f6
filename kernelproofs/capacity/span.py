"""The functions that a kernel gives on distinct points, as a basis of their values."""

from __future__ import annotations

from dataclasses import dataclass, replace

from flint import fmpq_mat

from kernelproofs.capacity.errors import UndecidedError
from kernelproofs.capacity.polynomials import Expansion, polynomial_of
from kernelproofs.checker.shattering import rank
from kernelproofs.checker.shattering.sample import PointSet
from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Value
from kernelproofs.rejection import Rejected

MAX_GRAM_POINTS = 1_000
_TERMS_PER_POINT = 100
_MAX_TERMS = 100_000
_MAX_MONOMIALS = 3_000


@dataclass(frozen=True)
class Span:
    """`rows` holds k(p, .), plus 1 with a bias, for each p among the `centres`. The rows are independent.

    If they are exact they span all the functions. If they are balls, of `bits` bits, there may be more.
    """

    sample: PointSet
    centres: list[int]
    rows: Value
    bits: int = 128

    @property
    def is_exact(self) -> bool:
        return isinstance(self.rows, fmpq_mat)

    @property
    def is_full(self) -> bool:
        return len(self.centres) == len(self.sample)


def numerators(vector: list[Value]) -> list[int]:
    """The rational vector times its least common denominator."""
    return list(map(int, fmpq_mat([vector]).numer_denom()[0].entries()))


def distinct(sample: PointSet) -> tuple[PointSet, list[int]]:
    """The sample without repeats, and where each given point is in it."""
    places = {point: index for index, point in enumerate(dict.fromkeys(sample.points))}
    return replace(sample, points=tuple(places)), [places[point] for point in sample.points]


def expansion_of(sample: PointSet) -> Expansion | None:
    """The kernel as a polynomial, if it is one with few enough terms to be cheaper than the Gram matrix."""
    polynomial = polynomial_of(sample.instance, min(_TERMS_PER_POINT * len(sample), _MAX_TERMS))
    expansion = None if polynomial is None else Expansion.of(polynomial, sample.instance.n)
    return expansion if expansion and len(expansion.monomials) <= _MAX_MONOMIALS else None


def span_of(sample: PointSet) -> Span:
    """Raises `InputError` if the kernel is not valid on the points."""
    if expansion := expansion_of(sample):
        return _from_expansion(sample, expansion)
    if len(sample) > MAX_GRAM_POINTS:
        raise InputError(
            f"there are {len(sample):,} distinct points; the limit is {MAX_GRAM_POINTS:,} unless the kernel is "
            f"proved strictly positive definite, or is a polynomial of up to {_MAX_MONOMIALS:,} features"
        )
    try:
        centres, gram, bits = rank.independent(sample)
    except Rejected as rejection:
        raise UndecidedError(str(rejection), 0, 2 ** len(sample)) from None
    with balls.precision(bits):
        return Span(sample, centres, _rows(sample, gram, centres), bits)


def _from_expansion(sample: PointSet, expansion: Expansion) -> Span:
    """Points whose monomials span all the others' decide both validity and rank, so the Gram matrix is not needed."""
    monomials = expansion.at(sample.points)
    landmarks = rank.pivot_columns(monomials)
    rows = rank.block(monomials, list(range(monomials.nrows())), landmarks).transpose() * expansion.matrix() * monomials
    chosen = rank.basis(rank.block(rows, list(range(len(landmarks))), landmarks), sample.bias)
    return Span(sample, [landmarks[row] for row in chosen], _rows(sample, rows, chosen))


def _rows(sample: PointSet, gram: Value, chosen: list[int]) -> Value:
    rows = rank.block(gram, chosen, list(range(len(sample))))
    return rank.with_constant(rows) if sample.bias else rows
