"""Integer vectors up to parallelism, and the deletion-restriction step on them."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Vector = tuple[int, ...]

EXACT_BELOW = 2**25  # minors and primes stay below this, so that a difference of two products is exact in float64
_PROBES = 24


@dataclass(frozen=True)
class Configuration:
    """Pairwise non-parallel vectors with `rank` coordinates. Each stands for `sizes[k]` parallel ones.

    With a prime `modulus` the numbers stay small, but the dependencies are only very likely the true ones.
    That serves estimates and nothing else.
    """

    rank: int
    vectors: tuple[Vector, ...]
    sizes: tuple[int, ...]
    modulus: int = 0

    @classmethod
    def merging(
        cls, rank: int, vectors: Iterable[Sequence[int]], sizes: Iterable[int], modulus: int = 0
    ) -> Configuration:
        classes: dict[Vector, int] = {}
        for vector, size in zip(vectors, sizes, strict=False):
            if direction := _monic(vector, modulus) if modulus else primitive(vector):
                classes[direction] = classes.get(direction, 0) + size
        return cls(rank, tuple(classes), tuple(classes.values()), modulus)

    def __len__(self) -> int:
        return len(self.vectors)

    def restricted(self, k: int) -> Configuration:
        """The vectors before the kth, modulo it."""
        pivot = self.vectors[k]
        lead = next(c for c, entry in enumerate(pivot) if entry)
        others = [c for c in range(self.rank) if c != lead]
        projected = ([pivot[lead] * v[c] - v[lead] * pivot[c] for c in others] for v in self.vectors[:k])
        return Configuration.merging(self.rank - 1, projected, self.sizes, self.modulus)

    def value(self, t: int) -> int:
        """Z(t). In the plane the recursion telescopes."""
        if self.rank <= 2:
            return int(t ** sum(self.sizes) - 2 * sum(t**size - 1 for size in self.sizes))
        return 1 + sum((1 - t**size) * self.restricted(k).value(t) for k, size in enumerate(self.sizes))

    def weights(self) -> list[int]:
        """For each pivot k, its share of the work in general position: the sum of C(k, i) for i < rank - 1."""
        weights = [1]
        for k in range(len(self) - 1):
            weights.append(2 * weights[-1] - math.comb(k, self.rank - 2))
        return weights

    def estimated_steps(self, enough: float) -> int:
        """Knuth's estimate of the steps in the descent, from random paths. It stops early above `enough`."""
        generator, total = random.Random(0), 0
        for _ in range(_PROBES):
            node, paths = self, 1
            while node.rank > 2 and len(node) > 1:
                total += paths * math.comb(len(node), 2)
                if total > enough * _PROBES:
                    return total // _PROBES
                if node.rank == 3:
                    break
                weights = node.weights()
                whole = sum(weights)
                (k,) = generator.choices(range(len(node)), [weight / whole for weight in weights])
                node, paths = node.restricted(k), paths * whole // weights[k]
        return total // _PROBES


def primitive(vector: Sequence[int]) -> Vector:
    """The one multiple of a nonzero vector with coprime entries and a positive first nonzero entry."""
    divisor = math.gcd(*vector)
    if next(filter(None, vector)) < 0:
        divisor = -divisor
    return tuple([entry // divisor for entry in vector])


def _monic(vector: Sequence[int], modulus: int) -> Vector:
    """The multiple whose first nonzero entry is 1, or () if there is none."""
    lead = next((entry for entry in vector if entry % modulus), 0)
    inverse = pow(lead, -1, modulus) if lead else 0
    return tuple([entry * inverse % modulus for entry in vector]) if lead else ()


def most_steps(count: int, rank: int) -> int:
    """The steps of the descent in general position, where nothing merges. A step projects one vector."""
    return sum(math.comb(count, chosen) for chosen in range(2, min(rank, count + 1)))
