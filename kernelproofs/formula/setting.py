"""What a question declares and assumes, checked and read."""

from __future__ import annotations

import numbers
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from kernelproofs import budget
from kernelproofs.errors import FormulaError, InputError
from kernelproofs.formula.functions import ARITIES
from kernelproofs.formula.limits import MAX_DIMENSION, MAX_LISTED, constant
from kernelproofs.formula.parser import parse
from kernelproofs.formula.printer import show
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.resolve import Definition, Vocabulary
from kernelproofs.formula.tree import (
    BINDERS,
    DIMENSION,
    INDEX,
    SCALAR,
    ZERO,
    Apply,
    Name,
    Node,
    Shape,
    Size,
    apply,
    conjuncts,
    is_statement,
)

MATRIX_KINDS = ("spd", "symmetric", "invertible", "general")
MAX_ASSUMPTIONS = 500


@dataclass(frozen=True)
class Setting:
    """The vocabulary, the kind of each matrix, and the conditions that hold throughout.

    A condition is a comparison, `e integer`, or one of those under `forall` for each free index.
    `fixed` holds the names that are said to be `scalar` or `fixed`, so none of them is such an index.
    """

    words: Vocabulary
    kinds: Mapping[str, str]
    conditions: tuple[Node, ...] = ()
    fixed: frozenset[str] = frozenset()

    @property
    def dim(self) -> Size:
        return self.words.dim

    def read(self, text: str) -> Node:
        """The typed tree of a formula or statement."""
        return self.resolve(parse(text), text)

    def resolve(self, parsed: Node, text: str) -> Node:
        budget.tick(0)  # a record may hold any number of formulas
        try:
            _refuse_ambiguous_gamma(parsed, text)
            return self.words.resolve(parsed)
        except FormulaError as error:
            raise error.within(text) from None

    def assuming(self, *conditions: Node) -> Setting:
        return replace(self, conditions=tuple(dict.fromkeys([*self.conditions, *conditions])))


def declare(
    dim: object,
    vectors: Iterable[str] = (),
    matrices: Mapping[str, str] | None = None,
    functions: Mapping[str, str] | None = None,
) -> Setting:
    """A setting with these declarations. `x[i]` among the vectors declares a family of them."""
    size = read_dim(dim)
    entries = strings("vectors", vectors)
    families = [_declared_name(entry.partition("[")[0]) for entry in entries if entry.endswith("]")]
    plain = [_declared_name(entry.rstrip("'′")) for entry in entries if not entry.endswith("]")]
    kinds = _choices("matrices", matrices, MATRIX_KINDS)
    returns = _choices("functions", functions, ("scalar", "vector"))
    names = Counter([*set(families), *set(plain), *kinds, *returns])
    if twice := sorted({name for name in names if names[name] > 1} | returns.keys() & ARITIES.keys()):
        raise InputError(f"{twice[0]} is declared twice, or is already a function")
    shapes: dict[str, Shape] = {name: SCALAR if kind == "scalar" else (size, 1) for name, kind in returns.items()}
    setting = Setting(Vocabulary(size, frozenset(plain), frozenset(kinds), frozenset(families), shapes), kinds)
    if size != 1:
        return setting
    # In one dimension a matrix is a scalar, and its kind is a condition.
    relation = {"spd": ">", "invertible": "!="}
    return setting.assuming(*(apply(relation[k], Name(name), ZERO) for name, k in kinds.items() if k in relation))


def define(setting: Setting, assume: Sequence[str]) -> tuple[Setting, list[str]]:
    """The setting with the definitions among `assume` (`D = ...`), and the other assumptions."""
    others = []
    for text in assumptions(assume):
        match parse(text):
            case Apply("scalar" | "fixed") as said:
                setting = _with_fixed(setting, said, text)
            case Apply("=", (Name(name), body)) if _is_new(name, body, setting):
                setting = _with_definition(setting, name, (), body, text)
            case Apply("=", (Apply("call", (Name(name), *parameters)), body)) if _is_new(name, body, setting):
                setting = _with_definition(setting, name, parameters, body, text)
            case Apply("==", (Name(name), body)) if _is_new(name, body, setting) and _is_shaped(body, text, setting):
                setting = _with_definition(setting, name, (), body, text)
            case _:
                others.append(text)
    return setting, others


def assume(setting: Setting, texts: Sequence[str], subject: Node) -> Setting:
    """The setting with these conditions, and those that the `subject` of the question implies."""
    conditions = [part for text in texts for part in _conditions(setting, text)]
    fixed = subject.names.union(*(c.names for c in conditions if not _indices(c)), [DIMENSION.name], setting.fixed)
    quantified = []
    for condition in conditions:
        for index in sorted(_indices(condition) - fixed):
            condition = apply("forall", condition, Name(index))
        quantified.append(condition)
    counts = [apply("integer", name) for node in [subject, *conditions] for name in _counts(node)]
    for node in [subject, *quantified]:
        _refuse_loose_coordinates(node, setting.dim, {DIMENSION: "forall"})
    _refuse_two_meanings([subject, *conditions])
    return setting.assuming(*quantified, *counts)


def read_dim(dim: object) -> Size:
    if isinstance(dim, str) and dim == "n":
        return "n"
    if isinstance(dim, numbers.Integral) and not isinstance(dim, bool) and 1 <= int(dim) <= MAX_DIMENSION:
        return int(dim)
    raise InputError(f'dim must be "n" or a whole number from 1 to {MAX_DIMENSION:,}, not {quoted(dim)}')


def assumptions(value: Any) -> list[str]:
    if len(texts := strings("assume", value)) > MAX_ASSUMPTIONS:
        raise InputError(f"there are more than {MAX_ASSUMPTIONS} assumptions")
    return texts


def strings(argument: str, value: Any) -> list[str]:
    """A list of strings from a collection of them, or from a single one."""
    given = () if value is None else [value] if isinstance(value, str) else value
    try:
        entries = list(islice(given, MAX_LISTED + 1))
    except TypeError:
        entries = [value]
    if not all(isinstance(entry, str) for entry in entries):
        raise InputError(f"{argument} must be a list of strings, not {quoted(value)}")
    if len(entries) > MAX_LISTED:
        raise InputError(f"{argument} has more than {MAX_LISTED:,} entries")
    return entries


def _declared_name(text: str) -> str:
    match parse(text):
        case Name(name) if name not in ("n", "pi", "oo", "I") and "'" not in name:
            return name
    raise InputError(f"{quoted(text)} cannot be declared: it is not a plain name, or it is reserved (n, pi, oo, I)")


def _choices(argument: str, given: object, allowed: Sequence[str]) -> dict[str, str]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InputError(f"{argument} must map each name to one of {', '.join(allowed)}, not {quoted(given)}")
    for name, kind in given.items():
        if not isinstance(name, str) or not isinstance(kind, str) or kind not in allowed:
            raise InputError(f"{argument}: {quoted(name)} is given as {quoted(kind)}; choose from {', '.join(allowed)}")
    return {_declared_name(name): kind for name, kind in given.items()}


def _is_new(name: str, body: Node, setting: Setting) -> bool:
    words = setting.words
    known = (words.vectors, words.matrices, words.vector_families, words.functions, words.definitions, body.names)
    return not any(name in names for names in known) and words.resolve(Name(name)) == Name(name) != DIMENSION


def _is_shaped(body: Node, text: str, setting: Setting) -> bool:
    return setting.resolve(body, text).shape != SCALAR


def _with_fixed(setting: Setting, said: Apply, text: str) -> Setting:
    words = setting.words
    shaped = said.names & {*words.vectors, *words.matrices, *words.vector_families, "I"}
    if shaped and said.op == "scalar":
        raise FormulaError(f"{min(shaped)} is a vector or a matrix, so it cannot be a scalar", 0, text)
    return replace(setting, fixed=setting.fixed | said.names)


def _with_definition(setting: Setting, name: str, parameters: Sequence[Node], body: Node, text: str) -> Setting:
    names = tuple(dict.fromkeys(parameter.name for parameter in parameters if isinstance(parameter, Name)))
    if len(names) != len(parameters) or "n" in names:
        raise FormulaError(f"the parameters of {name} must be distinct names other than n", 0, text)
    if name == INDEX.name:
        raise FormulaError("i is the index of coordinates, so it cannot be defined", 0, text)
    for earlier, definition in setting.words.definitions.items():
        if name in definition.body.names - set(definition.parameters):
            raise FormulaError(f"{name} is defined after {earlier}, which uses it; define it first", 0, text)
    definitions = {**setting.words.definitions, name: Definition(names, body, text, setting.words)}
    return replace(setting, words=replace(setting.words, definitions=definitions))


def _conditions(setting: Setting, text: str) -> tuple[Node, ...]:
    match setting.read(text):
        case condition if is_statement(condition) and not condition.uses("if", "proportional"):
            return conjuncts(condition)
    raise FormulaError('an assumption is a comparison such as "c >= 0", or "d integer", or a definition', 0, text)


def _indices(node: Node) -> frozenset[str]:
    """Free names that stand alone as an index."""
    indexed = [part.args[1] for part in node.walk() if isinstance(part, Apply) and part.op in ("member", "coordinate")]
    return node.names & {index.name for index in indexed if isinstance(index, Name)}


def _counts(node: Node) -> list[Name]:
    """Free names that a sum's limit makes whole numbers: `m` in `m` or `m - 1`."""
    found = [_counts(child) for child in node.children]
    if isinstance(node, Apply) and node.op in BINDERS:
        found[0] = [name for name in found[0] if name != node.args[1]]
    for limit in node.args[2:] if isinstance(node, Apply) and node.op in ("sum", "prod") else ():
        terms = limit.args if isinstance(limit, Apply) and limit.op == "+" else (limit,)
        match [term for term in terms if (value := constant(term)) is None or value.denominator != 1]:
            case [Name() as name] | [Apply("neg", (Name() as name,))] if name != DIMENSION:
                found.append([name])
    return [name for names in found for name in names]


def _refuse_loose_coordinates(node: Node, dim: Size, binders: Mapping[Node, str]) -> None:
    """A sum has checked its limits against the vector. `n` and `forall` reach `dim`, so they need that length."""
    match node:
        case Apply("coordinate", (vector, Name(name) as index)):
            if index not in binders:
                raise InputError(f"the coordinate index {name} stands outside any sum(...) or prod(...)")
            if binders[index] == "forall" and vector.shape[0] != dim:
                raise InputError(f"the index {name} reaches {dim}, which is not the length of {show(vector)}")
        case Apply(op, (_, index, *_)) if op in BINDERS:
            binders = {**binders, index: op}
    for child in node.children:
        _refuse_loose_coordinates(child, dim, binders)


def _refuse_two_meanings(nodes: list[Node]) -> None:
    parts = [part for node in nodes for part in node.walk()]
    signatures: dict[Node, list[Shape]] = {}
    for call in (part for part in parts if isinstance(part, Apply) and part.op == "call"):
        shapes = [arg.shape for arg in call.args[1:]]
        if signatures.setdefault(call.args[0], shapes) != shapes:
            raise InputError(f"{show(call.args[0])} is called with arguments of different numbers or shapes")
    heads = Counter(part.args[0] for part in parts if isinstance(part, Apply) and part.op == "member")
    uses = Counter(part for part in parts if isinstance(part, Name))
    for head, count in heads.items():
        if isinstance(head, Name) and uses[head] > count:
            raise InputError(
                f"{head.name} is used both with an index and without; declare it as a vector or rename one"
            )


def _refuse_ambiguous_gamma(parsed: Node, text: str) -> None:
    """The letter γ is never the function, but the word can be."""
    parameters = (node for node in parsed.walk() if node == Name("gamma")) if "gamma" in parsed.names else ()
    if any(text.startswith("gamma", node.position) for node in parameters):
        for node in parsed.walk():
            if isinstance(node, Apply) and node.op == "gamma":
                readings = "write gamma*(...) for a product, or name the parameter γ to keep the function"
                raise FormulaError(f"ambiguous: gamma is also a parameter; {readings}", node.position)
