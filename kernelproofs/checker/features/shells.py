"""Encloses a normal form over all x and z whose lengths lie in two given intervals."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from flint import arb

from kernelproofs.algebra import display
from kernelproofs.algebra.terms import ONE, Atom, E, Monomial, Scalar
from kernelproofs.checker.features.separation import FactorSorter, degree, term
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator

Shell = tuple[Any, Any]  # the least and the greatest length
Shells = tuple[Shell, Shell]
Enclosure = Callable[[Shells], Any]
Entry = tuple[Monomial, Monomial, Any]  # a monomial in x, one in z, and their coefficient


def ball(value: Scalar) -> Any:
    """The value of a constant."""
    return arb(Evaluator(1, {})(display.as_tree(value)))


def enclosure(value: Scalar, separator: FactorSorter) -> Enclosure:
    """Terms that differ only in monomials of the same degrees are bounded together."""
    groups: defaultdict[tuple[Monomial, int, int], list[Entry]] = defaultdict(list)
    for factors, coefficient in value.terms.items():
        parts = separator.parts(factors)
        (first, of_x), (second, of_z) = map(separator.monomial_part, (parts.first, parts.second))
        entry = first, second, ball(term(parts.constant, coefficient))
        groups[of_x + of_z + parts.both, degree(first), degree(second)].append(entry)
    products = [
        [_homogeneous(entries, (p, q), separator.problem.dim), *(_factor(*factor, separator) for factor in others)]
        for (others, p, q), entries in groups.items()
    ]
    return lambda shells: sum((math.prod(part(shells) for part in parts) for parts in products), arb(0))


def _factor(base: Atom, exponent: Scalar, separator: FactorSorter) -> Enclosure:
    functions, power = balls.FUNCTIONS_IF_DEFINED, enclosure(exponent, separator)
    if base == E:
        return lambda shells: power(shells).exp()
    if base.kind == "name" or not base.free:
        inner = enclosure(term(((base, ONE),)), separator)
    elif base.kind == "group":
        inner = enclosure(base.args[0], separator)
    else:
        args = [enclosure(arg, separator) for arg in base.args]

        def inner(shells: Shells) -> Any:
            values = [arg(shells) for arg in args]
            return arb(0, 1) if base.kind == "sign" else arb(functions[base.kind](*values))

    if exponent.value is not None:
        return lambda shells: arb(functions["^"](inner(shells), balls.exact(exponent.value or 0)))
    return lambda shells: arb(functions["^"](inner(shells), power(shells)))


def _homogeneous(entries: list[Entry], degrees: tuple[int, int], dim: int) -> Enclosure:
    """Of a polynomial of degree p in x and q in z: its range at unit lengths, times |x|^p |z|^q."""
    if degrees == (0, 0):
        return lambda _: sum(entry[2] for entry in entries)
    reach = _quadratic_range(entries, dim) if sorted(degrees) == [0, 2] else arb(0, 1) * _norm(entries)

    def enclose(shells: Shells) -> Any:
        low, high = (math.prod(s[end] ** d for s, d in zip(shells, degrees, strict=True) if d) for end in (0, 1))
        return (reach * low).union(reach * high)

    return enclose


def _norm(entries: list[Entry]) -> Any:
    """The vector of sqrt(multinomial) x^a has length |x|^p. Schur's test bounds the matrix between two of them."""
    sums: list[defaultdict[Monomial, Any]] = [defaultdict(arb), defaultdict(arb)]
    for first, second, coefficient in entries:
        size = abs(coefficient) / arb(_multinomial(first) * _multinomial(second)).sqrt()
        sums[0][first] += size
        sums[1][second] += size
    rows, columns = (max(size.upper() for size in side.values()) for side in sums)
    return (rows * columns).sqrt()


def _multinomial(plain: Monomial) -> int:
    return math.factorial(degree(plain)) // math.prod(math.factorial(power.whole or 0) for _, power in plain)


def _quadratic_range(entries: list[Entry], dim: int) -> Any:
    """Gershgorin's discs hold the eigenvalues of the form."""
    discs: defaultdict[Atom, Any] = defaultdict(arb)
    for first, second, coefficient in entries:
        for coordinate, power in first + second:
            discs[coordinate] += coefficient if power.whole == 2 else arb(0, 1) * coefficient / 2
    reach = next(iter(discs.values())) if len(discs) == dim else arb(0)
    for disc in discs.values():
        reach = reach.union(disc)
    return reach
