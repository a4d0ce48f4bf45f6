"""Counts features before any is written, so that a map too large is refused at once."""

from __future__ import annotations

import math
from collections import Counter
from contextlib import suppress
from decimal import Decimal

from kernelproofs import budget
from kernelproofs.algebra.terms import Scalar, Stuck
from kernelproofs.checker.features.problem import MAX_FEATURES, MapQuestion, NoMap
from kernelproofs.checker.features.profile import SeriesProfile
from kernelproofs.checker.features.record import read_map
from kernelproofs.checker.features.series import Truncation
from kernelproofs.checker.records import Record
from kernelproofs.errors import InputError
from kernelproofs.formula import degrees
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.limits import constant
from kernelproofs.formula.tree import SCALAR, Apply, Node, apply, map_children, number

_COUNTLESS = 10**1000


def require_small_kernel(problem: MapQuestion) -> None:
    _require_small(products(_with_plain_exponents(problem.tree), problem.dim), "lower the degree or the dimension")


def require_small_series(series: Truncation) -> None:
    features = 0
    for degree in range(series.order + 1):
        features += _features(series.profile, coefficient := series.coefficient(degree), degree)
        if len(coefficient.terms) > MAX_FEATURES:
            raise InputError(
                f"the map is too large to write down: {features:,} features by order {degree}; lower the order"
            )
    _require_small(features, "lower the order or the dimension")


def require_small_record(record: Record) -> None:
    """Spares the checker from multiplying out, until its time is up, what no list of features could equal."""
    found = read_map(record)
    require_small_kernel(found.separator.problem)
    if found.order is not None:
        with suppress(NoMap, Stuck):  # the checker says what is wrong
            require_small_series(Truncation(SeriesProfile(found.separator), found.order))


def _features(profile: SeriesProfile, coefficient: Scalar, degree: int) -> int:
    """At most how many features one degree of a series has. Polynomial pieces share the monomials of that degree."""
    counts, pieces, separator = Counter[tuple[str, ...]](), profile.pieces, profile.separator
    parts = {name: list(map(separator.parts, piece.value.terms)) for name, piece in pieces.items()}
    ranks = {name: min(len({p.first for p in own}), len({p.second for p in own})) for name, own in parts.items()}
    for factors in {tuple(f for f in factors if f[0].free & pieces.keys()) for factors in coefficient.terms}:
        budget.tick()
        scaling = tuple(base.args[0] for base, _ in factors if not pieces[base.args[0]].degree)
        counts[scaling] += math.prod(multisets(ranks[base.args[0]], power.whole or 0) for base, power in factors)
    if any(separator.monomial_part(part.first)[1] for name in pieces if pieces[name].degree for part in parts[name]):
        return counts.total()
    monomials = multisets(separator.problem.dim, degree)
    return sum(min(count, monomials * math.prod(ranks[name] for name in names)) for names, count in counts.items())


def _require_small(size: int, advice: str) -> None:
    if size > MAX_FEATURES:
        count = f"up to {size:,}" if size < 10**24 else f"up to {Decimal(size):.2e}"
        count = count if size < _COUNTLESS else "perhaps over 1e+1000"
        raise InputError(
            f"the map is too large to write down: {count} features, and the limit is {MAX_FEATURES:,}; {advice}"
        )


def multisets(kinds: int, count: int) -> int:
    """The number of monomials of degree `count` in so many variables."""
    return _COUNTLESS if min(kinds, count) > 2_000 else min(math.comb(kinds + count - 1, count), _COUNTLESS)


def products(node: Node, dim: int) -> int:
    """At most how many products f(x) g(z) multiplying out gives. A power series counts as one."""
    if not isinstance(node, Apply) or not node.names >= {*POINTS}:
        return 1
    most = _COUNTLESS
    with suppress(OverflowError):  # the degree is infinite unless the formula is a polynomial in x
        most = multisets(dim + 1, int(degrees.degree(node, frozenset(["x"]))))
    return min(_products(node, dim), most)


def _products(node: Apply, dim: int) -> int:
    match node:
        case Apply("^", (Apply("norm", (vector,)), exponent)) if (count := _natural(exponent)) and count % 2 == 0:
            return products(apply("^", apply("dot", vector, vector), number(count // 2)), dim)
        case Apply("^", (base, exponent)) if count := _natural(exponent):
            return multisets(products(base, dim), count)
        case Apply("sum" | "prod" as op, (body, _, first, last)):
            count = max(1, (_natural(last) or 0) - (_natural(first) or 0) + 1)
            each = products(body, dim)
            return each * count if op == "sum" else each ** min(count, 4_000)
    parts = [products(arg, dim) for arg in node.args]
    match node.op:
        case "+":
            return sum(parts)
        case "dot":
            return int(node.args[0].shape[0]) * math.prod(parts) if max(parts) == 1 else dim + 2
        case "*" | "/" | "neg":
            return math.prod(parts) * (
                1 if all(arg.shape == SCALAR for arg in node.args) or node.shape != SCALAR else dim
            )
    if max(parts) > MAX_FEATURES:
        return max(parts)
    return 2 if node.op in ("sin", "cos", "sinh", "cosh") else 1


def _with_plain_exponents(node: Node) -> Node:
    """`degree` reads the exponent 3, but not 4 - 1."""
    match node := map_children(node, _with_plain_exponents):
        case Apply("^", (base, exponent)) if count := _natural(exponent):
            return apply("^", base, number(count), shape=node.shape)
    return node


def _natural(node: Node) -> int | None:
    value = constant(node)
    return int(value) if value is not None and value >= 0 and value.denominator == 1 else None
