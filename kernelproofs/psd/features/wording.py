"""A checked feature map in words, for the terminal and for a page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context

from kernelproofs.algebra import display
from kernelproofs.checker.features.problem import MapQuestion
from kernelproofs.checker.features.record import Map
from kernelproofs.explanation.blocks import MAX_ROWS, Card, Grid, Panel
from kernelproofs.explanation.sentences import Numeral, Sentence, Written, compared, joined, say
from kernelproofs.formula.tree import Node

_PRODUCT = Written("<phi(x), phi(z)>", "dot(phi(x), phi(z))")
_ERROR = Written("|k(x, z) - <phi(x), phi(z)>|", "abs(k(x, z) - dot(phi(x), phi(z)))")


@dataclass(frozen=True)
class Wording:
    """`given` is the line with the values and assumptions, if there are any."""

    heading: str
    given: list[str]
    features: Sequence[Node]
    guarantees: list[str]

    def card(self) -> Card:
        rows = [(Sentence(Written(f"phi{k}")), Sentence(tree)) for k, tree in enumerate(self.features[:MAX_ROWS], 1)]
        table = Grid((), rows, len(self.features) - len(rows))
        return Card("feature map", self.heading, self.given + self.guarantees, [Panel("Features", [table])])


def wording(checked: Map, minimality: str | None = None) -> Wording:
    problem, count = checked.separator.problem, len(checked.features)
    domain = "" if problem.domain == "real" else f", on the domain {problem.domain}"
    noun = "feature" if count == 1 else "features"
    values = (compared(name, "=", str(value)) for name, value in written_parameters(problem).items())
    given = joined(", ", [*values, *problem.assumed])
    return Wording(
        say("{} of {} in dimension {}{}", f"{count} {noun}", problem.given.tree, str(problem.dim), domain),
        [say("with {}", given)] if given else [],
        checked.features,
        _exact(checked, minimality) if checked.order is None else _truncated(checked),
    )


def written_parameters(problem: MapQuestion) -> dict[str, str | list[str]]:
    return {name: list(map(str, v)) if isinstance(v, list) else str(v) for name, v in problem.params.items()}


def _exact(checked: Map, minimality: str | None) -> list[str]:
    provisos = [compared(display.as_tree(about), relation, "0") for about, relation in checked.separator.provisos]
    where = say(" where {}", joined(" and ", provisos)) if provisos else ""
    identity = say("Proved: {}{}.", compared("k(x, z)", "=", _PRODUCT), where)
    scope = "serves all these parameter values" if checked.separator.problem.symbolic else "exists"
    return [identity, f"No shorter map {scope}: {minimality}."] if minimality else [identity]


def _truncated(checked: Map) -> list[str]:
    identity = say("Proved: {} is the kernel's series up to order {}.", _PRODUCT, str(checked.order))
    if checked.error_bound is None:
        names = joined(" and ", map(Written, checked.separator.problem.symbolic))
        return [identity, say("An error bound needs a value for {}.", names)]
    bound = Numeral(f"{Context(prec=3, rounding=ROUND_CEILING).create_decimal(checked.error_bound):g}")
    within = compared("norm(z)", "<=", str(checked.radius))
    return [identity, say("{} for $norm(x)$, {}.", compared(_ERROR, "<=", bound), within)]
