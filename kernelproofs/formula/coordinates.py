"""Writes a formula in the scalars x1, ..., xn and z1, ..., zn."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kernelproofs import budget
from kernelproofs.errors import InputError
from kernelproofs.formula.evaluate import MAX_TERMS
from kernelproofs.formula.limits import MAX_EXPANDED_POWER, constant
from kernelproofs.formula.printer import show
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import ONE, SCALAR, ZERO, Apply, Name, Node, apply, map_children, number, substitute


def names(point: str, dim: int) -> list[str]:
    return [point] if dim == 1 else [f"{point}{k + 1}" for k in range(dim)]


def joined(op: str, parts: Sequence[Node]) -> Node:
    """A sum or product of any number of scalars."""
    return apply(op, *parts) if len(parts) > 1 else parts[0] if parts else ONE if op == "*" else ZERO


def factors_of(node: Node) -> tuple[Node, ...]:
    """The inverse of `joined` for a product."""
    is_product = isinstance(node, Apply) and node.op == "*" and all(arg.shape == SCALAR for arg in node.args)
    return node.children if is_product else () if node == ONE else (node,)


def in_small_powers(node: Node) -> Node:
    """Whole powers as products of those that normal forms multiply out."""
    match node := map_children(node, in_small_powers):
        case Apply("^", (base, exponent)) if base.children and (count := constant(exponent)) and count.denominator == 1:
            if count > MAX_EXPANDED_POWER:
                times, rest = divmod(int(count), MAX_EXPANDED_POWER)
                return joined("*", [apply("^", base, number(k)) for k in [MAX_EXPANDED_POWER] * times + [rest] if k])
    return node


@dataclass(frozen=True)
class Coordinates:
    """`members` holds the values of parameters such as l[i]; one without values becomes l_1, l_2, ..."""

    dim: int
    members: Mapping[str, Sequence[Node]]

    def __call__(self, node: Node) -> Node:
        budget.tick()
        match node:
            case Name(name) if node.shape != SCALAR:
                return build("list", *map(Name, names(name, self.dim)))
            case Apply("coordinate", (vector, index)):
                return self._entry(vector, _whole(index))
            case Apply("member", (Name(name), index)):
                if not 1 <= (place := _whole(index)) <= (len(self.members.get(name, ())) or self.dim):
                    raise InputError(f"{name} has one value for each coordinate, so there is no {name}[{place}]")
                return self.members[name][place - 1] if name in self.members else Name(f"{name}_{place}")
            case Apply("dot", (left, right)) if _is_plain(left) and _is_plain(right):
                return joined("+", [apply("*", *pair) for pair in zip(*map(self._entries, node.args), strict=True)])
            case Apply("^", (Apply("norm", (vector,)), exponent)) if (count := constant(exponent)) and count % 2 == 0:
                return apply("^", self(apply("dot", vector, vector)), number(count / 2))
            case Apply("norm", (vector,)) if _is_plain(vector):
                return apply("sqrt", joined("+", [apply("^", entry, number(2)) for entry in self._entries(vector)]))
            case Apply("sum" | "prod" as op, (body, Name(index), first, last)) if node.shape == SCALAR:
                places = range(_whole(first), _whole(last) + 1)
                if places.stop - places.start > MAX_TERMS:
                    raise InputError(f"{show(node)[:80]} has more than {MAX_TERMS:,} terms")
                return joined("+" if op == "sum" else "*", [self(substitute(body, {index: number(k)})) for k in places])
        return map_children(node, self)

    def conditions(self, condition: Node) -> list[Node]:
        match condition:
            case Apply("forall", (part, Name(index), *_)):
                return [c for k in range(self.dim) for c in self.conditions(substitute(part, {index: number(k + 1)}))]
        return [self(condition)]

    def _entries(self, vector: Node) -> list[Node]:
        return [self._entry(vector, k + 1) for k in range(int(vector.shape[0]))]

    def _entry(self, node: Node, place: int) -> Node:
        match node:
            case _ if node.shape == SCALAR:
                return self(node)
            case Name(name):
                return Name(f"{name}{place}")
            case Apply("list", entries):
                return self(entries[place - 1])
            case Apply(op, args) if _is_plain(node):
                return apply(op, *(self._entry(arg, place) for arg in args))
        unit = build("list", *(number(int(k + 1 == place)) for k in range(int(node.shape[0]))))
        return build("dot", unit, self(node))


def _is_plain(node: Node) -> bool:
    """Whether a vector's entries can be read off one by one, with no matrix in the way."""
    match node:
        case Apply("+" | "neg" | "*" | "/", args) if node.shape != SCALAR:
            return all(arg.shape == SCALAR or (arg.shape == node.shape and _is_plain(arg)) for arg in args)
    return isinstance(node, Name) or (isinstance(node, Apply) and node.op == "list")


def _whole(node: Node) -> int:
    if (value := constant(node)) is None or value.denominator != 1:
        raise InputError(f"the index or limit {show(node)[:80]} must be a whole number; give its value in params")
    return int(value)
