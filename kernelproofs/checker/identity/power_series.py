"""The table of classical power series, and the matching of a term against it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from kernelproofs.algebra import (
    conditions,
    derivatives,
    hints,
    powers,
    rebuild,
    trigonometry,
    zero,
)
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.terms import (
    IMAGINARY,
    ONE,
    ZERO,
    Scalar,
    Stuck,
    constant,
    monomial,
    product,
    symbol,
    total,
)
from kernelproofs.algebra.translate import Value
from kernelproofs.checker.identity.integrals import polynomial
from kernelproofs.checker.identity.series import MAX_HEAD, Summation, checked_power, evaluated, geometric_part
from kernelproofs.formula.functions import FUNCTIONS
from kernelproofs.formula.setting import declare
from kernelproofs.formula.tree import Name, substitute
from kernelproofs.rejection import Rejected, require

if TYPE_CHECKING:
    from kernelproofs.checker.identity.lemmas import Use


@dataclass(frozen=True)
class PowerSeries:
    """The sum over k >= start of sign^k coefficient(k) r^(stride k + offset) is `value`.

    It converges absolutely for |r| < 1, or for every r if it is `entire`.
    """

    coefficient: str
    value: str
    entire: bool = False
    start: int = 0
    stride: int = 1
    offset: int = 0
    sign: int = 1
    parameter_in: str | None = None  # the function in the coefficient whose first argument holds a


POWER_SERIES = (
    PowerSeries("1", "1/(1 - r)"),
    PowerSeries("1/factorial(k)", "exp(r)", entire=True),
    PowerSeries("1/k", "-log(1 - r)", start=1),
    PowerSeries("gamma(a + k)/factorial(k)", "gamma(a)*(1 - r)^(-a)", parameter_in="gamma"),
    PowerSeries("binomial(a, k)", "(1 + r)^a", parameter_in="binomial"),
    PowerSeries("binomial(2*k, k)/4^k", "1/sqrt(1 - r)"),
    PowerSeries("1/factorial(2*k)", "cosh(r)", entire=True, stride=2),
    PowerSeries("1/factorial(2*k)", "cos(r)", entire=True, stride=2, sign=-1),
    PowerSeries("1/factorial(2*k + 1)", "sinh(r)", entire=True, stride=2, offset=1),
    PowerSeries("1/factorial(2*k + 1)", "sin(r)", entire=True, stride=2, offset=1, sign=-1),
    PowerSeries("1/(2*k + 1)", "log((1 + r)/(1 - r))/2", stride=2, offset=1),
    PowerSeries("1/(2*k + 1)", "atan(r)", stride=2, offset=1, sign=-1),
    PowerSeries("binomial(2*k, k)/(4^k*(2*k + 1))", "asin(r)", stride=2, offset=1),
    PowerSeries("1/(factorial(k)*(2*k + 1))", "sqrt(pi)*erf(r)/2", entire=True, stride=2, offset=1, sign=-1),
    *(
        PowerSeries("1/factorial(k)^2", f"{name}(0, 2*r)", entire=True, stride=2, sign=function.bessel)
        for name, function in FUNCTIONS.items()
        if function.bessel
    ),
)


def power_series(use: Use) -> Value:
    return evaluated(use, _power_series)


def _power_series(summed: Summation, term: Scalar, facts: Facts) -> Scalar:
    start = summed.first.whole
    require(
        summed.last is None and start is not None and abs(start) <= MAX_HEAD, "the series must start at a small number"
    )
    assert start is not None
    failure: Rejected = Stuck("the series is not in the table")
    for shift in dict.fromkeys([0, 1, 2, -1, -start]):
        for row in POWER_SERIES:
            try:
                if start + shift >= row.start and (match := _match(row, shift, summed.name, term, facts)):
                    return match.value(start + shift, facts)
            except Stuck as stuck:
                failure = failure if isinstance(failure, Stuck) and failure.about else stuck
    raise failure


@dataclass(frozen=True)
class _Match:
    """The term is scale * weight(j) times the row's term j at `ratio`."""

    row: PowerSeries
    a: Scalar
    ratio: Scalar
    scale: Scalar
    weight: dict[int, Scalar]

    def value(self, first: int, facts: Facts) -> Scalar:
        row, r = self.row, symbol("#r")
        inside = facts.copy()
        if not row.entire:
            is_complex = IMAGINARY in self.ratio.free
            size = trigonometry.squared_modulus(self.ratio, facts) if is_complex else self.ratio * self.ratio
            for room in [1 - size] if is_complex else [1 - self.ratio, 1 + self.ratio]:
                facts.require(room, ">", "the convergence of a series")
            inside.assume(1 - r, ">")
            inside.assume(1 + r, ">")
        # Only a rational function, exp and the principal logarithm are the same formulas for a complex ratio.
        require(
            IMAGINARY not in self.ratio.free or row in POWER_SERIES[:3],
            "the series is in the table for real ratios only",
        )
        head = (
            _formula(row, row.coefficient, {"#k": constant(j), "#a": self.a}, inside)
            * r ** (row.stride * j + row.offset)
            * row.sign**j
            for j in range(row.start, first)
        )
        moments = [_formula(row, row.value, {"#a": self.a}, inside) - total(head)]
        for _ in range(max(self.weight)):
            moments.append(
                (r * derivatives.derivative(moments[-1], "#r", inside) - moments[-1] * row.offset) / row.stride
            )
        weighted = total(coefficient * moments[degree] for degree, coefficient in self.weight.items())
        return self.scale * rebuild.substitute(weighted, {"#r": self.ratio}, facts)


def _formula(row: PowerSeries, text: str, values: dict[str, Scalar], facts: Facts) -> Scalar:
    """The row's coefficient or value, for these k and a."""
    if row.parameter_in == "gamma":
        facts.require(values["#a"], ">", "the convergence of a series")
    return rebuild.substitute(_general(row, text), values, facts, checked=True)


@hints.cached
def _general(row: PowerSeries, text: str) -> Scalar:
    setting, names = declare(1), {name: Name(f"#{name}") for name in "kar"}
    given = ["k integer", f"k >= {row.start}"]
    if row.parameter_in == "gamma":
        given.append("a > 0")
    if not row.entire:
        given.append("-1 < r < 1")
    translator = conditions.scope(1, {}, [substitute(setting.read(condition), names) for condition in given])
    return translator.scalar(substitute(setting.read(text), names))


def _match(row: PowerSeries, shift: int, name: str, term: Scalar, facts: Facts) -> _Match | None:
    k = symbol(name)
    a = _parameter(row, term, k + shift)
    if a is None or name in a.free:
        return None
    coefficient = _formula(row, row.coefficient, {"#k": k + shift, "#a": a}, facts) * powers.power(
        constant(row.sign), k + shift, facts
    )
    if len(coefficient.terms) != 1:
        return None
    # These cancel against the term's own factors, or the quotient is no polynomial and nothing matches.
    quotient = term * monomial(
        ((base, -exponent) for base, exponent in coefficient.factors()), 1 / coefficient.ordered[0][1]
    )
    factors = [geometric_part(part, name) for part in (Scalar({m: c / c}) for m, c in quotient.ordered)]
    if any(found != factors[0][0] for found, _ in factors):
        return None
    rest = zero.standard(
        total(others * c for (_, others), (_, c) in zip(factors, quotient.ordered, strict=True)), facts
    )
    if any(
        name in base.free and (base.kind != "name" or (exponent.whole or 0) < 1) for base, exponent in rest.factors()
    ):
        return None
    slopes = [(base, slope / row.stride, intercept - slope * shift) for base, slope, intercept in factors[0][0]]
    ratio = product(checked_power(base, slope, facts) for base, slope, _ in slopes)
    scale = product(checked_power(base, intercept - slope * row.offset, facts) for base, slope, intercept in slopes)
    return _Match(row, a, ratio, scale, polynomial(rebuild.substitute(rest, {name: k - shift}, Facts()), name))


def _parameter(row: PowerSeries, term: Scalar, index: Scalar) -> Scalar | None:
    if (kind := row.parameter_in) is None:
        return ZERO
    tops = [base.args[0] for base, exponent in term.factors() if base.kind == kind and exponent == ONE]
    return None if not tops else tops[0] - index if kind == "gamma" else tops[0]
