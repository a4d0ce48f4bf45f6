"""Reads the arguments of `feature_map`."""

from __future__ import annotations

import numbers
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from kernelproofs.checker.features.problem import MAX_FEATURES, MAX_ORDER, MapQuestion
from kernelproofs.errors import InputError
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.limits import MAX_DIGITS, constant
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.setting import declare
from kernelproofs.readers.parameters import values_by_name


def read_question(kernel: Kernel, params: object) -> MapQuestion:
    if (dim := kernel.dim) == "n":
        raise InputError("a feature map needs a whole number for dim")
    if dim > MAX_FEATURES:
        raise InputError(f"the map is too large to write down: dim is {dim:,}, and the limit is {MAX_FEATURES:,}")
    values: dict[str, Fraction | list[Fraction]] = {
        name: _read_each(name, v, dim) if name in kernel.per_feature else _read_rational(v, f"the parameter {name}")
        for name, v in values_by_name(params, kernel.parameters).items()
    }
    return MapQuestion(kernel, values)


def _read_rational(value: object, place: str) -> Fraction:
    """A float stands for the shortest decimal that rounds to it, so 0.1 is 1/10."""
    if isinstance(value, numbers.Real | Decimal | str) and not isinstance(value, bool):
        with suppress(ValueError):
            if (exact := constant(declare(1).read(str(value)))) is not None:
                if max(abs(exact.numerator), exact.denominator) < 10**MAX_DIGITS:
                    return exact
    need = f'a finite number or a rational string such as "2/3", of at most {MAX_DIGITS:,} digits'
    raise InputError(f"{place} must be {need}, not {quoted(value)}")


def read_order(order: object) -> int | None:
    if order is None:
        return None
    if isinstance(order, bool) or not isinstance(order, numbers.Integral) or not 0 <= int(order) <= MAX_ORDER:
        raise InputError(f"order must be a whole number from 0 to {MAX_ORDER}, not {quoted(order)}")
    return int(order)


def read_radius(radius: object) -> Fraction | None:
    if radius is None:
        return None
    if (value := _read_rational(radius, "radius")) <= 0:
        raise InputError(f"radius must be positive, not {quoted(radius)}")
    return value


def _read_each(name: str, value: object, dim: int) -> list[Fraction]:
    """One number stands for every coordinate."""
    entries = value.split(",") if isinstance(value, str) else list(value) if isinstance(value, Iterable) else [value]
    if len(entries) not in (1, dim):
        raise InputError(f"the parameter {name} needs one value or {dim}, not {len(entries)}")
    return [_read_rational(entry, f"the parameter {name}") for entry in entries] * (dim // len(entries))
