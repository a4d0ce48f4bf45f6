"""Cards as HTML, with formulas in MathML."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from kernelproofs.explanation.blocks import Card, Item, plain
from kernelproofs.explanation.layout import Piece, Pieces, tag
from kernelproofs.explanation.prose import Prose

_SHORT = 3  # items that need no summary, and whose proofs start unfolded
_STATUSES = ("proved", "refuted", "unknown", "rejected")


def document(items: Sequence[Item], title: str) -> str:
    return _render("page.html", items, title=title, has_links=True)


def fragment(items: Sequence[Item]) -> str:
    """For a notebook. It has no ids, and its styles apply only within it."""
    return _render("items.html", items, has_links=False)


def _render(template: str, items: Sequence[Item], **options: object) -> str:
    counts = Counter(item.status for item in items if isinstance(item, Card))
    tally = {status: counts[status] for status in _STATUSES if counts[status]}
    page = _templates().get_template(template)
    return page.render(blocks=items, tally=tally, is_long=counts.total() > _SHORT, Prose=Prose, **options)


def sentence(line: str, prose: Prose) -> Markup:
    return Markup().join(run if isinstance(run, str) else _math(run) for run in prose.runs(line))


def _math(pieces: Pieces) -> Markup:
    return Markup("<wbr>").join(_mathml(tag("math", piece, displaystyle="true")) for piece in pieces)


def _mathml(piece: Piece) -> Markup:
    """Markup escapes whatever text is put into it."""
    written = []
    for name, text, children, attributes in piece:
        listed = Markup().join(Markup(' {}="{}"').format(*pair) for pair in attributes.items())
        written.append(Markup("<{0}{1}>{2}</{0}>").format(name, listed, text or _mathml(children)))
    return Markup().join(written)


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
    environment.filters["typeset"] = sentence
    return environment
