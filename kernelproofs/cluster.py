"""Sends work to other processes when the user has chosen a joblib back end, such as Dask's.

Only plain data travels. Neither joblib nor Dask is imported here unless the user's program has loaded it, since
without that no back end can have been chosen.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from kernelproofs.errors import InputError

Answer = TypeVar("Answer")


def in_worker() -> bool:
    """Whether this thread is running a Dask task. joblib would send work from there back to the cluster."""
    if "distributed" in sys.modules:
        from distributed import get_worker

        with suppress(ValueError):
            return get_worker() is not None
    return False


def workers() -> int:
    """How many tasks the chosen back end runs at once in other processes. At 1, work stays in this process."""
    if "joblib" not in sys.modules or in_worker():
        return 1
    from joblib.parallel import effective_n_jobs, get_active_backend

    backend, _ = get_active_backend(prefer="threads")
    is_remote = backend.supports_return_generator and not getattr(backend, "uses_threads", False)
    return int(effective_n_jobs(None)) if is_remote else 1


def answers(function: Callable[..., Answer], jobs: Iterable[Any], *shared: Any) -> Iterator[Answer]:
    """`function(job, *shared)` for each job, on the workers. Answers and `InputError`s come in the jobs' order.

    joblib sends each array in `shared` to a Dask cluster once, however many jobs there are, and again if it is lost.
    """
    from kernelproofs_solvers import resubmit

    calls = [(function, job, *shared) for job in jobs]
    outcomes = resubmit.answers(_outcome, lambda: calls, return_as="generator")
    for outcome in outcomes:
        if isinstance(outcome, InputError):
            outcomes.throw(outcome)  # which also cancels the jobs that remain
        else:
            yield outcome


def _outcome(function: Callable[..., Answer], *arguments: Any) -> Answer | InputError:
    """Returns the error, as joblib would raise whichever arrives first, and a serial run might meet another."""
    try:
        return function(*arguments)
    except InputError as error:
        return error


def warn(message: str, category: type[Warning], stacklevel: int) -> None:
    """`warnings.warn`. From a Dask worker, the warning also reaches the cluster's clients."""
    if in_worker():
        from distributed import warn as warn_clients

        warn_clients(message, category, stacklevel + 1)
    else:
        warnings.warn(message, category, stacklevel=stacklevel + 1)
