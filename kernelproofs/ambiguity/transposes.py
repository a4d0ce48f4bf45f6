"""`^T` and a prime, where they may be a transpose. Literally they are a power of a scalar and another name."""

from __future__ import annotations

from collections.abc import Iterator

from kernelproofs.ambiguity.asked import Asked, parts_of
from kernelproofs.ambiguity.doubts import Doubt, Weight, on_name
from kernelproofs.formula.tree import Apply, Name, Node

_LINEAR = ("+", "*", "/", "neg", "()", "inv", "transpose", "^", "index", "sum")


def is_only_a_mark(asked: Asked) -> bool:
    """Whether T stands nowhere but after `^`, and nothing is said about it."""
    return asked.is_open("T") and all(place[-1].kind == "_POWER" for place in asked.uses.get("T", ()))


def powers(asked: Asked) -> Iterator[Doubt]:
    """After a scalar that is made of vectors, as in (x^T*y)^T, or after a vector in one dimension."""
    mark = Name("T")
    if not asked.is_open("T") or not any(power.args[1] == mark for power in asked.typed_parts("^")):
        return
    bases = [power.args[0] for tree in asked.written_out for power in parts_of(tree, "^") if power.args[1] == mark]
    if asked.dim == 1:
        bases = [base for base in bases if base.names - asked.bounded]
    else:
        bases = [base for base in bases if base.names & asked.arrays]
    if bases:
        is_plain = is_only_a_mark(asked) and all(map(_is_linear_algebra, bases))
        weight = Weight.MEANT if is_plain else Weight.COMMON if is_only_a_mark(asked) else Weight.POSSIBLE
        advice, literally = "for a transpose, write ᵀ or transpose(...)", 'for a power, assume "T scalar"'
        marks = [place for place in asked.uses.get("T", ()) if place[-1].kind == "_POWER"]
        other = asked.respelled({word: text for place in marks for word, text in ((place[-1], ""), (place[0], "ᵀ"))})
        yield Doubt(weight, asked.first("T"), other, advice, literally)


def _is_linear_algebra(node: Node) -> bool:
    if not isinstance(node, Apply):
        return isinstance(node, Name)
    return node.op == "call" or (node.op in _LINEAR and any(map(_is_linear_algebra, node.args)))


def primes(asked: Asked) -> Iterator[Doubt]:
    known = asked.declared.words
    primed = [name for name in asked.uses if name.endswith("'") and name not in {*asked.defined, *asked.scalars}]
    primed = [name for name in primed if name not in {*asked.variables, *asked.symbols}]
    arrays = [name for name in primed if name[:-1] in asked.arrays | asked.defined or name[0].isupper()]
    other = asked.renamed({name: f"{name[:-1]}ᵀ" for name in arrays})
    for name in primed:
        stem, word = name[:-1], asked.first(name)
        readings = f"for the transpose, write {stem}^T", "otherwise choose a name without a prime"
        if name in arrays and not asked.reads and other.reads and not _loses_a_point(other):
            yield Doubt(Weight.MEANT, word, other, *readings)
        elif stem in asked.defined or stem in known.functions:
            advice = f"for a derivative, write diff({stem}, ...) with its variable, and for a transpose {stem}^T"
            yield on_name(asked, name, Weight.COMMON, advice)
        elif stem in known.matrices or (name in arrays and asked.is_open(name)):
            yield Doubt(Weight.COMMON, word, other, *readings)
        elif _is_before_a_factor(asked, name) and (asked.dim == 1 or asked.is_open(name)):
            yield Doubt(Weight.POSSIBLE, word, asked.renamed({own: f"{own[:-1]}ᵀ" for own in primed}), *readings)


def _loses_a_point(transposed: Asked) -> bool:
    """In the kernel x'*x, the prime marks the second point."""
    return transposed.is_kernel and "z" not in transposed.literal[0].names


def _is_before_a_factor(asked: Asked, name: str) -> bool:
    """As in x'*y. A second value of a scalar, as in t - t', also stands elsewhere."""
    return not asked.is_kernel and all(p[1].value == "*" or p[1].kind == "NAME" for p in asked.uses[name])
