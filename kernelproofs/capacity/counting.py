"""The exact number of labelings that a kernel realises on given points."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from kernelproofs import cluster
from kernelproofs.capacity import irrational
from kernelproofs.capacity.bounds import cover_count
from kernelproofs.capacity.errors import TooMuchWorkError, amount
from kernelproofs.capacity.inputs import Params, read_sample
from kernelproofs.capacity.span import Span, distinct, expansion_of, numerators
from kernelproofs.capacity.strict import span_or_proof
from kernelproofs.errors import InputError
from kernelproofs.formula.evaluate import Value
from kernelproofs.formula.quoting import quoted
from kernelproofs_solvers.arrangements.plan import CountingPlan, is_hopeless, least_rank, plans

Progress = bool | Callable[[float], object] | None

MAX_WORK = 2 * 10**11
_LONG_WORK = 10**9


def count_labelings(
    points: Any,
    kernel: object = "linear",
    bias: bool = True,
    *,
    params: Params = None,
    domain: str = "real",
    max_work: float | None = MAX_WORK,
    n_jobs: int | None = -1,
    progress: Progress = None,
) -> int:
    """How many of the 2^m labelings of the points some function of the kernel separates strictly.

    The two constant labelings are included. Floats are taken exactly. A count estimated at more than `max_work`
    steps raises `TooMuchWorkError`; None lifts the limit. `n_jobs` is joblib's. `progress` is a function of the
    share done, or whether to draw a bar; by default a long count draws one on a terminal. Where irrational values
    leave a dependency undecided, `UndecidedError` gives proved bounds.
    """
    if max_work is not None and not (isinstance(max_work, numbers.Real) and float(max_work) > 0):
        raise InputError(f"max_work must be a positive number, or None for no limit, not {quoted(max_work)}")
    if n_jobs is not None and not (isinstance(n_jobs, numbers.Integral) and n_jobs):
        raise InputError(f"n_jobs must be a whole number other than 0, or None, not {quoted(n_jobs)}")
    if not (progress is None or isinstance(progress, bool) or callable(progress)):
        raise InputError(f"progress must be True, False, None or a function, not {quoted(progress)}")
    sample, _ = distinct(read_sample(points, kernel, bias, params, domain)[0])
    limit = max_work or math.inf
    if (expansion := expansion_of(sample)) and (features := expansion.features(sample.bias)) is not None:
        return _count_regions(expansion.vectors(features, sample.points), limit, n_jobs, progress)
    found = span_or_proof(sample)
    return count_span(found, limit, n_jobs, progress) if isinstance(found, Span) else 1 << len(sample)


def count_span(span: Span, max_work: float, n_jobs: int | None = -1, progress: Progress = False) -> int:
    if span.is_full:
        return 1 << len(span.sample)
    rows = span.rows if span.is_exact else irrational.rational_rows(span, rescale=True)
    if rows is None:
        return irrational.count_by_balls(span)
    return _count_regions(rows.transpose().tolist(), max_work, n_jobs, progress)


def _count_regions(features: list[list[Value]], max_work: float, n_jobs: int | None, progress: Progress) -> int:
    if not all(map(any, features)):
        return 0  # every function is 0 at some point
    vectors = list(map(numerators, features))
    count, rank = len(vectors), least_rank(vectors)
    if rank == count:
        return 1 << count
    parts = [] if is_hopeless(vectors, max_work) else [(plan, plan.work(max_work)) for plan in plans(vectors)]
    if not parts or sum(work for _, work in parts) > max_work:
        raise TooMuchWorkError(
            f"counting on {count:,} points with {len(vectors[0]):,} features would take more than {amount(max_work)} "
            "steps",
            1 << rank,
            cover_count(count, len(vectors[0])),
        )
    return _count_parts(parts, n_jobs, progress)


def _count_parts(parts: list[tuple[CountingPlan, int]], n_jobs: int | None, progress: Progress) -> int:
    whole = sum(work for _, work in parts)
    regions, done, n_jobs = 1, 0.0, 1 if cluster.in_worker() else n_jobs
    with _reporter(progress, whole) as report:

        def advance(steps: float) -> None:
            nonlocal done
            done += steps
            report(min(1.0, done / whole))

        for plan, work in parts:
            regions *= plan.regions(work, n_jobs, advance)
        report(1.0)
    return regions


@contextmanager
def _reporter(progress: Progress, work: int) -> Iterator[Callable[[float], object]]:
    if callable(progress):
        yield progress
    elif progress or (progress is None and work >= _LONG_WORK):
        from rich.console import Console
        from rich.progress import Progress as Bar

        console = Console(stderr=True)
        is_hidden = not (progress or console.is_terminal or console.is_jupyter)
        with Bar(console=console, transient=not progress, disable=is_hidden) as bar:
            task = bar.add_task("Counting labelings", total=1)
            yield lambda share: bar.update(task, completed=share)
    else:
        yield lambda share: None
