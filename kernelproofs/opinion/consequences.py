"""What must be so if a proof of an identity is right, in groups that share a setting."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from kernelproofs.checker.identity import points
from kernelproofs.checker.records import Record, Step
from kernelproofs.errors import FormulaError
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import BINDERS, SCALAR, ZERO, Apply, Node, apply, conjuncts, map_children

if TYPE_CHECKING:
    from kernelproofs.checker.identity.goals import Checked

# The comparisons with 0 under which each sign falls.
_COVERED_BY = {"<": {"<", "<=", "!="}, "==": {"==", "<=", ">="}, ">": {">", ">=", "!="}}
# These rules hand parts of a range, or a changed body, to other lemmas.
_REARRANGING = ("split-integral", "split-sum", "two-sided-sum", "reflection", "even-integrand", "orientation")


@dataclass(frozen=True)
class Consequence:
    """The comparison `statement` holds, unless one of `excluded` is 0.

    It may be undefined wherever the comparison `defined` is not. None lets it be undefined anywhere.
    The claim itself must not be false even on an excluded set, which is left out only for being undefined.
    """

    statement: Node
    defined: Node | None
    excluded: tuple[Node, ...] = ()
    is_claim: bool = False


@dataclass
class Group:
    """`thin` lists denominators that vanish only on a thin set. If `is_empty`, nothing meets the conditions.

    The number of instances grows with the `effort`, unless `most_turns` sets it.
    """

    setting: Setting
    consequences: list[Consequence] = field(default_factory=list)
    thin: list[Node] = field(default_factory=list)
    is_empty: bool = False
    example: Record | None = None
    effort: int = 1
    most_turns: int | None = None

    def nodes(self) -> list[Node]:
        parts = (part for c in self.consequences for part in (c.statement, c.defined, *c.excluded))
        return list(dict.fromkeys(part for part in parts if part is not None))


def groups(checked: Sequence[Checked]) -> list[Group]:
    """The claim's group is the first. It rests on nothing but the claim as read and the listed thin sets."""
    found: dict[tuple[Node, ...], Group] = {}

    def group(setting: Setting) -> Group:
        return found.setdefault(setting.conditions, Group(setting))

    def expect(consequence: Consequence, setting: Setting) -> None:
        known = group(setting).consequences
        if not any(
            c.statement == consequence.statement and set(c.excluded) <= set(consequence.excluded) for c in known
        ):
            known.append(consequence)
        if consequence.is_claim:
            # An inequality may fail in a small region only, so it needs more instances than an equation.
            effort = 12 if consequence.statement.uses("<", "<=", ">", ">=") else 3
            group(setting).effort = max(effort, group(setting).effort)

    everywhere = _excluded(checked[0].step, checked[0].setting)
    for position, (step, goal, setting) in enumerate(checked):
        # Leaving these conditions to the consequence lets the steps share the claim's instances.
        above = tuple(d for d in everywhere if position and apply("!=", d, ZERO) in setting.conditions)
        dropped = [apply("!=", d, ZERO) for d in above]
        wider = replace(setting, conditions=tuple(c for c in setting.conditions if c not in dropped))
        excluded = (*above, *_excluded(step, setting))
        for consequence, where in _comparisons(goal, wider, excluded):
            expect(replace(consequence, is_claim=consequence.is_claim and not position), where)
        if step.rule == "assumptions":
            own = group(_opened(goal, setting))
            own.example = step.data["example"]
            own.thin += [d for d in map(setting.read, step.data["excluded"]) if not d.uses("call")]
        elif step.rule == "algebra":
            flat = setting.read(step.claim) if step.premises else goal
            for equation, where in _lemmas(step, wider):
                # A lemma's value is text for the reader, and may have a removable singularity.
                expect(Consequence(equation, apply("==", equation.args[0], equation.args[0]), above), where)
                if where.conditions != wider.conditions and _is_nested(equation.args[0], flat):
                    # Nested quadrature is slow, so the outer integral is also tried on the inner one's closed form.
                    flat = _replaced(flat, *equation.args)
                    expect(Consequence(flat, None, above), wider)
        elif step.rule == "contradiction":
            group(setting).is_empty = True
        elif step.rule == "cases":
            for sign, relations in _COVERED_BY.items():
                if relations.isdisjoint(step.data["relations"]):
                    group(setting.assuming(apply(sign, setting.read(step.data["on"]), ZERO))).is_empty = True
    return list(found.values())


def left_out(proof: Step) -> list[str]:
    """The denominators whose zeros the proof leaves out, in any of its parts."""
    steps = (step for step in proof.walk() if step.rule == "assumptions")
    return list(dict.fromkeys(text for step in steps for text in step.data["excluded"]))


def _excluded(step: Step, setting: Setting) -> list[Node]:
    return list(map(setting.read, left_out(step)))


def _opened(goal: Node, setting: Setting) -> Setting:
    return setting.assuming(*conjuncts(goal.args[1])) if isinstance(goal, Apply) and goal.op == "if" else setting


def _comparisons(goal: Node, setting: Setting, excluded: tuple[Node, ...]) -> Iterator[tuple[Consequence, Setting]]:
    match goal:
        case Apply("and", parts):
            for part in parts:
                yield from _comparisons(part, setting, excluded)
        case Apply("if", (conclusion, _)):
            yield from _comparisons(conclusion, _opened(goal, setting), excluded)
        case Apply("proportional"):
            with suppress(FormulaError):  # a variable of a derivative cannot always be renamed
                crossed, doubled = points.refutable(goal, setting)
                yield Consequence(crossed, None if excluded else crossed, is_claim=True), doubled
        case _:
            yield Consequence(goal, goal, excluded, is_claim=True), setting


def _lemmas(step: Step, setting: Setting) -> Iterator[tuple[Apply, Setting]]:
    """Each lemma's equation, with the ranges of the variables that are bound around its use.

    Where those are in doubt it is left out, and counts only through the statement around it.
    """
    if not step.premises:
        return
    goal, equations = setting.read(step.claim), [setting.read(lemma.claim) for lemma in step.premises]
    bound = {part.args[1] for part in goal.walk() if isinstance(part, Apply) and part.op in BINDERS}
    taken = goal.free.union(*(condition.free for condition in setting.conditions))
    uses = Counter(equation.children[0] for equation in equations)
    is_plain = all(lemma.rule not in _REARRANGING for lemma in step.premises)
    for equation in equations:
        assert isinstance(equation, Apply)
        subject = equation.args[0]
        if equation.free.isdisjoint(bound) and subject.free <= taken:
            yield equation, setting
        elif is_plain and uses[subject] == 1 and len(places := list(_places(subject, goal))) == 1:
            variables = [binder.args[1] for binder in places[0]]
            if len(set(variables)) == len(variables) and taken.isdisjoint(variables):
                yield equation, setting.assuming(*(part for binder in places[0] for part in _range(binder)))


def _places(part: Node, node: Node, around: tuple[Apply, ...] = ()) -> Iterator[tuple[Apply, ...]]:
    """For each occurrence of the part, the sums, products and integrals around it."""
    if node == part:
        yield around
    elif isinstance(node, Apply):
        for position, child in enumerate(node.args):
            yield from _places(part, child, (*around, node) if node.op in BINDERS and position == 0 else around)


def _is_nested(part: Node, node: Node) -> bool:
    return any(
        binder.op == "integral" or binder.args[3].uses("oo") for place in _places(part, node) for binder in place
    )


def _replaced(node: Node, old: Node, new: Node) -> Node:
    return new if node == old else map_children(node, lambda child: _replaced(child, old, new))


def _range(binder: Apply) -> Iterator[Node]:
    _, variable, *limits = binder.args
    if binder.op != "integral":
        yield apply("integer", variable)
    relations = (">", "<") if binder.op == "integral" else (">=", "<=")
    for relation, limit in zip(relations, limits, strict=False):
        if not limit.uses("oo") and variable.shape == SCALAR:
            yield apply(relation, variable, limit)
