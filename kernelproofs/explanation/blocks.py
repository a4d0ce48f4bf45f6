"""What an explanation is made of, and the cards that a page sets it in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from kernelproofs.checker.records import Rule
from kernelproofs.explanation.sentences import Sentence, Written

MAX_STEPS = 200
MAX_ROWS = 60
MAX_TEXT = 4_000  # characters of one line
_GAP = 40  # characters that the mention of a cut takes
_MAX_COORDINATES = 12
_MAX_DIGITS = 60


class Qualification(Sentence):
    """It limits what a result covers. A page sets it under the claim, where it is never folded away."""


@dataclass(frozen=True)
class Deduction:
    """A step of a proof. It rests on the steps `below` it, or on earlier ones whose numbers are its `premises`."""

    says: str
    rule: Rule
    number: int | None = None
    premises: tuple[int, ...] = ()
    below: Sequence[Block] = ()

    @property
    def sources(self) -> str:
        return ", ".join(map(str, self.premises))


@dataclass(frozen=True)
class Grid:
    """A table. `omitted` counts the rows that were left out. Without `columns`, each row starts with its name."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    omitted: int = 0


@dataclass(frozen=True)
class Abridged:
    """Plain text has the `lines`, and a page has the `full` blocks in their place. Either may be empty."""

    lines: Sequence[str] = ()
    full: Sequence[Block] = ()


Block = str | Deduction | Grid | Abridged


@dataclass
class Panel:
    title: str
    blocks: list[Block | Card]
    folds: bool = False
    is_main: bool = False  # on a short page it starts unfolded


@dataclass
class Card:
    """`status` is a verdict's own, or says what else the item is. `panels` stand side by side where there is room."""

    status: str
    headline: str
    scope: Sequence[str] = ()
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


Item = Card | Heading | Listing


class Shown:
    """A result that says how a page shows it."""

    def page_items(self) -> Sequence[Item]:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        from kernelproofs.explanation import html  # it loads Jinja

        return html.fragment(self.page_items())


def in_full(blocks: Iterable[Block]) -> list[Block]:
    """The blocks that a page has."""
    return [own for block in blocks for own in (in_full(block.full) if isinstance(block, Abridged) else [block])]


def first_steps(blocks: Sequence[Block]) -> list[Block]:
    """As many as a page shows, counting the steps below others too, and then how many are left out."""
    count = 0

    def kept(blocks: Sequence[Block]) -> Iterator[Block]:
        nonlocal count
        for block in blocks:
            count += 1
            is_shown = count <= MAX_STEPS
            block = replace(block, below=list(kept(block.below))) if isinstance(block, Deduction) else block
            if is_shown:
                yield block

    shown = list(kept(blocks))
    return (
        shown if count <= MAX_STEPS else [*shown, f"The rest ({count - MAX_STEPS:,} more) is in the verdict's record."]
    )


def points_grid(points: Sequence[Sequence[str]], columns: Mapping[str, Mapping[int, str]]) -> Grid:
    """Each of the further columns maps a point's position to its entry, which is otherwise 0."""
    rows = [
        [Sentence(Written(f"p{k + 1}")), _point(point), *(_number(column.get(k, "0")) for column in columns.values())]
        for k, point in enumerate(points[:MAX_ROWS])
    ]
    return Grid(["Point", "Coordinates", *columns], rows, len(points) - len(rows))


def _point(point: Sequence[str]) -> str:
    more = f", … {len(point) - _MAX_COORDINATES:,} more" if len(point) > _MAX_COORDINATES else ""
    listed = ", ".join(map(_number, point[:_MAX_COORDINATES]))
    return listed if len(point) == 1 else f"({listed}{more})"


def _number(text: str) -> str:
    return plain(text.replace("-", "−"), _MAX_DIGITS)


def plain(text: str, most: int = MAX_TEXT) -> str:
    """Without its middle if it is long, and with controls, surrogates and marks that reorder text spelled out."""
    if len(text) > most + _GAP:
        text = f"{text[: most - most // 3]}… ({len(text) - most:,} characters left out) …{text[-(most // 3) :]}"
    return "".join(c if c.isprintable() or c in "\t\n\xa0" else ascii(c)[1:-1] for c in text)
