"""A data file on the command line: its options, and its rows as the input of a model."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kernelproofs.datafiles.text import ending, read_text
from kernelproofs.errors import InputError

if TYPE_CHECKING:
    from kernelproofs.datafiles.columns import Column, Origin, Table
    from kernelproofs.datafiles.libsvm import Rows
    from kernelproofs.storage.files import ModelSteps


class Format(StrEnum):
    csv = "csv"
    tsv = "tsv"
    libsvm = "libsvm"
    parquet = "parquet"


Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that fit or kernelproofs.save wrote.")]
Target = Annotated[str | None, typer.Option(metavar="COLUMN", help="The target, for a model saved from Python.")]

_DECIMAL = typer.Option(metavar="CHAR", help="The decimal mark, where 1,234 is in doubt.")
_FIRST_INDEX = typer.Option(min=0, max=1, help="The number of a LIBSVM file's first feature.")
_ENDINGS = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], Format.csv),
    **dict.fromkeys([".libsvm", ".svm", ".svmlight"], Format.libsvm),
    **dict.fromkeys([".parquet", ".parq", ".pq"], Format.parquet),
}
_NOT_TEXT = (
    "save it as UTF-8, or name its encoding with --encoding; "
    "a compressed or Parquet file needs its usual ending, and a workbook must be saved as CSV"
)


@dataclass(frozen=True)
class DataFile:
    """Its fields are the argument and the options of each command that is decorated with `with_file_options`."""

    path: Annotated[Path, typer.Argument(metavar="DATA", help="A CSV, TSV, Parquet or LIBSVM file.")]
    format: Annotated[Format | None, typer.Option("--format", help="If the file's name does not say.")] = None
    delimiter: Annotated[str | None, typer.Option(metavar="CHAR", help="Between cells, such as ';' or tab.")] = None
    decimal: Annotated[str | None, _DECIMAL] = None
    header: Annotated[bool | None, typer.Option(help="Without a header, the columns are named 1, 2, ...")] = None
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Such as cp1252 or utf-16, if not UTF-8.")] = None
    first_index: Annotated[int | None, _FIRST_INDEX] = None

    @property
    def _format(self) -> Format | None:
        return self.format or _ENDINGS.get(ending(self.path))

    def is_libsvm(self, otherwise: bool) -> bool:
        return otherwise if self._format is None else self._format == Format.libsvm

    def table(self, wanted: Collection[str]) -> Table:
        from kernelproofs.datafiles.delimited import FileFormat, read_table

        if self._format == Format.parquet:
            from kernelproofs.datafiles.parquet import read_parquet

            return read_parquet(self.path)
        delimiter = self.delimiter or ("tab" if self.format == Format.tsv else None)
        delimiter = "\t" if delimiter in ("tab", r"\t") else delimiter
        if delimiter and not (len(delimiter) == 1 and delimiter.isascii() and delimiter not in '"\r\n'):
            raise InputError(f"--delimiter takes one ASCII character or the word tab, not {delimiter!r}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes a point or a comma, not {self.decimal!r}")
        layout = FileFormat(delimiter, self.decimal, self.header)
        return read_table(self._text(), str(self.path), layout, wanted)

    def _text(self) -> str:
        return read_text(self.path, self.encoding, advice=_NOT_TEXT)

    def rows(self) -> Rows:
        from kernelproofs.datafiles.libsvm import PRECOMPUTED, read_rows

        rows = read_rows(self._text(), str(self.path))
        if self.first_index != 0 and rows.is_precomputed:
            raise InputError(f"{self.path}: {PRECOMPUTED}, or pass --first-index 0 if these are features")
        return rows


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `DataFile` in place of the command's parameter `file`."""
    fields = signature(DataFile, eval_str=True).parameters

    @wraps(command)
    def run(**options: Any) -> None:
        command(file=DataFile(*map(options.pop, fields)), **options)

    groups = (fields.values() if name == "file" else [own] for name, own in signature(command).parameters.items())
    vars(run)["__signature__"] = Signature([own.replace(kind=own.KEYWORD_ONLY) for group in groups for own in group])
    return run


@dataclass(frozen=True)
class Examples:
    """`features` is what the estimator takes. The `table` of a LIBSVM file has only the column `label`."""

    features: Any
    targets: Column | None
    table: Table

    @property
    def origin(self) -> Origin:
        return self.table.origin


def read_for(saved: ModelSteps, file: DataFile, target: str | None = None) -> Examples:
    """A file's rows for a fitted model. One that was saved from Python has no encoder."""
    from kernelproofs.datafiles.encoding import IndexEncoder

    encoder, scalers, estimator = saved
    by_index = isinstance(encoder, IndexEncoder)
    is_libsvm = file.is_libsvm(by_index)
    if encoder is not None and is_libsvm != by_index:
        need, found = ("a LIBSVM file", "a table") if by_index else ("a table", "LIBSVM")
        raise InputError(f"the model was fitted to {need}, but {file.path} is taken as {found}; see --format")
    # Columns are matched by name here, so the later steps get plain arrays.
    steps = [step for step in (*scalers, estimator) if hasattr(step, "feature_names_in_")]
    names = [vars(step).pop("feature_names_in_") for step in steps]
    if is_libsvm:
        examples = _by_index(encoder, estimator, file)
    else:
        examples = _by_name(encoder, estimator, file, target, list(names[0]) if names else [])
    return replace(examples, features=scaled(saved, examples.features))


def scaled(saved: ModelSteps, features: Any) -> Any:
    """The features after the scalers of a pipeline that was saved from Python."""
    import scipy.sparse as sp

    from kernelproofs.estimators.inputs import input_errors
    from kernelproofs.storage.scalers import is_skipped

    for scaler in (step for step in saved.scalers if not is_skipped(step)):
        if sp.issparse(features) and not scaler.__sklearn_tags__().input_tags.sparse:
            features = features.toarray()
        with input_errors():
            features = scaler.set_output(transform="default").transform(features)
    return features


def _by_name(encoder: Any, estimator: Any, file: DataFile, target: str | None, names: list[str]) -> Examples:
    from kernelproofs.datafiles.encoding import ColumnEncoder

    names = names if encoder is None else list(encoder.feature_names_in_)
    target = target or getattr(encoder, "target", None)
    table = file.table([*names, target] if target else names)
    if encoder is None:
        names = names or [column.name for column in table.without([target] if target else [])]
        if len(names) != estimator.n_features_in_:
            raise InputError(
                f"the model takes {estimator.n_features_in_} features and has no names for them, but {file.path} has "
                f"{len(names)} columns; if one is the target, name it with --target"
            )
        encoder = ColumnEncoder.of_numbers(names)
    targets = table[target] if target and table.has(target) else None
    return Examples(encoder.transform(table), targets, table)


def _by_index(encoder: Any, estimator: Any, file: DataFile) -> Examples:
    """Any features beyond the model's come last. They are not scaled, like all that were 0 throughout training."""
    import scipy.sparse as sp

    from kernelproofs.datafiles.columns import Table

    rows, count = file.rows(), estimator.n_features_in_
    first = _first_index(rows, count, encoder, file) if file.first_index is None else file.first_index
    features = rows.features(first, count)
    features = features if encoder is None else encoder.transform(features)
    if (added := rows.last_index + 1 - first - count) > 0:
        features = sp.hstack([sp.csr_array(features), rows.features(first + count, added)], "csr")
    return Examples(features, rows.labels, Table((rows.labels,), rows.labels.origin))


def _first_index(rows: Rows, count: int, encoder: Any, file: DataFile) -> int:
    """The number of the file's first feature. It is that of the training file, unless this one may count otherwise."""
    may_be_from_1 = not rows.has_index_0 and rows.last_index >= count
    if encoder is not None and (encoder.first_index or not may_be_from_1):
        return int(encoder.first_index)
    if encoder is None and (rows.has_index_0 or may_be_from_1):
        return int(may_be_from_1)
    history = "was saved from Python" if encoder is None else "was fitted to features that count from 0"
    raise InputError(f"the model {history}, and {file.path} may count from 1; pass --first-index 0 or --first-index 1")


@contextmanager
def in_command_terms(lines: Any) -> Iterator[None]:
    """Word an estimator's errors with the command's options, and with `lines[k]` as the number of row k."""
    from kernelproofs.estimators.messages import DataError, Term, name_rows

    words = {
        Term.DATA: "the data",
        Term.PARAMETERS: "--param",
        Term.IN_PARAMETERS: "with --param NAME=VALUE",
        Term.ALLOW_INDEFINITE: "fit with --allow-indefinite",
    }
    try:
        yield
    except DataError as error:
        raise InputError(error.worded(words.__getitem__, lambda rows: name_rows(lines[rows]))) from None
