"""Which members of a family such as `l[i]` exist, and so what an assumption on every member covers.

A family has a member for each coordinate, and for each index at which the question reads it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from kernelproofs.formula.tree import BINDERS, DIMENSION, ONE, Apply, Name, Node


@dataclass(frozen=True)
class Members:
    """The members of a family from one index to another. There may be none."""

    family: str
    first: Node
    last: Node


def members_in(node: Node) -> list[Apply]:
    return [part for part in node.walk() if isinstance(part, Apply) and part.op == "member"]


def is_uniform(condition: Node, index: Node) -> bool:
    """Whether the index serves only as a subscript: `l[i] > c` is uniform, and `l[i] > i` is not.

    A family that meets such a condition still does when it is extended by copies of a member. So it is
    safe to use the condition at any index.
    """
    parts = list(condition.walk())
    subscripts = [part.args[1] for part in parts if isinstance(part, Apply) and part.op in ("member", "coordinate")]
    return parts.count(index) == subscripts.count(index)


def members_read(node: Node, sums: tuple[Apply, ...] = ()) -> Iterator[Members]:
    """Members without which the formula has no value. `sums` are those that enclose it."""
    match node:
        case Apply("member", (Name(family), index)):
            own = [around for around in sums if around.args[1] == index][-1:]
            first, last = own[0].args[2:] if own else (index, index)
            is_reached = all(around in own or around.args[2:] == (ONE, DIMENSION) for around in sums)
            if is_reached and not any(around.args[1] in first.free | last.free for around in sums):
                yield Members(family, first, last)
        case Apply("sum" | "prod", (body, *_)) if not any(limit.uses("oo") for limit in node.args[2:]):
            yield from members_read(body, (*sums, node))
        case Apply(op, args) if op not in BINDERS:
            for arg in args:
                yield from members_read(arg, sums)
