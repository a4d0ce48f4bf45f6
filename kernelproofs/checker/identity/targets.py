"""Finds values of some names that meet comparisons, whatever the size and the other names are.

Each value is a level times a pattern. Guessing them needs no trust, since the normal forms then show each comparison.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from kernelproofs.algebra import conditions, display, powers, zero
from kernelproofs.algebra.terms import Scalar, Stuck
from kernelproofs.algebra.translate import Translator
from kernelproofs.errors import FormulaError
from kernelproofs.formula.degrees import degree
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import (
    BINDERS,
    DIMENSION,
    ONE,
    SCALAR,
    ZERO,
    Apply,
    Name,
    Node,
    Shape,
    apply,
    number,
    runs_over_coordinates,
    substitute,
)

_ATTEMPTS = 8
_MAX_LISTED_VECTOR, _MAX_LISTED_MATRIX = 8, 3
_LEVELS = [Fraction(text) for text in ("1", "1/2", "2", "1/3", "3", "0", "-1", "-1/2")]
_GAPS: dict[str, Fraction | int] = {"==": 0, "<=": 0, ">=": 0, "!=": 1, "<": Fraction(-1, 16), ">": Fraction(1, 16)}


def has_target(comparisons: Sequence[Node], names: frozenset[str], setting: Setting) -> bool:
    """Whether the names have values, in their declared kinds, that meet the comparisons throughout the setting."""
    setting = replace(setting, conditions=tuple(c for c in setting.conditions if names.isdisjoint(c.names)))
    for attempt in range(_ATTEMPTS):
        with suppress(Stuck, FormulaError):
            if _Target(comparisons, names, setting, attempt).is_found():
                return True
    return False


class _Target:
    def __init__(self, comparisons: Sequence[Node], names: frozenset[str], setting: Setting, attempt: int) -> None:
        self.setting, self.random, self.is_plain = setting, random.Random(attempt), attempt % 2 == 0
        self.is_listed = setting.dim != "n" and setting.dim <= _MAX_LISTED_VECTOR
        # The vector of ones, and a unit vector at right angles to it. No formula can hold these names.
        self.ones, self.across = (Name(name, shape=(setting.dim, 1)) for name in ("··ones", "··across"))
        self.has_across = False
        basis = []
        if not self.is_listed and any(part.shape != SCALAR for node in comparisons for part in node.walk()):
            basis = [apply("==", apply("dot", self.ones, self.ones), DIMENSION)]
            if not self.is_plain and not any(node.uses("coordinate") for node in comparisons):
                self.has_across = conditions.holds(apply(">", DIMENSION, ONE), self._scope([]))
        if self.has_across:
            basis += [apply("==", apply("dot", self.across, v), c) for v, c in ((self.across, ONE), (self.ones, ZERO))]
        self.known = self._scope(basis)
        self.entries = {name: self.random.choices(range(1, 8), k=_MAX_LISTED_MATRIX**2) for name in sorted(names)}
        self.levels = {f"·{name}": number(self._first_level(name, attempt)) for name in sorted(names)}
        self.solvable = [f"·{name}" for name in sorted(names) if not self._is_definite(name)]
        self.comparisons = [
            (self._placed(part, names - bound), bound) for node in comparisons for part, bound in self._parts(node)
        ]

    def _scope(self, more: Sequence[Node]) -> Translator:
        return conditions.scope(self.setting.dim, self.setting.kinds, [*self.setting.conditions, *more])

    def _is_definite(self, name: str) -> bool:
        return self.setting.kinds.get(name.rstrip("'")) == "spd"

    def _first_level(self, name: str, attempt: int) -> Fraction:
        if self._is_definite(name):
            return self.random.choice([level for level in _LEVELS if level > 0])
        return Fraction(0) if attempt == 2 else self.random.choice(_LEVELS[: 5 if attempt < 4 else None])

    def _parts(self, node: Node, bound: frozenset[str] = frozenset()) -> Iterator[tuple[Node, frozenset[str]]]:
        """Each comparison under `forall`, with the indices that are still open."""
        match node:
            case Apply("forall", (part, Name(name) as index)) if self.is_listed and runs_over_coordinates(index, part):
                for k in range(int(self.setting.dim)):
                    yield from self._parts(substitute(part, {name: number(k + 1)}), bound)
            case Apply("forall", (part, index)):
                yield from self._parts(part, bound | index.names)
            case _:
                yield node, bound

    def _placed(self, node: Node, names: frozenset[str]) -> Node:
        """With each moving name written as the name of its level, times its pattern."""
        match node:
            case _ if names.isdisjoint(node.names):
                return node
            case Apply("coordinate", (Name(name), _)) if not self.is_listed:
                return Name(f"·{name}")
            case Apply("member", (Name(name), index)):
                return build("*", Name(f"·{name}"), self._pattern(name, node.shape, index))
            case Name(name) | Apply("call", (Name(name), *_)):
                return build("*", Name(f"·{name}"), self._pattern(name, node.shape))
            case Apply(op, (body, index, *limits)) if op in BINDERS:
                return replace(node, args=(self._placed(body, names - index.names), index, *limits))
        assert isinstance(node, Apply)
        return replace(node, args=tuple(self._placed(arg, names) for arg in node.args))

    def _pattern(self, name: str, shape: Shape, index: Node | None = None) -> Node:
        """Ones or the identity if plain. Otherwise entries differ, and so do the members of a family."""

        def entry(k: int) -> Node:
            base = number(self.entries[name][k])
            if self.is_plain or index is None:
                return ONE if self.is_plain else base
            return build("^", build("+", base, index), number(2 if shape == SCALAR else k + 1))

        if shape == SCALAR:
            return entry(0)
        if shape[1] == 1 and self.is_listed:
            return build("list", *map(entry, range(int(shape[0]))))
        if shape[1] == 1:
            return build("+", self.ones, build("*", entry(0), self.across)) if self.has_across else self.ones
        identity = Apply("I", shape=shape)
        if self.is_plain or shape[0] == "n" or shape[0] > _MAX_LISTED_MATRIX:
            return identity
        size = range(shape[0])
        square = build("list", *(build("list", *(entry(r * len(size) + c) for c in size)) for r in size))
        is_symmetric = self.setting.kinds.get(name.rstrip("'")) in ("spd", "symmetric")
        return build("+", build("*", square, build("transpose", square)), identity) if is_symmetric else square

    def is_found(self) -> bool:
        is_changed = False
        for comparison in self.comparisons:
            if not self._holds(*comparison):
                if not self._solve(*comparison):
                    return False
                is_changed = True
        return not is_changed or all(self._holds(*comparison) for comparison in self.comparisons)

    def _within(self, bound: frozenset[str]) -> Translator:
        facts = self.known.facts.copy()
        for name in bound:
            facts = facts.without(name)
        return self.known.within(facts)

    def _holds(self, comparison: Node, bound: frozenset[str]) -> bool:
        assert isinstance(comparison, Apply)
        with suppress(Stuck):
            scope = self._within(bound)
            gap = conditions.subject(substitute(comparison, self.levels), scope)
            gap = zero.standard(gap, scope.facts) if isinstance(gap, Scalar) else gap
            return conditions.has_sign(gap, comparison.op, scope.facts)
        return False

    def _gap(self, comparison: Apply, changed: Mapping[str, Node], scope: Translator) -> Scalar:
        left, right = (scope.scalar(substitute(side, {**self.levels, **changed})) for side in comparison.args)
        return left - right

    def _solve(self, comparison: Node, bound: frozenset[str]) -> bool:
        """Changes one level, in which the comparison is linear, so that it may hold. False if none changed."""
        assert isinstance(comparison, Apply)
        if comparison.args[0].shape != SCALAR:
            return False
        candidates = [name for name in self.solvable if name in comparison.names]
        candidates = [name for name in candidates if max(degree(e, frozenset([name])) for e in comparison.args) == 1]
        scope = self._within(bound)
        for name in self.random.sample(candidates, len(candidates)):
            with suppress(Stuck):
                start, end = (self._gap(comparison, {name: level}, scope) for level in (ZERO, ONE))
                slope = zero.standard(end - start, scope.facts)
                scope.facts.require(slope, "!=", "a slope")
                level = display.as_tree((_GAPS[comparison.op] - start) * powers.reciprocal(slope, scope.facts))
                if bound.isdisjoint(level.names):
                    self.levels[name] = level
                    return True
        return False
