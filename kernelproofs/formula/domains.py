"""The sets that a kernel's points may range over, each stated once as conditions on a point."""

from __future__ import annotations

from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import INDEX, Apply, Node, apply

DOMAINS: dict[str, tuple[str, ...]] = {
    "real": (),
    "positive": ("{0}[i] > 0",),
    "nonnegative": ("{0}[i] >= 0",),
    "unit": ("{0}[i] >= 0", "{0}[i] <= 1"),
    "sphere": ("dot({0}, {0}) == 1",),
    "ball": ("dot({0}, {0}) < 1",),
    "simplex": ("{0}[i] >= 0", "sum({0}[i]) == 1"),
    "binary": ("{0}[i] >= 0", "{0}[i] <= 1", "{0}[i]^2 == {0}[i]"),
}


def read_domain(domain: object) -> str:
    if not isinstance(domain, str) or domain not in DOMAINS:
        raise InputError(f"domain must be one of {', '.join(DOMAINS)}, not {quoted(domain)}")
    return domain


def membership(domain: str, point: str, setting: Setting) -> list[Node]:
    """The conditions that put the vector named `point` in the domain."""
    conditions = [setting.read(condition.format(point)) for condition in DOMAINS[domain]]
    return [apply("forall", c, INDEX) if isinstance(c, Apply) and INDEX in c.free else c for c in conditions]
