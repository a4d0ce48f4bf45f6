"""Searches for examples and counterexamples. Only what the checker accepts is returned."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from kernelproofs.algebra import display
from kernelproofs.algebra.terms import Stuck
from kernelproofs.checker.identity import goals, points, tails, witnesses
from kernelproofs.checker.records import Record, Step
from kernelproofs.formula import balls
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import ZERO, Node, apply
from kernelproofs.identities import sampling
from kernelproofs.identities.lemma_search import FoundLemmas
from kernelproofs.opinion.sampling import interpretations
from kernelproofs.rejection import ATTEMPT_FAILURES, Rejected

_MAX_CASE = 8
_MAX_FAILURES = 12
_TAILS = ({"terms": 80, "ratio": "1/4"}, {"terms": 400, "ratio": "3/4"})


def find_example(setting: Setting, draws: int = 1500) -> dict[str, Any] | None:
    check = partial(witnesses.check_example, setting=setting)
    return _find([], setting, (), draws, 128, check)


def find_counterexample(
    claim: Node, setting: Setting, draws: int, bits: int, within: Sequence[Node] = ()
) -> dict[str, Any] | None:
    """`within` narrows the search to where these conditions hold too."""
    check = partial(witnesses.check_counterexample, claim=claim, setting=setting)
    refutable, widened = points.refutable(claim, setting)
    return _find([refutable], widened, within, draws, bits, check)


def _find(
    claims: list[Node],
    setting: Setting,
    within: Sequence[Node],
    draws: int,
    bits: int,
    check: Callable[[Record], object],
) -> dict[str, Any] | None:
    for functions in interpretations([*setting.conditions, *claims]):
        written, plain = points.written_out(claims, setting, functions)
        forms = _ClosedForms([*plain.conditions, *written], plain)
        narrowed = points.written_out([], setting.assuming(*within), functions)[1]
        guiding = forms.guiding(narrowed.conditions)
        records = sampling.draws(plain, guiding, forms.statements, functions, goals.scope(narrowed).facts)
        with balls.precision(bits):
            for record in filter(None, islice(records, draws)):
                with suppress(ArithmeticError, *ATTEMPT_FAILURES):
                    point = points.Point(record, plain, forms.statements)
                    form = forms.at(point) or forms.enclosed(point)
                    if not claims or not point.evaluator.holds(form.statements[-1], sorted(point.indices)):
                        check(record := record | form.evidence())
                        return _without_idle_members(record, check)
                if forms.failures > _MAX_FAILURES:
                    break
    return None


@dataclass(frozen=True)
class _Form:
    statements: list[Node]
    case: tuple[Node, ...] = ()
    lemmas: Sequence[Step] = ()
    tail: Record | None = None

    def evidence(self) -> dict[str, Any]:
        parts = {
            "case": list(map(show, self.case)),
            "lemmas": [step.to_dict() for step in self.lemmas],
            "tail": self.tail,
        }
        return {key: part for key, part in parts.items() if part}


class _ClosedForms:
    """The statements without calculus, found once for each case that a point falls in."""

    def __init__(self, statements: list[Node], setting: Setting) -> None:
        self.statements, self.setting, self.failures = statements, setting, 0
        self.known: dict[tuple[Node, ...], _Form | Rejected] = {}

    def guiding(self, conditions: Sequence[Node]) -> list[Node]:
        """The conditions in closed form, or failing that, those that need none."""
        try:
            return witnesses.closed_forms(conditions, self.setting, FoundLemmas(self.setting))
        except Rejected:
            return [condition for condition in conditions if not points.needs_calculus(condition)]

    def at(self, point: points.Point) -> _Form | None:
        case: tuple[Node, ...] = ()
        while isinstance(found := self._in(case), Rejected):
            about = found.about if isinstance(found, Stuck) else None
            subject = None if about is None or not about.free else display.as_tree(about)
            if subject is None or not subject.names <= {*point.values, "n"} or len(case) >= _MAX_CASE:
                return None
            condition = apply(("==", ">", "<")[balls.sign(point.evaluator(subject))], subject, ZERO)
            if condition in case:
                return None
            case += (condition,)
        return found

    def enclosed(self, point: points.Point) -> _Form:
        self.failures += 1
        for tail in _TAILS if self.statements and self.statements[-1].uses("sum") else ():
            with suppress(Rejected):
                return _Form([tails.enclosed(self.statements[-1], point, tail)], tail=tail)
        raise Rejected("the claim has no closed form at this point")

    def _in(self, case: tuple[Node, ...]) -> _Form | Rejected:
        if case not in self.known:
            lemmas = FoundLemmas(Setting(self.setting.words, self.setting.kinds))
            try:
                closed = witnesses.closed_forms(self.statements, self.setting.assuming(*case), lemmas)
                self.known[case] = _Form(closed, case, lemmas.steps)
            except Rejected as rejection:
                self.known[case] = rejection
        return self.known[case]


def _without_idle_members(record: dict[str, Any], check: Callable[[Record], object]) -> dict[str, Any]:
    families = [name for name, value in record["values"].items() if isinstance(value, dict)]
    for index in reversed(record["values"][families[0]]) if families else ():
        values = {name: {k: v for k, v in record["values"][name].items() if k != index} for name in families}
        with suppress(Rejected):
            check(smaller := {**record, "values": record["values"] | values})
            record = smaller
    return record
