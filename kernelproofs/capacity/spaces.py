"""What the VC dimension needs to know about a domain."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import product

import numpy as np

from kernelproofs.capacity.polynomials import Polynomial
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.instance import Point
from kernelproofs.sampling.points import rational_points


def size_of(name: str, n: int) -> int | None:
    """How many points the domain has, or None if it is not known to be finite."""
    domain = DOMAINS[name]
    return len(domain.values) ** n if domain.values and (domain.is_whole or n == 1) else None


def all_points(name: str, n: int) -> list[Point]:
    """The points of a finite domain."""
    return list(product(map(Fraction, sorted(DOMAINS[name].values)), repeat=n))


def some_points(name: str, n: int, count: int, reach: int) -> list[Point]:
    """Up to `count` distinct rational points of the domain, made from random whole numbers up to `reach`."""
    numerators = np.random.default_rng(reach).integers(-reach, reach, (count, n), endpoint=True)
    return list(dict.fromkeys(rational_points(name, numerators, reach // 2 + 1 if DOMAINS[name].norm else 1)))


def reduced(polynomial: Polynomial, name: str) -> Polynomial:
    """The same function on the domain, in monomials that are linearly independent there.

    These equations generate every polynomial that is 0 on the domain, and their leading terms are coprime,
    so the remainder is unique. No polynomial is 0 on a domain with interior points.
    """
    domain, variables = DOMAINS[name], polynomial.context().gens()
    for point in (variables[: len(variables) // 2], variables[len(variables) // 2 :]):
        if domain.is_sphere or (domain.on_surface and domain.norm == 1 and domain.sign):
            polynomial %= sum(entry**domain.norm for entry in point) - 1
        elif domain.is_whole and domain.values:
            for entry in point:
                polynomial %= math.prod(entry - value for value in domain.values)
    return polynomial
