"""What every reader gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from kernelproofs.errors import InputError
from kernelproofs.formula.domains import DOMAINS, read_domain
from kernelproofs.formula.quoting import quoted


@dataclass(frozen=True)
class Source:
    """A formula as text, with all else that the caller's object says about it."""

    text: str
    assume: tuple[str, ...] = ()
    vectors: tuple[str, ...] = ()
    matrices: Mapping[str, str] = field(default_factory=dict)
    symbols: frozenset[str] = frozenset()  # names that came from objects, and so are exactly what they seem
    dim: int | None = None
    counted: str = "coordinates in each point"  # what there are `dim` of
    needs_nonnegative: bool = False
    has_noise: bool = False
    runnable: Any = None  # the object itself, if a verdict is about the matrices that it returns
    # Given a counterexample's values, why they may refute the text and yet not the object.
    doubt: Callable[[Mapping[str, Any]], str | None] = lambda values: None

    def dimension(self, asked: object) -> object:
        if self.dim is not None and asked not in ("n", self.dim):
            raise InputError(f"the formula has {self.dim} {self.counted}, but dim is {quoted(asked)}")
        return self.dim or asked

    def domain(self, asked: object) -> str:
        """The domain that was asked for, or for "real", all the points that the object accepts."""
        name = read_domain(asked)
        if not self.needs_nonnegative or DOMAINS[name].sign:
            return name
        if name != "real":
            raise InputError(f"a chi-squared kernel refuses negative coordinates, which the domain {name} has")
        return "nonnegative"
