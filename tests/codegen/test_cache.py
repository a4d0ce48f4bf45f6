import os

import pytest

from kernelproofs.codegen import cache as results
from kernelproofs_solvers import cache


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELPROOFS_CACHE", str(tmp_path))


@pytest.mark.parametrize("part", ["sources", "version"])
def test_another_solver_or_library_recalls_nothing(part, monkeypatch):
    monkeypatch.setattr(results, "_edition", results._edition.__wrapped__)
    results.keep("question", 42)
    assert results.recall("question") == (42,)
    monkeypatch.setattr(results, part, lambda _: "later")
    assert results.recall("question") == ()


def test_the_oldest_entries_make_room_and_machine_code_stays(monkeypatch):
    monkeypatch.setattr(results, "MAX_ENTRIES", 6)
    cache.write_entry("code", b"")
    os.utime(cache.directory() / "code", (0, 0))
    for key in range(7):
        results.keep(key, key)
        os.utime(cache.directory() / results._name(key), (key + 1, key + 1))
    assert [key for key in range(7) if results.recall(key)] == [3, 4, 5, 6]
    assert cache.read_entry("code") == b""
