"""Matches a kernel's profile against the checker's tables of functions."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

from kernelproofs.algebra import factoring, terms, zero
from kernelproofs.algebra.display import as_tree
from kernelproofs.algebra.terms import Scalar, Stuck
from kernelproofs.algebra.translate import Translator
from kernelproofs.checker.kernel.inference import Theorem
from kernelproofs.checker.kernel.radial import COMPACT, OSCILLATING
from kernelproofs.checker.kernel.transforms import MONOTONE, SERIES, Transform, taylor_polynomial
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.functions import ARITIES, FUNCTIONS
from kernelproofs.formula.kernel_trees import formula, is_mixed
from kernelproofs.formula.properties import definition
from kernelproofs.formula.tree import Apply, Node, number, substitute
from kernelproofs.psd.proofs.closure import scaled
from kernelproofs.psd.proofs.parts import calls, points_in, quotient, terms_of
from kernelproofs.psd.proofs.profiles import Profile, coefficients, degree, is_root, profiles, rescaled
from kernelproofs.psd.proofs.prover import Candidates, Prover, admitted

# Functions that can stand for one another in a formula.
_FAMILIES = {
    **{name: name for name, row in FUNCTIONS.items() if name not in ARITIES and row.definition is None},
    **dict.fromkeys(["exp", "sinh", "cosh", "tanh"], "exp"),
    **dict.fromkeys(["sin", "cos", "tan", "sinc", "besselj"], "wave"),
    **dict.fromkeys(["min", "max", "abs", "sign"], "kink"),
    **dict.fromkeys(["asin", "acos"], "arc"),
    **{name: name for name in ("log", "erf", "atan", "besselk")},
}
Data = dict[str, Node]


@dataclass(frozen=True)
class _Table:
    """`region` is where profiles are compared; for functions with kinks it ends before the first."""

    transforms: tuple[Transform, ...]
    region: str
    wanted: str  # of the inner kernel. The root of a CND kernel is one too

    def premise(self, p: Prover, inner: Node, template: Node) -> Theorem | None:
        if self.transforms is COMPACT and DOMAINS[p.space.domain].is_sphere and inner.uses("acos"):
            c = quotient(p, p.value(inner), p.value(p.space.setting.read("acos(dot(x, z))")))
            return p.apply("great-circle", c=as_tree(c))
        return p.prove(self.wanted, formula("r^2", r=inner) if "r" in template.names else inner)


_TABLES = (
    _Table(COMPACT, "0 < t < 1/100", "cnd"),
    _Table(tuple(t for t in MONOTONE if t.name not in ("schoenberg", "inverse-power")) + OSCILLATING, "t > 0", "cnd"),
    _Table(tuple(t for t, _ in SERIES if t.name != "power"), "-1/2 < t < 1/2", "psd"),
)


def families(node: Node, t: str) -> set[str]:
    parts = [part for part in node.walk() if isinstance(part, Apply) and (not t or t in part.names)]
    defined = (families(tree, t) for part in parts if part.op not in _FAMILIES and (tree := definition(part)))
    return {_FAMILIES[part.op] for part in parts if part.op in _FAMILIES}.union(*defined)


def by_tables(p: Prover, node: Node) -> Candidates:
    domain, seen = DOMAINS[p.space.domain], set()
    is_bounded = domain.is_sphere or (domain.is_solid and domain.norm == math.inf)
    has_root = any(is_root(p, call) for call in calls(node, "^", "sqrt"))
    has_kink = node.uses("min", "max") or (is_bounded and node.uses("abs", "norm"))
    if not (has_root or has_kink or families(node, "") - {"kink"} or _is_series(node)):
        return
    for unscaled in profiles(p, node):
        present = families(unscaled.outer, p.space.t.name) | ({"root"} if has_root else set())
        # On a bounded domain a distance may never pass the end of the support, and need not be clipped.
        is_compact = "kink" in present or (not present and is_bounded and unscaled.inner.uses("acos", "abs", "norm"))
        for profile in rescaled(p, unscaled):
            if (inner := p.value(profile.inner)) in seen:
                continue
            seen.add(inner)
            for table in _TABLES:
                if is_compact == (table.transforms is COMPACT) and not p.sample.refutes(table.wanted, profile.inner):
                    with suppress(Stuck):
                        yield from _matches(p, profile, table, present)


def _is_series(node: Node) -> bool:
    """Whether a rational function may be a geometric series without its first terms."""
    return len(terms_of(node)) > 1 and any(is_mixed(call.args[1]) for call in calls(node, "/"))


def _matches(p: Prover, profile: Profile, table: _Table, present: set[str]) -> Candidates:
    t = p.space.t
    scope = p.space.translator([formula(table.region, t=t)])
    value = admitted(profile.outer, scope)
    for transform in table.transforms:
        for template, data in _instances(p, transform, profile.outer, value, present):
            function = substitute(template, {**data, "g": t, "r": t, "k": t})
            with suppress(Stuck):
                if match := _match(p, value, scope.scalar(function), scope, exactly=table.transforms is COMPACT):
                    premise = table.premise(p, profile.inner, template)
                    yield _assembled(p, profile, p.apply(transform.name, [premise], None, **data), *match)
                    if "k" in template.names and premise and match[1]:
                        yield from _tails(p, profile, transform.name, premise, data, function, match, scope)


def _instances(
    p: Prover, transform: Transform, outer: Node, value: Scalar, present: set[str]
) -> Iterator[tuple[Node, Data]]:
    """The function with each plausible choice of its constants."""
    if isinstance(transform.text, str):
        template = formula(transform.text)
        needed = families(template, "") or (set() if transform.name == "binomial-series" else {"root"})
        if needed <= present:
            for choice in product(*(_constants(p, name, outer, value) for name in transform.constants)):
                yield template, dict(zip(transform.constants, choice, strict=True))
        return
    top = degree(value, p.space.t.name)
    choices = {
        "matern-half-integer": [{"p": top}] if "exp" in present else [],
        "b-spline": [{"m": (top + 1) // 2}],
        "wu": [{"l": l, "j": j} for l in range(7) for j in range(l + 1) if 4 * l + 1 - 2 * j == top],
    }
    for counts in choices[transform.name]:
        if top > 0 and all(count <= transform.counts[name] for name, count in counts.items()):
            yield formula(transform.text(**counts)), {name: number(count) for name, count in counts.items()}


def _constants(p: Prover, name: str, outer: Node, value: Scalar) -> list[Node]:
    t = p.space.t.name
    calls = [part for part in outer.walk() if isinstance(part, Apply) and t in part.names]
    if name == "nu":
        return [c.args[0] for c in calls if c.op.startswith("bessel")] or [formula(f"{k}/2") for k in (1, 3, 5)]
    if name == "b":
        angles = [atom.args[0] for atom in value.atoms() if atom.kind == "cos"]
        return [as_tree(c) for angle in angles for c in coefficients(angle, t).values()]
    content, sums = factoring.factor(value)
    found = [terms.constant(count) for _, count in sums]
    found += [e for base, e in [*content.factors(), *value.factors()] if base.kind == "group" and t in base.free]
    found += [p.value(c.args[1]) for c in calls if c.op == "^" and t not in c.args[1].names]
    return [as_tree(e) for e in dict.fromkeys(-e if p.facts.side(e) == -1 else e for e in found)][:4]


def _match(
    p: Prover, value: Scalar, function: Scalar, scope: Translator, *, exactly: bool
) -> tuple[Scalar, Scalar] | None:
    """(c, rest) with value = c function + rest, where the rest lacks the function's most intricate term."""
    t = p.space.t.name
    if not exactly and all(
        base.kind == "name" for base, exponent in function.factors() if t in base.free | exponent.free
    ):
        return None  # these constants leave nothing of the function but a power
    if t not in function.free:
        return None
    ours, theirs = coefficients(value, t), coefficients(function, t)
    mark = max(theirs, key=lambda term: (len(term.key), term.key))
    if mark in ours:
        c = quotient(p, ours[mark], theirs[mark])
        rest = value - function * c
        if zero.is_zero(rest, scope.facts):
            return c, terms.ZERO
        if not exactly and p.facts.side(c) != -1:
            return c, factoring.simplified(rest)
    elif any(base.kind == "group" for base, _ in function.factors()):
        if t not in (c := quotient(p, value, function)).free:
            return c, terms.ZERO
    return None


def _assembled(p: Prover, profile: Profile, known: Theorem | None, c: Scalar, rest: Scalar) -> Theorem | None:
    if known is None:
        return None
    first = p.apply("product", [p.psd(as_tree(c)), known]) if points_in(c) else scaled(p, known, as_tree(c))
    if not first or not rest:
        return first
    return p.apply("sum", [first, p.psd(substitute(as_tree(rest), {p.space.t.name: profile.inner}))])


def _tails(
    p: Prover,
    profile: Profile,
    rule: str,
    premise: Theorem,
    data: Data,
    function: Node,
    match: tuple[Scalar, Scalar],
    scope: Translator,
) -> Candidates:
    """The series without its first terms, which then make up for negative powers of t in the rest."""
    (c, rest), t = match, p.space.t.name
    count = degree(rest, t) + 1
    head = scope.scalar(taylor_polynomial(function, count, p.space))
    known = p.apply(rule, [premise], None, **data, terms=number(count))
    yield _assembled(p, profile, known, c, rest + head * c)
