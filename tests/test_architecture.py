"""Imports run one way, and the checker leans on no search."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import kernelproofs as kp

ROOT = Path(__file__).parents[1]
# A part may import only those before it.
LAYERS = """
    errors rejection outputs budget cluster formula algebra checker sampling opinion search explanation verdicts readers
    ambiguity identities psd migration codegen datafiles estimators certificate capacity derivations ledger storage
    reports plots testing cli __main__ __init__
"""
ORDER = LAYERS.split()


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import, which these tests cannot follow"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and re.fullmatch(r"kernelproofs(_solvers)?(\.\w+)+", str(node.value)):
            yield node.value  # a module that is loaded by name


def test_imports_point_one_way():
    wrong = []
    for path in (ROOT / "kernelproofs").rglob("*.py"):
        file = path.relative_to(ROOT / "kernelproofs")
        parts = {name.split(".")[1] for name in imports(path) if name.startswith("kernelproofs.")}
        allowed = ORDER[: ORDER.index(file.parts[0].removesuffix(".py")) + 1]
        wrong += [(file.as_posix(), part) for part in parts if part not in allowed]
    assert wrong == []


def folder_of(name):
    path = (ROOT / "solvers" if name.startswith("kernelproofs_solvers") else ROOT).joinpath(*name.split("."))
    return next(folder for folder in (path, *path.parents) if (folder / "__init__.py").exists())


def test_no_folders_side_by_side_import_in_a_circle():
    uses = defaultdict(set)
    for path in [*(ROOT / "kernelproofs").rglob("*.py"), *(ROOT / "solvers").rglob("*.py")]:
        for used in (folder_of(name) for name in imports(path) if name.startswith("kernelproofs")):
            if used not in path.parents and path.parent not in used.parents:
                uses[path.parent].add(used)
    assert len(list(TopologicalSorter(uses).static_order())) > 20


def test_only_the_searches_reach_into_the_checker():
    searches = {"algebra", "checker", "sampling", "opinion", "search", "identities", "psd", "capacity"}
    found = [
        (path.name, name)
        for path in (ROOT / "kernelproofs").rglob("*.py")
        if path.relative_to(ROOT / "kernelproofs").parts[0] not in searches
        for name in imports(path)
        if name.startswith(("kernelproofs.checker", "kernelproofs.algebra"))
        and name.split(".")[2] not in ("interface", "records")
    ]
    assert found == []


def test_the_manual_lists_all_that_the_checker_loads():
    files = "(module.__file__ for name, module in sys.modules.items() if name.startswith('kernelproofs'))"
    code = f"import sys, kernelproofs.checker.interface; print(*{files})"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    page = (ROOT / "docs" / "proofs.md").read_text(encoding="utf-8")
    stated = {
        folder: int(n.replace(",", "")) for folder, n in re.findall(r"^\| `(\S+)/` .* \| ([\d,]+) \|$", page, re.M)
    }
    lines = defaultdict(int)
    for path in map(Path, loaded):
        folder = "/".join(path.parent.parts[max(k for k, part in enumerate(path.parts) if "kernelproofs" in part) :])
        lines[folder] += len(path.read_text(encoding="utf-8").splitlines())
    assert stated == pytest.approx(lines, rel=0.1, abs=30)


@pytest.mark.parametrize(
    ("folder", "banned"),
    [
        ("solvers", {"kernelproofs", "sympy", "sklearn"}),
        ("kernelproofs/algebra", {"sympy", "scipy", "numba", "mpmath"}),
        ("kernelproofs/checker", {"sympy", "scipy", "numba", "mpmath"}),
    ],
)
def test_a_layer_keeps_to_its_libraries(folder, banned):
    assert [
        (p.name, name) for p in (ROOT / folder).rglob("*.py") for name in imports(p) if name.split(".")[0] in banned
    ] == []


def test_private_names_stay_in_their_module():
    found = [
        (path.name, name)
        for path in [*(ROOT / "kernelproofs").rglob("*.py"), *(ROOT / "solvers").rglob("*.py")]
        for name in imports(path)
        if name.startswith(("kernelproofs.", "kernelproofs_solvers.")) and "._" in name
    ]
    assert found == []


def test_no_text_is_run_but_our_generated_source():
    runners = {"eval", "exec", "sympify", "parse_expr", "lambdify"}
    found = [
        path.relative_to(ROOT).as_posix()
        for path in [*(ROOT / "kernelproofs").rglob("*.py"), *(ROOT / "solvers").rglob("*.py")]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in runners
    ]
    assert found == ["kernelproofs/codegen/compiled.py"]


@pytest.mark.parametrize("name", kp.__all__)
def test_each_public_name_loads(name):
    assert getattr(kp, name).__doc__
