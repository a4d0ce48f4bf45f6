"""The name under which feature maps import the floating-point evaluator."""

from kernelproofs.sampling.floats import FloatEvaluator as Floats

__all__ = ["Floats"]
