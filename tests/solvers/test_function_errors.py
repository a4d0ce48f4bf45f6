"""Measures the library functions that certificates trust against Arb, across the whole range of float64.

Each argument is exact, so a step's radius is just the error that it allows the function.
"""

import numpy as np
import pytest
from flint import arb
from scipy import optimize, special

from kernelproofs.formula.balls import precision
from kernelproofs_solvers import ballmath
from kernelproofs_solvers.enclosures import ballsteps
from tests.solvers.test_ballsteps import run

COUNT = 400  # of each kind of argument
# Zeros, poles, the ends of domains, overflow and underflow.
LANDMARKS = [1, 2, 0.5, np.log(2) / 2, 171.6243, 665.4, 707.7, 708.396, 709.7827, 710.4758, 745.13, 2.0**-1022, 2.0**53]
ELEMENTARY = ["exp", "log", "sin", "cos", "sinc", "tanh", "atan", "erf", "sinh", "cosh", "asin", "acos", "gamma"]


def beside(places, rng):
    return places * (1 + rng.choice([-1, 1], len(places)) * 10 ** rng.uniform(-17, -2, len(places)))


def arguments(rng):
    turns = np.pi / 2 * np.rint(10 ** rng.uniform(0, 17, COUNT))
    spread = [10 ** rng.uniform(low, high, COUNT) for low, high in [(-323, 308), (-323, -285), (-20, 20), (-2, 3)]]
    sizes = np.concatenate([*spread, rng.uniform(0, 760, COUNT), turns, beside(rng.choice(LANDMARKS, COUNT), rng)])
    return sizes * rng.choice([1, 1, -1], len(sizes))


def orders(rng, count):
    any_size = 10 ** rng.uniform(-3, 3.6, count)
    whole = np.rint(any_size)
    kinds = [any_size, whole, whole + 0.5, beside(whole, rng), 10 ** rng.uniform(-323, -3, count)]
    return np.choose(rng.integers(len(kinds), size=count), kinds)


def enclosed(step, *columns):
    """The arguments, middle and radius of each value that the step bounds."""
    exact = [np.array([column, 0 * column]) for column in columns]
    blocks = [slice(start, start + ballsteps.WIDTH) for start in range(0, len(columns[0]), ballsteps.WIDTH)]
    found = np.hstack([run(step, exact[0][:, block], exact[-1][:, block]) for block in blocks])
    return np.column_stack([*columns, *found])[np.isfinite(found[1])].tolist()


def holds(function, args, middle, radius):
    for bits in (128, 512, 2048, 8192):
        with precision(bits):
            error = abs(function(*map(arb, args)) - middle)
            if error <= radius or error > radius:
                return error <= radius
    return False


def assert_all_hold(function, values):
    assert len(values) > COUNT
    assert [args for *args, middle, radius in values if not holds(function, args, middle, radius)] == []


@pytest.mark.parametrize("name", ELEMENTARY)
def test_a_function_of_one_argument(name, rng):
    assert_all_hold(getattr(arb, name), enclosed(getattr(ballmath, name), arguments(rng)))


def test_powers(rng):
    bases = abs(arguments(rng))
    assert_all_hold(arb.__pow__, enclosed(ballmath.power, bases, rng.permutation(arguments(rng))))


@pytest.mark.parametrize("letter", "ijk")
def test_a_bessel_function(letter, rng):
    step, function = getattr(ballmath, f"bessel{letter}"), getattr(arb, f"bessel_{letter}")
    sizes = arguments(rng)
    # The methods change where the argument passes the order, and half its square.
    turning = orders(rng, 2 * COUNT)
    changes = np.r_[turning[:COUNT], turning[COUNT:] ** 2 / 2] * rng.uniform(0.3, 3, 2 * COUNT)
    # At a high order, besselk fits in float64 only where the argument is near 0.6627 times the order.
    high = np.rint(10 ** rng.uniform(2, 4.5, COUNT // 10))
    values = enclosed(step, np.r_[orders(rng, len(sizes)), turning, high], np.r_[sizes, changes, 0.6627 * high])
    assert_all_hold(lambda order, size: function(size, order), values)


def test_besselj_at_its_zeros():
    grid, pairs = np.arange(1.0, 300), []
    for order in (0, 0.3, 1, 2.5, 17, 60.2, 100):
        for start in grid[np.flatnonzero(np.diff(np.signbit(special.jv(order, grid))))]:
            pairs.append((order, optimize.brentq(lambda t, order=order: special.jv(order, t), start, start + 1)))
    assert_all_hold(lambda order, size: size.bessel_j(order), enclosed(ballmath.besselj, *np.transpose(pairs)))
