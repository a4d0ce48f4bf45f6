"""Points on the command line: a named family, typed numbers, or a file."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from kernelproofs.errors import InputError

FAMILY_FORMS = "cube:D, grid:SIDE[:D], circle:M or random:M[:D[:SEED]]"
MAX_FILE_BYTES = 20_000_000
_OPTIONAL_NUMBERS = {"grid": 1, "random": 2}
_TYPED = re.compile(r"[\s(\[]*[-+]?\.?[0-9][-+0-9eE.,;/()\[\]\s]*")


def read(argument: str) -> list[Any]:
    from kernelproofs.capacity.families import FAMILIES

    name, *numbers = argument.split(":")
    if name in FAMILIES and not Path(argument).is_file():
        fits = 0 < len(numbers) <= 1 + _OPTIONAL_NUMBERS.get(name, 0)
        if not fits or not all(re.fullmatch(r"[0-9]{1,9}", number) for number in numbers):
            raise InputError(f"write a family as {FAMILY_FORMS}")
        return list(FAMILIES[name](*map(int, numbers)))
    return _typed(argument.strip()) if _TYPED.fullmatch(argument) else _from_file(argument)


def _typed(text: str) -> list[Any]:
    from kernelproofs.derivations.questions import read_points

    text = text.replace("(", "[").replace(")", "]")
    if text.startswith("["):
        return read_points(text if re.match(r"\[\s*\[", text) or text.count("[") == 1 else f"[{text}]")
    rows = text.strip(";").split(";") if ";" in text else re.sub(r",\s+", ",", text).split()
    return [re.split(r"[,\s]+", row.strip()) for row in rows]


def _from_file(file: str) -> list[Any]:
    """A point on each line. Decimal marks are read as in a table."""
    from kernelproofs.capacity.inputs import read_number
    from kernelproofs.datafiles.delimited import read_grid
    from kernelproofs.datafiles.text import read_text

    grid = read_grid(read_text(file, max_bytes=MAX_FILE_BYTES), file)
    return [[read_number(cell, f"{file}, row {line}") for cell in cells] for line, cells in grid.items()]
