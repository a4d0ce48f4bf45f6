"""Exact values as a record holds them."""

from typing import Any


def as_texts(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): as_texts(entry) for key, entry in value.items()}
    return [as_texts(entry) for entry in value] if isinstance(value, list | tuple) else str(value)
