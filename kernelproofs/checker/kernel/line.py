"""Kernels of one real feature: u stands for f(x), and v for f(z)."""

from __future__ import annotations

import math

from flint import fmpq_poly

from kernelproofs.algebra import derivatives
from kernelproofs.checker.kernel.closure import BCR
from kernelproofs.checker.kernel.inference import Conclusion, Inference, Law, laws_into, need
from kernelproofs.checker.kernel.radial import euclidean, polynomial_text
from kernelproofs.checker.kernel.transforms import Transform
from kernelproofs.formula.kernel_trees import formula, mirrored
from kernelproofs.formula.tree import ZERO, Node, apply, number, substitute
from kernelproofs.rejection import require

_WAHBA = "Wahba (1990), Spline Models for Observational Data"


def _spline(m: int) -> str:
    return " + ".join(f"{math.comb(m, j)}*abs(u - v)^{m - j}*min(u, v)^{m + j + 1}/{m + j + 1}" for j in range(m + 1))


def _periodic_spline(m: int) -> str:
    return polynomial_text((-1) ** m * fmpq_poly.bernoulli_poly(2 * m + 2), "abs(u - v)")


FEATURES = (
    Transform("minimum", "min(u, v)", "the covariance of Brownian motion", ("u >= 0",)),
    Transform(
        "spline",
        _spline,
        _WAHBA,
        ("u >= 0",),
        counts={"m": 6},
        described="the integral of (u - s)^m (v - s)^m over 0 < s < min(u, v)",
    ),
    Transform(
        "periodic-spline",
        _periodic_spline,
        _WAHBA,
        ("0 <= u <= 1",),
        counts={"m": 6},
        described="(-1)^m times the Bernoulli polynomial of degree 2m + 2 in abs(u - v), a positive cosine series,",
    ),
    Transform("circle", "1/4 - min(abs(u - v), 1 - abs(u - v))", "the triangle wave's cosine series", ("0 <= u <= 1",)),
    Transform("euler-integral", "gamma(u + v)", "Euler's integral, DLMF 5.2.1", ("u > 0",)),
    Transform("entropy", "(u + v)*log(u + v) - u*log(u) - v*log(v)", "Hein and Bousquet (2005)", ("u > 0",)),
    Transform("superadditive-power", "(u + v)^a - u^a - v^a", BCR, ("u >= 0", "1 <= a <= 2")),
)


def _of_feature(transform: Transform) -> Law:
    def check(step: Inference) -> Conclusion:
        step.given()
        u = step.feature("f")
        return Conclusion("psd", transform.template(step, u=u, v=mirrored(u)))

    return Law(transform.rule("With u = f(x) and v = f(z), {} is PSD{}."), check)


LAWS = [_of_feature(transform) for transform in FEATURES]
law = laws_into(LAWS)


@law(
    "pinned-power",
    "With u = f(x) and v = f(z), abs(u)^a + abs(v)^a - abs(u - v)^a is PSD for 0 < a <= 2.",
    "the covariance of fractional Brownian motion",
)
def pinned_power(step: Inference) -> Conclusion:
    step.given()
    u, a = step.feature("f"), step.constant("a")
    step.need("0 < a <= 2", a=a)
    return Conclusion("psd", formula("abs(u)^a + abs(v)^a - abs(u - v)^a", u=u, v=mirrored(u), a=a))


def _need_slope(step: Inference, value: Node, order: int, relation: str, interval: list[Node]) -> None:
    """A sign of a derivative, on the open interval where the conditions hold."""
    inside, t = step.space.translator(interval), step.space.t
    rate = inside.scalar(value)
    for _ in range(order):
        rate, value = derivatives.derivative(rate, t.name, inside.facts), apply("diff", value, t)
    inside.facts.require(rate, relation, "a derivative")
    step.relied_on.append(apply("if", apply(relation, value, ZERO), apply("and", *interval)))


@law(
    "gauss-markov",
    "p(min(u, v)) q(max(u, v)) is PSD if p and q are continuous on an interval that holds u = f(x), and inside it "
    "p >= 0, q > 0 and p/q increases: it is q(u) q(v) min(p(u)/q(u), p(v)/q(v)).",
    "Doob (1949), Heuristic approach to the Kolmogorov-Smirnov theorems",
)
def gauss_markov(step: Inference) -> Conclusion:
    step.given()
    u, p, q, t = step.feature("f"), step.profile("p"), step.profile("q"), step.space.t
    reach = step.scope.facts.bounds(step.scope.scalar(u))
    require(reach.low < reach.high, "the feature must vary")
    ends = [(side, number(e), has) for side, (e, has) in zip("><", reach.ends, strict=True) if not isinstance(e, float)]
    within = [formula(f"t {side}= e" if has else f"t {side} e", t=t, e=end) for side, end, has in ends]
    interval = [formula(f"t {side} e", t=t, e=end) for side, end, _ in ends]
    step.space.translator(within)(formula("p*q", p=p, q=q))
    signs = formula("p >= 0 and q > 0", p=p, q=q)
    need(signs, step.space.translator(interval))
    step.relied_on += [apply("if", signs, apply("and", *interval)), *(substitute(c, {t.name: u}) for c in within)]
    _need_slope(step, formula("p/q", p=p, q=q), 1, ">=", interval)
    low, high = (formula(f"{op}(u, v)", u=u, v=mirrored(u)) for op in ("min", "max"))
    return Conclusion("psd", formula("p*q", p=substitute(p, {t.name: low}), q=substitute(q, {t.name: high})))


@law(
    "polya",
    "If f is continuous for t >= 0, and decreasing and convex for t > 0, then max(f(r), 0) is PSD for a distance r "
    "on a line.",
    "Pólya (1949), Remarks on characteristic functions",
)
def polya(step: Inference) -> Conclusion:
    (g,), f, t = step.given("cnd"), step.profile("f"), step.space.t
    r, d = euclidean(step, g)
    step.need("d <= 1", d=d)
    step.space.translator([formula("t >= 0", t=t)])(f)
    _need_slope(step, f, 1, "<=", [formula("t > 0", t=t)])
    _need_slope(step, f, 2, ">=", [formula("t > 0", t=t)])
    return Conclusion("psd", formula("max(f, 0)", f=substitute(f, {t.name: r})))


@law(
    "bifractional",
    "If k is PSD, s = f(x) + f(z) >= k, f >= 0 and 0 < a <= 1, then s^a - (s - k)^a is PSD: "
    "it is a mixture of exp(-w s) (exp(w k) - 1).",
    "Houdré and Villa (2003), An example of infinite dimensional quasi-helix",
)
def bifractional(step: Inference) -> Conclusion:
    (k,), f, a = step.given("psd"), step.feature("f"), step.constant("a")
    step.need("f >= 0 and 0 < a and a <= 1", f=f, a=a)
    total = formula("u + v", u=f, v=mirrored(f))
    step.need_above(formula("s - k", s=total, k=k.tree), strictly=False)
    return Conclusion("psd", formula("s^a - (s - k)^a", s=total, k=k.tree, a=a))
