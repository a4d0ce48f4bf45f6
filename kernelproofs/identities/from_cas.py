"""Asks SymPy for an antiderivative, within the time limit. Its answer is only a proposal."""

from __future__ import annotations

from itertools import count
from types import FrameType
from typing import Any

import sympy as sp

from kernelproofs import budget
from kernelproofs.algebra import display
from kernelproofs.algebra.terms import Atom, E, Scalar, Stuck, of
from kernelproofs.errors import InputError
from kernelproofs.formula.functions import row
from kernelproofs.formula.parser import parse
from kernelproofs.formula.resolve import Vocabulary
from kernelproofs.formula.to_sympy import CONSTRUCTORS
from kernelproofs.formula.tree import Name, Node, substitute
from kernelproofs.readers.sympy_text import text_of

_MAX_SIZE, _MAX_POWER, _MAX_STEPS = 80, 40, 100_000
_CALLS_PER_STEP = 10


def antiderivative(integrand: Scalar, name: str) -> Node | None:
    """Whatever is free of the variable is hidden from SymPy behind a positive symbol."""
    if display.as_tree(integrand).size > _MAX_SIZE:
        return None
    variable, hidden = sp.Symbol("t", real=True), dict[Atom, Any]()
    expression = _expression(integrand, name, variable, hidden)
    result = None
    with budget.within(steps=_MAX_STEPS), _counted():
        try:
            result = sp.integrate(expression, variable, conds="none", meijerg=False)
        except (ArithmeticError, NotImplementedError, RecursionError, TypeError, ValueError, sp.PolynomialError):
            return None
    if result is None or result.has(sp.Integral):
        return None
    result = result.replace(sp.log, lambda inner: sp.log(sp.Abs(inner, evaluate=False)))
    result = result.rewrite([sp.asinh, sp.acosh, sp.atanh], sp.log)
    try:
        tree = Vocabulary(1).resolve(parse(text_of(result)))
    except InputError:
        return None
    return substitute(tree, {"t": Name(name), **{s.name: display.as_tree(of(atom)) for atom, s in hidden.items()}})


def _counted() -> budget.Watched:
    """SymPy never calls `tick`, so this thread's profile hook does, as SymPy calls functions."""
    calls = count()

    def hook(frame: FrameType, event: str, _: object) -> None:
        # An import must not be cut short, or the module would stay half loaded.
        if event == "call" and next(calls) % 1000 == 0 and not _is_importing(frame):
            budget.tick(1000 // _CALLS_PER_STEP)

    return budget.Watched(hook)


def _is_importing(frame: FrameType | None) -> bool:
    while frame is not None and frame.f_code is not antiderivative.__code__:
        if frame.f_code.co_name == "<module>":
            return True
        frame = frame.f_back
    return False


def _expression(value: Scalar, name: str, variable: Any, hidden: dict[Atom, Any]) -> Any:
    def scalar(part: Scalar) -> Any:
        if any(abs(exponent.constant_term) > _MAX_POWER for _, exponent in part.factors()):
            raise Stuck("a power is too high to integrate")
        return sp.Add(*(sp.Rational(c) * sp.Mul(*(atom(b) ** scalar(e) for b, e in m)) for m, c in part.ordered))

    def atom(base: Atom) -> Any:
        if base == E or base.kind in ("pi", "prime"):
            return sp.E if base == E else sp.pi if base.kind == "pi" else sp.Integer(base.args[0])
        if name not in base.free:
            return hidden.setdefault(base, sp.Symbol(f"c{len(hidden)}", positive=True))
        if base.kind in ("name", "group"):
            return variable if base.kind == "name" else scalar(base.args[0])
        if base.kind not in CONSTRUCTORS or row(base.kind).derivative is None or len(base.args) > 1:
            raise Stuck(f"{base.kind} has no known antiderivative")
        return CONSTRUCTORS[base.kind](scalar(base.args[0]))

    return scalar(value)
