"""Theorems about kernels, and the one way to obtain them: applying a rule.

A theorem says that its formula equals a kernel K with its property, "psd" (positive semidefinite) or
"cnd" (conditionally negative definite), for every allowed value of the parameters. If it has `generic`
conditions, the formula is known to equal K only where they hold. That set is then dense and K is
continuous, so K is the formula's limit at every other pair of points. A third property, "arc", marks a
squared great-circle distance, which only the compactly supported radial rules accept.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from kernelproofs.algebra import conditions
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.intervals import REAL
from kernelproofs.algebra.terms import Stuck
from kernelproofs.algebra.translate import Translator
from kernelproofs.checker.kernel.equality import is_equal
from kernelproofs.checker.kernel.space import Space
from kernelproofs.checker.records import Rule
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.kernel import POINTS
from kernelproofs.formula.kernel_trees import diagonal, formula, is_continuous, is_mixed
from kernelproofs.formula.limits import constant
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import SCALAR, ZERO, Apply, Node, apply
from kernelproofs.rejection import Rejected, require

Data = Mapping[str, Any]  # trees, lists of trees, and under "domain" a domain's name
ALL = "all"


@dataclass(frozen=True)
class Conclusion:
    """What a rule yields. The last three fields are finer facts, which rules pass on.

    `strict`: K is strictly positive definite. `separates`: the coordinates (or `ALL`) such that
    2 K(x, z) > K(x, x) + K(z, z) whenever x and z differ in one. `rank`: K is a squared distance between
    images of the points in a space of at most this dimension.
    """

    property: str
    tree: Node
    strict: bool = False
    separates: frozenset[Node | str] = frozenset()
    rank: Node | None = None


@dataclass(frozen=True, eq=False)
class Theorem:
    """The last three fields are for the second opinion.

    `earlier` holds the formulas that it was about before, from the rule's own on. `relied_on` holds its side
    conditions; one with "if" is about a profile's variable. `is_radial` marks a rule that limits the dimension.
    """

    law: Law
    space: Space
    premises: tuple[Theorem, ...]
    data: Data
    says: Conclusion
    generic: tuple[Node, ...]
    continuous: bool
    facts: Facts
    earlier: tuple[Node, ...] = ()
    relied_on: tuple[Node, ...] = ()
    is_radial: bool = False

    @property
    def is_restated(self) -> bool:
        return bool(self.earlier)

    @property
    def tree(self) -> Node:
        return self.says.tree


@dataclass(frozen=True)
class Law:
    """A rule with its check. `where` gives the space of the premise at each position."""

    rule: Rule
    check: Callable[[Inference], Conclusion]
    where: Callable[[Space, Data, int], Space] | None = None


class Unmet(Rejected):
    """A side condition that does not follow from the assumptions."""

    def __init__(self, condition: Node) -> None:
        super().__init__(f"{show(condition)} is not shown")
        self.condition = condition


@dataclass
class Inference:
    """One application of a rule. `scope` knows the generic conditions and what the premises' steps learned."""

    space: Space
    premises: Sequence[Theorem]
    data: Data
    generic: list[Node] = field(default_factory=list)
    relied_on: list[Node] = field(default_factory=list)
    is_radial: bool = False
    scope: Translator = field(init=False)

    def __post_init__(self) -> None:
        self.scope = self.space.translator()
        facts = self.scope.facts
        for premise in self.premises:
            if premise.space is self.space:
                self.generic += premise.generic
                facts.ranges |= {v: r & facts.ranges.get(v, REAL) for v, r in premise.facts.ranges.items()}
                facts.nonzeros |= premise.facts.nonzeros
        facts.memo.clear()
        conditions.assume_all(self.generic, self.scope)

    @property
    def kind(self) -> str:
        """The property of the first premise, for rules that keep either one."""
        found = self.premises[0].says.property
        require(found in ("psd", "cnd"), "the premise must be PSD or CND")
        return found

    def given(self, *properties: str) -> list[Conclusion]:
        found = tuple(premise.says.property for premise in self.premises)
        require(found == properties, f"the premises must be: {', '.join(properties) or 'none'}")
        return [premise.says for premise in self.premises]

    def checked(self, node: object, *variables: str, scalar: bool = True) -> Node:
        """A formula from the data that has only these variables, and is defined on the whole domain."""
        if not isinstance(node, Node) or (scalar and node.shape != SCALAR) or node.shape[1] != 1:
            raise Rejected("a formula in the data is missing or has the wrong shape")
        require(node.names <= self.space.constants | {*variables}, f"{show(node)} has a variable that it must not have")
        self.space.require_coordinates(node)
        if self.space.t.name not in variables:
            (self.space.translator() if self.generic else self.scope)(node)
        return node

    def constant(self, name: str) -> Node:
        return self.checked(self.data.get(name))

    def feature(self, name: str) -> Node:
        return self.checked(self.data.get(name), "x")

    def profile(self, name: str) -> Node:
        """A formula in t alone, continuous where it is defined. The rule must show where that is."""
        node = self.checked(self.data.get(name), self.space.t.name)
        require(is_continuous(node, self.space.t.names), "a profile must be continuous")
        return node

    def count(self, name: str, most: int) -> int:
        value = constant(self.constant(name))
        if value is None or value.denominator != 1 or not 0 <= value <= most:
            raise Rejected(f"{name} must be a whole number from 0 to {most}")
        return int(value)

    def shows(self, text: str, **parts: Node | int) -> bool:
        condition = formula(text, **parts)
        if is_shown := follows(condition, self.scope):
            self.relied_on.append(condition)
        return is_shown

    def need(self, text: str, **parts: Node | int) -> None:
        condition = formula(text, **parts)
        need(condition, self.scope)
        self.relied_on.append(condition)

    def learn(self, value: Node, relation: str) -> None:
        """Note a sign that the rule's theorem gives, so that later steps see that the formula is defined."""
        with suppress(Stuck):
            self.scope.facts.learn(self.scope.scalar(value), relation)
            self.relied_on.append(apply(relation, value, ZERO))

    def is_above(self, value: Node, *, strictly: bool) -> bool:
        """Whether the value, or its diagonal, is positive or nonnegative, its limits at singular points included."""
        for node in [value] if any(map(is_mixed, self.generic)) else [diagonal(value), value]:
            if strictly and self.generic:
                if self.scope.facts.bounds(self.scope.scalar(node)).low > 0:
                    self.relied_on.append(apply(">", node, ZERO))
                    return True
            elif self.shows("v > 0" if strictly else "v >= 0", v=node):
                return True
        return False

    def need_above(self, cnd: Node, *, strictly: bool) -> None:
        """A conditionally negative definite g has 2 g(x, z) >= g(x, x) + g(z, z), so its diagonal decides."""
        condition = "g > 0" if strictly else "g >= 0"
        if not self.is_above(cnd, strictly=strictly):
            raise Unmet(formula(condition, g=cnd))
        self.learn(cnd, ">" if strictly else ">=")

    def exclude(self, *generic: Node) -> None:
        """From here on, formulas are compared only where these conditions hold."""
        self.generic += generic
        conditions.assume_all(generic, self.scope)

    def exclude_zeros(self, cnd: Conclusion) -> None:
        """Leave out the pairs where g = 0. They lie in a hyperplane if g separates a coordinate."""
        require(not self.generic, "a limit cannot be taken inside another")
        if not self.is_above(cnd.tree, strictly=True):
            require(DOMAINS[self.space.domain].is_solid, "this limit is taken in a domain with an interior")
            require(cnd.separates, "the singular pairs are not shown to be limits of regular ones")
            self.exclude(formula("g > 0", g=cnd.tree))


def follows(condition: Node, translator: Translator) -> bool:
    if isinstance(condition, Apply) and condition.op == "and":
        return all(follows(part, translator) for part in condition.args)
    try:
        return conditions.holds(condition, translator)
    except Stuck:
        return False


def need(condition: Node, translator: Translator) -> None:
    for part in condition.args if isinstance(condition, Apply) and condition.op == "and" else [condition]:
        if not follows(part, translator):
            raise Unmet(part)


def derive(law: Law, space: Space, premises: Sequence[Theorem], data: Data, claim: Node | None = None) -> Theorem:
    """Apply the rule. The premises must have been derived in the spaces that `law.where` gives."""
    step = Inference(space, premises, data)
    says = law.check(step)
    trees = [says.tree, *(n for v in data.values() for n in (v if isinstance(v, list) else [v]) if isinstance(n, Node))]
    continuous = all(premise.continuous for premise in premises) and all(map(is_continuous, trees))
    generic = tuple(dict.fromkeys(step.generic))
    theorem = Theorem(
        law,
        space,
        tuple(premises),
        data,
        says,
        generic,
        continuous,
        step.scope.facts,
        (),
        tuple(step.relied_on),
        step.is_radial,
    )
    return restated(theorem, claim or says.tree)


def restated(theorem: Theorem, claim: Node) -> Theorem:
    """The same theorem about an equal formula."""
    continuous = theorem.continuous and is_continuous(claim)
    require(continuous or not theorem.generic, "a limit needs continuous formulas")
    require(claim.shape == SCALAR and claim.names <= {*theorem.space.constants, *POINTS}, "a claim is not a kernel")
    theorem.space.require_coordinates(claim)
    scope = Translator(theorem.facts.copy(), {})
    if not is_equal(claim, theorem.tree, scope):
        raise Rejected(f"{show(claim)} is not shown to equal {show(theorem.tree)}")
    earlier = theorem.earlier if claim == theorem.tree else (*theorem.earlier, theorem.tree)
    return replace(
        theorem, says=replace(theorem.says, tree=claim), continuous=continuous, facts=scope.facts, earlier=earlier
    )


def laws_into(table: list[Law]) -> Callable[..., Callable[[Callable[[Inference], Conclusion]], Law]]:
    """A decorator that puts a check beside its theorem, and lists it in the module's table."""

    def law(
        name: str, statement: str, source: str, where: Callable[[Space, Data, int], Space] | None = None
    ) -> Callable[[Callable[[Inference], Conclusion]], Law]:
        def listed(check: Callable[[Inference], Conclusion]) -> Law:
            table.append(Law(Rule(name, statement, source), check, where))
            return table[-1]

        return listed

    return law
