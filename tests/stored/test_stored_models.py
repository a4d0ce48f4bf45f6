"""Model files that a release wrote open in every later one. Never regenerate these files."""

import json
from pathlib import Path

import pytest
from sklearn.pipeline import Pipeline
from typer.testing import CliRunner

import kernelproofs as kp
from kernelproofs.cli.main import app

HERE = Path(__file__).parent
CASES = [case for path in sorted(HERE.glob("models-*.json")) for case in json.loads(path.read_text(encoding="utf-8"))]


@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_a_stored_model_predicts_as_it_did(case):
    model = kp.load(HERE / case["file"])
    assert bool((model[-1] if isinstance(model, Pipeline) else model).verdict_) == case["proved"]
    assert model.predict(case["X"]).tolist() == pytest.approx(case["predictions"], abs=1e-12)
    if "decisions" in case:
        assert model.decision_function(case["X"]).ravel().tolist() == pytest.approx(case["decisions"], abs=1e-12)
    if "data" in case:
        files = [str(HERE / case["file"]), str(HERE / case["data"])]
        assert CliRunner().invoke(app, ["predict", *files]).stdout.split() == case["printed"]
        assert CliRunner().invoke(app, ["certify", *files]).exit_code == 0
