"""The exponential and the logarithm, and the normal form of any function's value."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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
from kernelproofs.formula import properties
from kernelproofs.formula.functions import Function, row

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
            if base != MINUS_ONE:
                terms.append(of(Atom("log", constant(base.args[0]))) * exponent)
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


def apply(name: str, args: Sequence[Scalar], facts: Facts, *, checked: bool = True) -> Scalar:
    """The function's value. Unless `checked`, the caller knows that it is defined."""
    function = row(name)
    if name == "log" and IMAGINARY in args[0].free:
        return _principal_log(args[0], facts)
    # At a number, the rule for gamma finds the poles itself.
    if checked and function.domain and not function.is_total and not (name == "gamma" and args[0].value is not None):
        _require_domain(function, args, facts)
    if name != "exp" and any(IMAGINARY in arg.free for arg in args):
        raise Stuck(f"{name} has no complex argument here")
    if name in _RULES:
        return _RULES[name](*args, facts=facts)
    if function.parity and len(args) == 1 and args[0] and args[0].ordered[0][1] < 0:
        return apply(name, [-args[0]], facts, checked=False) * function.parity
    if function.definition is not None:
        return arithmetic(facts, checked=checked and not function.domain).value(function.definition, function, args)
    if function.bessel:
        return special.bessel(function, args[0], args[1], facts)
    if not function.domain:
        raise Stuck(f"the domain of {name} is not known")
    return args[0] if function.parity == -1 and not args[0] else of(Atom(name, *args))


def arithmetic(facts: Facts, *, checked: bool) -> properties.Arithmetic[Scalar]:
    """For the formulas in a function's row."""
    power = powers.checked_power if checked else powers.power

    def operate(op: str, *args: Scalar) -> Scalar:
        match op:
            case "pi":
                return PI
            case "+" | "*":
                return total(args) if op == "+" else product(args)
            case "neg":
                return -args[0]
            case "/":
                return args[0] * power(args[1], constant(-1), facts)
            case "^":
                return power(args[0], args[1], facts)
        return apply(op, args, facts, checked=checked)

    return properties.Arithmetic(constant, operate)


def _require_domain(function: Function, args: Sequence[Scalar], facts: Facts) -> None:
    """Of the first case whose conditions on the other arguments are shown, require the conditions on t."""
    value, purpose = arithmetic(facts, checked=True).value, f"the argument of {function.name}"
    for case in properties.domain(function):
        others = ((value(gap, function, args), relation) for gap, relation in case if "t" not in gap.names)
        if all(facts.is_integer(gap) if how == "integer" else facts.shows(gap, how) for gap, how in others):
            for gap, relation in case:
                if "t" in gap.names:
                    facts.require(value(gap, function, args), relation, purpose)
            return
    raise Stuck(purpose)


def _principal_log(value: Scalar, facts: Facts) -> Scalar:
    real, imaginary = trigonometry.parts(value, facts)
    facts.require(real, ">", "the real part under a logarithm")
    angle = trigonometry.arc("atan", imaginary * powers.reciprocal(real, facts), facts)
    return log(trigonometry.squared_modulus(value, facts), facts) / 2 + I * angle


# The functions whose values simplify in ways that their rows do not say.
_RULES: dict[str, Callable[..., Scalar]] = {
    "exp": exp,
    "log": log,
    "sign": sign,
    "max": partial(_extreme, 1),
    "min": partial(_extreme, -1),
    "abs": lambda value, facts: powers.absolute(value, facts),
    "sin": lambda value, facts: trigonometry.wave(value, facts)[1],
    "cos": lambda value, facts: trigonometry.wave(value, facts)[0],
    "sinc": lambda value, facts: trigonometry.sinc(value, facts),
    "asin": lambda value, facts: trigonometry.arc("asin", value, facts),
    "atan": lambda value, facts: trigonometry.arc("atan", value, facts),
    "gamma": lambda value, facts: special.gamma(value, facts),
    "binomial": lambda top, bottom, facts: special.binomial(top, bottom, facts),
    "besselk": lambda order, value, facts: special.besselk(order, value, facts),
}
