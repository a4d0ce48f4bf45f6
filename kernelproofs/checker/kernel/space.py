"""Where a statement about a kernel is made: the points, the parameters, and what is known of them."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from kernelproofs.algebra import conditions
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.intervals import NONNEGATIVE
from kernelproofs.algebra.terms import Stuck, symbol
from kernelproofs.algebra.translate import Translator
from kernelproofs.formula.domains import DOMAINS, membership
from kernelproofs.formula.families import Members
from kernelproofs.formula.instance import beyond_coordinates, parameters_of
from kernelproofs.formula.kernel import POINTS, Kernel
from kernelproofs.formula.kernel_trees import has_dimension, has_points
from kernelproofs.formula.ranges import stays_within
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import SCALAR, Apply, Dimension, Name, Node, open_coordinates, unused
from kernelproofs.rejection import require
from kernelproofs_solvers.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Space:
    """`indices` are the (name, first, last) of enclosing sums. `excluded` are conditions that shrink the domain.

    `beyond` says where an assumption that depends on its index holds, besides at the coordinates.
    """

    setting: Setting
    domain: str
    parameters: frozenset[str]
    indices: tuple[tuple[str, Node, Node], ...] = ()
    excluded: tuple[Node, ...] = ()
    beyond: tuple[tuple[Apply, Name, Members], ...] = ()

    @classmethod
    def of(cls, kernel: Kernel) -> Space:
        parameters, beyond = frozenset(parameters_of(kernel)), tuple(beyond_coordinates(kernel))
        return cls(kernel.setting, kernel.domain, parameters, beyond=beyond)

    @property
    def dim(self) -> Dimension:
        return self.setting.dim

    @property
    def x(self) -> Name:
        return Name("x", shape=(self.dim, 1))

    @cached_property
    def constants(self) -> frozenset[str]:
        return self.parameters | {"n", *(name for name, _, _ in self.indices)}

    @cached_property
    def t(self) -> Name:
        """The variable of a profile."""
        return Name(unused("t", self.constants | self.setting.words.definitions.keys()))

    @cached_property
    def _known(self) -> Translator:
        inside = [condition for point in POINTS for condition in membership(self.domain, point, self.setting)]
        domain = DOMAINS[self.domain]
        implied = domain.inner_products if self.dim != 1 else [f"{p} {end}" for p in POINTS for end in domain.on_a_line]
        known = Translator(Facts(self.dim, gives_up_early=True), {})
        conditions.assume_all([*self.setting.conditions, *inside, *map(self.setting.read, implied)], known)
        if self.dim != 1:
            known.facts.note(known.scalar(self.setting.read("dot(x, x)*dot(z, z) - dot(x, z)^2")), NONNEGATIVE)
        for condition, index, members in self.beyond:
            with suppress(Stuck):
                conditions.assume_between(condition, index, (members.first, members.last), known)
        for name, *limits in self.indices:
            first, last = known.whole_limits(limits)
            known = known.within(known.facts.ranging(name, first, last))
            # A theorem about each term says nothing if there is none, so the range may be taken to have one.
            known.facts.assume(last - symbol(name), ">=")
            known.facts.instantiate(symbol(name))
        conditions.assume_all(self.excluded, known)
        return known

    def translator(self, assuming: Iterable[Node] = ()) -> Translator:
        """A new scope, so that what one step learns does not depend on the order of the steps."""
        translator = self._known.copy()
        conditions.assume_all(assuming, translator)
        return translator

    def ranging(self, index: Node, first: Node, last: Node) -> Space:
        require(isinstance(index, Name) and index.names.isdisjoint({*self.constants, *POINTS}), "an index must be new")
        require(index.shape == SCALAR, "an index must be a scalar")
        require(first.names | last.names <= self.constants and not has_points(first), "a limit must be a constant")
        require(not first.uses("oo") and not last.uses("oo"), "a range of indices must be finite")
        return replace(self, indices=(*self.indices, (min(index.names), first, last)))

    def require_coordinates(self, node: Node) -> None:
        """Each coordinate in the formula exists, for every value of the enclosing sums' indices."""
        for coordinate in open_coordinates(node):
            vector, index = coordinate.args
            ranges = [(first, last) for name, first, last in self.indices if index == Name(name)]
            fits = ranges and stays_within(*ranges[0], vector.shape[0], self.dim)
            require(fits, "an index may leave the coordinates")

    def on(self, domain: str) -> Space:
        require(domain in DOMAINS, "there is no such domain")
        return replace(self, domain=domain, excluded=())

    def in_every_dimension(self) -> Space:
        """All of R^n for every n, keeping the assumptions that do not involve the dimension.

        Definitions are dropped, because their vectors keep the length that they were read with.
        """
        kept = tuple(c for c in self.setting.conditions if not has_dimension(c) and not c.uses("forall"))
        words = replace(self.setting.words, dim="n", shapes=dict.fromkeys(POINTS, ("n", 1)), definitions={})
        return Space(replace(self.setting, words=words, conditions=kept), "real", self.parameters)
