"""A power-series kernel cut off at an order: the finite-rank kernel that is kept, and the bound on the rest."""

from __future__ import annotations

from fractions import Fraction
from functools import cache

from kernelproofs.algebra.terms import Atom, Scalar, monomial, product, total
from kernelproofs.checker.features.profile import SeriesProfile
from kernelproofs.checker.features.remainder import error_bound
from kernelproofs.checker.features.taylor import taylor
from kernelproofs_solvers.lazy import cached_property

_EXACT_BEYOND, _MAX_TERMS_BEYOND = 12, 100


class Truncation:
    """`coefficient(d)` is the part of degree d, as a polynomial in the names of the profile's pieces."""

    def __init__(self, profile: SeriesProfile, order: int) -> None:
        self.profile, self.order, self.coefficient = profile, order, taylor(profile)

    @cached_property
    def kept(self) -> Scalar:
        return total(map(self.coefficient, range(self.order + 1)))

    @cached_property
    def value(self) -> Scalar:
        """The terms that are kept, multiplied out in the coordinates."""

        @cache
        def power(base: Atom, exponent: Scalar) -> Scalar:
            piece, count = self.profile.pieces.get(base.args[0]) if base.kind == "name" else None, exponent.whole or 0
            return piece.value**count if piece and count > 0 else monomial([(base, exponent)])

        return total(product(power(*factor) for factor in factors) * c for factors, c in self.kept.terms.items())

    def bound(self, radius: Fraction) -> float:
        """On the error for points no longer than the radius. Infinite if the series is not shown to converge."""
        omitted: list[Scalar] = []
        while len(omitted) < _EXACT_BEYOND and sum(len(c.terms) for c in omitted) < _MAX_TERMS_BEYOND:
            omitted.append(self.coefficient(self.order + len(omitted) + 1))
        return error_bound(self.profile, omitted, self.order, radius)
