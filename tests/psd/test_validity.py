import pytest

from kernelproofs.psd.question import KernelQuestion
from kernelproofs.psd.validity import proof_for_fit

POLY = {"gamma": 0.5, "coef0": 1.0, "degree": 3}


@pytest.mark.parametrize(
    ("formula", "dim", "parameters", "domains", "covered"),
    [
        ("rbf", 100, {"gamma": 0.1}, [], ("psd", "real")),
        ("rbf", 3, {"gamma": -0.1}, [], None),
        ("poly", 5, POLY, [], ("psd", "real")),
        ("poly", 5, {**POLY, "degree": 2.5}, [], None),
        ("poly", 5, {**POLY, "coef0": -1.0}, [], None),
        ("sigmoid", 5, {"gamma": 1.0, "coef0": 0.0}, [], None),
        ("exp(-norm(x-z)^a)", 4, {"a": 2.0}, [], ("psd", "real")),
        ("exp(-norm(x-z)^a)", 4, {"a": 2.0001}, [], None),
        ("sinc(norm(x-z))", 3, {}, [], ("psd", "real")),
        ("sinc(norm(x-z))", 4, {}, [], None),
        ("-norm(x-z)", 9, {}, [], ("conditional", "real")),
        ("sum(min(x[i],z[i]))", 9, {}, ["nonnegative", "unit"], ("psd", "nonnegative")),
        ("exp(-sum(abs(x[i]-z[i])/l[i]))", 2, {"l": [1.0, 2.0]}, [], ("psd", "real")),
        ("exp(-sum(abs(x[i]-z[i])/l[i]))", 2, {"l": [1.0, -2.0]}, [], None),
    ],
)
def test_what_covers_a_fit(formula, dim, parameters, domains, covered):
    verdict = proof_for_fit(formula, dim, parameters, domains)
    assert (verdict and (verdict.question["definiteness"], verdict.question["domain"])) == covered


def test_a_grid_search_proves_once(monkeypatch):
    first = proof_for_fit("rbf", 7, {"gamma": 1.0})
    monkeypatch.delattr(KernelQuestion, "proved")
    assert first
    assert all(proof_for_fit("rbf", dim, {"gamma": 10.0**k}) is first for k in range(-3, 4) for dim in (7, 30))


def test_a_rules_own_variable_is_never_assumed_about():
    verdict = proof_for_fit("sum(1+min(x[i],z[i]))", 10**7, {}, ["nonnegative"])
    assert (verdict.question["domain"], verdict.question["assume"]) == ("nonnegative", [])


def test_a_proof_is_about_the_formula_as_the_fit_reads_it():
    assert proof_for_fit("x^T*z", 2, {})
    assert proof_for_fit("x^T*z", 1, {"T": 2.0}) is None
