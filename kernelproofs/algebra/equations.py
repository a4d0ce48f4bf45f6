"""Turns assumed equations into rewriting rules: each is solved for a letter, or for a power of an atom."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from kernelproofs.algebra import factoring, matrices, powers, rebuild
from kernelproofs.algebra.terms import ONE, ZERO, Atom, Scalar, Stuck, collect, constant, monomial, total

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts
    from kernelproofs.algebra.matrices import Matrix


@dataclass
class Solved:
    """`values` replaces variables, `rules` say atom^degree = value, and `relations` are zero matrices."""

    values: dict[str, Any] = field(default_factory=dict)
    rules: list[tuple[Atom, int, Scalar]] = field(default_factory=list)
    relations: list[Matrix] = field(default_factory=list)


def solved(facts: Facts) -> Solved:
    if "solved" not in facts.memo:
        # Solving asks for signs, and those must not come back to the equations.
        plain, found = facts.copy(), Solved()
        plain.zeros = {}
        for equation in sorted(facts.zeros, key=lambda equation: isinstance(equation, Scalar)):
            try:
                _add(equation, found, plain)
            except Stuck:
                continue
        facts.memo["solved"] = found
    result: Solved = facts.memo["solved"]
    return result


def matrix_relations(facts: Facts) -> list[Matrix]:
    return solved(facts).relations if facts.zeros else []


def reduced(value: Scalar, facts: Facts) -> Scalar:
    found = solved(facts)
    return rewritten(rebuild.substitute(value, found.values, facts), found, facts)


def rewritten(value: Scalar, found: Solved, facts: Facts) -> Scalar:
    """By the rules, at the top level only."""
    for atom, degree, replacement in found.rules:
        if degree == 1 and any(base == atom for base, _ in value.factors()):
            value = total(c * powers.power(replacement, e, facts) for e, c in collect(value, atom).items())
        while high := {e: c for e, c in collect(value, atom).items() if degree > 1 and (e.whole or 0) >= degree}:
            excess = total(c * monomial([(atom, e - degree)]) for e, c in high.items())
            value += excess * (replacement - monomial([(atom, constant(degree))]))
    return value


def _add(equation: Scalar | Matrix, found: Solved, facts: Facts) -> None:
    if isinstance(equation, Scalar):
        _add_scalar(rewritten(rebuild.substitute(equation, found.values, facts), found, facts), found, facts)
    else:
        _add_matrix(rebuild.Rebuilder(facts, found.values).matrix(equation), found, facts)


def _add_matrix(equation: Matrix, found: Solved, facts: Facts) -> None:
    for word, coefficient in equation.terms.items():
        rest = equation - matrices.Matrix(equation.shape, {word: coefficient})
        # A matrix with a declared kind would lose it if it were replaced.
        if len(word) == 1 and word[0].kind == "name" and word[0].args[1] == "general":
            if word[0].args[0] not in rest.free | coefficient.free and facts.shows(coefficient, "!="):
                value = rest * -powers.reciprocal(coefficient, facts)
                _add_value(word[0].args[0], value.T if word[0].transposed else value, found, facts)
                return
    found.relations.append(equation)


def _add_value(name: str, value: Scalar | Matrix, found: Solved, facts: Facts) -> None:
    rebuilder = rebuild.Rebuilder(facts, {name: value})
    found.values = {**{other: rebuilder.argument(old) for other, old in found.values.items()}, name: value}
    found.relations = [rebuilder.matrix(relation) for relation in found.relations]
    rules, found.rules = found.rules, []
    for atom, degree, replacement in rules:
        _add(monomial([(atom, constant(degree))]) - replacement, found, facts)


def _is_nonzero(value: Scalar, facts: Facts) -> bool:
    return value in facts.nonzeros or 0 not in facts.bounds(value)


def _add_scalar(equation: Scalar, found: Solved, facts: Facts) -> None:
    content, parts = factoring.factor(equation)
    possible = [monomial([(b, ONE)]) for b, e in content.factors() if b.kind != "e" and (e.value or 0) > 0]
    possible = [part for part in [*possible, *(part for part, _ in parts)] if not _is_nonzero(part, facts)]
    if len(possible) == 1 and all(exponent.value is not None or b.kind == "e" for b, exponent in content.factors()):
        equation = possible[0]
    options = []
    for atom in dict.fromkeys(base for base, _ in equation.factors() if base.free):
        by_power = collect(equation, atom)
        top = max(by_power, key=lambda exponent: exponent.value or 0)
        nested = any(atom in part.atoms() for part in by_power.values())
        if top.value and top.value > 0 and not nested and facts.shows(by_power[top], "!="):
            is_polynomial = all(exponent.whole is not None and exponent.whole >= 0 for exponent in by_power)
            if is_polynomial or (set(by_power) == {top, ZERO} and (1 / top.value).denominator == 1):
                cost = top.value > 1, atom.kind not in ("sum", "prod"), by_power[top].value is None, atom.kind != "name"
                options.append((cost, atom, top.value))
    if options:
        _, atom, degree = min(options, key=lambda option: option[0])
        lead = collect(equation, atom)[constant(degree)]
        value = (lead * monomial([(atom, constant(degree))]) - equation) * powers.reciprocal(lead, facts)
        value = value ** max(1, int(1 / degree))
        if degree <= 1 and atom.kind == "name" and atom.args != ("n",):
            _add_value(atom.args[0], value, found, facts)
        else:
            found.rules.append((atom, max(1, int(degree)), value))
