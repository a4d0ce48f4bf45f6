"""Each domain's fields agree with its conditions, and each sampler stays inside it."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.psd.witnesses import pointsets
from kernelproofs.sampling import points as sampling

ENTRIES = [Fraction(tenths, 10) for tenths in (0, 10, -10, 5, -5, 6, 8, -8, 2, 20, -30, 11, 1000)]
each_domain = pytest.mark.parametrize(("name", "n"), list(itertools.product(DOMAINS, (1, 2, 3))))


def place(name, n):
    return Instance(read_kernel("1", n, name), n, {})


def members(name, n):
    """Found by the conditions alone, since the samplers read the fields that are under test."""
    return list(filter(place(name, n).contains, itertools.product(ENTRIES, repeat=n)))


@each_domain
def test_the_fields_follow_from_the_conditions(name, n):
    domain, here, points = DOMAINS[name], place(name, n), members(name, n)
    for wider in domain.within:
        assert all(map(place(wider, n).contains, points))
    for point in points:
        assert {"": True, ">": min(point) > 0, ">=": min(point) >= 0}[domain.sign]
        assert any(point) or not domain.is_nonzero
        assert all(entry.denominator == 1 for entry in point) or not domain.is_whole
        if domain.norm:
            size = max(map(abs, point)) if domain.norm == math.inf else sum(abs(e) ** domain.norm for e in point)
            assert size == 1 if domain.on_surface else size <= 1
    assert domain.norm or not domain.on_surface
    if domain.values and (n == 1 or domain.is_whole):
        assert set(points) == set(itertools.product(domain.values, repeat=n))
    if domain.has_orthant:
        assert set(members("positive", n)) <= set(points)
    if domain.has_interior:
        steps = list(itertools.product((Fraction(1, 100), Fraction(-1, 100)), repeat=n))
        assert any(all(here.contains(tuple(np.add(point, step))) for step in steps) for point in points)
    if domain.is_convex:
        assert all(map(any, zip(*points, strict=True)))
    bounds = [f"x {end}" for end in domain.on_a_line] if n == 1 else domain.inner_products
    bounds = list(map(here.kernel.setting.read, bounds))
    for x, z in itertools.product(points[:8] + points[8 :: len(points) // 20 + 1], repeat=2):
        assert all(map(Evaluator(n, here.at(x, z)).holds, bounds))
        assert not domain.is_convex or here.contains(tuple(np.add(x, z) / 2))


@each_domain
def test_the_samplers_stay_in_the_domain(name, n):
    grid = np.array(list(itertools.product(range(-3, 4), repeat=n)))
    points = [*sampling.rational_points(name, grid, 2), *sampling.generic_points(name, n, 4)]
    points += sampling.random_points(name, n, 20)
    for batch in itertools.chain(pointsets.small(name, n), pointsets.medium(name, n)):
        assert sampling.fits(name, batch).all()
        for floats in batch[:2]:
            points += sampling.exact_points(name, floats[:8], Fraction(1, 2**60)) or []
    assert all(map(place(name, n).contains, points))


@each_domain
def test_a_member_is_told_from_other_points(name, n):
    points = np.array(list(itertools.product(ENTRIES, repeat=n)))
    fitting, inside = set(map(tuple, points[sampling.fits(name, points)])), set(members(name, n))
    assert inside <= fitting if DOMAINS[name].on_surface else inside == fitting
