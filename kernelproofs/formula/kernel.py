"""A kernel as read: a scalar formula in the points x and z, with its parameters and domain."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from kernelproofs.errors import FormulaError, InputError
from kernelproofs.formula import setting as settings
from kernelproofs.formula.domains import read_domain
from kernelproofs.formula.functions import GREEK
from kernelproofs.formula.parser import parse
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import (
    SCALAR,
    Apply,
    Dimension,
    Name,
    Node,
    Variable,
    describe,
    is_statement,
    map_children,
    variables,
)
from kernelproofs_solvers.lazy import cached_property

POINTS = ("x", "z")

# scikit-learn's names: the formula, and the parameter values that the name stands for.
NAMED_KERNELS: dict[str, tuple[str, tuple[str, ...]]] = {
    "linear": ("dot(x, z)", ()),
    "poly": ("(gamma*dot(x, z) + coef0)^degree", ("gamma >= 0", "coef0 >= 0", "degree integer", "degree >= 0")),
    "rbf": ("exp(-gamma*norm(x - z)^2)", ("gamma >= 0",)),
    "sigmoid": ("tanh(gamma*dot(x, z) + coef0)", ("gamma >= 0",)),
    "laplacian": ("exp(-gamma*norm1(x - z))", ("gamma >= 0",)),
    "cosine": ("dot(x, z)/(norm(x)*norm(z))", ()),
    "chi2": ("exp(-gamma*sum((x[i] - z[i])^2/(x[i] + z[i])))", ("gamma >= 0",)),
    "additive_chi2": ("-sum((x[i] - z[i])^2/(x[i] + z[i]))", ()),
}
NAMED_KERNELS["polynomial"] = NAMED_KERNELS["poly"]


@dataclass(frozen=True)
class Kernel:
    """`setting.conditions` constrain the parameters alone; `domain` constrains each point."""

    tree: Node
    setting: Setting
    domain: str

    @property
    def dim(self) -> Dimension:
        return self.setting.dim

    @property
    def parameters(self) -> list[str]:
        return sorted(self.tree.names - {*POINTS, "n"})

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """Each name in the formula or its assumptions that needs a value, besides the points."""
        found = variables([self.tree, *self.setting.conditions])
        return {name: variable for name, variable in found.items() if name not in POINTS}

    @property
    def per_feature(self) -> frozenset[str]:
        """The parameters that carry an index, as in `l[i]`."""
        members = [node for node in self.tree.walk() if isinstance(node, Apply) and node.op == "member"]
        return frozenset().union(*(member.args[0].names for member in members))


def read_kernel(
    text: str,
    dim: object = "n",
    domain: object = "real",
    assume: Iterable[str] = (),
    vectors: Iterable[str] = (),
    matrices: Mapping[str, str] | None = None,
) -> Kernel:
    """Read a formula or one of scikit-learn's names.

    A name brings its usual assumptions for each parameter that `assume` does not mention. A parameter is a
    scalar unless it is among the `vectors` or `matrices`.
    """
    assume = settings.strings("assume", assume)
    if text in NAMED_KERNELS:
        text, usual = NAMED_KERNELS[text]
        mentioned = {name for given in map(parse, assume) if not given.uses("scalar", "fixed") for name in given.names}
        assume += [c for c in usual if c.endswith("integer") or not parse(c).names & mentioned]
    parsed = _body(parse(text), text)
    _refuse_joined_points(parsed, text)
    alias = second_point([parsed, *map(parse, assume)])
    declared = settings.declare(dim, [*POINTS, *settings.vector_entries(vectors)], matrices)
    setting, conditions = settings.define(declared, [_with_z(given, alias) for given in assume])
    tree = setting.resolve(_renamed(parsed, alias), text)
    if tree.shape != SCALAR:
        raise FormulaError(f"a kernel is a scalar, but this is {describe(tree.shape)}", 0, text)
    if tree.uses("proportional"):
        raise FormulaError("proportional(...) is a claim, not a kernel", 0, text)
    setting = settings.assume(setting, conditions, tree)
    for condition in setting.conditions:
        if condition.names & {*POINTS}:
            raise InputError(f"the assumption {show(condition)} constrains a point; choose a domain instead")
    if primed := [name for name in tree.names if name.rstrip("'") in POINTS and name not in POINTS]:
        raise FormulaError(f"{primed[0]} is a third point; a kernel has only x and z", 0, text)
    refuse_ambiguous_e(tree, setting, text)
    return Kernel(tree, setting, read_domain(domain))


def refuse_ambiguous_e(tree: Node, setting: Setting, text: str) -> None:
    """`e^t` with nothing said about e is either Euler's number or a parameter."""
    powers = [node.args for node in tree.walk() if isinstance(node, Apply) and node.op == "^"]
    is_settled = "e" in setting.fixed or any("e" in condition.names for condition in setting.conditions)
    if not is_settled and any(base == Name("e") and exponent.free for base, exponent in powers):
        readings = "write exp(...) for the exponential, or assume e > 0 for a parameter"
        raise FormulaError(f"ambiguous: {readings}", max(0, text.find("e^")), text)


def _body(parsed: Node, text: str) -> Node:
    match parsed:
        case Apply("=", (Apply("call", (_, Name("x"), Name("z" | "y" | "x'"))), body)):
            return body
        case _ if is_statement(parsed):
            raise FormulaError("a kernel is a formula in x and z, not a comparison", parsed.position, text)
        case Name(name) if len(name) > 2 and name not in GREEK:
            raise FormulaError(f"unknown kernel; write a formula or one of {', '.join(NAMED_KERNELS)}", 0, text)
    return parsed


def _refuse_joined_points(parsed: Node, text: str) -> None:
    for node in parsed.walk():
        if isinstance(node, Name) and re.fullmatch(r"([xyz]\d*){2,}", node.name):
            product = "*".join(re.findall(r"[xyz]\d*", node.name))
            readings = f"write {product[:80]} or dot(x, z) for a product, or give the parameter another name"
            raise FormulaError(f"ambiguous: {readings}", node.position, text)


def second_point(trees: list[Node]) -> str:
    """A pattern for its names. Where there is no z, x' or y stands for it."""
    names = {node.name for tree in trees for node in tree.walk() if isinstance(node, Name)}
    patterns = [form.format(r"(_?\d+|_[ijk])?") for form in ("z{}", "x{}'", "y{}")]
    return next((p for p in patterns if any(re.fullmatch(p, name) for name in names)), patterns[0])


def _with_z(text: str, pattern: str) -> str:
    places = {
        node.position or 0 for node in parse(text).walk() if isinstance(node, Name) and re.fullmatch(pattern, node.name)
    }
    return re.sub(r"[xy](\w*)['′]?", lambda found: f"z{found[1]}" if found.start() in places else found[0], text)


def _renamed(node: Node, pattern: str) -> Node:
    if isinstance(node, Name) and (match := re.fullmatch(pattern, node.name)):
        return replace(node, name=f"z{match[1] or ''}")
    return map_children(node, lambda child: _renamed(child, pattern))
