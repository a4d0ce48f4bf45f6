"""Checks examples and counterexamples.

Besides a point, the record holds "lemmas" that give integrals and series their closed forms, and a
"case": conditions, true at the point, under which those forms hold. A "tail" encloses series instead.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from kernelproofs.algebra import conditions, display
from kernelproofs.algebra.translate import Lemmas, Translator
from kernelproofs.checker.identity import points, tails
from kernelproofs.checker.identity.lemmas import GivenLemmas
from kernelproofs.checker.records import Record, Step
from kernelproofs.formula import families
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import (
    RELATIONS,
    Apply,
    Node,
    is_statement,
    map_children,
)
from kernelproofs.rejection import require


class CheckedPoint(NamedTuple):
    """`statements` are the conditions and then the claims. `closed` has the same without calculus."""

    record: Record
    point: points.Point
    statements: list[Node]
    closed: list[Node]


def check_example(record: Record, setting: Setting) -> None:
    """Returns only if every condition holds at the point."""
    checked_point(record, setting, [])


def check_counterexample(record: Record, claim: Node, setting: Setting) -> CheckedPoint:
    """Returns only if every condition holds at the point, and the claim is defined and false there."""
    claim, setting = points.refutable(claim, setting)
    checked = checked_point(record, setting, [claim])
    require(not checked.point.holds(checked.closed[-1]), "the claim holds at the point")
    return checked


def closed_forms(statements: Sequence[Node], setting: Setting, lemmas: Lemmas) -> list[Node]:
    """The statements without calculus, valid wherever the setting's conditions that need none hold."""

    @cache
    def translator() -> Translator:
        plain = [condition for condition in setting.conditions if not points.needs_calculus(condition)]
        return replace(conditions.scope(setting.dim, setting.kinds, plain), lemmas=lemmas)

    return [_in_closed_form(statement, translator) for statement in statements]


def _in_closed_form(statement: Node, translator: Callable[[], Translator]) -> Node:
    """The statement with each side that needs calculus replaced by its value. `translator` is called if one does."""
    if not points.needs_calculus(statement):
        return statement
    match statement:
        case Apply("forall", (part, index, *ends)):
            closed = _in_closed_form(part, partial(translator().without, index.names))
            return replace(statement, args=(closed, index, *ends))
        case Apply() if is_statement(statement):
            return map_children(statement, lambda child: _in_closed_form(child, translator))
    return display.as_tree(translator()(statement))


def checked_point(record: Record, setting: Setting, claims: list[Node]) -> CheckedPoint:
    case = list(map(setting.read_evidence, record.get("case", [])))
    require(
        all(isinstance(condition, Apply) and condition.op in RELATIONS for condition in case), "a case is a comparison"
    )
    claims, setting = points.written_out(claims, setting.assuming(*case), record.get("functions", {}))
    # No integral may be taken from the assumptions, since they are what is being checked.
    lemmas = GivenLemmas([Step.from_dict(step) for step in record.get("lemmas", [])], replace(setting, conditions=()))
    statements = [*setting.conditions, *claims]
    point = points.Point(record, setting, statements)
    for condition in setting.conditions:
        _require_extensible(condition, point, is_example=not claims)
    claims = [tails.enclosed(claim, point, record["tail"]) for claim in claims] if "tail" in record else claims
    closed = closed_forms([*setting.conditions, *claims], setting, lemmas)
    lemmas.require_all_used()
    for condition in closed[: len(setting.conditions)]:
        require(point.holds(condition), "a condition fails at the point")
    return CheckedPoint(record, point, statements, closed)


def _require_extensible(condition: Node, point: points.Point, *, is_example: bool) -> None:
    """A condition on every member must also hold of those that the point lacks. They are copies of one that it has."""
    match condition:
        case Apply("forall", (part, index, *ends)):
            if not ends and not (point.indices and families.is_uniform(part, index)):
                # A proof uses such a condition only up to n.
                is_covered = is_example and part.uses("coordinate") and point.indices >= set(range(1, point.n + 1))
                require(is_covered, "a condition on every member cannot be checked")
            _require_extensible(part, point, is_example=is_example)
