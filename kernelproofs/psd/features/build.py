"""Finds a kernel's feature map: separate x from z, complete the squares, and prove the identity."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any

from kernelproofs import budget
from kernelproofs.checker.algebra import display
from kernelproofs.checker.algebra.terms import Scalar, Stuck
from kernelproofs.errors import FormulaError, InputError
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.printer import show
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.tree import Apply
from kernelproofs.psd.features import size
from kernelproofs.psd.features.identity import proved_identity
from kernelproofs.psd.features.independence import independent
from kernelproofs.psd.features.problem import NoMap, Problem, read_rational
from kernelproofs.psd.features.result import FeatureMap
from kernelproofs.psd.features.separation import Separator
from kernelproofs.psd.features.series import Truncation
from kernelproofs.psd.features.squares import Indefinite, Square, squares
from kernelproofs.psd.features.validity import NOT_PSD, refuse_invalid, refuse_invalid_within

_EXAMPLES = 30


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
    seconds, order, reach = budget.read_timeout(timeout), _read_order(order), _read_radius(radius)
    with budget.within(seconds):
        problem = Problem(kernel, dim, domain, assume, params)
        size.require_small(size.products(problem.tree, problem.dim), "lower the degree or the dimension")
        separator = Separator(problem)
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


def _exact(separator: Separator, value: Scalar) -> FeatureMap:
    if any(relation != "!=" for _, relation in separator.provisos):
        about, relation = next(proviso for proviso in separator.provisos if proviso[1] != "!=")
        raise NoMap(
            f"the kernel needs {display.as_text(about)} {relation} 0 to be defined; choose a domain where it is"
        )
    form = separator.bilinear(value)
    failure = NoMap("no parameter values were found that meet the assumptions and keep every feature nonzero")
    for example in islice(separator.problem.examples(), _EXAMPLES):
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
            return FeatureMap(separator, found, proved_identity(separator, None, found), minimality=reason)
    raise failure


def _are_positive(found: list[Square], example: Mapping[str, Any]) -> bool:
    """A symbolic weight may vanish, so the rank is shown at values where none does."""
    with balls.precision(256), suppress(ArithmeticError):
        return all(Evaluator(1, example)(display.as_tree(square.weight)) > 0 for square in found)
    return False


def _refuse_symbolic_degree(separator: Separator) -> None:
    """With a whole exponent the kernel may have finite rank, but the rank depends on it."""
    powers = [node for node in separator.problem.tree.walk() if isinstance(node, Apply) and node.op == "^"]
    in_exponents = {name for power in powers for name in power.args[1].names}
    for condition in separator.problem.assumed:
        if isinstance(condition, Apply) and condition.op == "integer" and condition.names & in_exponents:
            raise InputError(f"the number of features depends on {show(condition.args[0])}; give its value in params")


def _truncated(separator: Separator, order: int | None, radius: Fraction | None) -> FeatureMap:
    if order is None or not separator.provisos:
        _refuse_symbolic_degree(separator)
    series, found = _cut_off(separator, order)
    if not separator.provisos:
        refuse_invalid(separator.problem)
    bound, radius = (None, radius) if separator.problem.symbolic else series.bound(radius)
    if separator.provisos and bound is not None and radius is not None:
        refuse_invalid_within(separator.problem, radius)
    proof = proved_identity(separator, series.tree, found)
    return FeatureMap(separator, found, proof, order=order, radius=radius, error_bound=bound)


def _cut_off(separator: Separator, order: int | None) -> tuple[Truncation, list[Square]]:
    """Cutting through a polynomial factor with cross terms can break definiteness; then it is kept whole."""
    with suppress(Indefinite):
        return (series := Truncation(separator, order)), series.squares()
    try:
        return (series := Truncation(separator, order, whole_factors=True)), series.squares()
    except Indefinite as indefinite:
        raise NoMap(f"the series up to order {order} is not positive semidefinite: {indefinite}") from None


def _read_order(order: object) -> int | None:
    if order is None:
        return None
    if isinstance(order, bool) or not isinstance(order, numbers.Integral) or not 0 <= int(order) <= size.MAX_ORDER:
        raise InputError(f"order must be a whole number from 0 to {size.MAX_ORDER}, not {quoted(order)}")
    return int(order)


def _read_radius(radius: object) -> Fraction | None:
    if radius is None:
        return None
    if (value := read_rational(radius, "radius")) <= 0:
        raise InputError(f"radius must be positive, not {quoted(radius)}")
    return value
