"""Whether two formulas are both defined, and equal, throughout a scope."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import suppress

from kernelproofs.algebra import elementary, zero
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.relations import is_bound
from kernelproofs.algebra.terms import PI, Scalar, Stuck, symbol
from kernelproofs.algebra.translate import Translator
from kernelproofs.formula.kernel_trees import is_mixed, replaced
from kernelproofs.formula.tree import BINDERS, ONE, SCALAR, Apply, Name, Node

_MAX_SPLITS = 5
_CASES = {"abs": (">=", "<="), "sign": (">", "<", "==")}


def is_equal(claimed: Node, defined: Node, translator: Translator) -> bool:
    """The caller knows that the second formula is defined. Raises `Stuck` if the first may not be."""
    if _arrangement(claimed) == _arrangement(defined):
        return True
    with suppress(Stuck):
        if _is_equal_for_any_lengths(claimed, defined, translator):
            return True
    return _is_equal_by_cases(claimed, defined, translator, _MAX_SPLITS)


def _is_equal_for_any_lengths(left: Node, right: Node, translator: Translator) -> bool:
    """With a nonnegative variable for each length such as norm(x - z), which keeps the normal forms short."""
    inner = translator.copy()
    lengths = dict.fromkeys(_lengths(left))
    for count, length in enumerate(lengths):
        name = f"#length{count}"
        inner.facts.assume(symbol(name), ">" if translator.facts.shows(translator.scalar(length), ">") else ">=")
        if isinstance(length, Apply) and length.op == "acos":
            inner.facts.assume(PI - symbol(name), ">=")
        left, right = replaced(left, length, Name(name)), replaced(right, length, Name(name))
    return bool(lengths) and _is_equal_by_cases(left, right, inner, _MAX_SPLITS - 1)


def _lengths(node: Node) -> Iterator[Node]:
    """The innermost norms, absolute values and angles that involve both points."""
    if isinstance(node, Apply) and node.op not in (*BINDERS, "diff") and is_mixed(node):
        inner = [length for child in node.args for length in _lengths(child)]
        yield from [node] if not inner and node.op in ("norm", "abs", "acos") else inner


def _is_equal_by_cases(left: Node, right: Node, translator: Translator, splits: int) -> bool:
    gap = translator.scalar(left) - translator.scalar(right)
    if zero.is_zero(gap, translator.facts):
        return True
    kinks = [atom for atom in gap.atoms() if atom.kind in _CASES and not any(map(is_bound, atom.free))]
    if not kinks or not splits:
        return False
    kink = min(kinks, key=lambda atom: len(atom.key))
    for relation in _CASES[kink.kind]:
        case = translator.copy()
        _assume(kink.args[0], relation, case.facts)
        if not _is_equal_by_cases(left, right, case, splits - 1):
            return False
    return True


def _assume(value: Scalar, relation: str, facts: Facts) -> None:
    """For a, b > 0, log a - log b has the sign of a - b."""
    facts.assume(value, relation)
    if len(value.terms) == 2:
        a, b = sorted(value.split(), key=lambda term: -term.ordered[0][1])
        if facts.shows(a, ">") and facts.shows(b, "<"):
            facts.assume(elementary.log(a, facts) - elementary.log(-b, facts), relation)


def _arrangement(node: Node) -> Hashable:
    """The same for trees that differ only in the order and grouping of terms and factors, and in where signs stand."""
    return frozenset(Counter(_terms(node, 1)).items())


def _terms(node: Node, sign: int) -> Iterator[Hashable]:
    match node:
        case Apply("+", parts):
            for part in parts:
                yield from _terms(part, sign)
        case Apply("neg", (part,)):
            yield from _terms(part, -sign)
        case _:
            factors = Counter(_factors(node))
            yield sign * (-1) ** factors.pop("neg", 0), frozenset(factors.items())


def _factors(node: Node) -> Iterator[Hashable]:
    match node:
        case Apply("*", parts) if all(part.shape == SCALAR for part in parts):
            for part in parts:
                yield from _factors(part)
        case Apply("/", (top, bottom)):
            yield from _factors(top)
            yield "/", _arrangement(bottom)
        case Apply("neg", (part,)):
            yield "neg"
            yield from _factors(part)
        case Apply("+"):
            yield _arrangement(node)
        case Apply(op, parts):
            yield op, node.shape, *map(_arrangement, parts)
        case _ if node != ONE:
            yield node
