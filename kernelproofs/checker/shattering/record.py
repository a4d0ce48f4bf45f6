"""The rules of shattering, and the check of a record.

The question is `claim` (the kernel), `dim`, `domain`, `bias` and `points`. Given points come with `params`, and
with `labels` if one labeling is in question. The points "any" stand for every finite set of distinct points, and
come with `assume`. A proof is one `Step`. A witness has `labels`, and the `support` and `weights` of a dependency.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from flint import fmpq_mat

from kernelproofs.checker.kernel import record as kernel_record
from kernelproofs.checker.records import FORMAT_VERSION, Record, Rule, Step
from kernelproofs.checker.shattering import rank
from kernelproofs.checker.shattering.dependencies import ExactGram
from kernelproofs.checker.shattering.sample import PointSet, rational, rationals
from kernelproofs.checker.values import decided
from kernelproofs.formula import balls
from kernelproofs.formula.evaluate import Value, matrix
from kernelproofs.formula.instance import Point
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Node
from kernelproofs.rejection import Rejected, require

ANY = "any"

RULES = {
    rule.name: rule
    for rule in (
        Rule(
            "independent-features",
            "If the Gram matrix K, or K + 1 with a bias, is nonsingular, then some function of the kernel takes any "
            "given values on the points, so they are shattered.",
            "Linear algebra: a nonsingular system has a solution for every right-hand side",
        ),
        Rule(
            "strict-kernel-shatters",
            "A strictly positive definite kernel has a nonsingular Gram matrix on distinct points, so it shatters "
            "every finite set, with a bias or without.",
            "The definition of strict positive definiteness, and the rule independent-features",
        ),
        Rule(
            "separator",
            "A function sum a_j k(x, p_j) + b that has each point's label as its sign realises the labeling.",
            "The definition of a realised labeling",
        ),
        Rule(
            "dependency",
            "If weights c, not all zero, have sum c_i f(p_i) = 0 for every function f of the kernel, then no f has "
            "the sign of c_i at each p_i with c_i != 0, since that sum would be positive.",
            "The easy half of Gordan's theorem of the alternative (1873)",
        ),
    )
}


def check_record(record: Record) -> object:
    """Return only if the record's evidence establishes its status. Gives the embedded proof about a kernel, if any."""
    if record["points"] == ANY:
        require(record["status"] == "proved" and "labels" not in record, "of all finite sets, only a proof is checked")
        step = Step.from_dict(record["proof"])
        require(step.rule == "strict-kernel-shatters", "only a strictly positive definite kernel shatters every set")
        return _strict(step, {key: record[key] for key in ("claim", "dim", "domain", "assume")})
    sample = PointSet.from_record(record)
    if record["status"] == "refuted":
        witness = record["witness"]
        require(record.get("labels", witness["labels"]) == witness["labels"], "the witness has another labeling")
        _dependency(sample, _labels(sample, witness["labels"]), witness)
        return None
    step = Step.from_dict(record["proof"])
    if step.rule == "separator":
        require("labels" in record, "a separator realises only one labeling")
        _separator(sample, _labels(sample, record["labels"]), step.data)
        return None
    if "labels" in record:
        _labels(sample, record["labels"])
    require(len(set(sample.points)) == len(sample), "a point is repeated")
    if step.rule == "strict-kernel-shatters":
        return _strict(step, strict_question(sample.formula, sample.instance.n, record["domain"]))
    require(step.rule == "independent-features", f"{step.rule} is not a rule that proves shattering")
    require(len(rank.independent(sample).points) == len(sample), "the Gram matrix is not shown to be nonsingular")
    return None


def strict_question(formula: Node, dim: int, domain: str) -> Record:
    """The question whose proof of strict positive definiteness covers a kernel at given parameter values."""
    return {"claim": show(formula), "dim": dim, "domain": domain, "assume": []}


def _strict(step: Step, question: Record) -> object:
    inner = step.data["record"]
    expected = {**question, "version": FORMAT_VERSION, "kind": "kernel", "status": "proved", "definiteness": "strict"}
    require(all(inner[key] == value for key, value in expected.items()), "the embedded proof is of another claim")
    return kernel_record.check_record(inner)


def _labels(sample: PointSet, labels: object) -> list[int]:
    if not isinstance(labels, list) or len(labels) != len(sample) or not all(label in (-1, 1) for label in labels):
        raise Rejected("a labeling gives each point 1 or -1")
    return labels


def _support(sample: PointSet, support: object) -> list[int]:
    if not isinstance(support, list) or not all(type(index) is int and 0 <= index < len(sample) for index in support):
        raise Rejected("a support lists positions of points, from 0")
    require(len(set(support)) == len(support), "a support lists no point twice")
    return support


def _separator(sample: PointSet, labels: list[int], data: Record) -> None:
    support, weights, offset = _support(sample, data["support"]), rationals(data["weights"]), rational(data["offset"])
    require(len(weights) == len(support) > 0, "each point of the support needs one weight")
    require(sample.bias or not offset, "there is no offset without a bias")

    def signs() -> list[int]:
        values = _times(sample.values(range(len(sample)), support), weights)
        return [balls.sign(value + balls.exact(offset)) for value in values]

    require(decided(signs) == labels, "the function does not have the labels as its signs")


def _dependency(sample: PointSet, labels: list[int], witness: Record) -> None:
    support = _support(sample, witness["support"])
    require(support, "a dependency needs a point")
    if witness["weights"] is None:
        signs = [sign * labels[support[-1]] for sign in ExactGram(sample).circuit_signs(support)]
    else:
        weights = rationals(witness["weights"])
        signs = [(weight > 0) - (weight < 0) for weight in weights]
        _require_zero(sample, dict(zip(support, weights, strict=True)))
    require(signs == [labels[index] for index in support], "the labels are not the signs of the weights")


def _require_zero(sample: PointSet, weights: dict[int, Fraction]) -> None:
    totals, places = defaultdict[Point, Fraction](Fraction), dict[Point, int]()
    for index, weight in weights.items():
        totals[sample.points[index]] += weight
        places[sample.points[index]] = index
    support, merged = [places[point] for point in totals if totals[point]], [*filter(None, totals.values())]
    require(not sample.bias or sum(merged) == 0, "with a bias the weights must add up to 0")
    if not support:
        return
    rows = decided(lambda: sample.values(support))
    if isinstance(rows, fmpq_mat):
        require(not any(_times(rows.transpose(), merged)), "the weights are not a dependency")
    else:
        ExactGram(sample).require_zero(support, merged)


def _times(values: Value, weights: Sequence[Fraction]) -> list[Value]:
    return list((values * type(values)(matrix([[balls.exact(weight)] for weight in weights]))).entries())
