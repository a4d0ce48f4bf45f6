"""Has the checker prove that a kernel is the weighted sum of squares found for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from kernelproofs.algebra import display
from kernelproofs.checker.features.problem import NoMap
from kernelproofs.checker.features.separation import FactorSorter
from kernelproofs.errors import FormulaError, InputError
from kernelproofs.formula.coordinates import in_small_powers, joined
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import MAX_ASSUMPTIONS
from kernelproofs.formula.tree import ONE, Apply, Name, Node, apply, substitute
from kernelproofs.identities.prove import prove
from kernelproofs.psd.features.squares import Square
from kernelproofs.verdicts import Verdict

_MAX_PLAIN = 2_000  # the size up to which features are written out one by one
_MAX_VECTOR = 8

Term = tuple[Node, tuple[Node, ...]]  # a weight, and the factors of a function of x


def proved_identity(separator: FactorSorter, truncated: Node | None, squares: Sequence[Square]) -> Verdict:
    """The claim is about the kernel or, if given, its `truncated` series. The caller's time limit applies."""
    problem = separator.problem
    terms = [(display.as_tree(square.weight), _shared_first(square.factors)) for square in squares]
    is_short = sum(factor.size for _, factors in terms for factor in factors) <= _MAX_PLAIN
    in_vectors = truncated is None and is_short and 1 < problem.dim <= _MAX_VECTOR and not problem.given.per_feature
    left = in_small_powers(problem.tree) if in_vectors else truncated or problem.flat
    to_second = dict(zip(problem.xs, map(Name, problem.zs), strict=True))
    right = (_plain if is_short else _nested)(terms, to_second)
    provisos = [f"{display.as_text(about)} {relation} 0" for about, relation in separator.provisos]
    # A domain has conditions for each coordinate. Where they are too many to state, the identity must do without.
    fit = len(problem.conditions) + len(provisos) <= MAX_ASSUMPTIONS
    assume = [*map(show, problem.conditions if fit else problem.assumed), *provisos]
    claim = f"{show(left)} == {show(right) if is_short else show(right).replace(' ', '')}"
    try:
        verdict = prove(claim, dim=problem.dim, vectors=POINTS if in_vectors else (), assume=assume, timeout=None)
    except FormulaError as error:
        raise InputError(f"the map of {len(squares):,} features is too large to write down: {error.reason}") from None
    if not verdict:
        raise NoMap(f"a map of {len(squares):,} features was found, but the checker did not prove its identity")
    return verdict


def _shared_first(factors: Sequence[Node]) -> tuple[Node, ...]:
    """Many features share a divisor, or a factor such as exp(-|x|^2)."""
    match factors:
        case [Apply("/", (top, bottom)), *others]:
            above = top.args if isinstance(top, Apply) and top.op == "*" else (top,)
            return apply("/", ONE, bottom), *_shared_first([*above, *others])
    return tuple(sorted((factor for factor in factors if factor != ONE), key=lambda factor: factor.depth <= 2))


def _plain(terms: Sequence[Term], to_second: dict[str, Name]) -> Node:
    products = [
        [*([] if weight == ONE else [weight]), *first, *(substitute(f, to_second) for f in first)]
        for weight, first in terms
    ]
    return joined("+", [joined("*", factors) for factors in products])


def _nested(terms: Sequence[Term], to_second: dict[str, Name]) -> Node:
    """The same sum with common factors taken out, which keeps thousands of features within a formula's limits."""
    groups: defaultdict[Node, list[Term]] = defaultdict(list)
    for weight, factors in terms:
        if factors:
            groups[factors[0]].append((weight, factors[1:]))
    parts = [weight for weight, factors in terms if not factors]
    for factor, group in groups.items():
        rest = _nested(group, to_second)
        parts.append(joined("*", [factor, substitute(factor, to_second), *([] if rest == ONE else [rest])]))
    return joined("+", parts)
