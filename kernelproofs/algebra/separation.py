"""Sorts the factors of a normal form by which of two points they involve."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from kernelproofs.algebra import trigonometry
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.terms import Atom, Monomial, Scalar, total

FIRST, SECOND, BOTH = 1, 2, 3  # the points that a factor involves, as bits


class FactorsByPoint(NamedTuple):
    """A term's factors that involve neither point, x alone, z alone, and both."""

    constant: Monomial
    first: Monomial
    second: Monomial
    both: Monomial


def term(factors: Monomial, coefficient: Fraction | int = 1) -> Scalar:
    return Scalar({factors: Fraction(coefficient)})


class Splitter:
    """`xs` and `zs` are the names that make up each point."""

    def __init__(self, xs: Iterable[str], zs: Iterable[str]) -> None:
        self.xs, self.zs = frozenset(xs), frozenset(zs)
        self._summands: dict[Scalar, list[Scalar]] = {}

    def side(self, free: frozenset[str]) -> int:
        return (0 if free.isdisjoint(self.xs) else FIRST) | (0 if free.isdisjoint(self.zs) else SECOND)

    def summands(self, value: Scalar) -> list[Scalar]:
        """The terms that involve neither point, x alone, z alone, and both."""
        if value not in self._summands:
            sides = [(self.side(part.free), part) for part in value.split()]
            self._summands[value] = [total(part for side, part in sides if side == wanted) for wanted in range(4)]
        return self._summands[value]

    def parts(self, factors: Monomial) -> FactorsByPoint:
        """A power of a constant splits with its exponent, as exp(x + z) does."""
        found: list[list[tuple[Atom, Scalar]]] = [[], [], [], []]
        for base, exponent in factors:
            if (side := self.side(base.free)) or not self.side(exponent.free):
                found[side | self.side(exponent.free)].append((base, exponent))
            else:
                for side, share in enumerate(self.summands(exponent)):
                    found[side] += [(base, share)] if share else []
        return FactorsByPoint(*map(tuple, found))

    def is_finite(self, value: Scalar) -> bool:
        """Whether every term is a product f(x) g(z)."""
        return not any(self.parts(factors).both for factors in value.terms)

    def wave(self, kind: str, angle: Scalar, facts: Facts) -> Scalar:
        """The "sin" or "cos" of a(x) + b(z) + c, by the addition theorem."""
        shift, first, second, both = self.summands(angle)
        cosine, sine = trigonometry.wave(shift + both, facts)
        for part in (first, second):
            along, across = trigonometry.wave(part, facts)
            cosine, sine = cosine * along - sine * across, sine * along + cosine * across
        return sine if kind == "sin" else cosine
