"""Compiles generated source. The solver's `cache` keeps the machine code on disk, under a hash of the content."""

from __future__ import annotations

import hashlib
import sys
import textwrap
from collections.abc import Mapping
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from kernelproofs.codegen.cache import remembered
from kernelproofs.codegen.parameters import ParameterLayout, layout
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.printer import show
from kernelproofs_solvers import cache, tasks
from kernelproofs_solvers.matrices import tiles
from kernelproofs_solvers.matrices.gram import CompiledKernel

_tiles: dict[tuple[str, Any], Any] = {}


def compile_kernel(kernel: Kernel, values: Mapping[str, Any], features: int) -> CompiledKernel:
    """The kernel with these parameter values. Each precision is compiled when it is first used."""
    text, needs, is_stationary = _source(parameters := layout(kernel))
    return CompiledKernel(partial(_address, kernel, text), parameters.packed(values, features), needs, is_stationary)


@remembered
def _source(parameters: ParameterLayout) -> tuple[str, tiles.Needs, bool]:
    tasks.load("sympy")
    from kernelproofs.codegen.source import source_for

    source = source_for(parameters)
    return source.text, (source.needs_dots, source.needs_distances, source.needs_coordinates), source.is_stationary


def compile_tile(kernel: Kernel, text: str, dtype: Any) -> Any:
    """The tile in the kernel's source, as a Numba `cfunc`."""
    module = load(text)
    subject = f"the kernel {textwrap.shorten(show(kernel.tree), 80)}"
    content = module.__name__ + cache.sources("vectormath", "special")
    options = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    return cache.cfunc(module.tile, tiles.tile_signature(dtype), content, subject, **options)


def load(text: str) -> ModuleType:
    """Generated source as a module. It is never imported from a file, where anyone could change it."""
    name = f"kernel_{hashlib.sha256(text.encode()).hexdigest()[:32]}"
    if name not in sys.modules:
        module = ModuleType(name)
        exec(compile(text, f"<{name}>", "exec"), vars(module))
        sys.modules[name] = module
    return sys.modules[name]


def _address(kernel: Kernel, text: str, dtype: Any) -> int:
    key = text, np.dtype(dtype)

    def compile_once() -> None:
        if key not in _tiles:
            _tiles[key] = compile_tile(kernel, text, dtype)

    if key not in _tiles:
        cache.compiling(compile_once)
    return int(_tiles[key].address)
