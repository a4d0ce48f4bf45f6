"""The sets that a kernel's points may range over, each stated once as conditions on a point."""

from __future__ import annotations

from dataclasses import dataclass

from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import INDEX, Apply, Node, apply


@dataclass(frozen=True)
class Domain:
    """`conditions` define the set, with {0} for the point. The other fields follow from them."""

    conditions: tuple[str, ...] = ()
    within: tuple[str, ...] = ("real",)  # the domains that contain it, largest first
    is_solid: bool = False  # convex and with an interior, so a hyperplane meets it in a nowhere dense set
    inner_products: tuple[str, ...] = ()  # bounds that hold for any two of its points
    on_a_line: tuple[str, ...] = ()  # bounds on a point in one dimension


_IN_ORTHANT, _IN_CUBE = ("real", "nonnegative"), ("real", "nonnegative", "unit")
_ACUTE, _NONZERO = ("dot(x, z) >= 0",), ("dot(x, x) > 0", "dot(z, z) > 0")
DOMAINS = {
    "real": Domain(within=(), is_solid=True),
    "positive": Domain(("{0}[i] > 0",), _IN_ORTHANT, is_solid=True, inner_products=("dot(x, z) > 0", *_NONZERO)),
    "nonnegative": Domain(("{0}[i] >= 0",), is_solid=True, inner_products=_ACUTE),
    "unit": Domain(("{0}[i] >= 0", "{0}[i] <= 1"), _IN_ORTHANT, is_solid=True, inner_products=_ACUTE),
    "sphere": Domain(
        ("dot({0}, {0}) == 1",), inner_products=("dot(x, z) <= 1", "dot(x, z) >= -1"), on_a_line=("<= 1", ">= -1")
    ),
    "ball": Domain(
        ("dot({0}, {0}) < 1",),
        is_solid=True,
        inner_products=("dot(x, z) < 1", "dot(x, z) > -1"),
        on_a_line=("< 1", "> -1"),
    ),
    "simplex": Domain(
        ("{0}[i] >= 0", "sum({0}[i]) == 1"),
        _IN_CUBE,
        inner_products=("dot(x, z) <= 1", *_ACUTE, "dot(x, x) <= 1", "dot(z, z) <= 1", *_NONZERO),
        on_a_line=("<= 1",),
    ),
    "binary": Domain(("{0}[i] >= 0", "{0}[i] <= 1", "{0}[i]^2 == {0}[i]"), _IN_CUBE, inner_products=_ACUTE),
}


def read_domain(domain: object) -> str:
    if not isinstance(domain, str) or domain not in DOMAINS:
        raise InputError(f"domain must be one of {', '.join(DOMAINS)}, not {quoted(domain)}")
    return domain


def membership(domain: str, point: str, setting: Setting) -> list[Node]:
    """The conditions that put the vector named `point` in the domain."""
    conditions = [setting.read(condition.format(point)) for condition in DOMAINS[domain].conditions]
    return [apply("forall", c, INDEX) if isinstance(c, Apply) and INDEX in c.free else c for c in conditions]
