import pytest

import kernelproofs as kp
from kernelproofs.checker.kernel.witness import check_witness
from kernelproofs.explanation.text import lines
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.psd.argument import describe_witness
from kernelproofs.rejection import Rejected

RBF = "exp(-norm(x-z)^2)"
COSINE = "dot(x,z)/(norm(x)*norm(z))"


def witness(points, weights=None, params=None, **form):
    rows = [point.split(",") for point in points.split()]
    weighted = {"weights": weights.split()} if weights else {}
    return {"n": len(rows[0]), "params": params or {}, "points": rows, **weighted, **form}


def undefined(points, params=None):
    return witness(points, params=params, undefined=True)


ACCEPTED = [
    (("-dot(x,z)",), witness("1", "1")),
    (("-dot(2*x,z/3)",), witness("1", "1")),
    (("exp(-norm(x-z)^a)", "n", "real", ["a > 2"]), witness("0 1/2 1", "1 -2 1", {"a": "3"})),
    (("exp(-abs(x-z)^2.01)", 1), witness("0 1/50 1/25", "1 -2 1")),
    (("exp(-abs(x-z)^4)", 1), witness(f"0 1/{10**60} 2/{10**60}", "1 -2 1")),
    (("sum(w[i]*x[i]*z[i])", 2, "real", ["w[i] > -2"]), witness("0,1", "1", {"w": ["1", "-1"]})),
    (("a*x*z", 1, "real", ["a >= b"]), witness("1", "1", {"a": "-1", "b": "-2"})),
    (("-sin(norm(x-z))/norm(x-z)",), witness("0,0", "1")),
    (("-acos(dot(x,z)/(norm(x)*norm(z)))",), witness("1,1 1,2", "1 1")),
    (("(x-z)/(log(x)-log(z))", 1, "positive"), witness("1/32 3/2", "4 -1")),
    (("-dot(x,z)", 2, "sphere"), witness("3/5,4/5", "1")),
    (("x*z^2", 1), witness("1 2", asymmetric=True)),
    (("sqrt(x*z)", 1), undefined("1 -1")),
    (("1/(x+z)", 1, "nonnegative"), undefined("0 0")),
    (("log(norm(x-z))",), undefined("1,2 1,2")),
    (("besselk(0,norm(x-z))",), undefined("1 1")),
    (("1/(1-dot(x,z))", 3, "sphere"), undefined("1,0,0 1,0,0")),
    ((COSINE,), undefined("0,0 1,0")),
    ((COSINE, 1), undefined("0 1")),
    (("(abs(x-z)/l)^nu*besselk(nu,abs(x-z)/l)", 1), undefined("0 1", {"l": "-1", "nu": "1"})),
    (("exp(-(x-z)^2/l^2)", 1, "real", ["l integer"]), undefined("0 0", {"l": "0"})),
]


@pytest.mark.parametrize(("question", "given"), ACCEPTED)
def test_true_witnesses_are_accepted_and_fail_against_the_gaussian(question, given):
    check_witness(read_kernel(*question), given)
    with pytest.raises(Rejected):
        check_witness(read_kernel(RBF, *question[1:3]), {**given, "params": {}})


FORGED = [
    ((RBF,), witness("0 1", "1 -1"), "not negative"),
    (("dot(x,z)",), witness("1 2", "2 -1"), "not negative"),
    (("cos(x-z)", 1), witness("0 0", "1 -1"), "not negative"),
    (("exp(x+z)*(sin(x)^2+cos(x)^2-1)", 1), witness("1", "1"), "not confirmed"),
    (("-dot(x,z)", 2), witness("1", "1"), "dimension"),
    (("-dot(x,z)",), {**witness("1", "1"), "n": True}, "dimension"),
    (("-dot(x,z)",), {**witness("1", "1"), "n": 2}, "coordinates"),
    (("-dot(x,z)", "n", "real", ["n >= 2"]), witness("1", "1"), "assumptions"),
    (("c*x*z", 1, "real", ["c >= 0"]), witness("1", "1", {"c": "-1"}), "assumptions"),
    (("c*x*z", 1, "real", ["sqrt(c) >= 0"]), witness("1", "1", {"c": "-1"}), "assumptions"),
    (("c*x*z", 1, "real", ["c >= b", "b >= 0"]), witness("1", "1", {"c": "-1"}), "exactly these"),
    (("(c+1/2)*x*z", 1, "real", ["c integer", "c > -1"]), witness("1", "1", {"c": "-3/4"}), "assumptions"),
    (("dot(x,z)*n",), witness("1", "1", {"n": "-1"}), "exactly these"),
    (("dot(x,z)",), witness("1", "1", {"x": "-1"}), "exactly these"),
    (("sum(w[i]*x[i]*z[i])", 2, "real", ["w[i] > 0"]), witness("0,1", "1", {"w": ["1", "-1"]}), "assumptions"),
    (("sum(w[i]*x[i]*z[i])", 2, "real", ["w[i] > 0"]), witness("0,1", "1", {"w": ["1"]}), "length"),
    (("w[3]*x*z", 1, "real", ["w[i] > 0"]), witness("1", "1", {"w": ["1", "1", "-1"]}), "assumptions"),
    (("w[0]*x*z", 1), witness("1", "1", {"w": ["-1"]}), "index"),
    (("min(x,z)", 1, "nonnegative"), witness("-1", "1"), "outside"),
    (("-1", 1, "positive"), witness("0", "1"), "outside"),
    (("-1", 2, "unit"), witness("0,3/2", "1"), "outside"),
    (("-1", 2, "ball"), witness("3/5,4/5", "1"), "outside"),
    (("-1", 2, "sphere"), witness("3/5,3/5", "1"), "outside"),
    (("-1", 2, "simplex"), witness("2,-1", "1"), "outside"),
    (("-1", 2, "binary"), witness("1,1/2", "1"), "outside"),
    (("-1", 1), witness("0 1", "1"), "one weight"),
    (("-1", 1), witness("0", "0"), "not negative"),
    (("-1", 1), witness("0", "1/0"), "rational"),
    (("-1", 1), witness("1e999999999", "1"), "rational"),
    (("-1", 1), {**witness("0"), "weights": [1.0]}, "rational"),
    (("-1", 1), witness("0"), "lists"),
    (("-1", 1), {**witness("0", "1"), "points": []}, "points"),
    (("-1", 1), ["not a dictionary"], "dictionary"),
    (("x*z", 1), witness("1 2", asymmetric=True), "symmetric at"),
    (("exp(x)*exp(z)", 1), witness("1 2", asymmetric=True), "not confirmed"),
    (("x*z^2", 1), witness("1 2", asymmetric="yes"), "one form"),
    (("x*z^2", 1), witness("1 2", asymmetric=True, undefined=True), "one form"),
    ((RBF,), undefined("0 0"), "is defined"),
    (("sin(norm(x-z))/norm(x-z)",), undefined("1,2 1,2"), "removable"),
    (("norm(x-z)^nu*besselk(nu,norm(x-z))",), undefined("0 0", {"nu": "1/3"}), "removable"),
    (("exp(-1/(x-z)^2)", 1), undefined("0 0"), "removable"),
    (("1/(1+1/(x*z))", 1, "nonnegative"), undefined("0 1"), "removable"),
    (("sum(x[i]*z[i]/(x[i]+z[i]))", "n", "nonnegative"), undefined("0,0 0,1"), "removable"),
    ((COSINE, 1, "nonnegative"), undefined("0 1"), "removable"),
    (("norm(x-z)^2/(1-dot(x,z))", 2, "sphere"), undefined("1,0 1,0"), "removable"),
    (("norm(x-z)^2/(1-dot(x,z))", "n", "sphere"), undefined("1 1"), "removable"),
    (("sin(a*(x-z))/a/(x-z)", 1), undefined("0 1", {"a": "0"}), "thin set"),
    (("sqrt(exp(x)*exp(z)-exp(x+z))", 1), undefined("1 2"), "not confirmed"),
    (("binomial(-1,1002)*x*z", 1), undefined("1 2"), "not confirmed"),
    # The bound x is not the point, so these values are not a function of x - z.
    (("sum(x-z, x, 1, 1)*sum(z-x, z, 1, 1)", 1), witness("0 2 3", "1 -1 1"), "not negative"),
]


@pytest.mark.parametrize(("question", "given", "reason"), FORGED)
def test_forged_witnesses_are_rejected(question, given, reason):
    with pytest.raises(Rejected, match=reason):
        check_witness(read_kernel(*question), given)


def described(kernel, given):
    return describe_witness(given, check_witness(kernel, given))


def test_description_gives_the_points_and_the_value():
    assert lines(described(read_kernel("x*z + c", 1), witness("0 1", "2 1", {"c": "-1/2"}))) == [
        "In dimension 1, with c = -1/2, take",
        "  p1 = 0 with weight c1 = 2",
        "  p2 = 1 with weight c2 = 1",
        "Then Σ ci cj k(pi, pj) = -7/2 < 0.",
    ]


def test_description_says_why_there_is_no_value():
    assert "two paths" in described(read_kernel(COSINE), undefined("0,0 1,0"))[-1]
    assert "unbounded" in described(read_kernel("1/norm(x-z)"), undefined("0 0"))[-1]


def test_a_condition_beside_a_coordinate_covers_every_member():
    witness = {"n": 1, "params": {"l": ["1", "-1"]}, "points": [["1"]], "weights": ["1"]}
    record = {"version": 2, "kind": "kernel", "status": "refuted", "claim": "l[2]*dot(x,z)", "witness": witness}
    record |= {"dim": "n", "domain": "real"}
    assert kp.replay(record | {"assume": ["w = [-2, 0]", "l[i] > w[1]"]})
    assert not kp.replay(record | {"assume": ["w = [0, 0]", "l[i] > w[1]"]})
