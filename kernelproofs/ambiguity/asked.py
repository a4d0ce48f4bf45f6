"""A question as typed, with what its words and its literal reading show."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from kernelproofs.errors import InputError
from kernelproofs.formula import setting as settings
from kernelproofs.formula.claim import read_claim
from kernelproofs.formula.functions import CONSTANTS, SCALAR_FUNCTIONS
from kernelproofs.formula.kernel import POINTS, read_kernel, second_point
from kernelproofs.formula.parser import Word, parse, words
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import Apply, Dimension, Name, Node, conjuncts, map_children, substitute
from kernelproofs.readers.source import Source
from kernelproofs_solvers.lazy import cached_property

ORDERS = ("<", "<=", ">", ">=")
STARTS_OPERAND = ("NAME", "FUNCTION", "_OPEN", "OPEN_LIST", "OPEN_BAR", "OPEN_ANGLE", "ROOT")
ENDS_OPERAND = ("NAME", "_CLOSE", "_CLOSE_LIST", "_CLOSE_ANGLE", "BAR", "SUPERSCRIPT", "SUBSCRIPT", "BANG")
ATTACHED = ("_POWER", "SUPERSCRIPT", "BANG")  # these take only the operand just before them
# How each kind of word changes the depth of brackets.
NESTING = dict.fromkeys(["_OPEN", "_INDEX", "OPEN_LIST", "OPEN_ANGLE", "OPEN_BAR"], 1)
NESTING |= dict.fromkeys(["_CLOSE", "_CLOSE_LIST", "_CLOSE_ANGLE", "BAR"], -1)
_ARITHMETIC = ("+", "*", "/", "^", "neg", "()", "√", "min", "max", *SCALAR_FUNCTIONS)
_NO_WORD = Word("", "", "", -1, -1)


@dataclass(frozen=True)
class WordInText:
    """A word in its text: `place[-1]` is the word before it, and `place[1]` the one after."""

    row: tuple[Word, ...]
    at: int

    def __getitem__(self, offset: int) -> Word:
        return self.row[self.at + offset] if 0 <= self.at + offset < len(self.row) else _NO_WORD

    def closing(self, offset: int) -> Word:
        """The bracket that closes the one at `offset`."""
        return self[offset + len(self.inside(offset)) + 1]

    def after_bracket(self, offset: int) -> Word:
        return self[offset + len(self.inside(offset)) + 2]

    def inside(self, offset: int) -> tuple[Word, ...]:
        """The words after the bracket at `offset`, up to the one that closes it."""
        start, depth = self.at + offset, 0
        for at in range(start, len(self.row)):
            if not (depth := depth + NESTING.get(self.row[at].kind, 0)):
                return self.row[start + 1 : at]
        return self.row[start + 1 :]


@dataclass(frozen=True)
class Asked:
    """A claim, or with a `domain`, a kernel. The names in `symbols` came from objects, so they are not misspelt."""

    claim: str
    assume: tuple[str, ...] = ()
    dim: Dimension = "n"
    vectors: tuple[str, ...] = ()
    matrices: tuple[tuple[str, str], ...] = ()
    functions: tuple[tuple[str, str], ...] = ()
    domain: str | None = None
    symbols: frozenset[str] = frozenset()

    @classmethod
    def of(cls, question: Mapping[str, Any], symbols: Iterable[str] = ()) -> Asked:
        """From the fields of a record, which are checked."""
        vectors, dim = settings.vector_entries(question.get("vectors")), settings.read_dim(question["dim"])
        settings.declare(dim, vectors, question.get("matrices"), question.get("functions"))
        matrices, functions = (tuple((question.get(key) or {}).items()) for key in ("matrices", "functions"))
        assume, domain = tuple(settings.assumptions(question.get("assume"))), question.get("domain")
        return cls(question["claim"], assume, dim, tuple(vectors), matrices, functions, domain, frozenset(symbols))

    @classmethod
    def kernel(cls, source: Source, dim: object, domain: object, assume: object) -> Asked:
        given = [*settings.strings("assume", assume), *source.assume]
        fields = {"claim": source.text, "dim": source.dimension(dim), "domain": source.domain(domain), "assume": given}
        return cls.of(fields, source.symbols)

    @classmethod
    def identity(cls, source: Source, **options: Any) -> Asked:
        """`options` are those of `prove`. They can give a kind to a matrix that the source declares."""
        own = cls.of({**options, "claim": source.text, "dim": source.dim or options["dim"]}, source.symbols)
        vectors, matrices = dict.fromkeys(own.vectors + source.vectors), {**source.matrices, **dict(own.matrices)}
        return replace(own, assume=own.assume + source.assume, vectors=tuple(vectors), matrices=(*matrices.items(),))

    @property
    def question(self) -> dict[str, Any]:
        """The fields of its record."""
        fields: dict[str, Any] = {"claim": self.claim, "dim": self.dim}
        if self.is_kernel:
            return {**fields, "domain": self.domain, "assume": list(self.assume)}
        fields |= {"vectors": list(self.vectors), "matrices": dict(self.matrices), "assume": list(self.assume)}
        return {**fields, "functions": dict(self.functions)} if self.functions else fields

    @property
    def is_kernel(self) -> bool:
        return self.domain is not None

    # Its words. These are known even if the texts are no formulas.

    @property
    def texts(self) -> tuple[str, ...]:
        return self.claim, *self.assume

    @cached_property
    def places(self) -> list[WordInText]:
        return [WordInText(row, at) for row in map(words, self.texts) for at in range(len(row))]

    @cached_property
    def uses(self) -> dict[str, list[WordInText]]:
        """Where each name stands, in the order of first use."""
        found: dict[str, list[WordInText]] = {}
        for place in self.places:
            if place[0].kind == "NAME":
                found.setdefault(place[0].value, []).append(place)
        return found

    def first(self, name: str) -> Word:
        return self.uses[name][0][0] if name in self.uses else self.places[0][0]

    def respelled(self, changes: Mapping[Word, str]) -> Asked:
        """With other text in the place of these words."""

        def rewritten(text: str) -> str:
            pieces, done = [], 0
            for word in words(text):
                if word in changes:
                    pieces += [text[done : word.start], changes[word]]
                    done = word.end
            return "".join([*pieces, text[done:]])

        return replace(self, claim=rewritten(self.claim), assume=tuple(map(rewritten, self.assume)))

    def renamed(self, names: Mapping[str, str]) -> Asked:
        return self.respelled({place[0]: new for old, new in names.items() for place in self.uses.get(old, ())})

    @cached_property
    def declared(self) -> Setting:
        if self.is_kernel:
            return settings.declare(self.dim, POINTS)
        return settings.declare(self.dim, self.vectors, dict(self.matrices), dict(self.functions))

    # Its parsed trees.

    @cached_property
    def trees(self) -> list[Node]:
        return list(map(parse, self.texts))

    def parts(self, *ops: str) -> Iterator[Apply]:
        return (part for tree in self.trees for part in parts_of(tree, *ops))

    @cached_property
    def arrays(self) -> frozenset[str]:
        """The names of vectors, matrices and families of vectors."""
        known = self.declared.words
        own = {*known.vectors, *known.matrices, *known.vector_families, "I"}
        if self.is_kernel:
            own.add(second_point(self.trees)[0])  # y, or x for x'
        return frozenset(own).union(name for name in self.uses if name.rstrip("'") in own)

    @cached_property
    def defined(self) -> frozenset[str]:
        """The names that stand alone, or with arguments, before a single `=`."""
        return frozenset(filter(None, map(_head, self.trees[1:])))

    def variables_of(self, *ops: str) -> frozenset[str]:
        return frozenset().union(*(node.args[1].names if node.args[1:] else {"i"} for node in self.parts(*ops)))

    @cached_property
    def variables(self) -> frozenset[str]:
        return self.variables_of("sum", "prod", "integral", "diff")

    @cached_property
    def scalars(self) -> frozenset[str]:
        return frozenset().union(*(node.names for node in self.parts("scalar")))

    @cached_property
    def bounded(self) -> frozenset[str]:
        """The names that an assumed inequality, or `integer`, treats as numbers."""
        given = [*self.trees[1:], *(node.args[1] for node in self.parts("if"))]
        parts = [part for tree in given for part in conjuncts(tree) if isinstance(part, Apply)]
        sides = [side for part in parts if part.op in (*ORDERS, "integer") for side in part.args]
        return frozenset(name for side in sides for name in _numbers(side))

    @cached_property
    def _explained(self) -> frozenset[str]:
        known = self.declared.words
        index = "_[ijk]" if self.dim == "n" else r"_[ijk]|_?\d+"
        stems = self.arrays - known.matrices - known.vector_families
        coordinates = [name for name in self.uses if re.sub(f"({index})'?$", "", name) in stems]
        return self.arrays.union(
            known.functions, coordinates, self.defined, self.scalars, CONSTANTS, ["n"], map(str, known.other_sizes)
        )

    def is_undeclared(self, name: str) -> bool:
        return name not in self._explained and name not in self.symbols

    def is_open(self, name: str) -> bool:
        """Whether nothing in the question says what the name stands for."""
        return self.is_undeclared(name) and name not in self.bounded

    # Its literal reading.

    @cached_property
    def literal(self) -> tuple[Node, Setting]:
        """The typed tree and its setting. Raises `InputError` if the question does not read."""
        if self.is_kernel:
            kernel = read_kernel(self.claim, self.dim, self.domain, self.assume)
            return kernel.tree, kernel.setting
        claim = read_claim(self.claim, self.dim, self.vectors, dict(self.matrices), self.assume, dict(self.functions))
        return claim.tree, claim.setting

    def typed_parts(self, *ops: str) -> list[Apply]:
        """Those of the claim and the conditions, as read."""
        tree, setting = self.literal
        return [part for own in (tree, *setting.conditions) for part in parts_of(own, *ops)]

    @cached_property
    def reads(self) -> bool:
        try:
            return bool(self.literal)
        except InputError:
            return False

    @cached_property
    def written_out(self) -> list[Node]:
        """The parsed claim and conditions, with each definition in the place of its name."""
        definitions = self.literal[1].words.definitions
        bodies: dict[str, Node] = {}

        def expanded(node: Node, local: tuple[str, ...] = ()) -> Node:
            match node:
                case Name(name) if name in bodies and name not in local and not definitions[name].parameters:
                    return bodies[name]
                case Apply("call", (Name(name), *args)) if name in bodies:
                    given = (expanded(arg, local) for arg in args)
                    return substitute(bodies[name], dict(zip(definitions[name].parameters, given, strict=True)))
            return map_children(node, lambda child: expanded(child, local))

        # A kernel's second point is renamed in its definitions, so they are told by their heads.
        conditions = [tree for tree in self.trees[1:] if _head(tree) not in definitions]
        trees = [self.trees[0], *conditions]
        # A definition that nothing uses has not been read, so it may be of any size.
        needed = set[str]().union(*(tree.names for tree in trees))
        for name in reversed(list(definitions)):
            if name in needed:
                needed |= definitions[name].body.names - set(definitions[name].parameters)
        for name, definition in definitions.items():
            if name in needed:
                bodies[name] = expanded(definition.body, definition.parameters)
        return [expanded(tree) for tree in trees if not tree.uses("scalar", "fixed")]

    @cached_property
    def open_names(self) -> dict[str, None]:
        """The open names that the claim and the conditions use, in order. An index or a sum's limit is not one."""
        nodes = [node for tree in self.written_out for node in tree.walk()]
        counted = [node for node in nodes if isinstance(node, Apply) and node.op in ("index", "sum", "prod")]
        whole = {name for node in counted for arg in node.args[1:] for name in arg.names}
        used = {node.name for node in nodes if isinstance(node, Name)} - whole
        return {name: None for name in self.uses if name in used and self.is_open(name)}

    def without(self, is_dropped: Callable[[Node], bool]) -> Asked:
        """Without the assumptions whose parsed trees are picked out."""
        return replace(self, assume=tuple(text for text in self.assume if not is_dropped(parse(text))))


def parts_of(tree: Node, *ops: str) -> list[Apply]:
    return [part for part in tree.walk() if isinstance(part, Apply) and part.op in ops]


def _head(parsed: Node) -> str | None:
    match parsed:
        case Apply("=", (Name(name) | Apply("call", (Name(name), *_)), _)):
            return name
    return None


def is_transposition(node: Node) -> bool:
    """Whether a parsed node is written as one."""
    return isinstance(node, Apply) and (node.op == "transpose" or (node.op == "^" and node.args[1] == Name("T")))


def _numbers(side: Node) -> Iterator[str]:
    match side:
        case Name(name) | Apply("index", (Name(name), _)):
            yield name
        case Apply(op, args) if op in _ARITHMETIC and not any(map(is_transposition, (side, *args))):
            for arg in args:
                yield from _numbers(arg)
