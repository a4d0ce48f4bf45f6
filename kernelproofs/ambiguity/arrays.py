"""An undeclared name where a vector or a matrix belongs. Literally it is a scalar, and scalars commute."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, islice

from kernelproofs.ambiguity.asked import Asked, is_transposition, parts_of
from kernelproofs.ambiguity.doubts import Doubt, Weight, as_scalar, on_name
from kernelproofs.ambiguity.transposes import is_only_a_mark
from kernelproofs.formula.tree import (
    DIMENSION,
    SCALAR,
    ZERO,
    Apply,
    Name,
    Node,
    apply,
    comparison_in,
    is_vector,
    unused,
)

_OF_MATRICES = ("det", "trace", "inv")
_OF_VECTORS = ("dot", "norm", "norm1")
_USUAL_SCALARS = ("C", "E", "N", "T")
_VECTOR_LETTERS = ("u", "v", "w", "x", "y", "z", "mu", "phi")
_PARTS_TRIED = 10_000  # of formulas, in the search for declarations that fit

Kinds = dict[str, str]  # "vector" or "matrix", by name


def operands(asked: Asked) -> Iterator[Doubt]:
    """Of det, dot, a transpose and their kin, and a capital letter that multiplies a vector."""
    if asked.dim == 1:
        return
    sure: Kinds = {}
    unsure: Kinds = {}
    marks_transpose = is_only_a_mark(asked)
    for node in (node for tree in asked.written_out for node in tree.walk() if isinstance(node, Apply)):
        if node.op in (*_OF_MATRICES, *_OF_VECTORS, "·", "transpose") or (marks_transpose and is_transposition(node)):
            for name in (name for arg in node.args[: 1 if node.op == "^" else 2] for name in _undeclared(arg, asked)):
                is_matrix = node.op in _OF_MATRICES or (node.op not in _OF_VECTORS and _is_capital(name))
                # A lower-case inv(t) or s·t is often plain arithmetic.
                is_arithmetic = node.op == "·" or (node.op == "inv" and not _is_capital(name))
                (unsure if is_arithmetic else sure).setdefault(name, "matrix" if is_matrix else "vector")
    sure |= {name: "matrix" for name in _before_vectors(asked) if name not in sure}
    are_vectors = all(kind == "vector" and not _is_capital(name) for name, kind in sure.items())
    if sure and are_vectors and not asked.is_kernel and (declared := _declaring(asked, sure)).reads:
        # Unlike a matrix, a vector has no kind that we would have to guess.
        yield _doubt(asked, Weight.MEANT, sure, declared)
        return
    if sure:
        yield _doubt(asked, Weight.COMMON, sure, _fitting(asked, sure))
        return
    capitals = {name: "matrix" for name in asked.open_names if _is_capital(name) and name not in _USUAL_SCALARS}
    for kinds, weight in ((unsure, Weight.POSSIBLE), (capitals, Weight.REMOTE)):
        if kinds and not asked.is_kernel and (other := _fitting(asked, kinds, may_drop=True)):
            yield _doubt(asked, weight, kinds, other)


def matrix_exponentials(asked: Asked) -> Iterator[Doubt]:
    """exp(A + B) == exp(A)*exp(B) holds for numbers only. A refutation with numbers is one with matrices too."""
    inside = {name for node in asked.parts("exp") for name in _carriers(node.args[0], asked)}
    inside -= {*_USUAL_SCALARS}
    capitals = [name for name in asked.open_names if name in inside and _is_capital(name)]
    if len(capitals) > 1 and asked.dim != 1 and not asked.is_kernel:
        advice = "the exponential of a matrix is not part of the language"
        yield Doubt(Weight.POSSIBLE, asked.first(capitals[0]), None, advice, as_scalar(*capitals), ("proved",))


def _is_capital(name: str) -> bool:
    stem = name.partition("_")[0].rstrip("0123456789'")
    return stem in ("Sigma", "Lambda", "Phi", "Psi", "Omega") or bool(re.fullmatch("[A-Z]([fmnsu-z]{2}|inv)?", stem))


def _looks(name: str, asked: Asked) -> int:
    """How much a factor looks like the vector or the matrix in its product."""
    if name in asked.arrays or asked.declared.words.functions.get(name, SCALAR) != SCALAR:
        return 2
    return int(_is_capital(name) or name.partition("_")[0].rstrip("0123456789'") in _VECTOR_LETTERS)


def _carriers(node: Node, asked: Asked) -> list[str]:
    """The names that give a parsed formula its shape."""
    match node:
        case Name(name) | Apply("index" | "call", (Name(name), *_)):
            return [name]
        case Apply("list"):
            return ["I"]
        case Apply("()" | "neg" | "/" | "^" | "inv" | "transpose" | "sum", (inner, *_)):
            return _carriers(inner, asked)
        case Apply("+", terms):
            found = [_carriers(term, asked) for term in terms]
            # One term of a known shape settles the others.
            settled = (names for names in found if not any(map(asked.is_open, names)))
            return next(settled, [name for names in found for name in names])
        case Apply("*", factors):
            names = [name for factor in factors for name in _carriers(factor, asked)]
            best = max((_looks(name, asked) for name in names), default=0)
            return [name for name in names if _looks(name, asked) == best][0 if best else -1 :]
    return []


def _undeclared(operand: Node, asked: Asked) -> list[str]:
    return [name for name in _carriers(operand, asked) if name in asked.open_names]


def _before_vectors(asked: Asked) -> Iterator[str]:
    for product in asked.typed_parts("*"):
        factors = product.args
        last = max((k for k, factor in enumerate(factors) if is_vector(factor.shape)), default=0)
        # In C*x^T*y the letter comes before a row, and scales a number.
        first = min((k for k, factor in enumerate(factors[:last]) if factor.shape != SCALAR), default=0)
        for factor in factors[first:last]:
            if isinstance(factor, Name) and _is_capital(factor.name) and factor.name in asked.open_names:
                if factors[first].shape != SCALAR or factor.name not in _USUAL_SCALARS:
                    yield factor.name


def _declaring(asked: Asked, kinds: Mapping[str, str]) -> Asked:
    indexed = {name for node in asked.parts("index") for name in node.args[0].names}
    plain = {name.rstrip("'"): kind for name, kind in kinds.items()}
    vectors = [f"{name}[i]" if name in indexed else name for name, kind in plain.items() if kind == "vector"]
    matrices = [(name, "general") for name, kind in plain.items() if kind == "matrix"]
    return replace(asked, vectors=(*asked.vectors, *vectors), matrices=(*asked.matrices, *matrices))


def _fitting(asked: Asked, kinds: Kinds, *, may_drop: bool = False) -> Asked | None:
    """The question with these names declared, and as few others as make the shapes fit."""
    if asked.is_kernel:
        return None
    others = [name for name in asked.open_names if name not in kinds and name not in ("E", "N", "T")]
    others.sort(key=lambda name: -_looks(name, asked))
    changes = [(name, "matrix" if _is_capital(name) else "vector") for name in others]
    changes += [(name, "matrix") for name, kind in kinds.items() if kind == "vector" and not may_drop]
    changes += [(name, "scalar") for name in kinds if may_drop]
    tries = _PARTS_TRIED // (20 + sum(tree.size for tree in asked.written_out)) + 1
    subsets = (subset for size in range(len(changes) + 1) for subset in combinations(changes, size))
    for chosen in islice(subsets, tries):
        tried = {name: kind for name, kind in (kinds | dict(chosen)).items() if kind != "scalar"}
        if tried.keys() & kinds.keys() and (other := _declaring(asked, tried)).reads:
            return other
    return None


def _doubt(asked: Asked, weight: Weight, kinds: Kinds, other: Asked | None) -> Doubt:
    name, kind = next(iter(kinds.items()))
    if asked.is_kernel:
        example = "[[a, b], [c, d]]" if kind == "matrix" else "[a, b]"
        advice = f'a kernel\'s points are x and z; for another {kind}, give dim and assume "{name} = {example}"'
        return on_name(asked, name, weight, f"{name} stands where a {kind} belongs, and {advice}")
    shown = other or _declaring(asked, kinds)
    vectors, matrices = shown.vectors[len(asked.vectors) :], shown.matrices[len(asked.matrices) :]
    options = [f"the vectors {', '.join(vectors[:8])}"] if vectors else []
    if matrices:
        listed = ", ".join(own for own, _ in matrices[:8])
        options.append(f"the matrices {listed} (general, symmetric, invertible or spd)")
    advice = f"{name} is not declared, and may be a {kind}; if so, declare {' and '.join(options)}"
    return Doubt(weight, asked.first(name), other, advice, as_scalar(*kinds))


def sums_of_entries(asked: Asked) -> Iterator[Doubt]:
    """sum(c), which is literally n times c."""
    vectors = asked.declared.words.vectors
    calls = [place for place in asked.places if place[0].kind == "FUNCTION" and place[0].value in ("sum", "prod")]
    bare = [place for place in calls if place[2].value in vectors and place[3].kind == "_CLOSE"]
    if bare and asked.dim != 1:
        other = asked.respelled({place[2]: f"{place[2].value}[i]" for place in bare})
        advice = f"for its coordinates, write {bare[0][0].value}({bare[0][2].value}[i])"
        yield Doubt(Weight.MEANT, bare[0][0], other, advice, "for n equal terms, give the limits")


def sums_without_index(asked: Asked) -> Iterator[Doubt]:
    if not any(len(node.args) == 1 for node in asked.parts("sum", "prod")):
        return
    for node in (node for tree in asked.written_out for node in parts_of(tree, "sum", "prod")):
        if len(node.args) == 1 and (names := node.names - {"n", "pi"}):
            is_indexed = any(name == "i" or name.endswith("_i") for name in names)
            if not is_indexed and not (asked.dim == 1 and names & asked.arrays):
                word = next(place[0] for place in asked.places if place[0].value == node.op)
                advice = f"{node.op}(...) runs over i, so for coordinates write them, as in {node.op}(c[i])"
                yield Doubt(Weight.COMMON, word, None, advice, f"for other terms, write {node.op}(..., j, 1, m)")


def counts(asked: Asked) -> Iterator[Doubt]:
    """n is the dimension, but many texts count their points, terms or harmonics with it."""
    tree, setting = asked.literal
    if not any(DIMENSION in node.free for node in (tree, *map(comparison_in, setting.conditions))):
        return
    sums = [node for node in asked.typed_parts("sum", "prod") if DIMENSION in node.args[3].free]
    count = next(name for name in ("m", "N", "M", unused("m", asked.uses)) if name not in asked.uses)
    word = asked.first("n") if "n" in asked.uses else next(p[0] for p in asked.places if p[0].kind == "FUNCTION")
    advice = f"n is the dimension, so count with another letter, such as {count}"
    own = asked.renamed({"n": count})
    whole = replace(own, assume=(*own.assume, f"{count} integer"))
    positive = replace(whole, assume=(*whole.assume, f"{count} >= 1")) if "n" in asked.uses else None
    has_arrays = bool(asked.arrays & asked.uses.keys())
    if not asked.is_kernel and any(_runs_over_vectors(node, asked) for node in sums):
        yield Doubt(Weight.COMMON, word, positive, advice, f'if the count is the dimension, also assume "{count} == n"')
    elif positive is None or (has_arrays and asked.dim != 1):
        return
    elif apply(">=", DIMENSION, ZERO) in setting.conditions:
        advice = f"n is at least 1, so for a count from 0 write {count}"
        yield Doubt(Weight.REMOTE, word, whole, advice, "otherwise assume n >= 1")
    elif asked.dim != "n" and (asked.is_kernel or sums or not has_arrays):
        # With a larger dim, a sum to n over a family of numbers has a term for each coordinate.
        if asked.dim == 1 or (sums and not asked.typed_parts("member")):
            yield Doubt(Weight.POSSIBLE, word, positive, advice, f"for the dimension, write {asked.dim}")


def _runs_over_vectors(node: Apply, asked: Asked) -> bool:
    """Whether the sum's index picks a vector from a family, or a scalar that goes with one."""
    body, index = node.args[:2]
    parts = [part for part in body.walk() if isinstance(part, Apply) and index in part.free]
    families = asked.declared.words.vector_families & asked.uses.keys()
    members = [part for part in parts if part.op == "member"]
    if any(part.args[0].names & families for part in members):
        return True
    if any(part.op == "coordinate" and part.args[1] == index for part in parts):
        return False
    return bool(members and families) or any(part.op == "call" and part.shape != SCALAR for part in parts)
