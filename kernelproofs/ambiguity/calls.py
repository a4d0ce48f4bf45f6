"""A name before a bracket, which is a function in σ(t) and a factor in λ(a + b)."""

from __future__ import annotations

from collections.abc import Iterator

from kernelproofs.ambiguity.asked import Asked, WordInText
from kernelproofs.ambiguity.doubts import Doubt, Weight, as_scalar
from kernelproofs.formula.functions import ALIASES, ARITIES, SCALAR_FUNCTIONS
from kernelproofs.formula.parser import Word, words

BUILT_IN = frozenset([*ARITIES, *ALIASES])
_USUAL_FUNCTIONS = ("sigma", "phi", "Phi", "psi", "Psi", "delta", "zeta", "kappa", "Theta", "l")
_OF_RANDOM_VARIABLES = ("E", "Var", "var", "Cov", "P", "Pr")


def defined_function(text: str) -> str | None:
    """The name in an assumption of the form `name(a, b) = ...`."""
    head = WordInText(words(text), 0)
    if head[0].kind not in ("NAME", "FUNCTION") or head[1].kind != "_OPEN":
        return None
    inside = 2
    while head[inside].kind == "NAME" and head[inside + 1].kind == "COMMA":
        inside += 2
    is_closed = head[inside].kind == "NAME" and head[inside + 1].kind == "_CLOSE"
    return head[0].value if is_closed and head[inside + 2].value in ("=", ":=") else None


def defined_name(text: str) -> str | None:
    """The name in an assumption of the form `name = ...` or `name(a, b) = ...`."""
    head = WordInText(words(text), 0)
    return head[0].value if head[0].kind == "NAME" and head[1].value in ("=", ":=") else defined_function(text)


def _apart(place: WordInText) -> str:
    is_joined = place[-1].end == place[0].start and place[-1].typed[-1:].isalnum()
    return f" {place[0].value}" if is_joined else place[0].value


def functions_in_other_letters(asked: Asked) -> Iterator[Doubt]:
    """The grammar takes only Latin letters as a function's name, so σ(t) becomes sigma(t)."""
    defined = {name: words(text)[0] for text in asked.assume if (name := defined_function(text))}
    for name, head in defined.items():
        if name in BUILT_IN or "'" in name:
            kind = "a derivative or a product" if "'" in name else "built in"
            advice = f"{head.typed}(...) is {kind}, so to define a function give it another name"
            yield Doubt(Weight.COMMON, head, None, advice, "for an equation, write ==")
    functions = {*asked.declared.words.functions, *defined} - BUILT_IN
    places = [place for name in functions if "'" not in name for place in asked.uses.get(name, ())]
    if (spelled := asked.respelled({p[0]: _apart(p) for p in places if p[1].kind == "_OPEN"})) != asked:
        name = min(functions & asked.uses.keys())
        yield Doubt(Weight.MEANT, asked.first(name), spelled, f"for the function, write {name}(...)", _as_product(name))


def square_brackets(asked: Asked) -> Iterator[Doubt]:
    """As in exp[-t], or Mathematica's Sin[t]. Literally these are families."""
    changes: dict[Weight, dict[Word, str]] = {Weight.MEANT: {}, Weight.POSSIBLE: {}}
    known = asked.declared.words
    functions = {*known.functions, *filter(None, map(defined_function, asked.assume))}
    bound = {place[0].value for place in asked.places if place[-1].kind == place[1].kind == "COMMA"}
    for place in asked.places:
        name = place[0].value
        if place[0].kind != "NAME" or place[1].kind != "_INDEX" or name in {*known.vectors, *known.vector_families}:
            continue
        function = name if name in functions or name in BUILT_IN else name.lower()
        if weight := Weight.MEANT if name in functions else _as_built_in(place, function, bound):
            changes[weight] |= {place[0]: function, place[1]: "(", place.closing(1): ")"}
        elif name in _OF_RANDOM_VARIABLES and place[2].value[:1].isupper():
            advice = "write an expectation as an integral against its density"
            yield Doubt(Weight.COMMON, place[0], None, advice, f"for a family, give {name} another name")
    for weight, own in changes.items():
        if word := next(iter(own), None):
            advice, literally = f"for the function, write {own[word]}(...)", "for a family, choose another name"
            yield Doubt(weight, word, asked.respelled(own), advice, literally)


def _as_built_in(place: WordInText, function: str, bound: set[str]) -> Weight | None:
    """How likely it is that the brackets hold an argument. Sqrt[2] is a root, but sign[i] and norm[1] are members."""
    if function not in BUILT_IN - {"gamma"}:
        return None
    is_alone, is_lower = place[3].kind == "_CLOSE_LIST", place[0].value.islower()
    is_index = is_alone and (place[2].value in "ijk" or place[2].kind == "NUMBER")
    if function == "Gamma":
        return None if is_index and place[2].kind != "NUMBER" else Weight.POSSIBLE
    if ALIASES.get(function, function) in SCALAR_FUNCTIONS.keys() - {"sign"}:
        return Weight.POSSIBLE if is_index and is_lower else Weight.MEANT
    if is_index:
        return None
    return Weight.POSSIBLE if is_alone and is_lower and place[2].value in bound else Weight.MEANT


def undeclared_functions(asked: Asked) -> Iterator[Doubt]:
    for name, places in asked.uses.items():
        calls = [place for place in places if place[1].kind == "_OPEN"]
        if not calls or name in asked.scalars:
            continue
        word, stem = calls[0][0], name.rstrip("'")
        if stem != name and name not in asked.arrays:
            advice = f"for a derivative, write diff({stem}(t), t)"
            yield Doubt(Weight.COMMON, word, None, advice, _as_product(word.typed))
        elif asked.is_open(name) and _looks_applied(name, calls, len(places)):
            advice = f'for a function, declare functions={{"{name}": ...}} or assume "{name}(t) = ..."'
            yield Doubt(Weight.COMMON, word, None, advice, f"{_as_product(word.typed)}, or {as_scalar(name)}")


def _looks_applied(name: str, calls: list[WordInText], uses: int) -> bool:
    """Nobody brackets a single factor. Otherwise a factor would also stand somewhere without brackets."""
    if any(place[3].kind in ("_CLOSE", "COMMA") for place in calls):
        return True
    return len(calls) == uses and (uses > 1 or name in _USUAL_FUNCTIONS)


def bracketed_factors(asked: Asked) -> Iterator[Doubt]:
    """As in c[a + b], where square brackets may only group."""
    for name, places in asked.uses.items():
        long = [place for place in places if place[1].kind == "_INDEX" and not _is_index(place, asked)]
        if long and asked.is_undeclared(name):
            other = asked.respelled({place[1]: "*[" for place in long})
            literally = f'for a family of numbers, assume "{name} scalar"'
            yield Doubt(Weight.POSSIBLE, long[0][0], other, _as_product(name), literally)


def _is_index(place: WordInText, asked: Asked) -> bool:
    """A name or a number, perhaps with a number added, or a formula in the usual indices and counts."""
    if place[3].kind == "_CLOSE_LIST" or (place[4].kind == "NUMBER" and place[5].kind == "_CLOSE_LIST"):
        return True
    return any(word.value in "ijkmn" or word.value in asked.variables for word in place.inside(1))


def _as_product(name: str) -> str:
    return f"for a product, write {name}*(...)"
