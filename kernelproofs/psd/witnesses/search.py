"""Shares the effort among strategies, dimensions and parameter values.

Effort is counted in budget steps, never in seconds, so that the outcome is the same on every machine.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from kernelproofs import budget
from kernelproofs.checker.kernel.witness import check_witness
from kernelproofs.errors import InputError
from kernelproofs.formula.evaluate import MAX_TERMS
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import Kernel
from kernelproofs.psd.witnesses import breaks, orbits, pointsets, precise, prisms, undefined, waves
from kernelproofs.psd.witnesses.sampled import in_batches
from kernelproofs.psd.witnesses.target import Check, Target, Witness
from kernelproofs.rejection import Rejected, require
from kernelproofs.sampling.instances import instances
from kernelproofs_solvers import blas


@dataclass(frozen=True)
class Stage:
    """A strategy, the dimensions that it tries when all are allowed, and the steps after which it starts no more."""

    strategy: Callable[[Target], Witness | None]
    dimensions: Sequence[int]
    steps: int


def _first_look(target: Target) -> Witness | None:
    return in_batches(pointsets.small, target) or undefined.at_landmarks(target)


_LOW = range(1, 13)
_FIRST = Stage(_first_look, (1, 2, 3, 4, 6), 70_000)
_SMALL_LATTICES = Stage(partial(orbits.on_lattices, most=100, each=8), (*_LOW, 16, 24, 48), 130_000)
_MEDIUM = Stage(partial(in_batches, pointsets.medium), (*_LOW, 16), 220_000)
_QUICK = (replace(_FIRST, steps=9_000), replace(_SMALL_LATTICES, dimensions=(2, 3), steps=1))
_FULL = (
    _FIRST,
    _SMALL_LATTICES,
    _MEDIUM,
    Stage(precise.on_fine_sets, range(1, 7), 130_000),
    Stage(breaks.at_breaks, (1, 2), 100_000),
    Stage(_first_look, (8, 16, 32, 64, 128), 50_000),
    Stage(partial(orbits.on_lattices, most=300, each=16), (*_LOW, 16), 120_000),
    Stage(prisms.on_prisms, (prisms.MAX_DIMENSION,), 50_000),
    Stage(precise.on_fine_lattices, _LOW[1:], 60_000),
    Stage(precise.on_long_sets, (1, 2), 130_000),
    Stage(partial(in_batches, pointsets.large), _LOW, 220_000),
    Stage(partial(orbits.on_lattices, most=1100, each=16), (*_LOW, 16, 22), 120_000),
    Stage(waves.on_waves, (1, 2, 3), 120_000),
    Stage(undefined.at_any_landmark, (2, 1), 30_000),
)
# For each effort: its stages, the steps for lowering a witness's dimension, and the most steps in all.
_EFFORTS = {"quick": (_QUICK, 4_000, 40_000), "full": (_FULL, 400_000, 1_900_000)}
# A witness in a lower dimension may have this many points, or as many as the one that it replaces.
_MANY_POINTS = 300
_MAX_CHOICES = 200


def find_witness(kernel: Kernel, effort: Literal["quick", "full"], check: Check | None = None) -> Witness | None:
    """A witness that the check, by default `check_witness`, has accepted, in the least dimension found, or None."""
    if effort not in _EFFORTS:
        raise InputError(f'effort must be "quick" or "full", not {effort!r}')
    if kernel.dim != "n" and kernel.dim > pointsets.MAX_DIMENSION:
        return None
    stages, lowering, most = _EFFORTS[effort]
    if kernel.dim != "n" and kernel.dim > MAX_TERMS:
        stages = (_FIRST, _MEDIUM)  # the others would take too much memory
    threads = blas.OneThread() if effort == "full" else nullcontext()  # BLAS threads only spin on small matrices
    with threads, np.errstate(all="ignore"), budget.within(steps=most) as limit:
        search = _Search(kernel, check or partial(check_witness, kernel), limit)
        search.run(stages, lowering)
    return search.witness or None


class _Search:
    def __init__(self, kernel: Kernel, check: Check, limit: budget.Limit) -> None:
        self.kernel, self.check, self.limit = kernel, check, limit
        self.witness: Witness = {}
        self._choice = 0
        self._sources: dict[int, Iterator[Instance]] = {}
        self._targets: dict[int, list[Target]] = {}
        self._tried: set[tuple[Stage, int, int]] = set()

    def run(self, stages: Sequence[Stage], lowering: int) -> None:
        for stage in stages:
            dimensions = stage.dimensions if self.kernel.dim == "n" else [self.kernel.dim]
            if self._run([(stage, n, choice) for choice, n in _in_turn(dimensions)], stage.steps):
                if self.kernel.dim == "n" and "undefined" not in self.witness:
                    self._lower(stage, stages[:-1], self.limit.steps - lowering)
                return

    def _lower(self, successful: Stage, stages: Sequence[Stage], stop: float) -> None:
        """Bisects on the dimension with the strategy that worked, then steps down with all of them."""

        def fails_in(n: int, allowed: Sequence[Stage]) -> bool:
            tasks = [(stage, n, choice) for choice in (self._choice, 0, 1, 2) for stage in allowed]
            return self._run(tasks, self.limit.steps - stop)

        low = 0
        while self.witness["n"] - low > 1:
            n = (low + self.witness["n"] + 1) // 2
            low = low if fails_in(n, [successful]) else n
        while self.witness["n"] > 1 and fails_in(self.witness["n"] - 1, stages):
            pass

    def _run(self, tasks: Sequence[tuple[Stage, int, int]], steps: float) -> bool:
        """Whether one of the tasks, each a stage, a dimension and a choice of parameters, gave a new witness."""
        stop = self.limit.steps - steps
        for stage, n, choice in tasks:
            if self.limit.steps < stop:
                break
            if (stage, n, choice) not in self._tried and (target := self._target(n, choice)):
                self._tried.add((stage, n, choice))
                with suppress(ArithmeticError, Rejected, np.linalg.LinAlgError):
                    if witness := stage.strategy(target):
                        self.witness, self._choice = witness, choice
                        return True
        return False

    def _target(self, n: int, choice: int) -> Target | None:
        source, targets = self._sources.setdefault(n, instances(self.kernel, n)), self._targets.setdefault(n, [])
        targets += (Target(each, self._check) for each in itertools.islice(source, max(0, choice + 1 - len(targets))))
        return targets[choice] if choice < len(targets) else None

    def _check(self, witness: Witness) -> None:
        if self.witness:
            require(len(witness["points"]) <= max(_MANY_POINTS, len(self.witness["points"])), "too many points")
        self.check(witness)


def _in_turn(dimensions: Sequence[int]) -> list[tuple[int, int]]:
    """Pairs of a parameter choice and a dimension, so that the early ones of each meet many of the other."""
    pairs = itertools.product(range(_MAX_CHOICES), enumerate(dimensions))
    return [(choice, n) for choice, (_, n) in sorted(pairs, key=lambda pair: (pair[0] + 1) * (pair[1][0] + 2))]
