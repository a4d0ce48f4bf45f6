"""Derivatives, integrals and series of Python functions, as balls with an estimated error.

The estimates are generous, but they are no proofs. A function returns the list of its value's entries.
`bits` is the accuracy that is aimed at. A method that does not converge raises `Undecided`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations, pairwise, product

from flint import arb, arb_mat, ctx, fmpq, fmpz_poly

from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real, Undecided, Undefined

Entries = list[Real]
Function = Callable[[Real], Entries]

_SAFETY = 64
_FAR = (128, 256, 384)  # powers of two at which a term shows how it behaves in the limit
_REACH = 9  # of the coarsest tanh-sinh rule, in steps of 1/2. Its last node is 2^-204 from the end
_HERMITE_ORDERS = (2, 3, 5, 8, 12, 18, 27, 40)


def size(entries: Iterable[Real]) -> Real:
    """An upper bound on the sum of the absolute values."""
    return sum(map(abs, entries), arb(0)).abs_upper()


def total(rows: Iterable[Entries]) -> Entries:
    return [sum(column, fmpq(0)) for column in zip(*rows, strict=True)]


def _scaled(entries: Entries, factor: Real) -> Entries:
    return [entry * factor for entry in entries]


def _distance(first: Entries, second: Entries) -> Real:
    return size(arb(a - b).mid() for a, b in zip(first, second, strict=True))


def _widened(entries: Entries, error: Real) -> Entries:
    return [entry + arb(0, 1) * error for entry in entries] if error > 0 else entries


def derivative(function: Function, here: Entries, step: Real) -> Entries:
    """At 0, where the value is `here`. The slope lies near the quotients from the left and from the right.

    The two steps differ in length, so that the quotients of an odd function differ too.
    """

    def quotients(step: Real) -> list[Entries]:
        try:
            return [[(b - a) / h for a, b in zip(here, function(h), strict=True)] for h in (step, -2 * step)]
        except Undefined:
            raise Undecided("the function is not defined on both sides of the point") from None

    right, left = quotients(step)
    gap = _distance(right, left)
    if gap * gap <= step * (1 + size(right)) ** 2:
        return _widened(right, _SAFETY * size(a - b for a, b in zip(right, left, strict=True)))
    # At a corner or a jump the gap stays, however short the step.
    with balls.precision(ctx.prec + 2 * _FAR[-1]):
        right, left = quotients(step / 2 ** _FAR[-1])
        if any(abs(a - b) > gap / (2 * len(here)) for a, b in zip(right, left, strict=True)):
            raise Undefined("a derivative at a corner or a jump")
    raise Undecided("the difference quotients do not settle")


def _refuse_divergence(term: Callable[[Real], Entries]) -> None:
    """`term(s)` is about what the stretch from s to 2s adds. Far out, that must not stay level or grow."""
    diverges = False
    with suppress(ArithmeticError), balls.precision(ctx.prec + 4 * _FAR[-1]):
        sizes = [sum((abs(arb(entry)) for entry in term(fmpq(2) ** power)), arb(0)) for power in _FAR]
        diverges = all(b > a * 2**16 or abs(b - a) * 2**100 < a for a, b in pairwise(sizes))
    if diverges:
        raise Undefined("an integral or a series that does not converge absolutely")


def series(term: Function, bits: int) -> Entries:
    """The sum of term(k) for k = 0, 1, ..., in blocks that double. The tail is estimated from their decay."""

    def block(start: int, stop: int) -> tuple[Entries, Real]:
        terms = [term(fmpq(k)) for k in range(start, stop)]
        return total(terms), size(map(size, terms))

    _refuse_divergence(lambda k: _scaled(term(k), k))
    value, mass = block(0, 8)
    count, last = 8, mass
    while count < 8 * bits:
        earlier = last
        added, last = block(count, 2 * count)
        value, mass, count = total([value, added]), mass + last, 2 * count
        if last * 2**bits < mass:
            break
    # A term may be negligible here and matter later on.
    later = size(k * size(term(fmpq(k))) for k in (2 * count, 4 * count + 1, 16 * count + 2, 256 * count + 3))
    if not last <= earlier * 0.75 or not later <= 4 * last + mass / 2**bits:
        raise Undecided("the series converges too slowly")
    return _widened(value, 8 * (last + later))


def integral(function: Function, start: Real, stop: Real | float, bits: int) -> Entries:
    """By the tanh-sinh rule, of a function that is smooth between the ends. `stop` may be `math.inf`."""
    infinite = isinstance(stop, float)

    def term(u: Real) -> Entries:
        speed = arb.pi() / (2 if infinite else 1)
        growth = (speed * arb(u).sinh()).exp()
        offset = growth if infinite else (stop - start) * growth / (1 + growth)
        weight = speed * arb(u).cosh() * (offset if infinite else offset / (1 + growth))
        try:
            return _scaled(function((start + offset).mid()), weight)
        except balls.Singular:
            raise Undecided("the integrand has a pole at a node") from None

    def beside(end: Real, direction: int) -> Function:
        return lambda s: _scaled(function(end + direction / s), 1 / s)

    try:
        coarse = {k: term(fmpq(k, 2)) for k in range(-_REACH, _REACH + 1)}
        mass = size(map(size, coarse.values()))
        ends = size(coarse[-_REACH]) + size(coarse[_REACH])
        if not ends * 2**12 <= mass:
            raise Undecided("the integrand is too large near an end")
    except Undecided:
        _refuse_divergence(beside(start, 1))
        _refuse_divergence((lambda s: _scaled(function(start + s), s)) if infinite else beside(stop, -1))
        raise
    # Finer nodes are needed only where the coarse ones found something.
    matter = [k for k, entries in coarse.items() if size(entries) * 2 ** (bits + 16) >= mass]
    low, high = max(min(matter) - 1, -_REACH), min(max(matter) + 1, _REACH)
    value, changes = _scaled(total(coarse.values()), fmpq(1, 2)), []
    for level in range(1, bits.bit_length() + 1):
        step = fmpq(1, 2 ** (level + 1))
        terms = [term(k * step) for k in range(low * 2**level + 1, high * 2**level, 2)]
        earlier, value = value, total([_scaled(value, fmpq(1, 2)), _scaled(total(terms), step)])
        changes.append(_distance(value, earlier))
        mass = 2 * step * size(map(size, terms))
        if level > 1 and changes[-1] * 2**bits <= mass:
            return _widened(value, _SAFETY * (changes[-1] + ends) + mass / 2**bits)
    if (error := _SAFETY * size([*changes[-2:], ends])) < mass / 4:
        return _widened(value, error)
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
            terms.append(_scaled(function([entry.mid() for entry in point.entries()]), weight))
        value, mass = total(terms), size(map(size, terms))
        if earlier is not None and (change := _distance(value, earlier)) * 2**bits < mass:
            return _widened(value, _SAFETY * (change + mass / 2**bits))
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
    root = _cholesky(form)
    slope = arb_mat([[(a - b) * far / 4] for a, b in zip(ahead, behind, strict=True)])
    return (arb_mat(form).inv() * slope).mid(), root.transpose().inv().mid()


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
