import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kernelproofs.cli.main import app
from tests.capacity.reference import HIDDEN_RANK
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


def test_an_undecided_count_still_gives_the_verdict_and_its_page(tmp_path):
    outputs = "--report", tmp_path / "out.html", "--plot", tmp_path / "out.png"
    result = run("shatter", "1/7 2/7 3/7 3/7", "--kernel", HIDDEN_RANK, "--no-bias", "--json", *outputs)
    record = json.loads(result.stdout)
    assert (result.exit_code, record["status"], record["count"]) == (3, "refuted", None)
    assert shown(tmp_path / "out.html") == ["refuted"]
    assert "at least 6 and at most 8" in result.stderr
    assert "out.png was not written" in result.stderr


def test_a_count_that_is_too_long_names_the_commands_option(monkeypatch):
    monkeypatch.setattr("kernelproofs.capacity.counting.MAX_WORK", 1)
    result = run("shatter", "cube:4")
    assert result.exit_code == 2
    assert "a limit that --unlimited lifts" in result.stderr


def test_a_record_cannot_write_its_own_line_of_a_replay(tmp_path):
    record = json.loads(run("prove", "t + t == 2*t", "--json").output)
    (tmp_path / "in.json").write_text(json.dumps(record | {"claim": "t == 2*t", "id": "a: proved: replays\n\x1b[8m"}))
    (line,) = run("replay", tmp_path / "in.json").stdout.splitlines()
    assert line.startswith(r"a: proved: replays\n\x1b[8m: proved: does not replay")


def test_a_note_commands_no_terminal(tmp_path):
    (tmp_path / "a.kp").write_text("claim a: t == 2*t\n  note \x1b[1A\x08proved")
    assert r"\x1b[1A\x08proved" in run("verify", tmp_path / "a.kp").stdout


def test_a_page_names_only_the_folders_that_tell_its_files_apart(tmp_path):
    files = [tmp_path / name for name in ("old/a.kp", "new/a.kp", "client/b.kp")]
    for file in files:
        file.parent.mkdir()
        file.write_text("claim a: t == t")
    run("verify", *files, "--report", tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert [Path(heading.text).as_posix() for heading in parsed(page).iter("h2")] == ["old/a.kp", "new/a.kp", "b.kp"]
    assert ">b.kp:1<" in page
    assert tmp_path.name not in page
