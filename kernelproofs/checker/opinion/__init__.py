"""A second opinion on what the checker accepts: plain evaluation, which shares nothing with the normal forms.

It can only object. Agreement at some instances proves nothing, and an undecided instance counts for nothing.
"""

from __future__ import annotations

from kernelproofs.checker.records import Rejected


class Disagreement(Rejected):
    """Evaluation contradicts what the checker accepted. `what` says how, and `where` gives the values."""

    def __init__(self, what: str, where: str) -> None:
        super().__init__(what, where)
        self.what, self.where = what, where

    def __str__(self) -> str:
        return (
            f"A numerical check disagrees with the checker: {self.what} at {self.where}. "
            "This is a fault in kernelproofs, not in your input. Please send a bug report with this question."
        )
