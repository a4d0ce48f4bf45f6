"""The commands that use a saved model: `predict` and `certify`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from kernelproofs.cli import datasets, shared
from kernelproofs.cli.datasets import DataFile
from kernelproofs.cli.shared import AsJson
from kernelproofs.errors import InputError

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that fit or kernelproofs.save wrote.")]
Target = Annotated[str | None, typer.Option(metavar="COLUMN", help="The target, for a model saved from Python.")]


def predict(
    model: Model,
    data: datasets.Data,
    allow_unseen: Annotated[bool, typer.Option("--allow-unseen", help="Count a new category as none.")] = False,
    target: Target = None,
    format: datasets.FormatOption = None,
    delimiter: datasets.Delimiter = None,
    decimal: datasets.Decimal = None,
    header: datasets.Header = None,
    encoding: datasets.Encoding = None,
    first_index: datasets.FirstIndex = None,
    as_json: AsJson = False,
) -> None:
    """Print a saved model's prediction for each row of a file, one a line."""
    from kernelproofs.estimators.widening import widened

    encoder, estimator = _load(model)
    if allow_unseen and hasattr(encoder, "allow_unseen"):
        encoder.allow_unseen = True
    file = DataFile(data, format, delimiter, decimal, header, encoding, first_index)
    examples = datasets.read_for(encoder, estimator, file, target)
    if (features := examples.features.shape[1]) > estimator.n_features_in_:
        estimator = widened(estimator, features)
    with datasets.in_command_terms(examples.origin.rows):
        predictions = estimator.predict(examples.features).tolist()
    if hasattr(estimator, "classes_"):
        predictions = _spelled(predictions, estimator.classes_, getattr(encoder, "spellings_", {}))
    if as_json:
        shared.print_json(predictions)
    else:
        shared.print_lines(map(str, predictions))
    _warn_of_gaps(examples.origin)


def certify(
    model: Model,
    data: datasets.Data,
    target: Target = None,
    format: datasets.FormatOption = None,
    delimiter: datasets.Delimiter = None,
    decimal: datasets.Decimal = None,
    header: datasets.Header = None,
    encoding: datasets.Encoding = None,
    first_index: datasets.FirstIndex = None,
    report: shared.Report = None,
    as_json: AsJson = False,
) -> None:
    """Bound the optimum of a saved model's training problem, given the file that it was fitted to."""
    from kernelproofs.datafiles.encoding import fingerprint
    from kernelproofs.estimators.certificate import audit
    from kernelproofs.estimators.certificate.problems import formulation

    shared.check_outputs(report, inputs=[model, data])
    encoder, estimator = _load(model)
    formulation(estimator)  # which refuses an estimator that optimises nothing
    file = DataFile(data, format, delimiter, decimal, header, encoding, first_index)
    examples = datasets.read_for(encoder, estimator, file, target)
    y = _training_targets(estimator, examples, data)
    if getattr(encoder, "fingerprint_", None) not in (None, fingerprint(examples.features, y)):
        raise InputError(f"{data} is not the data that the model was fitted to: values or the order of rows differ")
    with datasets.in_command_terms(examples.origin.rows):
        certificate = audit.certify(estimator, examples.features, y)
    worst = tuple((int(examples.origin.rows[row]), violation) for row, violation in certificate.worst_rows)
    certificate = replace(certificate, worst_rows=worst)
    if as_json:
        shared.print_json(certificate.to_dict())
    else:
        typer.echo(certificate)
    shared.save_report(report, certificate)


def _warn_of_gaps(origin: Any) -> None:
    """Pasted beside the file, every prediction after a gap would stand in the wrong row."""
    from kernelproofs.estimators.validity import name_rows

    if len(gaps := origin.gaps):
        found = f"{origin.name} has no data in {name_rows(gaps)}, and no prediction is printed there"
        shared.print_lines([f"warning: {found}, so later predictions do not line up with its rows"], err=True)


def _load(path: Path) -> tuple[Any, Any]:
    from kernelproofs.estimators.storage.files import load, parts

    return parts(load(path))


def _spelled(predictions: list[Any], classes: Any, spellings: dict[int, str]) -> list[str]:
    from kernelproofs.datafiles.targets import spelled

    return list(map(dict(zip(classes.tolist(), spelled(classes, spellings), strict=True)).__getitem__, predictions))


def _training_targets(estimator: Any, examples: datasets.Examples, data: Path) -> Any:
    from sklearn.base import is_classifier, is_outlier_detector

    from kernelproofs.datafiles import targets

    if len(examples.origin.rows) != estimator.shape_fit_[0]:
        found = f"it has {len(examples.origin.rows):,} rows, not {estimator.shape_fit_[0]:,}"
        raise InputError(f"{data} is not the data that the model was fitted to: {found}")
    if is_outlier_detector(estimator):
        return None
    if examples.targets is None:
        raise InputError(f"a certificate needs the target column, which {data} lacks; name it with --target")
    if is_classifier(estimator):
        return targets.known_labels(examples.targets, estimator.classes_)
    return targets.read_values(examples.targets)
