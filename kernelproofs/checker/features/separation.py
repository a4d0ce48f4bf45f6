"""Sorts the factors of a normal form by the points they involve, and reads off the coefficient matrix."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from kernelproofs.algebra import conditions, display, factoring, rebuild, trigonometry
from kernelproofs.algebra.matrices import Matrix
from kernelproofs.algebra.terms import ZERO, Atom, Monomial, Scalar, Stuck, product, symbol, total
from kernelproofs.checker.features.problem import MapQuestion, NoMap
from kernelproofs.formula.tree import Node

FIRST, SECOND, BOTH = 1, 2, 3  # the points that a factor involves, as bits
_MAX_PROVISOS = 200

Rows = dict[int, dict[int, Scalar]]


class FactorsByPoint(NamedTuple):
    """A term's factors that involve neither point, x alone, z alone, and both."""

    constant: Monomial
    first: Monomial
    second: Monomial
    both: Monomial


@dataclass(frozen=True)
class Bilinear:
    """The sum of rows[i][j] basis[i](x) basis[j](z). Entries that are zero may be absent."""

    basis: list[Scalar]
    rows: Rows


def term(factors: Monomial, coefficient: Fraction | int = 1) -> Scalar:
    return Scalar({factors: Fraction(coefficient)})


class FactorSorter:
    """`provisos` are the signs that the kernel needs to be defined, and that its domain does not give."""

    def __init__(self, problem: MapQuestion) -> None:
        self.problem, self.facts = problem, problem.translator.facts
        self.xs, self.zs = frozenset(problem.xs), frozenset(problem.zs)
        self.provisos: list[tuple[Scalar, str]] = []
        self._to_first = rebuild.Rebuilder(self.facts, dict(zip(problem.zs, map(symbol, problem.xs), strict=True)))
        self._shares = cache(self.summands)
        self._in_x = cache(lambda factor: self._to_first.monomial((factor,)))

    def normal_form(self, node: Node) -> Scalar:
        while True:
            try:
                value = _AnglesApart(self).scalar(self.problem.translator.scalar(node))
                if self.is_finite(value):
                    return value
                return cancelled if self.is_finite(cancelled := factoring.simplified(value)) else value
            except Stuck as stuck:
                self._add_proviso(stuck)

    def _add_proviso(self, stuck: Stuck) -> None:
        if stuck.about is None:
            raise NoMap(f"the kernel has no normal form: {stuck}")
        about, relation = stuck.about, stuck.relation
        need = f"{stuck} needs {display.as_text(about)[:200]} " + (
            relation if relation == "integer" else f"{relation} 0"
        )
        if not self.side(about.free):
            raise NoMap(f"{need}; add that to assume, or give values in params")
        is_new = (about, relation) not in self.provisos and len(self.provisos) < _MAX_PROVISOS
        if not is_new or not (relation == "!=" or self._holds_near_origin(about, relation)):
            raise NoMap(
                f"{need}, which does not follow on the domain {self.problem.domain}; "
                "choose a domain, or give values in params"
            )
        self.provisos.append((about, relation))
        self.facts.assume(about, relation)

    def require_only_divisors(self) -> None:
        """An exact map may leave out the zeros of a divisor, but no larger part of the domain."""
        for about, relation in self.provisos:
            if relation != "!=":
                need = f"{display.as_text(about)} {relation} 0"
                raise NoMap(f"the kernel needs {need} to be defined; choose a domain where it is")

    def _holds_near_origin(self, about: Scalar, relation: str) -> bool:
        with suppress(Stuck):
            value = rebuild.substitute(about, dict.fromkeys(self.xs | self.zs, ZERO), self.facts, checked=True)
            return relation in (">", ">=") and conditions.has_sign(value, ">", self.facts)
        return False

    def side(self, free: frozenset[str]) -> int:
        return FIRST * (not free.isdisjoint(self.xs)) + SECOND * (not free.isdisjoint(self.zs))

    def summands(self, value: Scalar) -> list[Scalar]:
        """The terms that involve neither point, x alone, z alone, and both."""
        sides = [(self.side(part.free), part) for part in value.split()]
        return [total(part for side, part in sides if side == wanted) for wanted in range(4)]

    def parts(self, factors: Monomial) -> FactorsByPoint:
        found: list[list[tuple[Atom, Scalar]]] = [[], [], [], []]
        for base, exponent in factors:
            if (side := self.side(base.free)) or not exponent.free:
                found[side | self.side(exponent.free)].append((base, exponent))
            else:
                for side, share in enumerate(self._shares(exponent)):
                    found[side] += [(base, share)] if share else []
        return FactorsByPoint(*map(tuple, found))

    def is_finite(self, value: Scalar) -> bool:
        """Whether every term is a product f(x) g(z)."""
        return not any(self.parts(factors).both for factors in value.terms)

    def monomial_part(self, factors: Monomial) -> tuple[Monomial, Monomial]:
        """The whole positive powers of coordinates, and the other factors."""
        is_plain = [b.kind == "name" and bool(self.side(b.free)) and (e.whole or 0) > 0 for b, e in factors]
        plain, others = (
            tuple(f for f, flag in zip(factors, is_plain, strict=True) if flag == wanted) for wanted in (True, False)
        )
        return plain, others

    def bilinear(self, value: Scalar) -> Bilinear:
        entries: defaultdict[tuple[Monomial, Monomial], list[Scalar]] = defaultdict(list)
        for first, second, coefficient in self._products(value):
            entries[first, second].append(coefficient)
        sums = {pair: entry for pair, parts in entries.items() if (entry := total(parts))}
        basis = sorted({function for pair in sums for function in pair}, key=self._simplest_first)
        place = {function: k for k, function in enumerate(basis)}
        rows: Rows = {k: {} for k in range(len(basis))}
        for (first, second), entry in sums.items():
            rows[place[first]][place[second]] = entry
        return Bilinear(list(map(term, basis)), rows)

    def _products(self, value: Scalar) -> Iterator[tuple[Monomial, Monomial, Scalar]]:
        for factors, coefficient in value.terms.items():
            parts = self.parts(factors)
            for renamed, scale in product(map(self._in_x, parts.second)).terms.items():
                again = self.parts(renamed)
                yield parts.first, again.first, term(parts.constant, coefficient * scale) * term(again.constant)

    def _simplest_first(self, factors: Monomial) -> tuple[object, ...]:
        plain, others = self.monomial_part(factors)
        powers = sorted((int(base.args[0][1:] or 1), -(exponent.whole or 0)) for base, exponent in plain)
        return len(others), term(others).key, degree(plain), powers


def degree(plain: Monomial) -> int:
    return sum(exponent.whole or 0 for _, exponent in plain)


class _AnglesApart(rebuild.Rebuilder):
    """Applies the addition theorem to the sine and cosine of a(x) + b(z)."""

    def __init__(self, separator: FactorSorter) -> None:
        super().__init__(separator.facts, {})
        self.separator = separator

    def touches(self, part: Atom | Scalar | Matrix) -> bool:
        return self.separator.side(part.free) == BOTH and any(atom.kind in ("sin", "cos") for atom in part.atoms())

    def power(self, base: Atom, exponent: Scalar) -> Scalar:
        # In a series, sin((x - z)/2)^2 must show its constant term.
        return super().power(
            base, trigonometry.linearised(exponent, self.facts) if self.touches(exponent) else exponent
        )

    def function(self, kind: str, args: list[Scalar]) -> Scalar:
        if kind not in ("sin", "cos"):
            return super().function(kind, args)
        shift, first, second, both = self.separator.summands(args[0])
        cosine, sine = trigonometry.wave(shift + both, self.facts)
        for angle in (first, second):
            along, across = trigonometry.wave(angle, self.facts)
            cosine, sine = cosine * along - sine * across, sine * along + cosine * across
        return sine if kind == "sin" else cosine
