"""A SymPy expression is decided as SymPy means it."""

import pytest
import sympy as sp
from sympy.matrices.expressions.dotproduct import DotProduct

import kernelproofs as kp
from kernelproofs.readers import dispatch

n, i, j, x, z = sp.symbols("n i j x z")
a, u = sp.IndexedBase("a"), sp.IndexedBase("u")
EACH = 0, n - 1


def claim(relation, left, right):
    return relation(left, right, evaluate=False)


@pytest.mark.parametrize(
    ("declared", "relation", "value"),
    [
        ({"prime": True}, sp.Ne, 1),
        ({"composite": True}, sp.Gt, 3),
        ({"zero": True}, sp.Eq, 0),
        ({"zero": False}, sp.Ne, 0),
        ({"negative": False}, sp.Ge, 0),
        ({"extended_positive": True}, sp.Gt, 0),
        ({"integer": False}, sp.Ne, 1),
        ({"irrational": True}, sp.Ne, 1),
        ({"integer": True, "prime": False}, sp.Ne, 2),
    ],
)
def test_no_counterexample_breaks_a_declaration(declared, relation, value):
    for subject in (sp.Symbol("p", **declared), sp.IndexedBase("p", **declared)[1]):
        verdict = kp.prove(claim(relation, subject, value))
        assert (verdict.status, verdict.witness) == ("unknown", None)
        assert "but p there may not be what its SymPy symbol declares" in str(verdict)


def test_a_declaration_that_the_language_lacks_leaves_other_verdicts():
    p, r = sp.Symbol("p", prime=True), sp.Symbol("r", rational=True)
    assert kp.prove(claim(sp.Gt, p, 0))
    assert kp.prove(claim(sp.Ne, p, 2)).status == "refuted"
    assert kp.prove(claim(sp.Gt, r, 0)).status == "refuted"


def test_a_declaration_on_a_size_or_a_defined_name_counts():
    even = sp.Symbol("n", even=True)
    assert kp.prove(claim(sp.Gt, sp.Trace(sp.Identity(even)), 1)).status == "unknown"
    assert kp.prove(claim(sp.Gt, sp.Symbol("p", prime=True), 1), assume=["p = q + 1"]).status == "unknown"


def test_no_witness_of_a_kernel_breaks_a_declaration():
    assert kp.check_psd((sp.Symbol("p", prime=True) - 2) * x * z, dim=1).status == "unknown"
    assert kp.check_psd((sp.Symbol("p", positive=True) - 2) * x * z, dim=1).status == "refuted"
    X, Z = (sp.IndexedBase(name, positive=True) for name in "xz")
    assert kp.check_psd(sp.Sum(sp.Min(X[i], Z[i]), (i, *EACH))).status == "unknown"
    assert kp.check_psd(sp.Sum(sp.Min(X[i], Z[i]), (i, *EACH)), domain="positive")


@pytest.mark.parametrize(
    ("left", "right", "status"),
    [
        (sp.Sum(a[i], (i, *EACH)), sp.Sum(a[i], (i, 1, n)), "refuted"),
        (sp.Sum(a[0], (i, *EACH)), n * a[1], "refuted"),
        (sp.Sum(a[0] * a[i], (i, *EACH)), a[0] * sp.Sum(a[j], (j, *EACH)), "proved"),
        (sp.Sum(a[0] * a[i], (i, *EACH)), a[1] * sp.Sum(a[j], (j, *EACH)), "refuted"),
        (sp.Sum(a[i], (i, *EACH)) ** 2, sp.Sum(a[i] * a[j], (i, *EACH), (j, *EACH)), "proved"),
        (sp.Sum(u[i] + i, (i, *EACH)), sp.Sum(u[j], (j, *EACH)) + n * (n - 1) / 2, "proved"),
    ],
)
def test_indices_from_zero_move_together(left, right, status):
    assert kp.prove(claim(sp.Eq, left, right), vectors=["u"]).status == status


def test_a_sum_from_zero_runs_over_the_coordinates():
    X, Z = sp.IndexedBase("x"), sp.IndexedBase("z")
    assert dispatch.read(sp.Sum(X[j] * Z[j], (j, *EACH))).text == "sum(x[i]*z[i])"


def test_an_identity_matrix_keeps_its_size():
    assert kp.prove(claim(sp.Eq, sp.Trace(sp.Identity(3)), 3))
    assert kp.prove(claim(sp.Gt, sp.Trace(sp.Identity(3)), 3), dim=5).status == "refuted"


def test_the_points_of_a_kernel_keep_their_size():
    X, Z = (sp.MatrixSymbol(name, 2, 1) for name in "xz")
    assert kp.check_psd((2 - n) * DotProduct(X, Z))
    with pytest.raises(kp.InputError, match="2 coordinates in each point, but dim is 3"):
        kp.check_psd(DotProduct(X, Z), dim=3)


def test_a_size_may_have_another_name_unless_it_is_also_a_number():
    d = sp.Symbol("d", integer=True, positive=True)
    X, Z = (sp.MatrixSymbol(name, d, 1) for name in "xz")
    assert kp.check_psd(DotProduct(X, Z))
    assert kp.check_psd(-DotProduct(X, Z)).status == "refuted"
    with pytest.raises(kp.InputError, match="a number or the symbol n"):
        kp.check_psd(d * DotProduct(X, Z))


def test_a_matrix_is_not_read_as_a_scalar():
    X, Z, A = sp.MatrixSymbol("x", n, 1), sp.MatrixSymbol("z", n, 1), sp.MatrixSymbol("A", n, n)
    with pytest.raises(kp.InputError, match="A is a matrix symbol"):
        kp.check_psd(DotProduct(A * A * X, Z))
    with pytest.raises(kp.InputError, match="two different symbols named A"):
        kp.prove(claim(sp.Eq, sp.Trace(sp.Symbol("A") * A), sp.Trace(A * A)))


def test_families_of_one_name_are_refused():
    with pytest.raises(kp.InputError, match="two different symbols named a"):
        kp.prove(claim(sp.Eq, a[1], sp.IndexedBase("a", positive=True)[1]))
