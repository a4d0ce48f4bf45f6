"""The `predict` command."""

from typing import Annotated

import typer

from kernelproofs.cli import datasets
from kernelproofs.cli.datasets import DataFile
from kernelproofs.cli.shared import AsJson


@datasets.with_file_options
def predict(
    *,
    model: datasets.Model,
    keep: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Print it too. Repeatable.")] = None,
    decision: Annotated[bool, typer.Option("--decision", help="Print the decision values too.")] = False,
    allow_unseen: Annotated[bool, typer.Option("--allow-unseen", help="Count a new category as none.")] = False,
    target: datasets.Target = None,
    file: DataFile,
    as_json: AsJson = False,
) -> None:
    """Print a saved model's prediction for each row of a file, one a line, and its score if the file has the target."""
    from kernelproofs.cli import listing, remarks
    from kernelproofs.estimators.padding import widened
    from kernelproofs.storage.files import load, parts

    encoder, _, estimator = saved = parts(load(model))
    if allow_unseen and hasattr(encoder, "allow_unseen"):
        encoder.allow_unseen = True
    examples = datasets.read_for(saved, file, target)
    if (features := examples.features.shape[1]) > estimator.n_features_in_:
        estimator = widened(estimator, features)
    columns = listing.kept(examples, keep or [])
    with datasets.in_command_terms(examples.origin.rows):
        predictions = estimator.predict(examples.features)
        columns += listing.results(encoder, estimator, examples.features, predictions, decision)
    can_fill = getattr(encoder, "fill_missing", False)
    if len(examples.origin.empty_rows):
        filling = listing.for_empty_row(saved, decision) if can_fill else []
        columns = listing.with_empty_rows(columns, filling, examples.origin)
    listing.show(columns, as_json)
    remarks.warn_of_rows(examples.origin, can_fill=can_fill)
    remarks.warn_of_distant_values(encoder, estimator, examples)
    remarks.print_score(estimator, examples.targets, predictions)
