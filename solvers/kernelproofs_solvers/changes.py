"""Changes to the process that last for one `with` block, wherever Ctrl-C lands.

An ordinary context manager cannot promise that. A `KeyboardInterrupt` may arrive on the first instruction of its
`__exit__`, and then nothing is undone. But a `with` statement fetches `__exit__` before it calls `__enter__`, and lets
go of it however it ends. So we give it an `__exit__` that nothing else refers to, and watch for its release.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")
Exit = Callable[..., bool | None]


class _WatchedExit:
    def __get__(self, change: Change[Any] | None, owner: type) -> Exit:
        if change is None:
            return Change.leave  # `ExitStack` asks the class
        # A traceback keeps a method's `self` alive, but not a `partial` through which it was called.
        leave = partial(change.leave)
        change.watch = weakref.ref(leave, lambda _: change.undo())
        return leave


class Change(Generic[Value]):
    """A subclass makes its change in `__enter__`. If that or `undo` is cut short, `undo` is called once more."""

    watch: object = None
    __exit__ = _WatchedExit()

    def __enter__(self) -> Value:
        raise NotImplementedError

    def undo(self) -> None:
        """Must be right after any part of `__enter__`, and after any part of an earlier `undo`."""
        raise NotImplementedError

    def absorbs(self, error: BaseException) -> bool:
        """Whether this error ends the block quietly."""
        return False

    def leave(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self.undo()
        self.watch = None
        return error is not None and self.absorbs(error)
