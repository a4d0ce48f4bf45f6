"""Values of the dimension and the parameters that meet the assumptions, so that no proof is vacuous."""

from __future__ import annotations

from kernelproofs.algebra import conditions
from kernelproofs.checker.kernel.inference import follows
from kernelproofs.errors import InputError
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Apply, Node, apply
from kernelproofs.sampling.instances import instances
from kernelproofs.sampling.parameters import named_dimensions


def find_example(kernel: Kernel) -> Instance | None:
    """Raises `InputError` if the assumptions are shown to contradict each other."""
    given = list(kernel.setting.conditions)
    for n in _dimensions(kernel):
        if example := next(instances(kernel, n), None):
            return example
    if _contradict(kernel, given):
        for condition in list(given):
            if _contradict(kernel, others := [other for other in given if other != condition]):
                given = others
        noun = "assumptions" if len(given) > 1 else "assumption"
        raise InputError(f"no values meet the {noun} {' and '.join(map(show, given))}")
    return None


def _dimensions(kernel: Kernel) -> list[int]:
    if kernel.dim != "n":
        return [kernel.dim]
    given = kernel.setting.conditions
    usual = [2, 1, 3, 4] if any("n" in condition.names for condition in given) else [2]
    return list(dict.fromkeys([*usual, *named_dimensions(given)]))


def _contradict(kernel: Kernel, given: list[Node]) -> bool:
    plain = [c.args[0] if isinstance(c, Apply) and c.op == "forall" else c for c in given]
    for condition in plain:
        if isinstance(condition, Apply) and condition.op in conditions.NEGATIONS:
            others = conditions.scope(kernel.dim, {}, [other for other in plain if other != condition])
            if follows(apply(conditions.NEGATIONS[condition.op], *condition.args), others):
                return True
    return False
