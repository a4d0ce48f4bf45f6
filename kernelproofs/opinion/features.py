"""A second opinion on a map: the kernel as read, minus the features' inner product, at sample points.

It uses ball arithmetic alone. So it shares neither the normal forms nor the series with the check that it follows.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement
from math import prod
from typing import TYPE_CHECKING

from flint import arb

from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real
from kernelproofs.formula.coordinates import factors_of, names
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.instance import Instance, Parameter, Point
from kernelproofs.formula.tree import Node
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.rejection import require
from kernelproofs.sampling.points import random_points

if TYPE_CHECKING:
    from kernelproofs.checker.features.problem import MapQuestion
    from kernelproofs.checker.features.record import Map

_BITS = 256
_MIN_POINTS, _MAX_POINTS = 3, 8
_DRAWS = 12
_NODES = 4_000  # above this size of the features together, there are fewer points


def confirm_map(found: Map) -> None:
    """Raises `Disagreement` if the error is certainly above the bound."""
    problem, features, radius, bound = found.separator.problem, found.features, found.radius, found.error_bound
    if bound is None:
        return
    instance = Instance(problem.given, problem.dim, _parameters(problem, found.example))
    count = max(_MIN_POINTS, _MAX_POINTS - sum(feature.size for feature in features) // _NODES)
    with balls.precision(_BITS):
        rows: dict[Point, list[Real]] = {}
        undefined = []
        for point in _sample(instance, radius):
            if len(rows) < count and point not in rows:
                try:
                    rows[point] = _values(features, instance, point)
                except ArithmeticError as error:
                    undefined.append(isinstance(error, balls.Undefined))
        require(rows or not all(undefined), "the features have no value at any point that was tried")
        for x, z in combinations_with_replacement(rows, 2):
            with suppress(ArithmeticError):
                kernel = Evaluator(problem.dim, instance.at(x, z))(problem.given.tree)
                error_there = abs(arb(kernel - sum(a * b for a, b in zip(rows[x], rows[z], strict=True))))
                if error_there > bound:
                    what = f"the map errs by {error_there.str(4, radius=False)}, above {bound:.4g},"
                    raise Disagreement(what, f"x = {_shown(x)}, z = {_shown(z)}")


def _sample(instance: Instance, radius: Fraction | None) -> Iterator[Point]:
    """Seeded points of the domain within the radius, some of them on it. One may come more than once."""
    n, domain, length = instance.n, instance.kernel.domain, radius or Fraction(1)
    if DOMAINS[domain].norm == 2 and not DOMAINS[domain].on_surface:
        length = min(length, 1 - Fraction(1, 2**20))  # the ball is open
    directions, inner = random_points("sphere", n, _DRAWS), random_points(domain, n, _DRAWS)
    for draw, direction in enumerate(directions):
        candidates = [
            # A series is usually worst on the radius, at z = x or at z = -x.
            tuple(length * abs(entry) for entry in direction),
            inner[draw],
            tuple(-length * abs(entry) for entry in direction),
            tuple(length * entry * Fraction(_DRAWS - draw, _DRAWS) for entry in direction),
            # Binary points with as many ones as fit, and the simplex's centre, may be all that a small radius admits.
            tuple(Fraction((k + draw) % n + 1 <= length**2) for k in range(n)),
            (Fraction(1, n),) * n,
        ]
        for point in candidates:
            if (radius is None or sum(entry * entry for entry in point) <= radius**2) and instance.contains(point):
                yield point


def _parameters(problem: MapQuestion, example: Mapping[str, Fraction]) -> dict[str, Parameter]:
    """With l[i] both as a list, for the kernel, and as l_1, l_2, ..., for the features."""
    values: dict[str, Parameter] = {**example}
    for name in problem.given.per_feature - problem.params.keys():
        values[name] = tuple(example.get(f"{name}_{k + 1}", Fraction(1)) for k in range(problem.dim))
    return values | {name: tuple(v) if isinstance(v, list) else v for name, v in problem.params.items()}


def _values(features: Sequence[Node], instance: Instance, point: Point) -> list[Real]:
    coordinates = dict(zip(names("x", instance.n), map(balls.exact, point), strict=True))
    value = cache(Evaluator(instance.n, instance.values | coordinates).__call__)
    return [prod(map(value, factors_of(feature))) for feature in features]


def _shown(point: Point) -> str:
    return f"({', '.join(f'{float(entry):.6g}' for entry in point[:6])}{', ...' if len(point) > 6 else ''})"
