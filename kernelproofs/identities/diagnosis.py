"""Says how a false equation is off. Each remark is a claim that the checker has accepted a proof of."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain, combinations
from typing import NamedTuple

from kernelproofs import budget
from kernelproofs.algebra import display, powers, zero
from kernelproofs.algebra.terms import Scalar
from kernelproofs.ambiguity import resolution
from kernelproofs.ambiguity.asked import Asked
from kernelproofs.checker.identity import goals, points
from kernelproofs.checker.identity.record import read_question
from kernelproofs.checker.records import Record, Step
from kernelproofs.errors import InputError
from kernelproofs.explanation.sentences import Sentence, any_zero, joined, say
from kernelproofs.formula import balls
from kernelproofs.formula.claim import Claim
from kernelproofs.formula.limits import constant
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import SCALAR, ZERO, Apply, Name, Node, apply, variables
from kernelproofs.identities.lemma_search import FoundLemmas
from kernelproofs.identities.point_search import find_counterexample, find_example
from kernelproofs.identities.proof_search import Unproved, find_proof
from kernelproofs.opinion.consequences import left_out
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.rejection import ATTEMPT_FAILURES, Rejected
from kernelproofs.search.acceptance import accepted

_STEPS, _STEPS_EACH = 100_000, 70_000
_MAX_VARIANTS = 40
_SHORT, _SHOWN = 12, 80  # sizes of a factor that is always worth giving, and of a repair that is not
_WITH_CASES = ("abs", "sqrt", "log", "min", "max", "sign", "atan", "asin", "acos", "<", "<=", ">", ">=")
_HALF = Fraction(1, 2)


class Variant(NamedTuple):
    """`remark` puts the claim in words. One that `must_be_whole` is dropped if its proof leaves out a thin set."""

    remark: str
    claim: Claim
    must_be_whole: bool = False
    ending: str = "."


def diagnose(claim: Claim, question: Record, witness: Record) -> list[str]:
    remarks: list[str] = []
    how_far = chain(_signs(claim, witness), _factor(claim))
    for variants in (_in_one_dimension(claim, question, witness), _restrictions(claim, witness), how_far):
        found = None
        with budget.within(steps=_STEPS):
            found = next(filter(None, map(_with_proof, variants)), None)
        if found:
            remarks += _confirmed(*found)
    return remarks


def _with_proof(variant: Variant) -> tuple[Variant, Step] | None:
    claim = variant.claim
    with budget.within(steps=_STEPS_EACH), suppress(Rejected, Unproved, InputError):
        if find_counterexample(claim.tree, claim.setting, draws=8, bits=128) is None:
            proof = find_proof(claim.tree, claim.setting)
            if not (variant.must_be_whole and left_out(proof)):
                return variant, proof
    return None


def _confirmed(variant: Variant, proof: Step) -> Iterator[str]:
    """The remark, with the thin set that its proof leaves out."""
    try:
        accepted(partial(goals.check, proof, variant.claim.tree, variant.claim.setting))
    except Disagreement as disagreement:
        yield str(disagreement)
    except ATTEMPT_FAILURES:
        return
    else:
        zeros = any_zero(left_out(proof))
        yield say("{}, except where {}.", variant.remark, zeros) if zeros else Sentence(variant.remark, variant.ending)


def _in_one_dimension(claim: Claim, question: Record, witness: Record) -> Iterator[Variant]:
    # With dim=1, `a[i] > x[i]` would be assumed of every member of the family, and not of the first alone.
    is_mixed = any(c.uses("forall") and c.uses("member") and c.uses("coordinate") for c in claim.setting.conditions)
    if witness["n"] != 1 and not is_mixed:
        with suppress(InputError):
            on_a_line = resolution.clarified(Asked.of({**question, "dim": 1}))  # so that ^T stays a transpose
            yield Variant(say("It is true for $n = 1$"), read_question(on_a_line.question))


def _signs(claim: Claim, witness: Record) -> Iterator[Variant]:
    if claim.tree.op == "==":
        left, right = claim.tree.args
        changes = [(term, (left, side)) for term, side in _flips(right)]
        changes += [(term, (side, right)) for term, side in _flips(left)]
        for term, sides in changes[:_MAX_VARIANTS]:
            tree = apply("==", *sides)
            if not _fails_at(witness, tree, claim):
                repaired = say(": {}", tree) if tree.size <= _SHOWN else ""
                remark = say("It is off by the sign of {}{}", term, repaired)
                yield Variant(remark, replace(claim, tree=tree), ending="" if repaired else ".")


def _fails_at(witness: Record, tree: Node, claim: Claim) -> bool:
    with suppress(ArithmeticError, Rejected), balls.precision(128):
        tree = points.with_functions(tree, witness.get("functions", {}), claim.setting)
        return not points.Point(witness, claim.setting, [tree]).evaluator.holds(tree)
    return False


def _flips(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each term, with the node in which its sign is changed. The outermost come first."""
    if not isinstance(node, Apply):
        return
    for k, child in enumerate(node.args):
        if node.op == "+":
            negated = isinstance(child, Apply) and child.op == "neg"
            term = child.children[0] if negated else child
            flipped = term if negated else build("neg", term)
            yield term, replace(node, args=(*node.args[:k], flipped, *node.args[k + 1 :]))
    for k, child in enumerate(node.args):
        for term, changed in _flips(child):
            yield term, replace(node, args=(*node.args[:k], changed, *node.args[k + 1 :]))


def _factor(claim: Claim) -> Iterator[Variant]:
    if claim.tree.op != "==":
        return
    left, right = claim.tree.args
    translator = replace(goals.scope(claim.setting), lemmas=FoundLemmas(claim.setting))
    facts = translator.facts
    facts.trusting = True  # this only proposes the factor
    with suppress(Rejected):
        top, bottom = (v if isinstance(v, Scalar) else zero.probed(v) for v in map(translator, (left, right)))
        top, bottom = zero.standard(top, facts), zero.standard(bottom, facts)
        gap = zero.standard(top - bottom, facts)
        if top and bottom:
            factor = display.factored_tree(zero.standard(top * powers.reciprocal(bottom, facts), facts))
            if not factor.free or factor.size < max(left.size, right.size, _SHORT):
                tree = apply("==", left, build("*", factor, right))
                remark = say("It is off by a factor: the left side is {} times the right", factor)
                yield Variant(remark, replace(claim, tree=tree))
        if left.shape == SCALAR and (excess := display.factored_tree(gap)).size < max(left.size, right.size):
            tree = apply("==", left, build("+", right, excess))
            yield Variant(say("The left side minus the right is {}", excess), replace(claim, tree=tree))


def _restrictions(claim: Claim, witness: Record) -> Iterator[Variant]:
    """Only conditions that rule out the counterexample can help."""
    for remark, extra in _conditions(claim):
        if any(_fails_at(witness, condition, claim) for condition in extra):
            if find_example(setting := claim.setting.assuming(*extra), draws=10):
                # Rather than "t >= 0, except where t = 0", the next variant says "t > 0".
                yield Variant(remark, replace(claim, setting=setting), must_be_whole=extra[0].uses(">=", "<="))


def _conditions(claim: Claim) -> Iterator[tuple[str, list[Node]]]:
    roles = variables([claim.tree]).items()
    names = [Name(name, shape=shape) for name, (role, shape) in roles if role == "name"]
    squares, scalars = [a for a in names if a.shape[1] != 1], [t for t in names if t.shape == SCALAR]
    for a, b in combinations(squares, 2):
        yield say("It is true if {} and {} commute", a, b), [build("==", build("*", a, b), build("*", b, a))]
    for group in [*([a] for a in squares), squares]:
        symmetric = [build("==", a, build("transpose", a)) for a in group]
        yield say("It is true for symmetric {}", joined(", ", group)), symmetric
    roots = (node for node in claim.tree.walk() if isinstance(node, Apply) and node.op == "^")
    has_cases = claim.tree.uses(*_WITH_CASES) or any(
        (constant(root.args[1]) or _HALF).denominator > 1 for root in roots
    )
    for group in [*([t] for t in scalars), scalars] if has_cases else ():
        for relation in (">=", ">", "<=", "<"):
            signs: list[Node] = [apply(relation, t, ZERO) for t in group]
            yield say("It is true for {}", joined(" and ", signs)), signs
