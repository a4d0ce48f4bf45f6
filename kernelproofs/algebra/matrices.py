"""Vectors and matrices of any size, as polynomials in letters that do not commute."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from kernelproofs import budget
from kernelproofs.algebra import factoring, sums
from kernelproofs.algebra.terms import ONE, ZERO, Atom, Scalar, Stuck, constant, of, symbol, total
from kernelproofs.formula.tree import Shape, Size
from kernelproofs_solvers.lazy import cached_property

Word = tuple[Atom, ...]
Order = tuple[int, list[tuple[bool, int, str, bool]]]


class Matrix:
    """A sum of words with scalar coefficients. The empty word is the identity.

    No word holds a row followed by a column: that product is a scalar and joins the coefficient.
    """

    def __init__(self, shape: Shape, terms: Mapping[Word, Scalar]) -> None:
        self.shape = shape
        words = sorted(terms, key=word_order) if len(terms) > 1 else terms
        self.terms = {word: terms[word] for word in words if terms[word]}

    @cached_property
    def key(self) -> str:
        return f"{self.shape}" + "+".join(f"[{c.key}]{''.join(l.key for l in word)}" for word, c in self.terms.items())

    @cached_property
    def free(self) -> frozenset[str]:
        return frozenset().union(*(part.free for part in self._parts()))

    @cached_property
    def height(self) -> int:
        return max((part.height for part in self._parts()), default=0)

    @cached_property
    def T(self) -> Matrix:
        return Matrix(self.shape[::-1], {transposed(word): c for word, c in self.terms.items()})

    @property
    def letter(self) -> Atom | None:
        """The letter that this is, if it is exactly one."""
        match list(self.terms.items()):
            case [((letter,), coefficient)] if coefficient == ONE:
                return letter
        return None

    def _parts(self) -> Iterator[Atom | Scalar]:
        for word, coefficient in self.terms.items():
            yield coefficient
            yield from word

    def atoms(self) -> Iterator[Atom]:
        return (atom for part in self._parts() for atom in part.atoms())

    def split(self) -> list[Matrix]:
        return [Matrix(self.shape, {word: coefficient}) for word, coefficient in self.terms.items()]

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return self.key

    def __add__(self, other: Matrix) -> Matrix:
        return added(self.shape, (self, other))

    def __neg__(self) -> Matrix:
        return self * -ONE

    def __sub__(self, other: Matrix) -> Matrix:
        return self + -other

    def __mul__(self, factor: Scalar) -> Matrix:
        if factor is ONE:
            return self
        return Matrix(self.shape, {word: coefficient * factor for word, coefficient in self.terms.items()})

    def __matmul__(self, other: Matrix) -> Matrix:
        if self.shape[1] != other.shape[0]:
            raise Stuck("the sizes in a product of normal forms do not chain")
        shape = self.shape[0], other.shape[1]
        pairs = ((left, right, a * b) for left, a in self.terms.items() for right, b in other.terms.items())
        return added(shape, (_joined(shape, *pair) for pair in pairs))

    def trace(self) -> Scalar:
        return total(trace(word, self.shape[0]) * coefficient for word, coefficient in self.terms.items())

    def dot(self, other: Matrix) -> Scalar:
        """The sum of the products of corresponding entries."""
        return (self.T @ other).trace()


def word_order(word: Word) -> Order:
    """By length, then letter by letter. Multiplying by a word keeps the order."""
    return len(word), list(map(_rank, word))


@lru_cache(maxsize=4096)
def _rank(letter: Atom) -> tuple[bool, int, str, bool]:
    """A letter's inverse follows it directly, so that commuting letters need finitely many rules."""
    plain = (letter.args[0].letter if letter.kind == "inverse" else None) or letter
    return plain.kind == "inverse", len(plain.key), plain.key, plain is not letter


def size_of(size: Size) -> Scalar:
    return symbol(size) if isinstance(size, str) else constant(size)


def added(shape: Shape, parts: Iterable[Matrix]) -> Matrix:
    coefficients: dict[Word, list[Scalar]] = {}
    for part in parts:
        budget.tick(len(part.terms))
        for word, coefficient in part.terms.items():
            coefficients.setdefault(word, []).append(coefficient)
    return Matrix(shape, {word: same[0] if len(same) == 1 else total(same) for word, same in coefficients.items()})


def tidied(matrix: Matrix) -> Matrix:
    """With each coefficient in lowest terms, so that those that vanish are gone."""
    return Matrix(matrix.shape, {word: factoring.simplified(c) for word, c in matrix.terms.items()})


@lru_cache(maxsize=64)
def identity(size: Size) -> Matrix:
    return Matrix((size, size), {(): ONE})


@lru_cache(maxsize=4096)
def of_word(word: Word, size: Size = 1) -> Matrix:
    """The product of the letters. `size` is that of the identity, in case there are none."""
    result = identity(word[0].shape[0] if word else size)
    for letter in word:
        result @= Matrix(letter.shape, {(letter,): ONE})
    return result


def named(name: str, shape: Shape, kind: str = "general") -> Matrix:
    return of_word((Atom("name", name, kind, shape=shape),))


def unit(index: Scalar, size: Size) -> Matrix:
    """The coordinate vector, counting from 1."""
    return of_word((Atom("unit", index, shape=(size, 1)),))


@lru_cache(maxsize=4096)
def transposed(word: Word) -> Word:
    return tuple(map(_transposed_letter, reversed(word)))


def _transposed_letter(letter: Atom) -> Atom:
    if letter.kind in ("inverse", "sum"):
        return Atom(letter.kind, letter.args[0].T, *letter.args[1:], shape=letter.shape[::-1])
    if letter.kind == "name" and letter.args[1] in ("spd", "symmetric"):
        return letter
    return Atom(letter.kind, *letter.args, shape=letter.shape[::-1], transposed=not letter.transposed)


def _cancel(left: Atom, right: Atom) -> bool:
    return any(a.kind == "inverse" and a.args[0].letter == b for a, b in ((left, right), (right, left)))


def _joined(shape: Shape, left: Word, right: Word, coefficient: Scalar) -> Matrix:
    while left and right and _cancel(left[-1], right[0]):
        left, right = left[:-1], right[1:]
    word = left + right
    row = next((k for k, letter in enumerate(left) if letter.shape[0] == 1), None)
    column = next((k for k, letter in enumerate(right, len(left)) if letter.shape[1] == 1), None)
    if row is not None and column is not None:
        coefficient, word = coefficient * trace(word[row : column + 1], 1), word[:row] + word[column + 1 :]
    return Matrix(shape, {word: coefficient})


@lru_cache(maxsize=4096)
def trace(word: Word, size: Size) -> Scalar:
    """The trace of a word; for a row, matrices and a column, that is their product.

    It is the same for each rotation and transposition, so the least of them names the atom.
    """
    while len(word) > 1 and _cancel(word[-1], word[0]):
        word = word[1:-1]
    if not word:
        return size_of(size)
    for k, letter in enumerate(word):
        if letter.kind == "sum":
            return sums.traced(letter, word[k + 1 :] + word[:k])
    rows = [k for k, letter in enumerate(word) if letter.shape[0] == 1]
    if rows and rows[0]:
        return of_word(word[rows[0] :] + word[: rows[0]]).trace()
    if len(word) == 2 and rows and word[0].kind == word[1].kind == "unit":
        if (gap := (word[0].args[0] - word[1].args[0]).value) is not None:
            return ZERO if gap else ONE
    return of(Atom("trace", *min(variants(word), key=word_order)))


def variants(word: Word) -> list[Word]:
    """The words that have the same trace by rotation and transposition."""
    turns = range(1 if word[0].shape[0] == 1 else len(word))
    return [form[k:] + form[:k] for form in (word, transposed(word)) for k in turns]
