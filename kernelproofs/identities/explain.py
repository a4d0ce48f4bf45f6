"""A proof, a counterexample or a failure, as lines that a mathematician would read."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from flint import arb

from kernelproofs import budget
from kernelproofs.algebra import display, zero
from kernelproofs.algebra.terms import Stuck
from kernelproofs.algebra.translate import Unevaluated
from kernelproofs.checker.identity import goals, points, witnesses
from kernelproofs.checker.identity.lemmas import GivenLemmas
from kernelproofs.checker.records import Record, Step
from kernelproofs.formula import balls, evaluate
from kernelproofs.formula.claim import Claim
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import RELATIONS, SCALAR, Apply, Node, apply, conjuncts
from kernelproofs.identities.proof_search import NoExample, Unproved
from kernelproofs.opinion import identities
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.rejection import Rejected

_WIDTH = 240
_STEPS = 20_000
_KINDS = {"spd": "positive definite", "symmetric": "symmetric", "invertible": "invertible", "general": "any"}


def reading(claim: Claim) -> tuple[str, ...]:
    setting, groups = claim.setting, dict[str, list[str]]()
    for name, (role, shape) in points.variables([claim.tree, *setting.conditions]).items():
        kind = setting.kinds.get(name.rstrip("'"), "general")
        what = (
            "real"
            if shape == SCALAR
            else f"in R^{shape[0]}"
            if shape[1] == 1
            else f"{_KINDS[kind]} {shape[0]} by {shape[0]}"
        )
        groups.setdefault(what, []).append(name + {"name": "", "member": "[i]", "call": "(...)"}[role])
    sized = any("n" in node.shape or "n" in node.names for node in claim.tree.walk())
    parts = ["every n >= 1"] * (sized and setting.dim == "n") + [f"n = {setting.dim}"] * (
        setting.dim != "n" and any("n" in tree.names for tree in (claim.tree, *setting.conditions))
    )
    parts += [f"{', '.join(names)} {what}" for what, names in groups.items()]
    assumed = [f"assuming {'; '.join(map(show, setting.conditions))}"] * bool(setting.conditions)
    return show(claim.tree), *[f"for {'; '.join(parts)}"] * bool(parts), *assumed


def proof_lines(step: Step, claim: Claim) -> list[str]:
    return [*_lines(step), *_common_form(step, claim)]


def _lines(step: Step) -> Iterator[str]:
    match step.rule:
        case "assumptions":
            yield from (f"Leave out the thin set where {text} = 0." for text in step.data["excluded"])
            if step.data["example"]["values"]:
                yield f"The assumptions can be met: {points.described(step.data['example'])}."
            yield from _lines(step.premises[0])
        case "algebra":
            yield from (f"By {lemma.rule}: {lemma.claim}" for lemma in step.premises)
            yield "Exact normal forms settle the rest." if step.premises else "Exact normal forms settle it."
        case "contradiction":
            yield "This case cannot occur."
        case _:
            for heading, premise in zip(_headings(step), step.premises, strict=True):
                first, *others = _lines(premise)
                yield from (
                    [f"{heading}: {first}"]
                    if not others
                    else [f"{heading}:", *(f"  {line}" for line in [first, *others])]
                )


def _headings(step: Step) -> list[str]:
    match step.rule:
        case "cases":
            return [f"Case {step.data['on']} {relation} 0" for relation in step.data["relations"]]
        case "induction":
            return [
                f"Induction, at {step.data['on']} = {step.data['from']}",
                f"From {step.data['on']} to {step.data['on']} + 1",
            ]
    return [_short(premise.claim) for premise in step.premises]


def _common_form(step: Step, claim: Claim) -> Iterator[str]:
    (leaf,) = step.premises
    if leaf.rule == "algebra" and claim.tree.op == "==" and claim.tree.args[0].shape == SCALAR:
        common = None
        with budget.within(steps=_STEPS), suppress(Rejected):
            setting = goals.opened(claim.tree, claim.setting, list(map(claim.setting.read, step.data["excluded"])))[1]
            translator = replace(goals.scope(setting), lemmas=GivenLemmas(leaf.premises, setting))
            common = display.as_tree(zero.standard(translator.scalar(claim.tree.args[1]), translator.facts))
        if common is not None and len(text := show(common)) <= _WIDTH:
            with suppress(Disagreement):
                if text not in map(show, claim.tree.args):
                    side = min(claim.tree.args, key=lambda side: (points.needs_calculus(side), side.size))
                    identities.confirm_equation(apply("==", side, common), setting)
                yield f"Both sides equal {text}."


def counterexample_lines(witness: Record, claim: Claim, checked: witnesses.CheckedPoint | None = None) -> list[str]:
    lemmas = [Step.from_dict(step) for step in witness.get("lemmas", [])]
    lines = [f"By {lemma.rule}: {lemma.claim}" for lemma in lemmas]
    lines.append(f"Counterexample: {points.described(witness) or 'there is nothing to choose'}.")
    tree = points.refutable(claim.tree, claim.setting)[0]
    if tree != claim.tree:
        lines.append(f"Proportionality would give {_short(show(tree))}.")
    checked = checked or witnesses.check_counterexample(witness, claim.tree, claim.setting)
    point, closed = checked.point, checked.closed[-1]
    while isinstance(closed, Apply) and closed.op not in (*RELATIONS, "integer"):
        closed = next(
            part for part in conjuncts(closed.args[0] if closed.op == "if" else closed) if not _holds(part, point)
        )
    if len(closed.children) == 2:
        lines.append("There the left side is {} and the right side is {}.".format(*_distinct(closed, point)))
    return lines


def _holds(statement: Node, point: points.Point) -> bool:
    with suppress(Rejected):
        return point.holds(statement)
    return True


def _distinct(comparison: Node, point: points.Point) -> list[str]:
    """The sides, with enough digits to tell them apart."""
    texts = ["not shown"] * 2
    for digits in (6, 30, 120):
        with balls.precision(4096), suppress(ArithmeticError):
            texts = [_number(point.evaluator(side), digits) for side in comparison.children]
        if texts[0] != texts[1]:
            break
    return texts


def _number(value: Any, digits: int) -> str:
    if evaluate.is_matrix(value):
        rows = [[_number(entry, digits) for entry in row] for row in value.tolist()]
        return _short(points.listed([row[0] if len(row) == 1 else row for row in rows]))
    if balls.is_exact(value) and value.height_bits() <= 4 * digits:
        return str(value)
    return f"about {arb(value).str(digits, radius=False)}"


def failure_lines(failure: Unproved, claim: Claim) -> list[str]:
    if isinstance(failure, NoExample):
        return ["No rational point was found that meets the assumptions, so a proof might be vacuous."]
    case = [show(c) for c in failure.setting.conditions if c not in claim.setting.conditions]
    lines = [f"In the part {_short(show(failure.goal))}:"] * (failure.goal != claim.tree)
    lines += [f"Where {_short(' and '.join(case))}:"] * bool(case)
    return [*lines, _obstacle(failure)]


def _obstacle(failure: Unproved) -> str:
    obstacle = failure.obstacle
    with suppress(Stuck):
        if isinstance(obstacle, Unevaluated):
            return f"No rule evaluates {_short(show(obstacle.node))}. A standard form of it may help."
        if isinstance(obstacle, Stuck) and obstacle.about is not None:
            relation = "is whole" if obstacle.relation == "integer" else f"{obstacle.relation} 0"
            need = f"{_short(display.as_text(obstacle.about))} {relation}"
            return f"For {obstacle}, it could not be shown that {need}. If that holds, assume it."
        # For vectors and matrices the gap is a number made from their difference.
        if failure.gap is not None and [side.shape for side in failure.goal.children] == [SCALAR, SCALAR]:
            gap = _short(display.as_text(failure.gap))
            return f"The left side minus the right reduces to {gap}, and no further. Smaller steps may help."
    return (
        f"This resisted: {obstacle}." if obstacle else "The sides have different normal forms. Smaller steps may help."
    )


def _short(text: str, width: int = _WIDTH) -> str:
    return text if len(text) <= width else f"{text[:width]}..."
