"""A kernel that is a polynomial with rational coefficients, as a matrix between monomials."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

from kernelproofs import budget
from kernelproofs.checker.shattering import rank
from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Undecided, Undefined
from kernelproofs.formula.evaluate import Evaluator, Value
from kernelproofs.formula.instance import Instance, Point
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.tree import Apply, Node
from kernelproofs.rejection import Rejected

Polynomial = Any  # an fmpq_mpoly in the coordinates of x, then those of z
Monomial = tuple[int, ...]
Feature = dict[int, Value]  # coefficients by the position of the monomial

MAX_DIMENSION = 2_000
MAX_SIZE = 20_000_000  # terms times variables
_MAX_DEGREE = 10_000


@dataclass(frozen=True)
class Expansion:
    """k(x, z) is the sum of coefficients[a, b] x^monomials[a] z^monomials[b]. The first monomial is 1."""

    monomials: list[Monomial]
    coefficients: dict[tuple[int, int], Value]

    @classmethod
    def of(cls, polynomial: Polynomial, n: int) -> Expansion:
        terms = {(tuple(map(int, powers[:n])), tuple(map(int, powers[n:]))): c for powers, c in polynomial.terms()}
        halves = {(0,) * n, *(half for pair in terms for half in pair)}
        monomials = sorted(halves, key=lambda powers: (sum(powers), powers[::-1]))
        place = {monomial: index for index, monomial in enumerate(monomials)}
        return cls(monomials, {(place[left], place[right]): c for (left, right), c in terms.items()})

    def matrix(self) -> Value:
        dense = fmpq_mat(len(self.monomials), len(self.monomials))
        for place, coefficient in self.coefficients.items():
            dense[place] = coefficient
        return dense

    def features(self, bias: bool) -> list[Feature] | None:
        """A basis of the kernel's functions, and the constant with a bias; None unless the matrix is semidefinite."""
        features: list[Feature] = []
        for group in self._groups():
            square = fmpq_mat([[self.coefficients.get((a, b), 0) for b in group] for a in group])
            try:
                rank.basis(square, bias=False)
            except InputError:
                return None
            if bias and group[0] == 0:
                square[0, 0] += 1
            reduced, count = square.rref()
            features += [{a: c for a, c in zip(group, row, strict=True) if c} for row in reduced.tolist()[:count]]
        return features

    def _groups(self) -> list[list[int]]:
        """The monomials of each diagonal block."""
        groups = {a: [a] for a in range(len(self.monomials))}
        for a, b in self.coefficients:
            if groups[a] is not groups[b]:
                small, large = sorted((groups[a], groups[b]), key=len)
                large += small
                groups.update(dict.fromkeys(small, large))
        return sorted(map(sorted, {id(group): group for group in groups.values()}.values()))

    def vectors(self, features: list[Feature], points: Sequence[Point]) -> list[list[Value]]:
        """Each point's features."""
        columns = self.at(points).transpose().tolist()
        return [[sum([c * column[a] for a, c in feature.items()]) for feature in features] for column in columns]

    def written(self, feature: Feature) -> str:
        """As a formula in x."""
        terms = []
        for a, coefficient in feature.items():
            names = ["x"] if len(self.monomials[a]) == 1 else [f"x{i + 1}" for i in range(len(self.monomials[a]))]
            powers = [f"{name}^{p}" if p > 1 else name for name, p in zip(names, self.monomials[a], strict=True) if p]
            terms.append("*".join(powers if powers and coefficient == 1 else [str(coefficient), *powers]))
        return " + ".join(terms).replace("+ -1*", "- ").replace("+ -", "- ")

    def at(self, points: Sequence[Point]) -> Value:
        """Each monomial's values, as a row."""
        exact = [[balls.exact(entry) for entry in point] for point in points]
        factors = [[(i, power) for i, power in enumerate(monomial) if power] for monomial in self.monomials]
        budget.tick(len(points) * len(factors) // 4)
        values = [math.prod([point[i] ** power for i, power in own]) for own in factors for point in exact]
        return fmpq_mat(len(factors), len(points), values)


def polynomial_of(instance: Instance, most_terms: int) -> Polynomial | None:
    """The kernel multiplied out, or None if it is no such polynomial or has too many terms."""
    n = instance.n
    if n > MAX_DIMENSION:
        return None
    ring = fmpq_mpoly_ctx.get([f"{name}{i + 1}" for name in POINTS for i in range(n)], "lex")
    variables = ring.gens()
    x, z = variables if n == 1 else (variables[:n], variables[n:])
    expand = _Expanding(n, {**instance.values, "x": x, "z": z}, min(most_terms, MAX_SIZE // (2 * n)))
    try:
        return ring.constant(0) + _rational(expand(instance.kernel.tree))
    except (Undecided, Undefined, Rejected):
        return None  # evaluating the kernel says what is wrong, if anything is


@dataclass(frozen=True)
class _Expanding(Evaluator):
    """Evaluates with polynomials as scalars, and tuples of them as vectors."""

    most_terms: int

    def __call__(self, node: Node) -> Value:
        if node.names.isdisjoint(POINTS):
            return Evaluator(self.n, self.values)(node)
        indexes = isinstance(node, Apply) and node.op in ("member", "coordinate", "sum", "prod")
        if indexes and any(not part.names.isdisjoint(POINTS) for part in node.children[1:]):
            raise Undecided("an index varies with the points")
        budget.tick()
        return self._value(node)

    def operate(self, op: str, *args: Value) -> Value:
        match op, [_rational(arg) for arg in args]:
            case "coordinate", [tuple(vector), index]:
                return vector[int(index.p) - 1]
            case "dot", [tuple(left), tuple(right)]:
                return sum(map(self._times, left, right))
            case "list", entries if not any(isinstance(entry, tuple) for entry in entries):
                return tuple(entries)
            case "+", terms:
                return tuple(map(sum, zip(*terms, strict=True))) if isinstance(terms[0], tuple) else sum(terms)
            case "neg", [value]:
                return self._times(value, fmpq(-1))
            case "*", factors:
                return reduce(self._times, factors)
            case "/", [top, fmpq() as bottom]:
                return self._times(top, balls.divide(fmpq(1), bottom))
            case "^", [fmpq_mpoly() as base, fmpq() as power] if power.q == 1 and 0 <= power <= _MAX_DEGREE:
                return reduce(self._times, [base] * int(power.p), fmpq(1))
        raise Undecided(f"{op} does not give a polynomial")

    def _times(self, left: Value, right: Value) -> Value:
        if isinstance(left, tuple) and isinstance(right, tuple):
            raise Undecided("a product of two vectors")
        if isinstance(left, tuple) or isinstance(right, tuple):
            vector, scale = (left, right) if isinstance(left, tuple) else (right, left)
            return tuple(self._times(entry, scale) for entry in vector)
        pairs = math.prod(len(factor) for factor in (left, right) if isinstance(factor, fmpq_mpoly))
        if pairs > 50 * self.most_terms:
            raise Undecided("the polynomial has too many terms")
        budget.tick(pairs // 20)
        product = left * right
        if isinstance(product, fmpq_mpoly) and len(product) > self.most_terms:
            raise Undecided("the polynomial has too many terms")
        return product


def _rational(value: Value) -> Value:
    if isinstance(value, fmpq_mat) and value.ncols() == 1:
        return tuple(value.entries())
    if not isinstance(value, fmpq | fmpq_mpoly | tuple):
        raise Undecided("a coefficient is irrational, or a matrix")
    return value
