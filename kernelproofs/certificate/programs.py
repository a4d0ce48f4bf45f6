"""Writes a formula as a program for the solver's `balls`. Each part is computed outside the loops that it can be."""

from __future__ import annotations

from functools import partial

import numpy as np
import sympy as sp

from kernelproofs.certificate.assembler import Assembler, Block, Program
from kernelproofs.certificate.enclosure import Formula
from kernelproofs.certificate.loops import Zeros, inputs, zeros
from kernelproofs.codegen.edges import Absolute, Lenient, Nonnegative, Unit, by_definition
from kernelproofs.codegen.plan import DISTANCE, DOT, Reduction
from kernelproofs.codegen.singularities import RELATIONS, Removed
from kernelproofs.formula.to_sympy import Expression, X, Z, row_of
from kernelproofs_solvers import ballmath
from kernelproofs_solvers.enclosures import balls, ballsteps
from kernelproofs_solvers.enclosures.balls import Op

_MAX_MULTIPLIED = 1024
_FOLDED = {sp.Add: ballmath.add, sp.Mul: ballmath.multiply, sp.Max: ballmath.greatest, sp.Min: ballmath.least}
_TESTS = {
    "==": ballsteps.if_zero,
    "!=": ballsteps.if_positive,
    ">": ballsteps.if_positive,
    ">=": ballsteps.if_nonnegative,
}


def program(formula: Formula, is_sparse: bool) -> Program:
    with np.errstate(all="ignore"):
        return _Writer(formula, is_sparse, None).written(formula.plan.profile)


class _Writer(Assembler):
    """A writer with a `side` is for a part that reads that point only, and runs with it in the place of z."""

    def __init__(self, formula: Formula, is_sparse: bool, side: Expression | None) -> None:
        super().__init__()
        self.formula, self.plan, self.is_sparse, self.side = formula, formula.plan, is_sparse, side
        self.sides: list[Program] = []
        self.lists: dict[str, int] = {}
        self.entries = np.empty(0)

    def written(self, e: Expression) -> Program:
        result = self.register(e, self.top)
        return self.finished(result, self.entries, (DOT in self.top.known, DISTANCE in self.top.known), (*self.sides,))

    def fixed(self, value: Expression | int) -> int:
        return self.register(sp.S(value), self.top)

    def register(self, e: Expression, block: Block) -> int:
        needs = inputs(self.plan, e)
        while block.outer is not None and block.variable not in needs:
            block = block.outer
        if e not in block.known:
            if not needs:
                block.known[e] = self.number(self.formula.enclose(e, {}, {}))
            elif self.side is None and needs in ({X}, {Z}):
                self.sides.append(_Writer(self.formula, self.is_sparse, *needs).written(e))
                op = Op.X_SIDE if X in needs else Op.Z_SIDE
                block.known[e] = self.step(block, op, numbers=(len(self.sides) - 1,))
            elif e.is_Atom or isinstance(e, sp.Indexed):
                block.known[e] = self.leaf(e, block)
            else:
                block.known[e] = self.compound(e, block)
        return block.known[e]

    def leaf(self, e: Expression, block: Block) -> int:
        if not isinstance(e, sp.Indexed):
            given = {DOT: balls.DOT, DISTANCE: balls.DISTANCE}
            return given[e] if e in given else self.loop(self.plan.used_by(e)[0], block)
        position = self.register(e.indices[0], block)
        if e.base in (X, Z):
            op = Op.Z if self.is_column(e.base) else Op.X
            return self.fixed(sp.nan) if position in self.wide else self.step(block, op, position)
        values = self.formula.parameters[e.base.name]
        if e.base.name not in self.lists:
            self.lists[e.base.name], self.entries = len(self.entries), np.concatenate([self.entries, values])
        return self.step(block, Op.ENTRY, position, numbers=(self.lists[e.base.name], len(values)))

    def is_column(self, base: Expression) -> bool:
        return bool(base == (Z if self.side is None else self.side))

    def compound(self, e: Expression, block: Block) -> int:
        step, register = partial(self.step, block), partial(self.register, block=block)
        if name := "absolute" if isinstance(e, Absolute) else row_of(e).name_in("ballmath"):
            return step(getattr(ballmath, name), *map(register, e.args))
        if type(e) in _FOLDED:
            return self.folded(e, block)
        if isinstance(e, Removed):
            return self.guarded(e, block)
        if isinstance(e, Unit):
            return step(ballmath.unit, register(e.args[0]))
        if isinstance(e, Nonnegative | Lenient):
            base, exponent = register(e.args[0]), e.args[2] if isinstance(e, Lenient) else sp.S.Half
            return base if self.whole(exponent) is not None else step(ballmath.nonnegative, base, register(exponent))
        if isinstance(e, sp.cot):
            return register(sp.cos(e.args[0]) / sp.sin(e.args[0]))
        if isinstance(e, sp.binomial):
            # The step for gamma takes positive arguments only, and there this form is the definition.
            top, one, other = (step(ballmath.gamma, register(t + 1)) for t in (*e.args, e.args[0] - e.args[1]))
            return step(ballmath.multiply, top, step(ballmath.inverse, step(ballmath.multiply, one, other)))
        return self.power(register(e.base), e.exp, block) if e.is_Pow else register(by_definition(row_of(e), e.args))

    def folded(self, e: Expression, block: Block) -> int:
        """Constants go together, and what is the same for all columns goes before what is not."""
        fixed = [arg for arg in e.args if not inputs(self.plan, arg)]
        varying = [arg for arg in e.args if arg not in fixed]
        parts = [e.func(*fixed), *varying] if fixed else varying
        parts.sort(key=lambda part: (Z in inputs(self.plan, part), e.is_Add and part.as_coeff_Mul()[0] == -1))
        value = self.register(parts[0], block)
        for part in parts[1:]:
            is_negated = e.is_Add and part.is_Mul and part.args[0] == -1
            operands = value, self.register(sp.Mul(*part.args[1:]) if is_negated else part, block)
            value = self.step(block, ballmath.subtract if is_negated else _FOLDED[type(e)], *operands)
            if (e.is_Add or e.is_Mul) and not inputs(self.plan, e) & {X, Z}:
                # So an exponent or a position such as k - 1 stays whole.
                self.update(block, ballsteps.exact_if_whole, value, *operands)
        return value

    def guarded(self, e: Expression, block: Block) -> int:
        """Where the tests are not certain, the value stands, and has no bound if it may be singular."""
        value, chosen = (self.register(arg, block) for arg in e.args[:2])
        for group, relation in zip(e.args[2:], RELATIONS, strict=True):
            for part in group:
                tested = self.register(part, block)
                if relation == "!=" or (relation == "==" and part == DOT):
                    tested = self.step(block, ballmath.absolute if relation == "!=" else Op.SHARP_DOT, tested)
                chosen = self.step(block, _TESTS[relation], tested, chosen, value)
        return chosen

    def whole(self, e: Expression) -> int | None:
        if inputs(self.plan, e):
            return None
        middle, radius = self.constants[self.fixed(e)]
        return int(middle) if radius == 0 and abs(middle) <= _MAX_MULTIPLIED and middle.is_integer() else None

    def power(self, base: int, exponent: Expression, block: Block) -> int:
        if count := self.whole(exponent):
            return self.repeated(base, count, block)
        if count := self.whole(2 * exponent):
            # Marks have checked the user's roots, and SymPy's own have a base that is not negative.
            return self.repeated(self.step(block, ballmath.root, base), count, block)
        return self.step(block, ballmath.power, base, self.register(exponent, block))

    def repeated(self, base: int, count: int, block: Block) -> int:
        if count < 0:
            return self.step(block, ballmath.inverse, self.repeated(base, -count, block))
        value = base
        for digit in bin(count)[3:]:
            value = self.step(block, ballmath.multiply, value, value)
            value = self.step(block, ballmath.multiply, value, base) if digit == "1" else value
        return value

    def loop(self, loop: Reduction, block: Block) -> int:
        total = self.fresh(block, is_wide=True)
        self.update(block, ballsteps.copy, total, self.fixed(int(loop.is_product)))
        if self.is_sparse and zeros(self.plan, loop) != Zeros.DIFFER:
            self.over_stored(loop, total, block)
        else:
            body = Block(block, loop.variable)
            body.known[loop.variable] = counter = self.fresh(body, is_wide=False)
            self.accumulate(loop, total, body)
            self.repeat(body, counter, total, self.register(loop.first, block), self.register(loop.last, block))
        return total

    def accumulate(self, loop: Reduction, total: int, body: Block) -> None:
        x, z = X[loop.variable], Z[loop.variable]
        if not loop.is_product and loop.term == Absolute(x - z) and self.register(x, body) not in self.wide:
            self.update(body, ballsteps.add_gap_to, total, self.spread(self.register(z, body)), self.register(x, body))
        else:
            self.combine(loop, total, self.register(loop.term, body), body)

    def combine(self, loop: Reduction, total: int, term: int, body: Block) -> None:
        self.update(body, ballsteps.multiply_into if loop.is_product else ballsteps.add_to, total, self.spread(term))

    def over_stored(self, loop: Reduction, total: int, block: Block) -> None:
        """The coordinates that x stores, then those that only each z stores, then all the rest at once."""
        c, zero, one, neutral = loop.variable, self.fixed(0), self.fixed(1), self.fixed(int(loop.is_product))
        unstored = self.step(self.top, Op.UNSTORED)
        if self.side is None:
            body = Block(block, c)
            counter = self.fresh(body, is_wide=False)
            body.known[c] = self.step(body, Op.X_POSITION, counter)
            self.accumulate(loop, total, body)
            self.repeat(body, counter, total, one, self.step(self.top, Op.X_STORED))

        body = Block(block, c)
        counter = self.fresh(body, is_wide=False)
        body.known[c] = self.step(body, Op.Z_POSITION, counter)
        for base in (X, Z):
            body.known[base[c]] = self.step(body, Op.Z_VALUE, counter) if self.is_column(base) else zero
        term = self.register(loop.term, body)
        self.combine(loop, total, self.step(body, ballsteps.if_zero, body.known[c], neutral, term), body)
        self.repeat(body, counter, total, one, self.step(self.top, Op.Z_STORED))

        if zeros(self.plan, loop) == Zeros.AGREE:
            body = Block(block, c, {X[c]: zero, Z[c]: zero})
            repeat = ballmath.power if loop.is_product else ballmath.multiply
            rest = self.step(body, repeat, self.register(loop.term, body), unstored)
            self.combine(loop, total, self.step(body, ballsteps.if_zero, unstored, neutral, rest), body)
            block.steps += body.steps
