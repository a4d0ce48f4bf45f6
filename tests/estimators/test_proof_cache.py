import subprocess
import sys

import numpy as np
import pytest

import kernelproofs as kp
from kernelproofs.codegen import cache
from kernelproofs.estimators.validity import proof_cache
from kernelproofs.estimators.validity.lookup import covering_proof
from kernelproofs.psd import validity

X = np.random.default_rng(0).normal(size=(20, 3))
ROWS = np.arange(20)
FITS = """
import sys, numpy as np, kernelproofs as kp
X = np.random.default_rng(int(sys.argv[1])).normal(size=(20, 3))
assert all(kp.SVC(kernel=name).fit(X, X[:, 0] > 0).verdict_ for name in ("rbf", "poly", "linear"))
print([name for name in ("sympy", "kernelproofs.psd.question") if name in sys.modules])
"""


@pytest.fixture
def empty_memory(monkeypatch):
    entries = {}
    monkeypatch.setattr(cache, "read_entry", entries.get)
    monkeypatch.setattr(cache, "write_entry", entries.__setitem__)
    proof_cache._kept.cache_clear()
    yield
    proof_cache._kept.cache_clear()


def test_a_later_process_loads_neither_sympy_nor_the_prover():
    """The two have different data, and so different values of gamma."""
    runs = [subprocess.check_output([sys.executable, "-c", FITS, seed], text=True) for seed in "01"]
    assert runs[1].strip() == "[]"


def test_a_kept_proof_covers_only_what_it_assumes(empty_memory, monkeypatch):
    formula = "exp(-norm(x-z)^a)"
    assert covering_proof(formula, {"a": 1.5}, X, ROWS)
    assert covering_proof(formula, {"a": 2.5}, X, ROWS) is None
    monkeypatch.delattr(validity, "proof_on")
    assert kp.replay(covering_proof(formula, {"a": 0.25}, X, ROWS).to_dict())


@pytest.mark.parametrize("formula", ["cosine", "dot(x,z)/(dot(x,x)+dot(z,z)-dot(x,z))"])
@pytest.mark.parametrize("data", [X, 1.0 * (X > 0)])
def test_no_proof_is_sought_where_the_origin_has_no_value(formula, data, empty_memory, monkeypatch):
    monkeypatch.delattr(validity, "proof_on")
    assert covering_proof(formula, {}, data, ROWS) is None


@pytest.mark.parametrize("constant", [0, 1])
def test_a_limit_that_only_the_prover_finds_keeps_its_proof(constant, empty_memory):
    formula = f"{constant} + norm(x)*norm(z)*exp(-norm(x/norm(x) - z/norm(z))^2)"
    assert covering_proof(formula, {}, X, ROWS).question["domain"] == "real"


def test_the_origin_is_approached_within_the_domain():
    """On a line, cosine jumps at 0 only between points of opposite signs."""
    assert not proof_cache._is_undefined_at_origin("cosine", 1, {}, "nonnegative")


@pytest.mark.parametrize(
    ("formula", "values", "is_undefined"),
    [
        ("cosine", {}, True),
        ("dot(x,z)/(n*norm(x)*norm(z))", {}, True),
        ("sum(w[i]*x[i]*z[i])/(norm(x)*norm(z))", {"w": [1.0] * 30}, True),
        ("(norm(x)*norm(z))^(n-10)", {}, False),
        ("x[20]*z[20]", {}, False),
        ("chi2", {"gamma": 1.0}, False),
    ],
)
def test_the_origin_is_judged_in_the_dimension_of_the_fit(formula, values, is_undefined):
    assert proof_cache._is_undefined_at_origin(formula, 30, values, "real") == is_undefined
