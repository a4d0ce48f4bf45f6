import os
import socket
import subprocess
import sys

import pytest

from kernelproofs.errors import InputError
from kernelproofs.outputs import check_writable, replacing


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write():
        with replacing(tmp_path / "file") as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "file").write_text("old")
    with pytest.raises(InputError, match="file cannot be written: No space"):
        write()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_link_stays_a_link_and_a_file_keeps_its_mode(tmp_path):
    (tmp_path / "file").touch(0o600)
    (tmp_path / "link").symlink_to("file")
    with replacing(tmp_path / "link") as scratch:
        scratch.write_text("new")
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / "file").read_text(), (tmp_path / "file").stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (".", "a folder"),
        ("absent/a", "no folder"),
        ("pipe", "plain file"),
        ("a" * 999, "too long"),
        ("\0", "not a path"),
    ],
)
def test_a_bad_path_is_refused_with_its_cause(tmp_path, name, cause):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match=cause):
        check_writable(tmp_path / name)


WRITER = """
import sys
from kernelproofs.outputs import replacing
with replacing(sys.argv[1]) as scratch:
    scratch.write_text("whole")
    print(flush=True)
    input()
"""


def writer(path):
    process = subprocess.Popen([sys.executable, "-c", WRITER, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


def test_a_killed_writers_scratch_is_removed_and_a_live_ones_is_not(tmp_path):
    (tmp_path / ".kernelproofs-notes").mkdir()
    with writer(tmp_path / "live") as live, writer(tmp_path / "killed") as killed:
        killed.kill()
        killed.wait()
        assert len(os.listdir(tmp_path)) == 3
        with replacing(tmp_path / "ours") as scratch:
            scratch.write_text("whole")
            check_writable(tmp_path / "other")
        assert len(os.listdir(tmp_path)) == 3
        live.communicate(b"\n")
    assert sorted(os.listdir(tmp_path)) == [".kernelproofs-notes", "live", "ours"]
    assert (tmp_path / "live").read_text() == (tmp_path / "ours").read_text() == "whole"


def test_another_machines_scratch_is_left_for_a_day(tmp_path, monkeypatch):
    with writer(tmp_path / "killed") as killed:
        killed.kill()
    (folder,) = tmp_path.iterdir()
    monkeypatch.setattr(socket, "gethostname", lambda: "another machine")
    check_writable(tmp_path / "file")
    assert folder.exists()
    os.utime(folder, (0, 0))
    check_writable(tmp_path / "file")
    assert not folder.exists()
