"""What ends one attempt at a proof or a counterexample, and says nothing about the question.

The limits on formulas are meant for input, but they hold for every tree. Once a question has been read,
a `FormulaError` is therefore about a tree that we built, and the user must not see it as an error.
"""

from kernelproofs.checker.records import Rejected
from kernelproofs.errors import FormulaError

SETBACKS = (Rejected, FormulaError, RecursionError)
