"""The ways in which evidence is refused."""

from kernelproofs.errors import FormulaError


class Rejected(Exception):
    """The checker does not accept a step or a witness. That says nothing about the claim's truth."""


class OutOfTime(Rejected):
    """The check did not finish, so the record is neither accepted nor shown to be wrong."""


class Outdated(Rejected):
    """Evidence of this kind satisfied an earlier release, and does not show that the verdict is right."""


# These end one attempt at a proof or a counterexample, and say nothing about the question. A `FormulaError` is among
# them because the limits on input also hold for the formulas that a search builds.
ATTEMPT_FAILURES = (Rejected, FormulaError, RecursionError)


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)
