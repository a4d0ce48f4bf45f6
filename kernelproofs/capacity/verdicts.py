"""Whether a kernel shatters given points, or realises one labeling of them, as a verdict that replays."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from kernelproofs import budget
from kernelproofs.capacity import wording
from kernelproofs.capacity.counting import count_span
from kernelproofs.capacity.errors import BoundedError, UndecidedError, amount
from kernelproofs.capacity.evidence import Dependency, Finder, Separator
from kernelproofs.capacity.inputs import Params, read_labels, read_sample, texts
from kernelproofs.capacity.span import Span, distinct, span_of
from kernelproofs.capacity.strict import shattering_proof, span_or_proof
from kernelproofs.checker.records import Record, Step
from kernelproofs.checker.shattering.record import check_record
from kernelproofs.checker.shattering.sample import PointSet, text
from kernelproofs.explanation.blocks import Block
from kernelproofs.rejection import Rejected
from kernelproofs.search.acceptance import accepted
from kernelproofs.verdicts import Status, Verdict
from kernelproofs_solvers.arrangements.plan import SHORT_STEPS
from kernelproofs_solvers.lazy import cached_property

_COUNT_STEPS = 500_000
_COUNTED_POINTS = 400


def shatters(
    points: Any,
    kernel: object = "linear",
    bias: bool = True,
    *,
    params: Params = None,
    domain: str = "real",
    timeout: float | None = 10,
) -> Verdict:
    """Whether the kernel realises every labeling of the points.

    A refutation's `witness` holds `labels` that cannot be realised, and the dependency that forbids them.
    """
    sample, question = read_sample(points, kernel, bias, params, domain)
    asked = _Question(sample, question)
    verdict = asked.answer(asked.shattering, timeout)
    if verdict.status == "refuted" and len(sample) <= _COUNTED_POINTS:
        with budget.within(budget.read_timeout(timeout) / 2, _COUNT_STEPS), suppress(BoundedError):
            found = asked.found
            realised = amount(count_span(found, SHORT_STEPS) if isinstance(found, Span) else 2 ** len(asked.distinct))
            return replace(verdict, notes=(f"It realises {realised} of the {amount(2 ** len(sample))} labelings.",))
    return verdict


def realises(
    points: Any,
    labels: Any,
    kernel: object = "linear",
    bias: bool = True,
    *,
    params: Params = None,
    domain: str = "real",
    timeout: float | None = 10,
) -> Verdict:
    """Whether some function of the kernel has these signs: proved by a separator, or refuted by a dependency."""
    sample, question = read_sample(points, kernel, bias, params, domain)
    signs = read_labels(labels, len(sample))
    asked = _Question(sample, {**question, "labels": signs})
    return asked.answer(lambda: asked.separation(signs), timeout)


class _Question:
    """Positions in evidence are among the given points; a span's are among the distinct ones."""

    def __init__(self, sample: PointSet, question: Record) -> None:
        self.sample, self.question = sample, {**question, "points": [texts(point) for point in sample.points]}
        self.distinct, self.places = distinct(sample)
        self.firsts = dict(zip(reversed(self.places), reversed(range(len(sample))), strict=True))
        self.claim = str(wording.headline(sample, question))

    @cached_property
    def found(self) -> Span | Verdict:
        return span_or_proof(self.distinct)

    def verdict(self, status: Status, evidence: Record, explanation: tuple[Block, ...] = ()) -> Verdict:
        stated = wording.statement(self.sample, self.question, evidence.get("witness"))
        return Verdict("shattering", status, self.question, stated, evidence, explanation)

    def answer(self, search: Callable[[], Iterable[Verdict]], timeout: float | None) -> Verdict:
        """The first verdict that the checker accepts."""
        reason = "the kernel's values are irrational, and no precision tried separates them from a dependency"
        with budget.within(budget.read_timeout(timeout)) as limit:
            try:
                for found in search():
                    try:
                        verdict = found.with_evidence(accepted(partial(check_record, found.to_dict()))[1])
                        limits = [wording.LIMITS] if self.distinct.limits else []
                        return replace(verdict, explanation=(*found.explanation, *limits))
                    except Rejected as rejection:
                        reason = str(rejection)
            except UndecidedError as error:
                reason = error.reason
        reason = "the time limit ran out; a larger timeout may help" if limit.reached else reason
        return replace(self.verdict("unknown", {}), notes=(f"Undecided: {reason}.",))

    def shattering(self) -> Iterator[Verdict]:
        found = self.found
        if len(self.distinct) < len(self.sample):
            yield self._repeat(next(i for i, place in enumerate(self.places) if self.firsts[place] != i), None)
        elif isinstance(found, Verdict):
            yield self.verdict("proved", *shattering_proof(found, self.claim))
        elif found.is_full:
            step = Step("independent-features", self.claim)
            yield self.verdict("proved", {"proof": step.to_dict()}, wording.independent(self.sample))
        else:
            yield from (self._forbidden(dependency, None) for dependency in Finder(found).dependencies())

    def separation(self, labels: list[int]) -> Iterator[Verdict]:
        span, own = span_of(self.distinct), {place: labels[first] for place, first in sorted(self.firsts.items())}
        if clashes := [index for index, place in enumerate(self.places) if labels[index] != own[place]]:
            yield self._repeat(clashes[0], labels)
            return
        match Finder(span).decide(own):
            case Separator(weights):
                yield self._separated({self.firsts[c]: w for c, w in zip(span.centres, weights, strict=True) if w})
            case Dependency(weights) as dependency:
                given = {self.firsts[place]: weight for place, weight in weights.items()}
                yield self._forbidden(replace(dependency, weights=given), labels)

    def _repeat(self, index: int, labels: list[int] | None) -> Verdict:
        side = labels[index] if labels else -1
        return self._forbidden(Dependency({self.firsts[self.places[index]]: -side, index: side}), labels)

    def _forbidden(self, dependency: Dependency, labels: list[int] | None) -> Verdict:
        weights = dependency.weights
        labels = labels or [1 if weights.get(index, 1) > 0 else -1 for index in range(len(self.sample))]
        listed = [text(Fraction(weight)) for weight in weights.values()] if dependency.is_rational else None
        witness = {"labels": labels, "support": list(weights), "weights": listed}
        return self.verdict("refuted", {"witness": witness}, wording.forbidden(labels, weights, bool(listed)))

    def _separated(self, weights: dict[int, int]) -> Verdict:
        offset = sum(weights.values()) if self.sample.bias else 0
        listed = [text(Fraction(weight)) for weight in weights.values()]
        data = {"support": list(weights), "weights": listed, "offset": text(Fraction(offset))}
        argument = wording.separated(weights, offset), wording.follows_by("separator")
        return self.verdict("proved", {"proof": Step("separator", self.claim, data=data).to_dict()}, argument)
