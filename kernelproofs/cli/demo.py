"""The main job from end to end: prove it, generate it, solve it, check it."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

import typer

from kernelproofs.cli import exits, shared

_KERNELS = {
    "dot(x, z)": [],
    "(gamma*dot(x, z) + c)^d": ["gamma > 0", "c >= 0", "d integer", "d >= 1"],
    "exp(-gamma*norm(x - z)^2)": ["gamma > 0"],
}
_FORMULA = "exp(-gamma*norm(x - z)^2)"
_SHAPES = {"triangle": [(0, 0), (1, 0), (0, 1)], "square": [(0, 0), (1, 0), (1, 1), (0, 1)]}
_CLASSIFIERS = {"linear": "dot(x, z)", "quadratic": "(dot(x, z) + 1)^2", "RBF": "exp(-norm(x - z)^2)"}
_TOLERANCE = 1e-6


class _Check(NamedTuple):
    """`shown` stands for the text on a page."""

    text: str
    holds: bool
    shown: object = None


def demo(page: shared.Report = None, plot: shared.Plot = None) -> None:
    """Take the RBF kernel from its derivation to a certified SVM. --plot draws the Gaussian product."""
    from kernelproofs.reports import Heading, Listing

    shared.check_outputs(page, plot)
    parts = {
        "Feature maps, the Gaussian product rule and the RBF closed form": _identities(),
        "Kernels are positive semidefinite, by the closure rules": _kernels(),
        "Code generated from the same formula": _code(),
        "An SVM on the Wisconsin breast cancer data, and its KKT conditions in float64": _training(),
        "Labelings that the solver realises, beside the exact count": _labelings(),
    }
    failures, items = 0, list[object]()
    for number, (title, checks) in enumerate(parts.items(), 1):
        typer.secho(f"{number}. {title}\n", bold=True)
        items.append(Heading(f"{number}. {title}"))
        for text, holds, shown in checks:
            typer.echo(textwrap.indent(text, "   "))
            failures += not holds
            items.append(Listing(text) if shown is None else shown)
        typer.echo()
    outcome = (
        f"{failures} checks failed. Please send a bug report." if failures else "Every check came out as expected."
    )
    typer.echo(outcome)
    shared.save_report(page, [*items, Heading(outcome)], "From the RBF kernel's derivation to a certified SVM")
    if plot:
        from kernelproofs import plots

        shared.save_figure(plots.gaussian_product(), plot)
    raise typer.Exit(exits.FAULT if failures else exits.HOLDS)


def _identities() -> Iterator[_Check]:
    from kernelproofs import ledger

    report = ledger.verify("feature-maps", "gaussians")
    for result in report:
        verdict, entry = result.verdict, result.entry
        lines = [f"{result.status:8}{result.id}: {verdict.question['claim']}"]
        if assumed := verdict.question["assume"]:
            lines.append(f"{'':10}where {'; '.join(assumed)}")
        if result.status != "proved":
            lines += [f"{'':10}{line}" for line in (*verdict.argument, *verdict.notes)]
        if "repair" in entry.options:
            repair = report[entry.options["repair"]]
            lines.append(f"{'':10}Repair ({repair.id}): {repair.verdict.question['claim']}")
        yield _Check("\n".join(lines), result.status == result.expected, result)


def _kernels() -> Iterator[_Check]:
    from kernelproofs.psd.check import check_psd

    for formula, assume in _KERNELS.items():
        verdict = check_psd(formula, assume=assume)
        yield _Check(str(verdict), bool(verdict), verdict)


def _code() -> Iterator[_Check]:
    from kernelproofs.codegen.source import generate
    from kernelproofs.formula.kernel import read_kernel

    yield _Check(generate(read_kernel(_FORMULA)).text.rstrip(), True)


def _training() -> Iterator[_Check]:
    from sklearn.datasets import load_breast_cancer
    from sklearn.preprocessing import scale

    from kernelproofs.certificate.audit import certify
    from kernelproofs.estimators.svc import SVC

    X, y = load_breast_cancer(return_X_y=True)
    X = scale(X)
    model = SVC(kernel=_FORMULA, gamma=1 / X.shape[1], C=10, tol=_TOLERANCE).fit(X, y)
    certificate = certify(model, X, y)
    summary = f"{len(X)} rows, {X.shape[1]} features, {len(model.support_)} support vectors"
    yield _Check(f"{summary}, training accuracy {model.score(X, y):.1%}", True)
    yield _Check(str(certificate), certificate.kkt_violation <= _TOLERANCE, certificate)


def _labelings() -> Iterator[_Check]:
    from kernelproofs.capacity.by_solver import count_by_solver
    from kernelproofs.capacity.counting import count_labelings

    lines, agree = [], True
    for shape, points in _SHAPES.items():
        for name, formula in _CLASSIFIERS.items():
            fitted, exact = count_by_solver(points, formula), count_labelings(points, formula)
            lines.append(f"{shape:9}{name:10}{fitted:3} of {2 ** len(points):2}  (exact: {exact})")
            agree &= fitted == exact
    yield _Check("\n".join(lines), agree)
