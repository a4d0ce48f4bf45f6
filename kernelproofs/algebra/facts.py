"""What is known in a scope: the assumptions, and what has been derived from them so far."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple

from kernelproofs.algebra import bounds, equations, factoring, hints, matrices, rebuild, signs
from kernelproofs.algebra.intervals import NONNEGATIVE, REAL, SIGNS, Interval, Signs, sign_product
from kernelproofs.algebra.terms import MINUS_ONE, Atom, Scalar, Stuck, constant, of, symbol
from kernelproofs.formula.properties import is_continuous_on_open_domain
from kernelproofs.formula.tree import Size

EVERY = "#every"  # the index of a fact that holds for every index
_MARGIN = Fraction(1, 10**30)


class Quantified(NamedTuple):
    """A relation to 0 that holds at each index within `limits`, or at every index if there are none.

    It `is_uniform` if the index serves only as a subscript.
    """

    relation: str
    limits: tuple[Scalar, Scalar] | None
    is_uniform: bool = False


@dataclass
class Facts:
    """`dim` is the number that n stands for, if any. What is known of other sizes is assumed, like all else."""

    dim: Size = "n"
    ranges: dict[Scalar, Interval] = field(default_factory=dict)
    nonzeros: dict[Scalar, None] = field(default_factory=dict)
    integers: dict[Scalar, None] = field(default_factory=dict)
    zeros: dict[Scalar | matrices.Matrix, None] = field(default_factory=dict)
    definite: dict[matrices.Matrix, bool] = field(default_factory=dict)  # semidefinite; True if definite
    quantified: dict[Scalar, list[Quantified]] = field(default_factory=dict)
    given: dict[Scalar, tuple[str, ...]] = field(default_factory=dict)  # what the assumptions compare with 0
    shadowed: frozenset[str] = frozenset()  # names that mean something else here than in the assumptions
    enclosures: dict[Scalar, Interval] = field(default_factory=dict)  # ranges worked out so far
    memo: dict[Any, Any] = field(default_factory=dict)
    depth: int = 0
    gives_up_early: bool = False  # this and the next field only guide a search
    abandoned: set[tuple[Scalar, Any]] = field(default_factory=set)
    trusting: bool = False  # `require` grants whatever it is asked: for reading text that no proof rests on

    def signs(self, value: Scalar) -> Signs:
        """A set that holds every sign that the value can take."""
        return signs.signs(value, self)

    def side(self, value: Scalar) -> int | None:
        """1 if the value is never negative, -1 if it is never positive, and None if neither is known."""
        found = signs.signs(value, self, SIGNS[">="], SIGNS["<="])
        return 1 if -1 not in found else -1 if 1 not in found else None

    def bounds(self, value: Scalar) -> Interval:
        return bounds.bounds(value, self)

    def shows(self, value: Scalar, relation: str) -> bool:
        """Whether `value relation 0` follows."""
        return signs.signs(value, self, SIGNS[relation]) <= SIGNS[relation]

    def require(self, value: Scalar, relation: str, purpose: str) -> None:
        if not self.trusting and not self.shows(value, relation):
            raise Stuck(purpose, value, relation)
        self.learn(value, relation)

    def is_integer(self, value: Scalar) -> bool:
        if value.constant_term.denominator == 1 and value - value.constant_term in self.integers:
            return True
        return all(c.denominator == 1 and all(self._is_whole_power(*power) for power in m) for m, c in value.ordered)

    def _is_whole_power(self, base: Atom, exponent: Scalar) -> bool:
        if base == MINUS_ONE:
            return True
        if not (base.kind == "prime" or base.args == ("n",) or of(base) in self.integers):
            return False
        return self.is_integer(exponent) and self.bounds(exponent).low >= 0

    def assume(self, value: Scalar, relation: str) -> None:
        """Add `value relation 0`, or with the relation "integer", that the value is one."""
        if relation == "integer":
            self.integers[value - value.constant_term if value.constant_term.denominator == 1 else value] = None
            self._reconsider(value)
            return
        self.given[value] = (*self.given.get(value, ()), relation)
        self.learn(value, relation)

    def learn(self, value: Scalar, relation: str) -> None:
        """Record `value relation 0`, which follows from what is assumed."""
        self.abandoned -= {question for question in self.abandoned if question[0] in (value, -value)}
        self.note(value, Interval.of_signs(SIGNS[relation]))
        if relation == "==":
            self.assume_zero(value)
        elif value.value is None:
            self._assume_of_factors(value, SIGNS[relation])

    def assume_zero(self, value: Scalar | matrices.Matrix) -> None:
        if value and value not in self.zeros:
            self.zeros[value] = None
            self.memo.clear()

    def _assume_of_factors(self, value: Scalar, allowed: Signs) -> None:
        """No factor of a nonzero product is zero, and where all but one have a strict sign, that one's follows."""
        content, sums = factoring.factor(value)
        if not content:
            return
        powers = [*((of(b), e) for b, e in content.factors()), *((part, constant(k)) for part, k in sums)]
        for base, exponent in powers:
            if 0 not in allowed and self.bounds(exponent).signs <= SIGNS["!="] and base not in self.nonzeros:
                self.nonzeros[base] = self.nonzeros[-base] = None
                self._reconsider(base)
        allowed = sign_product(allowed, Interval.point(content.ordered[0][1]).signs)
        open_powers = []
        for base, exponent in powers if len(powers) > 1 or value.atom is None else ():
            known = signs.power_signs(
                self.bounds(base).signs - ({0} if base in self.nonzeros else set()), exponent, self
            )
            if known in ({1}, {-1}):
                allowed = sign_product(allowed, known)
            else:
                open_powers.append((base, exponent))
        match open_powers:
            case [(base, exponent)] if (exponent.whole or 0) % 2:
                self.note(base, Interval.of_signs(allowed))

    def note(self, value: Scalar, interval: Interval) -> None:
        """Record that the value lies in the interval."""
        if value.value is not None or interval == REAL or ((known := self.bounds(value)) & interval) == known:
            return
        scale, core, offset = bounds.standardised(value)
        interval = interval.affine(1 / scale, -offset / scale)
        self.ranges[core] = interval = self.ranges.get(core, REAL) & interval
        self._reconsider(core)
        match core.ordered:
            case [(((base, exponent),), _)] if exponent.value and (exponent.value != 1 or base.kind == "abs"):
                self._note_base(base, exponent.value, interval)

    def _reconsider(self, subject: Scalar) -> None:
        """Forget the answers that a new fact about the subject might sharpen."""
        self.memo.clear()
        for value in [value for value in self.enclosures if subject.free <= value.free]:
            del self.enclosures[value]

    def _note_base(self, base: Atom, exponent: Fraction, interval: Interval) -> None:
        """What a range of base^exponent says of the base."""
        inner = base.args[0] if base.kind == "abs" else of(base)
        is_nonnegative = self.bounds(inner).low >= 0
        if base.kind == "abs" or is_nonnegative or exponent.numerator % 2 == 0 or exponent.denominator > 1:
            size = (interval & NONNEGATIVE).power(1 / exponent)
            self.note(inner, size if is_nonnegative else size | -size)

    def assume_for_every_index(self, value: Scalar, fact: Quantified) -> None:
        self.quantified.setdefault(value, []).append(fact)
        self.memo.clear()

    def instantiate(self, index: Scalar) -> None:
        """Add what holds for every index, at this one."""
        if EVERY not in index.free:
            self._instantiate(index, lambda fact: self._covers(fact, index, index))

    def _instantiate(self, index: Scalar, applies: Callable[[Quantified], bool]) -> None:
        for value, known in self.quantified.items():
            instance = _instance(value, index)
            for fact in known:
                if fact.relation not in self.given.get(instance, ()) and applies(fact):
                    self.assume(instance, fact.relation)

    def _covers(self, fact: Quantified, first: Scalar, last: Scalar) -> bool:
        """Whether the fact holds at each index from `first` to `last`."""
        if fact.limits is None:
            return True
        low, high = fact.limits
        if not self.shadowed.isdisjoint(low.free | high.free):
            return False
        return self.is_integer(first) and self.shows(first - low, ">=") and self.shows(high - last, ">=")

    def copy(self, keep: Callable[[Any], bool] = lambda _: True) -> Facts:
        def kept(entries: dict[Any, Any]) -> dict[Any, Any]:
            return {key: entry for key, entry in entries.items() if keep(key)}

        tables = ("ranges", "nonzeros", "integers", "zeros", "definite", "given", "enclosures")
        copied: dict[str, Any] = {table: kept(getattr(self, table)) for table in tables}
        quantified = {value: list(relations) for value, relations in kept(self.quantified).items()}
        return replace(self, **copied, quantified=quantified, memo={}, abandoned=set())

    def without(self, name: str) -> Facts:
        """The scope in which `name` is a new variable."""
        inner = self.copy(lambda entry: name not in entry.free)
        inner.shadowed |= {name}
        return inner

    def apart_from(self, name: str) -> Facts:
        """These facts less those on `name`. Unlike `without`, it may be this very object."""
        if ("apart", name) not in self.memo:
            tables = self.ranges, self.nonzeros, self.integers, self.zeros, self.definite, self.quantified
            is_mentioned = any(name in entry.free for table in tables for entry in table)
            self.memo["apart", name] = self.without(name) if is_mentioned else None
        return self.memo["apart", name] or self

    def ranging(self, name: str, first: Scalar, last: Scalar | None) -> Facts:
        """The scope of a sum's term.

        The upper limit counts only where the range is certainly not empty. Otherwise it would
        tell the scope something about the limits that is false when there are no terms.
        """
        key = "ranging", name, first, last, self.trusting
        inner: Facts = self.memo.get(key) or self._ranging(name, first, last)
        self.memo[key] = inner
        # What was worked out there still holds, until a new fact clears it.
        return replace(inner.copy(), depth=self.depth, memo=dict(inner.memo))

    def _ranging(self, name: str, first: Scalar, last: Scalar | None) -> Facts:
        inner, index = self.without(name), symbol(name)
        inner.assume(index, "integer")
        inner.assume(index - first, ">=")
        inner.note(index, Interval(self.bounds(first).low, has_low=self.bounds(first).has_low))
        if last is not None and self.shows(last - first, ">="):
            inner.assume(last - index, ">=")
        elif last is not None:
            # A uniform fact says nothing of the limits, so it does no harm if the range is empty.
            inner._instantiate(index, lambda fact: fact.is_uniform and self._covers(fact, first, last))
        inner.instantiate(index)
        return inner

    def near(self, name: str) -> Facts:
        """What holds in some neighbourhood as `name` varies: open conditions on continuous functions."""
        inner = self.without(name)
        for value, interval in self.ranges.items():
            if name in value.free and _is_continuous(value, name, self):
                low = interval.low - _MARGIN if interval.has_low else interval.low
                inner.ranges[value] = Interval(low, interval.high + _MARGIN if interval.has_high else interval.high)
        inner.given = dict.fromkeys(self.given, ()) | inner.given
        inner.nonzeros |= {value: None for value in self.nonzeros if _is_continuous(value, name, self)}
        for value, known in self.quantified.items():
            strict = [fact for fact in known if fact.relation in ("<", ">", "!=") and fact.limits]
            if name in value.free and strict and _is_continuous(value, name, self):
                inner.quantified[value] = strict  # there are finitely many indices
        return inner

    def reduced(self, value: Scalar) -> Scalar:
        """The value, rewritten by the equations that are assumed."""
        return equations.reduced(value, self)


@hints.cached
def _instance(value: Scalar, index: Scalar) -> Scalar:
    return rebuild.substitute(value, {EVERY: index}, Facts())


def _is_continuous(value: Scalar, name: str, facts: Facts) -> bool:
    """Whether the value is defined and continuous on a neighbourhood of each point of the scope."""
    for base, exponent in value.factors():
        if name in exponent.free and not (base.kind in ("e", "pi") and _is_continuous(exponent, name, facts)):
            return False
        if name in base.free:
            if exponent.whole is None and not facts.shows(of(base), ">"):
                return False
            if base.kind in ("trace", "det"):
                smooth = all(
                    a.kind in ("trace", "det", "name", "unit", "inverse") for a in base.atoms() if name in a.free
                )
            else:
                inner = base.kind == "group" or (len(base.args) == 1 and is_continuous_on_open_domain(base.kind))
                smooth = base.kind == "name" or (inner and _is_continuous(base.args[0], name, facts))
            if not smooth:
                return False
    return True
