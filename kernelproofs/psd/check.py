"""Decides whether a formula is a valid kernel."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

from kernelproofs import budget
from kernelproofs.checker.kernel.record import KINDS
from kernelproofs.checker.records import Record, Verdict
from kernelproofs.errors import InputError
from kernelproofs.formula.given import as_text, dimension_in, doubt_about
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.setting import strings
from kernelproofs.psd import held
from kernelproofs.psd.callables import search_callable
from kernelproofs.psd.nearby import Remark, nearby
from kernelproofs.psd.objects import ObjectQuestion
from kernelproofs.psd.question import Question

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
    question: Question
    if (text := held.formula_of(kernel)) is not None:
        dim = _fixed_dimension(held.dimension_of(kernel), "length scales", dim)
        question, kernel = ObjectQuestion(kernel, text, dim, domain, strings("assume", assume), kind), text
    elif callable(kernel) and not hasattr(kernel, "free_symbols"):
        return _search_function(kernel, dim, domain, assume, timeout, kind)
    else:
        text, implied = as_text(kernel)
        dim = _fixed_dimension(dimension_in(kernel), "coordinates in each point", dim)
        question = Question(text, dim, domain, [*strings("assume", assume), *implied], kind)
    verdict, remarks = None, list[Remark]()
    with budget.within(seconds) as limit:
        verdict = _decide(question)
        if verdict is not None and verdict.witness:
            for remark in nearby(question, verdict.witness):
                remarks.append(remark)
    if verdict is None:
        return question.unknown(timed_out=limit.reached)
    if verdict.witness and (doubt := doubt_about(kernel, _by_name(verdict.witness))):
        return verdict.withdrawn(doubt)
    records = {"nearby": [remark.proof.to_dict() for remark in remarks if remark.proof]} if remarks else {}
    notes = (*verdict.notes, *(remark.text for remark in remarks))
    return replace(verdict, evidence={**verdict.evidence, **records}, notes=notes)


def _decide(question: Question) -> Verdict | None:
    """Cheap searches on both sides come before the thorough ones."""
    for steps, effort in _ROUNDS:
        if (verdict := question.proved(steps) or question.refuted(effort)) is not None:
            return verdict
    return question.proved(_LAST_STEPS)


def _by_name(witness: Record) -> Record:
    return {**dict.fromkeys(("x", "z", "y", "x'"), witness["points"]), **witness["params"], "n": witness["n"]}


def _fixed_dimension(fixed: int | None, counted: str, dim: object) -> object:
    if fixed is not None and dim not in ("n", fixed):
        raise InputError(f"the kernel has {fixed} {counted}, but dim is {quoted(dim)}")
    return fixed or dim


def _search_function(
    kernel: Any, dim: object, domain: str, assume: object, timeout: float | None, kind: str
) -> Verdict:
    if kind != "psd" or strings("assume", assume):
        raise InputError("kind and assume need a formula; a Python function can only be searched for a counterexample")
    return search_callable(kernel, dim, domain, timeout=timeout)
