"""A kernel as a function of a few finite-rank pieces, each with a degree.

Multiplying each piece by t^degree gives a function k(t) with k(1) the kernel. Its Taylor series in t is the
kernel's power series. For the RBF kernel the pieces are exp(-|x|^2) exp(-|z|^2), of degree 0, and dot(x, z).
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from kernelproofs.algebra import display, elementary
from kernelproofs.algebra.terms import ONE, Atom, E, Monomial, Scalar, constant, monomial, total
from kernelproofs.checker.features.problem import NoMap
from kernelproofs.checker.features.separation import BOTH, FactorSorter, degree, term
from kernelproofs.formula import tree
from kernelproofs.formula.coordinates import joined
from kernelproofs.formula.functions import FUNCTIONS
from kernelproofs.formula.tree import Apply, Name, Node, apply

# A function is expanded through its derivative.
_ANALYTIC = [name for name, row in FUNCTIONS.items() if row.derivative and row.analytic and len(row.arguments) == 1]


@dataclass(frozen=True)
class Piece:
    value: Scalar
    degree: int


class SeriesProfile:
    """`tree` is made of +, *, constant powers, abs and `_ANALYTIC`. Its names are `pieces` and `constants`.

    With `whole_factors`, a polynomial that multiplies a series has degree 0, and so is never cut.
    """

    def __init__(self, separator: FactorSorter, *, whole_factors: bool = False) -> None:
        self.separator, self.whole_factors = separator, whole_factors
        self.pieces: dict[str, Piece] = {}
        self.constants: dict[str, Scalar] = {}
        self._names: dict[Piece, str] = {}
        self.tree = self._outer(separator.problem.flat)

    def _outer(self, node: Node) -> Node:
        """A factor f(x) as written stays whole, though it be a polynomial."""
        match node:
            case Apply("+", terms):
                return joined("+", list(map(self._outer, terms)))
            case Apply("*", factors) if all(factor.shape == node.shape for factor in factors):
                if any(self._is_scaling(factor) for factor in factors):
                    return joined("*", list(map(self._outer, factors)))
            case Apply("/", (top, bottom)) if self.separator.side(top.names) == BOTH:
                return apply("*", self._outer(top), self._outer(apply("/", tree.ONE, bottom)))
        value = self.separator.normal_form(node)
        return self._leaf(value, 0) if self._is_scaling(node) else self._sum(value, inside=False)

    def _is_scaling(self, node: Node) -> bool:
        return self.separator.side(node.names) != BOTH and node.uses("+")

    def _sum(self, value: Scalar, *, inside: bool) -> Node:
        groups: defaultdict[tuple[Monomial, int], list[Scalar]] = defaultdict(list)
        for factors, coefficient in value.ordered:
            parts = self.separator.parts(factors)
            finite = monomial(parts.constant + parts.first + parts.second, coefficient)
            grade = min(degree(self.separator.monomial_part(side)[0]) for side in (parts.first, parts.second))
            if self.whole_factors and not inside:
                grade = 0
            elif inside and not grade and (parts.first or parts.second):
                if parts.both or not (parts.first and parts.second):
                    raise self._unsupported(value)
                grade = 1
            groups[parts.both, grade].append(finite)
        terms = [
            joined("*", [self._leaf(total(finite), grade), *(self._factor(*factor) for factor in both)])
            for (both, grade), finite in groups.items()
        ]
        return joined("+", terms) if terms else self._leaf(value, 0)

    def _factor(self, base: Atom, exponent: Scalar) -> Node:
        separator = self.separator
        if not separator.side(base.free):
            value = constant(base.args[0]) if base.kind == "prime" else term(((base, ONE),))
            if base != E and not separator.facts.shows(value, ">"):
                raise self._unsupported(term(((base, exponent),)))
            rate = (
                ONE if base == E else elementary.log(base.args[0] if base.kind == "group" else value, separator.facts)
            )
            return apply("exp", self._sum(exponent * rate, inside=True))
        if separator.side(exponent.free) or base.kind not in (*_ANALYTIC, "group", "abs"):
            raise self._unsupported(term(((base, exponent),)))
        try:
            inner = self._sum(base.args[0], inside=True)
        except NoMap:
            raise self._unsupported(term(((base, exponent),))) from None
        node = inner if base.kind == "group" else apply(base.kind, inner)
        return apply("^", node, self._leaf(exponent, 0))

    def _leaf(self, value: Scalar, grade: int) -> Node:
        """Multiples of one piece share its name, so that they can cancel."""
        if not self.separator.side(value.free):
            self.constants[name := f"#c{len(self.constants)}"] = value
            return Name(name)
        scale = value.ordered[0][1]
        piece = Piece(value / scale, grade)
        name = self._names.setdefault(piece, f"s'{len(self._names)}")
        self.pieces[name] = piece
        return apply("*", self._leaf(constant(scale), 0), Name(name))

    def _unsupported(self, part: Scalar) -> NoMap:
        return NoMap(
            "the kernel was recognised neither as a finite sum of products f(x)*g(z) nor as a power series in "
            f"such sums; the obstacle is {display.as_text(part)[:200]}"
        )
