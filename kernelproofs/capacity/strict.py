"""A strictly positive definite kernel shatters every finite set."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from kernelproofs import budget
from kernelproofs.ambiguity.resolution import kernel_as_meant
from kernelproofs.capacity.inputs import read_bias
from kernelproofs.capacity.span import Span, expansion_of, span_of
from kernelproofs.capacity.wording import follows_by, shatters_any
from kernelproofs.checker.records import Record, Step
from kernelproofs.checker.shattering.record import ANY, check_record, strict_question
from kernelproofs.checker.shattering.sample import PointSet
from kernelproofs.explanation.blocks import Block
from kernelproofs.explanation.sentences import Sentence
from kernelproofs.search.acceptance import accepted
from kernelproofs.verdicts import Verdict

_FEW_POINTS = 24
_STEPS = 200_000
_CONCLUSION = "So the Gram matrix of distinct points is nonsingular, and the kernel's functions take any values there."


def shatters_every_set(
    kernel: object,
    dim: object = "n",
    domain: str = "real",
    assume: Iterable[str] = (),
    timeout: float | None = 10,
    *,
    bias: bool = True,
) -> Verdict:
    """Prove that a kernel shatters any m distinct points of the domain, for every m, or answer unknown.

    The options are those of `check_psd`, and the record embeds its proof of strict positive definiteness.
    """
    from kernelproofs.psd.argument import proviso
    from kernelproofs.psd.question import KernelQuestion

    question = kernel_as_meant(kernel, dim, domain, assume).question
    asked = KernelQuestion(**question, kind="strict")
    question |= {"points": ANY, "bias": read_bias(bias)}
    statement = shatters_any(asked.kernel)
    with budget.within(budget.read_timeout(timeout)):
        if strict := asked.proved(_STEPS):
            statement = Sentence(statement, proviso(asked.excluded))
            proof, argument = shattering_proof(strict, statement)
            verdict = Verdict("shattering", "proved", question, (statement, *strict.statement[1:]), proof, argument)
            return verdict.with_evidence(accepted(partial(check_record, verdict.to_dict()))[1])
    if asked.disagreement:
        return Verdict("shattering", "unknown", question, (statement,), notes=(str(asked.disagreement),))
    notes = (
        "The kernel was not proved strictly positive definite. Assumptions such as gamma > 0 may help,",
        "and vc_dimension decides kernels with finitely many features.",
    )
    return Verdict("shattering", "unknown", question, (statement,), notes=notes)


def shattering_proof(strict: Verdict, statement: str) -> tuple[Record, tuple[Block, ...]]:
    """The evidence and the explanation."""
    step = Step("strict-kernel-shatters", str(statement), data={"record": strict.to_dict()})
    told = ("The kernel is strictly positive definite:", *strict.explanation, _CONCLUSION, follows_by(step.rule))
    return {"proof": step.to_dict()}, told


def span_or_proof(sample: PointSet) -> Span | Verdict:
    """The span on distinct points, or a proof of strictness where that is cheaper or the span is in doubt."""
    is_large = len(sample) > _FEW_POINTS and expansion_of(sample) is None
    if is_large and (strict := _strict_on(sample)):
        return strict
    span = span_of(sample)
    return span if is_large or span.is_exact or span.is_full else _strict_on(sample) or span


def _strict_on(sample: PointSet) -> Verdict | None:
    """A proof that the kernel, at the sample's parameter values, is strictly positive definite on its domain."""
    from kernelproofs.psd.question import KernelQuestion

    kernel = sample.instance.kernel
    try:
        asked = KernelQuestion(**strict_question(sample.formula, sample.instance.n, kernel.domain), kind="strict")
    except ValueError:
        return None  # a value has more digits than a formula may
    return asked.proved(_STEPS)
