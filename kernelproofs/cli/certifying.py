"""The `certify` command."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import typer

from kernelproofs.cli import datasets, shared
from kernelproofs.cli.datasets import DataFile
from kernelproofs.cli.exits import HOLDS, REFUTED, UNKNOWN
from kernelproofs.cli.shared import AsJson
from kernelproofs.errors import InputError

_OTHER_DATA = "is not the data that the model was fitted to"


@datasets.with_file_options
def certify(
    *,
    model: datasets.Model,
    target: datasets.Target = None,
    file: DataFile,
    report: shared.Report = None,
    as_json: AsJson = False,
) -> None:
    """Bound the optimum of a saved model's training problem, and check that the model meets its tol."""
    from kernelproofs.certificate import audit
    from kernelproofs.certificate.problems import allowed_violations, formulation
    from kernelproofs.datafiles.encoding import fingerprint
    from kernelproofs.storage.files import load, parts

    shared.check_outputs(report, inputs=[model, file.path])
    encoder, _, estimator = saved = parts(load(model))
    formulation(estimator)  # which refuses an estimator that optimises nothing
    examples = datasets.read_for(saved, file, target)
    y = _training_targets(estimator, examples, file.path)
    if getattr(encoder, "fingerprint_", None) not in (None, fingerprint(examples.features, y)):
        raise InputError(f"{file.path} {_OTHER_DATA}: values or the order of rows differ")
    with datasets.in_command_terms(examples.origin.rows):
        certificate = audit.certify(estimator, examples.features, y)
    worst = tuple((int(examples.origin.rows[row]), violation) for row, violation in certificate.worst_rows)
    certificate = replace(certificate, worst_rows=worst)
    status, verdict = _judged(estimator, certificate, allowed_violations(estimator, y))
    if as_json:
        shared.print_json(certificate.to_dict() | {"meets_tol": {HOLDS: True, REFUTED: False, UNKNOWN: None}[status]})
    else:
        typer.echo(f"{certificate}\n{verdict}")
    shared.save_report(report, certificate)
    raise typer.Exit(status)


def _judged(estimator: Any, certificate: Any, tolerances: list[float]) -> tuple[int, str]:
    """The exit status, and the same in words. The certificate's violation is an upper bound, so it cannot refute."""
    import numpy as np

    pairs = zip(certificate.parts, tolerances, strict=True)
    missed = [(part.kkt_violation, allowed) for part, allowed in pairs if not part.kkt_violation <= allowed]
    if not missed:
        return HOLDS, f"The model meets its tol of {estimator.tol:.3g}."
    found = "the KKT violation is up to {:.3g}, and {:.3g} is allowed".format(*max(missed))
    if estimator.fit_status_ and 0 <= estimator.max_iter <= np.max(estimator.n_iter_):
        return REFUTED, f"The model does not meet its tol: {found}. Fit it again with a larger --max-iter."
    return UNKNOWN, f"The model is not shown to meet its tol: {found}."


def _training_targets(estimator: Any, examples: datasets.Examples, data: Path) -> Any:
    from sklearn.base import is_classifier, is_outlier_detector

    from kernelproofs.datafiles import targets

    if (rows := len(examples.origin.rows)) != estimator.shape_fit_[0]:
        raise InputError(f"{data} {_OTHER_DATA}: it has {rows:,} rows, not {estimator.shape_fit_[0]:,}")
    if is_outlier_detector(estimator):
        return None
    if examples.targets is None:
        raise InputError(f"a certificate needs the target column, which {data} lacks; name it with --target")
    if is_classifier(estimator):
        return targets.as_classes(examples.targets, estimator.classes_)
    return targets.read_values(examples.targets)
