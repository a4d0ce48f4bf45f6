"""The columns that `predict` prints."""

from __future__ import annotations

import csv
import io
import re
from typing import Any

import numpy as np
import typer

from kernelproofs.cli import datasets, shared
from kernelproofs.datafiles.columns import Origin
from kernelproofs.datafiles.targets import spelled
from kernelproofs.errors import InputError
from kernelproofs.formula.quoting import quoted
from kernelproofs.outputs import one_line
from kernelproofs.storage.files import ModelSteps

Listed = tuple[str, list[Any]]  # a name, and a value for each row
_FORMULA = re.compile(r"(?![-+][0-9.,]*(?:[eE][-+]?[0-9]+)?$)\s*[-+=@]")


def kept(examples: datasets.Examples, names: list[str]) -> list[Listed]:
    """The file's own cells, as text."""
    columns = [examples.table[name] for name in names]
    return [(column.name, column.text.to_pylist()) for column in columns]


def results(encoder: Any, estimator: Any, features: Any, predictions: Any, decision: bool) -> list[Listed]:
    values, labels = predictions.tolist(), []
    if hasattr(estimator, "classes_"):
        labels = spelled(estimator.classes_, getattr(encoder, "spellings_", {}))
        values = list(map(dict(zip(estimator.classes_.tolist(), labels, strict=True)).__getitem__, values))
    return [("prediction", values), *(_decisions(estimator, features, labels) if decision else [])]


def _decisions(estimator: Any, features: Any, labels: list[str]) -> list[Listed]:
    if not hasattr(estimator, "decision_function"):
        raise InputError(f"--decision needs decision values, and {type(estimator).__name__} has none")
    if hasattr(estimator, "decision_function_shape"):
        estimator.decision_function_shape = "ovr"
    values = estimator.decision_function(features)
    if values.ndim == 1:
        return [("decision", values.tolist())]
    return [(f"decision {label}", own) for label, own in zip(labels, values.T.tolist(), strict=True)]


def for_empty_row(saved: ModelSteps, decision: bool) -> list[Listed]:
    """The results for one row in which every value is missing."""
    encoder, _, estimator = saved
    features = datasets.scaled(saved, encoder.transform({name: [""] for name in encoder.feature_names_in_}))
    return results(encoder, estimator, features, estimator.predict(features), decision)


def with_empty_rows(columns: list[Listed], filling: list[Listed], origin: Origin) -> list[Listed]:
    """The last columns take their value in those rows from `filling`, and the others None."""
    places = np.searchsorted(origin.rows, origin.empty_rows)
    values: list[Any] = [None] * (len(columns) - len(filling)) + [own[0] for _, own in filling]
    pairs = zip(columns, values, strict=True)
    return [(name, np.insert(np.array(own, object), places, value).tolist()) for (name, own), value in pairs]


def show(columns: list[Listed], as_json: bool) -> None:
    """Predictions alone are a plain list. With other columns they are CSV with a header, or JSON objects."""
    names, values = [name for name, _ in columns], [own for _, own in columns]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"--keep would print two columns named {quoted(twice[0])}")
    if len(columns) == 1 and as_json:
        shared.print_json(values[0])
    elif len(columns) == 1:
        shared.print_lines("" if value is None else str(value) for value in values[0])
    elif as_json:
        shared.print_json([dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)])
    else:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in [names, *zip(*values, strict=True)])
        typer.echo(text.getvalue(), nl=False)


def _cell(value: Any) -> Any:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    if not isinstance(value, str):
        return value
    return one_line(f"'{value}" if _FORMULA.match(value) else value)
