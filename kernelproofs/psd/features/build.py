"""Finds a kernel's feature map: separate x from z, complete the squares, and prove the identity."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from kernelproofs import budget
from kernelproofs.algebra import display
from kernelproofs.algebra.hints import advised_by
from kernelproofs.algebra.terms import Scalar, Stuck
from kernelproofs.ambiguity.asked import Asked
from kernelproofs.ambiguity.resolution import kernel_as_meant
from kernelproofs.checker.features.problem import MapQuestion, NoMap
from kernelproofs.checker.features.profile import SeriesProfile
from kernelproofs.checker.features.record import Map, is_empty_within, multiplies_out, with_example
from kernelproofs.checker.features.separation import FactorSorter, NoNormalForm
from kernelproofs.checker.features.series import Truncation
from kernelproofs.errors import FormulaError, InputError
from kernelproofs.formula import balls
from kernelproofs.formula.coordinates import in_small_powers
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Apply, Node, substitute
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.opinion.features import confirm_map
from kernelproofs.psd.features.identity import proved_identity
from kernelproofs.psd.features.independence import independent
from kernelproofs.psd.features.inputs import read_order, read_question, read_radius
from kernelproofs.psd.features.result import FeatureMap
from kernelproofs.psd.features.squares import Indefinite, Square, coefficients, squares
from kernelproofs.psd.features.validity import NOT_PSD, refuse_invalid, refuse_invalid_within
from kernelproofs.rejection import Rejected
from kernelproofs.sampling.instances import instances
from kernelproofs.search.adviser import Recorder
from kernelproofs.search.map_size import require_small_kernel, require_small_series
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
    seconds, order, reach, recorder = budget.read_timeout(timeout), read_order(order), read_radius(radius), Recorder({})
    asked = kernel_as_meant(kernel, dim, domain, assume, params)
    found = advised_by(recorder, partial(_find, asked, params, order, reach, seconds))
    found.hints = recorder.useful
    return found


def _find(asked: Asked, params: object, order: int | None, reach: Fraction | None, seconds: float) -> FeatureMap:
    with budget.within(seconds):
        problem = read_question(read_kernel(asked.claim, asked.dim, asked.domain, asked.assume), params)
        require_small_kernel(problem)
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
            reason = _unmet(failure, separator) if isinstance(failure, NoNormalForm) else str(failure)
            raise InputError(reason) from None
    raise InputError(f"no feature map was proved in {seconds:g} seconds; raise the timeout, or ask for a smaller map")


def _unmet(failure: NoNormalForm, separator: FactorSorter) -> str:
    if (about := failure.about) is None:
        return f"the kernel has no normal form: {failure}"
    sign = "integer" if failure.relation == "integer" else f"{failure.relation} 0"
    need, domain = f"{failure} needs {display.as_text(about)[:200]} {sign}", separator.problem.domain
    if separator.side(about.free):
        return f"{need}, which does not follow on the domain {domain}; choose a domain, or give values in params"
    return f"{need}; add that to assume, or give values in params"


def _exact(separator: FactorSorter, value: Scalar) -> FeatureMap:
    """An exact map may leave out the zeros of a divisor, but no larger part of the domain."""
    for about, relation in separator.provisos:
        if relation != "!=":
            need = f"{display.as_text(about)} {relation} 0"
            raise NoMap(f"the kernel needs {need} to be defined; choose a domain where it is")
    form = coefficients(value, separator)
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
    if radius is not None and is_empty_within(problem := separator.problem, radius):
        raise InputError(
            f"a bound for the radius {str(radius)[:40]} covers no nonzero point of the domain {problem.domain}"
            + (f"; the radius {whole} covers them all" if (whole := _covering_radius(problem)) else "")
        )
    series, found = _cut_off(separator, order)
    if not separator.provisos:
        refuse_invalid(separator.problem)
    bound, radius = (None, radius) if separator.problem.symbolic else _bound(series, radius)
    if separator.provisos and bound is not None and radius is not None:
        refuse_invalid_within(separator.problem, radius)
    proof = proved_identity(separator, _written(series), found)
    truncated = Map(separator, _features(found, separator), order, radius, bound)
    _check(truncated, series.value, proof)
    return FeatureMap(truncated, found, proof)


def _written(series: Truncation) -> Node:
    """The terms up to the order, as a formula in the coordinates."""
    pieces = {name: display.as_tree(piece.value) for name, piece in series.profile.pieces.items()}
    return in_small_powers(substitute(display.as_tree(series.kept), pieces))


def _covering_radius(problem: MapQuestion) -> Fraction | None:
    """A radius that takes in the whole domain, if that is bounded: at most the root of dim, rounded up to tenths."""
    if (norm := DOMAINS[problem.domain].norm) is None:
        return None
    return Fraction(1) if norm <= 2 else Fraction(math.isqrt(100 * problem.dim - 1) + 1, 10)


def _bound(series: Truncation, radius: Fraction | None) -> tuple[float, Fraction]:
    """The default radius covers a bounded domain. Near the origin of a solid one, a smaller radius is of use too."""
    problem = series.profile.separator.problem
    whole = _covering_radius(problem)
    if radius is not None:
        radii, advice = [radius], "try a smaller one"
    elif whole is not None and not DOMAINS[problem.domain].has_interior:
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
        return _with_squares(SeriesProfile(separator), order)
    try:
        return _with_squares(SeriesProfile(separator, whole_factors=True), order)
    except Indefinite as indefinite:
        raise NoMap(f"the series up to order {order} is not positive semidefinite: {indefinite}") from None


def _with_squares(profile: SeriesProfile, order: int | None) -> tuple[Truncation, list[Square]]:
    finite = "a finite sum of products f(x)*g(z)"
    try:
        series = Truncation(profile, order or 0)
    except Stuck:
        raise NoMap(f"the kernel is not {finite}, and was not shown to be analytic at 0") from None
    if order is None:
        raise NoMap(f"the kernel is a power series, not {finite}; give an order to cut it off at")
    require_small_series(series)
    return series, squares(coefficients(series.value, profile.separator), profile.separator.facts)
