import os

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
