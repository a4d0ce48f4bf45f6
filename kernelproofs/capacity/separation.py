"""For one labeling, a function that realises it or a dependency that forbids it (Gordan's alternative)."""

from __future__ import annotations

from collections.abc import Mapping

from flint import fmpq, fmpq_mat

from kernelproofs import budget
from kernelproofs.checker.shattering.rank import block
from kernelproofs.formula.balls import Real
from kernelproofs.formula.evaluate import Value


def nearest(rows: Value, labels: Mapping[int, int]) -> tuple[Value, dict[int, Real]]:
    """The point nearest to the origin in the hull of the labelled columns, each times its label, and its weights.

    Unless the point is 0, it has a positive product with each of them. This is Wolfe's algorithm, in exact arithmetic.
    """
    places, size = list(labels), rows.nrows()
    vectors = fmpq_mat(len(places), size, [labels[j] * rows[i, j] for j in places for i in range(size)])
    weights = {0: fmpq(1)}
    while True:
        budget.tick(len(places) * size)
        corral = block(vectors, list(weights), list(range(size)))
        point = corral.transpose() * fmpq_mat(len(weights), 1, list(weights.values()))
        products = (vectors * point).entries()
        worst = min(range(len(places)), key=products.__getitem__)
        if products[worst] >= (point.transpose() * point)[0, 0]:
            return point, {places[k]: weight for k, weight in weights.items()}
        weights = _descended(vectors, {**weights, worst: fmpq(0)})


def _descended(vectors: Value, weights: dict[int, Real]) -> dict[int, Real]:
    """Move towards the nearest point of the affine hull, dropping each vector whose weight reaches 0."""
    while True:
        corral = block(vectors, list(weights), list(range(vectors.ncols())))
        ones = fmpq_mat(len(weights), 1, [1] * len(weights))
        solution = (corral * corral.transpose() + ones * ones.transpose()).solve(ones).entries()
        total = sum(solution)
        target = {k: entry / total for k, entry in zip(weights, solution, strict=True)}
        if all(weight > 0 for weight in target.values()):
            return target
        step = min(weights[k] / (weights[k] - target[k]) for k in weights if target[k] <= 0)
        weights = {k: moved for k in weights if (moved := weights[k] + step * (target[k] - weights[k]))}
