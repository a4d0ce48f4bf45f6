"""Errors that hold the rows and options which they name as data, so that each front end can word them its own way."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum

from kernelproofs.errors import InputError
from kernelproofs_solvers.matrices.tiles import Array

MOST_NAMED = 20


class Term(Enum):
    """Something that a Python caller and a command call differently. The value is Python's wording."""

    DATA = "X"
    PARAMETERS = "kernel_params"
    IN_PARAMETERS = "in kernel_params"
    ALLOW_INDEFINITE = "pass allow_indefinite=True"


Rows = Sequence[int] | Array  # of X, counted from 0


class DataError(InputError):
    """Its message is made of `parts`: fixed text, terms, and lists of rows. It prints in Python's wording."""

    def __init__(self, *parts: str | Term | Rows) -> None:
        self.parts = parts
        super().__init__(self.worded(lambda term: term.value, name_rows))

    def worded(self, name_term: Callable[[Term], str], rows_to_text: Callable[[Rows], str]) -> str:
        return "".join(
            part if isinstance(part, str) else name_term(part) if isinstance(part, Term) else rows_to_text(part)
            for part in self.parts
        )


def name_rows(rows: Rows) -> str:
    names = [str(row) for row in rows[:MOST_NAMED]]
    if len(rows) > MOST_NAMED:
        names.append(f"{len(rows) - MOST_NAMED} more")
    return f"rows {', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else f"row {names[0]}"
