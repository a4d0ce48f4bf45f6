"""Cards as a LaTeX document. It needs only pdflatex and the packages that every installation has."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence

from kernelproofs.explanation.blocks import Block, Card, Deduction, Grid, Heading, Item, Listing, plain
from kernelproofs.explanation.layout import LETTERS, Element, Piece
from kernelproofs.explanation.prose import Prose

_PREAMBLE = r"""% Written by kernelproofs.
\documentclass{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage{amsmath,amssymb,array,longtable}
\addtolength{\textwidth}{3cm} \addtolength{\oddsidemargin}{-1.5cm}
\setlength{\parskip}{0.6ex} \setlength{\lineskip}{0.6ex} \setlength{\lineskiplimit}{0.6ex}
\begin{document}
\raggedright"""
_COMMANDS = "∞infty ΓGamma ≠ne ≤le ≥ge ≈approx ∝propto ⋅cdot ⊤top ∂partial ∫int ∑sum ∏prod ⟨langle ⟩rangle √surd ℓell"
_SYMBOLS = {
    **{letter: rf"\{name} " for name, letter in LETTERS.items()},
    **{entry[0]: rf"\{entry[1:]} " for entry in _COMMANDS.split()},
    "−": "-",
    "′": "'",
    "‖": r"\|",
    "ℝ": r"\mathbb{R}",
    "𝒩": r"\mathcal{N}",
    "\N{INVISIBLE TIMES}": r"\,",
}
_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    # In braces these start no optional argument and form no ligature.
    **{character: f"{{{character}}}" for character in "[<>*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    "\n": " ",
    "\t": " ",
    "\xa0": "~",
}
_KNOWN = "–—‘’“”…•Łł"  # pdflatex reads these, Latin-1 and accented Latin letters
_SCRIPTS = {"msub": "_", "msup": "^", "msubsup": "_^", "munderover": "_^"}
_MAX_INDENT, _MAX_COLUMN, _LINE = 12, 60, 90  # in ems, characters and characters


def document(items: Sequence[Item], title: str) -> str:
    body = [paragraph for item in items for paragraph in _Writer().item(item)]
    return "\n\n".join([_PREAMBLE, rf"{{\LARGE {escaped(title)}\par}}", *body, "\\end{document}\n"])


def escaped(text: str) -> str:
    """Text that stays text. A character that pdflatex lacks is spelled out as Python does."""
    return "".join(map(_character, plain(text))).replace("--", "-{}-")


def _character(character: str) -> str:
    if character in _SYMBOLS:
        return rf"\ensuremath{{{_SYMBOLS[character].strip()}}}"
    is_latin = character <= "ÿ" or (character <= "ž" and unicodedata.normalize("NFD", character)[0].isascii())
    return _ESCAPES.get(character, character) if is_latin or character in _KNOWN else escaped(ascii(character)[1:-1])


def sentence(line: str, prose: Prose) -> str:
    return "".join(
        escaped(run) if isinstance(run, str) else r"$\displaystyle " + r"\allowbreak ".join(map(_math, run)) + "$"
        for run in prose.runs(line)
    )


def _math(piece: Piece) -> str:
    return "".join(map(_element, piece))


def _element(element: Element) -> str:
    name, text, children, attributes = element
    parts = list(map(_element, children))
    symbols = "".join(_SYMBOLS.get(c, c if c.isascii() and c not in "#$%&_{}\\^~" else _text(c)) for c in text)
    match name:
        case "mi" if len(text) > 1 or attributes:
            return rf"\mathrm{{{symbols}}}"
        case "mo" if attributes.get("stretchy") == "true":
            left, right = (r"\Bigl", r"\Bigr") if "maxsize" in attributes else (r"\left", r"\right")
            return (left if attributes["form"] == "prefix" else right) + symbols
        case "mtext":
            return _text(text)
        case "mspace":
            return r"\,"
        case "msqrt":
            return rf"\sqrt{{{parts[0]}}}"
        case "mfrac":
            return (r"\genfrac{}{}{0pt}{}" if attributes else r"\frac") + "{{{}}}{{{}}}".format(*parts)
        case "mtable":
            return rf"\begin{{array}}{{{'c' * len(children[0].children)}}}{''.join(parts)}\end{{array}}"
        case "mtr":
            return " & ".join(parts) + r"\\\relax "
        case _ if name in _SCRIPTS:
            base = parts[0] if _is_symbol(children[0]) else f"{{{parts[0]}}}"
            return base + "".join(f"{mark}{{{part}}}" for mark, part in zip(_SCRIPTS[name], parts[1:], strict=True))
    return symbols + "".join(parts)


def _text(text: str) -> str:
    return rf"\text{{{escaped(text)}}}"


def _is_symbol(element: Element) -> bool:
    return (
        _is_symbol(element.children[0]) if element.name == "mrow" and not element.children[1:] else bool(element.text)
    )


class _Writer:
    """The paragraphs of one item. They are indented by hand, since LaTeX nests lists only a few deep."""

    def __init__(self) -> None:
        self.prose, self.stated = Prose(), set[str]()

    def item(self, item: Item) -> Iterator[str]:
        match item:
            case Heading(text):
                yield rf"\section*{{{escaped(text)}}}"
            case Listing(text):
                rows = (r"\mbox{}" + escaped(line).replace(" ", r"\ ") for line in text.splitlines())
                yield r"{\small\ttfamily " + "\\\\\n".join(rows) + r"\par}"
            case _:
                yield r"\bigskip\hrule\nobreak\medskip"
                yield from self.block(item, 0)

    def block(self, block: Block | Card, depth: int) -> Iterator[str]:
        match block:
            case Card():
                yield from self.card(block, depth)
            case Grid():
                yield from self.table(block, depth)
            case Deduction(says, rule, number, premises, below):
                label, sources = f"{number}. " if number else "", f" from {block.sources}" if premises else ""
                yield _paragraph(rf"{label}{sentence(says, self.prose)} \quad[{escaped(rule.name)}{sources}]", depth)
                if rule.name not in self.stated:
                    self.stated.add(rule.name)
                    yield _paragraph(r"\footnotesize " + escaped(f"{rule.statement} Source: {rule.source}"), depth + 2)
                yield from (paragraph for step in below for paragraph in self.block(step, depth + 1))
            case str():
                yield _paragraph(sentence(block, self.prose), depth)

    def card(self, card: Card, depth: int) -> Iterator[str]:
        about = "".join(rf"\quad {escaped(text)}" for text in (card.name, card.remark, card.place) if text)
        yield _paragraph(rf"\textbf{{{card.status.capitalize()}}}{about}", depth) + r"\nopagebreak"
        # A statement that was not proved must not read as a fact.
        lead = "The claim: " if card.status in ("refuted", "unknown") else ""
        yield _paragraph(lead + sentence(card.headline, self.prose), depth)
        for line in [*card.scope, f"Author's note: {card.note}"] if card.note else card.scope:
            yield from self.block(line, depth)
        for panel in card.panels:
            yield _paragraph(rf"\textit{{{panel.title}}}", depth) + r"\nopagebreak"
            yield from (paragraph for block in panel.blocks for paragraph in self.block(block, depth + 1))

    def table(self, grid: Grid, depth: int) -> Iterator[str]:
        if rows := [grid.columns, *grid.rows] if grid.columns else grid.rows:
            widths = [min(max(map(len, column)), _MAX_COLUMN) + 3 for column in zip(*rows, strict=True)]
            shares = (0.85 * width / max(sum(widths), _LINE * 0.85) for width in widths)
            columns = "".join(rf">{{\raggedright\arraybackslash}}p{{{share:.2f}\linewidth}}" for share in shares)
            body = "".join(" & ".join(sentence(cell, self.prose) for cell in row) + "\\\\\n" for row in rows)
            yield rf"\begin{{longtable}}[l]{{@{{\hspace{{{depth}em}}}}{columns}}}" + f"\n{body}\\end{{longtable}}"
        if grid.omitted:
            yield _paragraph(f"{grid.omitted:,} more are not shown; the JSON record has them all.", depth)


def _paragraph(text: str, depth: int) -> str:
    return rf"{{\leftskip={min(depth, _MAX_INDENT)}em\relax {text}\par}}"
