"""LIBSVM's layout for one classifier per pair of classes.

Pairs run (0, 1), (0, 2), ..., (1, 2), ... Support vectors are grouped by class. In the pair (i, j),
those of class i have their coefficients in row j - 1, and those of class j in row i.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from kernelproofs_solvers.matrices.tiles import Array


class Pairs:
    """`first[p]` and `second[p]` are the classes of pair p, and `pair_of[c, r]` is the pair of class c's row r."""

    def __init__(self, classes: int) -> None:
        self.first, self.second = np.triu_indices(classes, 1)
        self.pair_of = np.empty((classes, classes - 1), int)
        self.pair_of[self.first, self.second - 1] = self.pair_of[self.second, self.first] = np.arange(len(self.first))
        self.is_first = np.arange(classes - 1) >= np.arange(classes)[:, None]

    def row(self, pair: int, labels: Array) -> Array:
        """The row that holds the pair's coefficient, for points with these labels."""
        return np.asarray(np.where(labels == self.first[pair], self.second[pair] - 1, self.first[pair]))

    def sums(self, values: Array, coefficients: Array, counts: Array) -> Array:
        """Each pair's weighted sum of `values`, which has a column for each support vector."""
        parts = np.empty((len(counts), len(counts) - 1, len(values)))
        for part, (start, stop) in zip(parts, pairwise([0, *np.cumsum(counts).tolist()]), strict=True):
            np.matmul(coefficients[:, start:stop], values[:, start:stop].T, out=part)
        return np.asarray(parts[self.first, self.second - 1] + parts[self.second, self.first]).T

    def matrix(self, coefficients: Array, counts: Array) -> sp.csr_array:
        """The coefficients with a row for each pair."""
        rows, columns = np.nonzero(coefficients)
        pair = self.pair_of[np.repeat(np.arange(len(counts)), counts)[columns], rows]
        return sp.csr_array((coefficients[rows, columns], (pair, columns)), (len(self.first), coefficients.shape[1]))

    def votes(self, decisions: Array) -> Array:
        """How many pairs each class wins. A positive decision is for the first class."""
        return np.asarray(((decisions > 0)[:, self.pair_of] == self.is_first).sum(axis=2))

    def scores(self, decisions: Array) -> Array:
        """The votes, with ties broken by the summed margins s as s / (3 (|s| + 1))."""
        margins = np.einsum("ncr,cr->nc", decisions[:, self.pair_of], 2.0 * self.is_first - 1)
        return np.asarray(self.votes(decisions) + margins / (3 * (np.abs(margins) + 1)))


pairs_of = lru_cache(maxsize=8)(Pairs)


def support_of(table: Array, labels: Array) -> Array:
    """The rows that have a label and a coefficient, grouped by class. `table` has a column for every row."""
    support = np.flatnonzero(table.any(axis=0) & (labels >= 0))
    return support[np.argsort(labels[support], kind="stable")]


class Contests:
    """The rows of each pair's problem. A row labeled -1 is in none, and `table` has a column for every row."""

    def __init__(self, labels: Array, weights: Array, table: Array) -> None:
        self.labels, self.weights, self.table, self.pairs = labels, weights, table, pairs_of(len(table) + 1)
        self.members = [np.flatnonzero(labels == label) for label in range(len(table) + 1)]
        counts = np.array([len(own) for own in self.members])
        self.sizes = counts[self.pairs.first] + counts[self.pairs.second]

    def place(self, pair: int) -> tuple[Array, Array]:
        """Where the pair's coefficients are in the table. The columns are its rows of the data."""
        first, second = self.members[self.pairs.first[pair]], self.members[self.pairs.second[pair]]
        rows = np.sort(np.concatenate([first, second]), kind="stable")
        return self.pairs.row(pair, self.labels[rows]), rows

    def batches(self, most: int) -> list[range]:
        """Runs of pairs with about equal work, which grows as the square of a pair's size."""
        work = self.sizes.astype(float) ** 2
        owners = ((np.cumsum(work) - work / 2) / work.sum() * most).astype(int)
        starts = np.unique(owners, return_index=True)[1].tolist()
        return [range(start, stop) for start, stop in pairwise([*starts, len(work)])]
