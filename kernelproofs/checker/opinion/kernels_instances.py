"""The dimensions and parameter values at which a proof about a kernel gets its second opinion."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import cycle

from kernelproofs.checker.kernel.choices import Chooser, Values, is_allowed
from kernelproofs.checker.kernel.instance import Instance
from kernelproofs.checker.kernel.neighbourhood import around
from kernelproofs.checker.opinion.kernels_sites import objection, unless_undecided
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Node, Number

# Each parameter takes the first value that it may. Fractions come first, as whole numbers are special.
_HIGH = [Fraction(text) for text in ("7/2", "3", "3/2", "3/4")]
_LOW = [Fraction(text) for text in ("-3/2", "-1", "-1/4", "2/5", "3/2", "2")]
_MIDDLE = [Fraction(text) for text in ("5/4", "2", "3/5")]
_FAR = [[Fraction(text) for text in texts] for texts in (("1000", "30"), ("-1000", "1/1000000", "0"))]
_LARGE, _LARGE_IF_RADIAL, _HUGE = 9, 12, 100
_MAX_DIMENSION = 1_000  # for points and families
_MAX_WITH_POINTS = 8


@dataclass(frozen=True)
class Trial:
    """Without points, only the conditions on the parameters are evaluated, which costs little."""

    instance: Instance
    with_points: bool


def trials(example: Instance, is_radial: bool) -> Iterator[Trial]:
    """Ordinary values, the ends of each parameter's range, and far values, spread over the dimensions.

    A theorem that limits the dimension gets the ends of the ranges in several dimensions.
    """
    kernel, count = example.kernel, 0
    is_vast = example.length > _MAX_DIMENSION and any(isinstance(value, tuple) for value in example.params.values())
    dimensions = [] if is_vast else _dimensions(example, _LARGE_IF_RADIAL if is_radial else _LARGE)
    starts = [start for n in dimensions if (start := _start(example, n))]
    if not starts:
        if _is_usable(example):
            yield Trial(example, example.n <= _MAX_DIMENSION)
        return
    for instance in _ordinary_and_ends(starts, is_radial):
        if _is_usable(instance):
            count += 1
            yield Trial(instance, count <= _MAX_WITH_POINTS * (2 if is_radial else 1) and instance.n <= _MAX_DIMENSION)
    is_huge_cheap = kernel.dim == "n" and not any(starts[0][0].indexed.values())
    chooser, base = (is_huge_cheap and _start(example, _HUGE)) or starts[0]
    for ladder in _FAR if base else _FAR[:1]:
        if _is_usable(instance := chooser.instance(_each_moved(chooser, base, ladder))):
            yield Trial(instance, False)


def _ordinary_and_ends(starts: list[tuple[Chooser, Values]], is_radial: bool) -> Iterator[Instance]:
    ordinary = []
    for (chooser, base), ladder, _ in zip(cycle(starts), cycle((_HIGH, _LOW, _MIDDLE)), range(max(2, len(starts)))):
        values = _each_moved(chooser, base, ladder)
        ordinary.append((chooser, values))
        yield next(chooser.uneven(values), None) or chooser.instance(values)
    for chooser, values in ordinary[: len(starts)] if is_radial else ordinary[-1:]:
        for name in values:
            has_ends = False
            for end in chooser.at_ends(values, name):
                has_ends = True
                yield chooser.instance(end)
            if not has_ends:
                yield from map(chooser.instance, chooser.allowed(values, name, [Fraction(0)]))


def _each_moved(chooser: Chooser, values: Values, ladder: list[Fraction]) -> Values:
    """The first value that is tried differs among the parameters, so that they do not hide each other's faults."""
    for position, name in enumerate(list(values)):
        values = next(chooser.allowed(values, name, [ladder[0] * (1 - Fraction(position % 5, 7)), *ladder[1:]]), values)
    return values


def _is_usable(instance: Instance) -> bool:
    with unless_undecided(), balls.precision(128):
        return instance.has_every_member()
    return False


def _start(example: Instance, n: int) -> tuple[Chooser, Values] | None:
    chooser = Chooser(example.kernel, n)
    base = chooser.base(_evened(example))
    return None if base is None else (chooser, base)


def _evened(example: Instance) -> Values:
    return {name: value[0] if isinstance(value, tuple) else value for name, value in example.params.items()}


def _dimensions(example: Instance, large: int) -> list[int]:
    """The largest up to `large`, the least, some between, and the largest that an assumption names."""
    kernel = example.kernel
    if kernel.dim != "n":
        return [kernel.dim]
    own = tuple(condition for condition in kernel.setting.conditions if condition.names == {"n"})
    named = {
        int(part.value) + step for c in own for part in c.walk() if isinstance(part, Number) for step in (-1, 0, 1)
    }
    alone = replace(kernel, setting=replace(kernel.setting, conditions=own))
    tried = sorted(n for n in {*range(1, large + 1), *named, example.n} if 1 <= n <= _MAX_DIMENSION)
    allowed = [n for n in tried if not own or is_allowed(Instance(alone, n, {}))]
    small = [n for n in allowed if n <= large]
    between = [n for n in ((2, 4, 6) if large == _LARGE_IF_RADIAL else (3,)) if n in allowed]
    return list(dict.fromkeys([*allowed[-1:], *allowed[:1], *small[-1:], *between]))


def confirm_thin(kernel: Kernel, example: Instance, excluded: Sequence[Node]) -> None:
    """Objects if a divisor that is left out is 0 at all the allowed values near some instance."""
    for n in dict.fromkeys([1, example.n]) if kernel.dim == "n" else [example.n]:
        chooser = Chooser(kernel, n)
        if (base := chooser.base(_evened(example))) is None:
            continue
        for divisor in excluded:
            names = sorted(divisor.names & base.keys())
            moved = [each for name in names for each in chooser.allowed(base, name, map(Fraction, (0, 1, 2, -1)))]
            for instance in map(chooser.instance, [base, *moved]):
                with unless_undecided(), balls.precision(128):
                    if Evaluator(n, instance.values)(divisor) == 0 and Evaluator(n, around(instance))(divisor) == 0:
                        raise objection(f"{show(divisor)} is 0 on more than a thin set", n, instance.params)
