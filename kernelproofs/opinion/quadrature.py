"""Integrals of Python functions, with estimated errors as in `numerics`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations, product

from flint import arb, arb_mat, ctx, fmpq, fmpz_poly

from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real, Undecided, Undefined
from kernelproofs.opinion.numerics import (
    SAFETY,
    Entries,
    Function,
    distance,
    refuse_divergence,
    scaled,
    size,
    total,
    widened,
)

_REACH = 9  # of the coarsest tanh-sinh rule, in steps of 1/2. Its last node is 2^-204 from the end
_HERMITE_ORDERS = (2, 3, 5, 8, 12, 18, 27, 40)


def integral(function: Function, start: Real, stop: Real | float, bits: int) -> Entries:
    """By the tanh-sinh rule, of a function that is smooth between the ends. `stop` may be `math.inf`."""
    infinite = isinstance(stop, float)

    def term(u: Real) -> Entries:
        speed = arb.pi() / (2 if infinite else 1)
        growth = (speed * arb(u).sinh()).exp()
        offset = growth if infinite else (stop - start) * growth / (1 + growth)
        weight = speed * arb(u).cosh() * (offset if infinite else offset / (1 + growth))
        try:
            return scaled(function((start + offset).mid()), weight)
        except balls.Singular:
            raise Undecided("the integrand has a pole at a node") from None

    def beside(end: Real, direction: int) -> Function:
        return lambda s: scaled(function(end + direction / s), 1 / s)

    try:
        coarse = {k: term(fmpq(k, 2)) for k in range(-_REACH, _REACH + 1)}
        mass = size(map(size, coarse.values()))
        ends = size(coarse[-_REACH]) + size(coarse[_REACH])
        if not ends * 2**12 <= mass:
            raise Undecided("the integrand is too large near an end")
    except Undecided:
        refuse_divergence(beside(start, 1))
        refuse_divergence((lambda s: scaled(function(start + s), s)) if infinite else beside(stop, -1))
        raise
    # Finer nodes are needed only where the coarse ones found something.
    matter = [k for k, entries in coarse.items() if size(entries) * 2 ** (bits + 16) >= mass]
    low, high = max(min(matter) - 1, -_REACH), min(max(matter) + 1, _REACH)
    value = scaled(total(coarse.values()), fmpq(1, 2))
    for level in range(1, bits.bit_length() + 1):
        step = fmpq(1, 2 ** (level + 1))
        terms = [term(k * step) for k in range(low * 2**level + 1, high * 2**level, 2)]
        earlier, value = value, total([scaled(value, fmpq(1, 2)), scaled(total(terms), step)])
        change = distance(value, earlier)
        mass = 2 * step * size(map(size, terms))
        if level > 1 and change * 2**bits <= mass:
            return widened(value, SAFETY * (change + ends) + mass / 2**bits)
    raise Undecided("the quadrature does not converge")


def wave_integral(function: Function, start: Real, half_period: Real, bits: int) -> Entries:
    """From `start` to infinity, of a smooth function times a wave that is 0 at `start`.

    The nodes of Ooura and Mori's rule (J. Comput. Appl. Math. 38, 1991) close in on the zeros of the wave.
    """

    def term(u: Real) -> Entries:
        if u == 0:
            place, speed = arb(fmpq(1, 6)), arb(fmpq(1, 2))
        else:
            rest = (-6 * arb(u).sinh()).exp()
            place = u / (1 - rest)
            speed = (1 - 6 * place * rest * arb(u).cosh()) / (1 - rest)
        return scaled(function((start + half_period * count * place).mid()), half_period * speed)

    refuse_divergence(lambda s: scaled(function(start + s), s))
    earlier = None
    for count in (4 * 2**level for level in range(bits.bit_length())):
        terms = [term(fmpq(k, count)) for k in range(-5 * count // 2, 5 * count // 2 + 1)]
        value, mass = total(terms), size(map(size, terms))
        if earlier is not None and (change := distance(value, earlier)) * 2**bits < mass:
            return widened(value, SAFETY * (change + mass / 2**bits))
        earlier = value
    raise Undecided("the quadrature does not converge")


def gaussian_integral(function: Callable[[Entries], Entries], dimension: int, bits: int) -> Entries:
    """Over all space, of one Gaussian bump times a tame factor, by the Gauss-Hermite rule."""
    centre, spread = _bump(function, dimension)
    earlier = None
    for order in _HERMITE_ORDERS:
        terms = []
        for nodes in product(_hermite_rule(order, ctx.prec), repeat=dimension):
            point = centre + spread * arb_mat([[node] for node, _ in nodes])
            weight = math.prod((weight for _, weight in nodes), start=spread.det())
            terms.append(scaled(function([entry.mid() for entry in point.entries()]), weight))
        value, mass = total(terms), size(map(size, terms))
        if earlier is not None and (change := distance(value, earlier)) * 2**bits < mass:
            return widened(value, SAFETY * (change + mass / 2**bits))
        earlier = value
    raise Undecided("the quadrature does not converge")


def _bump(function: Callable[[Entries], Entries], dimension: int) -> tuple[arb_mat, arb_mat]:
    """m and L such that the function at m + L u is like exp(-u'u). Far out, the Gaussian outweighs all else."""
    far, axes = arb(2) ** 64, range(dimension)

    def along(*directions: int, sign: int = 1) -> Real:
        # The small offsets keep the point off the zeros of a polynomial factor.
        entries = function([sign * far * directions.count(k) + arb(k + 2).log().mid() / far for k in axes])
        return balls.tidy(sum((abs(arb(entry)) for entry in entries), arb(0)).log()) / far**2

    ahead, behind = ([along(k, sign=sign) for k in axes] for sign in (1, -1))
    form = [[-(ahead[r] + behind[r]) / 2 if r == c else arb(0) for c in axes] for r in axes]
    for c, r in combinations(axes, 2):
        form[r][c] = form[c][r] = (ahead[r] + ahead[c] - along(r, c)) / 2
    factor = _cholesky(form)
    slope = arb_mat([[(a - b) * far / 4] for a, b in zip(ahead, behind, strict=True)])
    return (arb_mat(form).inv() * slope).mid(), factor.transpose().inv().mid()


def _cholesky(form: Sequence[Entries]) -> arb_mat:
    root = arb_mat(len(form), len(form))
    for r in range(len(form)):
        for c in range(r + 1):
            rest = form[r][c] - sum((root[r, k] * root[c, k] for k in range(c)), arb(0))
            if r == c and rest < -(2.0**-40):
                raise Undefined("an integral of a function that grows like exp(t^2)")
            if r == c and not rest > 2.0**-40:
                raise Undecided("the integrand is no Gaussian bump")
            root[r, c] = rest.sqrt() if r == c else rest / root[c, c]
    return root


@cache
def _hermite_rule(order: int, bits: int) -> list[tuple[Real, Real]]:
    """Nodes, and weights that include exp(node^2) (DLMF 3.5.28)."""
    lower, polynomial = fmpz_poly([0]), fmpz_poly([1])
    for k in range(order):
        lower, polynomial = polynomial, fmpz_poly([0, 2]) * polynomial - 2 * k * lower
    with balls.precision(bits):
        nodes = [root.real for root, _ in polynomial.complex_roots()]
        scale = 2 ** (order - 1) * math.factorial(order) * arb.pi().sqrt() / order**2
        return [(node, scale * (node * node).exp() / lower(node) ** 2) for node in nodes]
