"""What the form of an integrand says about the quadrature rule that suits it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice, product

from kernelproofs.formula.balls import Undecided
from kernelproofs.formula.degrees import degree
from kernelproofs.formula.functions import EVERYWHERE, FUNCTIONS
from kernelproofs.formula.tree import SCALAR, Apply, Name, Node, Number, apply, number, substitute

_MAX_PLAIN_DEGREE, _MAX_TERMS = 8, 64
# These may have a corner or a jump inside their domains.
ROUGH = ("min", "max", *(name for name, row in FUNCTIONS.items() if row.is_total and row.analytic != EVERYWHERE))
_WAVES = ("sin", "cos", "tan", "sinc", "besselj")
# These are smooth and without poles, whatever their arguments.
_TAME = ("+", "neg", "*", "sin", "cos", "exp")


def _degree(node: Node, variable: Name) -> float:
    return degree(node, variable.names)


def terms(node: Node, variable: Name, indices: Callable[[Apply], Sequence[int]]) -> list[Node]:
    """The node multiplied out, except for polynomials of low degree. `indices` are those of a finite sum."""
    if not isinstance(node, Apply) or _degree(node, variable) <= _MAX_PLAIN_DEGREE:
        return [node]
    first, *others = node.args
    match node:
        case Apply("+", parts):
            found = [term for part in parts for term in terms(part, variable, indices)]
        case Apply("sum" | "prod", (_, Name(index), *limits)) if _can_unroll(first, limits, variable):
            parts = tuple(substitute(first, {index: number(k)}) for k in indices(node))
            unrolled = replace(node, op="+" if node.op == "sum" else "*", args=parts)
            found = terms(unrolled, variable, indices) if parts else [node]
        case Apply("^", (Apply("+" | "sum"), Number(count))) if count in (2, 3, 4):
            found = terms(apply("*", *[first] * int(count)), variable, indices)
        case Apply("neg" | "/" | "transpose" | "trace" | "diff"):
            found = [replace(node, args=(term, *others)) for term in terms(first, variable, indices)]
        case Apply("*" | "dot", parts):
            choices = product(*(terms(part, variable, indices) for part in parts))
            found = [replace(node, args=choice) for choice in islice(choices, _MAX_TERMS + 1)]
        case _:
            found = [node]
    if len(found) > _MAX_TERMS:
        raise Undecided("an integrand has too many terms")
    return found


def _can_unroll(body: Node, limits: Sequence[Node], variable: Name) -> bool:
    return not body.uses("diff") and not any(variable in limit.free or limit.uses("oo") for limit in limits)


def is_bump(node: Node, variable: Name) -> bool:
    """Whether it is a product of Gaussians, polynomials and waves, so that no second peak can hide in it."""
    match node:
        case _ if _degree(node, variable) < math.inf:
            return True
        case Apply("*" | "neg", factors):
            return all(is_bump(factor, variable) for factor in factors)
        case Apply("/" | "^", (first, second)) if variable not in second.free:
            return is_bump(first, variable) and (node.op == "/" or first.uses("exp", "normal"))
        case Apply("exp", (exponent,)):
            return _degree(exponent, variable) <= 2
        case Apply("sin" | "cos", (angle,)):
            return _degree(angle, variable) <= 1
        case Apply("normal", (point, mean, covariance)):
            return max(_degree(point, variable), _degree(mean, variable)) <= 1 and variable not in covariance.free
    return False


def only_wave(node: Node, variable: Name) -> Apply | None:
    """The sine or cosine of a linear term, if that is a factor and nothing else oscillates."""
    waves = [part for part in node.walk() if isinstance(part, Apply) and part.op in _WAVES and variable in part.free]
    if len(waves) != 1 or waves[0].op not in ("sin", "cos") or _degree(waves[0].args[0], variable) != 1:
        return None
    return waves[0] if waves[0] in _factors(node) else None


def _factors(node: Node) -> Sequence[Node]:
    match node:
        case Apply("*" | "neg", parts):
            return [factor for part in parts for factor in _factors(part)]
        case Apply("/", (top, _)):
            return _factors(top)
    return [node]


def linear_parts(node: Node, variable: Name) -> Iterator[Node]:
    """The linear terms at whose roots there may be a corner, a pole or a narrow peak."""
    if not isinstance(node, Apply) or _degree(node, variable) <= 1:
        return
    # A sum in a product counts too, as in exp(-(t - m)*(t - m)).
    sums = [part for part in node.args if node.op in ("*", "exp") and part.uses("+")]
    parts = _differences(node) or (sums if node.op in _TAME else node.args)
    yield from (part for part in parts if _degree(part, variable) == 1)
    for child in node.args:
        yield from linear_parts(child, variable)


def curved_parts(node: Node, variable: Name) -> Iterator[Node]:
    """The other terms at whose roots there is a corner or a pole."""
    for part in node.walk():
        match part:
            case Apply("abs" | "sign", (inner,)) | Apply("/", (_, inner)) | Apply("^", (inner, Name())):
                found = [_base(factor) for factor in _factors(inner)]
            case Apply("tan", (angle,)):
                found = [apply("cos", angle)]
            case Apply("min" | "max"):
                found = _differences(part)
            case _:
                found = []
        yield from (inner for inner in found if inner.shape == SCALAR and _degree(inner, variable) > 1)


def _base(node: Node) -> Node:
    match node:
        case Apply("^", (base, Number())):
            return base
    return node


def _differences(node: Apply) -> list[Node]:
    compared = node.args[:2] if node.op == "normal" else node.args if node.op in ("min", "max") else ()
    return [apply("+", a, apply("neg", b, shape=b.shape), shape=a.shape) for a, b in combinations(compared, 2)]
