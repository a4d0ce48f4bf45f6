"""Reads the formulas in the rows of `functions`, in any arithmetic or as trees."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Generic, TypeVar

from kernelproofs.formula.functions import Function, row
from kernelproofs.formula.parser import parse
from kernelproofs.formula.tree import Apply, Name, Node, Number, apply, conjuncts

T = TypeVar("T")


@dataclass(frozen=True)
class Arithmetic(Generic[T]):
    """`operate` applies a function, `+`, `*`, `/`, `^`, `neg` or `pi`, given by its name."""

    number: Callable[[Fraction], T]
    operate: Callable[..., T]

    def value(self, formula: str | Node, function: Function, args: Sequence[T]) -> T:
        """One of the function's formulas, at these arguments."""
        match _parsed(formula) if isinstance(formula, str) else formula:
            case Number(value):
                return self.number(value)
            case Name(name):
                return self.operate(name) if name == "pi" else args[function.arguments.index(name)]
            case Apply("()", (inner,)):
                return self.value(inner, function, args)
            case Apply("call", (Name(op), *parts)) | Apply(op, [*parts]):
                return self.operate(op, *(self.value(part, function, args) for part in parts))
        raise TypeError(f"not a formula: {formula}")


TREES = Arithmetic[Node](Number, apply)
_parsed = cache(parse)


@cache
def domain(function: Function) -> list[list[tuple[Node, str]]]:
    """For each case of the domain, formulas that must be `> 0`, `>= 0`, `!= 0` or `integer`."""
    return [list(map(_against_zero, conjuncts(parse(case)))) for case in function.domain]


def _against_zero(condition: Node) -> tuple[Node, str]:
    assert isinstance(condition, Apply)
    if condition.op == "integer":
        return condition.args[0], "integer"
    high, low = condition.args[::-1] if "<" in condition.op else condition.args
    return apply("+", high, apply("neg", low)), condition.op.replace("<", ">")


def _stated(text: str | None, node: Apply) -> Node | None:
    return None if text is None else TREES.value(text, row(node.op), node.args)


def definition(node: Apply) -> Node | None:
    return _stated(row(node.op).definition, node)


def pole(node: Apply) -> Node | None:
    """What must not be 0 for this application of a function to have a value."""
    return _stated(row(node.op).pole, node)


def same_sign(node: Apply) -> Node | None:
    """A simpler formula with the same sign, and so the same zeros, wherever the node has a value."""
    return _stated(row(node.op).sign, node)


def analytic_where(node: Apply) -> Node | None:
    """A comparison under which a function of one argument is analytic."""
    return _stated(row(node.op).analytic, node) if len(node.args) == 1 else None


def is_continuous_in(name: str, moving: Sequence[bool]) -> bool:
    """Whether the function is continuous wherever it has a value, as the marked arguments move."""
    function = row(name)
    return len(moving) == len(function.arguments) and all(
        argument in function.continuous for argument, moves in zip(function.arguments, moving, strict=True) if moves
    )


def is_continuous_on_open_domain(name: str) -> bool:
    """In all its arguments. Then it has values near each point at which it has one."""
    function = row(name)
    is_open = all(relation in (">", "!=") for case in domain(function) for _, relation in case)
    return function.continuous == function.arguments and (function.is_total or (is_open and bool(function.domain)))
