"""Goals, and the strategies that are tried on each.

A strategy yields candidate theorems for a goal, or None where an attempt fails. The first candidate that
the checker finds equal to the goal's formula proves it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from kernelproofs import budget
from kernelproofs.algebra.terms import Scalar
from kernelproofs.algebra.translate import Translator
from kernelproofs.checker.kernel.inference import Theorem, Unmet, derive, restated
from kernelproofs.checker.kernel.rules import LAWS
from kernelproofs.checker.kernel.space import Space
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.tree import Node
from kernelproofs.psd.proofs.sample import SpotCheck
from kernelproofs.rejection import ATTEMPT_FAILURES, Rejected

Candidates = Iterator[Theorem | None]
Strategy = Callable[["Prover", Node], Candidates]

_MAX_DEPTH = 24


@dataclass
class SharedSearch:
    """What the provers of one question share. `resisted` and `unmet` explain a failure."""

    strategies: Mapping[str, Sequence[Strategy]]
    example: Instance
    resisted: list[tuple[str, Node]] = field(default_factory=list)
    unmet: list[tuple[str, Node]] = field(default_factory=list)
    depth: int = 0
    refusals: int = 0  # how often a limit on detours has cut the search short
    detours: list[Hashable] = field(default_factory=list)
    reach: int = 0  # how many detours one path may take


class Prover:
    """The search in one space."""

    def __init__(self, space: Space, search: SharedSearch) -> None:
        self.space, self.search = space, search
        self.sample = SpotCheck(space, search.example)
        self.scope = space.translator()
        self.facts = self.scope.facts
        self._proved: dict[tuple[str, Node], Theorem] = {}
        self._failed: dict[tuple[str, Node], float] = {}  # how many detours each goal had left when it failed
        self._values: dict[Node, Scalar] = {}
        self._nested: dict[Hashable, Prover] = {}

    def psd(self, node: Node) -> Theorem | None:
        return self.prove("psd", node)

    def cnd(self, node: Node) -> Theorem | None:
        return self.prove("cnd", node)

    def prove(self, wanted: str, node: Node) -> Theorem | None:
        goal = wanted, node
        search = self.search
        freedom = search.reach - len(search.detours)
        if goal in self._proved or self._failed.get(goal, -1) >= freedom or search.depth >= _MAX_DEPTH:
            if goal not in self._proved and self._failed.get(goal) != math.inf:
                search.refusals += 1
            return self._proved.get(goal)
        refusals = search.refusals
        self._failed[goal] = _MAX_DEPTH  # so that a goal cannot be used in its own proof
        search.depth += 1
        try:
            if not self.sample.refutes(wanted, node) and (theorem := self._first_proof(wanted, node)):
                self._proved[goal] = theorem
            self._failed[goal] = freedom if search.refusals > refusals else math.inf
        except budget.Exhausted:
            del self._failed[goal]
            raise
        finally:
            search.depth -= 1
        return self._proved.get(goal)

    def _first_proof(self, wanted: str, node: Node) -> Theorem | None:
        for strategy in self.search.strategies[wanted]:
            with suppress(*ATTEMPT_FAILURES):
                for candidate in strategy(self, node):
                    if theorem := self.stated(candidate, node):
                        return theorem
        self.search.resisted.append((wanted, node))
        return None

    def stated(self, theorem: Theorem | None, node: Node) -> Theorem | None:
        """The theorem about this formula, if it is equal."""
        if theorem is None or theorem.tree == node:
            return theorem
        if self.sample.differ(theorem.tree, node):
            return None
        if theorem.is_restated:
            return self.apply("rearrangement", [theorem], claim=node)
        try:
            return restated(theorem, node)
        except Rejected:
            return None

    def apply(
        self, rule: str, premises: Iterable[Theorem | None] = (), claim: Node | None = None, **data: Any
    ) -> Theorem | None:
        """The rule's conclusion, or None. Premises after the first missing one are not sought."""
        found = []
        for premise in premises:
            if premise is None:
                return None
            found.append(premise)
        if rule in ("sum", "product") and len(found) == 1:
            return found[0]
        try:
            return derive(LAWS[rule], self.space, found, data, claim)
        except Unmet as unmet:
            self.search.unmet.append((rule, unmet.condition))
        except Rejected:
            pass
        return None

    def inside(self, rule: str, position: int = 0, **data: Any) -> Prover:
        """The prover for a premise that the rule takes from another space."""
        where = LAWS[rule].where
        assert where
        key = where, position, *data.items()
        if key not in self._nested:
            self._nested[key] = Prover(where(self.space, data, position), self.search)
        return self._nested[key]

    def value(self, node: Node) -> Scalar:
        if node not in self._values:
            self._values[node] = admitted(node, self.scope)
        return self._values[node]

    def shows(self, node: Node, relation: str) -> bool:
        return self.facts.shows(self.value(node), relation)


def sparingly(strategy: Strategy) -> Strategy:
    """For a strategy whose subgoals need not be smaller: once for each kernel however it is written, and not deep."""

    def limited(p: Prover, node: Node) -> Candidates:
        value = p.value(node)
        attempt = strategy, p, value / abs(value.ordered[0][1]) if value else value
        if attempt in p.search.detours or len(p.search.detours) >= p.search.reach:
            p.search.refusals += 1
            return
        p.search.detours.append(attempt)
        try:
            found = next(filter(None, (p.stated(theorem, node) for theorem in strategy(p, node))), None)
        finally:
            p.search.detours.pop()
        yield found

    return limited


def admitted(node: Node, scope: Translator) -> Scalar:
    """The normal form, for analysis only: the scope grants whatever the formula needs in order to be defined."""
    scope.facts.trusting = True
    return scope.scalar(node)
