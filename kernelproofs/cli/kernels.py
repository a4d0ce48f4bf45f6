"""The commands that compute something from a kernel: its code, its features, its labelings."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer

from kernelproofs.cli import exits, shared
from kernelproofs.cli.points import FAMILY_FORMS, read
from kernelproofs.cli.shared import AsJson, Assume, Dim, Domain, KernelText, Params, Plot, Report, Timeout
from kernelproofs.errors import InputError

_UNCOUNTED = "The number of labelings is undecided."


def codegen(kernel: KernelText, dim: Dim = "n", as_json: AsJson = False) -> None:
    """Print the Numba source that the solver compiles for a kernel."""
    from kernelproofs.codegen.source import generate
    from kernelproofs.formula.kernel import read_kernel

    source = generate(read_kernel(kernel, shared.dimension(dim)))
    if as_json:
        shared.print_json({"source": source.text, "parameters": list(source.parameters)})
    else:
        typer.echo(source.text, nl=False)


def features(
    kernel: KernelText,
    dim: Annotated[int, typer.Option(metavar="N", help="The dimension.")],
    order: Annotated[int | None, typer.Option(help="For a power series, the highest degree kept.")] = None,
    radius: Annotated[str | None, typer.Option(help="Bound the error for points no longer than this.")] = None,
    params: Params = None,
    assume: Assume = None,
    domain: Domain = "real",
    timeout: Timeout = 60,
    as_json: AsJson = False,
    page: Report = None,
    plot: Plot = None,
) -> None:
    """Print a kernel's feature map: exact and minimal, or up to an order with a proved error bound.

    --plot lifts two rings by an exact map of the plane with three features, such as that of dot(x,z)^2.
    """
    from kernelproofs.psd.features import feature_map

    shared.check_outputs(page, plot)
    if plot and (dim != 2 or order is not None or domain != "real"):
        raise InputError(
            "--plot lifts rings from the whole plane by an exact map: it needs --dim 2, and no order or domain"
        )
    context: dict[str, Any] = {"params": shared.parameters(params), "assume": assume or [], "domain": domain}
    phi = feature_map(kernel, dim, order=order, radius=radius, timeout=timeout, **context)
    shared.print_result(phi, as_json)
    shared.save_report(page, phi, "A feature map")
    if plot:
        _draw_rings(plot, phi.to_dict())


def shatter(
    points: Annotated[
        str,
        typer.Argument(help=f"Typed as '[[0,0],[1,0],[0,1]]' or '0,0 1,0 0,1'; a file; or {FAMILY_FORMS}."),
    ],
    kernel: Annotated[str, typer.Option(help="A formula in x and z, or a name such as rbf.")] = "linear",
    params: Params = None,
    bias: Annotated[bool, typer.Option(help="Whether a classifier may add a constant.")] = True,
    domain: Domain = "real",
    unlimited: Annotated[bool, typer.Option("--unlimited", help="Count even if it may take days.")] = False,
    timeout: Timeout = 10,
    as_json: AsJson = False,
    page: Report = None,
    plot: Plot = None,
) -> None:
    """Count the labelings of points that a kernel realises, and say whether it shatters them.

    --plot draws every labeling of up to 8 points, and for more points the counts against Cover's bound.
    """
    from kernelproofs.capacity.counting import MAX_WORK, count_labelings
    from kernelproofs.capacity.errors import TooMuchWorkError, UndecidedError
    from kernelproofs.capacity.verdicts import shatters

    shared.check_outputs(page, plot, inputs=[points])
    rows, context = read(points), dict[str, Any](params=shared.parameters(params), domain=domain)
    verdict = shatters(rows, kernel, bias, timeout=timeout, **context)
    count, status = None, shared.EXIT_STATUS[verdict.status]
    try:
        count = count_labelings(rows, kernel, bias, max_work=None if unlimited else MAX_WORK, **context)
    except TooMuchWorkError as error:
        raise InputError(error.worded("--unlimited")) from None
    except UndecidedError as undecided:
        status = _unknown(undecided, plot)
    _show_shattering(verdict, count, len(rows), page, as_json)
    if plot and count is not None:
        try:
            _draw_labelings(plot, rows, kernel, bias, **context)
        except UndecidedError as undecided:
            status = _unknown(undecided, plot)
    raise typer.Exit(status)


def _unknown(undecided: InputError, plot: Path | None) -> int:
    typer.echo(f"unknown: {undecided}" + (f"\n{plot} was not written." if plot else ""), err=True)
    return exits.UNKNOWN


def _show_shattering(verdict: Any, count: int | None, size: int, page: Path | None, as_json: bool) -> None:
    """The verdict stands whether or not the count is decided."""
    counted = f"{count:,} of the 2^{size} labelings are realised." if count is not None else _UNCOUNTED
    if as_json:
        shared.print_json({**verdict.to_dict(), "count": count})
    else:
        typer.echo(f"{counted}\n{verdict}")
    shared.save_report(page, replace(verdict, notes=(counted,)) if verdict.witness else verdict, "Shattering")


def _draw_rings(path: Path, record: dict[str, Any]) -> None:
    from kernelproofs import plots
    from kernelproofs.formula.kernel import read_kernel

    if missing := [name for name in read_kernel(record["kernel"], 2).parameters if name not in record["params"]]:
        raise InputError(f"--plot needs a value for each parameter; give --param {missing[0]}=VALUE")
    if (count := len(record["features"])) != 3:
        raise InputError(f"--plot draws three features, and this kernel has {count}")
    values = {
        name: [float(Fraction(entry)) for entry in value] if isinstance(value, list) else float(Fraction(value))
        for name, value in record["params"].items()
    }
    shared.save_figure(plots.lifted_rings(kernel=record["kernel"], params=values), path)


def _draw_labelings(path: Path, points: list[Any], kernel: str, bias: bool, **context: Any) -> None:
    from kernelproofs.plots import shattering

    draw = shattering.labelings if len(points) <= shattering.MAX_LABELED else shattering.counts_against_cover
    shared.save_figure(draw(points, kernel, bias, **context), path)
