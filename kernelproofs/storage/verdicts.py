"""A stored proof becomes a verdict again only if the checker accepts it, and it covers the model that it came with."""

from __future__ import annotations

from typing import Any

import numpy as np

from kernelproofs import migration
from kernelproofs.checker.interface import CheckedKernel
from kernelproofs.checker.records import Record
from kernelproofs.errors import InputError
from kernelproofs.estimators import kernels
from kernelproofs.estimators.validity.lookup import MAX_PER_FEATURE, ROW_TESTS
from kernelproofs.formula.instance import parameters_of
from kernelproofs.formula.kernel import Kernel, read_kernel
from kernelproofs.formula.printer import show
from kernelproofs.psd.argument import argument, reading
from kernelproofs.psd.validity import allows
from kernelproofs.rejection import Rejected, require
from kernelproofs.verdicts import Verdict

REPLAY_SECONDS = 30
_QUESTION = ("claim", "dim", "domain", "assume", "definiteness")
_EVIDENCE = ("proof", "proof_domain", "example", "hints")


def replayed(record: Record, model: Any) -> Verdict:
    """The verdict's words are written afresh from the checked theorem; the file's own are never shown."""
    try:
        require(all(isinstance(record.get(key), str | int | list | dict) for key in _QUESTION), "it is incomplete")
        require((record.get("kind"), record.get("status")) == ("kernel", "proved"), "it does not prove a kernel valid")
        require(record["claim"] == model.kernel_ != kernels.PRECOMPUTED, "it is about another formula")
        record, checked = migration.checked(record, timeout=REPLAY_SECONDS)
        assert isinstance(checked, CheckedKernel)
        kernel, kind = checked.kernel, checked.kind
        _check_covers(kernel, model)
    except (Rejected, ArithmeticError, ValueError) as rejection:
        raise InputError(str(rejection)) from None
    question, evidence = ({key: record[key] for key in keys} for keys in (_QUESTION, _EVIDENCE))
    steps = argument(checked.theorem, kernel, kind)
    return Verdict("kernel", "proved", question, reading(kernel, kind), evidence, steps)


def _check_covers(kernel: Kernel, model: Any) -> None:
    features, given = model.n_features_in_, model.kernel_params_
    require(kernel.dim in ("n", features), "it is about another dimension")
    # An assumption can define a name, and so change the formula.
    is_unchanged = show(kernel.tree) == show(read_kernel(model.kernel_, kernel.dim).tree)
    indexed = parameters_of(kernel)
    require(is_unchanged and indexed.keys() == given.keys(), "it is about another formula")
    require(features <= MAX_PER_FEATURE or not any(indexed.values()), "its parameters have too many values to check")
    numbers = {name: np.asarray(value, float).tolist() for name, value in given.items()}
    require(allows(kernel, features, numbers), "the model's parameters do not meet its assumptions")
    is_within = kernel.domain in ROW_TESTS and ROW_TESTS[kernel.domain][0](model._points).all()
    require(kernel.domain == "real" or is_within, "the model's points are outside its domain")
