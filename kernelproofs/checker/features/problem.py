"""The kernel whose features are wanted: read, given its parameter values, and written in coordinates."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

from kernelproofs.algebra import conditions
from kernelproofs.algebra.terms import Stuck
from kernelproofs.algebra.translate import Translator
from kernelproofs.checker.features.coordinates import Coordinates, in_small_powers, names
from kernelproofs.checker.features.size import MAX_FEATURES, MAX_ORDER, products, require_small
from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.domains import membership
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.kernel import POINTS, Kernel, read_kernel
from kernelproofs.formula.limits import MAX_DIGITS, constant
from kernelproofs.formula.printer import show
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.setting import declare
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import ONE, SCALAR, ZERO, Apply, Node, apply, map_children, number, substitute
from kernelproofs_solvers.lazy import cached_property


class NoMap(InputError):
    """The kernel was read, but no map was found. A counterexample may explain why."""


class MapQuestion:
    """`tree` is the kernel as written, with the values put in. `flat` is the same in coordinates."""

    def __init__(self, text: str, dim: Any, domain: str, assume: Iterable[str], params: object) -> None:
        self.given = read_kernel(text, dim, domain, assume)
        if self.given.dim == "n":
            raise InputError("a feature map needs a whole number for dim")
        self.dim, self.domain = int(dim), domain
        if self.dim > MAX_FEATURES:
            raise InputError(f"the map is too large to write down: dim is {dim:,}, and the limit is {MAX_FEATURES:,}")
        self.params = _read_params(params, self.given)
        scalars = {name: number(value) for name, value in self.params.items() if isinstance(value, Fraction)}
        members = {name: list(map(number, value)) for name, value in self.params.items() if isinstance(value, list)}
        self._values, self._coordinates = {**scalars, "n": number(self.dim)}, Coordinates(self.dim, members)
        self.assumed = list(self._open_assumptions())
        self.tree = substitute(self.given.tree, self._values)
        require_small(products(self.tree, self.dim), "lower the degree or the dimension")

    def _open_assumptions(self) -> Iterator[Node]:
        for condition in self.given.setting.conditions:
            for part in self._coordinates.conditions(substitute(condition, self._values)):
                if part.names:
                    yield part
                elif not _holds(part):
                    raise InputError(f"the values in params break the assumption {show(condition)}")

    @cached_property
    def xs(self) -> list[str]:
        return names("x", self.dim)

    @cached_property
    def zs(self) -> list[str]:
        return names("z", self.dim)

    @cached_property
    def flat(self) -> Node:
        return in_small_powers(self._factors_apart(self.in_coordinates(self.tree)))

    def in_coordinates(self, node: Node) -> Node:
        return self._coordinates(node)

    def _factors_apart(self, node: Node) -> Node:
        """Divides by, and takes the root of, each factor alone. Multiplied out, f(x) f(z) is too large to factor."""
        match node := map_children(node, self._factors_apart):
            case Apply("/", (top, Apply("*", factors))) if _are_scalars(factors) and any(f.uses("+") for f in factors):
                return build("*", top, *(apply("/", ONE, factor) for factor in factors))
            case Apply("sqrt" | "^" as op, (Apply("*", factors), *power)) if _are_scalars(factors):
                if any(f.uses("+") for f in factors) and all(map(self._is_nonnegative, factors)):
                    return apply("*", *(apply(op, factor, *power) for factor in factors))
        return node

    def _is_nonnegative(self, node: Node) -> bool:
        with suppress(Stuck):
            return conditions.holds(apply(">=", node, ZERO), self.translator)
        return False

    @property
    def symbolic(self) -> list[str]:
        """The parameters that have no value."""
        return [name for name in self.given.parameters if name not in self.params]

    @cached_property
    def free_parameters(self) -> frozenset[str]:
        """The names that the kernel and its assumptions leave open, with l[i] as l_1, l_2, ..."""
        return self.flat.names.union(*(condition.names for condition in self.assumed)) - {*self.xs, *self.zs}

    @property
    def kernel(self) -> Kernel:
        """The kernel in the parameters that are left, none with an index."""
        tree = self.flat if self.given.per_feature else self.tree
        return Kernel(tree, replace(self.given.setting, conditions=tuple(self.assumed)), self.domain)

    def membership(self, point: str) -> list[Node]:
        stated = membership(self.domain, point, self.given.setting)
        return [part for c in stated for part in self._coordinates.conditions(substitute(c, self._values))]

    @cached_property
    def conditions(self) -> list[Node]:
        return [*self.assumed, *(condition for point in POINTS for condition in self.membership(point))]

    @cached_property
    def translator(self) -> Translator:
        return conditions.scope(self.dim, {}, self.conditions)


def _are_scalars(nodes: Iterable[Node]) -> bool:
    return all(node.shape == SCALAR for node in nodes)


def _holds(condition: Node) -> bool:
    with balls.precision(256), suppress(ArithmeticError):
        return Evaluator(1, {}).holds(condition)
    return False


def read_rational(value: object, place: str) -> Fraction:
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
    if (value := read_rational(radius, "radius")) <= 0:
        raise InputError(f"radius must be positive, not {quoted(radius)}")
    return value


def _read_params(params: object, kernel: Kernel) -> dict[str, Fraction | list[Fraction]]:
    if params is not None and not isinstance(params, Mapping):
        raise InputError(f"params must map each parameter's name to its value, not {quoted(params)}")
    values: dict[str, Fraction | list[Fraction]] = {}
    for given, value in (params or {}).items():
        if (name := "gamma" if given == "γ" else given) not in kernel.parameters:
            known = f"its parameters are {', '.join(kernel.parameters)}" if kernel.parameters else "it has none"
            raise InputError(f"params names {quoted(given)}, which is not a parameter of the kernel; {known}")
        read = _read_each(name, value, int(kernel.dim)) if name in kernel.per_feature else None
        values[name] = read or read_rational(value, f"the parameter {name}")
    return values


def _read_each(name: str, value: object, dim: int) -> list[Fraction]:
    """One number stands for every coordinate."""
    entries = value.split(",") if isinstance(value, str) else list(value) if isinstance(value, Iterable) else [value]
    if len(entries) not in (1, dim):
        raise InputError(f"the parameter {name} needs one value or {dim}, not {len(entries)}")
    return [read_rational(entry, f"the parameter {name}") for entry in entries] * (dim // len(entries))
