"""Evaluates a claim about a kernel, and each step of its proof, at some allowed dimensions, parameters and points.

Floating point looks at many pairs of points and proposes the doubtful ones. Only ball arithmetic can object.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from flint import arb

from kernelproofs import budget
from kernelproofs.checker.kernel.singularities import why_undefined
from kernelproofs.formula import balls
from kernelproofs.formula.balls import Singular, Undefined
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.kernel_trees import has_points, is_continuous, negated
from kernelproofs.formula.limits import constant
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import BINDERS, Apply, Node, apply, conjuncts
from kernelproofs.opinion.kernels.gram import confirm_property
from kernelproofs.opinion.kernels.sites import KernelStatement, Pair, Site, apart, sites, unless_undecided
from kernelproofs.opinion.kernels.spectrum import confirm_spectrum
from kernelproofs.opinion.kernels.trials import Trial, confirm_thin, trials
from kernelproofs.sampling.floats import Array

if TYPE_CHECKING:
    from kernelproofs.checker.kernel.inference import Theorem
    from kernelproofs.checker.kernel.record import CheckedKernel

_BITS = 128
_INSTANCE_STEPS, _PAIR_STEPS = 30_000, 8_000
_PROFILE_VALUES = [Fraction(text) for text in ("1/50", "1/3", "9/10", "7/4", "6", "40", "-1/2", "-3")]
_JUMP = 1e-3


def confirm_proof(checked: CheckedKernel) -> None:
    """Raises `Disagreement` if evaluation contradicts the proof.

    The work is counted apart from the caller's steps, so of the caller's limits only that on time applies.
    """
    kernel, kind, theorem, example, excluded = checked
    tree = negated(kernel.tree) if kind == "conditional" else kernel.tree
    wanted = "cnd" if kind == "conditional" else "psd"
    space = replace(theorem.space, setting=kernel.setting, domain=kernel.domain)
    claim = KernelStatement("the claim", space, wanted, tree, generic=theorem.generic, strict=kind == "strict")
    statements = [*_steps(theorem, kind == "strict"), claim]
    is_radial = any(statement.is_radial for statement in statements)
    if excluded:
        apart(_INSTANCE_STEPS, confirm_thin, kernel, example, excluded)
    chosen: list[Trial] = []
    apart(_INSTANCE_STEPS, chosen.extend, trials(example, is_radial))
    for seed, trial in enumerate(chosen):
        budget.tick(0)
        steps = _PAIR_STEPS if trial.points == "pair" else _INSTANCE_STEPS
        apart(steps, _confirm_at, statements, trial, seed)


def _steps(theorem: Theorem, strictly: bool) -> Iterator[KernelStatement]:
    """Premises first, so that an objection names the first step that is wrong."""
    for premise in theorem.premises:
        yield from _steps(premise, strictly)
    yield KernelStatement(
        f"the step {theorem.law.rule.name}",
        theorem.space,
        theorem.says.property,
        theorem.tree,
        theorem.earlier,
        tuple(part for condition in theorem.relied_on for part in conjuncts(condition)),
        theorem.generic,
        strictly and theorem.says.strict,
        theorem.is_radial,
    )


def _confirm_at(statements: list[KernelStatement], trial: Trial, seed: int) -> None:
    found: dict[tuple[object, ...], list[Site]] = {}
    with balls.precision(_BITS), np.errstate(all="ignore"):
        for statement in statements:
            space = statement.space
            if (key := (space.dim, space.domain, space.indices, space.excluded)) not in found:
                found[key] = []
                with unless_undecided():
                    found[key] = sites(space, trial.instance, seed, trial.points == "large")
            for site in found[key]:
                _confirm_constant_conditions(statement, site)
            if not found[key] or trial.points == "none":
                continue
            site = found[key][-(seed % 2)]  # the ends of a range of indices take turns
            if trial.points == "pair":
                with unless_undecided():
                    _confirm_at_pair(statement, site, site.usual_pairs[0])
            else:
                _confirm_on_sets(statement, site, is_claim=statement is statements[-1])


def _confirm_constant_conditions(statement: KernelStatement, site: Site) -> None:
    for condition in (c for c in statement.conditions if not has_points(c)):
        match condition:
            case Apply("if", (conclusion, interval)):
                if site.seed < 3:
                    _confirm_of_profile(statement, conclusion, interval, site)
            case _:
                with unless_undecided():
                    if not site.constants.holds(condition):
                        raise site.objection(f"{statement.name} needs {show(condition)}, which is false")


def _confirm_of_profile(statement: KernelStatement, conclusion: Node, interval: Node, site: Site) -> None:
    for name in (conclusion.names | interval.names) - {*site.instance.params, "n"}:
        for value in _PROFILE_VALUES:
            evaluator = site.constants.given(name, balls.exact(value))
            with unless_undecided():
                if evaluator.holds(interval) and not evaluator.holds(conclusion):
                    raise site.objection(
                        f"{statement.name} needs {show(conclusion)}, which is false for {name} = {value}"
                    )


def _confirm_on_sets(statement: KernelStatement, site: Site, *, is_claim: bool) -> None:
    regular = site.where(statement.generic)
    for pair in dict.fromkeys([*site.usual_pairs, *_doubtful_pairs(statement, site, regular)]):
        with unless_undecided():
            _confirm_at_pair(statement, site, pair)
    if is_claim and not statement.generic:
        with unless_undecided():
            _confirm_no_pole(statement, site)
    if is_claim and not regular.all():
        singular = site.pairs(~regular)
        for pair in dict.fromkeys(singular[:2] + singular[-2:]):
            with unless_undecided():
                _confirm_limit(statement, site, pair)
    if statement.property in ("psd", "cnd"):
        with unless_undecided():
            confirm_property(statement, site)
        if statement.is_radial and not site.is_large:
            with unless_undecided():
                confirm_spectrum(statement, site)


def _doubtful_pairs(statement: KernelStatement, site: Site, regular: Array) -> Iterator[Pair]:
    """Where floating point sees no value, unequal forms or a false condition."""
    values = site.floats(statement.tree)
    for form in (statement.tree, *statement.earlier):
        other = site.floats(form)
        if other is not None:
            yield from site.pairs(regular & ~np.isfinite(other))[:4]
        if other is not None and values is not None and form is not statement.tree:
            gaps = np.abs(values - other) / (np.abs(values) + np.abs(other) + 1e-9)
            yield from site.pairs(regular & (gaps > 1e-6), gaps)[:4]
    for condition in filter(has_points, statement.conditions):
        yield from site.pairs(regular & ~site.where([condition]))[:4]


def _confirm_at_pair(statement: KernelStatement, site: Site, pair: Pair) -> None:
    evaluator = site.at(pair)
    if not all(map(evaluator.holds, (*statement.space.excluded, *statement.generic))):
        return
    for condition in filter(has_points, statement.conditions):
        with unless_undecided():
            if not evaluator.holds(condition):
                raise site.objection(f"{statement.name} needs {show(condition)}, which is false", pair)
    values = []
    for form in (*statement.earlier, statement.tree):
        try:
            values.append((form, evaluator(form)))
        except Undefined as error:
            raise site.objection(f"in {statement.name}, {show(form)} has no value ({error})", pair) from None
        (first, before), (_, after) = values[0], values[-1]
        if before < after or before > after:
            raise site.objection(f"in {statement.name}, {show(form)} does not equal {show(first)}", pair)


def _confirm_no_pole(statement: KernelStatement, site: Site) -> None:
    """On a convex domain, a continuous divisor that takes both signs is 0 in between, where no sample need lie."""
    if not DOMAINS[statement.space.domain].is_convex or statement.space.excluded:
        return
    for divisor in filter(has_points, _divisors(statement.tree)):
        values = site.floats(divisor)
        if values is not None and (values > 0).any() and (values < 0).any() and is_continuous(divisor):
            above, below = (site.pairs(side * values > 0, side * values)[0] for side in (1, -1))
            if site.at(above)(divisor) > 0 and site.at(below)(divisor) < 0:
                raise site.objection(f"the claim has no value where {show(divisor)} is 0, which changes sign", below)


def _divisors(node: Node) -> Iterator[Node]:
    """Those outside sums and derivatives, as far as the points reach."""
    if isinstance(node, Apply) and node.op not in (*BINDERS, "diff") and has_points(node):
        match node:
            case Apply("/", (_, bottom)):
                yield bottom
            case Apply("^", (base, exponent)) if (constant(exponent) or 0) < 0:
                yield base
            case Apply("tan", (angle,)):
                yield apply("cos", angle)
        for part in node.args:
            yield from _divisors(part)


def _confirm_limit(statement: KernelStatement, site: Site, pair: Pair) -> None:
    """Where a proof takes a limit, the claim has a value or a limit."""
    tree = statement.tree
    with suppress(Undefined):
        site.at(pair)(tree)
        return
    try:
        near, other = (arb(site.beside(pair, tree, way)) for way in (0, 1))
    except Singular:
        if site.is_singular_around(pair, tree):
            raise site.objection("the claim has no value on a whole neighbourhood", pair) from None
        return
    except Undefined:
        near, other = arb(0), arb(1)
    if not abs(near - other) < _JUMP:
        # This raises unless it is certain that there is no limit.
        why = why_undefined(site.instance_of(tree), *site.points_of(pair))
        raise site.objection(f"the claim has no value ({why})", pair)
