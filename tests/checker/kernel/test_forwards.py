"""Theorems that are built forwards hold numerically, by a reference in mpmath, and pass the second opinion."""

import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np

from kernelproofs.checker.kernel.record import CheckedKernel
from kernelproofs.checker.kernel.space import Space
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel_trees import negated
from kernelproofs.opinion import kernels
from tests.checker.kernel.forwards import PLACES, Grower, theorems, world
from tests.checker.kernel.test_rules import ROWS
from tests.codegen.reference import mp, value_at

POINTS = 5


def point_in(domain, n, draw):
    entries = [mp.mpf(draw.choice([0, 1, -1, draw.uniform(-2, 2), draw.uniform(-2, 2)])) for _ in range(n)]
    sizes, length = [abs(entry) for entry in entries], mp.norm(entries)
    match domain:
        case "nonnegative" | "positive":
            return [size + (0.01 if domain == "positive" else 0) for size in sizes]
        case "unit":
            return [min(size, 1) for size in sizes]
        case "binary":
            return [int(entry > 0) for entry in entries]
        case "ball":
            return [entry / (length + 0.05) for entry in entries]
        case "sphere" | "simplex" if not length:
            return point_in(domain, n, draw)
        case "sphere":
            return [entry / length for entry in entries]
        case "simplex":
            return [size / sum(sizes) for size in sizes]
    return entries


def fault(theorem, kernel, own, draw):
    """What is wrong with the theorem at one random instance: None for nothing, or "undecided"."""
    # The reference takes a multiple of a vector of length 1 for a number.
    has_multiples = any(part.children and part.shape != (1, 1) and part.op == "*" for part in kernel.tree.walk())
    n = draw.choice([2, 3, 5] if has_multiples else [1, 2, 3, 5]) if kernel.dim == "n" else kernel.dim
    a = draw.choice(own.values)
    points = [point_in(kernel.domain, n, draw) for _ in range(POINTS)]
    values = [value_at(kernel, {"a": a}, x, z) for x in points for z in points]
    if not all(mp.isfinite(value) and abs(mp.im(value)) < 1e-20 for value in values):
        return "it has no real value"
    if max(map(abs, values)) > 1e100:
        return "undecided"
    gram = np.array([float(mp.re(value)) for value in values]).reshape(POINTS, POINTS)
    slack = 1e-10 * (1 + abs(gram).max())
    centring = np.eye(POINTS) - 1 / POINTS
    if abs(gram - gram.T).max() > slack:
        return "it is not symmetric"
    if np.linalg.eigvalsh(gram if theorem.says.property == "psd" else -centring @ gram @ centring)[0] < -slack:
        return "it is not definite"
    return None


def checked(seeds, attempts):
    """The rule of each theorem that the reference decided. Fails at a false theorem."""
    for seed in seeds:
        draw = random.Random(seed)
        for theorem, kernel, own in theorems(seed, attempts):
            if theorem.says.property == "arc":
                continue
            found = fault(theorem, kernel, own, draw)
            assert found in (None, "undecided"), (found, seed, theorem.law.rule.name, kernel.tree)
            second_opinion(theorem, kernel, own)
            if found is None:
                yield theorem.law.rule.name


def second_opinion(theorem, kernel, own):
    kind = "conditional" if theorem.says.property == "cnd" else "strict" if theorem.says.strict else "psd"
    kernel = replace(kernel, tree=negated(kernel.tree)) if kind == "conditional" else kernel
    example = Instance(kernel, 2 if kernel.dim == "n" else kernel.dim, {"a": Fraction(own.values[-1])})
    kernels.confirm_proof(CheckedKernel(kernel, kind, theorem, example, []))


def test_theorems_that_are_built_forwards_hold():
    rules = Counter(checked(range(len(PLACES)), 44))
    assert rules.total() >= 200
    assert len(rules) >= 45


def test_each_key_that_a_rule_reads_is_drawn():
    grower = Grower(Space.of(world(0).kernel), random.Random(0))
    for row in ROWS:
        assert set(row.data) <= {key for _ in range(40) for key in grower._data(row.rule)}, row.rule
