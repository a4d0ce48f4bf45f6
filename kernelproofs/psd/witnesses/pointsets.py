"""The point sets that the searches try. Each batch is an array of sets by points by coordinates."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from kernelproofs.formula.domains import DOMAINS
from kernelproofs.sampling.floats import Array
from kernelproofs.sampling.points import fits, freedom, placed, scattered

MAX_DIMENSION = 10_000
# In more dimensions than this, shapes use the first few.
_WIDEST = 12
_LENGTHS, _SHORT_LENGTHS = (1, 0, -1, 2, -2, 0.5, -0.5, 3, 4), (1, 0.5, 0, -0.5, 0.75, -0.75, 0.25)


def octaves(low: float, high: float, each: int = 1) -> Array:
    """Numbers from 2^high down to 2^low, `each` to an octave, with short binary expansions."""
    steps = 1 + np.arange(each) / each
    values: Array = np.outer(2.0 ** np.arange(np.floor(low), high + 1), steps).ravel()
    return np.flip(np.extract((values >= 2.0**low) & (values <= 2.0**high), values))


def line(size: int) -> Array:
    return np.arange(size, dtype=float)[:, None] - size // 2


def grid(side: int, d: int) -> Array:
    return np.array(list(itertools.product(np.arange(side) - (side - 1) / 2, repeat=d)))


def star(d: int, arms: int = 1) -> Array:
    """The origin and the first points along each half axis."""
    return np.concatenate([np.zeros((1, d)), *(k * np.eye(d) for k in range(-arms, arms + 1) if k)])


def jet(d: int, degree: int) -> Array:
    """The points on which finite differences give every derivative up to this degree."""
    chosen = itertools.combinations_with_replacement(range(d + 1), degree)
    return np.array([np.bincount(axes, minlength=d + 1)[1:] for axes in chosen], dtype=float)


def polygon(n: int, size: int) -> Array:
    """Equally spaced points on a great circle."""
    angles = 2 * np.pi * np.arange(size) / size
    return np.pad(np.stack([np.cos(angles), np.sin(angles)], axis=1), ((0, 0), (0, n - 2)))


@lru_cache(maxsize=64)
def packing(d: int, size: int) -> Array:
    """About `size` points of a dense lattice, in a ball: hexagonal in the plane, else the checkerboard."""
    axes = np.eye(d)
    if d <= 2:
        moves = axes if d == 1 else np.array([[1, 0], [0.5, 0.875], [-0.5, 0.875]])
    else:
        moves = np.array([a + side * b for a, b in itertools.combinations(axes, 2) for side in (1, -1)])
    steps = np.concatenate([moves, -moves, np.zeros((1, d))])
    points = steps
    while len(points) < 2 * size:
        points = np.unique((points[:, None] + steps[None]).reshape(-1, d), axis=0)
    return points[np.argsort((points**2).sum(axis=1), kind="stable")[:size]]


@lru_cache(maxsize=64)
def landmarks(domain: str, n: int) -> Array:
    """Points where formulas tend to break: the origin, and simple points on the axes and the diagonal."""
    region = DOMAINS[domain]
    directions = np.eye(min(n, 2), n) + (1 if region.sign == ">" and n > 1 else 0)
    if n > 1 and region.norm != 2:
        directions = np.concatenate([directions, np.ones((1, n)) / (n if region.norm == 1 else 1)])
    lengths = region.values or (_SHORT_LENGTHS if region.norm else _LENGTHS)
    points = np.array([length * direction for length in lengths for direction in directions[: None if length else 1]])
    return np.asarray(points[fits(domain, points)])


def _copies(domain: str, n: int, shape: Array, spacings: Array, centre: float = 0) -> Array:
    if DOMAINS[domain].norm:
        spacings = np.append(spacings, 1 / max(1.0, float(np.ptp(shape, axis=0).max())))
    return placed(domain, n, shape, spacings, centre)


def small(domain: str, n: int) -> Iterator[Array]:
    """A first look, for kernels that a handful of points refute."""
    yield scattered(domain, n, 40, 6)
    yield landmarks(domain, n)[None]
    d = min(freedom(domain, n), _WIDEST)
    if d == 1:
        yield _copies(domain, n, line(9), octaves(-9, 5))
    elif d:
        yield _copies(domain, n, grid(4, 2) if d == 2 else star(d), octaves(-5, 2))
    if DOMAINS[domain].is_sphere and n > 1:
        yield polygon(n, 12)[None]
    if DOMAINS[domain].is_whole:
        yield placed(domain, n, grid(2, min(n, 4)), np.ones(1))


def medium(domain: str, n: int) -> Iterator[Array]:
    """Up to about sixty points, over many scales and places."""
    yield scattered(domain, n, 60, 5, reach=24)
    yield scattered(domain, n, 40, 12, reach=8)
    yield scattered(domain, n, 6, 40)
    d = min(freedom(domain, n), _WIDEST)
    if d == 1 or d == _WIDEST:
        yield _copies(domain, n, line(8), octaves(-40, 40))
        for centre in (0, 0.5) if DOMAINS[domain].norm else (0, 1, -4, 32):
            yield _copies(domain, n, line(24), octaves(-9, 6, 1 if centre else 4), centre)
    if d > 1:
        yield _copies(domain, n, star(d), octaves(-12, 8, 2))
        yield _copies(domain, n, grid(3, d) if d <= 3 else grid(2, d) if d <= 5 else jet(d, 1), octaves(-5, 2))
        yield _copies(domain, n, packing(d, 37), octaves(-4, 2, 2))
    if DOMAINS[domain].is_sphere and n > 1:
        yield from (polygon(n, size)[None] for size in (4, 6, 10, 16, 26, 40, 64))
    if DOMAINS[domain].sign == ">=" or DOMAINS[domain].on_surface:
        yield _subsets(domain, n, 64)


def large(domain: str, n: int) -> Iterator[Array]:
    """Hundreds of points, one set at a time."""
    d = min(freedom(domain, n), _WIDEST)
    if not DOMAINS[domain].has_interior:
        yield _subsets(domain, n, 256)
    if DOMAINS[domain].is_sphere and n > 1:
        yield polygon(n, 256)[None] if n == 2 else _spread(n, 300)[None]
    if d and not DOMAINS[domain].is_whole:
        side = int(260 ** (1 / d))
        shapes = [packing(d, 200), grid(side, d) if side > 1 else jet(d, 2)][: 2 if d > 1 else 1]
        spacings = octaves(-9, 5) if d == 1 else octaves(-4, 1, 2)
        for spacing in sorted(spacings, key=lambda value: abs(np.log(2.5 * value))):
            yield from (placed(domain, n, shape, np.array([spacing])) for shape in shapes)
    yield from scattered(domain, n, 5, 150, reach=2)[:, None]


def _subsets(domain: str, n: int, most: int) -> Array:
    """Indicator vectors of the smallest subsets, scaled into the domain."""
    region = DOMAINS[domain]
    sizes = range(1 if region.is_nonzero else 0, n + 1)
    subsets = itertools.chain.from_iterable(itertools.combinations(range(min(n, _WIDEST)), size) for size in sizes)
    points = np.array([np.bincount(np.array(s, dtype=int), minlength=n) for s in itertools.islice(subsets, most)])
    lengths = np.linalg.norm(points, region.norm, axis=1, keepdims=True) if region.on_surface else 1.0
    return np.asarray(points / lengths)[None]


@lru_cache(maxsize=16)
def _spread(n: int, size: int) -> Array:
    """Antipodal pairs on the sphere, each as far from the earlier ones as a random pool allows."""
    pool = np.random.default_rng(n).normal(size=(10 * size, min(n, _WIDEST)))
    pool /= np.linalg.norm(pool, axis=1, keepdims=True)
    chosen, closeness = [], np.zeros(len(pool))
    for _ in range(size // 2):
        chosen.append(pool[np.argmin(closeness)])
        closeness = np.maximum(closeness, abs(pool @ chosen[-1]))
    return np.pad(np.concatenate([chosen, np.negative(chosen)]), ((0, 0), (0, n - pool.shape[1])))
