"""Draws points that meet a setting's conditions, the simplest first. The draws are seeded."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from flint import fmpq

from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.intervals import Interval
from kernelproofs.algebra.terms import symbol
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import SCALAR, Node, Shape
from kernelproofs.opinion.sampling import Draw, DrawSpace
from kernelproofs.rejection import Rejected

_BINARY = [fmpq(0), fmpq(1)]
_SMALL = [fmpq(k) for k in (1, 2, 0, -1)]
_MIXED = [fmpq(text) for text in ("1", "2", "3", "1/2", "-1", "-2", "-1/2", "1/3", "3/2", "-3", "0")]
_WIDE = [sign * fmpq(base) ** k for sign in (1, -1) for base in (2, 10) for k in range(-4, 5)]


def draws(
    setting: Setting, conditions: Sequence[Node], statements: Sequence[Node], functions: dict[str, str], facts: Facts
) -> Iterator[dict[str, Any] | None]:
    """Records of points, and None for each draw that missed the conditions, which must need no calculus.

    The ranges in `facts` guide the draws.
    """
    space = DrawSpace(setting, conditions, statements, functions, lambda name: facts.is_integer(symbol(name)))
    least = max(1, math.ceil(facts.bounds(symbol("n")).low))
    missed = False
    for turn in count():
        reach = (1, 1, 1, 2, 2, 2, 2, 2, 3, 3)[turn] if turn < 10 else space.random.choice((1, 2, 2, 3, 3, 4, 6))
        n = setting.dim if isinstance(setting.dim, int) else least + reach - 1
        pool = _SMALL[:2] if turn in (0, 3) else _SMALL if turn in (1, 4, 5) else _MIXED
        if turn >= 10:
            pool = space.random.choice([_SMALL, _MIXED, _MIXED, _MIXED + _WIDE, _MIXED + space.landmarks])
        if missed and turn % 2:
            # Tight conditions are most often met at the simplest values, in the least dimension.
            n, pool, reach = least if setting.dim == "n" else n, _BINARY, turn // 2 % 2 - 1
        draw = _Draw(space, facts, n, pool, reach)
        try:
            missed = not draw.complete()
        except (ArithmeticError, Rejected):
            missed = True
        yield None if missed else draw.record()


class _Draw(Draw):
    """`reach` says how far above its least value a whole number may be."""

    def __init__(self, space: DrawSpace, facts: Facts, n: int, pool: list[Real], reach: int) -> None:
        super().__init__(space, n)
        self.facts, self.pool, self.reach = facts, pool, reach

    def propose(self, name: str, shape: Shape, attempt: int) -> Any:
        pool = self.pool if attempt < 4 else _MIXED if attempt < 16 else _MIXED + self.space.landmarks
        if shape == SCALAR:
            return balls.exact(self._scalar(name, balls.fraction(self.random.choice(pool))))
        return self.array(name, shape, pool if shape[1] == 1 else [*pool, fmpq(0)])

    def _scalar(self, name: str, value: Fraction) -> Fraction:
        allowed, is_count = self.facts.bounds(symbol(name)), name in self.space.counts
        if is_count:
            allowed = allowed.whole() if self.facts.is_integer(symbol(name)) else Interval(Fraction(1))
        low, high = (None if isinstance(end, float) else end for end in (allowed.low, allowed.high))
        if is_count:
            step = self.random.randint(max(0, self.reach - 2), self.reach + 1)
            return low + step if low is not None else high - step if high is not None else Fraction(round(value))
        if value in allowed:
            return value
        if low is not None and high is not None:
            return low + (high - low) / (1 + abs(value))
        return low + abs(value) if low is not None else (high or 0) - abs(value)
