"""The parameter values near an instance's. What holds at all of them does not hold only on a thin set."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from flint import arb, ctx

from kernelproofs.formula import balls
from kernelproofs.formula.balls import Real
from kernelproofs.formula.evaluate import Value
from kernelproofs.formula.families import members_in
from kernelproofs.formula.instance import Instance, Parameter, member_at
from kernelproofs.formula.tree import Node

Place = tuple[str, int]  # a parameter's name, and the position in its family or else 0

_NUDGE = Fraction(1, 2**1000)


def around(instance: Instance) -> dict[str, Value]:
    """A small ball around each value. One that the assumptions isolate, such as a whole number, stays exact."""
    isolated, radius = isolated_places(instance), arb(0, 1) / 2 ** (ctx.prec // 2)

    def widened(name: str, position: int, value: Fraction) -> Real:
        return balls.exact(value) if (name, position) in isolated else balls.exact(value) + radius

    def family(name: str, values: tuple[Fraction, ...]) -> Value:
        members = [widened(name, position, value) for position, value in enumerate(values)]
        return lambda index: member_at(members, index)

    return {
        name: family(name, value) if isinstance(value, tuple) else widened(name, 0, value)
        for name, value in instance.params.items()
    }


def isolated_places(instance: Instance) -> set[Place]:
    """The values that can move neither up nor down, by conditions in which nothing else can move."""
    places = {name: [(name, k) for k in range(len(_entries(value)))] for name, value in instance.params.items()}
    isolated: set[Place] = set()
    while True:
        free = {name for name in places if not isolated.issuperset(places[name])}
        found = set[Place]()
        for name in free:
            own = [c for c in instance.kernel.setting.conditions if c.names & free == {name} and _is_of_one_member(c)]
            found.update(place for place in places[name] if own and not _can_move(instance, place, own))
        if found <= isolated:
            return isolated
        isolated |= found


def _is_of_one_member(condition: Node) -> bool:
    indices = {member.args[1] for member in members_in(condition)}
    return not indices or (len(indices) == 1 and not condition.uses("sum", "prod"))


def _can_move(instance: Instance, place: Place, conditions: list[Node]) -> bool:
    kernel = replace(instance.kernel, setting=replace(instance.kernel.setting, conditions=tuple(conditions)))
    return any(
        Instance(kernel, instance.n, _moved(instance.params, place, step)).is_allowed() for step in (_NUDGE, -_NUDGE)
    )


def _moved(params: Mapping[str, Parameter], place: Place, step: Fraction) -> dict[str, Parameter]:
    name, position = place
    entries = list(_entries(params[name]))
    entries[position] += step
    return {**params, name: tuple(entries) if isinstance(params[name], tuple) else entries[0]}


def _entries(value: Parameter) -> tuple[Fraction, ...]:
    return value if isinstance(value, tuple) else (value,)
