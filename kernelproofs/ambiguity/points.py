"""A kernel whose points are not called x and z. Literally other names are parameters, and a constant is a kernel."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from kernelproofs.ambiguity.asked import Asked, WordInText
from kernelproofs.ambiguity.calls import defined_function, defined_name
from kernelproofs.ambiguity.doubts import Doubt, Weight, as_scalar, on_name
from kernelproofs.ambiguity.joined import products
from kernelproofs.formula.functions import GREEK
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.parser import words
from kernelproofs.formula.tree import Apply, Name, Node

_DISTANCES = ("r", "d", "h", "t", "u", "tau", "rho", "theta", "delta", "Delta", "dist")
_COORDINATE = re.compile(r"(.+?)(_?[1-9]\d*|_[ijk])('*)")


def named_points(kernel: str) -> tuple[str, ...]:
    """The two names in a head such as `k(s, t) = ...`, if there is one."""
    row = WordInText(words(kernel), 0)
    return (row[2].value, row[4].value) if defined_function(kernel) and row[5].kind == "_CLOSE" else ()


def named_in_head(asked: Asked) -> Iterator[Doubt]:
    """`k(s, t) = ...` says what its points are."""
    if asked.is_kernel and (head := named_points(asked.claim)):
        first, second = head
        is_usual = first == "x" and second in ("z", "y", "x'")
        if first != second and (not is_usual or (second != "z" and "z" in asked.uses)):
            # st is a product only while s and t have their names.
            yield from (doubt for doubt in products(asked) if doubt.weight in (Weight.MEANT, Weight.COMMON))
            # Whatever else was called x or z is a parameter.
            names = {point: f"{point}_parameter" for point in POINTS} | {first: "x", second: "z"}
            primed = {f"{first}'": "x'", f"{second}'": "z'"}
            other = asked.renamed(_coordinates(asked, names) | primed | names)
            yield Doubt(Weight.MEANT, asked.first(first), other, "call the points x and z", "or leave out the head")


def _coordinates(asked: Asked, points: dict[str, str]) -> dict[str, str]:
    """u1 and u_i follow their point to its new name. On a line, t1 is a parameter."""
    said = {word.value for row in map(words, asked.assume) if row[-1].kind == "SAID" for word in row}
    said.update(filter(None, map(defined_name, asked.assume)))
    found = {}
    for name in asked.uses.keys() - said:
        if (parts := _COORDINATE.fullmatch(name)) and (point := points.get(parts[1] + parts[3])):
            if asked.dim != 1 or point not in POINTS or not name.rstrip("'")[-1].isdigit():
                found[name] = point + parts[2]
    return found


def missing_points(asked: Asked) -> Iterator[Doubt]:
    if not asked.is_kernel:
        return
    tree = asked.literal[0]
    names = [name for name in asked.uses if name in tree.names - {*POINTS, "n", *asked.scalars}]
    match [point for point in POINTS if point not in tree.names]:
        case [_, _] if names and not _is_plain_constant(tree, names, asked):
            yield _without_points(asked, names)
        case [missing]:
            for name in filter(asked.is_open, names[:4]):
                advice = f"a kernel's points are x and z, so if {name} is one, call it {missing}"
                yield on_name(asked, name, Weight.POSSIBLE if asked.dim == 1 else Weight.REMOTE, advice, missing)
            for first, second in (("x1", "x2"), ("x_1", "x_2")):
                if {first, second} <= asked.uses.keys():
                    other = asked.renamed({first: "x", second: "z"})
                    other = other if other.reads else replace(other, dim=1)
                    advice = f"if {first} and {second} are the points, call them x and z"
                    literally = "for coordinates, write x[1] and x[2]"
                    yield Doubt(Weight.POSSIBLE, asked.first(first), other, advice, literally)
        case []:
            if "r" in names and asked.is_open("r"):
                advice = 'for the distance, assume "r = norm(x - z)"'
                yield Doubt(Weight.POSSIBLE, asked.first("r"), _as_distance(asked, "r"), advice, as_scalar("r"))
            for name in names:
                if name.endswith("'") and name[:-1] in names:
                    advice = f"if {name[:-1]} and {name} belong to the points, write them as coordinates of x and z"
                    yield Doubt(Weight.COMMON, asked.first(name), None, advice, as_scalar(name[:-1], name))


def _is_plain_constant(tree: Node, names: list[str], asked: Asked) -> bool:
    """One usual name of a constant, a multiple of a power of another, or sums and products of such parameters."""
    stems = {name: name.partition("_")[0].rstrip("0123456789") for name in names}
    usual = [name for name in names if stems[name] in {*GREEK, "c", "C", "coef"}]
    parts = [part for part in list(tree.walk())[1:] if isinstance(part, Apply)]
    operations = {part.op for part in parts} | ({tree.op} - {"neg"} if isinstance(tree, Apply) else set())
    if not set(stems.values()).isdisjoint(_DISTANCES):
        return False
    if len(names) == 1:
        return bool(usual) or operations <= {"*", "/", "^"}
    return operations <= {"+", "*", "/", "^"} and all(name in usual or name in asked.bounded for name in names)


def _without_points(asked: Asked, names: list[str]) -> Doubt:
    likely = sorted(names, key=lambda name: (not asked.is_open(name), name not in _DISTANCES))
    best = likely[0]
    if len(likely) > 1 and best not in ("r", "d", "h", "tau") and asked.is_open(best) == asked.is_open(likely[1]):
        first, second = sorted(likely[:2], key=names.index)
        other = asked.renamed({first: "x", second: "z"})
        advice = f"if {first} and {second} are the points, call them so"
    else:
        distance = next((name for name in names if name in _DISTANCES[:3]), best)
        other = _as_distance(asked, distance)
        advice = f'if {distance} is their distance, assume "{distance} = norm(x - z)"'
    literally = f'for a constant kernel, assume "{", ".join(names[:8])} scalar"'
    return Doubt(Weight.COMMON, asked.first(best), other, f"the formula has neither point, x or z; {advice}", literally)


def _as_distance(asked: Asked, name: str) -> Asked:
    others = asked.without(lambda tree: tree.free == {Name(name)})
    return replace(others, assume=(f"{name} = norm(x - z)", *others.assume))
