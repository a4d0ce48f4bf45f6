"""Compiles a formula for sparse points, in the form that `skipping` gives it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kernelproofs.codegen.cache import remembered
from kernelproofs.codegen.compiled import compile_kernel
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.tree import Node
from kernelproofs_solvers import tasks
from kernelproofs_solvers.matrices.gram import CompiledKernel
from kernelproofs_solvers.matrices.sparse import SkipPromise

# The parameters that the rewriting adds. No formula can spell these.
FEATURES, POSITION, COUNT = "#features", "#position", "#count"


def compile_sparse(
    kernel: Kernel, values: Mapping[str, Any], features: int
) -> tuple[CompiledKernel, SkipPromise | None]:
    tree, layout = _adapted(kernel.tree, features)
    kernel = replace(kernel, tree=tree)
    added: dict[str, Any] = {FEATURES: features, COUNT: 1.0}
    if POSITION in kernel.per_feature:
        added[POSITION] = np.arange(1.0, features + 1)
    return compile_kernel(kernel, {**values, **added}, features), layout


def ignores_added_zeros(kernel: Kernel, features: int) -> bool:
    """Whether the kernel's value stays the same when both points get further coordinates of 0."""
    tree, layout = _adapted(kernel.tree, features + 1)
    reads_all = layout is not None and layout.pinned > features
    return not (reads_all or kernel.per_feature or tree.names & {FEATURES, COUNT})


@remembered
def _adapted(tree: Node, features: int) -> tuple[Node, SkipPromise | None]:
    tasks.load("sympy")
    from kernelproofs.codegen.sparse.rewriting import adapted

    return adapted(tree, features)
