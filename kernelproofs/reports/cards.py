"""What a page shows of one item. In these classes a `str` is text, and only `Markup` is HTML."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from kernelproofs.checker.records import Rule

MAX_STEPS = 200
MAX_ROWS = 60


@dataclass(frozen=True)
class Line:
    """A sentence, or a step that unfolds to its rule. `below` holds the steps that it rests on."""

    text: str
    rule: Rule | None = None
    number: str = ""
    below: Sequence[Line] = ()


@dataclass(frozen=True)
class Grid:
    """`omitted` counts the rows that were left out. Without `columns`, each row starts with its name."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    omitted: int = 0


@dataclass
class Panel:
    title: str
    blocks: list[Line | Grid | Card]
    folds: bool = False
    is_main: bool = False  # on a short page it starts unfolded


@dataclass
class Card:
    """`status` is a verdict's own, or says what else the item is. `panels` stand side by side where there is room."""

    status: str
    label: str  # the headline as text
    headline: str
    scope: list[str] = field(default_factory=list)
    panels: list[Panel] = field(default_factory=list)
    name: str = ""
    place: str = ""
    note: str = ""
    remark: str = ""
    is_surprise: bool = False


@dataclass(frozen=True)
class Heading:
    """Starts a section of a page."""

    text: str


@dataclass(frozen=True)
class Listing:
    """Text to be shown as it is, in a fixed-width font."""

    text: str
