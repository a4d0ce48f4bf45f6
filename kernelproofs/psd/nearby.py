"""What is proved near a refuted kernel: fewer dimensions, other parameters, a smaller domain, a weaker property."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from kernelproofs import budget
from kernelproofs.checker.algebra import conditions
from kernelproofs.checker.algebra.terms import Stuck
from kernelproofs.checker.kernel.instance import Instance
from kernelproofs.checker.kernel.space import WIDER
from kernelproofs.checker.records import Record, Verdict
from kernelproofs.checker.setbacks import SETBACKS
from kernelproofs.errors import InputError
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import declare, define
from kernelproofs.formula.tree import Apply, Node
from kernelproofs.psd.argument import PLACES
from kernelproofs.psd.question import Question

_EACH_STEPS, _KIND_STEPS = 12_000, 25_000
_MAX_ADDED = 4
_SMALLER = ("nonnegative", "positive", "ball", "unit", "sphere")
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


@dataclass(frozen=True)
class Remark:
    """`proof` is the verdict behind the text, unless no question can state it."""

    text: str
    proof: Verdict | None = None


def nearby(question: Question, witness: Record) -> Iterator[Remark]:
    """At most one remark of each kind."""
    for search in (_off_the_origin, _fewer_dimensions, _other_parameters, _smaller_domain, _conditionally):
        remark = None
        with budget.within(steps=_KIND_STEPS), suppress(*SETBACKS):
            remark = search(question, witness)
        if remark:
            yield remark


def _proved(question: Question, **changes: Any) -> Verdict | None:
    try:
        return question.but(**changes).proved(_EACH_STEPS)
    except InputError:  # such as a coordinate that fewer dimensions lack
        return None


def _off_the_origin(question: Question, witness: Record) -> Remark | None:
    at_origin = any(not any(map(Fraction, point)) for point in witness["points"])
    if witness.get("undefined") and at_origin and question.proofs and question.proofs.holds_off_the_origin():
        return Remark("It is valid away from the origin.")
    return None


def _fewer_dimensions(question: Question, witness: Record) -> Remark | None:
    fails = f"it fails at n = {witness['n']}"
    for n in sorted({witness["n"] - 1, 3, 2, 1} & {*range(1, witness["n"])}, reverse=True):
        if n > 1 and (proof := _proved(question, dim="n", assume=[*question.assume, f"n <= {n}"])):
            return Remark(f"It is valid for n <= {n}; {fails}.", proof)
        if proof := _proved(question, dim=n):
            return Remark(f"It is valid for n = {n}; {fails}.", proof)
    return None


def _other_parameters(question: Question, witness: Record) -> Remark | None:
    """Adds the conditions that the rules ask for, to the assumptions and failing that to none."""
    given = define(declare(question.kernel.dim, POINTS), question.assume)[1]
    loose = [text for text in question.assume if text.endswith("integer") or text not in given]  # definitions stay
    for start in dict.fromkeys(map(tuple, (question.assume, loose))) if question.kernel.parameters else ():
        assume = list(start)
        with suppress(InputError):
            for _ in range(_MAX_ADDED + 1):
                attempt = question if assume == question.assume else question.but(assume=assume)
                if attempt is not question and (proof := attempt.proved(_EACH_STEPS)):
                    return Remark(f"It is valid for {', '.join(map(show, attempt.kernel.setting.conditions))}.", proof)
                if not (missing := [c for c in attempt.missing_conditions() if c.names != {"n"}]):
                    break
                assume = [*assume, solved(missing[0])]
    return None


def solved(condition: Node) -> str:
    """A comparison as text, solved for its variable if it is linear in one."""
    assert isinstance(condition, Apply)
    if condition.op in _REVERSED and len(condition.names) == 1:
        with suppress(Stuck):
            scope = conditions.scope("n", {}, [])
            gap = scope.scalar(condition.args[0]) - scope.scalar(condition.args[1])
            slope = gap.ordered[0][1] if gap else Fraction(1)
            if (variable := ((gap - gap.constant_term) / slope).atom) and variable.kind == "name":
                relation = condition.op if slope > 0 else _REVERSED[condition.op]
                return f"{variable.args[0]} {relation} {-gap.constant_term / slope}"
    return show(condition)


def _smaller_domain(question: Question, witness: Record) -> Remark | None:
    points = [tuple(map(Fraction, point)) for point in witness["points"]]
    for domain in (domain for domain in _SMALLER if question.kernel.domain in WIDER[domain]):
        place = Instance(question.but(domain=domain).kernel, witness["n"], {})
        if not all(map(place.contains, points)) and (domain != "sphere" or question.kernel.dim != 1):
            if proof := _proved(question, domain=domain):
                return Remark(f'It is valid on {PLACES[domain]} (domain="{domain}").', proof)
    return None


def _conditionally(question: Question, witness: Record) -> Remark | None:
    total = sum((Fraction(weight) for weight in witness.get("weights", ())), Fraction(0))
    if question.kind == "psd" and total:
        if proof := _proved(question, kind="conditional"):
            return Remark("It is conditionally positive semidefinite, which is enough for an SVM with a bias.", proof)
    return None
