"""Shows a scalar nonnegative by subtracting nonnegative multiples of things known to be nonnegative."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

from kernelproofs.algebra import elementary, hints, matrices, powers
from kernelproofs.algebra import signs as sign_rules
from kernelproofs.algebra.intervals import ANY_SIGN, SIGNS, Interval, Signs
from kernelproofs.algebra.terms import HALF, ONE, ZERO, Atom, E, Monomial, Scalar, monomial, of

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts

Known = tuple[Scalar, bool]  # something nonnegative, and whether it is positive
Term = tuple[Monomial, Fraction]


def lower_signs(value: Scalar, facts: Facts, *moves: hints.Hint) -> Signs:
    """A move is the place of a term in what is left, a known inequality, and the place of a term in that.

    It subtracts the multiple of the inequality that makes those two terms cancel.
    """
    listed = sorted(nonnegative(value, facts), key=lambda known: known[1]) if moves else []
    known = {hints.digest(fact.key): (fact, positive) for fact, positive in listed}
    is_strict = False
    for place, name, own in moves:
        if name not in known or place >= len(value.terms):
            return ANY_SIGN
        fact, positive = known[name]
        if (times := multiplier(value.ordered[place], fact.ordered[own], facts)) is None:
            return ANY_SIGN
        value -= times * fact
        is_strict = is_strict or (positive and 0 not in facts.bounds(times))
    left = facts.bounds(value).signs
    left = left & sign_rules.by_factors(value, facts) if moves and -1 in left else left
    return ANY_SIGN if -1 in left else SIGNS[">" if is_strict or 0 not in left else ">="]


def multiplier(top: Term, bottom: Term, facts: Facts) -> Scalar | None:
    """top/bottom, if it is defined and nonnegative."""
    exponents = dict(top[0])
    for base, exponent in bottom[0]:
        exponents[base] = left = exponents.get(base, ZERO) - exponent
        is_plain = left.whole is not None and left.whole >= 0
        if not is_plain and base != E and facts.bounds(of(base)).signs != {1}:
            return None
    quotient = monomial(exponents.items()) * (top[1] / bottom[1])
    return None if -1 in facts.bounds(quotient).signs else quotient


def nonnegative(value: Scalar, facts: Facts) -> list[Known]:
    """The ends of the known ranges, and the classical inequalities for the atoms of the value."""
    atoms = dict.fromkeys(base for base, _ in value.factors() if base.kind not in ("e", "group", "prime"))
    ranges = {**{of(atom): facts.bounds(of(atom)) for atom in atoms}, **facts.ranges}
    known = [entry for core, interval in ranges.items() for entry in _sides(core, interval, facts)]
    classical = [fact for power in dict.fromkeys(value.factors()) for fact in _classical(*power, facts)]
    known += [(facts.reduced(fact) if facts.zeros else fact, False) for fact in classical]
    return [entry for entry in dict.fromkeys(known) if len(entry[0].terms) > 1]


def _sides(core: Scalar, interval: Interval, facts: Facts) -> Iterator[Known]:
    interval = interval.whole() if facts.is_integer(core) else interval
    if isinstance(interval.low, Fraction):
        yield core - interval.low, not interval.has_low
    if isinstance(interval.high, Fraction):
        yield interval.high - core, not interval.has_high


def _classical(base: Atom, exponent: Scalar, facts: Facts) -> list[Scalar]:
    """|u| >= ±u, e^u >= 1 + u, log u <= u - 1, and the Cauchy-Schwarz inequality in three forms."""
    match base.kind, base.args:
        case "abs", (inner,):
            return [of(base) - inner, of(base) + inner]
        case "e", _:
            return [elementary.exp(exponent, facts) - 1 - exponent]
        case "log", (inner,):
            return [inner - 1 - of(base), of(base) - 1 + powers.reciprocal(inner, facts)]
        case "trace", (row, *rest) if row.shape[0] == 1:
            u, v = matrices.of_word((row,)).T, matrices.of_word(tuple(rest))
            uu, vv, uv = u.dot(u), v.dot(v), of(base)
            if u != v:
                lengths = monomial((atom, HALF) for atom in (uu.atom, vv.atom) if atom)
                roots = [lengths - uv, lengths + uv] if all(s.atom or s == ONE for s in (uu, vv)) else []
                return [uu * vv - uv * uv, uu + vv - uv * 2, uu + vv + uv * 2, *roots]
    return []
