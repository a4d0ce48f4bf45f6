"""Witnesses at the places where a formula changes its form.

A kernel is at least as smooth everywhere as it is on the diagonal. So a kink or jump between two distant points
is a fault, however faint, and a tight cluster at each of them shows it.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from kernelproofs.formula.instance import Point
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.tree import SCALAR, Apply, Node, apply
from kernelproofs.psd.witnesses.pointsets import octaves
from kernelproofs.psd.witnesses.precise import on_points
from kernelproofs.psd.witnesses.target import Target, Witness
from kernelproofs.sampling.floats import Array
from kernelproofs.sampling.points import avoids_origin, chart, freedom

_MAX_SWITCHES = 12
_MAX_BREAKS = 6
# The size of a cluster, and its spacing as a binary exponent relative to the distance between clusters.
_CLUSTERS = ((2, -5), (3, -12), (6, -5), (6, -12), (4, -40), (12, -7))


def at_breaks(target: Target) -> Witness | None:
    if target.region.is_whole or not freedom(target.domain, target.n):
        return None
    found = list(itertools.islice(_breaks(target), _MAX_BREAKS))
    for (size, exponent), (first, second) in itertools.product(_CLUSTERS, found):
        step = Fraction(2) ** (math.frexp(float(first - second) or min(1.0, abs(float(first))) or 1)[1] + exponent)
        places = {centre + (k - size // 2) * step for centre in (first, second) for k in range(size)}
        points = [point for place in sorted(places) if target.instance.contains(point := _point(target, place))]
        if points and (witness := on_points(target, points)):
            return witness
    pairs = ([_point(target, first), _point(target, second)] for first, second in found)
    return next(filter(None, (target.confirmed(pair, undefined=True) for pair in pairs)), None)


def _curve(target: Target, places: Array) -> Array:
    """A curve through the domain: a line along the first axis, an edge of the simplex, or a great circle."""
    rest = 1 if target.region.sign == ">" else 0
    coordinates = np.full((len(places), freedom(target.domain, target.n)), rest, dtype=places.dtype)
    coordinates[:, 0] = places
    return chart(target.domain, coordinates)


def _point(target: Target, place: Fraction) -> Point:
    return tuple(map(Fraction, _curve(target, np.array([place]))[0]))


def _switches(tree: Node) -> Iterator[Node]:
    """Expressions whose change of sign is a kink, a jump, a pole, or the centre of a bump."""
    for node in tree.walk():
        match node:
            case Apply("max" | "min", (first, second, *_)):
                yield apply("+", first, apply("neg", second))
            case Apply("abs" | "sign" | "sqrt" | "log", (part,)) | Apply("^", (part, _)):
                yield part
            case Apply("/", (_, bottom)):
                yield from bottom.args if isinstance(bottom, Apply) and bottom.op == "*" else [bottom]


def _breaks(target: Target) -> Iterator[tuple[Fraction, Fraction]]:
    """Pairs of places on the curve at which some switch changes sign."""
    # A cluster about the base must have room on both sides.
    base = Fraction(1, 8) if target.region.norm == math.inf else Fraction(1 if avoids_origin(target.domain) else 0)
    if target.region.is_sphere:
        yield Fraction(-1), Fraction(1)  # antipodes, where the geodesic distance has a kink
    parts = [part for part in _switches(target.instance.kernel.tree) if part.shape == SCALAR and part.names & {*POINTS}]
    seen = set()
    for part, anchored in itertools.product(list(dict.fromkeys(parts))[:_MAX_SWITCHES], (True, False)):
        for root in _roots(target, part, float(base) if anchored else None):
            pair = (base if anchored else root, root)
            if pair not in seen and root != base and target.instance.contains(_point(target, root)):
                seen.add(pair)
                yield pair


def _roots(target: Target, part: Node, anchor: float | None) -> Iterator[Fraction]:
    """The first sign changes as z moves along the curve, with x at the anchor or moving too."""

    def changes(places: Array) -> Array:
        z = _curve(target, places)
        signs = np.sign(target.raw(z if anchor is None else _curve(target, np.array([anchor])), z, part=part))
        return np.flatnonzero((signs[:-1] != 0) & (signs[:-1] * signs[1:] <= 0))

    for side in (1,) if target.is_stationary else (1, -1):
        places = side * octaves(-30, 40, 4)[::-1]
        for index in changes(places)[:2]:
            low, high = places[index : index + 2]
            for _ in range(6):
                finer = np.linspace(low, high, 257)
                low, high = finer[(start := [*changes(finer), 255][0]) : start + 2]
            simple = Fraction(high).limit_denominator(10_000)
            yield simple if abs(simple - high) <= 1e-13 * abs(high) else Fraction(high)
