"""Values of the dimension and the parameters that meet the assumptions, so that no proof is vacuous."""

from __future__ import annotations

from dataclasses import replace

from kernelproofs.checker.identity.goals import is_contradictory
from kernelproofs.errors import InputError
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.printer import show
from kernelproofs.sampling.instances import instances
from kernelproofs.sampling.parameters import named_dimensions


def find_example(kernel: Kernel) -> Instance | None:
    """Raises `InputError` if the assumptions are shown to contradict each other."""
    for n in _dimensions(kernel):
        if example := next(instances(kernel, n), None):
            return example
    if is_contradictory(kernel.setting):
        given = kernel.setting.conditions
        for condition in kernel.setting.conditions:
            others = tuple(other for other in given if other != condition)
            if is_contradictory(replace(kernel.setting, conditions=others)):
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
