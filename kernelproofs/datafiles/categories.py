"""Columns of categories, which are features or labels."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from kernelproofs.datafiles.columns import Array, Column
from kernelproofs.datafiles.text import folded
from kernelproofs.formula.quoting import quoted


def refuse_slips(column: Column) -> None:
    """Refuse a line break in a cell, or `Yes` beside `yes`."""
    texts, places = column.distinct
    advice = f"look for a stray quote, or pass --ignore or --nominal {quoted(column.name)}"
    column.forbid(np.array(["\n" in text for text in texts])[places], f"which spans lines; {advice}")
    counts = np.bincount(places)
    for group in _alike(texts).values():
        if len(group) > 1:
            usual, rare = sorted(group, key=lambda place: -counts[place])[:2]
            advice = f"spell them alike, or pass --nominal {quoted(column.name)} to keep them apart"
            column.refuse(places == rare, f"but other rows have {quoted(texts[usual])}; {advice}")


def places_among(column: Column, categories: list[str]) -> Array:
    """Each cell's place among the categories, or -1. Case counts only where it tells two of them apart."""
    exact, alike = {text: place for place, text in enumerate(categories)}, _alike(categories)

    def place(text: str) -> int:
        group = alike.get(_key(text), [])
        return exact.get(text, group[0] if len(group) == 1 else -1)

    texts, places = column.distinct
    return np.array(list(map(place, texts)), int)[places]


def _key(text: str) -> str:
    return folded(text).removesuffix(".")


def _alike(texts: list[str]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for place, text in enumerate(texts):
        groups[_key(text)].append(place)
    return groups
