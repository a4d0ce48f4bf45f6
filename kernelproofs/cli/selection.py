"""Which columns `fit` leaves out, unless it is told."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np
from sklearn.base import clone, is_classifier

from kernelproofs.cli import scores, shared
from kernelproofs.datafiles import screening
from kernelproofs.datafiles.columns import Array, Column, Table
from kernelproofs.datafiles.screening import Evidence, Finding
from kernelproofs.errors import InputError
from kernelproofs.estimators import kernels
from kernelproofs.formula.kernel import NAMED_KERNELS
from kernelproofs.formula.quoting import quoted
from kernelproofs.formula.tree import Apply

_MOST_SUSPECTS = 2  # if more columns look like ids by their values alone, they are ranks or large measurements
# By how many standard errors a suspect must improve the model in order to stay.
_NEEDED_ADVANTAGE = {Evidence.UNRELATED: 2.5, Evidence.RELATED_IN_FILE_ORDER: 1.5}


def leave_out(encoder: Any, table: Table, model: Any, y: Array | None, numeric: list[str]) -> dict[str, str]:
    """Make the encoder ignore the columns that are no features, and return what each looks like."""
    unused = [name for name in (encoder.target, *encoder.ignore) if name is not None]
    columns = [table[column.name] for column in table.without(unused)]  # which refuses a repeated name
    kept = {table[name].name for name in (*encoder.nominal, *numeric) if name not in unused}
    if kernels.is_precomputed(model.kernel):
        return {}
    if model.kernel in NAMED_KERNELS:
        codes = [column.name for column in columns if column.name not in kept and screening.is_group_code(column)]
        encoder.set_params(nominal=(*encoder.nominal, *codes))
    findings = _findings([column for column in columns if column.name not in kept], model, y, encoder.scale)
    left_out: dict[str, str] = {}
    for name, finding in findings.items():
        is_last = len(left_out) == len(columns) - 1
        if finding.evidence is not Evidence.CERTAIN:
            if is_last:
                continue
            if finding.evidence is Evidence.SORTED:
                _ask(table, name, finding, "the target is sorted by it")
            if _is_needed(name, finding, encoder, table, model, y):
                found = f"the column {quoted(name)} looks like {finding.kind}, but is used, as it predicts the target"
                shared.warn(f"{found}; if it measures nothing, pass --ignore {quoted(name)}")
                continue
        if is_last:
            _ask(table, name, finding, "there is no other column to use")
        if _counts_features(model, len(columns)):
            _ask(table, name, finding, "the kernel refers to features by their place")
        left_out[name] = finding.kind
        encoder.set_params(ignore=(*encoder.ignore, name))
    return left_out


def _findings(columns: list[Column], model: Any, y: Array | None, is_scaled: bool) -> dict[str, Finding]:
    """The columns that look like no features, by name. The certain ones come first."""
    # A constant teaches nothing and has no scale, so another value in a later file would swamp the other columns.
    # Novelty detection keeps the column, since such a value is just what it looks for.
    drops_constants = is_scaled and y is not None and model.kernel in NAMED_KERNELS
    certain: dict[str, Finding] = {}
    suspects: dict[str, Finding] = {}
    for column in columns:
        if drops_constants and screening.is_constant(column):
            certain[column.name] = Finding("a constant", Evidence.CERTAIN)
        elif finding := screening.screen(column, y, has_classes=is_classifier(model)):
            (certain if finding.evidence is Evidence.CERTAIN else suspects)[column.name] = finding
    return certain | suspects if len(suspects) <= _MOST_SUSPECTS else certain


def _is_needed(name: str, finding: Finding, encoder: Any, table: Table, model: Any, y: Array | None) -> bool:
    """Tries the model with and without the column, which also finds one that matters only together with others."""
    if finding.evidence is Evidence.RELATED or y is None:
        return finding.evidence is Evidence.RELATED
    try:
        features = (trial := clone(encoder)).fit_transform(table)
        others = np.flatnonzero(trial.get_feature_names_out() != name)
        return scores.advantage(model, features, features[:, others], y) > _NEEDED_ADVANTAGE[finding.evidence]
    except InputError:  # if the fault matters, the real fit will report it
        return finding.evidence is not Evidence.UNRELATED


def _ask(table: Table, name: str, finding: Finding, doubt: str) -> NoReturn:
    advice = f"pass --ignore {quoted(name)} to leave it out, or --numeric {quoted(name)} if it is a feature"
    raise InputError(f"{table.origin.name}: the column {quoted(name)} looks like {finding.kind}, and {doubt}; {advice}")


def _counts_features(model: Any, count: int) -> bool:
    """Whether leaving out a column would change the meaning of `x[2]`, or of a parameter's list of values."""
    if any(isinstance(value, list) for value in (model.kernel_params or {}).values()):
        return True
    tree = kernels.formula(model.kernel, count).tree
    coordinates = (node for node in tree.walk() if isinstance(node, Apply) and node.op == "coordinate")
    return any(node.args[1].names <= {"n"} for node in coordinates)
