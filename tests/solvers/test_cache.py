import os
import subprocess
import sys
import time

import numba
import pytest

from kernelproofs_solvers import cache

posix = pytest.mark.skipif(os.name != "posix", reason="tests POSIX permissions")

SCRIPT = """
import numpy as np
from kernelproofs_solvers.cache import njit

@njit(cache=True)
def double(t):
    return t + t

print([double(kind(2)) for kind in (np.float32, np.int64)[::STEP]][::STEP], sum(double.stats.cache_hits.values()))
"""


def double(t):
    return t + t


def is_loaded():
    """Whether a new dispatcher, like one in a new process, finds its code on disk."""
    function = cache.njit(cache=True)(double)
    assert function(21) == 42
    return bool(function.stats.cache_hits)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELPROOFS_CACHE", str(tmp_path / "cache"))
    return cache.directory()


def test_only_a_first_compile_says_so(caplog):
    assert not is_loaded()
    assert "compiling the solver" in caplog.text
    caplog.clear()
    assert is_loaded()
    assert not caplog.text


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:]]
)
def test_a_damaged_entry_is_replaced(folder, damage):
    is_loaded()
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [is_loaded(), is_loaded()] == [False, True]


def test_an_edit_to_any_module_retires_the_entry(monkeypatch):
    is_loaded()
    monkeypatch.setattr(cache, "sources", lambda *modules: "edited")
    assert not is_loaded()


def test_a_home_that_cannot_be_written(folder, caplog):
    # Permissions do not stop root, but a file in the directory's place stops everyone.
    folder.parent.write_text("")
    assert [is_loaded(), is_loaded()] == [False, False]
    assert "cannot keep compiled code" in caplog.text


@posix
def test_entries_are_private_whatever_the_umask(folder):
    previous = os.umask(0)
    try:
        is_loaded()
    finally:
        os.umask(previous)
    assert [path.stat().st_mode & 0o077 for path in (folder.parent, folder, *folder.iterdir())] == [0, 0, 0]


@posix
def test_what_others_could_write_is_not_used(folder, monkeypatch):
    is_loaded()
    (entry,) = folder.iterdir()
    entry.chmod(0o666)
    assert [is_loaded(), is_loaded()] == [False, True]
    with monkeypatch.context() as patch:
        patch.setattr(os, "geteuid", lambda: entry.stat().st_uid + 1)
        assert not is_loaded()
    entry.unlink()
    folder.chmod(0o777)
    is_loaded()
    assert not list(folder.iterdir())


def test_processes_that_race(folder):
    def start(step):
        command = [sys.executable, "-c", SCRIPT.replace("STEP", str(step))]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    outputs = [process.communicate(timeout=120) for process in [start(1), start(-1)]]
    assert all(out.startswith("[4.0, 4]") for out, _ in outputs)
    assert any("kernelproofs: compiling" in err for _, err in outputs)
    assert start(1).communicate(timeout=120) == ("[4.0, 4] 2\n", "")
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize("setting", ["OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "LLVM_REFPRUNE_PASS", "BOUNDSCHECK"])
def test_other_settings_of_numba_have_their_own_entry(monkeypatch, setting):
    is_loaded()
    with monkeypatch.context() as patch:
        usual = getattr(numba.config, setting)
        patch.setattr(numba.config, setting, type(usual)(0) if usual else 1)
        assert [is_loaded(), is_loaded()] == [False, True]
    assert is_loaded()


def test_only_our_own_unused_files_are_removed(folder):
    unused, used, recent, foreign = (digit * 64 for digit in "abcd")
    dead_draft, live_draft = f"{unused}.x1.draft", f"{recent}.x2.draft"
    for name in (unused, f"symbolic-{unused}", used, recent):
        cache.write_entry(name, b"code")
    for name in (foreign, "notes.txt", dead_draft, live_draft):
        (folder / name).write_text("other")
    for path in folder.iterdir():
        days = {recent: cache.UNUSED_DAYS - 1, live_draft: 0}.get(path.name, cache.UNUSED_DAYS + 1)
        os.utime(path, (time.time() - days * 86_400,) * 2)
    assert cache.read_entry(used) == b"code"
    cache._remove_unused.cache_clear()  # as in a new process
    cache.write_entry("new", b"")
    assert set(os.listdir(folder)) == {used, recent, foreign, "notes.txt", live_draft, "new"}


def test_the_digest_of_the_sources_covers_every_folder():
    assert len({cache.sources("no_such_module"), cache.sources("smo"), cache.sources("gram"), cache.sources("*")}) == 4
