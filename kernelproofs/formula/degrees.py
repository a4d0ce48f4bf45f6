"""How a formula depends on some of its names, as far as its form shows."""

from __future__ import annotations

import math

from kernelproofs.formula.tree import Apply, Name, Node, Number

_LINEAR = ("+", "neg", "transpose", "trace", "list")


def degree(node: Node, names: frozenset[str]) -> float:
    """As a polynomial in the names together, at most. Infinite if it is none.

    For a family or a declared function, the variables are its values.
    """
    match node:
        case _ if names.isdisjoint(node.names):
            return 0
        case Name():
            return 1
        case Apply("*" | "dot", factors):
            return sum(degree(factor, names) for factor in factors)
        case Apply("/" | "coordinate" | "member" | "call", (first, *others)) if are_fixed(others, names):
            return degree(first, names)
        case Apply("^", (Apply("norm", (base,)), Number(count))) if count > 0 and count % 2 == 0:
            return int(count) * degree(base, names)
        case Apply("^", (base, Number(count))) if count > 0 and count.denominator == 1:
            return int(count) * degree(base, names)
        case Apply("sum", (body, index, *limits)) if are_fixed(limits, names) and not node.uses("oo"):
            return degree(body, names - index.names)
        case Apply(op, args) if op in _LINEAR:
            return max(degree(arg, names) for arg in args)
    return math.inf


def are_fixed(nodes: list[Node], names: frozenset[str]) -> bool:
    return all(names.isdisjoint(node.names) for node in nodes)


def is_convex(node: Node, names: frozenset[str]) -> bool:
    """Whether the scalar is a sum of affine terms, and of lengths and even powers of affine terms."""
    match node:
        case _ if degree(node, names) <= 1:
            return True
        case Apply("+", terms):
            return all(is_convex(term, names) for term in terms)
        case Apply("abs" | "norm" | "norm1", (inner,)):
            return degree(inner, names) <= 1
        case Apply("dot", (inner, other)):
            return inner == other and degree(inner, names) <= 1
        case Apply("^", (Apply("abs" | "norm") as length, Number(count))) if count >= 1:
            return is_convex(length, names)
        case Apply("^", (inner, Number(count))):
            return count % 2 == 0 and degree(inner, names) <= 1
    return False
