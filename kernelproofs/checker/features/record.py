"""Checks the record of a feature map.

The question is `kernel`, `dim`, `domain`, `params`, `assume`, `order` and `radius`; the answer is `features` and
`error_bound`. The series and the bound are worked out afresh. `minimality` is not checked, and `proof` only supplies
values of the symbolic parameters that meet the assumptions.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache

from kernelproofs.algebra import zero
from kernelproofs.algebra.terms import Scalar, Stuck, product, total
from kernelproofs.checker.features.problem import MAX_FEATURES, MAX_ORDER, MapQuestion
from kernelproofs.checker.features.profile import SeriesProfile
from kernelproofs.checker.features.separation import FactorSorter
from kernelproofs.checker.features.series import Truncation
from kernelproofs.checker.records import Record
from kernelproofs.checker.values import rational, rationals
from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.coordinates import factors_of, in_small_powers
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.formula.tree import SCALAR, Name, Node, substitute
from kernelproofs.rejection import Rejected, require


@dataclass(frozen=True)
class Map:
    """The features are formulas in the coordinates of x. An exact map has no order or radius, and the bound 0."""

    separator: FactorSorter
    features: Sequence[Node]
    order: int | None = None
    radius: Fraction | None = None
    error_bound: float | None = 0.0
    example: Mapping[str, Fraction] = field(default_factory=dict)


def check_record(record: Record) -> Map:
    """Return only if the features and the bound are right for the record's question; else raise `Rejected`."""
    require(record["status"] == "proved", "a feature map is never refuted")
    found = read_map(record)
    separator = found.separator
    try:
        value = separator.normal_form(separator.problem.flat)
        if found.order is None:
            require(found.radius is None and found.error_bound == 0, "an exact map has no radius, and the bound 0")
            require(all(sign == "!=" for _, sign in separator.provisos), "the kernel is not defined on the domain")
            require(multiplies_out(found, value), "the features do not multiply out to the kernel")
        else:
            require(not separator.is_finite(value), "a kernel of finite rank has no order")
            _check_bound(found, _series_of(found, found.order))
    except (InputError, Stuck) as error:
        raise Rejected(str(error)) from None
    return with_example(found, record["proof"] if separator.problem.symbolic else {})


def read_map(record: Record) -> Map:
    """What the record claims. Nothing is checked but its form."""
    kernel = read_kernel(record["kernel"], record["dim"], record["domain"], record["assume"])
    texts, order, bound, given = record["features"], record["order"], record["error_bound"], record["params"]
    require(kernel.dim != "n" and kernel.dim <= MAX_FEATURES, "dim is no number, or too large")
    require(isinstance(texts, list) and len(texts) <= MAX_FEATURES, "the features are no list, or too many")
    require(order is None or (type(order) is int and 0 <= order <= MAX_ORDER), "the order is out of range")
    is_number = isinstance(bound, int | float) and not isinstance(bound, bool) and 0 <= bound < math.inf
    require(bound is None or is_number, "the error bound is not a finite, nonnegative number")
    radius = None if record["radius"] is None else rational(record["radius"])
    require(radius is None or radius > 0, "the radius is not positive")
    require(given.keys() <= {*kernel.parameters}, "a value is given to what is no parameter of the kernel")
    members = {name: list(rationals(given[name])) for name in given if name in kernel.per_feature}
    require(all(len(own) == kernel.dim for own in members.values()), "a parameter needs a value for each coordinate")
    problem = MapQuestion(kernel, {name: members.get(name) or rational(given[name]) for name in given})
    features = [problem.in_coordinates(kernel.setting.read(text)) for text in texts]
    allowed = {*problem.xs, *problem.free_parameters}
    for k, feature in enumerate(features, 1):
        require(feature.shape == SCALAR and feature.names <= allowed, f"feature {k} is not a function of x alone")
    return Map(FactorSorter(problem), features, order, radius, bound)


def multiplies_out(found: Map, target: Scalar) -> bool:
    """Whether <phi(x), phi(z)> is the target. Raises `Stuck` if a feature may be undefined where the kernel is not."""
    problem = found.separator.problem
    to_second = dict(zip(problem.xs, map(Name, problem.zs), strict=True))

    @cache
    def at_both(factor: Node) -> Scalar:
        factor = in_small_powers(factor)
        return problem.translator.scalar(factor) * problem.translator.scalar(substitute(factor, to_second))

    inner = total(product(map(at_both, factors_of(feature))) for feature in found.features)
    return zero.is_zero(target - inner, found.separator.facts)


def _series_of(found: Map, order: int) -> Truncation:
    """A polynomial factor is either cut with the rest or kept whole, and the features show which."""
    for whole_factors in (False, True):
        series = Truncation(SeriesProfile(found.separator, whole_factors=whole_factors), order)
        if multiplies_out(found, series.value):
            return series
    raise Rejected(f"the features do not multiply out to the kernel's series up to order {order}")


def _check_bound(found: Map, series: Truncation) -> None:
    problem, radius = found.separator.problem, found.radius
    if problem.symbolic:
        require(found.error_bound is None, "a series with a symbolic parameter has no error bound")
    elif found.error_bound is None or radius is None:
        raise Rejected("a series needs a radius and an error bound")
    else:
        is_empty = is_empty_within(problem, radius)
        require(not is_empty, f"the radius covers no nonzero point of the domain {problem.domain}")
        bound = series.bound(radius)
        require(bound <= found.error_bound, f"the error bound that holds for the radius {radius} is {bound!r}")


def is_empty_within(problem: MapQuestion, radius: Fraction) -> bool:
    """Whether the domain has no nonzero point this short. Where the 1-norm is 1, the centre is the shortest."""
    domain = DOMAINS[problem.domain]
    return (domain.on_surface or domain.is_whole) and radius**2 * (problem.dim if domain.norm == 1 else 1) < 1


def with_example(found: Map, proof: Record) -> Map:
    """With values that meet the assumptions. `proof`, the record of the map's identity, gives them."""
    problem = found.separator.problem
    given = proof["proof"]["data"]["example"]["values"] if problem.symbolic else {}
    example = {name: rational(given.get(name, "1")) for name in problem.free_parameters}
    with balls.precision(256):
        at_example = Evaluator(problem.dim, {name: balls.exact(value) for name, value in example.items()})
        require(all(map(at_example.holds, problem.assumed)), "the example does not meet the assumptions")
    return replace(found, example=example)
