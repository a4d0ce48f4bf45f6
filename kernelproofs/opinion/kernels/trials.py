"""The dimensions and parameter values at which a proof about a kernel gets its second opinion."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import cycle, islice
from typing import Literal

from kernelproofs.checker.kernel.neighbourhood import around
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Node
from kernelproofs.opinion.kernels.points import ORDINARY, point_sets
from kernelproofs.opinion.kernels.sites import objection, unless_undecided
from kernelproofs.sampling.parameters import Chooser, Values, is_allowed, named_dimensions

# Each parameter takes the first value that it may. Fractions come first, as whole numbers are special.
_HIGH = [Fraction(text) for text in ("7/2", "3", "3/2", "3/4")]
_LOW = [Fraction(text) for text in ("-3/2", "-1", "-1/4", "2/5", "3/2", "2")]
_MIDDLE = [Fraction(text) for text in ("5/4", "2", "3/5")]
_FAR = [[Fraction(text) for text in texts] for texts in (("1000", "30"), ("-1000", "1/1000000", "0"))]
_ANY = [Fraction(text) for text in ("-3", "-2", "-1", "-1/2", "-1/10", "0", "1/10", "1/2", "1", "3/2", "2", "3", "7")]
_LARGE, _LARGE_IF_RADIAL, _HUGE = 9, 12, 100
_FURTHER = (2, 4, 5, 17)
_MAX_DIMENSION = 1_000  # beyond this, no points or indexed parameters are written out
_MAX_WITH_SETS, _MAX_MIXTURES = 8, 14

Start = tuple[Chooser, Values]


@dataclass(frozen=True)
class Trial:
    """An instance, and the points that it gets: none, one pair, small sets, or large ones."""

    instance: Instance
    points: Literal["none", "pair", "small", "large"]


def trials(example: Instance, is_radial: bool) -> Iterator[Trial]:
    """Those that can be evaluated. The example meets the assumptions, and so does each trial."""
    is_vast = example.length > _MAX_DIMENSION and any(isinstance(value, tuple) for value in example.params.values())
    dimensions = [] if is_vast else _dimensions(example, _LARGE_IF_RADIAL if is_radial else _LARGE)
    starts = [start for n in dimensions if (start := _start(example, n))]
    for trial in _trials(example, starts, is_radial) if starts else [Trial(example, "small")]:
        if _is_usable(trial.instance):
            yield trial if trial.instance.n <= _MAX_DIMENSION else replace(trial, points="none")


def _trials(example: Instance, starts: list[Start], is_radial: bool) -> Iterator[Trial]:
    """Ordinary values, the ends of each parameter's range, mixtures and far values, spread over the dimensions."""
    ladders = islice(cycle((_HIGH, _LOW, _MIDDLE)), max(2, len(starts)))
    ordinary = [(own, _each_moved(own, base, ladder)) for (own, base), ladder in zip(cycle(starts), ladders)]
    for chooser, values in ordinary:
        yield Trial(next(chooser.uneven(values), None) or chooser.instance(values), "small")
    chooser, values = ordinary[len(starts) - 1]
    yield Trial(chooser.instance(values), "large")
    # Under a theorem that limits the dimension, the ends of a range move with the dimension.
    ends: dict[str, list[Fraction]] = {name: [] for name in values}
    most = _MAX_WITH_SETS * (len(starts) if is_radial else 1)
    at_ends = (end for start in (ordinary[: len(starts)] if is_radial else ordinary[-1:]) for end in _at_ends(*start))
    for count, (name, value, instance) in enumerate(at_ends):
        ends[name].append(value)
        yield Trial(instance, "small" if count < most else "pair")
    is_any_size = example.kernel.dim == "n"
    further = [start for n in _FURTHER if is_any_size and (start := _start(example, n))]
    for instance in _mixtures(further or starts, ends) if further or ends else ():
        yield Trial(instance, "pair")
    huge = _start(example, _HUGE) if is_any_size else None
    if huge and any(chooser.indexed.values()):
        yield Trial(huge[0].instance(huge[1]), "none")  # varying an indexed parameter this long is slow
    elif huge:
        chooser, values = huge
    for ladder in _FAR if values else _FAR[:1]:
        yield Trial(chooser.instance(_each_moved(chooser, values, ladder)), "none")


def _at_ends(chooser: Chooser, values: Values) -> Iterator[tuple[str, Fraction, Instance]]:
    """One parameter at each end of its range. For a parameter that has no end, 0 is the special value."""
    for name in values:
        for moved in list(chooser.at_ends(values, name)) or chooser.allowed(values, name, [Fraction(0)]):
            yield name, moved[name], chooser.instance(moved)


def _mixtures(starts: list[Start], ends: dict[str, list[Fraction]]) -> Iterator[Instance]:
    """Every parameter at its first end, then at its last, and then at seeded values of either sign."""
    seeded = random.Random(0)
    count = min(max(len(starts), 2 + 3 * len(ends)), _MAX_MIXTURES) if ends else len(starts)
    for turn, (chooser, values) in enumerate(islice(cycle(starts), count)):
        for name, own in ends.items():
            first = own[::-1] if turn == 1 else own if turn == 0 or seeded.random() < 0.2 else []
            values = chooser.moved(values, name, [*first[:1], *seeded.sample(_ANY, 3)])
        yield chooser.instance(values)


def _each_moved(chooser: Chooser, values: Values, ladder: list[Fraction]) -> Values:
    """The first value that is tried differs among the parameters, so that they do not hide each other's faults."""
    for position, name in enumerate(list(values)):
        values = chooser.moved(values, name, [ladder[0] * (1 - Fraction(position % 5, 7)), *ladder[1:]])
    return values


def _is_usable(instance: Instance) -> bool:
    with unless_undecided(), balls.precision(128):
        return instance.has_every_member()
    return False


def _start(example: Instance, n: int) -> Start | None:
    chooser = Chooser(example.kernel, n)
    base = chooser.base({name: v[0] if isinstance(v, tuple) else v for name, v in example.params.items()})
    return None if base is None else (chooser, base)


def _dimensions(example: Instance, large: int) -> list[int]:
    """The largest up to `large`, the least, some between, and the largest that an assumption names."""
    kernel = example.kernel
    if kernel.dim != "n":
        return [kernel.dim]
    own = tuple(condition for condition in kernel.setting.conditions if condition.names == {"n"})
    alone = replace(kernel, setting=replace(kernel.setting, conditions=own))
    tried = sorted(n for n in {*range(1, large + 1), *named_dimensions(own), example.n} if 1 <= n <= _MAX_DIMENSION)
    allowed = [n for n in tried if not own or is_allowed(Instance(alone, n, {}))]
    small = [n for n in allowed if n <= large]
    between = [n for n in ((2, 4, 6) if large == _LARGE_IF_RADIAL else (3,)) if n in allowed]
    return list(dict.fromkeys([*allowed[-1:], *allowed[:1], *small[-1:], *between]))


def confirm_thin(kernel: Kernel, example: Instance, excluded: Sequence[Node]) -> None:
    """Objects if a divisor that is left out is 0 on more than a thin set, or where the kernel has a value."""
    example = replace(example, kernel=kernel)  # its own kernel assumes that no such divisor is 0
    dimensions = dict.fromkeys([1, example.n]) if kernel.dim == "n" else [example.n]
    for chooser, base in filter(None, (_start(example, n) for n in dimensions)):
        for divisor in excluded:
            names = sorted(divisor.names & base.keys())
            moved = [each for name in names for each in chooser.allowed(base, name, map(Fraction, (0, 1, 2, -1)))]
            for instance in map(chooser.instance, [base, *moved]):
                with unless_undecided(), balls.precision(128):
                    if Evaluator(instance.n, instance.values)(divisor) == 0:
                        _confirm_left_out(divisor, instance)


def _confirm_left_out(divisor: Node, instance: Instance) -> None:
    n = instance.n
    with unless_undecided():
        if Evaluator(n, around(instance))(divisor) == 0:
            raise objection(f"{show(divisor)} is 0 on more than a thin set", n, instance.params)
    if n <= _MAX_DIMENSION:
        x, z = (point_sets(instance.kernel.domain, n, 0).exact(ORDINARY, position) for position in (0, 1))
        Evaluator(n, instance.at(x, z))(instance.kernel.tree)  # as a rule, this raises `Undefined`
        raise objection(f"the kernel has a value where {show(divisor)} = 0", n, {**instance.params, "x": x, "z": z})
