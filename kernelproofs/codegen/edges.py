"""Marks the arguments that must lie in a function's domain, and says how far rounding can move them.

A mark survives SymPy's rewriting, so `sqrt(x)^2` stays undefined for a negative x.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import sympy as sp

from kernelproofs.formula import functions
from kernelproofs.formula.properties import Arithmetic
from kernelproofs.formula.to_sympy import CONSTRUCTORS, Expression, N, X, Z

# The relative rounding error allowed for: (n + 32) times the machine epsilon.
ROUNDING = sp.Symbol("#rounding", positive=True)


class Edge(sp.Function):  # type: ignore[misc]
    """Its first argument where that is in range, the edge within a slack (the second argument), else undefined."""

    is_real = True

    def fdiff(self, argindex: int = 1) -> Expression:
        return sp.S.One if argindex == 1 else sp.S.Zero


class Nonnegative(Edge):
    is_nonnegative = True

    @classmethod
    def eval(cls, t: Expression, slack: Expression) -> Expression:
        return t if t.is_number or is_nonnegative(t) else None


class Unit(Edge):
    """The range is [-1, 1]."""

    @classmethod
    def eval(cls, t: Expression, slack: Expression) -> Expression:
        return t if t.is_number else None


class Lenient(Edge):
    """The base of a power: `Nonnegative`, unless the exponent (the third argument) is whole."""

    @classmethod
    def eval(cls, t: Expression, slack: Expression, exponent: Expression) -> Expression:
        if t.is_number or exponent.is_integer or is_nonnegative(t):
            return t
        return Nonnegative(t, slack) if exponent.is_number else None


class Absolute(sp.Function):  # type: ignore[misc]
    """SymPy's `Abs` allows for complex arguments, and would bring in re() and im()."""

    is_nonnegative = is_real = True

    @classmethod
    def eval(cls, t: Expression) -> Expression:
        if t.is_number or t.is_nonnegative:
            return abs(t)
        return cls(-t) if t.could_extract_minus_sign() else None

    def _eval_power(self, exponent: Expression) -> Expression:
        return self.args[0] ** exponent if exponent.is_even else None

    def fdiff(self, argindex: int = 1) -> Expression:
        return sp.sign(self.args[0])


def is_nonnegative(e: Expression) -> bool:
    if e.is_Add or e.is_Mul:
        return all(map(is_nonnegative, e.args))
    if isinstance(e, sp.Sum):
        return is_nonnegative(e.function)
    return bool(e.is_nonnegative or (e.is_Pow and is_nonnegative(e.base)))


# For each domain that has a mark, the last argument with that mark.
_MARKS: dict[tuple[str, ...], Callable[..., Expression]] = {
    **dict.fromkeys([("t > 0",), ("t >= 0",)], lambda *args: Nonnegative(args[-1], 0)),
    functions.row("asin").domain: lambda t: Unit(t, 0),
    functions.row("besselj").domain: lambda order, t: Lenient(t, 0, order),
}


def code_of(function: functions.Function) -> str | None:
    """What generated code calls it. The solver's functions are imported by name."""
    prefixes = {"vectormath": "", "special": "", "math": "math.", "numpy": "np."}
    return next((prefix + name for library, prefix in prefixes.items() if (name := function.name_in(library))), None)


def _marked(function: functions.Function) -> Callable[..., Expression] | None:
    """None if the function has no code, or if SymPy could lose its domain. Its definition is then used."""
    build, mark = CONSTRUCTORS.get(function.name), _MARKS.get(function.domain)
    if build is None or code_of(function) is None:
        return None
    if mark is not None:
        return lambda *args: build(*args[:-1], mark(*args))
    return build if function.is_total or function.is_meromorphic else None


FUNCTIONS: dict[str, Callable[..., Expression]] = {
    **{name: build for name, build in CONSTRUCTORS.items() if name not in functions.FUNCTIONS},
    **{name: build for name, function in functions.FUNCTIONS.items() if (build := _marked(function))},
    "^": lambda base, exponent: Lenient(base, 0, exponent) ** exponent,
    "abs": Absolute,
    "binomial": sp.binomial,
}


def by_definition(function: functions.Function, args: tuple[Expression, ...]) -> Expression:
    """NaN if there is none."""
    if function.definition is None:
        return sp.nan
    return Arithmetic(sp.Rational, _applied).value(function.definition, function, args)


def _applied(name: str, *args: Expression) -> Expression:
    return FUNCTIONS[name](*args) if name in FUNCTIONS else by_definition(functions.row(name), args)


def rebuilt(e: Expression, args: list[Expression]) -> Expression:
    return e if tuple(args) == e.args else e.func(*args)


@lru_cache(maxsize=4096)
def unmarked(e: Expression) -> Expression:
    return e.replace(lambda part: isinstance(part, Edge), lambda part: part.args[0])


def with_slack(e: Expression) -> Expression:
    """Give its slack to each mark whose argument rounding can carry over the edge."""
    args = [with_slack(arg) for arg in e.args]
    if isinstance(e, Unit) or (isinstance(e, Edge) and _can_cancel(e.args[0])):
        # A polynomial kernel, whose degree is whole, should not pay for loops that only its slack would use.
        args[1] = ROUNDING * _magnitude(e.args[0], may_loop=not isinstance(e, Lenient))
    return rebuilt(e, args)


def _can_cancel(e: Expression) -> bool:
    if e.is_Mul or e.is_Pow:
        return not is_nonnegative(e) and any(map(_can_cancel, e.args))
    return not is_nonnegative(e) and bool(e.has(sp.Add, sp.Sum, sp.log, sp.sin, sp.cos))


def _magnitude(e: Expression, may_loop: bool) -> Expression:
    """A size that the rounding error of `e` is proportional to, to first order."""
    if is_nonnegative(e) and not isinstance(e, Edge):
        return e
    if isinstance(e, Edge):
        return _magnitude(e.args[0], may_loop)
    if e.is_Add or e.is_Mul:
        return e.func(*(_magnitude(arg, may_loop) for arg in e.args))
    if e.is_Pow and e.exp.is_Integer and e.exp > 0:
        return _magnitude(e.base, may_loop) ** e.exp
    if isinstance(e, sp.Sum) and may_loop:
        i = e.variables[0]
        if e.function == X[i] * Z[i] and e.limits == ((i, 1, N),):
            # Cauchy-Schwarz, which needs no loop for each pair.
            return sp.sqrt(sp.Sum(X[i] ** 2, *e.limits)) * sp.sqrt(sp.Sum(Z[i] ** 2, *e.limits))
        return sp.Sum(_magnitude(e.function, may_loop), *e.limits)
    # These cross zero with slope 1, where their argument's error remains.
    return Absolute(e) + (1 if isinstance(e, sp.log | sp.sin | sp.cos) else 0)
