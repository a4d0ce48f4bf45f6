"""Files that are written whole or not at all, and users' text on a terminal."""

from __future__ import annotations

import os
import re
import shutil
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from kernelproofs.errors import InputError

# Controls other than tab, line separators, marks that reorder what follows, and halves of surrogate pairs.
_DISRUPTIVE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SCRATCH = ".kernelproofs-"
_DAY = 24 * 3600


def one_line(text: str) -> str:
    """With Python's escapes for the characters that would end a line or command a terminal. All others stay."""
    return _DISRUPTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch file of the same name, which takes the place of `path` if the block ends without an error."""
    with _beside(path) as (scratch, target):
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now what `replacing` would raise after the work is done."""
    with _beside(path) as (scratch, _):
        scratch.touch()


@contextmanager
def _beside(path: str | os.PathLike[str]) -> Iterator[tuple[Path, Path]]:
    """A scratch file in the target's folder, and the target. A link's target is replaced, not the link."""
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise InputError(f"{path!r:.80} is not a path")
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise InputError(f"{path} cannot be written: it is {'a folder' if target.is_dir() else 'not a plain file'}")
        if not target.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {target.parent}")
        _remove_abandoned(target.parent)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=_SCRATCH) as folder, _in_use(Path(folder)):
            yield Path(folder, Path(path).name), target
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from None


@contextmanager
def _in_use(folder: Path) -> Iterator[None]:
    """Mark a scratch folder with a locked file that names this machine. The lock ends when the process dies."""
    with open(folder / folder.name, "wb", buffering=0) as mark:
        # Where files cannot be locked the mark stays empty, and so the folder is never taken for abandoned.
        with suppress(OSError):
            _lock(mark)
            mark.write(_signature())
        yield


def _remove_abandoned(parent: Path) -> None:
    """Remove the scratch folders of killed processes: those whose mark is written but no longer locked."""
    with suppress(OSError):
        for folder in [parent / name for name in os.listdir(parent) if name.startswith(_SCRATCH)]:
            with suppress(OSError):
                if _is_abandoned(folder):
                    (folder / folder.name).unlink()  # Windows refuses this while the owner has it open
                    shutil.rmtree(folder)


def _is_abandoned(folder: Path) -> bool:
    status, path = folder.lstat(), folder / folder.name
    is_ours = sys.platform == "win32" or status.st_uid == os.geteuid()
    if not is_ours or folder.is_symlink() or not path.is_file() or not path.stat().st_size:
        return False
    with open(path, "rb+") as mark:
        _lock(mark)
        signature = mark.read(1024)
    # A shared disk may not show another machine's locks, so its folders must also be a day old.
    is_old = status.st_mtime < time.time() - _DAY
    return signature == _signature() or (is_old and signature.startswith(_SCRATCH.encode()))


def _signature() -> bytes:
    return os.fsencode(_SCRATCH + socket.gethostname())


def _lock(file: BinaryIO) -> None:
    """Raises `OSError` if it is locked already."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
