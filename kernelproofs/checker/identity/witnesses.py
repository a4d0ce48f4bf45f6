"""Checks examples and counterexamples.

Besides a point, the record holds "lemmas" that give integrals and series their closed forms, and a
"case": conditions, true at the point, under which those forms hold. A "tail" encloses series instead.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from kernelproofs.checker.algebra import conditions
from kernelproofs.checker.algebra.translate import Lemmas, Translator
from kernelproofs.checker.identity import points, tails
from kernelproofs.checker.identity.lemmas import GivenLemmas
from kernelproofs.checker.records import Record, Step, require
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import (
    BINDERS,
    RELATIONS,
    Apply,
    Name,
    Node,
    apply,
    number,
    runs_over_coordinates,
    substitute,
    unused,
)


def check_example(record: Record, setting: Setting) -> None:
    """Returns only if every condition holds at the point."""
    checked_point(record, setting, [])


def check_counterexample(record: Record, claim: Node, setting: Setting) -> None:
    """Returns only if every condition holds at the point, and the claim is defined and false there."""
    claim, setting = refutable(claim, setting)
    point, (closed,) = checked_point(record, setting, [claim])
    require(not point.holds(closed), "the claim holds at the point")


def refutable(claim: Node, setting: Setting) -> tuple[Node, Setting]:
    """A consequence that one point can refute: f proportional to g gives f(u) g(u') = f(u') g(u)."""
    if not (isinstance(claim, Apply) and claim.op == "proportional"):
        return claim, setting
    left, right, *named = claim.args
    taken = set(claim.names.union(*(condition.names for condition in setting.conditions)))
    primed: dict[str, Node] = {}
    for variable in named:
        assert isinstance(variable, Name)
        primed[variable.name] = other = replace(variable, name=unused(variable.name + "'", taken))
        taken.add(other.name)
    crossed = apply("==", apply("*", left, substitute(right, primed)), apply("*", substitute(left, primed), right))
    return crossed, setting.assuming(*(substitute(condition, primed) for condition in setting.conditions))


def closed_forms(statements: Sequence[Node], setting: Setting, lemmas: Lemmas) -> list[Node]:
    """The statements without calculus, valid wherever the setting's conditions that need none hold."""

    @cache
    def translator() -> Translator:
        plain = [condition for condition in setting.conditions if not points.needs_calculus(condition)]
        return replace(conditions.scope(setting.dim, setting.kinds, plain), lemmas=lemmas)

    return [points.in_closed_form(statement, translator) for statement in statements]


def written_out(statements: Sequence[Node], setting: Setting, functions: Record) -> tuple[list[Node], Setting]:
    given = tuple(points.with_functions(condition, functions, setting) for condition in setting.conditions)
    return [points.with_functions(s, functions, setting) for s in statements], replace(setting, conditions=given)


def checked_point(record: Record, setting: Setting, claims: list[Node]) -> tuple[points.Point, list[Node]]:
    case = [setting.read(text) for text in record.get("case", [])]
    require(
        all(isinstance(condition, Apply) and condition.op in RELATIONS for condition in case), "a case is a comparison"
    )
    claims, setting = written_out(claims, setting.assuming(*case), record.get("functions", {}))
    # No integral may be taken from the assumptions, since they are what is being checked.
    lemmas = GivenLemmas([Step.from_dict(step) for step in record.get("lemmas", [])], replace(setting, conditions=()))
    point = points.Point(record, setting, [*setting.conditions, *claims])
    for condition in setting.conditions:
        _require_extensible(condition, point)
    claims = [tails.enclosed(claim, point, record["tail"]) for claim in claims] if "tail" in record else claims
    closed = closed_forms([*setting.conditions, *claims], setting, lemmas)
    lemmas.require_all_used()
    for condition in closed[: len(setting.conditions)]:
        require(point.holds(condition), "a condition fails at the point")
        if claims:
            _require_beyond_coordinates(condition, point)
    return point, closed[len(setting.conditions) :]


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
