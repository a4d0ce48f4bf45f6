"""The VC dimension of a kernel's classifiers.

It is the dimension of the space of functions sum a_j k(., p_j) + b on the domain (Dudley, 1978): r functions that
span the space make any r + 1 points dependent, and r points with a nonsingular Gram matrix are shattered.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from kernelproofs import budget
from kernelproofs.ambiguity.resolution import kernel_as_meant
from kernelproofs.capacity import separable, spaces
from kernelproofs.capacity.errors import UndecidedError, amount
from kernelproofs.capacity.inputs import Params, read_bias, read_instance
from kernelproofs.capacity.irrational import has_proved_rank
from kernelproofs.capacity.polynomials import Expansion, Feature, polynomial_of
from kernelproofs.capacity.span import span_of
from kernelproofs.capacity.strict import shatters_every_set
from kernelproofs.capacity.verdicts import shatters
from kernelproofs.checker.shattering.sample import PointSet, with_values
from kernelproofs.errors import InputError
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.instance import Instance, Point, parameters_of
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.formula.printer import show
from kernelproofs.verdicts import Verdict
from kernelproofs_solvers.lazy import cached_property

MAX_SHATTERED = 300
MAX_COORDINATES, MAX_BINARY_DIMENSION = 10_000, 10**8
_MAX_TERMS = 500_000
_MAX_LISTED = 256
_TRIED_POINTS = 24
_SHOWN = 12


@dataclass(frozen=True)
class Capacity:
    """A VC dimension with its two halves.

    `shattered` is a verdict that replays: a set of that size is shattered, or every finite set is. `bound` says why
    no larger set is, and `features` are the functions that span the kernel's, where that is the reason.
    """

    dimension: int | float
    shattered: Verdict | None
    bound: str
    features: tuple[str, ...] = ()

    def __str__(self) -> str:
        listed = ", ".join(self.features[:_SHOWN]) + (", ..." if len(self.features) > _SHOWN else "")
        lines = [self.bound, *([f"  {listed}"] if listed else []), *(str(self.shattered or "").splitlines())]
        return "\n".join([f"The VC dimension is {amount(self.dimension)}.", *(f"  {line}" for line in lines)])


def vc_dimension(
    kernel: object,
    dim: object = "n",
    domain: str = "real",
    bias: bool = True,
    *,
    params: Params = None,
    assume: Iterable[str] = (),
    timeout: float | None = 60,
) -> int | float:
    """The size of the largest set in the domain that the kernel shatters, or `math.inf`.

    Parameters take their values from `params`. Those of a strictly positive definite kernel may instead stay free
    under `assume`, and so may its dimension. Where nothing decides, `UndecidedError` gives the proved bounds.
    """
    search = DimensionSearch(kernel, dim, domain, bias, params, assume)
    with budget.within(budget.read_timeout(timeout)):
        return search.dimension()
    raise search.undecided("the time limit ran out")


def vc_evidence(
    kernel: object,
    dim: object = "n",
    domain: str = "real",
    bias: bool = True,
    *,
    params: Params = None,
    assume: Iterable[str] = (),
    timeout: float | None = 60,
) -> Capacity:
    """`vc_dimension` with a shattered set and the bound that together prove it."""
    search = DimensionSearch(kernel, dim, domain, bias, params, assume)
    with budget.within(budget.read_timeout(timeout)):
        return search.capacity()
    raise search.undecided("the time limit ran out")


class DimensionSearch:
    """`lower` and `upper` hold what is proved so far."""

    def __init__(
        self, kernel: object, dim: object, domain: str, bias: bool, params: Params, assume: Iterable[str] = ()
    ) -> None:
        asked = kernel_as_meant(kernel, dim, domain, assume, params)
        read = read_kernel(asked.claim, asked.dim, asked.domain, asked.assume)
        self.claim, self.assume, self.dim, domain = asked.claim, list(asked.assume), read.dim, read.domain
        self.bias, self.domain = read_bias(bias), domain
        is_free = not params and parameters_of(read) and self.assume
        self.instance = None if is_free else read_instance(self.claim, self.dim, domain, params)
        if self.dim == "n" and not DOMAINS[domain].has_interior:
            raise InputError(f"on the domain {domain} the VC dimension depends on the dimension; give dim as a number")
        if DOMAINS[domain].is_whole and DOMAINS[domain].values and self.dim != "n" and self.dim > MAX_BINARY_DIMENSION:
            raise InputError(f"on the domain {domain}, dim can be at most {MAX_BINARY_DIMENSION:,}")
        self.size = None if self.dim == "n" else spaces.size_of(domain, self.dim)
        self.lower, self.upper = 0, self.size or math.inf

    def undecided(self, reason: str) -> UndecidedError:
        return UndecidedError(f"the VC dimension is undecided: {reason}", self.lower, self.upper)

    @cached_property
    def expansion(self) -> Expansion | None:
        if self.instance is None or self.dim == "n":
            return None
        polynomial = polynomial_of(self.instance, _MAX_TERMS)
        return None if polynomial is None else Expansion.of(spaces.reduced(polynomial, self.domain), self.dim)

    @cached_property
    def features(self) -> list[Feature]:
        """The monomials are independent on the domain, so their matrix decides both validity and the dimension."""
        assert self.expansion
        if (features := self.expansion.features(self.bias)) is None:
            raise InputError("the kernel is not positive semidefinite on the domain; check_psd gives a counterexample")
        self.lower = self.upper = len(features)
        return features

    def dimension(self) -> int | float:
        return len(self.features) if self.expansion else self.capacity().dimension

    def capacity(self) -> Capacity:
        if self.expansion:
            functions = [self.expansion.written(feature) for feature in self.features]
            return self._spanned(functions, self._set_for(functions))
        if every := self._every_set():
            bound = f"The domain has {amount(self.size)} points." if self.size else "No size bounds the shattered sets."
            return Capacity(self.size or math.inf, every, bound)
        if self.instance is None or self.dim == "n":
            need = "give dim as a number, and each parameter a value in params"
            raise InputError(f"the kernel is not proved strictly positive definite; to go by its rank, {need}")
        self._require_valid(self.instance)
        if self.size and self.size <= _MAX_LISTED:
            return self._enumerated(self.instance)
        return self._by_normal_forms(self.instance)

    def _by_normal_forms(self, instance: Instance) -> Capacity:
        self._largest_set(1)  # evaluating the kernel checks its indices, which the normal forms do not
        functions = separable.spanning_functions(instance, self.bias)
        if functions is None and not self.size and (found := self._on_a_line(instance)):
            return found
        points = self._largest_set(_TRIED_POINTS) if functions is None else self._set_for(functions)
        if functions is None or len(points) < len(functions):
            functions = separable.functions_centred_at(instance, points, self.bias)
        if functions is None:
            raise self.undecided("no proof of strictness was found, and no rank bound that a shattered set attains")
        return self._spanned(functions, points)

    def _every_set(self) -> Verdict | None:
        formula, assume = (show(with_values(self.instance)), []) if self.instance else (self.claim, self.assume)
        return shatters_every_set(formula, self.dim, self.domain, assume, None, bias=self.bias) or None

    def _require_valid(self, instance: Instance) -> None:
        from kernelproofs.psd.question import KernelQuestion

        asked = KernelQuestion(show(with_values(instance)), self.dim, self.domain, [])
        if not asked.kernel.parameters and not asked.proved(60_000) and (verdict := asked.refuted("quick")) is not None:
            raise InputError("\n".join(["the kernel is not positive semidefinite on the domain.", *verdict.argument]))

    def _on_a_line(self, instance: Instance) -> Capacity | None:
        for ray, formula in separable.on_lines(instance):
            if verdict := shatters_every_set(formula, 1, "positive", timeout=None, bias=self.bias):
                line = f"On the points {ray} with x > 0, the kernel is the one below."
                return Capacity(math.inf, verdict, f"No size bounds the shattered sets. {line}")
        return None

    def _enumerated(self, instance: Instance) -> Capacity:
        points = spaces.all_points(self.domain, instance.n)
        span = span_of(PointSet(instance, tuple(points), self.bias))
        self.lower = len(span.centres)
        if not has_proved_rank(span):
            raise self.undecided("the rank of an irrational Gram matrix is not proved")
        bound = f"The Gram matrix of all {len(points)} points of the domain has rank {self.lower}."
        return Capacity(self.lower, self._verdict([points[centre] for centre in span.centres]), bound)

    def _set_for(self, functions: list[str]) -> list[Point]:
        self.upper = min(self.upper, len(functions))
        if len(functions) > MAX_SHATTERED:
            raise self.undecided(f"a shattered set is built only up to {MAX_SHATTERED} points")
        return self._largest_set(len(functions))

    def _spanned(self, functions: list[str], points: list[Point]) -> Capacity:
        count = len(functions)
        if len(points) < count:
            raise self.undecided(f"{count} functions span the kernel's, but no set of that size was found shattered")
        bound = f"Any {count + 1} points are dependent, since these {count} functions span the kernel's on the domain:"
        return Capacity(count, self._verdict(points), bound, tuple(functions))

    def _largest_set(self, wanted: int) -> list[Point]:
        """Small numbers are tried first, as they read better. Each round keeps the best set so far."""
        assert self.instance
        if self.instance.n > MAX_COORDINATES:
            raise self.undecided(f"a shattered set is built only up to {MAX_COORDINATES:,} dimensions")
        best: list[Point] = []
        for reach in (2, 5, 30, 30 + 10 * wanted, 1000 + 100 * wanted):
            fresh = spaces.some_points(self.domain, self.instance.n, 2 * wanted + 4 - len(best), reach)
            sample = PointSet(self.instance, tuple(dict.fromkeys([*best, *fresh])), self.bias)
            with suppress(UndecidedError):
                best = max(best, [sample.points[centre] for centre in span_of(sample).centres], key=len)
            self.lower = max(self.lower, len(best))
            if len(best) >= wanted:
                break
        return best

    def _verdict(self, points: list[Point]) -> Verdict | None:
        assert self.instance
        if not points:
            return None
        verdict = shatters(points, self.claim, self.bias, params=self.instance.params, domain=self.domain, timeout=None)
        if not verdict:
            raise self.undecided("the checker did not confirm the shattered set")
        return verdict
