import mpmath
import numpy as np
import pytest
from numba import njit

from kernelproofs_solvers.vectormath import cos, exp, log, power, sin, tanh

COLUMNS = {name: k for k, name in enumerate(["exp", "log", "sin", "cos", "tanh", "power"])}
pytestmark = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@njit
def fill(t, exponent, table):
    for k in range(len(t)):
        table[0, k], table[1, k], table[2, k], table[3, k] = exp(t[k]), log(t[k]), sin(t[k]), cos(t[k])
        table[4, k], table[5, k] = tanh(t[k]), power(t[k], exponent)


def compiled(name, t, exponent=1):
    table = np.empty((len(COLUMNS), len(t)), t.dtype)
    fill(t, t.dtype.type(exponent), table)
    return table[COLUMNS[name]]


def ulps(found, function, t):
    with mpmath.workdps(40):
        errors = [abs(mpmath.mpf(float(f)) / function(mpmath.mpf(float(v))) - 1) for f, v in zip(found, t, strict=True)]
    return np.array(errors, float) / np.finfo(t.dtype).eps


@pytest.mark.parametrize("name", ["exp", "log", "sin", "cos", "tanh"])
def test_accuracy(name, dtype, rng):
    info = np.finfo(dtype)
    least, most = np.log(info.smallest_subnormal), np.log(info.max)
    reach = {"exp": 0.97 * most, "tanh": 20}.get(name, 6000 if dtype is np.float32 else 1e8)
    if name == "log":
        t = [np.exp(rng.uniform(least, most, 500)), rng.uniform(0.5, 2, 500), 1 + info.eps * np.arange(1, 50)]
    else:
        t = [rng.uniform(-reach, reach, 500), rng.normal(size=500), 10 ** rng.uniform(-30, 0, 99)]
        t += [np.pi / 2 * np.arange(1, 50)]
    t = np.concatenate(t).astype(dtype)
    assert ulps(compiled(name, t), getattr(mpmath, name), t).max() < 3


@pytest.mark.parametrize("exponent", [0.375, -1.75, 7, 21, -3])
def test_power_errs_as_if_the_exponent_had_moved(exponent, dtype, rng):
    t = np.exp(rng.uniform(-3, 3, 300)).astype(dtype)
    errors = ulps(compiled("power", t, exponent), lambda v: v**exponent, t)
    assert (errors < 4 + 3 * abs(exponent * np.log(t))).all()


@pytest.mark.parametrize("name", COLUMNS)
def test_special_values(name, dtype):
    t = np.array([0, 1, -1, -2, np.inf, -np.inf, np.nan], dtype)
    for exponent in (0, 3, 17, 18, -3, 0.25, -0.25) if name == "power" else (None,):
        if exponent in (0.25, -0.25):
            t = t[t != -np.inf]
        with np.errstate(all="ignore"):
            expected = np.power(t, dtype(exponent)) if name == "power" else getattr(np, name)(t)
        np.testing.assert_allclose(compiled(name, t, exponent or 0), expected, rtol=32 * np.finfo(dtype).eps)


def test_huge_angles_stay_on_the_circle(dtype):
    t = np.geomspace(1e3, np.finfo(dtype).max / 2, 500).astype(dtype)
    sine, cosine = compiled("sin", t).astype(float), compiled("cos", t).astype(float)
    np.testing.assert_allclose(sine**2 + cosine**2, 1, atol=1e-6)
    assert (abs(sine - np.sin(t.astype(float))) <= 4 * np.spacing(t)).all()
