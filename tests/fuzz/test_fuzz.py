"""Whatever the input, a reader gives an answer or a short `InputError`. FUZZ_SEEDS=1000 makes a longer run."""

import json
import os
from random import Random

import pytest
from typer.testing import CliRunner

import kernelproofs as kp
from kernelproofs.cli.main import app
from tests.fuzz import calls, inputs

SEEDS = range(int(os.environ.get("FUZZ_SEEDS", "25")))
QUESTION = ("claim", "dim", "domain", "assume", "status", "vectors", "matrices", "points", "params", "bias")


def outcome(function, arguments, **options):
    try:
        return function(**arguments, **options)
    except kp.InputError as error:
        return error


@pytest.mark.parametrize("call", [calls.prove, calls.check_psd, calls.feature_map, calls.shatters, calls.verify])
def test_a_question_gets_an_answer_or_a_short_error(call):
    for seed in SEEDS:
        result = outcome(*call(Random(seed)), timeout=0.02)
        if isinstance(result, kp.InputError):
            assert 0 < len(str(result)) < 3000, seed
        elif call is not calls.feature_map and call is not calls.verify and result.status != "unknown":
            assert kp.replay(json.loads(json.dumps(result.to_dict()))), seed


def test_a_count_is_possible_or_refused():
    for seed in SEEDS:
        result = outcome(*calls.count_labelings(Random(seed)))
        assert isinstance(result, kp.InputError) or 0 <= result <= 2 ** len(calls.POINTS), seed


def test_a_damaged_record_replays_only_if_it_is_still_true():
    outcomes = set()
    for source in map(Random, range(6 * len(SEEDS))):
        original = source.choice(inputs.RECORDS)
        record = inputs.damaged(source, original)
        result = outcome(kp.replay, {"record": record}, timeout=0.2)
        outcomes.add(result if isinstance(result, bool) else "newer")
        if result is True and any(record.get(key) != original.get(key) for key in QUESTION):
            assert not calls.contradicted(record, timeout=0.2), record
    assert outcomes >= {True, False}


def test_the_replay_command_ends_cleanly_on_corrupted_bytes(tmp_path):
    path = tmp_path / "record.json"
    for source in map(Random, SEEDS):
        path.write_bytes(inputs.corrupted(source, json.dumps(source.choice(inputs.RECORDS)).encode()))
        result = CliRunner().invoke(app, ["replay", str(path)])
        assert result.exit_code in (0, 1, 2)
        assert result.exception is None or isinstance(result.exception, SystemExit)
