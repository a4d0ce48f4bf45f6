"""Checks a stored verdict about a kernel.

A proved record holds a `proof`, the `proof_domain` on which it is made (the record's domain or a larger one), and an
`example` of values that meet the assumptions. Each step's claim is a property, a colon and a formula. The record may
list `excluded` formulas in the parameters; the proof leaves out the thin set where one of them is 0.
"""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from kernelproofs.checker.kernel.exclusions import read_excluded, without_zeros
from kernelproofs.checker.kernel.inference import Theorem, derive, restated
from kernelproofs.checker.kernel.limits import punctured
from kernelproofs.checker.kernel.rules import LAWS
from kernelproofs.checker.kernel.space import Space
from kernelproofs.checker.kernel.witness import Violation, check_witness, read_instance
from kernelproofs.checker.records import Record, Step
from kernelproofs.formula import balls
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import POINTS, Kernel, read_kernel
from kernelproofs.formula.kernel_trees import negated
from kernelproofs.formula.tree import Node
from kernelproofs.rejection import require

KINDS = ("psd", "strict", "conditional")


class CheckedKernel(NamedTuple):
    """The theorem shows that the kernel is of this kind, except at parameters where one of `excluded` is 0."""

    kernel: Kernel
    kind: str
    theorem: Theorem
    example: Instance
    excluded: list[Node]


def check_record(record: Record) -> CheckedKernel | Violation:
    """Return only if the record's evidence establishes its status; else raise `Rejected`."""
    kernel = read_kernel(
        record["claim"],
        record["dim"],
        record["domain"],
        record["assume"],
        record.get("vectors", ()),
        record.get("matrices"),
    )
    kind = record.get("definiteness", "psd")
    require(kind in KINDS, f"definiteness must be one of {', '.join(KINDS)}")
    if record["status"] == "proved":
        return check_proof(kernel, kind, record)
    return check_refutation(kernel, kind, record["witness"])


def check_refutation(kernel: Kernel, kind: str, witness: Record) -> Violation:
    violation = check_witness(kernel, witness)
    if kind == "conditional" and violation.form == "weights":
        require(sum(map(Fraction, witness["weights"])) == 0, "the weights must add to 0")
    return violation


def check_proof(kernel: Kernel, kind: str, evidence: Record, *, off_the_origin: bool = False) -> CheckedKernel:
    """With `off_the_origin`, the proof is for the domain without the point 0, which no record can state."""
    require(kernel.setting.words.shapes.keys() == {*POINTS}, "the rules about kernels take only scalar parameters")
    excluded = read_excluded(kernel, evidence.get("excluded", []))
    covered = without_zeros(kernel, excluded)
    example = _checked_example(covered, evidence["example"])
    domain = evidence["proof_domain"]
    require(
        domain in (kernel.domain, *DOMAINS[kernel.domain].within), "the proof's domain does not contain the kernel's"
    )
    space = Space.of(covered).on(domain)
    space = punctured(space, space.x) if off_the_origin else space
    wanted, tree = goal(kernel, kind)
    theorem = restated(read_proof(Step.from_dict(evidence["proof"]), space), tree)
    require(theorem.says.property == wanted, f"the proof must end in the property {wanted}")
    require(kind != "strict" or theorem.says.strict, "the proof does not show strictness")
    return CheckedKernel(kernel, kind, theorem, example, excluded)


def goal(kernel: Kernel, kind: str) -> tuple[str, Node]:
    return ("cnd", negated(kernel.tree)) if kind == "conditional" else ("psd", kernel.tree)


def _checked_example(kernel: Kernel, example: Record) -> Instance:
    n = example["n"]
    require(type(n) is int and n >= 1 and kernel.dim in ("n", n), "the example is not in an allowed dimension")
    with balls.precision(128):
        instance = read_instance(kernel, n, example["params"])
        require(instance.is_allowed(), "the example does not meet the assumptions")
    return instance


def read_proof(step: Step, space: Space) -> Theorem:
    require(step.rule in LAWS, f"there is no rule named {step.rule}")
    law, data = LAWS[step.rule], _read_data(step.data, space)
    spaces = (law.where(space, data, k) if law.where else space for k in range(len(step.premises)))
    premises = [read_proof(premise, where) for premise, where in zip(step.premises, spaces, strict=True)]
    stated, _, text = step.claim.partition(": ")
    theorem = derive(law, space, premises, data, space.setting.read(text))
    require(theorem.says.property == stated, f"{step.rule} does not give the property {stated}")
    return theorem


def _read_data(data: Mapping[str, Any], space: Space) -> dict[str, Any]:
    read = space.setting.read
    return {
        key: value if key == "domain" else list(map(read, value)) if isinstance(value, list) else read(value)
        for key, value in data.items()
    }
