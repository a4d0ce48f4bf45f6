"""What a question declares and assumes, checked and read."""

from __future__ import annotations

import numbers
import re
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
    ONE,
    SCALAR,
    ZERO,
    Apply,
    Dimension,
    Name,
    Node,
    Shape,
    Size,
    apply,
    conjuncts,
    for_every,
    is_statement,
    lengths_under,
    open_coordinates,
)

MATRIX_KINDS = ("spd", "symmetric", "invertible", "general")
_SCALAR_KINDS = {"spd": ">", "invertible": "!="}
_RETURNS = ("scalar", "vector")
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
    def dim(self) -> Dimension:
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

    def read_evidence(self, text: str, beside: Node = ZERO) -> Node:
        """A formula that a record brings in. An index in it that nothing binds must be used so in `beside`."""
        _refuse_loose_coordinates(tree := self.read(text), self, beside)
        return tree

    def assuming(self, *conditions: Node) -> Setting:
        return replace(self, conditions=tuple(dict.fromkeys([*self.conditions, *conditions])))


def declare(
    dim: object,
    vectors: Iterable[str] = (),
    matrices: Mapping[str, str] | None = None,
    functions: Mapping[str, str] | None = None,
) -> Setting:
    """A setting with these declarations.

    Among the vectors, `x[i]` is a family of them and `y: m` has the length m. A matrix is given as a kind, a
    shape such as `n x m`, or both. Where no size is stated it is n.
    """
    dimension, shapes, kinds = read_dim(dim), list[tuple[str, Shape]](), dict[str, str]()
    plain, families = set[str](), set[str]()
    for entry in vector_entries(vectors):
        head, _, length = (part.strip() for part in entry.partition(":"))
        name = _declared_name(head.partition("[")[0] if head.endswith("]") else head.rstrip("'′"))
        (families if head.endswith("]") else plain).add(name)
        if length == "1":
            raise InputError(f"vectors: {name} has the length 1, so it is a scalar; leave it undeclared")
        shapes.append((name, (_size(length or "n", dimension), 1)))
    for name, text in _entries("matrices", matrices, MATRIX_KINDS).items():
        shape, kinds[name] = _matrix(name, text, dimension)
        shapes.append((name, shape))
    returns = _entries("functions", functions, _RETURNS)
    for name, kind in returns.items():
        if kind not in _RETURNS:
            raise InputError(f"functions: {quoted(name)} is given as {quoted(kind)}; choose from {', '.join(_RETURNS)}")
    sizes = {size for _, shape in shapes for size in shape if isinstance(size, str)}
    roles, reshaped = Counter([*families, *plain, *kinds, *returns, *sizes]), Counter(name for name, _ in set(shapes))
    if twice := sorted({name for name, count in (roles | reshaped).items() if count > 1} | returns.keys() & ARITIES):
        raise InputError(f"{twice[0]} is declared twice, or is already a function")
    results: dict[str, Shape] = {name: SCALAR if kind == "scalar" else (dimension, 1) for name, kind in returns.items()}
    words = Vocabulary(dimension, frozenset(plain), frozenset(kinds), frozenset(families), results, dict(shapes))
    # A matrix of size 1 is a scalar, and its kind is a condition.
    relations = {name: _SCALAR_KINDS.get(kind) for name, kind in kinds.items() if words.shapes[name] == SCALAR}
    return Setting(words, kinds).assuming(*(apply(op, Name(name), ZERO) for name, op in relations.items() if op))


def _size(text: str, dimension: Size) -> Size:
    if text == DIMENSION.name:
        return dimension
    if text.isdecimal() and len(text) <= len(str(MAX_DIMENSION)) and 1 <= int(text) <= MAX_DIMENSION:
        return int(text)
    if not text.isidentifier() or text == INDEX.name or re.fullmatch(r"[A-Za-z][a-z]{2,}", text):
        names = "a short name such as m, d_in or N2 (but not i)"
        raise InputError(f"a size is {names}, or a number from 1 to {MAX_DIMENSION:,}, not {quoted(text)}")
    return _declared_name(text)


def _matrix(name: str, text: str, dimension: Size) -> tuple[Shape, str]:
    found = re.fullmatch(rf"(?:(\w+)(?: x | ?× ?)(\w+)\b)? ?({'|'.join(MATRIX_KINDS)})?", " ".join(text.split()))
    if not found or not found[0]:
        choices = f"choose from {', '.join(MATRIX_KINDS)}, or give a shape, as in 'n x m' or 'm x m spd'"
        raise InputError(f"matrices: {quoted(name)} is given as {quoted(text)}; {choices}")
    rows, columns, kind = _size(found[1] or "n", dimension), _size(found[2] or "n", dimension), found[3] or "general"
    if rows != columns and kind != "general":
        raise InputError(f"matrices: {name} is {rows} by {columns}, but only a square matrix is {kind}")
    return (rows, columns), kind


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
    used = {name for node in (subject, *conditions) for name in node.names | node.sizes}
    sizes = sorted(name for name in used if setting.words.is_size(name) and name != DIMENSION.name)
    fixed = subject.names.union(*(c.names for c in conditions if not _indices(c)), ["n", *sizes], setting.fixed)
    quantified = []
    for condition in conditions:
        for index in sorted(_indices(condition) - fixed):
            condition = for_every(Name(index), condition)
        quantified.append(condition)
    counts = [apply("integer", name) for node in [subject, *conditions] for name in _counts(node)]
    for node in [subject, *quantified]:
        _refuse_loose_coordinates(node, setting)
    _refuse_two_meanings([subject, *conditions])
    return setting.assuming(*quantified, *counts, *(c for size in sizes for c in size_conditions(size)))


def size_conditions(size: str) -> tuple[Node, Node]:
    return apply("integer", Name(size)), apply(">=", Name(size), ONE)


def read_dim(dim: object) -> Dimension:
    if isinstance(dim, str) and dim == "n":
        return "n"
    if isinstance(dim, numbers.Integral) and not isinstance(dim, bool) and 1 <= int(dim) <= MAX_DIMENSION:
        return int(dim)
    raise InputError(f'dim must be "n" or a whole number from 1 to {MAX_DIMENSION:,}, not {quoted(dim)}')


def assumptions(value: Any) -> list[str]:
    if len(texts := strings("assume", value)) > MAX_ASSUMPTIONS:
        raise InputError(f"there are more than {MAX_ASSUMPTIONS} assumptions")
    return texts


def vector_entries(value: Any) -> list[str]:
    """A mapping from names to lengths becomes entries such as `y: m`."""
    return strings(
        "vectors", [f"{name}: {size}" for name, size in value.items()] if isinstance(value, Mapping) else value
    )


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


def _entries(argument: str, given: object, usual: Sequence[str]) -> dict[str, str]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InputError(f"{argument} must map each name to one of {', '.join(usual)}, not {quoted(given)}")
    for name, kind in given.items():
        if not isinstance(name, str) or not isinstance(kind, str):
            raise InputError(f"{argument}: {quoted(name)} is given as {quoted(kind)}; choose from {', '.join(usual)}")
    return {_declared_name(name): kind for name, kind in given.items()}


def _is_new(name: str, body: Node, setting: Setting) -> bool:
    words = setting.words
    known = (words.vectors, words.matrices, words.vector_families, words.functions, words.definitions, body.names)
    is_taken = any(name in names for names in known) or words.is_size(name) or name == "I"
    return not is_taken and words.resolve(Name(name)) == Name(name)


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
    if len(names) != len(parameters) or any(map(setting.words.is_size, names)):
        raise FormulaError(f"the parameters of {name} must be distinct names other than n and the sizes", 0, text)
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


def _refuse_loose_coordinates(node: Node, setting: Setting, beside: Node = ZERO) -> None:
    """An index that nothing binds can only be the vector's own length."""
    for coordinate in open_coordinates(node):
        vector, name = coordinate.args[0], min(coordinate.args[1].names)
        if vector.shape[0] in lengths_under(Name(name), beside):
            continue
        if not setting.words.is_size(name):
            raise InputError(f"the coordinate index {name} stands outside any sum(...) or prod(...)")
        if vector.shape[0] != (reach := setting.dim if name == DIMENSION.name else name):
            raise InputError(f"the index {name} reaches {reach}, which is not the length of {show(vector)}")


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
