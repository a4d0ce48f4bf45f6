"""Everyday shorthand that has no literal reading, or only an absurd one, such as <x, z> and sin^2(t)."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import takewhile

from kernelproofs.formula.functions import ALIASES, GREEK, SCALAR_FUNCTIONS
from kernelproofs.formula.parser import Word, parse, words
from kernelproofs.reading.asked import ENDS_OPERAND, Asked, Place
from kernelproofs.reading.calls import defined_function
from kernelproofs.reading.doubts import Doubt, Weight

_FUNCTIONS = {*SCALAR_FUNCTIONS, *ALIASES, "det", "trace"} - GREEK
_DOTTED = re.compile(r"(?<![\w.])([A-Za-z]\w*+)\.(?=([A-Za-z]\w*+'?))")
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
        yield Doubt(
            Weight.MEANT, Word("", "", asked.claim, 0, 0), other, "write dot(x, z)", "there is no other reading"
        )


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


def _comma_follows(place: Place) -> bool:
    rest = takewhile(
        lambda word: word.kind != "RELATION", map(place.row.__getitem__, range(place.at + 1, len(place.row)))
    )
    return bool(_outer_commas(rest))


def _outer_commas(row: Iterable[Word]) -> list[int]:
    depth, found = 0, []
    for word in row:
        if word.kind in ("_OPEN", "_INDEX", "OPEN_LIST", "OPEN_ANGLE"):
            depth += 1
        elif word.kind.startswith("_CLOSE"):
            depth -= 1
        elif word.kind == "COMMA" and not depth:
            found.append(word.start)
    return found


def lists_of_conditions(asked: Asked) -> Iterator[Doubt]:
    """`a > 0, b > 0`, `a, b > 0` and `a[i] > 0 for all i`."""
    for position, text in enumerate(asked.assume):
        if (plain := _without_for_all(text, asked) or _without_commas(text)) is not None:
            other = replace(asked, assume=(*asked.assume[:position], *plain, *asked.assume[position + 1 :]))
            yield Doubt(Weight.MEANT, words(text)[0], other, "write each condition alone", "for a product, write *")


def _without_for_all(text: str, asked: Asked) -> list[str] | None:
    """The claim may use the same letter for one index, so then the condition gets its own."""
    if not (found := _FOR_ALL.search(text)) or not re.search(rf"\[\s*{found[1]}\s*]|_{found[1]}\b|[ᵢⱼₖ]", text):
        return None
    index, alone = found[1], replace(asked, claim=text[: found.start()], assume=())
    is_taken = index in parse(asked.claim).names
    return [alone.renamed({index: f"{index}'"}).claim if is_taken and f"[{index}]" in text else alone.claim]


def _without_commas(text: str) -> list[str] | None:
    if not (cuts := _outer_commas(words(text))) or words(text)[-1].kind == "SAID":
        return None
    parts = [text[start + 1 : end].strip() for start, end in zip([-1, *cuts], [*cuts, len(text)], strict=True)]
    rows = [[word.kind for word in words(part)] if part else [] for part in parts]
    if all("RELATION" in kinds or "INTEGER" in kinds for kinds in rows):
        return parts
    if all(kinds == ["NAME"] for kinds in rows[:-1]) and rows[-1][:2] in (["NAME", "RELATION"], ["NAME", "INTEGER"]):
        said = parts[-1][words(parts[-1])[0].end :]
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
            changes |= {**dict.fromkeys(power, ""), place.closing(at): f"){exponent}"}
        elif is_letter and ends:
            changes |= {**dict.fromkeys(power, ""), place[at]: f"({place[at].typed}){exponent}"}
    return _meant(asked, changes, "for the function, write its brackets")


def _power_after(place: Place) -> list[Word]:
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
        if place[-1].value != "/" and place[-1].kind != "_POWER" and place[0].value not in "fghk"
    }
    return _meant(asked, changes, "write * before the bracket")


def _holds_a_sum(call: Place) -> bool:
    """A single name in the brackets, or several arguments, would mean a function."""
    end, kinds, offset = call.closing(1), set(), 2
    while call[offset] != end:
        kinds.add(call[offset].kind)
        offset += 1
    return "ADD" in kinds and "COMMA" not in kinds


def powers_of_e(asked: Asked) -> Iterator[Doubt]:
    """Where e is only ever raised to a power. Beside c and d it may be just the next letter."""
    places = asked.uses.get("e", ())
    if not places or not asked.is_open("e") or {"c", "d"} <= asked.uses.keys() or "e" in asked.variables:
        return iter(())
    changes: dict[Word, str] = {}
    for place in places:
        if place[1].kind != "_POWER" or (place[2].kind == "NUMBER" and len(places) == 1) or place[2].value == "T":
            return iter(())
        after = place.row.index(place.closing(2)) - place.at + 1 if place[2].kind == "_OPEN" else None
        is_whole = after is not None and place[after].kind not in ("_POWER", "SUPERSCRIPT", "BANG")
        changes |= {place[0]: " exp", place[1]: ""} if is_whole else {place[0]: " exp(1)"}
    return _meant(asked, changes, "for Euler's number, write exp(...)")
