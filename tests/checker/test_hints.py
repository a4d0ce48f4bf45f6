"""A record is accepted on its own hints, with no search. A wrong hint gains nothing."""

import json
import random
import subprocess
import sys
from functools import partial

import pytest

import kernelproofs as kp
from kernelproofs.algebra import conditions
from kernelproofs.algebra.hints import Adviser, advised_by
from kernelproofs.checker.interface import check_record
from kernelproofs.formula.claim import read_claim
from kernelproofs.rejection import Rejected
from kernelproofs.search.adviser import Recorder
from tests.identities.cases import from_line

NEED_HINTS = {
    "multipliers": "T | a + c <= b + d | | a <= b; c <= d",
    "completion": "T | inv(inv(A) + inv(B)) == A*inv(A + B)*B | A:spd B:spd",
    "determinant": "T | det(inv(A) + inv(B))*det(A)*det(B) == det(A + B) | A:spd B:spd",
    "thin set": "T | (t^2 - 1)/(t - 1) == t + 1",
}
# Each false claim has the normal forms of a true one, but weaker assumptions, so the true one's hints reach it.
WEAKENED = [
    ("T | a + c <= b + d | | a <= b; c <= d", "F | a + c <= b + d | | a <= b"),
    ("T | a + c < b + d | | a < b; c <= d", "F | a + c < b + d | | a <= b; c <= d"),
    ("T | a*c <= b*c | | a <= b; c >= 0", "F | a*c <= b*c | | a <= b"),
    ("T | A*B*B == B*B*A | A:general B:general | A*B == B*A", "F | A*B*B == B*B*A | A:general B:general"),
    ("T | det(A + B) > 0 | A:spd B:spd", "F | det(A + B) > 0 | A:spd B:symmetric"),
]


def on_hints(hints, work):
    return advised_by(Adviser(hints), work)


def holds(line):
    _, text, context = from_line(line)
    claim = read_claim(text, **context)
    setting = claim.setting
    return conditions.holds(claim.tree, conditions.scope(setting.dim, setting.kinds, setting.conditions))


@pytest.mark.parametrize("line", NEED_HINTS.values(), ids=NEED_HINTS)
def test_the_checker_needs_the_hints_and_nothing_else(line):
    _, claim, context = from_line(line)
    record = json.loads(json.dumps(kp.prove(claim, **context, timeout=60).to_dict()))
    assert on_hints(record["hints"], partial(check_record, record))
    with pytest.raises(Rejected):
        on_hints({}, partial(check_record, record))
    assert kp.replay({**record, "hints": {}}), "lost hints are searched for again"


@pytest.mark.parametrize(("true", "false"), WEAKENED)
def test_the_hints_of_a_true_claim_do_not_show_a_false_one(true, false):
    hints = {}
    assert advised_by(Recorder(hints), partial(holds, true))
    assert hints
    assert on_hints(hints, partial(holds, true))
    assert not on_hints(hints, partial(holds, false))


class Meddler(Adviser):
    """Follows the hints of other claims, with their numbers changed, whatever it is asked."""

    def __init__(self, hints, seed):
        self.hints, self.random = hints, random.Random(seed)

    def changed(self, part):
        if isinstance(part, list):
            return list(map(self.changed, part))
        return self.random.randint(-2, 2) if isinstance(part, int) and self.random.random() < 0.5 else part

    def advise(self, inquiry):
        for hint in self.random.choices(self.hints, k=4):
            try:
                inquiry.follow(self.changed(hint))
            except (LookupError, TypeError, ValueError):
                continue


@pytest.mark.parametrize(("true", "false"), WEAKENED)
def test_no_hint_shows_a_false_claim(true, false):
    found = {}
    advised_by(Recorder(found), partial(holds, true))
    hints = [hint for listed in found.values() for hint in listed]
    assert not any(advised_by(Meddler(hints, seed), partial(holds, false)) for seed in range(30))


@pytest.mark.parametrize(
    "ask",
    [
        lambda: kp.check_psd("exp(-norm(x-z)^2/(2*sigma^2))"),
        lambda: kp.shatters_every_set("rbf", assume=["gamma > 0"]),
        lambda: kp.feature_map("(dot(x,z) + a - b)^2", dim=2, assume=["a > b"]),
        lambda: kp.feature_map("exp(-norm(x-z)^2)", dim=1, order=3, radius=1),
    ],
)
def test_each_kind_of_record_carries_its_hints(ask):
    record = json.loads(json.dumps(ask().to_dict()))
    assert on_hints(record["hints"], partial(check_record, record))


def test_a_process_that_loads_no_search_accepts_new_records():
    lines = [*NEED_HINTS.values(), "T | sum(r^(2*k + 1)/(2*k + 1), k, 0, oo) == log((1 + r)/(1 - r))/2 | | -1 < r < 1"]
    records = [kp.prove(claim, **context, timeout=60).to_dict() for _, claim, context in map(from_line, lines)]
    code = """
import json, sys
from kernelproofs.algebra.hints import Adviser, advised_by
from kernelproofs.checker.interface import check_record

for record in json.load(sys.stdin):
    advised_by(Adviser(record["hints"]), lambda: check_record(record))
assert "kernelproofs.search" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], input=json.dumps(records), text=True, check=True)
