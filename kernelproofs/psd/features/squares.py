"""Writes a bilinear form as a weighted sum of squares, by an exact LDL factorisation."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from kernelproofs import budget
from kernelproofs.algebra import conditions, display, factoring, powers, zero
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.terms import HALF, ONE, ZERO, E, Scalar, collect, monomial, total
from kernelproofs.checker.features.coordinates import factors_of, joined
from kernelproofs.checker.features.problem import NoMap
from kernelproofs.checker.features.separation import Bilinear, Rows
from kernelproofs.formula.tree import Node, apply, number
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


def squares(form: Bilinear, facts: Facts) -> list[Square]:
    """As many as the matrix has rank. The columns of L are independent, as L is triangular up to order."""
    rows = {i: {j: entry for j, entry in row.items() if not _is_zero(entry, facts)} for i, row in form.rows.items()}
    _require_symmetric(rows, facts)
    rows, found = {i: row for i, row in rows.items() if row}, []
    while rows:
        pivot = next((i for i in rows if _can_pivot(i, rows[i], facts)), None)
        if pivot is None:
            raise _obstacle(form, rows, facts)
        weight, column = rows[pivot][pivot], _eliminate(rows, pivot, facts)
        found.append(Square(weight, tuple((column[i], form.basis[i]) for i in sorted(column))))
    return found


def _require_symmetric(rows: Rows, facts: Facts) -> None:
    for gap in (entry - rows[j].get(i, ZERO) for i, row in rows.items() for j, entry in row.items()):
        if not _is_zero(gap, facts):
            if conditions.has_sign(gap, "!=", facts):
                raise Indefinite("it is not symmetric in x and z")
            raise NoMap(f"the kernel is symmetric only if {display.as_text(gap)} == 0, which was not shown")


def _is_zero(value: Scalar, facts: Facts) -> bool:
    return not value or (value.value is None and zero.is_zero(value, facts))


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
    return _has_sign(row[i], ">=", facts) and all(_is_entire(_ratio(row[j], row[i], facts)) for j in row if j != i)


def _is_entire(value: Scalar) -> bool:
    return all(not base.free or (power.value or -1) > 0 for base, power in value.factors())


def _ratio(top: Scalar, bottom: Scalar, facts: Facts) -> Scalar:
    return top / bottom.value if bottom.value else _tidy(top * powers.reciprocal(bottom, facts))


def _tidy(value: Scalar) -> Scalar:
    return value if value.value is not None else factoring.simplified(value)


def _eliminate(rows: Rows, pivot: int, facts: Facts) -> dict[int, Scalar]:
    """Leaves the Schur complement in `rows`, and returns the pivot's column of L."""
    row = rows.pop(pivot)
    weight = row.pop(pivot)
    column = {i: _ratio(entry, weight, facts) for i, entry in row.items()}
    for i, ratio in column.items():
        budget.tick(len(row))
        del rows[i][pivot]
        for j, entry in row.items():
            rows[i][j] = _tidy(rows[i].get(j, ZERO) - ratio * entry)
            if _is_zero(rows[i][j], facts):
                del rows[i][j]
        if not rows[i]:
            del rows[i]
    return {pivot: ONE, **column}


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
