"""Assumptions that say less, or something else, than was meant."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from kernelproofs.ambiguity.asked import ORDERS, Asked, parts_of
from kernelproofs.ambiguity.doubts import REFUTED, Doubt, Weight
from kernelproofs.formula.parser import parse, words
from kernelproofs.formula.tree import Apply, Name, Node, unused


def fixed_indices(asked: Asked) -> Iterator[Doubt]:
    """`a[i] >= 0` is about one member only, once i has a range or stands free in the claim."""
    tree, setting = asked.literal
    members = [(part, condition) for condition in setting.conditions for part in parts_of(condition, "member")]
    free = {name for part, condition in members if part.args[1].free <= condition.free for name in part.args[1].names}
    for name in sorted(free - {"n", *setting.fixed}):
        uses = [place[0] for place in asked.uses.get(name, ()) if place[0].text != asked.claim]
        on_members = [
            word for word in uses if any(Name(name) in p.args[1].free for p in parts_of(parse(word.text), "index"))
        ]
        if not on_members:
            continue
        literally = f'for one index, assume "{name} fixed"'
        if name in tree.names:
            every = unused(name, asked.uses)
            changes = {word: f"[{every}]" if word.kind == "SUBSCRIPT" else every for word in on_members}
            advice = f"the claim fixes {name}, so for every index use another letter in the assumption"
            yield Doubt(Weight.POSSIBLE, on_members[0], asked.respelled(changes), advice, literally, REFUTED)
        else:
            other = asked.without(partial(_limits, name))
            advice = f"for every {name}, leave out the conditions on {name} itself"
            weight = Weight.COMMON if name in asked.variables else Weight.POSSIBLE
            yield Doubt(weight, on_members[0], other, advice, literally, REFUTED)


def _limits(index: str, parsed: Node) -> bool:
    """Whether the assumption is about the index itself, and not about a member."""
    return index in parsed.names and not parsed.uses("index")


def general_statements(asked: Asked) -> Iterator[Doubt]:
    """Such as k(u, v) == k(v, u), which literally holds at one pair. A proof from that much is still right."""
    tree, setting = asked.literal
    calls = set(parts_of(tree, "call"))
    moving = {part.args[1] for part in parts_of(tree, "sum", "prod", "integral", "diff")}
    for condition in setting.conditions:
        general = {name for name in condition.free if _is_dummy(name, condition, tree, setting.conditions)}
        for call in parts_of(condition, "call"):
            own = {arg for arg in call.args[1:] if isinstance(arg, Name)} & condition.free
            elsewhere = {other for other in calls if other.args[0] == call.args[0]} - set(parts_of(condition, "call"))
            if elsewhere or (own & moving and call in calls):
                general |= own
        if names := sorted(name.name for name in general if name.name not in {*setting.fixed, "n"}):
            advice = f"the assumption holds at one value of {names[0]} only; if all were meant, assume each case needed"
            literally = f'for that one value, assume "{", ".join(names)} fixed"'
            assumed = (place[0] for place in asked.uses.get(names[0], ()) if place[0].text != asked.claim)
            yield Doubt(Weight.POSSIBLE, next(assumed, asked.first(names[0])), None, advice, literally, REFUTED)


def _is_dummy(name: Name, condition: Node, claim: Node, conditions: tuple[Node, ...]) -> bool:
    """Like v in dot(v, A*v) > 0: it stands twice in an inequality, and has nothing else to do with the question."""
    is_repeated = sum(part == name for part in condition.walk()) > 1 and len(condition.free) > 1
    is_linked = name in claim.free or any(name in c.free and len(c.free) > 1 for c in conditions if c != condition)
    is_head = any(part.args[0] == name for part in parts_of(condition, "call", "member"))
    return is_repeated and not is_linked and not is_head and isinstance(condition, Apply) and condition.op in ORDERS


def failed_definitions(asked: Asked) -> Iterator[Doubt]:
    """`name = ...` where it cannot define the name, and so is literally an equation."""
    tree, setting = asked.literal
    definitions, seen = setting.words.definitions, set[str]()
    for text, parsed in zip(asked.assume, asked.trees[1:], strict=True):
        match parsed:
            case Apply("=", ((Name(name) | Apply("call" | "index", (Name(name), *_))) as head, _)):
                word, literally = words(text)[0], "for an equation, write =="
            case _:
                continue
        if name in definitions and (name not in seen or asked.assume.count(text) > 1):
            seen.add(name)
            continue
        is_instance = not all(isinstance(part, Name) for part in head.children)
        if (name in definitions and not is_instance) or name in ("I", "pi"):
            yield Doubt(Weight.COMMON, word, None, f"{name} has a meaning already, so define another name", literally)
        elif not asked.is_kernel and _hides_a_variable(name, setting.read(text), [tree, *setting.conditions]):
            if isinstance(head, Name):
                advice = f"{name} is declared, so this is an equation; to define it, leave out its declaration"
            else:
                advice = f"this is an equation; to define {name}, write {name}(i) = ... and do not declare it"
            yield Doubt(Weight.COMMON, word, None, advice, literally)


def _hides_a_variable(name: str, equation: Node, trees: list[Node]) -> bool:
    """Whether the name stands under a derivative, an integral or a sum over something that its value depends on."""
    left, right = equation.children
    binders = [part for tree in trees for part in parts_of(tree, "diff", "integral", "sum", "prod")]
    return any(name in part.args[0].names and part.args[1] in right.free - left.free for part in binders)
