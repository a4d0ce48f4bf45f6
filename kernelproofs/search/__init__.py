"""What the searches for proofs and counterexamples share. Nothing here is trusted."""

from kernelproofs.algebra import hints
from kernelproofs.search.adviser import Searcher

hints.default = Searcher()
