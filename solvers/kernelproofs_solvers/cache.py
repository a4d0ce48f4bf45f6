"""Keeps machine code on disk. Import `njit` from here, and `cache=True` uses this cache in place of Numba's.

Numba's own cache refuses to start without a writable directory, fails on a damaged entry, shares an
index file between processes and overlooks changes in other modules. Here an entry is one file, named
by all that it depends on, written atomically and checked before use. Any trouble costs a compilation.
"""

from __future__ import annotations

import hashlib
import logging
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, ccallback, compiler, serialize, sigutils
from numba.core.runtime import rtsys

_DIGEST = hashlib.sha256().digest_size


def directory() -> Path:
    return Path(os.environ.get("KERNELPROOFS_CACHE") or platformdirs.user_cache_path("kernelproofs")) / "compiled"


def njit(function: Any = None, *, cache: bool = False, **options: Any) -> Any:
    """`numba.njit`, for the functions of this package."""

    def decorate(function: Any) -> Any:
        dispatcher = numba.njit(**options)(function)
        if cache and not numba.config.DISABLE_JIT:
            dispatcher._cache = _Entries(function, options, sources("*", "arrangements/*"), "the solver")
        return dispatcher

    return decorate if function is None else decorate(function)


def cfunc(function: Callable[..., Any], signature: Any, content: str, subject: str, **options: Any) -> Any:
    """`numba.cfunc`, compiled. `content` covers all the code that the function uses; `subject` names it in the log."""
    compiled = ccallback.CFunc(function, sigutils.normalize_signature(signature), {}, options)
    compiled._cache = _Entries(function, options, content, subject)
    compiled.compile()
    return compiled


@cache
def sources(*modules: str) -> str:
    """A digest of the modules of this package that match these patterns."""
    paths = sorted(path for module in modules for path in Path(__file__).parent.glob(f"{module}.py"))
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()


class _Entries(caching.NullCache):
    """One function's entries, by signature."""

    def __init__(self, function: Any, options: dict[str, Any], content: str, subject: str) -> None:
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        settings = {name: sorted(value) if isinstance(value, set) else value for name, value in options.items()}
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__, numba.config.BOUNDSCHECK
        place = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        self.identity, self.subject = (place, serialize.dumps(closure), settings, content, versions), subject

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (payload := read_entry(self.name(signature, context.codegen()))) is None:
            _say_once(f"compiling {self.subject} (the cache is {directory()})")
            return None
        # Numba's cache loads all of the compiler's tables here, but machine code needs only the runtime.
        rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, result: Any) -> None:
        # Addresses of this process would be wrong in the next.
        if not result.lifted and not result.library.has_dynamic_globals:
            try:
                write_entry(self.name(signature, result.codegen), serialize.dumps(result._reduce()))
            except OSError as error:
                _say_once(f"cannot keep compiled code in {directory()} ({error.strerror}); set KERNELPROOFS_CACHE")

    def name(self, signature: Any, codegen: Any) -> str:
        return hashlib.sha256(repr((self.identity, signature, codegen.magic_tuple())).encode()).hexdigest()


@cache
def _say_once(message: str) -> None:
    logging.getLogger("kernelproofs").warning("kernelproofs: %s", message)


def _checksum(name: str, payload: bytes) -> bytes:
    return hashlib.sha256(name.encode() + payload).digest()


def _is_private(status: os.stat_result) -> bool:
    """Whether only this user can have written it. Windows leaves that to the profile's access list."""
    return os.name != "posix" or (status.st_uid == os.geteuid() and not status.st_mode & 0o022)


def read_entry(name: str) -> bytes | None:
    # The open file is what gets checked, so it cannot be swapped between the check and the read.
    with suppress(OSError), open(directory() / name, "rb") as file:
        if _is_private(os.fstat(file.fileno())):
            checksum, payload = file.read(_DIGEST), file.read()
            return payload if checksum == _checksum(name, payload) else None
    return None


def write_entry(name: str, payload: bytes) -> None:
    folder = directory()
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    if not _is_private(folder.stat()):
        raise PermissionError(0, "other users can write to it")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = Path(scratch, name)
        draft.touch(mode=0o600)
        draft.write_bytes(_checksum(name, payload) + payload)
        draft.replace(folder / name)
