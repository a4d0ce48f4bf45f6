"""The second opinion on a proof that a kernel is valid."""

from kernelproofs.opinion.kernels.proof import confirm_proof

__all__ = ["confirm_proof"]
