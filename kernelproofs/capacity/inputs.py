"""Reads points, parameters and labels as exact numbers."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

from kernelproofs.checker.records import Record
from kernelproofs.checker.shattering.sample import PointSet, shown, text
from kernelproofs.errors import InputError
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.instance import Instance, Parameter, Point, parameters_of
from kernelproofs.formula.kernel import NAMED_KERNELS, read_kernel
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.tree import Dimension
from kernelproofs.readers import dispatch
from kernelproofs.readers.parameters import values_by_name

MAX_POINTS = 1_000_000
_HUGE_EXPONENT = re.compile(r"[eE][-+]?0*[1-9][0-9_]{4}")

Params = Mapping[str, Any] | None


def read_sample(points: Any, kernel: object, bias: object, params: Params, domain: str) -> tuple[PointSet, Record]:
    """The sample, and the question as a record states it, less the points."""
    read, source = read_points(points), dispatch.read(kernel)
    source.dimension(len(read[0]))
    claim, domain = source.text, source.domain(domain)
    instance = read_instance(claim, len(read[0]), domain, params)
    for point in read if DOMAINS[domain].conditions else ():
        if not instance.contains(point):
            raise InputError(f"the point {shown(point)} is outside the domain {domain}")
    values = {name: texts(value) for name, value in instance.params.items()}
    question = {"claim": claim, "dim": instance.n, "domain": domain, "params": values, "bias": read_bias(bias)}
    return PointSet(instance, read, read_bias(bias)), question


def texts(value: Parameter) -> str | list[str]:
    return [text(entry) for entry in value] if isinstance(value, tuple) else text(value)


def read_bias(bias: object) -> bool:
    if type(bias).__name__ != "bool":  # Python's or NumPy's
        raise InputError(f"bias must be True or False, not {quoted(bias)}")
    return bool(bias)


def read_count(name: str, value: object, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {quoted(value)}")
    return int(value)


def read_instance(claim: str, dim: Dimension, domain: str, params: Params) -> Instance:
    """A name takes `SVC`'s degree and coef0, and gamma = 1/dim, unless `params` has them."""
    kernel, n = read_kernel(claim, dim, domain), 1 if dim == "n" else dim
    indexed = parameters_of(kernel)
    given = values_by_name(params, indexed)
    if claim in NAMED_KERNELS:
        given = {"gamma": Fraction(1, n), "degree": 3, "coef0": 0, **given}
    if missing := [name for name in indexed if name not in given]:
        raise InputError(f"the kernel's parameter {missing[0]} has no value; give it in params")
    return Instance(kernel, n, {name: _parameter(name, given[name], n if indexed[name] else 0) for name in indexed})


def _parameter(name: str, value: object, length: int) -> Parameter:
    """One number stands for all features of a parameter with an index."""
    if not length:
        return read_number(value, f"the parameter {name}")
    return tuple(read_number(entry, f"the parameter {name}") for entry in _entries(value) or [value] * length)


def read_points(points: Any) -> tuple[Point, ...]:
    """Rows of numbers, as lists, an array, a sparse matrix or a data frame. Bare numbers are points on a line."""
    rows = _entries(points)
    if not rows or len(rows) > MAX_POINTS:
        raise InputError(f"points must be a list of 1 to {MAX_POINTS:,} points, each a list of numbers")
    read = tuple(_point(row, f"point {index + 1}") for index, row in enumerate(rows))
    for index, point in enumerate(read):
        if not point or len(point) != len(read[0]):
            sizes = f"point {index + 1} has {len(point)}" + (f" and point 1 has {len(read[0])}" if index else "")
            raise InputError(f"the points need one number of coordinates, at least 1, but {sizes}")
    return read


def _point(row: object, place: str) -> Point:
    entries = _entries(row)
    return tuple(read_number(entry, place) for entry in ([row] if entries is None else entries))


def _entries(value: Any) -> list[Any] | None:
    if hasattr(value, "toarray"):
        value = value.toarray()
    elif hasattr(value, "itertuples"):
        value = value.itertuples(index=False)  # column by column, so that integers do not become floats
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else None


def read_number(value: Any, place: str) -> Fraction:
    """An integer, a fraction, a string such as "2/3" or "0.1", or a float as the binary number that it is."""
    value = value.item() if hasattr(value, "item") and getattr(value, "ndim", 1) == 0 else value
    with suppress(ValueError, ArithmeticError):
        if isinstance(value, numbers.Rational):
            return Fraction(int(value.numerator), int(value.denominator))
        if isinstance(value, str | Decimal):
            if not _HUGE_EXPONENT.search(str(value)):
                return Fraction(value)
        elif hasattr(value, "as_integer_ratio"):
            return Fraction(*value.as_integer_ratio())
    need = 'a finite integer, fraction, float or rational string such as "2/3"'
    raise InputError(f"{place} has {quoted(value)}, which is not {need}")


def read_labels(labels: Any, count: int) -> list[int]:
    """As 1 and -1. False and 0 stand for -1."""
    entries = _entries(labels)
    if entries is None or len(entries) != count:
        raise InputError(f"labels must list one label for each of the {count} points")
    if not any(all(entry in allowed for entry in entries) for allowed in ((1, -1), (1, 0))):
        raise InputError("labels must be 1 and -1, or 1 and 0, or True and False")
    return [1 if entry == 1 else -1 for entry in entries]
