"""Prints SymPy expressions as Python that Numba compiles in either precision."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import reduce

import sympy as sp
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from kernelproofs.codegen.edges import code_of
from kernelproofs.codegen.singularities import RELATIONS, Removed
from kernelproofs.errors import InputError
from kernelproofs.formula.to_sympy import Expression, row_of

# By the names of SymPy's classes, for what is not a function of the language or is printed otherwise.
_FUNCTIONS = {
    "Nonnegative": "nonnegative",
    "Unit": "unit",
    "Lenient": "lenient",
    "Abs": "abs",
    "Absolute": "abs",
    # Python's own min and max can drop a NaN.
    "Min": "np.minimum",
    "Max": "np.maximum",
}
_MAX_MULTIPLIED = 64


class CodePrinter(StrPrinter):  # type: ignore[misc]
    """`names` gives the code for each symbol and coordinate, so none of the user's text is printed."""

    def __init__(self, names: Mapping[Expression, str]) -> None:
        super().__init__()
        self.names = names

    def _print(self, e: Expression, **_: object) -> str:
        if e in self.names:
            return self.names[e]
        if e.is_number:
            return _literal(e)
        if e.is_Add:
            return str(self._print_Add(e))
        if e.is_Mul or e.is_Pow:
            return self._product(e)
        if isinstance(e, Removed):
            return f"({self.choice(e)})"
        if isinstance(e, sp.cot):
            return f"(real(1) / math.tan({self._print(e.args[0])}))"
        if (name := _FUNCTIONS.get(type(e).__name__) or code_of(row_of(e))) is None:
            raise InputError(f"{type(e).__name__} cannot be compiled")
        args = [self._print(arg) for arg in e.args]
        if isinstance(e, sp.Min | sp.Max):
            return reduce(lambda left, right: f"{name}({left}, {right})", args)
        return f"{name}({', '.join(args)})"

    def choice(self, e: Expression) -> str:
        value, limit, *groups = e.args
        pairs = zip(groups, RELATIONS, strict=True)
        tests = " and ".join(f"{self._print(part)} {relation} 0" for group, relation in pairs for part in group)
        return f"{self._print(limit)} if {tests} else {self._print(value)}"

    def _product(self, e: Expression) -> str:
        constant = sp.Mul(*(factor for factor in sp.Mul.make_args(e) if factor.is_number))
        top = [] if abs(constant) == 1 else [_literal(abs(constant))]
        bottom = []
        for factor in sp.Mul.make_args(e):
            if factor.is_Pow and factor.exp.is_number and factor.exp.is_negative and not factor.is_number:
                bottom.append(self._power(factor.base, -factor.exp))
            elif not factor.is_number:
                top.append(self._power(*(factor.args if factor.is_Pow else (factor, sp.S.One))))
        sign = "-" if value_of(constant) < 0 else ""
        divisor = f"({' * '.join(bottom)})" if len(bottom) > 1 else "".join(bottom)
        return sign + (" * ".join(top) or "real(1)") + (f" / {divisor}" if bottom else "")

    def _power(self, base: Expression, exponent: Expression) -> str:
        if exponent == sp.S.Half:
            return f"np.sqrt({self._print(base)})"
        text = self._print(base) if base.is_number else self.parenthesize(base, PRECEDENCE["Pow"])
        if exponent == 1:
            return str(text)
        if exponent.is_Rational and exponent.q <= 2 and 0 < exponent.p <= _MAX_MULTIPLIED:
            return f"{text if exponent.q == 1 else self._power(base, sp.S.Half)} ** {exponent.p}"
        return f"power({self._print(base)}, {self._print(exponent)})"


def value_of(e: Expression) -> float:
    value = e.evalf(30)
    if not (value.is_real and value.is_Number and math.isfinite(value)):
        raise InputError(f"the formula holds a constant that is not a finite real number in float64: {value}")
    return float(value)


def _literal(e: Expression) -> str:
    value = value_of(e)
    digits = repr(abs(value)).removesuffix(".0") if abs(value) < 2**53 else abs(value)
    return f"-real({digits})" if value < 0 else f"real({digits})"
