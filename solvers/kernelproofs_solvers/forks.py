"""Makes a fork wait until no other thread is in the middle of work that the child could not finish.

A child has only the thread that forked, so a lock that another thread held stays locked for ever. Where the state
behind a lock is simple, its module resets both in the child. A half-done import or compilation cannot be reset.
"""

from __future__ import annotations

import _imp
import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from importlib import _bootstrap, import_module
from typing import Any

_LONGEST_WAIT = 120.0
_STALL = 5.0  # seconds; an import that stalls this long is taken for a program running in a module's body
_POLL = 0.005

# `logging` takes its lock at a fork too. Taking it here with a timeout keeps it from deadlocking with the others.
_locks: list[Any] = [vars(logging)["_lock"]]
_endless_imports: set[str] = set()
_taken_by_thread: dict[int, ExitStack] = {}


def wait_for(*locks: Any) -> None:
    """No fork happens while another thread holds one of these re-entrant locks."""
    _locks[:0] = locks


def in_child(reset: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reset)


def importers() -> dict[str, int]:
    """The modules that are being imported, each with its thread."""
    locks = {name: reference() for name, reference in vars(_bootstrap)["_module_locks"].copy().items()}
    return {name: owner for name, lock in locks.items() if lock and (owner := lock.owner) is not None}


def _imports_elsewhere() -> set[str]:
    return {name for name, thread in importers().items() if thread != threading.get_ident()}


def _take_locks(taken: ExitStack) -> bool:
    for lock in tuple(_locks):
        if not lock.acquire(timeout=10 * _POLL):
            return False
        taken.callback(_release, lock)
    # While we have this one, no thread can start on another module.
    _imp.acquire_lock()
    taken.callback(_imp.release_lock)
    return True


def _release(lock: Any) -> None:
    if lock._is_owned():  # in the child, `logging` has reset its own
        lock.release()


def _before() -> None:
    taken = _taken_by_thread[threading.get_ident()] = ExitStack()
    start = moved = time.monotonic()
    earlier: set[str] = set()
    while not (_take_locks(taken) and _imports_elsewhere() <= _endless_imports):
        # The other thread may need these locks in order to finish.
        taken.close()
        now, imports = time.monotonic(), _imports_elsewhere()
        if now > start + _LONGEST_WAIT:
            return
        if imports != earlier:
            earlier, moved = imports, now
        elif now > moved + _STALL:
            _endless_imports.update(imports)
        time.sleep(_POLL)


def _after() -> None:
    if taken := _taken_by_thread.pop(threading.get_ident(), None):
        taken.close()


def _after_in_child() -> None:
    _after()
    _taken_by_thread.clear()
    # A thread may have taken a module's lock at the last moment. It has run none of that module.
    for name in _imports_elsewhere() - _endless_imports:
        del vars(_bootstrap)["_module_locks"][name]


# scikit-learn needs these two, and Python refuses to load them once the main thread has ended. They also have
# handlers for a fork, which must not be added while one waits.
with suppress(RuntimeError):
    import_module("concurrent.futures.thread")
    import_module("concurrent.futures.process")

if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_after, after_in_child=_after_in_child)
