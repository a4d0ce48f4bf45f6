"""Keeps the results of symbolic work beside the machine code, so that a later process need not import SymPy.

Entries have the same checksum and test of ownership as machine code. An entry's name is a hash of the question, all
our source, and the versions of the symbolic libraries, so its value is what the same work would give again.
"""

from __future__ import annotations

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from kernelproofs_solvers.cache import directory, read_entry, sources, write_entry

P = ParamSpec("P")
T = TypeVar("T")

MAX_ENTRIES = 4096
_PREFIX = "symbolic-"


def recall(key: object) -> tuple[Any, ...]:
    """The value that was kept, in a tuple; or an empty tuple. Keys are told apart by their `repr`."""
    payload = read_entry(_name(key))
    return () if payload is None else (pickle.loads(payload),)


def keep(key: object, value: object) -> None:
    # If the directory cannot be written, the compiler has warned of it. Another process may be removing entries too.
    with suppress(OSError):
        write_entry(_name(key), pickle.dumps(value))
        _forget_oldest()


def _forget_oldest() -> None:
    """Each new data set can add entries, and each new release leaves all the earlier ones behind."""
    if len(names := [name for name in os.listdir(directory()) if name.startswith(_PREFIX)]) > MAX_ENTRIES:
        paths = sorted((directory() / name for name in names), key=os.path.getmtime)
        for path in paths[: len(paths) // 2]:
            path.unlink()


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """Call a pure function once for each tuple of arguments, across processes. Its result must hold no SymPy object."""

    @wraps(function)
    def lookup(*args: Any) -> Any:
        if not (found := recall(key := (function.__module__, function.__name__, args))):
            found = (cast("Callable[..., T]", function)(*args),)
            keep(key, *found)
        return found[0]

    return cast("Callable[P, T]", lru_cache(maxsize=256)(lookup))


def _name(key: object) -> str:
    return _PREFIX + hashlib.sha256(repr((_edition(), key)).encode()).hexdigest()


@cache
def _edition() -> tuple[str, ...]:
    paths = sorted(path for pattern in ("*.py", "*.lark") for path in Path(__file__).parents[1].rglob(pattern))
    digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()
    return digest, sources("*"), sys.version, *map(version, ("sympy", "python-flint", "lark"))
