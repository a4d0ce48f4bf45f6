"""Limits and absolute convergence at the end of a range, from leading terms as a variable grows."""

from __future__ import annotations

from dataclasses import dataclass

from kernelproofs.algebra import elementary, powers, rebuild
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.terms import ONE, ZERO, Atom, E, Scalar, Stuck, constant, of, separate, symbol, total
from kernelproofs.formula.functions import row


@dataclass(frozen=True)
class Order:
    """size * exp(growth) * u^degree * log(u)^logs.

    With a size, which is never zero, the value is asymptotic to this; with None it is only O(this).
    Each term of `growth` is unbounded, and no logarithm.
    """

    size: Scalar | None
    growth: Scalar = ZERO
    degree: Scalar = ZERO
    logs: Scalar = ZERO

    def __mul__(self, other: Order) -> Order:
        size = None if self.size is None or other.size is None else self.size * other.size
        return Order(size, self.growth + other.growth, self.degree + other.degree, self.logs + other.logs)


@dataclass(frozen=True)
class Growth:
    """Behaviour as `name` tends to infinity, under facts that hold for all its large values."""

    name: str
    facts: Facts

    def limit(self, value: Scalar) -> Scalar:
        limits = []
        for fixed, varying in (separate(term, self.name) for term in self._without_logs(value).split()):
            order = self._term(varying)
            trend = self._compare(order, Order(ONE))
            if trend > 0 or (trend == 0 and order.size is None):
                raise Stuck("a limit at the end of the range")
            limits.append(fixed * order.size if trend == 0 and order.size else ZERO)
        return total(limits)

    def require_integrable(self, value: Scalar) -> None:
        """Each term must decay exponentially, or as a power below -1."""
        for term in value.split():
            order = self._term(separate(term, self.name)[1])
            if self._compare(Order(None, order.growth, order.degree), Order(ONE, degree=-ONE)) >= 0:
                raise Stuck("absolute convergence")

    def _without_logs(self, value: Scalar) -> Scalar:
        """A term c log g differs by o(1) from c times the logarithm of g's leading term."""
        terms = []
        for fixed, varying in (separate(term, self.name) for term in value.split()):
            is_log = varying.atom is not None and varying.atom.kind == "log"
            terms.append(fixed * (self._log_of_leading(varying.atom) if varying.atom and is_log else varying))
        return total(terms)

    def _log_of_leading(self, log: Atom) -> Scalar:
        order = self._exact(log.args[0])
        if order.logs or order.size is None:
            raise Stuck("a limit of nested logarithms")
        own_log = of(Atom("log", symbol(self.name)))
        return elementary.apply("log", [order.size], self.facts) + order.growth + order.degree * own_log

    def _sign(self, value: Scalar) -> int:
        found = self.facts.signs(value)
        if len(found) > 1:
            raise Stuck("convergence at the end of the range", value, "!=")
        return min(found)

    def _compare(self, left: Order, right: Order) -> int:
        """1 if the left order dominates, -1 if the right one does, 0 if they are alike."""
        if gap := left.growth - right.growth:
            size = self._exact(gap).size
            assert size is not None
            return self._sign(size)
        return self._sign(left.degree - right.degree) or self._sign(left.logs - right.logs)

    def _exact(self, value: Scalar) -> Order:
        """The order of a sum with one dominant class of terms that do not cancel."""
        best: list[tuple[Scalar, Order]] = []
        for fixed, varying in (separate(term, self.name) for term in value.split()):
            order = self._term(varying)
            trend = self._compare(order, best[0][1]) if best else 1
            best = [(fixed, order)] if trend > 0 else [*best, (fixed, order)] if trend == 0 else best
        if not best or any(order.size is None for _, order in best):
            raise Stuck("the growth of an oscillating term")
        size = total(fixed * order.size for fixed, order in best if order.size)
        self.facts.require(size, "!=", "a leading coefficient")
        return Order(size, best[0][1].growth, best[0][1].degree, best[0][1].logs)

    def _term(self, varying: Scalar) -> Order:
        order = Order(ONE)
        for base, exponent in varying.factors():
            if self.name in exponent.free:
                if self.name in base.free:
                    raise Stuck("the growth of a power whose base and exponent both vary")
                inner = powers.base_value(base)
                order *= self._exponential(
                    exponent * (ONE if base == E else elementary.apply("log", [inner], self.facts))
                )
            else:
                order *= self._power(self._atom(base), exponent)
        return order

    def _exponential(self, exponent: Scalar) -> Order:
        growing, settled = [], []
        for term in exponent.split():
            order = self._term(separate(term, self.name)[1])
            if self._compare(order, Order(ONE)) <= 0:
                settled.append(term)
            elif order.size is None or self._compare(Order(ONE, order.growth, order.degree), Order(ONE)) <= 0:
                raise Stuck("the growth of an exponent")
            else:
                growing.append(term)
        return Order(elementary.exp(self.limit(total(settled)), self.facts), total(growing))

    def _power(self, order: Order, exponent: Scalar) -> Order:
        if order.size is None:
            self.facts.require(exponent, ">=", "a power of an oscillating term")
        size = None if order.size is None else powers.checked_power(order.size, exponent, self.facts)
        return Order(size, order.growth * exponent, order.degree * exponent, order.logs * exponent)

    def _atom(self, atom: Atom) -> Order:
        match atom.kind, atom.args:
            case "name", _:
                return Order(ONE, degree=ONE)
            case "group", (inner,):
                return self._exact(inner)
            case "log", (inner,):
                return Order(ONE, logs=ONE) if inner == symbol(self.name) else self._log(atom)
        function = row(atom.kind)
        if function.is_odd_sigmoid and function.at_infinity:
            order = self._exact(atom.args[0])
            if order.size is not None and self._compare(order, Order(ONE)) > 0:
                limit = elementary.arithmetic(self.facts, checked=True).value(function.at_infinity, function, ())
                return Order(limit * self._sign(order.size))
        if function.is_bounded:
            return Order(None)
        raise Stuck(f"the growth of {atom.kind}")

    def _log(self, atom: Atom) -> Order:
        """Exact where the argument grows or decays, and otherwise bounded."""
        leading = self._log_of_leading(atom)
        return self._exact(leading) if self.name in leading.free else Order(None)


def at_end(value: Scalar, name: str, end: Scalar | None, side: int, facts: Facts) -> tuple[Scalar, Scalar, Growth]:
    """The value as a function of a growing u, with |dt/du|, as t nears the upper (side 1) or lower end.

    `facts` hold outside the range, and an infinite end is None.
    """
    u, inner = symbol(name), facts.without(name)
    inner.assume(u - 10**6, ">")
    position = u * side if end is None else end - powers.reciprocal(u, inner) * side
    # The value is defined for large u only, so what is learnt while rebuilding it is not kept.
    moved = rebuild.substitute(value, {name: position}, inner.copy())
    return moved, ONE if end is None else powers.power(u, constant(-2), inner), Growth(name, inner)
