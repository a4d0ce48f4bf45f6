"""Each compiled step against mpmath, across wide and narrow balls at every scale."""

import ctypes
import itertools
import operator
import re

import mpmath
import numpy as np
import pytest

from kernelproofs_solvers import ballmath
from kernelproofs_solvers.enclosures import ballsteps

mp = mpmath.mp.clone()
mp.prec = 120

COUNT = 150
SIZES = [
    0,
    5e-324,
    1e-310,
    3e-308,
    1e-300,
    1e-160,
    1e-17,
    0.5,
    1 - 2**-53,
    1,
    2,
    3,
    700,
    760,
    1e9,
    1e17,
    1e160,
    1.7e308,
]


def defined(function, where):
    return lambda *args: function(*args) if where(*args) else None


UNARY = {
    **{getattr(ballmath, name): getattr(mp, name) for name in ("sin", "cos", "sinc", "atan", "sign")},
    **{
        getattr(ballmath, name): defined(getattr(mp, name), lambda t: abs(t) < 1e20) for name in ("exp", "sinh", "cosh")
    },
    **{
        getattr(ballmath, name): defined(getattr(mp, name), lambda t: abs(t) < 1e20)
        for name in ("tanh", "erf", "gamma")
    },
    **{getattr(ballmath, name): defined(getattr(mp, name), lambda t: abs(t) <= 1) for name in ("asin", "acos")},
    ballmath.inverse: lambda t: 1 / t,
    ballmath.absolute: abs,
    ballmath.log: mp.log,
    ballmath.root: defined(mp.sqrt, lambda t: t >= 0),
    ballmath.unit: lambda t: max(-1, min(t, 1)),
}
BINARY = {
    ballmath.add: lambda t, u: mp.fadd(t, u, exact=True),
    ballmath.subtract: lambda t, u: mp.fsub(t, u, exact=True),
    ballmath.multiply: operator.mul,
    ballmath.greatest: max,
    ballmath.least: min,
    ballmath.power: defined(operator.pow, lambda t, u: (t >= 0 or mp.isint(u)) and abs(u) < 1e20),
}
BESSEL = {ballmath.besseli: mp.besseli, ballmath.besselj: mp.besselj, ballmath.besselk: mp.besselk}


def hostile(rng):
    middles = np.where(rng.random(COUNT) < 0.5, rng.choice(SIZES, COUNT), 10 ** rng.uniform(-2, 1.5, COUNT))
    radii = middles * rng.choice([0, 0, 0, 1e-16, 1e-9, 0.1, 0.45, 1], COUNT) + rng.choice(
        [0] * 6 + [1e-300, 0.01], COUNT
    )
    return np.array([middles * rng.choice([1, 1, -1], COUNT), radii])


def run(op, a, b):
    R, width = ballsteps.registers(np.zeros((3, 2))), a.shape[1]
    R[:2, :, :width] = a, b
    step = ctypes.CFUNCTYPE(None, ctypes.c_void_p, *[ctypes.c_int64] * 5)(ballsteps.address(op))
    step(R.ctypes.data, 2, 0, 1, 0, width)
    return R[2, :, :width]


def members(middle, radius):
    return {mp.fadd(middle, sign * radius, exact=True) for sign in (-1, 0, 1)}


def assert_holds(op, function, *balls):
    found = run(op, balls[0], balls[-1])
    bounded = np.flatnonzero(np.isfinite(found[1]))
    assert len(bounded) > found.shape[1] / 4
    for j in bounded:
        for args in itertools.product(*(members(*ball[:, j]) for ball in balls)):
            if (true := function(*args)) is not None:
                assert abs(mp.fsub(true, found[0, j], prec=2200)) <= found[1, j], args


@pytest.mark.parametrize("op", UNARY, ids=lambda op: op.__name__)
def test_functions(op, rng):
    assert_holds(op, UNARY[op], hostile(rng))


@pytest.mark.parametrize("op", BINARY, ids=lambda op: op.__name__)
def test_operations(op, rng):
    assert_holds(op, BINARY[op], hostile(rng), hostile(rng))


@pytest.mark.parametrize(("op", "function"), BESSEL.items())
def test_bessel_functions(op, function, rng):
    orders, sizes = (
        rng.choice([0.3, 0.5, 2.2, 7.1] + [0, 1] * (op == ballmath.besselj), 16),
        10 ** rng.uniform(-3, 1, 16),
    )
    radii = orders * rng.choice([0, 0, 0, 0.1], 16), sizes * rng.choice([0, 1e-9, 0.3], 16)
    assert_holds(op, function, np.array([orders, radii[0]]), np.array([sizes, radii[1]]))


@pytest.mark.parametrize("op", [*UNARY, *BINARY, *BESSEL, ballmath.nonnegative], ids=lambda op: op.__name__)
def test_what_has_no_bound_never_gains_one(op):
    lost = list(itertools.product([0, 1, -800, np.inf, -np.inf, np.nan], [np.inf, np.nan]))
    a, b = np.array(list(itertools.product(lost, [(0, 0), (1, 0), (-2, 0.5)]))).transpose(1, 2, 0)
    assert not np.isfinite(run(op, a, b)[1]).any()
    if op in BINARY or op in BESSEL:
        assert not np.isfinite(run(op, b, a)[1]).any()


_IN_VECTORS = "add subtract multiply inverse greatest least absolute nonnegative root exp log power sin cos sinc tanh"


@pytest.mark.parametrize(
    "step",
    [getattr(ballmath, name) for name in _IN_VECTORS.split()]
    + [ballsteps.add_to, ballsteps.add_gap_to, ballsteps.multiply_into, ballsteps.if_zero],
    ids=lambda step: step.__name__,
)
def test_the_loop_runs_in_vectors(step, tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELPROOFS_CACHE", str(tmp_path))  # code from the cache cannot be inspected
    assert re.search(r"store <\d+ x (double|i64)>", ballsteps._compiled.__wrapped__(step).inspect_llvm())
