"""Checks examples and counterexamples.

Besides a point, the record holds "lemmas" that give integrals and series their closed forms, and a
"case": conditions, true at the point, under which those forms hold. A "tail" encloses series instead.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from kernelproofs.algebra import conditions, display
from kernelproofs.algebra.translate import Lemmas, Translator
from kernelproofs.checker.identity import points, tails
from kernelproofs.checker.identity.lemmas import GivenLemmas
from kernelproofs.checker.records import Record, Step
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import (
    BINDERS,
    RELATIONS,
    Apply,
    Name,
    Node,
    is_statement,
    map_children,
    number,
    runs_over_coordinates,
    substitute,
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
        case Apply("forall", (part, Name(index) as bound)):
            outer = translator()
            return replace(
                statement, args=(_in_closed_form(part, lambda: outer.within(outer.facts.without(index))), bound)
            )
        case Apply() if is_statement(statement):
            return map_children(statement, lambda child: _in_closed_form(child, translator))
    return display.as_tree(translator()(statement))


def checked_point(record: Record, setting: Setting, claims: list[Node]) -> CheckedPoint:
    case = [setting.read(text) for text in record.get("case", [])]
    require(
        all(isinstance(condition, Apply) and condition.op in RELATIONS for condition in case), "a case is a comparison"
    )
    claims, setting = points.written_out(claims, setting.assuming(*case), record.get("functions", {}))
    # No integral may be taken from the assumptions, since they are what is being checked.
    lemmas = GivenLemmas([Step.from_dict(step) for step in record.get("lemmas", [])], replace(setting, conditions=()))
    statements = [*setting.conditions, *claims]
    point = points.Point(record, setting, statements)
    for condition in setting.conditions:
        _require_extensible(condition, point)
    claims = [tails.enclosed(claim, point, record["tail"]) for claim in claims] if "tail" in record else claims
    closed = closed_forms([*setting.conditions, *claims], setting, lemmas)
    lemmas.require_all_used()
    for condition in closed[: len(setting.conditions)]:
        require(point.holds(condition), "a condition fails at the point")
        if claims:
            _require_beyond_coordinates(condition, point)
    return CheckedPoint(record, point, statements, closed)


def _require_extensible(condition: Node, point: points.Point) -> None:
    match condition:
        case Apply("forall", (part, index)) if part.uses("member") and not part.uses("coordinate"):
            _require_copies_suffice(part, index, point)
            _require_extensible(part, point)


def _require_copies_suffice(condition: Node, index: Node, point: points.Point) -> None:
    """The members that a point lacks are copies of one that it has, which meets a condition on members alone."""
    nodes = list(condition.walk())
    subscripts = [node for node in nodes if isinstance(node, Apply) and node.op in ("member", *BINDERS)]
    uses = sum(node.args[1] == index for node in subscripts)
    require(point.indices and nodes.count(index) == uses, "a condition on every member cannot be checked")


def _require_beyond_coordinates(condition: Node, point: points.Point) -> None:
    """A proof uses `a[i] > x[1]` only up to i = n, but a counterexample must meet it at every member."""
    match condition:
        case Apply("forall", (part, Name(name) as index)) if part.uses("member") and part.uses("coordinate"):
            every = set(range(1, point.n + 1))
            if not runs_over_coordinates(index, part):
                _require_copies_suffice(part, index, point)
                every = point.indices
            for instance in (substitute(part, {name: number(k)}) for k in sorted(every)):
                require(point.holds(instance), "a condition fails at the point")
                _require_beyond_coordinates(instance, point)
