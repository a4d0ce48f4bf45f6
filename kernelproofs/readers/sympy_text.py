"""A SymPy expression as text of the formula language."""

from __future__ import annotations

import math
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

import sympy as sp

from kernelproofs.errors import InputError
from kernelproofs.formula.functions import FUNCTIONS
from kernelproofs.formula.limits import MAX_DIGITS, MAX_NODES, checked
from kernelproofs.formula.parser import words
from kernelproofs.formula.printer import show
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.tree import (
    BINDERS,
    DIMENSION,
    INDEX,
    INFINITY,
    ONE,
    ZERO,
    Apply,
    Name,
    Node,
    Number,
    apply,
    map_children,
    number,
    substitute,
)
from kernelproofs.readers.source import Source
from kernelproofs.readers.sympy_symbols import (
    assumptions_of,
    broken_declaration,
    name_of,
    refuse_matrix_parameters,
    refuse_namesakes,
    size_of,
)

_OPERATORS = {
    **{function.name_in("sympy") or name: name for name, function in FUNCTIONS.items()},
    "Add": "+",
    "MatAdd": "+",
    "Min": "min",
    "Max": "max",
    "DotProduct": "dot",
    "Inverse": "inv",
    "Transpose": "transpose",
    "Determinant": "det",
    "Trace": "trace",
    "MatPow": "^",
    "Equality": "==",
    "Unequality": "!=",
    "LessThan": "<=",
    "GreaterThan": ">=",
    "StrictLessThan": "<",
    "StrictGreaterThan": ">",
}
_MAX_VISITS = 4 * MAX_NODES
_TOO_LARGE = f"the expression has more than {MAX_NODES:,} parts when written out"


def source_of(expression: Any, is_claim: bool) -> Source:
    text, arrays = text_of(expression), sorted(expression.atoms(sp.MatrixSymbol), key=str)
    if not is_claim:
        refuse_matrix_parameters(expression)

    def doubt(values: Mapping[str, Any]) -> str | None:
        name = broken_declaration(expression, values)
        return name and (
            f"A counterexample was found, but {name} there may not be what its SymPy symbol declares. "
            "Stating the declaration in assume, or as a domain, may help."
        )

    return Source(
        text,
        tuple(assumptions_of(expression)),
        tuple(array.name for array in arrays if array.cols == 1),
        {array.name: "general" for array in arrays if array.cols != 1},
        frozenset(word.value for word in words(text) if word.kind == "NAME"),
        size_of(expression),
        doubt=doubt,
    )


def text_of(expression: Any) -> str:
    try:
        # SymPy shares repeated parts, so an expression that is small in memory can be too large to visit.
        if any(True for _ in islice(sp.preorder_traversal(expression), _MAX_VISITS, None)):
            raise InputError(_TOO_LARGE)
        refuse_namesakes(expression)
        tree = _tree(expression)
        bases = frozenset(base for node in tree.walk() for base in _bases_from_zero(node))
        return show(_counted_from_one(tree, bases))
    except RecursionError:
        raise InputError("the expression is nested too deeply") from None


def _decimal(e: Any) -> Fraction:
    """A Python float stands for its shortest decimal, and any other `Float` for the digits that it prints."""
    if not e.is_zero and not sp.Float(f"1e-{MAX_DIGITS}") < abs(e) < sp.Float(f"1e{MAX_DIGITS}"):
        raise InputError(f"a number in the expression has more than {MAX_DIGITS:,} digits")
    is_float = e._prec <= 53 and math.isfinite(float(e)) and sp.Rational(float(e)) == sp.Rational(e)
    return Fraction(Decimal(repr(float(e)) if is_float else str(e)))


def _tree(e: Any) -> Node:
    return checked(_convert(e))


def _convert(e: Any) -> Node:
    if e.is_Rational:
        return number(Fraction(e.p, e.q))
    if e.is_Float:
        return number(_decimal(e))
    constants = {sp.pi: Apply("pi"), sp.E: apply("exp", ONE), sp.oo: INFINITY, -sp.oo: apply("neg", INFINITY)}
    if e.is_Atom and e in constants:
        return constants[e]
    if isinstance(e, sp.Symbol | sp.MatrixSymbol):
        return name_of(e)
    if isinstance(e, sp.Identity):
        return Apply("I")
    if isinstance(e, sp.Indexed) and len(e.indices) == 1:
        return apply("index", name_of(e.base), _tree(e.indices[0]))
    if isinstance(e, sp.MatrixBase):
        if e.rows * e.cols > MAX_NODES:
            raise InputError(_TOO_LARGE)
        rows = [apply("list", *map(_tree, row)) if len(row) > 1 else _tree(row[0]) for row in e.tolist()]
        return apply("list", *rows)
    if isinstance(e, sp.Sum | sp.Product | sp.Integral):
        return _binder(e)
    if isinstance(e, sp.Derivative):
        return _derivative(e)
    if isinstance(e, sp.Mul | sp.Pow) and not isinstance(e, sp.MatrixExpr):
        return _product(e)
    op = "*" if isinstance(e, sp.MatMul) else _OPERATORS.get(type(e).__name__)
    if op is None or isinstance(e, sp.core.function.AppliedUndef):
        raise InputError(f"SymPy's {type(e).__name__} is not in the formula language: {quoted(e)}")
    return apply(op, *map(_tree, e.args[:1] if op == "inv" else e.args))


def _derivative(e: Any) -> Node:
    body = _tree(e.expr)
    for variable, count in e.variable_count:
        if not count.is_Integer:
            raise InputError("the order of a derivative must be a number")
        for _ in range(count):
            body = checked(apply("diff", body, name_of(variable)))
    return body


def _product(e: Any) -> Node:
    if e.is_Mul and e.args[0].is_Number and e.args[0] < 0:
        return apply("neg", _tree(sp.Mul(-e.args[0], *e.args[1:])))
    top: list[Node] = []
    bottom: list[Node] = []
    for factor in sp.Mul.make_args(e):
        if factor.is_commutative is False:
            raise InputError("declare matrices with MatrixSymbol, not as noncommutative symbols")
        base, exponent = factor.args if factor.is_Pow else (factor, sp.S.One)
        side, exponent = (bottom, -exponent) if exponent.is_Number and exponent < 0 else (top, exponent)
        if exponent == sp.S.Half:
            side.append(apply("sqrt", _tree(base)))
        else:
            side.append(_tree(base) if exponent == 1 else apply("^", _tree(base), _tree(exponent)))
    numerator, denominator = (apply("*", *side) if len(side) > 1 else (*side, ONE)[0] for side in (top, bottom))
    return apply("/", numerator, denominator) if bottom else numerator


def _binder(e: Any) -> Node:
    op = "integral" if isinstance(e, sp.Integral) else "sum" if isinstance(e, sp.Sum) else "prod"
    refuse_namesakes(e.function, e.variables)
    body = _tree(e.function)
    for variable, *limits in e.limits:
        if len(limits) != 2:
            raise InputError("an integral needs both limits")
        body = apply(op, body, name_of(variable), *map(_tree, limits))
    return body


def _bases_from_zero(node: Node) -> list[Node]:
    """The names whose index this sum or product takes from 0 to n - 1."""
    match node:
        case Apply("sum" | "prod", (body, bound, first, Apply("+", terms))):
            if first == ZERO and terms in ((number(-1), DIMENSION), (DIMENSION, number(-1))):
                entries = [part.args for part in body.walk() if isinstance(part, Apply) and part.op == "index"]
                return [base for base, index in entries if bound in index.free]
    return []


def _counted_from_one(node: Node, bases: frozenset[Node], raised: frozenset[Node] = frozenset()) -> Node:
    """SymPy counts coordinates from 0 and the language from 1, so every index of these `bases` grows by one.

    The variables in `raised` have grown by one already, together with the limits of their sums.
    """
    match node:
        case Name() if node in raised:
            return apply("+", node, number(-1))
        case Apply("index", (base, index)) if base in bases:
            if isinstance(index, Number):
                return apply("index", base, number(index.value + 1))
            if index in raised:
                return node
            return apply("index", base, apply("+", _counted_from_one(index, bases, raised), ONE))
        case Apply(op, (body, Name() as bound, *_)) if _bases_from_zero(node):
            body = _counted_from_one(body, bases, raised | {bound})
            if INDEX not in body.walk():
                body, bound = substitute(body, {bound.name: INDEX}), INDEX
            return apply(op, body, bound, ONE, DIMENSION)
        case Apply(op, (body, bound, *limits)) if op in BINDERS:
            limits = [_counted_from_one(limit, bases, raised) for limit in limits]
            return apply(op, _counted_from_one(body, bases, raised - {bound}), bound, *limits)
    return map_children(node, lambda child: _counted_from_one(child, bases, raised))
