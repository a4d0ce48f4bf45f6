"""The normal form of a kernel in coordinates, with its terms as products f(x) g(z) where they can be."""

from __future__ import annotations

from contextlib import suppress

from kernelproofs.algebra import conditions, factoring, rebuild, trigonometry
from kernelproofs.algebra.matrices import Matrix
from kernelproofs.algebra.separation import BOTH, Splitter, term
from kernelproofs.algebra.terms import ZERO, Atom, Monomial, Scalar, Stuck
from kernelproofs.checker.features.problem import MapQuestion
from kernelproofs.formula.tree import Node

__all__ = ["BOTH", "FactorSorter", "NoNormalForm", "degree", "term"]

_MAX_PROVISOS = 200


class NoNormalForm(Stuck):
    """The kernel needs something that is neither shown nor allowed as a proviso."""


class FactorSorter(Splitter):
    """`provisos` are the signs that the kernel needs to be defined, and that its domain does not give."""

    def __init__(self, problem: MapQuestion) -> None:
        super().__init__(problem.xs, problem.zs)
        self.problem, self.facts = problem, problem.translator.facts
        self.provisos: list[tuple[Scalar, str]] = []

    def normal_form(self, node: Node) -> Scalar:
        while True:
            try:
                value = _AnglesApart(self).scalar(self.problem.translator.scalar(node))
                if self.is_finite(value):
                    return value
                return cancelled if self.is_finite(cancelled := factoring.simplified(value)) else value
            except Stuck as stuck:
                if stuck.about is None or not self._may_assume(stuck.about, stuck.relation):
                    raise NoNormalForm(str(stuck), stuck.about, stuck.relation) from None
                self.provisos.append((stuck.about, stuck.relation))
                self.facts.assume(stuck.about, stuck.relation)

    def _may_assume(self, about: Scalar, relation: str) -> bool:
        """A proviso on the points leaves out the zeros of a divisor, or holds near the origin."""
        if not self.side(about.free) or (about, relation) in self.provisos or len(self.provisos) >= _MAX_PROVISOS:
            return False
        if relation in (">", ">="):
            with suppress(Stuck):
                value = rebuild.substitute(about, dict.fromkeys(self.xs | self.zs, ZERO), self.facts, checked=True)
                return conditions.has_sign(value, ">", self.facts)
        return relation == "!="

    def monomial_part(self, factors: Monomial) -> tuple[Monomial, Monomial]:
        """The whole positive powers of coordinates, and the other factors."""
        plain = tuple((b, e) for b, e in factors if b.kind == "name" and self.side(b.free) and (e.whole or 0) > 0)
        return plain, tuple(factor for factor in factors if factor not in plain)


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
        linear = trigonometry.linearised(exponent, self.facts) if self.touches(exponent) else exponent
        return super().power(base, linear)

    def function(self, kind: str, args: list[Scalar]) -> Scalar:
        if kind in ("sin", "cos"):
            return self.separator.wave(kind, args[0], self.facts)
        return super().function(kind, args)
