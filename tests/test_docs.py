"""The examples in the README and the manual run, and their links lead somewhere."""

import doctest
import re
import shlex
from itertools import pairwise
from pathlib import Path

import pytest
from sklearn.datasets import load_iris
from typer.testing import CliRunner

import kernelproofs as kp
from kernelproofs.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OUTPUT_OPTIONS = ("-o", "--report", "--plot")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [text for name, text in fenced if name == language]


def session(page):
    """Each `$ command` of the page's console blocks, with the output shown under it."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.MULTILINE)


def commands(page):
    """The lines of the page that call `kernelproofs` with no prompt, and so show no output.

    `demo` and `verify` of the whole ledger are left out: they take seconds, and have tests of their own.
    """
    return re.findall(
        r"^kernelproofs (?!demo|verify -|verify$).*", "".join(blocks(page, "sh") + blocks(page, "")), re.MULTILINE
    )


def run(line):
    """Runs a line that may end in `> FILE`, in this process, and returns what the terminal would show."""
    program, *args = shlex.split(line, comments=True)
    assert program == "kernelproofs"
    redirected = args[-2:-1] == [">"]
    result = CliRunner().invoke(app, args[:-2] if redirected else args, catch_exceptions=False)
    refuted = re.search(r"^refuted: ", result.stdout, re.MULTILINE)
    assert result.exit_code in ((0, 1) if refuted else (0,)), f"{line}\n{result.output}"
    assert [path for option, path in pairwise(args) if option in OUTPUT_OPTIONS and not Path(path).is_file()] == []
    if redirected:
        Path(args[-1]).write_text(result.stdout, encoding="utf-8")
    return "" if redirected else result.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_examples_run_and_print_what_is_shown(page, capsys, caplog):
    caplog.set_level("WARNING", "kernelproofs")  # which restores the level that an example changes
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    printed = capsys.readouterr().out
    assert [block for block in blocks(page, "output") if block not in printed] == []


@pytest.mark.parametrize("page", [page for page in PAGES if session(page)], ids=lambda page: page.name)
def test_the_shell_sessions_print_what_is_shown(page):
    for line, shown in session(page):
        if line.startswith("cat "):  # how a page gives its reader a file
            Path(line.removeprefix("cat ")).write_text(shown, encoding="utf-8")
        else:
            printed = run(line)
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"{line}\n{printed}"


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page):
    iris = load_iris(as_frame=True)  # stands in for the reader's own files
    iris.data.assign(species=iris.target_names[iris.target]).to_csv("train.csv", index=False)
    iris.data.head().to_csv("new.csv", index=False)
    for line in commands(page):
        run(line)


def test_the_derivation_example_verifies():
    (text,) = blocks(ROOT / "docs" / "derivations.md", "kp")
    assert kp.verify(text=text, timeout=60)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\(([\w/.-]+\.\w+)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        assert (page.parent / name).is_file()
        assert not anchor or anchor in anchors(page.parent / name)
