"""A question about shattering, and the evidence that answers it, in words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import islice

from kernelproofs.capacity.errors import amount
from kernelproofs.checker.records import Record
from kernelproofs.checker.shattering.record import RULES
from kernelproofs.checker.shattering.sample import PointSet, brief, shown
from kernelproofs.explanation.blocks import Abridged, Block, Deduction, Qualification, points_grid
from kernelproofs.explanation.sentences import Written, bracketed, compared, joined, say
from kernelproofs.formula.instance import Parameter
from kernelproofs.formula.kernel import Kernel

LIMITS = Qualification("Where the formula is singular, its limit is taken as its value.")
FORBIDDEN = Abridged(full=[Deduction("No function of the kernel has these labels as its signs.", RULES["dependency"])])
_SHOWN = 12


def shatters_any(kernel: Kernel) -> str:
    return say("{} shatters any $m$ distinct points", compared("k(x, z)", "=", kernel.tree))


def headline(sample: PointSet, question: Record) -> str:
    does = f"realises {_signs(question['labels'])} on" if "labels" in question else "shatters"
    these = "this point" if len(sample) == 1 else f"these {len(sample):,} points"
    kernel = compared("k(x, z)", "=", sample.instance.kernel.tree)
    return say("{} {} {}, {} a bias", kernel, does, these, "with" if sample.bias else "without")


def statement(sample: PointSet, question: Record, witness: Record | None = None) -> tuple[Block, ...]:
    """A page has the points in a table, with the labels in question and the weights of a dependency."""
    values = joined(", ", (compared(name, "=", _value(value)) for name, value in sample.instance.params.items()))
    columns = {}
    if labels := (witness or question).get("labels"):
        columns["Label"] = {index: "+" if label > 0 else "−" for index, label in enumerate(labels)}
    if witness and witness.get("weights"):
        columns["Weight"] = dict(zip(witness["support"], witness["weights"], strict=True))
    listed = _listed((f"p{index + 1} = {shown(point)}" for index, point in enumerate(sample.points)), ", ")
    points = Abridged([listed], [points_grid(question["points"], columns)])
    return headline(sample, question), *([say("where {}", values)] if values else []), points


def _value(value: Parameter) -> Written:
    if isinstance(value, tuple):
        return Written(shown(value), bracketed(list(map(brief, value))).meaning)
    return Written(brief(value))


def follows_by(rule: str) -> Block:
    return Abridged(full=[Deduction("The claim follows.", RULES[rule])])


def independent(sample: PointSet) -> tuple[Block, ...]:
    matrix = Written("K + 1" if sample.bias else "K")
    cause = say("The Gram matrix {} is nonsingular, so the kernel's functions take any values on the points.", matrix)
    return cause, f"It realises all {amount(2 ** len(sample))} labelings.", follows_by("independent-features")


def forbidden(labels: Sequence[int], weights: Mapping[int, int], is_rational: bool) -> tuple[Block, ...]:
    """Of weights that are not rational, only the signs are known."""
    terms = {f"{'' if is_rational else f'c{i + 1} '}f(p{i + 1})": weight for i, weight in sorted(weights.items())}
    positive = "" if is_rational else say(", with each {}", Written("ci > 0", "c[i] > 0"))
    lines = [
        f"The labeling {_signs(labels)} cannot be realised.",
        say("Every function $f$ of the kernel has {}{},", compared(_combination(terms), "=", "0"), positive),
        "but these labels would make each term positive.",
    ]
    return Abridged(lines, [joined(" ", lines)]), FORBIDDEN


def separated(weights: Mapping[int, int], offset: int) -> str:
    terms = {f"k(x, p{index + 1})": weight for index, weight in weights.items()} | ({"": offset} if offset else {})
    return separates(_combination(terms))


def separates(function: str) -> str:
    return say("{} has each point's label as its sign.", compared("f(x)", "=", function))


def _signs(labels: Sequence[int]) -> str:
    return f"({_listed(('+' if label > 0 else '-' for label in labels), ' ', 40)})"


def _combination(terms: dict[str, int]) -> str:
    def term(name: str, weight: int, is_first: bool) -> str:
        size = "" if name and abs(weight) == 1 else brief(Fraction(abs(weight)))
        plus, minus = ("", "-") if is_first else ("+ ", "- ")
        return (plus if weight > 0 else minus) + f"{size} {name}".strip()

    return _listed((term(*pair, is_first=not place) for place, pair in enumerate(terms.items())), " ")


def _listed(parts: Iterable[str], joint: str, most: int = _SHOWN) -> str:
    first = list(islice(parts, most + 1))
    return joint.join([*first[:most], "..."] if len(first) > most else first)
