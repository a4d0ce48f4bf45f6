from dataclasses import replace
from fractions import Fraction

import mpmath as mp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelproofs.algebra import display, zero
from kernelproofs.algebra.intervals import Interval
from kernelproofs.algebra.terms import Stuck
from kernelproofs.checker.identity.goals import scope
from kernelproofs.formula.claim import read_claim
from tests import expressions

SETTINGS = {
    (): [(-2.5, 0.75), (0, 0), (1, -1), (0.25, 3)],
    ("s > 0", "t > 0"): [(0.25, 3), (1, 1), (7, 0.5)],
    ("0 <= s <= 1", "t < 0"): [(0, -1), (1, -0.25), (0.5, -4)],
    ("s > t", "t >= 1"): [(2, 1), (1.5, 1.25), (9, 4)],
    ("s == 2*t", "t != 0"): [(2, 1), (-3, -1.5)],
}


def test_normal_form_signs_and_definedness_agree_with_mpmath():
    compared = []

    @settings(max_examples=300)
    @given(expressions.scalars(), st.sampled_from(list(SETTINGS)))
    def check(text, assume):
        compared.append(agreeing_points(text, assume) > 0)

    check()
    assert sum(compared) >= 200


def agreeing_points(text, assume):
    """At how many points the normal form was compared. None of them may disagree."""
    claim = read_claim(f"{text} == 0", assume=assume)
    translator = scope(claim.setting)
    try:
        form = translator.scalar(claim.tree.args[0])
        standard = display.as_text(zero.standard(form, translator.facts))
    except Stuck:
        return 0
    count = 0
    for s, t in SETTINGS[assume]:
        expected, found = (expressions.value(formula, {"s": s, "t": t}) for formula in (text, standard))
        if expected is None or found is None:
            assert "exp" in text + standard  # an overflow in the reference; anything else was proved defined
            continue
        assert expressions.agree(found, expected)
        assert abs(expected) < 1e-25 or int(mp.sign(expected)) in translator.facts.signs(form)
        reach = translator.facts.bounds(form)
        slack = 1e-9 * (1 + abs(float(expected)))
        assert reach.low - slack <= float(expected) <= reach.high + slack
        count += 1
    return count


ends = st.fractions(-4, 4, max_denominator=2)


@st.composite
def interval_and_member(draw):
    low, member, high = sorted(draw(st.tuples(ends, ends, ends)))
    closed = [member == end or draw(st.booleans()) for end in (low, high)]
    return Interval(low, high, *closed), member


@settings(max_examples=300)
@given(interval_and_member(), interval_and_member(), st.integers(-3, 3).filter(bool))
def test_intervals_enclose(first, second, exponent):
    (left, a), (right, b) = first, second
    assert a + b in left + right
    assert a * b in left * right
    assert abs(a) in abs(left)
    assert max(a, b) in left.maximum(right)
    assert a * exponent + b in left.affine(Fraction(exponent), b)
    assert (a == 0 and exponent < 0) or a**exponent in left.power(Fraction(exponent))
    assert a.denominator > 1 or a in left.whole()


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("x^T*x*I", "dot(x, x)*I"),
        ("x^T*A*y*A", "dot(x, A*y)*A"),
        ("x^T*y*x*y^T", "dot(x, y)*(x*y^T)"),
        ("x^T*y*y^T*x*y", "dot(x, y)^2*y"),
        ("x^T*y*x^T*A", "dot(x, y)*(x^T*A)"),
        ("trace(x^T*x*I)", "n*dot(x, x)"),
        ("det(x^T*x*A)", "dot(x, x)^n*det(A)"),
    ],
)
def test_a_row_times_a_column_scales_what_follows(text, same):
    claim = read_claim(f"{text} == {same}", vectors=["x", "y"], matrices={"A": "general"})
    left, right = map(scope(claim.setting), claim.tree.args)
    assert left == right


def test_a_normal_form_of_the_wrong_shape_is_refused():
    claim = read_claim("x^T == 0", vectors=["x"])
    with pytest.raises(Stuck, match="not a scalar"):
        scope(claim.setting)(replace(claim.tree.args[0], shape=(1, 1)))


@pytest.mark.parametrize(
    ("text", "assume"),
    [
        ("sqrt(t)^2", []),
        ("exp(log(t))", ["t >= 0"]),
        ("t/t", []),
        ("t^s", ["t >= 0"]),
        ("asin(t)", ["t >= 0"]),
        ("0*gamma(t)", []),
        ("diff(abs(t), t)", ["t >= 0"]),
        ("diff(sqrt(t), t)", ["t >= 0"]),
        ("sum(1/k, k, 0, m)", ["m >= 1"]),
    ],
)
def test_what_may_be_undefined_has_no_normal_form(text, assume):
    claim = read_claim(f"{text} == 0", assume=assume)
    with pytest.raises(Stuck):
        scope(claim.setting)(claim.tree.args[0])
