"""Pairs brackets in the token stream, and tells opening bars from closing ones."""

from __future__ import annotations

from collections.abc import Iterator

from lark import Token
from lark.lark import PostLex

from kernelproofs.errors import FormulaError
from kernelproofs.formula.limits import MAX_BRACKETS

_CLOSER = {"_OPEN": "_CLOSE", "OPEN_LIST": "_CLOSE_LIST", "_INDEX": "_CLOSE_LIST", "OPEN_ANGLE": "_CLOSE_ANGLE"}
_ENDS_OPERAND = {*_CLOSER.values(), "BAR", "NAME", "NUMBER", "SUPERSCRIPT", "SUBSCRIPT", "TRANSPOSE", "BANG"}


def is_single_bar(token: str) -> bool:
    return token.startswith("|") and not token.startswith("||")


class Brackets(PostLex):
    """A bar closes when it follows an operand and the innermost open bracket is a bar like it."""

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        opened: list[Token] = []
        previous = ""
        for token in stream:
            if token.type == "OPEN_LIST" and previous == "NAME":
                token = token.update("_INDEX")
            elif token.type == "BAR" and not (previous in _ENDS_OPERAND and opened and _same_bar(opened[-1], token)):
                token = token.update("OPEN_BAR")
            if token.type in _CLOSER or token.type == "OPEN_BAR":
                opened.append(token)
                if len(opened) > MAX_BRACKETS:
                    raise FormulaError(f"brackets are nested more than {MAX_BRACKETS} deep", token.start_pos)
            elif token.type in _CLOSER.values() or token.type == "BAR":
                if not opened or _CLOSER.get(opened.pop().type, "BAR") != token.type:
                    raise FormulaError(f"this '{token}' has no matching opening bracket", token.start_pos)
            previous = token.type
            yield token
        if opened:
            hint = "; between two single bars, as in |a| |b|, leave a space" if opened[-1].type == "OPEN_BAR" else ""
            raise FormulaError(f"this '{opened[-1]}' is never closed{hint}", opened[-1].start_pos)


def _same_bar(opening: Token, token: Token) -> bool:
    return opening.type == "OPEN_BAR" and is_single_bar(opening) == is_single_bar(token)
