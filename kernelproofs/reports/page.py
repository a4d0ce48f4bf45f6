"""Items as a file of their own, or as a cell's output in a notebook."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from os import PathLike
from pathlib import Path

from kernelproofs.derivations.cards import cards
from kernelproofs.derivations.report import Report, Result
from kernelproofs.errors import InputError
from kernelproofs.explanation import html, latex
from kernelproofs.explanation.blocks import Heading, Item, Listing, Shown
from kernelproofs.outputs import check_writable, replacing
from kernelproofs.reports.stored import Replayed


def write_report(path: str | PathLike[str], items: object, *, title: str | None = None) -> None:
    """Write one self-contained HTML page, or LaTeX if the name ends in .tex. The file is replaced whole or not at all.

    `items` is a verdict, the result of `verify`, a feature map, a certificate, a record as `to_dict` gives it, or
    a list of those. A record is replayed, and has its status on the page only if it holds.
    """
    check_writable(path)
    document = latex.document if Path(path).suffix.lower() == ".tex" else html.document
    page = document(_page_items(items), "Kernel proofs" if title is None else str(title))
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def fragment(items: object) -> str:
    """HTML for a notebook. It has no ids, and its styles apply only within it."""
    return html.fragment(_page_items(items))


def _page_items(items: object) -> list[Item]:
    """Results that follow each other are read together, so that a refuted one finds its repair."""
    found: list[Item] = []
    for are_results, group in groupby(_flattened(items), lambda item: isinstance(item, Result)):
        if are_results:
            found += cards(Report(tuple(item for item in group if isinstance(item, Result))), has_headings=False)
        else:
            found += [own for item in group for own in _shown(item)]
    if not found:
        raise InputError("a report needs at least one item")
    return found


def _flattened(items: object) -> Iterator[object]:
    if isinstance(items, Iterable) and not isinstance(items, str | bytes | Mapping | Shown):
        for item in items:
            yield from _flattened(item)
    else:
        yield items


def _shown(item: object) -> Iterable[Item]:
    match item:
        case Heading() | Listing():
            return [item]
        case Shown():
            return item.page_items()
        case Mapping():
            return Replayed.of(item).page_items()
    kinds = "verdicts, records, results of verify, feature maps and certificates"
    raise InputError(f"a report shows {kinds}, not {type(item).__name__}")
