"""Everyday shorthand that has no literal reading, or only an absurd one, such as <x, z> and sin^2(t)."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise, starmap, takewhile
from unicodedata import normalize

from kernelproofs.ambiguity.asked import ATTACHED, ENDS_OPERAND, NESTING, Asked, WordInText
from kernelproofs.ambiguity.calls import defined_function
from kernelproofs.ambiguity.doubts import Doubt, Weight
from kernelproofs.formula.functions import ALIASES, ARITIES, GREEK, SCALAR_FUNCTIONS
from kernelproofs.formula.parser import Word, parse, words
from kernelproofs.formula.setting import assumptions
from kernelproofs.formula.tree import Apply, Name, Node, conjuncts

_FUNCTIONS = {*SCALAR_FUNCTIONS.keys() & ARITIES, *ALIASES, "det", "trace"} - GREEK
_DOTTED = re.compile(r"(?<![\w.])([A-Za-z]\w*+)\.(?=([A-Za-z]\w*+'?))")
_SUBJECTS = (["NAME"], ["NAME", "_INDEX", "NAME", "_CLOSE_LIST"])
_FOR_ALL = re.compile(r",?\s++for\s++(?:all|every|each)\s++([a-z])\s*+$")


def _meant(asked: Asked, changes: Mapping[Word, str], advice: str) -> Iterator[Doubt]:
    if changes:
        yield Doubt(Weight.MEANT, next(iter(changes)), asked.respelled(changes), advice, "for a product, write *")


def full_stops(asked: Asked) -> Iterator[Doubt]:
    """x.z between two vectors. A full stop is no token, so this looks at the characters."""
    vectors = {"x", "y", "z"} if asked.is_kernel else asked.declared.words.vectors

    def dotted(found: re.Match[str]) -> str:
        return f"{found[1]}·" if {found[1], found[2].rstrip("'")} <= vectors else found[0]

    claim, *assume = (_DOTTED.sub(dotted, text) for text in asked.texts)
    if (other := replace(asked, claim=claim, assume=tuple(assume))) != asked:
        start = Word("", "", asked.claim, 0, 0)
        yield Doubt(Weight.MEANT, start, other, "write dot(x, z)", "there is no other reading")


def angle_brackets(asked: Asked) -> Iterator[Doubt]:
    """A `<` opens an inner product if it has nothing to compare, or in a claim, if a comma follows."""
    changes, opened = {}, 0
    for place in asked.places:
        opened = opened if place.at else 0
        is_after_operand = place[-1].kind in (*ENDS_OPERAND, "NUMBER", "TRANSPOSE")
        if place[0].value == "<" and (not is_after_operand or (place[0].text == asked.claim and _comma_follows(place))):
            changes[place[0]], opened = "⟨", opened + 1
        elif place[0].value in (">", ">=") and opened:
            changes[place[0]], opened = f"⟩{place[0].value[1:]}", opened - 1
    return _meant(asked, changes, "write dot(x, z)")


def _comma_follows(place: WordInText) -> bool:
    return bool(_outer_commas(takewhile(lambda word: word.kind != "RELATION", place.row[place.at + 1 :])))


def _outer_commas(row: Iterable[Word]) -> list[int]:
    depth, found = 0, []
    for word in row:
        depth += NESTING.get(word.kind, 0)
        if word.kind == "COMMA" and not depth:
            found.append(word.start)
    return found


def lists_of_conditions(asked: Asked) -> Iterator[Doubt]:
    """`a > 0, b > 0`, `a, b > 0` and `a[i] > 0 for all i`."""
    lists = {text: plain for text in asked.assume if (plain := _without_for_all(text, asked) or _without_commas(text))}
    if not lists:
        return
    assume = assumptions(part for text in asked.assume for part in lists.get(text, [text]))
    for text, plain in lists.items():
        if any(starmap(_may_share_bounds, pairwise(plain))):
            advice = "if the names around the comma have both bounds, give each both, as in 0 < a < 1, 0 < b < 1"
            yield Doubt(Weight.COMMON, words(text)[0], None, advice, "otherwise assume each condition alone")
    word, other = words(next(iter(lists)))[0], replace(asked, assume=tuple(assume))
    yield Doubt(Weight.MEANT, word, other, "write each condition alone", "for a product, write *")


def _may_share_bounds(first: str, second: str) -> bool:
    """As in `0 < a, b < 1`. But `a > b, c > 0` starts with its subject, and so is a list."""
    match conjuncts(parse(first))[-1], conjuncts(parse(second))[0]:
        case Apply(left, (bound, one)), Apply(right, (other, _)) if one != other and all(map(_is_name, (one, other))):
            return {left, right} <= {"<", "<="} or ({left, right} <= {">", ">="} and not bound.names)
    return False


def _is_name(node: Node) -> bool:
    return isinstance(node, Name) or (isinstance(node, Apply) and node.op == "index")


def _without_for_all(text: str, asked: Asked) -> list[str] | None:
    """The letter must be a subscript. The claim may use it for one index, so then the condition gets its own."""
    if not (found := _FOR_ALL.search(text)):
        return None
    index, alone = found[1], replace(asked, claim=text[: found.start()], assume=())
    is_taken = any(name.rpartition("_")[2] == index for name in parse(asked.claim).names)
    own = f"{index}'" if is_taken else index
    subscripts = {}
    for place in alone.places:
        word = place[0]
        if word.kind == "SUBSCRIPT" and normalize("NFKC", word.value) == index:
            subscripts[word] = f"[{own}]"
        elif word.kind == "NAME" and word.value.endswith(f"_{index}"):
            subscripts[word] = f"{word.typed[:-2]}[{own}]"
        elif word.value == index and place[-1].kind == "_INDEX" and place[1].kind == "_CLOSE_LIST":
            subscripts[word] = own
    elsewhere = {place[0]: own for place in alone.uses.get(index, ())}
    return [alone.respelled(elsewhere | subscripts).claim] if subscripts else None


def _without_commas(text: str) -> list[str] | None:
    if not (cuts := _outer_commas(words(text))) or words(text)[-1].kind == "SAID":
        return None
    parts = assumptions(text[start + 1 : end].strip() for start, end in pairwise([-1, *cuts, len(text)]))
    rows = [[word.kind for word in words(part)] if part else [] for part in parts]
    if all("RELATION" in kinds or "INTEGER" in kinds for kinds in rows):
        return parts
    count = len(rows[0])
    is_said = rows[-1][count : count + 1] in (["RELATION"], ["INTEGER"])
    if is_said and rows[0] in _SUBJECTS and all(kinds == rows[0] for kinds in (*rows[:-1], rows[-1][:count])):
        said = parts[-1][words(parts[-1])[count - 1].end :]
        return [*(name + said for name in parts[:-1]), parts[-1]]
    return None


def functions_without_brackets(asked: Asked) -> Iterator[Doubt]:
    """sin^2(t), and `ln t` where nothing after the letter could be more of the argument."""
    changes: dict[Word, str] = {}
    for place in (place for name in _FUNCTIONS & asked.uses.keys() for place in asked.uses[name]):
        power = _power_after(place)
        at = 1 + len(power)
        exponent = "".join(word.typed for word in power)
        is_letter = place[at].kind == "NAME" and (len(place[at].value) == 1 or place[at].value in GREEK)
        ends = place[at + 1].kind in ("", "ADD", "RELATION", "COMMA", "_CLOSE") or place[at + 1].value in _FUNCTIONS
        if power and place[at].kind == "_OPEN":
            if place.after_bracket(at).kind in ATTACHED:
                continue
            changes |= {**dict.fromkeys(power, ""), place.closing(at): f"){exponent}"}
        elif is_letter and ends:
            changes |= {**dict.fromkeys(power, ""), place[at]: f"({place[at].typed}){exponent}"}
    return _meant(asked, changes, "for the function, write its brackets")


def _power_after(place: WordInText) -> list[Word]:
    """The words of a positive whole exponent. sin^-1 would be the inverse function."""
    if place[1].kind == "SUPERSCRIPT" and place[1].value.isdigit():
        return [place[1]]
    return [place[1], place[2]] if place[1].kind == "_POWER" and place[2].value.isdigit() else []


def factors_before_brackets(asked: Asked) -> Iterator[Doubt]:
    """n(n + 1) and a(b + c), where the letter is also used as a number."""
    functions = {*asked.declared.words.functions, *map(defined_function, asked.assume)}
    changes = {
        place[0]: f"{place[0].typed}*"
        for place in asked.places
        if place[0].kind == "FUNCTION" and place[0].value in asked.uses.keys() - functions - _FUNCTIONS
        if (len(place[0].value) == 1 or place[0].value in GREEK - {"gamma", "Gamma"}) and _holds_a_sum(place)
        if place[-1].value != "/" and place[-1].kind not in ("_POWER", "ROOT") and place[0].value not in "fghk"
    }
    return _meant(asked, changes, "write * before the bracket")


def _holds_a_sum(call: WordInText) -> bool:
    """A single name in the brackets, or several arguments, would mean a function."""
    kinds = {word.kind for word in call.inside(1)}
    return "ADD" in kinds and "COMMA" not in kinds


def powers_of_e(asked: Asked) -> Iterator[Doubt]:
    """Where e is only ever raised to a power. Beside c and d it may be just the next letter, and e^2 an error's."""
    places = asked.uses.get("e", ())
    if all(place[2].kind == "NUMBER" and place[3].kind != "NAME" for place in places):
        return
    if not asked.is_open("e") or {"c", "d"} <= asked.uses.keys() or "e" in asked.variables:
        return
    changes: dict[Word, str] = {}
    for place in places:
        if place[1].kind != "_POWER" or place[2].value == "T":
            return
        is_whole = place[2].kind == "_OPEN" and place.after_bracket(2).kind not in ATTACHED
        changes |= {place[0]: " exp", place[1]: ""} if is_whole else {place[0]: " exp(1)"}
    yield from _meant(asked, changes, "for Euler's number, write exp(...)")
