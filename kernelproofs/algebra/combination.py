"""Shows a scalar nonnegative by subtracting nonnegative multiples of things known to be nonnegative."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

from kernelproofs.algebra import elementary, factoring, matrices, powers
from kernelproofs.algebra import signs as sign_rules
from kernelproofs.algebra.intervals import ANY_SIGN, SIGNS, Interval, Signs
from kernelproofs.algebra.terms import HALF, ONE, ZERO, Atom, E, Monomial, Scalar, monomial, of

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts

_MAX_FACTS_USED, _MAX_TRIES = 4, 80

Known = tuple[Scalar, bool]  # something nonnegative, and whether it is positive


def lower_signs(value: Scalar, facts: Facts) -> Signs:
    known = _known(value, facts)
    return _Search(known, facts).best(value) if known else ANY_SIGN


def _known(value: Scalar, facts: Facts) -> list[Known]:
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


def _factorises(value: Scalar) -> bool:
    content, parts = factoring.factor(value)
    return content.value is None or sum(count for _, count in parts) > 1


class _Search:
    def __init__(self, known: list[Known], facts: Facts) -> None:
        self.known, self.facts, self.tries = known, facts, _MAX_TRIES
        self.seen: set[Scalar] = set()

    def best(self, value: Scalar) -> Signs:
        """Breadth first. Each entry is what is left, and whether something positive was taken from it."""
        found, level = ANY_SIGN, [(value, False)]
        for used in range(1, _MAX_FACTS_USED + 1):
            if found != ANY_SIGN and used > 2:
                break
            following = []
            for rest, strict in (entry for earlier in level for entry in self.reductions(*earlier, widely=used == 1)):
                remaining = self.facts.bounds(rest).signs
                if -1 in remaining and used == 1 and len(rest.terms) <= len(value.terms) and _factorises(rest):
                    remaining &= sign_rules.by_factors(rest, self.facts)
                if -1 not in remaining:
                    found = SIGNS[">="]
                    if strict or 0 not in remaining:
                        return SIGNS[">"]
                following.append((rest, strict))
            level = sorted(following, key=lambda entry: len(entry[0].terms))
        return found

    def reductions(self, value: Scalar, strict: bool, *, widely: bool) -> Iterator[tuple[Scalar, bool]]:
        """The ways to cancel the term, of those that may be negative, with the fewest; or `widely`, any term."""
        doubtful = [] if widely else [term for term in value.split() if self.facts.bounds(term).low < 0]
        options = [list(self.cancellations(term)) for term in doubtful or value.split()]
        chosen = (
            min(filter(None, options), key=len, default=[])
            if doubtful
            else [entry for option in options for entry in option]
        )
        for multiplier, fact, positive in chosen:
            if self.tries > 0 and (rest := value - multiplier * fact) not in self.seen:
                self.tries -= 1
                self.seen.add(rest)
                yield rest, strict or positive

    def cancellations(self, term: Scalar) -> Iterator[tuple[Scalar, Scalar, bool]]:
        ((factors, coefficient),) = term.terms.items()
        for fact, positive in self.known:
            for own, own_coefficient in fact.ordered:
                if (quotient := self.quotient(factors, own)) is not None:
                    multiplier = quotient * (coefficient / own_coefficient)
                    if -1 not in (found := self.facts.bounds(multiplier).signs):
                        yield multiplier, fact, positive and 0 not in found

    def quotient(self, top: Monomial, bottom: Monomial) -> Scalar | None:
        """top/bottom, if they share a base and the quotient is defined."""
        exponents = dict(top)
        if (top or bottom) and not any(base in exponents for base, _ in bottom):
            return None
        for base, exponent in bottom:
            exponents[base] = left = exponents.get(base, ZERO) - exponent
            is_plain = left.whole is not None and left.whole >= 0
            if not is_plain and base != E and self.facts.bounds(of(base)).signs != {1}:
                return None
        return monomial(exponents.items())
