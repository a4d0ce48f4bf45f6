"""Finds a kernel's feature map: separate x from z, complete the squares, and prove the identity."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any

from kernelproofs import budget
from kernelproofs.algebra import display
from kernelproofs.algebra.terms import Scalar, Stuck
from kernelproofs.ambiguity.resolution import kernel_as_meant
from kernelproofs.checker.features.problem import MapQuestion, NoMap, read_order, read_radius
from kernelproofs.checker.features.record import Map, multiplies_out, with_example
from kernelproofs.checker.features.region import THIN_DOMAINS, covering_radius, require_points_within
from kernelproofs.checker.features.separation import FactorSorter
from kernelproofs.checker.features.series import Truncation
from kernelproofs.errors import FormulaError, InputError
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Apply, Node
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.opinion.features import confirm_map
from kernelproofs.psd.features.identity import proved_identity
from kernelproofs.psd.features.independence import independent
from kernelproofs.psd.features.result import FeatureMap
from kernelproofs.psd.features.squares import Indefinite, Square, squares
from kernelproofs.psd.features.validity import NOT_PSD, refuse_invalid, refuse_invalid_within
from kernelproofs.psd.witnesses.parameters import instances
from kernelproofs.rejection import Rejected
from kernelproofs.verdicts import Verdict

_EXAMPLES = 30
_DEFAULT_RADII = [Fraction(1, 2**k) for k in range(12)]


def feature_map(
    kernel: object,
    dim: int,
    *,
    order: int | None = None,
    radius: object = None,
    params: Mapping[str, Any] | None = None,
    assume: Iterable[str] = (),
    domain: str = "real",
    timeout: float | None = 60,
) -> FeatureMap:
    """The features phi of a kernel, with k(x, z) = <phi(x), phi(z)>.

    A kernel of finite rank gets its exact, minimal map, whatever the `order`. A power series gets the map up to
    the degree `order`, and a bound on the error for points no longer than `radius`. `params` gives values to
    parameters; the others stay symbolic, under the conditions in `assume`.
    """
    seconds, order, reach = budget.read_timeout(timeout), read_order(order), read_radius(radius)
    with budget.within(seconds):
        text, given = kernel_as_meant(kernel, dim, domain, assume, params)
        problem = MapQuestion(text, dim, domain, given, params)
        separator = FactorSorter(problem)
        try:
            value = separator.normal_form(problem.flat)
            return _exact(separator, value) if separator.is_finite(value) else _truncated(separator, order, reach)
        except FormulaError as error:
            raise InputError(f"the map is too large to write down: {error.reason}") from None
        except (balls.Undecided, balls.Undefined) as error:
            raise InputError(f"a constant of the kernel cannot be evaluated: {error}") from None
        except (NoMap, Stuck) as failure:
            if not separator.provisos:
                refuse_invalid(problem)
            raise InputError(str(failure)) from None
    raise InputError(f"no feature map was proved in {seconds:g} seconds; raise the timeout, or ask for a smaller map")


def _exact(separator: FactorSorter, value: Scalar) -> FeatureMap:
    separator.require_only_divisors()
    form = separator.bilinear(value)
    failure = NoMap("no parameter values were found that meet the assumptions and keep every feature nonzero")
    for example in islice(_examples(separator.problem), _EXAMPLES):
        try:
            reduced, reason = independent(form, separator, example)
        except NoMap as undecided:
            failure = undecided
            continue
        try:
            found = squares(reduced, separator.facts)
        except Indefinite as indefinite:
            raise InputError(f"{NOT_PSD}: {indefinite}") from None
        if _are_positive(found, example):
            exact, proof = Map(separator, _features(found, separator)), proved_identity(separator, None, found)
            _check(exact, value, proof)
            return FeatureMap(exact, found, proof, reason)
    raise failure


def _examples(problem: MapQuestion) -> Iterator[dict[str, Any]]:
    """Values of the symbolic parameters that meet the assumptions."""
    if not problem.symbolic:
        yield {}
        return
    for instance in instances(problem.kernel, problem.dim):
        yield {name: balls.exact(v) for name, v in instance.params.items() if isinstance(v, Fraction)}


def _features(found: list[Square], separator: FactorSorter) -> list[Node]:
    return [square.feature(separator.facts) for square in found]


def _check(found: Map, target: Scalar, proof: Verdict) -> None:
    """What replay does, except that the series and its bound, which the checker made, are not made again."""
    if not multiplies_out(found, target):
        raise NoMap(f"a map of {len(found.features):,} features was found, but the checker did not accept it")
    try:
        confirm_map(with_example(found, proof.to_dict()))
    except Disagreement as fault:
        raise RuntimeError(str(fault)) from None
    except Rejected as rejected:
        raise NoMap(str(rejected)) from None


def _are_positive(found: list[Square], example: Mapping[str, Any]) -> bool:
    """A symbolic weight may vanish, so the rank is shown at values where none does."""
    with balls.precision(256), suppress(ArithmeticError):
        return all(Evaluator(1, example)(display.as_tree(square.weight)) > 0 for square in found)
    return False


def _refuse_symbolic_degree(separator: FactorSorter) -> None:
    """With a whole exponent the kernel may have finite rank, but the rank depends on it."""
    powers = [node for node in separator.problem.tree.walk() if isinstance(node, Apply) and node.op == "^"]
    in_exponents = {name for power in powers for name in power.args[1].names}
    for condition in separator.problem.assumed:
        if isinstance(condition, Apply) and condition.op == "integer" and condition.names & in_exponents:
            raise InputError(f"the number of features depends on {show(condition.args[0])}; give its value in params")


def _truncated(separator: FactorSorter, order: int | None, radius: Fraction | None) -> FeatureMap:
    if order is None or not separator.provisos:
        _refuse_symbolic_degree(separator)
    if radius is not None:
        require_points_within(separator.problem, radius)
    series, found = _cut_off(separator, order)
    if not separator.provisos:
        refuse_invalid(separator.problem)
    bound, radius = (None, radius) if separator.problem.symbolic else _bound(series, radius)
    if separator.provisos and bound is not None and radius is not None:
        refuse_invalid_within(separator.problem, radius)
    proof = proved_identity(separator, series.tree, found)
    truncated = Map(separator, _features(found, separator), order, radius, bound)
    _check(truncated, series.value, proof)
    return FeatureMap(truncated, found, proof)


def _bound(series: Truncation, radius: Fraction | None) -> tuple[float, Fraction]:
    """The default radius covers a bounded domain. Near the origin of a solid one, a smaller radius is of use too."""
    problem = series.profile.separator.problem
    whole = covering_radius(problem)
    if radius is not None:
        radii, advice = [radius], "try a smaller one"
    elif whole is not None and problem.domain in THIN_DOMAINS:
        radii, advice = [whole], f"a smaller one does not cover the domain {problem.domain}, so scale the kernel"
    else:
        radii, advice = list(dict.fromkeys([whole or Fraction(1), *_DEFAULT_RADII])), "try a smaller one"
    for tried in radii:
        if math.isfinite(bound := series.bound(tried)):
            return bound, tried
    raise InputError(f"no finite error bound was found for the radius {tried}: the series may diverge there; {advice}")


def _cut_off(separator: FactorSorter, order: int | None) -> tuple[Truncation, list[Square]]:
    """Cutting through a polynomial factor with cross terms can break definiteness; then it is kept whole."""
    with suppress(Indefinite):
        return (series := Truncation(separator, order)), _squares(series)
    try:
        return (series := Truncation(separator, order, whole_factors=True)), _squares(series)
    except Indefinite as indefinite:
        raise NoMap(f"the series up to order {order} is not positive semidefinite: {indefinite}") from None


def _squares(series: Truncation) -> list[Square]:
    separator = series.profile.separator
    return squares(separator.bilinear(series.value), separator.facts)
