"""A kernel in one dimension, at exact values of its parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

from kernelproofs.formula import balls, families
from kernelproofs.formula.balls import Real, Undefined
from kernelproofs.formula.domains import membership
from kernelproofs.formula.evaluate import Evaluator, Value, matrix
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.tree import Apply, Name, Node
from kernelproofs.rejection import require
from kernelproofs_solvers.lazy import cached_property

Point = tuple[Fraction, ...]
Parameter = Fraction | tuple[Fraction, ...]


def parameters_of(kernel: Kernel) -> dict[str, bool]:
    """Each name in the formula or its assumptions that needs a value, and whether it takes an index."""
    return {name: variable.role == "member" for name, variable in kernel.variables.items()}


def beyond_coordinates(kernel: Kernel) -> list[tuple[Apply, Name, families.Members]]:
    """Each assumption such as `l[i] > i` with its index, and members that it covers because the question reads them."""
    found = []
    for condition in kernel.setting.conditions:
        match condition:
            case Apply("forall", (Apply() as part, Name() as index)) if not part.uses("forall", "coordinate"):
                if not families.is_uniform(part, index):
                    own = {min(member.args[0].names) for member in families.members_in(part) if member.args[1] == index}
                    read = (
                        m for tree in (kernel.tree, *kernel.setting.conditions) for m in families.members_read(tree)
                    )
                    found += [(part, index, members) for members in dict.fromkeys(read) if members.family in own]
    return found


@dataclass(frozen=True)
class Instance:
    kernel: Kernel
    n: int
    params: Mapping[str, Parameter]
    arrays: Mapping[str, Value] = field(default_factory=dict)  # the parameters that are vectors or matrices

    @cached_property
    def values(self) -> dict[str, Value]:
        return dict(self.arrays) | {
            name: partial(member_at, [*map(balls.exact, value)]) if isinstance(value, tuple) else balls.exact(value)
            for name, value in self.params.items()
        }

    def point(self, point: Point) -> Value:
        """With dim "n" a point is a column even in one dimension."""
        column = [[balls.exact(entry)] for entry in point]
        return column[0][0] if self.kernel.dim == 1 else matrix(column)

    def at(self, first: Point, second: Point) -> dict[str, Value]:
        """The value of every name, with x and z at these points."""
        return {**self.values, "x": self.point(first), "z": self.point(second)}

    @property
    def length(self) -> int:
        """Of each family."""
        return max((len(value) for value in self.params.values() if isinstance(value, tuple)), default=self.n)

    def is_allowed(self) -> bool:
        """Whether the dimension and the parameters meet every assumption."""
        members = range(1, self.length + 1)
        try:
            return all(Evaluator(self.n, self.values).holds(c, members) for c in self.kernel.setting.conditions)
        except Undefined:
            return False

    def has_every_member(self) -> bool:
        """Whether the families reach every index at which a proof may use an assumption that depends on the index."""
        evaluate = Evaluator(self.n, self.values)
        ranges = [(evaluate(read.first), evaluate(read.last)) for _, _, read in beyond_coordinates(self.kernel)]
        return all(first > last or (first >= 1 and last <= self.length) for first, last in ranges)

    def contains(self, point: Point) -> bool:
        return all(map(Evaluator(self.n, {"x": self.point(point)}).holds, self._membership))

    @cached_property
    def _membership(self) -> list[Node]:
        return membership(self.kernel.domain, "x", self.kernel.setting)


def member_at(values: Sequence[Real], index: Real) -> Real:
    position = balls.whole(index) or 0
    require(1 <= position <= len(values), f"the witness gives no parameter at index {index}")
    return values[position - 1]
