import copy
import json
import pickle

import joblib
import pytest

import kernelproofs as kp
from kernelproofs.explanation.sentences import Written, say
from kernelproofs.formula.parser import parse

DEEP = "t" + "/t" * 120


def test_a_sentence_is_its_text_and_keeps_its_parts():
    tree = parse("a+b")
    sentence = say("{} or $c$, {}", tree, say("not {}", "$d$"))
    assert sentence == "a + b or c, not $d$"
    assert [part for part in sentence.parts if not isinstance(part, str)] == [tree, Written("c")]


@pytest.mark.parametrize(
    "ask",
    [
        lambda: kp.prove("abs(t)/t == 1"),
        lambda: kp.prove(f"{DEEP} == {DEEP}"),
        lambda: kp.check_psd("sin(x - z)/(x - z)", 1),
        lambda: kp.check_psd("max(1 - norm(x - z), 0)"),
        lambda: kp.shatters([0, 1, 2]),
        lambda: kp.shatters_every_set("exp(-norm(x - z)^2/s^2)"),
    ],
)
def test_a_verdict_is_a_plain_value(ask, tmp_path):
    verdict = ask()
    joblib.dump(verdict, tmp_path / "verdict")
    for twin in (pickle.loads(pickle.dumps(verdict)), copy.deepcopy(verdict), joblib.load(tmp_path / "verdict"), ask()):
        assert twin == verdict
        assert twin._repr_html_() == verdict._repr_html_()
    assert joblib.hash(verdict)
    assert all(isinstance(line, str) for line in (*verdict.reading, *verdict.argument, *verdict.notes))
    # A pickle would name any class of ours that is left in the record.
    assert b"kernelproofs" not in pickle.dumps(verdict.to_dict())
    assert json.loads(json.dumps(verdict.to_dict())) == verdict.to_dict()
