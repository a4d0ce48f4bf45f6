"""A file's text, and the names in it."""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO

from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted

MAX_BYTES = 4 * 10**9
_LISTED, _BLOCK = 12, 2**24
_COMPRESSED: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_UNREAD = {
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"): "a workbook; save the sheet as CSV",
    (".zip", ".7z", ".rar", ".tar", ".tgz", ".zst"): "an archive; unpack it, or compress it with gzip, bzip2 or xz",
}


def ending(path: Path) -> str:
    """The suffix that names the format: .csv for both `a.csv` and `a.csv.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path).suffix.lower()


def read_text(
    path: str | PathLike[str],
    encoding: str | None = None,
    *,
    max_bytes: int = MAX_BYTES,
    advice: str = "save it as UTF-8",
) -> str:
    if not isinstance(path, str | PathLike) or "\0" in str(path):
        raise InputError(f"{quoted(path)} is not the path of a file")
    for endings, kind in _UNREAD.items():
        if ending(Path(path)) in endings:
            raise InputError(f"{path} is {kind}")
    try:
        text = _within(Path(path), encoding or "utf-8", max_bytes)
    except UnicodeError:
        raise InputError(f"{path} is not {encoding or 'UTF-8'} text; {advice}") from None
    except LookupError:
        raise InputError(f"there is no text encoding named {encoding!r}") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged, or not compressed as its name says ({error})"
        raise InputError(f"{path} cannot be read: {cause}") from None
    if text is None:
        raise InputError(f"{path} is longer than {max_bytes:,} bytes")
    if (place := text.find("\0")) >= 0:
        line = text.count("\n", 0, place) + 1
        raise InputError(f"{path}, line {line}: there is a NUL character, so this is not text; {advice}")
    return text.removeprefix("\ufeff")


def _within(path: Path, encoding: str, max_bytes: int) -> str | None:
    """None if there is too much. Pipes and compressed files hide their size, so reading stops at the limit too."""
    if path.stat().st_size > max_bytes:
        return None
    with _COMPRESSED.get(path.suffix.lower(), open)(path, "rt", encoding=encoding) as file:
        text = "".join(islice(iter(partial(file.read, _BLOCK), ""), max_bytes // _BLOCK + 1))
    return text if len(text) <= max_bytes else None


def tidy(text: str) -> str:
    """The text trimmed and in Unicode's normal form, so that texts which look the same are equal."""
    return unicodedata.normalize("NFC", text.strip())


def folded(text: str) -> str:
    """A form that also ignores case, spacing and the width of characters."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def name_key(name: str) -> str:
    """Equal for `Sepal Length` and `sepal_length`."""
    return re.sub(r"[ _]", "", folded(name))


def words(name: str) -> str:
    """`passenger id` for both `PassengerId` and `passenger_id`."""
    return " ".join(re.findall(r"[^\W_]+|#", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def listed(texts: Iterable[str]) -> str:
    every = list(texts)
    rest = f" and {len(every) - _LISTED:,} more" if len(every) > _LISTED else ""
    return ", ".join(map(quoted, every[:_LISTED])) + rest
