"""Finite rank: the features reproduce the kernel, and are as many as its Gram matrices have rank."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import pairwise

import kernelproofs as kp


def squared(X):
    return (X * X).sum(axis=1) + 1


def normalised(X):
    return (X @ X.T + 1) / np.sqrt(np.outer(squared(X), squared(X)))


@pytest.mark.parametrize(
    ("kernel", "dim", "rank", "gram"),
    [
        ("(dot(x,z)+1)^2", 2, 6, lambda X: (X @ X.T + 1) ** 2),
        ("dot(x,z)^3", 3, 10, lambda X: (X @ X.T) ** 3),
        ("linear", 70, 70, pairwise.linear_kernel),
        ("cosine", 3, 3, pairwise.cosine_similarity),
        ("cosine", 30, 30, pairwise.cosine_similarity),
        ("(1 + x*z/40)^40", 1, 41, lambda X: (1 + X @ X.T / 40) ** 40),
        ("dot(x, [[2,1],[1,2]]*z)", 2, 2, lambda X: X @ [[2, 1], [1, 2]] @ X.T),
        ("((x1+x2)*(z1+z2)+1)^2", 2, 3, lambda X: (np.outer(X.sum(1), X.sum(1)) + 1) ** 2),
        ("prod(1 + x[i]*z[i])", 3, 8, lambda X: (1 + X[:, None] * X).prod(axis=2)),
        ("cos(x-z)", 1, 2, lambda X: np.cos(X - X.T)),
        ("(1 + cos(x-z))^2", 1, 5, lambda X: (1 + np.cos(X - X.T)) ** 2),
        ("exp(x+z)", 1, 1, lambda X: np.exp(X + X.T)),
        ("(1 + sin(x)*sin(z))^2", 1, 3, lambda X: (1 + np.sin(X) * np.sin(X.T)) ** 2),
        ("pi*x*z + sqrt(2)*(x+z) + 1", 1, 2, lambda X: np.pi * X * X.T + 2**0.5 * (X + X.T) + 1),
        ("(dot(x,z)+1)^3/sqrt((dot(x,x)+1)^3*(dot(z,z)+1)^3)", 2, 10, lambda X: normalised(X) ** 3),
        ("(dot(x,z)+1)/sqrt((dot(x,x)+1)*(dot(z,z)+1))", 17, 18, normalised),
        # Its three functions add up to a constant, and the matrix in them is indefinite.
        ("2*(1+x^2*z^2)/((1+x^2)*(1+z^2)) - 1", 1, 1, lambda X: np.outer(*[2 / squared(X) - 1] * 2)),
        ("0", 2, 0, lambda X: 0 * X @ X.T),
    ],
)
def test_the_map_is_exact_and_minimal(kernel, dim, rank, gram):
    phi, X = kp.feature_map(kernel, dim), np.random.default_rng(0).normal(size=(30, dim))
    features = phi.transform(X)
    assert features.shape == (30, rank) == (30, len(phi))
    np.testing.assert_allclose(features @ features.T, gram(X), rtol=1e-9, atol=1e-11)
    assert (phi.error_bound, phi.order, phi.radius) == (0, None, None)
    record = json.loads(json.dumps(phi.to_dict()))
    assert kp.replay(record)
    assert kp.replay(record["proof"])


@settings(max_examples=12, deadline=None)
@given(st.lists(st.lists(st.integers(-2, 2), min_size=4, max_size=4), min_size=1, max_size=5), st.integers(0, 1))
def test_any_coefficient_matrix_gives_its_rank_or_is_refused(rows, dent):
    matrix = np.array(rows).T @ np.array(rows) - dent * np.diag([0, 1, 0, 0])
    basis = ["1", "{0}1", "{0}2^2", "sin({0}1)"]
    terms = [f"({matrix[i, j]})*{basis[i].format('x')}*{basis[j].format('z')}" for i, j in np.ndindex(4, 4)]
    if np.linalg.eigvalsh(matrix)[0] < -1e-9:
        with pytest.raises(kp.InputError, match="not positive semidefinite"):
            kp.feature_map(" + ".join(terms), 2)
        return
    X = np.random.default_rng(1).normal(size=(8, 2))
    values = np.column_stack([np.ones(8), X[:, 0], X[:, 1] ** 2, np.sin(X[:, 0])])
    features = kp.feature_map(" + ".join(terms), 2).transform(X)
    assert features.shape[1] == np.linalg.matrix_rank(matrix)
    np.testing.assert_allclose(features @ features.T, values @ matrix @ values.T, atol=1e-9)


@pytest.mark.parametrize(("domain", "rank"), [("sphere", 16), ("simplex", 10), ("binary", 8), ("unit", 20)])
def test_a_thin_domain_lowers_the_rank(domain, rank):
    X = np.random.default_rng(0).uniform(size=(60, 3))
    X = {"sphere": X / np.linalg.norm(X, axis=1)[:, None], "simplex": X / X.sum(1)[:, None], "binary": X.round()}.get(
        domain, X
    )
    phi, gram = kp.feature_map("(dot(x,z)+1)^3", 3, domain=domain), (X @ X.T + 1) ** 3
    assert len(phi) == rank == np.linalg.matrix_rank(gram)
    np.testing.assert_allclose(phi.transform(X) @ phi.transform(X).T, gram)
    with pytest.raises(kp.InputError, match="row 1 of X is outside the domain"):
        phi.transform([X[0], [2, 2, 2]])


def test_a_thousand_features_are_proved():
    phi = kp.feature_map("poly", 10, params={"degree": 4, "gamma": 0.1, "coef0": "3/2"})
    X = np.random.default_rng(0).normal(size=(600, 10))
    features = phi.transform(X)
    assert len(phi) == math.comb(14, 4)
    assert phi.proof
    reference = pairwise.polynomial_kernel(X, degree=4, gamma=0.1, coef0=1.5)
    np.testing.assert_allclose(features @ features.T, reference, atol=1e-10)


def test_parameters_stay_symbolic():
    x1, x2, c = sp.symbols("x1 x2 c")
    phi = kp.feature_map("(dot(x,z)+c)^2", 2, assume=["c >= 0"])
    root = sp.sqrt(2) * sp.sqrt(c)
    assert phi.features == [c, root * x1, root * x2, x1**2, sp.sqrt(2) * x1 * x2, x2**2]
    with pytest.raises(kp.InputError, match="needs a value for c"):
        phi.transform([[1, 2]])


def test_a_sympy_kernel_in_one_dimension():
    x, z = sp.symbols("x z")
    phi = kp.feature_map(sp.cos(x - z), 1)
    assert phi.features == [sp.cos(x), sp.sin(x)]
    assert "phi2 = sin(x)" in str(phi)
    np.testing.assert_allclose(phi.transform([0, np.pi / 2]), np.eye(2), atol=1e-15)


def test_a_changed_weight_does_not_replay():
    record = kp.feature_map("(dot(x,z)+1)^2", 2).proof.to_dict()
    assert not kp.replay(json.loads(json.dumps(record).replace("2*x1*z1", "3*x1*z1")))


def test_sympy_is_loaded_only_for_the_expressions():
    code = "import sys, kernelproofs as kp; str(kp.feature_map('cos(x-z)', 1)); sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
