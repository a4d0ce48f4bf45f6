"""Facts that give up early. Knowing less is always safe, and most signs that a kernel raises are truly open."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from kernelproofs import budget
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.intervals import Signs
from kernelproofs.algebra.terms import Scalar

Answer = TypeVar("Answer")
# A side only simplifies an absolute value, whereas a rule depends on what is shown.
_SIDE_STEPS, _SHOW_STEPS = 600, 6_000


@dataclass
class LimitedFacts(Facts):
    """`patience` multiplies the steps that one question may take."""

    patience: int = 1
    abandoned: set[tuple[Scalar, str]] = field(default_factory=set)

    def signs(self, value: Scalar) -> Signs:
        return self._limited((value, "signs"), _SIDE_STEPS, lambda: Facts.signs(self, value), self.bounds(value).signs)

    def side(self, value: Scalar) -> int | None:
        return self._limited((value, "side"), _SIDE_STEPS, lambda: Facts.side(self, value), None)

    def shows(self, value: Scalar, relation: str) -> bool:
        return self._limited((value, relation), _SHOW_STEPS, lambda: Facts.shows(self, value, relation), False)

    def _limited(
        self, question: tuple[Scalar, str], steps: int, ask: Callable[[], Answer], otherwise: Answer
    ) -> Answer:
        if self.depth:
            return ask()
        if question not in self.abandoned:
            with budget.within(steps=steps * self.patience):
                return ask()
            self.abandoned.add(question)
            self.memo.clear()  # it holds the questions that were cut short as settled
        return otherwise

    def learn(self, value: Scalar, relation: str) -> None:
        self.abandoned -= {question for question in self.abandoned if question[0] in (value, -value)}
        super().learn(value, relation)

    def copy(self, keep: Callable[[Any], bool] = lambda _: True) -> Facts:
        copied = super().copy(keep)
        assert isinstance(copied, LimitedFacts)
        copied.abandoned = set()
        return copied
