import pytest

import kernelproofs as kp
from kernelproofs.checker.shattering.record import RULES
from kernelproofs.search.acceptance import objection
from tests.capacity.reference import SQUARE, TRIANGLE

VERDICTS = {
    "triangle": lambda: kp.shatters(TRIANGLE),
    "square": lambda: kp.shatters(SQUARE),
    "separator": lambda: kp.realises(SQUARE, [1, 1, 1, -1]),
    "obstruction": lambda: kp.realises(SQUARE, [1, -1, -1, 1]),
    "circle": lambda: kp.shatters(range(4), "cos(x - z)"),
    "scaled": lambda: kp.shatters(SQUARE, "pi*dot(x,z)"),
    "strict": lambda: kp.shatters(range(40), "rbf"),
    "every": lambda: kp.shatters_every_set("rbf", assume=["gamma > 0"]),
}
LINE = [["0", "0"], ["1", "1"], ["2", "2"]]
INDEPENDENT = {"rule": "independent-features", "claim": "", "premises": [], "data": {}}


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("triangle", {"status": "refuted"}),
        ("triangle", {"points": LINE}),
        ("triangle", {"points": [*LINE[:2], LINE[0]]}),
        ("triangle", {"points": []}),
        ("triangle", {"points": "any", "assume": []}),
        ("triangle", {"bias": False}),
        ("triangle", {"bias": "false"}),
        ("triangle", {"claim": "-dot(x,z)"}),
        ("triangle", {"claim": "x1*z1"}),
        ("triangle", {"claim": "dot(x,z) + x1"}),
        ("triangle", {"domain": "positive"}),
        ("triangle", {"dim": 3}),
        ("triangle", {"proof": {**INDEPENDENT, "rule": "dependency"}}),
        ("square", {"status": "proved", "proof": INDEPENDENT}),
        ("square", {"claim": "(dot(x,z)+1)^2"}),
        ("square", {"claim": "dot(x,z) + exp(-norm(x-z)^2)/10^3000"}),
        ("square", {"labels": [1, 1, 1, 1]}),
        ("separator", {"labels": [1, -1, -1, 1]}),
        ("separator", {"bias": False}),
        ("obstruction", {"labels": [1, 1, 1, -1]}),
        ("circle", {"claim": "cos(x - z) + x*z/10^3000"}),
        ("scaled", {"claim": "pi*dot(x,z) + pi*dot(x,z)^2/10^3000"}),
        ("strict", {"params": {"gamma": "0"}}),
        ("strict", {"params": {"gamma": 1}}),
        ("strict", {"claim": "gamma*x*z"}),
        ("strict", {"points": [["1"], ["2/2"]]}),
        ("every", {"assume": []}),
        ("every", {"claim": "linear"}),
        ("every", {"status": "refuted"}),
    ],
)
def test_a_record_does_not_replay_for_another_question(name, changes):
    record = VERDICTS[name]().to_dict()
    assert objection(record) is None
    assert not kp.replay({**record, **changes})


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("square", {"labels": [1, 1, 1, -1]}),
        ("square", {"labels": [1, -1, -1]}),
        ("square", {"weights": ["0"] * 4, "labels": [0] * 4}),
        ("square", {"weights": ["2", "-1", "-1", "1"]}),  # a dependency only without the bias
        ("square", {"support": [], "weights": []}),
        ("square", {"support": [0, 0], "weights": ["1", "-1"]}),
        ("square", {"support": [0, -4], "weights": ["1", "-1"]}),
        ("square", {"support": [0, 1, 2], "weights": None}),
        ("circle", {"labels": [1, 1, -1, -1]}),
        ("circle", {"support": [0]}),
        ("circle", {"support": [1, 2, 3]}),
    ],
)
def test_a_forged_witness_does_not_replay(name, changes):
    record = VERDICTS[name]().to_dict()
    assert not kp.replay({**record, "witness": {**record["witness"], **changes}})


def test_a_separator_proves_nothing_about_other_labelings():
    record = VERDICTS["separator"]().to_dict()
    del record["labels"]
    assert "only one labeling" in objection(record)


def test_the_embedded_proof_must_be_strict_and_must_replay():
    record = {**VERDICTS["every"]().to_dict(), "assume": []}
    weaker = kp.check_psd("rbf").to_dict()
    for inner in (weaker, {**weaker, "definiteness": "strict"}):
        record["proof"]["data"]["record"] = inner
        assert not kp.replay(record)


def test_every_proof_names_a_listed_rule():
    records = [verdict().to_dict() for verdict in VERDICTS.values()]
    assert {record["proof"]["rule"] if "proof" in record else "dependency" for record in records} == set(RULES)


def test_a_record_about_an_asymmetric_kernel_replays_only_if_it_is_true():
    """Adding z1 shifts each f = sum a_j k(., p_j) + b by a constant. Adding x1*x2 gives f a new feature."""
    record = VERDICTS["square"]().to_dict()
    assert kp.replay(record | {"claim": "dot(x,z) + z1"})
    assert not kp.replay(record | {"claim": "dot(x,z) + x1*x2"})
