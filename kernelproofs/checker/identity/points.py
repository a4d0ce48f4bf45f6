"""A point: exact values for everything free in a claim. It shows assumptions consistent, or a claim false.

As JSON it is {"n": 2, "values": {...}, "functions": {...}}. The values include each size other than n,
and a family is a map from each index in use to its member. A declared function is a formula in its arguments
u1, u2, ...; for a vector, that of coordinate i.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from flint import arb

from kernelproofs.checker.records import Record
from kernelproofs.checker.values import decided, shaped
from kernelproofs.formula import balls, evaluate
from kernelproofs.formula.evaluate import Evaluator, Value
from kernelproofs.formula.parser import parse
from kernelproofs.formula.resolve import Vocabulary
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import (
    SCALAR,
    Apply,
    Dimension,
    Name,
    Node,
    Shape,
    apply,
    is_statement,
    map_children,
    substitute,
    unused,
    variables,
)
from kernelproofs.rejection import Rejected, require

UNCERTAIN = [Name(f"±{k}") for k in range(16)]  # each is some number from -1 to 1
PRECISIONS = (128, 1024, 8192, 65536)


class MissingMember(balls.Undefined):
    """The point gives no value to this member of a family."""


class Point:
    def __init__(self, record: Record, setting: Setting, statements: Iterable[Node]) -> None:
        self.n, self.setting, self.functions = record["n"], setting, record.get("functions", {})
        require(type(self.n) is int and self.n >= 1 and setting.dim in ("n", self.n), "the dimension is not allowed")
        self.indices: set[int] = set()
        self.values: dict[str, Any] = {}
        # The scalars come first, since the sizes are among them.
        for name, (role, shape) in sorted(variables(statements).items(), key=lambda item: item[1] != ("name", SCALAR)):
            sizes = ChainMap({"n": self.n}, self.values)
            if role == "call":
                self.values[name] = partial(vector_function, self.functions, name, self.n, setting.dim)
            elif role == "member":
                members = {int(index): shaped(value, shape, sizes) for index, value in record["values"][name].items()}
                self.values[name] = partial(member, members)
                self.indices |= members.keys()
            else:
                self.values[name] = shaped(record["values"][name], shape, sizes, setting.kinds.get(name.rstrip("'")))
        given = [self.values[name] for name in self.values if setting.words.is_size(name)]
        require(all(size.q == 1 and size >= 1 for size in given), "a size is a whole number from 1 on")
        self.evaluator = Evaluator(self.n, {**self.values, **{error.name: arb(0, 1) for error in UNCERTAIN}})

    def holds(self, statement: Node) -> bool:
        """Raises `Rejected` if the statement is undefined here, or no precision decides it."""
        try:
            return decided(partial(self.evaluator.holds, statement, sorted(self.indices)), PRECISIONS)
        except balls.Undefined as undefined:
            raise Rejected(f"a statement is undefined at the point: {undefined}") from None


def member(members: Mapping[int, Value], index: Value) -> Value:
    if (position := balls.whole(index)) is None or position not in members:
        raise MissingMember("a family has no such member")
    return members[position]


def vector_function(functions: Mapping[str, str], name: str, n: int, dim: Dimension, *args: Value) -> Value:
    shapes = [(dim, arg.ncols() if arg.ncols() == 1 else dim) if evaluate.is_matrix(arg) else SCALAR for arg in args]
    body = _body(functions[name], tuple(shapes), dim, "i")
    given = {f"u{k}": arg for k, arg in enumerate(args, 1)}
    return evaluate.matrix([[Evaluator(n, {**given, "i": balls.exact(i + 1)})(body)] for i in range(n)])


@lru_cache(maxsize=64)
def _body(text: str, shapes: tuple[Shape, ...], dim: Dimension, *extra: str) -> Node:
    local = {f"u{k}": shape for k, shape in enumerate(shapes, 1)}
    body = Vocabulary(dim, local=local).resolve(parse(text))
    require(body.shape == SCALAR and not is_statement(body), "a function's formula must be a scalar")
    require(body.names <= {*local, *extra, "n"}, "a function's formula may use only its arguments")
    # Its value would then depend on the name of an argument.
    require(not body.uses("member"), "a function's formula may not give a scalar argument an index")
    return body


def with_functions(node: Node, functions: Mapping[str, str], setting: Setting) -> Node:
    """With each declared scalar function written out."""
    node = map_children(node, lambda child: with_functions(child, functions, setting))
    match node:
        case Apply("call", (Name(name), *args)) if node.shape == SCALAR:
            body = _body(functions[name], tuple(arg.shape for arg in args), setting.dim)
            return substitute(body, {f"u{k}": arg for k, arg in enumerate(args, 1)})
    return node


def needs_calculus(node: Node) -> bool:
    return node.uses("integral", "diff", "oo")


def written_out(statements: Sequence[Node], setting: Setting, functions: Record) -> tuple[list[Node], Setting]:
    if not functions and not any(node.uses("call") for node in [*statements, *setting.conditions]):
        return list(statements), setting
    given = tuple(with_functions(condition, functions, setting) for condition in setting.conditions)
    return [with_functions(s, functions, setting) for s in statements], replace(setting, conditions=given)


def refutable(claim: Node, setting: Setting) -> tuple[Node, Setting]:
    """A consequence that one point can refute: f proportional to g gives f(u) g(u') = f(u') g(u)."""
    if not (isinstance(claim, Apply) and claim.op == "proportional"):
        return claim, setting
    left, right, *named = claim.args
    taken = set(claim.names.union(*(condition.names for condition in setting.conditions)))
    primed: dict[str, Node] = {}
    for variable in named:
        assert isinstance(variable, Name)
        primed[variable.name] = other = replace(variable, name=unused(variable.name + "'", taken))
        taken.add(other.name)
    crossed = apply("==", apply("*", left, substitute(right, primed)), apply("*", substitute(left, primed), right))
    return crossed, setting.assuming(*(substitute(condition, primed) for condition in setting.conditions))
