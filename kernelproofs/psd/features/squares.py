"""Writes a bilinear form as a weighted sum of squares, by an exact LDL factorisation."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from kernelproofs.algebra import conditions, display, powers, rebuild
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.separation import term
from kernelproofs.algebra.terms import HALF, ZERO, E, Monomial, Scalar, collect, monomial, symbol, total
from kernelproofs.checker.features.problem import NoMap
from kernelproofs.checker.features.separation import FactorSorter, degree
from kernelproofs.formula.coordinates import factors_of, joined
from kernelproofs.formula.tree import Node, apply, number
from kernelproofs.search.bilinear import Bilinear, Rows, is_zero, ldl, quotient
from kernelproofs_solvers.lazy import cached_property


class Indefinite(Exception):
    """The coefficient matrix is not symmetric positive semidefinite, for the reason given."""


@dataclass(frozen=True)
class Square:
    """The feature sqrt(weight) * function, where the function is a sum of (coefficient, basis function)."""

    weight: Scalar
    terms: tuple[tuple[Scalar, Scalar], ...]

    @cached_property
    def factors(self) -> tuple[Node, ...]:
        """The function as a product. An exponential that its terms share is set apart."""
        function = total(coefficient * function for coefficient, function in self.terms)
        (exponent, rest), *others = collect(function, E).items()
        if others or not exponent:
            return factors_of(display.as_tree(function))
        return *factors_of(display.as_tree(rest)), _exponential(exponent)

    def feature(self, facts: Facts) -> Node:
        if (weight := self.weight.value) is None:
            root = display.as_tree(powers.power(self.weight, HALF, facts))
        else:
            exact = Fraction(math.isqrt(weight.numerator), math.isqrt(weight.denominator))
            root = number(exact) if exact**2 == weight else apply("sqrt", number(weight))
        return joined("*", list(self.factors) if root == number(1) else [root, *self.factors])


@lru_cache(maxsize=16)
def _exponential(exponent: Scalar) -> Node:
    """Every feature of an RBF kernel has the same one, and in a high dimension it is slow to write."""
    return display.as_tree(monomial([(E, exponent)]))


def coefficients(value: Scalar, separator: FactorSorter) -> Bilinear:
    """With the simplest functions first, as the features then are."""
    problem = separator.problem
    to_first = rebuild.Rebuilder(separator.facts, dict(zip(problem.zs, map(symbol, problem.xs), strict=True)))
    places = {name: k for k, name in enumerate(problem.xs)}

    def simplicity(factors: Monomial) -> tuple[object, ...]:
        plain, others = separator.monomial_part(factors)
        exponents = sorted((places[base.args[0]], -(exponent.whole or 0)) for base, exponent in plain)
        return len(others), term(others).key, degree(plain), exponents

    return Bilinear.of(value, separator, to_first.scalar, simplicity)


def squares(form: Bilinear, facts: Facts) -> list[Square]:
    """As many as the matrix has rank. The columns of L are independent, as L is triangular up to order."""

    def pivot_of(rows: Rows) -> int:
        for i, row in rows.items():
            if _can_pivot(i, row, facts):
                return i
        raise _obstacle(form, rows, facts)

    rows = {i: {j: entry for j, entry in row.items() if not is_zero(entry, facts)} for i, row in form.rows.items()}
    _require_symmetric(rows, facts)
    found = ldl(rows, facts, pivot_of)
    return [Square(weight, tuple((column[i], form.basis[i]) for i in sorted(column))) for weight, column in found]


def _require_symmetric(rows: Rows, facts: Facts) -> None:
    for gap in (entry - rows[j].get(i, ZERO) for i, row in rows.items() for j, entry in row.items()):
        if not is_zero(gap, facts):
            if conditions.has_sign(gap, "!=", facts):
                raise Indefinite("it is not symmetric in x and z")
            raise NoMap(f"the kernel is symmetric only if {display.as_text(gap)} == 0, which was not shown")


def _has_sign(value: Scalar, relation: str, facts: Facts) -> bool:
    if value.value is not None:
        return {">": value.value > 0, ">=": value.value >= 0, "<": value.value < 0}[relation]
    return conditions.has_sign(value, relation, facts)


def _can_pivot(i: int, row: dict[int, Scalar], facts: Facts) -> bool:
    """A weight that may vanish will do if the row is a multiple of it, so that nothing is divided by zero."""
    if i not in row:
        return False
    if len(row) > 1 and _has_sign(row[i], ">", facts):
        return True
    return _has_sign(row[i], ">=", facts) and all(_is_entire(quotient(row[j], row[i], facts)) for j in row if j != i)


def _is_entire(value: Scalar) -> bool:
    return all(not base.free or (power.value or -1) > 0 for base, power in value.factors())


def _obstacle(form: Bilinear, rows: Rows, facts: Facts) -> Exception:
    for i, row in rows.items():
        function = display.as_text(form.basis[i])
        if i in row and _has_sign(row[i], "<", facts):
            return Indefinite(f"completing squares leaves {function} the negative weight {display.as_text(row[i])}")
        if i not in row and any(entry.value or conditions.has_sign(entry, "!=", facts) for entry in row.values()):
            return Indefinite(f"completing squares leaves {function} in a cross term, with no square of its own")
    i, row = next(iter(rows.items()))
    need = (
        f"{display.as_text(row[i])} {'>' if len(row) > 1 else '>='} 0"
        if i in row
        else f"{display.as_text(next(iter(row.values())))} == 0"
    )
    return NoMap(f"a real feature map needs {need}, which was not shown; add it to assume, or give values in params")
