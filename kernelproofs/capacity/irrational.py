"""Dependencies among feature vectors when the kernel's values are irrational.

Balls show that vectors are independent and suggest that they are dependent. Only normal forms prove that they are.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from flint import fmpq_mat

from kernelproofs import budget
from kernelproofs.algebra import zero
from kernelproofs.algebra.terms import MINUS_ONE, ONE, Atom, Monomial, Scalar, monomial
from kernelproofs.capacity.bounds import cover_count
from kernelproofs.capacity.errors import UndecidedError
from kernelproofs.capacity.span import Span
from kernelproofs.checker.shattering import rank
from kernelproofs.checker.shattering.dependencies import ExactGram
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real, Undecided
from kernelproofs.formula.evaluate import Value
from kernelproofs.rejection import Rejected

_PROOF_STEPS = 4_000_000
_DESCENT_STEPS = 8_000_000
_BITS = 512

Vectors = dict[int, list[Real]]  # by the position of the point


def rational_rows(span: Span, *, rescale: bool) -> Value | None:
    """A rational matrix with the same dependencies, or with `rescale` the same up to a factor for each point.

    Write each function as a sum of irrational constants times rational rows. Those rows span at least the
    functions, and so exactly the functions if their rank is no greater.
    """
    gram, count = ExactGram(span.sample), len(span.sample)
    with budget.within(steps=_PROOF_STEPS), suppress(Rejected):
        columns = [[gram.entry(point, centre) for centre in range(count)] for point in range(count)]
        if span.sample.bias:
            columns = [[*column, ONE] for column in columns]
        for scaled in (columns, map(_rescaled, columns)) if rescale else (columns,):
            rows = defaultdict[tuple[int, Monomial], list[Fraction]](lambda: [Fraction(0)] * count)
            for point, column in enumerate(scaled):
                for function, entry in enumerate(column):
                    for constant, coefficient in zero.standard(entry, gram.translator.facts).terms.items():
                        rows[function, constant][point] = coefficient
            unique = dict.fromkeys(map(tuple, rows.values()))
            reduced, found = fmpq_mat(len(unique), count, [balls.exact(c) for row in unique for c in row]).rref()
            if found == len(span.centres):
                return rank.block(reduced, list(range(found)), list(range(count)))
    return None


def _rescaled(column: list[Scalar]) -> list[Scalar]:
    """Divided by a product of powers of e, pi and primes, which is positive, taken from the first nonzero entry."""
    factors = next((entry.ordered[0][0] for entry in column if entry), ())
    positive = [(base, -power) for base, power in factors if is_positive_constant(base)]
    return [entry * monomial(positive) for entry in column]


def is_positive_constant(base: Atom) -> bool:
    return base.kind in ("e", "pi", "prime") and base != MINUS_ONE


def circuit(span: Span, points: Sequence[int]) -> dict[int, int] | None:
    """Among these points, the first least set that balls cannot tell from a dependent one, with its weights' signs."""
    with balls.precision(span.bits):
        vectors = rank.block(span.rows, list(range(len(span.centres))), list(points)).transpose()
        inner = vectors * vectors.transpose()
        for last in range(len(points)):
            earlier = list(range(last))
            with suppress(Undecided):
                weights = rank.coordinates(rank.block(inner, [*earlier, last], earlier)) if last else []
                if not inner[last, last] - sum(w * inner[k, last] for k, w in enumerate(weights)) > 0:
                    signs = {points[k]: -balls.sign(w) for k, w in enumerate(weights) if not w.contains(0)}
                    return {**signs, points[last]: 1}
    return None


class _Prover:
    def __init__(self, span: Span) -> None:
        self.span, self.gram, self.proved = span, ExactGram(span.sample), set[frozenset[int]]()

    def is_dependent(self, points: Sequence[int]) -> bool:
        """True only if they are."""
        if any(known.issubset(points) for known in self.proved):
            return True
        if found := circuit(self.span, points):
            with suppress(Rejected, Undecided):
                self.gram.circuit_signs(list(found))
                self.proved.add(frozenset(found))
                return True
        return False

    def centres_span(self) -> bool:
        centres = self.span.centres
        with budget.within(steps=_PROOF_STEPS):
            return all(self.is_dependent([*centres, k]) for k in range(len(self.span.sample)) if k not in centres)
        return False


def has_proved_rank(span: Span) -> bool:
    """True only if the centres span."""
    is_plain = span.is_exact or span.is_full
    return is_plain or rational_rows(span, rescale=True) is not None or _Prover(span).centres_span()


def count_by_balls(span: Span) -> int:
    """Deletion-restriction that drops each vector which may be parallel to an earlier one.

    That is a lower bound. It is the count if the centres span, and each dropped vector is proved parallel.
    """
    count, dimension = len(span.sample), len(span.centres)
    prover, vectors = _Prover(span), dict(enumerate(span.rows.transpose().tolist()))
    if faint := [point for point in range(count) if all(entry.contains(0) for entry in vectors.get(point, []))]:
        with budget.within(steps=_PROOF_STEPS):
            if any(prover.is_dependent([point]) for point in faint):
                return 0
        raise UndecidedError("a point's feature vector may be zero, but is not proved to be", 0, 2**count)
    lower, upper, suspects = 2**dimension, 2**count, list[list[int]]()
    reason = f"the irrational Gram matrix has rank at least {dimension}, and its exact rank is undecided"
    if prover.centres_span():
        upper = cover_count(count, dimension)
        reason = f"the irrational Gram matrix has rank {dimension}, but not all its dependencies are decided"
    with budget.within(steps=_DESCENT_STEPS):
        with balls.precision(min(span.bits, _BITS)):
            lower = max(lower, _regions(vectors, [], suspects))
        if lower == upper or (upper < 2**count and all(map(prover.is_dependent, suspects))):
            return lower
    raise UndecidedError(reason, lower, upper)


def _regions(vectors: Vectors, pivots: list[int], suspects: list[list[int]]) -> int:
    """Each vector has an entry that is certainly not zero, and so has each projection of one that is kept."""
    kept: Vectors = {}
    regions = 1
    for point, vector in vectors.items():
        budget.tick(1 + len(kept) * len(vector) // 2)
        lead = max(range(len(vector)), key=lambda c: vector[c].abs_lower())
        others = [c for c in range(len(vector)) if c != lead]
        projected = {k: [vector[lead] * v[c] - v[lead] * vector[c] for c in others] for k, v in kept.items()}
        twin = next((k for k, v in projected.items() if all(entry.contains(0) for entry in v)), None)
        if twin is not None:
            suspects.append([*pivots, twin, point])
            continue
        regions += _regions(projected, [*pivots, point], suspects) if len(vector) > 2 else 2 if kept else 1
        kept[point] = vector
    return regions
