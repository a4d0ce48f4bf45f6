"""scikit-learn's scalers as documents, and back."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, Normalizer, RobustScaler, StandardScaler

from kernelproofs.errors import InputError
from kernelproofs.storage import values
from kernelproofs.storage.fields import Fields, refuse

# What each scaler learns: an array with a number for each feature, or None where its options need none.
_LEARNED: dict[Any, tuple[str, ...]] = {
    StandardScaler: ("mean_", "var_", "scale_"),
    MinMaxScaler: ("min_", "scale_", "data_min_", "data_max_", "data_range_"),
    MaxAbsScaler: ("max_abs_", "scale_"),
    RobustScaler: ("center_", "scale_"),
    Normalizer: (),
}
_KINDS = {kind.__name__: kind for kind in _LEARNED}
_OUTPUTS = {name: name for name in ("default", "pandas", "polars")}


def is_skipped(step: Any) -> bool:
    """Whether a pipeline's step is switched off, by None or "passthrough"."""
    return step is None or (isinstance(step, str) and step == "passthrough")


def describe(scaler: Any) -> Any:
    if is_skipped(scaler):
        return scaler
    if type(scaler) not in _LEARNED:
        raise InputError(
            f"before its estimator a pipeline may have {', '.join(_KINDS)}, but not {type(scaler).__name__}; "
            "save its last step alone"
        )
    if not all(hasattr(scaler, name) for name in _LEARNED[type(scaler)]):
        raise InputError(f"its {type(scaler).__name__} is not fitted; call fit first")
    seen, names = getattr(scaler, "n_samples_seen_", None), getattr(scaler, "feature_names_in_", None)
    return {
        "kind": type(scaler).__name__,
        "options": values.describe(scaler.get_params()),
        "output": getattr(scaler, "_sklearn_output_config", {}).get("transform"),
        "feature_names": None if names is None else list(map(str, names)),
        "rows": None if seen is None else np.asarray(seen),
        **{name: getattr(scaler, name) for name in _LEARNED[type(scaler)]},
    }


def restore(entry: Any, features: int) -> Any:
    """`features` is how many the estimator takes, and no scaler changes their number."""
    if is_skipped(entry):
        return entry
    document = Fields(entry)
    scaler, example = _unfitted(document)
    scaler.n_features_in_ = features
    for name in _LEARNED[type(scaler)]:
        is_needed = getattr(example, name) is not None
        setattr(scaler, name, _learned(document, name, features) if is_needed or document.has(name) else None)
    if document.has("rows"):
        seen = document.get("rows", np.ndarray)
        if seen.shape not in ((), (features,)) or seen.dtype.kind not in "iuf":
            refuse("rows", "a count, or one for each feature")
        scaler.n_samples_seen_ = seen[()]
    document.set_feature_names(scaler, features)
    return scaler.set_output(transform=document.choice("output", _OUTPUTS)) if document.has("output") else scaler


def _unfitted(document: Fields) -> tuple[Any, Any]:
    """The scaler, and a copy that is fitted to two rows, which makes scikit-learn check the options."""
    kind, options = document.choice("kind", _KINDS), values.restore(document.get("options", dict))
    try:
        # An older scikit-learn lacks some options, which does no harm if they are switched off.
        offered = kind().get_params()
        scaler = kind(**{name: value for name, value in dict(options).items() if name in offered or value is not False})
        return scaler, clone(scaler).fit(np.eye(2))
    except (TypeError, ValueError) as error:
        raise InputError(f"it is damaged, or needs a newer scikit-learn: {error}") from None


def _learned(document: Fields, name: str, features: int) -> Any:
    """An array that the scaler learned. It may be of any precision, as it has that of the training data."""
    array = document.get(name, np.ndarray)
    if array.shape != (features,) or array.dtype.kind != "f" or not np.isfinite(array).all():
        refuse(name, "a finite number for each feature")
    if name == "scale_" and not array.all():
        refuse(name, "other than 0")
    return array
