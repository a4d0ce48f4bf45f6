"""Options and labels as JSON. What JSON lacks is an object with one key, which names the type."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any, SupportsFloat

import numpy as np

from kernelproofs.errors import InputError

_MAX_DEPTH = 8


def describe(value: Any) -> Any:
    match value:
        case np.datetime64() | np.timedelta64() | bytes():
            return {"scalar": np.array([value])}
        case np.generic() if not isinstance(value, np.floating):
            return describe(value.item())
        case None | bool() | int() | str():
            return value
        case Mapping():
            return {"dict": [[describe(key), describe(item)] for key, item in value.items()]}
        case tuple():
            return {"tuple": list(map(describe, value))}
        case Sequence():
            return list(map(describe, value))
        case _ if np.ndim(value):
            array = np.asarray(value)
            return {"objects": describe(array.tolist())} if array.dtype.kind in "OT" else array
        case SupportsFloat():
            return float(value) if math.isfinite(value) else {"float": str(float(value))}
    raise InputError(f"a {type(value).__name__} is not data that a model file can hold")


def restore(value: Any, depth: int = 0) -> Any:
    match value:
        case None | float() | str() | np.ndarray():
            return value
        case int() if abs(value) <= sys.float_info.max:
            return value
        case list() if depth < _MAX_DEPTH:
            return [restore(item, depth + 1) for item in value]
        case {"float": str("inf" | "-inf" | "nan" as text)}:
            return float(text)
        case {"scalar": np.ndarray(shape=(1,)) as array}:
            return array[0]
        case {"tuple": list(items)}:
            return tuple(restore(items, depth))
        case {"objects": list(items)}:
            return np.fromiter(restore(items, depth), object)
        case {"dict": list(items)} if all(map(_is_entry, entries := restore(items, depth))):
            return dict(entries)
    raise InputError("it is damaged: an option, parameter or label has no known form")


def _is_entry(entry: Any) -> bool:
    return type(entry) is list and len(entry) == 2 and (entry[0] is None or np.isscalar(entry[0]))
