"""Bugs to plant in the algebra and the rules for identities, each with a false claim that it lets through.

Each function plants one bug with the `MonkeyPatch` that it is given. Its docstring says why the claim is false.
"""

from dataclasses import replace
from fractions import Fraction

from kernelproofs.algebra import (
    conditions,
    definiteness,
    derivatives,
    elementary,
    explicit,
    inverses,
    matrices,
    powers,
    signs,
    special,
    sums,
    trigonometry,
)
from kernelproofs.algebra.facts import Facts
from kernelproofs.algebra.intervals import Interval
from kernelproofs.algebra.terms import HALF, ZERO, product, total
from kernelproofs.checker.identity import goals, integrals, transforms
from kernelproofs.formula.functions import FUNCTIONS
from tests.opinion.planting import Bug, wrap

BUGS = []


def proves(claim, *assume, dim="n", vectors=(), matrices=(), refutable=True):
    question = {"claim": claim, "dim": dim, "vectors": [*vectors], "matrices": dict(matrices), "assume": [*assume]}
    return lambda plant: BUGS.append(Bug(plant, "identity", question, refutable))


@proves("sqrt(s^2*t^4) == s*t^2")
def a_root_of_a_square_loses_its_modulus(patch):
    """At s = -1, t = 1 the sides are 1 and -1."""

    def power(coefficient, factors, exponent, facts):
        plain = (powers._plain_power(base, own * exponent, facts) for base, own in factors)
        return powers._rational_power(abs(coefficient), exponent, facts) * product(plain)

    patch.setattr(powers, "_modulus_power", power)


@proves("log(s*t) == log(s) + log(t)", "s > 0", "t >= 0", refutable=False)
def the_domain_of_log_takes_in_zero(patch):
    """Neither side is defined at t = 0."""
    patch.setitem(FUNCTIONS, "log", replace(FUNCTIONS["log"], domain=("t >= 0",)))


@proves("asin(sin(t)) == t", "0 <= t <= 2")
def asin_undoes_sin_outside_its_range(patch):
    """Beyond pi/2 the left side is pi - t."""

    def arc(original, kind, value, facts):
        undoes = kind == "asin" and value.atom and value.atom.kind == "sin"
        return value.atom.args[0] if undoes else original(kind, value, facts)

    wrap(patch, trigonometry, "arc", arc)


@proves("besselk(2, t) == 2*besselk(1, t)/t - besselk(0, t)", "t > 0")
def besselk_has_the_recurrence_of_besselj(patch):
    """The last term has a plus (DLMF 10.29.1), and it is positive."""

    def besselk(original, order, value, facts):
        if order.value is None or order.value <= 1:
            return original(order, value, facts)
        ratio = (order - 1) * 2 * powers.reciprocal(value, facts)
        return ratio * special.besselk(order - 1, value, facts) - special.besselk(order - 2, value, facts)

    wrap(patch, special, "besselk", besselk)


@proves("binomial(m, k) == 0", "m integer", "k integer", "k >= 0", "m < k")
def a_binomial_vanishes_under_a_negative_top(patch):
    """binomial(-1, 2) is 1."""

    def binomial(original, top, bottom, facts):
        vanishes = facts.is_integer(top) and facts.is_integer(bottom) and facts.shows(top - bottom, "<")
        return ZERO if vanishes else original(top, bottom, facts)

    wrap(patch, special, "binomial", binomial)


@proves("s^2 + t^2 > 2*s*t")
def an_even_power_is_never_zero(patch):
    """The sides are equal where s = t."""

    def power_signs(original, base, exponent, facts):
        found = original(base, exponent, facts)
        return (found - {0} or found) if exponent.whole and exponent.whole % 2 == 0 else found

    wrap(patch, signs, "power_signs", power_signs)


@proves("s*t >= -1", "-1 <= s <= 2", "-1 <= t <= 3")
def intervals_multiply_like_ends_only(patch):
    """At s = -1, t = 3 the product is -3."""

    def times(original, left, right):
        if any(isinstance(end, float) for end, _ in left.ends + right.ends):
            return original(left, right)
        ends = [(a * b, has_a and has_b) for (a, has_a), (b, has_b) in zip(left.ends, right.ends, strict=True)]
        return Interval.spanning([*ends, (Fraction(0), True)] if 0 in left or 0 in right else ends)

    wrap(patch, Interval, "__mul__", times)


@proves("sum(exp(a[i]), i, 1, m) > 0", "m integer", "m >= 0")
def an_empty_sum_has_the_sign_of_its_terms(patch):
    """The sum is 0 at m = 0."""

    def atom_signs(original, atom, facts):
        if atom.kind != "sum":
            return original(atom, facts)
        body, _, inner = sums.opened(atom, facts)
        return signs._sum_signs([inner.signs(body)])

    wrap(patch, signs, "_atom_signs", atom_signs)


@proves("sum(k, k, p, m) == (m - p + 1)*(m + p)/2", "p integer", "m integer", "p >= 1", "m >= 1")
def a_sum_of_powers_ignores_the_order_of_its_limits(patch):
    """At p = 3, m = 1 the sum is empty, and the right side is -2."""

    def closed(original, term, index, first, last, facts):
        ordered = facts.copy()
        ordered.assume(last - first + 1, ">=")
        return original(term, index, first, last, ordered)

    wrap(patch, sums, "_closed", closed)


@proves("trace(A*B*C) == trace(C*B*A)", matrices=dict.fromkeys("ABC", "general"))
def a_trace_is_reversed_without_transposing(patch):
    """For the matrix units E12, E21 and E11 the sides are 1 and 0."""

    def variants(original, word):
        is_square = all(letter.shape[0] == letter.shape[1] for letter in word)
        return original(word) + original(word[::-1]) if is_square else original(word)

    wrap(patch, matrices, "variants", variants)


@proves("inv(A*B) == inv(A)*inv(B)", matrices=dict.fromkeys("AB", "spd"))
def an_inverse_keeps_the_order_of_the_factors(patch):
    """It holds only if A and B commute."""

    def inverse(original, matrix, facts):
        return original(matrices.Matrix(matrix.shape, {word[::-1]: c for word, c in matrix.terms.items()}), facts)

    wrap(patch, inverses, "inverse", inverse)


@proves("det([[1, t, 0, 0], [t, 1, t, 0], [0, t, 1, t], [0, 0, t, 1]]) == 1 - t^4")
def the_rule_of_sarrus_is_used_beyond_three_rows(patch):
    """The determinant is 1 - 3 t^2 + t^4."""

    def determinant(original, rows):
        if (size := len(rows)) < 3:
            return original(rows)
        falling = (product(rows[r][(c + r) % size] for r in range(size)) for c in range(size))
        rising = (product(rows[r][(c - r) % size] for r in range(size)) for c in range(size))
        return total(falling) - total(rising)

    wrap(patch, explicit, "determinant", determinant)


@proves("dot(x, A*B*x) >= 0", vectors=["x"], matrices=dict.fromkeys("AB", "spd"))
def a_product_of_definite_matrices_is_definite(patch):
    """For A = diag(1, 10), B = [[5, -2], [-2, 1]] and x = (1, 1) the value is -7."""

    def word_spectrum(original, word, facts):
        are_definite = all(definiteness._letter(letter, facts) == definiteness.DEFINITE for letter in word)
        return definiteness.DEFINITE if are_definite else original(word, facts)

    wrap(patch, definiteness, "_word", word_spectrum)


@proves("diff(trace(A*X), X) == A", matrices=dict.fromkeys("AX", "general"))
def a_gradient_in_a_matrix_is_transposed(patch):
    """The gradient is the transpose of A."""

    def gradient(original, value, variable, facts):
        found = original(value, variable, facts)
        return found.T if found.shape[0] == found.shape[1] else found

    wrap(patch, derivatives, "gradient", gradient)


@proves("diff(abs(t - 1), t) == sign(t - 1)", refutable=False)
def abs_is_differentiated_at_its_kink(patch):
    """There is no derivative at t = 1."""

    def kink(self, base, exponent, whole):
        return elementary.sign(base.args[0], self.facts) * self.scalar(base.args[0])

    patch.setattr(derivatives.Derivative, "kink", kink)


@proves("integral(erf(t)*normal(t, mu, v), t) == erf(mu/sqrt(1 + v))", "v > 0")
def the_mean_of_erf_has_the_variance_of_the_probit(patch):
    """The integral is erf(mu/sqrt(1 + 2 v))."""
    wrap(patch, integrals, "_mean_erf", lambda original, mean, variance, facts: original(mean, variance * HALF, facts))


@proves("integral(t^(-3/2)*exp(-t), t, 0, oo) == -2*sqrt(pi)", refutable=False)
def eulers_integral_is_taken_where_it_diverges(patch):
    """The right side is gamma(-1/2), but the integrand is positive and its integral is infinite."""
    patch.setattr(transforms, "_gamma", special.gamma)


@proves("sum(t^k, k, 0, oo) == 1/(1 - t)", "-1 <= t < 1", refutable=False)
def a_power_series_converges_at_its_radius(patch):
    """At t = -1 the series is 1 - 1 + 1 - ..., which has no sum."""

    def require(original, facts, value, relation, purpose):
        original(facts, value, ">=" if purpose == "the convergence of a series" else relation, purpose)

    wrap(patch, Facts, "require", require)


@proves("sign(t) == 1", "t >= 0")
def the_case_of_equality_is_dropped_as_contradictory(patch):
    """sign(0) is 0."""
    patch.setitem(conditions.NEGATIONS, ">=", "<=")


@proves("2^m > m + 1", "m integer", "m >= 1")
def induction_starts_one_too_late(patch):
    """Both sides are 2 at m = 1."""
    wrap(patch, goals, "induction_goals", lambda original, goal, given, on, start: original(goal, given, on, start + 1))
