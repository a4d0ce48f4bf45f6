"""Puts a setting's conditions into `Facts`, and decides conditions from them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from kernelproofs.algebra import zero
from kernelproofs.algebra.facts import EVERY, Facts, Quantified
from kernelproofs.algebra.matrices import Matrix
from kernelproofs.algebra.terms import Scalar, Stuck
from kernelproofs.algebra.translate import Translator
from kernelproofs.formula import families, limits
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import BINDERS, DIMENSION, ONE, ZERO, Apply, Name, Node, Size, apply, substitute

NEGATIONS = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


def scope(dim: Size, kinds: Mapping[str, str], conditions: Iterable[Node]) -> Translator:
    """A translator that knows the conditions. One that cannot be translated is left out, which is safe."""
    translator = Translator(Facts(dim), kinds)
    assume_all(conditions, translator)
    return translator


def assume_all(conditions: Iterable[Node], translator: Translator) -> None:
    pending = list(conditions)
    # What is assumed is defined, so its denominators are not zero.
    pending += [apply("!=", part, ZERO) for condition in pending for part in denominators(condition, in_sums=False)]
    pending.sort(key=lambda condition: (not condition.uses("integer"), not condition.uses("forall"), condition.size))
    while len(left := [condition for condition in pending if not _assumed(condition, translator)]) < len(pending):
        pending = left


def _assumed(condition: Node, translator: Translator) -> bool:
    facts = translator.facts
    try:
        match condition:
            case Apply("and", parts):
                assume_all(parts, translator)
            case Apply("forall", (Apply(op) as part, Name() as index, *ends)) if op != "forall":
                is_uniform = families.is_uniform(part, index)
                # Of the members that an assumption such as l[i] > i covers, only the first n surely exist.
                ends = ends or ([] if is_uniform else [ONE, DIMENSION])
                assume_between(part, index, ends, translator, is_uniform=is_uniform)
            case Apply("!=", (Apply("prod", (term, Name() as index, first, last)), right)) if right == ZERO:
                facts.assume(translator.scalar(condition.args[0]), "!=")
                with suppress(Stuck):
                    assume_between(apply("!=", term, ZERO), index, (first, last), translator)
            case Apply(op) if op != "forall":
                value = subject(condition, translator)
                if isinstance(value, Scalar):
                    facts.assume(value, op)
                else:
                    facts.assume_zero(value)
    except Stuck:
        return False
    return True


def assume_between(
    condition: Apply, index: Name, ends: Sequence[Node], translator: Translator, *, is_uniform: bool = False
) -> None:
    """Assume the condition at each index from one end to the other, or at every index if there are no ends."""
    facts = translator.facts
    value = subject(substitute(condition, {index.name: Name(EVERY)}), translator.within(facts.copy()))
    if isinstance(value, Scalar):
        between = (translator.scalar(ends[0]), translator.scalar(ends[1])) if ends else None
        facts.assume_for_every_index(value, Quantified(condition.op, between, is_uniform))


def subject(condition: Node, translator: Translator) -> Scalar | Matrix:
    """What the condition compares with zero. A matrix is nonzero when its squared length is."""
    assert isinstance(condition, Apply)
    left, *right = map(translator, condition.args)
    gap: Scalar | Matrix = left - right[0] if right else left
    if isinstance(gap, Scalar) or condition.op == "==":
        return gap
    translator.facts.learn(gap.dot(gap), ">=")
    return gap.dot(gap)


def holds(condition: Node, translator: Translator) -> bool:
    """Whether a comparison, or `e integer`, follows from the facts. Raises `Stuck` if a side may be undefined."""
    assert isinstance(condition, Apply)
    return has_sign(subject(condition, translator), condition.op, translator.facts)


def has_sign(value: Scalar | Matrix, relation: str, facts: Facts) -> bool:
    if not isinstance(value, Scalar):
        return zero.is_zero_matrix(value, facts)
    if relation == "integer":
        return facts.is_integer(value)
    if relation == "==":
        return zero.is_zero(value, facts) or (_may_be_squeezed(value, facts) and facts.shows(value, "=="))
    return any(scope.shows(form, relation) for form, scope in zero.forms(value, facts))


def _may_be_squeezed(value: Scalar, facts: Facts) -> bool:
    """Whether bounds from both sides are worth trying on an equation that normal forms leave open."""
    has_roots = any(exponent.value is not None and exponent.whole is None for _, exponent in value.factors())
    return (
        len(value.terms) < 8 and (has_roots or bool(facts.given)) and all(b.kind != "sum" for b, _ in value.factors())
    )


def denominators(node: Node, *, in_sums: bool = True, bound: frozenset[Node] = frozenset()) -> Iterator[Node]:
    """The factors of divisors, and the determinants of inverted matrices, that involve no bound variable.

    Nor may they involve a limit: where that makes a sum empty, nothing in it is divided.
    """
    if not isinstance(node, Apply) or (node.op in BINDERS and not in_sums) or node.op == "if":
        return
    for k, child in enumerate(node.args):
        inside = bound.union(*(part.free for part in node.args[1:])) if node.op in BINDERS and k == 0 else bound
        yield from denominators(child, in_sums=in_sums, bound=inside)
    match node:
        case Apply("/", (_, divisor)):
            found = _factors(divisor)
        case Apply("^", (base, exponent)) if (limits.constant(exponent) or 0) < 0:
            found = _factors(base)
        case Apply("inv", (matrix,)):
            found = [build("det", matrix)]
        case Apply("tan", (angle,)):
            found = [apply("cos", angle)]
        case _:
            found = []
    yield from (factor for factor in found if factor.free and not factor.free & bound)


def _factors(node: Node) -> list[Node]:
    match node:
        case Apply("*" | "neg", parts) if all(part.shape == node.shape for part in parts):
            return [factor for part in parts for factor in _factors(part)]
        case Apply("^", (base, exponent)) if limits.constant(exponent):
            return _factors(base)
        case Apply("/" | "sqrt" | "abs", (inner, *_)):
            return _factors(inner)
    return [node]
