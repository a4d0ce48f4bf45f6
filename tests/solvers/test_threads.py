import threading
import time
from collections import Counter
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from kernelproofs_solvers import blas, tasks, threads


def test_every_job_is_done_once_and_nested_work_stays_on_its_thread():
    done = []

    def outer(job):
        own = threading.get_ident()
        threads.spread(lambda part: done.append((job, part, threading.get_ident() == own)), range(3))

    with threads.own_cores():
        threads.spread(outer, range(20))
    assert sorted(done) == [(job, part, True) for job in range(20) for part in range(3)]


def test_an_interrupt_in_the_caller_ends_the_other_threads_jobs():
    caller, started, ended = threading.get_ident(), threading.Event(), threading.Event()

    def work(_):
        if threading.get_ident() == caller:
            started.wait(10)
            raise KeyboardInterrupt
        started.set()
        try:
            for _ in range(10_000):
                threads.checkpoint()
                time.sleep(0.001)
        except CancelledError:
            ended.set()

    with threads.own_cores():
        if threads.available() < 2:
            pytest.skip("needs two cores")
        with pytest.raises(KeyboardInterrupt):
            threads.spread(work, range(2))
    assert ended.wait(10)


def test_blas_gets_its_threads_back_when_the_first_to_come_is_not_the_last_to_leave():
    before, entered, may_leave = threadpool_info(), threading.Event(), threading.Event()

    def late():
        with threads.own_cores():
            entered.set()
            may_leave.wait(10)
            threads.checkpoint()

    other = threading.Thread(target=late)
    with threads.own_cores():
        other.start()
        entered.wait(10)
    may_leave.set()
    other.join()
    assert threadpool_info() == before


def test_a_helpers_error_reaches_the_caller():
    caller, failing = threading.get_ident(), threading.Event()

    def work(_):
        if threading.get_ident() != caller:
            failing.set()
            raise ZeroDivisionError
        failing.wait(10)

    with threads.own_cores():
        if threads.available() < 2:
            pytest.skip("needs two cores")
        with pytest.raises(ZeroDivisionError):
            threads.spread(work, range(2))


def test_all_work_is_done_when_no_thread_can_start(monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr(tasks, "start_new_thread", refuse)
    monkeypatch.setattr(threads, "_pool", threads._Pool())
    done = []
    with threads.own_cores():
        threads.spread(done.append, range(4))
    assert (done, tasks.sheltered(lambda: 7)) == ([0, 1, 2, 3], 7)


def test_many_threads_that_fit_and_search_leave_blas_as_it_was():
    before, done = threadpool_info(), []

    def use(number):
        for turn in range(50):
            with blas.OneThread() if (number + turn) % 3 else nullcontext(), threads.own_cores():
                threads.spread(done.append, range(4))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(use, range(8)))
        assert threadpool_info() == before
        # Those threads are still alive, and none has kept the right to set the count.
        with threadpool_limits(1, "blas"), threads.own_cores():
            assert threads.available() == 1
    assert Counter(done) == dict.fromkeys(range(4), 400)


@pytest.mark.parametrize(("text", "expected"), [("1", 1), (" 3,2", 3), ("99", 8), ("0", 8), ("", 8), ("many", 8)])
def test_the_environment_limits_threads_where_no_blas_is_seen(monkeypatch, text, expected):
    monkeypatch.setattr(blas, "_libraries", lambda _: [])
    monkeypatch.setattr(threads, "_processors", lambda: 8)
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", text)
    with threads.own_cores():
        assert threads.available() == expected
