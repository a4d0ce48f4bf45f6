"""Imports run one way, and the checker leans on no search."""

import ast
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


def test_imports_point_one_way():
    wrong = []
    for path in (ROOT / "kernelproofs").rglob("*.py"):
        file = path.relative_to(ROOT / "kernelproofs")
        parts = {name.split(".")[1] for name in imports(path) if name.startswith("kernelproofs.")}
        allowed = ORDER[: ORDER.index(file.parts[0].removesuffix(".py")) + 1]
        wrong += [(file.as_posix(), part) for part in parts if part not in allowed]
    assert wrong == []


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
