"""How the second opinion objects."""

from kernelproofs.rejection import Rejected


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
