"""A point in words."""

from typing import Any

from kernelproofs.checker.records import Record

_WIDTH = 960


def listed(value: Any) -> str:
    return value if isinstance(value, str) else f"[{', '.join(map(listed, value))}]"


def described(point: Record) -> str:
    """The record of a point, as a line for the reader."""
    values = point["values"]
    parts = [f"n = {point['n']}"] if point["n"] > 1 or any(not isinstance(v, str) for v in values.values()) else []
    for name, value in values.items():
        members = {f"{name}[{k}]": entry for k, entry in value.items()} if isinstance(value, dict) else {name: value}
        parts += [f"{label} = {listed(entry)}" for label, entry in members.items()]
    parts += [f"{name}(u1, ...) = {formula}" for name, formula in point.get("functions", {}).items()]
    text = ", ".join(parts)
    return text if len(text) <= _WIDTH else f"{text[:_WIDTH]}..."
