"""Lays out the steps and registers of a program for `enclosures.balls`. It knows nothing of formulas."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kernelproofs.certificate.intervals import Intervals, point
from kernelproofs_solvers.enclosures import balls, ballsteps
from kernelproofs_solvers.enclosures.balls import Op
from kernelproofs_solvers.enclosures.ballsteps import Step

_ALWAYS_WIDE = {Op.Z, Op.Z_SIDE, Op.UNSTORED, Op.Z_POSITION, Op.Z_VALUE}
_READS_FIRST_COLUMN = {Op.Z, Op.Z_POSITION, Op.Z_VALUE}


@dataclass(eq=False)
class Block:
    """The body of a loop over `variable`, or the whole program. `known` has the registers of what it has computed."""

    outer: Block | None = None
    variable: Any = None
    known: dict[Any, int] = field(default_factory=dict)
    steps: list[tuple[Any, ...]] = field(default_factory=list)


@dataclass(frozen=True)
class Program:
    """`constants` has each register's first middle and radius. `sides` are the programs that read only z."""

    code: balls.Code
    constants: Any
    reads_tile: bool
    sides: tuple[Program, ...]


class Assembler:
    """A register is wide if its columns can differ. One that is not gets spread when a wide step needs it."""

    def __init__(self) -> None:
        self.top = Block()
        self.constants = [(0.0, 0.0)] * balls.INPUTS
        self.wide = {balls.DOT, balls.DISTANCE}
        self.unspread: dict[int, Block] = {}

    def number(self, value: Intervals) -> int:
        self.constants.append((float(value.lo), float((point(value.hi) - point(value.lo)).hi)))
        return len(self.constants) - 1

    def fresh(self, block: Block, is_wide: bool) -> int:
        self.constants.append((0.0, 0.0))
        register = len(self.constants) - 1
        if is_wide:
            self.wide.add(register)
        else:
            self.unspread[register] = block
        return register

    def spread(self, register: int) -> int:
        if home := self.unspread.pop(register, None):
            home.steps.append((ballsteps.spread, register, 0, 0, 0, True))
        return register

    def step(self, block: Block, op: Op | Step, *operands: int, numbers: tuple[int, ...] = ()) -> int:
        """The register of a new step, or of the same one made before. `numbers` are its last fields."""
        if (key := (op, operands, numbers)) not in block.known:
            is_wide = op in _ALWAYS_WIDE or not self.wide.isdisjoint(operands)
            if is_wide and op not in _READS_FIRST_COLUMN:
                operands = tuple(map(self.spread, operands))
            block.known[key] = self.fresh(block, is_wide)
            fields = *operands, *[0] * (3 - len(operands) - len(numbers)), *numbers
            block.steps.append((op, block.known[key], *fields, is_wide))
        return block.known[key]

    def update(self, block: Block, op: Op | Step, target: int, a: int, b: int = 0) -> None:
        block.steps.append((op, target, a, b, 0, target in self.wide))

    def repeat(self, body: Block, counter: int, total: int, first: int, last: int) -> None:
        """Add the loop to the block around it. `counter` is a fresh register of the body's."""
        assert body.outer is not None
        self.update(body.outer, ballsteps.copy, counter, first)
        length = len(body.steps) + 1
        body.outer.steps += [
            (Op.WHILE, counter, last, total, length, 0),
            *body.steps,
            (Op.REPEAT, counter, 0, 0, length, 0),
        ]

    def finished(self, result: int, entries: Any, inputs: tuple[bool, bool], sides: tuple[Program, ...]) -> Program:
        """`inputs` says whether `DOT` and `DISTANCE` are read."""
        if result not in self.wide:
            # The loop clears the values that failed, which must not alter a constant.
            source, result = self.spread(result), self.fresh(self.top, is_wide=True)
            self.update(self.top, ballsteps.copy, result, source)
        steps = np.array([(_number(op), *rest) for op, *rest in self.top.steps], np.int64).reshape(-1, 6)
        reads_tile = bool(np.isin(steps[:, 0], [Op.X, Op.Z, Op.UNSTORED]).any())
        return Program(balls.Code(steps, entries, result, *inputs), np.array(self.constants), reads_tile, sides)


def _number(op: Op | Step) -> int:
    return op if isinstance(op, Op) else ballsteps.address(op)
