"""What is proved near a refuted kernel: fewer dimensions, other parameters, a smaller domain, a weaker property."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from kernelproofs import budget
from kernelproofs.algebra import conditions
from kernelproofs.algebra.terms import Stuck
from kernelproofs.checker.records import Record
from kernelproofs.errors import InputError
from kernelproofs.explanation.sentences import Sentence, Written, joined, say
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import declare, define
from kernelproofs.formula.tree import ZERO, Apply, Node, Number, apply
from kernelproofs.psd.argument import PROPERTIES, proviso
from kernelproofs.psd.question import KernelQuestion
from kernelproofs.rejection import ATTEMPT_FAILURES
from kernelproofs.verdicts import Verdict

_EACH_STEPS, _KIND_STEPS = 12_000, 25_000
_MAX_ADDED = 4
_SMALLER = ("nonnegative", "positive", "ball", "unit", "sphere")
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


@dataclass(frozen=True)
class Remark:
    """`proof` is the verdict behind the text, unless no question can state it."""

    text: str
    proof: Verdict | None = None


def nearby(question: KernelQuestion, witness: Record) -> Iterator[Remark]:
    """At most one remark of each kind."""
    for search in (_off_the_origin, _fewer_dimensions, _other_parameters, _smaller_domain, _conditionally):
        remark = None
        with budget.within(steps=_KIND_STEPS), suppress(*ATTEMPT_FAILURES):
            remark = search(question, witness)
        if remark:
            yield remark


def _holds(question: KernelQuestion, where: str) -> str:
    """A remark's opening. It names the property that was asked, and what this question leaves out."""
    name = "valid" if question.kind == "psd" else PROPERTIES[question.kind]
    return Sentence("It is ", name, where, proviso(question.excluded, ", provided that " if where else " for "))


def _remark(question: KernelQuestion, where: str, ending: str = "", **changes: Any) -> Remark | None:
    """If the changed question is proved."""
    try:
        changed = question.but(**changes)
        # In another dimension the text may read as another formula: x^T is a power in dimension 1.
        proof = changed.proved(_EACH_STEPS) if changed.kernel.parameters == question.kernel.parameters else None
    except InputError:  # such as a coordinate that fewer dimensions lack
        return None
    return Remark(Sentence(_holds(changed, where), ending, "."), proof) if proof else None


def _off_the_origin(question: KernelQuestion, witness: Record) -> Remark | None:
    at_origin = any(not any(map(Fraction, point)) for point in witness["points"])
    if witness.get("undefined") and at_origin and question.proofs and question.proofs.holds_off_the_origin():
        return Remark(Sentence(_holds(question, " away from the origin"), "."))
    return None


def _fewer_dimensions(question: KernelQuestion, witness: Record) -> Remark | None:
    fails = say("; it fails at {}", Written(f"n = {witness['n']}"))
    about_n = [condition for condition in question.kernel.setting.conditions if "n" in condition.names]
    for n in sorted({witness["n"] - 1, 3, 2, 1} & {*range(1, witness["n"])}, reverse=True):
        bound = f"n <= {n}"
        up_to, only = (say(" for {}", joined(" and ", [*about_n, Written(size)])) for size in (bound, f"n = {n}"))
        if n > 1 and (remark := _remark(question, up_to, fails, dim="n", assume=[*question.assume, bound])):
            return remark
        if remark := _remark(question, only, fails, dim=n):
            return remark
    return None


def _other_parameters(question: KernelQuestion, witness: Record) -> Remark | None:
    """Adds the conditions that the rules ask for, to the assumptions and failing that to none."""
    given = define(declare(question.kernel.dim, POINTS), question.assume)[1]
    loose = [text for text in question.assume if text.endswith("integer") or text not in given]  # definitions stay
    for start in dict.fromkeys(map(tuple, (question.assume, loose))) if question.kernel.parameters else ():
        assume = list(start)
        with suppress(InputError):
            for _ in range(_MAX_ADDED + 1):
                attempt = question if assume == question.assume else question.but(assume=assume)
                if attempt is not question and (proof := attempt.proved(_EACH_STEPS)):
                    listed = joined(", ", attempt.kernel.setting.conditions)
                    return Remark(Sentence(_holds(attempt, say(" for {}", listed) if listed else ""), "."), proof)
                if not (missing := [c for c in attempt.missing_conditions() if c.names != {"n"}]):
                    break
                assume = [*assume, solved(missing[0])]
    return None


def solved(condition: Node) -> str:
    """A comparison as text, solved for its variable if it is linear in one or in its reciprocal."""
    assert isinstance(condition, Apply)
    match condition:
        case Apply(">=" | ">", (Apply("/", (Number(top), bottom)), Number(0))) if top:
            return solved(apply(">", bottom, ZERO))
    if condition.op in _REVERSED and len(condition.names) == 1:
        with suppress(Stuck):
            scope = conditions.scope("n", {}, [])
            gap = scope.scalar(condition.args[0]) - scope.scalar(condition.args[1])
            slope = gap.ordered[0][1] if gap else Fraction(1)
            if (variable := ((gap - gap.constant_term) / slope).atom) and variable.kind == "name":
                relation = condition.op if slope > 0 else _REVERSED[condition.op]
                return f"{variable.args[0]} {relation} {-gap.constant_term / slope}"
    return show(condition)


def _smaller_domain(question: KernelQuestion, witness: Record) -> Remark | None:
    points = [tuple(map(Fraction, point)) for point in witness["points"]]
    for domain in (domain for domain in _SMALLER if question.kernel.domain in DOMAINS[domain].within):
        place = Instance(question.but(domain=domain).kernel, witness["n"], {})
        if not all(map(place.contains, points)) and (not DOMAINS[domain].on_surface or question.kernel.dim != 1):
            if remark := _remark(question, f' on {DOMAINS[domain].description} (domain="{domain}")', domain=domain):
                return remark
    return None


def _conditionally(question: KernelQuestion, witness: Record) -> Remark | None:
    total = sum((Fraction(weight) for weight in witness.get("weights", ())), Fraction(0))
    if question.kind == "psd" and total:
        return _remark(question, "", ", which is enough for an SVM with a bias", kind="conditional")
    return None
