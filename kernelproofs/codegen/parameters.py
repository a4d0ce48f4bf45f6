"""A kernel's run-time parameters: their values checked, and laid out in one array."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from kernelproofs.codegen.cache import remembered
from kernelproofs.errors import InputError
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.setting import declare
from kernelproofs.formula.tree import Node
from kernelproofs_solvers import tasks

if TYPE_CHECKING:
    from kernelproofs.codegen.plan import Plan


@dataclass(frozen=True)
class ParameterLayout:
    """The array holds the scalars, the length of each list, n values for each per-feature parameter, then the lists.

    A list is a parameter with an index that never runs over the coordinates, as in `sum(w[k], k, 1, q)`.
    """

    tree: Node
    scalars: tuple[str, ...]
    per_feature: tuple[str, ...]
    lists: tuple[str, ...]
    loops_only_over_features: bool

    @property
    def steps(self) -> Plan:
        return _plan(self.tree)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.scalars, *self.per_feature, *self.lists)

    def checked(self, values: Mapping[str, Any], features: int) -> dict[str, Any]:
        """Each parameter's value as a float64 array."""
        arrays = {name: _array(name, values, ((),), "a finite number") for name in self.scalars}
        for name in self.per_feature:
            need = f"a finite number, or one for each of the {features} features"
            arrays[name] = np.broadcast_to(_array(name, values, ((), (features,)), need), features)
        arrays |= {name: _array(name, values, None, "a list of finite numbers") for name in self.lists}
        if not self.loops_only_over_features:
            self.steps.check_loops(arrays, features)
        return arrays

    def packed(self, values: Mapping[str, Any], features: int) -> Any:
        arrays = self.checked(values, features)
        head = [*(arrays[name] for name in self.scalars), *(len(arrays[name]) for name in self.lists)]
        return np.concatenate([np.array(head, float), *(arrays[name] for name in self.per_feature + self.lists)])


def layout(kernel: Kernel) -> ParameterLayout:
    return layout_of(kernel.tree)


@remembered
def layout_of(tree: Node) -> ParameterLayout:
    """The layout, like the code, depends on the formula alone: not on the dimension, the domain or any assumption."""
    kernel = Kernel(tree, declare("n", ()), "real")
    scalars = tuple(name for name in kernel.parameters if name not in kernel.per_feature)
    return ParameterLayout(tree, scalars, *_plan(tree).indexing(kernel.per_feature))


def _plan(tree: Node) -> Plan:
    tasks.load("sympy")
    from kernelproofs.codegen.plan import plan

    return plan(tree)


def _array(name: str, values: Mapping[str, Any], shapes: tuple[tuple[int, ...], ...] | None, need: str) -> Any:
    if name not in values:
        raise InputError(f"the kernel's parameter {name} has no value; give it in kernel_params")
    try:
        value = np.asarray(values[name])
        value = value.astype(float, casting="unsafe" if value.dtype.kind == "O" else "same_kind")
    except (TypeError, ValueError, OverflowError):
        value = np.array(np.nan)
    if np.isfinite(value).all() and (value.shape in shapes if shapes else value.ndim == 1):
        return value
    raise InputError(f"the kernel's parameter {name} must be {need}, not {quoted(values[name])}")
