"""Runs calls through joblib, and sends again those that a lost Dask worker took with it.

Dask itself repeats a lost task. But joblib puts large arguments on one worker, and when that worker is lost, Dask
cancels every task that needs them. A new `Parallel` sends them afresh.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from typing import Any, TypeVar

from joblib import Parallel, delayed

Answer = TypeVar("Answer")

ATTEMPTS = 4  # the most in a row without an answer, since a job may be what kills its worker


def answers(
    function: Callable[..., Answer], arguments: Callable[[], Iterable[tuple[Any, ...]]], **options: Any
) -> Generator[Answer, None, None]:
    """`function(*each)` for each of `arguments()`, which must list the same every time. `options` are `Parallel`'s."""
    done: set[int] = set()
    failures = 0
    while True:
        left = ((number, each) for number, each in enumerate(arguments()) if number not in done)
        calls = (delayed(_numbered)(number, function, *each) for number, each in left)
        try:
            outcomes = Parallel(**options)(calls)
            for number, answer in outcomes:
                done.add(number)
                failures = 0
                try:
                    yield answer
                except Exception as error:
                    outcomes.throw(error)  # which also cancels the calls that remain
            return
        except CancelledError:
            failures += 1
            if failures == ATTEMPTS:
                raise


def _numbered(number: int, function: Callable[..., Answer], *arguments: Any) -> tuple[int, Answer]:
    return number, function(*arguments)
