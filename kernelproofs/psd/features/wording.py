"""A checked feature map in words, for the terminal and for a page."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import ROUND_CEILING, Context

from kernelproofs.algebra import display
from kernelproofs.checker.features.problem import MapQuestion
from kernelproofs.checker.features.record import Map
from kernelproofs.formula.printer import show


@dataclass(frozen=True)
class Wording:
    """`given` is the line with the values and assumptions, if there are any."""

    heading: str
    given: list[str]
    features: list[str]
    guarantees: list[str]


def wording(checked: Map, minimality: str | None = None) -> Wording:
    problem, count = checked.separator.problem, len(checked.features)
    domain = "" if problem.domain == "real" else f", on the domain {problem.domain}"
    noun = "feature" if count == 1 else "features"
    given = [*(f"{name} = {value}" for name, value in written_parameters(problem).items()), *map(show, problem.assumed)]
    return Wording(
        f"{count} {noun} of {show(problem.given.tree)} in dimension {problem.dim}{domain}",
        [f"with {', '.join(given)}"] if given else [],
        list(map(show, checked.features)),
        _exact(checked, minimality) if checked.order is None else _truncated(checked),
    )


def written_parameters(problem: MapQuestion) -> dict[str, str | list[str]]:
    return {name: list(map(str, v)) if isinstance(v, list) else str(v) for name, v in problem.params.items()}


def _exact(checked: Map, minimality: str | None) -> list[str]:
    provisos = [f"{display.as_text(about)} {relation} 0" for about, relation in checked.separator.provisos]
    where = f" where {' and '.join(provisos)}" if provisos else ""
    identity = f"Proved: k(x, z) = <phi(x), phi(z)>{where}."
    scope = "serves all these parameter values" if checked.separator.problem.symbolic else "exists"
    return [identity, f"No shorter map {scope}: {minimality}."] if minimality else [identity]


def _truncated(checked: Map) -> list[str]:
    identity = f"Proved: <phi(x), phi(z)> is the kernel's series up to order {checked.order}."
    if checked.error_bound is None:
        return [identity, f"An error bound needs a value for {' and '.join(checked.separator.problem.symbolic)}."]
    bound = Context(prec=3, rounding=ROUND_CEILING).create_decimal(checked.error_bound)
    return [identity, f"|k(x, z) - <phi(x), phi(z)>| <= {bound:g} for norm(x), norm(z) <= {checked.radius}."]
