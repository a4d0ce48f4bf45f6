"""Functions that turn one valid kernel into another, as tables.

In a formula, g is a CND premise, r is sqrt(g), and k is a PSD premise. Other names are constants in the data.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from kernelproofs.algebra import derivatives, display, rebuild
from kernelproofs.algebra.terms import ZERO
from kernelproofs.checker.kernel.closure import BCR
from kernelproofs.checker.kernel.inference import ALL, Conclusion, Inference, Law, Unmet
from kernelproofs.checker.kernel.space import Space
from kernelproofs.checker.records import Rule
from kernelproofs.formula.kernel_trees import added, formula, negated, root
from kernelproofs.formula.tree import Node, substitute
from kernelproofs.rejection import require

_SCHOENBERG = "Schoenberg (1938), Metric spaces and completely monotone functions"
_BERNSTEIN = "Schilling, Song and Vondraček (2012), Bernstein Functions"
_SERIES = "Schoenberg (1942), Positive definite functions on spheres; the Taylor series"
_CHO_SAUL = "Cho and Saul (2009), Kernel methods for deep learning"


@dataclass(frozen=True)
class Transform:
    """`text` is the function; if it is computed from whole numbers, `counts` names them with their largest values.

    `needs` are conditions on the constants. `singular` says that the formula is undefined at 0 but has a finite limit.
    """

    name: str
    text: str | Callable[..., str]
    source: str
    needs: tuple[str, ...] = ()
    singular: bool = False
    counts: Mapping[str, int] = field(default_factory=dict)
    described: str = ""

    @property
    def constants(self) -> list[str]:
        names = formula(self.text).names if isinstance(self.text, str) else frozenset[str]()
        return sorted(names - {"g", "r", "k", "u", "v"})

    def template(self, step: Inference, **extra: Node) -> Node:
        """The function with the step's constants, once they meet its conditions."""
        values = {name: step.constant(name) for name in self.constants}
        counts = {name: step.count(name, most) for name, most in self.counts.items()}
        for condition in self.needs:
            step.need(condition, **values, **counts, **extra)
        return formula(self.text if isinstance(self.text, str) else self.text(**counts), **values, **extra)

    def rule(self, frame: str) -> Rule:
        conditions = f" for {' and '.join(self.needs)}" if self.needs else ""
        limit = " It has a finite limit at 0, which is its value there." if self.singular else ""
        return Rule(self.name, frame.format(f"{self.described or self.text}", conditions) + limit, self.source)


def _half_integer_matern(p: int) -> str:
    terms = (
        f"{math.factorial(2 * p - j) // (math.factorial(j) * math.factorial(p - j))}*(2*r)^{j}" for j in range(p + 1)
    )
    return f"({' + '.join(terms)})*exp(-r)/{math.factorial(2 * p) // math.factorial(p)}"


# Completely monotone in g, so mixtures of exp(-s g). Each must vary with g wherever its constants are positive.
MONOTONE = (
    Transform("schoenberg", "exp(-g)", "Schoenberg (1938), Metric spaces and positive definite functions"),
    Transform("inverse-power", "g^(-a)", _SCHOENBERG, ("a >= 0", "g > 0")),
    Transform("matern", "r^nu*besselk(nu, r)", "Matérn (1960); DLMF 10.32.10", ("nu > 0",), singular=True),
    Transform(
        "matern-half-integer",
        _half_integer_matern,
        "Rasmussen and Williams (2006), Gaussian Processes for Machine Learning, page 85",
        counts={"p": 20},
        described="the Matérn function of r with smoothness p + 1/2, a polynomial times exp(-r),",
    ),
    Transform("erfc", "1 - erf(r)", _BERNSTEIN),
    Transform("arccot", "pi/2 - atan(r)", _BERNSTEIN),
    Transform("tanh-complement", "1 - tanh(r)", _BERNSTEIN),
    Transform("sech", "cosh(r)^(-a)", _BERNSTEIN, ("a > 0",)),
    Transform("power-increment", "(g + 1)^a - g^a", _BERNSTEIN, ("0 < a < 1",)),
    Transform("log-increment", "log(1 + 1/g)", _BERNSTEIN, ("g > 0",)),
    Transform("exp-ratio", "(1 - exp(-g))/g", _BERNSTEIN, singular=True),
    Transform("log-ratio", "log(1 + g)/g", _BERNSTEIN, singular=True),
    Transform("atan-ratio", "atan(r)/r", _BERNSTEIN, singular=True),
    Transform("erf-ratio", "erf(r)/r", _BERNSTEIN, singular=True),
    Transform("tanh-ratio", "tanh(r)/r", _BERNSTEIN, singular=True),
    Transform("sinh-ratio", "r/sinh(r)", _BERNSTEIN, singular=True),
)
# With a completely monotone derivative. Each must vary with g wherever its constants are positive.
BERNSTEIN = (
    Transform("fractional-power", "g^a", BCR, ("0 <= a <= 1",)),
    Transform("logarithm", "log(g)", BCR, ("g > 0",)),
    Transform("log-cosh", "log(cosh(r))", _BERNSTEIN),
)
# Power series with no negative coefficient, each with the bound on |k| under which it converges.
SERIES = (
    (Transform("power", "k^m", "Schur (1911)", ("m integer", "m >= 0")), ""),
    (Transform("exp-series", "exp(k)", _SERIES), ""),
    (Transform("sinh-series", "sinh(k)", _SERIES), ""),
    (Transform("cosh-series", "cosh(k)", _SERIES), ""),
    (Transform("bessel-series", "besseli(nu, k)", _SERIES, ("nu integer", "nu >= 0")), ""),
    (Transform("binomial-series", "(1 - k)^(-a)", _SERIES, ("a >= 0",)), "< 1"),
    (Transform("root-series", "1 - (1 - k)^a", _SERIES, ("0 < a <= 1",)), "<= 1"),
    (Transform("atanh-series", "log(1 + k) - log(1 - k)", _SERIES), "< 1"),
    (Transform("log-series", "-log(1 - k)", _SERIES), "< 1"),
    (Transform("tan-series", "tan(k)", _SERIES), "< pi/2"),
    (Transform("sec-series", "1/cos(k)", _SERIES), "< pi/2"),
    (Transform("arc-cosine-2", "3*k*sqrt(1 - k^2) + (1 + 2*k^2)*asin(k)", _CHO_SAUL), "<= 1"),
    (Transform("arc-cosine-1", "sqrt(1 - k^2) + k*asin(k)", _CHO_SAUL), "<= 1"),
    (Transform("asin-series", "asin(k)", _SERIES), "<= 1"),
)


def _of_cnd(transform: Transform, gives: str) -> Law:
    def check(step: Inference) -> Conclusion:
        (g,) = step.given("cnd")
        if transform.name != "schoenberg":
            step.need_above(g.tree, strictly="g > 0" in transform.needs)
        r = root(g.tree)
        # A square is written as that of a length, which is how formulas hold its other powers.
        tree = transform.template(step, g=g.tree if r.children == (g.tree,) else formula("r^2", r=r), r=r)
        varies = all(step.shows("c > 0", c=step.data[name]) for name in transform.constants)
        if transform.singular:
            step.exclude_zeros(g)
        if gives == "cnd":
            return Conclusion("cnd", tree, separates=g.separates if varies else frozenset())
        return Conclusion("psd", tree, strict=varies and ALL in g.separates)

    subject = "If g is CND" if transform.name == "schoenberg" else "If g >= 0 is CND and r = sqrt(g)"
    strictly = ", strictly if it is not constant and g separates points" if gives == "psd" else ""
    return Law(transform.rule(f"{subject}, then {{}} is {gives.upper()}{{}}{strictly}."), check)


def taylor_polynomial(function: Node, terms: int, space: Space) -> Node:
    """The first terms at 0 of a function that is analytic on (-1, 1)."""
    near = space.translator([formula("-1/2 < t < 1/2", t=space.t)])
    value, found = near.scalar(function), []
    for j in range(terms):
        at_zero = rebuild.substitute(value, {space.t.name: ZERO}, near.facts) / math.factorial(j)
        found.append(formula("c*t^j", c=display.as_tree(at_zero), t=space.t, j=j))
        value = derivatives.derivative(value, space.t.name, near.facts)
    return added(found)


def _of_psd(transform: Transform, bound: str) -> Law:
    def check(step: Inference) -> Conclusion:
        (k,) = step.given("psd")
        if bound:
            relation, radius = bound.split()
            # |k(x, z)| is at most the larger of k(x, x) and k(z, z).
            if not step.is_above(formula(f"{radius} - k", k=k.tree), strictly=relation == "<"):
                raise Unmet(formula(f"k {bound}", k=k.tree))
            for side in ("k", "-k"):
                step.learn(formula(f"{side} - {radius}", k=k.tree), relation)
        tree = transform.template(step, k=k.tree)
        if "terms" in step.data:
            require(transform.name != "power", "a power has one term")
            t = step.space.t
            head = taylor_polynomial(transform.template(step, k=t), step.count("terms", 12), step.space)
            tree = added([tree, negated(substitute(head, {t.name: k.tree}))])
        return Conclusion("psd", tree, k.strict and transform.name == "power" and step.shows("m > 0", m=step.data["m"]))

    subject = f"If k is PSD and k(x, x) {bound}" if bound else "If k is PSD"
    tail = ", and stays so without the first terms of its Taylor series" if transform.name != "power" else ""
    return Law(transform.rule(f"{subject}, then {{}} is PSD{{}}{tail}."), check)


LAWS = [
    *(_of_cnd(transform, "psd") for transform in MONOTONE),
    *(_of_cnd(transform, "cnd") for transform in BERNSTEIN),
    *(_of_psd(transform, bound) for transform, bound in SERIES),
]
