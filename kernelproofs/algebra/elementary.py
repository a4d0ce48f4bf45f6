"""The exponential and the logarithm, and the table of every scalar function of the language."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce
from typing import TYPE_CHECKING

from kernelproofs.algebra import factoring, powers, special, sums, trigonometry
from kernelproofs.algebra.terms import (
    IMAGINARY,
    MINUS_ONE,
    PI,
    Atom,
    E,
    I,
    Scalar,
    Stuck,
    constant,
    monomial,
    of,
    product,
    total,
)

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts


def exp(exponent: Scalar, facts: Facts) -> Scalar:
    """With exp(p log u) = u^p."""
    factors, rest = [], []
    for term in exponent.split():
        logs = [(base, own) for base, own in term.factors() if base.kind == "log"]
        if len(logs) == 1 and logs[0][1].value == 1 and IMAGINARY not in term.free:
            (inner,) = logs[0][0].args
            facts.learn(inner, ">")
            factors.append(powers.power(inner, term * monomial([(logs[0][0], constant(-1))]), facts))
        else:
            rest.append(term)
    return product(factors) * monomial([(E, total(rest))])


def log(value: Scalar, facts: Facts) -> Scalar:
    """Of a value that the caller knows to be positive: log prod b^p = sum p log |b|."""
    facts.learn(value, ">")
    content, parts = factoring.factor(value)
    if not content:
        raise Stuck("the argument of log", value, ">")
    terms = [_log_of_modulus(part, facts) * count for part, count in parts]
    terms += [of(Atom("log", constant(p))) * count for p, count in powers.prime_factors(abs(content.ordered[0][1]))]
    for base, exponent in content.factors():
        if base.kind == "prime":
            terms += [of(Atom("log", constant(base.args[0]))) * exponent] * (base != MINUS_ONE)
        elif base == E:
            terms.append(exponent)
        else:
            # 0^0 is 1, so a base under a symbolic exponent is not nonzero for free.
            facts.require(of(base), "!=", "the argument of log")
            terms.append(_log_of_modulus(of(base), facts) * exponent)
    return total(terms)


def _log_of_modulus(value: Scalar, facts: Facts) -> Scalar:
    atom = value.atom
    if atom is not None and atom.kind == "prod":
        body, index, inner = sums.opened(atom, facts)
        if inner.shows(body, ">"):
            return sums.summed(log(body, inner), index, atom.args[1], atom.args[2], facts)
    return of(Atom("log", powers.absolute(value, facts)))


def sign(value: Scalar, facts: Facts) -> Scalar:
    found = facts.signs(value)
    if len(found) == 1:
        return constant(min(found))
    if 0 not in found:
        return powers.absolute(value, facts) * powers.reciprocal(value, facts)
    return odd("sign", value)


def odd(kind: str, value: Scalar) -> Scalar:
    """An odd function, with the sign moved outside."""
    if not value:
        return value
    return of(Atom(kind, value)) if value.ordered[0][1] > 0 else -of(Atom(kind, -value))


def _extreme(direction: int, *args: Scalar, facts: Facts) -> Scalar:
    """max(a, b) = (a + b + |a - b|)/2, and min likewise."""
    return reduce(lambda a, b: (a + b + powers.absolute(a - b, facts) * direction) / 2, args)


def _hyperbolic(parity: int, value: Scalar, facts: Facts) -> Scalar:
    return (exp(value, facts) + exp(-value, facts) * parity) * Fraction(1, 2)


def _tanh(value: Scalar, facts: Facts) -> Scalar:
    return 1 - powers.reciprocal(exp(value * 2, facts) + 1, facts) * 2


def apply(function: str, args: list[Scalar], facts: Facts, *, checked: bool = True) -> Scalar:
    """The function's value. Unless `checked`, the caller knows that it is defined."""
    if function == "log" and IMAGINARY in args[0].free:
        return _principal_log(args[0], facts)
    if checked and function in _DOMAINS:
        _DOMAINS[function](*args, facts=facts)
    if function != "exp" and any(IMAGINARY in arg.free for arg in args):
        raise Stuck(f"{function} has no complex argument here")
    return _FUNCTIONS[function](*args, facts=facts)


def _principal_log(value: Scalar, facts: Facts) -> Scalar:
    real, imaginary = trigonometry.parts(value, facts)
    facts.require(real, ">", "the real part under a logarithm")
    angle = trigonometry.arc("atan", imaginary * powers.reciprocal(real, facts), facts)
    return log(trigonometry.squared_modulus(value, facts), facts) / 2 + I * angle


def _require_unit(value: Scalar, facts: Facts) -> None:
    facts.require(1 - value, ">=", "the argument of asin or acos")
    facts.require(1 + value, ">=", "the argument of asin or acos")


_DOMAINS: dict[str, Callable[..., None]] = {
    "log": lambda value, facts: facts.require(value, ">", "the argument of log"),
    "asin": _require_unit,
    "acos": _require_unit,
    "gamma": lambda value, facts: facts.require(value, ">" if value.value is None else "!=", "the argument of gamma"),
    "factorial": lambda value, facts: facts.require(value + 1, ">", "the argument of factorial"),
    "binomial": lambda top, bottom, facts: special.require_binomial(top, bottom, facts),
    "besselj": lambda order, value, facts: special.require_besselj(order, value, facts),
    "besselk": lambda _, value, facts: facts.require(value, ">", "the argument of besselk"),
}
_FUNCTIONS: dict[str, Callable[..., Scalar]] = {
    "exp": exp,
    "log": log,
    "sign": sign,
    "tanh": _tanh,
    "sinh": partial(_hyperbolic, -1),
    "cosh": partial(_hyperbolic, 1),
    "max": partial(_extreme, 1),
    "min": partial(_extreme, -1),
    "erf": lambda value, facts: odd("erf", value),
    "abs": lambda value, facts: powers.absolute(value, facts),
    "sqrt": lambda value, facts: powers.sqrt(value, facts),
    "sin": lambda value, facts: trigonometry.wave(value, facts)[1],
    "cos": lambda value, facts: trigonometry.wave(value, facts)[0],
    "tan": lambda value, facts: powers.divide(*trigonometry.wave(value, facts)[::-1], facts),
    "sinc": lambda value, facts: trigonometry.sinc(value, facts),
    "asin": lambda value, facts: trigonometry.arc("asin", value, facts),
    "atan": lambda value, facts: trigonometry.arc("atan", value, facts),
    "acos": lambda value, facts: PI / 2 - trigonometry.arc("asin", value, facts),
    "gamma": lambda value, facts: special.gamma(value, facts),
    "factorial": lambda value, facts: special.gamma(value + 1, facts),
    "binomial": lambda top, bottom, facts: special.binomial(top, bottom, facts),
    "besselj": lambda order, value, facts: special.besselj(order, value, facts),
    "besselk": lambda order, value, facts: special.besselk(order, value, facts),
}
