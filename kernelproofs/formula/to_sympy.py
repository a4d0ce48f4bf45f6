"""A kernel as a SymPy expression in coordinates: `x[i]`, `z[i]`, and sums or products over them.

SymPy's constructors forget domains, so this view serves code generation and search, never a proof.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy as sp
from flint import arb
from sympy.codegen import cfunctions

from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.functions import FUNCTIONS, Function
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.limits import MAX_BITS, joins_vast_numbers
from kernelproofs.formula.printer import show
from kernelproofs.formula.properties import definition
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import DIMENSION, SCALAR, Apply, Name, Node, Number, is_vector

Expression = Any
Constructors = Mapping[str, Callable[..., Expression]]
X, Z = (sp.IndexedBase(name, real=True) for name in POINTS)
N = sp.Symbol("n", integer=True, positive=True)

MAX_UNROLLED = 200
MAX_MATRIX = 32
MAX_INVERTED = 5

CONSTRUCTORS: Constructors = {
    **{
        function.name: getattr(sp if hasattr(sp, name) else cfunctions, name)
        for function in FUNCTIONS.values()
        if (name := function.name_in("sympy"))
    },
    "min": sp.Min,
    "max": sp.Max,
    "+": sp.Add,
    "*": sp.Mul,
    "^": sp.Pow,
    "neg": lambda value: -value,
    "/": lambda top, bottom: top / bottom,
    "pi": lambda: sp.pi,
}
_LINEAR_ALGEBRA: Constructors = {
    "*": operator.mul,
    "+": lambda *terms: reduce(operator.add, terms),
    "neg": operator.neg,
    "/": lambda top, bottom: top / bottom[0],
    "transpose": lambda value: value.T,
    "inv": lambda value: value.adjugate() / value.det("berkowitz"),
    "det": lambda value: sp.Matrix([value.det("berkowitz")]),
    "trace": lambda value: sp.Matrix([value.trace()]),
}
_GROWING = {"^", *(name for name, function in FUNCTIONS.items() if not function.is_bounded)}
_ROWS = {CONSTRUCTORS[name]: function for name, function in FUNCTIONS.items() if name in CONSTRUCTORS}


def row_of(e: Expression) -> Function:
    """The row of the function that SymPy applies here. For anything else, one that claims nothing."""
    return _ROWS.get(type(e)) or Function(type(e).__name__)


def parameter(name: str) -> Expression:
    return sp.Symbol(name, real=True)


def index(depth: int) -> Expression:
    """The variable of a sum over coordinates that lies inside `depth` others."""
    return sp.Symbol(f"i#{depth}", integer=True, positive=True)


def is_index(e: Expression) -> bool:
    """Whether this is the variable of a sum over all the coordinates."""
    return bool(e.is_Symbol and e.name.startswith("i#"))


def to_sympy(tree: Node, functions: Constructors = CONSTRUCTORS, unrolled: int = MAX_UNROLLED) -> Expression:
    """Coordinates count from 1. In one dimension the points are `x[1]` and `z[1]`.

    A function that `functions` lacks is written by its definition. A sum of more than `unrolled` terms, or with a
    parameter in its limits, becomes a `Sum`; unlike SymPy's, the language's is empty when its limits are reversed.
    """
    dim = next((name.shape[0] for name in tree.free if name.name in POINTS), "n")
    bound = {"n": sp.Integer(dim)} if dim != "n" and _picked_by(tree) else {}
    return _Converter(functions, unrolled, bound).entry(tree, None)


def _is_vast(constant: Apply) -> bool:
    """SymPy would never finish with the sine of exp(10^9), or a comparison with exp(exp(10^5))."""
    if constant.free or constant.op not in _GROWING:
        return False

    def exceeds(node: Node, bits: int) -> bool | None:
        with balls.precision(64), suppress(ArithmeticError):
            return bool(abs(Evaluator(1, {})(node)) > arb(2) ** bits)
        return None

    # Where even Arb gives up, the size of an argument tells.
    vast = exceeds(constant, MAX_BITS)
    return any(exceeds(arg, 64) for arg in constant.children) if vast is None else vast


@dataclass(frozen=True)
class _Converter:
    functions: Constructors
    room: int  # how many terms a sum may be written out to, after those around it
    bound: Mapping[str, Expression] = field(default_factory=dict)
    depth: int = 0

    def entry(self, node: Node, at: Expression | None) -> Expression:
        """A scalar, the coordinate `at` of a vector or row, or the factor in a multiple of I."""
        match node:
            case Apply() if joins_vast_numbers(node) or _is_vast(node):
                raise InputError(f"{show(node)[:80]} is too large to compute with: over {MAX_BITS:,} bits")
            case Apply(op, args) if op in _LINEAR_ALGEBRA and any(map(_is_table, (node, *args))):
                return self.matrix(node)[0 if at is None else int(at) - 1]
            case Number(value):
                return sp.Rational(value.numerator, value.denominator)
            case Name(name) if name in self.bound:
                return self.bound[name]
            case Name("x" | "z" as name):
                return (X if name == "x" else Z)[1 if node.shape == SCALAR else at]
            case Name(name):
                return N if node == DIMENSION else parameter(name)
            case Apply("coordinate", (vector, position)):
                return self.entry(vector, self.entry(position, None))
            case Apply("member", (Name(name), position)):
                return sp.IndexedBase(name, real=True)[self.entry(position, None)]
            case Apply("list", entries) if is_vector(node.shape) and at is not None:
                return self.entry(entries[int(at) - 1], None)
            case Apply("transpose", (value,)):
                return self.entry(value, at)
            case Apply("I"):
                return sp.S.One
            case Apply("inv", (multiple,)):
                return 1 / self.entry(multiple, None)
            case Apply("det", (multiple,)):
                return self.entry(multiple, None) ** N
            case Apply("trace", (multiple,)):
                return self.entry(multiple, None) * N
            case Apply("diff", (body, Name(name) as variable)) if variable.shape == SCALAR and name not in self.bound:
                return sp.diff(self.entry(body, at), self.entry(variable, None))
            case Apply("*", factors):
                return self.product(factors, at)
            case Apply("dot", (left, right)):
                return self.over(node, lambda inner, i: inner.entry(left, i) * inner.entry(right, i))
            case Apply("norm", (vector,)):
                return sp.sqrt(self.over(node, lambda inner, i: inner.entry(vector, i) ** 2))
            case Apply("norm1", (vector,)):
                return self.over(node, lambda inner, i: self.functions["abs"](inner.entry(vector, i)))
            case Apply("sum" | "prod"):
                return self.repeated(node, at)
            case Apply("normal", (point, mean, covariance)):
                return self.normal(build("+", point, build("neg", mean)), covariance)
            case Apply(op, args) if op in self.functions:
                return self.functions[op](*(self.entry(arg, at) for arg in args))
            case Apply(op) if op in FUNCTIONS:
                if (defined := definition(node)) is None:
                    raise InputError(f"{op} cannot be compiled")
                return self.entry(defined, at)
        raise InputError(f"{show(node)[:80]} cannot be computed coordinate by coordinate; write its closed form")

    def matrix(self, node: Node) -> Expression:
        """Every entry of a value whose size is a number."""
        rows, columns = node.shape
        if isinstance(rows, str) or isinstance(columns, str) or max(rows, columns) > MAX_MATRIX:
            raise InputError(f"{show(node)[:80]} needs a number for dim, at most {MAX_MATRIX}, to be written out")
        match node:
            case Apply("I"):
                return sp.eye(rows)
            case Apply("list", entries):
                return sp.Matrix([list(self.matrix(entry)) for entry in entries])
            case Apply("*", factors):
                scalar = sp.Mul(*(self.entry(factor, None) for factor in factors if factor.shape == SCALAR))
                shaped = [self.matrix(factor) for factor in factors if factor.shape != SCALAR]
                return scalar * reduce(_times, shaped, sp.eye(1))
            case Apply(op, args) if op in _LINEAR_ALGEBRA and any(map(_is_matrix, (node, *args))):
                if op in ("inv", "det") and args[0].shape[0] not in range(MAX_INVERTED + 1):
                    raise InputError(f"{op} of a matrix with more than {MAX_INVERTED} rows cannot be written out")
                return _LINEAR_ALGEBRA[op](*map(self.matrix, args))
        if _is_matrix(node) and not isinstance(node, Number):
            raise InputError(f"{show(node)[:80]} cannot be computed entry by entry; write its closed form")
        return sp.Matrix(
            rows, columns, lambda r, c: self.entry(node, None if node.shape == SCALAR else sp.S(r + c + 1))
        )

    def normal(self, gap: Node, covariance: Node) -> Expression:
        distance = self.entry(build("dot", gap, build("*", build("inv", covariance), gap)), None)
        volume = self.entry(build("det", build("*", Number(Fraction(2)), Apply("pi"), covariance)), None)
        return sp.exp(-distance / 2) / self.functions["sqrt"](volume)

    def product(self, factors: tuple[Node, ...], at: Expression | None) -> Expression:
        """A row followed by a vector is their inner product."""
        values: list[Expression] = []
        row: Node | None = None
        for factor in factors:
            if factor.shape[0] == 1 and factor.shape != SCALAR and row is None:
                row = factor
            elif row is not None and is_vector(factor.shape):
                values.append(self.entry(Apply("dot", (factor, row)), None))
                row = None
            else:
                values.append(self.entry(factor, at))
        return sp.Mul(*values, *([] if row is None else [self.entry(row, at)]))

    def over(self, node: Apply, term: Callable[[_Converter, Expression], Expression]) -> Expression:
        """The sum of `term` over the coordinates of the node's first argument."""
        length = node.args[0].shape[0]
        if isinstance(length, int) and any(arg.uses("list") or _is_table(arg) for arg in node.args):
            return sp.Add(*(term(self, sp.Integer(i + 1)) for i in range(length)))
        i = index(self.depth)
        return sp.Sum(term(replace(self, depth=self.depth + 1), i), (i, 1, N))

    def repeated(self, node: Apply, at: Expression | None) -> Expression:
        body, variable, first, last = node.args
        assert isinstance(variable, Name)

        def term(value: Expression, copies: int) -> Expression:
            bound = {**self.bound, variable.name: value}
            return replace(self, bound=bound, depth=self.depth + 1, room=self.room // copies).entry(body, at)

        if first.uses("oo") or last.uses("oo"):
            raise InputError(f"{show(node)[:80]} has infinitely many terms; write its closed form")
        if (first.names | last.names) & {*POINTS}:
            raise InputError(f"the limits of {show(node)[:80]} depend on the points")
        start, stop = self.entry(first, None), self.entry(last, None)
        if any(limit.is_number and not limit.is_Integer for limit in (start, stop)):
            raise InputError(f"the limits of {show(node)[:80]} are not whole numbers")
        is_short = start.is_Integer and stop.is_Integer and stop - start < MAX_UNROLLED
        is_needed = start.is_Integer and stop.is_Integer and variable.name in _picked_by(body)
        if is_needed or (is_short and (stop - start < self.room or body.uses("list"))):
            terms = [term(sp.Integer(k), int(stop - start) + 1) for k in range(start, stop + 1)]
            return sp.Add(*terms) if node.op == "sum" else sp.Mul(*terms)
        i = index(self.depth) if (start, stop) == (1, N) else sp.Symbol(f"k#{self.depth}", integer=True)
        return (sp.Sum if node.op == "sum" else sp.Product)(term(i, 1), (i, start, stop))


def _is_matrix(node: Node) -> bool:
    return 1 not in node.shape


def _is_table(node: Node) -> bool:
    """Whether a value is built from a matrix that is not plainly a multiple of I."""
    if not isinstance(node, Apply):
        return False
    if node.op == "list" or (node.op == "*" and _is_matrix(node) and any(is_vector(a.shape) for a in node.args)):
        return _is_matrix(node)
    return node.shape != SCALAR and any(map(_is_table, node.args))


def _picked_by(node: Node) -> set[str]:
    """The names in the indices of vectors that are written out. SymPy can index those only by a number."""
    coordinates = (part.args for part in node.walk() if isinstance(part, Apply) and part.op == "coordinate")
    return {name for vector, at in coordinates if vector.uses("list") or _is_table(vector) for name in at.names}


def _times(left: Expression, right: Expression) -> Expression:
    return left[0] * right if left.shape == (1, 1) else left * right
