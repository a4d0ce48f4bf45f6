"""What other programs, or plain English, write for something that the language spells differently."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from kernelproofs.ambiguity.asked import ATTACHED, ENDS_OPERAND, NESTING, STARTS_OPERAND, Asked, WordInText
from kernelproofs.ambiguity.calls import BUILT_IN
from kernelproofs.ambiguity.doubts import EITHER, REFUTED, Doubt, Weight, on_name
from kernelproofs.formula.functions import GREEK
from kernelproofs.formula.tree import Name

_INFINITIES = ("inf", "Inf", "INF", "infty", "infinity", "Infinity")
_CONSTANTS = {"e": "exp(1)", "E": "exp(1)", "Pi": "pi", "PI": "pi"}
_EULER = ["exp", "(", "1", ")"]
_WITHIN_A_TERM = (*STARTS_OPERAND, *ATTACHED, "NUMBER", "MULTIPLY", "SUBSCRIPT", "_INDEX", "TRANSPOSE")
_BIG = {"Sigma": "sum", "Pi": "prod", "sum": "sum", "prod": "prod", "int": "integral", "integral": "integral"}


def words_as_factors(asked: Asked) -> Iterator[Doubt]:
    """As in `ln x`, `a > 0 or b > 0` or `f dt`. Literally each word is one more factor."""
    for name, places in asked.uses.items():
        word, is_function = places[0][0], name in BUILT_IN - GREEK
        if not asked.is_undeclared(name) or name in asked.variables:
            continue
        if is_function and any(map(_is_before_an_argument, places)):
            yield on_name(asked, name, Weight.COMMON, f"for the function, write {name}(...)")
        elif name.isalpha() and len(name) > 1 and name not in GREEK and all(map(_is_between_operands, places)):
            advice = f"the word '{name[:40]}' is not part of the language, and a function needs brackets"
            yield Doubt(Weight.COMMON, word, None, advice, "for a product, write *")
        elif (sign := name.partition("_")[0]) in _BIG and _is_big_operator(asked, name, places):
            advice = f"for the operator, give its variable and limits, as in {_BIG[sign]}(..., i, 1, m)"
            yield Doubt(Weight.COMMON, word, None, advice, "for a factor, write * after it")


def _is_before_an_argument(place: WordInText) -> bool:
    is_signed = place[1].kind == "ADD" and place[0].end < place[1].start and place[1].end == place[2].start
    return is_signed or place[1].kind in (*STARTS_OPERAND, "_POWER")


def _is_between_operands(place: WordInText) -> bool:
    """With a space and no operator on one side. A number before it, as in `2 eps`, is a plain factor."""
    is_followed = place[1].kind in STARTS_OPERAND and place[1].start > place[0].end
    return is_followed or (place[-1].kind in ENDS_OPERAND and place[-1].end < place[0].start)


def _is_big_operator(asked: Asked, name: str, places: list[WordInText]) -> bool:
    """Such as sum_i or Σ before its terms. Σ is also a covariance, so there an index must be in sight."""
    if not all(place[1].kind in (*STARTS_OPERAND, "SUBSCRIPT") for place in places):
        return False
    is_indexed = any(place[0].kind in ("SUBSCRIPT", "_INDEX") or "_" in place[0].value for place in asked.places)
    return name[0].islower() or (places[0][0].typed[0] in "ΣΠ" and is_indexed)


def differentials(asked: Asked) -> Iterator[Doubt]:
    """As in dy/dx, `*dt` inside an integral, or Δx."""
    integrated = {name for node in asked.parts("integral") for arg in node.args[1:2] for name in arg.names}
    for name, places in asked.uses.items():
        if not asked.is_open(name):
            continue
        for place in places:
            top = place[-2].value if place[-1].value == "/" else ""
            is_derivative = top == "d" or (top[:1] == "d" and top[1:] in asked.defined)
            if name[0] == "d" and name[1:] in asked.uses and is_derivative:
                doubt = on_name(asked, name, Weight.COMMON, f"for a derivative, write diff(..., {name[1:]})")
                yield replace(doubt, place=place[0])
            elif name[0] == "d" and name[1:] in integrated:
                doubt = on_name(asked, name, Weight.COMMON, f"an integral needs no {name}, so leave it out", "(1)")
                yield replace(doubt, place=place[0])
        if all(p[0].typed in "Δδ" and p[1].kind == "NAME" and p[1].start == p[0].end for p in places):
            changes = {word: text for p in places for word, text in ((p[0], f" {name}_{p[1].value}"), (p[1], " "))}
            advice = f"for one name, write {name}_{places[0][1].value}"
            yield Doubt(Weight.POSSIBLE, places[0][0], asked.respelled(changes), advice, "for a product, write *")


def constant_names(asked: Asked) -> Iterator[Doubt]:
    """Pi could also be a term P_i of a sum or beside Pj, PI a product, and Π a matrix."""
    has_p = "i" in asked.variables or not asked.uses.keys().isdisjoint(["P", "Pj", "Pk"])
    names = dict.fromkeys(_INFINITIES, "oo") | {"M_PI": "pi"} | ({} if has_p else {"Pi": "pi", "PI": "pi"})
    for name, value in names.items():
        is_bare = all(p[0].typed == name and p[1].kind != "_INDEX" for p in asked.uses.get(name, ()))
        is_free = asked.is_open(name) if value == "pi" else asked.is_undeclared(name)
        if name in asked.uses and is_bare and is_free and name not in asked.variables:
            yield on_name(asked, name, Weight.MEANT, f"for the constant, write {value}", value)


def constants(asked: Asked) -> Iterator[Doubt]:
    """What is proved for every value of e holds for Euler's number too, so only a refutation is in doubt."""
    for name, value in _CONSTANTS.items():
        places = asked.uses.get(name, ())
        is_plain = all(place[1].kind not in ("_INDEX", "SUBSCRIPT") for place in places)
        if places and is_plain and asked.is_open(name) and name not in asked.variables:
            yield on_name(asked, name, Weight.POSSIBLE, f"for the constant, write {value}", f" {value} ", REFUTED)


def imaginary_units(asked: Asked) -> Iterator[Doubt]:
    tree = asked.literal[0]
    indices = {node.args[1] for node in asked.parts("index", "entry")}
    for name in ("i", "j", "im"):
        if name in tree.names and asked.is_open(name) and Name(name) not in indices:
            in_exponent = any(name in node.names for node in asked.parts("exp"))
            is_squared = any(node.args[0] == Name(name) for node in asked.parts("^"))
            advice = "every number is real, so write a complex formula with cos and sin"
            if name != "j" and in_exponent:
                yield on_name(asked, name, Weight.COMMON, advice)
            elif name != "j" or in_exponent or is_squared:
                yield on_name(asked, name, Weight.POSSIBLE, advice, statuses=REFUTED)


def conventions(asked: Asked) -> Iterator[Doubt]:
    """Where another program's convention would make a refuted claim true. In a kernel it only changes a scale."""
    if asked.is_kernel:
        return
    calls = [place for place in asked.places if place[0].kind == "FUNCTION"]
    if sincs := [place for place in calls if place[0].value == "sinc"]:
        changes = {word: text for p in sincs for word, text in ((p[1], "(pi*("), (p.closing(1), "))"))}
        advice, literally = "for NumPy's sinc, write sinc(pi*t)", "for ours, write sin(t)/t"
        yield Doubt(Weight.REMOTE, sincs[0][0], asked.respelled(changes), advice, literally, REFUTED)
    ends = {place.closing(1) for place in calls if place[0].value == "normal"}
    for name, places in asked.uses.items():
        spreads = [place[0] for place in places if place[-1].kind == "COMMA" and place[1] in ends]
        if spreads and name.startswith("sigma") and asked.is_undeclared(name):
            other = asked.respelled(dict.fromkeys(spreads, f"{name}^2"))
            advice = f"normal takes the variance, so for a standard deviation write {name}^2"
            literally = f'if it is the variance, assume "{name} scalar"'
            yield Doubt(Weight.REMOTE, spreads[0], other, advice, literally, REFUTED)


def unbracketed(asked: Asked) -> Iterator[Doubt]:
    """Exponents without brackets, as in t^1/2 and q^2k, and k!=k*(k-1)! without a space."""
    has_factorial = any(place[0].value in ("!", "factorial", "prod", "Gamma") for place in asked.places)
    for place in asked.places:
        if place[0].kind == "_POWER":
            last = 2 if place[1].kind == "ADD" else 1
            if place[last].value == "1" and place[last + 1].value == "/" and place[last + 2].kind == "NUMBER":
                yield _exponent(asked, place, last + 2, Weight.COMMON if last == 1 else Weight.POSSIBLE)
            elif (last == 2 and place[2].value != "1") or [place[k].value for k in range(-4, 0)] == _EULER:
                yield from _long_exponents(asked, place, last)
            elif place[last].kind == "NUMBER" and place[last + 1].start == place[last].end:
                if place[last + 1].kind == "NAME" and place[last + 2].kind != "_POWER":
                    yield replace(_exponent(asked, place, last + 1, Weight.REMOTE), statuses=REFUTED)
        elif place[0].value == "!=" and place[-1].end == place[0].start and has_factorial:
            advice, literally = "for a factorial, write ! ==", "for 'is not equal to', put a space before !="
            if place[0].text == asked.claim:
                yield Doubt(Weight.POSSIBLE, place[0], asked.respelled({place[0]: "! =="}), advice, literally)


def _long_exponents(asked: Asked, power: WordInText, first: int) -> Iterator[Doubt]:
    """e^-γ‖x - z‖² and e^-t/2, whose exponent may run to the end of the term, or to a space."""
    depth, last, factors, is_written_out = 0, first - 1, 0, False
    while (word := power[last + 1]).kind:
        if not depth:
            is_apart = last >= first and word.start > power[last].end and power[last].kind != "MULTIPLY"
            if is_apart or word.kind not in _WITHIN_A_TERM:
                break
            is_written_out = is_written_out or word.kind == "MULTIPLY"
            if word.kind in (*STARTS_OPERAND, "NUMBER") and power[last].kind not in ("FUNCTION", "ROOT"):
                if last < first or power[last].kind != "_POWER":
                    factors += 1
        depth += NESTING.get(word.kind, 0)
        last += 1
    if factors > 1:
        # A claim that is proved as it stands was meant so. A kernel has no other side to show that.
        statuses = EITHER if asked.is_kernel and not is_written_out else REFUTED
        yield replace(_exponent(asked, power, last, Weight.REMOTE), statuses=statuses)


def _exponent(asked: Asked, power: WordInText, last: int, weight: Weight) -> Doubt:
    exponent = power[0].text[power[1].start : power[last].end]
    other = asked.respelled({power[0]: "^(", power[last]: f"{power[last].typed})"})
    advice = f"for the exponent {exponent}, write ^({exponent})"
    return Doubt(weight, power[0], other, advice, "for a shorter exponent, put that in brackets")
