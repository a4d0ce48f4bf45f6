"""Shows matrices symmetric and positive (semi)definite, and what that says of traces and determinants."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kernelproofs.algebra import determinants, explicit, inverses, matrices, sums, zero
from kernelproofs.algebra.intervals import ANY_SIGN, SIGNS, Signs, sign_product
from kernelproofs.algebra.terms import Atom, Stuck, fresh, symbol

if TYPE_CHECKING:
    from kernelproofs.algebra.facts import Facts
    from kernelproofs.algebra.matrices import Matrix, Word

# What is known of a matrix's eigenvalues; anything but ANY_SIGN also says that it is symmetric.
DEFINITE, SEMIDEFINITE = SIGNS[">"], SIGNS[">="]


def require_definite(matrix: Matrix, facts: Facts, purpose: str) -> None:
    if spectrum(matrix, facts) != DEFINITE:
        doubtful = (c for c in matrix.terms.values() if len(matrix.terms) == 1 and not facts.shows(c, ">"))
        raise Stuck(f"{purpose}, which must be positive definite", next(doubtful, None), ">")
    facts.definite[matrix] = True
    facts.memo.clear()
    facts.learn(inverses.determinant(matrix, facts), ">")


def spectrum(matrix: Matrix, facts: Facts) -> Signs:
    """DEFINITE, SEMIDEFINITE or ANY_SIGN."""
    if matrix.shape[0] != matrix.shape[1]:
        return ANY_SIGN
    if ("spectrum", matrix) not in facts.memo:
        facts.memo["spectrum", matrix] = found = ANY_SIGN
        for method in (_by_terms, _by_known_part, _by_minors, _by_inverse, _by_schur_complement):
            if found != DEFINITE:
                found &= method(matrix, facts)
        facts.memo["spectrum", matrix] = found
    return Signs(facts.memo["spectrum", matrix])


def _sum(parts: list[Signs]) -> Signs:
    return ANY_SIGN if any(-1 in part for part in parts) else DEFINITE if DEFINITE in parts else SEMIDEFINITE


def _by_terms(matrix: Matrix, facts: Facts) -> Signs:
    terms = matrix.terms.items()
    return _sum(
        [sign_product(found, facts.signs(c)) if -1 not in (found := _word(w, facts)) else found for w, c in terms]
    )


def _word(word: Word, facts: Facts) -> Signs:
    """W S W' is semidefinite if S is, and definite if S is and W is invertible."""
    if word != matrices.transposed(word):
        return ANY_SIGN
    half = len(word) // 2
    middle = _letter(word[half], facts) if len(word) % 2 else DEFINITE
    invertible = all(is_invertible_letter(letter, facts) for letter in word[:half])
    return middle if invertible else middle | SEMIDEFINITE


def _letter(letter: Atom, facts: Facts) -> Signs:
    if letter.kind == "name" and letter.args[1] == "spd":
        return DEFINITE
    if letter.kind == "inverse" and -1 not in spectrum(letter.args[0], facts):
        return DEFINITE
    if letter.kind == "sum":
        body, _, inner = sums.opened_letter(letter, facts)
        return spectrum(body, inner) | SEMIDEFINITE
    return ANY_SIGN


def is_invertible_letter(letter: Atom, facts: Facts) -> bool:
    if letter.kind == "inverse" or (letter.kind == "name" and letter.args[1] in ("spd", "invertible")):
        return True
    return letter.shape[0] == letter.shape[1] and inverses.is_invertible(matrices.of_word((letter,)), facts)


def _by_known_part(matrix: Matrix, facts: Facts) -> Signs:
    for known, is_definite in list(facts.definite.items()):
        if known and known.shape == matrix.shape and known.terms.items() <= matrix.terms.items():
            found = _sum([DEFINITE if is_definite else SEMIDEFINITE, spectrum(matrix - known, facts)])
            if found != ANY_SIGN:
                return found
    return ANY_SIGN


def _by_minors(matrix: Matrix, facts: Facts) -> Signs:
    """Sylvester's criterion."""
    if explicit.is_explicit(matrix) and zero.is_zero_matrix(matrix - matrix.T, facts):
        rows = explicit.entries(matrix)
        minors = (explicit.determinant([row[:k] for row in rows[:k]]) for k in range(1, len(rows) + 1))
        if all(facts.shows(minor, ">") for minor in minors):
            return DEFINITE
    return ANY_SIGN


def _by_inverse(matrix: Matrix, facts: Facts) -> Signs:
    """A product such as A (A + B)^-1 B is definite if its inverse is."""
    if len(matrix.terms) == 1 and any(letter.kind == "inverse" for word in matrix.terms for letter in word):
        if inverses.is_invertible(matrix, facts) and _by_terms(inverses.inverse(matrix, facts), facts) == DEFINITE:
            return DEFINITE
    return ANY_SIGN


def _by_schur_complement(matrix: Matrix, facts: Facts) -> Signs:
    """For definite G and P and c > 0, G - c X P^-1 X' is as definite as P - c X' G^-1 X."""
    for word, coefficient in matrix.terms.items():
        half = len(word) // 2
        if len(word) % 2 and word[half].kind == "inverse" and word == matrices.transposed(word):
            rest, inner = matrix - matrices.of_word(word) * coefficient, word[half].args[0]
            if not facts.shows(coefficient, "<") or spectrum(inner, facts) != DEFINITE:
                continue
            outer = matrices.of_word(word[:half], matrix.shape[0])
            for part in (part for part in dict.fromkeys([rest, *rest.split()]) if spectrum(part, facts) == DEFINITE):
                other = inner + (outer.T @ inverses.inverse(part, facts) @ outer) * coefficient
                if (
                    len(other.key) < 2 * len(matrix.key)
                    and (found := spectrum(matrices.tidied(other), facts)) != ANY_SIGN
                ):
                    return _sum([found, spectrum(rest - part, facts)])
    return ANY_SIGN


def determinant_signs(matrix: Matrix, facts: Facts) -> Signs:
    found = spectrum(matrix, facts)
    if matrix.letter and matrix.letter.kind == "name" and matrix.letter.args[1] == "invertible":
        return SIGNS["!="]
    if found == ANY_SIGN and len(matrix.terms) > 1:
        return facts.signs(determinants.standard(matrix, facts))
    return found


def trace_signs(word: Word, facts: Facts) -> Signs:
    if word[0].shape[0] == 1:
        return _form_signs(word, facts)
    # The trace of a product of two semidefinite matrices is nonnegative.
    for turned in matrices.variants(word):
        for cut in range(len(word)):
            left, right = (spectrum(matrices.of_word(w, word[0].shape[0]), facts) for w in (turned[:cut], turned[cut:]))
            if -1 not in left | right:
                return left | right
    return ANY_SIGN


def _form_signs(word: Word, facts: Facts) -> Signs:
    row, *middle, column = word
    u, v = matrices.of_word((row,)).T, matrices.of_word((column,))
    if u == v and middle:
        found = spectrum(matrices.of_word(tuple(middle)), facts)
        return found if found == ANY_SIGN or facts.shows(u.dot(u), ">") else found | SEMIDEFINITE
    if middle or not facts.quantified or "unit" in (row.kind, column.kind):
        return ANY_SIGN
    # An inner product is a sum over the coordinates.
    index = fresh("k", u.free, v.free)
    coordinate = matrices.unit(symbol(index), column.shape[0])
    inner = facts.ranging(index, matrices.size_of(1), matrices.size_of(column.shape[0]))
    found = inner.signs(coordinate.dot(u) * coordinate.dot(v))
    return ANY_SIGN if found >= {-1, 1} else found
