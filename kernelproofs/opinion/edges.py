"""The places where a statement is most likely to fail, at which instances are aimed."""

from __future__ import annotations

from collections.abc import Iterator

from kernelproofs.formula.functions import FUNCTIONS
from kernelproofs.formula.tree import BINDERS, ZERO, Apply, Node, apply
from kernelproofs.opinion.calculus import CALCULUS

_CHANGING_AT_ZERO = {"^", "sinc"} | {
    name
    for name, row in FUNCTIONS.items()
    if row.arguments == ("t",) and (row.pole == "t" or row.analytic in ("t > 0", "t != 0"))
}


def edges(node: Node, bound: frozenset[Node] = frozenset()) -> Iterator[Node]:
    """Equations that say where a part of the statement vanishes, changes its form, or only just holds."""
    if not isinstance(node, Apply):
        return
    match node:
        case Apply("min" | "max" | "<" | ">" | "!=", (left, right, *_)):
            sides = left, right
        case Apply("integral", (_, _, left, right)):
            sides = left, right
        case Apply("/", (_, part)):
            sides = part, ZERO
        case Apply("inv", (part,)):
            sides = apply("det", part), ZERO
        case _:
            sides = node.args[0] if node.op in _CHANGING_AT_ZERO else ZERO, ZERO
    edge = apply("==", *sides)
    if edge.free and not edge.free & bound and not edge.uses(*CALCULUS):
        yield edge
    for position, child in enumerate(node.args):
        yield from edges(child, bound | {node.args[1]} if node.op in BINDERS and position == 0 else bound)


def greater_first(statement: Node) -> Node | None:
    """An inequality without calculus, with its greater side first."""
    match statement:
        case Apply("<" | "<=", (low, high)) | Apply(">" | ">=", (high, low)) if not statement.uses(*CALCULUS):
            return apply(">=", high, low)
    return None
