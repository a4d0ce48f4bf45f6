"""Reduces a bilinear form to linearly independent functions.

Then the kernel is positive semidefinite exactly if the matrix is, and no map is shorter than the matrix's rank.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

from flint import arb, arb_mat

from kernelproofs import budget
from kernelproofs.algebra import display, zero
from kernelproofs.algebra.separation import term
from kernelproofs.algebra.terms import ZERO, Scalar, total
from kernelproofs.checker.features.problem import NoMap
from kernelproofs.checker.features.separation import FactorSorter
from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.sampling.points import random_points
from kernelproofs.search.bilinear import Bilinear, Rows

MAX_COMPARED = 400

Combination = dict[int, Fraction]


def independent(form: Bilinear, separator: FactorSorter, example: Mapping[str, Any]) -> tuple[Bilinear, str]:
    """The same kernel in functions that are independent at these parameter values, and why they are."""
    if _are_monomials(form, separator, example):
        return form, "distinct monomials, times one factor, are linearly independent"
    if (count := len(form.basis)) > MAX_COMPARED:
        raise InputError(f"the kernel has {count:,} functions of x to compare, and the limit is {MAX_COMPARED}")
    with balls.precision(256 + 4 * count):
        combinations = list(_combinations(_values(form.basis, separator, example, 2 * count + 24)))
    for k, combination in enumerate(combinations):
        gap = form.basis[k] - total(form.basis[i] * share for i, share in combination.items())
        if gap and not zero.is_zero(gap, separator.facts):
            function = display.as_text(form.basis[k])
            raise NoMap(f"whether {function} depends linearly on the kernel's other functions was not decided")
    reduced = Bilinear(form.basis, _rewritten(form.rows, combinations))
    return reduced, "a matrix of values is nonsingular in ball arithmetic"


def _are_monomials(form: Bilinear, separator: FactorSorter, example: Mapping[str, Any]) -> bool:
    """The common factor must be nonzero on an open set: it is continuous, and nonzero at an inner point."""
    others = {separator.monomial_part(factors)[1] for function in form.basis for factors in function.terms}
    if len(others) > 1 or not DOMAINS[separator.problem.domain].has_interior:
        return False
    common = term(next(iter(others), ()))
    if any(atom.kind == "sign" for atom in common.atoms()) or any(e.free for b, e in common.factors() if b.free):
        return False
    with balls.precision(256):
        return not common.free or any(abs(value) > 0 for value in _values([common], separator, example, 4)[0])


def _values(
    functions: list[Scalar], separator: FactorSorter, example: Mapping[str, Any], count: int
) -> list[list[Any]]:
    """A row for each function, at points of the domain where all are defined."""
    problem, columns = separator.problem, []
    trees = list(map(display.as_tree, functions))
    for entries in random_points(problem.domain, problem.dim, count):
        point = dict(zip(problem.xs, map(balls.exact, entries), strict=True))
        with suppress(ArithmeticError):
            columns.append(list(map(Evaluator(problem.dim, {**example, **point}), trees)))
    return [[arb(column[k]) for column in columns] for k in range(len(trees))]


def _combinations(values: list[list[Any]]) -> Iterator[Combination]:
    """Each row as itself, if a nonzero pivot proves it independent, or else as a guessed sum of earlier ones."""
    pivots: list[tuple[int, Any]] = []
    for k, entries in enumerate(values):
        width = len(entries)
        row = arb_mat([[*entries, *(int(i == k) for i in range(len(values)))]])
        for place, earlier in pivots:
            budget.tick(width // 4)
            row -= earlier * row[0, place]
        left = row.entries()
        if nonzero := [place for place in range(width) if abs(left[place]) > 0]:
            place = max(nonzero, key=lambda place: left[place].rel_accuracy_bits())
            pivots.append((place, row * (1 / left[place])))
            yield {k: Fraction(1)}
        else:
            yield {i: -share for i in range(k) if (share := _nearby_rational(left[width + i]))}


def _nearby_rational(value: Any) -> Fraction:
    if not abs(value) > 0 or not 1e-30 < abs(value) < 1e30:
        return Fraction(0)
    return balls.fraction(value.mid().fmpq()).limit_denominator(10**18)


def _rewritten(rows: Rows, combinations: list[Combination]) -> Rows:
    result: Rows = {i: {} for i in rows}
    for i, j, entry in ((i, j, entry) for i, row in rows.items() for j, entry in row.items()):
        for first, left in combinations[i].items():
            for second, right in combinations[j].items():
                result[first][second] = result[first].get(second, ZERO) + entry * (left * right)
    return result
