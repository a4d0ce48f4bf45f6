"""Quadratics in a vector, and completing their square."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kernelproofs.algebra import definiteness, derivatives, inverses, matrices, rebuild
from kernelproofs.algebra.terms import Scalar, Stuck, constant, fresh

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts
    from kernelproofs.algebra.matrices import Matrix


def is_polynomial(value: Scalar, name: str) -> bool:
    """Whether the vector occurs only in whole positive powers of inner products, and sums of such."""
    for base, exponent in value.factors():
        if name in exponent.free or (name in base.free and (exponent.whole or 0) < 1):
            return False
        if name in base.free and base.kind == "sum":
            if name in base.args[1].free | base.args[2].free or not is_polynomial(base.args[0], name):
                return False
        elif name in base.free and (
            base.kind != "trace" or any(a.kind != "name" and name in a.free for a in base.args)
        ):
            return False
    return True


def hessian(value: Scalar, variable: Matrix, facts: Facts) -> Matrix:
    assert variable.letter
    probe = matrices.named(fresh("g", value.free), variable.shape)
    slope = derivatives.gradient(value, variable, facts)
    bend = derivatives.Derivative(variable.letter.args[0], probe, facts).matrix(slope)
    # The Hessian H is the matrix with H probe = bend. Pair that with a second vector, and read off H.
    other = matrices.named(fresh("f", value.free), variable.shape)
    parts = []
    for word, coefficient in derivatives.represented(other.dot(bend), probe, facts).terms.items():
        if word[-1] == other.letter:
            parts.append(matrices.of_word(word[:-1], variable.shape[0]) * coefficient)
        else:
            parts.append(matrices.of_word(word) @ derivatives.represented(coefficient, other, facts).T)
    return matrices.tidied(matrices.added((variable.shape[0], variable.shape[0]), parts))


def coefficients(value: Scalar, variable: Matrix, facts: Facts) -> tuple[Matrix, Matrix, Scalar]:
    """(H, b, c) with value = w' H w / 2 + b' w + c."""
    assert variable.letter
    name = variable.letter.args[0]
    if not is_polynomial(value, name) or name in (curvature := hessian(value, variable, facts)).free:
        raise Stuck("the exponent is not quadratic in the variable")
    at_zero = rebuild.Rebuilder(facts, {name: matrices.Matrix(variable.shape, {})})
    return curvature, at_zero.matrix(derivatives.gradient(value, variable, facts)), at_zero.scalar(value)


def vector_extremes(value: Scalar, facts: Facts) -> Iterator[tuple[int, Scalar]]:
    """(1, the minimum) or (-1, the maximum) over a vector in which the value is a definite quadratic."""
    forms = [base.args for base, _ in value.factors() if base.kind == "trace" and base.args[0].shape[0] == 1]
    squared = [word[-1] for word in forms if word[-1].kind == "name" and word[0].args == word[-1].args]
    for letter in dict.fromkeys(squared) if len(value.terms) > 1 else ():
        try:
            curvature, slope, rest = coefficients(value, matrices.of_word((letter,)), facts)
        except Stuck:
            continue
        for direction in (1, -1):
            if definiteness.spectrum(curvature * constant(direction), facts) == definiteness.DEFINITE:
                yield direction, rest - slope.dot(inverses.inverse(curvature, facts) @ slope) / 2
