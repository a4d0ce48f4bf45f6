"""How trusted code gets past a choice without searching: it asks for hints, and checks each one.

A hint is a short list of JSON values, such as the name of a method or the multipliers of an inequality. Following a
wrong one gains nothing and does no harm, so whoever gives hints need not be trusted. During a search they come from
`kernelproofs.search`. A record lists those that were useful, and in replay they come from the record alone.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar, copy_context
from functools import lru_cache
from typing import Any, Protocol, TypeVar

from kernelproofs import budget

Hint = Sequence[Any]
Result = TypeVar("Result")


class Inquiry(Protocol):
    """Something that trusted code wants to know. It holds what has been shown so far."""

    @property
    def subject(self) -> str:
        """What a record files the hints under."""

    def follow(self, hint: Hint) -> bool:
        """Whether the hint showed something new."""


class Adviser:
    """Gives the hints that a record lists."""

    def __init__(self, listed: Mapping[str, Sequence[Hint]]) -> None:
        self.listed = listed

    def advise(self, inquiry: Inquiry) -> None:
        for hint in self.listed.get(digest(inquiry.subject), ()):
            budget.tick()
            inquiry.follow(hint)


default = Adviser({})  # `kernelproofs.search` puts its own here
_chosen: ContextVar[Adviser | None] = ContextVar("adviser", default=None)


def adviser() -> Adviser:
    return _chosen.get() or default


def advised_by(chosen: Adviser, work: Callable[[], Result]) -> Result:
    context = copy_context()
    context.run(_chosen.set, chosen)
    return context.run(work)


def cached(function: Callable[..., Result]) -> Callable[..., Result]:
    """For a result that may depend on hints. Each adviser has its own, so a replay owes nothing to a search."""
    return lambda *args: _kept(adviser(), function, *args)


@lru_cache(maxsize=512)
def _kept(_: Adviser, function: Callable[..., Any], *args: object) -> Any:
    return function(*args)


def digest(text: str) -> str:
    """A short name for a normal form. Two that collide only get each other's hints."""
    return hashlib.blake2s(text.encode(), digest_size=5).hexdigest()
