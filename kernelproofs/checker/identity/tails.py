"""Encloses a series at a point by the ratio test, for counterexamples where it has no closed form.

If |t(k+1)| <= q |t(k)| for all k > N, with q < 1, the terms after N sum to at most |t(N+1)|/(1 - q).
"""

from __future__ import annotations

from fractions import Fraction

from kernelproofs.algebra import display, powers, zero
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.terms import of, symbol
from kernelproofs.algebra.translate import Translator
from kernelproofs.checker.identity.points import UNCERTAIN, Point, needs_calculus
from kernelproofs.checker.records import Record
from kernelproofs.formula import balls
from kernelproofs.formula.limits import constant
from kernelproofs.formula.tree import (
    BINDERS,
    INFINITY,
    ONE,
    SCALAR,
    Apply,
    Name,
    Node,
    apply,
    map_children,
    number,
    substitute,
)
from kernelproofs.rejection import require


def enclosed(statement: Node, point: Point, tail: Record) -> Node:
    """With each series cut after tail["terms"], plus a ball. tail["ratio"] is q."""
    require("e" not in tail["ratio"].lower(), "a ratio has no exponent")  # 1e-9999999999 would never be written out
    count, ratio = tail["terms"], Fraction(tail["ratio"][:20])
    require(type(count) is int and 0 < ratio < 1, "a tail needs a count and a ratio below 1")

    def cut(node: Node) -> Node:
        match node:
            case Apply("sum", (body, Name() as index, first, last)) if last == INFINITY and body.shape == SCALAR:
                start = constant(first)
                require(start is not None and start <= count, "the series must start at a number")
                require(error := next(errors, None), "there are too many series")
                assert error is not None
                _require_ratio(body, index, count, ratio, point)
                following = substitute(body, {index.name: number(count + 1)})
                return apply(
                    "+",
                    apply("sum", body, index, first, number(count)),
                    apply("*", error, following, number(1 / (1 - ratio))),
                )
            case Apply(op) if op in BINDERS:
                return node
        return map_children(node, cut)

    require(not statement.uses("diff"), "only series can be enclosed")
    errors = iter(UNCERTAIN)
    result = cut(statement)
    require(not needs_calculus(result), "only series can be enclosed")
    return result


def _require_ratio(body: Node, index: Name, count: int, bound: Fraction, point: Point) -> None:
    facts = Facts(point.setting.dim)
    for name, value in [*point.values.items(), ("n", balls.exact(point.n))]:
        if name != index.name and balls.is_exact(value):
            facts.assume(symbol(name) - balls.fraction(value), "==")
    facts.assume(symbol(index.name), "integer")
    facts.assume(symbol(index.name) - count, ">")
    translator = Translator(facts, point.setting.kinds)
    term, following = translator.scalar(body), translator.scalar(substitute(body, {index.name: apply("+", index, ONE)}))
    for atom in term.atoms():
        if atom.kind in ("trace", "det") and index.name not in atom.free and not any(n[0] == "#" for n in atom.free):
            value = point.evaluator(display.as_tree(scalar := of(atom)))
            if balls.is_exact(value):
                facts.assume(scalar - balls.fraction(value), "==")
    ratio = zero.standard(powers.divide(following, term, facts), facts)
    require(facts.shows(bound - ratio, ">=") and facts.shows(ratio + bound, ">="), "the terms may shrink too slowly")
