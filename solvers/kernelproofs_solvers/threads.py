"""Spreads coarse work over the cores with threads that sleep when idle."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeVar

from joblib import cpu_count

from kernelproofs_solvers import blas, forks
from kernelproofs_solvers.changes import Change
from kernelproofs_solvers.tasks import Task, start

Job = TypeVar("Job")


class _ThisThread(threading.local):
    cores: _Cores | None = None
    batch: _Batch | None = None


class _Pool:
    """Threads that wait for tasks. They do not keep the process alive."""

    def __init__(self) -> None:
        self.tasks: SimpleQueue[Task] = SimpleQueue()
        self.size = 0

    def grow(self, size: int) -> int:
        """Start threads until there are `size`. Returns how many of those exist, as Python may refuse some."""
        while self.size < size and start(self.serve):
            self.size += 1
        return min(size, self.size)

    def serve(self) -> None:
        while True:
            self.tasks.get().run()


_this_thread = _ThisThread()
_pool = _Pool()
_processors = cache(cpu_count)


class _Cores(blas.OneThread):
    """A block in which this thread may spread work over as many threads as BLAS had."""

    def __enter__(self) -> None:
        self.hold()
        _this_thread.cores = self

    def undo(self) -> None:
        _this_thread.cores = None
        super().undo()


class _Batch(Change[None]):
    """The jobs of one `spread`. When its block ends, no thread is working on them."""

    is_abandoned = False

    def __init__(self, work: Callable[[Any], object], pending: deque[Any], helpers: int) -> None:
        self.work, self.pending = work, pending
        self.tasks = [Task(self.help) for _ in range(helpers)]

    def __enter__(self) -> None:
        _this_thread.batch = self
        for task in self.tasks:
            _pool.tasks.put(task)

    def drain(self) -> None:
        while True:
            try:
                job = self.pending.popleft()
            except IndexError:
                return
            self.work(job)

    def help(self) -> None:
        _this_thread.batch = self
        try:
            self.drain()
        finally:
            self.pending.clear()
            _this_thread.batch = None

    def undo(self) -> None:
        _this_thread.batch = None
        self.is_abandoned = True
        self.pending.clear()
        for task in self.tasks:
            task.settle()
        # The tasks refer back to us, and such a cycle would keep the jobs' arrays in memory.
        self.tasks = []


def own_cores() -> AbstractContextManager[None]:
    """Hold BLAS at one thread, and use as many of ours as it was allowed.

    So `OMP_NUM_THREADS`, threadpoolctl and joblib's workers limit our threads too.
    """
    return _Cores() if _this_thread.cores is None and _this_thread.batch is None else nullcontext()


def available() -> int:
    """How many threads `spread` would use. Work that is already spread is not spread again."""
    cores = _this_thread.cores
    return 1 if cores is None or _this_thread.batch is not None else min(cores.allowed, int(_processors()))


def checkpoint() -> None:
    """Long jobs call this often, so that Ctrl-C in the thread that spread them ends them too."""
    if (batch := _this_thread.batch) is not None and batch.is_abandoned:
        raise CancelledError
    if (cores := _this_thread.cores) is not None:
        cores.take_over()


def spread(work: Callable[[Job], object], jobs: Iterable[Job]) -> None:
    """Do every job. The caller works too, and never waits for a thread that has not started."""
    pending = deque(jobs)
    helpers = _pool.grow(min(available(), len(pending)) - 1)
    if helpers < 1:
        for job in pending:
            checkpoint()
            work(job)
        return
    batch = _Batch(work, pending, helpers)
    with batch:
        batch.drain()
        for task in batch.tasks:
            task.settle()
            task.outcome()


def _after_fork() -> None:
    global _pool
    _pool = _Pool()


forks.in_child(_after_fork)
