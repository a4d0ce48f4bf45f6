"""`save` and `load`."""

from __future__ import annotations

import warnings
from os import PathLike
from typing import Any

from sklearn.pipeline import Pipeline

from kernelproofs.errors import InputError
from kernelproofs.estimators.storage import archive, encoders, models, verdicts
from kernelproofs.estimators.storage.fields import Fields


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted estimator, or a pipeline that `load` returned. The file is replaced whole or not at all."""
    try:
        document = _describe(model)
        _restore(Fields(document))  # so that no file is written that would not open
        archive.write(path, document)
    except InputError as error:
        raise InputError(f"the model was not saved: {error}") from None


def load(path: str | PathLike[str]) -> Any:
    """Read a model that `save` or `kernelproofs fit` wrote. Nothing in the file is run, and its proof is replayed.

    A model from the command line is a pipeline: the encoding of the data file's columns, and then the estimator.
    """
    try:
        document = Fields(archive.read(path))
        model = _restore(document)
        record = document.get("proof", dict, type(None))
    except InputError as error:
        raise InputError(f"{path} cannot be loaded: {error}") from None
    if record is not None:
        estimator = parts(model)[1]
        try:
            estimator.verdict_ = verdicts.replayed(record, estimator)
        except InputError as error:
            warnings.warn(f"the proof in {path} is not accepted, so verdict_ is None: {error}", stacklevel=2)
    return model


def parts(model: Any) -> tuple[Any, Any]:
    """The encoder or None, and the estimator."""
    if type(model) is not Pipeline:
        return None, model
    if len(model) != 2 or type(model[0]) not in encoders.KINDS:
        raise InputError("a pipeline can be stored only if `kernelproofs fit` made it; save its last step alone")
    return model[0], model[1]


def joined(encoder: Any, estimator: Any) -> Any:
    return Pipeline([("encoder", encoder), ("estimator", estimator)])


def _describe(model: Any) -> dict[str, Any]:
    encoder, estimator = parts(model)
    return {
        **models.describe(estimator),
        "proof": estimator.verdict_.to_dict() if estimator.verdict_ else None,
        "encoder": None if encoder is None else encoders.describe(encoder),
    }


def _restore(document: Fields) -> Any:
    estimator = models.restore(document)
    if (described := document.get("encoder", dict, type(None))) is None:
        return estimator
    return joined(encoders.restore(Fields(described), estimator.n_features_in_), estimator)
