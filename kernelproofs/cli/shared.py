"""What the commands share: their options, their output and their exit status."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec

import typer

from kernelproofs.cli.exits import BAD_INPUT, HOLDS, REFUTED, UNKNOWN
from kernelproofs.errors import InputError
from kernelproofs.outputs import check_writable, one_line, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from kernelproofs.psd.features import FeatureMap
    from kernelproofs.verdicts import Verdict

EXIT_STATUS = {"proved": HOLDS, "refuted": REFUTED, "unknown": UNKNOWN}

Arguments = ParamSpec("Arguments")
KernelText = Annotated[str, typer.Argument(metavar="KERNEL", help="A formula in x and z, or a name such as rbf.")]
Dim = Annotated[str, typer.Option(metavar="N", help="The dimension, or n for every dimension.")]
Domain = Annotated[str, typer.Option(help="real, positive, nonnegative, unit, sphere, ball, simplex or binary.")]
Assume = Annotated[list[str] | None, typer.Option(help='Such as "gamma > 0", "d integer" or "D = inv(A)". Repeatable.')]
Params = Annotated[
    list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="A parameter's value. Repeatable.")
]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="The time limit for each verdict.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Report = Annotated[Path | None, typer.Option("--report", metavar="FILE", help="Write a .html page or a .tex document.")]
Plot = Annotated[Path | None, typer.Option("--plot", metavar="FILE", help="Draw a picture, as .png, .svg or .pdf.")]

_ENDINGS = {"--report": (".html", ".htm", ".tex"), "--plot": (".png", ".svg", ".pdf")}


def reporting_errors(command: Callable[Arguments, None]) -> Callable[Arguments, None]:
    @wraps(command)
    def run(*args: Arguments.args, **options: Arguments.kwargs) -> None:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("default", UserWarning)
                warnings.showwarning = lambda message, *_, **__: warn(message)
                command(*args, **options)
        except InputError as error:
            print_lines(f"error: {error}".split("\n"), err=True)
            raise typer.Exit(BAD_INPUT) from None

    return run


def warn(message: Warning | str) -> None:
    print_lines([f"warning: {message}"], err=True)


def dimension(text: str) -> int | str:
    return int(text) if text.isdecimal() and len(text) < 20 else text


def pairs(entries: list[str] | None, form: str) -> dict[str, str]:
    """From entries such as `gamma=1/2`, `A:spd` or `A,B=spd`."""
    found: dict[str, str] = {}
    for entry in entries or []:
        names, separator, value = entry.replace(":", "=").partition("=")
        if not separator:
            raise InputError(f"write {entry!r} as {form}")
        found |= dict.fromkeys(names.replace(",", " ").split(), value.strip())
    return found


def parameters(entries: list[str] | None) -> dict[str, Any]:
    """From `--param`. A value with commas is a list, with an entry for each feature."""
    return {name: text.split(",") if "," in text else text for name, text in pairs(entries, "NAME=VALUE").items()}


def check_outputs(report: Path | None = None, plot: Path | None = None, inputs: Iterable[str | Path] = ()) -> None:
    """Call it before the work starts. It refuses a path that cannot be written, or that names one of `inputs`."""
    read = [Path(name) for name in inputs if os.path.isfile(name)]
    for option, path in (("--report", report), ("--plot", plot)):
        if path is None:
            continue
        check_writable(path)
        if path.exists() and any(map(path.samefile, read)):
            raise InputError(f"{option} would overwrite the input file {path}")
        if path.suffix.lower() not in _ENDINGS[option]:
            raise InputError(f"{option} takes a name that ends in {' or '.join(_ENDINGS[option])}, not {path}")


def save_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=150)


def save_report(path: Path | None, items: object, title: str | None = None) -> None:
    """Does nothing without a path."""
    if path is not None:
        from kernelproofs.reports import write_report

        write_report(path, items, title=title)


def print_lines(lines: Iterable[str], *, err: bool = False) -> None:
    """For text that came from a file."""
    typer.echo("\n".join(map(one_line, lines)), err=err)


def print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_result(result: Verdict | FeatureMap, as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        typer.echo(result)
