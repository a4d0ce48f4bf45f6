"""Only a verdict exits with 0 or 1."""

import json
import os
import signal
import subprocess
import sys
import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
import typer

import kernelproofs as kp
from kernelproofs.cli import main, shared

ROOT = Path(__file__).parents[2]
SCRIPT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["scripts"]["kernelproofs"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and signals")


def started(*args, environment=(), **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    command = [sys.executable, "-m", "kernelproofs", *args]
    return subprocess.Popen(command, cwd=ROOT, env=os.environ | dict(environment), **streams)


def run(*args, **options):
    with started(*args, **options) as process:
        output, errors = process.communicate()
    return process.returncode, output, errors


@pytest.fixture
def script(monkeypatch, tmp_path):
    """Runs the installed command's entry point in this process, and gives its status and standard error."""

    def call(*args):
        with (
            monkeypatch.context() as patch,
            (tmp_path / "out").open("w") as output,
            (tmp_path / "err").open("w") as errors,
        ):
            for name, value in {"argv": ["kernelproofs", *args], "stdout": output, "stderr": errors}.items():
                patch.setattr(sys, name, value)
            patch.setattr(sys, "excepthook", sys.excepthook)  # Typer replaces it
            with pytest.raises(SystemExit) as stop:
                EntryPoint("kernelproofs", SCRIPT, "console_scripts").load()()
        return stop.value.code, (tmp_path / "err").read_text()

    return call


def failing(error):
    def fail(*args, **options):
        raise error

    return fail


@pytest.mark.parametrize("error", [KeyError("k"), MemoryError(), RecursionError(), EOFError(), OSError("no library")])
def test_a_crash_while_printing_asks_for_a_report(script, monkeypatch, error):
    monkeypatch.setattr(shared, "print_result", failing(error))
    status, message = script("prove", "t == t")
    assert (status, "Traceback" in message) == (4, False)
    assert type(error).__name__ in message
    assert "bug report" in message
    monkeypatch.setenv("KERNELPROOFS_TRACEBACK", "1")
    status, message = script("prove", "t == t")
    assert (status, "in fail" in message) == (4, True)


@pytest.mark.parametrize("name", typer.main.get_command(main.app).commands)
def test_every_command_is_guarded(script, monkeypatch, name):
    monkeypatch.setattr(typer.core.TyperCommand, "parse_args", failing(ZeroDivisionError()))
    assert script(name)[0] == 4


@pytest.mark.parametrize("library", ["typer", "flint"])
def test_a_crash_while_importing(tmp_path, library):
    (tmp_path / f"{library}.py").write_text("raise ImportError('broken')")
    status, _, message = run("psd", "rbf", environment={"PYTHONPATH": str(tmp_path)})
    assert (status, b"ImportError: broken" in message) == (4, True)


def test_usage_errors_and_verdicts_keep_their_status(script):
    assert [script(*args)[0] for args in (["--help"], ["psd", "-1"], ["psd"], ["prove", "t =="])] == [0, 1, 2, 2]


def test_a_replay_that_runs_out_of_time_is_unknown(script, tmp_path):
    (tmp_path / "record.json").write_text(json.dumps(kp.check_psd("rbf").to_dict()))
    assert script("replay", str(tmp_path / "record.json"), "--timeout", "1e-9")[0] == 3


@posix
def test_ctrl_c():
    with started("verify", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert (process.returncode, errors.strip()) == (130, b"")


@posix
@pytest.mark.parametrize("args", [["psd", "rbf"], ["--help"]])
def test_a_closed_pipe(args):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert run(*args, stdout=pipe) == (141, None, b"")


@posix
def test_output_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    with (tmp_path / "file").open("rb") as read_only:
        status, _, message = run("psd", "rbf", stdout=read_only)
        assert (status, b"the output cannot be written" in message) == (2, True)
        assert run("psd", "rbf", stdout=read_only, stderr=read_only)[0] == 2


@pytest.mark.parametrize(
    ("encoding", "args", "status", "text"),
    [
        ("cp1252", ["psd", "rbf"], 0, "proved"),
        ("cp437", ["psd", "-norm(x-z)"], 1, "refuted"),
        ("ascii", ["psd", "rbf"], 0, "proved"),
        ("cp1252", ["prove", "σ == "], 2, "ends too soon"),
        ("cp437", ["--help"], 0, "4 a"),
    ],
)
def test_any_code_page_prints(encoding, args, status, text):
    found, output, errors = run(*args, environment={"PYTHONIOENCODING": encoding})
    assert (found, text.encode() in output + errors) == (status, True)
