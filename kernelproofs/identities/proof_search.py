"""Searches for a proof: normal forms first, then induction, then cases on whatever sign is in the way."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from kernelproofs import budget
from kernelproofs.algebra import conditions, display, powers, zero
from kernelproofs.algebra.intervals import SIGNS
from kernelproofs.algebra.terms import Scalar, Stuck, symbol
from kernelproofs.algebra.translate import Translator
from kernelproofs.checker.identity import goals
from kernelproofs.checker.records import Step
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import RELATIONS, SCALAR, ZERO, Apply, Node, apply, number
from kernelproofs.identities.lemma_search import FoundLemmas
from kernelproofs.identities.point_search import find_example
from kernelproofs.rejection import Rejected

_MAX_CASES = 10
_STEPS_PER_RULE = 300_000


class Unproved(Exception):
    """The search failed on `goal` in `setting`: at an `obstacle`, or with the sides still `gap` apart."""

    def __init__(self, goal: Node, setting: Setting, obstacle: Rejected | None = None, gap: Scalar | None = None):
        super().__init__(goal)
        self.goal, self.setting, self.obstacle, self.gap = goal, setting, obstacle, gap
        self.resisting = setting  # the narrowest case that failed, where a counterexample is likeliest


class NoExample(Unproved):
    """No point was found at which the conditions hold."""


def find_proof(goal: Node, setting: Setting) -> Step:
    """A proof that starts from the setting's assumptions and an example of them."""
    excluded: list[Node] = []
    conclusion, inner = goals.opened(goal, setting, excluded)
    translator = goals.scope(inner)
    for denominator in dict.fromkeys(conditions.denominators(conclusion)):
        with suppress(Stuck):
            if not conditions.holds(apply("!=", denominator, ZERO), translator) and goals.is_thin(denominator, inner):
                excluded.append(denominator)
                inner = goals.opened(goal, setting, excluded)[1]
                translator = goals.scope(inner)
    if (example := find_example(inner)) is None:
        raise NoExample(goal, inner)
    data = {"excluded": list(map(show, excluded)), "example": example}
    return Step("assumptions", show(goal), (_prove(conclusion, inner),), data)


def _prove(goal: Node, setting: Setting, depth: int = 0, *, may_recur: bool = True) -> Step:
    assert isinstance(goal, Apply)
    if goal.op == "and":
        return Step("each-part", show(goal), tuple(_prove(part, setting) for part in goal.args))
    if goal.op == "if":
        return find_proof(goal, setting)
    lemmas = FoundLemmas(setting)
    translator = replace(goals.scope(setting), lemmas=lemmas)
    try:
        if goal.op == "proportional":
            return _proportional(goal, setting, translator)
        value = conditions.subject(goal, translator)
        value = value if isinstance(value, Scalar) else zero.probed(value)
        if not (goal.op == "==" and zero.is_zero(value, translator.facts)):
            failure = Unproved(goal, setting, gap=zero.standard(value, translator.facts))
            # Bounding an equation's gap from both sides is slow, so cases come first where there are any.
            by_cases = goal.op == "==" and any(_splits(failure, lemmas.hints, translator))
            if by_cases or not conditions.has_sign(value, goal.op, translator.facts):
                raise failure
        return Step("algebra", show(goal), tuple(lemmas.steps))
    except Unproved as unproved:
        failure = unproved
    except Rejected as obstacle:
        failure = Unproved(goal, setting, obstacle)
    if depth and goals.is_contradictory(setting):
        return Step("contradiction", show(goal))
    if (
        may_recur
        and not depth
        and (goal.op == "==" or not lemmas.hints)
        and (step := _by_induction(goal, setting, translator))
    ):
        return step
    if may_recur and (step := _by_derivative(failure, translator)):
        return step
    for subject, relations in (
        _splits(failure, lemmas.hints, translator) if depth < _MAX_CASES and goal.op != "proportional" else ()
    ):
        cases = (setting.assuming(apply(relation, subject, ZERO)) for relation in relations)
        try:
            premises = tuple(_prove(goal, case, depth + 1, may_recur=may_recur) for case in cases)
        except Unproved as inner:
            # A condition that the claim needs explains more than the case in which it fails.
            failure.resisting = inner.resisting
            raise (failure if failure.obstacle and inner.obstacle else inner) from None
        return Step("cases", show(goal), premises, {"on": show(subject), "relations": relations})
    raise failure


def _proportional(goal: Apply, setting: Setting, translator: Translator) -> Step:
    left, right = map(translator.scalar, goal.args[:2])
    ratio = zero.standard(left * powers.reciprocal(right, translator.facts), translator.facts)
    factor = display.factored_tree(ratio)
    if factor.free & set(goal.args[2:]):
        raise Stuck(f"the ratio of the sides, {show(factor)}, involves a named variable")
    premises = tuple(_prove(*subgoal) for subgoal in goals.proportional_goals(goal, factor, setting))
    return Step("proportional", show(goal), premises, {"factor": show(factor)})


def _by_induction(goal: Apply, setting: Setting, translator: Translator) -> Step | None:
    tops = [node.args[3] for node in goal.walk() if isinstance(node, Apply) and node.op in ("sum", "prod")]
    tops += [node.args[1] for node in goal.walk() if isinstance(node, Apply) and node.op == "^" and goal.op != "=="]
    facts = translator.facts
    for name in sorted(frozenset().union(*(top.names for top in tops)) & goal.names - {"n"}):
        start = facts.bounds(symbol(name)).low
        if (
            facts.is_integer(symbol(name))
            and not isinstance(start, float)
            and goal.op in RELATIONS
            and not goal.uses("diff")
        ):
            with budget.within(steps=_STEPS_PER_RULE), suppress(Unproved):
                subgoals = goals.induction_goals(goal, setting, name, int(start))
                premises = tuple(_prove(*subgoal, may_recur=False) for subgoal in subgoals)
                return Step("induction", show(goal), premises, {"on": name, "from": int(start)})
    return None


def _arc_variables(failure: Unproved) -> list[str]:
    """Normal forms know no addition law for asin and atan, but their derivatives are algebraic."""
    arcs = [atom for atom in failure.gap.atoms() if atom.kind in ("asin", "atan")] if failure.gap else []
    names = {name.name for name in failure.goal.free if name.shape == SCALAR} - {"n"}
    is_equation = isinstance(failure.goal, Apply) and failure.goal.op == "==" and not failure.goal.uses("diff")
    return sorted(names & frozenset().union(*(atom.free for atom in arcs))) if is_equation else []


def _by_derivative(failure: Unproved, translator: Translator) -> Step | None:
    goal = failure.goal
    for name in _arc_variables(failure):
        reach = translator.facts.bounds(symbol(name))
        at = next((number(k) for k in (0, 1, -1, Fraction(1, 2), Fraction(-1, 2), 2, -2) if k in reach), None)
        if isinstance(goal, Apply) and at is not None and not reach.has_low and not reach.has_high:
            with budget.within(steps=_STEPS_PER_RULE), suppress(Unproved):
                subgoals = goals.constant_difference_goals(goal, failure.setting, name, at, reach)
                premises = tuple(_prove(*subgoal, may_recur=False) for subgoal in subgoals)
                return Step("constant-difference", show(goal), premises, {"on": name, "at": show(at)})
    return None


def _splits(failure: Unproved, hints: list[Stuck], translator: Translator) -> Iterator[tuple[Node, list[str]]]:
    """Quantities whose sign is open and in the way, each with the cases to take."""
    obstacles = [o for o in [failure.obstacle, *hints] if isinstance(o, Stuck) and o.relation != "integer"]
    subjects = [(o.about, o.relation in (">=", "<=")) for o in obstacles if o.about is not None]
    atoms = sorted(dict.fromkeys(failure.gap.atoms() if failure.gap else ()), key=lambda atom: len(atom.key))
    subjects += [(atom.args[0], atom.kind == "abs") for atom in atoms if atom.kind in ("abs", "sign", "sinc")]
    subjects += [(atom.args[2] - atom.args[1], True) for atom in atoms if atom.kind in ("sum", "prod")]
    for name in _arc_variables(failure):
        subjects += [
            (symbol(name) - end, False)
            for end, attained in translator.facts.bounds(symbol(name)).ends
            if attained and not isinstance(end, float)
        ]
    outer = {*failure.goal.names, *(f"{name}[]" for name in failure.goal.names), "n"}
    for subject, is_weak in subjects:
        possible = translator.facts.signs(subject) if subject.free <= outer else frozenset()
        relations = [r for r in ((">=", "<") if is_weak else (">", "==", "<")) if SIGNS[r] & possible]
        if len(relations) > 1:
            with suppress(Stuck):
                tree = display.as_tree(subject)
                if not any(apply(relation, tree, ZERO) in failure.setting.conditions for relation in relations):
                    yield tree, relations
