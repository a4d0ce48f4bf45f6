"""A normal form as a typed tree with the same value, for printing and for evaluation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction

from kernelproofs.algebra import explicit, factoring, matrices
from kernelproofs.algebra.matrices import Matrix, Word
from kernelproofs.algebra.terms import HALF, ONE, Atom, E, Monomial, Scalar, Stuck, constant
from kernelproofs.errors import FormulaError
from kernelproofs.formula import tree
from kernelproofs.formula.printer import show
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import Apply, Name, Node, apply, number


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except FormulaError as error:
        raise Stuck(f"a value is too large to write down: {error.reason}") from None


@_writing()
def as_tree(value: Scalar | Matrix) -> Node:
    """Raises `Stuck` for the few forms that the language cannot write, and for those beyond its limits."""
    return _Display(_names(value)).value(value)


def as_text(value: Scalar | Matrix) -> str:
    return show(as_tree(value))


@_writing()
def factored_tree(value: Scalar) -> Node:
    """The shorter of the value multiplied out and the value in factors."""
    display, (content, parts) = _Display(_names(value)), factoring.factor(value)
    if not parts or not content:
        return display.scalar(content if not parts else value)
    ((factors, coefficient),) = content.terms.items()
    groups = tuple((Atom("group", part), constant(count)) for part, count in parts)
    term = display.term(factors + groups, abs(coefficient))
    return min(display.scalar(value), term if coefficient > 0 else apply("neg", term), key=lambda node: node.size)


def _names(value: Scalar | Matrix) -> frozenset[str]:
    """Those that an index must not take."""
    return value.free.union(size for atom in value.atoms() for size in atom.shape if isinstance(size, str))


def _joined(op: str, parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else build(op, *parts) if parts else tree.ONE if op == "*" else tree.ZERO


@dataclass(frozen=True)
class _Display:
    taken: frozenset[str]
    indices: Mapping[str, str] = field(default_factory=dict)

    def value(self, value: Scalar | Matrix) -> Node:
        return self.scalar(value) if isinstance(value, Scalar) else self.matrix(value)

    def scalar(self, value: Scalar) -> Node:
        terms = sorted(value.ordered, key=lambda term: term[1] < 0)
        nodes = [self.term(factors, abs(c)) for factors, c in terms]
        return _joined("+", [node if c > 0 else apply("neg", node) for node, (_, c) in zip(nodes, terms, strict=True)])

    def term(self, factors: Monomial, size: Fraction) -> Node:
        top, bottom = ([] if part == 1 else [number(part)] for part in (size.numerator, size.denominator))
        for base, exponent in sorted(
            factors, key=lambda factor: (factor[0] == E, factor[0].kind not in ("prime", "pi"))
        ):
            if base == E:
                top.append(apply("exp", factored_tree(exponent) if not self.indices else self.scalar(exponent)))
            elif exponent.value is not None and exponent.value < 0:
                bottom.append(self.power(base, -exponent))
            else:
                top.append(self.power(base, exponent))
        return apply("/", _joined("*", top), _joined("*", bottom)) if bottom else _joined("*", top)

    def power(self, base: Atom, exponent: Scalar) -> Node:
        node = self.atom(base)
        if exponent in (ONE, HALF):
            return node if exponent == ONE else apply("sqrt", node)
        return apply("^", node, self.scalar(exponent))

    def name(self, name: str) -> str:
        if name.startswith("#") and name not in self.indices:
            raise Stuck("a value involves a variable of the proof itself")
        return self.indices.get(name, name)

    def atom(self, atom: Atom) -> Node:
        match atom.kind, atom.args:
            case "name", (name, *_):
                return Name(self.name(name), shape=atom.shape)
            case "prime", (value,):
                return number(value)
            case "group", (inner,):
                return self.scalar(inner)
            case "call", (name, index) if name.endswith("[]"):
                return apply("member", Name(name[:-2]), self.scalar(index), shape=atom.shape)
            case "call", (name, *args):
                return apply("call", Name(self.name(name)), *map(self.value, args), shape=atom.shape)
            case "trace", word:
                return self.trace(word)
            case "det" | "inverse" as kind, (matrix,):
                return build("det" if kind == "det" else "inv", self.matrix(matrix))
            case "unit", (index,) if index.whole and isinstance(atom.shape[0], int) and atom.shape[0] <= 1000:
                return build("list", *(number(int(k + 1 == index.whole)) for k in range(atom.shape[0])))
            case "sum" | "prod" as op, (body, first, last, bound):
                used = {name.removesuffix("[]") for name in self.taken} | set(self.indices.values())
                index = next((name for name in "ijk" if name not in used), tree.unused("i", used))
                inner = replace(self, indices={**self.indices, bound: index})
                return build(op, inner.value(body), Name(index), self.scalar(first), self.scalar(last))
            case "gamma", (inner,) if inner.constant_term >= 1:
                return apply("factorial", self.scalar(inner - 1))
            case "unit" | "i", _:
                raise Stuck("a value cannot be written in the formula language")
        return Apply(atom.kind, tuple(map(self.scalar, atom.args)))

    def trace(self, word: Word) -> Node:
        if word[0].shape[0] != 1:
            return build("trace", self.word(word))
        for row, *rest in matrices.variants(word):
            if row.kind == "unit" and len(rest) == 1 and rest[0].kind == "name":
                return apply("coordinate", self.word(tuple(rest)), self.scalar(row.args[0]))
        return build("dot", self.word(matrices.transposed(word[:1])), self.word(word[1:]))

    def word(self, word: Word) -> Node:
        return _joined("*", [self.letter(letter) for letter in word])

    def letter(self, letter: Atom) -> Node:
        return (
            build("transpose", self.atom(*matrices.transposed((letter,)))) if letter.transposed else self.atom(letter)
        )

    def matrix(self, matrix: Matrix) -> Node:
        if explicit.is_explicit(matrix) and matrix.shape[0] != 1:
            rows = [[self.scalar(entry) for entry in row] for row in explicit.entries(matrix)]
            return build("list", *(build("list", *row) for row in rows))
        terms = []
        for word, coefficient in matrix.terms.items():
            negative = all(c < 0 for c in coefficient.terms.values())
            size = -coefficient if negative else coefficient
            letters = self.word(word) if word else Apply("I", shape=matrix.shape)
            factors = [letters] if size == ONE else [self.scalar(size), letters]
            terms.append(build("neg", _joined("*", factors)) if negative else _joined("*", factors))
        return _joined("+", terms) if terms else replace(tree.ZERO, shape=matrix.shape)
