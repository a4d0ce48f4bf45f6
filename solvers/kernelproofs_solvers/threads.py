"""Spreads coarse work over the cores with threads that sleep when idle."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")


class _Cores:
    """The process's worker threads, and its hold on the BLAS thread count."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.pool = ThreadPoolExecutor(thread_name_prefix="kernelproofs")
        self.holder: int | None = None
        self.count = 1
        self.limiter: Any = None


class _ThisThread(threading.local):
    """While a thread does spread work, `abandoned` is the event that says nobody waits for the result."""

    owns_cores = False
    abandoned: threading.Event | None = None


_cores = _Cores()
_on_this_thread = _ThisThread()


def _after_fork() -> None:
    global _cores
    if _cores.holder is not None:
        _cores.limiter.restore_original_limits()
    _cores = _Cores()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@cache
def _machine() -> tuple[Any, int]:
    return ThreadpoolController().select(user_api="blas"), cpu_count()


@contextmanager
def own_cores() -> Iterator[None]:
    """Hold BLAS at one thread, and use as many of ours as it was allowed.

    So `OMP_NUM_THREADS`, threadpoolctl and joblib's workers limit our threads too.
    """
    thread, cores = _on_this_thread, _cores
    if thread.owns_cores or thread.abandoned is not None:
        yield
        return
    try:
        thread.owns_cores = True
        _hold_blas()
        yield
    finally:
        thread.owns_cores = False
        if cores.holder == threading.get_ident():
            cores.limiter.restore_original_limits()
            cores.holder = None


def _hold_blas() -> None:
    """Only the thread that limits BLAS can lift the limit. When it has left, another takes over."""
    cores, (blas, processors) = _cores, _machine()
    with cores.lock:
        if cores.holder is None:
            cores.count = min([processors, *(library.num_threads for library in blas.lib_controllers)])
            cores.limiter, cores.holder = blas.limit(limits=1), threading.get_ident()


def available() -> int:
    """How many threads `spread` would use. Work that is already spread is not spread again."""
    return _cores.count if _on_this_thread.owns_cores and _on_this_thread.abandoned is None else 1


def checkpoint() -> None:
    """Long jobs call this often, so that Ctrl-C in the thread that spread them ends them too."""
    if _on_this_thread.abandoned is not None and _on_this_thread.abandoned.is_set():
        raise CancelledError
    if _cores.holder is None and _on_this_thread.owns_cores:
        _hold_blas()


def spread(work: Callable[[Job], object], jobs: Iterable[Job]) -> None:
    """Do every job. The caller works too, and never waits for a thread that has not started."""
    pending = deque(jobs)
    threads = min(available(), len(pending))
    if threads <= 1:
        for job in pending:
            checkpoint()
            work(job)
        return
    abandoned = threading.Event()

    def drain() -> None:
        _on_this_thread.abandoned = abandoned
        try:
            while (job := _next(pending)) is not None:
                work(job)
        finally:
            pending.clear()
            _on_this_thread.abandoned = None

    try:
        helpers = [_cores.pool.submit(drain) for _ in range(threads - 1)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    finally:
        abandoned.set()


def _next(pending: deque[Job]) -> Job | None:
    with suppress(IndexError):
        return pending.popleft()
    return None
