"""Looks for the hint that shows a set to be thin: which names move, and towards which values."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

from kernelproofs.algebra import display, powers, zero
from kernelproofs.algebra.hints import Hint
from kernelproofs.algebra.terms import Stuck
from kernelproofs.checker.identity.targets import ENTRIES, Target, at_levels, level_of
from kernelproofs.checker.identity.thin import Move, ThinInquiry
from kernelproofs.errors import FormulaError
from kernelproofs.formula.degrees import degree
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import ONE, SCALAR, ZERO, Apply, Node, number

_MAX_SEEDS, _MAX_MOVING, _ATTEMPTS = 4, 40, 8
_LEVELS = [Fraction(text) for text in ("1", "1/2", "2", "1/3", "3", "0", "-1", "-1/2")]
_GAPS: dict[str, Fraction | int] = {"==": 0, "<=": 0, ">=": 0, "!=": 1, "<": Fraction(-1, 16), ">": Fraction(1, 16)}


def find_target(inquiry: ThinInquiry, follow: Callable[[Hint], bool]) -> None:
    for move in _moves(inquiry):
        for attempt in range(_ATTEMPTS):
            source = random.Random(attempt)
            entries = {name: source.choices(range(1, 8), k=ENTRIES) for name in sorted(move.names)}
            entries = entries if attempt % 2 else {}
            with suppress(Stuck, FormulaError):
                levels = _levels(move.target(entries), attempt, source)
                if levels and follow([{name: show(level) for name, level in levels.items()}, entries]):
                    return


def _moves(inquiry: ThinInquiry) -> Iterator[Move]:
    """Valid choices of moving names: one name of the factor with all that can join it, or alone."""
    factor, setting = inquiry.factor, inquiry.setting
    moving = partial(Move, factor, setting, inquiry.known)
    own = sorted(factor.names)
    neighbours = frozenset().union(*(c.names for c in setting.conditions if not c.names.isdisjoint({*own} - {"n"})))
    others = [*own, *sorted(neighbours - factor.names)][:_MAX_MOVING]
    seeds = [move for name in own[:_MAX_MOVING] if (move := moving(frozenset([name]))).is_valid]
    seen = set[frozenset[str]]()
    for seed in seeds[:_MAX_SEEDS]:
        widest = seed
        for name in others:
            if name not in widest.names and (wider := moving(widest.names | {name})).is_valid:
                widest = wider
        for move in (widest, seed):
            if move.names not in seen:
                seen.add(move.names)
                yield move


def _levels(target: Target, attempt: int, source: random.Random) -> dict[str, Node]:
    """Draws them, and then changes one for each comparison that fails. Empty if that is not possible."""

    def first(name: str) -> Fraction:
        if target.is_definite(name):
            return source.choice([level for level in _LEVELS if level > 0])
        return Fraction(0) if attempt == 2 else source.choice(_LEVELS[: 5 if attempt < 4 else None])

    levels = {name: number(first(name)) for name in sorted(target.names)}
    for comparison, bound in target.comparisons:
        if not target.holds(comparison, bound, levels):
            if not (change := _solved(target, comparison, bound, levels, source)):
                return {}
            levels |= change
    return levels


def _solved(
    target: Target, comparison: Node, bound: frozenset[str], levels: dict[str, Node], source: random.Random
) -> dict[str, Node]:
    """A new value for one level in which the comparison is linear, so that it may hold."""
    assert isinstance(comparison, Apply)
    left, right = comparison.args
    linear = [name for name in levels if max(degree(side, level_of(name).names) for side in (left, right)) == 1]
    candidates = [name for name in linear if left.shape == SCALAR and not target.is_definite(name)]
    scope = target.known.without(bound)
    for name in source.sample(candidates, len(candidates)):
        with suppress(Stuck):
            trials = ({**levels, name: level} for level in (ZERO, ONE))
            start, end = (scope.scalar(at_levels(left, at)) - scope.scalar(at_levels(right, at)) for at in trials)
            slope = zero.standard(end - start, scope.facts)
            scope.facts.require(slope, "!=", "a slope")
            level = display.as_tree((_GAPS[comparison.op] - start) * powers.reciprocal(slope, scope.facts))
            if bound.isdisjoint(level.names):
                return {name: level}
    return {}
