"""The kernel under attack, in one dimension and at one choice of parameters."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from kernelproofs import budget
from kernelproofs.checker.kernel.gram import EnclosedGram, dependence
from kernelproofs.formula import balls
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.instance import Instance, Point
from kernelproofs.formula.tree import Node
from kernelproofs.rejection import Rejected
from kernelproofs.sampling.floats import Array, FloatEvaluator, float_values
from kernelproofs.sampling.points import exact_points, scattered
from kernelproofs.sampling.texts import as_texts
from kernelproofs_solvers.lazy import cached_property

Witness = dict[str, Any]
Check = Callable[[Witness], object]  # raises `Rejected` to refuse a witness


class Target:
    """Points are the last axis of an array, which has at most three others."""

    def __init__(self, instance: Instance, check: Check) -> None:
        self.instance, self.n, self.domain = instance, instance.n, instance.kernel.domain
        self.region, self.check = DOMAINS[self.domain], check

    def raw(self, x: Array, z: Array, noisy: bool = False, part: Node | None = None) -> Array:
        """The formula as written, which is not finite at a singularity; or a scalar part, with any index at 1."""
        shape = np.broadcast_shapes(x.shape, z.shape)[:-1]
        part = part or self.instance.kernel.tree
        budget.tick(15)
        values = dict.fromkeys(part.names, np.float64(1)) | float_values(self.instance, x, z)
        value = FloatEvaluator(self.n, values, noisy=noisy)(part)
        return np.broadcast_to(value, (1,) * (3 - len(shape)) + shape).reshape(shape).copy()

    def values(self, x: Array, z: Array, noisy: bool = False) -> Array:
        """The kernel, with an estimate of the limit at each singular pair."""
        values = self.raw(x, z, noisy)
        missing = ~np.isfinite(values)
        if missing.any():
            x, z = (np.broadcast_to(points, (*values.shape, self.n))[missing] for points in (x, z))
            values[missing] = self._limits(x, z, noisy)
        return values

    def gram(self, points: Array, noisy: bool = False) -> Array:
        return self.values(points[..., :, None, :], points[..., None, :, :], noisy)

    def nearby(self, x: Array, z: Array, step: float, tilt: int, noisy: bool = False) -> Array:
        """The formula a small step away, in a direction that increases every coordinate."""
        direction = step * np.arange(1.0, self.n + 1) ** tilt
        return self.raw(x + direction * (2 - tilt), z + direction * 2, noisy)

    def jumps(self, x: Array, z: Array) -> Array:
        """Which singular pairs seem to have no limit."""
        near, nearer = self.nearby(x, z, 1e-4, 1), self.nearby(x, z, 1e-6, -1)
        return ~(abs(near - nearer) < 0.01 * (1 + abs(near)))

    def confirmed(self, points: Sequence[Point], **form: Any) -> Witness | None:
        """The witness with these points, if it is accepted."""
        witness = {"n": self.n, "params": as_texts(self.instance.params), "points": as_texts(points), **form}
        try:
            self.check(witness)
        except Rejected:
            return None
        return witness

    @cached_property
    def is_radial(self) -> bool:
        """Whether the kernel seems to depend on the distance alone."""
        if dependence(self.instance.kernel.tree) in ("distance", "nothing"):
            return True
        x, z = np.random.default_rng(0).uniform(size=(2, 12, self.n)) * np.geomspace(0.01, 10, 12)[:, None]
        return bool(np.allclose(self.values(x, z), self.profile(np.linalg.norm(x - z, axis=1)), rtol=1e-7, atol=1e-13))

    @cached_property
    def is_stationary(self) -> bool:
        """Whether the kernel seems to depend on x - z alone."""
        x, z, shift = np.random.default_rng(0).uniform(size=(3, 12, self.n)) * np.geomspace(0.01, 10, 12)[:, None]
        return bool(np.allclose(self.values(x, z), self.values(x + shift, z + shift), rtol=1e-7, atol=1e-13))

    @cached_property
    def scale(self) -> int:
        """The binary exponent of the distance along the first axis at which the kernel has changed by half."""
        exponents = np.arange(-60, 61)
        values = self.profile(np.append(0, 2.0**exponents))
        changed = abs(values[1:] - values[0]) > abs(values[0]) / 2
        return int(exponents[np.argmax(changed)]) if changed.any() and not changed[0] else 0

    def profile(self, distances: Array, noisy: bool = False) -> Array:
        """A radial kernel's values at these distances."""
        return self.values(np.zeros(self.n), distances[..., None] * np.eye(1, self.n)[0], noisy)

    def _limits(self, x: Array, z: Array, noisy: bool) -> Array:
        # A step this tiny changes only the coordinates that are 0, so nothing cancels.
        limits = self.nearby(x, z, 1e-40, 1, noisy)
        limits[abs(limits) < 1e-30] = 0
        same = (x == z).all(axis=-1)
        if dependence(self.instance.kernel.tree) in ("distance", "difference"):
            return np.where(same, self._diagonal, limits) if same.any() else limits
        return np.where(np.isfinite(limits), limits, self.nearby(x, z, 3e-7 if noisy else 1e-7, 1, noisy))

    @cached_property
    def _diagonal(self) -> float:
        points = exact_points(self.domain, scattered(self.domain, self.n, 1, 1)[0], Fraction(1, 16))
        try:
            with balls.precision(128):
                return float(EnclosedGram(self.instance, points).entry(0, 0)) if points else math.nan
        except ArithmeticError:
            return math.nan
