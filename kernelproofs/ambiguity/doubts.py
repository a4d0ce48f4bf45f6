"""A place where a question may mean something other than its literal reading."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from kernelproofs.ambiguity.asked import Asked
from kernelproofs.errors import FormulaError
from kernelproofs.formula.parser import Word

EITHER, REFUTED = ("proved", "refuted"), ("refuted",)


class Weight(Enum):
    """How likely the other reading is."""

    MEANT = auto()  # nobody means the literal one, so the other is taken
    COMMON = auto()  # the question is refused
    POSSIBLE = auto()  # a verdict stands only if the other reading gets the same
    REMOTE = auto()  # a verdict stands unless the other reading gets the opposite


@dataclass(frozen=True)
class Doubt:
    """`advice` and `literally` say how to write the other reading and the literal one.

    `other` is None if the language cannot state it. The doubt concerns only the verdicts in `statuses`.
    """

    weight: Weight
    place: Word
    other: Asked | None
    advice: str
    literally: str
    statuses: tuple[str, ...] = EITHER

    @property
    def readings(self) -> str:
        return f"{self.advice}; {self.literally}"

    def error(self, lead: str = "ambiguous") -> FormulaError:
        return FormulaError(f"{lead}: {self.readings}", self.place.start, self.place.text)


def on_name(
    asked: Asked, name: str, weight: Weight, advice: str, meant: str = "", statuses: tuple[str, ...] = EITHER
) -> Doubt:
    """About a name that is literally one number. `meant` is the text that it may stand for, if there is any."""
    other = asked.renamed({name: meant}) if meant else None
    return Doubt(weight, asked.first(name), other, advice, as_scalar(name), statuses)


def as_scalar(*names: str) -> str:
    """How to keep the literal reading of these names."""
    listed = ", ".join(name[:40] for name in names[:8])
    return f'for {"one number" if len(names) == 1 else "plain numbers"}, assume "{listed} scalar"'
