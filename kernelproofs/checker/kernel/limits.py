"""The rule that takes a singular point into the domain by its limit."""

from __future__ import annotations

from dataclasses import replace

from kernelproofs.checker.kernel.inference import Conclusion, Inference, Law, laws_into
from kernelproofs.checker.kernel.space import Space
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.kernel_trees import diagonal, formula, mirrored, replaced
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import ZERO, Apply, Node
from kernelproofs.rejection import require

LAWS: list[Law] = []
law = laws_into(LAWS)


def _nonzero(point: Node) -> list[Node]:
    return [formula("p != 0", p=p if p.shape[0] == 1 else build("dot", p, p)) for p in (point, mirrored(point))]


def punctured(space: Space, point: Node) -> Space:
    """Without the points at which x, or this coordinate of it, is 0."""
    whole = point.args[0] if isinstance(point, Apply) and point.op == "coordinate" else point
    require(whole == space.x and point.names <= {*space.constants, "x"}, "the point must be x or a coordinate of it")
    space.require_coordinates(point)
    return replace(space, excluded=(*space.excluded, *_nonzero(point)))


@law(
    "vanishing-limit",
    "Let k be PSD where x (or one coordinate of it) is not 0, and k(x, x) = b(x) for a continuous b that vanishes "
    "there. As k(x, z)^2 <= b(x) b(z), k has the limit 0 at those points, and with that value it is PSD.",
    "the Cauchy-Schwarz inequality",
    lambda space, data, _: punctured(space, data["point"]),
)
def vanishing_limit(step: Inference) -> Conclusion:
    (k,), point, bound = step.given("psd"), step.data["point"], step.feature("b")
    require(not step.premises[0].generic, "a limit cannot be taken inside another")
    require(DOMAINS[step.space.domain].is_convex, "the other points must be dense in the domain")
    step.need("b == 0", b=replaced(bound, point, build("*", ZERO, point)))
    step.exclude(*_nonzero(point))
    step.scope.facts.ranges |= step.premises[0].facts.ranges
    step.scope.facts.memo.clear()
    step.need("d == b", d=diagonal(k.tree), b=bound)
    return Conclusion("psd", k.tree)
