"""Every public function takes each kind of formula."""

import pytest
import sympy as sp
from sklearn.gaussian_process.kernels import RBF, DotProduct, PairwiseKernel, WhiteKernel

import kernelproofs as kp

X, Z = sp.MatrixSymbol("x", 2, 1), sp.MatrixSymbol("z", 2, 1)
SQUARE = [[0, 0], [1, 0], [0, 1], [1, 1]]


@pytest.mark.parametrize("kernel", ["(dot(x, z) + 1)^2", (sp.trace(X.T * Z) + 1) ** 2, DotProduct(1) ** 2], ids=str)
def test_one_kernel_in_three_forms_gets_the_same_answers(kernel):
    assert kp.check_psd(kernel, dim=2)
    assert len(kp.feature_map(kernel, dim=2)) == 6
    assert kp.vc_dimension(kernel, 2) == 6
    assert kp.count_labelings(SQUARE, kernel) == 16
    assert kp.shatters(SQUARE, kernel)


def test_an_object_brings_its_dimension_and_its_domain():
    assert kp.shatters_every_set(RBF([1, 2])).question["dim"] == 2
    with pytest.raises(kp.InputError, match="2 length scales"):
        kp.shatters([[0], [1]], RBF([1, 2]))
    with pytest.raises(kp.InputError, match="outside the domain nonnegative"):
        kp.shatters([[-1], [1]], PairwiseKernel(metric="chi2"))


def test_what_is_no_formula_is_refused():
    with pytest.raises(kp.InputError, match="white noise"):
        kp.shatters(SQUARE, RBF() + WhiteKernel())
    with pytest.raises(kp.InputError, match="string or a SymPy expression"):
        kp.prove(RBF())
    with pytest.raises(kp.InputError, match="not function"):
        kp.feature_map(lambda x, z: 1, dim=1)
