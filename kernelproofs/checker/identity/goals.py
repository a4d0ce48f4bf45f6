"""Rules that prove a statement in a setting, most of them by reducing it to simpler ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from kernelproofs.algebra import conditions, hints
from kernelproofs.algebra.intervals import SIGNS, Interval
from kernelproofs.algebra.terms import Stuck, symbol
from kernelproofs.algebra.translate import Translator
from kernelproofs.checker.identity import thin, witnesses
from kernelproofs.checker.identity.lemmas import GivenLemmas
from kernelproofs.checker.records import Rule, Step
from kernelproofs.formula.limits import constant
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import (
    ONE,
    RELATIONS,
    SCALAR,
    ZERO,
    Apply,
    Name,
    Node,
    Size,
    apply,
    conjuncts,
    number,
    substitute,
    variables,
)
from kernelproofs.rejection import Outdated, require

Goal = tuple[Node, Setting]


class Checked(NamedTuple):
    """A step that the checker accepted as a proof of the goal in the setting."""

    step: Step
    goal: Node
    setting: Setting


def scope(setting: Setting) -> Translator:
    return _scope(setting.dim, tuple(setting.kinds.items()), setting.conditions).copy()


@hints.cached
def _scope(dim: Size, kinds: tuple[tuple[str, str], ...], given: tuple[Node, ...]) -> Translator:
    return conditions.scope(dim, dict(kinds), given)


def check(step: Step, goal: Node, setting: Setting) -> list[Checked]:
    """Returns only if the step proves the goal. Lists it and the steps under it, for the second opinion."""
    assert isinstance(goal, Apply)
    require(step.rule in _BY_NAME, f"{step.rule} is not a rule")
    text = show(goal)
    require(step.claim == text or setting.read(step.claim) == setting.read(text), f"the step does not state {text}")
    subgoals = _BY_NAME[step.rule](step, goal, setting)
    checked = [Checked(step, goal, setting)]
    if step.rule != "algebra":
        require(len(subgoals) == len(step.premises), f"{step.rule} needs {len(subgoals)} premises")
        for premise, subgoal in zip(step.premises, subgoals, strict=True):
            require(premise.rule != "assumptions" or subgoal[0].uses("if"), "only a claim may leave out a thin set")
            checked += check(premise, *subgoal)
    return checked


def _algebra(step: Step, goal: Apply, setting: Setting) -> list[Goal]:
    require(goal.op in (*RELATIONS, "integer"), "normal forms decide one comparison")
    lemmas = GivenLemmas(step.premises, setting)
    require(conditions.holds(goal, replace(scope(setting), lemmas=lemmas)), f"normal forms do not show {step.claim}")
    lemmas.require_all_used()
    return []


def opened(goal: Node, setting: Setting, excluded: Sequence[Node]) -> Goal:
    """The conclusion, in the setting with the goal's own hypotheses and without the excluded sets."""
    goal, hypotheses = (
        (goal.args[0], conjuncts(goal.args[1])) if isinstance(goal, Apply) and goal.op == "if" else (goal, ())
    )
    return goal, setting.assuming(*hypotheses, *(apply("!=", denominator, ZERO) for denominator in excluded))


def _assumptions(step: Step, goal: Apply, setting: Setting) -> list[Goal]:
    conclusion, inner = opened(goal, setting, [])
    candidates = {setting.read(show(part)): part for part in conditions.denominators(conclusion)}
    excluded: list[Node] = []
    for text in step.data["excluded"]:
        require(setting.read(text) in candidates, f"{text} is not a denominator of the claim")
        denominator = candidates[setting.read(text)]
        if not is_thin(denominator, opened(goal, setting, excluded)[1]):
            raise Outdated(f"{text} may vanish on more than a thin set")
        excluded.append(denominator)
    conclusion, inner = opened(goal, setting, excluded)
    witnesses.check_example(step.data["example"], inner)
    return [(conclusion, inner)]


def is_thin(denominator: Node, setting: Setting) -> bool:
    """Whether it is defined, and its zeros are nowhere dense for each size and each value of the whole numbers."""
    return thin.has_thin_zeros(denominator, setting, is_contradictory)


def _all(step: Step, goal: Apply, setting: Setting) -> list[Goal]:
    require(goal.op == "and", "the claim has only one part")
    return [(part, setting) for part in goal.args]


def _cases(step: Step, goal: Apply, setting: Setting) -> list[Goal]:
    subject, relations, translator = setting.read_evidence(step.data["on"]), step.data["relations"], scope(setting)
    require(subject.shape == SCALAR and not subject.uses(*RELATIONS, "integer"), "cases need a scalar")
    require(not goal.uses("proportional"), "a factor of proportionality may not differ between cases")
    covered = frozenset().union(*(SIGNS[relation] for relation in relations))
    require(translator.facts.signs(translator.scalar(subject)) <= covered, "the cases do not cover every sign")
    return [(goal, setting.assuming(apply(relation, subject, ZERO))) for relation in relations]


def _contradiction(step: Step, goal: Apply, setting: Setting) -> list[Goal]:
    require(is_contradictory(setting), "the conditions do not contradict each other")
    return []


def is_contradictory(setting: Setting) -> bool:
    """Whether the others refute one of the conditions. One that holds for every index holds for the first."""
    given = [
        substitute(c.args[0], dict.fromkeys(c.args[1].names, ONE)) if isinstance(c, Apply) and c.op == "forall" else c
        for c in setting.conditions
    ]
    for position, condition in reversed(list(enumerate(given))):
        others = replace(setting, conditions=(*given[:position], *given[position + 1 :]))
        try:
            if isinstance(condition, Apply) and _is_refuted(condition, scope(others)):
                return True
        except Stuck:
            continue
    return False


def _is_refuted(condition: Apply, translator: Translator) -> bool:
    if condition.op == "integer":
        return translator.facts.bounds(translator.scalar(condition.args[0])).whole().is_empty
    return condition.op in RELATIONS and conditions.holds(
        replace(condition, op=conditions.NEGATIONS[condition.op]), translator
    )


def _scalar_variable(step: Step, goal: Node, setting: Setting) -> str:
    name: str = step.data["on"]
    is_scalar = variables([goal]).get(name) == ("name", SCALAR) and not setting.words.is_size(name)
    require(is_scalar, f"{name} is not a scalar variable of the claim")
    return name


def _induction(step: Step, goal: Apply, setting: Setting) -> list[Goal]:
    name, start, facts = _scalar_variable(step, goal, setting), step.data["from"], scope(setting).facts
    require(type(start) is int and goal.op in RELATIONS, "induction runs over a whole parameter")
    require(
        facts.is_integer(symbol(name)) and facts.shows(symbol(name) - start, ">="), f"{name} may be less than {start}"
    )
    require(not goal.uses("diff"), "induction does not pass through a derivative")
    return induction_goals(goal, setting, name, start)


def induction_goals(goal: Node, setting: Setting, name: str, start: int) -> list[Goal]:
    """Whatever else was assumed of the variable is dropped."""
    variable, others = Name(name), _without(setting, name)
    onward = others.assuming(apply("integer", variable), apply(">=", variable, number(start)), goal)
    return [
        (substitute(goal, {name: number(start)}), others),
        (substitute(goal, {name: apply("+", variable, ONE)}), onward),
    ]


def _constant_difference(step: Step, goal: Apply, setting: Setting) -> list[Goal]:
    name, at = _scalar_variable(step, goal, setting), constant(setting.read(step.data["at"]))
    require(goal.op == "==" and goal.args[0].shape == SCALAR, "the claim is no equation of scalars")
    reach = scope(setting).facts.bounds(symbol(name))
    require(not reach.has_low and not reach.has_high, f"the range of {name} is not open")
    require(at is not None and at in reach, f"the point is outside the range of {name}")
    return constant_difference_goals(goal, setting, name, setting.read(step.data["at"]), reach)


def constant_difference_goals(goal: Apply, setting: Setting, name: str, at: Node, reach: Interval) -> list[Goal]:
    """Of what was assumed of the variable, only its open range is kept."""
    variable, others = Name(name), _without(setting, name)
    ends = zip((">", "<"), (reach.low, reach.high), strict=True)
    inside = others.assuming(*(apply(side, variable, number(end)) for side, end in ends if not isinstance(end, float)))
    slopes = apply("==", *(apply("diff", side, variable) for side in goal.args))
    return [(slopes, inside), (substitute(goal, {name: at}), others)]


def _without(setting: Setting, name: str) -> Setting:
    return replace(setting, conditions=tuple(c for c in setting.conditions if name not in c.names))


def _proportional(step: Step, goal: Apply, setting: Setting) -> list[Goal]:
    factor = setting.read_evidence(step.data["factor"])
    require(goal.op == "proportional" and factor.shape == SCALAR, "the claim is not a proportionality")
    require(not factor.free & set(goal.args[2:]), "the factor involves a named variable")
    return proportional_goals(goal, factor, setting)


def proportional_goals(goal: Apply, factor: Node, setting: Setting) -> list[Goal]:
    return [
        (apply("==", goal.args[0], apply("*", factor, goal.args[1])), setting),
        (apply("!=", factor, ZERO), setting),
    ]


GOAL_RULES: dict[Rule, Callable[[Step, Apply, Setting], list[Goal]]] = {
    Rule(
        "algebra",
        "Both sides are defined, and the exact normal form of their difference is zero, or has the claimed sign.",
        "field and ring axioms, and the identities that docs/proofs.md lists",
    ): _algebra,
    Rule(
        "assumptions",
        "The conclusion holds under the hypotheses, except where a listed denominator vanishes; an example meets them.",
        "definition",
    ): _assumptions,
    Rule("each-part", "A claim of several parts holds if each does.", "definition"): _all,
    Rule("cases", "A claim holds if it does for each sign that a quantity can take.", "trichotomy"): _cases,
    Rule("contradiction", "A case that cannot occur needs no proof.", "logic"): _contradiction,
    Rule(
        "induction", "What holds at the start, and at m + 1 if at m, holds for every whole m.", "induction"
    ): _induction,
    Rule(
        "constant-difference",
        "Functions with the same derivative on an interval, and the same value at one point of it, are equal there.",
        "the mean value theorem",
    ): _constant_difference,
    Rule(
        "proportional", "f is proportional to g if f = c g for a nonzero c free of the named variables.", "definition"
    ): _proportional,
}
_BY_NAME = {rule.name: subgoals for rule, subgoals in GOAL_RULES.items()}
