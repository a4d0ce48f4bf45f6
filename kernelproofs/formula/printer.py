"""A tree as plain text that reads back to the same meaning."""

from __future__ import annotations

from decimal import Decimal, localcontext
from fractions import Fraction

from kernelproofs.formula.functions import CONSTANTS
from kernelproofs.formula.tree import DIMENSION, INDEX, ONE, RELATIONS, UNPLACED, Apply, Name, Node, Number, apply

# How tightly a form binds, here and in typeset formulas.
SUM, NEGATION, PRODUCT, POWER, ATOM = range(5)


def show(node: Node) -> str:
    # Beside the gamma function, only the letter γ reads as the parameter.
    return _Printer("γ" if node.uses("gamma") else "gamma").at(node, SUM)


def decimal(value: Fraction) -> str:
    with localcontext(prec=value.numerator.bit_length() + value.denominator.bit_length()):
        return f"{Decimal(value.numerator) / value.denominator:f}"


class _Printer:
    def __init__(self, gamma: str) -> None:
        self.gamma = gamma

    def at(self, node: Node, level: int) -> str:
        """The text, bracketed unless it binds at least as tightly as `level`."""
        text, binding = self.text(node)
        return text if binding >= level else f"({text})"

    def listed(self, nodes: tuple[Node, ...] | list[Node]) -> str:
        return ", ".join(self.at(node, SUM) for node in nodes)

    def term(self, node: Node) -> str:
        match node:
            case Apply("neg", (value,)):
                return f" - {self.at(value, PRODUCT)}"
        return f" + {self.at(node, PRODUCT)}"

    def text(self, node: Node) -> tuple[str, int]:
        match node:
            case Number(value):
                return decimal(value), ATOM
            case Name(name):
                return self.gamma if name == "gamma" else name, ATOM
            case Apply("+", (first, *rest)):
                return self.at(first, NEGATION) + "".join(map(self.term, rest)), SUM
            case Apply("neg", (value,)):
                return f"-{self.at(value, PRODUCT)}", NEGATION
            case Apply("*" | "/" | "·" as op, (first, *rest)):
                negated = isinstance(first, Apply) and first.op == "neg"
                factors = [self.at(first, NEGATION if negated else PRODUCT), *(self.at(f, POWER) for f in rest)]
                return op.join(factors), NEGATION if negated else PRODUCT
            case Apply("^", (base, exponent)):
                return f"{self.at(base, ATOM)}^{self.at(exponent, ATOM)}", POWER
            case Apply(op, (left, right)) if op in (*RELATIONS, "=", "if"):
                return f"{self.at(left, SUM)} {op} {self.at(right, SUM)}", SUM
            case Apply("and", parts):
                return ("; " if node.uses("if") else " and ").join(self.at(part, SUM) for part in parts), SUM
            case Apply("integer", (value,)):
                return f"{self.at(value, SUM)} integer", SUM
            case Apply("forall", (condition, Name(index), *_)):
                return f"{self.at(condition, SUM)} for every {index}", SUM
            case Apply("I") if node.is_spelled_out or node.sizes - {DIMENSION.name, UNPLACED}:
                return f"I({node.shape[0]})", ATOM
            case Apply("()", (value,)):
                return self.text(value)
            case Apply("list", entries):
                return f"[{self.listed(entries)}]", ATOM
            case Apply("coordinate" | "member" | "index", (base, index)):
                return f"{self.at(base, ATOM)}[{self.at(index, SUM)}]", ATOM
            case Apply("entry", (base, index, *exponent)):
                return self.text(apply("*", base, apply("^", index, *exponent) if exponent else index))
            case Apply("call", (Name(name), *args)):
                return f"{name}({self.listed(args)})", ATOM
            case Apply("sum" | "prod" as op, (body, *limits)) if limits == [INDEX, ONE, DIMENSION]:
                if not node.is_spelled_out:
                    return f"{op}({self.at(body, SUM)})", ATOM
        assert isinstance(node, Apply)
        op = {"√": "sqrt", "|": "abs"}.get(node.op, node.op)
        return op if op in CONSTANTS else f"{op}({self.listed(node.args)})", ATOM
