"""Exit statuses, and the guard that keeps a crash from passing for a verdict.

Python exits with 1 on any uncaught exception, and 1 means refuted. This module imports only the standard library,
so that the guard is in place before anything that can fail to load.
"""

from __future__ import annotations

import errno
import io
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

HOLDS, REFUTED, BAD_INPUT, UNKNOWN, FAULT = range(5)
# What a shell reports for a program that SIGINT or SIGPIPE ended.
INTERRUPTED, CLOSED_PIPE = 130, 141

_TRACEBACK = "KERNELPROOFS_TRACEBACK"
_UNWRITABLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EBADF)
_MAX_SHOWN = 200


def run(program: Callable[[], object]) -> NoReturn:
    """Run a Typer program, and exit with a status that says how it ended."""
    streams = [stream for stream in (sys.stdout, sys.stderr) if isinstance(stream, io.TextIOWrapper)]
    try:
        for stream in streams:
            stream.reconfigure(errors="backslashreplace")
        status = _status_of(program)
        for stream in streams:
            stream.flush()
    except BaseException as error:
        status, message = _ending(error)
        with suppress(OSError):
            print(message, end="", file=sys.stderr)
        # Python flushes open streams as it exits, and replaces the status if that fails.
        for stream in streams:
            with suppress(OSError):
                stream.close()
    sys.exit(status)


def _status_of(program: Callable[[], object]) -> str | int | None:
    import typer

    try:
        program()
    except SystemExit as stop:
        # Typer itself answers a closed pipe, an EOFError and, in some releases, Ctrl-C with the status 1.
        if isinstance(handled := stop.__context__, BrokenPipeError | typer.Abort):
            raise handled.__cause__ or handled from None
        return stop.code
    return HOLDS


def _ending(error: BaseException) -> tuple[int, str]:
    """The status and the message."""
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED, ""
    if isinstance(error, BrokenPipeError):
        return CLOSED_PIPE, ""
    if isinstance(error, OSError) and error.errno in _UNWRITABLE:
        return BAD_INPUT, f"error: the output cannot be written: {error}\n"
    if os.environ.get(_TRACEBACK):
        return FAULT, "".join(traceback.format_exception(error))
    cause = traceback.format_exception_only(error)[-1].splitlines()[0][:_MAX_SHOWN]
    return FAULT, (
        f"internal error: {cause}\n"
        "This is a fault of kernelproofs, not a verdict. Please send a bug report with the command,\n"
        f"and the traceback that it prints when the environment variable {_TRACEBACK} is 1.\n"
    )
