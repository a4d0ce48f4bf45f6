"""Checks that some names have values that meet comparisons, whatever the size and the other names are.

Each value is a level times a pattern. A hint gives both, and the normal forms then show each comparison.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from kernelproofs.algebra import conditions, zero
from kernelproofs.algebra.terms import Scalar, Stuck
from kernelproofs.algebra.translate import Translator
from kernelproofs.checker.records import Record
from kernelproofs.formula.limits import constant
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import (
    BINDERS,
    ONE,
    SCALAR,
    ZERO,
    Apply,
    Name,
    Node,
    Number,
    Shape,
    Size,
    apply,
    is_statement,
    number,
    size_node,
    substitute,
)

_MAX_LISTED_VECTOR, _MAX_LISTED_MATRIX = 8, 3
ENTRIES = _MAX_LISTED_MATRIX**2


class Target:
    """`entries` gives each name `ENTRIES` whole numbers for its pattern. Without them the patterns are plain."""

    def __init__(self, comparisons: Sequence[Node], names: frozenset[str], setting: Setting, entries: Record) -> None:
        taken = names.union(setting.kinds, *(node.names for node in (*comparisons, *setting.conditions)))
        setting = replace(setting, conditions=tuple(c for c in setting.conditions if names.isdisjoint(c.names)))
        self.setting, self.names, self.entries, self.is_plain = setting, names, entries, not entries
        # For each size that is not written out: the vector of ones, and perhaps a unit vector at right angles to it.
        self.ones, self.across = dict[Size, Name](), dict[Size, Name]()
        basis, padding = list[Node](), "_" * max(map(len, taken))  # so that no name is as long
        shapes = {part.shape for node in comparisons for part in node.walk()}
        for size in sorted({size for shape in shapes for size in shape if not _is_listed(size)}, key=str):
            self.ones[size] = ones = Name(f"ones{padding}{size}", shape=(size, 1))
            basis.append(apply("==", apply("dot", ones, ones), size_node(size)))
            if not self.is_plain and not any(node.uses("coordinate") for node in comparisons):
                if conditions.holds(apply(">", size_node(size), ONE), self._scope([])):
                    self.across[size] = across = Name(f"across{padding}{size}", shape=(size, 1))
                    basis += [apply("==", apply("dot", across, v), c) for v, c in ((across, ONE), (ones, ZERO))]
        self.known = self._scope(basis)
        self.comparisons = [
            (self._placed(part, names - bound), bound) for node in comparisons for part, bound in self._parts(node)
        ]

    def is_met(self, texts: Mapping[str, str]) -> bool:
        """At the levels that these formulas give."""
        basis = (*self.ones.values(), *self.across.values())
        words = replace(self.setting.words, local={vector.name: vector.shape for vector in basis})
        levels = {name: replace(self.setting, words=words).read_evidence(texts[name]) for name in self.names}
        varying = self.names.union(*(bound for _, bound in self.comparisons))
        for name, level in levels.items():
            if level.shape != SCALAR or is_statement(level) or not varying.isdisjoint(level.names):
                return False
            if self.is_definite(name) and (constant(level) or 0) <= 0:
                return False
        return all(self.holds(*comparison, levels) for comparison in self.comparisons)

    def _scope(self, more: Sequence[Node]) -> Translator:
        return conditions.scope(self.setting.dim, self.setting.kinds, [*self.setting.conditions, *more])

    def is_definite(self, name: str) -> bool:
        return self.setting.kinds.get(name.rstrip("'")) == "spd"

    def _parts(self, node: Node, bound: frozenset[str] = frozenset()) -> Iterator[tuple[Node, frozenset[str]]]:
        """Each comparison under `forall`, with the indices that are still open."""
        match node:
            case Apply("forall", (part, Name(name), _, Number(last))) if _is_listed(int(last)):
                for k in range(int(last)):
                    yield from self._parts(substitute(part, {name: number(k + 1)}), bound)
            case Apply("forall", (part, index, *_)):
                yield from self._parts(part, bound | index.names)
            case _:
                yield node, bound

    def _placed(self, node: Node, names: frozenset[str]) -> Node:
        """With each moving name written as the name of its level, times its pattern."""
        match node:
            case _ if names.isdisjoint(node.names):
                return node
            case Apply("coordinate", (Name(name) as vector, _)) if vector.shape[0] in self.ones:
                return level_of(name)
            case Apply("member", (Name(name), index)):
                return build("*", level_of(name), self._pattern(name, node.shape, index))
            case Name(name) | Apply("call", (Name(name), *_)):
                return build("*", level_of(name), self._pattern(name, node.shape))
            case Apply(op, (body, index, *limits)) if op in BINDERS:
                return replace(node, args=(self._placed(body, names - index.names), index, *limits))
        assert isinstance(node, Apply)
        return replace(node, args=tuple(self._placed(arg, names) for arg in node.args))

    def _pattern(self, name: str, shape: Shape, index: Node | None = None) -> Node:
        """Ones or the identity if plain. Otherwise entries differ, and so do the members of a family."""

        def entry(k: int) -> Node:
            base = ONE if self.is_plain else number(self.entries[name][k])
            if self.is_plain or index is None:
                return base
            return build("^", build("+", base, index), number(2 if shape == SCALAR else k + 1))

        if shape == SCALAR:
            return entry(0)

        def column(size: Size) -> Node:
            if size in self.across:
                return build("+", self.ones[size], build("*", entry(0), self.across[size]))
            return self.ones[size] if size in self.ones else build("list", *map(entry, range(int(size))))

        if shape[1] == 1:
            return column(shape[0])
        if shape[0] != shape[1]:
            return build("*", column(shape[0]), build("transpose", column(shape[1])))
        identity = Apply("I", shape=shape)
        if self.is_plain or isinstance(shape[0], str) or shape[0] > _MAX_LISTED_MATRIX:
            return identity
        size = range(shape[0])
        square = build("list", *(build("list", *(entry(r * len(size) + c) for c in size)) for r in size))
        is_symmetric = self.setting.kinds.get(name.rstrip("'")) in ("spd", "symmetric")
        return build("+", build("*", square, build("transpose", square)), identity) if is_symmetric else square

    def holds(self, comparison: Node, bound: frozenset[str], levels: Mapping[str, Node]) -> bool:
        assert isinstance(comparison, Apply)
        with suppress(Stuck):
            scope = self.known.without(bound)
            gap = conditions.subject(at_levels(comparison, levels), scope)
            gap = zero.standard(gap, scope.facts) if isinstance(gap, Scalar) else gap
            return conditions.has_sign(gap, comparison.op, scope.facts)
        return False


def _is_listed(size: Size) -> bool:
    return isinstance(size, int) and size <= _MAX_LISTED_VECTOR


def level_of(name: str) -> Name:
    """No formula can hold this name."""
    return Name(f"·{name}")


def at_levels(node: Node, levels: Mapping[str, Node]) -> Node:
    return substitute(node, {level_of(name).name: level for name, level in levels.items()})
