"""Keeps machine code on disk. Import `njit` from here, and `cache=True` uses this cache in place of Numba's.

Numba's own cache refuses to start without a writable directory, fails on a damaged entry, shares an
index file between processes and overlooks changes in other modules. Here an entry is one file, named
by all that it depends on, written atomically and checked before use. Any trouble costs a compilation.

Ctrl-C inside Numba can leave its locks held and its tables half filled, so it works under `tasks.sheltered`.
"""

from __future__ import annotations

import hashlib
import logging
import os
import pickle
import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import llvmlite
import numba
import numpy as np
import platformdirs
from llvmlite.binding import ffi
from numba.core import caching, ccallback, compiler, serialize, sigutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from kernelproofs_solvers import forks, tasks

Result = TypeVar("Result")

_DIGEST = hashlib.sha256().digest_size
_DAY = 24 * 3600
UNUSED_DAYS = 30
_ENTRY = re.compile(r"(\w+-)?[0-9a-f]{64}")
_DRAFT = re.compile(rf"{_ENTRY.pattern}\.\w+\.draft")
# What in `numba.config` changes the machine code. The processor and its features come from the code generator.
_SETTINGS = (
    *("OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "ENABLE_AVX", "DISABLE_INTEL_SVML", "USING_SVML"),
    *("LLVM_REFPRUNE_PASS", "LLVM_REFPRUNE_FLAGS", "BOUNDSCHECK", "EXTEND_VARIABLE_LIFETIMES"),
    *("DEBUGINFO_DEFAULT", "ENABLE_PROFILING", "DEBUG_JIT", "DEBUG_NRT", "DEBUG_NRT_STACK_LIMIT", "NRT_STATS"),
)

forks.wait_for(global_compiler_lock._lock, ffi.lib._lock._lock)


def directory() -> Path:
    return Path(os.environ.get("KERNELPROOFS_CACHE") or platformdirs.user_cache_path("kernelproofs")) / "compiled"


def compiling(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call a function that compiles: under Numba's lock, and out of the reach of Ctrl-C."""
    if global_compiler_lock.is_locked():  # by this thread
        return function(*arguments)
    locked: Callable[..., Result] = global_compiler_lock(function)
    return tasks.sheltered(partial(locked, *arguments))


def njit(function: Any = None, *, cache: bool = False, **options: Any) -> Any:
    """`numba.njit`, for the functions of this package."""

    def decorate(function: Any) -> Any:
        dispatcher = numba.njit(**options)(function)
        if not numba.config.DISABLE_JIT:
            dispatcher.compile = partial(compiling, dispatcher.compile)
            if cache:
                dispatcher._cache = _Entries(function, options, sources("*"), "the solver")
        return dispatcher

    return decorate if function is None else decorate(function)


def cfunc(function: Callable[..., Any], signature: Any, content: str, subject: str, **options: Any) -> Any:
    """`numba.cfunc`, compiled. `content` covers all the code that the function uses; `subject` names it in the log."""
    compiled = ccallback.CFunc(function, sigutils.normalize_signature(signature), {}, options)
    compiled._cache = _Entries(function, options, content, subject)
    compiling(compiled.compile)
    return compiled


@cache
def sources(*modules: str) -> str:
    """A digest of the modules of this package, in any of its folders, that match these patterns."""
    paths = sorted(path for module in modules for path in Path(__file__).parent.rglob(f"{module}.py"))
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()


class _Entries(caching.NullCache):
    """One function's entries, by signature."""

    def __init__(self, function: Any, options: dict[str, Any], content: str, subject: str) -> None:
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        settings = {name: sorted(value) if isinstance(value, set) else value for name, value in options.items()}
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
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
        # Code that holds addresses of this process would be wrong in another, so it is not kept.
        if not result.lifted and not result.library.has_dynamic_globals:
            try:
                write_entry(self.name(signature, result.codegen), serialize.dumps(result._reduce()))
            except OSError as error:
                _say_once(f"cannot keep compiled code in {directory()} ({error.strerror}); set KERNELPROOFS_CACHE")

    def name(self, signature: Any, codegen: Any) -> str:
        settings = [getattr(numba.config, name, None) for name in _SETTINGS]
        return hashlib.sha256(repr((self.identity, settings, signature, codegen.magic_tuple())).encode()).hexdigest()


@cache
def _say_once(message: str) -> None:
    logging.getLogger("kernelproofs").warning("kernelproofs: %s", message)


def _checksum(name: str, payload: bytes) -> bytes:
    return hashlib.sha256(name.encode() + payload).digest()


def _is_private(status: os.stat_result) -> bool:
    """Whether only this user can have written it. Windows leaves that to the profile's access list."""
    return os.name != "posix" or (status.st_uid == os.geteuid() and not status.st_mode & 0o022)


def read_entry(name: str) -> bytes | None:
    path = directory() / name
    if (payload := _payload(path)) is not None:
        # An entry's time of change says when it was last used.
        with suppress(OSError):
            os.utime(path)
    return payload


def _payload(path: Path) -> bytes | None:
    # The open file is what gets checked, so it cannot be swapped between the check and the read.
    with suppress(OSError), open(path, "rb") as file:
        if _is_private(os.fstat(file.fileno())):
            checksum, payload = file.read(_DIGEST), file.read()
            return payload if checksum == _checksum(path.name, payload) else None
    return None


def write_entry(name: str, payload: bytes) -> None:
    folder = directory()
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    if not _is_private(folder.stat()):
        raise PermissionError(0, "other users can write to it")
    descriptor, draft = tempfile.mkstemp(".draft", f"{name}.", folder)
    try:
        with open(descriptor, "wb") as file:
            file.write(_checksum(name, payload) + payload)
        os.replace(draft, folder / name)
    finally:
        Path(draft).unlink(missing_ok=True)
    _remove_unused(folder, int(time.time() // _DAY))


@cache
def _remove_unused(folder: Path, today: int) -> None:
    """Once a day, remove the entries that nobody has used for `UNUSED_DAYS`, and drafts of that age.

    The checksum shows that an entry is ours. A process reads an entry whole, and compiles one that has gone.
    """
    oldest = time.time() - UNUSED_DAYS * _DAY
    for name in os.listdir(folder):
        if (is_draft := _DRAFT.fullmatch(name)) or _ENTRY.fullmatch(name):
            path = folder / name
            with suppress(OSError):
                if path.lstat().st_mtime < oldest and path.is_file() and (is_draft or _payload(path) is not None):
                    path.unlink()
