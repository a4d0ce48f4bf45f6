"""The simplest kernels, and the operations that keep kernels valid."""

from __future__ import annotations

from dataclasses import replace
from itertools import product as pairs

from kernelproofs.checker.kernel.inference import ALL, Conclusion, Data, Inference, Law, laws_into, need
from kernelproofs.checker.kernel.space import Space
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.kernel_trees import added, diagonal, formula, mirrored, multiplied, negated
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import (
    DIMENSION,
    INDEX,
    ONE,
    Apply,
    Node,
    apply,
    for_every,
    number,
    size_node,
    substitute,
)
from kernelproofs.rejection import require

LAWS: list[Law] = []
law = laws_into(LAWS)
BCR = "Berg, Christensen and Ressel (1984), Harmonic Analysis on Semigroups, chapter 3"


@law("inner-product", "c <f(x), f(z)> is PSD for c >= 0 and any real or vector feature f.", BCR)
def inner_product(step: Inference) -> Conclusion:
    step.given()
    c, f = step.constant("c"), step.checked(step.data.get("f"), "x", scalar=False)
    step.need("c >= 0", c=c)
    return Conclusion("psd", multiplied([c, build("dot", f, mirrored(f))]))


@law("distance", "|f(x) - f(z)|^2 is CND for any real or vector feature f.", BCR)
def distance(step: Inference) -> Conclusion:
    step.given()
    f = step.checked(step.data.get("f"), "x", scalar=False)
    separates: set[Node | str] = set()
    if f == step.space.x:
        separates = {ALL}
    elif isinstance(f, Apply) and f.op == "coordinate" and f.args[0] == step.space.x:
        separates = {f.args[1]}
    length = build("norm", build("+", f, negated(mirrored(f))))
    rank = size_node(f.shape[0])
    return Conclusion("cnd", formula("r^2", r=length), separates=frozenset(separates), rank=rank)


@law("additive", "f(x) + f(z) is CND for any real f.", BCR)
def additive(step: Inference) -> Conclusion:
    step.given()
    f = step.feature("f")
    return Conclusion("cnd", apply("+", f, mirrored(f)))


@law("negation", "If k is PSD then -k is CND.", BCR)
def negation(step: Inference) -> Conclusion:
    (k,) = step.given("psd")
    return Conclusion("cnd", negated(k.tree), separates=frozenset([ALL] if k.strict else []))


@law("rearrangement", "Equal formulas are the same kernel.", "exact algebra")
def rearrangement(step: Inference) -> Conclusion:
    return step.given(step.kind)[0]


@law("sum", "A sum of PSD kernels is PSD, strictly if a term is. A sum of CND kernels is CND.", BCR)
def sum_of(step: Inference) -> Conclusion:
    kind = step.kind
    terms = step.given(*[kind] * len(step.premises))
    separates = frozenset[Node | str]().union(*(term.separates for term in terms))
    if len(separates) == step.space.dim and separates == {number(k + 1) for k in range(len(separates))}:
        separates = frozenset([ALL])
    ranks = [term.rank for term in terms if term.rank]
    rank = added(ranks) if len(ranks) == len(terms) else None
    return Conclusion(kind, added(term.tree for term in terms), any(term.strict for term in terms), separates, rank)


@law("scale", "A PSD or CND kernel times a constant c >= 0 stays so, and stays strict if c > 0.", BCR)
def scale(step: Inference) -> Conclusion:
    (k,), c = step.given(step.kind), step.constant("c")
    step.need("c >= 0", c=c)
    scaled = Conclusion(k.property, multiplied([c, k.tree]), rank=k.rank)
    return replace(scaled, strict=k.strict, separates=k.separates) if step.shows("c > 0", c=c) else scaled


@law(
    "product",
    "A product of PSD kernels is PSD, strictly if one is strict and the others are positive on the diagonal.",
    "Schur (1911); Horn and Johnson, Matrix Analysis, section 7.5",
)
def product_of(step: Inference) -> Conclusion:
    factors = step.given(*["psd"] * len(step.premises))
    strict = any(k.strict for k in factors) and all(k.strict or step.is_above(k.tree, strictly=True) for k in factors)
    return Conclusion("psd", multiplied(k.tree for k in factors), strict)


def _limits(data: Data) -> tuple[Node, Node, Node]:
    return data["index"], data["first"], data["last"]


def _in_range(space: Space, data: Data, _: int) -> Space:
    return space.ranging(*_limits(data))


def _for_every_index(step: Inference) -> bool:
    """Takes over the term's generic conditions. Returns whether the index runs over all coordinates."""
    index, first, last = _limits(step.data)
    whole = (first, last) == (ONE, DIMENSION)
    require(whole or not step.premises[0].generic, "a singular term must run over the coordinates")
    generic = step.premises[0].generic
    step.exclude(*(apply("forall", c, index, first, last) if index in c.free else c for c in generic))
    return whole


@law("indexed-sum", "If each k_i is PSD, or each is CND, so is their sum over i.", BCR, _in_range)
def indexed_sum(step: Inference) -> Conclusion:
    (k,), limits = step.given(step.kind), _limits(step.data)
    whole = _for_every_index(step)
    separates = frozenset([ALL] if whole and not k.separates.isdisjoint({limits[0], ALL}) else [])
    rank = apply("sum", k.rank, *limits) if k.rank else None
    return Conclusion(k.property, apply("sum", k.tree, *limits), whole and k.strict, separates, rank)


@law("indexed-product", "If each k_i is PSD, so is their product over i.", "Schur (1911)", _in_range)
def indexed_product(step: Inference) -> Conclusion:
    (k,) = step.given("psd")
    return Conclusion("psd", apply("prod", k.tree, *_limits(step.data)), _for_every_index(step) and k.strict)


@law(
    "product-increment",
    "If each k_i and each l_i is PSD, so is prod(k_i + l_i) - prod(l_i): it is the other terms of the expansion.",
    "Schur (1911)",
    _in_range,
)
def product_increment(step: Inference) -> Conclusion:
    k, l = step.given("psd", "psd")
    require(not any(premise.generic for premise in step.premises), "the factors must be defined everywhere")
    whole, part = (apply("prod", term, *_limits(step.data)) for term in (added([k.tree, l.tree]), l.tree))
    return Conclusion("psd", added([whole, negated(part)]))


def elementary_symmetric(term: Node, limits: tuple[Node, ...], order: int) -> Node:
    """By Newton's identities, m e_m = sum_j (-1)^(j-1) e_(m-j) p_j, where p_j is the sum of j-th powers."""
    sums = [apply("sum", formula("k^j", k=term, j=j + 1), *limits) for j in range(order)]
    found: list[Node] = [ONE]
    for m in range(1, order + 1):
        terms = (multiplied([number((-1) ** j), found[m - 1 - j], sums[j]]) for j in range(m))
        found.append(formula("s/m", s=added(terms), m=m))
    return found[-1]


@law(
    "anova",
    "If each k_i is PSD, so is the sum of their products over all sets of m distinct indices.",
    "Shawe-Taylor and Cristianini (2004), Kernel Methods for Pattern Analysis",
    _in_range,
)
def anova(step: Inference) -> Conclusion:
    (k,) = step.given("psd")
    _for_every_index(step)
    return Conclusion("psd", elementary_symmetric(k.tree, _limits(step.data), step.count("m", 6)))


@law(
    "centring",
    "sum(f_i(x) f_i(z)) - sum(f_i(x)) sum(f_i(z))/n is PSD: it is the inner product of the centred features.",
    "the Cauchy-Schwarz inequality",
)
def centring(step: Inference) -> Conclusion:
    step.given()
    limits = step.data["index"], ONE, DIMENSION
    f = Inference(step.space.ranging(*limits), (), step.data).feature("f")
    both, left, right = (apply("sum", term, *limits) for term in (multiplied([f, mirrored(f)]), f, mirrored(f)))
    return Conclusion("psd", formula("s - a*b/n", s=both, a=left, b=right))


def on_domain(space: Space, data: Data, _: int) -> Space:
    return space.on(data["domain"])


def _need_inside(step: Inference, point: Node, domain: str) -> None:
    require(point.shape == step.space.x.shape, "a point has the wrong shape")
    if point == step.space.x and domain == step.space.domain:
        return
    scope = step.space.ranging(INDEX, ONE, DIMENSION).translator() if DOMAINS[domain].conditions else step.scope
    for condition in DOMAINS[domain].conditions:
        inside = substitute(step.space.setting.read(condition.format("x")), {"x": point})
        need(inside, scope)
        step.relied_on.append(for_every(INDEX, inside))


@law(
    "combination",
    "For real weights c_a and maps p_a into the domain of k, the sum of c_a(x) c_b(z) k(p_a(x), p_b(z)) is PSD "
    "if k is. If k is CND and the weights add to 0, minus that sum is PSD. This covers warps, reflections, "
    "pinning at a point and Schur complements.",
    BCR,
    on_domain,
)
def combination(step: Inference) -> Conclusion:
    (k,) = step.given(step.kind)
    require(not step.premises[0].generic, "the kernel must be defined everywhere")
    weights = [step.checked(weight, "x") for weight in step.data["weights"]]
    points = [step.checked(point, "x", scalar=False) for point in step.data["points"]]
    for point in points:
        _need_inside(step, point, step.data["domain"])
    if k.property == "cnd":
        step.need("s == 0", s=added(weights))
    total = combined(k.tree, weights, points)
    return Conclusion("psd", total if k.property == "psd" else negated(total))


def combined(kernel: Node, weights: list[Node], points: list[Node]) -> Node:
    return added(
        multiplied([a, mirrored(b), substitute(kernel, {"x": p, "z": mirrored(q)})])
        for (a, p), (b, q) in pairs(zip(weights, points, strict=True), repeat=2)
    )


@law("equality", "If g >= 0 is CND then 1 - sign(g), the limit of exp(-s g), is PSD.", BCR)
def equality(step: Inference) -> Conclusion:
    (g,) = step.given("cnd")
    require(not step.generic, "the kernel must be defined everywhere")
    step.need_above(g.tree, strictly=False)
    return Conclusion(
        "psd", formula("1 - sign(g)", g=g.tree), ALL in g.separates and step.shows("d == 0", d=diagonal(g.tree))
    )
