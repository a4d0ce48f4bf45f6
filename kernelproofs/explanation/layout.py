"""A formula laid out in the elements of MathML, from which both HTML and LaTeX are written.

Browsers break no line inside a <math> element. So a long formula is a list of pieces, each to be set in an element
of its own, and its large brackets and fractions are laid out along the line.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from kernelproofs.explanation.sentences import Numeral
from kernelproofs.formula.functions import FUNCTIONS
from kernelproofs.formula.printer import ATOM, NEGATION, POWER, PRODUCT, SUM, decimal, show
from kernelproofs.formula.tree import DIMENSION, INDEX, ONE, Apply, Name, Node, Number, apply


class Element(NamedTuple):
    """It holds either text or other elements."""

    name: str
    text: str
    children: Piece
    attributes: Mapping[str, str]


Piece = tuple[Element, ...]
Pieces = list[Piece]

_LOWER = "alpha beta gamma delta epsilon zeta eta theta iota kappa mu nu xi pi rho sigma tau phi chi psi omega"
# Other capitals look like Latin letters, or like the gamma function and the product sign.
_UPPER = "Delta Theta Xi Sigma Phi Psi Omega"
LETTERS = {
    **{name: unicodedata.lookup(f"GREEK SMALL LETTER {name}") for name in _LOWER.split()},
    **{name: unicodedata.lookup(f"GREEK CAPITAL LETTER {name}") for name in _UPPER.split()},
    "lambda": "λ",
    "Lambda": "Λ",
    "oo": "∞",
}
_FUNCTIONS = {"trace": "tr", "normal": "𝒩"} | {name: own.symbol for name, own in FUNCTIONS.items() if own.symbol}
_WITH_ORDER = {name for name, own in FUNCTIONS.items() if own.symbol and own.arguments == ("v", "t")}
_FENCES = {"dot": "⟨⟩", "norm": "‖‖", "abs": "||", "list": "[]", "tuple": "()"}
_RELATIONS = {"==": "=", "=": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">", "≈": "≈"}
_SYNONYMS = {"coordinate": "index", "member": "index", "√": "sqrt", "|": "abs"}
_NAME = re.compile(r"(?P<stem>[^\W\d_]+)(?:_?(?P<digits>\d+)|_(?P<word>[^\W_]+))?(?P<primes>'*)")
_WIDE = 60  # characters of plain text that, typeset, about fill a phone's line
_OPEN_ENDED = ("sum", "prod", "integral", "diff")  # each reaches over the factors to its right


def tag(name: str, *contents: str | Piece, **attributes: str) -> Piece:
    text = "".join(part for part in contents if isinstance(part, str))
    children = tuple(child for part in contents if not isinstance(part, str) for child in part)
    return (Element(name, text, children, attributes),)


def row(pieces: Iterable[Piece]) -> Piece:
    return tag("mrow", *pieces)


def infix(symbol: str) -> Piece:
    """The form is stated, since at the start of a piece a browser would take the operator for a sign."""
    return tag("mo", symbol, form="infix")


def _joined(groups: Sequence[Pieces], joint: Piece) -> Pieces:
    return [piece for group in groups[:-1] for piece in (*group[:-1], group[-1] + joint)] + groups[-1]


def _after(start: Piece, pieces: Pieces) -> Pieces:
    return [start + pieces[0], *pieces[1:]]


def _is_wide(*nodes: Node) -> bool:
    return any(node.size > _WIDE for node in nodes) or sum(len(show(node)) for node in nodes) > _WIDE


def _bare(node: Node) -> Node:
    """Brackets are set by precedence, not as they were typed, and a numerator's sign stands before its fraction."""
    match node:
        case Apply("()", (inside,)):
            return _bare(inside)
        case Apply("/", (Apply("neg", (top,)), bottom)):
            return apply("neg", apply("/", top, bottom))
        case Apply("I") if show(node) != "I":
            return apply("index", Name("I"), Name(str(node.shape[0])))
        case Apply(constant, ()):
            return Name(constant)
        case Apply(op, args) if op in _SYNONYMS:
            return Apply(_SYNONYMS[op], args)
    return node


def _is(node: Node, *ops: str) -> bool:
    node = _bare(node)
    return isinstance(node, Apply) and node.op in ops


def _is_matrix(node: Node) -> bool:
    return _is(node, "list") and all(_is(entries, "list") for entries in _bare(node).children)


def _ends_open(node: Node) -> bool:
    """Whether a factor after it would seem to be part of it."""
    parts = _bare(node).children
    if _is(node, "*", "neg"):
        return _ends_open(parts[-1])
    return _is(node, *_OPEN_ENDED) or (_is(node, "/") and any(map(_is_wide, parts)))


def _marks(fences: str, **size: str) -> Pieces:
    sides = zip(fences, ("prefix", "postfix"), strict=True)
    return [tag("mo", fence, form=form, lspace="0", rspace="0", **size) for fence, form in sides]


def _fenced(pieces: Pieces, inside: Sequence[Node], fences: str = "()") -> Pieces:
    if _is_wide(*inside):
        left, right = _marks(fences, stretchy="true", minsize="1.7em", maxsize="1.7em")
        *first, last = _after(row([left]), pieces)
        return [*first, last + row([right])]
    is_tall = any(node.uses("/", "binomial", *_OPEN_ENDED) or any(map(_is_matrix, node.walk())) for node in inside)
    left, right = _marks(fences, stretchy=str(is_tall).lower())
    return [row([left, *pieces, right])]


class Typesetter:
    """For one formula: `a1`, `a_1` and `a[1]` get one look only if no two of them occur in it."""

    def __init__(self, formula: Node) -> None:
        if formula.uses("·", "entry"):
            raise ValueError("only shapes can tell what this formula means")
        spellings = {show(node) for node in formula.walk() if isinstance(node, Name) or _is(node, "index")}
        looks = {spelling: re.sub(r"_|\[|(?<=[^\W\d_])(?=\d)", " ", spelling.rstrip("]")) for spelling in spellings}
        counts = Counter(looks.values())
        self.as_typed = {spelling for spelling, look in looks.items() if counts[look] > 1}

    def at(self, node: Node, level: int = SUM) -> Pieces:
        """The pieces, bracketed unless they bind at least as tightly as `level`."""
        pieces, binding = self.form(_bare(node))
        return pieces if binding >= level else _fenced(pieces, [node])

    def whole(self, node: Node, level: int = SUM) -> Piece:
        return row(self.at(node, level))

    def form(self, node: Node) -> tuple[Pieces, int]:
        match node:
            case Number(value):
                return [tag("mn", decimal(value))], ATOM
            case Numeral(digits):
                return [tag("mn", digits.replace("-", "−"))], ATOM
            case Name(name):
                return [self.name(name)], ATOM
            case Apply(op, (left, right)) if op in _RELATIONS:
                return self.at(left) + _after(infix(_RELATIONS[op]), self.at(right)), SUM
            case Apply("proportional", (left, right, *variables)):
                named = tag("mtext", "\xa0as functions of\xa0") + row(self.listed(variables))
                return [*self.at(left), *_after(infix("∝"), self.at(right)), named], SUM
            case Apply("Σ", (term,)):  # a sum whose range goes without saying
                return [row([tag("mo", "∑"), *self.at(term)])], PRODUCT
            case Apply("+", (first, *rest)):
                return self.at(first, NEGATION) + [piece for term in rest for piece in self.term(term)], SUM
            case Apply("neg", (value,)):
                return _after(tag("mo", "−", form="prefix"), self.at(value, PRODUCT)), NEGATION
            case Apply("*", factors):
                return self.product(factors), NEGATION if _is(factors[0], "neg") else PRODUCT
            case Apply("/", (top, bottom)):
                return self.quotient(top, bottom)
            case Apply("^", (base, exponent)):
                return self.raised(base, self.exponent(exponent)), POWER
            case Apply("inv", (base,)):
                return self.raised(base, row([tag("mo", "−"), tag("mn", "1")])), POWER
            case Apply("transpose", (base,)):
                return self.raised(base, tag("mo", "⊤", lspace="0", rspace="0")), POWER
            case Apply("factorial", (value,)):
                return [row([self.whole(value, ATOM), tag("mo", "!", lspace="0", rspace="0")])], POWER
            case Apply(op, args) if op in _OPEN_ENDED:
                return self.operator(op, *args), PRODUCT
        assert isinstance(node, Apply)
        return self.closed(node), ATOM

    def closed(self, node: Apply) -> Pieces:
        """The forms that carry their own brackets."""
        match node:
            case Apply("index", (base, index)):
                return [tag("msub", self.whole(base, ATOM), self.whole(index))]
            case Apply("sqrt", (value,)) if not _is_wide(value):
                return [tag("msqrt", self.whole(value))]
            case Apply("binomial", (top, bottom)):
                return _fenced([tag("mfrac", self.whole(top), self.whole(bottom), linethickness="0")], [node])
            case Apply("list", rows) if _is_matrix(node):
                cells = [[tag("mtd", self.whole(entry)) for entry in _bare(entries).children] for entries in rows]
                left, right = _marks("[]", stretchy="true")
                return [row([left, tag("mtable", *(tag("mtr", *line) for line in cells)), right])]
            case Apply("norm1", args):
                *first, last = self.listed(args, "‖‖")
                return [*first, tag("msub", row([last]), tag("mn", "1"))]
            case Apply(op, args) if op in _FENCES:
                return self.listed(args, _FENCES[op])
            case Apply(op, (order, value)) if op in _WITH_ORDER:
                head, args = tag("msub", tag("mi", _FUNCTIONS[op], mathvariant="normal"), self.whole(order)), (value,)
            case Apply("call", (Name(name), *_)):
                head, args = self.name(name), node.args[1:]
            case _:
                head, args = tag("mi", _FUNCTIONS.get(node.op, node.op), mathvariant="normal"), node.args
        return _after(head, self.listed(args))

    def parts(self, name: str) -> re.Match[str] | None:
        return None if name in self.as_typed else _NAME.fullmatch(name)

    def name(self, name: str) -> Piece:
        if not (parts := self.parts(name)):
            return tag("mi", name)
        symbol = tag("mi", LETTERS.get(parts["stem"], parts["stem"]))
        if index := parts["digits"] or parts["word"]:
            symbol = tag("msub", symbol, tag("mn" if parts["digits"] else "mi", index))
        primes = "′" * len(parts["primes"])
        return row([symbol, tag("mo", primes, lspace="0", rspace="0")]) if primes else symbol

    def listed(self, nodes: Sequence[Node], fences: str = "()") -> Pieces:
        return _fenced(_joined([self.at(node) for node in nodes], tag("mo", ",")), nodes, fences)

    def term(self, node: Node) -> Pieces:
        sign, value = ("−", _bare(node).children[0]) if _is(node, "neg") else ("+", node)
        return _after(infix(sign), self.at(value, PRODUCT))

    def product(self, factors: Sequence[Node]) -> Pieces:
        pieces: Pieces = []
        for place, factor in enumerate(factors):
            level = (NEGATION if _is(factor, "neg") else PRODUCT) if not place else POWER
            if _ends_open(factor):
                level = ATOM if place < len(factors) - 1 else min(level, PRODUCT)
            own = self.at(factor, level)
            pieces += _after(self.times(factors[place - 1], factor), own) if place else own
        return pieces

    def times(self, left: Node, right: Node) -> Piece:
        """A dot where a gap could be misread: as a function's argument, a longer name or number, or a mixed number."""
        while _is(left, "*", "neg"):
            left = _bare(left).children[-1]
        first = _bare(right.children[0] if _is(right, "^", "factorial", "inv", "transpose") else right)
        is_bracketed = _is(first, "+", "neg", "*") or _ends_open(first)
        is_word = any(isinstance(n, Name) and len(n.name) > 2 and n.name not in LETTERS for n in (_bare(left), first))
        could_call = isinstance(_bare(left), Name) or _is(left, "index")
        if isinstance(first, Number) or _is(first, "/") or is_word or (could_call and is_bracketed):
            return infix("⋅")
        return tag("mo", "\N{INVISIBLE TIMES}", lspace="0", rspace="0.14em")

    def quotient(self, top: Node, bottom: Node) -> tuple[Pieces, int]:
        if _is_wide(top) or _is_wide(bottom):
            above, below = (self.at(part, ATOM if _is(part, "/") else POWER) for part in (top, bottom))
            return above + _after(tag("mo", "/", lspace="0.1em", rspace="0.1em"), below), PRODUCT
        return [tag("mfrac", self.whole(top), self.whole(bottom))], POWER

    def exponent(self, node: Node) -> Piece:
        """A short fraction is slashed, since stacked it would be too small to read."""
        match _bare(node):
            case Apply("neg", (value,)) if _is(value, "/"):
                return row([tag("mo", "−"), self.exponent(value)])
            case Apply("/", (top, bottom)) if top.size == bottom.size == 1:
                return row([*self.at(top), tag("mo", "/", lspace="0", rspace="0"), *self.at(bottom)])
        return self.whole(node)

    def raised(self, base: Node, exponent: Piece) -> Pieces:
        match _bare(base):
            case Apply("index", (name, index)):
                return [tag("msubsup", self.whole(name, ATOM), self.whole(index), exponent)]
            case Name(name) if (parts := self.parts(name)) and parts["digits"] and not parts["primes"]:
                return [tag("msubsup", self.name(parts["stem"]), tag("mn", parts["digits"]), exponent)]
        *first, last = _fenced(self.at(base), [base]) if _is(base, "sqrt") else self.at(base, ATOM)
        return [*first, tag("msup", row([last]), exponent)]

    def operator(self, op: str, body: Node, variable: Node = INDEX, *limits: Node) -> Pieces:
        if op == "diff":
            partial = tag("mi", "∂")
            head = tag("mfrac", partial, row([partial, self.whole(variable)]))
            return _after(head, self.at(body, ATOM if _is(body, "/") else POWER))
        if op == "integral":
            head = tag("msubsup", tag("mo", "∫"), *map(self.whole, limits)) if limits else tag("mo", "∫")
            measure = row([tag("mspace", width="0.2em"), tag("mi", "d", mathvariant="normal"), self.whole(variable)])
            *first, last = _after(head, self.at(body, ATOM if _ends_open(body) else PRODUCT))
            return [*first, last + measure]
        low, high = limits or (ONE, DIMENSION)
        start = row([self.whole(variable), tag("mo", "="), self.whole(low)])
        head = tag("munderover", tag("mo", "∑" if op == "sum" else "∏"), start, self.whole(high))
        return _after(head, self.at(body, PRODUCT))
