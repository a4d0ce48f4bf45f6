"""Each rule applied directly: once within its theorem, and then just past each side condition."""

from dataclasses import dataclass, field, replace

import pytest

from kernelproofs.checker.kernel.inference import derive
from kernelproofs.checker.kernel.rules import LAWS, RULES
from kernelproofs.psd.proofs.search import ProofSearch
from kernelproofs.psd.question import KernelQuestion
from kernelproofs.psd.witnesses import find_witness
from kernelproofs.rejection import Rejected

SQUARE, INNER, BIT = "cnd: norm(x-z)^2", "psd: dot(x,z)", "psd: x[i]*z[i]"
COORDINATES = {"index": "i", "first": "1", "last": "n"}
BELOW = {"premises": ["cnd: norm(x-z)^2 - 1/1000"]}
CLOSED = {"domain": "sphere"}
BEYOND = {"premises": ["psd: 1.001*dot(x,z)"]}


@dataclass(frozen=True)
class Row:
    rule: str
    premises: list = field(default_factory=list)
    data: dict = field(default_factory=dict)
    past: list = field(default_factory=list)
    dim: object = 2
    domain: str = "real"

    def changed(self, change):
        own = {key: value for key, value in change.items() if key in ("premises", "dim", "domain")}
        return replace(self, **own, data={**self.data, **{k.rstrip("_"): v for k, v in change.items() if k not in own}})


def of_distance(rule, dim, past=(), **data):
    return Row(rule, [SQUARE], data, [{"dim": dim + 1}, {"premises": ["cnd: norm(x-z)"]}, *past], dim)


def of_feature(rule, domain, *past, **data):
    return Row(rule, [], {"f": "x", **data}, list(past), 1, domain)


MONOTONE = ["erfc", "arccot", "tanh-complement", "log-cosh", "equality"]
RATIOS = [f"{name}-ratio" for name in ("exp", "log", "atan", "erf", "tanh", "sinh")]
ROWS = [
    Row("inner-product", [], {"c": "0", "f": "x"}, [{"c": "-1/1000"}, {"f": "x+z"}, {"f": "1/x1"}, {"c": "x1^2"}]),
    Row("distance", [], {"f": "x1^3"}, [{"f": "x1*z1"}, {"f": "sqrt(x1)"}]),
    Row("additive", [], {"f": "x1"}, [{"f": "x1*z1"}]),
    Row("negation", [INNER], {}, [{"premises": [SQUARE]}]),
    Row("rearrangement", [INNER], {}, [{"premises": [INNER, INNER]}]),
    Row("sum", [INNER, "psd: 1"], {}, [{"premises": [INNER, SQUARE]}]),
    Row("scale", [INNER], {"c": "2"}, [{"c": "-1/1000"}, {"c": "x1^2"}]),
    Row("product", [INNER, INNER], {}, [{"premises": [SQUARE, SQUARE]}]),
    Row("indexed-sum", [BIT], COORDINATES, [{"last": "x1"}]),
    Row("indexed-product", [BIT], COORDINATES, [{"premises": ["cnd: (x[i]-z[i])^2"]}]),
    Row("product-increment", [BIT, "psd: 1"], COORDINATES, [{"premises": [BIT, "cnd: -1"]}]),
    Row("anova", [BIT], {**COORDINATES, "m": "2"}, [{"m": "3/2"}], 3),
    Row("centring", [], {"index": "i", "f": "x[i]"}, [{"f": "x[i]*z[i]"}]),
    Row(
        "combination",
        [SQUARE],
        {"weights": ["1", "-1"], "points": ["x", "0*x"], "domain": "real"},
        [{"weights": ["1", "-0.999"]}, {"domain_": "positive"}, {"points": ["x", "z"]}],
    ),
    Row("schoenberg", ["cnd: norm(x-z)"], {}, [{"premises": [INNER]}]),
    Row("inverse-power", ["cnd: 1+norm(x-z)"], {"a": "1/3"}, [{"a": "-1/1000"}, {"premises": [SQUARE]}]),
    Row("matern", [SQUARE], {"nu": "1/3"}, [{"nu": "0"}, BELOW, {"premises": ["cnd: 0*norm(x-z)^2"]}, CLOSED]),
    Row("matern-half-integer", [SQUARE], {"p": "3"}, [{"p": "1/2"}, BELOW]),
    *(Row(rule, [SQUARE], {}, [BELOW]) for rule in MONOTONE),
    *(Row(rule, [SQUARE], {}, [BELOW, {"premises": ["cnd: (max(x1,0)-max(z1,0))^2"]}]) for rule in RATIOS),
    Row("sech", [SQUARE], {"a": "1/2"}, [{"a": "-1/1000"}]),
    Row("power-increment", [SQUARE], {"a": "1/2"}, [{"a": "1.001"}, {"a": "0"}]),
    *(Row(rule, ["cnd: 1+norm(x-z)"], {}, [{"premises": [SQUARE]}]) for rule in ("log-increment", "logarithm")),
    Row("fractional-power", [SQUARE], {"a": "1"}, [{"a": "1.001"}, {"a": "-1/1000"}, BELOW]),
    Row("power", [INNER], {"m": "3"}, [{"m": "2.5"}, {"m": "-1"}]),
    *(Row(f"{f}-series", [INNER], {"terms": "3"}, [{"premises": [SQUARE]}]) for f in ("exp", "sinh", "cosh")),
    Row("bessel-series", [INNER], {"nu": "1", "terms": "3"}, [{"nu": "1/2"}, {"premises": [SQUARE]}]),
    Row("binomial-series", [INNER], {"a": "1/2", "terms": "2"}, [{"a": "-1/1000"}, CLOSED], domain="ball"),
    Row("root-series", [INNER], {"a": "1/2"}, [{"a": "1.001"}, {"a": "0"}, BEYOND], **CLOSED),
    *(Row(f"{f}-series", [INNER], {}, [CLOSED], domain="ball") for f in ("atanh", "log")),
    *(Row(f"{f}-series", [INNER], {}, [{"premises": ["psd: pi/2*dot(x,z)"]}], **CLOSED) for f in ("tan", "sec")),
    *(Row(rule, [INNER], {}, [BEYOND], **CLOSED) for rule in ("asin-series", "arc-cosine-1", "arc-cosine-2")),
    of_distance("askey", 3, [{"m": "1.999"}], m="2"),
    of_distance("wendland-2", 3, [{"m": "3.999"}], m="4"),
    of_distance("wendland-4", 3, [{"m": "5.999"}], m="6"),
    of_distance("wendland-6", 3, [{"m": "7.999"}], m="8"),
    of_distance("wu", 3, [{"l": "0"}], l="2", j="1"),
    of_distance("circular", 2),
    of_distance("b-spline", 1, [{"m": "0"}], m="3"),
    of_distance("bohman", 1),
    of_distance("wave", 3),
    of_distance("fejer", 3),
    of_distance("bessel-0", 2),
    of_distance("bessel", 4, [{"nu": "0.999"}], nu="1"),
    of_distance("damped-cosine", 2, [{"b": "1.001"}], b="1"),
    of_distance("polya", 1, [{"f": "1-t^1.001"}, {"f": "1+t"}, {"f": "1/t"}, {"f": "1-sign(t)/2"}], f="1-sqrt(t)"),
    of_distance(
        "bochner",
        3,
        [{"f": "(1-0.334*t)*exp(-t)"}, {"f": "exp(-t)*cos(0.58*t)"}, {"f": "exp(-t^2)-exp(-t)/10^9"}, {"f": "exp(t)"}],
        f="(1-t/3)*exp(-t)",
        d="3",
    ),
    Row(
        "gneiting",
        ["cnd: 1+(x2-z2)^2", "cnd: (x1-z1)^2", "psd: exp(-norm(x-z)^2)"],
        {"f": "exp(-t)"},
        [{"f": "exp(-t^2)"}, {"premises": ["cnd: (x2-z2)^2", "cnd: (x1-z1)^2", "psd: exp(-norm(x-z)^2)"]}],
    ),
    Row("gegenbauer", [], {"m": "4"}, [{"domain": "ball"}], 4, "sphere"),
    Row("great-circle", [], {"c": "1/pi"}, [{"c": "0.318"}, {"dim": 5}, {"domain": "ball"}], 4, "sphere"),
    of_feature("minimum", "nonnegative", {"f": "x-1/1000"}),
    of_feature("spline", "nonnegative", {"f": "x-1/1000"}, m="2"),
    of_feature("periodic-spline", "unit", {"f": "1.001*x"}, m="1"),
    of_feature("circle", "unit", {"f": "1.001*x"}),
    of_feature("euler-integral", "positive", {"domain": "nonnegative"}),
    of_feature("entropy", "positive", {"domain": "nonnegative"}),
    of_feature("superadditive-power", "nonnegative", {"a": "2.001"}, {"a": "0.999"}, {"domain": "real"}, a="3/2"),
    of_feature("pinned-power", "real", {"a": "2.001"}, {"a": "0"}, a="2"),
    of_feature("gauss-markov", "unit", {"q": "0.999-t"}, {"p": "t-1/1000"}, {"p": "(1-t)^2"}, p="t", q="1-t"),
    Row("bifractional", ["psd: 2*x*z"], {"f": "x^2", "a": "1/2"}, [{"a": "1.001"}, {"f": "0.999*x^2"}], 1),
    Row(
        "vanishing-limit",
        ["psd: x*z/(x+z)"],
        {"point": "x", "b": "x/2"},
        [{"b": "x"}, {"premises": ["psd: x*z/(x+z)^2"], "b": "1/4"}, {"point": "x-1"}, {"domain": "binary"}],
        1,
        "nonnegative",
    ),
]


def prepared(row):
    """The question and the rule's inputs, with the premises proved by the search."""
    question = KernelQuestion("1", row.dim, row.domain, [])
    prover = ProofSearch(question.kernel, "psd", question.proofs.search.example).provers[-1]
    prover.search.reach, read = 3, prover.space.setting.read
    data = {
        k: v if k == "domain" else list(map(read, v)) if isinstance(v, list) else read(v) for k, v in row.data.items()
    }
    premises = []
    for position, text in enumerate(row.premises):
        keys = {key: data[key] for key in ("index", "first", "last", "domain", "point") if key in data}
        inner = prover.inside(row.rule, position, **keys) if LAWS[row.rule].where else prover
        wanted, formula = text.split(": ")
        premises.append(inner.prove(wanted, inner.space.setting.read(formula)))
    assert all(premises)
    return question.kernel, (LAWS[row.rule], prover.space, premises, data)


def test_every_rule_has_a_row_a_statement_and_a_source():
    assert sorted(row.rule for row in ROWS) == sorted(RULES)
    assert all(rule.statement and rule.source for rule in RULES.values())


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.rule)
def test_a_conclusion_has_no_counterexample(row):
    kernel, inputs = prepared(row)
    theorem = derive(*inputs)
    if theorem.says.property != "psd":
        rule, data = (
            ("schoenberg", {}) if theorem.says.property == "cnd" else ("askey", {"m": kernel.setting.read("2")})
        )
        theorem = derive(LAWS[rule], theorem.space, [theorem], data)
    assert find_witness(replace(kernel, tree=theorem.tree), "quick") is None


@pytest.mark.parametrize("row", [row.changed(change) for row in ROWS for change in row.past], ids=lambda row: row.rule)
def test_a_rule_refuses_just_past_each_side_condition(row):
    with pytest.raises(Rejected):
        derive(*prepared(row)[1])
