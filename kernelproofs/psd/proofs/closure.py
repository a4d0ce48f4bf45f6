"""Strategies that follow the formula as it is written: its terms, factors, powers and sums over an index."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, islice

from kernelproofs.algebra import terms
from kernelproofs.algebra.display import as_tree
from kernelproofs.checker.kernel.inference import Theorem
from kernelproofs.formula.kernel_trees import added, has_points, is_mixed, mirrored, multiplied, negated
from kernelproofs.formula.tree import ONE, Apply, Node, apply, number
from kernelproofs.psd.proofs.parts import MINUS_ONE, Power, calls, factors_of, is_separable, joined, terms_of
from kernelproofs.psd.proofs.prover import Candidates, Prover

_MAX_GROUPS = 40
_NOISE = 1e-9


def scaled(p: Prover, theorem: Theorem | None, c: Node) -> Theorem | None:
    return theorem if c == ONE else p.apply("scale", [theorem], c=c)


def _in_groups(
    p: Prover, wanted: str, rule: str, join: Callable[[Sequence[Node]], Node], parts: list[Node]
) -> Candidates:
    """Each part alone, or else the first that fails together with a few of the others."""
    failed = next((k for k, part in enumerate(parts) if not p.prove(wanted, part)), None)
    if failed is None:
        yield p.apply(rule, (p.prove(wanted, part) for part in parts))
        return
    others = [k for k in range(len(parts)) if k != failed]
    groups = (group for size in range(1, len(others)) for group in combinations(others, size))
    for group in islice(groups, _MAX_GROUPS):
        together = join([part for k, part in enumerate(parts) if k == failed or k in group])
        yield p.apply(
            rule, map(partial(p.prove, wanted), [together, join([parts[k] for k in others if k not in group])])
        )


def by_terms(wanted: str, p: Prover, node: Node) -> Candidates:
    parts = terms_of(node)
    if len(parts) < 2 or not has_points(node):
        return
    # A term in one point is seldom valid alone, so those are proved together; failing that, all terms of finite rank.
    simple, rest = _gathered(parts, lambda part: not is_mixed(part))
    if len(simple + rest) > 1:
        yield p.apply("sum", (p.prove(wanted, part) for part in simple + rest))
    simple, rest = _gathered(parts, lambda part: is_separable(p.value(part)))
    if len(rest + simple) > 1:
        yield from _in_groups(p, wanted, "sum", added, rest + simple)


def _gathered(parts: list[Node], is_simple: Callable[[Node], bool]) -> tuple[list[Node], list[Node]]:
    """The sum of the simple parts, if there are any, and the other parts."""
    simple = list(filter(is_simple, parts))
    return [added(simple)] if simple else [], [part for part in parts if part not in simple]


def by_constant(wanted: str, p: Prover, node: Node) -> Candidates:
    factors = factors_of(p, node)
    c, rest = (joined(f for f in factors if has_points(f.base) == varying) for varying in (False, True))
    if c == ONE or rest == ONE:
        return
    if p.facts.side(p.value(c)) == -1:
        c, rest = negated(c), negated(rest)
    if rest != node:
        yield scaled(p, p.prove(wanted, rest), ONE if p.value(c) == terms.ONE else as_tree(p.value(c)))


def by_orientation(p: Prover, node: Node) -> Candidates:
    """With each sum among the factors turned so that it is positive on the diagonal."""
    factors = factors_of(p, node)
    sums = (
        f for f in factors if len(factors) > 1 and f.exponent.whole and isinstance(f.base, Apply) and f.base.op == "+"
    )
    if turned := [f for f in sums if is_mixed(f.base) and p.sample.at(f.base, 0, 0) < -_NOISE]:
        signs = [Power(MINUS_ONE, f.exponent) for f in turned]
        upright = [Power(added(map(negated, f.base.children)), f.exponent) if f in turned else f for f in factors]
        yield p.psd(joined([*signs, *upright]))


def by_factors(p: Prover, node: Node) -> Candidates:
    factors = factors_of(p, node)
    mixed = [factor for factor in factors if is_mixed(factor.base)]
    outer = joined(factor for factor in factors if factor not in mixed)
    if mixed and has_points(outer):
        for sign in (lambda tree: tree, negated):
            yield p.apply("product", (p.psd(sign(part)) for part in (outer, joined(mixed))))
    elif len(mixed) > 1 and outer == ONE:
        yield from _in_groups(p, "psd", "product", multiplied, [factor.tree for factor in mixed])
        if (m := math.gcd(*(factor.exponent.whole or 1 for factor in mixed))) > 1:
            yield p.apply("power", [p.psd(joined(Power(f.base, f.exponent / m) for f in mixed))], m=number(m))
    pieces = [piece for factor in factors for piece in _exponentials(factor)]
    if len(pieces) > len(factors) > 1 and outer == ONE:
        yield from _in_groups(p, "psd", "product", multiplied, pieces)


def _exponentials(factor: Power) -> list[Node]:
    match factor.tree:
        case Apply("exp", (exponent,)):
            return [apply("exp", term) for term in terms_of(exponent)]
    return [factor.tree]


def by_power(p: Prover, node: Node) -> Candidates:
    match factors_of(p, node):
        case [Power(Apply("exp", (inner,)), exponent)]:
            yield p.apply("schoenberg", [p.cnd(negated(multiplied([as_tree(exponent), inner])))])
        case [Power(Apply("^", (base, inner)), exponent)] if not has_points(base):
            yield p.psd(apply("exp", multiplied([as_tree(exponent), apply("log", base), inner])))
        case [Power(base, exponent)] if exponent != terms.ONE and is_mixed(base):
            if p.facts.shows(exponent, "<="):
                yield p.apply("inverse-power", [p.cnd(base)], a=as_tree(-exponent))
                return
            if p.facts.is_integer(exponent):
                yield p.apply("power", [p.psd(base)], m=as_tree(exponent))
            # A kernel whose logarithm is conditionally positive definite has valid powers of every order.
            if exponent.whole is None:
                yield p.apply("schoenberg", [p.cnd(negated(multiplied([as_tree(exponent), apply("log", base)])))])


def by_inner_product(p: Prover, node: Node) -> Candidates:
    if isinstance(node, Apply) and node.op == "dot":
        yield from (p.apply("inner-product", c=ONE, f=f) for f in node.args if "z" not in f.names)
    factors = factors_of(p, node)
    if not any(is_mixed(factor.base) for factor in factors):
        f, c = (joined(f for f in factors if f.base.names & {"x", "z"} == names) for names in ({"x"}, set()))
        if not p.sample.differ(multiplied([c, f, mirrored(f)]), node):
            yield p.apply("inner-product", c=c, f=f)


def by_equality(p: Prover, node: Node) -> Candidates:
    for part in calls(node, "sign"):
        yield from (p.apply("equality", [p.cnd(g)]) for g in (part.args[0], apply("abs", part.args[0])))
