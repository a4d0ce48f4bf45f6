"""The encoding of a data file's columns as a document, and back."""

from __future__ import annotations

from typing import Any

from kernelproofs.datafiles.encoding import ColumnEncoder, IndexEncoder
from kernelproofs.errors import InputError
from kernelproofs.storage import values
from kernelproofs.storage.fields import Fields, refuse

KINDS = {ColumnEncoder: "columns", IndexEncoder: "indices"}


def describe(encoder: Any) -> dict[str, Any]:
    if not hasattr(encoder, "n_features_in_"):
        raise InputError("it is not fitted; call fit first")
    shared = {"kind": KINDS[type(encoder)], "scale": encoder.scale, "scales": encoder.scales_}
    shared |= {"spellings": values.describe(encoder.spellings_), "fingerprint": encoder.fingerprint_}
    if isinstance(encoder, IndexEncoder):
        means = {"means": encoder.means_} if encoder.scale == "auto" else {}
        return shared | {"first_index": encoder.first_index, **means}
    return shared | {
        "target": encoder.target,
        "nominal": list(encoder.nominal),
        "ignore": list(encoder.ignore),
        "fill_missing": encoder.fill_missing,
        "allow_unseen": encoder.allow_unseen,
        "columns": [{"name": name, "categories": categories} for name, categories in encoder.categories_.items()],
        "means": encoder.means_,
    }


def restore(document: Fields, features: int) -> Any:
    """`features` is how many the estimator takes."""
    encoder = document.choice("kind", {"columns": _by_name, "indices": _by_index})(document, features)
    encoder.spellings_ = spellings = values.restore(document.get("spellings", dict))
    if type(spellings) is not dict or any(type(text) is not str for text in spellings.values()):
        refuse("spellings", "a dict of strings")
    encoder.fingerprint_ = document.get("fingerprint", str, type(None))
    return encoder


def _by_index(document: Fields, features: int) -> IndexEncoder:
    scale = document.get("scale", bool, str)
    if scale not in (True, False, "auto"):
        refuse("scale", "true, false or auto")
    encoder = IndexEncoder(first_index=document.count("first_index", 0, 1), scale=scale)
    encoder.means_ = document.floats("means", features) if scale == "auto" and document.has("means") else None
    encoder.n_features_in_ = features
    encoder.scales_ = document.floats("scales", features, positive=True) if document.has("scales") else None
    return encoder


def _by_name(document: Fields, features: int) -> ColumnEncoder:
    encoder = ColumnEncoder(
        target=document.get("target", str, type(None)),
        nominal=tuple(document.texts("nominal")),
        ignore=tuple(document.texts("ignore")),
        fill_missing=document.get("fill_missing", bool),
        allow_unseen=document.get("allow_unseen", bool),
        scale=document.get("scale", bool),
    )
    columns = document.get("columns", list)
    encoder.categories_ = dict(map(_column, columns))
    widths = [1 if categories is None else len(categories) for categories in encoder.categories_.values()]
    if len(widths) != len(columns) or sum(widths) != features:
        refuse("columns", "distinct, and give the estimator's features")
    numeric = list(encoder.categories_.values()).count(None)
    encoder.means_ = document.floats("means", numeric)
    encoder.scales_ = document.floats("scales", numeric, positive=True) if document.has("scales") else None
    return encoder


def _column(entry: Any) -> tuple[str, list[str] | None]:
    column = Fields(entry)
    categories = column.texts("categories") if column.has("categories") else None
    if categories is not None and not 0 < len(categories) == len(set(categories)):
        refuse("categories", "distinct")
    return column.get("name", str), categories
