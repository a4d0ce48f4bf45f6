"""The order in which strategies are tried, and the search for one question."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from kernelproofs import budget
from kernelproofs.checker.kernel.exclusions import without_zeros
from kernelproofs.checker.kernel.inference import Theorem
from kernelproofs.checker.kernel.record import check_proof, goal
from kernelproofs.checker.kernel.space import Space
from kernelproofs.checker.records import Step
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.kernel_trees import has_points
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Node
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.psd.proofs import closure, indexed, matching, negative, ordered, separable, spectral, tables
from kernelproofs.psd.proofs.prover import Prover, SharedSearch, Strategy, sparingly
from kernelproofs.rejection import ATTEMPT_FAILURES
from kernelproofs.sampling.texts import as_texts
from kernelproofs.search.acceptance import accepted

_MAX_REACH = 5
# On these domains a singular formula has no limits of its own, and equations make the algebra slow.
# So a larger domain is searched too, in turns of so many steps.
_TURNS = (10_000, 40_000, 120_000, math.inf)
_STRATEGIES: dict[str, list[Strategy]] = {
    "psd": [
        closure.by_inner_product,
        partial(closure.by_constant, "psd"),
        partial(indexed.by_index, "psd"),
        closure.by_orientation,
        sparingly(spectral.by_gneiting),
        closure.by_power,
        closure.by_factors,
        partial(closure.by_terms, "psd"),
        ordered.by_minimum,
        closure.by_equality,
        separable.by_finite_rank,
        matching.by_limit,
        sparingly(ordered.by_pinned_power),
        tables.by_tables,
        ordered.by_markov,
        spectral.by_spectrum,
        ordered.by_polya_in_logarithms,
        sparingly(matching.by_root_series),
        sparingly(partial(indexed.by_one_sum, "psd")),
        indexed.by_product_increment,
        partial(indexed.by_coordinates, "psd"),
        sparingly(spectral.by_simpler_profile),
        sparingly(separable.by_normal_form),
        sparingly(partial(matching.by_gegenbauer, "psd")),
        sparingly(partial(indexed.by_symmetric_sums, "psd")),
        sparingly(partial(matching.by_sum_of_features, "psd")),
        sparingly(partial(ordered.by_splines, "psd")),
        sparingly(matching.by_bifractional),
        sparingly(matching.by_pinning),
    ],
    "cnd": [
        negative.by_additive,
        partial(closure.by_constant, "cnd"),
        partial(indexed.by_index, "cnd"),
        negative.by_power,
        negative.by_function,
        partial(closure.by_terms, "cnd"),
        sparingly(negative.by_quadratic_form),
        sparingly(partial(indexed.by_one_sum, "cnd")),
        sparingly(negative.by_negation),
        sparingly(negative.by_complement),
        sparingly(partial(matching.by_sum_of_features, "cnd")),
        sparingly(partial(ordered.by_splines, "cnd")),
        partial(indexed.by_coordinates, "cnd"),
    ],
}


class ProofSearch:
    """Keeps what it has found, so that a run that a budget cuts short can be resumed.

    The proof leaves out the parameters at which one of `excluded` is 0. A `Disagreement` passes to the caller.
    """

    def __init__(self, kernel: Kernel, kind: str, example: Instance, excluded: Sequence[Node] = ()) -> None:
        self.kernel, self.kind, self.excluded, self.search = kernel, kind, excluded, SharedSearch(_STRATEGIES, example)
        own = DOMAINS[kernel.domain]
        around = [name for name in own.within if not (own.on_surface and DOMAINS[name].norm)]
        wider = [] if own.has_interior else around[-1:]
        space = Space.of(without_zeros(kernel, excluded))
        self.provers = [Prover(space.on(domain), self.search) for domain in (*wider, kernel.domain)]
        self.is_only_psd = False

    def run(self) -> tuple[dict[str, Any], Theorem] | None:
        """Evidence that the checker has accepted as text, with the checker's own theorem."""
        pending = list(self.provers)
        for steps in _TURNS if len(pending) > 1 else _TURNS[-1:]:
            for prover in list(pending):
                with budget.within(steps=steps):
                    if found := self._accepted(prover):
                        return found
                    pending.remove(prover)
        return None

    def holds_off_the_origin(self) -> bool:
        """Whether the checker accepts a proof for the domain without the point 0."""
        own = self.provers[-1]
        theorem = self._found(own.inside("vanishing-limit", point=own.space.x))
        return bool(theorem and self._checked(theorem, self.kind, off_the_origin=True))

    def missing_conditions(self) -> list[Node]:
        """Conditions on the parameters and the dimension alone that a rule asked for in vain."""
        return list(dict.fromkeys(c for _, c in self.search.unmet if c.free and not has_points(c)))

    def _found(self, prover: Prover) -> Theorem | None:
        for self.search.reach in range(1, _MAX_REACH + 1):
            if theorem := prover.prove(*goal(self.kernel, self.kind)):
                return theorem
        return None

    def _accepted(self, prover: Prover) -> tuple[dict[str, Any], Theorem] | None:
        if not (theorem := self._found(prover)):
            return None
        if self.kind == "strict" and not theorem.says.strict:
            self.is_only_psd = self.is_only_psd or bool(self._checked(theorem, "psd"))
            return None
        return self._checked(theorem, self.kind)

    def _checked(
        self, theorem: Theorem, kind: str, *, off_the_origin: bool = False
    ) -> tuple[dict[str, Any], Theorem] | None:
        example = self.search.example
        evidence: dict[str, Any] = {
            "proof": _step(theorem).to_dict(),
            "proof_domain": theorem.space.domain,
            "example": {"n": example.n, "params": as_texts(example.params)},
        }
        if self.excluded:
            evidence["excluded"] = list(map(show, self.excluded))
        try:
            checked, hints = accepted(partial(check_proof, self.kernel, kind, evidence, off_the_origin=off_the_origin))
        except Disagreement:
            raise
        except ATTEMPT_FAILURES:
            return None
        return {**evidence, **hints}, checked.theorem


def _step(theorem: Theorem) -> Step:
    data = {
        key: value if isinstance(value, str) else list(map(show, value)) if isinstance(value, list) else show(value)
        for key, value in theorem.data.items()
    }
    claim = f"{theorem.says.property}: {show(theorem.tree)}"
    return Step(theorem.law.rule.name, claim, tuple(map(_step, theorem.premises)), data)
