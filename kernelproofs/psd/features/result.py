"""A feature map as the user receives it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from functools import cached_property
from typing import Any

from kernelproofs.checker.algebra import display, powers
from kernelproofs.checker.algebra.terms import constant
from kernelproofs.checker.records import Verdict
from kernelproofs.errors import InputError
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import ONE, Node, apply, number
from kernelproofs.psd.features.arrays import Array, ArrayMap
from kernelproofs.psd.features.coordinates import joined
from kernelproofs.psd.features.separation import Separator
from kernelproofs.psd.features.squares import Square


class FeatureMap:
    """Functions phi with k(x, z) = <phi(x), phi(z)>, exactly or to within `error_bound`.

    An exact map has `error_bound` 0, no `order` or `radius`, and in `minimality` the reason that none is shorter.
    A truncated one has |k(x, z) - <phi(x), phi(z)>| <= `error_bound` for norm(x), norm(z) <= `radius`; the bound
    is None while a parameter has no value. `proof` is the verdict on the identity behind the map.
    """

    def __init__(
        self,
        separator: Separator,
        squares: Sequence[Square],
        proof: Verdict,
        *,
        minimality: str | None = None,
        order: int | None = None,
        radius: Fraction | None = None,
        error_bound: float | None = 0.0,
    ) -> None:
        problem = separator.problem
        self.proof, self.minimality, self.dim = proof, minimality, problem.dim
        self.order, self.radius, self.error_bound = order, radius, error_bound
        self._squares, self._given, self._names, self._symbolic = squares, problem.given, problem.xs, problem.symbolic
        self._domain_conditions = problem.membership("x")
        self._params = {
            name: list(map(str, v)) if isinstance(v, list) else str(v) for name, v in problem.params.items()
        }
        self._assumed = list(map(show, problem.assumed))
        self._provisos = [f"{display.as_text(about)} {relation} 0" for about, relation in separator.provisos]
        self._trees = [_feature(square, separator) for square in squares]

    def __len__(self) -> int:
        return len(self._squares)

    @cached_property
    def features(self) -> list[Any]:
        """SymPy expressions in plain symbols: x1, ..., xn (x in one dimension) and the parameters without values."""
        import sympy

        from kernelproofs.formula.to_sympy import X, parameter, to_sympy

        plain = {parameter(name): sympy.Symbol(name) for tree in self._trees for name in tree.names}
        plain[X[1]] = sympy.Symbol("x")
        return [to_sympy(Kernel(tree, self._given.setting, "real")).xreplace(plain) for tree in self._trees]

    def transform(self, X: Any) -> Array:
        """The features of each row of X, as a float64 array of shape (points, features)."""
        if self._symbolic:
            raise InputError(f"transform needs a value for {' and '.join(self._symbolic)}; give feature_map params")
        return self._on_arrays(X)

    @cached_property
    def _on_arrays(self) -> ArrayMap:
        return ArrayMap(self._squares, self._names, self._domain_conditions)

    def to_dict(self) -> dict[str, Any]:
        """A JSON record. The features are formulas, and `kernelproofs.replay` checks its "proof"."""
        question = {"kernel": show(self._given.tree), "dim": self.dim, "domain": self._given.domain}
        values = {"params": dict(self._params), "assume": list(self._assumed)}
        radius = None if self.radius is None else str(self.radius)
        accuracy = {
            "minimality": self.minimality,
            "order": self.order,
            "radius": radius,
            "error_bound": self.error_bound,
        }
        return {
            **question,
            **values,
            "features": list(map(show, self._trees)),
            **accuracy,
            "proof": self.proof.to_dict(),
        }

    def __repr__(self) -> str:
        return f"<FeatureMap: {self._heading()}>"

    def __str__(self) -> str:
        given = [f"{name} = {value}" for name, value in self._params.items()] + self._assumed
        lines = [f"with {', '.join(given)}"] if given else []
        lines += [f"phi{k + 1} = {show(tree)}" for k, tree in enumerate(self._trees)]
        return "\n  ".join([self._heading(), *lines, *self._guarantees()])

    def _repr_html_(self) -> str:
        from kernelproofs.reports import fragment

        return fragment(self)

    def _heading(self) -> str:
        domain = "" if self._given.domain == "real" else f", on the domain {self._given.domain}"
        return (
            f"{len(self)} feature{'s' * (len(self) != 1)} of {show(self._given.tree)} in dimension {self.dim}{domain}"
        )

    def _guarantees(self) -> list[str]:
        if self.order is None:
            where = f" where {' and '.join(self._provisos)}" if self._provisos else ""
            scope = " serves all these parameter values" if self._symbolic else " exists"
            return [f"Proved: k(x, z) = <phi(x), phi(z)>{where}.", f"No shorter map{scope}: {self.minimality}."]
        identity = f"Proved: <phi(x), phi(z)> is the kernel's series up to order {self.order}."
        if self.error_bound is None:
            return [identity, f"An error bound needs a value for {' and '.join(self._symbolic)}."]
        bound = Context(prec=3, rounding=ROUND_CEILING).create_decimal(self.error_bound)
        return [identity, f"|k(x, z) - <phi(x), phi(z)>| <= {bound:g} for norm(x), norm(z) <= {self.radius}."]


def _feature(square: Square, separator: Separator) -> Node:
    if (weight := square.weight.value) is None:
        root = display.as_tree(powers.power(square.weight, constant(Fraction(1, 2)), separator.facts))
    else:
        exact = Fraction(math.isqrt(weight.numerator), math.isqrt(weight.denominator))
        root = number(exact) if exact**2 == weight else apply("sqrt", number(weight))
    return joined("*", [root] * (root != ONE) + list(square.factors))
