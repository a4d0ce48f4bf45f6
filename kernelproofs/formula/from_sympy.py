"""A SymPy expression as text of the formula language."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

import sympy as sp

from kernelproofs.errors import FormulaError, InputError
from kernelproofs.formula.functions import SCALAR_FUNCTIONS
from kernelproofs.formula.limits import MAX_DIGITS, MAX_NODES, checked
from kernelproofs.formula.parser import parse
from kernelproofs.formula.printer import show
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.tree import DIMENSION, INDEX, INFINITY, ONE, Apply, Name, Node, apply, number, substitute

_OPERATORS = {
    **{name: name for name in SCALAR_FUNCTIONS},
    "Add": "+",
    "MatAdd": "+",
    "Abs": "abs",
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
_PARITIES = {"even": "{}/2 integer", "odd": "({} - 1)/2 integer"}
_SIGNS = {"positive": "> 0", "negative": "< 0", "nonnegative": ">= 0", "nonpositive": "<= 0", "nonzero": "!= 0"}


def text_of(expression: Any) -> str:
    try:
        # SymPy shares repeated parts, so an expression that is small in memory can be too large to visit.
        if any(True for _ in islice(sp.preorder_traversal(expression), _MAX_VISITS, None)):
            raise InputError(_TOO_LARGE)
        _refuse_namesakes(expression.free_symbols)
        return show(_tree(expression))
    except RecursionError:
        raise InputError("the expression is nested too deeply") from None


def assumptions_of(expression: Any) -> list[str]:
    """What the free symbols were declared to be, such as `Symbol("s", positive=True)`."""
    found = []
    for symbol in sorted(expression.free_symbols & expression.atoms(sp.Symbol), key=str):
        found += [f"{symbol.name} {sign}" for kind, sign in _SIGNS.items() if getattr(symbol, f"is_{kind}")][:1]
        found += [f"{symbol.name} integer"] * bool(symbol.is_integer)
        found += [form.format(symbol.name) for kind, form in _PARITIES.items() if getattr(symbol, f"is_{kind}")]
    return found


def _name(symbol: Any) -> Name:
    if not hasattr(symbol, "name"):
        raise InputError(f"a symbol must stand in the place of SymPy's {type(symbol).__name__}")
    _spelling(symbol)
    if isinstance(symbol, sp.Symbol) and symbol.is_commutative and symbol.is_real is False:
        raise InputError(f"the symbol {symbol.name} is declared not to be real, but formulas are about real numbers")
    return Name(symbol.name)


def _spelling(symbol: Any) -> str:
    """The one name that the language reads the symbol as. `σρ` would be a product."""
    with suppress(FormulaError):
        match parse(symbol.name):
            case Name(name) if name not in ("pi", "oo", "I"):
                return name.replace("γ", "gamma")
    raise InputError(f"the symbol {quoted(symbol.name)} needs a plain name other than pi, oo and I")


def _refuse_namesakes(symbols: Iterable[Any]) -> None:
    """In text they would become one variable."""
    counts = Counter(_spelling(symbol) for symbol in set(symbols) if isinstance(symbol, sp.Symbol))
    if twice := sorted(name for name, count in counts.items() if count > 1):
        raise InputError(f"the expression holds two different symbols named {twice[0]}")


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
        return _name(e)
    if isinstance(e, sp.Identity):
        return Apply("I")
    if isinstance(e, sp.Indexed) and len(e.indices) == 1:
        return apply("index", _name(e.base), _tree(e.indices[0]))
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
            body = checked(apply("diff", body, _name(variable)))
    return body


def _product(e: Any) -> Node:
    if e.is_Mul and e.args[0].is_Number and e.args[0] < 0:
        return apply("neg", _tree(sp.Mul(-e.args[0], *e.args[1:])))
    top: list[Node] = []
    bottom: list[Node] = []
    for factor in sp.Mul.make_args(e):
        if not factor.is_commutative:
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
    _refuse_namesakes([*e.function.free_symbols, *e.variables])
    body = _tree(e.function)
    for variable, *limits in e.limits:
        if len(limits) != 2:
            raise InputError("an integral needs both limits")
        bound, first, last = _name(variable), *map(_tree, limits)
        if op != "integral" and e.function.has(sp.Indexed) and (limits[0], str(limits[1])) == (0, "n - 1"):
            # SymPy counts coordinates from 0 and the language from 1.
            shifted = e.function.xreplace({x: x.base[x.indices[0] + 1] for x in e.function.atoms(sp.Indexed)})
            if len(e.limits) == 1 and INDEX.name not in body.names - {bound.name}:
                body = substitute(_tree(shifted.subs(variable, variable - 1)), {bound.name: INDEX})
                bound, first, last = INDEX, ONE, DIMENSION
        body = apply(op, body, bound, first, last)
    return body


def with_matrix_symbols(question: dict[str, Any], expression: Any) -> dict[str, Any]:
    """The question with each `MatrixSymbol` declared, as a vector or a general matrix unless it already is."""
    symbols = sorted(expression.atoms(sp.MatrixSymbol), key=str)
    sizes = {size for symbol in symbols for size in symbol.shape} - {1}
    if len(sizes) > 1 or any(symbol.rows == 1 for symbol in symbols):
        raise InputError("matrix symbols must be square matrices and column vectors of one size")
    size = next(iter(sizes), sp.Symbol("n"))
    if not size.is_Integer and str(size) != "n":
        raise InputError("the size of the matrix symbols must be a number or the symbol n")
    if not isinstance(question["matrices"], Mapping):
        return question  # reading it names the fault
    return question | {
        "dim": int(size) if size.is_Integer else question["dim"],
        "vectors": list(dict.fromkeys([*question["vectors"], *(s.name for s in symbols if s.cols == 1)])),
        "matrices": {s.name: "general" for s in symbols if s.cols != 1} | dict(question["matrices"]),
    }
