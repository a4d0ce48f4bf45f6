"""Whether a kernel shatters given points, or realises one labeling of them, as a verdict that replays."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from kernelproofs import budget
from kernelproofs.capacity.counting import count_span
from kernelproofs.capacity.errors import BoundedError, UndecidedError, amount
from kernelproofs.capacity.evidence import Dependency, Finder, Separator
from kernelproofs.capacity.inputs import Params, read_labels, read_sample, texts
from kernelproofs.capacity.span import Span, distinct, span_of
from kernelproofs.capacity.strict import shattering_proof, span_or_proof
from kernelproofs.checker.records import Record, Step
from kernelproofs.checker.shattering import check_record
from kernelproofs.checker.shattering.sample import PointSet, brief, shown, text
from kernelproofs.formula.printer import show
from kernelproofs.rejection import Rejected
from kernelproofs.search.acceptance import accepted
from kernelproofs.verdicts import Status, Verdict
from kernelproofs_solvers.arrangements.plan import SHORT_STEPS
from kernelproofs_solvers.lazy import cached_property

_LIMITS = "Where the formula is singular, its limit is taken as its value."
_SHOWN = 12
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
    asked = _Question(sample, question, f"shatters {_these(sample)}")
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
    asked = _Question(sample, {**question, "labels": signs}, f"realises {_signs(signs)} on {_these(sample)}")
    return asked.answer(lambda: asked.separation(signs), timeout)


@dataclass(frozen=True)
class _Answer:
    status: Status
    evidence: Record
    argument: Sequence[str]


class _Question:
    """Positions in evidence are among the given points; a span's are among the distinct ones."""

    def __init__(self, sample: PointSet, question: Record, statement: str) -> None:
        self.sample, self.question = sample, {**question, "points": [texts(point) for point in sample.points]}
        self.distinct, self.places = distinct(sample)
        self.firsts = dict(zip(reversed(self.places), reversed(range(len(sample))), strict=True))
        values = [
            f"{name} = {shown(v) if isinstance(v, tuple) else brief(v)}" for name, v in sample.instance.params.items()
        ]
        self.reading = (
            f"k(x, z) = {show(sample.instance.kernel.tree)} {statement}, {'with' if sample.bias else 'without'} a bias",
            *[f"where {', '.join(values)}"] * bool(values),
            _listed((f"p{index + 1} = {shown(point)}" for index, point in enumerate(sample.points)), ", "),
        )

    @cached_property
    def found(self) -> Span | Verdict:
        return span_or_proof(self.distinct)

    def answer(self, search: Callable[[], Iterable[_Answer]], timeout: float | None) -> Verdict:
        """The first answer that the checker accepts."""
        reason = "the kernel's values are irrational, and no precision tried separates them from a dependency"
        with budget.within(budget.read_timeout(timeout)) as limit:
            try:
                for found in search():
                    verdict = Verdict("shattering", found.status, self.question, self.reading, found.evidence)
                    try:
                        verdict = verdict.with_evidence(accepted(partial(check_record, verdict.to_dict()))[1])
                        return replace(verdict, argument=(*found.argument, *[_LIMITS] * bool(self.distinct.limits)))
                    except Rejected as rejection:
                        reason = str(rejection)
            except UndecidedError as error:
                reason = error.reason
        reason = "the time limit ran out; a larger timeout may help" if limit.reached else reason
        return Verdict("shattering", "unknown", self.question, self.reading, notes=(f"Undecided: {reason}.",))

    def shattering(self) -> Iterator[_Answer]:
        found = self.found
        if len(self.distinct) < len(self.sample):
            yield self._repeat(next(i for i, place in enumerate(self.places) if self.firsts[place] != i), None)
        elif isinstance(found, Verdict):
            yield _Answer("proved", *shattering_proof(found, self.reading[0]))
        elif found.is_full:
            matrix = "K + 1" if self.sample.bias else "K"
            argument = (
                f"The Gram matrix {matrix} is nonsingular, so the kernel's functions take any values on the points.",
                f"It realises all {amount(2 ** len(self.sample))} labelings.",
            )
            yield _Answer("proved", {"proof": Step("independent-features", self.reading[0]).to_dict()}, argument)
        else:
            yield from (self._forbidden(dependency, None) for dependency in Finder(found).dependencies())

    def separation(self, labels: list[int]) -> Iterator[_Answer]:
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

    def _repeat(self, index: int, labels: list[int] | None) -> _Answer:
        side = labels[index] if labels else -1
        return self._forbidden(Dependency({self.firsts[self.places[index]]: -side, index: side}), labels)

    def _forbidden(self, dependency: Dependency, labels: list[int] | None) -> _Answer:
        weights = dependency.weights
        labels = labels or [1 if weights.get(index, 1) > 0 else -1 for index in range(len(self.sample))]
        listed = [text(Fraction(weight)) for weight in weights.values()] if dependency.is_rational else None
        terms = {f"{'' if listed else f'c{i + 1} '}f(p{i + 1})": weight for i, weight in sorted(weights.items())}
        argument = (
            f"The labeling {_signs(labels)} cannot be realised.",
            f"Every function f of the kernel has {_combination(terms)} = 0{'' if listed else ', with each ci > 0'},",
            "but these labels would make each term positive.",
        )
        return _Answer(
            "refuted", {"witness": {"labels": labels, "support": list(weights), "weights": listed}}, argument
        )

    def _separated(self, weights: dict[int, int]) -> _Answer:
        offset = sum(weights.values()) if self.sample.bias else 0
        listed = [text(Fraction(weight)) for weight in weights.values()]
        data = {"support": list(weights), "weights": listed, "offset": text(Fraction(offset))}
        terms = {f"k(x, p{index + 1})": weight for index, weight in weights.items()} | ({"": offset} if offset else {})
        argument = [f"f(x) = {_combination(terms)} has each point's label as its sign."]
        return _Answer("proved", {"proof": Step("separator", self.reading[0], data=data).to_dict()}, argument)


def _these(sample: PointSet) -> str:
    return "this point" if len(sample) == 1 else f"these {len(sample):,} points"


def _signs(labels: Sequence[int]) -> str:
    return f"({_listed(('+' if label > 0 else '-' for label in labels), ' ', 40)})"


def _combination(terms: dict[str, int]) -> str:
    def term(name: str, weight: int) -> str:
        size = "" if name and abs(weight) == 1 else brief(Fraction(abs(weight)))
        return " ".join(filter(None, ["+" if weight > 0 else "-", size, name]))

    written = _listed((term(*pair) for pair in terms.items()), " ")
    return written[0].strip("+") + written[2:]


def _listed(parts: Iterable[str], joint: str, most: int = _SHOWN) -> str:
    first = list(islice(parts, most + 1))
    return joint.join(first[:most] + ["..."] * (len(first) > most))
