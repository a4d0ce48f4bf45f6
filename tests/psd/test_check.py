import json
import subprocess
import sys
from pathlib import Path

import pytest
import sympy
from sklearn.gaussian_process.kernels import RBF, ExpSineSquared, Matern, WhiteKernel

import kernelproofs as kp
from kernelproofs.psd.question import KernelQuestion

# The labels are model-labelled.
LITERATURE = [json.loads(line) for line in Path(__file__).with_name("literature.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", LITERATURE, ids=lambda case: case["id"])
def test_kernels_from_the_literature(case):
    question = KernelQuestion(case["kernel"], case["dim"], case["domain"], case["assume"])
    verdict = question.proved(500_000) if case["psd"] else question.refuted("full")
    assert verdict.status == ("proved" if case["psd"] else "refuted")


@pytest.mark.parametrize(
    ("kernel", "options", "status"),
    [
        ("rbf", {"assume": ["gamma > 0"], "kind": "strict"}, "proved"),
        ("exp(dot(x,z))", {"kind": "strict"}, "proved"),
        ("1/(1+sum(abs(x[i]-z[i])/l[i]))+dot(x,z)", {"assume": ["l[i] > 0"], "kind": "strict"}, "proved"),
        ("-norm(x-z)", {"kind": "conditional"}, "proved"),
        ("-log(1+norm(x-z)^2)", {"kind": "conditional"}, "proved"),
        ("-norm(x-z)^3", {"kind": "conditional"}, "refuted"),
        ("sum(2*x[i]*z[i]/(x[i]+z[i]))", {"domain": "nonnegative"}, "proved"),
        ("sin(a*norm(x-z))/(a*norm(x-z))", {"dim": 3, "assume": ["a > 0"]}, "proved"),
        ("(-1-min(x,z))/(-1-abs(x-z))", {"dim": 1, "domain": "positive"}, "proved"),
        (ExpSineSquared(), {"dim": 1}, "proved"),
        (ExpSineSquared(), {"dim": 6000}, "refuted"),
        (ExpSineSquared(), {"dim": 2}, "refuted"),
        (2.0 * RBF([1.0, 2.0]) + Matern(nu=1.5) + WhiteKernel(), {}, "proved"),
        (Matern([1.0, 2.0], nu=0.7), {}, "proved"),
        (sympy.exp(-sympy.Symbol("g", positive=True) * sympy.Symbol("x") * -sympy.Symbol("z")), {"dim": 1}, "proved"),
    ],
    ids=str,
)
def test_verdicts_replay(kernel, options, status):
    verdict = kp.check_psd(kernel, **options, timeout=None)
    assert verdict.status == status
    assert kp.replay(json.loads(json.dumps(verdict.to_dict())))


@pytest.mark.parametrize(
    ("kernel", "dim", "assume"),
    [("rbf", "n", []), ("exp(-(x1-z1)^2)", 2, []), ("x*z*exp(-(x-z)^2)", 1, []), ("exp(-(x^2-z^2)^2)", 1, [])],
)
def test_a_singular_gram_matrix_is_not_proved_strict(kernel, dim, assume):
    question = KernelQuestion(kernel, dim, "real", assume, "strict")
    assert question.proved(50_000) is None
    assert "strictly" in str(question.unknown(timed_out=False))


@pytest.mark.parametrize(
    ("kernel", "options", "remark"),
    [
        ("sinc(norm(x-z))", {}, "valid for n <= 3; it fails at n = 4"),
        ("exp(-norm(x-z)^alpha)", {"assume": ["alpha > 0"]}, "valid for alpha > 0, alpha <= 2"),
        ("min(x,z)", {"dim": 1}, 'domain="nonnegative"'),
        ("cosine", {}, "valid away from the origin"),
        ("-norm(x-z)", {}, "conditionally positive semidefinite"),
    ],
)
def test_a_refutation_says_what_is_proved_nearby(kernel, options, remark):
    verdict = kp.check_psd(kernel, **options, timeout=None)
    assert verdict.status == "refuted"
    assert remark in str(verdict)
    assert all(map(kp.replay, verdict.to_dict()["nearby"]))


@pytest.mark.parametrize(
    ("kernel", "options", "remarks"),
    [
        ("cosine", {"kind": "strict"}, []),
        ("min(x,z)", {"dim": 1, "kind": "strict"}, []),
        (
            "exp(-a*(x-z)^2)",
            {"dim": 1, "kind": "strict", "assume": ["a != 0"]},
            ["strictly positive definite for a != 0, a >= 0"],
        ),
        (
            "-abs(x-z)^a",
            {"dim": 1, "kind": "conditional", "assume": ["a > 0"]},
            ["conditionally positive semidefinite for a > 0, a <= 2"],
        ),
        (
            "min(x,z)/s^2",
            {"dim": 1},
            [
                'valid on points with nonnegative coordinates (domain="nonnegative"), provided that s != 0',
                "conditionally positive semidefinite for s != 0, which is enough for an SVM with a bias",
            ],
        ),
        ("(n-2)*sinc(norm(x-z))", {"assume": ["n >= 2"]}, ["valid for n >= 2 and n <= 3; it fails at n = 4"]),
    ],
)
def test_a_remark_states_the_property_and_all_its_conditions(kernel, options, remarks):
    assert kp.check_psd(kernel, **options, timeout=None).notes == tuple(f"It is {remark}." for remark in remarks)


def test_unknown_offers_only_what_the_user_can_change():
    question = KernelQuestion("exp(-norm(x-z)^2) + (3-n)*dot(x,z)/10^12", 4, "real", [])
    assert question.proved(20_000) is None
    text = str(question.unknown(timed_out=False))
    assert text.endswith("  Another domain may decide it.")
    assert "assumption" not in text


def test_unknown_names_the_part_and_the_missing_condition():
    question = KernelQuestion("dot(x,z)+exp(-norm(x-z)^a)", "n", "real", ["a > 0"])
    assert question.proved(20_000) is None
    text = str(question.unknown(timed_out=False))
    assert "norm(x - z)^a is conditionally negative definite" in text
    assert "a/2 <= 1" in text


def test_the_time_limit_gives_unknown():
    assert "time limit" in str(kp.check_psd("rbf", timeout=1e-9))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"assume": ["a > 1", "b > 0", "a < 1"]}, "assumptions a > 1 and a < 1$"),
        ({"assume": ["n >= 3"], "dim": 2}, "n >= 3"),
        ({"kind": "positive"}, "kind must be"),
    ],
)
def test_bad_questions_name_their_cause(options, message):
    with pytest.raises(kp.InputError, match=message):
        kp.check_psd("a*b*dot(x,z)", **options)


def test_the_rbf_verdict_loads_no_heavy_library():
    script = "import sys, kernelproofs as kp; assert kp.check_psd('rbf'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sympy", "scipy", "sklearn", "numba"} & set(loaded)


def test_a_remark_on_parameters_keeps_the_definitions():
    verdict = kp.check_psd("exp(-r)", dim=1, assume=["r = a*abs(x-z)", "a < 0"])
    assert verdict.status == "refuted"
    assert "It is valid for a >= 0." in verdict.notes
