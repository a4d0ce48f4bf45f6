"""Products of rows, columns and matrices, and their coordinates, have NumPy's values in each view of a kernel."""

import numpy as np
import pytest

import kernelproofs as kp
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.sampling.floats import FloatEvaluator

A = np.array([[2.0, 1.0], [1.0, 3.0]])
TABLE = "[[2, 1], [1, 3]]"
KERNELS = {
    f"x^T*(x^T*z*{TABLE})*z": lambda x, z: (x @ z) * (x @ A @ z),
    f"sum(({TABLE}*x)[i]*z[i]) + sum([2, 3][j]*x[j]*z[j], j, 2, n)": lambda x, z: x @ A @ z + 3 * x[1] * z[1],
    "((x*x^T + I)*x)[n]*((z*z^T + I)*z)[n]": lambda x, z: (x @ x + 1) * x[1] * (z @ z + 1) * z[1],
}
POINTS = np.random.default_rng(0).normal(size=(6, 2))


def gram(text):
    return np.array([[KERNELS[text](x, z) for z in POINTS] for x in POINTS])


@pytest.mark.parametrize("text", KERNELS)
def test_floats(text):
    points = {"x": POINTS.T.reshape(2, 1, 1, -1, 1), "z": POINTS.T.reshape(2, 1, 1, 1, -1)}
    assert np.allclose(FloatEvaluator(2, points, 3)(read_kernel(text, 2).tree), gram(text))


@pytest.mark.parametrize("text", KERNELS)
def test_feature_maps(text):
    features = kp.feature_map(text, 2).transform(POINTS)
    assert np.allclose(features @ features.T, gram(text))


@pytest.mark.parametrize("text", KERNELS)
def test_a_fitted_model(text):
    model = kp.SVC(kernel=text, allow_indefinite=True).fit(POINTS, [0, 1] * 3)
    expected = model.dual_coef_[0] @ gram(text)[model.support_] + model.intercept_
    assert np.allclose(model.decision_function(POINTS), expected)
