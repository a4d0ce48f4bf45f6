"""Compiles a formula for sparse points, in the form that `rewriting` gives it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kernelproofs.codegen.cache import remembered
from kernelproofs.codegen.compiled import compile_kernel
from kernelproofs.codegen.sparse import COUNT, FEATURES, POSITION
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.tree import Node
from kernelproofs_solvers import tasks
from kernelproofs_solvers.matrices.gram import CompiledKernel
from kernelproofs_solvers.matrices.sparse import SkipPromise


def compile_sparse(
    kernel: Kernel, values: Mapping[str, Any], features: int
) -> tuple[CompiledKernel, SkipPromise | None]:
    tree, promise = _adapted(kernel.tree, features)
    kernel = replace(kernel, tree=tree)
    added: dict[str, Any] = {FEATURES: features, COUNT: 1.0}
    if POSITION in kernel.per_feature:
        added[POSITION] = np.arange(1.0, features + 1)
    return compile_kernel(kernel, {**values, **added}, features), promise


def ignores_added_zeros(kernel: Kernel, features: int) -> bool:
    """Whether the kernel's value stays the same when both points get further coordinates of 0."""
    tree, promise = _adapted(kernel.tree, features + 1)
    reads_all = promise is not None and promise.pinned > features
    return not (reads_all or tree.names & {FEATURES, COUNT})


@remembered
def _adapted(tree: Node, features: int) -> tuple[Node, SkipPromise | None]:
    tasks.load("sympy")
    from kernelproofs.codegen.sparse.rewriting import adapted

    return adapted(tree, features)
