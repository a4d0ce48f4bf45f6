"""Parameter values that meet the assumptions: ordinary ones first, then boundaries and extremes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction

from kernelproofs.checker.kernel.witness import MAX_COORDINATES
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import Kernel
from kernelproofs.sampling.parameters import Chooser, Values

_OTHERS = [Fraction(text) for text in ("4", "1/8", "-1", "16", "3", "1/2", "0", "2", "1/100", "3/2", "-4", "100")]
_EXTREMES = [Fraction(text) for text in ("5/2", "8", "-1/100", "1/10000", "10000", "-100", "1/1000000000")]
_MIXTURES = 150


def instances(kernel: Kernel, n: int) -> Iterator[Instance]:
    """Distinct allowed choices, in the order in which to try them. There may be none."""
    chooser, seen = Chooser(kernel, n), []
    if n > MAX_COORDINATES and any(chooser.indexed.values()):
        return
    for instance in _choices(chooser):
        if instance.params not in seen:
            seen.append(instance.params)
            yield instance


def _choices(chooser: Chooser) -> Iterator[Instance]:
    base = chooser.base()
    if base is None:
        return
    yield chooser.instance(base)
    changes = itertools.zip_longest(*(_changes(chooser, base, name) for name in base))
    singles = (values for row in changes for values in row if values)
    mixtures = _mixtures(chooser, base) if len(base) > 1 else iter(())
    yield from map(chooser.instance, itertools.islice(singles, 2 * len(base)))
    yield from chooser.uneven(base)
    for pair in itertools.zip_longest(singles, mixtures):
        yield from (chooser.instance(values) for values in pair if values)


def _changes(chooser: Chooser, values: Values, name: str) -> Iterator[Values]:
    """One parameter moved: to its boundaries, and then through the usual values."""
    yield from chooser.at_ends(values, name)
    yield from chooser.allowed(values, name, [*_OTHERS, *chooser.interior(values, name), *_EXTREMES])


def _mixtures(chooser: Chooser, base: Values) -> Iterator[Values]:
    random = chooser.random
    for _ in range(_MIXTURES):
        values = base
        for name in random.sample(sorted(base), min(len(base), 6)):
            if random.random() < 0.4:
                values = random.choice(list(itertools.islice(_changes(chooser, values, name), 2)) or [values])
            else:
                values = chooser.moved(values, name, random.sample([*_OTHERS, *_EXTREMES[:2]], 4))
        yield values
