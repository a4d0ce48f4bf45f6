"""Calls on other threads, built from parts that Ctrl-C cannot break.

`threading`'s events and `concurrent.futures` take locks in Python code, which an interrupt can leave held, and an
executor refuses work once the main thread has ended. Here every lock belongs to one call.
"""

from __future__ import annotations

import _imp
import atexit
import sys
import threading
from _thread import start_new_thread
from collections.abc import Callable
from functools import partial
from importlib import import_module
from queue import SimpleQueue
from types import ModuleType
from typing import Any, TypeVar

from kernelproofs_solvers import forks

Result = TypeVar("Result")

_sheltered: set[Task] = set()


class Task:
    """Work for another thread. It runs only if it starts before someone calls `settle`."""

    result: Any = None
    error: BaseException | None = None

    def __init__(self, function: Callable[[], object]) -> None:
        self.function, self.lock = function, threading.RLock()

    def run(self) -> None:
        if self.lock.acquire(blocking=False):
            try:
                self.result = self.function()
            except BaseException as error:
                self.error = error
            self.lock.release()

    def settle(self) -> None:
        """Wait for it if it has started, and cancel it if not."""
        self.lock.acquire()

    def outcome(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.result


def start(function: Callable[[], object]) -> bool:
    """Python may refuse a new thread, as it does while it shuts down."""
    if sys.is_finalizing():
        return False
    try:
        start_new_thread(function, ())
    except RuntimeError:
        return False
    return True


def sheltered(function: Callable[[], Result]) -> Result:
    """Call a function that Ctrl-C would leave broken. Ctrl-C ends the wait, and the function runs on to its end.

    Python delivers signals only to the main thread, so the function runs on another. In the middle of an import it is
    called directly instead, since the other thread could wait for ever for that import to finish.
    """
    this = threading.get_ident()
    if this != threading.main_thread().ident or _imp.lock_held() or this in forks.importers().values():
        return function()
    task, finished = Task(function), SimpleQueue[None]()

    def run() -> None:
        task.run()
        _sheltered.discard(task)
        finished.put(None)

    _sheltered.add(task)
    if not start(run):
        run()
    finished.get()
    result: Result = task.outcome()
    return result


def load(name: str) -> ModuleType:
    """Import a module. After an interrupted import, NumPy, SciPy and SymPy often cannot be imported again."""
    return import_module(name) if name in sys.modules else sheltered(partial(import_module, name))


@atexit.register
def _finish_sheltered() -> None:
    """A library that is unloaded while a thread is inside it can crash the process."""
    for task in _sheltered.copy():
        task.settle()


forks.in_child(_sheltered.clear)
