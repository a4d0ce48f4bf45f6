"""Formulas of scikit-learn objects, and verdicts on them, against what the objects compute."""

import random
from fractions import Fraction

import numpy as np
import pytest
from sklearn.gaussian_process.kernels import (
    RBF,
    ConstantKernel,
    DotProduct,
    ExpSineSquared,
    Matern,
    PairwiseKernel,
    RationalQuadratic,
    WhiteKernel,
)

import kernelproofs as kp
from kernelproofs.checker.kernel.gram import EnclosedGram
from kernelproofs.formula import balls
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.psd.objects import ObjectQuestion
from kernelproofs.readers import sklearn_kernels
from tests.psd.test_sklearn_kernels import METRICS, domain_of

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
# The origin and the zero coordinates are where parts jump or are singular.
ROWS = np.array([[0, 0], [0, 0.5], [1.25, 0], [0.75, 2], [-1, 0.25]])
CHI2, ADDITIVE = PairwiseKernel(metric="chi2"), PairwiseKernel(metric="additive_chi2")


def random_object(source, depth=3):
    def size():
        return source.choice([0.3, 1.0, 2.5])

    if depth and source.random() < 0.75:
        left, right = random_object(source, depth - 1), random_object(source, depth - 1)
        return source.choice([left + right, left + right, left * right, left ** source.choice([0, 2, 3, 0.5, -1])])
    scale = source.choice([size(), -size(), [size(), size()]])
    options = {"degree": source.choice([1, 2]), "coef0": source.choice([0, -1, 0.5])}
    leaves = [
        *(WhiteKernel(level) for level in (size(), size(), size(), -0.1)),
        *(PairwiseKernel(size(), metric=source.choice(METRICS), pairwise_kernels_kwargs=o) for o in (None, options)),
        *(Matern(scale, nu=source.choice(orders)) for orders in ([0.5, 1.5, 2.5, np.inf], [0.7, 1.2, 2])),
        RBF(scale),
        ConstantKernel(source.choice([size(), -0.2])),
        DotProduct(source.choice([0, size()])),
        RationalQuadratic(size(), size()),
        ExpSineSquared(size(), size()),
    ]
    return source.choice(leaves)


def rows_for(obj, rows):
    return abs(rows) if domain_of(obj) == "nonnegative" else rows


def values(formula, obj, rows):
    with balls.precision(128):
        instance = Instance(read_kernel(formula, 2, domain_of(obj)), 2, {})
        gram = EnclosedGram(instance, [tuple(map(Fraction, row)) for row in rows])
        return np.array([[float(gram.entry(i, j)) for j in range(len(rows))] for i in range(len(rows))])


def test_random_objects_have_the_values_of_their_formulas():
    compared = 0
    for seed in range(150):
        obj = random_object(random.Random(seed))
        rows = rows_for(obj, ROWS)
        try:
            found = values(sklearn_kernels.formula_of(obj), obj, rows)
        except ArithmeticError:
            assert not np.isfinite(obj(rows)).all() or "**" in repr(obj), obj
            continue
        np.testing.assert_allclose(found, obj(rows), rtol=1e-6, atol=1e-7, err_msg=repr(obj))
        if (noise := sklearn_kernels.noise_of(obj)) and np.isfinite(obj(rows, rows)).all() and "** -1" not in repr(obj):
            parts = values(sklearn_kernels.without_noise(obj), obj, rows[1:]) + values(noise, obj, rows[1:])
            np.testing.assert_allclose(parts, obj(rows[1:]), rtol=1e-6, atol=1e-7, err_msg=repr(obj))
            compared += 1
    assert compared > 30


def assert_true_of(obj, verdict):
    assert kp.replay(verdict.to_dict())
    if witness := verdict.witness:
        gram = obj(np.array([[float(Fraction(entry)) for entry in point] for point in witness["points"]]))
        weights = np.array([float(Fraction(entry)) for entry in witness.get("weights", ())])
        assert not np.isfinite(gram).all() if witness.get("undefined") else weights @ gram @ weights < 0
        return
    rows = rows_for(obj, np.vstack([ROWS] * 8 + [np.random.default_rng(0).normal(size=(20, 2))]))
    gram = obj(rows[:, : 1 if verdict.question["dim"] == 1 else 2])
    if verdict.question["definiteness"] == "conditional":
        gram = gram - gram.mean(0) - gram.mean(1, keepdims=True) + gram.mean()
    assert np.linalg.eigvalsh(gram)[0] >= -1e-7 * abs(gram).max()


def quick_verdict(obj, dim=2, domain="real"):
    question = ObjectQuestion(sklearn_kernels.source_of(obj), dim, domain, [], "psd")
    return question.proved(20_000) or question.refuted("quick")


def test_verdicts_on_random_objects_hold_when_they_are_run():
    objects = [random_object(random.Random(seed), 2) for seed in range(16)]
    decided = [(obj, verdict) for obj in objects if (verdict := quick_verdict(obj)) is not None]
    for obj, verdict in decided:
        assert_true_of(obj, verdict)
    assert len(decided) >= 12
    assert {verdict.status for _, verdict in decided} == {"proved", "refuted"}


@pytest.mark.parametrize(
    ("obj", "options", "status"),
    [
        (2 * RBF() + WhiteKernel(0.1), {}, "proved"),
        (DotProduct() + WhiteKernel(0.1), {"kind": "strict"}, "proved"),
        ((Matern(nu=2) + WhiteKernel(0.5)) ** 2 * DotProduct(), {}, "proved"),
        (ADDITIVE + WhiteKernel(), {"kind": "conditional"}, "proved"),
        (Matern(nu=1.2) + WhiteKernel(-0.5), {}, "refuted"),
        (Matern(nu=2) + ExpSineSquared() + WhiteKernel(1), {}, "refuted"),
        (ADDITIVE + WhiteKernel(3), {}, "refuted"),
        (ExpSineSquared() + WhiteKernel(1), {"kind": "conditional"}, "refuted"),
        (DotProduct(0) ** 0.5, {}, "refuted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_white_noise_counts(obj, options, status):
    verdict = kp.check_psd(obj, **options, timeout=60)
    assert verdict.status == status
    assert_true_of(obj, verdict)


def test_a_nearby_question_is_still_about_the_object():
    obj = ADDITIVE + WhiteKernel(0.1)
    question = ObjectQuestion(sklearn_kernels.source_of(obj), 2, "real", [], "psd")
    assert_true_of(obj, question.but(kind="conditional").proved(200_000))
    assert "conditionally positive" in str(kp.check_psd(ConstantKernel(-1) + RBF(), timeout=60))


def test_noise_beside_a_limit_has_a_proof_of_its_own():
    verdict = kp.check_psd(Matern(nu=1.2) + WhiteKernel(0.5), timeout=60)
    assert "adds the white noise 0.5*" in str(verdict)
    assert kp.replay(verdict.to_dict()["noise"])


@pytest.mark.parametrize(
    ("obj", "dim", "domain"),
    [
        (Matern(nu=1.2) + ADDITIVE + WhiteKernel(10), 2, "binary"),  # valid on distinct rows, but not on equal ones
        (ConstantKernel(2) + WhiteKernel(-1), 1, "simplex"),  # so is this
        (RBF() + ConstantKernel(-1e-30) * Matern(nu=0.5), 1, "real"),  # float64 loses the second term
    ],
    ids=range(3),
)
def test_no_verdict_that_the_object_would_belie(obj, dim, domain):
    assert quick_verdict(obj, dim, domain) is None


@pytest.mark.parametrize(
    ("obj", "options", "message"),
    [
        (RBF(0), {}, "length_scale, which must not be 0"),
        (Matern(nu=0), {}, "nu must be positive"),
        (CHI2, {"domain": "sphere"}, "refuses negative"),
        (PairwiseKernel(metric="rbf", pairwise_kernels_kwargs={"gamma": 2}), {}, "cannot run this kernel"),
    ],
    ids=range(4),
)
def test_an_object_that_cannot_run_is_refused(obj, options, message):
    with pytest.raises(kp.InputError, match=message):
        kp.check_psd(obj, **options)
