"""Refuses a kernel that a quick search refutes, as its first terms alone may look valid."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction

from kernelproofs import budget
from kernelproofs.checker.features.problem import MapQuestion
from kernelproofs.errors import InputError
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.printer import show
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import Node, number, substitute
from kernelproofs.psd.question import KernelQuestion
from kernelproofs.rejection import ATTEMPT_FAILURES
from kernelproofs.verdicts import Verdict

NOT_PSD = "the kernel is not positive semidefinite, so it has no feature map"
_PROOF_STEPS = 60_000
_SECONDS = 8  # searches end after a count of steps, but special functions can make every step slow


def refuse_invalid(problem: MapQuestion) -> None:
    if (verdict := _refutation(problem, problem.kernel.tree, problem.domain)) is not None:
        advice = ["Restrict the parameters with assume, or give values in params."] if problem.symbolic else []
        raise InputError("\n  ".join([NOT_PSD, *verdict.argument, *advice]))


def refuse_invalid_within(problem: MapQuestion, radius: Fraction) -> None:
    """For a kernel with poles, such as 1/(1 - dot(x, z)), which is meant only near the origin."""
    if problem.domain in ("real", "ball"):
        scale = number(min(radius, Fraction(1)) if problem.domain == "ball" else radius)
        # The language cannot index a scaled vector, so a formula with coordinates is taken in them.
        tree = problem.flat if problem.tree.uses("coordinate", "member") else problem.tree
        points = {*POINTS, *problem.xs, *problem.zs}
        scaled = {name.name: build("*", scale, name) for name in tree.free if name.name in points}
        if _refutation(problem, substitute(tree, scaled), "ball") is not None:
            raise InputError(f"{NOT_PSD}, even for points shorter than {radius}")


def _refutation(problem: MapQuestion, tree: Node, domain: str) -> Verdict | None:
    with budget.within(_SECONDS), suppress(*ATTEMPT_FAILURES):
        question = KernelQuestion(show(tree), problem.dim, domain, list(map(show, problem.assumed)))
        return None if question.proved(_PROOF_STEPS) else question.refuted("quick")
    return None
