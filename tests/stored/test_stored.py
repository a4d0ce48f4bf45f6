"""What users stored with a release opens in every later one. Never regenerate these files."""

import json
import re
from pathlib import Path

import pytest

import kernelproofs as kp
from kernelproofs import migration

HERE = Path(__file__).parent
RECORDS = json.loads((HERE / "records-1.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("record", RECORDS, ids=[record.get("id", record["claim"]) for record in RECORDS])
def test_a_record_of_format_1_replays(record):
    assert kp.replay(record)


LATER = [r for name in ("records-1-read", "records-2") for r in json.loads((HERE / f"{name}.json").read_text("utf-8"))]


@pytest.mark.parametrize("record", LATER, ids=lambda r: f"{r['version']}-{r.get('claim', r.get('kernel'))}")
def test_a_record_with_a_reading_version_replays(record):
    assert kp.replay(record)
    assert not kp.replay({**record, "status": "proved" if record["status"] == "refuted" else "refuted"})


def test_a_derivation_file_verifies():
    assert kp.verify(HERE / "derivation-1.kp", timeout=60)


@pytest.mark.parametrize("record", json.loads((Path(__file__).parent / "brackets-1.json").read_text(encoding="utf-8")))
def test_a_stored_bracket_is_still_a_factor(record, tmp_path):
    assert kp.replay(record)
    assert not kp.replay({**record, "status": "proved" if record["status"] == "refuted" else "refuted"})
    kp.write_report(tmp_path / "page.html", [record])
    assert "does not replay" not in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        (" definiteness strict", "belongs under 'kernel'"),
        (" points [0]", "belongs under 'shatters'"),
        (" expect refuted\n expect proved", "given twice"),
    ],
)
def test_a_derivation_with_a_stray_option_opens_with_a_warning(options, warning):
    with pytest.warns(UserWarning, match=warning):
        assert kp.verify(text=f"claim a: (a+b)[c] == a*c + b*c\n{options}")


READINGS = json.loads((HERE / "readings-1.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("record", READINGS["right"], ids=lambda record: record["claim"])
def test_a_right_verdict_replays_though_its_question_or_evidence_is_now_doubted(record):
    assert kp.replay(record)
    assert not kp.replay({**record, "status": "proved" if record["status"] == "refuted" else "refuted"})


@pytest.mark.parametrize("record", READINGS["wrong"], ids=lambda record: record["claim"])
def test_a_wrong_verdict_is_rejected_with_the_reason(record):
    assert re.search(
        "another reading|thin set|normal forms do not show|step does not state", str(migration.rejection(record))
    )
