"""Scalars as sums of rational multiples of products of powers. This arithmetic needs no assumptions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

from kernelproofs import budget
from kernelproofs.formula.limits import MAX_BITS, MAX_EXPANDED_POWER
from kernelproofs.formula.tree import SCALAR, Shape
from kernelproofs.rejection import Rejected
from kernelproofs_solvers.lazy import cached_property

IMAGINARY = "#i"


class Stuck(Rejected):
    """The facts do not give what a rule needs. Where it is a sign, that is `about` `relation` 0."""

    def __init__(self, reason: str, about: Scalar | None = None, relation: str = "") -> None:
        super().__init__(reason)
        self.about, self.relation = about, relation


class Atom:
    """What the arithmetic treats as indivisible: a scalar, or with a shape, a letter of a matrix word.

    `name` (a variable), `call` (a declared function or a family), `prime`, `e`, `pi`, `i`, `group`
    (a sum that is the base of a power), a function such as `log`, `trace` (of a word), `det`,
    `inverse`, `unit` (a coordinate vector), and `sum` or `prod` with (body, first, last, index).
    """

    def __init__(self, kind: str, *args: Any, shape: Shape = SCALAR, transposed: bool = False) -> None:
        self.kind, self.args, self.shape, self.transposed = kind, args, shape, transposed
        inner = [arg for arg in args if not isinstance(arg, str | int)]
        texts = ",".join(arg if isinstance(arg, str) else hex(arg) if isinstance(arg, int) else arg.key for arg in args)
        self.key: str = f"{kind}({texts}){shape if shape != SCALAR else ''}{'T' if transposed else ''}"
        budget.tick(1 + len(self.key) // 500)
        own = [args[0]] if kind in ("name", "call") else [IMAGINARY] if kind == "i" else []
        self.free: frozenset[str] = frozenset(own).union(*(arg.free for arg in inner))
        self.height: int = max((arg.height for arg in inner), default=0)
        if kind in ("sum", "prod"):
            self.free, self.height = self.free - {args[3]}, self.height + 1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Atom) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return self.key

    def atoms(self) -> Iterator[Atom]:
        """This atom and all inside it."""
        yield self
        for arg in self.args:
            if not isinstance(arg, str | int):
                yield from arg.atoms()


Monomial = tuple[tuple[Atom, "Scalar"], ...]  # (base, exponent), sorted by base


class Scalar:
    def __init__(self, terms: Mapping[Monomial, Fraction]) -> None:
        self.terms = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
        self.value: Fraction | None = None if any(self.terms) else self.terms.get((), Fraction(0))

    @cached_property
    def ordered(self) -> list[tuple[Monomial, Fraction]]:
        """The terms in an order that depends on nothing but their content. The constant is last."""
        return sorted(self.terms.items(), key=lambda term: (not term[0], _key(term[0])))

    @cached_property
    def key(self) -> str:
        return "+".join(f"{c.numerator:x}/{c.denominator:x}{_key(monomial)}" for monomial, c in self.ordered)

    @cached_property
    def free(self) -> frozenset[str]:
        return frozenset().union(*(base.free | exponent.free for base, exponent in self.factors()))

    @cached_property
    def height(self) -> int:
        return max((max(base.height, exponent.height) for base, exponent in self.factors()), default=0)

    @property
    def constant_term(self) -> Fraction:
        return self.terms.get((), Fraction(0))

    @property
    def whole(self) -> int | None:
        return self.value.numerator if self.value is not None and self.value.denominator == 1 else None

    @property
    def atom(self) -> Atom | None:
        """The atom that this is, if it is exactly one."""
        match self.ordered:
            case [(((base, exponent),), 1)] if exponent.value == 1:
                return base
        return None

    def factors(self) -> Iterator[tuple[Atom, Scalar]]:
        return (factor for monomial, _ in self.ordered for factor in monomial)

    def atoms(self) -> Iterator[Atom]:
        for base, exponent in dict.fromkeys(self.factors()):
            yield from base.atoms()
            yield from exponent.atoms()

    def powers(self) -> Iterator[tuple[Atom, Scalar]]:
        """Every base with its exponent, at any depth among scalars."""
        for base, exponent in dict.fromkeys(self.factors()):
            yield base, exponent
            for inner in (exponent, *base.args):
                yield from inner.powers() if isinstance(inner, Scalar) else ()

    def split(self) -> list[Scalar]:
        return [self] if len(self.terms) == 1 else [Scalar({factors: c}) for factors, c in self.ordered]

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Scalar) and self.key == other.key)

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return self.key or "0"

    def __add__(self, other: Scalar | Fraction | int) -> Scalar:
        other = _scalar(other)
        if self.value is not None and other.value is not None:
            return constant(self.value + other.value)
        return total((self, other))

    def __neg__(self) -> Scalar:
        return Scalar({factors: -coefficient for factors, coefficient in self.terms.items()})

    def __sub__(self, other: Scalar | Fraction | int) -> Scalar:
        return self + -other

    def __rsub__(self, other: Fraction | int) -> Scalar:
        return -self + other

    def __mul__(self, other: Scalar | Fraction | int) -> Scalar:
        other = _scalar(other)
        if self is ONE or other is ONE:
            budget.tick()
            return other if self is ONE else self
        if self.value is not None and other.value is not None:
            budget.tick()
            return constant(self.value * other.value)
        for number, rest in ((other.value, self), (self.value, other)):
            if number is not None:
                budget.tick(len(rest.terms))
                return rest if number == 1 else Scalar({m: c * number for m, c in rest.terms.items()})
        return total(
            monomial(left + right, a * b) for left, a in self.terms.items() for right, b in other.terms.items()
        )

    def __truediv__(self, divisor: Fraction | int) -> Scalar:
        return self * (1 / Fraction(divisor))

    def __pow__(self, count: int) -> Scalar:
        """A power with a nonnegative whole exponent, multiplied out."""
        if len(self.terms) > 1 or count == 0:
            return product(self for _ in range(count))
        return total(monomial([(b, e * count) for b, e in m], rational_power(c, count)) for m, c in self.terms.items())

    __radd__, __rmul__ = __add__, __mul__


def _key(factors: Monomial) -> str:
    return "".join(f"*{base.key}^[{exponent.key}]" for base, exponent in factors)


def _scalar(value: Scalar | Fraction | int) -> Scalar:
    return value if isinstance(value, Scalar) else ONE if value == 1 else constant(value)


@lru_cache(maxsize=1024)
def constant(value: Fraction | int) -> Scalar:
    if max(value.numerator.bit_length(), value.denominator.bit_length()) > MAX_BITS:
        raise Stuck("a number is too large to work with")
    return Scalar({(): Fraction(value)})


def rational_power(base: Fraction, count: int) -> Fraction:
    if abs(base) != 1 and abs(count) * max(base.numerator.bit_length(), base.denominator.bit_length()) > MAX_BITS:
        raise Stuck("a number is too large to work with")
    return base**count


def total(parts: Iterable[Scalar]) -> Scalar:
    terms: dict[Monomial, Fraction] = {}
    for part in parts:
        budget.tick(len(part.terms))
        for factors, coefficient in part.terms.items():
            terms[factors] = terms[factors] + coefficient if factors in terms else coefficient
    return Scalar(terms)


def product(parts: Iterable[Scalar]) -> Scalar:
    return math.prod(parts, start=ONE)


def monomial(factors: Iterable[tuple[Atom, Scalar]], coefficient: Fraction | int = 1) -> Scalar:
    """The product, with b^p b^q = b^(p+q), and whole powers taken out of primes, i, sums and |f|^2."""
    merged: dict[Atom, Scalar] = {}
    for base, exponent in factors:
        merged[base] = merged[base] + exponent if base in merged else exponent
    kept, taken = [], []
    for base, exponent in merged.items():
        if base.kind in ("prime", "i", "group", "abs") and (part := _whole_part(base, exponent)):
            exponent = exponent - part[0]
            taken.append(part[1])
        if exponent:
            kept.append((base, exponent))
    kept.sort(key=lambda factor: factor[0].key)
    return math.prod(taken, start=Scalar({tuple(kept): Fraction(coefficient)}))


def _whole_part(base: Atom, exponent: Scalar) -> tuple[int, Scalar] | None:
    """A whole k to take from the exponent, with base^k written without this base."""
    whole = math.floor(exponent.constant_term)
    even = whole - whole % 2
    match base.kind:
        case "prime" if whole:
            return whole, constant(rational_power(Fraction(base.args[0]), whole))
        case "i" if even:
            return even, constant(-1 if even % 4 else 1)
        case "group" if exponent.value is not None and 0 < whole <= MAX_EXPANDED_POWER:
            return whole, base.args[0] ** whole
        case "abs" if exponent.value is not None and even:
            return even, raised(base.args[0], constant(even))
    return None


def raised(base: Scalar, exponent: Scalar) -> Scalar:
    """base^exponent with the base left whole."""
    return monomial([(base.atom or Atom("group", base), exponent)])


@lru_cache(maxsize=4096)
def of(atom: Atom) -> Scalar:
    return atom.args[0] if atom.kind == "group" else Scalar({((atom, ONE),): Fraction(1)})


@lru_cache(maxsize=1024)
def symbol(name: str) -> Scalar:
    return of(Atom("name", name))


def separate(term: Scalar, name: str) -> tuple[Scalar, Scalar]:
    """One term as its factor without the variable, times its factor with it."""
    ((factors, coefficient),) = term.terms.items() or [((), Fraction(0))]
    fixed, varying = [], []
    for base, exponent in factors:
        if base == E:
            fixed.append((E, total(part for part in exponent.split() if name not in part.free)))
            varying.append((E, exponent - fixed[-1][1]))
        else:
            (varying if name in base.free | exponent.free else fixed).append((base, exponent))
    return monomial(fixed, coefficient), monomial(varying)


def collect(value: Scalar, atom: Atom) -> dict[Scalar, Scalar]:
    """The coefficient of each power of the atom."""
    groups: dict[Scalar, list[Scalar]] = {}
    for factors, coefficient in value.ordered:
        rest = tuple(factor for factor in factors if factor[0] != atom)
        groups.setdefault(dict(factors).get(atom, ZERO), []).append(Scalar({rest: coefficient}))
    return {exponent: total(parts) for exponent, parts in groups.items()}


def fresh(prefix: str, *taken: frozenset[str]) -> str:
    """A name that no formula can contain, and none of these do."""
    count = 0
    while any(f"#{prefix}{count}" in names for names in taken):
        count += 1
    return f"#{prefix}{count}"


ZERO, ONE, HALF = constant(0), constant(1), constant(Fraction(1, 2))
E, MINUS_ONE = Atom("e"), Atom("prime", -1)
PI, I = of(Atom("pi")), of(Atom("i"))
