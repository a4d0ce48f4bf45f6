"""Ctrl-C on any instruction leaves no state behind."""

import signal
import sys
import threading
from contextlib import ExitStack, suppress
from itertools import count

import pytest
from flint import ctx
from threadpoolctl import ThreadpoolController

from kernelproofs import budget
from kernelproofs.formula import balls
from kernelproofs_solvers import blas, cache, changes, tasks, threads

OURS = {__file__, *(module.__file__ for module in (balls, blas, budget, changes, tasks, threads))}


def interruptions(action):
    """Run it once for each instruction of ours that it takes, interrupted there. The traceback is kept alive."""
    for place in count():
        steps = count()

        def trace(frame, event, _, steps=steps, place=place):
            frame.f_trace_opcodes = True
            if event == "opcode" and next(steps) == place:
                raise KeyboardInterrupt
            return trace if frame.f_code.co_filename in OURS else None

        previous = sys.gettrace()
        sys._getframe().f_trace_opcodes = True  # Python 3.12 wants this before `settrace`
        try:
            sys.settrace(trace)
            action()
        except KeyboardInterrupt as error:
            sys.settrace(previous)
            yield error
        else:
            sys.settrace(previous)
            assert next(steps) <= place, "an interrupt was swallowed"
            assert place > 20
            return


def ends_on_another_thread(action):
    done = threading.Event()
    threading.Thread(target=lambda: (action(), done.set()), daemon=True).start()
    return done.wait(20)


def precise():
    with balls.precision(200), balls.precision(300):
        assert ctx.prec == 300


def test_precision_and_its_lock():
    before = ctx.prec
    for _ in interruptions(precise):
        assert ctx.prec == before
        assert ends_on_another_thread(precise)


def test_limits_and_the_profile_hook():
    def limited():
        with budget.within(steps=5), budget.within(steps=3) as inner, budget.Watched(lambda *_: None):
            budget.tick(4)
        assert inner.reached

    before = sys.getprofile()
    for _ in interruptions(limited):
        budget.tick(100)
        assert sys.getprofile() is before


def test_threads_and_blas(monkeypatch):
    monkeypatch.setattr(threads, "_processors", lambda: 2)
    libraries, running = ThreadpoolController().select(user_api="blas"), set()

    def work(job):
        if threading.get_ident() != threading.main_thread().ident:
            running.add(job)
            threading.Event().wait(0.0005)
            running.remove(job)

    def spread():
        with blas.OneThread(), threads.own_cores():
            threads.spread(work, range(3))

    def whole():
        done = []
        with threads.own_cores():
            assert threads.available() == 2
            threads.spread(lambda job: (threads.checkpoint(), done.append(job)), range(5))
        assert sorted(done) == [0, 1, 2, 3, 4]

    with libraries.limit(limits=2):
        whole()
        for _ in interruptions(spread):
            assert not running
            assert {library["num_threads"] for library in libraries.info()} <= {2}
            assert threads.available() == 1
            assert ends_on_another_thread(whole)
            whole()


def test_a_change_works_in_an_exit_stack():
    before = ctx.prec
    with ExitStack() as stack:
        stack.enter_context(balls.precision(99))
        limit = stack.enter_context(budget.within(steps=1))
        budget.tick(2)
    assert (limit.reached, ctx.prec) == (True, before)


def interrupt_and_wait(interrupted):
    """A signal that comes just before the main thread starts to wait does not wake it, so this sends more."""
    while not interrupted.is_set():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        interrupted.wait(0.05)


@pytest.fixture
def interrupted():
    event = threading.Event()

    def handler(*_):
        if not event.is_set():
            event.set()
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGUSR1, handler)
    yield event
    signal.signal(signal.SIGUSR1, previous)


def test_an_interrupted_compilation_runs_to_its_end(interrupted, monkeypatch, tmp_path):
    monkeypatch.setenv("KERNELPROOFS_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "_say_once", lambda _: interrupt_and_wait(interrupted))
    triple = cache.njit(cache=True)(lambda t: 3 * t)
    with pytest.raises(KeyboardInterrupt):
        triple(1)
    assert cache.compiling(lambda: len(triple.signatures)) == 1
    assert triple(2) == 6


def test_an_interrupted_import_runs_to_its_end(interrupted, monkeypatch, tmp_path):
    runs = []
    (tmp_path / "slow_library.py").write_text("import sys\nsys.meanwhile()\nwhole = True")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meanwhile", lambda: runs.append(interrupt_and_wait(interrupted)), raising=False)
    with suppress(KeyboardInterrupt):
        tasks.load("slow_library")
        pytest.fail("the wait was not interrupted")
    assert tasks.load("slow_library").whole
    assert len(runs) == 1


def test_a_module_may_load_one_that_imports_it(monkeypatch, tmp_path):
    (tmp_path / "ring_first.py").write_text("from kernelproofs_solvers import tasks\nother = tasks.load('ring_second')")
    (tmp_path / "ring_second.py").write_text("import ring_first")
    monkeypatch.syspath_prepend(tmp_path)
    module = __import__("ring_first")
    assert module.other.ring_first is module
