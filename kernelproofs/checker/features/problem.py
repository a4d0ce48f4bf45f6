"""The kernel whose features are wanted: given its parameter values and written in coordinates."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from kernelproofs.algebra import conditions
from kernelproofs.algebra.terms import Stuck
from kernelproofs.algebra.translate import Translator
from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.coordinates import Coordinates, in_small_powers, names
from kernelproofs.formula.domains import membership
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.kernel import POINTS, Kernel
from kernelproofs.formula.printer import show
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import ONE, SCALAR, ZERO, Apply, Node, apply, map_children, number, substitute
from kernelproofs_solvers.lazy import cached_property

MAX_FEATURES = 5_000
MAX_ORDER = 200


class NoMap(InputError):
    """The kernel was read, but no map was found. A counterexample may explain why."""


class MapQuestion:
    """`tree` is the kernel as written, with the values put in. `flat` is the same in coordinates.

    The `symbolic` parameters are those with no value.
    """

    def __init__(self, given: Kernel, params: Mapping[str, Fraction | list[Fraction]]) -> None:
        self.given, self.params, self.dim, self.domain = given, params, int(given.dim), given.domain
        self.xs, self.zs = names("x", self.dim), names("z", self.dim)
        self.symbolic = [name for name in given.parameters if name not in params]
        scalars = {name: number(value) for name, value in params.items() if isinstance(value, Fraction)}
        members = {name: list(map(number, value)) for name, value in params.items() if isinstance(value, list)}
        self._values, self.in_coordinates = {**scalars, "n": number(self.dim)}, Coordinates(self.dim, members)
        self.assumed = list(self._open_assumptions())
        self.tree = substitute(self.given.tree, self._values)

    def _open_assumptions(self) -> Iterator[Node]:
        for condition in self.given.setting.conditions:
            for part in self.in_coordinates.conditions(substitute(condition, self._values)):
                if part.names:
                    yield part
                elif not _holds(part):
                    raise InputError(f"the values in params break the assumption {show(condition)}")

    @cached_property
    def flat(self) -> Node:
        return in_small_powers(self._factors_apart(self.in_coordinates(self.tree)))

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
        return [part for c in stated for part in self.in_coordinates.conditions(substitute(c, self._values))]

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
