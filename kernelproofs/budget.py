"""Limits on time and work that hold on any thread: the algorithms call `tick` as they go."""

from __future__ import annotations

import math
import numbers
import reprlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from kernelproofs.errors import InputError


class Exhausted(Exception):
    """A limit has run out."""

    def __init__(self, limit: Limit) -> None:
        super().__init__("the time limit ran out" if limit.steps >= 0 else "the step limit ran out")
        self.limit = limit


@dataclass
class Limit:
    deadline: float
    steps: float
    reached: bool = False


_limits: ContextVar[tuple[Limit, ...]] = ContextVar("limits", default=())


@contextmanager
def within(seconds: float = math.inf, steps: float = math.inf) -> Iterator[Limit]:
    """Run a block until it ends or this limit is `reached`; enclosing limits still apply.

    A limit in steps alone gives the same outcome on every machine.
    """
    limit = Limit(time.monotonic() + seconds, steps)
    token = _limits.set((*_limits.get(), limit))
    try:
        yield limit
    except Exhausted as exhausted:
        if exhausted.limit is not limit:
            raise
        limit.reached = True
    finally:
        _limits.reset(token)


def tick(steps: int = 1) -> None:
    """Account for work about to be done. A step is a few microseconds."""
    now = time.monotonic()
    for limit in _limits.get():
        limit.steps -= steps
        if limit.steps < 0 or now > limit.deadline:
            raise Exhausted(limit)


def read_timeout(timeout: object) -> float:
    if timeout is None:
        return math.inf
    with suppress(OverflowError):
        if isinstance(timeout, numbers.Real) and float(timeout) > 0:
            return float(timeout)
    raise InputError(f"timeout must be a positive number of seconds, or None, not {reprlib.repr(timeout)}")
