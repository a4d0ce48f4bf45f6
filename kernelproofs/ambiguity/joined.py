"""Names that are run together, as in 2ab, and one name that is spelled in two ways."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from kernelproofs.ambiguity.asked import ATTACHED, Asked, WordInText
from kernelproofs.ambiguity.doubts import EITHER, REFUTED, Doubt, Weight, as_scalar, on_name
from kernelproofs.formula.functions import ARITIES, GREEK, SCALAR_FUNCTIONS

_LONGEST = 24
_RESERVED = {*SCALAR_FUNCTIONS.keys() & ARITIES, "ln", "det", "tr", "trace"}
_FUNCTIONS = sorted(_RESERVED - GREEK, key=lambda name: (-len(name), name))
_SPELLINGS = {"ell": "l", "eps": "epsilon", "varepsilon": "epsilon", "varphi": "phi", "lam": "lambda"}
_SPELLINGS |= {"lamda": "lambda", "lmbda": "lambda", "sig": "sigma", "Alpha": "A", "Beta": "B", "Kappa": "K"}


def pieces(name: str, known: Collection[str]) -> list[str] | None:
    """The fewest known names, and at least two, that spell this one."""
    if len(name) > _LONGEST or name in GREEK:
        return None
    best: dict[int, list[str]] = {0: []}
    for end in range(1, len(name) + 1):
        ways = [[*best[k], name[k:end]] for k in best if name[k:end] != name and name[k:end] in known]
        if ways:
            best[end] = min(ways, key=len)
    return best.get(len(name))


def letters(name: str) -> list[str]:
    """The names that it may be a product of, whether or not they are in use."""
    parts = re.findall(r"[A-Za-z]\d*", name)
    is_short = len(parts) <= 3 and "".join(parts) == name and name.rstrip("0123456789") not in GREEK
    found = parts if is_short else pieces(name, {*GREEK, *name})
    return found if found and 1 < len(found) <= 3 else []


def products(asked: Asked) -> Iterator[Doubt]:
    """Names that consist wholly of others in the question."""
    vectors = asked.declared.words.vectors
    known = {*asked.uses, *asked.arrays - {"I"}, *asked.defined, "pi"}
    known |= {part for name in asked.uses for part in re.findall(r"[A-Za-z]_?\d+", name) if part[0] in vectors}
    known |= {f"{name}'" for name in asked.arrays}
    with_mark = known | {"T"}
    for name in filter(partial(_may_be_joined, asked), asked.uses):
        is_exponent = name[0] == "T" and asked.uses[name][0][-1].kind == "_POWER"
        if found := pieces(name, with_mark if is_exponent else known):
            if (is_exponent and found[1] in asked.arrays) or _is_surely_a_product(asked, name, found):
                yield _split(asked, {name: found}, Weight.MEANT)
            else:
                yield _split(asked, {name: found}, Weight.POSSIBLE if name in asked.bounded else Weight.COMMON)
        elif call := _as_call(name, known):
            weight = Weight.COMMON if asked.is_open(name) else Weight.REMOTE
            yield on_name(asked, name, weight, f"for the function, write {call}", call)
        elif name[-1] in "23" and name[:-1] in known and name[:-1] not in vectors:
            power = f"{name[:-1]}^{name[-1]}"
            yield on_name(asked, name, Weight.REMOTE, f"for the power, write {power}", f"({power})", REFUTED)


def _as_call(name: str, known: Collection[str]) -> str | None:
    """sin(x) for sinx, and log(det(A)) for logdetA."""
    for function in filter(name.startswith, _FUNCTIONS if len(name) <= _LONGEST else ()):
        rest = name.removeprefix(function)
        if argument := rest if rest in known else _as_call(rest, known):
            return f"{function}({argument})"
    return None


def _is_surely_a_product(asked: Asked, name: str, parts: list[str]) -> bool:
    """A few letters that are all vectors or matrices, or whose author writes no `*`. dx may be a small step."""
    if len(parts) > 3 or any(len(part.rstrip("'")) > 1 for part in parts) or name in asked.bounded or name[0] == "d":
        return False
    if any(p[-1].value == "/" or (_is_exponent(p, parts) and p[1].kind in ATTACHED) for p in asked.uses[name]):
        return False
    if {part.rstrip("'") for part in parts} <= asked.arrays:
        return not asked.is_kernel
    return not any(place[0].value == "*" for place in asked.places)


def partial_products(asked: Asked) -> Iterator[Doubt]:
    """Short names that share a letter with another name, as in ab == ba."""
    split = {name: letters(name) for name in asked.uses if _may_be_joined(asked, name)}
    counts = Counter(part for name in asked.uses for part in set(split.get(name) or [name]))
    if split := {name: parts for name, parts in split.items() if any(counts[part] > 1 for part in parts)}:
        for chosen in [split, *({name: split[name]} for name in list(split)[:3] if len(split) > 1)]:
            yield _split(asked, chosen, Weight.REMOTE, REFUTED)
            # What is proved for every number also holds for a product of constants.
            parts = {part for found in chosen.values() for part in found} - {"n"}
            if any(not asked.is_undeclared(part) or part in asked.variables for part in parts):
                other = asked.renamed({name: f"({'*'.join(found)})" for name, found in chosen.items()})
                yield replace(_split(asked, chosen, Weight.REMOTE, ("proved",)), other=other)


def _may_be_joined(asked: Asked, name: str) -> bool:
    return len(name) > 1 and asked.is_undeclared(name) and name not in asked.variables


def _split(asked: Asked, split: dict[str, list[str]], weight: Weight, statuses: tuple[str, ...] = EITHER) -> Doubt:
    changes = {place[0]: _product(parts, place) for name, parts in split.items() for place in asked.uses[name]}
    name, parts = next(iter(split.items()))
    advice = f"for a product, write {'*'.join(parts)}"
    return Doubt(weight, asked.first(name), asked.respelled(changes), advice, as_scalar(*split), statuses)


def _product(parts: list[str], place: WordInText) -> str:
    """A power or an index after it belongs to the last factor, as in ab^2. A divisor or a root's stays whole."""
    is_whole = place[-1].value == "/" or place[-1].kind == "ROOT" or _is_exponent(place, parts)
    return f"({'*'.join(parts)})" if is_whole and place[1].kind != "_INDEX" else "*".join(parts)


def _is_exponent(place: WordInText, parts: list[str]) -> bool:
    return place[-2 if place[-1].kind == "ADD" else -1].kind == "_POWER" and parts[0] != "T"


def plain_spelling(name: str) -> str:
    return _SPELLINGS.get(name, name).replace("_", "")


def twins(asked: Asked) -> Iterator[Doubt]:
    """As ℓ beside ell, or a₁ beside a_1."""
    spelled: dict[str, str] = {}
    known = sorted({*asked.uses, *asked.arrays}, key=lambda name: (asked.is_open(name), name))
    for name in known:
        first = spelled.setdefault(plain_spelling(name), name)
        if first != name and asked.is_undeclared(name) and name in asked.uses:
            advice = f"if {asked.first(name).typed} is {first}, spell them alike"
            yield on_name(asked, name, Weight.POSSIBLE, advice, f" {first} ")
