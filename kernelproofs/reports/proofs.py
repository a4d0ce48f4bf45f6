"""A verdict's argument as steps, each with the rule that it uses."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from kernelproofs.checker import shattering
from kernelproofs.checker.identity import record as identity
from kernelproofs.checker.identity.goals import GOAL_RULES
from kernelproofs.checker.kernel import rules as kernel
from kernelproofs.checker.records import Step
from kernelproofs.reports.cards import MAX_STEPS, Line
from kernelproofs.reports.prose import Prose
from kernelproofs.verdicts import Verdict

_NUMBERED = re.compile(r"(?P<number>\d+)\. (?P<says>.*), by (?P<rule>[\w-]+)(?: from (?P<premises>[\d, ]+))?\.")
_LEMMA = re.compile(r"By (?P<rule>[\w-]+): (?P<says>.*)")
_STATEMENTS = {rule.statement for rule in kernel.RULES.values()}


def proof(verdict: Verdict, prose: Prose) -> list[Line]:
    root = Step.from_dict(verdict.evidence["proof"])
    if verdict.kind == "identity":
        tree = _Tree(prose)
        steps = tree.lines(root, "The claim holds under its assumptions.")
        closing = [line for line in verdict.argument if line.startswith(("The assumptions can", "Both sides"))]
        return [*steps, *_omitted(tree.skipped), *sentences(closing, prose)]
    lines = sentences(verdict.argument, prose)
    if verdict.kind == "shattering":
        lines.append(Line("The claim follows.", shattering.RULES[root.rule]))
    return lines


def exclusions(verdict: Verdict) -> list[str]:
    """What a proved identity leaves out. It belongs beside the status, not inside a folded proof."""
    zeros = dict.fromkeys(_excluded(Step.from_dict(verdict.evidence["proof"])))
    return [f"except on the thin set where {' or '.join(f'{text} = 0' for text in zeros)}"] * bool(zeros)


def _excluded(step: Step) -> Iterator[str]:
    yield from step.data["excluded"] if step.rule == "assumptions" else ()
    for premise in step.premises if step.rule != "algebra" else ():
        yield from _excluded(premise)


def sentences(argument: Sequence[str], prose: Prose) -> list[Line]:
    """A kernel's steps come from its printed argument, since its record does not say where each step holds."""
    told = [line.strip() for line in argument if line.strip() not in _STATEMENTS]
    return [*(_sentence(line, prose) for line in told[:MAX_STEPS]), *_omitted(len(told) - MAX_STEPS)]


def _sentence(line: str, prose: Prose) -> Line:
    if (step := _NUMBERED.fullmatch(line)) and step["rule"] in kernel.RULES:
        premises = f", from {step['premises']}" if step["premises"] else ""
        return Line(prose(step["says"] + premises), kernel.RULES[step["rule"]], step["number"])
    if (step := _LEMMA.fullmatch(line)) and step["rule"] in identity.RULES:
        return Line(prose(step["says"]), identity.RULES[step["rule"]])
    return Line(prose(line))


def _omitted(count: int) -> list[Line]:
    return [Line(f"The rest ({count:,} more) is in the verdict's record.")] * (count > 0)


class _Tree:
    """An identity's proof. Of a step's data, only what the checker reads is shown."""

    def __init__(self, prose: Prose) -> None:
        self.prose, self.shown, self.skipped = prose, 0, 0

    def lines(self, step: Step, heading: str = "") -> list[Line]:
        if self.shown >= MAX_STEPS:
            self.skipped += sum(1 for _ in step.walk())
            return []
        self.shown += 1
        is_lemma = identity.RULES[step.rule] not in GOAL_RULES
        text = self.prose(heading or step.claim)
        premises = () if is_lemma else zip(step.premises, _headings(step), strict=True)
        below = [line for premise, own in premises for line in self.lines(premise, own)]
        return [Line(text, identity.RULES[step.rule], below=below)]


def _headings(step: Step) -> list[str]:
    """What each premise shows."""
    claims = [premise.claim for premise in step.premises]
    match step.rule:
        case "cases":
            return [f"Case {step.data['on']} {relation} 0" for relation in step.data["relations"]]
        case "induction":
            on = step.data["on"]
            return [f"At {on} = {step.data['from']}: {claims[0]}", f"From {on} to {on} + 1: {claims[1]}"]
        case "constant-difference":
            return [f"The slopes agree: {claims[0]}", f"At {step.data['on']} = {step.data['at']}: {claims[1]}"]
    return claims
