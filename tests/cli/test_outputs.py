import json

import pytest
from typer.testing import CliRunner

from kernelproofs.cli.main import app
from tests.reports.reading import cards, parsed


def run(*args):
    return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


def shown(path):
    return [card.get("data-status") for card in cards(parsed(path.read_text(encoding="utf-8")))]


@pytest.mark.parametrize(
    ("args", "statuses"),
    [
        (["verify", "--only", "monomial-map", "--only", "monomial-map-is-quadratic"], ["proved", "refuted"]),
        (["prove", "sqrt(t)^2 == t", "--json"], ["unknown"]),
        (["psd", "-norm(x-z)"], ["refuted"]),
        (["features", "x*z", "--dim", "1"], ["feature map"]),
        (["shatter", "0,0 1,0 0,1"], ["proved"]),
    ],
)
def test_a_report_changes_neither_the_output_nor_the_exit_status(tmp_path, args, statuses):
    without, result = run(*args), run(*args, "--report", tmp_path / "out.html")
    assert (result.exit_code, result.output) == (without.exit_code, without.output)
    assert shown(tmp_path / "out.html") == statuses


def test_a_replay_reports_each_record_as_it_checked(tmp_path):
    record = json.loads(run("prove", "t + t == 2*t", "--json").output)
    (tmp_path / "in.json").write_text(json.dumps([record, record | {"claim": "t == 2*t"}]))
    assert run("replay", tmp_path / "in.json", "--report", tmp_path / "out.html").exit_code == 1
    assert shown(tmp_path / "out.html") == ["proved", "rejected"]


@pytest.mark.parametrize(
    "args",
    [["verify"], ["prove", "t == t"], ["psd", "rbf"], ["features", "x*z", "--dim", "1"], ["shatter", "0 1"], ["demo"]],
)
@pytest.mark.parametrize(("name", "cause"), [("absent/out.html", "no folder"), ("notes.kp", "ends in .html")])
def test_a_bad_path_is_refused_before_the_work(tmp_path, args, name, cause):
    result = run(*args, "--report", tmp_path / name)
    assert (result.exit_code, result.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("command", "option", "name"),
    [("verify", "--report", "a.html"), ("replay", "--report", "a.html"), ("shatter", "--plot", "a.svg")],
)
def test_an_input_is_not_overwritten_under_another_name(tmp_path, command, option, name):
    (tmp_path / "input").write_text("kept")
    (tmp_path / name).symlink_to("input")
    result = run(command, tmp_path / "input", option, tmp_path / name)
    assert (result.exit_code, (tmp_path / "input").read_text()) == (2, "kept")
    assert "would overwrite" in result.stderr


@pytest.mark.parametrize(
    ("args", "status", "drawn"),
    [
        (["psd", "-norm(x-z)"], 1, "weight"),
        (["shatter", "cube:2"], 1, "impossible"),
        (["shatter", "grid:3"], 1, "exact count"),
        (["features", "(c*dot(x,z))^2", "--dim", "2", "--param", "c=1/2"], 0, "<svg"),
    ],
)
def test_a_picture_is_drawn(tmp_path, args, status, drawn):
    assert run(*args, "--plot", tmp_path / "out.svg").exit_code == status
    assert drawn in (tmp_path / "out.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("args", "name", "status", "cause"),
    [
        (["psd", "rbf"], "a.png", 0, "no counterexample"),
        (["psd", "-1"], "a.doc", 2, "ends in .png"),
        (["features", "x*z", "--dim", "1"], "a.png", 2, "--dim 2"),
        (["features", "dot(x,z)", "--dim", "2"], "a.png", 2, "has 2"),
        (["features", "(c*dot(x,z))^2", "--dim", "2"], "a.png", 2, "--param c="),
    ],
)
def test_a_picture_that_is_not_drawn_says_why(tmp_path, args, name, status, cause):
    result = run(*args, "--plot", tmp_path / name)
    assert (result.exit_code, list(tmp_path.iterdir())) == (status, [])
    assert cause in result.stderr
