"""Finite sums and products with symbolic limits.

A sum atom holds one monomial, every factor of which involves its index. The index is named by
how deeply sums nest inside, and independent sums are nested in the order with the least key, so
renaming and reordering change nothing.
"""

from __future__ import annotations

from itertools import permutations
from typing import TYPE_CHECKING

from flint import fmpq_poly

from kernelproofs.algebra import elementary, factoring, matrices, powers, rebuild, signs
from kernelproofs.algebra import facts as scopes
from kernelproofs.algebra.terms import (
    ONE,
    ZERO,
    Atom,
    E,
    Scalar,
    constant,
    fresh,
    monomial,
    of,
    product,
    separate,
    symbol,
    total,
)
from kernelproofs.formula.balls import fraction
from kernelproofs.formula.limits import MAX_EXPANDED_POWER

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts
    from kernelproofs.algebra.matrices import Matrix, Word

_MAX_REORDERED = 4

Range = tuple[str, Scalar, Scalar]


def opened(atom: Atom, facts: Facts, *taken: frozenset[str]) -> tuple[Scalar, str, Facts]:
    """The body of a sum or product with a new name for its index, that name, and the body's scope."""
    body, first, last, bound = atom.args
    index = fresh("k", atom.free, *taken)
    inner = facts.ranging(index, first, last)
    return rebuild.renamed(body, bound, index, inner), index, inner


def opened_letter(letter: Atom, facts: Facts, *taken: frozenset[str]) -> tuple[Matrix, str, Facts]:
    body, first, last, bound = letter.args
    index = fresh("k", letter.free, *taken)
    inner = facts.ranging(index, first, last)
    return rebuild.Rebuilder(inner, {bound: symbol(index)}, renaming=True).matrix(body), index, inner


def summed(body: Scalar, index: str, first: Scalar, last: Scalar, facts: Facts) -> Scalar:
    """The sum of `body` for `index` from `first` to `last`, which must be whole."""
    return total(_summed_term(term, (index, first, last), facts) for term in body.split())


def _summed_term(term: Scalar, outer: Range, facts: Facts) -> Scalar:
    fixed, varying = separate(term, outer[0])
    # While a sum is rearranged its indices are free, and nothing known of other variables so named applies.
    ranges, facts = [outer], facts.apart_from(outer[0])
    while len(ranges) < _MAX_REORDERED and (atom := _independent_sum(varying, ranges)):
        body, index, _ = opened(atom, facts, term.free, frozenset(name for name, _, _ in ranges))
        varying = varying * monomial([(atom, -ONE)]) * body
        ranges.append((index, atom.args[1], atom.args[2]))
        facts = facts.apart_from(index)
    nestings = []
    for order in permutations(ranges):
        nested = varying
        for limits in order:
            nested = total(_closed(part, *limits, facts) for part in nested.split())
        nestings.append(nested)
    return fixed * min(nestings, key=lambda nested: (nested.height, len(nested.key), nested.key))


def _independent_sum(term: Scalar, ranges: list[Range]) -> Atom | None:
    """A factor that is a sum whose limits involve none of these indices."""
    indices = {name for name, _, _ in ranges}
    for base, exponent in term.factors() if len(term.terms) == 1 else ():
        if base.kind == "sum" and (exponent.whole or 0) > 0 and not indices & (base.args[1].free | base.args[2].free):
            return base
    return None


def _closed(term: Scalar, index: str, first: Scalar, last: Scalar, facts: Facts) -> Scalar:
    fixed, varying = separate(term, index)
    degree = dict(varying.factors()).get(Atom("name", index), ZERO).whole
    is_power = degree is not None and 0 <= degree <= MAX_EXPANDED_POWER and varying == symbol(index) ** degree
    if degree is not None and is_power and facts.shows(last - first + 1, ">="):
        return fixed * (bernoulli(degree + 1, last + 1) - bernoulli(degree + 1, first)) / (degree + 1)
    if (contracted := _over_coordinates(varying, index, first, last)) is not None:
        return fixed * contracted
    return fixed * of(_bound("sum", varying, index, first, last, facts))


def bernoulli(degree: int, at: Scalar) -> Scalar:
    """B_(p+1)(k + 1) - B_(p+1)(k) = (p + 1) k^p."""
    return total(at**k * fraction(c) for k, c in enumerate(fmpq_poly.bernoulli_poly(degree).coeffs()))


def _bound(kind: str, body: Scalar, index: str, first: Scalar, last: Scalar, facts: Facts) -> Atom:
    bound = f"#{max(body.height, first.height, last.height) + 1}"
    return Atom(kind, rebuild.renamed(body, index, bound, facts.ranging(bound, first, last)), first, last, bound)


def _over_coordinates(term: Scalar, index: str, first: Scalar, last: Scalar) -> Scalar | None:
    """The sum over all i of u[i] v[i] is the inner product of u and v."""
    vectors = []
    for base, exponent in term.factors():
        forms = matrices.variants(base.args) if base.kind == "trace" and exponent.whole in (1, 2) else []
        for row, *rest in forms:
            is_coordinate = row.kind == "unit" and row.args[0] == symbol(index)
            if is_coordinate and (first, last) == (ONE, matrices.size_of(row.shape[1])):
                vectors += [matrices.of_word(tuple(rest))] * int(exponent.constant_term)
                break
        else:
            return None
    if len(vectors) != 2 or any(index in vector.free for vector in vectors):
        return None
    return vectors[0].dot(vectors[1])


def summed_matrix(body: Matrix, index: str, first: Scalar, last: Scalar, facts: Facts) -> Matrix:
    parts, facts = [], facts.apart_from(index)
    for word, coefficient in body.terms.items():
        if not any(index in letter.free for letter in word):
            parts.append(matrices.Matrix(body.shape, {word: summed(coefficient, index, first, last, facts)}))
            continue
        for fixed, varying in (separate(term, index) for term in coefficient.split()):
            inner = matrices.Matrix(body.shape, {word: varying})
            bound = f"#{max(inner.height, first.height, last.height) + 1}"
            scope = facts.ranging(bound, first, last)
            renamed = rebuild.Rebuilder(scope, {index: symbol(bound)}, renaming=True).matrix(inner)
            parts.append(matrices.of_word((Atom("sum", renamed, first, last, bound, shape=body.shape),)) * fixed)
    return matrices.added(body.shape, parts)


def traced(letter: Atom, rest: Word) -> Scalar:
    """The trace of a summed letter times a word is the sum of the traces."""
    facts = scopes.Facts(depth=signs.MAX_DEPTH)  # traces are cached, so they must not depend on hints
    body, index, _ = opened_letter(letter, facts, *(other.free for other in rest))
    term = (body @ matrices.of_word(rest, letter.shape[1])).trace()
    return summed(term, index, letter.args[1], letter.args[2], facts)


def multiplied(body: Scalar, index: str, first: Scalar, last: Scalar, facts: Facts) -> Scalar:
    """The product of `body` for `index` from `first` to `last`, factor by factor."""
    (content, parts), facts = factoring.factor(body), facts.apart_from(index)
    if not content or not facts.shows(last - first, ">="):
        return of(_bound("prod", body, index, first, last, facts))
    fixed, varying = separate(content, index)
    inner = facts.ranging(index, first, last)
    results = [powers.power(fixed, last - first + 1, facts)]
    for base, exponent in [*varying.factors(), *((Atom("group", part), constant(k)) for part, k in parts)]:
        if base == E:
            results.append(elementary.exp(summed(exponent, index, first, last, facts), facts))
        elif index not in base.free and (index not in exponent.free or facts.shows(of(base), ">")):
            results.append(powers.power(of(base), summed(exponent, index, first, last, facts), facts))
        elif index not in exponent.free and (exponent.whole is not None or inner.shows(of(base), ">=")):
            results.append(monomial([(_bound("prod", of(base), index, first, last, facts), exponent)]))
        else:
            results.append(of(_bound("prod", monomial([(base, exponent)]), index, first, last, facts)))
    return product(results)
