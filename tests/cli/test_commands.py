import ast
import json

import pytest
from typer.testing import CliRunner

from kernelproofs.cli.main import app


def run(*args):
    return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("args", "status", "text"),
    [
        (["prove", "trace(A*B) == trace(B*A)", "--matrices", "A,B=general"], 0, "proved"),
        (["prove", "-dot(x,z) <= norm(x)*norm(z)", "--vectors", "x,z"], 0, "proved"),
        (["prove", "abs(t) == t"], 1, "Counterexample: t = -"),
        (["prove", "abs(t) == t", "--assume", "t > 0"], 0, "assuming t > 0"),
        (["prove", "sqrt(t)^2 == t"], 3, "unknown"),
        (["prove", "t == "], 2, "error: the formula ends too soon"),
        (["prove", "t == t", "--matrices", "A"], 2, "NAME=KIND"),
        (["psd", "exp(-gamma*norm(x-z)^2)", "--assume", "gamma > 0"], 0, "proved"),
        (["psd", "-norm(x-z)"], 1, "refuted"),
        (["psd", "-norm(x-z)", "--kind", "conditional"], 0, "proved"),
        (["psd", "min(x,z)", "--dim", "1", "--domain", "nonnegative"], 0, "proved"),
        (["psd", "rbf", "--dim", "two"], 2, "dim must be"),
        (["features", "(dot(x,z)+1)^2", "--dim", "2"], 0, "sqrt(2)*x1*x2"),
        (["shatter", "0,0 1,0 0,1"], 0, "8 of the 2^3"),
        (["shatter", "(0,0), (1,0), (1,1), (0,1)"], 1, "14 of the 2^4"),
        (["shatter", "-1 0 1/2", "--kernel", "(x*z + c)^2", "--param", "c=1"], 0, "8 of the 2^3"),
        (["shatter", "cube:3"], 1, "104 of the 2^8"),
        (["shatter", "cube:2", "--no-bias"], 1, "0 of the 2^4"),
        (["shatter", "cube:x"], 2, "write a family"),
        (["verify", "--only", "monomial-map-is-quadratic"], 0, "Repaired by: quadratic-map"),
        (["verify", "absent.kp"], 2, "cannot be read"),
        (["rules"], 0, "gaussian-integral"),
    ],
)
def test_exit_status_and_output(args, status, text):
    result = run(*args)
    assert (result.exit_code, text in result.output) == (status, True), result.output


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("claim a: t == t", 0),
        ("claim a: t == 2*t\nclaim b: sqrt(t)^2 == t", 1),
        ("claim a: t == t\n  expect refuted", 1),
        ("claim a: t == t\nclaim b: sqrt(t)^2 == t", 3),
    ],
)
def test_verify_gives_a_status_for_ci(tmp_path, text, status):
    (tmp_path / "a.kp").write_text(text)
    assert run("verify", tmp_path / "a.kp").exit_code == status


def test_records_go_from_verify_to_replay(tmp_path):
    path, records = tmp_path / "records.json", json.loads(run("verify", "--only", "feature-maps", "--json").stdout)
    path.write_text(json.dumps(records))
    assert run("replay", path).exit_code == 0
    path.write_text(json.dumps({**records[0], "claim": "x == z"}))
    assert run("replay", path).exit_code == 1
    for damaged in (json.dumps({**records[0], "version": 99}), json.dumps(records)[:100], "[]", "[1]"):
        path.write_text(damaged)
        assert run("replay", path).exit_code == 2


@pytest.mark.parametrize(
    "content",
    [b"\xef\xbb\xbf0, 0\r\n1.5,0\r\n,\r\n1.5,1\r\n0,1\r\n", b"0;0;\n1,5;0;\n1,5;1;\n0;1;", b" 0  0\n3/2 0\n1.5 1\n0 1"],
)
def test_points_come_from_a_file(tmp_path, content):
    (tmp_path / "points.csv").write_bytes(content)
    record = json.loads(run("shatter", tmp_path / "points.csv", "--json").stdout)
    assert (record["count"], record["points"]) == (14, [["0", "0"], ["3/2", "0"], ["3/2", "1"], ["0", "1"]])


@pytest.mark.parametrize("cell", ["#N/A", "1,234", ""])
def test_a_doubtful_cell_is_refused_with_its_line(tmp_path, cell):
    (tmp_path / "points.csv").write_text(f"0;0\n{cell};1\n")
    result = run("shatter", tmp_path / "points.csv")
    assert (result.exit_code, "points.csv, row 2" in result.output) == (2, True)


def test_codegen_prints_python_with_the_parameter_left_open():
    source = run("codegen", "exp(-gamma*norm(x-z)^2)").stdout
    assert "tile" in {node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}
    assert json.loads(run("codegen", "rbf", "--json").stdout) == {"source": source, "parameters": ["gamma"]}


def test_the_main_job():
    result = run("demo")
    assert result.exit_code == 0, result.output
    assert "duality gap" in result.output
    assert "square   linear     14 of 16" in result.output
