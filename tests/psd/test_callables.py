import json
import math
from functools import partial

import numpy as np
import pytest
from sklearn.gaussian_process.kernels import ExpSineSquared
from sklearn.metrics import pairwise

from kernelproofs import budget
from kernelproofs.errors import InputError
from kernelproofs.migration import replay
from kernelproofs.psd.callables import search_callable


def finding(function, *question):
    verdict = search_callable(function, *question, timeout=None)
    record = json.loads(json.dumps(verdict.to_dict(), allow_nan=False))
    assert (verdict.status, verdict.witness, replay(record)) == ("unknown", None, False)
    assert "floating-point evidence" in str(verdict)
    return record["floating_point"]["finding"]


@pytest.mark.parametrize(
    ("function", "dim"), [(pairwise.sigmoid_kernel, "n"), (ExpSineSquared(), 2), (lambda a, b: abs(a @ b.T), "n")]
)
def test_negative_form_of_a_matrix_function_can_be_recomputed(function, dim):
    found = finding(function, dim)
    points, weights = np.array(found["points"]), np.array(found["weights"])
    assert weights @ function(points, points) @ weights == pytest.approx(found["value"], rel=1e-3)
    assert found["value"] < 0


def test_functions_of_vectors_and_of_numbers():
    assert finding(lambda x, z: math.exp(-(np.linalg.norm(x - z) ** 3)), 2)["kind"] == "negative"
    assert finding(lambda x, z: math.exp(-(abs(x - z) ** 3)), 1)["kind"] == "negative"
    assert finding(lambda x, z: x[0] * z[2])["kind"] == "asymmetric"
    assert finding(lambda a, b: 1 / (a + b.T), 1, "nonnegative")["kind"] == "not finite"


@pytest.mark.parametrize(
    ("function", "dim", "domain"),
    [
        (pairwise.rbf_kernel, 3, "real"),
        (partial(pairwise.polynomial_kernel, degree=5), 2, "real"),
        (lambda a, b: np.exp(-pairwise.euclidean_distances(a, b)), 2, "real"),
        (lambda a, b: (a @ b.T).astype(np.float32), 2, "real"),
        (pairwise.chi2_kernel, 3, "simplex"),
        (ExpSineSquared(), 1, "real"),
    ],
)
def test_rounding_error_is_not_reported(function, dim, domain):
    assert finding(function, dim, domain) is None


@pytest.mark.parametrize("function", [lambda x: 1, lambda x, z: "text", lambda x, z: None, lambda x, z: [1, 2, 3], 3])
def test_unusable_functions_are_refused(function):
    with pytest.raises(InputError, match="function must"):
        search_callable(function, 2)


def test_an_enclosing_limit_stops_it():
    with budget.within(steps=500) as limit:
        search_callable(np.dot)
    assert limit.reached
