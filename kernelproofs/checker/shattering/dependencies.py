"""Proves that a combination of feature vectors is exactly zero when the kernel's values are irrational."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from flint import arb_mat

from kernelproofs.algebra import conditions, explicit, zero
from kernelproofs.algebra.terms import ONE, Scalar, Stuck, constant, total
from kernelproofs.checker.shattering import rank
from kernelproofs.checker.shattering.sample import PointSet
from kernelproofs.checker.values import decided
from kernelproofs.formula import balls, tree
from kernelproofs.formula.tree import Node
from kernelproofs.rejection import require

MAX_SUPPORT = 10


class ExactGram:
    """The Gram matrix in normal form. Each method raises `Rejected` where the normal forms do not reach."""

    def __init__(self, sample: PointSet) -> None:
        self.sample, self.translator = sample, conditions.scope(sample.instance.n, {}, [])
        self.known: dict[tuple[int, int], Scalar] = {}

    def entry(self, row: int, column: int) -> Scalar:
        if (row, column) not in self.known:
            try:
                self.known[row, column] = self.translator.scalar(self.sample.at(row, column))
            except Stuck:
                with balls.precision(128):
                    value = self.sample.values([row], [column])[0, 0]
                if not balls.is_exact(value):
                    raise
                self.known[row, column] = constant(balls.fraction(value))
        return self.known[row, column]

    def require_zero(self, support: Sequence[int], weights: Sequence[Scalar | Fraction]) -> None:
        """The weights take every function of the sample to 0: each k(., p_j), and the constant with a bias."""
        columns = [[self.entry(row, column) for row in support] for column in range(len(self.sample))]
        for column in [*columns, [ONE] * len(support)] if self.sample.bias else columns:
            combined = total(entry * weight for entry, weight in zip(column, weights, strict=True))
            require(zero.is_zero(combined, self.translator.facts), "the dependency is not shown to be exact")

    def circuit_signs(self, support: Sequence[int]) -> list[int]:
        """The signs of a dependency on the support in which the last point has weight 1.

        The weights are the cofactors of the support's Gram matrix along its last column, divided by the last
        one. Normal forms show that they are a dependency, and balls that the last is not 0, and their signs.
        """
        require(len(support) <= MAX_SUPPORT, f"an irrational dependency has at most {MAX_SUPPORT} points")

        gram = [[self.entry(i, j) + int(self.sample.bias) for j in support[:-1]] for i in support]
        signs: list[int] = decided(lambda: self._signs(support)) if len(support) > 1 else []
        self.require_zero(support, explicit.cofactors(gram))
        return [*signs, 1]

    def _signs(self, support: Sequence[int]) -> list[int]:
        gram = arb_mat(self.sample.values(support, support[:-1]))
        weights = rank.coordinates(rank.with_constant(gram) if self.sample.bias else gram)
        return [-balls.sign(weight) for weight in weights]


def as_vector(entries: list[Node]) -> Node:
    return entries[0] if len(entries) == 1 else tree.apply("list", *entries, shape=(len(entries), 1))
