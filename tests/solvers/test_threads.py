import threading
import time
from concurrent.futures import CancelledError

import pytest
from threadpoolctl import threadpool_info

from kernelproofs_solvers import threads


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
