"""Limits on time and work that hold on any thread: the algorithms call `tick` as they go."""

from __future__ import annotations

import math
import numbers
import reprlib
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType

from kernelproofs.errors import InputError
from kernelproofs_solvers.changes import Change


class Exhausted(Exception):
    """A limit has run out."""

    def __init__(self, limit: Limit) -> None:
        super().__init__("the time limit ran out" if limit.steps >= 0 else "the step limit ran out")
        self.limit = limit


@dataclass(eq=False)
class Limit:
    deadline: float
    steps: float
    reached: bool = False


_limits: ContextVar[tuple[Limit, ...]] = ContextVar("limits", default=())


class _Within(Change[Limit]):
    def __init__(self, limit: Limit) -> None:
        self.limit = limit

    def __enter__(self) -> Limit:
        _limits.set((*_limits.get(), self.limit))
        return self.limit

    def undo(self) -> None:
        if self.limit in (limits := _limits.get()):
            _limits.set(limits[: limits.index(self.limit)])

    def absorbs(self, error: BaseException) -> bool:
        if is_ours := isinstance(error, Exhausted) and error.limit is self.limit:
            self.limit.reached = True
        return is_ours


def within(seconds: float = math.inf, steps: float = math.inf) -> AbstractContextManager[Limit]:
    """Run a block until it ends or this limit is `reached`; enclosing limits still apply.

    A limit in steps alone gives the same outcome on every machine.
    """
    return _Within(Limit(time.monotonic() + seconds, steps))


class Watched(Change[None]):
    """Makes `hook` this thread's profile function, so that it can call `tick` for a library that does not."""

    def __init__(self, hook: Callable[[FrameType, str, object], None]) -> None:
        self.hook, self.previous = hook, sys.getprofile()

    def __enter__(self) -> None:
        sys.setprofile(self.hook)

    def undo(self) -> None:
        sys.setprofile(self.previous)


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
