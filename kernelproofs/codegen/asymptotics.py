"""The leading term of an expression as a small positive number tends to 0.

SymPy's `limit` cannot be bounded in time, and guesses where an exponent is a parameter. This takes a
bounded number of steps, and records each thing it assumes as a condition to test at run time.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import sympy as sp

from kernelproofs.codegen.edges import Absolute, Edge, Nonnegative, unmarked
from kernelproofs.formula.properties import is_continuous_in
from kernelproofs.formula.to_sympy import Expression, row_of

SMALL = sp.Symbol("#small", positive=True)

_USUAL = sp.Rational(11, 10)
_MAX_STEPS = 1500
_MAX_REWRITES = 40
_MAX_OPERATIONS = 400
_INFINITE = (sp.oo, -sp.oo, sp.zoo, sp.nan)
# These are continuous wherever SymPy gives them a finite value. Its rewriting brings in the first two.
_MEROMORPHIC = sp.cot, sp.polygamma, sp.binomial


class Unknown(ArithmeticError):
    """The method does not reach this expression."""


class Outside(ArithmeticError):
    """The expression is not real on this path."""


@dataclass(frozen=True)
class LeadingTerm:
    """coefficient * SMALL^power * (-log SMALL)^logs. The power is infinite for what falls faster than any."""

    coefficient: Expression
    power: Expression = sp.S.Zero
    logs: Expression = sp.S.Zero


_NOTHING = LeadingTerm(sp.S.Zero, sp.oo)


class LeadingTerms:
    """Its results hold where the members of `positive`, `nonnegative` and `nonzero` are what those names say."""

    def __init__(self, guess: Mapping[Expression, Expression]) -> None:
        self.guess = guess
        self.positive: set[Expression] = set()
        self.nonnegative: set[Expression] = set()
        self.nonzero: set[Expression] = set()
        self.steps = self.rewrites = 0

    def limit(self, e: Expression) -> Expression:
        """The limit, which is complex infinity if the expression grows."""
        term = self.leading(e)
        return {1: sp.S.Zero, 0: term.coefficient, -1: sp.zoo}[self.compare(term, LeadingTerm(sp.S.One))]

    def compare(self, first: LeadingTerm, second: LeadingTerm) -> int:
        """1 if the first is negligible beside the second, -1 for the reverse, else 0."""
        return self.sign(first.power - second.power) or self.sign(second.logs - first.logs)

    def sign(self, e: Expression) -> int:
        """An exponent with parameters is taken to have its sign at the values in `guess`, or at usual ones."""
        e = sp.expand(e)
        sample = e.xreplace({leaf: self.guess.get(leaf, _USUAL) for leaf in e.atoms(sp.Indexed, sp.Symbol)})
        if not sample.is_comparable or (sample == 0 and e != 0):
            raise Unknown
        sign = int(sp.sign(sample))
        if not e.is_number:
            self.positive.add(sign * e)
        return sign

    def leading(self, e: Expression) -> LeadingTerm:
        self.steps += 1
        if self.steps > _MAX_STEPS or e.has(*_INFINITE):
            raise Unknown
        if not e.has(SMALL):
            # A factor that is undefined must not vanish with the rest.
            self.nonnegative |= {mark.args[0] for mark in e.atoms(Nonnegative)}
            self.nonzero |= {power.base for power in e.atoms(sp.Pow) if power.exp.is_negative}
            self.nonzero |= {logarithm.args[0] for logarithm in e.atoms(sp.log)}
            return _NOTHING if e == 0 else LeadingTerm(e)
        if e == SMALL:
            return LeadingTerm(sp.S.One, sp.S.One)
        if e.is_Add:
            return self.sum(e)
        if e.is_Mul:
            terms = [self.leading(factor) for factor in e.args]
            powers, logs = sp.Add(*(t.power for t in terms)), sp.Add(*(t.logs for t in terms))
            return LeadingTerm(sp.Mul(*(t.coefficient for t in terms)), powers, logs)
        if e.is_Pow and e.exp.has(SMALL):
            return self.function(sp.exp(e.exp * sp.log(e.base), evaluate=False))
        return self.raised(self.leading(e.base), e.exp) if e.is_Pow else self.function(e)

    def raised(self, base: LeadingTerm, exponent: Expression) -> LeadingTerm:
        if base.coefficient.is_negative and exponent.is_integer is False:
            raise Outside
        if not exponent.is_positive:
            self.nonzero.add(base.coefficient)
        power = sp.oo * self.sign(exponent) if base.power == sp.oo else base.power * exponent
        return LeadingTerm(base.coefficient**exponent, power, base.logs * exponent)

    def sum(self, e: Expression) -> LeadingTerm:
        first, *others = [self.leading(term) for term in e.args]
        for term in others:
            order = 1 if term.power == sp.oo else self.compare(term, first)
            if order <= 0:
                first = term if order else LeadingTerm(first.coefficient + term.coefficient, first.power, first.logs)
        if not _is_zero(first.coefficient) or first.power == sp.oo:
            return first
        if first.logs != 0:
            # log(a SMALL) - log(b SMALL) cancels once the logarithms are split.
            split = e.replace(lambda part: isinstance(part, sp.log), self.split)
            return self.leading(self.changed(e, sp.expand_mul(split)))
        return self.vanishing(e) if self.sign(first.power) >= 0 else self.leading(self.changed(e, sp.together(e)))

    def split(self, logarithm: Expression) -> Expression:
        power = self.leading(logarithm.args[0]).power
        return sp.log(logarithm.args[0] / SMALL**power) + power * sp.log(SMALL)

    def changed(self, before: Expression, after: Expression) -> Expression:
        self.rewrites += 1
        if before == after or self.rewrites > _MAX_REWRITES or sp.count_ops(after) > _MAX_OPERATIONS:
            raise Unknown
        return after

    def vanishing(self, e: Expression) -> LeadingTerm:
        """L'Hôpital's rule: what tends to 0 is the integral of its derivative."""
        slope = self.leading(self.changed(e, sp.diff(e, SMALL)))
        if slope.power == sp.oo:
            return slope
        if self.sign(slope.power + 1) <= 0:
            raise Unknown
        return LeadingTerm(slope.coefficient / (slope.power + 1), slope.power + 1, slope.logs)

    def function(self, e: Expression) -> LeadingTerm:
        if isinstance(e, sp.Min | sp.Max):
            return self.extreme(e)
        is_bessel = row_of(e).arguments == ("v", "t")
        if not isinstance(e, sp.Function) or (is_bessel and e.args[0].has(SMALL)):
            raise Unknown
        t = self.leading(e.args[1 if is_bessel else 0])
        if isinstance(e, Nonnegative):
            if t.coefficient.is_negative:
                raise Outside
            self.nonnegative.add(t.coefficient)
        if isinstance(e, Edge):
            return t
        if isinstance(e, Absolute | sp.Abs | sp.sign):
            self.nonzero.add(t.coefficient)
            if isinstance(e, sp.sign):
                return LeadingTerm(sp.sign(t.coefficient))
            return replace(t, coefficient=Absolute(t.coefficient))
        if not isinstance(e, _MEROMORPHIC) and not is_continuous_in(row_of(e).name, [a.has(SMALL) for a in e.args]):
            raise Unknown
        order = self.compare(t, LeadingTerm(sp.S.One))
        if order and (term := self.singular(e, t, order)):
            return term
        value = e.func(*(self.limit(arg) for arg in e.args)) if order >= 0 else sp.nan
        if value.has(*_INFINITE) or value.is_real is False:
            raise Unknown
        return self.vanishing(e) if value == 0 else LeadingTerm(value)

    def singular(self, e: Expression, t: LeadingTerm, order: int) -> LeadingTerm | None:
        """A function whose argument `t` tends to 0 (order 1) or to infinity, where its value there says too little."""
        half = LeadingTerm(t.coefficient / 2, t.power, t.logs)
        if isinstance(e, sp.log) and t.power != 0 and t.power.is_finite is not False:
            self.nonzero.add(t.coefficient)
            return LeadingTerm(-t.power, logs=sp.S.One)
        if order < 0:
            if isinstance(e, sp.exp) and t.power != 0:
                self.positive.add(-t.coefficient)
                return LeadingTerm(sp.S.One, sp.oo)
            if row_of(e).is_odd_sigmoid:
                self.nonzero.add(t.coefficient)
                return LeadingTerm(sp.sign(t.coefficient) * e.func(sp.oo))
        elif len(e.args) == 1 and e.func(0) == 0 and e.func(SMALL).diff(SMALL).subs(SMALL, 0) == 1:
            return t
        elif isinstance(e, sp.gamma):
            return self.raised(t, sp.S.NegativeOne)
        elif row_of(e).bessel:
            # J(v, t) and I(v, t) ~ (t/2)^v / Gamma(v + 1), and K(v, t) ~ Gamma(|v|) (t/2)^-|v| / 2 or -log(t).
            self.positive.add(e.order + 1)
            term = self.raised(half, e.order)
            return LeadingTerm(term.coefficient / sp.gamma(e.order + 1), term.power, term.logs)
        elif isinstance(e, sp.besselk):
            size = self.sign(e.order) * e.order
            if size == 0:
                return self.leading(-sp.log(e.argument))
            term = self.raised(half, -size)
            return LeadingTerm(term.coefficient * sp.gamma(size) / 2, term.power, term.logs)
        return None

    def extreme(self, e: Expression) -> LeadingTerm:
        best, *others = [self.leading(arg) for arg in e.args]
        for term in others:
            if not (order := self.compare(term, best)):
                best = LeadingTerm(e.func(best.coefficient, term.coefficient), best.power, best.logs)
                continue
            large, small = (best, term) if order > 0 else (term, best)
            if large.coefficient.is_negative is None:
                self.positive.add(large.coefficient)
            best = large if bool(large.coefficient.is_negative) == (e.func == sp.Min) else small
        return best


def _is_zero(e: Expression) -> bool:
    """Whether a sum of coefficients cancels. One that is merely tiny at a sample point is not decided."""
    if sp.expand(e) == 0:
        return True
    bare = unmarked(e)
    leaves = sorted(bare.free_symbols, key=str)
    sample = bare.xreplace({leaf: sp.Float(0.3 + 0.4 / (k + 1.3), 40) for k, leaf in enumerate(leaves)}).evalf(40)
    if sample.is_number and sample.is_finite and abs(sample) > 1e-25:
        return False
    if sp.cancel(bare) == 0:
        return True
    raise Unknown
