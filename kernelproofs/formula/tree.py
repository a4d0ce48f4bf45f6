"""The immutable syntax tree. Its constructors simplify nothing, so `sqrt(x)^2` keeps its domain."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from typing import Literal, NamedTuple

from kernelproofs.errors import FormulaError
from kernelproofs_solvers.lazy import cached_property

# A number, or the name of a whole number that is at least 1. The name "n" is the dimension, which `dim` may fix.
Size = int | str
Dimension = int | Literal["n"]
Shape = tuple[Size, Size]
SCALAR: Shape = (1, 1)
UNPLACED = "any size"  # of `I` among several sizes, until its place gives it one

RELATIONS = ("==", "!=", "<=", ">=", "<", ">")
# These bind their second argument, a name, in their first, and any further arguments are the ends of its range.
# An integral without ends is over all space, and `forall` without ends is over the members of the families.
BINDERS = ("sum", "prod", "integral", "forall")


@dataclass(frozen=True)
class Node:
    shape: Shape = field(default=SCALAR, kw_only=True)
    position: int | None = field(default=None, kw_only=True, compare=False, repr=False)

    def __getstate__(self) -> dict[str, object]:
        """Without the cached properties: a name's `free` holds the name itself, which cannot be unpickled."""
        return {own.name: getattr(self, own.name) for own in fields(self)}

    @property
    def children(self) -> tuple[Node, ...]:
        return ()

    @cached_property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children), default=0)

    @cached_property
    def free(self) -> frozenset[Name]:
        """The names that no sum, product or integral binds."""
        match self:
            case Name():
                return frozenset([self])
            case Apply(op, (body, Name() as bound, *limits)) if op in BINDERS:
                return (body.free - {bound}).union(*(limit.free for limit in limits))
        return frozenset().union(*(child.free for child in self.children))

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(name.name for name in self.free)

    @cached_property
    def sizes(self) -> frozenset[str]:
        """The named sizes in its own shape and those of its parts."""
        own = frozenset(size for size in self.shape if isinstance(size, str))
        return own.union(*(child.sizes for child in self.children))

    def walk(self) -> Iterator[Node]:
        """This node and everything under it, parents first."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    def uses(self, *ops: str) -> bool:
        return any(isinstance(node, Apply) and node.op in ops for node in self.walk())


@dataclass(frozen=True)
class Number(Node):
    """A nonnegative decimal literal. Only zero can have a shape."""

    value: Fraction


@dataclass(frozen=True)
class Name(Node):
    name: str


@dataclass(frozen=True)
class Apply(Node):
    """An operator, function or constant (`pi`, `oo`, `I`).

    `+` and `*` take any number of arguments, and `a - b` is `a + neg(b)`. `list` stacks rows,
    `coordinate` indexes a vector, `member` a family such as `alpha[i]`, and `call` applies a
    declared function; the last two hold the name as their first argument.
    """

    op: str
    args: tuple[Node, ...] = ()
    # Among several sizes, `I` must be printed with its size and a sum with its limits.
    is_spelled_out: bool = field(default=False, kw_only=True, compare=False, repr=False)

    @property
    def children(self) -> tuple[Node, ...]:
        return self.args

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Kept, since trees are looked up often and hashing visits every part."""
        return hash((self.op, self.args, self.shape))


ZERO, ONE = Number(Fraction(0)), Number(Fraction(1))
DIMENSION, INDEX = Name("n"), Name("i")
INFINITY = Apply("oo")


def apply(op: str, *args: Node, shape: Shape = SCALAR) -> Apply:
    return Apply(op, args, shape=shape)


def number(value: Fraction | int) -> Node:
    """Any rational, as a tree."""
    if value < 0:
        return apply("neg", number(-value))
    top = Number(Fraction(value.numerator))
    return top if value.denominator == 1 else apply("/", top, Number(Fraction(value.denominator)))


def size_node(size: Size) -> Node:
    return Name(size) if isinstance(size, str) else number(size)


def is_statement(node: Node) -> bool:
    return isinstance(node, Apply) and node.op in (*RELATIONS, "=", "integer", "proportional", "and", "if")


def conjuncts(statement: Node) -> tuple[Node, ...]:
    return statement.args if isinstance(statement, Apply) and statement.op == "and" else (statement,)


def is_vector(shape: Shape) -> bool:
    return shape[0] != 1 and shape[1] == 1


def open_coordinates(node: Node) -> Iterator[Apply]:
    """The coordinates whose index is a name that no sum or product in the formula binds."""
    if isinstance(node, Apply):
        if node.op == "coordinate" and node.args[1].free:
            yield node
        for position, child in enumerate(node.args):
            bound = node.args[1] if node.op in BINDERS and position == 0 else None
            yield from (found for found in open_coordinates(child) if found.args[1] != bound)


def lengths_under(index: Node, node: Node) -> set[Size]:
    """The lengths of the vectors whose coordinates the index picks."""
    return {found.args[0].shape[0] for found in open_coordinates(node) if found.args[1] == index}


def for_every(index: Node, condition: Node) -> Node:
    """The condition at each coordinate if the index picks one, and otherwise at each member of its families."""
    lengths = lengths_under(index, condition)
    if len(lengths) > 1:
        raise FormulaError(f"the index {min(index.names)} picks from vectors of different lengths")
    ends = (ONE, size_node(*lengths)) if lengths else ()
    return apply("forall", condition, index, *ends) if index in condition.free else condition


def comparison_in(condition: Node) -> Apply:
    """The condition without any `forall` around it."""
    assert isinstance(condition, Apply)
    return comparison_in(condition.args[0]) if condition.op == "forall" else condition


def describe(shape: Shape) -> str:
    match shape:
        case (1, 1):
            return "a scalar"
        case (rows, 1):
            return f"a vector of length {rows}"
        case (1, columns):
            return f"a row of length {columns}"
    return f"a matrix of size {shape[0]} by {shape[1]}"


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    return replace(node, args=tuple(map(change, node.args))) if isinstance(node, Apply) else node


def unused(name: str, taken: Iterable[str]) -> str:
    """`name` with enough primes to differ from those taken. Primes keep a name's declared shape."""
    taken = set(taken)
    while name in taken:
        name += "'"
    return name


def substitute(node: Node, values: Mapping[str, Node]) -> Node:
    """Replace free names at once, renaming bound ones so that nothing is captured."""
    if resized := node.sizes.intersection(values) - {DIMENSION.name}:
        raise FormulaError(f"{min(resized)} is a size, so it cannot be substituted here")
    values = {name: value for name, value in values.items() if name in node.names}
    match node:
        case _ if not values:
            return node
        case Name(name):
            return values[name]
        case Apply(op, (body, Name() as bound, *limits)) if op in BINDERS:
            inner = {name: value for name, value in values.items() if name != bound.name}
            incoming = frozenset().union(*(value.names for value in inner.values()))
            if bound.name in incoming:
                renamed = replace(bound, name=unused(bound.name, incoming | body.names))
                inner[bound.name], bound = renamed, renamed
            return replace(node, args=(substitute(body, inner), bound, *(substitute(e, values) for e in limits)))
        case Apply("diff", (body, Name() as variable)):
            # A derivative is taken first and evaluated after, so only a new name may stand for its variable.
            new = values.get(variable.name, variable)
            others = [value for name, value in values.items() if name != variable.name]
            is_clash = new != variable and new in body.free and new.names.isdisjoint(values)
            if not isinstance(new, Name) or new == DIMENSION or is_clash or any(new in value.free for value in others):
                raise FormulaError(f"{variable.name} is the variable of a derivative, so it cannot be substituted here")
    return map_children(node, lambda child: substitute(child, values))


class Variable(NamedTuple):
    """Its `role` is "name", "member" for a family, or "call" for a function. `shape` is that of each value."""

    role: str
    shape: Shape


def variables(nodes: Iterable[Node]) -> dict[str, Variable]:
    """All that needs a value before the formulas have one, besides the dimension."""
    found: dict[str, Variable] = {}
    for node in nodes:
        for name in (*node.free, *map(Name, node.sizes)):
            found.setdefault(name.name, Variable("name", name.shape))
        for part in node.walk():
            if isinstance(part, Apply) and part.op in ("member", "call"):
                found.update(dict.fromkeys(part.args[0].names, Variable(part.op, part.shape)))
    return {name: found[name] for name in sorted(found) if name != DIMENSION.name}
