"""Decides whether a formula is a valid kernel."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from kernelproofs import budget
from kernelproofs.ambiguity import resolution
from kernelproofs.ambiguity.asked import Asked
from kernelproofs.checker.kernel.record import KINDS
from kernelproofs.checker.records import Record
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.setting import strings
from kernelproofs.psd.callables import search_callable
from kernelproofs.psd.nearby import Remark, nearby
from kernelproofs.psd.objects import ObjectQuestion
from kernelproofs.psd.question import KernelQuestion
from kernelproofs.readers import dispatch
from kernelproofs.verdicts import Verdict

# The steps for a proof, and then the effort for a counterexample.
_ROUNDS: tuple[tuple[int, Literal["quick", "full"]], ...] = ((60_000, "quick"), (200_000, "full"))
_LAST_STEPS = 500_000


def check_psd(
    kernel: object,
    dim: object = "n",
    domain: str = "real",
    assume: Iterable[str] = (),
    timeout: float | None = 10,
    *,
    kind: str = "psd",
) -> Verdict:
    """Prove or refute that a kernel is positive semidefinite.

    `kernel` is a formula in x and z, one of scikit-learn's names, a SymPy expression, a kernel object of
    `sklearn.gaussian_process`, or a function, which can only be searched for floating-point evidence.
    The answer covers the dimension (`"n"` for all), the domain and all parameter values that meet `assume`.
    `kind` is "psd", "strict" (Gram matrices of distinct points are positive definite) or "conditional"
    (nonnegative on weights that add to 0, which is enough for an SVM with a bias).
    """
    seconds = budget.read_timeout(timeout)
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(f"kind must be one of {', '.join(KINDS)}, not {quoted(kind)}")
    source = dispatch.try_read(kernel)
    if source is None and callable(kernel):
        return _search_function(kernel, dim, domain, assume, timeout, kind)
    source = source or dispatch.read(kernel)
    if source.runnable is not None:
        return _verdict(ObjectQuestion(source, dim, domain, strings("assume", assume), kind), seconds, True)
    asked = Asked.kernel(source, dim, domain, assume)
    verdict = resolution.decided(asked, partial(decide_literally, kind=kind), seconds)
    if verdict.witness and (doubt := source.doubt(_by_name(verdict.witness))):
        return verdict.withdrawn(doubt)
    return verdict


def decide_literally(asked: Asked, seconds: float, *, with_remarks: bool, kind: str) -> Verdict:
    return _verdict(KernelQuestion(**asked.question, kind=kind), seconds, with_remarks)


def _verdict(question: KernelQuestion, seconds: float, with_remarks: bool) -> Verdict:
    verdict, remarks = None, list[Remark]()
    with budget.within(seconds) as limit:
        verdict = _decide(question)
        if verdict is not None and verdict.witness and with_remarks:
            for remark in nearby(question, verdict.witness):
                remarks.append(remark)
    if verdict is None:
        return question.unknown(timed_out=limit.reached)
    proofs = tuple(remark.proof for remark in remarks if remark.proof)
    records = {"nearby": [proof.to_dict() for proof in proofs]} if remarks else {}
    notes = (*verdict.notes, *(remark.text for remark in remarks))
    return replace(verdict.with_evidence(records), notes=notes, nearby=proofs)


def _decide(question: KernelQuestion) -> Verdict | None:
    """Cheap searches on both sides come before the thorough ones."""
    for steps, effort in _ROUNDS:
        if (verdict := question.proved(steps) or question.refuted(effort)) is not None:
            return verdict
    return question.proved(_LAST_STEPS)


def _by_name(witness: Record) -> Record:
    return {**dict.fromkeys(("x", "z", "y", "x'"), witness["points"]), **witness["params"], "n": witness["n"]}


def _search_function(
    kernel: Any, dim: object, domain: str, assume: object, timeout: float | None, kind: str
) -> Verdict:
    if kind != "psd" or strings("assume", assume):
        raise InputError("kind and assume need a formula; a Python function can only be searched for a counterexample")
    return search_callable(kernel, dim, domain, timeout=timeout)
