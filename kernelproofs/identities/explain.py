"""A proof, a counterexample or a failure, in words that a mathematician would read."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from flint import arb

from kernelproofs import budget
from kernelproofs.algebra import display, zero
from kernelproofs.algebra.terms import Stuck
from kernelproofs.algebra.translate import Unevaluated
from kernelproofs.checker.identity import goals, points, witnesses
from kernelproofs.checker.identity.lemmas import GivenLemmas
from kernelproofs.checker.identity.record import RULES
from kernelproofs.checker.records import Record, Step
from kernelproofs.explanation.blocks import Abridged, Block, Deduction, Qualification
from kernelproofs.explanation.sentences import (
    Part,
    Sentence,
    Written,
    any_zero,
    as_text,
    compared,
    joined,
    say,
)
from kernelproofs.explanation.text import lines
from kernelproofs.formula import balls, evaluate
from kernelproofs.formula.claim import Claim
from kernelproofs.formula.parser import parse
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import size_conditions, strings
from kernelproofs.formula.tree import RELATIONS, SCALAR, Apply, Name, Node, apply, conjuncts, variables
from kernelproofs.identities.proof_search import NoExample, Unproved
from kernelproofs.opinion import identities
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.opinion.sampling import labelled, listed
from kernelproofs.rejection import Rejected

Cut = TypeVar("Cut", bound=Part)

_WIDTH, _POINT_WIDTH = 240, 960
_STEPS = 20_000
_KINDS = {"spd": "positive definite", "symmetric": "symmetric", "invertible": "invertible", "general": "any"}


def reading(claim: Claim, question: Record) -> tuple[Block, ...]:
    setting, told = claim.setting, list[Block]([Sentence(claim.tree)])
    if ranges := joined("; ", _ranges(claim)):
        told.append(say("for {}", ranges))
    of_sizes = [condition for size in setting.words.other_sizes for condition in size_conditions(str(size))]
    if given := [condition for condition in setting.conditions if condition not in of_sizes]:
        told.append(say("assuming {}", joined("; ", given)))
    # The reading has its definitions written out, after which the author may not recognise the claim.
    written, *assumed = map(parse, (question["claim"], *strings("assume", question["assume"])))
    definitions = joined("; ", (tree for tree in assumed if isinstance(tree, Apply) and tree.op == "="))
    if definitions or written.uses("operations"):
        told.append(Abridged(full=[say("written as {}{}{}", written, ", where " if definitions else "", definitions)]))
    return tuple(told)


def _ranges(claim: Claim) -> Iterator[Part]:
    """What the dimension and each variable range over."""
    setting, groups = claim.setting, dict[str, list[Written]]()
    if setting.dim == "n" and "n" in claim.tree.sizes | claim.tree.names:
        yield say("every $n >= 1$")
    if setting.dim != "n" and any("n" in tree.names for tree in (claim.tree, *setting.conditions)):
        yield Written(f"n = {setting.dim}")
    found = variables([claim.tree, *setting.conditions])
    yield from (say("every {}", compared(name, ">=", "1")) for name in found if setting.words.is_size(name))
    for name, (role, shape) in found.items():
        size, width = (Written(str(side)) for side in shape)
        if setting.words.is_size(name):
            continue
        if shape[1] != 1:
            what = say("{} {} by {}", _KINDS[setting.kinds.get(name.rstrip("'"), "general")], size, width)
        elif shape != SCALAR:
            what = say("in {}", Written(f"R^{size.text}", apply("^", Name("ℝ"), Name(size.text))))
        else:
            what = say("real")
        groups.setdefault(what, []).append(Written(name + {"name": "", "member": "[i]", "call": "(...)"}[role]))
    yield from (say("{} {}", joined(", ", names), what) for what, names in groups.items())


def proof(root: Step) -> Block:
    """Plain text tells the outline, and a page every step. Of a step's data, only what the checker reads is shown."""
    steps: list[Block] = [_deduction(root, "The claim holds under its assumptions."), *_example(root)]
    if zeros := any_zero(dict.fromkeys(_excluded(root))):
        steps.append(Qualification("except on the thin set where ", zeros))
    return Abridged(list(_outline(root)), steps)


def _excluded(step: Step) -> Iterator[str]:
    yield from step.data["excluded"] if step.rule == "assumptions" else ()
    for premise in step.premises if step.rule != "algebra" else ():
        yield from _excluded(premise)


def _example(step: Step) -> Iterator[str]:
    if step.data["example"]["values"]:
        yield say("The assumptions can be met: {}.", _described(step.data["example"]))


def _outline(step: Step) -> Iterator[str]:
    match step.rule:
        case "assumptions":
            yield from (f"Leave out the thin set where {text} = 0." for text in step.data["excluded"])
            yield from _example(step)
            yield from _outline(step.premises[0])
        case "algebra":
            yield from lines(map(_lemma, step.premises))
            yield "Exact normal forms settle the rest." if step.premises else "Exact normal forms settle it."
        case "contradiction":
            yield "This case cannot occur."
        case _:
            headings = _cases(step) or [_short(premise.claim) for premise in step.premises]
            for heading, premise in zip(headings, step.premises, strict=True):
                told = list(_outline(premise))
                yield from [f"{heading}:", *(f"  {line}" for line in told)] if told[1:] else [f"{heading}: {told[0]}"]


def _lemma(step: Step) -> Deduction:
    return Deduction(Sentence(Written(step.claim)), RULES[step.rule])


def _deduction(step: Step, says: str) -> Deduction:
    if step.rule == "algebra":
        return Deduction(says, RULES[step.rule], below=list(map(_lemma, step.premises)))
    claims: list[str] = [Sentence(Written(premise.claim)) for premise in step.premises]
    match step.rule:
        case "cases":
            claims = _cases(step)
        case "induction":
            claims = [say("{}: {}", case, claim) for case, claim in zip(_cases(step), claims, strict=True)]
        case "constant-difference":
            at = compared(step.data["on"], "=", step.data["at"])
            claims = [say("The slopes agree: {}", claims[0]), say("At {}: {}", at, claims[1])]
    return Deduction(says, RULES[step.rule], below=list(map(_deduction, step.premises, claims)))


def _cases(step: Step) -> list[str]:
    """The name of each premise, if the rule splits the claim into cases."""
    match step.rule, step.data.get("on"):
        case "cases", str(on):
            return [say("Case {}", compared(on, relation, "0")) for relation in step.data["relations"]]
        case "induction", str(on):
            start = compared(on, "=", str(step.data["from"]))
            return [say("Induction, at {}", start), say("From {} to {}", Written(on), Written(f"{on} + 1"))]
    return []


def _described(point: Record) -> str:
    """The record of a point, as a list of equations."""
    return _short(joined(", ", (compared(label, "=", text) for label, text in labelled(point).items())), _POINT_WIDTH)


def common_form(step: Step, claim: Claim) -> Iterator[str]:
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
                yield say("Both sides equal {}.", common)


def counterexample(witness: Record, claim: Claim, checked: witnesses.CheckedPoint) -> tuple[Block, ...]:
    told: list[Block] = [_lemma(Step.from_dict(step)) for step in witness.get("lemmas", [])]
    if values := _described(witness):
        told.append(Abridged([say("Counterexample: {}.", values)], [say("Take {}.", values)]))
    else:
        told.append("Counterexample: there is nothing to choose.")
    if (tree := points.refutable(claim.tree, claim.setting)[0]) != claim.tree:
        told.append(say("Proportionality would give {}.", _short(tree)))
    point, closed = checked.point, checked.closed[-1]
    while isinstance(closed, Apply) and closed.op not in (*RELATIONS, "integer"):
        closed = next(
            part for part in conjuncts(closed.args[0] if closed.op == "if" else closed) if not _holds(part, point)
        )
    if len(closed.children) == 2:
        told.append(say("There the left side is {} and the right side is {}.", *_distinct(closed, point)))
    return tuple(told)


def _holds(statement: Node, point: points.Point) -> bool:
    with suppress(Rejected):
        return point.holds(statement)
    return True


def _distinct(comparison: Node, point: points.Point) -> list[str]:
    """The sides, with enough digits to tell them apart."""
    texts = ["not shown"] * 2
    for digits in (6, 30, 120):
        with balls.precision(4096), suppress(ArithmeticError):
            texts = [_value(point.evaluator(side), digits) for side in comparison.children]
        if texts[0] != texts[1]:
            break
    return texts


def _value(value: Any, digits: int) -> str:
    if evaluate.is_matrix(value):
        rows = [[_value(entry, digits) for entry in row] for row in value.tolist()]
        return Sentence(_short(Written(listed([row[0] if len(row) == 1 else row for row in rows]))))
    if balls.is_exact(value) and value.height_bits() <= 4 * digits:
        return Sentence(Written(str(value)))
    return f"about {arb(value).str(digits, radius=False)}"


def failure_lines(failure: Unproved, claim: Claim) -> Iterator[str]:
    if isinstance(failure, NoExample):
        yield "No rational point was found that meets the assumptions, so a proof might be vacuous."
        return
    if failure.goal != claim.tree:
        yield say("In the part {}:", _short(failure.goal))
    if case := joined(" and ", (c for c in failure.setting.conditions if c not in claim.setting.conditions)):
        yield say("Where {}:", _short(case))
    yield _obstacle(failure)


def _obstacle(failure: Unproved) -> str:
    obstacle = failure.obstacle
    with suppress(Stuck):
        if isinstance(obstacle, Unevaluated):
            return say("No rule evaluates {}. A standard form of it may help.", _short(obstacle.node))
        if isinstance(obstacle, Stuck) and obstacle.about is not None:
            about, relation = _short(display.as_tree(obstacle.about)), obstacle.relation
            need = say("{} is whole", about) if relation == "integer" else compared(about, relation, "0")
            return say("For {}, it could not be shown that {}. If that holds, assume it.", str(obstacle), need)
        # For vectors and matrices the gap is a number made from their difference.
        if failure.gap is not None and [side.shape for side in failure.goal.children] == [SCALAR, SCALAR]:
            gap = _short(display.as_tree(failure.gap))
            return say("The left side minus the right reduces to {}, and no further. Smaller steps may help.", gap)
    return (
        f"This resisted: {obstacle}." if obstacle else "The sides have different normal forms. Smaller steps may help."
    )


def _short(part: Cut, width: int = _WIDTH) -> Cut | str:
    """A formula that is cut is only text."""
    text = as_text(part)
    return part if len(text) <= width else f"{text[:width]}..."
