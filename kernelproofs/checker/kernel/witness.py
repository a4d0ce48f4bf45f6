"""Checks the exact inputs that refute a kernel.

A witness has `n`, `params` and `points`, and then `weights` c with sum c_i c_j k(p_i, p_j) < 0, or
`asymmetric`, or `undefined`. A parameter such as `l[i]` is a list; see `checker.values` for the others.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from kernelproofs.checker.kernel.exclusions import is_pinned
from kernelproofs.checker.kernel.gram import EnclosedGram
from kernelproofs.checker.kernel.singularities import PerhapsThin, why_undefined
from kernelproofs.checker.records import Record
from kernelproofs.checker.values import MAX_DIGITS, decided, rational, rationals, shaped
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real, Undefined
from kernelproofs.formula.instance import Instance, Point
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.tree import SCALAR
from kernelproofs.rejection import Outdated, Rejected, require

MAX_POINTS = 2_000
MAX_COORDINATES = 1_000_000


class Violation(NamedTuple):
    """What a witness establishes: the `value` of the quadratic form or of the asymmetry, or `why` k is undefined."""

    kernel: Kernel
    form: str
    value: Real = None
    took_limits: bool = False
    why: str = ""


def check_witness(kernel: Kernel, witness: Record) -> Violation:
    """Return only if the witness shows that the kernel is not positive semidefinite; else raise `Rejected`."""
    instance, points = _read(kernel, witness)
    establish = _FORMS[_form(witness)]

    def check() -> Violation:
        require(instance.is_allowed(), "the parameters do not meet the assumptions")
        if not instance.has_every_member():
            raise Outdated("the witness lacks a member of a family that the formula reads")
        require(all(map(instance.contains, points)), f"a point is outside the domain {kernel.domain}")
        return establish(instance, points, witness)

    try:
        return decided(check)
    except Undefined as error:
        raise Rejected(f"the kernel has no value at the witness's points: {error}") from None


def _form(witness: Record) -> str:
    flags = [flag for flag in ("asymmetric", "undefined") if witness.get(flag, False) is not False]
    require(len(flags) <= 1 and all(witness[flag] is True for flag in flags), "a witness has one form")
    return flags[0] if flags else "weights"


def _read(kernel: Kernel, witness: Record) -> tuple[Instance, list[Point]]:
    require(isinstance(witness, Mapping), "a witness is a dictionary")
    n, points = witness.get("n"), witness.get("points")
    if type(n) is not int or n < 1 or kernel.dim not in ("n", n):
        raise Rejected("the witness is not in an allowed dimension")
    if not isinstance(points, list) or not 1 <= len(points) <= min(MAX_POINTS, MAX_COORDINATES // n):
        raise Rejected(f"a witness has 1 to {MAX_POINTS:,} points and at most {MAX_COORDINATES:,} coordinates")
    read = [rationals(point) for point in points]
    require(all(len(point) == n for point in read), f"each point needs {n} coordinates")
    return read_instance(kernel, n, witness.get("params")), read


def read_instance(kernel: Kernel, n: int, given: object, digits: int = MAX_DIGITS) -> Instance:
    """From the `params` of a record."""
    if not isinstance(given, Mapping) or given.keys() != kernel.variables.keys():
        raise Rejected(f"the witness must give exactly these parameters: {', '.join(kernel.variables) or 'none'}")
    scalars = {name: role for name, (role, shape) in kernel.variables.items() if shape == SCALAR}
    values = {
        name: (rationals if role == "member" else rational)(given[name], digits) for name, role in scalars.items()
    }
    lengths = {len(value) for value in values.values() if isinstance(value, tuple)}
    require(len(lengths) <= 1 and min(lengths, default=n) >= n, f"indexed parameters need one length, at least {n}")
    arrays = {
        name: shaped(given[name], shape, {**values, "n": n}, kernel.setting.kinds.get(name.rstrip("'")))
        for name, (_, shape) in kernel.variables.items()
        if shape != SCALAR
    }
    return Instance(kernel, n, values, arrays)


def _negative(instance: Instance, points: list[Point], witness: Record) -> Violation:
    weights = rationals(witness.get("weights"))
    require(len(weights) == len(points), "each point needs one weight")
    gram = EnclosedGram(instance, points)
    total = gram.quadratic_form(weights)
    require(not total >= 0, "the quadratic form is not negative")
    balls.sign(total)
    return Violation(instance.kernel, "weights", total, gram.took_limits)


def _asymmetric(instance: Instance, points: list[Point], witness: Record) -> Violation:
    require(len(points) == 2, "asymmetry takes two points")
    gram = EnclosedGram(instance, points)
    gap = gram.entry(0, 1) - gram.entry(1, 0)
    require(balls.sign(gap), "the kernel is symmetric at these points")
    return Violation(instance.kernel, "asymmetric", gap, gram.took_limits)


def _undefined(instance: Instance, points: list[Point], witness: Record) -> Violation:
    require(len(points) == 2, "an undefined value takes two points")
    require(not instance.arrays, "no rule shows that a vector or a matrix is outside the thin set")
    try:
        why = why_undefined(instance, *points)
    except PerhapsThin as doubt:
        if not is_pinned(instance):
            raise
        why = doubt.why
    return Violation(instance.kernel, "undefined", why=why)


_FORMS: dict[str, Callable[[Instance, list[Point], Record], Violation]] = {
    "weights": _negative,
    "asymmetric": _asymmetric,
    "undefined": _undefined,
}
