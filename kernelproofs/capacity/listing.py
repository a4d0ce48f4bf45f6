"""The realisable labelings, one at a time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from kernelproofs.capacity.errors import UndecidedError
from kernelproofs.capacity.evidence import Dependency, Finder, Separator
from kernelproofs.capacity.inputs import Params, read_sample
from kernelproofs.capacity.span import Span, distinct
from kernelproofs.capacity.strict import span_or_proof
from kernelproofs.checker.shattering.dependencies import ExactGram
from kernelproofs.rejection import Rejected


def labelings(
    points: Any, kernel: object = "linear", bias: bool = True, *, params: Params = None, domain: str = "real"
) -> Iterator[tuple[int, ...]]:
    """Each labeling that `count_labelings` counts, as a tuple of -1 and 1, in lexicographic order.

    The next one costs at most two exact separation problems for each point, however many there are in all.
    """
    sample, places = distinct(read_sample(points, kernel, bias, params, domain)[0])
    span = span_or_proof(sample)
    found = _extensions(span) if isinstance(span, Span) and not span.is_full else product((-1, 1), repeat=len(sample))
    return (tuple(labels[place] for place in places) for labels in found)


def _extensions(span: Span) -> Iterator[tuple[int, ...]]:
    """Depth first. A realised prefix always extends, and its separator's own signs show how without a search."""
    finder, gram, count = Finder(span), ExactGram(span.sample), len(span.sample)
    if span.is_exact and not all(map(any, span.rows.transpose().tolist() or [[]])):
        return
    pending: list[tuple[tuple[int, ...], list[int]]] = [((label,), [0] * count) for label in (1, -1)]
    while pending:
        labels, signs = pending.pop()
        if signs[len(labels) - 1] != labels[-1]:
            found = finder.decide(dict(enumerate(labels)))
            if not isinstance(found, Separator):
                _require_forbidden(found, gram, count)
                continue
            signs = found.signs
        if len(labels) == count:
            yield labels
        else:
            pending += [((*labels, label), signs) for label in (1, -1)]


def _require_forbidden(found: Dependency | None, gram: ExactGram, count: int) -> None:
    if found is not None:
        with suppress(Rejected):
            signs = list(found.weights.values())
            if found.is_rational or gram.circuit_signs(list(found.weights)) == [s * signs[-1] for s in signs]:
                return
    raise UndecidedError("a labeling hangs on an irrational dependency that is not decided", 0, 2**count)
