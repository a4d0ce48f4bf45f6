"""Text to an untyped tree. Nothing here, or after it, evaluates the text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from kernelproofs.errors import FormulaError
from kernelproofs.formula.brackets import Brackets, is_single_bar
from kernelproofs.formula.functions import ALIASES, ARITIES
from kernelproofs.formula.limits import MAX_CHARACTERS, MAX_DIGITS, checked
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Apply, Name, Node, Number, conjuncts, is_statement

_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "′": "'", "∞": "oo", "λ": "lambda", "Λ": "Lambda", "ς": "sigma"}
_FOREIGN = {
    ".": "write dot(x, z) for x.z, A^T for A.T, and exp for np.exp. No operation works entry by entry",
    "@%": "* multiplies matrices, and dot(x, z) vectors",
    "'′": "write ^T for a transpose, and diff(f, t) for a derivative",
    "∂∇": "write diff(f, w)",
    "∫": "write integral(f, t, a, b)",
    "∑∏": "write sum(e, i, 1, m) or prod(e, i, 1, m)",
    "½¼¾⅓": "write the fraction with /",
    "{}": "group with ( and ), and index with [ and ]",
    "∀": "a condition on a[i] holds for every i without it",
}
_SAID_OF_NAMES = re.compile(r"\s*+(?:[\w'′]++\s*+,\s*+)*+[\w'′]++\s++(?:scalars?|fixed)\s*+")


class Word(NamedTuple):
    """A token at `start` to `end` of `text`. `kind` is its terminal in the grammar, and `value` its plain spelling."""

    kind: str
    value: str
    text: str
    start: int
    end: int

    @property
    def typed(self) -> str:
        return self.text[self.start : self.end]


@lru_cache(maxsize=512)
def parse(text: str) -> Node:
    """The tree of a formula, a comparison, a definition, `e integer`, `a, b scalar` or `a, b fixed`.

    Besides the operators of `Apply`, it may hold `()` for brackets, `·` for a product whose kind
    depends on shapes, `|` for single bars, `=`, `√`, `index` and `entry`. `resolve` gives those their meanings.
    """
    with _reading(text):
        if _SAID_OF_NAMES.fullmatch(text) and (said := words(text)[-1]).kind == "SAID":
            names = (Name(word.value, position=word.start) for word in words(text) if word.kind == "NAME")
            return Apply(said.value.removesuffix("s"), tuple(names), position=0)
        tree: Any = _parser().parse(text)
    assert isinstance(tree, Node)
    return tree


@lru_cache(maxsize=512)
def words(text: str) -> tuple[Word, ...]:
    """The tokens of a text, which need not be a formula."""
    with _reading(text):
        lexer: Any = _parser().parse_interactive(text).lexer_thread
        tokens = list(lexer.lex(None))
    if _SAID_OF_NAMES.fullmatch(text) and all(token.type in ("NAME", "COMMA") for token in tokens):
        tokens[-1] = tokens[-1].update("SAID")  # elsewhere these two words are ordinary names
    return tuple(
        Word(t.type, _spelled(t) if t.type in ("NAME", "FUNCTION") else str(t), text, t.start_pos, t.end_pos)
        for t in tokens
    )


@contextmanager
def _reading(text: str) -> Iterator[None]:
    """Refuses a text of the wrong length, and turns Lark's errors into ours."""
    if len(text) > MAX_CHARACTERS:
        raise FormulaError(f"the formula is longer than {MAX_CHARACTERS:,} characters")
    if not text.strip():
        raise FormulaError("the formula is empty")
    try:
        yield
    except FormulaError as error:
        raise error.within(text) from None
    except UnexpectedCharacters as error:
        hint = next((f"; {hint}" for characters, hint in _FOREIGN.items() if error.char in characters), "")
        reason = f"{error.char!r} is not part of the formula language{hint}"
        raise FormulaError(reason, error.pos_in_stream, text) from None
    except UnexpectedToken as error:
        if error.token.type == "$END":
            raise FormulaError("the formula ends too soon", len(text), text) from None
        raise FormulaError(f"'{error.token[:40]}' cannot come here", error.token.start_pos, text) from None


def with_products_marked(text: str) -> str:
    """With `*` before each square bracket that follows a closing one. In a stored record it is a factor."""
    for before, word in reversed(list(pairwise(words(text)))):
        if word.kind == "OPEN_LIST" and before.kind in ("_CLOSE", "_CLOSE_LIST", "TRANSPOSE"):
            text = f"{text[: word.start]}*{text[word.start :]}"
    return text


@cache
def _parser() -> Lark:
    grammar = files(__package__).joinpath("formula.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", postlex=Brackets(), transformer=_Builder())


def _spelled(text: str) -> str:
    """`σ₁` as `sigma1`."""

    def letter(character: str) -> str:
        if character in _SPELLINGS or character.isascii():
            return _SPELLINGS.get(character, character)
        word = unicodedata.name(character).split()[-1]
        return word.capitalize() if character.isupper() else word.lower()

    return "".join(map(letter, unicodedata.normalize("NFKC", text)))


def _apply(op: str, args: Sequence[Node], where: Token | Node) -> Node:
    position = where.start_pos if isinstance(where, Token) else where.position
    return checked(Apply(op, tuple(args), position=position))


def _join(op: str, args: Sequence[Node]) -> Node:
    return args[0] if len(args) == 1 else _apply(op, args, args[0])


def _number(digits: str, position: int | None) -> Node:
    _, _, exponent = digits.lower().partition("e")
    if len(digits) > MAX_DIGITS or abs(int(exponent or 0)) > MAX_DIGITS:
        raise FormulaError(f"this number has more than {MAX_DIGITS:,} digits", position)
    return Number(Fraction(Decimal(digits)), position=position)


def _statement(node: Node) -> Node:
    if not is_statement(node):
        raise FormulaError("a comparison must come here", node.position)
    return node


def _refuse_ambiguous_divisor(top: Node, divisor: Node) -> None:
    while isinstance(divisor, Apply) and divisor.op == "neg":
        (divisor,) = divisor.args
    if isinstance(divisor, Apply) and divisor.op == "*":
        first, *rest = divisor.args
        whole = _apply("/", [top, divisor], top)
        part = _apply("*", [_apply("/", [top, first], top), *rest], top)
        if isinstance(top, Name) and isinstance(first, Name) and top.name == first.name[0] == "d":
            raise FormulaError(f"for a derivative, write diff(..., {first.name[1:41]})", top.position)
        raise FormulaError(f"ambiguous: write {show(whole)} or {show(part)}", divisor.position)


def _entry(left: Node, right: Node) -> Node | None:
    """For `(...)[j]` or `(...)[j]^2`. Square brackets also group, so only shapes tell an index from a factor."""
    if not isinstance(left, Apply) or left.op in ("^", "√", "factorial"):
        return None
    match right:
        case Apply("list", (Name() | Number() as index,)):
            return _apply("entry", [left, index], right)
        case Apply("^", (Apply("list", (Name() | Number() as index,)) as bracket, exponent)):
            return _apply("entry", [left, index, exponent], bracket)
    return None


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    def statement(self, *parts: Any) -> Node:
        links = zip(parts[1::2], pairwise(parts[::2]), strict=True)
        return _join("and", [_apply(_spelled(relation.lstrip(":")), sides, relation) for relation, sides in links])

    def conjunction(self, *parts: Node) -> Node:
        return _join("and", [part for whole in map(_statement, parts) for part in conjuncts(whole)])

    clauses = conjunction

    def conditional(self, conclusion: Node, hypothesis: Node) -> Node:
        return _apply("if", [_statement(conclusion), _statement(hypothesis)], conclusion)

    def integer(self, value: Node) -> Node:
        return _apply("integer", [value], value)

    def sum(self, first: Node, *rest: Any) -> Node:
        return _join("+", [first, *map(self.sign, rest[::2], rest[1::2])])

    def sign(self, token: Token, value: Node) -> Node:
        return value if token == "+" else _apply("neg", [value], token)

    def product(self, first: Node, *rest: Any) -> Node:
        factors = [first]
        for operator, value in zip(rest[::2], rest[1::2], strict=True):
            if operator == "/":
                _refuse_ambiguous_divisor(_join("*", factors), value)
                factors = [_apply("/", [_join("*", factors), value], operator)]
            elif operator in "·⋅∙":
                factors = [_apply("·", [_join("*", factors), value], operator)]
            else:
                factors.append(value)
        return _join("*", factors)

    def juxtaposed(self, *factors: Node) -> Node:
        for left, right in pairwise(factors):
            match left, right:
                case ((Name(name) | Apply("^", (Name(name), _))), _) if name in ARITIES and name != "gamma":
                    raise FormulaError(f"a function's brackets follow its name: write {name}(...)", left.position)
                case Apply("√", (Number() as value,)), Name("pi"):
                    readings = f"sqrt({show(value)}*pi) or sqrt({show(value)})*pi"
                    raise FormulaError(f"ambiguous: write {readings}", left.position)
        joined = [factors[0]]
        for factor in factors[1:]:
            if (entry := _entry(joined[-1], factor)) is None:
                joined.append(factor)
            else:
                joined[-1] = entry
        return _join("*", joined)

    def power(self, base: Node, exponent: Node) -> Node:
        return _apply("^", [base, exponent], base)

    def superscript(self, base: Node, token: Token) -> Node:
        text = unicodedata.normalize("NFKC", token.removeprefix("⁻"))
        exponent = _number(text, token.start_pos) if text.isdigit() else Name(text, position=token.start_pos)
        return self.power(base, _apply("neg", [exponent], token) if token.startswith("⁻") else exponent)

    def subscript(self, base: Node, token: Token) -> Node:
        return self.index(base, self.name(token))

    def index(self, base: Node, index: Node) -> Node:
        return _apply("index", [base, index], base)

    def transpose(self, base: Node, token: Token) -> Node:
        return _apply("transpose", [base], token)

    def factorial(self, value: Node) -> Node:
        if isinstance(value, Apply) and value.op == "factorial":
            raise FormulaError("ambiguous: for the factorial of a factorial, write (k!)!", value.position)
        return _apply("factorial", [value], value)

    def root(self, token: Token, value: Node) -> Node:
        return _apply("√", [value], token)

    def number(self, token: Token) -> Node:
        return _number(token, token.start_pos)

    def name(self, token: Token) -> Node:
        return Name(_spelled(token), position=token.start_pos)

    def arguments(self, *values: Node) -> tuple[Node, ...]:
        return values

    def call(self, token: Token, args: tuple[Node, ...]) -> Node:
        name = _spelled(token)
        if ALIASES.get(name, name) in ARITIES:
            return _apply(ALIASES.get(name, name), args, token)
        return _apply("call", [Name(name, position=token.start_pos), *args], token)

    def group(self, value: Node) -> Node:
        return _apply("()", [value], value)

    def list(self, token: Token, entries: tuple[Node, ...]) -> Node:
        return _apply("list", entries, token)

    def inner(self, token: Token, left: Node, right: Node) -> Node:
        return _apply("dot", [left, right], token)

    def bars(self, opening: Token, value: Node, closing: Token) -> Node:
        if opening[-1] in "12₁₂":
            raise FormulaError("a norm's subscript belongs after its closing bars", opening.start_pos)
        return _apply("norm1" if closing[-1] in "1₁" else "|" if is_single_bar(closing) else "norm", [value], opening)
