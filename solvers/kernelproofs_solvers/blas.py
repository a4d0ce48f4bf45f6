"""The one owner of BLAS's thread count.

Some libraries keep that count for each thread, and threadpoolctl lets only one thread at a time set OpenBLAS's. So the
block that lowers it is the one that restores it. When that block has ended, another may take over.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from kernelproofs_solvers import forks
from kernelproofs_solvers.changes import Change

_lock: Any = threading.RLock()
_holder: OneThread | None = None


class OneThread(Change[None]):
    """Holds BLAS at one thread. `allowed` is how many it had, or `sys.maxsize` if nothing says."""

    allowed = 1
    thread: int | None = None
    lowered: Sequence[tuple[Any, int]] = ()

    def __enter__(self) -> None:
        self.hold()

    def hold(self) -> None:
        global _holder
        libraries = _libraries("scipy.linalg.cython_blas" in sys.modules)
        _lock.acquire()  # If this is cut short, `undo` releases it.
        if _holder is None:
            counts = [(library, count) for library in libraries if (count := library.num_threads)]
            self.allowed = min(count for _, count in counts) if counts else _allowed_by_environment()
            self.lowered = [(library, count) for library, count in counts if count > 1]
            self.thread, _holder = threading.get_ident(), self
            for library, _ in self.lowered:
                library.set_num_threads(1)
        self.allowed = _holder.allowed
        _lock.release()

    def take_over(self) -> None:
        """Lower the count again if the block that had lowered it, on another thread, has ended."""
        if _holder is None:
            self.hold()

    def undo(self) -> None:
        global _holder
        if not _lock._is_owned():
            _lock.acquire()
        try:
            if _holder is self:
                _restore(self.lowered)
                _holder = None
        finally:
            _lock.release()


def _restore(lowered: Sequence[tuple[Any, int]]) -> None:
    for library, count in lowered:
        # Any other count is one that the user has set since.
        if library.num_threads == 1:
            library.set_num_threads(count)
    for library, _ in lowered:
        # From release 3.8, threadpoolctl ignores all other threads until this one gives up control.
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


@cache
def _libraries(with_scipy: bool) -> list[Any]:
    """The search is slow, so it is repeated only when SciPy has brought its own BLAS."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _allowed_by_environment() -> int:
    """For a BLAS that threadpoolctl cannot see, such as Apple's. OpenMP's list starts with the outermost level."""
    texts = (os.environ.get(name, "").split(",")[0].strip() for name in ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"))
    return min((int(text) for text in texts if text.isdecimal() and int(text) > 0), default=sys.maxsize)


def _after_fork() -> None:
    if _holder is not None and _holder.thread != threading.get_ident():
        _holder.undo()


forks.wait_for(_lock)
forks.in_child(_after_fork)
