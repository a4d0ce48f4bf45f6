"""A data file's text, and the names in it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from kernelproofs.errors import InputError

MAX_BYTES = 4 * 10**9
_LISTED, _QUOTED = 12, 40


def read_text(
    path: str | Path, encoding: str | None = None, *, max_bytes: int = MAX_BYTES, advice: str = "save it as UTF-8"
) -> str:
    try:
        if Path(path).stat().st_size > max_bytes:
            raise InputError(f"{path} is longer than {max_bytes:,} bytes")
        text = Path(path).read_text(encoding or "utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path} is not {encoding or 'UTF-8'} text; {advice}") from None
    except LookupError:
        raise InputError(f"there is no text encoding named {encoding!r}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    if (place := text.find("\0")) >= 0:
        line = text.count("\n", 0, place) + 1
        raise InputError(f"{path}, row {line}: there is a NUL character, so this is not text; {advice}")
    return text


def tidy(text: str) -> str:
    """Without the differences that cannot be seen."""
    return unicodedata.normalize("NFC", text.strip())


def folded(text: str) -> str:
    """Without differences of case, width or spacing either."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def name_key(name: str) -> str:
    """Equal for `Sepal Length` and `sepal_length`."""
    return re.sub(r"[ _]", "", folded(name))


def quoted(text: str) -> str:
    return repr(text[:_QUOTED]) + "..." * (len(text) > _QUOTED)


def listed(texts: Iterable[str]) -> str:
    every: Sequence[str] = list(texts)
    return ", ".join(map(quoted, every[:_LISTED])) + f" and {len(every) - _LISTED:,} more" * (len(every) > _LISTED)
