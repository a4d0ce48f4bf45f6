"""A point: exact values for everything free in a claim. It shows assumptions consistent, or a claim false.

As JSON it is {"n": 2, "values": {...}, "functions": {...}}. A scalar is a rational string, a vector a
list of them, a matrix a list of rows, and a family a map from each index in use to its member. A
declared function is a formula in its arguments u1, u2, ...; for a vector, that of coordinate i.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from flint import arb

from kernelproofs.checker.algebra import display
from kernelproofs.checker.algebra.translate import Translator
from kernelproofs.checker.records import Record, Rejected, require
from kernelproofs.formula import balls, evaluate
from kernelproofs.formula.evaluate import Evaluator, Value
from kernelproofs.formula.parser import parse
from kernelproofs.formula.resolve import Vocabulary
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import SCALAR, Apply, Name, Node, Shape, is_statement, map_children, substitute

MAX_DIMENSION = evaluate.MAX_SIDE
MAX_DIGITS = 4_000
UNCERTAIN = [Name(f"±{k}") for k in range(16)]  # each is some number from -1 to 1
PRECISIONS = (128, 1024, 8192, 65536)


class Point:
    def __init__(self, record: Record, setting: Setting, statements: Iterable[Node]) -> None:
        self.n, self.setting, self.functions = record["n"], setting, record.get("functions", {})
        require(type(self.n) is int and self.n >= 1 and setting.dim in ("n", self.n), "the dimension is not allowed")
        self.indices: set[int] = set()
        self.values: dict[str, Any] = {}
        for name, (role, shape) in variables(statements).items():
            if role == "call":
                self.values[name] = partial(self._coordinates, name)
            elif role == "member":
                members = {int(index): self._read(value, shape) for index, value in record["values"][name].items()}
                self.values[name] = partial(member, members)
                self.indices |= members.keys()
            else:
                self.values[name] = value = self._read(record["values"][name], shape)
                require(
                    shape == SCALAR or is_of_kind(value, setting.kinds.get(name.rstrip("'"))),
                    f"{name} is not as declared",
                )
        self.evaluator = Evaluator(self.n, {**self.values, **{error.name: arb(0, 1) for error in UNCERTAIN}})

    def _read(self, value: Any, shape: Shape) -> Value:
        if shape == SCALAR:
            require(
                isinstance(value, str) and re.fullmatch(rf"-?\d{{1,{MAX_DIGITS}}}(/\d{{1,{MAX_DIGITS}}})?", value),
                "a value is not a rational",
            )
            return balls.exact(Fraction(value))
        require(self.n <= MAX_DIMENSION, f"a point has at most {MAX_DIMENSION} coordinates")
        rows = [[entry] for entry in value] if shape[1] == 1 else value
        require([len(row) for row in rows] == [1 if shape[1] == 1 else self.n] * self.n, "a value has the wrong size")
        return evaluate.matrix([[self._read(entry, SCALAR) for entry in row] for row in rows])

    def _coordinates(self, name: str, *args: Value) -> Value:
        dim = self.setting.dim
        shapes = [
            (dim, arg.ncols() if arg.ncols() == 1 else dim) if evaluate.is_matrix(arg) else SCALAR for arg in args
        ]
        body = _body(self.functions[name], shapes, self.setting, "i")
        given = {f"u{k}": arg for k, arg in enumerate(args, 1)}
        return evaluate.matrix([[Evaluator(self.n, {**given, "i": balls.exact(i + 1)})(body)] for i in range(self.n)])

    def holds(self, statement: Node) -> bool:
        """Raises `Rejected` if the statement is undefined here, or no precision decides it."""
        for bits in PRECISIONS:
            try:
                with balls.precision(bits):
                    return holds(statement, self.evaluator, sorted(self.indices))
            except balls.Undecided:
                continue
            except balls.Undefined as undefined:
                raise Rejected(f"a statement is undefined at the point: {undefined}") from None
        raise Rejected("ball arithmetic does not decide a statement at the point")


def holds(statement: Node, evaluator: Evaluator, indices: list[int]) -> bool:
    """A condition for every index covers the coordinates, and the members of families that the point has."""
    match statement:
        case Apply("and", parts):
            return all(holds(part, evaluator, indices) for part in parts)
        case Apply("if", (conclusion, hypothesis)):
            return not holds(hypothesis, evaluator, indices) or holds(conclusion, evaluator, indices)
        case Apply("forall", (part, Name(index))):
            every = range(1, evaluator.n + 1) if part.uses("coordinate") or not part.uses("member") else indices
            return all(holds(part, evaluator.given(index, balls.exact(k)), indices) for k in every)
    return evaluator.holds(statement)


def member(members: Mapping[int, Value], index: Value) -> Value:
    if (position := balls.whole(index)) is None or position not in members:
        raise balls.Undefined("a family has no such member")
    return members[position]


def is_of_kind(value: Value, kind: str | None) -> bool:
    if kind == "invertible":
        return bool(value.det() != 0)
    return evaluate.is_positive_definite(value) if kind == "spd" else kind != "symmetric" or value == value.transpose()


def variables(statements: Iterable[Node]) -> dict[str, tuple[str, Shape]]:
    """Each free name's role ("name", "member" or "call") and the shape of its values."""
    found: dict[str, tuple[str, Shape]] = {}
    for statement in statements:
        for name in statement.free:
            found.setdefault(name.name, ("name", name.shape))
        for node in statement.walk():
            if isinstance(node, Apply) and node.op in ("member", "call"):
                found.update(dict.fromkeys(node.args[0].names, (node.op, node.shape)))
    return {name: found[name] for name in sorted(found) if name != "n"}


def _body(text: str, shapes: list[Shape], setting: Setting, *extra: str) -> Node:
    local = {f"u{k}": shape for k, shape in enumerate(shapes, 1)}
    body = Vocabulary(setting.dim, local=local).resolve(parse(text))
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
            body = _body(functions[name], [arg.shape for arg in args], setting)
            return substitute(body, {f"u{k}": arg for k, arg in enumerate(args, 1)})
    return node


def needs_calculus(node: Node) -> bool:
    return node.uses("integral", "diff", "oo")


def in_closed_form(statement: Node, translator: Callable[[], Translator]) -> Node:
    """The statement with each side that needs calculus replaced by its value. `translator` is called if one does."""
    if not needs_calculus(statement):
        return statement
    match statement:
        case Apply("forall", (part, Name(index) as bound)):
            outer = translator()
            return replace(
                statement, args=(in_closed_form(part, lambda: outer.within(outer.facts.without(index))), bound)
            )
        case Apply() if is_statement(statement):
            return map_children(statement, lambda child: in_closed_form(child, translator))
    return display.as_tree(translator()(statement))
