"""A name that stands for something else in the question, as N for the size or Kinv for inv(K).

Literally it is one more real number, unrelated to the rest.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from kernelproofs.ambiguity.asked import ORDERS, Asked
from kernelproofs.ambiguity.doubts import REFUTED, Doubt, Weight, as_scalar, on_name
from kernelproofs.ambiguity.joined import pieces
from kernelproofs.formula.functions import GREEK
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.tree import DIMENSION, ONE, SCALAR, Apply, Name, Node

_MARKS = {"T": "ᵀ", "t": "ᵀ", "_T": "ᵀ", "inv": "⁻¹", "_inv": "⁻¹"}
_SIZES = ("N", "d", "D", "p", "m")
_DISTANCE = "norm(x - z)"
_DISTANCES = dict.fromkeys(["r", "d", "h", "tau", "dist"], _DISTANCE) | dict.fromkeys(["r2", "d2"], f"{_DISTANCE}^2")
_USUAL_CONSTANTS = {*"abcC", *GREEK}


def spelled_out_operations(asked: Asked) -> Iterator[Doubt]:
    """xTAx, AT, Kinv and invK."""
    for name in filter(asked.is_open, asked.uses):
        word = re.sub(r"^inv_?(\w+)$", r"\1inv", name)
        letters = set(word) - {"T"} if re.fullmatch(r"[a-z]T[A-Z]?[a-z]", word) else set()
        parts = pieces(word, {*asked.arrays, *letters, *_MARKS}) if word[1:] else None
        if parts and parts[0] not in _MARKS and not _MARKS.keys().isdisjoint(parts):
            written = "".join(_MARKS.get(part, f"*{part}") for part in parts)[1:]
            advice = f"for the transpose or the inverse, write {written.replace('ᵀ', '^T').replace('⁻¹', '^-1')}"
            yield on_name(asked, name, Weight.COMMON, advice, f"({written})")


def functions_of_digits(asked: Asked) -> Iterator[Doubt]:
    """sqrt2 and log2."""
    for name in filter(asked.is_open, asked.uses):
        if (found := re.fullmatch(r"(sqrt|log|ln|exp|sin|cos)(\d+)", name)) and name not in asked.variables:
            call = f"{found[1]}({found[2]})"
            yield on_name(asked, name, Weight.COMMON, f"for the function's value, write {call}", call)


def samples_on_a_line(asked: Asked) -> Iterator[Doubt]:
    """With dim=1 a vector has one coordinate, so x[i] and x[j] are literally both x."""
    words = asked.declared.words
    vectors = {name for name in asked.arrays - words.vector_families if words.shapes.get(name, SCALAR) == SCALAR}
    for vector, index in _stray_indices(asked.written_out[0], frozenset()) if asked.dim == 1 else ():
        if vector in vectors:
            advice = "a kernel's points are x and z" if asked.is_kernel else f'for a family, declare "{vector}[i]"'
            word = asked.first(vector if vector in asked.uses else f"{vector}_{index}")
            yield Doubt(Weight.COMMON, word, None, advice, f"for the only coordinate, leave out the index {index}")


def _stray_indices(parsed: Node, ranging: frozenset[str]) -> Iterator[tuple[str, str]]:
    """Each name with an index that does not run over the coordinates. Those in `ranging` do."""
    match parsed:
        case Apply("index", (Name(vector), Name(index))) if index not in {*ranging, "n"}:
            yield vector, index
        case Name(name) if name[-2:] in ("_i", "_j", "_k") and name[-1] not in ranging:
            yield name[:-2], name[-1]
        case Apply("sum" | "prod", (body,)):
            yield from _stray_indices(body, ranging | {"i"})
        case Apply("sum" | "prod", (body, Name(index), first, last)) if first == ONE and last in (ONE, DIMENSION):
            yield from _stray_indices(body, ranging | {index})
        case _:
            for child in parsed.children:
                yield from _stray_indices(child, ranging)


def sizes(asked: Asked) -> Iterator[Doubt]:
    """N or d where the size of the vectors and matrices was meant."""
    tree = asked.literal[0]
    if asked.is_kernel or asked.dim == 1 or all(node.shape == SCALAR for node in tree.walk()):
        return
    for name in _SIZES:
        if name in tree.names and name in asked.open_names:
            yield on_name(asked, name, Weight.REMOTE, "for the size of the vectors and matrices, write n", "n", REFUTED)


def numbers_of_terms(asked: Asked) -> Iterator[Doubt]:
    """The upper limit of a sum may literally be negative. A proof that allows this is still right."""
    limits = {name for node in asked.typed_parts("sum", "prod") for name in node.args[3].names}
    bounded = {name for node in asked.typed_parts(*ORDERS) if node is not asked.literal[0] for name in node.names}
    free = asked.literal[0].names - bounded - asked.literal[1].fixed - {"n"}
    if counts := [name for name in asked.uses if name in limits & free]:
        other = replace(asked, assume=(*asked.assume, *(f"{name} >= 1" for name in counts)))
        advice = f'if {counts[0]} counts terms, assume "{counts[0]} >= 1"'
        literally = f'if it may be 0 or negative, assume "{", ".join(counts)} scalar"'
        yield Doubt(Weight.POSSIBLE, asked.first(counts[0]), other, advice, literally, REFUTED)


def hidden_dependence(asked: Asked) -> Iterator[Doubt]:
    """A derivative of a formula that does not hold the variable, and so is literally 0."""
    fixed = asked.literal[1].fixed
    for node in asked.typed_parts("diff"):
        body, variable = node.args
        if variable in body.free or body.uses("call"):
            continue
        own = min(variable.names)
        named = [name for name in body.free if name.name not in {*fixed, "n"} and name.name in asked.uses]
        usual = [n for n in named if n.shape[1] == 1 and (n.shape != SCALAR or n.name in _USUAL_CONSTANTS)]
        if names := sorted(name.name for name in named if name not in usual or name.name.startswith(own)):
            advice = f"{names[0]} does not depend on {own} unless you define it with =, or write {names[0]}({own})"
            literally = f'for a constant, assume "{", ".join(names)} fixed"'
            yield Doubt(Weight.COMMON, asked.first(names[0]), None, advice, literally)


def functions_of_the_points(asked: Asked) -> Iterator[Doubt]:
    """In a kernel that has its points: r inside a factor such as exp(-r^4), and a Kronecker delta."""
    tree = asked.literal[0]
    if not asked.is_kernel or not tree.names >= {*POINTS}:
        return
    names = {name for name in tree.names if asked.is_undeclared(name) and name in asked.uses}
    constants = list(_without_points(tree))
    for name in sorted(names & _DISTANCES.keys()):
        if any(name in part.names and not _is_monomial(part) for part in constants):
            yield _meaning(asked, name, _DISTANCES[name], Weight.REMOTE)
    terms = tree.args if isinstance(tree, Apply) and tree.op == "+" else ()
    for name in sorted(names):
        is_alone = name == "delta" and asked.is_open(name) and any(name in t.names for t in terms if t in constants)
        if is_alone or re.fullmatch(r"delta_?(x[xyz]|ij|pq)", name):
            yield _meaning(asked, name, f"1 - sign({_DISTANCE})", Weight.REMOTE if is_alone else Weight.COMMON)


def _without_points(node: Node) -> Iterator[Node]:
    """The largest parts that hold neither point."""
    if node.names.isdisjoint(POINTS):
        yield node
    else:
        for child in node.children:
            yield from _without_points(child)


def _is_monomial(node: Node) -> bool:
    return all(not isinstance(part, Apply) or part.op in ("*", "/", "^", "neg", "sqrt", "pi") for part in node.walk())


def _meaning(asked: Asked, name: str, formula: str, weight: Weight) -> Doubt:
    others = asked.without(lambda given: given.free == {Name(name)})
    other = others.renamed({name: f"({formula})"})
    return Doubt(weight, asked.first(name), other, f"if {name} depends on the points, write {formula}", as_scalar(name))
