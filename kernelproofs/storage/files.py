"""`save` and `load`."""

from __future__ import annotations

import warnings
from os import PathLike
from typing import Any, NamedTuple

from sklearn.pipeline import Pipeline

from kernelproofs.errors import InputError
from kernelproofs.storage import archive, encoders, models, scalers, verdicts
from kernelproofs.storage.fields import Fields, refuse


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted estimator, alone or in a pipeline with scikit-learn's usual scalers, or what `load` returned.

    The file is replaced whole or not at all.
    """
    try:
        document = _describe(model)
        _restore(Fields(document))  # so that no file is written that would not open
        archive.write(path, document, _version(document))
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
        estimator = parts(model).estimator
        try:
            estimator.verdict_ = verdicts.replayed(record, estimator)
        except InputError as error:
            warnings.warn(f"the proof in {path} is not accepted, so verdict_ is None: {error}", stacklevel=2)
    return model


class ModelSteps(NamedTuple):
    """A model's steps, in the order in which they apply. One that was made in Python has no encoder."""

    encoder: Any
    scalers: list[Any]
    estimator: Any


def parts(model: Any) -> ModelSteps:
    if type(model) is not Pipeline:
        return ModelSteps(None, [], model)
    if not model.steps:
        raise InputError("the pipeline has no steps")
    *steps, estimator = (step for _, step in model.steps)
    encoder = steps.pop(0) if steps and type(steps[0]) in encoders.KINDS else None
    return ModelSteps(encoder, steps, estimator)


def joined(encoder: Any, estimator: Any) -> Any:
    return Pipeline([("encoder", encoder), ("estimator", estimator)])


def _version(document: dict[str, Any]) -> int:
    """The earliest format that holds the model. A reader of an earlier one would skip entries and predict wrongly."""
    return 2 if "pipeline" in document or (document["encoder"] and document["encoder"]["scale"] == "auto") else 1


def _describe(model: Any) -> dict[str, Any]:
    encoder, steps, estimator = parts(model)
    document = {
        **models.describe(estimator),
        "proof": estimator.verdict_.to_dict() if estimator.verdict_ else None,
        "encoder": None if encoder is None else encoders.describe(encoder),
    }
    if type(model) is Pipeline and (encoder is None or steps):  # not one that `joined` makes
        names, described = [name for name, _ in model.steps], list(map(scalers.describe, steps))
        document["pipeline"] = {"names": names, "scalers": described, "verbose": bool(model.verbose)}
    return document


def _restore(document: Fields) -> Any:
    estimator = models.restore(document)
    features, described = estimator.n_features_in_, document.get("encoder", dict, type(None))
    steps = [] if described is None else [encoders.restore(Fields(described), features)]
    if "pipeline" not in document.entries:
        return joined(steps[0], estimator) if steps else estimator
    pipeline = Fields(document.get("pipeline", dict))
    steps += [*(scalers.restore(entry, features) for entry in pipeline.get("scalers", list)), estimator]
    if not len(names := pipeline.texts("names")) == len(set(names)) == len(steps):
        refuse("names", "distinct, and one for each step")
    return Pipeline(list(zip(names, steps, strict=True)), verbose=pipeline.get("verbose", bool))
