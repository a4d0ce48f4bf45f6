"""What follows from the doubts about a question: another reading, an error, or a verdict that every reading shares."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Protocol

from kernelproofs import budget
from kernelproofs.ambiguity import (
    arrays,
    calls,
    conditions,
    foreign,
    joined,
    points,
    roles,
    shorthand,
    subscripts,
    transposes,
)
from kernelproofs.ambiguity.asked import Asked
from kernelproofs.ambiguity.doubts import Doubt, Weight
from kernelproofs.errors import FormulaError, InputError
from kernelproofs.formula.kernel import NAMED_KERNELS
from kernelproofs.readers import dispatch
from kernelproofs.readers.parameters import by_formula_names
from kernelproofs.verdicts import Verdict

Rule = Callable[[Asked], Iterator[Doubt]]


class Decide(Protocol):
    def __call__(self, asked: Asked, seconds: float, *, with_remarks: bool) -> Verdict:
        """The verdict on the literal reading."""


# These rules need no shapes, so they also apply to a question that does not read literally.
# Those at the start do not even need it to parse.
_OF_SPELLING: tuple[Rule, ...] = (
    shorthand.full_stops,
    shorthand.angle_brackets,
    calls.functions_in_other_letters,
    calls.square_brackets,
    shorthand.functions_without_brackets,
    shorthand.factors_before_brackets,
    shorthand.lists_of_conditions,
    points.named_in_head,
    foreign.constant_names,
    shorthand.powers_of_e,
    arrays.sums_of_entries,
    subscripts.families,
    subscripts.idle_indices,
    calls.undeclared_functions,
    foreign.differentials,
    foreign.words_as_factors,
    roles.spelled_out_operations,
    roles.functions_of_digits,
    joined.products,
    transposes.primes,
    foreign.unbracketed,
)
_OF_MEANING: tuple[Rule, ...] = (
    transposes.powers,
    subscripts.entries,
    roles.samples_on_a_line,
    arrays.operands,
    arrays.matrix_exponentials,
    arrays.sums_without_index,
    arrays.counts,
    points.missing_points,
    conditions.failed_definitions,
    conditions.fixed_indices,
    conditions.general_statements,
    roles.hidden_dependence,
    roles.functions_of_the_points,
    roles.numbers_of_terms,
    roles.sizes,
    foreign.imaginary_units,
    foreign.constants,
    foreign.conventions,
    calls.bracketed_factors,
    joined.twins,
    joined.partial_products,
)
_MAX_DOUBTS = 30  # of one rule
_MAX_READINGS = 12
_REMOTE_STEPS = 150_000


def doubts(asked: Asked, *, with_shapes: bool = True) -> Iterator[Doubt]:
    """With shapes, it raises after the doubts about spelling if the question does not read."""
    is_named = asked.is_kernel and asked.claim in NAMED_KERNELS
    try:
        for rule in [shorthand.lists_of_conditions] if is_named else _OF_SPELLING:
            yield from islice(rule(asked), _MAX_DOUBTS)
        if with_shapes:
            _require_reading(asked)
            for rule in [] if is_named else _OF_MEANING:
                yield from islice(rule(asked), _MAX_DOUBTS)
    except RecursionError:
        raise FormulaError("the definitions rest on one another too deeply; write some of them out") from None


def _require_reading(asked: Asked) -> None:
    """min(x, z) reads only in one dimension. Its author may still mean a norm or an inner product, so it is refused."""
    try:
        asked.literal  # noqa: B018
    except FormulaError as error:
        if asked.is_kernel and asked.dim == "n" and replace(asked, dim=1).reads:
            reason = f"{error.reason}; or, for points on a line, give dim=1"
            raise FormulaError(reason, error.position, error.text) from None
        raise


def clarified(asked: Asked, *, with_shapes: bool = True) -> Asked:
    """The question as it was meant. Raises `InputError` if people commonly mean different things by it.

    Without shapes it is only put into the language's own spelling, and its lines stay.
    """
    return _settled(asked, with_shapes=with_shapes)[0]


def kernel_as_meant(kernel: object, dim: object, domain: object, assume: object, valued: object = None) -> Asked:
    """`valued` maps the parameters that have numbers, and so are plain, to those."""
    source, numbers = dispatch.read(kernel), by_formula_names(valued) if isinstance(valued, Mapping) else {}
    return clarified(Asked.kernel(replace(source, symbols=source.symbols.union(numbers)), dim, domain, assume))


def _settled(asked: Asked, *, with_shapes: bool = True) -> tuple[Asked, list[Doubt]]:
    while True:
        remaining = []
        for doubt in doubts(asked, with_shapes=with_shapes):
            if doubt.weight is Weight.COMMON:
                raise doubt.error()
            if doubt.weight is Weight.MEANT and doubt.other and doubt.other != asked:
                asked = doubt.other
                break
            remaining.append(doubt)
        else:
            return asked, remaining


@dataclass(frozen=True)
class Dissent:
    """Another reading does not share a verdict. Its `status` is the opposite or unknown, or None if it has none."""

    doubt: Doubt
    status: str | None


def decided(asked: Asked, decide: Decide, seconds: float) -> Verdict:
    """The verdict on the question as it was meant. Raises `InputError` if that depends on how it is read."""
    deadline = time.monotonic() + seconds
    asked, remaining = _settled(asked)
    verdict = decide(asked, seconds, with_remarks=True)
    if verdict.status == "unknown":
        likely = [doubt for doubt in remaining if doubt.weight is Weight.POSSIBLE][:1]
        hints = [f"It may have been misread: {doubt.readings}." for doubt in likely]
        return replace(verdict, notes=(*verdict.notes, *hints))
    match dissent(remaining, verdict.status, decide, deadline):
        case Dissent(doubt, "unknown"):
            return verdict.withdrawn(f"It can be read in two ways, and only one was decided: {doubt.readings}.")
        case Dissent(doubt, _):
            raise doubt.error("ambiguous, and the verdict depends on it")
    return verdict


def dissent(found: list[Doubt], status: str, decide: Decide, deadline: float) -> Dissent | None:
    """Decides the other readings, and theirs in turn, since one misreading can hide another."""
    pending = deque((doubt, doubt) for doubt in found if status in doubt.statuses)
    unstated = next((Dissent(doubt, None) for _, doubt in pending if doubt.other is None), None)
    seen: set[Asked] = set()
    undecided = None
    while pending:
        origin, doubt = pending.popleft()
        if doubt.other is None or doubt.other in seen:
            continue
        is_remote, said = Weight.REMOTE in (origin.weight, doubt.weight), "unknown"
        if time.monotonic() > deadline or (len(seen) >= _MAX_READINGS and not is_remote):
            return unstated or Dissent(origin, said)
        if len(seen) >= _MAX_READINGS:
            continue
        seen.add(doubt.other)
        try:
            further = list(doubts(doubt.other))
            with budget.within(steps=_REMOTE_STEPS if is_remote else math.inf):
                said = decide(doubt.other, deadline - time.monotonic(), with_remarks=False).status
        except InputError:  # this reading does not fit
            continue
        if said not in (status, "unknown"):
            return Dissent(origin, said)
        if said == "unknown" and (not is_remote or time.monotonic() > deadline):
            undecided = undecided or Dissent(origin, said)
        # A doubt that is still there after it was acted on, as that about sinc is, would go on for ever.
        further = [other for other in further if other.advice not in (origin.advice, doubt.advice)]
        pending += [(origin, other) for other in further if status in other.statuses]
    return unstated or undecided
