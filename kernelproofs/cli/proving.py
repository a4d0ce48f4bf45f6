"""The commands that give verdicts, and those that check and explain them."""

import json
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from kernelproofs.cli import exits, shared
from kernelproofs.cli.shared import AsJson, Assume, Dim, Domain, KernelText, Plot, Timeout
from kernelproofs.errors import InputError


def verify(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Derivation files. Without any, the built-in ledger.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option(help="An id, or a topic of the ledger. Repeatable.")] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Print the argument for proved claims too.")] = False,
    timeout: Timeout = 10,
    as_json: AsJson = False,
    page: shared.Report = None,
) -> None:
    """Decide every claim of derivation files, or of the built-in ledger."""
    from kernelproofs import ledger
    from kernelproofs.derivations.reader import read_files
    from kernelproofs.derivations.report import Report, decided

    shared.check_outputs(page, inputs=files or ())
    entries = read_files(files) if files else ledger.entries(*only or [])
    if files and only:
        if missing := set(only) - {entry.id for entry in entries}:
            raise InputError(f"no claim is named {min(missing)}")
        entries = [entry for entry in entries if entry.id in only]
    results = []
    for result in decided(entries, timeout):
        results.append(result)
        if not as_json:
            shared.print_lines(result.lines(detailed=verbose))
    report = Report(tuple(results))
    if as_json:
        shared.print_json([result.to_dict() for result in report])
    else:
        typer.echo(report.summary())
    shared.save_report(page, report, ", ".join(file.name for file in files) if files else "The ledger")
    if not report:
        undecided = {id(result.entry) for result in report.surprises if result.status == "unknown"}
        is_wrong = any(r.status == "refuted" or id(r.entry) not in undecided for r in report.surprises)
        raise typer.Exit(exits.REFUTED if is_wrong else exits.UNKNOWN)


def prove(
    claim: Annotated[str, typer.Argument(help="An identity or inequality, such as 'dot(x,z) == dot(z,x)'.")],
    vectors: Annotated[list[str] | None, typer.Option("--vectors", "--vector", help="Such as x,z or y=m.")] = None,
    matrices: Annotated[
        list[str] | None,
        typer.Option("--matrices", "--matrix", help="Such as A,B=spd or 'U=n x m'. Repeatable."),
    ] = None,
    functions: Annotated[list[str] | None, typer.Option("--function", help="Such as k=scalar or phi=vector.")] = None,
    assume: Assume = None,
    dim: Dim = "n",
    timeout: Timeout = 10,
    as_json: AsJson = False,
    page: shared.Report = None,
) -> None:
    """Prove or refute an identity or an inequality."""
    from kernelproofs.derivations.reader import listed_vectors
    from kernelproofs.identities.prove import prove

    shared.check_outputs(page)
    verdict = prove(
        claim,
        dim=shared.dimension(dim),
        vectors=[entry for text in vectors or [] for entry in listed_vectors(text.replace("=", ":"))],
        matrices=shared.pairs(matrices, "NAME=KIND"),
        functions=shared.pairs(functions, "NAME=KIND"),
        assume=assume or [],
        timeout=timeout,
    )
    shared.print_result(verdict, as_json)
    shared.save_report(page, verdict, "A claim")
    raise typer.Exit(shared.EXIT_STATUS[verdict.status])


def psd(
    kernel: KernelText,
    assume: Assume = None,
    dim: Dim = "n",
    domain: Domain = "real",
    kind: Annotated[str, typer.Option(help="psd, strict or conditional.")] = "psd",
    timeout: Timeout = 10,
    as_json: AsJson = False,
    page: shared.Report = None,
    plot: Plot = None,
) -> None:
    """Prove or refute that a kernel is positive semidefinite. --plot draws the counterexample, if there is one."""
    from kernelproofs.psd.check import check_psd

    shared.check_outputs(page, plot)
    verdict = check_psd(kernel, shared.dimension(dim), domain, assume or [], timeout, kind=kind)
    shared.print_result(verdict, as_json)
    shared.save_report(page, verdict, "A kernel")
    if plot and verdict.witness:
        from kernelproofs import plots

        shared.save_figure(plots.witness(verdict), plot)
    elif plot:
        typer.echo(f"{plot} was not written: there is no counterexample to draw.", err=True)
    raise typer.Exit(shared.EXIT_STATUS[verdict.status])


def replay(
    file: Annotated[Path, typer.Argument(help="A record, or a list of them, as --json prints.")],
    timeout: Timeout = 60,
    as_json: AsJson = False,
    page: shared.Report = None,
) -> None:
    """Check stored records again. Exits with 1 if one is rejected, and 3 if time ran out."""
    from kernelproofs.migration import upgraded
    from kernelproofs.opinion.disagreement import Disagreement
    from kernelproofs.rejection import OutOfTime
    from kernelproofs.reports.stored import Replayed

    shared.check_outputs(page, inputs=[file])
    try:
        stored = json.loads(file.read_bytes())
    except (OSError, RecursionError, ValueError) as error:
        raise InputError(f"{file} cannot be read as JSON: {error}") from None
    if not (records := stored if isinstance(stored, list) else [stored]):
        raise InputError(f"{file} holds no record")
    outcomes, replayed = [], []
    for record in records:
        replayed.append(own := Replayed.of(record, timeout))
        reason = None if own.objection is None else str(own.objection)
        name, status = record.get("id", record.get("claim", record.get("kernel"))), upgraded(record).get("status")
        outcomes.append({"id": name, "status": status, "replays": reason is None, "objection": reason})
        if not as_json:
            outcome = "replays" if reason is None else f"does not replay: {reason}"
            shared.print_lines([f"{name}: {status}: {outcome}"])
    if as_json:
        shared.print_json(outcomes)
    shared.save_report(page, replayed, f"Replay of {file.name}")
    objections = [own.objection for own in replayed if own.objection is not None]
    if any(isinstance(objection, Disagreement) for objection in objections):
        raise typer.Exit(exits.FAULT)
    if objections:
        raise typer.Exit(exits.UNKNOWN if all(isinstance(own, OutOfTime) for own in objections) else exits.REFUTED)


def rules(as_json: AsJson = False) -> None:
    """List the theorems that a proof may use, each with its statement and source."""
    from kernelproofs.checker.interface import RULES

    if as_json:
        shared.print_json([{"topic": topic, **asdict(rule)} for topic in RULES for rule in RULES[topic].values()])
        return

    for topic, table in RULES.items():
        typer.echo(f"{topic.capitalize()}\n")
        for rule in table.values():
            paragraphs = (
                textwrap.fill(text, 100, initial_indent="    ", subsequent_indent="    ")
                for text in (rule.statement, f"Source: {rule.source}")
            )
            typer.echo("\n".join([f"  {rule.name}", *paragraphs, ""]))
