import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from sklearn.gaussian_process import kernels as gp

from kernelproofs.checker.kernel.gram import EnclosedGram
from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.readers.sklearn_kernels import dimension_of, formula_of, source_of

SCALES = [0.5, 2.0, 3e-1]
METRICS = ["linear", "poly", "polynomial", "rbf", "laplacian", "sigmoid", "chi2", "additive_chi2", "cosine"]


def domain_of(obj):
    return source_of(obj).domain("real")


class Renamed(gp.RBF):
    pass


class Changed(gp.RBF):
    def __call__(self, X, Y=None, eval_gradient=False):
        return -super().__call__(X, Y)


OBJECTS = [
    *(gp.RBF(scale) for scale in (1.0, 1e-5, 1e22, [0.7], SCALES)),
    *(gp.Matern(scale, nu=nu) for scale in (0.7, -2.0, SCALES) for nu in (0.5, 1.5, 2.5, np.inf, 0.3, 2, 3.5)),
    *(gp.PairwiseKernel(0.3, metric=metric) for metric in METRICS),
    gp.PairwiseKernel(None, metric="poly", pairwise_kernels_kwargs={"degree": 2, "coef0": -0.5}),
    gp.PairwiseKernel(metric="sigmoid", pairwise_kernels_kwargs={"coef0": 0}),
    gp.RationalQuadratic(0.5, alpha=1.7),
    gp.ExpSineSquared(0.8, periodicity=3),
    gp.DotProduct(-0.5),
    gp.ConstantKernel(-2.5),
    2.0 * gp.RBF(SCALES) + gp.WhiteKernel(0.1),
    (gp.DotProduct() + 1) * gp.DotProduct(2) ** 2 * (gp.RBF() * 3) ** 0.5,
    (gp.RationalQuadratic() ** 2) ** -1 * gp.PairwiseKernel(metric="additive_chi2"),
    Renamed(2.0),
]


@pytest.mark.parametrize("obj", OBJECTS, ids=range(len(OBJECTS)))
def test_formula_gives_the_objects_own_values(obj):
    rows = np.array([[0, 0, 0], [0, 0.5, 1], [1.25, 0.25, 2], [-1, 0.75, -0.5]])
    rows = abs(rows) if domain_of(obj) == "nonnegative" else rows
    kernel = read_kernel(formula_of(obj), dimension_of(obj) or "n", domain_of(obj))
    with balls.precision(128):
        gram = EnclosedGram(Instance(kernel, 3, {}), [tuple(map(Fraction, row)) for row in rows])
        values = [[float(gram.entry(row, column)) for column in range(4)] for row in range(4)]
    np.testing.assert_allclose(values, obj(rows), rtol=1e-10, atol=1e-14)


@pytest.mark.parametrize(
    "obj", [Changed(), gp.RBF() + Changed() ** 2, gp.PairwiseKernel(metric=np.dot), np.dot, "rbf", gp.RBF]
)
def test_anything_else_has_no_formula(obj):
    assert formula_of(obj) is None


def test_per_feature_scales_fix_the_dimension():
    assert dimension_of(gp.RBF([2.0]) + gp.DotProduct()) is None
    assert dimension_of(gp.RBF() * gp.Matern(SCALES) ** 2) == 3
    with pytest.raises(InputError, match="different numbers of features"):
        dimension_of(gp.RBF([1, 2]) + gp.RBF(SCALES))


@pytest.mark.parametrize("obj", [gp.RBF(np.nan), gp.RBF([[1, 2], [3, 4]]), gp.RationalQuadratic([1, 2])], ids=range(3))
def test_bad_hyperparameters_are_named(obj):
    with pytest.raises(InputError, match="length_scale"):
        formula_of(obj)


def test_heavy_libraries_stay_unloaded():
    code = """
import sys
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.readers.sklearn_kernels import formula_of
from kernelproofs.psd.witnesses import find_witness
assert formula_of(len) is None and find_witness(read_kernel("tanh(dot(x, z) + 1)"), "quick")
assert not {"sklearn", "scipy", "sympy", "numba"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
