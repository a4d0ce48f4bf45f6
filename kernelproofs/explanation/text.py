"""An explanation as lines of plain text."""

from __future__ import annotations

from collections.abc import Iterable

from kernelproofs.explanation.blocks import Abridged, Block, Deduction, Grid


def lines(blocks: Iterable[Block]) -> list[str]:
    """A rule's statement follows the first numbered step that uses it."""
    told, stated = list[str](), set[str]()
    for block in blocks:
        match block:
            case Deduction(says, rule, None):
                told += [f"By {rule.name}: {says}", *(f"  {line}" for line in lines(block.below))]
            case Deduction(says, rule, number, premises):
                told.append(f"{number}. {says}, by {rule.name}{f' from {block.sources}' if premises else ''}.")
                if rule.name not in stated:
                    stated.add(rule.name)
                    told.append(f"     {rule.statement}")
            case Grid(columns, rows):
                rows = [columns, *rows] if columns else rows
                widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
                told += ["  ".join(["", *map(str.ljust, row, widths)]).rstrip() for row in rows]
            case Abridged():
                told += map(str, block.lines)
            case _:
                told.append(str(block))
    return told
