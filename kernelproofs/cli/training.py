"""The `fit` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from kernelproofs.cli import datasets, shared
from kernelproofs.cli.datasets import DataFile
from kernelproofs.cli.shared import AsJson, Params
from kernelproofs.errors import InputError
from kernelproofs.outputs import check_writable


class Estimator(StrEnum):
    SVC = "svc"
    NuSVC = "nusvc"
    SVR = "svr"
    NuSVR = "nusvr"
    OneClassSVM = "oneclass"
    KernelNearestCentroid = "centroid"
    KernelNeighborsClassifier = "neighbors"


def _named(help: str) -> Any:
    return typer.Option(metavar="COLUMN", help=help)


@datasets.with_file_options
def fit(
    *,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    target: Annotated[str | None, _named("The column to predict. A LIBSVM file needs none.")] = None,
    kernel: Annotated[str, typer.Option(help="A formula in x and z, or a name such as rbf.")] = "rbf",
    params: Params = None,
    estimator: Annotated[
        Estimator | None, typer.Option(case_sensitive=False, help="svc by default; svr for regression.")
    ] = None,
    C: Annotated[float | None, typer.Option("-C", "--C", help="The cost of errors; inf is the hard margin.")] = None,
    gamma: Annotated[str | None, typer.Option(help="A number, scale or auto.")] = None,
    degree: Annotated[float | None, typer.Option(help="Of the poly kernel.")] = None,
    coef0: Annotated[float | None, typer.Option(help="Of the poly and sigmoid kernels.")] = None,
    nu: Annotated[float | None, typer.Option(help="For nusvc, nusvr and oneclass.")] = None,
    epsilon: Annotated[float | None, typer.Option(help="The half-width of svr's tube, in the target's units.")] = None,
    neighbors: Annotated[int | None, typer.Option(help="How many neighbours vote.")] = None,
    balanced: Annotated[bool, typer.Option("--balanced", help="Give every class the same total weight.")] = False,
    tol: Annotated[float | None, typer.Option(help="The KKT violation allowed.")] = None,
    max_iter: Annotated[int | None, typer.Option(help="The most steps of the solver.")] = None,
    allow_indefinite: Annotated[bool, typer.Option("--allow-indefinite", help="Fit an invalid kernel.")] = False,
    scale: Annotated[bool | None, typer.Option(help="Standardise numbers. By default, unless units matter.")] = None,
    score: Annotated[bool, typer.Option(help="Score the model on rows that it was not fitted to.")] = True,
    numeric: Annotated[list[str] | None, _named("Use it, even if it looks like an id or date. Repeatable.")] = None,
    nominal: Annotated[list[str] | None, _named("Take it as categories, as written. Repeatable.")] = None,
    ignore: Annotated[list[str] | None, _named("Leave it out. Repeatable.")] = None,
    fill_missing: Annotated[bool, typer.Option("--fill-missing", help="Use the mean, or no category.")] = False,
    file: DataFile,
    plot: shared.Plot = None,
    as_json: AsJson = False,
) -> None:
    """Train a model on a CSV, TSV, Parquet or LIBSVM file, save it, and say how good it is."""
    from sklearn.base import is_regressor

    from kernelproofs.cli import scaling, selection, summary
    from kernelproofs.datafiles.encoding import fingerprint
    from kernelproofs.storage.files import joined, save

    _check_paths(file.path, output, plot)
    options = {"C": C, "nu": nu, "epsilon": epsilon, "n_neighbors": neighbors, "tol": tol, "max_iter": max_iter}
    options |= {"degree": degree, "coef0": coef0}
    rule = gamma if gamma in (None, "scale", "auto") else _number("--gamma", str(gamma))
    model = _unfitted(estimator, {**options, "gamma": rule, "class_weight": "balanced" if balanced else None})
    model.set_params(kernel=kernel, kernel_params=_parameters(params), allow_indefinite=allow_indefinite)
    columns = {"target": target, "nominal": tuple(nominal or ()), "ignore": tuple(ignore or ())}
    units_reason = scaling.reason_to_keep_units(model) if scale is None else None
    is_scaled = units_reason is None if scale is None else scale
    encoder, X, column = _read(file, model, {**columns, "fill_missing": fill_missing}, numeric or [])
    is_table = hasattr(encoder, "ignore")
    encoder.set_params(scale="auto" if is_scaled and scale is None and not is_table else is_scaled)
    y, spellings = _targets(model, column, encoder, is_task_assumed=estimator is None)
    spread = None
    if is_regressor(model) and scale is not False:
        explicit = [name for name, value in options.items() if value is not None]
        spread = scaling.scale_target(model, y, explicit, are_features_scaled=is_scaled)
    left_out = selection.leave_out(encoder, X, model, y, numeric or []) if is_table else {}
    features = encoder.fit_transform(X)
    encoder.spellings_, encoder.fingerprint_ = spellings, fingerprint(features, y)
    _check_kernel_options(model, features.shape[1], {"gamma": gamma, "degree": degree, "coef0": coef0})
    if plot:
        _check_can_draw(encoder, model, features.shape[1])
    _train(model, features, y, (X if column is None else column).origin.rows)
    save(joined(encoder, model), output)
    choices = summary.Choices(left_out, units_reason, spread)
    summary.report(encoder, model, output, choices, _score(model, features, y) if score else None, as_json)
    if plot:
        _draw(joined(encoder, model), X, y, plot)


def _check_paths(data: Path, output: Path, plot: Path | None) -> None:
    from kernelproofs.storage.archive import is_model

    check_writable(output)
    shared.check_outputs(plot=plot, inputs=[data])
    if output.exists() and data.exists() and output.samefile(data):
        raise InputError(f"-o would overwrite the data file {data}")
    if output.exists() and output.stat().st_size and not is_model(output):
        raise InputError(f"-o would overwrite {output}, which is not a model; remove it, or choose another name")
    if plot and plot.resolve() == output.resolve():
        raise InputError(f"-o and --plot both name {output}")


def _number(option: str, text: str) -> float:
    """Such as 0.5 or 1/2."""
    above, slash, below = text.partition("/")
    try:
        return float(above) / float(below if slash else 1)
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{option} takes a number, not {text!r}") from None


def _parameters(params: list[str] | None) -> dict[str, Any] | None:
    def read(name: str, value: str | list[str]) -> Any:
        return _number(f"--param {name}", value) if isinstance(value, str) else [read(name, part) for part in value]

    return {name: read(name, value) for name, value in shared.parameters(params).items()} or None


def _unfitted(estimator: Estimator | None, options: dict[str, Any]) -> Any:
    from kernelproofs.estimators.inputs import check_options
    from kernelproofs.storage.models import ESTIMATORS

    estimator = estimator or Estimator.SVC
    model = ESTIMATORS[estimator.name]()
    explicit = {name: value for name, value in options.items() if value is not None}
    if stray := sorted(explicit.keys() - model.get_params().keys()):
        flag = {"n_neighbors": "neighbors", "class_weight": "balanced"}.get(stray[0], stray[0].replace("_", "-"))
        raise InputError(f"--{flag} is not an option of --estimator {estimator.value}")
    check_options(model.set_params(**explicit))
    return model


def _check_kernel_options(model: Any, features: int, options: dict[str, Any]) -> None:
    from kernelproofs.estimators import kernels

    explicit = [name for name, value in options.items() if value is not None]
    if twice := [name for name in explicit if name in (model.kernel_params or {})]:
        raise InputError(f"{twice[0]} is given by both --{twice[0]} and --param")
    text, names = kernels.described(model.kernel, features)
    if stray := [name for name in explicit if name not in names]:
        raise InputError(f"--{stray[0]} has no effect, as the kernel {text} has no parameter {stray[0]}")


def _read(file: DataFile, model: Any, columns: dict[str, Any], numeric: list[str]) -> tuple[Any, Any, Any]:
    """An unfitted encoder, its input, and the target column if there is one."""
    from sklearn.base import is_outlier_detector

    from kernelproofs.datafiles.encoding import ColumnEncoder, IndexEncoder

    target, needs_target = columns["target"], not is_outlier_detector(model)
    if file.is_libsvm(target is None and needs_target):
        if columns["nominal"] or columns["ignore"] or columns["fill_missing"] or numeric:
            options = "--nominal, --numeric, --ignore and --fill-missing"
            raise InputError(f"{options} are for tables, and {file.path} is LIBSVM")
        rows = file.rows()
        if not rows.matrix.nnz:
            advice = "for a table, name its --target or pass --format csv"
            raise InputError(f"{file.path} has no index:value, so there is no feature to fit; {advice}")
        first = int(not rows.has_index_0) if file.first_index is None else file.first_index
        features = rows.features(first, rows.last_index + 1 - first)
        return IndexEncoder(first_index=first), features, rows.labels
    if target is None and needs_target:
        raise InputError(f"name the column of {file.path} to predict with --target")
    named = [*columns["nominal"], *columns["ignore"], *numeric]
    table = file.table(named if target is None else [target, *named])
    table.without(named)  # which refuses a name that is not there
    return ColumnEncoder(**columns), table, None if target is None else table[target]


def _targets(model: Any, column: Any, encoder: Any, *, is_task_assumed: bool) -> tuple[Any, dict[int, str]]:
    from sklearn.base import is_classifier, is_regressor

    from kernelproofs.datafiles import targets
    from kernelproofs.datafiles.text import name_key

    if not is_classifier(model):
        return targets.read_values(column) if is_regressor(model) else None, {}
    is_libsvm = hasattr(encoder, "first_index")
    as_written = name_key(column.name) in map(name_key, getattr(encoder, "nominal", ()))
    return targets.read_labels(column, as_written=as_written, is_task_assumed=is_task_assumed, by_value=is_libsvm)


def _train(model: Any, features: Any, y: Any, rows: Any) -> None:
    if getattr(model, "n_neighbors", 0) > features.shape[0]:
        raise InputError(f"--neighbors is {model.n_neighbors}, but there are only {features.shape[0]} rows")
    with datasets.in_command_terms(rows):
        model.fit(features, y)


def _score(model: Any, features: Any, y: Any) -> Any:
    """None if part of the data cannot be fitted, as when a class has one row. The model itself stands."""
    from kernelproofs.cli import scores

    try:
        return scores.estimate(model, features, y)
    except InputError:
        shared.warn("there is no score, as the model cannot be fitted to part of the rows")
        return None


def _check_can_draw(encoder: Any, model: Any, features: int) -> None:
    from sklearn.base import is_regressor

    if is_regressor(model):
        raise InputError("--plot draws a decision boundary, and regression has none")
    if features != 2 or any(getattr(encoder, "categories_", {}).values()):
        raise InputError(f"--plot needs exactly two features, both numbers, but the data gives {features:,}")


def _draw(pipeline: Any, X: Any, y: Any, path: Path) -> None:
    """In the file's units, whether or not the model scales them."""
    from kernelproofs.datafiles.encoding import ColumnEncoder
    from kernelproofs.plots import decision_boundary

    names = getattr(pipeline[0], "feature_names_in_", None)
    points = X if names is None else ColumnEncoder.of_numbers(names, pipeline[0].means_).transform(X)
    shared.save_figure(decision_boundary(pipeline, points, y), path)
