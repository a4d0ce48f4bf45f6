"""Whether a function of the distance has a nonnegative spectrum. Few points seldom show that it has not.

If f(|x - z|) is positive semidefinite, so is its product with a Gaussian, and |f| <= f(0). Then for every spacing h,
width s and frequency w, the sum of f(h |v|) exp(-|v|^2/(2 s^2)) cos(w v_1) over the integer vectors v is at least 0.
The terms with |v| <= `_REACH` are added up, and the others are bounded.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache

import numpy as np
from flint import arb, fmpq, fmpz_poly

from kernelproofs.checker.kernel.gram import EnclosedGram, dependence
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.evaluate import Evaluator, matrix
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Node
from kernelproofs.opinion.kernels.gram import CONFIRMING_STEPS
from kernelproofs.opinion.kernels.points import ORDINARY
from kernelproofs.opinion.kernels.sites import KernelStatement, Site, apart, unless_undecided
from kernelproofs.sampling.floats import Array, FloatEvaluator, float_values

_REACH = 48
_WIDTHS = (_REACH // 8, _REACH // 3, 20 * _REACH)
_EXTENTS = np.array([3.0, 6, 12, 24, 48, 96])  # the lattice's reach, in distances over which f halves
_FREQUENCIES = np.linspace(0, math.pi, 513)
_COSINES = np.cos(np.outer(np.arange(_REACH + 1), _FREQUENCIES))
_SQUARES = np.arange(_REACH**2 + 1)
_MAX_DIMENSION = 12
_SHELLS = 54  # each 9/8 as wide as the last


def confirm_spectrum(statement: KernelStatement, site: Site) -> None:
    tree, n = statement.tree, site.instance.n
    # Each finite set can be moved into the orthant.
    is_unbounded = DOMAINS[site.space.domain].has_orthant and not site.space.excluded
    is_of_distance = dependence(tree) == "distance" or (n == 1 and dependence(tree) == "difference")
    if statement.property != "psd" or not is_unbounded or not is_of_distance or n > _MAX_DIMENSION:
        return
    peak = float(arb(site.beside((ORDINARY, 0, 0), tree)))
    spacings = _extents(tree, site, peak) / _REACH
    values = _profile(tree, site, np.outer(spacings, np.sqrt(_SQUARES))).copy()
    values[:, 0] = peak
    windows = np.exp(-_SQUARES / (2.0 * np.array(_WIDTHS)[:, None] ** 2))
    slices = np.einsum("hws,vs->hwv", values[:, None] * windows, _counts(n))
    spectra = np.einsum("hwv,vf->hwf", slices, _COSINES)
    edges = np.abs(values[:, -_REACH * 4 :]).max(axis=1)
    tails = np.outer(edges, [float(_mass(_REACH, width, n)) for width in _WIDTHS])
    scores = np.nan_to_num((spectra + tails[..., None]) / np.abs(slices).sum(axis=2, keepdims=True))
    h, w, f = np.unravel_index(scores.argmin(), scores.shape)
    if scores[h, w, f] < -1e-12:
        wave = Fraction(float(spacings[h])), _WIDTHS[w], Fraction(float(_FREQUENCIES[f]))
        apart(CONFIRMING_STEPS, _confirm_sum, statement, site, *wave)


def _extents(tree: Node, site: Site, peak: float) -> Array:
    """How far the lattices reach. If the profile vanishes from some distance on, the best one ends just past it."""
    distances = 2.0 ** np.arange(-16, 16, 1 / 32)
    values = _profile(tree, site, distances[None])[0]
    extents = distances[np.argmax(np.abs(values - peak) > peak / 2)] * _EXTENTS
    end = distances[len(values) - 1 - np.argmax(values[::-1] != 0)]
    return np.append(extents[extents < end], 1.08 * end) if end < extents[-1] / 4 else np.asarray(extents)


def _profile(tree: Node, site: Site, distances: Array) -> Array:
    n = site.instance.n
    values = FloatEvaluator(n, float_values(site.instance, np.zeros(n), distances[..., None] * np.eye(1, n)[0]))(tree)
    return np.broadcast_to(values, (1, *distances.shape)).reshape(distances.shape)


@cache
def _ways(n: int) -> list[int]:
    """How many integer vectors with n coordinates have each squared length."""
    line = [0] * len(_SQUARES)
    for v in range(-_REACH, _REACH + 1):
        line[v * v] += 1
    ways = fmpz_poly([1])
    for _ in range(n):
        ways = fmpz_poly((ways * fmpz_poly(line)).coeffs()[: len(line)])
    return [int(ways[square]) for square in range(len(line))]


@cache
def _counts(n: int) -> Array:
    """The number of vectors with each |v_1| and each squared length."""
    counts, ways = np.zeros((_REACH + 1, len(_SQUARES))), np.array(_ways(n - 1), float)
    for v in range(_REACH + 1):
        counts[v, v * v :] = ways[: len(ways) - v * v] * (2 if v else 1)
    return counts


def _mass(radius: Real, width: int, n: int) -> Real:
    """A bound on the window's sum over |v| >= radius.

    Seven eighths of the exponent are at their largest at the radius. In each coordinate, the rest adds up to at
    most 1 plus its integral.
    """
    return (-7 * arb(radius) ** 2 / (16 * width**2)).exp() * (1 + width * (16 * arb.pi()).sqrt()) ** n


def _confirm_sum(statement: KernelStatement, site: Site, spacing: Fraction, width: int, frequency: Fraction) -> None:
    instance, n, h = site.instance_of(statement.tree), site.instance.n, balls.exact(spacing)
    origin = (Fraction(0),) * n

    def profile(distance: Real) -> Real:
        z = distance if instance.kernel.dim == 1 else matrix([[distance], *[[fmpq(0)]] * (n - 1)])
        return Evaluator(n, {**instance.at(origin, origin), "z": z})(statement.tree)

    total = peak = arb(EnclosedGram(instance, [site.sets.exact(ORDINARY, 0)]).entry(0, 0))
    cosines = [(v * arb(balls.exact(frequency))).cos() * (2 if v else 1) for v in range(_REACH + 1)]
    ways = _ways(n - 1)
    for square in range(1, len(_SQUARES)):
        terms = [cosines[v] * count for v in range(math.isqrt(square) + 1) if (count := ways[square - v * v])]
        if terms:
            window = arb(fmpq(-square, 2 * width**2)).exp()
            total += profile(h * balls.FUNCTIONS["sqrt"](fmpq(square))) * window * sum(terms)
    inner = fmpq(_REACH)
    for _ in range(_SHELLS):
        bound = abs(peak).upper()
        with unless_undecided():
            bound = min(bound, arb(profile(arb(h * inner).union(arb(h * inner * 9 / 8)))).abs_upper())
        total += bound * _mass(inner, width, n)
        inner = inner * 9 / 8
    if total + abs(peak) * _mass(inner, width, n) < 0:
        what = f"in {statement.name}, {show(statement.tree)} has a negative spectrum"
        raise site.objection(f"{what} near the frequency {float(frequency / spacing):.3g}")
