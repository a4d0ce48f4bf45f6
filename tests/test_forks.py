"""A child can work whatever another thread was doing at the fork, and so can a thread that outlives the main one."""

import ast
import multiprocessing
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from flint import ctx
from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock
from threadpoolctl import threadpool_info

from kernelproofs.derivations import report
from kernelproofs.formula import balls
from kernelproofs_solvers import cache, forks, threads
from kernelproofs_solvers.lazy import cached_property

pytestmark = [
    pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system has no fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


def succeeds_in_child(action):
    child = multiprocessing.get_context("fork").Process(target=action)
    child.start()
    child.join(30)
    status = child.exitcode
    child.kill()
    return status == 0


@contextmanager
def elsewhere(action, seconds=None):
    """Another thread runs `action(pause)`, and stays in `pause` for that long or until the block ends."""
    paused, ended = threading.Event(), threading.Event()
    thread = threading.Thread(target=action, args=[lambda: (paused.set(), ended.wait(seconds))])
    thread.start()
    assert paused.wait(30)
    try:
        yield
    finally:
        ended.set()
        thread.join()


def holding(block):
    def action(pause):
        with block:
            pause()

    return action


def test_precision_is_free_and_at_rest():
    before = ctx.prec

    def child():
        assert ctx.prec == before
        with balls.precision(70):
            assert ctx.prec == 70

    with elsewhere(holding(balls.precision(999))):
        assert succeeds_in_child(child)


def test_the_forking_threads_own_precision_stays():
    with balls.precision(999):
        assert succeeds_in_child(lambda: sys.exit(ctx.prec != 999))


def test_blas_has_its_threads_and_work_is_spread():
    before = threadpool_info()

    def child():
        assert threadpool_info() == before
        with threads.own_cores():
            together = threading.Barrier(threads.available())
            threads.spread(lambda _: together.wait(20), range(together.parties))

    with elsewhere(holding(threads.own_cores())):
        assert succeeds_in_child(child)


def test_the_lock_for_one_claim_is_free():
    with elsewhere(holding(report._one_claim)):
        assert succeeds_in_child(lambda: report._one_claim.acquire())


@pytest.mark.parametrize("lock", [global_compiler_lock, ffi.lib._lock], ids=["numba", "llvm"])
def test_a_fork_waits_for_the_compiler(lock, capfd):
    with elsewhere(holding(lock), 0.2):
        assert succeeds_in_child(lambda: sys.exit(cache.njit(lambda t: t - 1)(1)))
    assert not capfd.readouterr().err


@pytest.fixture
def importing(tmp_path, monkeypatch):
    name = f"module_{tmp_path.name}"
    (tmp_path / f"{name}.py").write_text("import sys\nsys.pause()\nimport logging\nlogging.getLogger('a')\nleft = 0")
    monkeypatch.syspath_prepend(tmp_path)

    def action(pause):
        monkeypatch.setattr(sys, "pause", pause, raising=False)
        __import__(name)

    return name, action


def test_a_fork_waits_for_an_import(importing):
    name, action = importing
    with elsewhere(action, 0.2):
        assert succeeds_in_child(lambda: sys.exit(__import__(name).left))


def test_a_fork_waits_only_once_for_an_import_that_never_ends(importing, monkeypatch):
    monkeypatch.setattr(forks, "_STALL", 0.1)
    with elsewhere(importing[1]):
        assert succeeds_in_child(int)
        monkeypatch.setattr(forks, "_STALL", 60)
        start = time.monotonic()
        assert succeeds_in_child(int)
        assert time.monotonic() - start < 30


def test_a_cached_property_holds_no_lock():
    class Lazy:
        def __init__(self, compute):
            self.compute = compute

        @cached_property
        def value(self):
            return self.compute()

    with elsewhere(lambda pause: Lazy(pause).value):
        assert succeeds_in_child(lambda: sys.exit(Lazy(int).value))
    lazy = Lazy(object)
    assert lazy.value is lazy.value


def test_no_module_uses_the_cached_property_that_locks():
    root = Path(__file__).parents[1]
    paths = [path for folder in ("kernelproofs", "solvers") for path in (root / folder).rglob("*.py")]
    found = {
        path.name
        for path in paths
        if "cached_property" in (text := path.read_text(encoding="utf-8"))
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.ImportFrom) and node.module == "functools"
        if any(alias.name == "cached_property" for alias in node.names)
    }
    assert found == {"lazy.py"}, "import it from kernelproofs_solvers.lazy"


LATE = """
import atexit, threading, kernelproofs as kp

def fit():
    X = [[k % 37, k % 41] for k in range(1500)]
    print(kp.SVC().fit(X, [a > 18 for a, _ in X]).predict([[0, 9], [36, 9]]))

atexit.register(fit)
threading.Thread(target=lambda: (threading.main_thread().join(), fit())).start()
"""


def test_a_first_fit_after_the_main_thread_and_another_at_exit():
    done = subprocess.run([sys.executable, "-c", LATE], capture_output=True, text=True, timeout=200, check=False)
    assert done.stdout == "[False  True]\n" * 2, done.stderr
