"""A power-series kernel cut off at an order: the finite-rank kernel that is kept, and the bound on the rest."""

from __future__ import annotations

import math
from collections import Counter
from fractions import Fraction

from kernelproofs import budget
from kernelproofs.algebra import display
from kernelproofs.algebra.terms import Monomial, Scalar, Stuck, total
from kernelproofs.checker.features import size
from kernelproofs.checker.features.coordinates import in_small_powers
from kernelproofs.checker.features.problem import NoMap
from kernelproofs.checker.features.profile import SeriesProfile
from kernelproofs.checker.features.remainder import error_bound
from kernelproofs.checker.features.separation import FactorSorter
from kernelproofs.checker.features.taylor import taylor
from kernelproofs.errors import InputError
from kernelproofs.formula.tree import Node, substitute
from kernelproofs_solvers.lazy import cached_property

_EXACT_BEYOND, _MAX_TERMS_BEYOND = 12, 100


class Truncation:
    def __init__(self, separator: FactorSorter, order: int | None, *, whole_factors: bool = False) -> None:
        self.profile = SeriesProfile(separator, whole_factors=whole_factors)
        try:
            self._series = taylor(self.profile)
        except Stuck:
            raise NoMap(
                "the kernel is not a finite sum of products f(x)*g(z), and was not shown to be analytic at 0"
            ) from None
        if order is None:
            raise NoMap(
                "the kernel is a power series, not a finite sum of products f(x)*g(z); give an order to cut it off at"
            )
        self.order, self._kept, features = order, [], 0
        for degree in range(order + 1):
            self._kept.append(self._series(degree))
            features += self._count(self._kept[-1], degree)
            if len(self._kept[-1].terms) > size.MAX_FEATURES:
                raise InputError(
                    f"the map is too large to write down: {features:,} features by order {degree}; lower the order"
                )
        size.require_small(features, "lower the order or the dimension")

    @cached_property
    def tree(self) -> Node:
        """The terms up to the order, as a formula in the coordinates."""
        pieces = {name: display.as_tree(piece.value) for name, piece in self.profile.pieces.items()}
        return in_small_powers(substitute(display.as_tree(total(self._kept)), pieces))

    @cached_property
    def value(self) -> Scalar:
        return self.profile.separator.normal_form(self.tree)

    def bound(self, radius: Fraction) -> float:
        """On the error for points no longer than the radius. Infinite if the series is not shown to converge."""
        return error_bound(self.profile, self._omitted, self.order, radius)

    @cached_property
    def _omitted(self) -> list[Scalar]:
        omitted: list[Scalar] = []
        while len(omitted) < _EXACT_BEYOND and sum(len(c.terms) for c in omitted) < _MAX_TERMS_BEYOND:
            omitted.append(self._series(self.order + len(omitted) + 1))
        return omitted

    def _count(self, coefficient: Scalar, degree: int) -> int:
        """At most how many features one degree has. Polynomial pieces share the monomials of that degree."""
        counts, pieces = Counter[Monomial](), self.profile.pieces
        separator = self.profile.separator
        for factors in {tuple(f for f in factors if f[0].free & pieces.keys()) for factors in coefficient.terms}:
            budget.tick()
            scaling = tuple(factor for factor in factors if not pieces[factor[0].args[0]].degree)
            ranks = [(self._rank(pieces[base.args[0]].value), power.whole or 0) for base, power in factors]
            counts[scaling] += math.prod(size.multisets(*rank) for rank in ranks)
        graded = [
            separator.parts(factors).first for piece in pieces.values() if piece.degree for factors in piece.value.terms
        ]
        if any(separator.monomial_part(first)[1] for first in graded):
            return counts.total()
        monomials = size.multisets(separator.problem.dim, degree)
        return sum(
            min(count, monomials * math.prod(self._rank(pieces[b.args[0]].value) for b, _ in s))
            for s, count in counts.items()
        )

    def _rank(self, piece: Scalar) -> int:
        parts = list(map(self.profile.separator.parts, piece.terms))
        return min(len({part.first for part in parts}), len({part.second for part in parts}))
