"""A feature map as the user receives it."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from kernelproofs.checker.features.record import Map
from kernelproofs.checker.records import VERSIONS
from kernelproofs.errors import InputError
from kernelproofs.explanation.blocks import Card, Panel, Shown
from kernelproofs.formula.printer import show
from kernelproofs.psd.features.squares import Square
from kernelproofs.psd.features.wording import wording, written_parameters
from kernelproofs.verdicts import Verdict
from kernelproofs_solvers import tasks
from kernelproofs_solvers.lazy import cached_property

if TYPE_CHECKING:
    from kernelproofs.psd.features.arrays import Array, ArrayMap


class FeatureMap(Shown):
    """Functions phi with k(x, z) = <phi(x), phi(z)>, exactly or to within `error_bound`.

    An exact map has `error_bound` 0, no `order` or `radius`, and in `minimality` the reason that none is shorter.
    A truncated one has |k(x, z) - <phi(x), phi(z)>| <= `error_bound` for norm(x), norm(z) <= `radius`; the bound
    is None while a parameter has no value. `proof` is the verdict on the identity behind the map.
    """

    def __init__(self, checked: Map, squares: Sequence[Square], proof: Verdict, minimality: str | None = None) -> None:
        problem = checked.separator.problem
        self.proof, self.minimality, self.dim = proof, minimality, problem.dim
        self.order, self.radius, self.error_bound = checked.order, checked.radius, checked.error_bound
        self.hints: Mapping[str, Any] = {}
        self.wording = wording(checked, minimality)
        self._squares, self._names, self._symbolic = squares, problem.xs, problem.symbolic
        self._domain_conditions, self._trees = problem.membership("x"), checked.features
        self._question = {"kernel": show(problem.given.tree), "dim": self.dim, "domain": problem.domain}
        self._question |= {"params": written_parameters(problem), "assume": list(map(show, problem.assumed))}

    def __len__(self) -> int:
        return len(self._squares)

    @cached_property
    def features(self) -> list[Any]:
        """SymPy expressions in plain symbols: x1, ..., xn (x in one dimension) and the parameters without values."""
        tasks.load("sympy")
        import sympy

        from kernelproofs.formula.to_sympy import X, parameter, to_sympy

        plain = {parameter(name): sympy.Symbol(name) for tree in self._trees for name in tree.names}
        plain[X[1]] = sympy.Symbol("x")
        return [to_sympy(tree).xreplace(plain) for tree in self._trees]

    def transform(self, X: Any) -> Array:
        """The features of each row of X, as a float64 array of shape (points, features)."""
        if self._symbolic:
            raise InputError(f"transform needs a value for {' and '.join(self._symbolic)}; give feature_map params")
        return self._on_arrays(X)

    @cached_property
    def _on_arrays(self) -> ArrayMap:
        tasks.load("scipy.sparse")
        from kernelproofs.psd.features.arrays import ArrayMap

        return ArrayMap(self._squares, self._names, self._domain_conditions)

    def to_dict(self) -> dict[str, Any]:
        """A JSON record. The features are formulas, and `kernelproofs.replay` checks them and the bound."""
        head = {**VERSIONS, "kind": "features", "status": "proved", **self._question}
        features = {"features": list(map(show, self._trees)), "minimality": self.minimality}
        radius = None if self.radius is None else str(self.radius)
        accuracy = {"order": self.order, "radius": radius, "error_bound": self.error_bound}
        evidence = {"proof": self.proof.to_dict(), "hints": copy.deepcopy(self.hints)}
        return {**copy.deepcopy(head), **features, **accuracy, **evidence}

    def __repr__(self) -> str:
        return f"<FeatureMap: {self.wording.heading}>"

    def __str__(self) -> str:
        words = self.wording
        features = [f"phi{k} = {show(tree)}" for k, tree in enumerate(words.features, 1)]
        return "\n  ".join([words.heading, *words.given, *features, *words.guarantees])

    def page_items(self) -> list[Card]:
        card = self.wording.card()
        card.panels.append(Panel("The identity behind the map", [self.proof.card()], folds=True))
        return [card]
