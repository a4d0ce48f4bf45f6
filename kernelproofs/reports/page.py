"""Items as a page of their own, or as a cell's output in a notebook."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import groupby
from os import PathLike

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from kernelproofs.derivations.report import Report, Result
from kernelproofs.errors import InputError
from kernelproofs.outputs import check_writable, replacing
from kernelproofs.reports.cards import Card, Heading, Listing
from kernelproofs.reports.computed import certificate_card, feature_card, replayed_card
from kernelproofs.reports.prose import plain
from kernelproofs.reports.stored import Replayed
from kernelproofs.reports.verdicts import file_names, result_cards, verdict_card
from kernelproofs.verdicts import Verdict

_SHORT = 3  # items that need no summary, and whose proofs start unfolded
_STATUSES = ("proved", "refuted", "unknown", "rejected")


def write_report(path: str | PathLike[str], items: object, *, title: str | None = None) -> None:
    """Write one self-contained HTML page. The file is replaced whole or not at all.

    `items` is a verdict, the result of `verify`, a feature map, a certificate, a record as `to_dict` gives it, or
    a list of those. A record is replayed, and has its status on the page only if it holds.
    """
    check_writable(path)
    page = _render("page.html", items, title="Kernel proofs" if title is None else str(title), has_links=True)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def fragment(items: object) -> str:
    """HTML for a notebook. It has no ids, and its styles apply only within it."""
    return _render("items.html", items, has_links=False)


def _render(template: str, items: object, **options: object) -> str:
    if not (blocks := list(_blocks(items))):
        raise InputError("a report needs at least one item")
    cards = [block for block in blocks if isinstance(block, Card)]
    counts = Counter(card.status for card in cards)
    tally = {status: counts[status] for status in _STATUSES if counts[status]}
    page = _templates().get_template(template)
    return page.render(blocks=blocks, tally=tally, is_long=len(cards) > _SHORT, **options)


def _flattened(items: object) -> Iterator[object]:
    if isinstance(items, Iterable) and not isinstance(items, str | bytes | Mapping | Report):
        for item in items:
            yield from _flattened(item)
    else:
        yield items


def _blocks(items: object) -> Iterator[Card | Heading | Listing]:
    """Results that follow each other are read together, so that a refuted one finds its repair."""
    for are_results, group in groupby(_flattened(items), lambda item: isinstance(item, Result)):
        if are_results:
            yield from result_cards(Report(tuple(item for item in group if isinstance(item, Result))))
        else:
            for item in group:
                yield from _sections(item) if isinstance(item, Report) else [_block(item)]


def _sections(report: Report) -> Iterator[Card | Heading]:
    names = file_names(report)
    for file, pairs in groupby(zip(report, result_cards(report), strict=True), lambda pair: pair[0].entry.file):
        yield from [Heading(names[file])] * (len(names) > 1)
        yield from (card for _, card in pairs)


def _block(item: object) -> Card | Heading | Listing:
    match item:
        case Heading() | Listing():
            return item
        case Verdict():
            return verdict_card(item)
        case Replayed():
            return replayed_card(item)
        case Mapping():
            return replayed_card(Replayed.of(item))
    from kernelproofs.psd.features import FeatureMap

    if isinstance(item, FeatureMap):
        return feature_card(item)
    from kernelproofs.certificate.audit import Certificate

    if isinstance(item, Certificate):
        return certificate_card(item)
    kinds = "verdicts, records, results of verify, feature maps and certificates"
    raise InputError(f"a report shows {kinds}, not {type(item).__name__}")


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["a"] = lambda block, kind: type(block).__name__ == kind
    return environment
