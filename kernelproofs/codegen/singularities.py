"""Gives each removable singularity its limit.

A part of a formula is singular where a divisor, a logarithm's argument or the like vanishes. The
places tried are those that data reaches exactly: a point or coordinate at 0, two that are equal, a
value at 1, and the zero of the divisor itself. A place is approached along a general straight line.
The singularity is removable if the limit is finite and does not depend on the line.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import sympy as sp
from sympy.functions.special.bessel import BesselBase

from kernelproofs.codegen.asymptotics import SMALL, LeadingTerms, Outside, Unknown
from kernelproofs.codegen.edges import Absolute, Edge, rebuilt, unmarked
from kernelproofs.formula.to_sympy import Expression, X, Z, row_of
from kernelproofs_solvers.lazy import cached_property

RELATIONS = ("==", "!=", ">", ">=")

_MAX_ATTEMPTS = 1000
_MAX_SIGNED = 3
# SymPy refuses with the last two to compare what is not real.
_FAILURES = Unknown, TypeError, ValueError
# Differentiation can bring in these, which have no code.
_FOREIGN = sp.Derivative, sp.DiracDelta, sp.Heaviside, sp.polygamma, sp.Piecewise, sp.re, sp.im, sp.I

# For each place that `_events` lists: the sums that vanish there, each with its order of vanishing.
Orders = list[dict[Expression, Expression]]
# A guarded expression, and its cores: the parts whose vanishing makes something in it singular.
_Visit = tuple[Expression, set[Expression]]


class Removed(sp.Function):  # type: ignore[misc]
    """Removed(value, limit, *groups) is `limit` where each group's members compare with 0 as `RELATIONS` says."""

    is_real = True


@dataclass(frozen=True)
class _Place:
    """Where all of `zeros` vanish. On the way, each key of `paths` is its start plus a multiple of SMALL^order."""

    zeros: tuple[Expression, ...]
    paths: tuple[tuple[Expression, Expression, Expression], ...]

    def lines(self) -> Iterator[tuple[dict[Expression, Expression], set[Expression]]]:
        """For each choice of signs, the substitution and the symbols that give its direction."""
        speeds = [sp.Symbol(f"#speed{k}", positive=True) for k in range(len(self.paths))]
        choices = [(1,) if key.is_nonnegative and start == 0 else (1, -1) for key, start, _ in self.paths]
        choices[_MAX_SIGNED:] = [(1,)] * len(choices[_MAX_SIGNED:])
        for signs in itertools.product(*choices):
            moves = zip(self.paths, signs, speeds, strict=True)
            yield {key: start + sign * speed * SMALL**order for (key, start, order), sign, speed in moves}, set(speeds)

    @cached_property
    def starts(self) -> dict[Expression, Expression]:
        return {key: start for key, start, _ in self.paths}

    def reaches(self, core: Expression) -> bool:
        with suppress(*_FAILURES):
            return self.zeros == (core,) or unmarked(core).xreplace(self.starts) == 0
        return False


class Remover:
    """`varying` holds the sums and products that depend on the points, and `orders` how the sums vanish."""

    def __init__(self, orders: Orders) -> None:
        self.varying, self.orders, self.attempts = set().union(*orders), orders, 0

    def note(self, symbol: Expression, term: Expression, is_product: bool) -> None:
        """Learn that a symbol stands for the sum or product of `term`."""
        if term.has(X, Z, *self.varying):
            self.varying.add(symbol)
            for orders, place in zip(self.orders, self.events(term), strict=True):
                if not is_product and (order := _vanishing_order(term, place)) is not None:
                    orders[symbol] = order

    def removed(self, e: Expression) -> Expression:
        """`e` with its limits."""
        self.attempts = 0
        return self.visit(e)[0]

    def events(self, e: Expression) -> list[_Place]:
        return _events(_coordinates(e), [{s: p for s, p in orders.items() if e.has(s)} for orders in self.orders])

    def visit(self, e: Expression) -> _Visit:
        if e.is_Atom or isinstance(e, sp.Indexed) or not self.leaves(e):
            return e, set()
        visits = [self.visit(arg) for arg in e.args]
        if e.is_Add or e.is_Mul:
            return self.joined(e.func, self.grouped(visits) if e.is_Mul else visits)
        own = {core for core in _cores(e) if self.leaves(core) and not core.is_positive}
        return rebuilt(e, [arg for arg, _ in visits]), own.union(*(cores for _, cores in visits))

    def joined(self, operation: Expression, visits: list[_Visit]) -> _Visit:
        """Only 0 * infinity, infinity - infinity and their like need a limit; floating point does the rest."""
        result, cores = operation(*(arg for arg, _ in visits)), set().union(*(cores for _, cores in visits))
        if cores and sum(bool(self.leaves(arg)) for arg, _ in visits) > 1:
            bare = _bare(result)
            for place in self.places(bare, cores):
                singular = sum(any(map(place.reaches, own)) and not _is_settled(arg, place) for arg, own in visits)
                if singular >= (2 if operation == sp.Add else 1) and not _is_settled(result, place):
                    result = self.guarded(result, bare, place)
        return result, cores

    def grouped(self, factors: list[_Visit]) -> list[_Visit]:
        """Guard unrelated groups of factors apart, since any of them may be singular at the same time."""
        groups: list[list[_Visit]] = []
        for factor in factors:
            leaves = set(self.leaves(factor[0]))
            related = [group for group in groups if any(leaves.intersection(self.leaves(e)) for e, _ in group)]
            groups = [group for group in groups if group not in related]
            groups.append([factor, *itertools.chain(*related)])
        if sum(any(cores for _, cores in group) for group in groups) < 2:
            return factors
        return [self.joined(sp.Mul, group) for group in groups]

    def leaves(self, e: Expression) -> list[Expression]:
        return sorted([*_coordinates(e), *(e.free_symbols & self.varying)], key=str)

    def places(self, e: Expression, cores: set[Expression]) -> list[_Place]:
        leaves, coordinates, places = self.leaves(e), _coordinates(e), self.events(e)
        for position in sorted({leaf.indices for leaf in coordinates}, key=str):
            places += _events([leaf for leaf in coordinates if leaf.indices == position], [{}] * 4)
        places += [_Place((leaf - at,), ((leaf, sp.S(at), sp.S.One),)) for leaf in leaves for at in (0, 1)]
        places = [place for place in places if place.paths and any(map(place.reaches, cores))]
        for core in sorted(cores, key=str):
            linear = [leaf for leaf in self.leaves(core) if core.is_polynomial(leaf) and sp.degree(core, leaf) == 1]
            if core.is_Add and linear and not any(place.zeros in ((core,), (-core,)) for place in places):
                root = -core.xreplace({linear[0]: 0}) / sp.diff(core, linear[0])
                places.append(_Place((core,), ((linear[0], root, sp.S.One),)))
            if not core.is_Atom and not isinstance(core, sp.Indexed):
                places.append(_Place((core,), ((core, sp.S.Zero, sp.S.One),)))
        # The narrowest place goes last, and so is tested first.
        return sorted(dict.fromkeys(places), key=lambda place: len(place.zeros))

    def guarded(self, result: Expression, e: Expression, place: _Place) -> Expression:
        for guess in _guesses(e):
            self.attempts += 1
            if self.attempts <= _MAX_ATTEMPTS and (found := _limit(e, place, guess)):
                groups = (sp.Tuple(*sorted(group, key=str)) for group in (place.zeros, *found[1]))
                return Removed(result, found[0], *groups)
        return result


def _vanishing_order(term: Expression, place: _Place) -> Expression | None:
    expansion = LeadingTerms({})
    with suppress(Outside, *_FAILURES):
        power = expansion.leading(_bare(term).xreplace(next(place.lines())[0])).power
        # An order that holds for only some values of the parameters could give a wrong limit for the rest.
        if power.is_finite is not False and expansion.sign(power) > 0 and expansion.positive <= {power}:
            return power
    return None


def _guesses(e: Expression) -> list[dict[Expression, Expression]]:
    """Where exponents hold parameters, the limit may be finite only if one is large, small or negative."""
    exponents = [part.exp for part in e.atoms(sp.Pow)] + [part.order for part in e.atoms(BesselBase)]
    parameters = sorted(sp.Tuple(*exponents).atoms(sp.Indexed, sp.Symbol), key=str)
    return [{}, *({p: value} for value in (sp.S(17), sp.S.One / 17, -sp.S(17) / 13) for p in parameters)]


def _limit(
    e: Expression, place: _Place, guess: dict[Expression, Expression]
) -> tuple[Expression, list[set[Expression]]] | None:
    """The limit from every side on which `e` is real, and the conditions for it, in the order of `RELATIONS`."""
    limits, nonzero, positive, sides = set(), set(), set(), []
    for line, speeds in place.lines():
        expansion = LeadingTerms(guess)
        try:
            limit = expansion.limit(e.xreplace(line))
        except Outside:
            continue
        except _FAILURES:
            return None
        limit = sp.powsimp(sp.expand_power_base(sp.factor_terms(limit))) if limit.has(*speeds) else limit
        positive |= set(map(_signed_part, expansion.positive))
        if limit == sp.zoo or any(part.has(*speeds, *_FOREIGN) for part in (limit, *positive)):
            return None
        limits.add(limit)
        nonzero |= {f for c in expansion.nonzero for f in _factors(c) if not (f.has(*speeds) or f.is_nonzero)}
        sides.append({c for c in map(_signed_part, expansion.nonnegative) if not (c.has(*speeds) or c.is_nonnegative)})
    if len(limits) != 1 or any(c.is_nonpositive for c in positive):
        return None
    # It is enough that the place can be reached from one side.
    return limits.pop(), [nonzero - positive, positive - {sp.S.One}, set.intersection(*sides)]


def _signed_part(e: Expression) -> Expression:
    return sp.Mul(*(factor for factor in sp.Mul.make_args(e) if not factor.is_positive))


def _events(coordinates: list[Expression], sums: Orders) -> list[_Place]:
    """x at 0, z at 0, both at 0, and x at z."""
    xs, zs = ([leaf for leaf in coordinates if leaf.base == point] for point in (X, Z))
    starts = [dict.fromkeys(moving, sp.S.Zero) for moving in (xs, zs, xs + zs)]
    starts.append({x: Z[x.indices] for x in xs if Z[x.indices] in zs})
    places = []
    for start, orders in zip(starts, sums, strict=True):
        paths = [(key, at, sp.S.One) for key, at in start.items()] + [(s, sp.S.Zero, p) for s, p in orders.items()]
        places.append(_Place(tuple(key - at for key, at, _ in paths), tuple(paths)))
    return places


def _coordinates(e: Expression) -> list[Expression]:
    return sorted((leaf for leaf in e.atoms(sp.Indexed) if leaf.base in (X, Z)), key=str)


@lru_cache(maxsize=4096)
def _cores(e: Expression) -> list[Expression]:
    if e.is_Pow and not e.exp.is_nonnegative and (e.exp.is_number or e.exp.could_extract_minus_sign()):
        return _factors(_bare(e.base))
    return _factors(_bare(e.args[-1])) if row_of(e).pole == "t" else []


def _factors(e: Expression) -> list[Expression]:
    """Parts such that `e` vanishes, or is infinite, only where one of them vanishes."""
    if e.is_Mul:
        return [part for factor in e.args for part in _factors(factor)]
    return _factors(e.args[0]) if e.is_Pow or isinstance(e, Absolute | sp.Abs | Edge) else [e]


def _bare(e: Expression) -> Expression:
    """Without slack and guards, which play no part in a limit."""
    if isinstance(e, Removed):
        return _bare(e.args[0])
    if isinstance(e, Edge):
        return e.func(_bare(e.args[0]), 0, *e.args[2:])
    return rebuilt(e, [_bare(arg) for arg in e.args])


def _is_settled(e: Expression, place: _Place) -> bool:
    """Whether every singularity at the place already has a guard."""
    if isinstance(e, Removed):
        zeros, is_unconditional = set(e.args[2]), not any(e.args[3:])
        covers = zeros <= set(place.zeros) if is_unconditional else zeros == set(place.zeros)
        return covers or _is_settled(e.args[0], place)
    if any(map(place.reaches, _cores(e))):
        return False
    return all(_is_settled(arg, place) for arg in e.args[: 1 if isinstance(e, Edge) else None])
