"""Files that are written whole or not at all, and users' text on a terminal."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kernelproofs.errors import InputError

# Controls other than tab, line separators, marks that reorder what follows, and halves of surrogate pairs.
_DISRUPTIVE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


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
    """The scratch file and the target. A link is followed, so that it stays a link."""
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise InputError(f"{path!r:.80} is not a path")
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise InputError(f"{path} cannot be written: it is {'a folder' if target.is_dir() else 'not a plain file'}")
        if not target.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {target.parent}")
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as folder:
            yield Path(folder, Path(path).name), target
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from None
