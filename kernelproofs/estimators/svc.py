"""The support vector classifiers."""

from __future__ import annotations

from dataclasses import dataclass

from kernelproofs.errors import InputError
from kernelproofs.estimators.classifier import NoMarginError, PairwiseClassifier
from kernelproofs_solvers.matrices.tiles import Array
from kernelproofs_solvers.qp import dual, formulations
from kernelproofs_solvers.qp.formulations import Formulation, WeightedRows

_LEAST_MARGIN = 100  # in rounding errors


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(PairwiseClassifier):
    """C-support vector classification: minimise |w|^2 / 2 + C sum_i weight_i max(0, 1 - y_i f(x_i)).

    The options are scikit-learn's, and `kernel` may also be a formula with values in `kernel_params`.
    `C=inf` is the hard margin.
    """

    C: float = 1.0
    _conflict = "separable classes", "they are inseparable, or the margin is too narrow for float64. Use a finite C"

    def _formulate(self, sample: WeightedRows, sign: Array, name: str) -> Formulation:
        return formulations.classification(sample, sign, float(self.C))


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVC(PairwiseClassifier):
    """Nu-support vector classification: margin errors have at most nu of the weight, support vectors at least nu.

    The options are scikit-learn's, and `kernel` may also be a formula with values in `kernel_params`.
    """

    nu: float = 0.5

    def _formulate(self, sample: WeightedRows, sign: Array, name: str) -> Formulation:
        largest = 2 * min(sample.weights[sign > 0].sum(), sample.weights[sign < 0].sum()) / sample.weights.sum()
        if self.nu > largest * (1 + 1e-14):
            raise InputError(
                f"specified nu is infeasible{name}: it is {self.nu}, and can be at most {largest:.6g}, "
                "twice the smaller class's share of the weight"
            )
        return formulations.nu_classification(sample, sign, min(float(self.nu), largest))

    def _solve(self, formulation: Formulation, name: str = "", share: int = 1) -> dual.Solution:
        solution = super()._solve(formulation, name, share)
        if not formulation.divisor(solution) > _LEAST_MARGIN * solution.noise:
            if 0 <= self.max_iter <= solution.steps:
                raise NoMarginError(f"max_iter={self.max_iter} ended the fit{name} before it found a margin; raise it")
            raise NoMarginError(
                f"nu={self.nu} is too small{name}: the classes overlap so much that the margin is 0 to rounding "
                "error, and no classifier is defined. Raise nu, rescale the data, or use a more flexible kernel"
            )
        return solution
