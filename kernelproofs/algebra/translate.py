"""From a typed tree to its normal form. Each operation must first be shown to be defined."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from kernelproofs import budget
from kernelproofs.algebra import (
    bounds,
    definiteness,
    derivatives,
    elementary,
    explicit,
    inverses,
    matrices,
    powers,
    sums,
)
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.intervals import NONNEGATIVE, Interval
from kernelproofs.algebra.matrices import Matrix
from kernelproofs.algebra.rebuild import substitute as substitute_value
from kernelproofs.algebra.terms import HALF, ONE, PI, Atom, Scalar, Stuck, constant, of, product, symbol, total
from kernelproofs.formula import tree
from kernelproofs.formula.tree import SCALAR, Apply, Name, Node, Number

Value = Any  # a Scalar or a Matrix, as the node's shape says
MAX_UNROLLED = 100

# Gives the value of an integral or a sum, or None if no lemma covers it.
Lemmas = Callable[[Apply, "Translator"], Value | None]


@dataclass(frozen=True)
class Translator:
    """What translation learns, such as that a square is nonnegative, is added to `facts`."""

    facts: Facts
    kinds: Mapping[str, str]
    lemmas: Lemmas = lambda node, translator: None

    def within(self, facts: Facts) -> Translator:
        return replace(self, facts=facts)

    def copy(self) -> Translator:
        """A new scope, whose facts can grow without changing these."""
        return self.within(self.facts.copy())

    def without(self, names: Iterable[str]) -> Translator:
        """A new scope, in which these names are new variables."""
        return self.within(reduce(Facts.without, names, self.facts.copy()))

    def scalar(self, node: Node) -> Scalar:
        value = self(node)
        assert isinstance(value, Scalar)
        return value

    def __call__(self, node: Node) -> Value:
        budget.tick()
        value = self._value(node)
        value = value.trace() if isinstance(value, Matrix) and value.shape == SCALAR else value
        if (value.shape if isinstance(value, Matrix) else SCALAR) != node.shape:
            raise Stuck(f"a normal form is not {tree.describe(node.shape)}, as its formula is")
        return value

    def _value(self, node: Node) -> Value:
        facts = self.facts
        match node:
            case Number(value):
                return constant(value) if node.shape == SCALAR else Matrix(node.shape, {})
            case Name("n"):
                return matrices.size_of(facts.dim)
            case Name(name) if node.shape == SCALAR:
                reach = facts.bounds(symbol(name))
                return constant(reach.low) if reach.low == reach.high else symbol(name)
            case Name(name):
                return matrices.named(name, node.shape, self.kinds.get(name.rstrip("'"), "general"))
            case Apply("pi"):
                return PI
            case Apply("I"):
                return matrices.identity(node.shape[0])
            case Apply("member" | "call" as op, (Name(name), *args)):
                values = [self(arg) for arg in args]
                if op == "member":
                    facts.instantiate(values[0])
                atom = Atom("call", f"{name}[]" if op == "member" else name, *values, shape=node.shape)
                return of(atom) if node.shape == SCALAR else matrices.of_word((atom,))
            case Apply("sum" | "prod" | "integral"):
                return self._binder(node)
            case Apply("diff", (body, Name() as variable)):
                return self._derivative(body, variable)
            case Apply("^", (Apply("norm", (vector,)), exponent)):
                return self._power(self._squared_length(self(vector)), self(exponent) / 2)
        assert isinstance(node, Apply)
        return self._operation(node.op, [self(arg) for arg in node.args])

    def _operation(self, op: str, args: list[Value]) -> Value:
        facts = self.facts
        match op, args:
            case "+", [Matrix() as first, *_]:
                return matrices.added(first.shape, args)
            case "+", _:
                return self._noted(total(args), lambda: reduce(operator.add, map(facts.bounds, args)))
            case "neg", [value]:
                return -value
            case "*", _:
                return self._product(args)
            case "/", [top, bottom]:
                return self._product([top, self._power(bottom, -ONE)])
            case "^", [base, exponent]:
                return self._power(base, exponent)
            case "sqrt", [base]:
                return self._power(base, HALF)
            case "max" | "min", _:
                side = Interval.point(1 if op == "max" else -1)
                reach = reduce(Interval.maximum, (facts.bounds(arg) * side for arg in args)) * side
                return self._noted(elementary.apply(op, args, facts), lambda: reach)
            case "list", _:
                return explicit.from_entries([[a] if isinstance(a, Scalar) else explicit.entries(a.T)[0] for a in args])
            case "coordinate", [vector, index]:
                facts.instantiate(index)
                return matrices.unit(index, vector.shape[0]).dot(vector)
            case "dot", [left, right]:
                return self._squared_length(left) if left == right else left.dot(right)
            case "norm", [vector]:
                return self._power(self._squared_length(vector), HALF)
            case "norm1", [vector]:
                return self._norm1(vector)
            case "transpose", [matrix]:
                return matrix.T
            case "trace", [matrix]:
                return matrix.trace()
            case "det", [matrix]:
                return inverses.determinant(matrix, facts)
            case "inv", [matrix]:
                return inverses.checked_inverse(matrix, facts)
            case "normal", [point, mean, covariance]:
                return self._normal(point - mean, covariance)
        value = elementary.apply(op, args, facts)
        return self._noted(value, lambda: abs(facts.bounds(args[0]))) if op == "abs" else value

    def _noted(self, value: Scalar, reach: Callable[[], Interval]) -> Scalar:
        """Multiplying out hides a range that the formula as written shows, so it is kept."""
        if len(value.terms) > 1:
            self.facts.note(value, reach())
        return value

    def _power(self, base: Scalar, exponent: Scalar) -> Scalar:
        value = powers.checked_power(base, exponent, self.facts)
        return self._noted(value, lambda: bounds.power_bounds(self.facts.bounds(base), exponent, self.facts))

    def _product(self, args: list[Value]) -> Value:
        scalars, factors = [arg for arg in args if isinstance(arg, Scalar)], list[Matrix]()
        for matrix in (arg for arg in args if isinstance(arg, Matrix)):
            # From a row to a column the product is a number, which scales whatever follows.
            if factors and factors[0].shape[0] == factors[-1].shape[1] == 1:
                scalars.append(reduce(operator.matmul, factors).trace())
                factors = []
            factors.append(matrix)
        scale = self._noted(product(scalars), lambda: reduce(operator.mul, map(self.facts.bounds, scalars)))
        if not factors:
            return scale
        result = reduce(operator.matmul, factors)
        if len(result.terms) > 1 and len(factors) in (2, 3) and factors[0] == factors[-1].T and result.shape != SCALAR:
            if len(factors) == 2 or -1 not in definiteness.spectrum(factors[1], self.facts):
                if self.facts.shows(scale, ">="):
                    self.facts.definite.setdefault(result * scale, False)
                    self.facts.memo.clear()
        return result * scale

    def _squared_length(self, vector: Matrix) -> Scalar:
        return self._noted(vector.dot(vector), lambda: NONNEGATIVE)

    def _norm1(self, vector: Matrix) -> Scalar:
        size = vector.shape[0]
        if isinstance(size, int) and size <= MAX_UNROLLED:
            for k in range(size):
                self.facts.instantiate(constant(k + 1))
            return total(powers.absolute(entry, self.facts) for entry in explicit.entries(vector.T)[0])
        index, last = tree.unused("i", vector.free), matrices.size_of(size)
        entry = matrices.unit(symbol(index), size).dot(vector)
        return sums.summed(powers.absolute(entry, self.facts.ranging(index, ONE, last)), index, ONE, last, self.facts)

    def _normal(self, gap: Value, covariance: Value) -> Scalar:
        facts = self.facts
        if isinstance(gap, Scalar):
            facts.require(covariance, ">", "a variance")
            size, volume, distance = ONE, covariance, gap * gap * powers.reciprocal(covariance, facts)
        else:
            definiteness.require_definite(covariance, facts, "a covariance")
            size, volume = matrices.size_of(gap.shape[0]), inverses.determinant(covariance, facts)
            distance = gap.dot(inverses.inverse(covariance, facts) @ gap)
        scale = powers.power(PI * 2, -size / 2, facts) * powers.power(volume, -HALF, facts)
        return scale * elementary.exp(-distance / 2, facts)

    def _derivative(self, body: Node, variable: Name) -> Value:
        name = variable.name
        inner = self.within(self.facts.near(name))
        value = inner(body)
        if variable.shape != SCALAR:
            return derivatives.gradient(value, inner(variable), inner.facts)
        rate = derivatives.Derivative(name, None, inner.facts)
        return rate.scalar(value) if isinstance(value, Scalar) else rate.matrix(value)

    def _binder(self, node: Apply) -> Value:
        if (value := self.lemmas(node, self)) is not None:
            return value
        body, index, *limits = node.args
        if node.op == "integral" or any(limit.uses("oo") for limit in limits):
            raise Unevaluated(node)
        assert isinstance(index, Name)
        first, last = self.whole_limits(limits)
        if (count := (last - first).whole) is not None and count < MAX_UNROLLED and _may_unroll(node):
            indices = (tree.apply("+", limits[0], tree.number(k)) for k in range(count + 1))
            terms = [self(tree.substitute(body, {index.name: value})) for value in indices]
        elif self.facts.shows(last - first, "<"):
            terms = []
        else:
            return self._repeated(node.op, body, index.name, first, last)
        return (
            self._operation("+", [self(replace(tree.ZERO, shape=node.shape)), *terms])
            if node.op == "sum"
            else product(terms)
        )

    def whole_limits(self, limits: list[Node]) -> list[Scalar]:
        values = [self.scalar(limit) for limit in limits]
        for value in values:
            if not self.facts.is_integer(value):
                raise Stuck("a limit of a sum", value, "integer")
        return values

    def _repeated(self, op: str, body: Node, index: str, first: Scalar, last: Scalar) -> Value:
        facts, inner = self.facts, self.facts.ranging(index, first, last)
        try:
            term = self.within(inner)(body)
        except Stuck as stuck:
            if stuck.about is None or index not in stuck.about.free or facts.shows(last - first, ">="):
                raise
            raise Stuck("a sum that may be empty", last - first, ">=") from None
        if isinstance(term, Matrix):
            return sums.summed_matrix(term, index, first, last, facts)
        value = (sums.summed if op == "sum" else sums.multiplied)(term, index, first, last, facts)
        if op == "sum" and inner.bounds(term).low >= 0:
            facts.note(
                value, Interval.of_signs(inner.bounds(term).signs) if facts.shows(last - first, ">=") else NONNEGATIVE
            )
            # A sum of nonnegative terms is at least each of them.
            for other in list(facts.integers):
                if (
                    other.atom
                    and other != last
                    and facts.shows(other - first, ">=")
                    and facts.shows(last - other, ">=")
                ):
                    facts.instantiate(other)
                    facts.note(value - substitute_value(term, {index: other}, facts), NONNEGATIVE)
        return value


def _may_unroll(node: Apply) -> bool:
    """Not if that would substitute for the variable of a derivative, or bring that variable in."""
    body, index, first, _ = node.args
    variables = {part.args[1] for part in body.walk() if isinstance(part, Apply) and part.op == "diff"}
    return variables.isdisjoint({index, *first.free})


class Unevaluated(Stuck):
    """An integral or series that no rule gives a value."""

    def __init__(self, node: Apply) -> None:
        super().__init__("no rule evaluates it")
        self.node = node
