"""Bugs to plant in the rules for kernels, each with a false claim that it lets through.

Each function plants one bug with the `MonkeyPatch` that it is given. Its docstring says why the claim is false.
"""

from dataclasses import replace

from kernelproofs.checker.kernel import equality, line, radial
from kernelproofs.checker.kernel.inference import Conclusion
from kernelproofs.checker.kernel.rules import LAWS
from kernelproofs.checker.kernel.transforms import BERNSTEIN
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.kernel_trees import formula, multiplied
from kernelproofs.formula.tree import DIMENSION, Apply
from tests.opinion.planting import Bug, wrap

BUGS = []


def validates(claim, *assume, dim="n", domain="real", kind="psd", refutable=True):
    question = {"claim": claim, "dim": dim, "domain": domain, "assume": [*assume], "kind": kind}
    return lambda plant: BUGS.append(Bug(plant, "kernel", question, refutable))


def loosen(patch, table, name, *needs):
    (row,) = (row for row in table if row.name == name)
    patch.setitem(vars(row), "needs", needs)  # the row is frozen, and its rule holds this very object


def rewrite(patch, rule, check):
    patch.setitem(LAWS, rule, replace(LAWS[rule], check=check))


@validates("dot(x, z) + c*exp(-norm(x - z)^2)")
def a_kernel_is_scaled_by_any_constant(patch):
    """For c < 0 the value at x = z = 0 is negative."""

    def scale(step):
        (k,) = step.given(step.kind)
        return Conclusion(k.property, multiplied([step.constant("c"), k.tree]), rank=k.rank)

    rewrite(patch, "scale", scale)


@validates("c*exp(-norm(x - z)^2)", "c >= 0", kind="strict", refutable=False)
def scaling_by_zero_keeps_a_kernel_strict(patch):
    """At c = 0 every Gram matrix is 0."""
    original = LAWS["scale"].check
    rewrite(patch, "scale", lambda step: replace(original(step), strict=step.premises[0].says.strict))


@validates("sum(x[i]*z[i]) - sum(x[i])*sum(z[i])")
def centring_does_not_divide_by_the_dimension(patch):
    """At x = z = (1, 1) the value is -2."""
    original = LAWS["centring"].check

    def centring(step):
        both, means = original(step).tree.args
        return Conclusion("psd", formula("s + n*u", s=both, n=DIMENSION, u=means))

    rewrite(patch, "centring", centring)


@validates("exp(-norm(x - z)^a)", "0 < a <= 3")
def the_bound_on_a_power_of_a_distance_is_put_on_its_square(patch):
    """It is a kernel only for a <= 2 (Schoenberg 1938)."""
    loosen(patch, BERNSTEIN, "fractional-power", "0 <= a <= 2")


@validates("max(1 - norm(x - z), 0)", dim=2)
def askeys_condition_is_off_by_one(patch):
    """In the plane the exponent must be at least 3/2 (Askey 1973)."""
    loosen(patch, radial.COMPACT, "askey", "2*m >= d")


@validates("sinc(norm(x - z))")
def the_wave_kernel_loses_its_bound_on_the_dimension(patch):
    """It is a kernel only up to three dimensions (Schoenberg 1938)."""
    loosen(patch, radial.OSCILLATING, "wave")


@validates("1 + min(x, z)", dim=1)
def the_minimum_takes_negative_features(patch):
    """At x = z = -2 the value is -1."""
    loosen(patch, line.FEATURES, "minimum")


@validates("1/(3 - dot(x, z))", domain="unit")
def the_unit_cube_has_the_inner_products_of_the_ball(patch):
    """At x = z = (1, 1, 1) it is undefined, and at (1, 1, 1, 1) negative."""
    patch.setitem(
        DOMAINS, "unit", replace(DOMAINS["unit"], inner_products=("dot(x, z) >= 0", "dot(x, z) <= 1", "dot(x, x) <= 1"))
    )


@validates("dot(x, z)/(norm(x)*norm(z))", domain="nonnegative")
def the_nonnegative_domain_loses_its_origin(patch):
    """At x = 0 it is undefined, and from two dimensions on it has no limit there."""
    patch.setitem(
        DOMAINS,
        "nonnegative",
        replace(DOMAINS["nonnegative"], inner_products=("dot(x, z) >= 0", "dot(x, x) > 0", "dot(z, z) > 0")),
    )


@validates("exp(-norm(x + z)^2)")
def formulas_that_differ_in_the_sign_of_a_term_are_equal(patch):
    """On the points 1 and -1 the diagonal is exp(-4), and the other entries are 1."""

    def terms(original, node, sign):
        is_negated = isinstance(node, Apply) and node.op == "neg"
        return equality._terms(node.args[0], sign) if is_negated else original(node, sign)

    wrap(patch, equality, "_terms", terms)
