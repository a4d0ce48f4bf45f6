"""The sets that a kernel's points may range over, each stated once as conditions on a point."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import INDEX, Node, for_every


@dataclass(frozen=True)
class Domain:
    """`conditions` define the set, with {0} for the point. The later fields follow from them, in every dimension.

    A field that is left out claims nothing.
    """

    description: str
    conditions: tuple[str, ...]
    within: tuple[str, ...] = ("real",)  # the domains that contain it, largest first
    inner_products: tuple[str, ...] = ()  # bounds that hold for any two of its points
    on_a_line: tuple[str, ...] = ()  # bounds on a point in one dimension
    sign: str = ""  # ">" or ">=", if every coordinate compares so with 0
    norm: float | None = None  # a p for which every point has a p-norm of at most 1
    on_surface: bool = False  # that norm is exactly 1
    is_nonzero: bool = False  # the origin is not in it
    is_whole: bool = False  # every coordinate is a whole number
    values: tuple[int, ...] = ()  # all its points in one dimension; if `is_whole`, it is every tuple of these
    is_convex: bool = False  # and no coordinate is 0 on all of it
    has_interior: bool = False
    has_orthant: bool = False  # it holds every point with positive coordinates

    @property
    def is_solid(self) -> bool:
        """Then a hyperplane meets it in a nowhere dense set."""
        return self.is_convex and self.has_interior

    @property
    def is_sphere(self) -> bool:
        return self.on_surface and self.norm == 2


_IN_ORTHANT, _IN_CUBE = ("real", "nonnegative"), ("real", "nonnegative", "unit")
_ACUTE, _NONZERO = ("dot(x, z) >= 0",), ("dot(x, x) > 0", "dot(z, z) > 0")
_CUBE = ("{0}[i] >= 0", "{0}[i] <= 1")
_solid = partial(Domain, is_convex=True, has_interior=True)
DOMAINS = {
    "real": _solid("all real points", (), within=(), has_orthant=True),
    "positive": _solid(
        "points with positive coordinates",
        ("{0}[i] > 0",),
        within=_IN_ORTHANT,
        inner_products=("dot(x, z) > 0", *_NONZERO),
        sign=">",
        is_nonzero=True,
        has_orthant=True,
    ),
    "nonnegative": _solid(
        "points with nonnegative coordinates", ("{0}[i] >= 0",), inner_products=_ACUTE, sign=">=", has_orthant=True
    ),
    "unit": _solid("the unit cube", _CUBE, within=_IN_ORTHANT, inner_products=_ACUTE, sign=">=", norm=math.inf),
    "sphere": Domain(
        "the unit sphere",
        ("dot({0}, {0}) == 1",),
        inner_products=("dot(x, z) <= 1", "dot(x, z) >= -1"),
        on_a_line=("<= 1", ">= -1"),
        norm=2,
        on_surface=True,
        is_nonzero=True,
        values=(1, -1),
    ),
    "ball": _solid(
        "the open unit ball",
        ("dot({0}, {0}) < 1",),
        inner_products=("dot(x, z) < 1", "dot(x, z) > -1"),
        on_a_line=("< 1", "> -1"),
        norm=2,
    ),
    "simplex": Domain(
        "the simplex",
        ("{0}[i] >= 0", "sum({0}[i]) == 1"),
        within=_IN_CUBE,
        inner_products=("dot(x, z) <= 1", *_ACUTE, "dot(x, x) <= 1", "dot(z, z) <= 1", *_NONZERO),
        on_a_line=("<= 1",),
        sign=">=",
        norm=1,
        on_surface=True,
        is_nonzero=True,
        values=(1,),
        is_convex=True,
    ),
    "binary": Domain(
        "points with coordinates 0 and 1",
        (*_CUBE, "{0}[i]^2 == {0}[i]"),
        within=_IN_CUBE,
        inner_products=_ACUTE,
        sign=">=",
        norm=math.inf,
        is_whole=True,
        values=(1, 0),
    ),
}


def read_domain(domain: object) -> str:
    if not isinstance(domain, str) or domain not in DOMAINS:
        raise InputError(f"domain must be one of {', '.join(DOMAINS)}, not {quoted(domain)}")
    return domain


def membership(domain: str, point: str, setting: Setting) -> list[Node]:
    """The conditions that put the vector named `point` in the domain."""
    return [for_every(INDEX, setting.read(condition.format(point))) for condition in DOMAINS[domain].conditions]
