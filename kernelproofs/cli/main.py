"""The `kernelproofs` command."""

from collections.abc import Callable
from typing import Annotated

import typer

import kernelproofs
from kernelproofs.cli import certifying, demo, kernels, predicting, proving, training
from kernelproofs.cli.shared import reporting_errors

app = typer.Typer(
    help=(
        "Prove or refute kernel formulas and derivations.\n\n"
        "Exit status: 0 holds, 1 refuted, 2 bad input or unwritable output, 3 unknown, 4 a fault of kernelproofs, "
        "130 interrupted, 141 closed pipe. Set KERNELPROOFS_TRACEBACK=1 to see a fault's traceback."
    ),
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        typer.echo(kernelproofs.__version__)
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the release.")] = False,
) -> None:
    pass


# These take a formula or numbers first, which may start with a minus sign.
_TAKE_TEXT: tuple[Callable[..., None], ...] = (
    proving.prove,
    proving.psd,
    kernels.features,
    kernels.shatter,
    kernels.codegen,
)
_OTHERS: tuple[Callable[..., None], ...] = (
    proving.verify,
    proving.replay,
    proving.rules,
    demo.demo,
    training.fit,
    predicting.predict,
    certifying.certify,
)
for command in (*_OTHERS, *_TAKE_TEXT):
    app.command(context_settings={"ignore_unknown_options": command in _TAKE_TEXT})(reporting_errors(command))
