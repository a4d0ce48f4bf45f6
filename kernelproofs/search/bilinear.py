"""A kernel of finite rank as a matrix between functions of one point, and that matrix as a sum of squares."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from kernelproofs import budget
from kernelproofs.algebra import factoring, powers, zero
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.separation import Splitter, term
from kernelproofs.algebra.terms import ONE, ZERO, Monomial, Scalar, monomial, product, total

Row = dict[int, Scalar]
Rows = dict[int, Row]


@dataclass(frozen=True)
class Bilinear:
    """The sum of rows[i][j] basis[i](x) basis[j](z). Entries that are zero may be absent."""

    basis: list[Scalar]
    rows: Rows

    @classmethod
    def of(
        cls, value: Scalar, splitter: Splitter, in_x: Callable[[Scalar], Scalar], key: Callable[[Monomial], Any]
    ) -> Bilinear:
        """Of a sum of products f(x) g(z). `in_x` writes a function of z in x, and `key` sorts the basis."""
        entries: defaultdict[tuple[Monomial, Monomial], list[Scalar]] = defaultdict(list)
        mirrored = cache(lambda factor: in_x(term((factor,))))
        for factors, coefficient in value.terms.items():
            parts = splitter.parts(factors)
            for renamed, scale in product(map(mirrored, parts.second)).terms.items():
                image = splitter.parts(renamed)
                entries[parts.first, image.first].append(monomial(parts.constant + image.constant, coefficient * scale))
        sums = {pair: entry for pair, parts in entries.items() if (entry := total(parts))}
        basis = sorted({function for pair in sums for function in pair}, key=key)
        place = {function: k for k, function in enumerate(basis)}
        rows: Rows = {k: {} for k in range(len(basis))}
        for (first, second), entry in sums.items():
            rows[place[first]][place[second]] = entry
        return cls(list(map(term, basis)), rows)


def is_zero(value: Scalar, facts: Facts) -> bool:
    return not value or (value.value is None and zero.is_zero(value, facts))


def quotient(top: Scalar, bottom: Scalar, facts: Facts) -> Scalar:
    """In lowest terms, wherever the divisor is not zero."""
    return top / bottom.value if bottom.value else factoring.simplified(top * powers.reciprocal(bottom, facts))


def ldl(rows: Rows, facts: Facts, pivot_of: Callable[[Rows], int]) -> Iterator[tuple[Scalar, Row]]:
    """Each weight of D with its column of L, for a symmetric matrix L D L'.

    `pivot_of` chooses a diagonal entry of the Schur complement that is left, or raises an error.
    """
    rows = {i: dict(row) for i, row in rows.items() if row}
    while rows:
        row = rows.pop(pivot := pivot_of(rows))
        weight = row.pop(pivot)
        column = {i: quotient(entry, weight, facts) for i, entry in row.items()}
        for i in [i for i in column if i in rows]:
            budget.tick(len(row))
            rows[i].pop(pivot, None)
            for j, entry in row.items():
                rows[i][j] = factoring.simplified(rows[i].get(j, ZERO) - column[i] * entry)
                if is_zero(rows[i][j], facts):
                    del rows[i][j]
            if not rows[i]:
                del rows[i]
        yield weight, {pivot: ONE, **column}
