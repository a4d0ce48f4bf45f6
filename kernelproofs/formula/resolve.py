"""Gives the names of a parsed formula their meanings, which yields the typed tree."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from kernelproofs.errors import FormulaError
from kernelproofs.formula.functions import ARITIES, CONSTANTS, FUNCTIONS, GREEK
from kernelproofs.formula.limits import checked, constant
from kernelproofs.formula.printer import show
from kernelproofs.formula.ranges import stays_within
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import (
    DIMENSION,
    INDEX,
    INFINITY,
    ONE,
    SCALAR,
    UNPLACED,
    Apply,
    Dimension,
    Name,
    Node,
    Number,
    Shape,
    Size,
    apply,
    is_vector,
    lengths_under,
    map_children,
    number,
    size_node,
    substitute,
    unused,
)
from kernelproofs_solvers.lazy import cached_property


@dataclass(frozen=True)
class Definition:
    """`name(parameters) = body`, with the body as parsed. It is resolved at each use."""

    parameters: tuple[str, ...]
    body: Node
    text: str
    earlier: Vocabulary


@dataclass(frozen=True)
class Vocabulary:
    """What names mean. A name that is not listed is a real scalar, or with an index a family of them."""

    dim: Dimension
    vectors: frozenset[str] = frozenset()
    matrices: frozenset[str] = frozenset()
    vector_families: frozenset[str] = frozenset()
    functions: Mapping[str, Shape] = field(default_factory=dict)
    shapes: Mapping[str, Shape] = field(default_factory=dict)  # of each vector, matrix and member of a vector family
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    # Parameters of a definition, bound to their shapes.
    local: Mapping[str, Shape] = field(default_factory=dict)

    @cached_property
    def other_sizes(self) -> frozenset[Size]:
        """Those that are declared besides the dimension and 1."""
        return frozenset(size for shape in self.shapes.values() for size in shape) - {self.dim, 1}

    def is_size(self, name: str) -> bool:
        return name == DIMENSION.name or name in self.other_sizes

    def resolve(self, node: Node) -> Node:
        try:
            tree = _Resolver(self, {}).resolve(node)
        except RecursionError:
            raise FormulaError("the definitions rest on one another too deeply; write some of them out") from None
        if self.other_sizes and UNPLACED in tree.sizes:
            other = min(map(str, self.other_sizes))
            raise FormulaError(f"the size of I does not follow from its place; write I(n) or I({other})", node.position)
        return tree


@dataclass(frozen=True)
class _Resolver:
    words: Vocabulary
    expansions: dict[tuple[str, tuple[Shape, ...]], Node]

    def resolve(self, node: Node) -> Node:
        try:
            return self._resolve(node)
        except FormulaError as error:
            if error.position is not None:
                raise
            raise FormulaError(error.reason, node.position) from None

    def _resolve(self, node: Node) -> Node:
        match node:
            case Name(name):
                return self.name(name)
            case Apply(op, args) if (counts := _arities(op)) and len(args) not in counts:
                need = f"at least {counts[0]}" if isinstance(counts, range) else " or ".join(map(str, counts))
                raise FormulaError(f"{op} takes {need} {'argument' if need == '1' else 'arguments'}, not {len(args)}")
            case Apply("()", (value,)):
                return self.resolve(value)
            case Apply("scalar" | "fixed" as op):
                raise FormulaError(f"'{op}' belongs among the assumptions")
            case Apply("call", (Name("I"), size)) if self.words.other_sizes:
                return self.identity(self.resolve(size))
            case Apply("call", (Name(name), *args)) if name in self.words.functions or name in self.words.definitions:
                return self.call(name, [self.resolve(arg) for arg in args])
            case Apply("call", (Name(name), *args)):
                self.refuse_unknown_function(name)
                return self._resolve(apply(name, *args))
            case Apply("index", (Name(name), index)):
                return self.indexed(name, self.resolve(index))
            case Apply("index", (base, index)):
                return self.coordinate(self.resolve(base), self.resolve(index))
            case Apply("entry", (left, index, *exponent)):
                return self.entry(left, index, exponent)
            case Apply("sum" | "prod" as op, (body,)):
                return self.binder(op, body, INDEX, [ONE, self.last_coordinate(body)])
            case Apply("sum" | "prod" | "integral" as op, (body, variable, *limits)):
                return self.binder(op, body, variable, limits)
            case Apply("operations", (body,)):
                return number(_operations(self.resolve(body)))
            case Apply("diff", (body, variable)):
                return build("diff", self.resolve(body), self.variable(variable))
            case Apply("proportional", (left, right, *variables)):
                return build("proportional", self.resolve(left), self.resolve(right), *map(self.variable, variables))
            case Apply("^", (base, Name("T"))) if (value := self.resolve(base)).shape != SCALAR:
                return build("transpose", value)
            case Apply(op, args):
                return build({"√": "sqrt", "=": "=="}.get(op, op), *map(self.resolve, args))
        return node

    def name(self, name: str) -> Node:
        words, stem = self.words, name.rstrip("'")
        if name in words.local:
            return Name(name, shape=words.local[name])
        if name in words.definitions:
            return self.call(name, [])
        if stem in words.matrices and stem != name and words.shapes[stem] == SCALAR:
            raise FormulaError(f"with dim 1, {name} does not inherit the kind of {stem}; give it another name")
        if stem in words.vectors or stem in words.matrices:
            return Name(name, shape=words.shapes[stem])
        if name in words.vector_families or name in words.functions:
            raise FormulaError(f"{name} needs an {'argument' if name in words.functions else 'index'}")
        if name == "oo":
            raise FormulaError("oo can only be a limit of a sum or an integral")
        if name == "I":
            return Apply("I", shape=(UNPLACED, UNPLACED)) if words.other_sizes else self.identity(DIMENSION)
        if name == "pi":
            return Apply("pi")
        if (parts := re.fullmatch(r"(\D+?)(?:_?(\d{1,9})|_([ijk]))", name)) and parts[1] in words.vectors:
            if parts[3] or isinstance(words.shapes[parts[1]][0], int):
                return self.indexed(parts[1], Name(parts[3]) if parts[3] else number(int(parts[2])))
            if parts[1] in ("x", "z"):
                raise FormulaError(f"{name} is a coordinate, which needs a number for dim")
        return Name(name)

    def identity(self, given: Node) -> Node:
        words = self.words
        sizes = {**{size_node(size): size for size in (words.dim, *words.other_sizes)}, DIMENSION: words.dim}
        if given not in sizes:
            raise FormulaError(f"{show(given)[:40]} is not a declared size; for a product write I*(...)")
        size = sizes[given]
        return ONE if size == 1 else Apply("I", shape=(size, size), is_spelled_out=bool(words.other_sizes))

    def last_coordinate(self, parsed: Node) -> Node:
        """The upper limit of a sum that states none. Among several sizes, it is the length of what i picks from."""
        if not self.words.other_sizes:
            return DIMENSION
        if len(lengths := lengths_under(INDEX, self.resolve(parsed))) != 1:
            raise FormulaError("ambiguous: i could run to more than one size; give the limits, as in sum(e, i, 1, n)")
        return size_node(*lengths)

    def indexed(self, name: str, index: Node) -> Node:
        words = self.words
        if index.shape != SCALAR:
            raise FormulaError("an index must be a scalar")
        if name in words.vector_families:
            return apply("member", Name(name), index, shape=words.shapes[name])
        base = self.name(name)
        if not is_vector(base.shape) and name.rstrip("'") not in words.vectors:
            if base != Name(name) or name in words.matrices or words.is_size(name):
                raise FormulaError(f"{name} is neither a vector nor a family, so it takes no index")
            return apply("member", base, index)
        _check_coordinate(name, base.shape[0], index)
        if base.shape == SCALAR and index.free and words.other_sizes:
            raise FormulaError(f"{name} has only one coordinate, so write it without an index")
        return base if base.shape == SCALAR else self.coordinate(base, index)

    def coordinate(self, vector: Node, index: Node) -> Node:
        if not is_vector(vector.shape) or index.shape != SCALAR:
            raise FormulaError("ambiguous: only a name or a vector takes an index, and only one; for a product write *")
        _check_coordinate(show(vector)[:40], vector.shape[0], index)
        value = constant(index)
        return checked(apply("coordinate", vector, index if value is None else number(value)))

    def entry(self, left: Node, inside: Node, exponent: list[Node]) -> Node:
        """After a vector `[inside]` picks a coordinate. Elsewhere it is a factor, unless it looks like an index."""
        base, index = self.resolve(left), self.resolve(inside)
        is_bracket = isinstance(left, Apply) and left.op in ("()", "list", "call", "transpose", "entry")
        is_usual = isinstance(inside, Number) or inside.names <= {"i", "j", "k"}
        if is_vector(base.shape) or (is_bracket and is_usual) or (isinstance(left, Apply) and left.op == "index"):
            value = self.coordinate(base, index)
            return build("^", value, self.resolve(exponent[0])) if exponent else value
        return build("*", base, self.resolve(apply("^", inside, *exponent)) if exponent else index)

    def refuse_unknown_function(self, name: str) -> None:
        if name in FUNCTIONS:
            return
        known = [*ARITIES, *FUNCTIONS, *self.words.definitions]
        close = [*filter(name.lower().__eq__, known), *difflib.get_close_matches(name, known, n=1, cutoff=0.8)]
        hint = f'define it by assuming "{name[:40]}(t) = ...", or declare it among the functions'
        if close:
            hint = f"did you mean {close[0]}? If not, {hint}"
        elif len(name) == 1 or name in GREEK:
            hint = f"{hint}; only if it is a number, write {name}*(...)"
        raise FormulaError(f"unknown function '{name[:40]}'; {hint}")

    def call(self, name: str, args: list[Node]) -> Node:
        if name in self.words.functions:
            return checked(apply("call", Name(name), *args, shape=self.words.functions[name]))
        definition = self.words.definitions[name]
        if len(args) != len(definition.parameters):
            raise FormulaError(f"{name} takes {len(definition.parameters)} arguments, not {len(args)}")
        key = name, tuple(arg.shape for arg in args)
        if key not in self.expansions:
            words = replace(definition.earlier, local=dict(zip(definition.parameters, key[1], strict=True)))
            try:
                self.expansions[key] = replace(self, words=words).resolve(definition.body)
            except FormulaError as error:
                raise error.within(definition.text) from None
        result = checked(substitute(self.expansions[key], dict(zip(definition.parameters, args, strict=True))))
        for node in map(checked, result.walk()) if args else ():
            if isinstance(node, Apply) and node.op == "coordinate":
                _check_coordinate(show(node.args[0]), node.args[0].shape[0], node.args[1])
        return self.reindexed(result) if args and result.uses("member") else result

    def reindexed(self, node: Node) -> Node:
        """A definition that indexes a scalar parameter needs a family for it, or a vector in one dimension."""
        node = map_children(node, self.reindexed)
        match node:
            case Apply("member", (Name(name), index)):
                is_family = name.rstrip("'") not in self.words.vectors and not self.words.is_size(name)
                return node if is_family else self.indexed(name, index)
            case Apply("member", (head, _)):
                raise FormulaError(f"{show(head)[:40]} is neither a vector nor a family, so it takes no index")
        return node

    def variable(self, node: Node) -> Name:
        variable = self.resolve(node)
        if isinstance(node, Name) and node.name in self.words.definitions:
            raise FormulaError(f"{node.name} is defined, so it is not a variable; assume it with == instead")
        if not isinstance(variable, Name) or self.words.is_size(variable.name) or variable.name in CONSTANTS:
            raise FormulaError("a variable's name must come here", node.position)
        return variable

    def limit(self, node: Node) -> Node:
        match node:
            case Name("oo"):
                return INFINITY
            case Apply("neg", (Name("oo"),)):
                return apply("neg", INFINITY)
            case Apply("()", (value,)):
                return self.limit(value)
        return self.resolve(node)

    def binder(self, op: str, parsed: Node, variable: Node, limits: list[Node]) -> Node:
        bound = self.variable(variable)
        body, limits = self.resolve(parsed), list(map(self.limit, limits))
        self.refuse_capture(parsed, bound)
        outside = frozenset().union(*(limit.names for limit in limits))
        if bound.name in outside:
            renamed = replace(bound, name=unused(bound.name, outside | body.names))
            body, bound = substitute(body, {bound.name: renamed}), renamed
        for node in body.walk():
            if isinstance(node, Apply) and node.op == "coordinate" and node.args[1] == bound and bound in body.free:
                self.refuse_missing_coordinates(op, node.args[0].shape[0], limits)
        built = build(op, body, bound, *limits)
        return replace(built, is_spelled_out=True) if self.words.other_sizes and isinstance(built, Apply) else built

    def refuse_capture(self, parsed: Node, bound: Name) -> None:
        """A definition that mentions the bound name could mean that variable or the free one."""
        for name in parsed.names & self.words.definitions.keys() - self.words.local.keys():
            definition = self.words.definitions[name]
            if bound.name in _mentioned(definition):
                head = f"{name}({', '.join([*definition.parameters, bound.name])})"
                raise FormulaError(f"ambiguous: {name} mentions {bound.name}, which is bound here; define {head}")

    def refuse_missing_coordinates(self, op: str, length: Size, limits: list[Node]) -> None:
        if op == "integral" or not stays_within(limits[0], limits[1], length, self.words.dim):
            raise FormulaError(f"coordinates run from 1 to {length}, and these limits may leave that range")


def _arities(op: str) -> tuple[int, ...] | range:
    return (len(FUNCTIONS[op].arguments),) if op in FUNCTIONS else ARITIES.get(op, ())


def _check_coordinate(vector: str, length: Size, index: Node) -> None:
    value = constant(index)
    if value is not None and not (value.denominator == 1 and 1 <= value <= (1 if isinstance(length, str) else length)):
        place = show(number(value))[:40]
        raise FormulaError(f"{vector} has no coordinate {place} when its length is {length}; coordinates count from 1")
    if value is None and not isinstance(index, Name):
        raise FormulaError("a coordinate's index must be a number or the variable of a sum")


def _operations(node: Node) -> int:
    """The additions, multiplications and divisions that a scalar formula takes as it is written."""
    match node:
        case Number() | Name() if node.shape == SCALAR:
            return 0
        case Apply("+" | "*" | "/" | "neg", args):
            return len(args) - 1 + sum(map(_operations, args))
        case Apply("^", (base, Number(value))) if value.denominator == 1 and value > 0:
            return value.numerator - 1 + _operations(base)
    raise FormulaError("operations counts + - * / and whole powers of scalars, and nothing else")


def _mentioned(definition: Definition) -> frozenset[str]:
    """The variables that are free in a definition once those before it are written out."""
    names, pending, seen = set[str](), [definition], set[str]()
    while pending:
        current = pending.pop()
        own = _parsed_free(current.body) - set(current.parameters)
        names |= own
        pending += [current.earlier.definitions[name] for name in own & current.earlier.definitions.keys() - seen]
        seen |= own
    return frozenset(names)


def _parsed_free(node: Node) -> frozenset[str]:
    match node:
        case Apply("sum" | "prod", (body,)):
            return _parsed_free(body) - {INDEX.name}
        case Apply("sum" | "prod" | "integral", (body, Name(bound), *limits)):
            return (_parsed_free(body) - {bound}).union(*map(_parsed_free, limits))
        case Number() | Name():
            return node.names
    return frozenset().union(*map(_parsed_free, node.children))
