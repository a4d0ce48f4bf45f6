"""Derivatives and series of Python functions, as balls with an estimated error.

The estimates are generous, but they are no proofs. A function returns the list of its value's entries.
`bits` is the accuracy that is aimed at. A method that does not converge raises `Undecided`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import pairwise

from flint import arb, ctx, fmpq

from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real, Undecided, Undefined

Entries = list[Real]
Function = Callable[[Real], Entries]

SAFETY = 64
_FAR = (128, 256, 384)  # powers of two at which a term shows how it behaves in the limit
_LATER = (1, 2, 4, 8, 14, 22, 32, 48)


def size(entries: Iterable[Real]) -> Real:
    """An upper bound on the sum of the absolute values."""
    return sum(map(abs, entries), arb(0)).abs_upper()


def total(rows: Iterable[Entries]) -> Entries:
    return [sum(column, fmpq(0)) for column in zip(*rows, strict=True)]


def scaled(entries: Entries, factor: Real) -> Entries:
    return [entry * factor for entry in entries]


def distance(first: Entries, second: Entries) -> Real:
    return size(arb(a - b).mid() for a, b in zip(first, second, strict=True))


def widened(entries: Entries, error: Real) -> Entries:
    return [entry + arb(0, 1) * error for entry in entries] if error > 0 else entries


def derivative(function: Function, here: Entries, step: Real) -> Entries:
    """At 0, where the value is `here`. The slope lies near the quotients from the left and from the right.

    The two steps differ in length, so that the quotients of an odd function differ too.
    """

    def quotients(step: Real) -> list[Entries]:
        return [[(b - a) / h for a, b in zip(here, function(h), strict=True)] for h in (step, -2 * step)]

    try:
        right, left = quotients(step)
    except Undefined:
        # At the edge of its domain the function is undefined however short the step.
        with balls.precision(ctx.prec + 2 * _FAR[-1]):
            quotients(step / 2 ** _FAR[-1])
        raise Undecided("the point is too near the edge of the domain") from None
    gap = distance(right, left)
    if gap * gap <= step * (1 + size(right)) ** 2:
        return widened(right, SAFETY * size(a - b for a, b in zip(right, left, strict=True)))
    # At a corner or a jump the gap stays, however short the step.
    with balls.precision(ctx.prec + 2 * _FAR[-1]):
        right, left = quotients(step / 2 ** _FAR[-1])
        if any(abs(a - b) > gap / (2 * len(here)) for a, b in zip(right, left, strict=True)):
            raise Undefined("a derivative at a corner or a jump")
    raise Undecided("the difference quotients do not settle")


def refuse_divergence(term: Callable[[Real], Entries]) -> None:
    """`term(s)` is about what the stretch from s to 2s adds. Far out, that must not stay level or grow."""
    diverges = False
    with suppress(ArithmeticError), balls.precision(ctx.prec + 4 * _FAR[-1]):
        sizes = [sum((abs(arb(entry)) for entry in term(fmpq(2) ** power)), arb(0)) for power in _FAR]
        diverges = all(b > a * 2**16 or abs(b - a) * 2**100 < a for a, b in pairwise(sizes))
    if diverges:
        raise Undefined("an integral or a series that does not converge absolutely")


def series(term: Function, bits: int, *, is_smooth: bool) -> Entries:
    """The sum of term(k) for k = 0, 1, ..., in blocks that double. The tail is estimated from their decay.

    If the term `is_smooth`, it has no corner further on, so the partial sums may be extrapolated.
    """

    def block(start: int, stop: int) -> tuple[Entries, Real]:
        terms = [term(fmpq(k)) for k in range(start, stop)]
        return total(terms), size(map(size, terms))

    refuse_divergence(lambda k: scaled(term(k), k))
    first, mass = block(0, 8)
    count, last, sums = 8, mass, [first]
    while count < 8 * bits:
        earlier = last
        added, last = block(count, 2 * count)
        sums.append(total([sums[-1], added]))
        mass, count = mass + last, 2 * count
        if last * 2**bits < mass:
            break
    # A term may be negligible here and matter later on.
    probes = {}
    for k in (count * 2**power + power for power in _LATER):
        with suppress(Undecided):
            probes[k] = k * size(term(fmpq(k)))
    later = size(probes.values())
    if not last <= earlier * 0.75 or not later <= 4 * last + mass / 2**bits:
        raise Undecided("the series converges too slowly")
    error = 8 * (last + later)
    if is_smooth and len(sums) > 4 and all(k * probe <= 2 * count * last for k, probe in probes.items()):
        limit, change = _extrapolated(sums)
        if (smaller := SAFETY * change + mass / 2**13) < mass / 2**11 and smaller < error:
            return widened(limit, smaller)
    return widened(sums[-1], error)


def _extrapolated(sums: list[Entries]) -> tuple[Entries, Real]:
    """Richardson's limit of sums whose errors are series in 1/N, where N doubles, and its last two changes."""
    limits = [sums[-1]]
    for order in range(1, len(sums)):
        weight = fmpq(1, 2**order - 1)
        sums = [total([scaled(fine, 1 + weight), scaled(coarse, -weight)]) for coarse, fine in pairwise(sums)]
        limits.append(sums[-1])
    return limits[-1], size(distance(*pair) for pair in pairwise(limits[-3:]))


def root(function: Callable[[Real], Real], first: Real, second: Real) -> Real:
    """By the secant method, so closely that a pole there shows. It is only a place to cut a range."""
    with balls.precision(4 * _FAR[-1]):
        at_first, at_second = (arb(function(end)).mid() for end in (first, second))
        for _ in range(24):
            if at_first == at_second or abs(second - first) < fmpq(1, 2 ** (3 * _FAR[-1])):
                return second
            first, second = second, (second - at_second * (second - first) / (at_second - at_first)).mid()
            at_first, at_second = at_second, arb(function(second)).mid()
    raise Undecided("the secant method does not converge")
