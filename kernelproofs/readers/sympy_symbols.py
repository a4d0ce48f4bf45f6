"""What the symbols of a SymPy expression declare: their names, assumptions and sizes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import sympy as sp

from kernelproofs.errors import FormulaError, InputError
from kernelproofs.formula.parser import parse
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.tree import Name

_PARITIES = {"integer": "{} integer", "even": "{}/2 integer", "odd": "({} - 1)/2 integer"}
_SIGNS = {"positive": "> 0", "negative": "< 0", "nonnegative": ">= 0", "nonpositive": "<= 0", "nonzero": "!= 0"}


def name_of(symbol: Any) -> Name:
    if not hasattr(symbol, "name"):
        raise InputError(f"a symbol must stand in the place of SymPy's {type(symbol).__name__}")
    _spelling(symbol)
    if isinstance(symbol, sp.Symbol | sp.IndexedBase) and symbol.is_commutative and symbol.is_real is False:
        raise InputError(f"the symbol {symbol.name} is declared not to be real, but formulas are about real numbers")
    return Name(symbol.name)


def _spelling(symbol: Any) -> str:
    """The one name that the language reads the symbol as. `σρ` would be a product."""
    with suppress(FormulaError):
        match parse(symbol.name):
            case Name(name) if name not in ("pi", "oo", "I"):
                return name
    raise InputError(f"the symbol {quoted(symbol.name)} needs a plain name other than pi, oo and I")


def refuse_namesakes(expression: Any, bound: Iterable[Any] = ()) -> None:
    """In text they would become one variable. An `IndexedBase` may give the coordinates of a `MatrixSymbol`."""
    for symbols in (expression.atoms(sp.IndexedBase), {*_unindexed(expression), *bound}):
        counts = Counter(_spelling(symbol) for symbol in symbols if hasattr(symbol, "name"))
        if twice := sorted(name for name, count in counts.items() if count > 1):
            raise InputError(f"the expression holds two different symbols named {twice[0]}")


def assumptions_of(expression: Any) -> list[str]:
    """What the free symbols were declared to be, such as `Symbol("s", positive=True)`."""
    return [condition for own in _stated(expression).values() for condition in own.values()]


def _unindexed(expression: Any) -> set[Any]:
    labels = {base.label for base in expression.atoms(sp.IndexedBase)}
    return {symbol for symbol in expression.free_symbols - labels if isinstance(symbol, sp.Symbol | sp.MatrixSymbol)}


def _stated(expression: Any) -> dict[Any, dict[str, str]]:
    """For each scalar, the declarations that the language can state, each with its condition."""
    stated = {}
    for symbol in sorted((symbol for symbol in _unindexed(expression) if isinstance(symbol, sp.Symbol)), key=str):
        signs = [(kind, f"{{}} {sign}") for kind, sign in _SIGNS.items() if getattr(symbol, f"is_{kind}")]
        parities = [(kind, form) for kind, form in _PARITIES.items() if getattr(symbol, f"is_{kind}")]
        stated[symbol] = {kind: form.format(symbol.name) for kind, form in [*signs[:1], *parities]}
    return stated


def broken_declaration(expression: Any, values: Mapping[str, Any]) -> str | None:
    """The name of a symbol whose value is not shown to meet what it declares beyond `assumptions_of`, as `prime`."""
    stated = _stated(expression)
    sizes = [size for size in _sizes(expression) if size.is_Symbol]
    for symbol in sorted({*stated, *sizes, *expression.atoms(sp.IndexedBase)}, key=str):
        implied = sp.Dummy(real=True, **dict.fromkeys(stated.get(symbol, ()), True)).assumptions0
        for kind, holds in symbol.assumptions0.items() - implied.items():
            value = values.get("n" if symbol in sizes else _spelling(symbol))
            if value is None or any(getattr(entry, f"is_{kind}", None) is not holds for entry in _entries(value)):
                return _spelling(symbol)
    return None


def _entries(value: Any) -> Iterator[Any]:
    """Of a number, a vector or a family, as a record holds it."""
    if isinstance(value, str | int):
        yield sp.Rational(value)
    else:
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _entries(part)


def _sizes(expression: Any) -> set[Any]:
    return {matrix.rows for matrix in expression.atoms(sp.MatrixSymbol, sp.Identity)}


def size_of(expression: Any) -> int | None:
    """The dimension that its matrix symbols and identity matrices fix, if they do."""
    sizes = _sizes(expression)
    if len(sizes) > 1 or any(matrix.cols not in (1, matrix.rows) for matrix in expression.atoms(sp.MatrixSymbol)):
        raise InputError("matrix symbols must be square matrices and column vectors of one size")
    size = next(iter(sizes), sp.Symbol("n"))
    # Another symbol is read as n, which is right only if neither of them also stands as a number.
    is_anonymous = size.is_Symbol and {size.name, "n"}.isdisjoint(map(str, expression.free_symbols))
    if not (size.is_Integer or str(size) == "n" or is_anonymous):
        raise InputError("the size of the matrix symbols must be a number or the symbol n")
    return int(size) if size.is_Integer else None


def refuse_matrix_parameters(expression: Any) -> None:
    """In a kernel every name but the points would be read as a scalar."""
    symbols = {symbol.name: symbol for symbol in expression.atoms(sp.MatrixSymbol)}
    second = next((name for name in ("z", "x'") if name in symbols), "y")
    for name in sorted(symbols):
        if name not in ("x", second) or symbols[name].cols != 1:
            raise InputError(f"{name} is a matrix symbol; in a kernel only the points x and z can be, as columns")
