"""Random proofs of random claims, made without the search. What the rules accept must hold by mpmath.

Many laws here are true only under a side condition, and some never are.
"""

import random
import re
from collections import Counter
from fractions import Fraction
from itertools import product

import mpmath as mp
import pytest

from kernelproofs.algebra.conditions import denominators
from kernelproofs.checker.records import Step
from kernelproofs.formula.claim import read_claim
from kernelproofs.formula.printer import show
from kernelproofs.opinion import identities
from kernelproofs.search.acceptance import objection
from tests.checker.identity import reference

# In a law, a and b stand for scalars, u and v for vectors, and P and Q for matrices.
PARTS = {
    "ab": "s; t; s; t; 2; (-1); (a + b); (a - b); (a*b); (a^2); exp(a); abs(a); (1/a); sqrt(a)",
    "uv": "x; z; x; z; (u + v); (P*u); (s*u)",
    "PQ": "A; B; S; A; S; I; (P + Q); (P*Q); transpose(P); (u*transpose(v)); (t*P); inv(S)",
}
LAWS = """
sqrt(a^2) == a; sqrt(a^2) == abs(a); sqrt(a)^2 == a; sqrt(a*b) == sqrt(a)*sqrt(b); abs(a*b) == abs(a)*abs(b)
log(a*b) == log(a) + log(b); log(a^2) == 2*log(a); exp(log(a)) == a; (a^2)^(3/2) == a^3; a^b*a == a^(b + 1)
a/a == 1; (a^2 - b^2)/(a - b) == a + b; abs(a)/a == sign(a); sign(a)^2 == 1; max(a, b) + min(a, b) == a + b
max(a, b) == a; abs(a) == a; abs(a + b) <= abs(a) + abs(b); a^2 > 0; a^2 + b^2 >= 2*a*b; a*b >= 0; a != b; a < b
a^2 >= a; 1/a > 0; exp(a) > 1; cos(a)^2 + sin(a)^2 == 1; sin(atan(a)) == a/sqrt(1 + a^2); asin(sin(a)) == a
diff(a*b, t) == diff(a, t)*b + a*diff(b, t); diff(abs(a), t) == diff(a, t); diff(a^2, t) == 2*a*diff(a, t)
sum(k, k, 1, m) == m*(m + 1)/2; sum(a, k, 0, m) == (m + 1)*a; sum(a^2 + 1, k, 1, m) > 0; sum(k^2*a^2, k, 1, m) >= 0
""".strip()
MATRIX_LAWS = """
transpose(P*Q) == transpose(Q)*transpose(P); transpose(P*Q) == transpose(P)*transpose(Q); P*Q == Q*P
trace(P*Q) == trace(Q*P); trace(P*Q*A) == trace(Q*P*A); det(P*Q) == det(P)*det(Q); det(s*P) == s^n*det(P)
inv(P*Q) == inv(Q)*inv(P); inv(P)*P == I; det(I + P*Q) == det(I + Q*P); det(P) > 0; det(P*transpose(P)) >= 0
det(P + u*transpose(v)) == det(P)*(1 + dot(v, inv(P)*u)); dot(u, P*v) == dot(v, transpose(P)*u); dot(u, P*u) >= 0
dot(u, P*v) == dot(v, P*u); dot(u, u) > 0; dot(u, v)^2 <= dot(u, u)*dot(v, v); norm(s*u) == s*norm(u)
transpose(u)*v*P == dot(u, v)*P; trace(transpose(u)*v*P) == dot(u, v)*trace(P); trace(transpose(u)*v*I) == dot(u, v)
norm(u/norm(u)) == 1; trace(P*transpose(P)) >= 0; trace(P*Q) >= 0; diff(t*P*Q, t) == P*Q
""".strip()
NUMBERS = [Fraction(text) for text in ("-2", "-1", "-1/2", "0", "1/4", "1/2", "1", "3")]
ASSUMED = [[], [], ["s > 0", "t > 0"], ["s >= 0", "t >= 0"], ["s < 0", "t >= 1"], ["s > t"], ["s == 2*t"], ["s*t == 0"]]
ASSUMED += [["0 < t", "t < 1", "s != 0"], ["s >= t", "t > 0"]]
DECLARED = {"dim": "n", "vectors": ["x", "z"], "matrices": {"A": "general", "B": "invertible", "S": "spd"}}


class Builder:
    """Each method gives a claim and a step that may or may not prove it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.on_reals, self.on_count = self.random.choice(ASSUMED), self.random.choice([[], ["m >= 0"], ["m >= 1"]])
        self.assume = [*self.on_reals, "m integer", *self.on_count]

    def pick(self, options):
        return self.random.choice(re.split(r"; |\n", options))

    def filled(self, text, depth=2):
        def part(letter):
            options = re.split("; ", next(parts for key, parts in PARTS.items() if letter in key))
            return self.filled(self.random.choice(options if depth else options[:4]), depth - 1)

        parts = {letter: part(letter) for letter in sorted(set(re.findall(r"\b[abuvPQ]\b", text)))}
        return re.sub(r"\b[abuvPQ]\b", lambda found: parts[found[0]], text)

    def step(self, claim, depth=0):
        """By normal forms, under up to two random splits into cases."""
        if depth and self.random.random() < 0.08:
            return Step("contradiction", claim)
        if depth > 1 or self.random.random() < 0.55:
            return Step("algebra", claim)
        relations = self.pick(">= <; > <=; > == <; != ==; > <; >=; == >").split()
        data = {"on": self.pick("s; t; t; s - t; s*t; m"), "relations": relations}
        return Step("cases", claim, tuple(self.step(claim, depth + 1) for _ in relations), data)

    def scalars(self):
        return (claim := self.filled(self.pick(LAWS), self.random.choice((0, 1, 2)))), self.step(claim)

    def matrices(self):
        return (claim := self.filled(self.pick(MATRIX_LAWS), self.random.choice((0, 1)))), self.step(claim, 1)

    def each_part(self):
        parts = [(claim := self.filled(self.pick(LAWS), 0), self.step(claim)) for _ in range(2)]
        claim = " and ".join(text for text, _ in parts)
        return claim, Step("each-part", claim, tuple(step for _, step in parts))

    def induction(self):
        start, first = self.random.choice((-1, 0, 0, 1, 1)), self.pick("0; 1; 1")
        claim = self.pick(
            f"sum(2^k, k, {first}, m) == 2^(m + 1) - 1 - {first}; prod(k, k, 1, m) == factorial(m); 2^m >= {first}; "
            f"(1 - t)*sum(t^k, k, 0, m) == 1 - t^(m + 1); 2^m > m + {first}; s*m >= 0; prod(2, k, {first}, m) == 2^m"
        )
        goals = (re.sub(r"\bm\b", value, claim) for value in (f"({start})", "(m + 1)"))
        return claim, Step(
            "induction", claim, tuple(Step("algebra", goal) for goal in goals), {"on": "m", "from": start}
        )

    def constant_difference(self):
        left, right = self.pick(
            "atan(t) + atan(1/t), pi/2; asin(t/sqrt(1 + t^2)), atan(t); log(t^2), 2*log(t); abs(t), t; sign(t), 1; "
            "atan(2*t/(1 - t^2)), 2*atan(t); (t + s)^2, t^2 + 2*s*t + s^2; (t + s)^2, t^2 + 2*s*t"
        ).split(", ")
        claim, at = f"{left} == {right}", self.pick("0; 1; 1/2; -1")
        goals = f"diff({left}, t) == diff({right}, t)", re.sub(r"\bt\b", f"({at})", claim)
        steps = tuple(Step("algebra", goal) for goal in goals)
        return claim, Step("constant-difference", claim, steps, {"on": "t", "at": at})

    def antiderivative(self):
        body, primitive = self.pick(
            "w, w^2/2; w, w^2; 1/w, log(w); 1/w^2, -1/w; exp(s*w), exp(s*w)/s; 1/(1 + w^2), atan(w); "
            "sqrt(w), 2*w^(3/2)/3; abs(w), w^2/2; cos(m*w), sin(m*w)/m"
        ).split(", ")
        low, high = self.pick("0; 1; s; -1"), self.pick("t; 2; 1")
        ends = (re.sub(r"\bw\b", f"({end})", primitive) for end in (high, low))
        claim = "integral({}, w, {}, {}) == ({}) - ({})".format(body, low, high, *ends)
        data = {"antiderivative": primitive, "everywhere": self.random.random() < 0.5}
        return claim, Step("algebra", claim, (Step("antiderivative", claim, (), data),))

    def record(self, kind):
        claim, step = getattr(self, kind)()
        divisors = dict.fromkeys(map(show, denominators(read_claim(claim, **DECLARED, assume=self.assume).tree)))
        excluded = [text for text in divisors if self.random.random() < 0.7]
        points = self.points()
        example = next((p for p in points if all(is_nonzero(text, p) for text in excluded)), points[0])
        data = {"excluded": excluded, "example": written(example), "given": self.assume}
        proof = Step("assumptions", claim, (step,), data).to_dict()
        question = {"claim": claim, **DECLARED, "assume": self.assume}
        return {"version": 2, "kind": "identity", "status": "proved", **question, "proof": proof}, points

    def points(self):
        pairs = self.random.sample(list(product(NUMBERS, NUMBERS)), len(NUMBERS) ** 2)
        found = []
        for s, t in pairs:
            counts = [m for m in (-2, -1, 0, 0, 1, 2, 3, 5) if all(eval(c, {"m": m}) for c in self.on_count)]
            point = {"s": s, "t": t, "m": self.random.choice(counts)}
            if len(found) < 16 and all(eval(condition, dict(point)) for condition in self.on_reals):
                found.append(point | self.arrays((2, 1, 3, 4)[len(found) % 4]))
        return found

    def arrays(self, n):
        def rows(columns):
            return [[self.random.randint(-2, 2) for _ in range(columns)] for _ in range(n)]

        root, lopsided = rows(n), rows(n)
        spd = [[sum(map(int.__mul__, root[r], root[c])) + (r == c) for c in range(n)] for r in range(n)]
        for k in range(n):
            lopsided[k][k] = self.random.choice((-9, 9))
        return {"n": n, "x": rows(1), "z": rows(1), "A": rows(n), "B": lopsided, "S": spd}


def written(point):
    values = {name: str(point[name]) for name in "stm"} | {name: [str(row[0]) for row in point[name]] for name in "xz"}
    return {"n": point["n"], "values": values | {name: [list(map(str, row)) for row in point[name]] for name in "ABS"}}


def numerical(point):
    values = {name: mp.matrix(v) if isinstance(v, list) else mp.mpf(float(v)) for name, v in point.items()}
    return values | {"I": mp.eye(point["n"])}


def is_nonzero(text, point):
    try:
        return reference.holds(f"{text} != 0", numerical(point))
    except ArithmeticError:
        return False


@pytest.mark.parametrize(
    ("kind", "count", "least"),
    [
        ("scalars", 160, 50),
        ("matrices", 100, 35),
        ("each_part", 60, 10),
        ("induction", 60, 10),
        ("constant_difference", 100, 12),
        ("antiderivative", 80, 12),
    ],
)
def test_what_the_rules_accept_is_true(kind, count, least, monkeypatch):
    second_opinion, tally, accepted = identities.confirm_proof, Counter(), []
    monkeypatch.setattr(identities, "confirm_proof", accepted.append)
    for seed in range(count):
        record, points = Builder(f"{kind} {seed}").record(kind)
        if objection(record) is not None:
            tally["rejected"] += 1
            continue
        excluded = record["proof"]["data"]["excluded"]
        allowed = [point for point in points if all(is_nonzero(text, point) for text in excluded)]
        for point, part in product(allowed, record["claim"].split(" and ")):
            assert reference.holds(part, numerical(point)), (record["claim"], record["assume"], point)
        tally["confirmed"] += bool(allowed)
        second_opinion(accepted[-1])  # it must not object to a true claim
    assert min(tally["confirmed"], tally["rejected"]) >= least
