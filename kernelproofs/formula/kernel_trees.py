"""Small operations on the trees of kernels."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.properties import is_continuous_in
from kernelproofs.formula.setting import declare
from kernelproofs.formula.tree import (
    BINDERS,
    ONE,
    ZERO,
    Apply,
    Name,
    Node,
    Number,
    apply,
    map_children,
    number,
    substitute,
)

# Besides the functions whose rows say so, these are continuous wherever they have a value.
_CONTINUOUS = {"+", "neg", "*", "/", "min", "max", "list", "coordinate", "transpose", "dot", "norm", "norm1"}
_CONTINUOUS |= {"inv", "det", "trace", "normal"}


@cache
def _template(text: str) -> Node:
    return declare(1).read(text)


def formula(text: str, **parts: Node | int) -> Node:
    """A scalar formula or condition with trees in place of its names."""
    return substitute(_template(text), {k: number(v) if isinstance(v, int) else v for k, v in parts.items()})


def added(parts: Iterable[Node]) -> Node:
    terms = [part for part in parts if part != ZERO] or [ZERO]
    return apply("+", *terms) if len(terms) > 1 else terms[0]


def multiplied(parts: Iterable[Node]) -> Node:
    factors = [part for part in parts if part != ONE] or [ONE]
    return apply("*", *factors) if len(factors) > 1 else factors[0]


def negated(node: Node) -> Node:
    match node:
        case Apply("neg", (inner,)):
            return inner
        case Apply("*" | "/", (first, *rest)) if (turned := negated(first)).size < first.size:
            return replace(node, args=(turned, *rest))
    return apply("neg", node, shape=node.shape)


def root(node: Node) -> Node:
    match node:
        case Apply("^", (base, Number(exponent))) if exponent == 2:
            return base if isinstance(base, Apply) and base.op in ("norm", "abs") else apply("abs", base)
    return apply("sqrt", node)


def has_points(node: Node) -> bool:
    return not node.names.isdisjoint(POINTS)


def is_mixed(node: Node) -> bool:
    return node.names.issuperset(POINTS)


def has_dimension(node: Node) -> bool:
    """Whether the value may depend on n, by its name or through a size, as trace(I) does."""
    return "n" in node.names or any("n" in part.shape for part in node.walk())


def _moved(node: Node, names: Mapping[str, str]) -> Node:
    return substitute(
        node, {old.name: Name(names[old.name], shape=old.shape) for old in node.free if old.name in names}
    )


def mirrored(node: Node) -> Node:
    """With x and z exchanged."""
    return _moved(node, {"x": "z", "z": "x"})


def diagonal(node: Node) -> Node:
    """With x in place of z."""
    return _moved(node, {"z": "x"})


def replaced(node: Node, old: Node, new: Node) -> Node:
    """With `new` for each occurrence of `old`, except where a name of either is bound or is differentiated in."""
    if node == old:
        return new
    if isinstance(node, Apply) and node.op in (*BINDERS, "diff") and node.args[1].names & (old.names | new.names):
        return node
    return map_children(node, lambda child: replaced(child, old, new))


def is_continuous(node: Node, variables: Iterable[str] = POINTS) -> bool:
    """Whether the form of the formula makes it continuous in the variables wherever it is defined."""
    moving = frozenset(variables)

    def is_harmless(part: Apply) -> bool:
        moves = [not moving.isdisjoint(arg.names) for arg in part.args]
        match part:
            case Apply("^", (base, _)):
                return not moves[1] or (isinstance(base, Number) and base.value > 0)
            case Apply("sum" | "prod"):
                return not any(moves[2:])
        return not any(moves) or part.op in _CONTINUOUS or is_continuous_in(part.op, moves)

    return all(is_harmless(part) for part in node.walk() if isinstance(part, Apply))
