"""Looks for the hints that settle a sign: which method to use, and the multipliers of known inequalities."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress

from kernelproofs import budget
from kernelproofs.algebra import bounds, combination, factoring, signs
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.hints import Hint, digest
from kernelproofs.algebra.intervals import SIGNS
from kernelproofs.algebra.signs import SignInquiry
from kernelproofs.algebra.terms import ONE, Atom, Scalar, Stuck

_MAX_STEPS = 40_000  # for one method; halved at each depth
# Most signs that a kernel raises are truly open, so there the search gives up early. It is most patient where a
# rule needs one particular sign, and less where a sign would only simplify an absolute value.
_STEPS_TO_SHOW, _STEPS_TO_SIMPLIFY = 6_000, 600
_MAX_TERMS = {"below": 60, "above": 60, "squares": 60, "squaring": 12}
_RULES_OUT = {"below": -1, "above": 1}  # the other methods can rule out either sign
_MAX_FACTS_USED, _MAX_TRIES = 4, 80


def settle(inquiry: SignInquiry, follow: Callable[[Hint], object], patience: int) -> None:
    facts = inquiry.facts
    if facts.depth > 1 or not facts.gives_up_early:
        _try_each_method(inquiry, follow)
    elif (question := (inquiry.value, inquiry.wanted)) not in facts.abandoned:
        with budget.within(steps=patience * (_STEPS_TO_SHOW if len(inquiry.wanted) == 1 else _STEPS_TO_SIMPLIFY)):
            _try_each_method(inquiry, follow)
            return
        # What was cut short must not count as tried, since a more patient question may come.
        facts.abandoned.add(question)
        facts.memo.clear()
        inquiry.tried = ()


def _try_each_method(inquiry: SignInquiry, follow: Callable[[Hint], object]) -> None:
    value, facts, wanted = inquiry.value, inquiry.facts, inquiry.wanted
    for method in signs.METHODS:
        is_useless = wanted and all(_RULES_OUT.get(method) in goal and goal != SIGNS["!="] for goal in wanted)
        is_too_long = len(value.terms) > _MAX_TERMS.get(method, len(value.terms))
        if is_useless or is_too_long or any(hint[0] == method for hint in inquiry.tried):
            continue
        if len(inquiry.tried) == 2 and (_is_unbounded(value, facts) or _bounds_are_sharp(value, facts)):
            return
        with budget.within(steps=_MAX_STEPS >> facts.depth), suppress(Stuck):
            if method not in _RULES_OUT:
                follow([method])
            elif moves := _Multipliers(value if method == "below" else -value, facts).best():
                follow([method, *moves])
        if inquiry.is_settled:
            return
        if not inquiry.tried or inquiry.tried[-1][0] != method:
            inquiry.tried += ([method],)


def _is_unbounded(value: Scalar, facts: Facts) -> bool:
    """Whether the value is linear in a variable that nothing constrains. Then no method can succeed."""
    if "constrained" not in facts.memo:
        given = [*facts.zeros, *facts.quantified, *facts.given]
        facts.memo["constrained"] = frozenset(["n"]).union(*(fact.free for fact in given))
    for name in value.free - facts.memo["constrained"]:
        involved = [[power for power in term if name in power[0].free | power[1].free] for term in value.terms]
        if all(len(powers) <= 1 and all(_is_linear(*power, name) for power in powers) for powers in involved):
            return True
    return False


def _bounds_are_sharp(value: Scalar, facts: Facts) -> bool:
    """Whether the value is linear in variables that are each constrained only by a range of their own."""
    atoms = {base for base, _ in value.factors()}
    if any(len(term) > 1 or not _is_variable(*term[0]) for term in value.terms if term):
        return False
    for fact in [*facts.zeros, *facts.given]:
        if not atoms.isdisjoint(fact.atoms()) and not (
            isinstance(fact, Scalar) and bounds.standardised(fact)[1].atom in atoms
        ):
            return False
    hidden = (
        atom
        for fact in facts.given
        for atom in fact.atoms()
        if atom.kind in ("trace", "sum") and not _is_variable(atom, ONE)
    )
    return all(atom.free.isdisjoint(value.free) for atom in hidden)


def _is_variable(base: Atom, exponent: Scalar) -> bool:
    is_coordinate = base.kind == "trace" and sorted(letter.kind for letter in base.args) == ["name", "unit"]
    return exponent.value == 1 and (base.kind in ("name", "call") or is_coordinate)


def _is_linear(base: Atom, exponent: Scalar, name: str) -> bool:
    letters = [letter for letter in base.args if name in letter.free] if base.kind == "trace" else [base]
    return exponent.value == 1 and len(letters) == 1 and letters[0].kind == "name" and "spd" not in letters[0].args


def _factorises(value: Scalar) -> bool:
    content, parts = factoring.factor(value)
    return content.value is None or sum(count for _, count in parts) > 1


class _Multipliers:
    """Searches breadth first for the moves that `combination.lower_signs` takes."""

    def __init__(self, value: Scalar, facts: Facts) -> None:
        self.value, self.facts, self.known = value, facts, combination.nonnegative(value, facts)
        self.seen: set[Scalar] = set()

    def best(self) -> list[Hint]:
        """Moves that show the value positive, or else nonnegative. There are none if neither is shown."""
        found: list[Hint] = []
        # What is left, whether something positive was taken from it, and the moves so far.
        level: list[tuple[Scalar, bool, list[Hint]]] = [(self.value, False, [])]
        for used in range(1, _MAX_FACTS_USED + 1):
            if not self.known or (found and used > 2):
                break
            following = []
            for earlier, was_strict, moves in level:
                for rest, is_positive, move in self.reductions(earlier, widely=used == 1):
                    left, is_strict = self.facts.bounds(rest).signs, was_strict or is_positive
                    if -1 in left and used == 1 and len(rest.terms) <= len(self.value.terms) and _factorises(rest):
                        left &= signs.by_factors(rest, self.facts)
                    if -1 not in left:
                        if is_strict or 0 not in left:
                            return [*moves, move]
                        found = found or [*moves, move]
                    following.append((rest, is_strict, [*moves, move]))
            level = sorted(following, key=lambda entry: len(entry[0].terms))
        return found

    def reductions(self, value: Scalar, *, widely: bool) -> Iterator[tuple[Scalar, bool, Hint]]:
        """Of the terms that may be negative, cancels the one with the fewest ways; or `widely`, any term."""
        doubtful = [] if widely else [k for k, term in enumerate(value.split()) if self.facts.bounds(term).low < 0]
        options = [list(self.cancellations(value, place)) for place in doubtful or range(len(value.terms))]
        if doubtful:
            options = [min(filter(None, options), key=len, default=[])]
        for times, fact, is_positive, (place, own) in (entry for option in options for entry in option):
            if len(self.seen) < _MAX_TRIES and (rest := value - times * fact) not in self.seen:
                self.seen.add(rest)
                yield rest, is_positive, [place, digest(fact.key), own]

    def cancellations(self, value: Scalar, place: int) -> Iterator[tuple[Scalar, Scalar, bool, tuple[int, int]]]:
        term = value.ordered[place]
        bases = {base for base, _ in term[0]}
        for fact, is_positive in self.known:
            for own, other in enumerate(fact.ordered):
                is_related = any(base in bases for base, _ in other[0]) or not (bases or other[0])
                if is_related and (times := combination.multiplier(term, other, self.facts)) is not None:
                    yield times, fact, is_positive and 0 not in self.facts.bounds(times), (place, own)
