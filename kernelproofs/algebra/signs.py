"""Which signs a scalar can take. Each method only ever removes a sign that is impossible."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING

from kernelproofs.algebra import (
    bounds,
    combination,
    definiteness,
    elementary,
    factoring,
    hints,
    quadratics,
    sums,
    termwise,
)
from kernelproofs.algebra.intervals import ANY_SIGN, SIGNS, Signs, sign_product
from kernelproofs.algebra.terms import (
    IMAGINARY,
    MINUS_ONE,
    PI,
    ZERO,
    Atom,
    E,
    Scalar,
    Stuck,
    collect,
    constant,
    of,
    total,
)
from kernelproofs.formula.functions import row

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts

MAX_DEPTH = 7  # of questions about signs that are asked in answering one another
_POSITIVE, _NEGATIVE, _NONNEGATIVE, _NONZERO = SIGNS[">"], SIGNS["<"], SIGNS[">="], SIGNS["!="]


def signs(value: Scalar, facts: Facts, *wanted: Signs) -> Signs:
    """Intervals give a first answer. Hints narrow it, until it is within one of the `wanted` sets."""
    found = (facts.bounds(value).signs - ({0} if value in facts.nonzeros else set())) or ANY_SIGN
    if IMAGINARY in value.free or facts.depth >= MAX_DEPTH:
        return found
    found, tried, depth = facts.memo.get(("signs", value), (found, (), facts.depth))
    inquiry = SignInquiry(value, facts, wanted, found, tried if depth <= facts.depth else ())
    if tried is not None and not inquiry.is_settled:
        facts.memo["signs", value] = found, None, 0  # so that it is not asked again from within, or once cut short
        facts.depth += 1
        try:
            hints.adviser().advise(inquiry)
        finally:
            facts.depth -= 1
        facts.memo["signs", value] = inquiry.found, inquiry.tried, facts.depth
    return inquiry.found


@dataclass
class SignInquiry:
    """A hint is the name of one of the `METHODS`, followed by what else that method takes."""

    value: Scalar
    facts: Facts
    wanted: tuple[Signs, ...]
    found: Signs
    tried: tuple[hints.Hint, ...]

    @property
    def subject(self) -> str:
        return self.value.key

    @property
    def is_settled(self) -> bool:
        return len(self.found) == 1 or any(self.found <= signs for signs in self.wanted)

    def follow(self, hint: hints.Hint) -> bool:
        if self.is_settled or hint in self.tried:
            return False
        before, self.tried = self.found, (*self.tried, hint)
        with suppress(Stuck):
            self.found = (before & METHODS[hint[0]](self.value, self.facts, *hint[1:])) or before
        self.facts.memo["signs", self.value] = self.found, None, 0
        return self.found != before


def power_signs(base: Signs, exponent: Scalar, facts: Facts) -> Signs:
    """The signs of a power that is defined."""
    found = set(base & _POSITIVE)
    if -1 in base:
        if exponent.whole is not None:
            found.add(-1 if exponent.whole % 2 else 1)
        elif exponent.value is None:
            found |= {1} if facts.is_integer(exponent / 2) else {-1, 1}
    if 0 in base:
        found |= {1 - sign for sign in facts.bounds(exponent).signs - {-1}}
    return frozenset(found) or ANY_SIGN


def by_factors(value: Scalar, facts: Facts) -> Signs:
    content, parts = factoring.factor(value)
    if not content:
        return SIGNS["=="]
    powers = [(signs(part, facts), constant(count)) for part, count in parts]
    for base, exponent in content.factors():
        own = _atom_signs(base, facts) if value.atom or base in (E, MINUS_ONE) else signs(of(base), facts)
        powers.append((own, exponent))
    unit = _POSITIVE if content.ordered[0][1] > 0 else _NEGATIVE
    return reduce(sign_product, (power_signs(*power, facts) for power in powers), unit)


def _atom_signs(atom: Atom, facts: Facts) -> Signs:
    match atom.kind, atom.args:
        case "e", _:
            return _POSITIVE
        case "prime", (value,):
            return _POSITIVE if value > 0 else _NEGATIVE
        case "abs", (inner,):
            return frozenset(map(abs, signs(inner, facts)))
        case kind, args if (function := row(kind)).sign:
            return signs(elementary.arithmetic(facts, checked=True).value(function.sign, function, args), facts)
        case "sin", (angle,):
            return _sine_signs(angle, facts)
        case "cos", (angle,):
            return _sine_signs(angle + PI / 2, facts)
        case "gamma", (inner,):
            return _POSITIVE if facts.shows(inner, ">") else SIGNS["!="]
        case "binomial", (top, bottom) if facts.is_integer(top) and facts.is_integer(bottom) and facts.shows(top, ">="):
            return _NONNEGATIVE
        case "trace", word:
            return definiteness.trace_signs(word, facts)
        case "det", (matrix,):
            return definiteness.determinant_signs(matrix, facts)
        case "sum" | "prod", (_, first, last, _):
            body, _, inner = sums.opened(atom, facts)
            each = signs(body, inner)
            if atom.kind == "prod":
                return each | _POSITIVE if each <= _NONNEGATIVE else ANY_SIGN - ({0} - each)
            return _sum_signs([each if facts.shows(last - first, ">=") else each | {0}])
    return ANY_SIGN


def _sine_signs(angle: Scalar, facts: Facts) -> Signs:
    """The sine has the sign (-1)^k strictly between k pi and (k + 1) pi."""
    reach = facts.bounds(angle)
    turn = math.floor((reach.low + reach.high) * 7 / 44) if reach.low > -math.inf and reach.high < math.inf else 0
    sides = signs(angle - PI * turn, facts) | signs(PI * (turn + 1) - angle, facts)
    return ANY_SIGN if -1 in sides else sign_product(sides | _POSITIVE, _NEGATIVE if turn % 2 else _POSITIVE)


def _sum_signs(parts: list[Signs]) -> Signs:
    found = frozenset().union(*parts)
    if found >= {-1, 1}:
        return ANY_SIGN
    return found if all(0 in part for part in parts) else found - {0}


def _by_integrality(value: Scalar, facts: Facts) -> Signs:
    """A whole number differs from a fraction."""
    scale, core, offset = bounds.standardised(value)
    return _NONZERO if (offset / scale).denominator > 1 and facts.is_integer(core) else ANY_SIGN


def _by_terms(value: Scalar, facts: Facts) -> Signs:
    if len(value.terms) == 1:
        return ANY_SIGN
    found: list[Signs] = []
    for term in sorted(value.split(), key=lambda term: len(facts.bounds(term).signs)):
        found.append(signs(term, facts))
        if _sum_signs(found) == ANY_SIGN:
            return ANY_SIGN
    return _sum_signs(found)


def _by_summands(value: Scalar, facts: Facts) -> Signs:
    for merged in termwise.mergings(value, facts) if len(value.terms) > 1 else ():
        if (found := _sum_signs([signs(merged.term, merged.inner) | {0}, signs(merged.rest, facts)])) != ANY_SIGN:
            return found
    return ANY_SIGN


def _by_equations(value: Scalar, facts: Facts) -> Signs:
    return signs(facts.reduced(value), facts) if facts.zeros else ANY_SIGN


def _by_logarithms(value: Scalar, facts: Facts) -> Signs:
    """For a, b > 0, a - b has the sign of log a - log b."""
    if len(value.terms) == 2 and any(base == E or exponent.value is None for base, exponent in value.factors()):
        first, second = sorted(value.split(), key=lambda term: -term.ordered[0][1])
        if facts.shows(first, ">") and facts.shows(second, "<"):
            return signs(elementary.log(first, facts) - elementary.log(-second, facts), facts)
    return ANY_SIGN


def _by_squaring(value: Scalar, facts: Facts) -> Signs:
    """For a >= 0, a + b is positive where a^2 > b^2; if also b <= 0, it has the sign of a^2 - b^2."""
    roots = [
        (b, e) for b, e in value.factors() if b.kind == "abs" or (e.value is not None and e.value.denominator == 2)
    ]
    if not roots or len(value.terms) == 1:
        return ANY_SIGN
    rooted = total(term for term in value.split() if roots[0] in set(term.factors()))
    own, other = signs(rooted, facts), signs(value - rooted, facts)
    if own >= {-1, 1}:
        return ANY_SIGN
    side = _NEGATIVE if -1 in own else _POSITIVE
    if sign_product(other, side) <= _NONNEGATIVE:
        return _sum_signs([own, other])
    larger = signs(rooted * rooted - (value - rooted) ** 2, facts)
    return sign_product(larger if sign_product(other, side) <= SIGNS["<="] else larger | _POSITIVE, side)


def _by_squares(value: Scalar, facts: Facts) -> Signs:
    """A quadratic that opens upward is at least its minimum, and likewise downward."""
    for direction, extreme in _extremes(value, facts):
        found = sign_product(signs(extreme, facts), frozenset([direction]))
        return ANY_SIGN if -1 in found else sign_product(found | _POSITIVE, frozenset([direction]))
    return ANY_SIGN


def _extremes(value: Scalar, facts: Facts) -> Iterator[tuple[int, Scalar]]:
    """(1, a positive multiple of the minimum) or (-1, of the maximum) over one atom or vector."""
    for atom in dict.fromkeys(
        base for base, exponent in value.factors() if base != E and (exponent.whole or 1) % 2 == 0
    ):
        parts = collect(value, atom)
        top = max(parts, key=lambda exponent: exponent.value or Fraction(0))
        if top.whole and top / 2 in parts and set(parts) <= {top, top / 2, ZERO} and (top / 2).whole:
            a, b, c = parts[top], parts[top / 2], parts.get(ZERO, ZERO)
            if (found := signs(a, facts)) in (_POSITIVE, _NEGATIVE):
                yield min(found), (a * c * 4 - b * b) * min(found)
    yield from quadratics.vector_extremes(value, facts)


def _from_above(value: Scalar, facts: Facts, *moves: hints.Hint) -> Signs:
    return sign_product(combination.lower_signs(-value, facts, *moves), _NEGATIVE)


METHODS: dict[str, Callable[..., Signs]] = {
    "integrality": _by_integrality,
    "factors": by_factors,
    "terms": _by_terms,
    "equations": _by_equations,
    "below": lambda *args: combination.lower_signs(*args),
    "above": _from_above,
    "summands": _by_summands,
    "logarithms": _by_logarithms,
    "squaring": _by_squaring,
    "squares": _by_squares,
}
