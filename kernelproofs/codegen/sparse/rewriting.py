"""Rewrites a formula so that it can skip the coordinates where both points are 0, with no change in its value.

The dimension and a coordinate's position become parameters. A term that is not neutral at 0 is weighted
by a count, so that one coordinate can stand for all that were skipped. A formula that cannot be rewritten
so is given every coordinate.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from kernelproofs.codegen.parameters import layout_of
from kernelproofs.codegen.sparse import COUNT, FEATURES, POSITION
from kernelproofs.formula.to_sympy import Expression, N, X, Z, to_sympy
from kernelproofs.formula.tree import DIMENSION, ONE, Apply, Name, Node, apply, map_children
from kernelproofs_solvers.matrices.sparse import SkipPromise


class _NeedsEveryColumn(Exception):
    pass


def adapted(tree: Node, features: int) -> tuple[Node, SkipPromise | None]:
    """The rewritten formula, and what its loops may skip. There is no promise if it reads no coordinates."""
    for counted in (False, True):
        rewritten = _rewritten(tree, counted, frozenset())
        with suppress(_NeedsEveryColumn):
            return rewritten, _promise(rewritten, _pinned(to_sympy(rewritten), frozenset()))
    return tree, _promise(tree, features)


def _promise(tree: Node, pinned: int) -> SkipPromise | None:
    parameters = layout_of(tree)
    if not parameters.steps.uses(X, Z, N) and not parameters.per_feature:
        return None
    arrays, scalars = parameters.per_feature, len(parameters.scalars) + len(parameters.lists)
    return SkipPromise(pinned, scalars, len(arrays), arrays.index(COUNT) if COUNT in arrays else -1)


def _rewritten(node: Node, counted: bool, indices: frozenset[Node]) -> Node:
    match node:
        case Apply("coordinate" | "member", (base, index)):
            return replace(node, args=(_rewritten(base, counted, indices), index))
        case Apply("sum" | "prod" as op, (term, index, first, last)) if (first, last) == (ONE, DIMENSION):
            term, count = _rewritten(term, counted, indices | {index}), apply("member", Name(COUNT), index)
            if counted and not term.uses("member"):
                term = apply("*", count, term, shape=term.shape) if op == "sum" else apply("^", term, count)
            return replace(node, args=(term, index, first, last))
        case Name() if node in indices:
            return apply("member", Name(POSITION), node)
        case Name() if node == DIMENSION:
            return Name(FEATURES)
    return map_children(node, lambda child: _rewritten(child, counted, indices))


def _pinned(e: Expression, indices: frozenset[Expression]) -> int:
    """The last coordinate that `e` names by number. Raises unless all others may be reordered and skipped."""
    if isinstance(e, sp.Indexed):
        (index,) = e.indices
        if index in indices or index.is_Integer:
            return int(index) if index.is_Integer else 0
        raise _NeedsEveryColumn
    if e == N or e in indices:
        raise _NeedsEveryColumn
    if not isinstance(e, sp.Sum | sp.Product):
        return max((_pinned(part, indices) for part in e.args), default=0)
    own = [index for index, first, last in e.limits if (first, last) == (1, N)]
    if not all(_is_skippable(e.function, index, int(isinstance(e, sp.Product))) for index in own):
        raise _NeedsEveryColumn
    limits = [limit for index, *ends in e.limits if index not in own for limit in ends]
    return max(_pinned(part, indices | {*own}) for part in (e.function, *limits))


def _is_skippable(term: Expression, index: Expression, neutral: int) -> bool:
    arrays = {entry.base.name for entry in term.atoms(sp.Indexed) if entry.indices == (index,)} - {X.name, Z.name}
    if arrays == {COUNT}:
        return True
    value = term.xreplace({X[index]: sp.S.Zero, Z[index]: sp.S.Zero})
    if value.has(sp.nan):
        # At 0/0 the compiled term is its limit, which any path gives, or else NaN, which the kept zero shows.
        t = sp.Dummy(positive=True)
        value = sp.cancel(term.xreplace({X[index]: 2 * t, Z[index]: t})).xreplace({t: sp.S.Zero})
    return bool(value == neutral)
